"""Motion that a whole movie shares from frame to frame: finding it, and taking it out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cellmotility.statistics.metrics import links
from cellmotility.tracks.core import AXES, Tracks

FLIPS, MOST_FLIPPED = 999, 300


def movies(tracks: Tracks) -> dict[str, np.ndarray]:
    """The positions of each file's tracks. Frames and coordinates compare within a file only."""
    sources = tracks.labels.get("source", np.full(len(tracks), ""))
    return {str(source): np.flatnonzero(sources == source) for source in pd.unique(sources)}


def drift_path(tracks: Tracks, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The summed mean step (µm) at sorted `frames`, and how many tracks span each interval."""
    rows, moves, waits = links(tracks)
    changes = np.zeros((len(frames), tracks.dims + 1))
    rates = np.column_stack([moves / waits[:, None], np.ones(len(rows))])
    starts, ends = (np.searchsorted(frames, tracks.frames[each]) for each in (rows, rows + 1))
    for change, rate in zip(changes.T, rates.T, strict=True):
        change[:] = np.bincount(starts, rate, len(frames)) - np.bincount(ends, rate, len(frames))
    totals = changes.cumsum(axis=0)[:-1]
    steps = totals[:, :-1] / totals[:, -1:].clip(1) * np.diff(frames)[:, None]
    return np.pad(steps.cumsum(axis=0), [(1, 0), (0, 0)]), totals[:, -1]


def drift_table(tracks: Tracks) -> pd.DataFrame:
    """Each file's summed mean step: `source, t, x, y[, z]`."""
    tables = []
    for source, members in movies(tracks).items():
        frames = np.unique(tracks[members].frames)
        path = dict(zip(AXES, drift_path(tracks[members], frames)[0].T, strict=False))
        tables.append(pd.DataFrame({"source": source, "t": frames * tracks.frame_interval} | path))
    return pd.concat(tables, ignore_index=True)


def remove_drift(tracks: Tracks, references: Sequence[object] = ()) -> Tracks:
    """Subtract the motion of the tracks with these IDs, such as beads, and leave those out.

    With no references it subtracts the mean motion of all, which erases any real taxis too.
    """
    ids, wanted = pd.Index(tracks.ids).astype(str), [str(each) for each in references]
    if unknown := [each for each in wanted if each not in ids]:
        raise ValueError(f"No track has the ID {unknown[0]!r}. IDs here look like {ids[0]!r}.")
    fixed, positions = ids.isin(wanted), tracks.positions.copy()
    if fixed.all():
        raise ValueError("Every track is a reference, which leaves no cells.")
    for source, members in movies(tracks).items():
        frames = np.unique(tracks[members].frames)
        guides = members[fixed[members]] if wanted else members
        path, guiding = drift_path(tracks[guides], frames)
        if (unknown_at := (guiding == 0) & (drift_path(tracks[members], frames)[1] > 0)).any():
            raise ValueError(
                f"No reference track of {source or tracks.name} goes on from frame "
                f"{frames[unknown_at.argmax()]}, so the drift there is unknown."
            )
        rows = np.isin(tracks.track_index, members)
        positions[rows] -= path[np.searchsorted(frames, tracks.frames[rows])]
    by = f"{fixed.sum()} reference tracks, which are left out" if wanted else "all tracks"
    note = f"drift was removed by subtracting the mean motion of {by}"
    return replace(tracks, positions=positions, notes=(*tracks.notes, note))[~fixed]


def shaking(tracks: Tracks, seed: int = 0) -> tuple[float, float]:
    """The share of the steps' variance that cells in one frame have in common, and its p value.

    Reversing whole tracks at random keeps each cell's persistence and breaks what they share.
    """
    longest = tracks[np.argsort(-tracks.point_counts, kind="stable")[:MOST_FLIPPED]]
    rows, moves, waits = links(longest)
    rows, steps = rows[waits == 1], moves[waits == 1]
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
