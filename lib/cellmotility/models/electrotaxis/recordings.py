"""From anyone's recordings to a `Study`: windows that keep most steps, and priors to scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.model import Field, Parameters, Protocol
from cellmotility.models.electrotaxis.study import Assay, Study
from cellmotility.models.electrotaxis.summaries import Window, complete, summarise
from cellmotility.results import Result, stack
from cellmotility.tracks.core import Tracks

KEEP = 0.85
"""Windows are the longest that keep this share of the steps."""
MIN_STEPS, MIN_ROWS, MIN_CELLS, MAX_ASSAYS = 3, 3, 10, 60


class Recording(NamedTuple):
    """Tracks, whose frame 0 is the time 0 of their field. Only x and y are used."""

    name: str
    tracks: Tracks
    field: Field

    def protocol(self, settled: bool) -> Protocol:
        return Protocol(self.field, self.tracks.frames.max(), self.tracks.frame_interval, settled)


@dataclass(frozen=True, eq=False, repr=False)
class Design(Result):
    """A study, the recordings behind it, and how their steps were kept or left out.

    `drift_score` is the displacement along the stated field, in standard errors between tracks. If
    it is clearly negative the design is `reversed`: every field here is the stated one's opposite.
    """

    study: Study
    recordings: tuple[Recording, ...]
    steps: pd.DataFrame
    kept_in_field: float  # the share of the steps in a field that the study holds
    drift_score: float
    reversed: bool

    def oriented(self, protocol: Protocol) -> Protocol:
        """A protocol as the fitted models must be given it."""
        return replace(protocol, field=protocol.field.opposite()) if self.reversed else protocol

    def to_frame(self) -> pd.DataFrame:
        return self.steps

    def describe(self) -> dict[str, str]:
        return self.study.describe()


def design(
    recordings: Sequence[Recording], settled: bool = True, prior_width: float = 1.0
) -> Design:
    """Cut recordings into windows. Those that share a field and a frame interval are pooled.

    The priors are v < 3 × the mean speed, ΔW < 5, D < 2.5 / the shortest frame interval, and
    γ < 2 × `prior_width` / the strongest field. On the corneal cells that is about the paper's.
    """
    strongest = max(each.field.strongest for each in recordings)
    if not strongest:
        raise ValueError("No recording has a field, so there is nothing to tell the models apart.")
    pooled = _pool(recordings)
    # No γ is negative, so the model's field must point where the cells go.
    score = _drift_score(pooled)
    if backwards := score < -3:
        pooled = [each._replace(field=each.field.opposite()) for each in pooled]

    assays, tables = [], {}
    for each in pooled:
        steps = _steps(each)
        stretches = [_windows(each.tracks, stretch) for stretch in _stretches(each)]
        own, steps["kept"] = _assays(each, stretches, settled, steps)
        if len({cell for assay in own for cell in assay.summaries.index}) < MIN_CELLS:
            raise ValueError(
                f"{each.name}: the fit needs {MIN_CELLS} tracks with {MIN_STEPS} steps in a row."
            )
        assays += own
        tables[each.name] = steps
    if len(assays) > MAX_ASSAYS:
        raise ValueError(
            f"The protocols need {len(assays)} kinds of window; the limit is {MAX_ASSAYS}."
        )

    steps = stack("recording", tables)
    shortest = min(each.tracks.frame_interval for each in pooled)
    in_field = steps[steps.drift.notna()]
    if in_field[in_field.kept].groupby(["recording", "track"]).ngroups < MIN_CELLS:
        raise ValueError(f"The fit needs {MIN_CELLS} tracks with {MIN_STEPS} steps in the field.")
    if not steps.speed.any():
        raise ValueError("No cell moves.")
    prior = Parameters(
        3 * steps.speed.mean(), 5, 2.5 / shortest, *[2 * prior_width / strongest] * 4
    )
    return Design(
        Study(tuple(assays), "printed", prior),
        tuple(pooled),
        _selection(steps),
        in_field.kept.mean(),
        score,
        backwards,
    )


def _pool(recordings: Sequence[Recording]) -> list[Recording]:
    groups: dict[tuple[Field, float], list[Recording]] = {}
    for each in recordings:
        groups.setdefault((each.field, round(each.tracks.frame_interval, 9)), []).append(each)
    pooled: list[Recording] = []
    for (field, interval), members in groups.items():
        firsts = np.cumsum([0, *(len(each.tracks) for each in members)])
        tables = [
            each.tracks.to_frame().assign(track=first + each.tracks.track_index)[
                ["track", "frame", "x", "y"]
            ]
            for first, each in zip(firsts, members, strict=False)
        ]
        name = " + ".join(each.name for each in members)
        name += f" ({len(pooled) + 1})" * any(name == each.name for each in pooled)
        pooled.append(Recording(name, Tracks.from_frame(pd.concat(tables), interval), field))
    return pooled


def _steps(recording: Recording) -> pd.DataFrame:
    """A row a step: its speed, and its velocity along the field if that is on."""
    tracks = recording.tracks
    vectors, owner = tracks.displacements()
    velocities, frames = vectors / tracks.frame_interval, tracks.frames[tracks.pairs()[0]]
    field = recording.field.at((frames + 0.5) * tracks.frame_interval)
    strength = np.hypot(*field.T)
    return pd.DataFrame(
        {
            "track": owner,
            "frame": frames,
            "speed": np.hypot(*velocities.T),
            "drift": (velocities * field).sum(axis=1) / np.where(strength > 0, strength, np.nan),
            "whole": (tracks.point_counts == np.ptp(tracks.frames) + 1)[owner],
        }
    )


def _drift_score(recordings: Sequence[Recording]) -> float:
    """The mean displacement along the field, in standard errors between tracks."""
    totals = pd.concat(_steps(each).dropna().groupby("track").drift.sum() for each in recordings)
    return float(totals.mean() / totals.sem()) if totals.sem() > 0 else 0.0


def _stretches(recording: Recording) -> list[Window]:
    """The runs of frames with a constant field, each with that field's direction, or else +x.

    Pulses too brief for a window of their own make one stretch, from the first switch on.
    """
    frames, interval = recording.tracks.frames, recording.tracks.frame_interval
    switches = np.round([switch[0] / interval for switch in recording.field.switches], 6)
    edges = np.unique(np.clip([0, *switches, np.inf], max(frames.min(), 0), frames.max()))
    if (np.floor(edges[2:-1]) - np.ceil(edges[1:-2]) < MIN_STEPS).any():
        onset = int(np.clip(switches[0], edges[0], edges[-1]))
        return [Window(int(edges[0]), onset), Window(onset, int(edges[-1]), recording.field.axis)]
    stretches = []
    for start, end in pairwise(edges):
        x, y = recording.field.at((start + end) / 2 * interval)
        axis = (x / np.hypot(x, y), y / np.hypot(x, y)) if x or y else (1.0, 0.0)
        stretches.append(Window(int(np.ceil(start)), int(end), axis))
    return stretches


def _windows(tracks: Tracks, stretch: Window) -> list[Window]:
    """Equal windows that tile a stretch: the longest that keep `KEEP`, or else keep most."""
    starts, _ = tracks.pairs()
    span, frames = stretch.last - stretch.first, tracks.frames[starts] - stretch.first
    inside = (frames >= 0) & (frames < span)
    frames, owner = frames[inside], tracks.track_index[starts][inside]
    kept = {}
    for length in sorted(
        {span // parts for parts in range(1, span // MIN_STEPS + 1)}, reverse=True
    ):
        counts = np.unique(owner * span + frames // length, return_counts=True)[1]
        kept[length] = np.count_nonzero(counts == length) * length
        if kept[length] >= KEEP * len(frames):
            break
    if not kept:
        return []
    length = max(kept, key=kept.__getitem__)
    firsts = range(stretch.first, stretch.last - length + 1, length)
    return [Window(first, first + length, stretch.axis) for first in firsts]


def _assays(
    recording: Recording, stretches: list[list[Window]], settled: bool, steps: pd.DataFrame
) -> tuple[list[Assay], np.ndarray]:
    """The recording's assays, and which of its steps they hold."""
    name, tracks, field = recording
    windows = [window for stretch in stretches for window in stretch]
    has = {window: complete(tracks, window) for window in windows}
    if 0 < len(windows) <= 3 and len(tracks) >= MIN_CELLS and np.all(list(has.values())):
        assays, used = [Assay.of(name, tracks, field, windows, settled)], windows  # as in the paper
    else:
        assays, used = [], []
        for stretch in filter(None, stretches):
            for alike in _alike(stretch, recording, settled):
                rows = [summarise(tracks[has[each]], [each]) for each in alike]
                middle = alike[(len(alike) - 1) // 2]
                columns = rows[alike.index(middle)].columns
                table = pd.concat([each.set_axis(columns, axis=1) for each in rows])
                if len(table) >= MIN_ROWS:
                    label = "{}, {:g}–{:g} min".format(
                        name, *np.multiply([alike[0].first, alike[-1].last], tracks.frame_interval)
                    )
                    protocol = Protocol(field, middle.last, tracks.frame_interval, settled)
                    assays.append(Assay(label, protocol, (middle,), table))
                    used += alike
        assays = [replace(each, weight=1 / _redundancy(assays)) for each in assays]
    kept, track, frame = np.zeros(len(steps), bool), steps.track.to_numpy(), steps.frame.to_numpy()
    for window in used:
        kept |= has[window][track] & (frame >= window.first) & (frame < window.last)
    return assays, kept


def _alike(windows: list[Window], recording: Recording, settled: bool) -> list[list[Window]]:
    """Groups of windows whose summaries follow one law: all of them, if nothing has changed yet.

    After a switch the first four stand alone. Change then slows, and groups double in size.
    """
    switches = np.round(
        [s[0] / recording.tracks.frame_interval for s in recording.field.switches], 6
    )
    if ((switches > windows[0].first) & (switches < windows[-1].last)).any():
        return [[window] for window in windows]  # each meets the pulses in its own way
    stationary = settled and (switches > windows[0].first).all()
    edges = [0] if stationary else [0, 1, 2, 3, *(2**power + 2 for power in range(1, 24))]
    return [group for first, last in pairwise([*edges, None]) if (group := windows[first:last])]


def _redundancy(assays: Sequence[Assay]) -> float:
    """How many windows tell as much as one independent one, since a cell resembles itself.

    It is the variance of a sum over cells, against that over windows, for the worst summary.
    """
    tables = [(each.summaries - each.summaries.mean()).droplevel(0, axis=1) for each in assays]
    scores = pd.concat([table / table.std() for table in tables])
    return max(1.0, ((scores.groupby(level=0).sum() ** 2).sum() / (scores**2).sum()).max())


def _selection(steps: pd.DataFrame) -> pd.DataFrame:
    """Kept steps beside those left out, and beside what keeping only whole tracks would give."""
    parts = {"kept": steps.kept, "left out": ~steps.kept, "whole tracks only": steps.whole}
    tables = {
        name: steps[chosen]
        .groupby("recording", sort=False)
        .agg(
            steps=("speed", "size"), speed=("speed", "mean"), velocity_along_field=("drift", "mean")
        )
        for name, chosen in parts.items()
    }
    table = pd.concat(tables, names=["which"]).reset_index()
    table.insert(3, "share", table.steps / table.recording.map(steps.recording.value_counts()))
    return table.sort_values("recording", kind="stable", ignore_index=True)[
        ["recording", "which", *table.columns[2:]]
    ]
