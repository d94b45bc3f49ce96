"""Where a table keeps what: its header, the column of each role, and their units."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cellmotility.readers.cells import key, looks_numeric
from cellmotility.readers.columns import (
    CLOCKS,
    Columns,
    Format,
    candidates,
    column_number,
    name_and_unit,
    named,
)
from cellmotility.readers.errors import NoTracksError, ReadError
from cellmotility.readers.formats import TABLE_FORMATS, generic, icy, imaris
from cellmotility.readers.sheets import HEADER_ROWS, Sheet, sheets
from cellmotility.readers.tables import Header, headers

TRACKERS_SHEETS = ("position", "spots", "points", "spotsintracksstatistics")
"""The sheets in which Imaris, TrackMate and MTrackJ keep their points."""

SHOWN_HEADER = 200
"""A message quotes at most this many letters of a header."""


@dataclass(frozen=True)
class Layout:
    """A header, its format, and the columns that could have each role."""

    header: Header
    format: Format
    choices: dict[str, list[int]]

    def lacking(self, columns: Columns) -> list[str]:
        """The columns that are needed or were asked for, but are absent."""
        asked = [role for role, name in columns.items() if name is not None]
        wanted = dict.fromkeys(["track", "x", "y", *asked])
        absent = [role for role in wanted if role not in self.choices]
        names = [repr(columns[role]) if role in asked else role for role in absent]
        if not self.choices.keys() & CLOCKS:
            names.append("frame or time")
        return names

    @property
    def found(self) -> dict[str, int]:
        """The column of each role. `check_choices` makes sure that the others say the same."""
        return {role: positions[0] for role, positions in self.choices.items()}

    def check_choices(self, table: pd.DataFrame) -> None:
        """Refuse two columns for one role, unless one is a plain copy of the other."""
        cells = self.header.cells
        for role, (first, *others) in self.choices.items():
            for other in others:
                if cells[other] != cells[first] or not self._agree(table[first], table[other]):
                    raise ReadError(
                        f"In row {self.header.row}, columns {first + 1} ({cells[first]!r}) and "
                        f"{other + 1} ({cells[other]!r}) could each be {role}. Remove one, or "
                        f'choose by its number, as in columns={{"{role}": {first + 1}}}.',
                        "columns",
                    )

    def _agree(self, first: pd.Series, second: pd.Series) -> bool:
        numbers = self.header.numbers(first).astype(float)
        if numbers.isna().mean() > 0.5:  # a column of text
            return first.equals(second)
        return numbers.equals(self.header.numbers(second).astype(float))

    def units(self) -> tuple[int, dict[str, str]]:
        """How many more rows the header has (TrackMate's has three), and each role's unit."""
        found = self.found
        units = {role: name_and_unit(self.header.cells[found[role]])[1] for role in found}
        more_rows = 0
        for row in self.header.below:
            cells = {role: row[position] for role, position in found.items() if position < len(row)}
            if any(map(looks_numeric, cells.values())):
                break
            more_rows += 1
            if cells.get("x") and cells.get("x") == cells.get("y"):
                bare = {role: cell.strip("()[] -") for role, cell in cells.items()}
                units |= {role: unit for role, unit in bare.items() if unit}
        return more_rows, units


def find_layout(path: Path, sheet_name: str | None, columns: Columns) -> Layout:
    """The first header that has a track, a time and coordinates. Several sheets are an error."""
    fitting: list[Layout] = []
    failing: list[Layout] = []
    for sheet in sheets(path, sheet_name, TRACKERS_SHEETS):
        for header in _possible_headers(icy.flattened(sheet), columns):
            layout = _recognise(header, columns)
            if layout.lacking(columns):
                failing.append(layout)
            elif not sheet.name or key(sheet.name) in TRACKERS_SHEETS:
                return layout
            else:
                fitting.append(layout)
                break
    if len(fitting) > 1:
        names = [layout.header.sheet.name for layout in fitting]
        raise ReadError(
            f'The sheets {", ".join(names)} all hold tracks: choose one, as in sheet="{names[0]}".',
            "sheet",
        )
    if not fitting:
        raise _no_tracks(failing, columns)
    return fitting[0]


def _possible_headers(sheet: Sheet, columns: Columns) -> Iterator[Header]:
    """The rows that may be the header. If x and y are given by number, there need be none."""
    x_number = column_number(columns.get("x"))
    y_number = column_number(columns.get("y"))
    if not (x_number and y_number):
        yield from headers(sheet)
        return
    for above, cells in enumerate(sheet.top[:HEADER_ROWS]):
        if len(cells) < max(x_number, y_number):
            continue
        if looks_numeric(cells[x_number - 1]) and looks_numeric(cells[y_number - 1]):
            width = len(cells)
            for header in headers(sheet):
                fits = header.row <= above and len(header.cells) >= width
                if fits and header.cells[x_number - 1] and header.cells[y_number - 1]:
                    yield header
            yield Header(sheet, above, [f"column {number + 1}" for number in range(width)])
            return


def _recognise(header: Header, columns: Columns) -> Layout:
    cells = header.cells
    form = next(form for form in TABLE_FORMATS if form.matches(cells))
    choices = {role: form.best_columns(cells, role) for role in form.columns}
    if form is generic.GENERIC and not (choices["frame"] or choices["time"]):
        choices["frame"] = candidates(cells, ["slice"])  # beside a time, a slice would be z
    if form.name == imaris.NAME and any(key(cells[each]) == "time" for each in choices["frame"]):
        choices["time"] = []  # Imaris's own Time is the frame, so a second is somebody's addition
    if columns.get("time") is not None:
        choices["frame"] = []

    chosen = {role: [] if name is None else named(cells, name) for role, name in columns.items()}
    taken = {position for positions in chosen.values() for position in positions}
    for role, positions in choices.items():
        choices[role] = [position for position in positions if position not in taken]
    choices |= chosen
    if choices.get("frame") and len(choices.get("time", [])) > 1:
        choices["time"] = []  # times would only give the interval, which the user can give
    return Layout(header, form, {role: each for role, each in choices.items() if each})


def _no_tracks(failing: list[Layout], columns: Columns) -> ReadError:
    """The error for a file with no usable header, which speaks of the header that came nearest."""
    if not failing:
        return NoTracksError(
            "No row names any columns, such as track, frame, x, y. Give their numbers from 1, as "
            'in columns={"track": 1, "frame": 2, "x": 3, "y": 4}.',
            "columns",
        )
    nearest = min(
        failing, key=lambda each: (each.format is generic.GENERIC, len(each.lacking(columns)))
    )
    header = nearest.header
    has_coordinates = nearest.choices.keys() & {"x", "y"}
    kind = ReadError if has_coordinates else NoTracksError
    return kind(
        f"The file holds no tracks that can be read: this {nearest.format.name} table has no "
        f"column for {', '.join(nearest.lacking(columns))}. Row {header.row} has "
        f"{', '.join(header.cells)[:SHOWN_HEADER]!r}. {nearest.format.advise(header.cells)}",
        "columns",
    )
