"""Plots of a table of tracks or of steps: distributions, time courses and SuperPlots."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, GREY, INK, colors_for
from cellmotility.plots.labels import DENSITY, TIME, label_of, plain
from cellmotility.plots.style import Panels, one_axes, several_axes, theme
from cellmotility.plots.tracks import group_names

MOST_DOTS = 500
"""More dots than this for one replicate merge into a blot."""
CONDITION_WIDTH = 0.7
"""The share of the distance between two conditions that one condition's replicates fill."""
LETTERS_AN_INCH = 15
"""Of the names below an axis."""


@theme()
def distribution(
    table: pd.DataFrame,
    column: str,
    ax: Axes | None = None,
    by: str | None = None,
    smooth: bool = False,
    colors: Mapping[Any, Any] | None = None,
) -> Axes:
    """Draw the distribution of one column, such as the tracks' speeds.

    Parameters
    ----------
    table : pandas.DataFrame
        A table such as that of `cm.track_metrics` or `cm.step_table`.
    column : str
        The column to draw. The figure says how many rows have no value.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    by : str, optional
        A column that divides the rows into groups. Each group is scaled to an area of 1.
    smooth : bool
        Whether to draw a kernel density estimate in the place of a histogram.
    colors : dict, optional
        A colour for each group.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> metrics = cm.track_metrics(cm.gaussian_walk(range(1, 21), count=30))
    >>> cm.plots.distribution(metrics, "mean_speed").get_xlabel()
    'mean speed (µm/min)'
    """
    _require(table, column, by)
    ax = one_axes(ax)
    # Values that differ only by rounding error would need bins too narrow to compute.
    known = table.assign(**{column: table[column].round(9)})[np.isfinite(table[column])]
    bin_count = int(np.clip(np.sqrt(len(known)), 5, 30))
    edges = np.histogram_bin_edges(known[column], bin_count)
    for rows, color, label in _groups(known, by, colors):
        style = {"x": rows[column].to_numpy(), "color": color, "label": label, "ax": ax}
        if smooth and rows[column].nunique() > 1:
            sns.kdeplot(cut=0, fill=True, **style)
        elif smooth or by:
            sns.histplot(bins=list(edges), stat="density", element="step", alpha=0.25, **style)
        else:
            sns.histplot(bins=list(edges), element="step", **style)
            ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    rows_are = "steps" if "t" in table else "tracks"
    _note_missing(ax, len(table) - len(known), rows_are)
    ax.set(xlabel=label_of(column), ylabel=DENSITY if smooth or by else rows_are)
    marks.legend(ax)
    return ax


@theme()
def over_time(
    steps: pd.DataFrame,
    column: str,
    ax: Axes | None = None,
    by: str | None = None,
    colors: Mapping[Any, Any] | None = None,
) -> Axes:
    """Draw the mean of one column at each time, with a band of one standard error.

    The error is that between the cells at that time. It does not cover differences between
    replicates.

    Parameters
    ----------
    steps : pandas.DataFrame
        A table with the column `t`, in minutes, such as that of `cm.step_table`.
    column : str
        The column to draw, such as "speed".
    ax : Axes, optional
        Where to draw. The default is a new figure.
    by : str, optional
        A column that divides the rows into groups, such as "condition".
    colors : dict, optional
        A colour for each group.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> steps = cm.step_table(cm.gaussian_walk(range(1, 21), count=10))
    >>> cm.plots.over_time(steps, "speed").get_ylabel()
    'speed (µm/min)'
    """
    _require(steps, "t", column, by)
    ax = one_axes(ax)
    for rows, color, label in _groups(steps, by, colors):
        course = rows.groupby("t")[column].agg(["mean", "sem"])
        mean = course["mean"]
        marks.curve(ax, course.index, mean, color, label=label)
        marks.band(ax, course.index, mean - course["sem"], mean + course["sem"], color)
    if steps.duplicated(["t", by] if by else "t").any():
        marks.note(ax, "mean ± standard error over cells")
    ax.set(xlabel=TIME, ylabel=label_of(column))
    ax.margins(y=0.15)
    marks.legend(ax)
    return ax


