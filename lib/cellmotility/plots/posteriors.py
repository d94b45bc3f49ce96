"""Posteriors, predictions and the sampler's record."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cellmotility.plots.style import BLUE, GREY, INK, ORANGE, PALETTE

LABELS = {
    "v": "v (µm/min)",
    "delta_w": "ΔW",
    "D": "D (1/min)",
    **{f"gamma{digit}": f"γ{digit}" for digit in "1234"},
    "V": "V (µm/min)",
    "tau": "τ (1/min)",
    "time_to_polarise": "mean time to polarise (min)",
    "time_to_depolarise": "mean time to depolarise (min)",
    "probability_polarised": "probability of being polarised",
    "Y1": "Y1, displacement along the axis (µm)",
    "Y2": "Y2, net displacement (µm)",
    "Y3": "Y3, path length (µm)",
    "Y4": "Y4, sd of step lengths (µm)",
}


def marginals(
    densities: pd.DataFrame, axes: Sequence[Axes] | np.ndarray
) -> Sequence[Axes] | np.ndarray:
    """A table of `statistics.density.densities`: a panel a quantity, a curve a group."""
    colours = dict(zip(densities.group.unique(), PALETTE, strict=False))
    for ax, (quantity, table) in zip(axes, densities.groupby("quantity", sort=False), strict=True):
        for group, curve in table.groupby("group", sort=False):
            ax.plot(curve.value, curve.density, color=colours[group], label=group.replace("_", " "))
            ax.fill_between(curve.value, curve.density, color=colours[group], alpha=0.1, lw=0)
        window, _, name = quantity.rpartition(", ")
        ax.set(xlabel=LABELS.get(name, name), yticks=[], title=window, ylim=(0, None))
        ax.xaxis.set_major_locator(MaxNLocator(5))
        ax.spines.left.set_visible(False)
    if len(colours) > 1:
        _legend(axes[0])
    return axes


def predictive(
    densities: pd.DataFrame, observed: Mapping[str, pd.DataFrame], axes: Sequence[Axes] | np.ndarray
) -> Sequence[Axes] | np.ndarray:
    """Predicted densities over a row of ticks for each set of observed summaries."""
    marginals(densities, axes)
    colours = dict(zip(densities.group.unique(), PALETTE, strict=False))
    for column, ax in enumerate(axes):
        top = ax.get_ylim()[1]
        for row, (group, table) in enumerate(observed.items(), 1):
            values = table.iloc[:, column].dropna()
            label = f"observed, {group.replace('_', ' ')}"
            height = np.full(len(values), -0.06 * row * top)
            ax.plot(values, height, "|", color=colours.get(group, INK), alpha=0.7, label=label)
        ax.set_ylim(-0.06 * (len(observed) + 0.7) * top, top)
    _legend(axes[0])
    return axes


def _legend(ax: Axes) -> None:
    """One legend above all the panels, in place of any earlier one."""
    handles, labels = ax.get_legend_handles_labels()
    ax.figure.legends.clear()
    ax.figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))


def corner(samples: pd.DataFrame, axes: np.ndarray) -> np.ndarray:
    """Histograms on the diagonal of a square of axes, and pairs of parameters below it."""
    count = samples.shape[1]
    for (row, column), ax in np.ndenumerate(axes.reshape(count, count)):
        x, y = samples.columns[column], samples.columns[row]
        if column > row:
            ax.set_visible(False)
        elif column == row:
            ax.hist(samples[x], bins=30, color=BLUE, histtype="stepfilled", alpha=0.8)
            ax.set(xlabel=LABELS.get(x, x), yticks=[])
        else:
            ax.plot(samples[x], samples[y], ".", color=BLUE, ms=2.5, alpha=0.35, mew=0)
            ax.set(xlabel=LABELS.get(x, x), ylabel=LABELS.get(y, y))
        ax.xaxis.set_major_locator(MaxNLocator(4))
    return axes


def _braced(model: str) -> str:
    return "none" if model == "none" else "{" + ",".join(model[1:]) + "}"


def sensitivity(table: pd.DataFrame, ax: Axes) -> Axes:
    """A table of `prior_sensitivity`, for the models that are ever probable."""
    wide = table.pivot(index="width", columns="model", values="probability")
    for model in wide.max().nlargest(6).loc[lambda most: most > 0.02].index:
        ax.plot(wide.index, wide[model], "o-", ms=3, label=_braced(model))
    ax.set(xscale="log", ylim=(0, 1.02), ylabel="probability of the model")
    ax.set_xlabel("width of each γ's prior, as a multiple of the one used")
    ax.set_xticks(wide.index, [f"{width:g}" for width in wide.index])
    ax.minorticks_off()
    ax.legend()
    return ax


def ranking(table: pd.DataFrame, ax: Axes, highlight: str | None = None) -> Axes:
    """A table of `Ranking.to_frame`: how far each model's J lies below the best, with its error."""
    names = [_braced(model) for model in table.model]
    below = table.J - table.J.max()
    colours = [ORANGE if model == highlight else BLUE for model in table.model]
    ax.hlines(names, below - table.standard_error, below + table.standard_error, colors=colours)
    ax.scatter(below, names, c=colours, s=10, zorder=3)
    ax.axvline(0, color=GREY, lw=0.6)
    ax.grid(axis="y", color="#eeeeee")
    score = "log evidence" if table.J.equals(table.log_evidence) else "J"
    ax.set(xlabel=f"{score} minus the best (± 1 standard error)", ylabel="γ in the model")
    ax.set_ylim(len(names) - 0.5, -0.5)
    return ax


