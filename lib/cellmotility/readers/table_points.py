"""The points of a table in any of the `TABLE_FORMATS`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cellmotility.readers import clock, identifiers
from cellmotility.readers.clock import Stated
from cellmotility.readers.columns import AXES, CLOCKS, ROLES, Cells, candidates, named
from cellmotility.readers.errors import ReadError
from cellmotility.readers.formats import generic, own_csv
from cellmotility.readers.layout import Layout, find_layout
from cellmotility.readers.movie_evidence import Observations
from cellmotility.readers.movies import Movies, find_movies
from cellmotility.readers.points import Options, Points, is_constant
from cellmotility.readers.rows import Rows, tracked_rows
from cellmotility.readers.tables import SHOWN_LETTERS, Header
from cellmotility.tracks.csv_text import unescape
from cellmotility.tracks.units import length_scale, time_scale
from cellmotility.tracks.validation import MAX_FRAME

USUAL_LABELS = (
    *("condition", "treatment", "genotype", "mouse", "replicate", "experiment", "well", "movie"),
    *("file", "filename", "source", "Original Image Name", "Original Component Name", "CID"),
)
"""Columns that are kept as labels unasked. CID is MTrackJ's cluster."""

MEASUREMENT_ROWS = 20_000
MEASUREMENT_SHARE = 0.75
"""A column in which this share of the first rows all differ is a measurement, not a group."""


def table_points(path: Path, options: Options) -> Points:
    """Read the table in a text file or a workbook."""
    layout = find_layout(path, options.sheet, options.columns)
    header = layout.header
    form = layout.format
    found = layout.found
    more_rows, units = layout.units()
    labels = _label_columns(layout, options.labels)
    table = _read(layout, list(labels.values()), more_rows)
    layout.check_choices(table)

    notes = [_format_note(layout)]
    rows = tracked_rows(layout, table, notes)
    cells = {role: rows.table[position] for role, position in found.items()}
    groups = _group_columns(layout, rows.table, labels)
    axes = [axis for axis in AXES if axis in rows.numbers]
    coordinates = [rows.numbers[axis] for axis in axes]
    when = next(rows.numbers[role] for role in CLOCKS if role in rows.numbers)
    given = _column_name(header, found["movie"]) if "movie" in found else None
    observed = Observations(rows.track, when, coordinates)
    movies = find_movies(observed, rows.ids, groups, given, options, notes)
    _check_tracked(layout, movies, nothing_left_out=len(rows.table) == len(table))

    frames, interval = _frames(layout, rows, movies.track, units.get("time", ""), options, notes)
    shared_unit = "" if all(units[axis] for axis in axes) else _unit_column(header, cells)
    points = Points(
        format=form.name,
        track=movies.track,
        ids=movies.ids,
        frames=frames,
        axes=coordinates,
        units=[units[axis] or shared_unit for axis in axes],
        interval=interval,
        notes=notes,
        labels=_steady_labels(groups, [*labels, *movies.columns], movies, notes),
        movies=movies.names,
    )
    if form.finish:
        form.finish(header, cells, points)
    return points


def _format_note(layout: Layout) -> str:
    header = layout.header
    found = layout.found
    where = f", sheet {header.sheet.name!r}" if header.sheet.name else ""
    used = [header.cells[found[role]] for role in (*ROLES, "order") if role in found]
    return f"format: {layout.format.name} table{where}, columns {', '.join(used)}"


def _column_name(header: Header, position: int) -> str:
    """A name that finds this column and no other."""
    name = header.cells[position]
    if name and header.cells.index(name) == position:
        return unescape(name)
    return f"column {position + 1}"


def _label_columns(layout: Layout, asked: Sequence[str]) -> dict[str, int]:
    """The position of each column that is kept as a label, by the label's name."""
    header = layout.header
    found = layout.found
    if layout.format is own_csv.FORMAT:
        usual = [position for position, cell in enumerate(header.cells) if cell]
    else:
        usual = candidates(header.cells, USUAL_LABELS)
    names = {each: _column_name(header, each) for each in usual if each not in found.values()}
    for label in asked:
        positions = named(header.cells, label)
        if not positions:
            raise ReadError(
                f"Row {header.row} has no column {label!r} to keep as a label.", "labels"
            )
        names[positions[0]] = label
    if "movie" in found:
        names[found["movie"]] = _column_name(header, found["movie"])
    return {name: position for position, name in names.items()}


def _read(layout: Layout, labels: list[int], more_rows: int) -> pd.DataFrame:
    """The whole table. Labels are read as text, and so are IDs that numbers would merge."""
    header = layout.header
    found = layout.found
    text = set(labels)
    text -= {found[role] for role in (*AXES, *CLOCKS) if role in found}
    if layout.format is own_csv.FORMAT:
        text.add(found["track"])
    table = header.read(text, more_rows)
    if identifiers.needs_text(table[found["track"]]):
        table = header.read({*text, found["track"]}, more_rows)
    return table