@theme()
def superplot(
    cells: pd.DataFrame,
    column: str,
    ax: Axes | None = None,
    paired: bool = False,
    replicates: pd.DataFrame | None = None,
    most: int | None = MOST_DOTS,
) -> Axes:
    """Draw a SuperPlot (Lord et al. 2020), which shows both the cells and the replicates.

    Each cell is a dot, and each replicate's mean is a large mark of the same colour. A bar stands
    at the mean of the replicates.

    Parameters
    ----------
    cells : pandas.DataFrame
        One row per cell, with the columns `condition` and `replicate`. `cm.track_metrics` gives
        this for tracks with those labels.
    column : str
        The column to draw, such as "mean_speed".
    ax : Axes, optional
        Where to draw. The default is a new figure.
    paired : bool
        Whether to join replicates of one name, because they are the same mouse, donor or day.
    replicates : pandas.DataFrame, optional
        One row per replicate, for the large marks. Give it for a measure that is fitted to a
        whole replicate. The default is the mean of each replicate's cells.
    most : int or None
        Of more cells than this in a replicate, an even sample is drawn and the figure says so.
        None draws all. The means are always those of all the cells.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> cells = cm.track_metrics(cm.gaussian_walk(range(1, 21), count=12))
    >>> cells["condition"] = ["control", "treated"] * 6
    >>> cells["replicate"] = [1, 1, 2, 2] * 3
    >>> [tick.get_text() for tick in cm.plots.superplot(cells, "mean_speed").get_xticklabels()]
    ['control', 'treated']
    """
    ax = _superplot(cells, column, ax, paired, replicates, most)
    ax.legend(title="replicate", loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.2)
    return ax


@theme()
def superplots(
    cells: pd.DataFrame,
    labels: Mapping[str, str],
    ax: Panels = None,
    paired: bool = False,
    replicates: pd.DataFrame | None = None,
    most: int | None = MOST_DOTS,
) -> np.ndarray:
    """Draw a SuperPlot for each of several columns, under one legend.

    Parameters
    ----------
    cells, paired, replicates, most
        As for `superplot`.
    labels : dict
        The axis label of each column that is to be drawn.
    ax : Axes or sequence of Axes, optional
        A panel for each column, or one panel to divide. The default is a new figure.

    Returns
    -------
    numpy.ndarray of Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> cells = cm.track_metrics(cm.gaussian_walk(range(1, 21), count=4))
    >>> cells = cells.assign(condition=["control", "treated"] * 2, replicate=1)
    >>> len(cm.plots.superplots(cells, {"straightness": "straightness", "alpha": "α"}))
    2
    """
    axes = several_axes(ax, len(labels), columns=3)
    for (column, label), panel in zip(labels.items(), axes, strict=True):
        _superplot(cells, column, panel, paired, replicates, most).set_ylabel(plain(label))
    marks.shared_legend(axes, title="replicate")
    return axes


def _superplot(
    cells: pd.DataFrame,
    column: str,
    ax: Axes | None,
    paired: bool,
    replicates: pd.DataFrame | None,
    most: int | None,
) -> Axes:
    unit = ["condition", "replicate"]
    _require(cells if replicates is None else replicates, *unit, column)
    cells = _with_names(cells, unit)
    if replicates is None:
        replicates = cells.groupby(unit, sort=False)[column].mean().reset_index()
    means = _placed(_with_names(replicates, unit)[[*unit, column]])
    names = list(means.replicate.unique())
    # Replicates have a palette of their own, so that a colour never also means a condition.
    palette = sns.color_palette("Dark2" if len(names) <= 8 else "husl", len(names))
    key = dict(zip(names, palette, strict=True))

    ax = one_axes(ax)
    if column in cells:
        _cell_dots(ax, cells[[*unit, column]].merge(means[[*unit, "_x"]]), column, key, most)
    for position, (name, rows) in enumerate(means.groupby("replicate", sort=False)):
        if paired:
            joined = rows.sort_values("_x")
            ax.plot(joined["_x"], joined[column], color=GREY, linewidth=0.8, zorder=3)
        marker = marks.MARKERS[position % len(marks.MARKERS)]
        style = {"marker": marker, "markersize": 7, "markeredgecolor": INK, "zorder": 4}
        marks.dots(ax, rows["_x"], rows[column], key[name], label=plain(name), **style)

    overall = means.groupby("condition", sort=False)[column].mean()
    centres = np.arange(len(overall))
    reach = CONDITION_WIDTH / 2
    ax.hlines(overall, centres - reach, centres + reach, color=INK, linewidth=1.2, zorder=3)
    _name_conditions(ax, list(map(str, overall.index)))
    ax.set(xlabel="", ylabel=label_of(column), xlim=(-0.6, len(overall) - 0.4))
    if column not in cells and means[column].min() > 0:
        # With no dots to set the scale, an axis from zero keeps a small difference small.
        ax.set_ylim(0, 1.1 * means[column].max())
    return ax


