"""The claims of `compare` in each design of study: intervals, pairs, factors, drift and cues.

Cells are simulated minute by minute and then filmed, so every file shows the same process whatever
its frame interval. A false positive is a "yes" in any row of the table whose groups are alike.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

import cellmotility as cm
from cellmotility.measures.cues import Cue
from cellmotility.measures.preparation import IMMOBILE, Preparation
from cellmotility.measures.replicates import FACTOR, MARGINS, OF_DIRECTION, OF_TRACKS, OF_WALK, UNIT
from cellmotility.reports.samples import Sample
from cellmotility.reports.study import Study
from claims.on_tracks import IS_NOT_SO, IS_SO

FILM = 600
PERSISTENCE = 40
PAUSE = 90
"""These three are in minutes. The last is how long a stop-and-go cell keeps to one state."""
SPEED = 0.3
"""In µm/min along each axis, as is taxis."""
NOISE = 2
WIDTH = 2000
"""Both are in µm. The noise is about a quarter of a step."""
DISH_SPREAD = 0.03
MOUSE_SPREAD = 0.15
"""The standard deviations of log speed. The second is shared by the dishes of a paired mouse."""
STUCK = 8
"""Immobile objects in each movie of a study that has drift."""


@dataclass(frozen=True)
class Group:
    """A condition at one level. `mice` has a letter for each, and `intervals` are used in turn."""

    condition: str
    mice: str
    level: str = ""
    intervals: tuple[int, ...] = (30,)
    speed: float = 1
    taxis: float = 0
    drift: float = 0
    cue: str = "+x"

    @property
    def cells(self) -> tuple[float, float]:
        """What is true of the cells themselves."""
        return self.speed, self.taxis


@dataclass(frozen=True)
class Design:
    """A simulated study. `kind` names its claims, and `what` sets it apart from its kind.

    `unlike` is the standard deviation of log speed between cells.
    """

    kind: str
    what: str
    groups: tuple[Group, ...]
    process: str = "persistent"
    cells: int = 30
    unlike: float = 0.3
    paired: bool = False
    references: tuple[str, ...] = (IMMOBILE,)

    def __str__(self) -> str:
        return f"{self.kind}: {self.what}, {self.cells} {self.process} cells a file"

    @property
    def tracks(self) -> int:
        return self.cells * sum(len(group.mice) for group in self.groups)

    def simulate(self, seed: int) -> list[Sample]:
        rng = np.random.default_rng([seed, *str(self).encode()])
        mice = sorted({mouse for group in self.groups for mouse in group.mice})
        spread = MOUSE_SPREAD if self.paired else 0
        speeds = dict(zip(mice, rng.lognormal(0, spread, len(mice)), strict=True))
        samples = []
        for group in self.groups:
            for number, mouse in enumerate(group.mice):
                cue = _cue(group.cue, rng)
                interval = group.intervals[number % len(group.intervals)]
                speed = group.speed * speeds[mouse] * rng.lognormal(0, DISH_SPREAD)
                tracks = self._movie(group, speed, interval, cue, rng)
                file = f"{group.condition} {group.level} {mouse}"
                cells = {"level": group.level}
                samples.append(Sample(file, group.condition, mouse, tracks, cells=cells, cue=cue))
        return samples

    def _movie(
        self, group: Group, speed: float, interval: int, cue: Cue, rng: np.random.Generator
    ) -> cm.Tracks:
        scales = speed * rng.lognormal(0, self.unlike, (self.cells, 1, 1))
        starts = rng.uniform(0, WIDTH, (self.cells, 1, 2))
        steps = scales * self._velocities(rng) + group.taxis * _towards(cue, starts)
        if self.kind == DRIFT:
            steps[:STUCK] = 0
            steps += group.drift * (np.array([1, 0]) + rng.normal(0, 4, (FILM, 2)))
        paths = (starts + steps.cumsum(axis=1))[:, ::interval]
        paths += rng.normal(0, NOISE, paths.shape)
        tracks = cm.Tracks.from_array(paths, interval, simulated=True)
        if self.process != "stop-and-go":
            return tracks
        stays = FILM * 0.7 * scales.ravel() ** -1.5  # fast cells leave early
        return tracks.only_points(tracks.times <= stays[tracks.track_index])

    def _velocities(self, rng: np.random.Generator) -> np.ndarray:
        kicks = SPEED * rng.normal(size=(self.cells, FILM, 2))
        if self.process == "Brownian":
            return kicks * np.sqrt(PERSISTENCE)
        memory = np.exp(-1 / PERSISTENCE)
        kicks[:, 1:] *= np.sqrt(1 - memory**2)
        velocities = lfilter([1], [1, -memory], kicks, axis=1)
        if self.process == "stop-and-go":
            switches = np.cumsum(rng.random((self.cells, FILM, 1)) < 1 / PAUSE, axis=1)
            velocities *= 0.2 + 1.2 * ((switches + rng.integers(2, size=(self.cells, 1, 1))) % 2)
        return velocities


def _cue(kind: str, rng: np.random.Generator) -> Cue:
    if kind == "point":
        return Cue(point=(WIDTH / 2, WIDTH / 2))
    return Cue(rng.uniform(0, 360) if kind == "any" else 0)


def _towards(cue: Cue, starts: np.ndarray) -> np.ndarray:
    if cue.point:
        offsets = cue.point - starts
        return offsets / np.linalg.norm(offsets, axis=2, keepdims=True)
    return np.array([np.cos(np.radians(cue.direction)), np.sin(np.radians(cue.direction))])


INTERVALS = "unequal frame intervals"
PAIRS = "incomplete pairs"
FACTORS = "two factors"
ALL_PAIRS = "all pairs"
DRIFT = "drift removed"
CUES = "cues that differ"

A = Group("a", "abcde")
B = Group("b", "fghij")
OFTEN = replace(A, intervals=(20,))
SELDOM = replace(B, intervals=(31,))
MIXED = (20, 22, 25, 27, 30, 31)


def _pairs(first: str, second: str, **changes) -> tuple[Group, ...]:
    return Group("a", first), Group("b", second, **changes)


def _factors(mice: str, taxis: tuple[float, float] = (0, 0), speed: float = 1) -> tuple[Group, ...]:
    """The mice of the four groups, b's taxis at each level, and the second level's speed."""
    first, second, third, fourth = mice.split()
    return (
        Group("a", first, "1"),
        Group("b", second, "1", taxis=taxis[0]),
        Group("a", third, "2", speed=speed),
        Group("b", fourth, "2", speed=speed, taxis=taxis[1]),
    )


PANEL = [
    Design(INTERVALS, "20 and 30 min", (OFTEN, B)),
    Design(INTERVALS, "20 and 31 min", (OFTEN, SELDOM)),
    Design(INTERVALS, "20 and 31 min", (OFTEN, SELDOM), "Brownian"),
    Design(INTERVALS, "20 and 31 min", (OFTEN, SELDOM), "stop-and-go"),
    Design(INTERVALS, "20 and 31 min", (OFTEN, SELDOM), cells=86),
    Design(PAIRS, "six mice, one lacks b", _pairs("abcdef", "abcde"), paired=True),
    Design(PAIRS, "three of seven are whole", _pairs("abcde", "cdefg"), paired=True),
    Design(PAIRS, "one of seven is whole", _pairs("abcd", "defg"), paired=True),
    Design(
        PAIRS,
        "six mice at 20 to 31 min, one lacks b",
        (Group("a", "abcdef", intervals=MIXED), Group("b", "abcde", intervals=MIXED[::-1])),
        paired=True,
    ),
    Design(FACTORS, "16 mice, b follows the cue", _factors("abcd efgh ijkl mnop", (0.1, 0.1))),
    Design(FACTORS, "four mice in all groups", _factors("abcd abcd abcd abcd"), paired=True),
    Design(FACTORS, "pairs across levels", _factors("abcd efgh abcd efgh", speed=1.3), paired=True),
    Design(FACTORS, "the HL-60 study's days", _factors("abc abc ad ad", (0.1, 0.1)), paired=True),
    Design(ALL_PAIRS, "four conditions", (A, B, Group("c", "klm"), Group("d", "nopq"))),
    Design(DRIFT, "both follow the cue", (replace(A, taxis=0.1), replace(B, taxis=0.1, drift=0.2))),
    Design(DRIFT, "by the mean of all tracks", (A, replace(B, drift=0.2)), references=()),
    Design(CUES, "a direction for each", (replace(A, taxis=0.1), replace(B, taxis=0.1, cue="any"))),
    Design(CUES, "a point that is ignored", (A, replace(B, cue="point"))),
]
FASTER = {"speed": 1.3}
CLEAR_CASES = {
    "30% faster, at 20 and 31 min": Design(
        INTERVALS, "20 and 31 min, b is faster", (OFTEN, replace(SELDOM, **FASTER)), cells=86
    ),
    "like cells, at 20 and 31 min": Design(
        INTERVALS, "20 and 31 min, unlike 0.1", (OFTEN, SELDOM), cells=86, unlike=0.1
    ),
    "30% faster, in five of six pairs": Design(
        PAIRS, "b is faster", _pairs("abcdef", "abcde", **FASTER), cells=86, paired=True
    ),
    "taxis at one level only": Design(
        FACTORS,
        "an interaction",
        _factors("abcde abcde fghij fghij", (0.15, 0)),
        cells=43,
        paired=True,
    ),
    "one of three is 30% faster": Design(
        ALL_PAIRS, "c is faster", (A, B, Group("c", "klmno", **FASTER)), cells=86
    ),
    "taxis that drift cancels": Design(
        DRIFT, "b follows the cue", (A, replace(B, taxis=0.15, drift=-0.15))
    ),
    "taxis towards a point": Design(CUES, "b follows", (A, replace(B, taxis=0.15, cue="point"))),
}
TESTED = {
    INTERVALS: "mean_speed",
    PAIRS: "mean_speed",
    FACTORS: "directedness",
    ALL_PAIRS: "mean_speed",
    DRIFT: "directedness",
    CUES: "directedness",
}
"""The measure of each kind's own verdict. That is on the last comparison, or the interaction."""


