"""Where a table keeps what: its header, the column of each role, their units, and its labels."""

from collections.abc import Sequence
from pathlib import Path

from cellmotility.readers import formats, tables
from cellmotility.readers.errors import NoTracksError, ReadError
from cellmotility.readers.formats import OWN, Columns, Format, name_and_unit
from cellmotility.readers.tables import Header, key
from cellmotility.tracks.csv_text import unescape

CLOCKS = ("frame", "time", "order")


def find_table(
    path: Path, sheet: str | None, columns: Columns
) -> tuple[Header, Format, dict[str, int]]:
    """The first header that has a track, a time and coordinates, and each role's column."""
    fits: dict[str, tuple[Header, Format, dict[str, list[int]]]] = {}
    nearest = None
    for header in tables.headers(path, sheet, formats.SHEETS):
        if header.sheet in fits:
            continue
        form, found = formats.recognise(header.cells, columns)
        wanted = dict.fromkeys(["track", "x", "y", *filter(columns.get, columns)])
        lacking = [repr(columns[r]) if columns.get(r) else r for r in wanted if r not in found]
        lacking += [] if found.keys() & CLOCKS else ["frame or time"]
        final = not header.sheet or key(header.sheet) in formats.SHEETS
        if not lacking:
            fits[header.sheet] = header, form, found
            if final:
                break
        rank = (form is formats.GENERIC, len(lacking))
        if nearest is None or rank < nearest[0]:
            nearest = rank, header, form, lacking, bool(found.keys() & {"x", "y"})
    if len(fits) > 1:
        raise ReadError(
            f"The sheets {', '.join(fits)} all hold tracks: choose one with sheet=.", "sheet"
        )
    if not fits:
        if nearest is None:
            raise NoTracksError("No row names any columns, such as track, frame, x, y.")
        _, header, form, lacking, has_coordinates = nearest
        raise (ReadError if has_coordinates else NoTracksError)(
            f"The file holds no tracks that can be read: this {form.name} table has no column for "
            f"{', '.join(lacking)}. Row {header.row} has {', '.join(header.cells)[:200]!r}. "
            f"{form.advice}",
            "columns",
        )
    ((header, form, found),) = fits.values()
    if "frame" in found and len(found.get("time", ())) > 1:
        del found["time"]
    for role, positions in found.items():
        if len(positions) > 1:
            names = " and ".join(f"{i + 1} ({header.cells[i]!r})" for i in positions)
            raise ReadError(
                f"In row {header.row}, columns {names} could each be {role}. "
                f'Rename one, or choose with columns={{"{role}": ...}}.',
                "columns",
            )
    return header, form, {role: positions[0] for role, positions in found.items()}


def find_units(header: Header, found: dict[str, int]) -> tuple[int, dict[str, str]]:
    """How many more rows the header has (TrackMate's has three), and each role's unit."""
    units = {role: name_and_unit(header.cells[position])[1] for role, position in found.items()}
    skip = 0
    for row in header.below:
        below = {role: row[position] for role, position in found.items() if position < len(row)}
        if any(map(tables.is_number, below.values())):
            break
        skip += 1
        if below.get("x") and below.get("x") == below.get("y"):
            bare = {role: cell.strip("()[] -") for role, cell in below.items()}
            units |= {role: unit for role, unit in bare.items() if unit}
    return skip, units


def label_columns(
    header: Header, form: Format, found: dict[str, int], labels: Sequence[str]
) -> dict[str, int]:
    usual: Sequence[int] = range(len(header.cells))
    if form is not OWN:
        usual = formats.candidates(header.cells, formats.LABELS)
    named = {
        unescape(header.cells[position]): position
        for position in usual
        if position not in found.values() and header.cells[position]
    }
    for label in labels:
        if not (positions := formats.named(header.cells, label)):
            raise ValueError(f"Row {header.row} has no column {label!r} to keep as a label.")
        named = {name: i for name, i in named.items() if i != positions[0]} | {label: positions[0]}
    return named
