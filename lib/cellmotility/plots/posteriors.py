"""Posteriors, what they predict, and the ranking of models."""

from collections.abc import Collection, Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, GREY, INK, RED, colors_for
from cellmotility.plots.labels import label_of, plain
from cellmotility.plots.style import Panels, add_letters, one_axes, several_axes, theme
from cellmotility.results import stack
from cellmotility.statistics.density import densities

if TYPE_CHECKING:
    from cellmotility.inference.posterior import Posterior
    from cellmotility.models.electrotaxis.ranking import Ranking

DENSITY_SIZE = (2.6, 2.2)
TICK_ROW = 0.07
"""The height of one row of observed values, as a share of the tallest density."""
IMPROBABLE = 0.02
"""A model whose probability never passes this is drawn in grey, with no name."""


def posterior(
    result: "Posterior",
    ax: Panels = None,
    quantities: Sequence[str] | None = None,
    log: Sequence[str] = (),
) -> np.ndarray:
    """Draw the density of each quantity of a posterior, within its prior's bounds.

    This is what `posterior.plot()` draws.

    Parameters
    ----------
    result : Posterior
    ax : Axes or sequence of Axes, optional
        A panel for each quantity, or one panel to divide. The default is a new figure.
    quantities : list of str, optional
        The columns of `result.samples` to draw. The default is all of them.
    log : list of str
        The quantities to draw on a log axis, such as `["delta_w"]`.

    Returns
    -------
    numpy.ndarray of Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> samples = pd.DataFrame({"v": [0.9, 1.0, 1.2], "D": [0.04, 0.05, 0.07]})
    >>> made_up = cm.Posterior(samples, 0.0, 0.0, pd.DataFrame(), {})
    >>> [ax.get_xlabel() for ax in made_up.plot()]
    ['v (µm/min)', 'D (1/min)']
    """
    samples = result.samples if quantities is None else result.samples[list(quantities)]
    bounds = result.settings.get("prior")
    return marginals(densities({"posterior": samples}, bounds, log), ax, bounds)


@theme()
def marginals(
    table: pd.DataFrame,
    ax: Panels = None,
    bounds: Mapping[str, float] | None = None,
    colors: Mapping[Any, Any] | None = None,
    dashed: Mapping[Any, Any] | None = None,
) -> np.ndarray:
    """Draw a panel for each quantity, with a density for each group.

    Parameters
    ----------
    table : pandas.DataFrame
        The table of `cm.densities`.
    ax : Axes or sequence of Axes, optional
        A panel for each quantity, or one panel to divide. The default is a new figure.
    bounds : dict, optional
        The prior's upper bounds. A bound is marked if a density reaches it.
    colors : dict, optional
        A colour for each group.
    dashed : dict, optional
        Groups to draw as dashed lines for comparison, each with the group whose colour it takes.

    Returns
    -------
    numpy.ndarray of Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> draws = pd.DataFrame({"v": [0.9, 1.0, 1.2]})
    >>> (ax,) = cm.plots.marginals(cm.densities({"slow": draws, "fast": 2 * draws}))
    >>> ax.get_legend_handles_labels()[1]
    ['slow', 'fast']
    """
    dashed = dashed or {}
    key = colors_for([group for group in table.group.unique() if group not in dashed], colors)
    key |= {group: key[partner] for group, partner in dashed.items()}
    axes = _density_panels(table, ax, key, bounds or {}, dashed)
    if any(len(panel.lines) > 1 for panel in axes):
        marks.shared_legend(axes)
    return axes