def _group_columns(
    layout: Layout, table: pd.DataFrame, labels: dict[str, int]
) -> dict[str, pd.Categorical]:
    """The labels, and every other column with no role whose values could name movies."""
    is_own = layout.format is own_csv.FORMAT
    groups = {name: identifiers.label(table[each], is_own) for name, each in labels.items()}
    used = {position for choices in layout.choices.values() for position in choices}
    for position in sorted(set(table) - used - set(labels.values())):
        first_rows = table[position].iloc[:MEASUREMENT_ROWS]
        if first_rows.nunique() <= MEASUREMENT_SHARE * len(first_rows):
            values = identifiers.label(table[position])
            if values.codes.min() < values.codes.max():
                groups[_column_name(layout.header, position)] = values
    return groups


def _steady_labels(
    groups: dict[str, pd.Categorical], names: list[str], movies: Movies, notes: list[str]
) -> dict[str, pd.Categorical]:
    labels = {}
    for name in dict.fromkeys(names):
        if is_constant(groups[name], movies.track, len(movies.ids)):
            labels[name] = groups[name]
        else:
            notes.append(f"{name} changes within tracks, so it is not kept as a label")
    return labels


def _check_tracked(layout: Layout, movies: Movies, nothing_left_out: bool) -> None:
    """Refuse a table of spots that were never linked, in which each has an ID of its own."""
    says_tracks = layout.format in (own_csv.FORMAT, generic.PLAIN) and nothing_left_out
    if len(movies.ids) == len(movies.track) and not says_tracks:
        cells = layout.header.cells
        raise ReadError(
            f"The file holds no tracks: no value of {cells[layout.found['track']]!r} is in two "
            f"rows. {layout.format.advise(cells)}",
            "columns",
        )


def _unit_column(header: Header, cells: Cells) -> str:
    if "unit" not in cells:
        return ""
    units = [str(unit) for unit in cells["unit"].dropna().unique()]
    if len({length_scale(unit) for unit in units}) > 1:
        row = cells["unit"].eq(units[-1]).idxmax()
        problem = f"is a second unit, after {units[0][:SHOWN_LETTERS]!r}"
        raise header.error(cells["unit"], row, problem)
    return units[0] if units else ""


def _frames(
    layout: Layout, rows: Rows, track: np.ndarray, unit: str, options: Options, notes: list[str]
) -> tuple[np.ndarray, Stated]:
    """Each row's frame: from its number, else its time stamp, else its place in its track."""
    header = layout.header
    found = layout.found
    if "frame" in rows.numbers:
        frames = _whole_frames(header, rows.table[found["frame"]], rows.numbers["frame"])
        if "time" not in found:
            return frames, clock.NO_TIMES
        return frames, _interval(header, rows.table[found["time"]], unit, track, frames)
    if "time" in rows.numbers:
        times = rows.numbers["time"]
        if _are_frames(track, times, unit, options):
            return _whole_frames(header, rows.table[found["time"]], times), clock.NO_TIMES
        try:
            return clock.frames_from_times(track, times, unit)
        except ValueError as error:
            raise ValueError(
                f"In column {header.cells[found['time']]!r}, {error}. Every analysis needs "
                "evenly spaced frames: keep a stretch that has them."
            ) from None
    notes.append("with no times in the file, each track's points are frames 0, 1, 2 and so on")
    places = pd.Series(rows.numbers["order"]).groupby(track).rank(method="first")
    return places.to_numpy(np.int64) - 1, Stated(None, "the file has no times")


def _are_frames(track: np.ndarray, times: np.ndarray, unit: str, options: Options) -> bool:
    """Whether a column such as `t`, with no unit of time, may hold frame numbers.

    Whole numbers that advance by 5 could be every fifth frame, which the user has to settle.
    They are stamps if the user calls them a time, or gives an interval of 5 in some unit.
    """
    if time_scale(unit) or (times % 1).any() or np.abs(times).max() > MAX_FRAME:
        return False
    frames = times.astype(np.int64)
    order = clock.sort_order(track, frames)
    steps = np.diff(frames[order])[np.diff(track[order]) == 0]
    shared_step = np.gcd.reduce(steps)
    if "frame" in unit or (steps == 1).any() or options.frame_step:
        return True
    if shared_step <= 1 or options.columns.get("time") is not None:
        return False
    in_minutes = [shared_step * (time_scale(each) or 0) for each in ("ms", "s", "min", "h")]
    return not np.isclose(in_minutes, options.frame_interval or 0).any()


def _whole_frames(header: Header, cells: pd.Series, frames: np.ndarray) -> np.ndarray:
    problems = {
        f"is beyond the limit of {MAX_FRAME:,} frames": (frames > MAX_FRAME)
        | (frames < -MAX_FRAME),
        "is not a whole number, as a frame must be": frames != np.round(frames),
    }
    for problem, rows in problems.items():
        if rows.any():
            raise header.error(cells, cells.index[rows.argmax()], problem)
    return frames.astype(np.int64, copy=False)


def _interval(
    header: Header, cells: pd.Series, unit: str, track: np.ndarray, frames: np.ndarray
) -> Stated:
    """The interval from the times beside the frames. Bad times matter only if it is not given."""
    endless = cells.isin([np.inf, -np.inf])
    if endless.any():
        raise header.error(cells, endless.idxmax(), "is not a finite number")
    if not time_scale(unit):
        return clock.NO_TIMES
    times = header.numbers(cells)
    if times.isna().any():
        return Stated(None, str(header.error(cells, times.isna().idxmax(), "is no time")))
    return clock.interval_between(track, frames, times.to_numpy(), unit)
