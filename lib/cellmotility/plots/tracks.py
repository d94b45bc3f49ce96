"""Pictures of the tracks themselves."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, INK, RED, SIMULATED, colors_for
from cellmotility.plots.labels import label_of, plain
from cellmotility.plots.style import one_axes, set_letter, theme
from cellmotility.tracks.core import Tracks

if TYPE_CHECKING:
    from cellmotility.models.electrotaxis.model import Trajectories

SQUARE = (3.8, 3.6)
TICK_REACH = 0.85
"""A 3D axis has ticks only on this middle share of it. At its ends, two axes' labels collide."""


@theme()
def from_origin(
    tracks: Tracks,
    ax: Axes | None = None,
    by: str | None = None,
    plane: str = "xy",
    colors: Any = None,
    most: int | None = marks.MOST_TRACKS,
) -> Axes:
    """Draw every track moved to start at the origin, with a dot where it ends.

    This is what `tracks.plot()` draws.

    Parameters
    ----------
    tracks : Tracks
    ax : Axes, optional
        Where to draw. The default is a new figure.
    by : str, optional
        One of the tracks' labels, such as "condition", to colour them by.
    plane : str
        The two axes to show, such as "xz". Both are in µm.
    colors : colour or dict, optional
        One colour or, with `by`, a colour for each value of the label. By default measured tracks
        are blue, and simulated ones orange.
    most : int or None
        Of more tracks than this, an even sample is drawn and the figure says so. None draws all.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.gaussian_walk(range(1, 21), count=10)
    >>> tracks.plot(plane="xz").get_ylabel()
    'z (µm)'
    """
    drawn = tracks[marks.even_choice(len(tracks), most)]
    lines = [line - line[0] for line in _lines(drawn, plane)]
    ends = np.reshape([line[-1] for line in lines], (-1, 2))
    line_colors, key = _track_colors(tracks, drawn, by, colors)

    ax = one_axes(ax, SQUARE)
    _draw_mixed(ax, lines, line_colors, key)
    marks.dots(ax, ends[:, 0], ends[:, 1], INK, markersize=1.3)
    marks.note_left_out(ax, len(drawn), len(tracks), "tracks")
    return _spatial_axes(ax, plane)


@theme()
def in_place(
    tracks: Tracks,
    ax: Axes | None = None,
    by: str | None = None,
    plane: str = "xy",
    colors: Any = None,
    most: int | None = marks.MOST_TRACKS,
    marked: ArrayLike | None = None,
    marked_label: str = "marked points",
) -> Axes:
    """Draw the tracks where they really are, which shows borders, crowding and empty regions.

    Parameters
    ----------
    tracks, ax, by, plane, colors, most
        As for `from_origin`.
    marked : array of bool, optional
        For each point of the tracks, whether to mark it in red. Every marked point is drawn.
    marked_label : str
        What the legend calls the marked points.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.gaussian_walk(range(1, 21), count=10)
    >>> figure, (a, b) = cm.plots.panels(1, 2)
    >>> a = cm.plots.in_place(tracks, a)
    >>> cm.plots.in_place(tracks, b, plane="xz").get_ylabel()
    'z (µm)'
    """
    drawn = tracks[marks.even_choice(len(tracks), most)]
    lines = _lines(drawn, plane)
    line_colors, key = _track_colors(tracks, drawn, by, colors)

    ax = one_axes(ax, SQUARE)
    _draw_mixed(ax, lines, line_colors, key)
    # A track of one point has no line, so a dot marks where each track starts.
    starts = np.reshape([line[0] for line in lines], (-1, 2))
    marks.dots(ax, starts[:, 0], starts[:, 1], INK, markersize=1)
    if marked is not None and np.any(marked):
        x, y = _in_plane(tracks, plane)[np.asarray(marked, dtype=bool)].T
        marks.dots(ax, x, y, RED, markersize=1.5, label=plain(marked_label), rasterized=True)
        # The tracks fill the panel, so the legend goes above it.
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, markerscale=3, borderaxespad=0)
    marks.note_left_out(ax, len(drawn), len(tracks), "tracks")
    return _spatial_axes(ax, plane)


@theme()
def path(
    track: Tracks,
    ax: Axes | None = None,
    color: Any = DATA,
    label: str | None = None,
    in_3d: bool = False,
) -> Axes:
    """Draw one track where it really is, with a dot at every point.

    Parameters
    ----------
    track : Tracks
        One track, such as `tracks[0]`. Several are drawn as separate lines.
    ax : Axes, optional
        Where to draw. On 3D axes the track is drawn in space, and otherwise from above.
    color : colour
    label : str, optional
        The track's name in a legend.
    in_3d : bool
        Whether to put 3D axes in the place of `ax`, if the track is 3D.

    Returns
    -------
    Axes
        The axes that were drawn on, in µm.

    Examples
    --------
    >>> import cellmotility as cm
    >>> track = cm.gaussian_walk(range(1, 21), count=1)
    >>> cm.plots.path(track, in_3d=True).get_zlabel()
    'z (µm)'
    """
    ax = one_axes(ax, SQUARE)
    if in_3d and track.dims == 3 and ax.name != "3d":
        ax = _replace_by_3d(ax)
    shown = "xyz" if ax.name == "3d" else "xy"
    # A row of NaN breaks the line between two tracks.
    points = np.insert(track.positions[:, : len(shown)], track.offsets[1:-1], np.nan, axis=0)
    name = None if label is None else plain(label)
    ax.plot(*points.T, ".-", color=color, linewidth=0.8, markersize=3, label=name)
    if ax.name == "3d":
        return _cube_axes(ax, track.positions)
    return _spatial_axes(ax, "xy")


