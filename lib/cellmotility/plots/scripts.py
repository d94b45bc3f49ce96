"""Names that a figure cannot draw, since its font lacks their script or they are too long."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager

LONGEST_NAME = 32
"""In letters. A longer name would squeeze the panels."""
RIGHT_TO_LEFT = ("R", "AL")
"""Before version 3.11, Matplotlib draws such letters in the wrong order."""


@cache
def _letters() -> frozenset[int]:
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    return frozenset(font.get_charmap())


def can_draw(text: str) -> bool:
    """Say whether the figures' font has every letter of a text."""
    return all(
        ord(letter) in _letters() and unicodedata.bidirectional(letter) not in RIGHT_TO_LEFT
        for letter in text
    )


def drawn_names(names: Iterable[str], kind: str) -> dict[str, str]:
    """What a figure calls each name: itself or, if any of them cannot be drawn, a number.

    Examples
    --------
    >>> drawn_names(["対照", "drug"], "condition")
    {'対照': 'condition 1', 'drug': 'condition 2'}
    """
    names = list(dict.fromkeys(names))
    if all(can_draw(name) and len(name) <= LONGEST_NAME for name in names):
        return {name: name for name in names}
    return {name: f"{kind} {number}" for number, name in enumerate(names, 1)}
