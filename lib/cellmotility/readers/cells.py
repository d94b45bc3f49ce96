"""What people mean by a cell: a name in any spelling, or a number in any country's notation."""

import math
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.tracks.csv_text import is_number
from cellmotility.tracks.validation import MAX_FRAME

MISSING = ["", "NA", "N/A", "#N/A", "NaN", "None", "NULL", "na", "n/a", "nan", "none", "null", "ø"]
"""What stands for an empty cell. The last is TrackMate's."""

_PLAIN_LETTERS: dict[int, int | None] = {
    **dict.fromkeys(map(ord, "\u200b\ufeff")),  # spaces of no width
    **dict(zip(range(0xFF01, 0xFF5F), range(ord("!"), ord("~") + 1), strict=True)),  # full width
}
_SPACED_THOUSANDS = r"[-+]?\d{1,3}([\s'’]\d{3})+([.,]\d+)?"


class AmbiguousNumberError(ValueError):
    """A cell could be either of two numbers. `row` is its index in the column."""

    def __init__(self, row: int) -> None:
        super().__init__(
            "may have a decimal comma or a thousands separator: write 1234.5 throughout"
        )
        self.row = row


def key(name: str) -> str:
    """A name without its case, spacing and punctuation, or whatever became of the ° in n°.

    Examples
    --------
    >>> key("Track n°"), key(" TRACK_ID ")
    ('trackn', 'trackid')
    """
    return re.sub(r"(?<=n)[^ -~]+$|[\W_]", "", name.casefold())


def as_typed(cell: Any) -> str:
    """A cell as text. A workbook holds a typed 3 as 3.0."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell).strip()


def tidy(text: str) -> str:
    """Text without the differences that nobody means, such as the kind or number of spaces."""
    visible = text.translate(_PLAIN_LETTERS)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def natural_order(text: Any) -> list[Any]:
    """A sort key under which cell2 comes before cell10."""
    parts = re.split(r"([0-9]{1,18})", str(text))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number, even one with a thousands separator or a typeset minus."""
    return is_number(cell) or bool(re.fullmatch(r"[-+−]?\d[\d.,'’\s]*", cell))


def to_numbers(cells: pd.Series, decimal_comma: bool) -> pd.Series:
    """A column as numbers, with NaN for what is none.

    `decimal_comma` says that the rest of the file shows a comma to be the decimal mark.

    Examples
    --------
    >>> to_numbers(pd.Series(["1,050.25", "2,000", "text"]), False).tolist()
    [1050.25, 2000.0, nan]
    """
    is_text = np.array([isinstance(cell, str) for cell in cells], bool)
    typed = cells[is_text].astype(str).str.strip().str.replace("−", "-")
    spaced = typed.str.fullmatch(_SPACED_THOUSANDS)
    typed = typed.mask(spaced, typed.str.replace(r"[\s'’]", "", regex=True))
    plain = cells.astype(str).astype(object)
    plain[is_text] = _with_decimal_points(typed, decimal_comma)
    return pd.to_numeric(plain, errors="coerce").astype(float)


def _with_decimal_points(typed: pd.Series, decimal_comma: bool) -> pd.Series:
    """Numbers rewritten as 1234.5. A column keeps to one notation, which its cells must show."""
    has_comma = typed.str.fullmatch(r"[-+]?[\d.]*,[\d.,]+([eE][-+]?\d+)?")
    has_point = typed.str.fullmatch(r"[-+]?[\d,]*\.[\d.,]+([eE][-+]?\d+)?")
    commas_group = typed.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
    points_group = typed.str.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
    if (commas_group & has_point).any():  # such as 1,050.27
        doubtful = has_comma & ~commas_group
        rewritten = typed.str.replace(",", "")
    elif (points_group & has_comma).any():  # such as 1.050,27
        doubtful = has_point & ~points_group
        rewritten = typed.str.replace(".", "").str.replace(",", ".")
    else:
        commas_are_decimal = decimal_comma or (has_comma & ~commas_group).any()
        doubtful = has_comma & (has_point.any() or not commas_are_decimal)
        doubtful |= points_group & decimal_comma & points_group[has_point].all()
        rewritten = typed.str.replace(",", ".")
    if doubtful.any():
        raise AmbiguousNumberError(doubtful.idxmax())
    return rewritten


def finite_number(name: str, text: str | None) -> float:
    """The number that a program wrote as the value called `name`."""
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{name} is {text!r}, which is not a finite number.")
    return value


def frame_number(name: str, text: str | None) -> float:
    """The same for a frame, which is whole and within the limit."""
    value = finite_number(name, text)
    if not value.is_integer() or abs(value) > MAX_FRAME:
        raise ValueError(
            f"{name} is {text!r}, which is not a whole frame up to the limit of {MAX_FRAME:,}."
        )
    return value
