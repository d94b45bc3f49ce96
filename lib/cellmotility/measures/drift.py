"""Motion that a whole movie shares from frame to frame: finding it, and taking it out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numba import njit
from scipy.sparse import csr_array

from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import AXES, Tracks

FLIPS, MOST_FLIPPED = 999, 300


def movies(tracks: Tracks) -> dict[str, np.ndarray]:
    """The positions of each file's tracks. Frames and coordinates compare within a file only."""
    if "source" not in tracks.labels:
        return {"": np.arange(len(tracks))}
    sources = tracks.labels["source"]
    return {str(source): np.flatnonzero(sources == source) for source in pd.unique(sources)}


def frame_ranks(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The frames that hold any point, and the place among them of each point's frame."""
    since = tracks.frames - (first := tracks.frames.min())
    present = np.bincount(since) > 0
    return first + np.flatnonzero(present), (present.cumsum() - 1).take(since)


def drift_table(tracks: Tracks) -> pd.DataFrame:
    """Each file's summed mean step (µm): `source, t, x, y[, z]`."""
    tables = []
    for source, members in movies(tracks).items():
        frames, ranks = frame_ranks(movie := tracks[members])
        path, _ = _mean_path(movie, np.arange(len(movie)), frames, ranks)
        columns = {"source": source, "t": frames * tracks.frame_interval}
        tables.append(pd.DataFrame(columns | dict(zip(AXES, path.T, strict=False))))
    return pd.concat(tables, ignore_index=True)


def remove_drift(tracks: Tracks, references: Sequence[object] = ()) -> Tracks:
    """Subtract the motion of the tracks with these IDs, such as beads, and leave those out.

    With no references it subtracts the mean motion of all, which erases any real taxis too.
    """
    fixed = np.zeros(len(tracks), bool)
    for reference in references:
        if not (named := tracks.ids.astype(str) == str(reference)).any():
            raise ValueError(f"No track has the ID {reference!r}. One ID here is {tracks.ids[0]}.")
        fixed |= named
    if fixed.all():
        raise ValueError("Every track is a reference, which leaves no cells.")
    frames, ranks = frame_ranks(tracks)
    paths, starts = [], np.zeros(len(tracks), int)
    for number, (source, members) in enumerate(movies(tracks).items()):
        path, spanning = _mean_path(tracks, members, frames, ranks)
        if fixed.any():
            path, guiding = _mean_path(tracks, members[fixed[members]], frames, ranks)
            if (unknown := (spanning > 0) & (guiding == 0)).any():
                raise ValueError(
                    f"No reference track of {source or tracks.name} goes on from frame "
                    f"{frames[unknown.argmax()]}, so the drift there is unknown."
                )
        paths.append(path)
        starts[members] = number * len(frames)
    ranks += np.repeat(starts, tracks.point_counts)
    positions = np.concatenate(paths).take(ranks, axis=0)
    np.subtract(tracks.positions, positions, out=positions)
    by = f"{fixed.sum()} reference tracks, which are left out" if fixed.any() else "all tracks"
    note = f"drift was removed by subtracting the mean motion of {by}"
    steady = replace(tracks, positions=positions, notes=(*tracks.notes, note))
    return steady[~fixed] if fixed.any() else steady


def _mean_path(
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
            start, end = ranks[i], ranks[i + 1]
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
    where, shape = (frame, longest.track_index[rows]), (len(frames), len(longest))
    totals = (csr_array((axis, where), shape) @ signs for axis in steps.T)
    power = np.sum([np.sum(total**2, axis=0) for total in totals], axis=0)
    shared = (power[0] - np.sum(steps**2)) / (counts @ (counts - 1))
    return float(shared / steps.var(axis=0).sum()), float(np.mean(power >= power[0]))