@theme()
def predictive(
    table: pd.DataFrame, observed: Mapping[str, pd.DataFrame], ax: Panels = None
) -> np.ndarray:
    """Draw predicted densities, above a row of ticks for each set of observed values.

    Parameters
    ----------
    table : pandas.DataFrame
        The table of `cm.densities` for the predicted summaries.
    observed : dict
        Tables of observed summaries by name, with their columns in the same order.
    ax : Axes or sequence of Axes, optional
        A panel for each summary, or one panel to divide. The default is a new figure.

    Returns
    -------
    numpy.ndarray of Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> draws = pd.DataFrame({"Y2": [40.0, 50.0, 70.0]})
    >>> (ax,) = cm.plots.predictive(cm.densities({"predicted": draws}), {"control": draws})
    >>> ax.get_legend_handles_labels()[1]
    ['predicted', 'observed, control']
    """
    key = colors_for(table.group.unique())
    axes = _density_panels(table, ax, key, {})
    for column, panel in enumerate(axes):
        top = panel.get_ylim()[1]
        for row, (group, summaries) in enumerate(observed.items(), start=1):
            values = summaries.iloc[:, column].dropna()
            heights = np.full(len(values), -TICK_ROW * row * top)
            label = f"observed, {_group_name(group)}"
            panel.plot(values, heights, "|", color=key.get(group, INK), alpha=0.8, label=label)
        panel.set_ylim(-TICK_ROW * (len(observed) + 0.7) * top, top)
    marks.shared_legend(axes)
    return axes


@theme()
def pairs(
    samples: pd.DataFrame, behind: pd.DataFrame | None = None, labels: tuple[str, str] | None = None
) -> np.ndarray:
    """Draw a pair plot: each quantity's histogram, and every pair of quantities below those.

    Parameters
    ----------
    samples : pandas.DataFrame
        One column per quantity, such as a posterior's `samples`.
    behind : pandas.DataFrame, optional
        Another sample with the same columns, which is drawn in grey for comparison.
    labels : (str, str), optional
        What a legend calls `samples` and `behind`.

    Returns
    -------
    numpy.ndarray of Axes
        The panels of a new figure, in reading order.

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> len(cm.plots.pairs(pd.DataFrame({"v": [0.9, 1.0, 1.2], "D": [0.07, 0.05, 0.04]})))
    3
    """
    layers = {DATA: samples} if behind is None else {GREY: behind, DATA: samples}
    table = stack("color", layers).rename(columns=label_of)
    palette = {color: color for color in layers}
    grid = sns.PairGrid(
        table, hue="color", palette=palette, corner=True, diag_sharey=False, height=2
    )
    grid.map_diag(sns.histplot, bins=30, element="step", stat="density", common_norm=False)
    grid.map_lower(sns.scatterplot, s=6, alpha=0.5, linewidth=0)
    grid.figure.set_layout_engine("constrained")
    axes = np.array([ax for ax in grid.axes.flat if ax is not None], dtype=object)
    for ax in axes:
        ax.xaxis.set_major_locator(MaxNLocator(4))
    add_letters(axes)
    if labels and behind is not None:
        keys = [Patch(color=color) for color in (DATA, GREY)]
        grid.figure.legend(keys, map(plain, labels), loc="upper right")  # that corner is empty
    return axes


@theme()
def ranking(
    result: "Ranking",
    ax: Axes | None = None,
    highlight: str | None = None,
    penalty: float = 0.0,
) -> Axes:
    """Draw how far each model lies below the best, with the standard error of that difference.

    This is what `ranking.plot()` draws.

    Parameters
    ----------
    result : Ranking
    ax : Axes, optional
        Where to draw. The default is a new figure.
    highlight : str, optional
        A model to draw in red, such as "g4".
    penalty : float
        The μ in J = log evidence − μ × the number of parameters.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = cm.Posterior(pd.DataFrame(), -10.0, 0.5, pd.DataFrame(), {"model": "g14"})
    >>> cm.electrotaxis.Ranking.of([made_up]).plot().get_yticklabels()[0].get_text()
    '{1,4}'
    """
    ax = one_axes(ax, (4.6, 3.8))
    table = result.differences(penalty)
    unranked = [*result.failed, *result.ruled_out]
    if unranked:
        names = ", ".join(map(_model_name, unranked))
        marks.note(ax, fill(f"not converged: {names}", 30))
    rows = np.arange(len(table))
    below = table.difference
    colors = [RED if model == highlight else DATA for model in table.model]
    ax.hlines(rows, below - table.standard_error, below + table.standard_error, colors=colors)
    ax.scatter(below, rows, c=colors, s=12, zorder=3)
    ax.axvline(0, color=GREY, linewidth=0.6)
    ax.grid(axis="y", linewidth=0.3)
    ax.set_yticks(rows, [_model_name(model) for model in table.model])
    score = "J" if penalty else "log evidence"
    ax.set_xlabel(f"{score} minus the best (± 1 standard error)")
    ax.set(ylabel="γ in the model", ylim=(len(table) - 0.5, -0.5))
    return ax


