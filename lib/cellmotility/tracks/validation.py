"""The limits and checks that a table of points must pass to become `Tracks`."""

import numpy as np
import pandas as pd

AXES = "xyz"
MAX_FRAME = 10**7
"""Frame numbers beyond this are refused: no experiment has them, and a time stamp might."""

LONGEST_LAG = 2 * MAX_FRAME + 1
"""No two frames are this far apart, since frame numbers may be negative too."""


def point_keys(track: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """One integer per point, which sorts by track and then by frame.

    Tracks lie so far apart that adding a lag to a key never reaches the next track.
    """
    return track.astype(np.int64) * (4 * LONGEST_LAG) + frames


def sorted_points(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The positions, frames, offsets and IDs of a table of `track, frame, x, y[, z]`."""
    missing = [name for name in ("track", "frame", "x", "y") if name not in table]
    if missing:
        raise ValueError(f"The table lacks the column {', '.join(missing)}.")
    positions = table[[axis for axis in AXES if axis in table]].to_numpy(float)
    frames = table["frame"].to_numpy(float)
    track, ids = pd.factorize(table["track"], sort=True)
    problems = {
        "has no track": track < 0,
        "has a missing or infinite coordinate": ~np.isfinite(positions).all(axis=1),
        "has a frame that is not a whole number": frames != np.round(frames),
        f"has a frame beyond the limit of {MAX_FRAME:,}": np.abs(frames) > MAX_FRAME,
    }
    for problem, rows in problems.items():
        if rows.any():
            raise ValueError(f"Row {table.index[rows.argmax()]} {problem}.")

    frames = frames.astype(np.int64)
    keys = point_keys(track, frames)
    order = np.argsort(keys, kind="stable")
    repeated = np.diff(keys[order]) == 0
    if repeated.any():
        row = order[repeated.argmax()]
        raise ValueError(f"Track {ids[track[row]]} has two points in frame {frames[row]}.")
    offsets = offsets_of(np.bincount(track, minlength=len(ids)))
    return np.ascontiguousarray(positions[order]), frames[order], offsets, np.array(ids)


def offsets_of(point_counts: np.ndarray) -> np.ndarray:
    """The row at which each track starts, followed by the number of rows."""
    return np.concatenate([[0], np.cumsum(point_counts)])
