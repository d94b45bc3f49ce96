"""Plots of the TAMSD, the displacement laws, G and the crossovers."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cellmotility.plots.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    LAG,
    ORANGE,
    PALETTE,
    RED,
    even_sample,
    log_axes,
)
from cellmotility.statistics.collapse import CurveCollapse
from cellmotility.statistics.crossovers import Crossover
from cellmotility.statistics.displacements import DisplacementLaws
from cellmotility.statistics.non_gaussianity import NonGaussianity
from cellmotility.statistics.tails import Tail
from cellmotility.statistics.tamsd import PowerLaw, Tamsd

COLORS = (INK, ORANGE, BLUE, *PALETTE[2:])


def tamsd(msd: Tamsd, ax: Axes, fit: PowerLaw, color: str = BLUE, label: str = "cells") -> Axes:
    """Each track's TAMSD, their mean, and the fitted power law."""
    drawn = msd.per_track[even_sample(len(msd.per_track))]
    lines = [np.column_stack([msd.lags, row])[row > 0] for row in drawn]
    ax.add_collection(LineCollection(lines, colors=color, linewidths=0.4, alpha=0.3))
    ax.plot([], color=color, label=f"{label}, α = {fit.alpha.value:.2f}")
    ax.plot(msd.lags, msd.mean, color=INK, lw=2)
    ax.plot(fit.lags, fit.fitted, "--", color=RED, lw=1.2)
    return _tamsd_axes(ax)


def groups(msds: Mapping[str, Tamsd], fits: Mapping[str, PowerLaw], ax: Axes) -> Axes:
    """The TAMSDs of the groups of `split_by_turn`."""
    for name, msd in msds.items():
        color = GREEN if name == "more persistent" else BLUE
        tamsd(msd, ax, fits[name], color, f"{len(msd.per_track)} {name}")
    return ax


def mean_tamsds(curves: Mapping[str, Tamsd], ax: Axes, diffusion: bool = False) -> Axes:
    """Mean TAMSDs, the first in black. `diffusion` adds a line of slope 1 to the last one's end."""
    for (label, msd), color in zip(curves.items(), COLORS, strict=False):
        ax.plot(msd.lags, msd.mean, color=color, label=label, zorder=3 if color == INK else 2)
    if diffusion:
        line = msd.mean[-1] * msd.lags / msd.lags[-1]
        ax.plot(msd.lags, line, "--", color=RED, lw=1, label="diffusion, α = 1")
    return _tamsd_axes(ax)


def _tamsd_axes(ax: Axes) -> Axes:
    log_axes(ax)
    ax.set(xlabel=LAG, ylabel="TAMSD (µm²)")
    ax.legend(loc="upper left")
    return ax


def track_counts(msd: Tamsd, ax: Axes) -> Axes:
    """How many tracks stand behind each lag, on a second scale: the mean jumps where some end."""
    counts = ax.twinx()
    counts.step(msd.lags, msd.tracks, where="mid", color=GREY, lw=1)
    counts.set(ylim=(0, 5 * msd.tracks.max()), yticks=[0, msd.tracks.max()])
    counts.set_ylabel("tracks", color=GREY, loc="bottom")
    counts.tick_params(colors=GREY)
    return ax


def collapse(result: CurveCollapse, ax: Axes) -> Axes:
    """The law of η at each lag, for the best β."""
    colors = colormaps["viridis"](np.linspace(0, 0.9, len(result.lags)))
    for lag, eta, density, color in zip(
        result.lags, result.eta, result.density, colors, strict=True
    ):
        ax.plot(eta, density, ".", color=color, markersize=3, label=f"{lag:.3g} min")
    log_axes(ax, "y")
    ax.set(xlabel=f"η = δ{result.axis} / Δ^{result.beta:.2f}", ylabel="probability density")
    ax.legend(loc="upper right", handletextpad=0, borderpad=0, fontsize=7)
    return ax


