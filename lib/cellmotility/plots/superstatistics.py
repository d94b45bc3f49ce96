"""Plots of persistence and activity."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, PowerNorm

from cellmotility.models.superstatistics import Superstatistics
from cellmotility.plots.style import BLUE

LABELS = {"persistence": "persistence q", "activity": "activity a (µm/min)"}


def grid(probabilities: np.ndarray, a_max: float, ax: Axes, top: float | None = None) -> Axes:
    """A distribution over (q, a), up to the activity `top`. Shades follow its square root."""
    extent = (-1, 1, 0, a_max)
    ax.imshow(probabilities.T, "Blues", PowerNorm(0.5, 0), origin="lower", extent=extent)
    ax.set(xlabel=LABELS["persistence"], ylabel=LABELS["activity"], aspect="auto")
    ax.set_ylim(0, min(top or a_max, a_max))
    return ax


def time_course(fit: Superstatistics, parameter: str, ax: Axes) -> Axes:
    """One track's posterior mean of "persistence" or "activity", and its 50% interval."""
    steps = fit.steps
    ax.plot(steps.t, steps[parameter], color=BLUE)
    ax.fill_between(steps.t, steps[f"{parameter}_low"], steps[f"{parameter}_high"], alpha=0.25)
    ax.set(xlabel="time (min)", ylabel=LABELS[parameter])
    return ax


def histogram(fit: Superstatistics, ax: Axes) -> Axes:
    """The posterior means of every step of every track."""
    counts = fit.histogram().pivot(index="activity", columns="persistence", values="steps")
    mesh = ax.pcolormesh(counts.columns, counts.index, counts, norm=LogNorm(), rasterized=True)
    ax.figure.colorbar(mesh, label="steps", format="{x:g}")
    ax.set(xlabel=LABELS["persistence"], ylabel=LABELS["activity"], xticks=[-1, -0.5, 0, 0.5, 1])
    return ax
