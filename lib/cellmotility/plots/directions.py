"""Where cells go together, and what the quality checks found."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, GREY, RED, colors_for
from cellmotility.plots.labels import TIME
from cellmotility.plots.style import one_axes, theme
from cellmotility.plots.tracks import SQUARE

if TYPE_CHECKING:
    from cellmotility.measures.direction import CommonMotion
    from cellmotility.measures.quality import Quality


@theme()
def rose(
    motion: "CommonMotion", ax: Axes | None = None, color: Any = DATA, cue: bool = False
) -> Axes:
    """Draw how many tracks head in each direction, as sectors of a circle.

    This is what `cm.common_motion(tracks).plot()` draws. The area of a sector, and not its
    length, is in proportion to its number of tracks.

    Parameters
    ----------
    motion : CommonMotion
    ax : Axes, optional
        Where to draw. Ordinary axes are hidden, and polar axes are put inside them.
    color : colour
    cue : bool
        Whether +x is the direction of a cue, and is named so.

    Returns
    -------
    Axes
        The polar axes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> cm.common_motion(cm.gaussian_walk(range(1, 21), count=30)).plot().name
    'polar'
    """
    ax = one_axes(ax, SQUARE)
    if ax.name != "polar":
        ax.set_axis_off()
        ax = ax.inset_axes((0.05, 0.1, 0.9, 0.82), projection="polar")
    table = motion.to_frame()
    width = 2 * np.pi / len(table)
    ax.bar(np.radians(table.degrees), np.sqrt(table.tracks), width, color=color, edgecolor="white")
    most = max(table.tracks.max(), 1)
    sides = ["cue", "", "away", ""] if cue else ["+x", "+y", "−x", "−y"]
    ax.set_xticks(np.radians([0, 90, 180, 270]), sides)
    ax.set(ylim=(0, np.sqrt(most)), yticks=[])
    ax.set_xlabel(f"direction (the rim is {most:,} tracks)", labelpad=-10 if cue else None)
    return ax


@theme()
def stage_drift(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the motion that the tracks of each movie share, with a colour for each axis.

    Parameters
    ----------
    table : pandas.DataFrame
        The table of `cm.drift_table`.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The summed mean step in µm against the time in minutes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> table = cm.drift_table(cm.gaussian_walk(range(1, 21), count=10))
    >>> cm.plots.stage_drift(table).get_legend_handles_labels()[1]
    ['x', 'y', 'z']
    """
    ax = one_axes(ax)
    key = colors_for(axis for axis in "xyz" if axis in table)
    for position, (_, movie) in enumerate(table.groupby("source", dropna=False)):
        for axis, color in key.items():
            ax.plot(movie.t, movie[axis], color=color, label=axis if position == 0 else None)
    marks.zero_line(ax)
    ax.set(xlabel=TIME, ylabel="summed mean step (µm)")
    marks.legend(ax)
    return ax


@theme()
def quality(result: "Quality", ax: Axes | None = None) -> Axes:
    """Draw which of the quality checks raised an alarm, and how many tracks were flagged.

    This is what `cm.check_quality(tracks).plot()` draws.

    Parameters
    ----------
    result : Quality
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> ax = cm.check_quality(cm.gaussian_walk(range(1, 21), count=10)).plot()
    >>> ax.get_xlabel()
    '0 of 10 tracks are flagged'
    """
    ax = one_axes(ax, (3.6, 2.8))
    checks = result.to_frame()
    rows = np.arange(len(checks))
    alarm = checks.alarm.to_numpy(bool)
    marks.dots(ax, np.zeros(np.sum(~alarm)), rows[~alarm], GREY, markersize=7)
    marks.dots(ax, np.ones(np.sum(alarm)), rows[alarm], RED, markersize=8, marker="X")
    ax.set_xticks([0, 1], ["no alarm", "alarm"])
    ax.set_yticks(rows, checks.check)
    ax.set(xlim=(-0.5, 1.5), ylim=(len(rows) - 0.5, -0.5), ylabel="check")
    flagged = np.count_nonzero(result.flags != "")
    ax.set_xlabel(f"{flagged:,} of {len(result.flags):,} tracks are flagged")
    ax.grid(axis="y", linewidth=0.4)
    return ax
