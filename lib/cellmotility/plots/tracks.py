"""Pictures of the tracks themselves."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cellmotility.plots.style import BLUE, INK, even_sample
from cellmotility.tracks.core import Tracks


def from_origin(tracks: Tracks, ax: Axes) -> Axes:
    """Every track moved to start at the origin, with a dot where it ends."""
    drawn = tracks[even_sample(len(tracks))]
    points = drawn.positions[:, :2] - drawn.positions[drawn.offsets[drawn.track_index], :2]
    lines = np.split(points, drawn.offsets[1:-1])
    ax.add_collection(LineCollection(lines, colors=BLUE, linewidths=0.6, alpha=0.6))
    ax.plot(*points[drawn.offsets[1:] - 1].T, ".", color=INK, markersize=2)
    ax.set(xlabel="x (µm)", ylabel="y (µm)", aspect="equal")
    return ax


def path(track: Tracks, ax: Axes, color: str = BLUE, label: str | None = None) -> Axes:
    """One track: in space on 3D axes, else from above."""
    axes = "xyz" if ax.name == "3d" else "xy"
    ax.plot(*track.positions.T[: len(axes)], ".-", color=color, lw=0.8, markersize=3, label=label)
    ax.set(aspect="equal", **{f"{axis}label": f"{axis} (µm)" for axis in axes})
    ax.locator_params(nbins=4)
    return ax


def colored_path(track: Tracks, times: np.ndarray, persistence: np.ndarray, ax: Axes) -> Axes:
    """One track from above, with the steps that end at `times` coloured by their persistence."""
    points, ends = track.positions[:, :2], np.searchsorted(track.times, times)
    ax.plot(*points.T, color=INK, lw=0.4, zorder=1)
    segments = list(np.stack([points[ends - 1], points[ends]], axis=1))
    steps = LineCollection(segments, array=persistence, cmap="coolwarm", clim=(-1, 1), lw=2)
    ax.figure.colorbar(ax.add_collection(steps), label="persistence q")
    ax.set(xlabel="x (µm)", ylabel="y (µm)")
    ax.set_aspect("equal", adjustable="datalim")
    return ax