@theme()
def sensitivity(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each model's probability against the width of the prior on each γ.

    Parameters
    ----------
    table : pandas.DataFrame
        The table of `cm.electrotaxis.assessment.prior_sensitivity`.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({"width": [1, 2], "model": "g4", "probability": [0.8, 0.9]})
    >>> cm.plots.sensitivity(made_up).get_legend_handles_labels()[1]
    ['{4}']
    """
    ax = one_axes(ax)
    chances = table.pivot(index="width", columns="model", values="probability")
    highest = chances.max().sort_values(ascending=False)
    key = colors_for(highest.index[highest > IMPROBABLE])
    for model, color in key.items():
        label = _model_name(model)
        marks.curve(ax, chances.index, chances[model], color, marker="o", ms=4, label=label)
    others = chances.drop(columns=list(key))
    if not others.empty:
        lines = ax.plot(others.index, others, color=GREY, linewidth=0.6)
        lines[0].set_label(f"the other {len(lines)}")
    ax.set(xscale="log", ylim=(-0.02, 1.02), ylabel="probability of the model")
    ax.set_xlabel("width of each γ's prior, as a multiple of the one used")
    ax.set_xticks(chances.index, [f"{width:g}" for width in chances.index])
    ax.minorticks_off()
    marks.legend(ax)
    return ax


def _density_panels(
    table: pd.DataFrame,
    ax: Panels,
    key: Mapping[Any, Any],
    bounds: Mapping[str, float],
    dashed: Collection[Any] = (),
) -> np.ndarray:
    quantities = table.groupby("quantity", sort=False)
    axes = several_axes(ax, quantities.ngroups, columns=4, size=DENSITY_SIZE)
    last_window = ""
    for panel, (quantity, curves) in zip(axes, quantities, strict=True):
        for group, curve in curves.groupby("group", sort=False):
            style = {"linestyle": "--", "linewidth": 1.0} if group in dashed else {}
            label = _group_name(group)
            marks.curve(panel, curve.value, curve.density, key[group], label=label, **style)
            if group not in dashed:
                panel.fill_between(curve.value, curve.density, color=key[group], alpha=0.12, lw=0)
        if quantity in bounds and np.isclose(curves.value.max(), bounds[quantity]):
            panel.axvline(bounds[quantity], color=INK, linestyle=":", label="the prior's bound")
        if "log_scale" in curves and curves.log_scale.all():
            marks.log_axes(panel, "x")
        else:
            panel.xaxis.set_major_locator(MaxNLocator(4))

        # A summary is named after its window of time, as in "0–60 min, Y1".
        window, _, name = quantity.rpartition(", ")
        ylabel = f"density, {window}" if window and window != last_window else "density"
        panel.set(xlabel=label_of(name), ylabel=plain(ylabel), yticks=[], ylim=(0, None))
        last_window = window
    return axes


def _group_name(group: Any) -> str:
    return plain(str(group).replace("replicate_", "replicate "))


def _model_name(model: str) -> str:
    """Write "g14" as the paper does, "{1,4}"."""
    return "{" + ",".join(model[1:]) + "}" if model.startswith("g") else model
