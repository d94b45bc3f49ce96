"""Verdicts: the estimate and the interval behind each answer."""

import math
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from cellmotility.plots import marks
from cellmotility.plots.colors import BLUE, GREEN, GREY, INK
from cellmotility.plots.displacements import tail
from cellmotility.plots.labels import number, plain
from cellmotility.plots.style import Panels, one_axes, several_axes, theme

if TYPE_CHECKING:
    from cellmotility.models.run_and_tumble.ingredients import Ingredients
    from cellmotility.models.superstatistics.settings import SettingsCheck
    from cellmotility.statistics.bootstrap import Estimate
    from cellmotility.statistics.levy import LevyTest
    from cellmotility.statistics.verdicts import Verdict

ANSWER_COLORS = {"yes": GREEN, "no": BLUE, "undecided": GREY}
LINE_LENGTH = 70
VERDICT_SIZE = (5.4, 1.8)


@theme()
def verdict(result: "Verdict", ax: Axes | None = None) -> Axes:
    """Draw a verdict's estimate and 95% interval, under its question and above its rule."""
    ax = one_axes(ax, VERDICT_SIZE)
    _interval(ax, result.estimate, 0, ANSWER_COLORS[result.verdict])
    ax.set_title(_answer(result))
    ax.set_xlabel(f"{_sentence(result.quantity.rstrip(','))}\n{_sentence(result.rule)}")
    ax.set(yticks=[], ylabel="estimate")
    ax.spines.left.set_visible(False)
    ax.margins(x=0.3)
    return ax


@theme()
def levy_test(result: "LevyTest", ax: Axes | None = None) -> Axes:
    """Draw the tail of the flights under the verdict, or the verdict alone if they are too few."""
    if result.tail is None:
        return verdict(result, ax)
    ax = tail(result.tail, ax, label="flight length / the cell's usual length")
    ax.set_title(_answer(result))
    return ax


@theme()
def ingredients(result: "Ingredients", ax: Axes | None = None) -> Axes:
    """Draw α with its 95% interval, for the data and for each version of the model."""
    ax = one_axes(ax, (4.8, 2.4))
    for row, alpha in enumerate(result.alphas.values()):
        _interval(ax, alpha, row, INK)
    ax.set_yticks(range(len(result.alphas)), list(result.alphas))
    ax.set(xlabel="exponent α", ylim=(len(result.alphas) - 0.5, -0.5))
    return ax


@theme()
def filter_settings(result: "SettingsCheck", ax: Panels = None) -> np.ndarray:
    """Draw the verdicts on p_min and on the box's radius, one above the other."""
    axes = several_axes(ax, 2, columns=1, size=VERDICT_SIZE)
    verdict(result.depends_on_p_min, axes[0])
    verdict(result.depends_on_radius, axes[1])
    return axes


def _interval(ax: Axes, found: "Estimate", row: int, color: str) -> None:
    marks.dots(ax, found.value, row, color, markersize=6)
    if math.isfinite(found.low) and math.isfinite(found.high):
        ax.plot([found.low, found.high], [row, row], "|-", color=color, markersize=9)
    elif math.isnan(found.value):
        marks.note(ax, "these tracks give no estimate")
    elif math.isnan(found.low):
        marks.note(ax, f"{number(found.value)} has no interval")
    else:
        marks.note(ax, f"the interval runs from {number(found.low)} to {number(found.high)}")


def _answer(result: "Verdict") -> str:
    return _sentence(f"{result.question} {result.verdict.capitalize()}.")


def _sentence(text: str) -> str:
    """Break a sentence into lines, and typeset the one symbol that it may hold."""
    return plain(fill(text.replace("p_min", "pₘᵢₙ"), LINE_LENGTH))
