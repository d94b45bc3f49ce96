"""Cutting a recording's ragged tracks into windows that keep most steps, and those into assays."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.model import Field, Protocol
from cellmotility.models.electrotaxis.study import Assay
from cellmotility.models.electrotaxis.summaries import Window, complete, summarise
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks

KEEP = 0.85
"""Windows are the longest that keep this share of the steps."""
MIN_STEPS, MIN_ROWS, MIN_CELLS = 3, 3, 10


class Recording(NamedTuple):
    """Tracks, whose frame 0 is the time 0 of their field. Only x and y are used."""

    name: str
    tracks: Tracks
    field: Field

    def protocol(self, settled: bool) -> Protocol:
        return Protocol(self.field, self.tracks.frames.max(), self.tracks.frame_interval, settled)


def cut(recording: Recording, settled: bool) -> tuple[list[Assay], np.ndarray]:
    """The recording's assays, and which of its `single_steps` they hold."""
    name, tracks, field = recording
    stretches = [_windows(tracks, stretch) for stretch in _stretches(recording)]
    windows = [window for stretch in stretches for window in stretch]
    has = {window: complete(tracks, window) for window in windows}
    if 0 < len(windows) <= 3 and len(tracks) >= MIN_CELLS and np.all(list(has.values())):
        assays, used = [Assay.of(name, tracks, field, windows, settled)], windows  # as in the paper
    else:
        groups = [
            g for stretch in stretches if stretch for g in _alike(stretch, recording, settled)
        ]
        groups = [group for group in groups if sum(has[each].sum() for each in group) >= MIN_ROWS]
        assays = [_assay(recording, {each: has[each] for each in g}, settled) for g in groups]
        assays = [replace(each, weight=1 / _redundancy(assays)) for each in assays]
        used = [window for group in groups for window in group]
    rows, _ = single_steps(tracks)
    kept, track, frame = np.zeros(len(rows), bool), tracks.track_index[rows], tracks.frames[rows]
    for window in used:
        kept |= has[window][track] & (frame >= window.first) & (frame < window.last)
    return assays, kept


def _stretches(recording: Recording) -> list[Window]:
    """The runs of frames with a constant field, each with that field's direction, or else +x.

    Pulses too brief for a window of their own make one stretch, from the first switch on.
    """
    frames, interval = recording.tracks.frames, recording.tracks.frame_interval
    switches = recording.field.switch_frames(interval)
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
    starts, _ = single_steps(tracks)
    span, frames = stretch.last - stretch.first, tracks.frames[starts] - stretch.first
    inside = (frames >= 0) & (frames < span)
    frames, owner = frames[inside], tracks.track_index[starts][inside]
    kept = {}
    for length in dict.fromkeys(span // parts for parts in range(1, span // MIN_STEPS + 1)):
        counts = np.unique(owner * span + frames // length, return_counts=True)[1]
        kept[length] = np.count_nonzero(counts == length) * length
        if kept[length] >= KEEP * len(frames):
            break
    if not kept:
        return []
    length = max(kept, key=kept.__getitem__)
    firsts = range(stretch.first, stretch.last - length + 1, length)
    return [Window(first, first + length, stretch.axis) for first in firsts]


def _assay(recording: Recording, has: dict[Window, np.ndarray], settled: bool) -> Assay:
    """Windows that are alike, each with the tracks that have it. The middle one is simulated."""
    name, tracks, field = recording
    windows, interval = list(has), tracks.frame_interval
    rows = {window: summarise(tracks[has[window]], [window]) for window in windows}
    middle = windows[(len(windows) - 1) // 2]
    table = pd.concat([each.set_axis(rows[middle].columns, axis=1) for each in rows.values()])
    label = f"{name}, {windows[0].first * interval:g}–{windows[-1].last * interval:g} min"
    return Assay(label, Protocol(field, middle.last, interval, settled), (middle,), table)


def _alike(windows: list[Window], recording: Recording, settled: bool) -> list[list[Window]]:
    """Groups of windows whose summaries follow one law: all of them, if nothing has changed yet.

    After a switch the first four stand alone. Change then slows, and groups double in size.
    """
    switches = recording.field.switch_frames(recording.tracks.frame_interval)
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
