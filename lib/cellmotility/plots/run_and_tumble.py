"""Plots of the run-and-tumble model's ingredients."""

from matplotlib.axes import Axes
from matplotlib.patches import Circle

from cellmotility.models.run_and_tumble.model import RadiusScan, RunAndTumble
from cellmotility.models.run_and_tumble.runs import Runs
from cellmotility.plots.style import BLUE, GREY, ORANGE, RED, log_axes
from cellmotility.plots.tracks import path
from cellmotility.tracks.core import Tracks

UNITS = {"length": "µm", "time": "min", "turn": "rad"}


def coarse_track(track: Tracks, runs: Runs, ax: Axes, circles: bool = False) -> Axes:
    """One track under its runs. `circles` shows the first two runs only, with the reach of R."""
    path(track, ax, BLUE, "track")
    path(runs.corners, ax, RED, f"runs, R = {runs.radius:.3g} µm")
    ax.set_adjustable("box" if circles else "datalim")
    if circles:
        corners = runs.corners.positions[:3, :2]
        for corner in corners[:2]:
            ax.add_patch(Circle(corner, runs.radius, fill=False, color=GREY, ls="--"))
        low, high = corners.min(axis=0) - 1.4 * runs.radius, corners.max(axis=0) + 1.4 * runs.radius
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.legend()
    return ax


def scaled_law(model: RunAndTumble, quantity: str, ax: Axes) -> Axes:
    """The pooled law of a "length", "time" or "turn" over its cell's mean; inset, those means."""
    table = model.to_frame().groupby(["quantity", "kind"])
    inset = ax.inset_axes((0.6, 0.72, 0.38, 0.26))
    for panel, kind, color in (ax, "scaled", BLUE), (inset, "mean", ORANGE):
        bins = table.get_group((quantity, kind))
        panel.stairs(bins.density, [0, *bins.right], fill=True, color=color)
    inset.set_xlabel(f"cell's mean ({UNITS[quantity]})", fontsize=7, labelpad=1)
    inset.set_yticks([])
    inset.tick_params(labelsize=7)
    ax.margins(y=0.75)
    ax.set(xlabel=f"{quantity} / the cell's mean", ylabel="probability density")
    return ax


def radius_scan(scan: RadiusScan, ax: Axes) -> Axes:
    ax.plot(scan.radii, 100 * scan.errors, ".-", color=BLUE)
    ax.axvline(scan.radius, color=GREY, ls=":")
    log_axes(ax, "x")
    ax.set(xlabel="R (µm)", ylabel="error in the TAMSD (%)", ylim=(0, None))
    return ax