def rounds(record: pd.DataFrame, axes: Sequence[Axes] | np.ndarray) -> Sequence[Axes] | np.ndarray:
    """The temperature, effective sample size and acceptance rate of each round of SMC."""
    labels = {
        "temperature": "temperature T",
        "ess": "effective sample size",
        "acceptance": "acceptance rate",
    }
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        ax.plot(record.index + 1, record[column], ".-", ms=3, lw=0.8)
        ax.set(xlabel="round", ylabel=label)
    resampled = record[record.resampled]
    axes[1].plot(resampled.index + 1, resampled.ess, "o", color=ORANGE, ms=4, label="resampled")
    axes[1].set_ylim(0, None)
    axes[1].legend(loc="lower right")
    axes[0].set_yscale("log")
    return axes


def drift(chains: pd.DataFrame, ax: Axes) -> Axes:
    """Tables of `chain_drift`: the chains' mean v, with its standard error, for each n."""
    for simulations, rows in chains.groupby("simulations"):
        ax.plot(rows.step, rows["mean"], label=f"n = {simulations}")
        ax.fill_between(
            rows.step, rows["mean"] - rows["sem"], rows["mean"] + rows["sem"], alpha=0.2, lw=0
        )
    ax.axhline(chains["mean"].iloc[0], color=INK, ls=":", label="converged")
    ax.set(xlabel="Metropolis steps", ylabel="mean v (µm/min)")
    ax.margins(y=0.25)
    ax.legend(loc="upper left", ncols=2)
    return ax


def ridge(profile: pd.DataFrame, intervals: Mapping[str, pd.Series], ax: Axes) -> Axes:
    """A table of `ridge_profile`, over each posterior's 90% interval of b."""
    ax.errorbar(profile.b, profile["mean"], profile["sem"], color=INK, marker="o", ms=3)
    for colour, (name, interval) in zip(PALETTE, intervals.items(), strict=False):
        ax.axvspan(*interval, color=colour, alpha=0.2, lw=0, label=f"{name}, 90% interval")
    ax.set(xlabel="b = (4ΔW)^¼", ylabel="log likelihood at the best V, τ and g")
    ax.legend(loc="lower left", frameon=True, edgecolor="none", framealpha=0.9)
    return ax
