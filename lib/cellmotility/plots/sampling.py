"""Checks on the sampler: its rounds, the bias of its chains, and the ridge that it wanders on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, GREY, INK, RED, colors_for
from cellmotility.plots.labels import plain
from cellmotility.plots.style import Panels, one_axes, several_axes, theme

RECORDED = {
    "temperature": "temperature T",
    "ess": "effective sample size",
    "acceptance": "acceptance rate",
}


@theme()
def smc_rounds(record: pd.DataFrame, ax: Panels = None) -> np.ndarray:
    """Draw the temperature, effective sample size and acceptance rate of each round of SMC.

    Parameters
    ----------
    record : pandas.DataFrame
        The `rounds` of a posterior that was fitted by Algorithm 1.
    ax : Axes or sequence of Axes, optional
        Three panels, or one panel to divide. The default is a new figure.

    Returns
    -------
    numpy.ndarray of Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({"temperature": [0.1, 1], "ess": [80, 30], "acceptance": 0.3})
    >>> cm.plots.smc_rounds(made_up.assign(resampled=[False, True]))[0].get_ylabel()
    'temperature T'
    """
    axes = several_axes(ax, len(RECORDED), columns=3, size=(3.1, 2.6))
    for panel, (column, label) in zip(axes, RECORDED.items(), strict=True):
        marks.curve(panel, record.index + 1, record[column], DATA, marker="o", ms=2.5, lw=0.8)
        panel.set(xlabel="round", ylabel=label)
    temperature, size, _ = axes
    marks.log_axes(temperature, "y")
    resampled = record[record.resampled]
    marks.dots(size, resampled.index + 1, resampled.ess, RED, markersize=4, label="resampled")
    size.set_ylim(0, None)
    marks.legend(size, "lower right")
    return axes


@theme()
def chain_means(chains: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the mean v of chains that start in the converged posterior, with its standard error.

    Parameters
    ----------
    chains : pandas.DataFrame
        Tables of `cm.electrotaxis.diagnostics.follow_chains`, one below the other. A noise-free
        likelihood has a dashed line.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({"simulations": 500, "step": [0, 1], "mean": 0.6, "sem": 0.01})
    >>> cm.plots.chain_means(made_up.assign(likelihood="noisy")).get_legend_handles_labels()[1]
    ['n = 500', 'start']
    """
    ax = one_axes(ax)
    key = colors_for(chains.simulations.unique())
    for (simulations, likelihood), rows in chains.groupby(
        ["simulations", "likelihood"], sort=False
    ):
        noisy = likelihood == "noisy"
        color = key[simulations] if noisy else INK
        label = f"n = {simulations}" if noisy else f"n = {simulations}, {likelihood}"
        mean = rows["mean"]
        marks.curve(ax, rows.step, mean, color, linestyle="-" if noisy else "--", label=label)
        marks.band(ax, rows.step, mean - rows["sem"], mean + rows["sem"], color)
    ax.axhline(chains["mean"].iloc[0], color=GREY, linestyle=":", label="start")
    ax.set(xlabel="Metropolis steps", ylabel="mean v (µm/min)")
    ax.margins(y=0.3)
    marks.legend(ax, "upper left", ncols=2)
    return ax


@theme()
def ridge(
    profile: pd.DataFrame, intervals: Mapping[str, Sequence[float]], ax: Axes | None = None
) -> Axes:
    """Draw the likelihood along the posterior's ridge, over each posterior's range of b.

    Parameters
    ----------
    profile : pandas.DataFrame
        The table of `cm.electrotaxis.diagnostics.ridge_profile`.
    intervals : dict
        The ends of each posterior's 90% interval for b, by its name.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({"b": [0.2, 0.4], "mean": [-10, -12], "sem": 0.1})
    >>> cm.plots.ridge(made_up, {"converged": (0.2, 0.3)}).get_legend_handles_labels()[1]
    ['converged, 90% interval']
    """
    ax = one_axes(ax)
    ax.errorbar(profile.b, profile["mean"], profile["sem"], color=INK, marker="o", markersize=3)
    key = colors_for(intervals)
    for name, (low, high) in intervals.items():
        label = f"{plain(name)}, 90% interval"
        ax.axvspan(low, high, color=key[name], alpha=0.2, linewidth=0, label=label)
    ax.set(xlabel=r"$b = (4\Delta W)^{1/4}$", ylabel="log likelihood at the best V, τ and g")
    marks.legend(ax, "lower left")
    return ax