@theme()
def colored_path(
    track: Tracks, times: ArrayLike, persistence: ArrayLike, ax: Axes | None = None
) -> Axes:
    """Draw one track from above, with each step coloured by its persistence.

    Parameters
    ----------
    track : Tracks
        One track.
    times : array
        The time at which each coloured step ends, in minutes.
    persistence : array
        Each of those steps' persistence q, from −1 to 1.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> track = cm.gaussian_walk(range(1, 4), count=1)
    >>> cm.plots.colored_path(track, [2, 3], [0.8, -0.2]).get_xlabel()
    'x (µm)'
    """
    if len(track) != 1:
        raise ValueError(f"This plot takes one track, such as tracks[0], not {len(track)}.")
    ax = one_axes(ax)
    points = track.positions[:, :2]
    ends = np.searchsorted(track.times, np.asarray(times))
    segments = list(np.stack([points[ends - 1], points[ends]], axis=1))
    shades = sns.color_palette("coolwarm", as_cmap=True)
    steps = LineCollection(segments, array=persistence, cmap=shades, clim=(-1, 1), linewidths=2)
    steps.set_capstyle("round")
    # A persistence near 0 is almost white, so the steps need a dark edge.
    ax.plot(*points.T, color=INK, linewidth=3.2, zorder=1)
    ax.add_collection(steps)
    ax.figure.colorbar(steps, ax=ax, label=label_of("persistence"), ticks=[-1, -0.5, 0, 0.5, 1])
    return _spatial_axes(ax, "xy")


def trajectories(result: "Trajectories", ax: Axes | None = None, **options: Any) -> Axes:
    """Draw a simulation's tracks from the origin. The options are those of `from_origin`."""
    return from_origin(result.tracks, ax, **options)


def _in_plane(tracks: Tracks, plane: str) -> np.ndarray:
    if len(plane) != 2 or len(set(plane) & set(tracks.axes)) != 2:
        raise ValueError(f"plane must be two of the tracks' axes, {tracks.axes}, not {plane!r}.")
    return tracks.positions[:, [tracks.axes.index(axis) for axis in plane]]


def _lines(tracks: Tracks, plane: str) -> list[np.ndarray]:
    if not len(tracks):
        raise ValueError("There are no tracks to draw.")
    return np.split(_in_plane(tracks, plane), tracks.offsets[1:-1])


def _track_colors(
    tracks: Tracks, drawn: Tracks, by: str | None, colors: Any
) -> tuple[list[Any], Mapping[Any, Any]]:
    """Return the colour of each drawn track, and the colour of each group for the legend."""
    if by is None:
        usual = SIMULATED if tracks.simulated else DATA
        return [colors or usual] * len(drawn), {}
    if by not in tracks.labels:
        known = ", ".join(tracks.labels) or "none"
        raise ValueError(f"The tracks have no label {by!r}. Their labels are: {known}.")
    key = colors_for(group_names(tracks.labels[by]), colors)
    return [key[name] for name in group_names(drawn.labels[by])], key


def group_names(values: ArrayLike) -> pd.Series:
    """Return a label's values, with a name for the missing ones so that they are drawn too."""
    names = pd.Series(values, dtype=object)
    return names.where(names.notna(), "no label")


def _draw_mixed(
    ax: Axes, lines: list[np.ndarray], colors: list[Any], key: Mapping[Any, Any]
) -> None:
    """Draw the lines. Groups are drawn in a shuffled order, so that none buries another."""
    order = np.random.default_rng(0).permutation(len(lines)) if key else range(len(lines))
    marks.thin_lines(ax, [lines[i] for i in order], [colors[i] for i in order])
    for name, color in key.items():
        ax.plot([], [], color=color, label=plain(name))
    marks.legend(ax)


def _spatial_axes(ax: Axes, plane: str) -> Axes:
    ax.set(xlabel=f"{plane[0]} (µm)", ylabel=f"{plane[1]} (µm)")
    marks.equal_scales(ax)
    return ax


def _replace_by_3d(ax: Axes) -> Axes:
    spatial = ax.figure.add_subplot(ax.get_subplotspec(), projection="3d")
    set_letter(spatial, ax.get_title(loc="left"))
    ax.remove()
    return spatial


def _cube_axes(ax: Any, points: np.ndarray) -> Axes:
    """Make the box a cube. A box that fits a thin track leaves no room for its labels."""
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    reach = np.ptp(points, axis=0).max() / 2 or 1
    locator = MaxNLocator(nbins=5, steps=[1, 2, 2.5, 5])
    for axis, middle in zip("xyz", centre, strict=True):
        ticks = locator.tick_values(middle - reach, middle + reach)
        ax.set(**{f"{axis}ticks": ticks[np.abs(ticks - middle) < TICK_REACH * reach]})
        ax.set(**{f"{axis}lim": (middle - reach, middle + reach), f"{axis}label": f"{axis} (µm)"})
    ax.set_box_aspect((1, 1, 1), zoom=0.85)
    ax.tick_params(pad=0)
    return ax
