"""The run-and-tumble model: its runs, its distributions, its radius and its prediction."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, GREY, INK, RED, SIMULATED
from cellmotility.plots.labels import DENSITY, number
from cellmotility.plots.spreading import crossover, tamsds
from cellmotility.plots.style import Panels, one_axes, several_axes, theme
from cellmotility.plots.tables import distribution
from cellmotility.plots.tracks import path
from cellmotility.tracks.core import Tracks

if TYPE_CHECKING:
    from cellmotility.models.run_and_tumble.model import RadiusScan, RunAndTumble
    from cellmotility.models.run_and_tumble.prediction import Prediction
    from cellmotility.models.run_and_tumble.runs import Runs

NAMES = {"length": "run length", "time": "run time", "turn": "turn"}
UNITS = {"length": "µm", "time": "min", "turn": "rad"}
LEGEND_MARGIN = 0.25
"""The room above a track for one row of legend, as a share of the track's height."""


@theme()
def runs(result: "Runs", ax: Panels = None) -> np.ndarray:
    """Draw histograms of the runs' lengths (µm), times (min) and turns (rad)."""
    axes = several_axes(ax, len(NAMES), columns=3, size=(2.9, 2.5))
    table = result.to_frame()
    for (quantity, name), panel in zip(NAMES.items(), axes, strict=True):
        # A track's first run has no turn, which is not a missing value.
        distribution(table.dropna(subset=quantity), quantity, panel)
        panel.set(xlabel=f"{name} ({UNITS[quantity]})", ylabel="runs")
    return axes


@theme()
def coarse_track(track: Tracks, runs: "Runs", ax: Axes | None = None) -> Axes:
    """Draw one track from above, under the straight runs into which it was cut.

    Parameters
    ----------
    track : Tracks
        One track.
    runs : Runs
        The result of `cm.coarse_grain` for that track.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> track = cm.gaussian_walk(range(1, 61), count=1)
    >>> ax = cm.plots.coarse_track(track, cm.coarse_grain(track, radius=2))
    >>> ax.get_legend_handles_labels()[1]
    ['track', 'runs, R = 2 µm']
    """
    ax = path(track, ax, DATA, "track")
    path(runs.corners, ax, RED, f"runs, R = {number(runs.radius)} µm")
    ax.lines[-1].set(marker="o", markersize=4, linewidth=1.2)
    ax.margins(y=LEGEND_MARGIN)
    marks.legend(ax, "upper center", ncols=2, borderpad=0)
    return ax


@theme()
def first_runs(track: Tracks, runs: "Runs", ax: Axes | None = None) -> Axes:
    """Draw how a track's first two runs are found: each ends at the first point beyond R.

    The picture lies in the plane of those two runs. So a 3D track's runs have their true lengths
    and their true turn, and each ends outside its circle.

    Parameters
    ----------
    track, runs, ax
        As for `coarse_track`.

    Returns
    -------
    Axes
        Distances along the first run and across it, in µm.

    Examples
    --------
    >>> import cellmotility as cm
    >>> track = cm.gaussian_walk(range(1, 61), count=1)
    >>> cm.plots.first_runs(track, cm.coarse_grain(track, radius=2)).get_xlabel()
    'along the first run (µm)'
    """
    ax = one_axes(ax)
    corners = runs.corners[0].positions[:3]
    points = track[0].positions[:, : runs.corners.dims]
    if len(corners) == 3:
        points = points[track[0].frames <= runs.corners.frames[2]]
    else:
        marks.note(ax, "this track makes fewer than two runs")
    plane = _plane_of(np.diff(corners, axis=0))
    points = (points - corners[0]) @ plane
    corners = (corners - corners[0]) @ plane

    ax.plot(*points.T, ".-", color=DATA, linewidth=0.6, markersize=3, label="track")
    ax.plot(*corners.T, "o-", color=RED, markersize=4, label="runs")
    for position, corner in enumerate(corners[:2]):
        label = f"R = {number(runs.radius)} µm" if position == 0 else None
        ax.add_patch(Circle(corner, runs.radius, fill=False, color=GREY, ls="--", label=label))
    ax.set(xlabel="along the first run (µm)", ylabel="across it (µm)")
    marks.equal_scales(ax)
    ax.margins(y=LEGEND_MARGIN)
    marks.legend(ax, "upper center", ncols=3, columnspacing=0.8, handlelength=1.4, borderpad=0)
    return ax


@theme()
def scaled_laws(model: "RunAndTumble", ax: Panels = None) -> np.ndarray:
    """Draw the model's three distributions, a panel each, as `scaled_law` does."""
    axes = several_axes(ax, len(NAMES), columns=3, size=(3.1, 2.7))
    for quantity, panel in zip(NAMES, axes, strict=True):
        scaled_law(model, quantity, panel)
    return axes


