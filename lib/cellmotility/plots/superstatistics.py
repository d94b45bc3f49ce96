"""Persistence and activity: over all steps, along one track, and inside the filter."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, PowerNorm
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, INK, RED, SHADES
from cellmotility.plots.labels import TIME, label_of, number
from cellmotility.plots.style import one_axes, panels, theme

if TYPE_CHECKING:
    from cellmotility.models.superstatistics import Superstatistics

SCALE_LABEL = "probability / its peak"


@theme()
def persistence_and_activity(fit: "Superstatistics", ax: Axes | None = None) -> Axes:
    """Draw the joint histogram of every step's persistence and activity (posterior means).

    This is what `cm.superstatistics(tracks).plot()` draws. A new figure is a joint plot, with
    each quantity's own histogram in the margin.

    Parameters
    ----------
    fit : Superstatistics
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The activity in µm/min against the persistence.

    Examples
    --------
    >>> import cellmotility as cm
    >>> track = cm.autoregressive_walk([0.7] * 20, 1.0)
    >>> cm.superstatistics(track, p_min=1e-7, radius=2).plot().get_xlabel()
    'persistence q'
    """
    bins = fit.histogram()
    edges = {name: _edges(bins[name]) for name in ("persistence", "activity")}
    if ax is None:
        joint = sns.JointGrid(height=4.4, ratio=6)
        joint.figure.set_figwidth(5.2)
        joint.figure.subplots_adjust(left=0.11, right=0.84, bottom=0.15, top=0.98)
        style = {"data": bins, "weights": "steps", "element": "step", "color": DATA}
        sns.histplot(x="persistence", bins=edges["persistence"], ax=joint.ax_marg_x, **style)
        sns.histplot(y="activity", bins=edges["activity"], ax=joint.ax_marg_y, **style)
        ax = joint.ax_joint
        bar_axes = joint.ax_marg_y.inset_axes((1.25, 0, 0.25, 1))
    else:
        bar_axes = one_axes(ax).inset_axes((1.03, 0, 0.04, 1))
    sns.histplot(
        bins,
        x="persistence",
        y="activity",
        weights="steps",
        bins=tuple(edges.values()),
        cmap=SHADES,
        norm=LogNorm(1, max(bins.steps.max(), 10)),
        vmin=None,
        vmax=None,
        rasterized=True,
        ax=ax,
    )
    bar = ax.figure.colorbar(ax.collections[-1], cax=bar_axes, label="steps")
    bar.ax.yaxis.set_major_formatter(marks.LogTicks())
    bar.minorticks_off()
    return _grid_axes(ax)


@theme()
def time_course(
    fit: "Superstatistics", parameter: str, ax: Axes | None = None, truth: ArrayLike | None = None
) -> Axes:
    """Draw one track's persistence or activity over time: the posterior mean and 50% interval.

    Parameters
    ----------
    fit : Superstatistics
        The fit to one track.
    parameter : {"persistence", "activity"}
        The activity is in µm/min.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    truth : array, optional
        For a simulated track, the true value at each of the fit's steps.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> fit = cm.superstatistics(cm.autoregressive_walk([0.7] * 20, 1.0), p_min=1e-7, radius=2)
    >>> cm.plots.time_course(fit, "activity").get_ylabel()
    'activity a (µm/min)'
    """
    steps = fit.steps
    if parameter not in ("persistence", "activity"):
        raise ValueError(f"parameter must be 'persistence' or 'activity', not {parameter!r}.")
    if steps.track.nunique() > 1:
        raise ValueError(
            "A time course shows the fit to one track. For the mean of many, use "
            "cm.plots.over_time(fit.to_frame(), parameter)."
        )
    ax = one_axes(ax)
    marks.curve(ax, steps.t, steps[parameter], DATA, label="inferred")
    marks.band(ax, steps.t, steps[f"{parameter}_low"], steps[f"{parameter}_high"], DATA)
    if truth is not None:
        ax.plot(steps.t, truth, "--", color=INK, linewidth=1, label="true")
        marks.legend(ax)
    ax.set(xlabel=TIME, ylabel=label_of(parameter))
    return ax


@theme()
def average_posterior(
    fit: "Superstatistics", ax: Axes | None = None, top: float | None = None
) -> Axes:
    """Draw the posterior of persistence and activity, averaged over time.

    Parameters
    ----------
    fit : Superstatistics
    ax : Axes, optional
        Where to draw. The default is a new figure.
    top : float, optional
        The greatest activity to show, in µm/min. The default is the whole grid.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> fit = cm.superstatistics(cm.autoregressive_walk([0.7] * 20, 1.0), p_min=1e-7, radius=2)
    >>> cm.plots.average_posterior(fit).get_xlabel()
    'persistence q'
    """
    ax = one_axes(ax)
    image = _grid(ax, fit.average, fit.a_max, top)
    ax.figure.colorbar(image, ax=ax, label=SCALE_LABEL, ticks=[0, 0.1, 0.5, 1])
    return ax


@theme()
def filter_steps(
    steps: Mapping[float, Mapping[str, np.ndarray]], a_max: float, top: float | None = None
) -> np.ndarray:
    """Draw the filter's recursion: a row for each step, with the factors of its posterior.

    Arrows show how each prior comes from its neighbour. The forward prior is multiplied by the
    likelihood and transformed by K to give the next one. The backward prior runs the other way.

    Parameters
    ----------
    steps : dict
        The grids of `cm.one_step` for successive steps, by their times in minutes.
    a_max : float
        The greatest activity of the grids, in µm/min.
    top : float, optional
        The greatest activity to show. The default is the whole grid.

    Returns
    -------
    numpy.ndarray of Axes
        The panels of a new figure, with a row for each step.

    Examples
    --------
    >>> import cellmotility as cm
    >>> track = cm.autoregressive_walk([0.7] * 20, 1.0)
    >>> grids = cm.one_step(track, 5, p_min=1e-7, radius=2, a_max=4)
    >>> cm.plots.filter_steps({7: grids}, a_max=4).shape
    (1, 4)
    """
    signs = ["", "× ", "× ", "∝ "]
    figure, flat = panels(len(steps), len(signs), (2.2, 1.9), sharex=True, sharey=True)
    axes = flat.reshape(len(steps), len(signs))
    for row, (time, grids) in zip(axes, steps.items(), strict=True):
        for ax, grid in zip(row, grids.values(), strict=True):
            image = _grid(ax, grid, a_max, top)
            ax.label_outer()
        row[0].set_ylabel(f"t = {number(time)} min\n{label_of('activity')}")
    for ax, sign, name in zip(axes[0], signs, grids, strict=True):
        ax.set_title(sign + name)
    for later in axes[1:]:
        later[0].set_title("↓ × likelihood, then K", color=RED)
        later[2].set_title("↑ × likelihood, then K", color=RED)
    figure.colorbar(image, ax=flat, label=SCALE_LABEL, ticks=[0, 0.1, 0.5, 1], shrink=0.6)
    return axes


def _grid(ax: Axes, probabilities: np.ndarray, a_max: float, top: float | None) -> AxesImage:
    """Shade a distribution over (q, a) by its square root, which keeps its skirts in view."""
    image = ax.imshow(
        probabilities.T / probabilities.max(),
        cmap=SHADES,
        norm=PowerNorm(0.5, 0, 1),
        origin="lower",
        extent=(-1, 1, 0, a_max),
        aspect="auto",
    )
    top = min(top or a_max, a_max)
    activities = np.linspace(0, a_max, probabilities.shape[1])
    above = probabilities[:, activities > top].sum() / probabilities.sum()
    if above >= 0.01:
        marks.note(ax, f"{above:.0%} lies higher", top_left=True)
    _grid_axes(ax).set_ylim(0, top)
    return image


def _grid_axes(ax: Axes) -> Axes:
    ax.set(xlabel=label_of("persistence"), ylabel=label_of("activity"))
    ax.set_xticks([-1, -0.5, 0, 0.5, 1], ["−1", "−0.5", "0", "0.5", "1"])
    return ax


def _edges(centres: ArrayLike) -> list[float]:
    """Return the edges of equal bins, given their centres."""
    distinct = np.unique(centres)
    half = (distinct[1] - distinct[0]) / 2
    return [distinct[0] - half, *(distinct + half)]
