"""The look that every figure shares."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
BLUE, ORANGE, GREEN, RED = PALETTE[:4]
INK, GREY = "#222222", "#999999"
LAG = "lag Δ (min)"


def use_style() -> None:
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 10,
            "font.size": 9,
            "legend.frameon": False,
            "legend.fontsize": 8,
            "figure.dpi": 130,
            "pdf.fonttype": 42,  # text stays editable
        }
    )


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.3, 2.7), **options: object
) -> tuple[Figure, np.ndarray]:
    """A figure of equal panels, each `size` inches, and its axes as a flat array."""
    figure = plt.figure(figsize=(size[0] * columns, size[1] * rows + 0.25), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()  # type: ignore[call-overload]


def wrapped(count: int, columns: int, size: tuple[float, float]) -> tuple[Figure, np.ndarray]:
    """`count` panels, in as many rows of `columns` as they need."""
    figure, axes = panels(-(-count // columns), columns, size)
    for ax in axes[count:]:
        ax.remove()
    return figure, axes[:count]


def log_axes(ax: Axes, which: str = "xy") -> None:
    """Log scales with plain numbers, which read more easily than powers and draw faster."""
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        low, high = axis.get_data_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if 0 < high < 200 * low else (1,)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(NullLocator())


def even_sample(count: int, most: int = 500) -> slice:
    """Which of `count` things to draw: more than `most` only blacken a plot and swell its file."""
    return slice(None, None, count // (most + 1) + 1)


def same_limits(axes: np.ndarray) -> None:
    """Give panels one square range about the origin, so that their tracks compare by eye."""
    reach = max(np.abs(ax.dataLim.get_points()).max() for ax in axes) * 1.05
    for ax in axes:
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
