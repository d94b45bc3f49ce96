"""Plots for a reader's own tracks: directions, persistence, drift, and SuperPlots."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from cellmotility.measures.direction import CommonMotion
from cellmotility.measures.persistence import PersistentWalk
from cellmotility.plots.style import BLUE, GREY, INK, LAG, PALETTE, RED, even_sample

MOST_DOTS = 150
MARKERS = "osD^v"


def rose(motion: CommonMotion, ax: Axes) -> Axes:
    """On polar axes. A sector's area, not its length, is in proportion to its tracks."""
    table = motion.to_frame()
    ax.bar(np.radians(table.degrees), table.tracks**0.5, np.radians(20), color=BLUE, ec="white")
    most = table.tracks.max()
    ax.set_xticks(np.radians([0, 90, 180, 270]), ["+x", "+y", "−x", "−y"])
    ax.set_yticks([most**0.5], [f"{most} tracks"])
    return ax


def histogram(values: pd.Series, label: str, ax: Axes) -> Axes:
    known = values.dropna().round(9)  # or equal values would differ by too little to bin
    ax.hist(known, int(np.clip(len(known) ** 0.5, 5, 30)), histtype="stepfilled", color=BLUE)
    ax.set(xlabel=label, ylabel="tracks")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return ax


def drift(table: pd.DataFrame, ax: Axes) -> Axes:
    """`drift_table`: a colour an axis, and a line a file."""
    for axis, color in zip(table.columns[2:], PALETTE, strict=False):
        for number, (_, rows) in enumerate(table.groupby("source")):
            ax.plot(rows.t, rows[axis], color=color, label=None if number else axis)
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set(xlabel="time (min)", ylabel="summed mean step (µm)")
    ax.legend()
    return ax


def autocorrelation(walk: PersistentWalk, ax: Axes) -> Axes:
    table = walk.to_frame()
    ax.fill_between(table.lag, table.low, table.high, fc=BLUE, alpha=0.2)
    ax.plot(table.lag, table.autocorrelation, ".", color=BLUE, label="measured")
    ax.plot(table.lag, table.fitted, color=RED, lw=1.2, label="persistent walk with noise")
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set(xlabel=LAG, ylabel="velocity autocorrelation (µm²/min²)")
    ax.legend()
    return ax


def superplots(
    cells: pd.DataFrame,
    replicates: pd.DataFrame,
    labels: dict[str, str],
    paired: bool,
    axes: np.ndarray,
) -> np.ndarray:
    """A panel for each measure in `labels`, under one legend."""
    for (measure, label), ax in zip(labels.items(), axes, strict=True):
        _superplot(cells, replicates, measure, paired, ax).set_ylabel(label)
    names = list(replicates.replicate.unique())
    marks = [Line2D([], [], **_style(number)) for number in range(len(names))]
    columns = min(len(names), 6)
    axes[0].figure.legend(marks, names, title="replicate", loc="outside upper right", ncols=columns)
    return axes


def _superplot(
    cells: pd.DataFrame, replicates: pd.DataFrame, measure: str, paired: bool, ax: Axes
) -> Axes:
    """Cells as dots, replicate means as large marks, and a bar at the mean of those."""
    conditions, names = list(replicates.condition.unique()), list(replicates.replicate.unique())
    units = replicates.groupby("condition", sort=False)
    place = (units.cumcount() + 0.5) / units.replicate.transform("size") - 0.5
    x = replicates.condition.map(conditions.index) + 0.6 * place
    dots = cells.groupby(["condition", "replicate"])[measure] if measure in cells else None
    for row, condition, replicate in replicates[["condition", "replicate"]].itertuples():
        style = _style(names.index(replicate))
        if dots is not None:
            values = dots.get_group((condition, replicate)).dropna()
            values = values.iloc[even_sample(len(values), MOST_DOTS)]
            jitter = (np.arange(len(values)) * 0.618 % 1 - 0.5) * 0.5 / units.size()[condition]
            ax.plot(x[row] + jitter, values, ".", color=style["mfc"], ms=5, mew=0, alpha=0.45)
        ax.plot(x[row], replicates[measure][row], zorder=4, **style)
    for _, rows in replicates.groupby("replicate") if paired else ():
        ax.plot(x[rows.index], rows[measure], color=GREY, lw=0.8, zorder=3)
    centres = np.arange(len(conditions))
    ax.hlines(units[measure].mean(), centres - 0.38, centres + 0.38, color=INK, lw=1.2, zorder=3)
    crowded: dict = {"rotation": 45, "ha": "right"} if len(conditions) > 3 else {}
    ax.set_xticks(centres, [textwrap.fill(name, 12) for name in conditions], **crowded)
    if dots is None:
        ax.set_ylim(0, 1.1 * replicates[measure].max() or 1)
    ax.set_xlim(-0.6, len(conditions) - 0.4)
    return ax


def _style(number: int) -> dict:
    color, marker = PALETTE[number % len(PALETTE)], MARKERS[number % len(MARKERS)]
    return {"marker": marker, "mfc": color, "mec": INK, "ms": 7, "ls": ""}
