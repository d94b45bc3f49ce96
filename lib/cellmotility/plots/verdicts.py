"""Verdicts: the estimate and the interval behind each answer."""

import math
from textwrap import fill
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from cellmotility.plots import marks
from cellmotility.plots.colors import BLUE, GREEN, GREY
from cellmotility.plots.labels import number, plain
from cellmotility.plots.style import one_axes, theme

if TYPE_CHECKING:
    from cellmotility.statistics.verdicts import Verdict

ANSWER_COLORS = {"yes": GREEN, "no": BLUE, "undecided": GREY}
LINE_LENGTH = 55


@theme()
def verdict(result: "Verdict", ax: Axes | None = None) -> Axes:
    """Draw a verdict's estimate and 95% interval, under its question and above its rule."""
    ax = one_axes(ax, (4.6, 1.8))
    found = result.estimate
    color = ANSWER_COLORS[result.verdict]
    marks.dots(ax, found.value, 0, color, markersize=7)
    if math.isfinite(found.low) and math.isfinite(found.high):
        ax.plot([found.low, found.high], [0, 0], "|-", color=color, markersize=10)
    elif math.isnan(found.low):
        marks.note(ax, "no interval")
    else:
        marks.note(ax, f"the interval runs from {number(found.low)} to {number(found.high)}")
    answer = f"{result.question} {result.verdict.capitalize()}."
    ax.set_title(plain(fill(answer, LINE_LENGTH)))
    ax.set_xlabel(plain(f"{fill(result.quantity, LINE_LENGTH)}\n{fill(result.rule, LINE_LENGTH)}"))
    ax.set_yticks([])
    ax.spines.left.set_visible(False)
    ax.margins(x=0.3)
    return ax
