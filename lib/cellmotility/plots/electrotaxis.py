"""Cells in a field: their steps, velocities and mean paths, and how well a model fits them."""

import math
from collections.abc import Collection, Mapping
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from cellmotility.plots import marks
from cellmotility.plots.colors import DATA, GREY, INK, RED, SHADES, SIMULATED, colors_for
from cellmotility.plots.labels import LAG, TIME, label_of, plain
from cellmotility.plots.style import Panels, one_axes, several_axes, theme
from cellmotility.plots.tables import repeatable_jitter

if TYPE_CHECKING:
    from cellmotility.models.electrotaxis.assessment import PredictiveCheck
    from cellmotility.models.electrotaxis.recordings import Design
    from cellmotility.models.electrotaxis.study import Study

USUAL_GAP = 3
"""In standard deviations. A model that fits keeps nearly all its gaps below this."""


@theme()
def steps_by_replicate(
    lengths: Mapping[str, pd.DataFrame], memory: Mapping[str, pd.DataFrame], ax: Panels = None
) -> np.ndarray:
    """Draw each cell's step lengths above its memory of direction, with a column for each set.

    Parameters
    ----------
    lengths : dict
        The table of `cm.step_length_densities` for each set of tracks, by its name.
    memory : dict
        The table of `cm.direction_autocorrelation` for the same sets.
    ax : Axes or sequence of Axes, optional
        Two rows of panels, or one panel to divide. The default is a new figure.

    Returns
    -------
    numpy.ndarray of Axes

    Examples
    --------
    >>> import cellmotility as cm
    >>> tracks = cm.gaussian_walk(range(1, 21), count=3)
    >>> lengths = {"simulated": cm.step_length_densities(tracks)}
    >>> memory = {"simulated": cm.direction_autocorrelation(tracks, max_lag=5)}
    >>> len(cm.plots.steps_by_replicate(lengths, memory))
    2
    """
    count = len(lengths)
    axes = several_axes(ax, 2 * count, columns=count, size=(3.8, 2.7))
    for name, top, bottom in zip(lengths, axes[:count], axes[count:], strict=True):
        _each_track(top, lengths[name], "value", "density")
        top.set(xlabel="step length (µm)", ylabel="density (1/µm)", title=plain(name))
        _each_track(bottom, memory[name], "lag", "autocorrelation")
        marks.zero_line(bottom)
        bottom.set(xlabel=LAG, ylabel="autocorrelation of sin(step angle)")
    # Fixing a limit stops shared axes from growing, so it waits until everything is drawn.
    for top in axes[:count]:
        top.set(xlim=(0, None), ylim=(0, None))
    return axes


@theme()
def velocities(
    laws: Mapping[str, pd.DataFrame], ax: Panels = None, without_field: Collection[str] = ()
) -> np.ndarray:
    """Draw the distribution of the velocity under each of several models, on one colour scale.

    Parameters
    ----------
    laws : dict
        The table of `cm.electrotaxis.prediction.velocity_law` for each model, by its name.
    ax : Axes or sequence of Axes, optional
        A panel for each model, or one panel to divide. The default is a new figure.
    without_field : list of str
        The models that feel no field. The others get an arrow for it, along +x.

    Returns
    -------
    numpy.ndarray of Axes
        The density in min²/µm² against the velocity in µm/min.

    Examples
    --------
    >>> import cellmotility as cm
    >>> cell = cm.electrotaxis.Parameters(v=1, delta_w=2, D=0.5, gamma4=0.4)
    >>> law = cm.electrotaxis.prediction.velocity_law(cell, cells=500)
    >>> cm.plots.velocities({"polarity bias": law})[0].get_title()
    'polarity bias'
    """
    axes = several_axes(ax, len(laws), columns=3, size=(3.1, 3.0))
    highest = max(law.density.max() for law in laws.values())
    for panel, (name, law) in zip(axes, laws.items(), strict=True):
        grid = law.pivot(index="vy", columns="vx", values="density")
        half_bin = (grid.index[1] - grid.index[0]) / 2
        reach = grid.index[-1] + half_bin
        image = panel.imshow(
            grid,
            cmap=SHADES,
            vmin=0,
            vmax=highest,
            origin="lower",
            extent=(-reach, reach, -reach, reach),
            interpolation="gaussian",
        )
        panel.plot(0, 0, "+", color=INK)
        if name not in without_field:
            _field_arrow(panel)
        panel.set(xlabel="velocity along x (µm/min)", ylabel="velocity along y (µm/min)")
        panel.set_title(plain(name))
    axes[0].figure.colorbar(image, ax=axes, shrink=0.6, label="density (min²/µm²)")
    return axes


