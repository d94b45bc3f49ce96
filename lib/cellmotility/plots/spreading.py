"""How fast cells spread: the TAMSD, its power law, the crossovers and the persistent walk."""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, FIT, GREY, INK, SIMULATED, colors_for
from cellmotility.plots.labels import LAG, number, plain
from cellmotility.plots.style import one_axes, theme

if TYPE_CHECKING:
    from cellmotility.measures.persistence import PersistentWalk
    from cellmotility.statistics.crossovers import Crossover
    from cellmotility.statistics.tamsd import PowerLaw, Tamsd

LEGEND_ROOM = 8
"""The TAMSD's axis reaches this many times higher than the data, so the legend hides no track."""
HALO = [withStroke(linewidth=3.5, foreground="white")]
"""A white edge, which sets a mean apart from the thin lines behind it."""
MEAN_LAYER = 3
"""Means are drawn above the single tracks, and below the fitted lines."""


@theme()
def tamsd(
    msd: "Tamsd",
    ax: Axes | None = None,
    fit: "PowerLaw | None" = None,
    color: Any = DATA,
    most: int | None = marks.MOST_TRACKS,
) -> Axes:
    """Draw each track's TAMSD, their mean with its 95% band, and the slope of diffusion.

    This is what `cm.tamsd(tracks).plot()` draws.

    Parameters
    ----------
    msd : Tamsd
    ax : Axes, optional
        Where to draw. The default is a new figure.
    fit : PowerLaw, optional
        The result of `msd.fit()`, which adds the fitted line and α.
    color : colour
        The colour of the single tracks.
    most : int or None
        Of more tracks than this, an even sample is drawn and the figure says so. None draws all.
        The mean is always that of all the tracks.

    Returns
    -------
    Axes
        The TAMSD in µm² against the lag in minutes, on log axes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> msd = cm.tamsd(cm.gaussian_walk(range(1, 21), count=10))
    >>> msd.plot(fit=msd.fit()).get_ylabel()
    'TAMSD (µm²)'
    """
    ax = one_axes(ax)
    drawn = _single_tracks(ax, msd, color, most)
    marks.note_left_out(ax, drawn, len(msd.per_track), "tracks")
    ax.plot([], [], color=color, linewidth=0.6, label="single tracks")
    _mean(ax, msd, INK, label=f"mean of {_track_count(msd)}", linewidth=2)
    if fit is not None:
        _power_law(ax, fit, f"power law, α = {fit.alpha.value:.2f}")
    _diffusion_guide(ax, msd, through=0)
    _tamsd_axes(ax)
    ax.set_ylim(top=LEGEND_ROOM * ax.get_ylim()[1])
    return ax


@theme()
def tamsds(
    msds: Mapping[Any, "Tamsd"],
    ax: Axes | None = None,
    fits: Mapping[Any, "PowerLaw"] | None = None,
    single_tracks: bool = False,
    diffusion: bool = False,
    colors: Mapping[Any, Any] | None = None,
    most: int | None = marks.MOST_TRACKS,
) -> Axes:
    """Compare the mean TAMSDs of groups, such as conditions or models, with their 95% bands.

    Parameters
    ----------
    msds : dict
        The result of `cm.tamsd` for each group, by its name.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    fits : dict, optional
        The result of `.fit()` for each group, which adds the fitted lines and α.
    single_tracks : bool
        Whether to draw each track's TAMSD behind the means.
    diffusion : bool
        Whether to add a guide of slope 1, which meets the end of the last curve.
    colors : dict, optional
        A colour for each group.
    most : int or None
        The most single tracks to draw for a group. The figure says if any are left out.

    Returns
    -------
    Axes
        The TAMSD in µm² against the lag in minutes, on log axes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.gaussian_walk(range(1, 21), count=10)
    >>> ax = cm.plots.tamsds({axis: cm.tamsd(tracks, axis=axis) for axis in "xyz"})
    >>> ax.get_legend_handles_labels()[1]
    ['x', 'y', 'z']
    """
    if not msds:
        raise ValueError("There is no TAMSD to draw.")
    ax = one_axes(ax)
    key = colors_for(msds, colors)
    if single_tracks:
        # The largest group goes underneath, so that it buries no other.
        sizes = {name: len(msd.per_track) for name, msd in msds.items()}
        largest_first = sorted(sizes, key=sizes.__getitem__, reverse=True)
        drawn = sum(_single_tracks(ax, msds[name], key[name], most) for name in largest_first)
        marks.note_left_out(ax, drawn, sum(sizes.values()), "tracks")

    for marker, (name, msd) in zip(cycle(marks.MARKERS), msds.items()):
        label = plain(name)
        color = key[name]
        style: dict[str, Any] = {}
        if name == "measured":
            style["zorder"] = MEAN_LAYER + 0.5  # so that a model that fits does not hide it
        if single_tracks:
            label += f": mean of {_track_count(msd)}"
            color = sns.set_hls_values(color, l=0.25)
            style = {"linewidth": 2, "path_effects": HALO, "marker": marker, "markevery": 0.15}
            style["markersize"] = 7
        if fits and name in fits:
            label += f", α = {fits[name].alpha.value:.2f}"
        _mean(ax, msd, color, label=label, **style)
    for position, fit in enumerate((fits or {}).values()):
        _power_law(ax, fit, "power law" if position == 0 else None)
    if diffusion:
        _diffusion_guide(ax, list(msds.values())[-1], through=-1)
    return _tamsd_axes(ax)


