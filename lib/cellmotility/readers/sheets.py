"""Grids of cells, in text files and workbooks. Nothing here knows which row is the header."""

import csv
import io
import re
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from cellmotility.readers.cells import MISSING, as_typed, key, looks_numeric
from cellmotility.readers.errors import ReadError
from cellmotility.readers.text import read_utf8

MAX_WORKBOOK_BYTES = 2**28
HEADER_ROWS = 200
"""A header is looked for this far down."""

SAMPLE_ROWS = 20
"""This many rows under a header show what its columns hold."""

SPARE_COLUMNS = 100
"""Notes may stand this far to the right of the header."""

START_BYTES = 2**16
"""This much of a table shows whether spaces follow its separators, which slows the parser."""

SEPARATORS = ",;\t| "
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods, and the older .xls


class Sheet(ABC):
    """A sheet of a workbook, or a text file under one separator."""

    name: str

    @abstractmethod
    def rows(self) -> Iterator[Sequence[Any]]:
        """Every row's cells."""

    @abstractmethod
    def read(self, skip: int, width: int, text: Collection[int]) -> pd.DataFrame:
        """The rows after the first `skip`. Empty cells are NaN, and `text` columns stay text."""

    def has_decimal_commas(self, skip: int) -> bool:
        """Whether the rows after the first `skip` show a comma to be the decimal mark."""
        return False

    @cached_property
    def top(self) -> list[list[str]]:
        """The first rows as text: enough for any header and a sample of what is under it."""
        rows = islice(self.rows(), HEADER_ROWS + SAMPLE_ROWS)
        return [[as_typed(cell) for cell in row] for row in rows]


@dataclass
class Grid(Sheet):
    """A sheet whose cells are in memory, in rows of equal length."""

    name: str
    cells: Sequence[Sequence[Any]]

    def rows(self) -> Iterator[Sequence[Any]]:
        return iter(self.cells)

    def read(self, skip: int, width: int, text: Collection[int]) -> pd.DataFrame:
        table = pd.DataFrame(self.cells[skip:], columns=range(width), dtype=object)
        table = table.mask(table.isin(_missing_cells(width, text))).infer_objects()
        for column in text:
            table[column] = table[column].map(as_typed, na_action="ignore")
        return table


