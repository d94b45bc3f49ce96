"""The colours of every figure, so that a quantity keeps its colour from one figure to the next."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

# These are from seaborn's "colorblind" palette. They are written out, so that naming a colour
# does not import seaborn.
BLUE = "#0173b2"
ORANGE = "#de8f05"
GREEN = "#029e73"
RED = "#d55e00"
PINK = "#cc78bc"
BROWN = "#ca9161"
SKY = "#56b4e9"
GREY = "#949494"
INK = "#222222"

PALETTE = (BLUE, ORANGE, GREEN, RED, PINK, BROWN, SKY)
"""The colours of groups. Grey is kept for guides, and the pale pink and yellow print badly."""

DATA = BLUE
FIT = RED
SIMULATED = ORANGE
SHADES = "mako_r"
"""Seaborn's colour map for densities, which is darker where there is more."""

FIXED = {
    "measured": INK,
    "observed": INK,
    "model": SIMULATED,
    "full model": SIMULATED,
    "best model": SIMULATED,
    "predicted": SIMULATED,
    "simulated": SIMULATED,
    "homogeneous twin": PINK,
    "all alike": PINK,
    "no coarse-graining": SKY,
    "x": BLUE,
    "y": GREEN,
    "z": PINK,
    "more persistent": GREEN,
    "less persistent": BLUE,
    "replicate 1": GREEN,
    "replicate 2": PINK,
    "combined": BLUE,
    "Algorithm 1": BLUE,
    "converged": RED,
}
"""The names that recur in the notebooks and reports, each with the colour that it always has."""


def colors_for(names: Iterable[Any], chosen: Mapping[Any, Any] | None = None) -> dict[Any, Any]:
    """Give each of some groups a colour of its own, however many there are.

    The colours do not depend on the order of the names. So the same conditions have the same
    colours in every panel. Names such as "measured", "model" and "z" always have the same colour.

    Parameters
    ----------
    names : iterable
        The groups' names, which may repeat.
    chosen : dict, optional
        Colours for some or all of the names, which take the place of the usual ones.

    Returns
    -------
    dict
        A Matplotlib colour for each name. Pass it to a plot as `colors`, to keep the colours in
        a panel that shows only some of the groups.

    Examples
    --------
    >>> import cellmotility as cm
    >>> cm.plots.colors_for(["treated", "control"])
    {'treated': '#de8f05', 'control': '#0173b2'}
    """
    import seaborn as sns

    names = list(dict.fromkeys(names))
    colors = {name: chosen[name] for name in names if chosen and name in chosen}
    ordered = sorted(names, key=_in_number_order)
    for name in ordered:
        fixed = FIXED.get(str(name).replace("_", " "))
        if fixed and fixed not in colors.values():
            colors.setdefault(name, fixed)

    others = [name for name in ordered if name not in colors]
    free = [color for color in PALETTE if color not in colors.values()]
    if len(free) < len(others):
        free = sns.color_palette("husl", len(others)).as_hex()
    colors.update(zip(others, free, strict=False))
    return {name: colors[name] for name in names}


def _in_number_order(name: Any) -> list[Any]:
    """Sort "n = 500" before "n = 2000", so that adding a larger one changes no colour."""
    parts = re.split(r"([0-9]+)", str(name))
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
