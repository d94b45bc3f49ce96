"""Coarse-graining: cutting tracks into straight runs longer than R, and the turns between them."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numba import njit

from cellmotility.results import Result
from cellmotility.statistics.steps import links, norms, track_means, turns
from cellmotility.tracks.core import Tracks


@dataclass(frozen=True, eq=False, repr=False)
class Runs(Result):
    """Each run's `length` (µm), `time` (min), the `turn` before it (rad, Eq. 10), and its `owner`.

    `owner` is the position of the run's track in `corners`, the coarse-grained tracks.
    A track's first run has no turn: NaN.
    """

    radius: float
    corners: Tracks
    owner: np.ndarray
    length: np.ndarray
    time: np.ndarray
    turn: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return self.corners.point_counts - 1

    def track_means(self, quantity: str) -> np.ndarray:
        """Each track's mean "length", "time" or "turn"; NaN where it has none."""
        return track_means(getattr(self, quantity), self.owner, len(self.corners))

    def flights(self) -> tuple[np.ndarray, np.ndarray]:
        """The lengths and owners of runs joined across turns below 30°.

        A run ends within one step of R, so a heavy tail could show only in these.
        """
        starts = np.flatnonzero(~(self.turn < math.pi / 6))
        return np.add.reduceat(self.length, starts), self.owner[starts]

    def to_frame(self) -> pd.DataFrame:
        columns = {"length": self.length, "time": self.time, "turn": self.turn}
        return pd.DataFrame({"track": self.corners.ids[self.owner]} | columns)

    def describe(self) -> dict[str, str]:
        return {
            "R": f"{self.radius:.3g} µm",
            "runs": f"{len(self.owner):,} in {len(self.corners):,} tracks",
            "tracks with no turn (fewer than two runs)": f"{np.sum(self.counts < 2):,}",
        }


def coarse_grain(tracks: Tracks, radius: float) -> Runs:
    """Keep a track's first point, then each first point further than `radius` µm from the last.

    A run across a gap takes the time that really passed.
    """
    if not 0 <= radius < math.inf:
        raise ValueError(f"The radius R must be 0 µm or more, not {radius}.")
    tracks = tracks.without_flat_z()
    corners = tracks.only_points(_corners(tracks.positions, tracks.offsets, float(radius)))
    corners = replace(corners, name=f"{tracks.name}, coarse-grained")
    rows, moves, waits = links(corners)
    length, time = norms(moves), waits * tracks.frame_interval
    owner, turn = corners.track_index[rows], turns(rows, moves, length)
    return Runs(float(radius), corners, owner, length, time, turn)


def split_by_turn(tracks: Tracks, radius: float, threshold: float = 1.5) -> dict[str, Tracks]:
    """The cells whose mean coarse-grained turn is below `threshold` rad, the rest, and those
    that make no turn."""
    turn = coarse_grain(tracks, radius).track_means("turn")
    return {
        "more persistent": tracks[turn < threshold],
        "less persistent": tracks[turn >= threshold],
        "no turn": tracks[np.isnan(turn)],
    }


@njit(cache=True, nogil=True)
def _corners(positions: np.ndarray, offsets: np.ndarray, radius: float) -> np.ndarray:
    kept = np.zeros(len(positions), np.bool_)
    for track in range(len(offsets) - 1):
        last = offsets[track]
        kept[last] = True
        for row in range(last + 1, offsets[track + 1]):
            square = 0.0
            for axis in range(positions.shape[1]):
                square += (positions[row, axis] - positions[last, axis]) ** 2
            if square > radius**2:
                kept[row], last = True, row
    return kept
