"""Tables as people save them. Nothing here knows about tracks.

`headers` offers each row near the top of a sheet as a possible header, and the caller takes the one
that has its columns. That one search copes with title rows, separators and sheets.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cellmotility.readers.cells import (
    AmbiguousNumberError,
    as_typed,
    key,
    looks_numeric,
    tidy,
    to_numbers,
)
from cellmotility.readers.errors import located
from cellmotility.readers.sheets import HEADER_ROWS, SAMPLE_ROWS, Sheet, sheets
from cellmotility.tracks.csv_text import File

SHOWN_LETTERS = 40
"""A message quotes at most this much of a cell."""


@dataclass(frozen=True)
class Header:
    """A row that may name a table's columns. Rows count from 1, as in a spreadsheet."""

    sheet: Sheet
    row: int
    cells: list[str]

    @property
    def below(self) -> list[list[str]]:
        """A sample of the rows under the header."""
        return self.sheet.top[self.row : self.row + SAMPLE_ROWS]

    def read(self, text: Collection[int] = (), skip: int = 0) -> pd.DataFrame:
        """The table, indexed by row, with its columns numbered from 0.

        The columns in `text` stay as they were typed. `skip` more rows belong to the header.
        """
        above = self.row + skip
        table = self.sheet.read(above, len(self.cells), text)
        return table.set_axis(pd.RangeIndex(above + 1, above + 1 + len(table)))

    def numbers(self, cells: pd.Series) -> pd.Series:
        """A column of `read` as numbers, with NaN for what is none."""
        if cells.dtype.kind in "iuf":
            return cells
        try:
            return to_numbers(cells, self.sheet.has_decimal_commas(self.row))
        except AmbiguousNumberError as error:
            raise self.error(cells, error.row, str(error)) from None

    def error(self, cells: pd.Series, row: int, problem: str) -> ValueError:
        """What is wrong with one cell of a column of `read`, and where."""
        if pd.isna(cells[row]):
            cell = "an empty or NA cell"
        else:
            cell = repr(as_typed(cells[row])[:SHOWN_LETTERS])
        return ValueError(f"Row {row}, column {self.cells[cells.name]!r}: {cell} {problem}.")


def headers(sheet: Sheet) -> Iterator[Header]:
    """Each row near the top that has several cells, of which most are not numbers."""
    for row, cells in enumerate(sheet.top[:HEADER_ROWS], 1):
        filled = [cell for cell in cells if cell]
        numbers = [cell for cell in filled if looks_numeric(cell)]
        if len(cells) > 1 and len(numbers) < len(filled) / 2:
            yield Header(sheet, row, cells)


def read_table(path: File, required: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """Read a table that somebody typed, such as a sample sheet.

    Returns its cells as stripped text, indexed by row number, and the number of the header's row.
    Empty rows are left out. The `required` columns take their names as they are given here.
    """
    path = Path(path)
    with located(path.name):
        header = _header_with(path, required)
        table = header.read(text=range(len(header.cells)))
    spelling = {key(name): name for name in required}
    table.columns = [spelling.get(key(cell), tidy(cell)) for cell in header.cells]
    table = table.astype(object).fillna("").map(str.strip)
    return table[(table != "").any(axis=1)], header.row


def _header_with(path: Path, required: Sequence[str]) -> Header:
    lacking = list(required)
    for sheet in sheets(path):
        for header in headers(sheet):
            keys = [key(cell) for cell in header.cells]
            absent = [name for name in required if key(name) not in keys]
            lacking = min(lacking, absent, key=len)
            if absent:
                continue
            for name in required:
                if keys.count(key(name)) > 1:
                    raise ValueError(f"Row {header.row} names the column {name} twice.")
            return header
    raise ValueError(f"The table lacks the column {', '.join(lacking)}.")
