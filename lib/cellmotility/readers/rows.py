"""Which rows of a table are tracked points. The others are counted, or else are an error."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.readers.columns import AXES, CLOCKS
from cellmotility.readers.formats import own_csv
from cellmotility.readers.identifiers import track_ids
from cellmotility.readers.layout import Layout
from cellmotility.readers.tables import Header

FALSE = ("", "false", "no", "falsch", "faux", "falso")
"""What a flag that is not set may say, other than 0."""


@dataclass(frozen=True)
class Rows:
    """The rows that are points: their cells, each role's numbers, and their tracks."""

    table: pd.DataFrame
    numbers: dict[str, np.ndarray]
    track: np.ndarray
    ids: np.ndarray


def tracked_rows(layout: Layout, table: pd.DataFrame, notes: list[str]) -> Rows:
    """Keep the rows that have a track, a time and a position, and note what is left out."""
    header = layout.header
    found = layout.found
    _check_width(header, table)
    numbers = {
        role: header.numbers(table[found[role]]).to_numpy() for role in _numeric(layout, table)
    }
    is_own = layout.format is own_csv.FORMAT
    track, ids = track_ids(table[found["track"]], verbatim=is_own)
    tracked = track >= 0
    if is_own:
        tracked &= ~own_csv.summary_rows(track, ids, header.numbers(table[found["version"]]))

    keep = tracked.copy()
    for values in numbers.values():
        keep &= np.isfinite(values)
    if not keep.all():
        odd_numbers = pd.DataFrame(numbers, table.index)[~keep]
        for kind, rows in _sort_odd_rows(layout, table[~keep], odd_numbers, tracked[~keep]).items():
            _note(notes, kind, rows)
    for kind, marked in _marked_rows(found, table).items():
        _note(notes, kind, marked & keep)
        keep &= ~marked.to_numpy()

    if not keep.any():
        advice = layout.format.advise(header.cells)
        raise ValueError(f"The file holds no tracks: no row has a track and a position. {advice}")
    if not keep.all():
        table = table[keep]
        numbers = {role: values[keep] for role, values in numbers.items()}
        track, ids = track_ids(table[found["track"]], verbatim=is_own)
    return Rows(table, numbers, track, ids)


def _numeric(layout: Layout, table: pd.DataFrame) -> list[str]:
    """The roles in which every point needs a number."""
    found = layout.found
    roles = [role for role in (*AXES, *CLOCKS) if role in found]
    if "z" in found and table[found["z"]].isna().all():
        roles.remove("z")
    if "time" in found:
        # MTrackJ's times are all 0 in a movie with no frame interval.
        is_unset = "order" in found and table[found["time"]].dropna().eq(0).all()
        if "frame" in found or is_unset:
            roles.remove("time")
    return roles


def _check_width(header: Header, table: pd.DataFrame) -> None:
    """Refuse rows that are all shorter than the header: any of its names may be the spare one."""
    last = max(position for position, cell in enumerate(header.cells) if cell)
    widths = [len(row) for row in header.below if any(row)]
    if widths and max(widths) <= last and table[last].isna().all():
        raise ValueError(
            f"Every row is shorter than the header: row {header.row} has {last + 1} names, but "
            f"the rows have {max(widths)} cells. Remove the name that has no column."
        )


def _sort_odd_rows(
    layout: Layout, odd: pd.DataFrame, numbers: pd.DataFrame, tracked: np.ndarray
) -> dict[str, pd.Series]:
    """The rows that are no points, by their kind. A row of no harmless kind is an error."""
    header = layout.header
    cells = pd.DataFrame({role: odd[layout.found[role]] for role in numbers})
    repeats_header = cells["x"] == header.cells[layout.found["x"]]
    if repeats_header.any():
        problem = "starts a second table: save each on its own"
        raise header.error(odd[layout.found["x"]], repeats_header.idxmax(), problem)

    is_text = numbers.isna().all(axis=1)
    untracked = ~is_text & ~tracked
    empty = cells.isna() & numbers.columns.isin(AXES)
    usable = np.isfinite(numbers)
    if "frame" in numbers or "time" in numbers:  # otherwise a gap would close unnoticed
        usable |= empty
    unplaced = ~is_text & tracked & usable.all(axis=1)
    wrong = ~(is_text | untracked | unplaced)
    if wrong.any():
        row = wrong.idxmax()
        role = usable.loc[row].idxmin()
        raise header.error(odd[layout.found[role]], row, "is not a finite number")
    return {
        "untracked spots": untracked,
        "rows with no position": unplaced,
        "rows of text": is_text & cells.notna().any(axis=1),
    }


def _marked_rows(found: dict[str, int], table: pd.DataFrame) -> dict[str, pd.Series]:
    """The rows that the tracker itself marks as not to be measured, by their kind."""
    marked = {}
    if "visible" in found:
        cells = table[found["visible"]]
        marked["spots of hidden tracks"] = cells.notna() & ~_is_set(cells)
    if "dummy" in found:
        marked["points that the tracker made up to bridge gaps"] = _is_set(table[found["dummy"]])
    return marked


def _is_set(flags: pd.Series) -> pd.Series:
    true = [value for value in flags.dropna().unique() if _is_true(value)]
    return flags.isin(true)


def _is_true(flag: object) -> bool:
    text = str(flag).strip().lower().replace(",", ".")
    return text not in FALSE and pd.to_numeric(text, errors="coerce") != 0


def _note(notes: list[str], kind: str, rows: pd.Series) -> None:
    if rows.any():
        notes.append(f"left out {rows.sum():,} {kind}, the first in row {rows.idxmax()}")
