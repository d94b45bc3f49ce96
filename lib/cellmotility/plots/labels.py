"""The words and numbers on a figure: names of quantities, users' own text, and powers of ten."""

import math
from typing import Any

LAG = "lag Δ (min)"
TIME = "time (min)"
DENSITY = "probability density"

QUANTITIES = {
    "t": TIME,
    "duration": "duration (min)",
    "path_length": "path length (µm)",
    "displacement": "net displacement (µm)",
    "speed": "speed (µm/min)",
    "step_speed": "speed (µm/min)",
    "mean_speed": "mean speed (µm/min)",
    "length": "length (µm)",
    "time": TIME,
    "turn": "turn (rad)",
    "mean_turn": "mean turn (rad)",
    "arrest_coefficient": "arrest coefficient",
    "forward_migration_index": "forward migration index",
    "sideways_migration_index": "sideways migration index",
    "alpha": "exponent α",
    "persistence": "persistence q",
    "activity": "activity a (µm/min)",
    "v": "v (µm/min)",
    "delta_w": "ΔW",
    "D": "D (1/min)",
    "gamma1": "γ₁",
    "gamma2": "γ₂",
    "gamma3": "γ₃",
    "gamma4": "γ₄",
    "V": "V (µm/min)",
    "tau": "τ (1/min)",
    "time_to_polarise": "mean time to polarise (min)",
    "time_to_depolarise": "mean time to depolarise (min)",
    "probability_polarised": "probability of being polarised",
    "C": "C, the velocity autocorrelation",
    "Y1": "Y₁, along the axis (µm)",
    "Y2": "Y₂, net displacement (µm)",
    "Y3": "Y₃, path length (µm)",
    "Y4": "Y₄, sd of step lengths (µm)",
}
"""The axis label for each column of the library's tables."""

PLAIN_POWERS = range(-3, 5)
"""From 0.001 to 10000, a number is easier to read when it is written out."""

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_ZERO_WIDTH_SPACE = "\u200b"


def plain(text: Any) -> str:
    r"""Protect a name, so that Matplotlib draws it as it is written.

    Matplotlib reads the text between two dollar signs as mathematics, and leaves a name that
    starts with an underscore out of a legend. Every plot protects the names that it is given.
    Use this for a name that you put in a title yourself.

    Parameters
    ----------
    text : object
        A name, such as that of a file or a condition.

    Returns
    -------
    str
        Text for a title, a label or a legend.

    Examples
    --------
    >>> import cellmotility as cm
    >>> print(cm.plots.plain("$5 and $10"))
    \$5 and \$10
    """
    escaped = str(text).replace("$", r"\$")
    return _ZERO_WIDTH_SPACE + escaped if escaped.startswith("_") else escaped


def label_of(column: Any) -> str:
    """Return the axis label for a column, with its unit if it is one of the library's."""
    return QUANTITIES.get(column) or plain(column)


def number(value: float, digits: int = 3) -> str:
    """Write a number in full if that is short, and otherwise with a raised power of ten."""
    if not math.isfinite(value):
        return f"{value:g}".replace("inf", "∞").replace("-", "−")
    rounded = float(f"{value:.{digits}g}")
    if is_short(rounded):
        return f"{rounded:g}".replace("-", "−")
    return power_of_ten(rounded, digits)


def is_short(value: float) -> bool:
    """Say whether a number is easier to read in full than as a power of ten."""
    return value == 0 or math.floor(math.log10(abs(value))) in PLAIN_POWERS


def power_of_ten(value: float, digits: int = 3) -> str:
    """Write a number as 10⁻⁵ or 2×10⁻⁵. Raised digits draw far faster than Matplotlib's maths."""
    leading, exponent = f"{value:.{digits - 1}e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    if float(leading) == 1:
        return power
    return f"{float(leading):g}×{power}".replace("-", "−")
