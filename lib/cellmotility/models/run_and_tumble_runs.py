"""Coarse-graining: cutting tracks into straight runs longer than R, and the turns between them."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba import njit

from cellmotility.results import Result
from cellmotility.statistics.lags import without_flat_z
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
        values = getattr(self, quantity)
        owner, tracks = self.owner[~np.isnan(values)], len(self.corners)
        with np.errstate(invalid="ignore"):
            sums = np.bincount(owner, values[~np.isnan(values)], tracks)
            return sums / np.bincount(owner, minlength=tracks)

    def flights(self, max_turn: float = math.pi / 6) -> tuple[np.ndarray, np.ndarray]:
        """The lengths and owners of runs joined across turns below `max_turn`.

        A run ends within one step of R, so a heavy tail could show only in these.
        """
        starts = np.flatnonzero(~(self.turn < max_turn))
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
    tracks = without_flat_z(tracks)
    rows = np.flatnonzero(_corners(tracks.positions, tracks.offsets, float(radius)))
    corners = Tracks(
        tracks.positions[rows],
        tracks.frames[rows],
        np.searchsorted(rows, tracks.offsets),
        tracks.frame_interval,
        tracks.ids,
        name=f"{tracks.name}, coarse-grained",
        simulated=tracks.simulated,
    )
    track = corners.track_index
    within = np.diff(track) == 0
    owner, vectors = track[1:][within], np.diff(corners.positions, axis=0)[within]
    length = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    cosines = np.einsum("ij,ij->i", vectors[1:], vectors[:-1]) / (length[1:] * length[:-1])
    turn = np.full(len(owner), np.nan)
    turn[1:] = np.where(np.diff(owner) == 0, np.arccos(cosines.clip(-1, 1)), np.nan)
    return Runs(float(radius), corners, owner, length, np.diff(corners.times)[within], turn)


def split_by_turn(tracks: Tracks, radius: float, threshold: float = 1.5) -> dict[str, Tracks]:
    """The cells whose mean coarse-grained turn is below `threshold` rad, the rest, and those
    that make no turn."""
    turns = coarse_grain(tracks, radius).track_means("turn")
    return {
        "more persistent": tracks[turns < threshold],
        "less persistent": tracks[turns >= threshold],
        "no turn": tracks[np.isnan(turns)],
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
