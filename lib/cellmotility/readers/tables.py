"""Tables as people save them, in text files and workbooks. Nothing here knows about tracks.

`headers` offers each row near the top of a file as a possible header, and the caller takes the one
that has its columns. That one search copes with title rows, separators and sheets.
"""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from cellmotility.tracks.csv_text import File, is_number

MAX_TEXT_BYTES = 8 * 2**30
MAX_WORKBOOK_BYTES = 2**28
HEADER_ROWS = 200
"""A header is looked for this far down."""

MISSING = ["", "NA", "N/A", "#N/A", "NaN", "None", "NULL", "na", "n/a", "nan", "none", "null"]
_THOUSANDS = r"[-+]?[1-9]\d?,\d{3}"


def key(name: str) -> str:
    """A name without its case, spacing and punctuation, or what became of the ° in n°."""
    return re.sub(r"(?<=n)[^ -~]+$|[\W_]", "", name.casefold())


def open_text(path: Path) -> TextIO:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"The file is over the limit of {MAX_TEXT_BYTES >> 30} GiB: split it.")
    return path.open(encoding="utf-8-sig", errors="replace")


@dataclass(frozen=True)
class Header:
    """A row that may name a table's columns. Rows count from 1, as in a spreadsheet."""

    path: Path
    row: int
    cells: list[str]
    below: list[list[str]]
    separator: str = ""
    spaced: bool = False
    sheet: str = ""
    grid: Sequence[Sequence[Any]] = ()

    def read(
        self, columns: Collection[int], text: Collection[int] = (), skip: int = 0
    ) -> pd.DataFrame:
        """Some columns, indexed by row. Empty cells are NaN, and `text` columns stay as typed."""
        first = self.row + skip
        missing = {column: [""] if column in text else MISSING for column in columns}
        if self.sheet:
            table = pd.DataFrame(self.grid[first:], columns=range(len(self.cells)), dtype=object)
            table = table[list(columns)].mask(table.isin(missing)).infer_objects()
            for column in text:
                table[column] = table[column].map(_as_typed, na_action="ignore")
        else:
            table = self._parse(first, missing, text)
        return table.set_axis(pd.RangeIndex(first + 1, first + 1 + len(table)))

    def _parse(
        self, first: int, missing: dict[int, list[str]], text: Collection[int], spare: int = 0
    ) -> pd.DataFrame:
        """`spare` columns take what stands to the right of the header, if anything does."""
        width = len(self.cells)
        sample = [row[column] for row in self.below for column in missing if column < len(row)]
        commas = self.separator == ";" and any("," in cell for cell in filter(is_number, sample))
        # One byte of each unwanted cell costs less than `usecols`, which also hides overlong rows.
        kinds = {column: "S1" for column in range(width + spare) if column not in (*missing, width)}
        try:
            with open_text(self.path) as file, warnings.catch_warnings():
                list(islice(_records(iter(file.readline, ""), self.separator), first))
                # pandas spreads a path over cores, but its `skiprows` is slow and miscounts.
                simple = first == 1 and not spare and file.newlines in ("\n", "\r\n")
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # see `numbers`
                warnings.simplefilter("error", pd.errors.ParserWarning)
                table = pd.read_csv(
                    self.path if simple else file,
                    sep=self.separator,
                    decimal="," if commas else ".",
                    header=0 if simple else None,
                    names=range(width + spare),
                    dtype=kinds | dict.fromkeys(text, str),
                    na_values=missing,
                    keep_default_na=False,
                    index_col=False,
                    skip_blank_lines=False,
                    skipinitialspace=self.spaced,
                    compression=None,
                    encoding="utf-8-sig",
                    encoding_errors="replace",
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            if not spare:
                return self._parse(first, missing, text, spare=100)
            raise ValueError(f"The table is truncated or damaged ({str(error).strip()}).") from None
        if spare and (extra := pd.to_numeric(table[width], errors="coerce").notna()).any():
            raise ValueError(
                f"Row {first + 1 + extra.argmax()} has more cells than the header has names. "
                "Name every column; with decimal commas, separate cells by semicolons."
            )
        self._check_whole(first + len(table), numeric=len(text) < len(missing))
        return table[list(missing)]

    def _check_whole(self, rows: int, numeric: bool) -> None:
        """Refuse the damage that pandas would read past, losing rows without a word."""
        quoted, tail = False, b""
        with self.path.open("rb") as file:
            while chunk := file.read(2**18):
                if b"\0" in chunk:
                    raise ValueError("The file is damaged: it turns from text to binary.")
                quoted, tail = quoted or b'"' in chunk, tail[-(2**13) :] + chunk[-(2**13) :]
        lines = re.split(r"\r\n?|\n", tail.decode(errors="replace"))[1:][-20:] or [""]
        *before, last = (line.split(self.separator) for line in lines)  # `last` has no line end
        narrowest = min((len(cells) for cells in before if len(cells) > 1), default=0)
        if numeric and len(last) < narrowest and any(map(is_number, last)):
            raise ValueError(f"Row {rows} stops short: the file is truncated.")
        with open_text(self.path) as text:
            if not quoted or sum(1 for _ in text) == rows:
                return
            text.seek(0)
            for row, cells in enumerate(_records(text, self.separator), 1):
                inside = [line for cell in cells for line in cell.split("\n")[1:]]
                if any(line.count(self.separator) >= len(self.cells) - 1 > 2 for line in inside):
                    raise ValueError(f"Row {row} opens a quotation mark that swallows later rows.")

    def numbers(self, cells: pd.Series) -> pd.Series:
        """A column of `read` as numbers, with NaN for what is none."""
        if cells.dtype.kind in "if":
            return cells
        typed = cells[[isinstance(cell, str) for cell in cells]].astype(str).str.strip()
        typed = typed.str.replace("−", "-")
        commas = typed[typed.str.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?")]
        if len(commas) and (
            typed.str.fullmatch(r"[-+]?[\d,]*\.\d+").any()
            or (self.separator != ";" and commas.str.fullmatch(_THOUSANDS).all())
        ):
            problem = "may have a decimal comma or a thousands separator: write 1234.5 throughout"
            raise self.error(commas, commas.index[0], problem)
        typed = typed.mask(typed.index.isin(commas.index), typed.str.replace(",", "."))
        cells = pd.concat([cells.drop(typed.index).astype(str), typed]).reindex(cells.index)
        return pd.to_numeric(cells, errors="coerce").astype(float)

    def error(self, cells: pd.Series, row: int, problem: str) -> ValueError:
        """What is wrong with one cell of a column of `read`, and where."""
        cell = "an empty or NA cell" if pd.isna(cells[row]) else repr(_as_typed(cells[row])[:40])
        return ValueError(f"Row {row}, column {self.cells[cells.name]!r}: {cell} {problem}.")


def _records(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error:
        raise ValueError("A cell runs on and on: a quotation mark is not closed.") from None


def _as_typed(cell: Any) -> str:
    """A workbook holds 3 as 3.0."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _offer(path: Path, rows: Iterable[Sequence[Any]], **where: Any) -> Iterator[Header]:
    top = list(islice(rows, HEADER_ROWS + 20))
    for number, row in enumerate(top[:HEADER_ROWS], 1):
        cells = list(map(_as_typed, row))
        if len(cells) > 1 and sum(map(is_number, cells)) < sum(map(bool, cells)) / 2:
            below = [list(map(_as_typed, row)) for row in top[number : number + 20]]
            yield Header(path, number, cells, below, **where)


def headers(path: Path, sheet: str | None = None, prefer: Collection[str] = ()) -> Iterator[Header]:
    """Each possible header: under every separator, or in every sheet, `prefer`red ones first."""
    with path.open("rb") as file:
        is_workbook = file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
    if is_workbook:
        yield from _workbook_headers(path, sheet, prefer)
        return
    with open_text(path) as text:
        head = text.read(2**17)  # the longest cell that `csv` takes
    if not head.strip():
        raise ValueError("The file is empty.")
    if "\0" in head:
        raise ValueError('The file is binary or UTF-16. Save the table as "CSV UTF-8" or .xlsx.')
    for separator in ",;\t| ":
        rows = _records(io.StringIO(head), separator)
        spaced = separator == " " or f"{separator} " in head
        yield from _offer(path, rows, separator=separator, spaced=spaced)


def _workbook_headers(path: Path, sheet: str | None, prefer: Collection[str]) -> Iterator[Header]:
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise ValueError(f"The workbook is over the limit of {MAX_WORKBOOK_BYTES >> 20} MiB.")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        names = sorted(book.sheet_names, key=lambda name: key(name) not in prefer)
        if sheet is not None:
            names = [name for name in names if name == sheet] or [
                name for name in names if key(name) == key(str(sheet))
            ]
            if not names:
                raise ValueError(f"No sheet is called {sheet!r}. There are: {book.sheet_names}.")
        for name in names:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                grid = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            yield from _offer(path, grid, sheet=name, grid=grid)
    except CalamineError as error:
        raise ValueError(f"The file is no workbook, or a truncated one ({error}).") from error


def read_table(path: File, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """The named columns of a typed table, as stripped text, indexed by row number.

    Empty rows are left out. Empty cells, and all of an `optional` column that is absent, are "".
    """
    path, lacking = Path(path), list(required)
    try:
        for header in headers(path):
            keys = [key(cell) for cell in header.cells]
            absent = [name for name in required if key(name) not in keys]
            if not absent:
                break
            lacking = min(lacking, absent, key=len)
        else:
            raise ValueError(f"The table lacks the column {', '.join(lacking)}.")
        names = [*required, *optional]
        if twice := [name for name in names if keys.count(key(name)) > 1]:
            raise ValueError(f"Row {header.row} names the column {twice[0]} twice.")
        found = {keys.index(key(name)): name for name in names if key(name) in keys}
        table = header.read(found, text=found).rename(columns=found)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    table = table.reindex(columns=names).astype(object).fillna("").map(str.strip)
    return table[(table != "").any(axis=1)]
