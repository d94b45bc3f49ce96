"""Plots that set conditions side by side: differences, and curves with bands over replicates."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellmotility.plots import marks
from cellmotility.plots.colors import GREY, INK, RED, colors_for
from cellmotility.plots.labels import label_of, plain
from cellmotility.plots.style import FOOTER_HEIGHT, add_letters, one_axes, panels, theme
from cellmotility.plots.tables import superplots

LETTERS_A_LINE = 44
LINE_HEIGHT = 0.13
"""In inches, as are the sizes below. It is that of one line of a difference's name."""
INTERVAL_HEIGHT = 0.2
AXIS_HEIGHT = 0.2
SUPERPLOT_SIZE = (3.0, 2.1)
LONE_SIZE = (4.2, 3.3)
LABELS_HEIGHT = 1.3
"""What the names of the conditions, the letter and the axis of the differences add to a panel."""


@theme()
def differences(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each difference with its 95% interval. Those that are shown to be real are red.

    Parameters
    ----------
    table : pandas.DataFrame
        The rows of `cm.compare_conditions` for one measure. A column `name` replaces the names
        that are written above the intervals.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The grey band holds the differences that are too small to matter.

    Examples
    --------
    >>> import cellmotility as cm
    >>> means = pd.DataFrame({"condition": list("aabb"), "replicate": [1, 2] * 2})
    >>> table = cm.compare_conditions(means.assign(speed=[5.0, 5.2, 7.1, 6.8]))
    >>> cm.plots.differences(table).texts[0].get_text()
    'b − a'
    """
    ax = one_axes(ax)
    top = 0.0
    for name, row in zip(_names(table), table.itertuples(), strict=True):
        ax.text(
            0.01,
            top,
            plain(name),
            transform=ax.get_yaxis_transform(),
            va="top",
            fontsize=7.5,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5},
        ).set_in_layout(False)
        top -= _height(name)
        middle = top + 0.6 * INTERVAL_HEIGHT
        color = RED if row.verdict == "yes" else INK
        ax.barh(middle, 2 * row.margin, INTERVAL_HEIGHT / 2, -row.margin, color=GREY, alpha=0.3)
        ax.plot([row.low, row.high], [middle, middle], color=color)
        marks.dots(ax, [row.difference], [middle], color, markersize=5)
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.use_sticky_edges = False
    ax.set(ylim=(top, 0), yticks=[], xlabel="difference, with its 95% interval")
    ax.locator_params("x", nbins=5)
    ax.spines["left"].set_visible(False)
    return ax


@theme()
def estimation_figure(
    cells: pd.DataFrame,
    replicates: pd.DataFrame,
    table: pd.DataFrame,
    labels: Mapping[str, str],
    paired: bool = False,
) -> Figure:
    """A SuperPlot of each measure in `labels`, with its rows of `table` as `differences`."""
    rows_of = {measure: table[table.measure == measure] for measure in labels}
    strip = AXIS_HEIGHT + max(sum(map(_height, _names(rows))) for rows in rows_of.values())
    if len(labels) == 1:
        figure, axes = panels(1, 2, (LONE_SIZE[0], max(LONE_SIZE[1], strip)))
        above, below = np.split(axes, 2)
    else:
        figure, above, below = _stacked(len(labels), replicates.condition.nunique(), strip)
    figure.get_layout_engine().set(wspace=0.05)  # type: ignore[union-attr, call-arg]
    superplots(cells, labels, above, paired, replicates)
    for rows, ax in zip(rows_of.values(), below, strict=True):
        differences(rows, ax)
    return figure


def _stacked(count: int, conditions: int, strip: float) -> tuple[Figure, np.ndarray, np.ndarray]:
    """A grid of panels, each with a strip of the given height below it."""
    width, height = SUPERPLOT_SIZE
    across = min(count, 3)
    if conditions > 4 or count == 4:
        across = 2
        width *= 1.4
    down = math.ceil(count / across)
    size = width * across, (height + strip + LABELS_HEIGHT) * down + FOOTER_HEIGHT
    figure = plt.figure(figsize=size, layout="constrained")
    grid = figure.subplots(2 * down, across, squeeze=False, height_ratios=[height, strip] * down)
    above = grid[::2].ravel()
    below = grid[1::2].ravel()
    for spare in (*above[count:], *below[count:]):
        spare.remove()
    add_letters(above[:count])
    return figure, above[:count], below[:count]


@theme()
def replicate_curves(
    curves: pd.DataFrame,
    x: str,
    y: str,
    ax: Axes | None = None,
    colors: Mapping[Any, Any] | None = None,
) -> Axes:
    """Draw each condition's mean curve, in a band of one standard error between its replicates.

    Parameters
    ----------
    curves : pandas.DataFrame
        The column `condition`, and one row for each replicate at each value of `x`.
    x, y : str
        The columns to draw.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    colors : dict, optional
        A colour for each condition.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> curves = pd.DataFrame({"condition": "a", "t": [0, 1, 0, 1], "speed": [4, 5, 6, 7]})
    >>> cm.plots.replicate_curves(curves, "t", "speed").lines[0].get_ydata().tolist()
    [5.0, 6.0]
    """
    ax = one_axes(ax)
    key = colors_for(curves.condition.unique(), colors)
    for name, rows in curves.groupby("condition", sort=False):
        course = rows.groupby(x)[y].agg(["mean", "sem"])
        mean = course["mean"]
        marks.curve(ax, course.index, mean, key[name], label=plain(name), marker="o", markersize=3)
        marks.band(ax, course.index, mean - course["sem"], mean + course["sem"], key[name])
    ax.set(xlabel=label_of(x), ylabel=label_of(y))
    return ax


def _names(table: pd.DataFrame) -> list[str]:
    names = table.get("name", table.condition.astype(str) + " − " + table.control.astype(str))
    return [textwrap.fill(name, LETTERS_A_LINE, break_on_hyphens=False) for name in names]


def _height(name: str) -> float:
    return INTERVAL_HEIGHT + LINE_HEIGHT * (1 + name.count("\n"))
