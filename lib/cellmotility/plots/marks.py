"""The marks that many plots share: curves, bands, guides, notes, legends and log scales."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import Formatter, LogLocator, NullLocator
from numpy.typing import ArrayLike

from cellmotility.plots.colors import GREY, INK
from cellmotility.plots.labels import is_short, number, power_of_ten

MOST_TRACKS = 500
"""More lines than this only blacken a plot and swell its file."""
MARKERS = "osD^v"
FEW_DECADES = 200
"""A log axis whose ends differ by less than this factor has ticks at 2 and 5 as well."""


def curve(ax: Axes, x: ArrayLike, y: ArrayLike, color: Any, **style: Any) -> None:
    """Draw values as they are: seaborn neither averages them nor resamples them."""
    import seaborn as sns

    style.setdefault("markeredgewidth", 0)
    sns.lineplot(
        x=np.asarray(x, dtype=float),
        y=np.asarray(y, dtype=float),
        estimator=None,
        errorbar=None,
        sort=False,
        legend=False,
        color=color,
        ax=ax,
        **style,
    )


def dots(ax: Axes, x: ArrayLike, y: ArrayLike, color: Any, **style: Any) -> None:
    """Draw points with no line between them."""
    ax.plot(x, y, **({"marker": "o", "markersize": 2.5, "ls": "", "color": color} | style))


def band(ax: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: Any) -> None:
    """Shade an interval round a curve."""
    ax.fill_between(x, low, high, color=color, alpha=0.2, linewidth=0)


def thin_lines(ax: Axes, lines: Sequence[np.ndarray], color: Any, **style: Any) -> None:
    """Draw a line for each of many tracks. One collection is far quicker than a plot for each."""
    style = {"linewidths": 0.6, "alpha": 0.6} | style
    ax.add_collection(LineCollection(lines, colors=color, **style))
    ax.autoscale_view()


def zero_line(ax: Axes) -> None:
    """Mark y = 0, behind the data."""
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)


def even_choice(count: int, most: int | None) -> np.ndarray:
    """Return the positions of at most `most` things, evenly spread. The plot must say so."""
    if most is None or count <= most:
        return np.arange(count)
    if most < 1:
        raise ValueError(f"most must be 1 or more, or None to draw everything, not {most}.")
    return np.arange(most) * count // most


def note(ax: Axes, text: str, top_left: bool = False) -> None:
    """Write a remark in the lower right corner, or the top left. It joins any earlier one."""
    for earlier in ax.texts:
        if earlier.get_gid() == "note":
            earlier.set_text(f"{earlier.get_text()}\n{text}")
            return
    ax.annotate(
        text,
        xy=(0.02, 0.99) if top_left else (0.99, 0.01),
        xycoords="axes fraction",
        ha="left" if top_left else "right",
        va="top" if top_left else "bottom",
        fontsize=7,
        color=INK,
        bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1},
        gid="note",
        zorder=6,
    ).set_in_layout(False)


def note_left_out(ax: Axes, drawn: int, total: int, things: str) -> None:
    """Say on the figure that only some of the data are drawn, if that is so."""
    if drawn < total:
        note(ax, f"{drawn:,} of {total:,} {things} drawn")


def legend(ax: Axes, loc: Any = "best", **options: Any) -> None:
    """Add a legend if anything has a label. A long one goes beside the panel."""
    most_inside = 7
    count = len(ax.get_legend_handles_labels()[1])
    if count > most_inside:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + count // 16, **options)
    elif count:
        ax.legend(loc=loc, **options)


def shared_legend(axes: Sequence[Axes] | np.ndarray, title: str | None = None) -> None:
    """Add one legend above the figure, for what is labelled in any of these panels."""
    entries = {}
    for ax in axes:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            entries[label] = handle
    figure = axes[0].figure
    inches_an_entry = 1.35
    columns = max(1, int(figure.bbox.width / figure.dpi / inches_an_entry))
    figure.legends.clear()
    if entries:
        handles = list(entries.values())
        figure.legend(handles, entries, loc="outside upper center", ncols=columns, title=title)


def log_axes(ax: Axes, which: str = "xy") -> None:
    """Give the named axes log scales, with ticks that are easy to read."""
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        axis = ax.xaxis if name == "x" else ax.yaxis
        low, high = axis.get_data_interval()
        multiples: tuple[int, ...] = (1,)
        if 0 < high < FEW_DECADES * low:
            multiples = (1, 2, 5)
        if 0 < high < 10 * low:
            multiples = (1, 2, 3, 4, 6, 8)
        axis.set_major_locator(LogLocator(subs=multiples))
        axis.set_major_formatter(LogTicks())
        axis.set_minor_locator(NullLocator())


class LogTicks(Formatter):
    """Write a log scale's ticks in full or, if any would be long, all as powers of ten."""

    def __call__(self, value: float, pos: int | None = None) -> str:
        return number(value)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        shown = [value for value in values if low <= value <= high]
        if all(is_short(value) for value in shown):
            return [number(value) for value in values]
        return [power_of_ten(value) for value in values]


def equal_scales(ax: Axes) -> None:
    """Give x and y one scale, and fill the panel by widening the range of one of them."""
    # Matplotlib cannot widen the range of shared axes, so those change their shape instead.
    shared = ax.get_shared_x_axes().get_siblings(ax) + ax.get_shared_y_axes().get_siblings(ax)
    ax.set_aspect("equal", adjustable="datalim" if set(shared) == {ax} else "box")
    # The range widens after the layout is made, and a tick that became "2.5" would not fit.
    ax.locator_params(steps=[1, 2, 5, 10])


def same_limits(axes: Sequence[Axes] | np.ndarray) -> None:
    """Give panels one square range about the origin, so that their tracks compare by eye.

    Parameters
    ----------
    axes : sequence of Axes
        Panels that hold tracks drawn from the origin.

    Examples
    --------
    >>> import cellmotility as cm
    >>> figure, (a, b) = cm.plots.panels(1, 2)
    >>> a = cm.gaussian_walk(range(1, 10), count=5).plot(a)
    >>> b = cm.gaussian_walk(range(1, 90), count=5).plot(b)
    >>> cm.plots.same_limits([a, b])
    >>> a.get_xlim() == b.get_xlim()
    True
    """
    reach = 1.05 * max(np.abs(ax.dataLim.get_points()).max() for ax in axes)
    for ax in axes:
        ax.set_adjustable("box")
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
