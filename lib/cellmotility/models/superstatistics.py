"""Superstatistics: a persistent walk whose persistence and activity change (Eqs. 13 to 23).

    v_t = q_t v_{t−1} + a_t n_t

q and a are hidden states on a 200 × 200 grid. Between frames they may jump anywhere (each cell of
the grid keeps at least the probability p_min) or creep (a blur by a box of some radius).
"""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from cellmotility.models import superstatistics_filter as grid
from cellmotility.parallel import map_threads
from cellmotility.results import InsufficientDataError, Result
from cellmotility.tracks.core import Tracks

P_MINS = tuple(10.0**power for power in range(-10, -2))
RADII = (0, 1, 2, 3, 4, 6, 8, 12, 16)
SEARCH_STEPS = 30_000
"""p_min and the radius are chosen on an even sample of about this many steps, if there are more."""
LONGEST_WAIT = 100
"""After a gap of more frames than this, a track starts afresh from the flat prior."""
BLOCK = 2048
"""The forward priors that a job holds. A longer track keeps one a block, and repeats the rest."""
_UNKEPT = np.empty(0, int), np.empty((0, grid.PADDED), np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class Superstatistics(Result):
    """`steps` has each step's posterior mean and central 50% interval for q and for a (µm/min).

    `average` is the time-averaged posterior, (persistence, activity). `search` lists the settings
    tried. `too_short` tracks lack three frames in a row, and `clipped` steps lie beyond `a_max`.
    """

    steps: pd.DataFrame
    average: np.ndarray
    p_min: float
    radius: int
    a_max: float
    log_evidence: float
    search: pd.DataFrame
    too_short: int
    clipped: int

    @property
    def settings(self) -> dict[str, float]:
        """For `superstatistics(other_tracks, **settings)`."""
        return {"p_min": self.p_min, "radius": self.radius, "a_max": self.a_max}

    def histogram(self) -> pd.DataFrame:
        """How many steps have their posterior means in each bin, with the bins' centres."""
        limits = [(-1, 1), (0, self.steps.activity.max())]
        counts, *edges = np.histogram2d(self.steps.persistence, self.steps.activity, 40, limits)
        q, a = np.meshgrid(*[(each[1:] + each[:-1]) / 2 for each in edges], indexing="ij")
        return pd.DataFrame({"persistence": q.flat, "activity": a.flat, "steps": counts.flat})

    def to_frame(self) -> pd.DataFrame:
        return self.steps.copy()

    def describe(self) -> dict[str, str]:
        tracks = f"{self.steps.track.nunique():,} tracks; {self.too_short:,} more are too short"
        return {
            "steps": f"{len(self.steps):,} in {tracks}",
            "p_min": f"{self.p_min:g} a grid cell",
            "box radius": f"{self.radius} grid cells",
            "a_max": f"{self.a_max:.3g} µm/min; {self.clipped:,} steps lie beyond it",
            "log evidence": f"{self.log_evidence:.1f}",
            "mean persistence": f"{self.steps.persistence.mean():.3f}",
            "mean activity": f"{self.steps.activity.mean():.3g} µm/min",
        }


def superstatistics(
    tracks: Tracks,
    p_min: float | None = None,
    radius: int | None = None,
    a_max: float | None = None,
) -> Superstatistics:
    """The posterior of q and a at every step that follows another, given the whole track.

    `p_min` and the box `radius` default to those of the greatest evidence. `a_max` (µm/min)
    defaults to more than any step needs, tracking errors apart. `t` is the time a step ends.
    """
    _check(p_min, radius)
    data = _Steps(tracks, a_max)
    p_mins = P_MINS if p_min is None else (float(p_min),)
    radii = RADII if radius is None else (int(radius),)
    search = _search(data, p_mins, radii)
    best = max(search, key=lambda key: search[key], default=(p_mins[0], radii[0]))
    summaries = np.empty((len(data.rows), 2, 3))
    parts = map_threads(
        lambda part: _smooth(data, part, *best, summaries), _share(data.stretches), "filtering"
    )
    summaries[:, 1] *= data.a_max
    owners = tracks.track_index[data.rows]
    columns = {"track": tracks.ids[owners], "t": tracks.times[data.rows]}
    for end, suffix in enumerate(["", "_low", "_high"]):
        columns[f"persistence{suffix}"], columns[f"activity{suffix}"] = summaries[:, :, end].T
    table = pd.DataFrame(columns)
    return Superstatistics(
        steps=table,
        average=grid.on_grid(np.sum([summed for summed, _ in parts], axis=0)) / len(table),
        p_min=best[0],
        radius=best[1],
        a_max=data.a_max,
        log_evidence=sum(evidence for _, evidence in parts) + len(table) * data.log_unit,
        search=pd.DataFrame(
            [(*key, value) for key, value in sorted(search.items())],
            columns=["p_min", "radius", "log_evidence"],
        ),
        too_short=len(tracks) - len(np.unique(owners)),
        clipped=int(np.sum(data.steps[:, 0] > data.dims)),
    )


def sensitivity(tracks: Tracks, p_min: float, radius: int, a_max: float) -> pd.DataFrame:
    """The root mean square change in the posterior means, over their sd, as each setting moves."""

    def means(p_min: float, radius: int) -> pd.DataFrame:
        return superstatistics(tracks, p_min, radius, a_max).steps[["persistence", "activity"]]

    best = means(p_min, radius)
    moved = {
        "p_min / 10": means(max(p_min / 10, P_MINS[0]), radius),
        "p_min × 10": means(min(p_min * 10, 1), radius),
        "radius − 1": means(p_min, max(radius - 1, 0)),
        "radius + 1": means(p_min, min(radius + 1, grid.MAX_RADIUS)),
    }
    changes = {name: ((each - best) ** 2).mean() ** 0.5 for name, each in moved.items()}
    return pd.DataFrame(changes).T / best.std()


def one_step(
    track: Tracks, step: int, p_min: float, radius: int, a_max: float
) -> dict[str, np.ndarray]:
    """The three grids whose product is the posterior of one step, and that posterior (Fig. 14)."""
    _check(p_min, radius)
    data = _Steps(track, a_max)
    if not 0 <= step < len(data.steps):
        raise ValueError(f"There are {len(data.steps)} steps, counted from 0: no step {step}.")
    stretch = next(each for each in data.stretches if step in each)
    f = grid.Filter.of(data.dims, p_min, radius)
    before, after, flat = np.ones((3, grid.SIZE, grid.PADDED), np.float32)
    earlier, later = np.arange(stretch.start, step), np.arange(stretch.stop - 1, step, -1)
    grid.forward(f, data.steps[earlier], data.waits[earlier + 1], before, *_UNKEPT)
    grid.forward(f, data.steps[later], data.waits[later], after, *_UNKEPT)
    grid.forward(f, data.steps[[step]], data.waits[:1], flat, *_UNKEPT)
    before, likelihood, after = (each.T[: grid.SIZE] for each in (before, f.product, after))
    factors = {"forward prior": before, "likelihood": likelihood, "backward prior": after}
    factors["posterior"] = before * likelihood * after
    return {name: each / each.sum() for name, each in factors.items()}


class _Steps:
    """Every pair of successive velocities, as the filter takes them.

    `waits[t]` is the frames from step t − 1 to step t, or 0 where a new stretch starts.
    """

    def __init__(self, tracks: Tracks, a_max: float | None) -> None:
        tracks = tracks.without_flat_z()
        frames, track = tracks.frames, tracks.track_index
        self.dims = tracks.dims
        self.rows = 2 + np.flatnonzero((frames[2:] - frames[:-2] == 2) & (track[2:] == track[:-2]))
        if not len(self.rows):
            raise InsufficientDataError("Superstatistics needs a track with three frames in a row.")
        velocities = np.diff(tracks.positions, axis=0) / tracks.frame_interval
        v, previous = velocities[self.rows - 1], velocities[self.rows - 2]
        pairs = (v, v), (v, previous), (previous, previous)
        steps = np.column_stack([np.einsum("ij,ij->i", *pair) for pair in pairs])
        self.a_max = _enough_activity(steps[:, 0] / self.dims) if a_max is None else float(a_max)
        if not 0 < self.a_max < math.inf:
            raise ValueError(f"a_max must be a positive speed, not {a_max}.")
        self.steps = steps / self.a_max**2
        self.log_unit = -self.dims * math.log(self.a_max)  # what that scaling takes from a density
        waits = np.diff(frames[self.rows])
        waits[(np.diff(track[self.rows]) != 0) | (waits > LONGEST_WAIT)] = 0
        self.waits = np.r_[0, waits, 0]
        self.stretches = [range(*ends) for ends in pairwise(np.flatnonzero(self.waits == 0))]


def _check(p_min: float | None, radius: int | None) -> None:
    if p_min is not None and not grid.SMALLEST_P_MIN <= p_min <= 1:
        raise ValueError(f"p_min must lie between {grid.SMALLEST_P_MIN:g} and 1, not {p_min}.")
    if radius is not None and radius not in range(grid.MAX_RADIUS + 1):
        raise ValueError(f"radius must be 0 to {grid.MAX_RADIUS} grid cells, not {radius}.")


def _enough_activity(squares: np.ndarray) -> float:
    """A step's own best a is at most |v| / √d, as q = 0 is allowed. This clears them all.

    A jump of over five times the 99th percentile is taken for a tracking error, and left out:
    it would squeeze every real step into the first cells of the grid.
    """
    needed = np.sort(np.sqrt(squares[squares > 0]))
    if not len(needed):
        raise InsufficientDataError("Nothing moves, so there is no activity to infer.")
    suspects = max(len(needed) // 100, min(len(needed) // 10, 2))  # one stray point is two jumps
    return 1.25 * needed[needed <= 5 * needed[-1 - suspects]].max()


def _share(stretches: list[range]) -> list[list[range]]:
    """At most 16 jobs, whatever the number of threads, which between them hold four blocks."""
    lengths = list(map(len, stretches))
    jobs = min(1 + sum(lengths) // 2000, len(lengths), 16, 4 * BLOCK // min(max(lengths), BLOCK))
    jobs = 1 << (jobs.bit_length() - 1)  # a power of two divides among most machines' cores
    return [stretches[job::jobs] for job in range(jobs)]


def _search(
    data: _Steps, p_mins: tuple[float, ...], radii: tuple[int, ...]
) -> dict[tuple[float, int], float]:
    """Climb the log evidence (Eq. 23) from Metzner et al.'s defaults to a peak."""
    if len(p_mins) == len(radii) == 1:
        return {}
    every = math.ceil(len(data.steps) / SEARCH_STEPS)
    sample = [stretch[:SEARCH_STEPS] for stretch in data.stretches[::every]]

    def evidence(p_min: float, radius: int, part: list[range]) -> float:
        f, prior, total = grid.Filter.of(data.dims, p_min, radius), grid.padded(), 0.0
        for stretch in part:
            prior[:] = 1
            total += grid.forward(f, data.steps[stretch], data.waits[1:][stretch], prior, *_UNKEPT)
        return total + sum(map(len, part)) * data.log_unit

    found: dict[tuple[int, int], float] = {}

    def height(place: tuple[int, int]) -> float:
        i, j = place
        if not (0 <= i < len(p_mins) and 0 <= j < len(radii)):
            return -math.inf
        if place not in found:
            found[place] = sum(map_threads(partial(evidence, p_mins[i], radii[j]), _share(sample)))
        return found[place]

    here, best = None, (min(3, len(p_mins) - 1), min(2, len(radii) - 1))
    while best != here:
        here = i, j = best
        best = max([here, (i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)], key=height)
    return {(p_mins[i], radii[j]): value for (i, j), value in found.items()}


def _smooth(
    data: _Steps, stretches: list[range], p_min: float, radius: int, summaries: np.ndarray
) -> tuple[np.ndarray, float]:
    """Fill in the summaries of some stretches; return their summed posterior and log evidence."""
    held = min(BLOCK, max(map(len, stretches)))
    kept = np.zeros(held + 1, int), grid.padded(held * grid.SIZE, np.empty)
    f, prior, behind = grid.Filter.of(data.dims, p_min, radius), grid.padded(), grid.padded()
    summed = grid.padded(grid.SIZE + grid.NODES)
    total, log_evidence = np.zeros(summed.shape), 0.0

    def forward(block: slice, keep: tuple[np.ndarray, np.ndarray]) -> float:
        return grid.forward(f, data.steps[block], data.waits[1:][block], prior, *keep)

    for stretch in stretches:
        blocks = [slice(start, min(start + BLOCK, stretch.stop)) for start in stretch[::BLOCK]]
        prior[:] = behind[:] = 1
        checkpoints = []
        for block in blocks[:-1]:
            checkpoints.append(prior.copy())
            forward(block, _UNKEPT)
        for block in reversed(blocks):
            log_evidence += forward(block, kept)
            steps, waits = data.steps[block], data.waits[block]
            grid.backward(f, steps, waits, behind, *kept, summed, summaries[block])
            total += summed  # single precision would not hold a sum over many tracks
            summed[:] = 0
            if checkpoints:
                prior[:] = checkpoints.pop()
    return total, log_evidence
