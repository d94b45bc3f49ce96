"""Thinning tracks to a common frame interval, since speed and turning depend on it.

Points are dropped and none is interpolated, which would smooth the path.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cellmotility.results import InsufficientDataError
from cellmotility.tracks.core import Tracks

MOST_THINNING = 4
"""A common interval is at most this many times the longest, or too few points would be left."""

INTERVAL_TOLERANCE = 0.005
"""A time is a whole number of frames if it is within this fraction of one."""


def common_interval(intervals: Mapping[str, float], most: int = MOST_THINNING) -> float:
    """Find the shortest time that is a whole number of every recording's frames.

    Parameters
    ----------
    intervals : mapping
        Each recording's frame interval in minutes, by its name.
    most : int
        The common interval may be this many times the longest.

    Returns
    -------
    float
        The common interval in minutes.

    Examples
    --------
    >>> common_interval({"a.csv": 2.0, "b.csv": 3.0})
    6.0
    """
    each = np.array(list(intervals.values()))
    for multiple in range(1, most + 1):
        interval = multiple * each.max()
        frames = interval / each
        if np.allclose(frames, frames.round(), rtol=INTERVAL_TOLERANCE, atol=0):
            return float(interval)
    names = {f"{interval * 60:.4g} s": name for name, interval in intervals.items()}
    listed = ", ".join(f"{time} ({name})" for time, name in names.items())
    raise InsufficientDataError(
        "Speed and turning depend on the frame interval, and these have no common multiple near "
        f"enough to thin them to: {listed}."
    )


def thin(tracks: Tracks, interval: float) -> Tracks:
    """Keep each track's first point, and those that follow it at multiples of an interval.

    Parameters
    ----------
    tracks : Tracks
        The tracks to thin.
    interval : float
        The new frame interval in minutes, which is a whole number of the present frames.

    Returns
    -------
    Tracks
        The thinned tracks. Each keeps its start, to within one new frame.

    Examples
    --------
    >>> thin(Tracks.from_array(np.zeros((1, 7, 2)), 2), 6.0).times.tolist()
    [0.0, 6.0, 12.0]
    """
    frames_per_step = interval / tracks.frame_interval
    step = round(frames_per_step)
    if step < 1 or abs(frames_per_step - step) > INTERVAL_TOLERANCE * step:
        raise ValueError(
            f"{interval:g} min is not a whole number of frames of {tracks.frame_interval:g} min."
        )
    first_frames = tracks.frames[tracks.offsets[tracks.track_index]]
    kept = tracks.only_points((tracks.frames - first_frames) % step == 0)
    return replace(kept, frames=kept.frames // step, frame_interval=interval)
