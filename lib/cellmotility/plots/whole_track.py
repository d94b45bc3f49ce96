"""The whole-track fit: what its ingredients gain, and the speed and polarity of single cells."""

from collections.abc import Collection
from textwrap import fill

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, GREY, INK
from cellmotility.plots.labels import TIME, plain
from cellmotility.plots.style import one_axes, theme
from cellmotility.plots.tables import repeatable_jitter

MOST_CELLS = 60  # more lines than this hide one another
LINEAR_GAINS = 10  # the axis of gains is linear up to this, and logarithmic beyond


@theme()
def ingredient_gains(scores: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw how much each ingredient adds to the held-out log likelihood, ± 2 standard errors.

    Parameters
    ----------
    scores : pandas.DataFrame
        The table of `cm.electrotaxis.whole_track.held_out_scores`.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({"ingredient": ["jitter"], "gain": [90], "standard_error": [9]})
    >>> cm.plots.ingredient_gains(made_up).get_xlabel()
    'gain in held-out log likelihood'
    """
    added = scores.dropna()
    ax = one_axes(ax, (5.5, 1.2 + 0.35 * len(added)))
    rows = np.arange(len(added))
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.errorbar(added.gain, rows, xerr=2 * added.standard_error, fmt="o", color=DATA)
    ax.set_xscale("symlog", linthresh=LINEAR_GAINS)
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
    ax.set_yticks(rows, [f"+ {plain(name)}" for name in added.ingredient])
    ax.set(xlabel="gain in held-out log likelihood", ylim=(len(added) - 0.5, -0.5))
    return ax


@theme()
def cell_speeds(cells: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each cell's own speed, with a row for each dish.

    Parameters
    ----------
    cells : pandas.DataFrame
        One row per cell, with its `recording` and its `speed` in µm/min.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> cm.plots.cell_speeds(pd.DataFrame({"recording": "a", "speed": [1, 2]})).get_xlabel()
    "the cell's own speed v (µm/min)"
    """
    ax = one_axes(ax, (5.5, 1.2 + 0.45 * cells.recording.nunique()))
    names = [plain(fill(name, 24)) for name in cells.recording]
    with repeatable_jitter():
        sns.stripplot(x=cells.speed.to_numpy(), y=names, color=DATA, size=3, alpha=0.6, ax=ax)
    ax.set(xlabel="the cell's own speed v (µm/min)", ylabel="", xlim=(0, None))
    return ax


@theme()
def polarity_over_time(
    polarity: pd.DataFrame, ax: Axes | None = None, switches: Collection[tuple[float, ...]] = ()
) -> Axes:
    """Draw one component of each cell's polarity against time, and its mean over the cells.

    Parameters
    ----------
    polarity : pandas.DataFrame
        One row per point, with its `track`, its time `t` in minutes, and the component `along`.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    switches : sequence of tuple
        A `Field`'s switches, whose times are marked.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({"track": 0, "t": [5, 10], "along": [0.1, 0.8]})
    >>> cm.plots.polarity_over_time(made_up).get_ylabel()
    'polarity along the axis'
    """
    ax = one_axes(ax)
    lines = [rows[["t", "along"]].to_numpy() for _, rows in polarity.groupby("track")]
    drawn = marks.even_choice(len(lines), MOST_CELLS)
    marks.thin_lines(ax, [lines[row] for row in drawn], DATA, alpha=0.3, label="single cells")
    mean = polarity.groupby("t").along.mean()
    marks.curve(ax, mean.index, mean, INK, label="their mean")
    marks.zero_line(ax)
    for time, *_ in switches:
        ax.axvline(max(time, 0), color=GREY, linestyle=":")
    ax.set(xlabel=TIME, ylabel="polarity along the axis")
    marks.note_left_out(ax, len(drawn), len(lines), "cells")
    marks.legend(ax)
    return ax