@theme()
def scaled_law(model: "RunAndTumble", quantity: str, ax: Axes | None = None) -> Axes:
    """Draw the distribution of runs over their cell's mean, with those means in an inset.

    `cm.run_and_tumble(tracks, radius).plot()` draws this for all three quantities. A cell with
    fewer than two runs is given assumed means, such as a turn of π/2. The inset marks those.

    Parameters
    ----------
    model : RunAndTumble
    quantity : {"length", "time", "turn"}
        The means are in µm, minutes and radians.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> model = cm.run_and_tumble(cm.gaussian_walk(range(1, 61), count=10), radius=2)
    >>> cm.plots.scaled_law(model, "time").get_xlabel()
    "run time / the cell's mean"
    """
    if quantity not in NAMES:
        raise ValueError(f"quantity must be one of {', '.join(NAMES)}, not {quantity!r}.")
    ax = one_axes(ax)
    bins = model.to_frame().groupby(["quantity", "kind"])
    _binned(ax, bins.get_group((quantity, "scaled")), DATA)
    ax.set(xlabel=f"{NAMES[quantity]} / the cell's mean", ylabel=DENSITY)
    ax.set_ylim(0, 1.7 * ax.dataLim.y1)  # This leaves room for the inset.

    inset = ax.inset_axes((0.55, 0.72, 0.43, 0.26))
    means = bins.get_group((quantity, "mean"))
    _binned(inset, means, GREY)
    if model.heterogeneous:
        _mark_assumed_means(inset, model, quantity, means)
    inset.set(ylabel="", yticks=[])
    inset.set_xlabel(f"cell's mean ({UNITS[quantity]})", fontsize=7, labelpad=1)
    inset.tick_params(labelsize=7)
    return ax


@theme()
def radius_scan(scan: "RadiusScan", ax: Axes | None = None) -> Axes:
    """Draw the model's error in the mean TAMSD against the radius R (µm), and mark the best."""
    ax = one_axes(ax)
    marks.curve(ax, scan.radii, 100 * scan.errors, SIMULATED, marker="o", markersize=4)
    label = f"best R, {number(scan.radius)} µm"
    if scan.at_end:
        label += ", at the end of the range"
    ax.axvline(scan.radius, color=GREY, linestyle=":", label=label)
    marks.log_axes(ax, "x")
    ax.set(xlabel="radius R (µm)", ylabel="error in the TAMSD (%)", ylim=(0, None))
    marks.legend(ax)
    return ax


@theme()
def prediction(result: "Prediction", ax: Panels = None) -> np.ndarray:
    """Draw the measured and the model's mean TAMSD, and the model's crossover if it has one."""
    count = 1 if result.crossover is None else 2
    axes = several_axes(ax, count, columns=2, size=(3.7, 3.0))
    tamsds({"measured": result.measured, "model": result.simulated}, axes[0], diffusion=True)
    if result.crossover is not None:
        crossover(result.crossover, axes[1])
    return axes


def _plane_of(moves: np.ndarray) -> np.ndarray:
    """Return two unit vectors as columns: along the first move, and across it to the second."""
    spanning = np.vstack([moves, np.eye(moves.shape[1])]).T
    directions, sizes = np.linalg.qr(spanning)
    signs = np.where(np.diag(sizes) < 0, -1, 1)
    return (directions * signs)[:, :2]


def _binned(ax: Axes, bins: pd.DataFrame, color: str) -> None:
    """Draw a histogram whose bins and heights are known already."""
    edges = [bins.left.iloc[0], *bins.right]
    centres = (bins.left + bins.right) / 2
    sns.histplot(x=centres, weights=bins.density, bins=edges, element="step", color=color, ax=ax)


def _mark_assumed_means(
    inset: Axes, model: "RunAndTumble", quantity: str, bins: pd.DataFrame
) -> None:
    """Colour the part of each bar that belongs to cells with too few runs to measure."""
    cells = len(model.means)
    measured = model.runs.track_means(quantity)[model.runs.counts >= 2]
    if len(measured) == cells:
        return
    edges = np.array([*bins.left, bins.right.iloc[-1]])
    widths = np.diff(edges)
    measured_counts, _ = np.histogram(measured, edges)
    heights = bins.density - measured_counts / cells / widths
    label = f"{cells - len(measured):,} assumed"
    inset.bar(bins.left, heights, widths, align="edge", color=INK, linewidth=0, label=label)
    inset.set_ylim(0, 1.4 * inset.dataLim.y1)
    inset.legend(loc="upper right", fontsize=7, handlelength=0.7, borderpad=0, borderaxespad=0)