@dataclass
class DelimitedText(Sheet):
    """A text file, taken to have this separator between its cells."""

    utf8: bytes
    separator: str
    name: str = ""

    def rows(self) -> Iterator[list[str]]:
        return self._records(map(bytes.decode, io.BytesIO(self.utf8)))

    def _records(self, lines: Iterator[str]) -> Iterator[list[str]]:
        try:
            yield from csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        except csv.Error:
            raise ValueError("A cell runs on and on: a quotation mark is not closed.") from None

    def has_decimal_commas(self, skip: int) -> bool:
        rows = self.top[skip : skip + SAMPLE_ROWS]
        sample = [cell for row in rows for cell in row if looks_numeric(cell)]
        with_commas = [cell for cell in sample if cell.rfind(",") > cell.rfind(".")]
        with_points = [cell for cell in sample if cell.rfind(".") > cell.rfind(",")]
        could_all_be_thousands = all(re.search(r",\d{3}$", cell) for cell in with_commas)
        is_clear = self.separator == ";" or not could_all_be_thousands
        return is_clear and len(with_commas) > len(with_points)

    def read(self, skip: int, width: int, text: Collection[int]) -> pd.DataFrame:
        try:
            table = self._parse(skip, width, text)
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            table = self._parse_with_notes(skip, width, text)
        if len(text) < width:
            self._check_last_row(skip + len(table))
        self._check_quotes(skip + len(table), width)
        return table

    def _parse(self, skip: int, width: int, text: Collection[int]) -> pd.DataFrame:
        body = memoryview(self.utf8)[self._start_of_row(skip) :]
        start = bytes(body[:START_BYTES])
        # pandas parses in threads only what it opens itself.
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            file = Path(folder) / "rows.csv"
            file.write_bytes(body)
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # `to_numbers` sees to it
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                file,
                sep=self.separator,
                decimal="," if self.separator != "," and self.has_decimal_commas(skip) else ".",
                names=range(width),
                dtype=dict.fromkeys(self._repeated_words(skip), "category")
                | dict.fromkeys(text, str),
                na_values=_missing_cells(width, text),
                keep_default_na=False,
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=f"{self.separator} ".encode() in start or self.separator == " ",
            )

    def _repeated_words(self, skip: int) -> list[int]:
        """The columns that start with one word over and over, which need be stored only once."""
        columns = zip(*self.top[skip : skip + SAMPLE_ROWS], strict=False)
        return [
            position
            for position, cells in enumerate(columns)
            if len(cells) == SAMPLE_ROWS
            and len(set(cells)) == 1
            and cells[0].isalpha()
            and cells[0] not in MISSING
        ]

    def _start_of_row(self, skip: int) -> int:
        """Where the text goes on after `skip` rows, in which a quoted cell may span lines."""
        file = io.BytesIO(self.utf8)
        list(islice(self._records(map(bytes.decode, file)), skip))
        return file.tell()

    def _parse_with_notes(self, skip: int, width: int, text: Collection[int]) -> pd.DataFrame:
        """Read past text to the right of the header. A number there means that cells shifted."""
        try:
            table = self._parse(skip, width + SPARE_COLUMNS, text)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise ValueError(f"The table is truncated or damaged ({str(error).strip()}).") from None
        spilled = pd.to_numeric(table[width], errors="coerce").notna()
        if spilled.any():
            raise ValueError(
                f"Row {skip + 1 + spilled.argmax()} has more cells than the header has names. "
                "Name every column; with decimal commas, separate cells by semicolons."
            )
        return table.iloc[:, :width]

    def _check_last_row(self, row_count: int) -> None:
        """Refuse a last row that has no line end and fewer cells than those before it."""
        if self.utf8.endswith(b"\n"):
            return
        lines = self.utf8.rsplit(b"\n", SAMPLE_ROWS)[1:] or [b""]
        *before, last = (next(self._records(iter([line.decode()])), []) for line in lines)
        narrowest = min((len(cells) for cells in before if len(cells) > 1), default=0)
        if len(last) < narrowest and any(map(looks_numeric, last)):
            raise ValueError(f"Row {row_count} stops short: the file is truncated.")

    def _check_quotes(self, row_count: int, width: int) -> None:
        """Refuse a stray quotation mark, which makes whole rows part of one cell."""
        if b'"' not in self.utf8:
            return
        line_count = self.utf8.count(b"\n", 0, -1) + 1
        if line_count == row_count:
            return
        separators_in_a_row = max(width - 1, 2)  # a note may well hold one comma
        for row, cells in enumerate(self.rows(), 1):
            inner_lines = [line for cell in cells for line in cell.split("\n")[1:]]
            if any(line.count(self.separator) >= separators_in_a_row for line in inner_lines):
                raise ValueError(f"Row {row} opens a quotation mark that swallows later rows.")


def _missing_cells(width: int, text: Collection[int]) -> dict[int, list[str]]:
    """What counts as empty in each column. As text, "NA" and "None" may be somebody's names."""
    return {column: [""] if column in text else MISSING for column in range(width)}


def sheets(path: Path, name: str | None = None, prefer: Collection[str] = ()) -> Iterator[Sheet]:
    """A text file under each separator, or a workbook's sheets with the `prefer`red ones first."""
    if is_workbook(path):
        yield from _workbook_sheets(path, name, prefer)
        return
    utf8 = read_utf8(path)
    if not utf8 or utf8.isspace():
        raise ValueError("The file is empty.")
    for separator in SEPARATORS:
        yield DelimitedText(utf8, separator)


def is_workbook(path: Path) -> bool:
    """Whether a file is a workbook. Fiji's `.xls` files are not: they are text."""
    with path.open("rb") as file:
        return file.peek().startswith(WORKBOOK_MARKS)


def _workbook_sheets(path: Path, wanted: str | None, prefer: Collection[str]) -> Iterator[Sheet]:
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise ValueError(f"The workbook is over the limit of {MAX_WORKBOOK_BYTES // 2**20} MiB.")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        names = sorted(book.sheet_names, key=lambda name: key(name) not in prefer)
        if wanted in names:
            names = [str(wanted)]
        elif wanted is not None:
            names = [name for name in names if key(name) == key(str(wanted))]
        if not names:
            message = f"No sheet is called {wanted!r}. There are: {', '.join(book.sheet_names)}."
            raise ReadError(message, "sheet")
        for name in names:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                cells = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            yield Grid(name, cells)
    except CalamineError as error:
        raise ValueError(f"The file is no workbook, or a truncated one ({error}).") from error
