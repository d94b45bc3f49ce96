"""Writing a CSV file in which a spreadsheet keeps text as text."""

import re
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

File = str | PathLike[str]

_FORMULA = r"'*\s*[-=+@]|'*[\t\r]"  # what a spreadsheet would run, and our own escape of it
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def escape(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula, behind an apostrophe."""
    runs = isinstance(cell, str) and re.match(_FORMULA, cell) and not is_number(cell)
    return f"'{cell}" if runs else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell) else cell


def write_csv(
    table: pd.DataFrame, path: File, encoding: str = "utf-8-sig", float_format: str | None = None
) -> None:
    """A CSV, without the index, in which a spreadsheet keeps text as text and µ as µ."""
    safe = table.rename(columns=escape)
    for position, kind in enumerate(table.dtypes):
        if kind.kind == "O":
            codes, values = pd.factorize(table.iloc[:, position])
            safe.isetitem(position, np.array([*map(escape, values), ""], dtype=object)[codes])
    safe.to_csv(
        path, index=False, encoding=encoding, float_format=float_format, lineterminator="\n"
    )
