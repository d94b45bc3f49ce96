"""Cutting a recording's ragged tracks into windows that keep most steps, and those into assays."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.protocol import X_AXIS, Protocol, Recording
from cellmotility.models.electrotaxis.study import Assay
from cellmotility.models.electrotaxis.summaries import Window, complete, summarise
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks

SHARE_TO_KEEP = 0.85  # windows are the longest that keep this share of the steps
MIN_STEPS = 3  # in a window, so that the sd of their lengths means something
MIN_ROWS = 3  # in an assay, so that its summaries have a spread
MIN_CELLS = 10  # in a recording
MAX_JOINT_WINDOWS = 3  # more in one Gaussian would need a covariance larger than 12 × 12
SINGLE_WINDOWS = 4  # after a switch the cells change quickly, so this many windows stand alone


def cut(recording: Recording, settled: bool) -> tuple[list[Assay], np.ndarray]:
    """Return the recording's assays, and a mask of the `single_steps` that they hold."""
    name, tracks, field = recording
    groups, are_joint = window_groups(recording, settled)
    used = {window: complete(tracks, window) for group in groups for window in group}
    if are_joint:  # as in the paper
        return [Assay.of(name, tracks, field, list(used), settled)], _kept_steps(tracks, used)

    assays = [_assay(recording, {each: used[each] for each in group}, settled) for group in groups]
    if assays:
        weight = 1 / _redundancy(assays)
        assays = [replace(assay, weight=weight) for assay in assays]
    return assays, _kept_steps(tracks, used)


def window_groups(recording: Recording, settled: bool) -> tuple[list[list[Window]], bool]:
    """Choose the windows, in groups that are pooled, and say if all can form one Gaussian."""
    tracks = recording.tracks
    by_stretch = [_windows(tracks, stretch) for stretch in _stretches(recording)]
    counts = {window: complete(tracks, window).sum() for each in by_stretch for window in each}
    all_complete = all(count == len(tracks) for count in counts.values())
    if all_complete and 0 < len(counts) <= MAX_JOINT_WINDOWS and len(tracks) >= MIN_CELLS:
        return [[window] for window in counts], True
    groups = [group for stretch in by_stretch for group in _alike(stretch, recording, settled)]
    return [group for group in groups if sum(counts[each] for each in group) >= MIN_ROWS], False


def _kept_steps(tracks: Tracks, has: dict[Window, np.ndarray]) -> np.ndarray:
    """Mark the steps that lie in one of the windows, in a track that `has` all of that window."""
    rows, _ = single_steps(tracks)
    track = tracks.track_index[rows]
    frame = tracks.frames[rows]
    kept = np.zeros(len(rows), bool)
    for window, mask in has.items():
        kept |= mask[track] & (frame >= window.first) & (frame < window.last)
    return kept


def _stretches(recording: Recording) -> list[Window]:
    """Find the runs of frames with a constant field, each with that field's direction, or else +x.

    If any pulse is too brief for a window of its own, all from the first switch on is one stretch.
    """
    _, tracks, field = recording
    first = max(tracks.frames.min(), 0)
    last = tracks.frames.max()
    switches = field.switch_frames(tracks.frame_interval)
    inner_switches = np.unique(switches[(switches > first) & (switches < last)])

    steps_per_pulse = np.floor(inner_switches[1:]) - np.ceil(inner_switches[:-1])
    if (steps_per_pulse < MIN_STEPS).any():
        onset = int(np.clip(switches[0], first, last))
        return [Window(int(first), onset), Window(onset, int(last), field.axis)]

    stretches = []
    for start, end in pairwise([first, *inner_switches, last]):
        x, y = field.at((start + end) / 2 * tracks.frame_interval)
        strength = np.hypot(x, y)
        axis = (x / strength, y / strength) if strength else X_AXIS
        stretches.append(Window(int(np.ceil(start)), int(end), axis))
    return stretches


def _windows(tracks: Tracks, stretch: Window) -> list[Window]:
    """Tile a stretch with equal windows: the longest that keep enough steps, or else keep most."""
    span = stretch.last - stretch.first
    if span < MIN_STEPS:
        return []
    rows, _ = single_steps(tracks)
    frames = tracks.frames[rows] - stretch.first
    inside = (frames >= 0) & (frames < span)
    frames = frames[inside]
    track = tracks.track_index[rows][inside]

    lengths = {span // parts for parts in range(1, span // MIN_STEPS + 1)}
    steps_kept = {}
    for length in sorted(lengths, reverse=True):
        track_and_window = track * span + frames // length  # one number for each pair
        _, counts = np.unique(track_and_window, return_counts=True)
        steps_kept[length] = np.count_nonzero(counts == length) * length
        if steps_kept[length] >= SHARE_TO_KEEP * len(frames):
            break
    length = max(steps_kept, key=lambda each: steps_kept[each])
    firsts = range(stretch.first, stretch.last - length + 1, length)
    return [Window(first, first + length, stretch.axis) for first in firsts]


def _assay(recording: Recording, has: dict[Window, np.ndarray], settled: bool) -> Assay:
    """Pool like windows, each with the tracks that have it. The middle one is simulated."""
    name, tracks, field = recording
    interval = tracks.frame_interval
    windows = list(has)
    summaries = {window: summarise(tracks[has[window]], [window]) for window in windows}
    middle = windows[(len(windows) - 1) // 2]
    columns = summaries[middle].columns
    table = pd.concat([each.set_axis(columns, axis=1) for each in summaries.values()])
    label = f"{name}, {windows[0].first * interval:g}–{windows[-1].last * interval:g} min"
    return Assay(label, Protocol(field, middle.last, interval, settled), (middle,), table)


def _alike(windows: list[Window], recording: Recording, settled: bool) -> list[list[Window]]:
    """Group the windows of one stretch whose summaries have nearly the same distribution."""
    if not windows:
        return []
    switches = recording.field.switch_frames(recording.tracks.frame_interval)
    later = switches > windows[0].first
    if (later & (switches < windows[-1].last)).any():
        return [[window] for window in windows]  # each meets the pulses in its own way
    if settled and later.all():
        return [windows]  # nothing has changed yet

    # Change slows with the time since the switch, so later groups double in size.
    groups = [[window] for window in windows[:SINGLE_WINDOWS]]
    start = SINGLE_WINDOWS
    size = 2
    while start < len(windows):
        groups.append(windows[start : start + size])
        start += size
        size *= 2
    return groups


def _redundancy(assays: Sequence[Assay]) -> float:
    """Estimate how many windows tell as much as one independent one, since a cell resembles itself.

    It is the variance of a sum over cells, against that over windows, for the worst summary.
    """
    standardised = []
    for assay in assays:
        centred = (assay.summaries - assay.summaries.mean()).droplevel("window", axis=1)
        standardised.append(centred / centred.std())
    scores = pd.concat(standardised)
    cell_totals = scores.groupby(level=0).sum()
    ratios = (cell_totals**2).sum() / (scores**2).sum()
    return max(1.0, ratios.max())