@theme()
def power_law(fit: "PowerLaw", ax: Axes | None = None) -> Axes:
    """Draw a power law over the mean TAMSD to which it was fitted."""
    ax = one_axes(ax)
    marks.dots(ax, fit.lags, fit.mean, INK, label=f"mean of {fit.tracks:,} tracks")
    _power_law(ax, fit, f"α = {fit.alpha:.2f}")
    return _tamsd_axes(ax)


@theme()
def crossover(result: "Crossover", ax: Axes | None = None, color: Any = SIMULATED) -> Axes:
    """Draw a curve, its threshold, and the lag from which it stays below that threshold.

    This is what the results of `cm.fickian_crossover` and `cm.gaussian_crossover` draw. A bar
    marks the 95% interval. It ends in an arrow if the interval has no upper bound.

    Parameters
    ----------
    result : Crossover
    ax : Axes, optional
        Where to draw. The default is a new figure.
    color : colour
        The colour of the curve.

    Returns
    -------
    Axes
        The curve against the lag in minutes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> msd = cm.tamsd(cm.gaussian_walk(range(1, 21), count=10))
    >>> cm.fickian_crossover(msd).plot().get_ylabel()
    'local slope'
    """
    ax = one_axes(ax)
    level = result.threshold
    time = result.time
    marks.curve(ax, result.lags, result.curve, color)
    ax.axhline(level, color=GREY, linestyle=":", label=f"threshold, {number(level)}")
    if result.crossed:
        label = f"crossover, {number(time.value)} min"
        marks.dots(ax, time.value, level, INK, markersize=5, label=label, zorder=4)
    else:
        ax.plot([], [], " ", label="no crossover at these lags")

    if result.crossed and math.isfinite(time.high):
        ax.plot([time.low, time.high], [level, level], "|-", color=INK, label="95% interval")
    elif result.crossed and math.isfinite(time.low):
        ends = [time.low, result.lags[-1]]
        label = "95% interval, no upper bound"
        ax.plot(ends, [level, level], ">-", markevery=[1], color=INK, label=label)
    marks.log_axes(ax, "x")
    ax.set(xlabel=LAG, ylabel=result.quantity)
    ax.margins(y=0.1)
    marks.legend(ax)
    return ax


@theme()
def autocorrelation(walk: "PersistentWalk", ax: Axes | None = None) -> Axes:
    """Draw the velocity autocorrelation, its 95% interval, and that of the fitted walk.

    This is what `cm.persistent_walk(tracks).plot()` draws.

    Parameters
    ----------
    walk : PersistentWalk
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The autocorrelation in µm²/min² against the lag in minutes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.autoregressive_walk([0.7] * 30, 1.0, count=20)
    >>> cm.persistent_walk(tracks).plot().get_xlabel()
    'lag Δ (min)'
    """
    ax = one_axes(ax)
    table = walk.to_frame()
    marks.band(ax, table.lag, table.low, table.high, INK)
    marks.dots(ax, table.lag, table.autocorrelation, INK, markersize=3.5, label="measured")
    marks.curve(ax, table.lag, table.fitted, FIT, label="persistent walk with noise")
    marks.zero_line(ax)
    ax.set(xlabel=LAG, ylabel="velocity autocorrelation (µm²/min²)")
    marks.legend(ax, "upper right")
    return ax


def _single_tracks(ax: Axes, msd: "Tamsd", color: Any, most: int | None) -> int:
    """Draw the tracks' own curves, and return how many of them a log axis can show."""
    chosen = msd.per_track[marks.even_choice(len(msd.per_track), most)]
    lines = [np.column_stack([msd.lags, row])[row > 0] for row in chosen]
    lines = [line for line in lines if len(line) > 1]
    # The more lines there are, the fainter each must be for the crowd to stay readable.
    alpha = float(np.clip(3 / math.sqrt(len(lines) or 1), 0.15, 0.6))
    marks.thin_lines(ax, lines, color, linewidths=0.5, alpha=alpha, zorder=1)
    return len(lines)


def _mean(ax: Axes, msd: "Tamsd", color: Any, **style: Any) -> None:
    if len(msd.lags) == 1:
        style |= {"marker": "o", "markevery": None}
    style.setdefault("zorder", MEAN_LAYER)
    marks.curve(ax, msd.lags, msd.mean, color, **style)
    table = msd.to_frame()
    # An interval that reaches zero would run off a log axis, and is left unshaded.
    marks.band(ax, table.lag, table.low.where(table.low > 0), table.high, color)


def _track_count(msd: "Tamsd") -> str:
    """Say how many tracks stand behind the mean, which is a range if some end early."""
    most = msd.tracks.max()
    fewest = msd.tracks.min()
    if fewest < most:
        return f"{most:,} to {fewest:,} tracks"
    return "1 track" if most == 1 else f"{most:,} tracks"


def _power_law(ax: Axes, fit: "PowerLaw", label: str | None) -> None:
    ax.plot(fit.lags, fit.fitted, "--", color=FIT, linewidth=1.2, label=label, zorder=4)


def _diffusion_guide(ax: Axes, msd: "Tamsd", through: int) -> None:
    """Draw a line of slope 1 through the mean's first point (0) or its last (−1)."""
    known = msd.mean > 0
    if known.any():
        rate = msd.mean[known][through] / msd.lags[known][through]
        ax.plot(msd.lags, rate * msd.lags, ":", color=INK, linewidth=1.1, label="diffusion, α = 1")


def _tamsd_axes(ax: Axes) -> Axes:
    # Cells that never move have a TAMSD of 0, which a log axis cannot show.
    marks.log_axes(ax, "xy" if ax.dataLim.y1 > 0 else "x")
    ax.set(xlabel=LAG, ylabel="TAMSD (µm²)")
    marks.legend(ax, "upper left")
    return ax