@theme()
def mean_paths(
    paths: Mapping[str, pd.DataFrame],
    ax: Axes | None = None,
    switches: np.ndarray | tuple = (),
    colors: Mapping[Any, Any] | None = None,
) -> Axes:
    """Draw mean displacements along the field over time, with their 95% bands.

    Parameters
    ----------
    paths : dict
        The table of `cm.electrotaxis.prediction.mean_path` for each group, by its name.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    switches : sequence
        The `switches` of a `Field`. A dotted line marks each.
    colors : dict, optional
        A colour for each group.

    Returns
    -------
    Axes
        The displacement in µm against the time in minutes.

    Examples
    --------
    >>> import cellmotility as cm
    >>> path = cm.electrotaxis.prediction.mean_path(cm.gaussian_walk(range(1, 21), count=10))
    >>> cm.plots.mean_paths({"simulated": path}).get_xlabel()
    'time (min)'
    """
    ax = one_axes(ax)
    key = colors_for(paths, colors)
    for name, path in paths.items():
        marks.curve(ax, path.t, path["mean"], key[name], label=plain(name))
        marks.band(ax, path.t, path.low, path.high, key[name])
    for time, *_ in switches:
        ax.axvline(max(time, 0), color=GREY, linestyle=":")
    ax.set(xlabel=TIME, ylabel="mean displacement along the axis (µm)")
    marks.legend(ax)
    return ax


@theme()
def discrepancies(check: "PredictiveCheck", ax: Panels = None) -> np.ndarray:
    """Draw a predictive check: the gaps in the means and in the sds, with a row for each window."""
    table = check.to_frame()
    rows, names = pd.factorize(_window_names(table))
    axes = several_axes(ax, 2, columns=2, size=(4.4, 1.6 + 0.3 * len(names)))
    key = colors_for(table.summary.unique())
    offsets = np.linspace(-0.22, 0.22, len(key))
    for panel, statistic in zip(axes, ["mean", "sd"], strict=True):
        panel.axvspan(-USUAL_GAP, USUAL_GAP, color=GREY, alpha=0.15, linewidth=0)
        for offset, (summary, color) in zip(offsets, key.items(), strict=True):
            chosen = (table.statistic == statistic) & (table.summary == summary)
            label = label_of(summary).removesuffix(" (µm)")
            marks.dots(panel, table.z[chosen], rows[chosen] + offset, color, label=label)
        panel.set(xlabel="gap, in standard deviations of a repeat", title=f"{statistic} over cells")
        panel.set_yticks(range(len(names)), [plain(fill(name, 34)) for name in names])
        panel.set_ylim(len(names) - 0.5, -0.5)
    axes[1].tick_params(labelleft=False)
    marks.shared_legend(axes)
    return axes


@theme()
def summaries(study: "Study", ax: Panels = None) -> np.ndarray:
    """Draw a study's observed summaries (µm), with a dot for each cell in each window."""
    table = study.to_frame()
    table["row"] = [plain(fill(name, 34)) for name in _window_names(table)]
    by_summary = table.groupby("summary")
    height = 1.2 + 0.35 * table.row.nunique()
    axes = several_axes(ax, by_summary.ngroups, columns=2, size=(3.9, height))
    for panel, (summary, rows) in zip(axes, by_summary, strict=True):
        with repeatable_jitter():
            sns.stripplot(rows, x="value", y="row", color=DATA, size=3, alpha=0.6, ax=panel)
        panel.set(xlabel=label_of(summary), ylabel="")
    return axes


@theme()
def steps_kept(design: "Design", ax: Axes | None = None) -> Axes:
    """Draw the mean speed of the steps that a design keeps, beside that of those it leaves out."""
    table = design.to_frame()
    ax = one_axes(ax, (5.5, 1.4 + 0.7 * table.recording.nunique()))
    names = [plain(fill(name, 30)) for name in table.recording]
    key = colors_for(table.which.unique())
    sns.barplot(x=table.speed, y=names, hue=table.which, palette=key, errorbar=None, ax=ax)
    ax.set(xlabel="mean speed of the steps (µm/min)", ylabel="")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