def collapse_scan(result: CurveCollapse, ax: Axes, units: Mapping[str, str] | None = None) -> Axes:
    """The unit-free distance against β or, for each named unit of time, the paper's form."""
    curves = {
        name: (result.paper_form(u), result.paper_beta(u)) for name, u in (units or {}).items()
    }
    for name, (curve, beta) in (curves or {"any unit": (result.unit_free, result.beta)}).items():
        outcome = "no minimum" if np.isnan(beta) else f"β = {beta:.3f}"
        (line,) = ax.plot(result.betas, curve, label=f"{name}: {outcome}")
        ax.plot(beta, np.interp(beta, result.betas, curve), "o", color=line.get_color())
    log_axes(ax, "y")
    ax.set(xlabel="β", ylabel="greatest distance" + ("" if units else " / size of η"))
    ax.legend(loc="lower left")
    return ax


def displacement_laws(result: DisplacementLaws, axes: np.ndarray) -> np.ndarray:
    """A panel for each lag: the histogram and both fits."""
    for law, ax in zip(result.laws, axes, strict=True):
        table = law.to_frame()
        ax.plot(law.centres, law.density, ".", color=BLUE, markersize=4)
        ax.plot(law.centres, table.generalised, color=RED, lw=1.2, label="generalised Gaussian")
        ax.plot(law.centres, table.gaussian, "--", color=INK, lw=1, label="Gaussian")
        log_axes(ax, "y")
        ax.set(xlabel=f"δ{result.axis} (µm)", ylabel="probability density")
        ax.set_ylim(table.density.min() / 3, table.density.max() * 3)
        ax.set_title(f"Δ = {law.lag:.3g} min, γ = {law.shape.value:.2f}")
    axes[0].figure.legend(handles=axes[0].lines[1:], loc="outside upper right", ncols=2)
    return axes


def shapes(results: Mapping[str, DisplacementLaws], ax: Axes) -> Axes:
    """The shape γ against the lag, with its interval where it has one."""
    for (label, result), color in zip(results.items(), COLORS, strict=False):
        table = result.to_frame()
        ax.plot(table.lag, table["shape"], ".-", color=color, label=label)
        ax.fill_between(table.lag, table.low, table.high, fc=color, alpha=0.15)
    ax.axhline(2, color=GREY, ls=":")
    log_axes(ax, "x")
    ax.set(xlabel=LAG, ylabel="shape γ (2 is Gaussian)")
    ax.legend(loc="upper left", borderaxespad=1.5)
    return ax


def non_gaussianity(g: NonGaussianity, ax: Axes, baseline: NonGaussianity | None = None) -> Axes:
    """Both forms of G with their intervals, and the per-track G of Brownian motion."""
    table = g.to_frame()
    for name, label, color in ("mean", "per track", BLUE), ("pooled", "pooled", ORANGE):
        ax.plot(g.lags, table[name], ".-", color=color, label=label)
        ax.fill_between(g.lags, table[f"{name}_low"], table[f"{name}_high"], fc=color, alpha=0.2)
    if baseline:
        ax.plot(baseline.lags, baseline.mean, "--", color=BLUE, label="per track, Brownian motion")
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set(xlabel=LAG, ylabel="G")
    ax.legend()
    return ax


def crossover(result: Crossover, ax: Axes) -> Axes:
    ax.plot(result.lags, result.curve, color=ORANGE)
    ax.axhline(result.threshold, color=GREY, ls=":")
    if result.crossed:
        ax.axvline(result.time.value, color=INK, lw=1)
        ax.axvspan(result.time.low, min(result.time.high, result.lags[-1]), fc=GREY, alpha=0.2)
    log_axes(ax, "x")
    ax.set(xlabel=LAG, ylabel=result.quantity)
    return ax


def tail(result: Tail, ax: Axes, label: str) -> Axes:
    table = result.to_frame()
    ax.plot(table.value, table.observed, ".", color=INK)
    ax.plot(table.value, table.power_law, label=f"power law, μ = {result.exponent.value:.2f}")
    ax.plot(table.value, table.exponential, label="exponential")
    log_axes(ax)
    ax.set(xlabel=label, ylabel="share of the tail beyond", ylim=(0.3 / len(result.values), 1.5))
    ax.legend(loc="lower left")
    return ax
