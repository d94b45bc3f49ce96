"""The lags and axes that a statistic works on: checked when given, else chosen from the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes

PAPER_LAGS = (1, 2, 5, 10, 20, 40)
"""Partridge et al.'s lags for displacement laws, in frames."""
MOST_VALUES = 5 * 10**8
FEWEST_DISPLACEMENTS = 20


def lag_count(tracks: Tracks, max_lag: Time | None) -> int:
    """The whole frames in `max_lag`. By default, half the span of the median track."""
    spans = tracks.spans[tracks.spans > 0]
    if not len(spans):
        raise ValueError("No track has two points, so there are no displacements.")
    if max_lag is None:
        return max(int(np.median(spans)) // 2, 1)
    count = int(minutes(max_lag) / tracks.frame_interval + 1e-3)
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


def frame_lags(tracks: Tracks, lags: Sequence[Time] | None) -> list[int]:
    """`lags` in frames. By default, the paper's up to half the span of the median track."""
    if lags is None:
        return paper_lags(lag_count(tracks, None))
    frames = sorted({tracks.in_frames(lag) for lag in lags})
    if not frames or frames[0] < 1:
        raise ValueError("Give lags of one frame or more.")
    return frames


def axis_columns(tracks: Tracks, axes: str) -> list[int]:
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
    long = tracks[tracks.spans >= frames[-1]]
    if not len(long):
        raise ValueError(f"No track spans the lag of {frames[-1] * tracks.frame_interval:g} min.")
    coordinate, track = np.ascontiguousarray(long.positions[:, column]), long.track_index
    values, owners = [], []
    for lag in frames:
        earlier, later = long.pairs(lag)
        values.append(coordinate[later] - coordinate[earlier])
        owners.append(track[earlier])
        at = f"at the lag of {lag * tracks.frame_interval:g} min"
        if len(earlier) < FEWEST_DISPLACEMENTS:
            raise ValueError(f"{len(earlier)} displacements {at} are too few for a distribution.")
        if not values[-1].any():
            raise ValueError(f"Nothing moves along {axis} {at}.")
    times = np.array(frames) * tracks.frame_interval
    return LaggedSamples(times, values, owners, len(long), len(tracks) - len(long))
