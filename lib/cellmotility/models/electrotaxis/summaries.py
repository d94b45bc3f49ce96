"""The four summaries of a track over a window of time (Eq. S5), all in µm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.protocol import X_AXIS
from cellmotility.tracks.core import Tracks

SUMMARIES = {
    "Y1": "displacement along the axis",
    "Y2": "net displacement",
    "Y3": "path length",
    "Y4": "sd of step lengths",
}


class Window(NamedTuple):
    """A span of frames over which a track is summarised.

    Parameters
    ----------
    first, last : int
        The first and the last frame. Both belong to the window.
    axis : tuple of float
        The unit vector along which Y1 is measured.

    Examples
    --------
    >>> Window(12, 36)
    Window(first=12, last=36, axis=(1.0, 0.0))
    """

    first: int
    last: int
    axis: tuple[float, float] = X_AXIS


def check_windows(windows: Sequence[Window]) -> None:
    edges = [edge for window in windows for edge in (window.first, window.last)]
    if not windows or edges != sorted(edges) or edges[0] < 0:
        raise ValueError("Windows must be in order, from frame 0 on, and must not overlap.")
    if any(window.last - window.first < 2 for window in windows):
        raise ValueError("A window needs two steps or more, to have an sd of step lengths.")


def _inside(tracks: Tracks, window: Window) -> np.ndarray:
    return (tracks.frames >= window.first) & (tracks.frames <= window.last)


def complete(tracks: Tracks, window: Window) -> np.ndarray:
    """Say, for each track, whether it has every frame of the window."""
    counts = np.add.reduceat(_inside(tracks, window), tracks.offsets[:-1], dtype=int)
    return counts == window.last - window.first + 1


def within(tracks: Tracks, window: Window) -> Tracks:
    """Cut tracks down to a window.

    Parameters
    ----------
    tracks : Tracks
        Every track must have every frame of the window.
    window : Window
        The frames to keep.

    Returns
    -------
    Tracks

    Examples
    --------
    >>> track = Tracks.from_array([[(0, 0), (1, 0), (2, 0), (3, 0)]], frame_interval=5)
    >>> within(track, Window(1, 3)).frames
    array([1, 2, 3])
    """
    whole = complete(tracks, window)
    if not whole.all():
        raise ValueError(
            f"Track {tracks.ids[~whole][0]} does not have every frame from "
            f"{window.first} to {window.last}: the window passes its end, or a gap."
        )
    return tracks.only_points(_inside(tracks, window))


def of_paths(positions: np.ndarray, axis: tuple[float, float]) -> list[np.ndarray]:
    """Return Y1 to Y4 for paths whose last two dimensions are the frame and the axis."""
    net = positions[..., -1, :] - positions[..., 0, :]
    squared_steps = np.diff(positions, axis=-2) ** 2
    lengths = np.sqrt(squared_steps[..., 0] + squared_steps[..., 1])
    distance = np.hypot(net[..., 0], net[..., 1])
    return [net @ axis, distance, lengths.sum(axis=-1), lengths.std(axis=-1, ddof=1)]


def summarise(tracks: Tracks, windows: Sequence[Window]) -> pd.DataFrame:
    """Reduce each track to four numbers per window (Eq. S5).

    Y1 is the displacement along the window's axis, Y2 the net displacement and Y3 the path length.
    Y4 is the standard deviation of the m step lengths, with the divisor m − 1.

    Parameters
    ----------
    tracks : Tracks
        Tracks in two dimensions. Each must have every frame of every window.
    windows : sequence of Window
        They must be in order, and must not overlap.

    Returns
    -------
    pandas.DataFrame
        One row per track, and one column per (window, summary), in µm.

    Examples
    --------
    >>> corner = Tracks.from_array([[(0, 0), (3, 0), (3, 4)]], frame_interval=5)
    >>> summarise(corner, [Window(0, 2)]).round(2).to_numpy()
    array([[3.  , 5.  , 7.  , 0.71]])
    """
    check_windows(windows)
    if tracks.dims != 2:
        raise ValueError("The electrotaxis model is 2D: project the tracks first.")
    interval = tracks.frame_interval
    labels = []
    columns = []
    for window in windows:
        points = window.last - window.first + 1
        positions = within(tracks, window).positions.reshape(-1, points, 2)
        columns += of_paths(positions, window.axis)
        labels.append(f"{window.first * interval:g}–{window.last * interval:g} min")
    header = pd.MultiIndex.from_product([labels, list(SUMMARIES)], names=["window", "summary"])
    return pd.DataFrame(np.array(columns).T, index=tracks.ids, columns=header)
