"""From tracks to the pairs of successive velocities that the filter takes."""

import math
from itertools import pairwise

import numpy as np

from cellmotility.results import InsufficientDataError
from cellmotility.tracks.core import Tracks

LONGEST_WAIT = 100  # after a gap of more frames, a track starts afresh from the flat prior

# The fastest 1% of steps are suspected of being tracking errors. In a small data set two steps are,
# since one stray point makes two jumps, but never more than a tenth of them.
STEPS_PER_SUSPECT = 100
SUSPECTS_IN_SMALL_SET = 2
MIN_STEPS_PER_SUSPECT = 10
WILD = 5  # a suspect is an error if it is this many times as fast as any step that is not one
HEADROOM = 1.25  # so that the fastest step's posterior is not cut off at its peak


class Steps:
    """Every step that directly follows another one.

    Attributes
    ----------
    rows : numpy.ndarray
        The point of the tracks at which each step ends.
    products : numpy.ndarray
        (|v_t|², v_t·v_{t−1}, |v_{t−1}|²) for each step, with velocities in units of `a_max`.
    waits : numpy.ndarray
        `waits[t]` is the number of frames from step t − 1 to step t. It is 0 where a stretch
        starts, and once more after the last step.
    stretches : list of range
        The runs of steps that the filter carries its knowledge through.
    log_unit : float
        What the change of units takes from the log density of each step.
    """

    def __init__(self, tracks: Tracks, a_max: float | None) -> None:
        tracks = tracks.without_flat_z()
        frames = tracks.frames
        track = tracks.track_index
        self.dims = tracks.dims
        three_in_a_row = (frames[2:] - frames[:-2] == 2) & (track[2:] == track[:-2])
        self.rows = 2 + np.flatnonzero(three_in_a_row)
        if not len(self.rows):
            raise InsufficientDataError("Superstatistics needs a track with three frames in a row.")

        velocities = np.diff(tracks.positions, axis=0) / tracks.frame_interval
        current = velocities[self.rows - 1]
        previous = velocities[self.rows - 2]
        squares = _dot(current, current)
        self.a_max = _enough_activity(squares / self.dims) if a_max is None else float(a_max)
        if not 0 < self.a_max < math.inf:
            raise ValueError(f"a_max must be a positive speed, not {a_max}.")
        products = np.column_stack([squares, _dot(current, previous), _dot(previous, previous)])
        self.products = products / self.a_max**2
        self.log_unit = -self.dims * math.log(self.a_max)

        waits = np.diff(frames[self.rows])
        new_track = np.diff(track[self.rows]) != 0
        waits[new_track | (waits > LONGEST_WAIT)] = 0
        self.waits = np.pad(waits, 1)
        starts = np.flatnonzero(self.waits == 0)
        self.stretches = [range(start, stop) for start, stop in pairwise(starts)]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def waits_after(self) -> np.ndarray:
        """The number of frames from each step to the next."""
        return self.waits[1:]


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


def _enough_activity(squares_per_axis: np.ndarray) -> float:
    """Choose a_max above every step's own best a, which is at most |v| / √d as q = 0 is allowed.

    Tracking errors are left out, since they would squeeze every real step into a few grid cells.
    """
    needed = np.sort(np.sqrt(squares_per_axis[squares_per_axis > 0]))
    if not len(needed):
        raise InsufficientDataError("Nothing moves, so there is no activity to infer.")
    at_least = min(SUSPECTS_IN_SMALL_SET, len(needed) // MIN_STEPS_PER_SUSPECT)
    suspects = max(len(needed) // STEPS_PER_SUSPECT, at_least)
    fastest_trusted = needed[-1 - suspects]
    return HEADROOM * needed[needed <= WILD * fastest_trusted].max()
