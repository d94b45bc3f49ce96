"""The table of Icy's Track Manager, in pixels, slices and frames.

Each track is a block: a row "track #" with its number, a header, and the points. A `virtual`
point is one that Icy predicted where it detected nothing.
"""

from itertools import pairwise
from typing import Any

from cellmotility.readers.cells import as_typed, key, tidy
from cellmotility.readers.columns import Format, axis_names
from cellmotility.readers.sheets import Grid, Sheet
from cellmotility.tracks.csv_text import is_number

FORMAT = Format(
    name="Icy",
    signs=[["Icy track", "t", "x", "y"]],
    columns={"track": ["Icy track"], "frame": ["t"], **axis_names("{x}"), "dummy": ["virtual"]},
    advice="In Icy's Track Manager, use the processor Export tracks to XLS.",
)


def flattened(sheet: Sheet) -> Sheet:
    """Icy's blocks as one table with a column of tracks, row for row. Any other sheet stays."""
    top = [row for row in sheet.top if any(row)]
    if not any(_track_number(row) and _is_header(below) for row, below in pairwise(top)):
        return sheet
    rows: list[list[Any]] = []
    numbers_seen: set[str] = set()
    group = 1
    track = ""
    has_header = False
    header_is_due = False
    for row in sheet.rows():
        cells = [as_typed(cell) for cell in row]
        if number := _track_number(cells):
            if number in numbers_seen:  # each group of tracks counts from 0 again
                group += 1
                numbers_seen.clear()
            numbers_seen.add(number)
            track = number if group == 1 else f"{group}:{number}"
            rows.append([])
            header_is_due = True
        elif _is_header(cells):
            if not header_is_due:
                raise ValueError(
                    f'Row {len(rows) + 1} starts a track, but has no "track #" above it.'
                )
            header_is_due = False
            rows.append([] if has_header else ["Icy track", *cells])
            has_header = True
        else:
            rows.append([track if any(cells) else "", *cells])
    width = max(map(len, rows))
    return Grid(sheet.name, [row + [""] * (width - len(row)) for row in rows])


def _track_number(cells: list[str]) -> str:
    """The number in a row that starts a track, or "" for any other row."""
    if not any(tidy(cell).lower() in ("track #", "track#") for cell in cells):
        return ""
    return next(filter(is_number, cells), "")


def _is_header(cells: list[str]) -> bool:
    return {"t", "x", "y"} <= {key(cell) for cell in cells}
