"""The lags and axes that a statistic works on: checked when given, else chosen from the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellmotility.results import InsufficientDataError
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes

PAPER_LAGS = (1, 2, 5, 10, 20, 40)
"""Partridge et al.'s lags for the distributions of displacements, in frames."""
PAPER_SPAN = 60
"""The frames that a track must span to count as long in Partridge et al."""
SHORTEST_SPAN = 6
"""A track that spans fewer frames is a stub: half of it holds under three lags."""
ENOUGH_TRACKS = 10
"""So many long tracks are preferred to any number of shorter ones."""
MOST_VALUES = 5 * 10**8
"""A table of tracks by lags may hold this many values, which take 4 GB."""
FEWEST_DISPLACEMENTS = 20
"""A distribution cannot be fitted to fewer."""
ROUNDING = 1e-3
"""A time that falls short of a whole frame by less than this share of one counts as whole."""


def usable_spans(tracks: Tracks) -> np.ndarray:
    """The spans, in frames, from which default lags are chosen.

    Stubs do not count if enough tracks are longer, or if the longer ones hold most of the steps.
    A track that is mostly gaps counts as twice its steps, however many frames it spans.
    """
    steps = tracks.point_counts - 1
    spans = np.minimum(tracks.spans, 2 * steps)
    if not spans.any():
        raise InsufficientDataError("No track has two points, so there are no displacements.")
    long = spans >= SHORTEST_SPAN
    if long.sum() >= ENOUGH_TRACKS or steps[long].sum() > steps[~long].sum():
        return spans[long]
    return spans[spans > 0]


def lag_count(tracks: Tracks, max_lag: Time | None, most: int | None = None) -> int:
    """The whole frames in `max_lag`. By default it is half the median track, up to `most`."""
    spans = usable_spans(tracks)
    if max_lag is None:
        half = max(int(np.median(spans)) // 2, 1)
        return min(half, most or half)
    count = int(minutes(max_lag) / tracks.frame_interval + ROUNDING)
    if count < 1:
        raise ValueError(f"max_lag is shorter than one frame of {tracks.frame_interval:g} min.")
    if count * len(tracks) > MOST_VALUES:
        raise ValueError(
            f"{count:,} lags of {len(tracks):,} tracks exceed the limit of {MOST_VALUES:,} values."
        )
    return count


def paper_lags(longest: float) -> list[int]:
    """Those of the paper's lags that are at most `longest` frames."""
    return [lag for lag in PAPER_LAGS if lag <= longest]


def paper_selection(tracks: Tracks) -> tuple[Tracks, float, list[float]]:
    """Partridge et al.'s long tracks, their longest lag, and their lags for displacements (min).

    The paper's settings are carried over in frames. If hardly any track spans its 60 frames, they
    shrink in proportion to the median track.
    """
    span = PAPER_SPAN
    if np.sum(tracks.spans >= span) < min(ENOUGH_TRACKS, len(tracks)):
        span = min(span, int(np.median(usable_spans(tracks))))
    if span < SHORTEST_SPAN:
        raise InsufficientDataError(
            f"The median track spans {span} frames, and this needs {SHORTEST_SPAN} or more."
        )
    frame = tracks.frame_interval
    longest = span * 50 // PAPER_SPAN
    lags = paper_lags(span * PAPER_LAGS[-1] / PAPER_SPAN)
    return tracks.select(span * frame), longest * frame, [lag * frame for lag in lags]


def frame_lags(tracks: Tracks, lags: Sequence[Time] | None) -> list[int]:
    """`lags` in frames. By default, the paper's up to half the span of the median track."""
    if lags is None:
        return paper_lags(lag_count(tracks, None))
    frames = sorted({tracks.in_frames(lag) for lag in lags})
    if not frames or frames[0] < 1:
        raise ValueError("Give lags of one frame or more.")
    return frames


def axis_columns(tracks: Tracks, axes: str) -> list[int]:
    """The columns of `tracks.positions` that hold some axes, such as "xy"."""
    known = tracks.axes
    if not axes or not set(axes) <= set(known) or len(set(axes)) < len(axes):
        raise ValueError(f"These tracks have the axes {', '.join(known)}, not {axes!r}.")
    return [known.index(axis) for axis in axes]


@dataclass(frozen=True)
class LaggedSamples:
    """For each lag (min), the displacements along one axis (µm) and the track of each."""

    lags: np.ndarray
    values: list[np.ndarray]
    owners: list[np.ndarray]
    tracks: int
    too_short: int


def lagged_samples(tracks: Tracks, lags: Sequence[Time] | None, axis: str) -> LaggedSamples:
    """From the tracks that span the longest lag, so that every lag describes the same cells."""
    column, *others = axis_columns(tracks, axis)
    if others:
        raise ValueError(f"Give one axis, not {axis!r}.")
    frames = frame_lags(tracks, lags)
    times = np.array(frames) * tracks.frame_interval
    long = tracks[tracks.spans >= frames[-1]]
    if not len(long):
        raise InsufficientDataError(f"No track spans the lag of {times[-1]:g} min.")
    coordinate = np.ascontiguousarray(long.positions[:, column])
    track = long.track_index
    values = []
    owners = []
    for lag, time in zip(frames, times, strict=True):
        earlier, later = long.pairs(lag)
        values.append(coordinate[later] - coordinate[earlier])
        owners.append(track[earlier])
        if len(earlier) < FEWEST_DISPLACEMENTS:
            raise InsufficientDataError(
                f"{len(earlier)} displacements at the lag of {time:g} min are too few for a "
                "distribution."
            )
        if not values[-1].any():
            raise InsufficientDataError(f"Nothing moves along {axis} at the lag of {time:g} min.")
    return LaggedSamples(times, values, owners, len(long), len(tracks) - len(long))
