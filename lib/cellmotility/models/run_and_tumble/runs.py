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
    """The runs of some tracks, at the `radius` R (µm).

    Attributes
    ----------
    corners : Tracks
        The coarse-grained tracks.
    owner : ndarray
        For each run, the position of its track.
    length, time, turn : ndarray
        Each run's length (µm), its time (min), and the turn before it (rad, Eq. 10). A track's
        first run has no turn, so that is NaN.
    """

    radius: float
    corners: Tracks
    owner: np.ndarray
    length: np.ndarray
    time: np.ndarray
    turn: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        """How many runs each track has."""
        return self.corners.point_counts - 1

    def track_means(self, quantity: str) -> np.ndarray:
        """Each track's mean "length", "time" or "turn"; NaN where it has none."""
        return track_means(getattr(self, quantity), self.owner, len(self.corners))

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
    """Cut tracks into straight runs, ignoring moves shorter than a radius.

    We keep a track's first point, then the first point further than R from it, and so on. A run
    across a gap takes the time that really passed.

    Parameters
    ----------
    tracks : Tracks
    radius : float
        R, in µm. At 0, every step is a run.

    Returns
    -------
    Runs

    Examples
    --------
    >>> dithering = Tracks.from_array([[(0, 0), (1, 0), (8, 0), (9, 1), (8, 9)]], frame_interval=1)
    >>> coarse_grain(dithering, radius=7.2).length
    array([8., 9.])
    """
    if not 0 <= radius < math.inf:
        raise ValueError(f"The radius R must be 0 µm or more, not {radius}.")
    tracks = tracks.without_flat_z()
    corners = tracks.only_points(_corners(tracks.positions, tracks.offsets, float(radius)))
    corners = replace(corners, name=f"{tracks.name}, coarse-grained")
    rows, moves, waits = links(corners)
    length = norms(moves)
    return Runs(
        radius=float(radius),
        corners=corners,
        owner=corners.track_index[rows],
        length=length,
        time=waits * tracks.frame_interval,
        turn=turns(rows, moves, length),
    )


def split_by_turn(tracks: Tracks, radius: float, threshold: float = 1.5) -> dict[str, Tracks]:
    """Split cells by their mean turn between runs.

    Parameters
    ----------
    tracks : Tracks
    radius : float
        R, in µm.
    threshold : float
        In radians. A cell with no memory of its direction turns by π/2 on average.

    Returns
    -------
    dict of Tracks
        The "more persistent" cells below the threshold, the "less persistent" ones, and those that
        make "no turn".

    Examples
    --------
    >>> square = Tracks.from_array([[(0, 0), (9, 0), (9, 9), (0, 9)]], frame_interval=1)
    >>> len(split_by_turn(square, radius=7.2)["less persistent"])
    1
    """
    turn = coarse_grain(tracks, radius).track_means("turn")
    return {
        "more persistent": tracks[turn < threshold],
        "less persistent": tracks[turn >= threshold],
        "no turn": tracks[np.isnan(turn)],
    }


@njit(cache=True, nogil=True)
def _corners(positions: np.ndarray, offsets: np.ndarray, radius: float) -> np.ndarray:
    """Which points start or end a run."""
    kept = np.zeros(len(positions), np.bool_)
    for track in range(len(offsets) - 1):
        last = offsets[track]
        kept[last] = True
        for row in range(last + 1, offsets[track + 1]):
            square = 0.0
            for axis in range(positions.shape[1]):
                square += (positions[row, axis] - positions[last, axis]) ** 2
            if square > radius**2:
                kept[row] = True
                last = row
    return kept