@theme()
def polarity_lengths(
    exact: pd.DataFrame, simulated: Mapping[Any, np.ndarray], ax: Axes | None = None
) -> Axes:
    """Draw the stationary distribution of the polarity's length, exact and simulated.

    Parameters
    ----------
    exact : pandas.DataFrame
        The density for each ΔW in a column of that name, with the length r as the index.
    simulated : dict
        Simulated lengths for each ΔW.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({2: [0, 1, 0]}, index=[0, 1, 2])
    >>> cm.plots.polarity_lengths(made_up, {2: [0.8, 1.1]}).get_legend_handles_labels()[1]
    ['ΔW = 2', 'polarised beyond here']
    """
    ax = one_axes(ax)
    for depth, color in colors_for(exact.columns).items():
        marks.curve(ax, exact.index, exact[depth], color, label=f"ΔW = {depth:g}")
        bars = {"stat": "density", "element": "step", "alpha": 0.25, "linewidth": 0}
        sns.histplot(x=simulated[depth], bins=50, color=color, ax=ax, **bars)
    ax.axvline(1 / math.sqrt(3), color=GREY, linestyle=":", label="polarised beyond here")
    ax.set(xlabel="length of the polarity, r", ylabel="probability density")
    marks.legend(ax, "upper right")
    return ax


@theme()
def well(heights: pd.DataFrame, shown: Any, polarity: np.ndarray, ax: Panels = None) -> np.ndarray:
    """Draw the potential in which the polarity moves: cut through its centre, and from above.

    Parameters
    ----------
    heights : pandas.DataFrame
        The potential W for each ΔW in a column of that name. The index is the polarity along x,
        which rises through zero.
    shown : float
        The ΔW of the well that is drawn from above.
    polarity : numpy.ndarray
        A path to draw in that well, with one row (x, y) for each time.
    ax : Axes or sequence of Axes, optional
        Two panels, or one panel to divide. The default is a new figure.

    Returns
    -------
    numpy.ndarray of Axes

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import cellmotility as cm
    >>> made_up = pd.DataFrame({2: [16, -2, 0, -2, 16]}, index=[-2, -1, 0, 1, 2])
    >>> cm.plots.well(made_up, 2, np.array([(0, 0), (1, 0)]))[0].get_ylabel()
    'potential W'
    """
    cut, above = axes = several_axes(ax, 2, columns=2, size=(4.0, 3.1))
    for depth, color in colors_for(heights.columns).items():
        marks.curve(cut, heights.index, heights[depth], color, label=f"ΔW = {depth:g}")
    marks.zero_line(cut)
    floor = heights[shown].min()
    cut.annotate("", (0, 0), (0, floor), arrowprops={"arrowstyle": "<->", "color": INK})
    cut.annotate(" ΔW", (0, 0.6 * floor))
    cut.hlines(floor, -1, 1, color=GREY, linestyle=":")
    lowest = heights.to_numpy().min()
    cut.set(xlabel="polarity along x", ylabel="potential W", ylim=(1.15 * lowest, -lowest))
    marks.legend(cut, "upper center")

    across = heights.index.to_numpy()
    surface = np.interp(np.hypot(*np.meshgrid(across, across)), across, heights[shown])
    levels = np.linspace(floor, -floor, 11)
    filled = above.contourf(across, across, surface, levels, cmap="mako", extend="max")
    above.plot(*polarity.T, color=SIMULATED, linewidth=0.8)
    above.plot(*polarity[0], "o", color=SIMULATED, markeredgecolor=INK, label="start")
    above.set(xlabel="polarity along x", ylabel="polarity along y", aspect=1)
    above.figure.colorbar(filled, ax=above, label="potential W")
    marks.legend(above, "upper right")
    return axes


def _each_track(ax: Axes, table: pd.DataFrame, x: str, y: str) -> None:
    lines = [rows[[x, y]].to_numpy() for _, rows in table.groupby("track")]
    marks.thin_lines(ax, lines, DATA, alpha=0.4, linewidths=0.8)


def _field_arrow(ax: Axes) -> None:
    arrow = {"arrowstyle": "-|>", "color": RED}
    ax.annotate("field", (0.45, 0.93), (0.05, 0.93), "axes fraction", arrowprops=arrow, va="center")


def _window_names(table: pd.DataFrame) -> pd.Series:
    """Name each row by its assay, and by its window too if the assay has several."""
    several = table.groupby("assay").window.transform("nunique") > 1
    return table.assay.where(~several, table.assay + ", " + table.window)
