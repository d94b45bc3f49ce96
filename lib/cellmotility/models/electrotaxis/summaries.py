"""The four summaries of a track over a window of time (Eq. S5), all in µm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellmotility.tracks.core import Tracks

SUMMARIES = {
    "Y1": "displacement along the axis",
    "Y2": "net displacement",
    "Y3": "path length",
    "Y4": "sd of step lengths",
}


class Window(NamedTuple):
    """From frame `first` to frame `last`. Y1 is the displacement along the unit vector `axis`."""

    first: int
    last: int
    axis: tuple[float, float] = (1.0, 0.0)


def check_windows(windows: Sequence[Window]) -> None:
    edges = [edge for window in windows for edge in window[:2]]
    if not windows or edges != sorted(edges) or edges[0] < 0:
        raise ValueError("Windows must be in order, from frame 0 on, and must not overlap.")
    if any(window.last - window.first < 2 for window in windows):
        raise ValueError("A window needs two steps or more, to have an sd of step lengths.")


def _inside(tracks: Tracks, window: Window) -> np.ndarray:
    return (tracks.frames >= window.first) & (tracks.frames <= window.last)


def complete(tracks: Tracks, window: Window) -> np.ndarray:
    """Which tracks have every frame of the window."""
    counts = np.add.reduceat(_inside(tracks, window), tracks.offsets[:-1], dtype=int)
    return counts == window.last - window.first + 1


def within(tracks: Tracks, window: Window) -> Tracks:
    """The part of each track that lies in the window. Every track must have all of it."""
    if not (whole := complete(tracks, window)).all():
        raise ValueError(
            f"Track {tracks.ids[whole.argmin()]} does not have every frame from "
            f"{window.first} to {window.last}: the window passes its end, or a gap."
        )
    return tracks.only_points(_inside(tracks, window))


def summarise(tracks: Tracks, windows: Sequence[Window]) -> pd.DataFrame:
    """A row a track, and the columns (window, Y1 to Y4). Y4 has the divisor m − 1, for m steps."""
    check_windows(windows)
    if tracks.dims != 2:
        raise ValueError("The electrotaxis model is 2D: project the tracks first.")
    labels, columns = [], []
    for first, last, axis in windows:
        positions = within(tracks, Window(first, last)).positions.reshape(-1, last - first + 1, 2)
        net, squares = positions[:, -1] - positions[:, 0], np.diff(positions, axis=1) ** 2
        lengths = np.sqrt(squares[..., 0] + squares[..., 1])
        columns += [net @ axis, np.hypot(*net.T), lengths.sum(axis=1), lengths.std(axis=1, ddof=1)]
        labels.append(f"{first * tracks.frame_interval:g}–{last * tracks.frame_interval:g} min")
    codes = np.divmod(range(len(columns)), len(SUMMARIES))
    header = pd.MultiIndex([labels, [*SUMMARIES]], codes, names=["window", "summary"])
    return pd.DataFrame(np.array(columns).T, tracks.ids, header)
