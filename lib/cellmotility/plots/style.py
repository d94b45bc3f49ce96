"""The theme that every figure shares, and figures of lettered panels."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from string import ascii_lowercase
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellmotility.plots.colors import PALETTE

PANEL_SIZE = (3.4, 2.8)
"""In inches. Two such panels fill the width of a journal's page."""
SINGLE_SIZE = (4.6, 3.2)
FOOTER_HEIGHT = 0.25
"""In inches, for the line that names the data."""

Panels = Axes | Sequence[Axes] | np.ndarray | None


@cache
def _settings() -> dict[Any, Any]:
    import seaborn as sns  # It takes a second to import, so we wait until something is drawn.

    settings = sns.axes_style("ticks") | sns.plotting_context("paper", font_scale=0.95)
    # Matplotlib's own font has the Greek letters and the raised digits, and is on every machine.
    del settings["font.sans-serif"]
    del settings["image.cmap"]
    return settings | {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.limits": (-9, 9),  # Ticks are written in full, with no "1e6" above them.
        "axes.formatter.useoffset": False,
        "axes.titlelocation": "center",
        "figure.dpi": 130,
        "legend.fontsize": 8,
        "legend.title_fontsize": 8,
        "legend.edgecolor": "none",
        "legend.framealpha": 0.7,
        "lines.linewidth": 1.4,
        "patch.force_edgecolor": False,
        "pdf.fonttype": 42,  # This keeps a PDF's text editable.
        "text.parse_math": True,
        "xtick.major.size": 3.5,
        "ytick.major.size": 3.5,
    }


@contextmanager
def theme() -> Iterator[None]:
    """Use the theme inside a `with` block, and restore your own settings after it.

    The theme is seaborn's "ticks" style at the size for a paper, with its colour-blind palette.
    Every plot uses it by itself. You need it for what you draw yourself, and around `savefig` to
    keep the text of a PDF editable.

    Examples
    --------
    >>> import cellmotility as cm
    >>> figure, (ax,) = cm.plots.panels()
    >>> with cm.plots.theme():
    ...     lines = ax.plot([0, 1], [0, 2])
    >>> lines[0].get_color()
    '#0173b2'
    """
    # Matplotlib's rc_context would also undo what Jupyter sets when the first figure is made, and
    # then no later figure would appear. So we restore only the settings that we change.
    before = {name: mpl.rcParams[name] for name in _settings()}
    use_style()
    try:
        yield
    finally:
        mpl.rcParams.update(before)


def use_style() -> None:
    """Use the theme for every figure from now on, including those that you draw yourself.

    Examples
    --------
    >>> import matplotlib as mpl
    >>> import cellmotility as cm
    >>> with mpl.rc_context():
    ...     cm.plots.use_style()
    ...     print(mpl.rcParams["axes.spines.top"])
    False
    """
    mpl.rcParams.update(_settings())


@theme()
def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = PANEL_SIZE, **options: Any
) -> tuple[Figure, np.ndarray]:
    """Make a figure of equal panels, lettered (a), (b) and so on if there are several.

    Parameters
    ----------
    rows, columns : int
        The shape of the grid.
    size : (float, float)
        The width and height of one panel, in inches.
    **options
        Passed to Matplotlib's `Figure.subplots`, such as `sharey=True`.

    Returns
    -------
    figure : matplotlib.figure.Figure
    axes : numpy.ndarray
        The panels in reading order, as a flat array.

    Examples
    --------
    >>> import cellmotility as cm
    >>> figure, (a, b) = cm.plots.panels(1, 2)
    >>> b.get_title(loc="left")
    '(b)'
    """
    width, height = size
    figure = plt.figure(
        figsize=(width * columns, height * rows + FOOTER_HEIGHT), layout="constrained"
    )
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    if len(axes) > 1:
        add_letters(axes)
    return figure, axes


def wrapped(
    count: int, columns: int = 3, size: tuple[float, float] = PANEL_SIZE, **options: Any
) -> tuple[Figure, np.ndarray]:
    """Make a figure of `count` lettered panels, in as many rows as they need.

    Parameters
    ----------
    count : int
        The number of panels.
    columns : int
        The most panels in one row.
    size : (float, float)
        The width and height of one panel, in inches.
    **options
        Passed to Matplotlib's `Figure.subplots`.

    Returns
    -------
    figure : matplotlib.figure.Figure
    axes : numpy.ndarray
        The panels in reading order.

    Examples
    --------
    >>> import cellmotility as cm
    >>> figure, axes = cm.plots.wrapped(5, columns=3)
    >>> len(figure.axes)
    5
    """
    columns = min(columns, count)
    figure, axes = panels(math.ceil(count / columns), columns, size, **options)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def add_letters(axes: Sequence[Axes] | np.ndarray) -> None:
    """Letter the panels (a) to (z), and then (aa) and so on. Their titles stay free."""
    for position, ax in enumerate(axes):
        repeats, place = divmod(position, len(ascii_lowercase))
        set_letter(ax, f"({ascii_lowercase[place] * (repeats + 1)})")


def set_letter(ax: Axes, letter: str) -> None:
    """Write a panel's letter above its top left corner."""
    ax.set_title(letter, loc="left", fontweight="bold", ha="right", x=0.01)


def one_axes(ax: Axes | None, size: tuple[float, float] = SINGLE_SIZE) -> Axes:
    """Return the caller's axes, or those of a new figure."""
    if ax is None:
        return panels(size=size)[1][0]
    if not isinstance(ax, Axes):
        raise TypeError(f"This plot has one panel, so it takes one Axes, not {type(ax).__name__}.")
    return ax


def several_axes(
    axes: Panels, count: int, columns: int, size: tuple[float, float] = PANEL_SIZE
) -> np.ndarray:
    """Return `count` axes: the caller's, the parts of the caller's one, or a new figure's."""
    if axes is None:
        return wrapped(count, columns, size)[1]
    if isinstance(axes, Axes) and count > 1:
        return _divide(axes, count, min(columns, count))
    given = np.ravel(np.array(axes, dtype=object))
    if len(given) != count:
        raise ValueError(f"This plot has {count} panels, but it was given {len(given)} axes.")
    return given


def _divide(ax: Axes, count: int, columns: int) -> np.ndarray:
    """Put a grid of panels in the place of one. The first keeps its letter."""
    place = ax.get_subplotspec()
    if place is None:
        raise ValueError(f"This plot has {count} panels: give it that many axes, or a subplot.")
    grid = place.subgridspec(math.ceil(count / columns), columns)
    parts = [ax.figure.add_subplot(grid[position]) for position in range(count)]
    set_letter(parts[0], ax.get_title(loc="left"))
    ax.remove()
    return np.array(parts, dtype=object)
