"""Steps, velocities and mean paths of cells in a field."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cellmotility.plots.style import BLUE, GREY, INK, PALETTE


def _per_track(table: pd.DataFrame, x: str, y: str, ax: Axes) -> None:
    curves = [rows[[x, y]].to_numpy() for _, rows in table.groupby("track")]
    ax.add_collection(LineCollection(curves, colors=BLUE, alpha=0.4, linewidths=0.8))
    ax.autoscale()


def steps_by_replicate(
    lengths: Mapping[str, pd.DataFrame], memory: Mapping[str, pd.DataFrame], axes: np.ndarray
) -> np.ndarray:
    """Figs. S1 and S5: a column a replicate, with step lengths above and memory below."""
    for name, top, bottom, letters in zip(lengths, axes[:2], axes[2:], ["ac", "bd"], strict=True):
        _per_track(lengths[name], "value", "density", top)
        top.set(xlabel="step length (µm)", ylabel="density (1/µm)", title=f"({letters[0]}) {name}")
        _per_track(memory[name], "lag", "autocorrelation", bottom)
        bottom.axhline(0, color=INK, lw=0.6)
        bottom.set(xlabel="lag (min)", ylabel="autocorrelation of sin(step angle)")
        bottom.set_title(f"({letters[1]}) {name}")
    axes[0].set(xlim=(0, None), ylim=(0, None))
    return axes


def velocities(law: pd.DataFrame, ax: Axes) -> Axes:
    """A table of `velocity_law`, darker where the density is higher."""
    grid = law.pivot(index="vy", columns="vx", values="density")
    filled = ax.contourf(grid.columns, grid.index, grid, levels=10, cmap="Blues")
    ax.figure.colorbar(filled, ax=ax, shrink=0.7, label="density (min²/µm²)")
    ax.plot(0, 0, "+", color=INK)
    ax.set(xlabel="velocity along x (µm/min)", ylabel="velocity along y (µm/min)", aspect="equal")
    return ax


def mean_paths(
    paths: Mapping[str, pd.DataFrame], ax: Axes, switches: np.ndarray | tuple = ()
) -> Axes:
    """Tables of `mean_path` with their 95% bands, and a dotted line at each switch of the field."""
    for colour, (label, path) in zip((INK, *PALETTE), paths.items(), strict=False):
        ax.plot(path.t, path["mean"], color=colour, label=label)
        ax.fill_between(path.t, path.low, path.high, color=colour, alpha=0.15, lw=0)
    for time, *_ in switches:
        ax.axvline(max(time, 0), color=GREY, ls=":")
    ax.set(xlabel="time (min)", ylabel="mean displacement along the axis (µm)")
    ax.legend()
    return ax


def discrepancies(table: pd.DataFrame, axes: np.ndarray) -> np.ndarray:
    """A table of `predictive_check`: z for the means and for the sds, a row a window."""
    several = table.groupby("assay").window.transform("nunique") > 1
    labels = table.assay.where(~several, table.assay + ", " + table.window)
    rows, names = pd.factorize(labels)
    for ax, statistic in zip(axes, ["mean", "sd"], strict=True):
        ax.axvspan(-3, 3, color=GREY, alpha=0.15, lw=0)
        for number, summary in enumerate(table.summary.unique()):
            chosen = (table.statistic == statistic) & (table.summary == summary)
            ax.plot(table.z[chosen], rows[chosen] + 0.15 * (number - 1.5), "o", ms=4, label=summary)
        ax.set(xlabel="gap, in standard deviations of a repeat", title=f"{statistic} over cells")
    axes[0].set_yticks(range(len(names)), [fill(name, 34) for name in names])
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    axes[1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return axes
