"""Motion that a whole movie shares from frame to frame: finding it, and taking it out."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numba import njit
from scipy.sparse import csr_array

from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import AXES, Tracks
from cellmotility.tracks.selection import has_id

FLIPS = 999
"""With the data themselves, these make 0.001 the smallest p value."""
MOST_FLIPPED = 300
"""The longest tracks tell nearly all that can be told of a frame's shared motion."""


def movie_members(tracks: Tracks) -> dict[str, np.ndarray]:
    """The positions of each movie's tracks. Frames and coordinates compare within a movie only."""
    return pd.Series(tracks.movies).groupby(tracks.movies, sort=False).indices


def frame_ranks(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The frames that hold any point, and the place among them of each point's frame."""
    ranks, frames = pd.factorize(tracks.frames, sort=True)
    return frames, ranks


def drift_table(tracks: Tracks, references: Any = ()) -> pd.DataFrame:
    """The motion that the tracks of each movie share: their mean step, summed over time.

    Parameters
    ----------
    tracks : Tracks
    references : an ID or a list of IDs, optional
        The only tracks to take the mean of. Together they must span each movie.

    Returns
    -------
    DataFrame
        `source`, which names the movie, the time `t` (min), and `x, y[, z]` (µm).

    Examples
    --------
    >>> pair = Tracks.from_array([[(0, 0), (1, 0)], [(5, 5), (8, 5)]], frame_interval=1)
    >>> drift_table(pair).x.tolist()
    [0.0, 2.0]
    """
    fixed = has_id(references, tracks.ids)
    tables = []
    for source, members in movie_members(tracks).items():
        movie = tracks[members]
        frames, ranks = frame_ranks(movie)
        path, spanning = mean_path(movie, np.arange(len(movie)), frames, ranks)
        if fixed.any():
            path, guiding = mean_path(movie, np.flatnonzero(fixed[members]), frames, ranks)
            unknown = (spanning > 0) & (guiding == 0)
            if unknown.any():
                raise ValueError(
                    f"No reference track of {source} goes on from frame "
                    f"{frames[unknown.argmax()]}, so the drift there is unknown."
                )
        columns = {"source": source, "t": frames * tracks.frame_interval}
        tables.append(pd.DataFrame(columns | dict(zip(AXES, path.T, strict=False))))
    return pd.concat(tables, ignore_index=True)


def remove_drift(tracks: Tracks, references: Any = ()) -> Tracks:
    """Subtract each movie's drift.

    Parameters
    ----------
    tracks : Tracks
    references : an ID or a list of IDs, optional
        Tracks of things that are fixed, such as beads. Their mean motion is subtracted, and they
        are left out. With none, the mean motion of all the tracks is subtracted, which erases any
        real taxis too.

    Returns
    -------
    Tracks

    Examples
    --------
    >>> filmed = Tracks.from_array([[(0, 0), (1, 0)], [(5, 5), (6, 7)]], frame_interval=1)
    >>> remove_drift(filmed, references=0).net_displacements
    array([[0., 2.]])
    """
    fixed = has_id(references, tracks.ids)
    if fixed.all():
        raise ValueError("Every track is a reference, which leaves no cells.")
    steady = subtract_drift(tracks, drift_table(tracks, references))
    by = f"{fixed.sum()} reference tracks, which are left out" if fixed.any() else "all tracks"
    note = f"drift was removed by subtracting the mean motion of {by}"
    return replace(steady, notes=(*tracks.notes, note))[~fixed]


def subtract_drift(tracks: Tracks, drift: pd.DataFrame) -> Tracks:
    """Subtract a `drift_table`, which may come from more tracks of the same movies."""
    positions = tracks.positions.copy()
    paths = dict(list(drift.groupby("source")))
    for name, members in movie_members(tracks).items():
        movie = tracks[members]
        shifts = tracks.offsets[members] - movie.offsets[:-1]
        rows = np.arange(len(movie.frames)) + shifts[movie.track_index]
        for column, axis in enumerate(tracks.axes):
            positions[rows, column] -= np.interp(movie.times, paths[name].t, paths[name][axis])
    return replace(tracks, positions=positions)


def mean_path(
    tracks: Tracks, which: np.ndarray, frames: np.ndarray, ranks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Some tracks' summed mean step at `frames`, and how many of them span each interval."""
    totals = _changes(tracks.positions, tracks.offsets, which, frames, ranks).cumsum(axis=0)[:-1]
    path = np.zeros((len(frames), tracks.dims))
    path[1:] = totals[:, :-1] / totals[:, -1:].clip(1) * np.diff(frames)[:, None]
    return path.cumsum(axis=0), totals[:, -1]


@njit(cache=True, nogil=True, error_model="numpy")
def _changes(
    r: np.ndarray, offsets: np.ndarray, which: np.ndarray, frames: np.ndarray, ranks: np.ndarray
) -> np.ndarray:
    """How the summed velocity and the count of tracks change at each frame: gaps are bridged."""
    changes = np.zeros((len(frames), r.shape[1] + 1))
    for track in which:
        changes[ranks[offsets[track]], -1] += 1
        changes[ranks[offsets[track + 1] - 1], -1] -= 1
        for i in range(offsets[track], offsets[track + 1] - 1):
            start = ranks[i]
            end = ranks[i + 1]
            rate = 1 / (frames[end] - frames[start])
            for axis in range(r.shape[1]):
                velocity = (r[i + 1, axis] - r[i, axis]) * rate
                changes[start, axis] += velocity
                changes[end, axis] -= velocity
    return changes


def unsteady_drift(tracks: Tracks, seed: int = 0) -> tuple[float, float]:
    """The share of the steps' variance that cells in one frame have in common, and its p value.

    Reversing whole tracks at random keeps each cell's persistence and breaks what they share.
    """
    longest = tracks[np.argsort(-tracks.point_counts, kind="stable")[:MOST_FLIPPED]]
    rows, steps = single_steps(longest)
    frames, frame, counts = np.unique(longest.frames[rows], return_inverse=True, return_counts=True)
    if not (counts > 1).any() or not steps.std(axis=0).any():
        return 0.0, 1.0
    steps = steps - steps.mean(axis=0)
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (len(longest), FLIPS + 1))
    signs[:, 0] = 1
    where = frame, longest.track_index[rows]
    shape = len(frames), len(longest)
    totals = (csr_array((axis, where), shape) @ signs for axis in steps.T)
    power = np.sum([np.sum(total**2, axis=0) for total in totals], axis=0)
    shared = (power[0] - np.sum(steps**2)) / (counts @ (counts - 1))
    return float(shared / steps.var(axis=0).sum()), float(np.mean(power >= power[0]))