def _claim(kind: str) -> str:
    if kind == FACTORS:
        return f"{kind}: they interact in directedness"
    return f"{kind}: conditions differ in {TESTED[kind].removeprefix('mean_')}"


POWER = {_claim(design.kind): (case, None) for case, design in reversed(CLEAR_CASES.items())}
POWER[_claim(INTERVALS)] = tuple(CLEAR_CASES)[:2]


def _is_null(design: Design, row) -> bool:
    cells = {(group.condition, group.level): group.cells for group in design.groups}
    effect = row.get("effect")
    if effect == "factor":
        return cells[row.within, row.condition] == cells[row.within, row.control]
    level = row.get("within", "")
    alike = cells[row.condition, level] == cells[row.control, level]
    if effect != "interaction":
        return alike
    names = row.condition, row.control
    levels_alike = all(cells[name, level] == cells[name, row.against] for name in names)
    return levels_alike or (alike and cells[names[0], row.against] == cells[names[1], row.against])


def ask(design: Design, seed: int) -> dict:
    """The verdicts and intervals of one simulated study, each with its truth."""
    has_drift = design.kind == DRIFT
    preparation = Preparation(None, has_drift, design.references if has_drift else ())
    factor = "level" if design.kind == FACTORS else None
    try:
        study = Study(design.simulate(seed), preparation, factor)
    except ValueError as refusal:
        if "immobile objects" not in str(refusal):
            raise
        return {_claim(design.kind): ("undecided", None)}  # a refusal counts against the power
    measures = [*OF_TRACKS, *OF_WALK]
    if preparation.erases_taxis:
        measures = [name for name in measures if name not in OF_DIRECTION]
    replicates = study.measure(measures, arrest_speed=SPEED / 2).replicates
    options = design.paired, MARGINS, factor and FACTOR, design.kind == ALL_PAIRS
    table = cm.compare_conditions(replicates.filter([*UNIT, *measures]), None, *options)
    table["null"] = [_is_null(design, row) for _, row in table.iterrows()]

    found = {}
    if table.null.any():
        answer = "yes" if "yes" in set(table.verdict[table.null]) else "quiet"
        found[f"{design.kind}: like groups differ in any measure"] = answer, IS_NOT_SO
    own = table[table.effect == "interaction"] if factor else table
    for name, row in own.groupby("measure", sort=False).last().iterrows():
        if name == TESTED[design.kind]:
            found[_claim(design.kind)] = row.verdict, IS_NOT_SO if row.null else IS_SO
        if row.null and (design.kind == INTERVALS or name == TESTED[design.kind]):
            interval = cm.Estimate(row.difference, row.low, row.high)
            what = "interaction" if factor else "difference"
            found[f"{design.kind}: {what} in {name}"] = interval, 0
    return found


def truths(design: Design) -> dict:
    """Each of `ask`'s answers comes with its own."""
    return {}
