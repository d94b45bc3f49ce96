"""Distributions of displacements: their collapse, their shape, G, and their tails."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, FIT, GREEN, GREY, INK, colors_for
from cellmotility.plots.labels import DENSITY, LAG, number, plain
from cellmotility.plots.style import Panels, one_axes, several_axes, theme
from cellmotility.tracks.units import time_text, time_texts

if TYPE_CHECKING:
    from cellmotility.statistics.collapse import CurveCollapse
    from cellmotility.statistics.displacements import DisplacementLaw, DisplacementLaws
    from cellmotility.statistics.non_gaussianity import NonGaussianity
    from cellmotility.statistics.tails import Tail

GAUSSIAN_SHAPE = 2


@theme()
def collapse(result: "CurveCollapse", ax: Axes | None = None, beta: float | None = None) -> Axes:
    """Draw the distribution of the rescaled displacements at each lag, for the best β.

    This is what `cm.curve_collapse(tracks).plot()` draws.

    Parameters
    ----------
    result : CurveCollapse
    ax : Axes, optional
        Where to draw. The default is a new figure.
    beta : float, optional
        Another exponent to rescale by, which shows how the collapse fails.

    Returns
    -------
    Axes
        The probability density of η, the displacement in µm over the lag in minutes to the β.

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.gaussian_walk(range(1, 21), count=20)
    >>> ax = cm.curve_collapse(tracks, lags=[1, 4]).plot()
    >>> ax.get_legend_handles_labels()[1]
    ['1 min', '4 min']
    """
    ax = one_axes(ax)
    if beta is None:
        beta = result.beta
    shades = sns.color_palette("viridis", len(result.lags))
    for lag, label, eta, density, color in zip(
        result.lags, time_texts(result.lags), result.eta, result.density, shades, strict=True
    ):
        stretch = lag ** (result.beta - beta)
        marks.dots(ax, eta * stretch, density / stretch, color, markersize=2, label=label)
    _note_beyond(ax, result.eta, result.density)
    marks.log_axes(ax, "y")
    ax.set_xlabel(rf"$\eta = \delta {result.axis}\,/\,\Delta^{{{beta:.2f}}}$")
    ax.set_ylabel(DENSITY)
    marks.legend(ax, "upper right", title="lag Δ", handletextpad=0, borderpad=0, fontsize=7)
    return ax


@theme()
def collapse_scan(
    result: "CurveCollapse", ax: Axes | None = None, units: Mapping[str, str] | None = None
) -> Axes:
    """Draw the distance between the lags' distributions against β, and mark its minimum.

    Parameters
    ----------
    result : CurveCollapse
    ax : Axes, optional
        Where to draw. The default is a new figure.
    units : dict, optional
        Units of time by name, such as `{"hours": "1 h"}`. The paper's form of the distance is
        drawn for each. The default is the form that has no unit.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.gaussian_walk(range(1, 21), count=20)
    >>> cm.plots.collapse_scan(cm.curve_collapse(tracks, lags=[1, 4])).get_xlabel()
    'exponent β'
    """
    ax = one_axes(ax)
    if units:
        scans = {
            name: (result.paper_form(unit), result.paper_beta(unit)) for name, unit in units.items()
        }
        ylabel = "greatest distance"
    else:
        scans = {"any unit": (result.unit_free, result.beta)}
        ylabel = "greatest distance / size of η"
    key = colors_for(scans)
    for name, (distances, beta) in scans.items():
        outcome = "no minimum" if np.isnan(beta) else f"β = {beta:.3f}"
        marks.curve(ax, result.betas, distances, key[name], label=f"{plain(name)}: {outcome}")
        marks.dots(ax, beta, np.interp(beta, result.betas, distances), key[name], markersize=5)
    marks.log_axes(ax, "y")
    ax.set(xlabel="exponent β", ylabel=ylabel)
    marks.legend(ax, "lower left")
    return ax


@theme()
def displacement_laws(result: "DisplacementLaws", ax: Panels = None) -> np.ndarray:
    """Draw a panel for each lag, with the histogram of displacements and both fits.

    This is what `cm.displacement_laws(tracks).plot()` draws.

    Parameters
    ----------
    result : DisplacementLaws
    ax : Axes or sequence of Axes, optional
        A panel for each lag, or one panel to divide. The default is a new figure.

    Returns
    -------
    numpy.ndarray of Axes
        The probability density in 1/µm against the displacement in µm.

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.gaussian_walk(range(1, 21), count=20)
    >>> len(cm.displacement_laws(tracks, lags=[1, 4]).plot())
    2
    """
    axes = several_axes(ax, len(result.laws), columns=3, size=(2.8, 2.3))
    lags = time_texts(law.lag for law in result.laws)
    for law, lag, panel in zip(result.laws, lags, axes, strict=True):
        _histogram_and_fits(panel, law, lag, f"δ{result.axis} (µm)")
    marks.shared_legend(axes)
    return axes


@theme()
def displacement_law(law: "DisplacementLaw", ax: Axes | None = None) -> Axes:
    """Draw the histogram of displacements at one lag, with both fits."""
    ax = one_axes(ax)
    _histogram_and_fits(ax, law, time_text(law.lag), "displacement (µm)")
    marks.legend(ax, "lower center")
    return ax


@theme()
def shapes(
    results: Mapping[Any, "DisplacementLaws"],
    ax: Axes | None = None,
    colors: Mapping[Any, Any] | None = None,
) -> Axes:
    """Compare the shape γ of displacements between groups, with its 95% interval if it has one.

    Parameters
    ----------
    results : dict
        The result of `cm.displacement_laws` for each group, by its name.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    colors : dict, optional
        A colour for each group.

    Returns
    -------
    Axes
        γ against the lag in minutes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> laws = cm.displacement_laws(cm.gaussian_walk(range(1, 21), count=20), lags=[1, 4])
    >>> cm.plots.shapes({"simulated": laws}).get_ylabel()
    'shape γ'
    """
    ax = one_axes(ax)
    key = colors_for(results, colors)
    for name, result in results.items():
        table = result.to_frame()
        marks.curve(ax, table.lag, table["shape"], key[name], marker="o", ms=4, label=plain(name))
        marks.band(ax, table.lag, table.low, table.high, key[name])
    ax.axhline(GAUSSIAN_SHAPE, color=GREY, linestyle=":", label="Gaussian")
    marks.log_axes(ax, "x")
    ax.set(xlabel=LAG, ylabel="shape γ")
    marks.legend(ax, borderaxespad=1.5)
    return ax


@theme()
def non_gaussianity(
    g: "NonGaussianity", ax: Axes | None = None, threshold: float | None = None
) -> Axes:
    """Draw the per-track G with its 95% band and its Gaussian baseline, and the pooled G.

    This is what `cm.non_gaussianity(tracks).plot()` draws.

    Parameters
    ----------
    g : NonGaussianity
    ax : Axes, optional
        Where to draw. The default is a new figure.
    threshold : float, optional
        How far above the baseline the per-track G may lie and still count as Gaussian.

    Returns
    -------
    Axes
        G against the lag in minutes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> ax = cm.non_gaussianity(cm.gaussian_walk(range(1, 21), count=20)).plot()
    >>> ax.get_legend_handles_labels()[1]
    ['pooled', 'per track', 'per track, Gaussian baseline']
    """
    ax = one_axes(ax)
    table = g.to_frame()
    marks.curve(ax, g.lags, g.pooled, GREEN, marker="o", markersize=3, label="pooled")
    marks.curve(ax, g.lags, g.mean, DATA, marker="o", markersize=3, label="per track")
    marks.band(ax, g.lags, table.mean_low, table.mean_high, DATA)
    marks.curve(ax, g.lags, g.baseline, DATA, linestyle="--", label="per track, Gaussian baseline")
    if threshold is not None:
        label = f"baseline + {number(threshold)}"
        marks.curve(ax, g.lags, g.baseline + threshold, GREY, linestyle=":", label=label)
    marks.zero_line(ax)
    ax.set(xlabel=LAG, ylabel="non-Gaussianity G")
    marks.legend(ax)
    return ax


@theme()
def tail(result: "Tail", ax: Axes | None = None, label: str = "length (µm)") -> Axes:
    """Draw the share of a tail that lies beyond each value, with both fitted tails.

    This is what the result of `cm.compare_tails` draws.

    Parameters
    ----------
    result : Tail
    ax : Axes, optional
        Where to draw. The default is a new figure.
    label : str
        The name and unit of the values.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> import cellmotility as cm
    >>> lengths = np.random.default_rng(0).exponential(10, 400)
    >>> cm.compare_tails(lengths, np.arange(400) % 20).plot().get_xscale()
    'log'
    """
    ax = one_axes(ax)
    table = result.to_frame()
    marks.dots(ax, table.value, table.observed, INK, markersize=3, label="observed")
    power_law = f"power law, μ = {result.exponent.value:.2f}"
    marks.curve(ax, table.value, table.power_law, FIT, label=power_law)
    marks.curve(ax, table.value, table.exponential, DATA, linestyle="--", label="exponential")
    marks.log_axes(ax)
    one_value = 1 / len(result.values)
    ax.set(xlabel=plain(label), ylabel="share of the tail beyond", ylim=(one_value / 3, 1.5))
    marks.legend(ax, "lower left")
    return ax


def _histogram_and_fits(ax: Axes, law: "DisplacementLaw", lag: str, xlabel: str) -> None:
    table = law.to_frame()
    marks.dots(ax, law.centres, law.density, DATA, label="histogram")
    ax.plot(law.centres, table.generalised, color=FIT, linewidth=1.2, label="generalised Gaussian")
    ax.plot(law.centres, table.gaussian, "--", color=INK, linewidth=1, label="Gaussian")
    _note_beyond(ax, law.centres[None], law.density[None])
    marks.log_axes(ax, "y")
    ax.set(xlabel=xlabel, ylabel=DENSITY, ylim=(table.density.min() / 5, table.density.max() * 3))
    shape = "no fit" if np.isnan(law.shape.value) else f"γ = {law.shape.value:.2f}"
    ax.set_title(f"Δ = {lag}, {shape}")


def _note_beyond(ax: Axes, centres: np.ndarray, densities: np.ndarray) -> None:
    """Say so if the histograms, a row each, leave out the wildest displacements."""
    widths = centres[:, 1] - centres[:, 0]
    beyond = np.max(1 - np.nansum(densities, axis=1) * widths)
    rounding_error = 1e-9
    if beyond > rounding_error:
        limit = "up to " if len(centres) > 1 else ""
        marks.note(ax, f"{limit}{number(100 * beyond, 1)}%\nlie further out", top_left=True)