def _name_conditions(ax: Axes, names: list[str]) -> None:
    """Write the names below their places, on a slant if they would touch."""
    lines = [
        [line for part in name.replace(", ", ",\n").split("\n") for line in textwrap.wrap(part, 12)]
        for name in names
    ]
    longest = max((len(line) for own in lines for line in own), default=0)
    room = LETTERS_AN_INCH * ax.bbox.width / ax.figure.dpi / len(names)
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if longest > room else {}
    ax.set_xticks(range(len(names)), [plain("\n".join(own)) for own in lines], **slanted)


def _placed(replicates: pd.DataFrame) -> pd.DataFrame:
    """Add each replicate's place `_x`: side by side about its condition's whole number."""
    conditions = replicates.groupby("condition", sort=False)
    share = (conditions.cumcount() + 0.5) / conditions.replicate.transform("size")
    return replicates.assign(_x=conditions.ngroup() + CONDITION_WIDTH * (share - 0.5))


def _cell_dots(
    ax: Axes, cells: pd.DataFrame, column: str, key: Mapping[Any, Any], most: int | None
) -> None:
    known = cells[np.isfinite(cells[column])]
    if len(known):
        strips = known.groupby("_x")
        drawn = pd.concat(rows.iloc[marks.even_choice(len(rows), most)] for _, rows in strips)
        with repeatable_jitter():
            sns.stripplot(
                drawn,
                x="_x",
                y=column,
                hue="replicate",
                palette=key,
                native_scale=True,
                orient="x",
                jitter=0.3,
                size=2.8,
                alpha=0.45,
                legend=False,
                zorder=1,
                ax=ax,
            )
        marks.note_left_out(ax, len(drawn), len(cells), "cells")
        ax.margins(y=0.1)  # This leaves room for the note below the lowest dot.


@contextmanager
def repeatable_jitter() -> Iterator[None]:
    """Seed NumPy's global generator, from which seaborn draws its jitter, and then restore it."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _groups(
    table: pd.DataFrame, by: str | None, colors: Mapping[Any, Any] | None
) -> Iterator[tuple[pd.DataFrame, Any, str | None]]:
    """Yield each group's rows, its colour and its name in the legend."""
    if by is None:
        yield table, DATA, None
        return
    table = _with_names(table, [by])
    key = colors_for(table[by].unique(), colors)
    for name, rows in table.groupby(by, sort=False):
        yield rows, key[name], plain(name)


def _with_names(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    return table.assign(**{column: group_names(table[column]) for column in columns})


def _note_missing(ax: Axes, missing: int, things: str) -> None:
    if missing:
        marks.note(ax, f"{things} with no value: {missing:,}", top_left=True)
        ax.margins(y=0.18)  # This leaves room for the note above the tallest bar.


def _require(table: pd.DataFrame, *columns: str | None) -> None:
    for column in columns:
        if column is not None and column not in table:
            known = ", ".join(map(str, table.columns))
            raise ValueError(f"The table has no column {column!r}. Its columns are: {known}.")
