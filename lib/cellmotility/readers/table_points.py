"""The points of a table in any of the `FORMATS`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cellmotility.readers import formats, layout, tables
from cellmotility.readers.clock import Stated, read_clock, sort_order
from cellmotility.readers.formats import OWN, PLAIN, Columns, Format
from cellmotility.readers.points import Points, code_of_each, natural_order
from cellmotility.readers.tables import Header, key
from cellmotility.tracks.core import AXES, MAX_FRAME
from cellmotility.tracks.csv_text import unescape
from cellmotility.tracks.units import length_scale, time_scale

Cells = dict[str, pd.Series]
"""The column of each role."""

_SUMMARIES = ["total", "sum", "mean", "average"]
_NO_TRACK = [*tables.MISSING, "-", "-1", *_SUMMARIES]


def table_points(path: Path, sheet: str | None, columns: Columns, labels: Sequence[str]) -> Points:
    header, form, found = layout.find_table(path, sheet, columns)
    skip, units = layout.find_units(header, found)
    named = layout.label_columns(header, form, found, labels)
    typed = ["unit", "track"] if form is OWN else ["unit"]
    text = [*named.values(), *(found[role] for role in typed if role in found)]
    table = header.read({*found.values(), *text}, text, skip)
    if table[found["track"]].dtype.kind == "f":
        ids = table[found["track"]].to_numpy()
        if ((ids > np.floor(ids)) | (ids >= 2**53)).any():  # as floats, 1.1 and 1.10 would be one
            table = header.read(table.columns, [*text, found["track"]], skip)
    where = f", sheet {header.sheet!r}" if header.sheet else ""
    used = ", ".join(
        header.cells[found[role]] for role in (*formats.ROLES, "order") if role in found
    )
    notes = [f"format: {form.name} table{where}, columns {used}"]

    rows = len(table)
    table, values, track, ids = _keep_points(header, form, table, found, notes)
    cells = {role: table[position] for role, position in found.items()}
    axes = [axis for axis in AXES if axis in values]
    kept = {name: _label(table[position]) for name, position in named.items()}
    clock = next(role for role in layout.CLOCKS if role in values)
    track, ids, movie_labels = _tell_apart(track, ids, values[clock], kept, labels, notes)
    if "cellmotility_movie" in kept:
        movie_labels = ["cellmotility_movie"]
    if len(ids) == len(track) and (form not in (OWN, PLAIN) or len(track) < rows):
        raise ValueError(
            f"The file holds no tracks: no value of {header.cells[found['track']]!r} is in two "
            f"rows. {form.advice}"
        )
    frames, interval = _frames(header, cells, values, track, units.get("time", ""), notes)
    shared_unit = "" if all(map(units.get, axes)) else _unit_column(header, cells)
    points = Points(
        track,
        ids,
        frames,
        [values[axis] for axis in axes],
        [units[axis] or shared_unit for axis in axes],
        interval,
        notes,
        labels=kept | _parents(cells, track, ids),
        format=form.name,
        movie_labels=tuple(movie_labels),
        branches=form.name == "TrackMate spots",
    )
    bare_axes = all(key(header.cells[found[axis]]) == axis for axis in axes)
    if form is PLAIN and bare_axes and not any(points.units):
        points.units = ["µm"] * len(axes)
        points.units_from = formats.BY_CONVENTION
    if form is OWN:
        if header.numbers(cells["version"]).max() > 1:
            raise ValueError("The file is from a newer cellmotility: upgrade to read it.")
        points.simulated = "simulated" in cells
    return points


def _unit_column(header: Header, cells: Cells) -> str:
    if "unit" not in cells:
        return ""
    units = [str(unit) for unit in cells["unit"].unique() if pd.notna(unit)]
    if len({length_scale(unit) for unit in units}) > 1:
        row = cells["unit"].eq(units[-1]).idxmax()
        raise header.error(cells["unit"], row, f"is a second unit, after {units[0][:40]!r}")
    return units[0] if units else ""


def _label(cells: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(cells)
    tidy = [unescape(value.strip()) or None for value in values]
    return pd.Categorical([*tidy, None])[codes]


def _track_ids(cells: pd.Series, own: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the sorted IDs, or -1 for none. 7, 7.0 and " 7" are one ID."""
    if cells.dtype.kind == "i" and len(cells):
        numbers = cells.to_numpy()
        low, high = int(numbers.min()), int(numbers.max())
        if low >= 0 and high - low < 10 * len(cells):  # then counting beats hashing
            codes = numbers - low if low else numbers
            present = np.zeros(high - low + 1, bool)
            present[codes] = True
            ids = np.flatnonzero(present) + low
            return codes if present.all() else (present.cumsum() - 1)[codes], ids
    codes, values = pd.factorize(cells)
    text = pd.Series([unescape(str(value).strip()) for value in values], dtype=object)
    text = text.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    tracked = text[text != ""] if own else text[~text.str.lower().isin(_NO_TRACK)]
    if tracked.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        ids, ranks = np.unique(tracked.to_numpy().astype(np.int64), return_inverse=True)
    else:
        names = tracked.unique()  # `to_csv` wrote them in their order
        ids = np.array(names if own else sorted(sorted(names), key=natural_order), object)
        ranks = pd.Index(ids).get_indexer(tracked)
    places = np.full(len(values) + 1, -1)
    places[tracked.index] = ranks
    return places[codes], ids


def _summary_rows(track: np.ndarray, ids: np.ndarray, versions: pd.Series) -> np.ndarray:
    """Rows such as Total that a spreadsheet added to our own CSV, where any text may be an ID.

    Each is alone under its ID, and either is named as a summary or has summed the version too.
    """
    alone = np.bincount(track + 1)[track + 1] == 1
    named = np.r_[pd.Index(ids).astype(str).str.lower().isin(_SUMMARIES), False][track]
    return alone & (named | (versions > versions.min()).to_numpy())


def _keep_points(
    header: Header, form: Format, table: pd.DataFrame, found: dict[str, int], notes: list[str]
) -> tuple[pd.DataFrame, dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """The rows that are tracked points, their numbers, and their tracks. The rest are counted."""
    numeric = [role for role in (*AXES, *layout.CLOCKS) if role in found]
    if "frame" in found:  # then times only give the interval, and `_frames` sees to that
        numeric = [role for role in numeric if role != "time"]
    if "z" in found and table[found["z"]].isna().all():
        numeric.remove("z")
    values = {role: header.numbers(table[found[role]]).to_numpy() for role in numeric}
    if "order" in values and "time" in values and table[found["time"]].dropna().eq(0).all():
        del values["time"]  # MTrackJ's times, in a movie with no frame interval
    track, ids = _track_ids(table[found["track"]], form is OWN)
    keep = track >= 0
    if form is OWN:
        keep &= ~_summary_rows(track, ids, header.numbers(table[found["version"]]))
    tracked = keep.copy()
    for numbers in values.values():
        keep &= np.isfinite(numbers)
    if not keep.all():
        odd = table[~keep]
        finite = pd.DataFrame(
            {role: np.isfinite(v[~keep]) for role, v in values.items()}, odd.index
        )
        x, y = odd[found["x"]], odd[found["y"]]
        if (again := x == header.cells[found["x"]]).any():
            raise header.error(x, again.idxmax(), "starts a second table: save each on its own")
        remark = pd.Series(np.isnan([v[~keep] for v in values.values()]).all(axis=0), odd.index)
        untracked = ~remark & ~tracked[~keep]
        unplaced = ~remark & ~untracked & x.isna() & y.isna()
        unplaced &= "frame" in values or "time" in values  # or else its gap would close
        if (wrong := ~(remark | untracked | unplaced)).any():
            row = wrong.idxmax()
            raise header.error(odd[found[finite.loc[row].idxmin()]], row, "is not a finite number")
        for rows, kind in [
            (untracked, "untracked spots"),
            (unplaced, "rows with no position"),
            (remark & odd[[found[role] for role in values]].notna().any(axis=1), "rows of text"),
        ]:
            if rows.any():
                notes.append(f"left out {rows.sum():,} {kind}, the first in row {rows.idxmax()}")
        table, values = table[keep], {role: numbers[keep] for role, numbers in values.items()}
        track, ids = _track_ids(table[found["track"]], form is OWN)
    if not len(table):
        raise ValueError(
            f"The file holds no tracks: no row has a track and a position. {form.advice}"
        )
    return table, values, track, ids


def _twins(track: np.ndarray, when: np.ndarray) -> int:
    return pd.DataFrame({"track": track, "when": when}).duplicated().sum()


def _tell_apart(
    track: np.ndarray,
    ids: np.ndarray,
    when: np.ndarray,
    labels: dict[str, pd.Categorical],
    asked: Sequence[str],
    notes: list[str],
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Split IDs that start again with each mouse or movie. Other labels that vary are dropped."""
    used = []
    for name, values in list(labels.items()):
        if ((code_of_each(values, track, len(ids))[track] == values.codes) | values.isna()).all():
            continue
        pair = values.codes.astype(np.int64) * len(ids) + track
        doubtful = values.isna().any() or key(name) in ("file", "filename", "source")  # per frame?
        if doubtful and name not in asked and _twins(pair, when) >= _twins(track, when):
            notes.append(f"{name} changes within tracks, so it is not kept as a label")
            del labels[name]
            continue
        if values.isna().any():
            raise ValueError(f"Track IDs recur under each {name!r}, but some rows have none.")
        track, pairs = pd.factorize(pair, sort=True)
        names = [f"{values.categories[pair // len(ids)]}:{ids[pair % len(ids)]}" for pair in pairs]
        ids = np.array(names, object)
        notes.append(f"track IDs recur under each {name}, so they now start with it")
        used.append(name)
    return track, ids, used


def _frames(
    header: Header,
    cells: Cells,
    values: dict[str, np.ndarray],
    track: np.ndarray,
    unit: str,
    notes: list[str],
) -> tuple[np.ndarray, Stated]:
    """Each row's frame: from its number, else its time stamp, else its place in its track."""
    if "time" in values:
        try:
            return read_clock(track, values["time"], unit)
        except ValueError as error:
            raise ValueError(
                f"In column {header.cells[cells['time'].name]!r}, {error}. Every analysis needs "
                "evenly spaced frames: keep a stretch that has them."
            ) from None
    if "frame" not in values:
        order, frames = sort_order(track, values["order"]), np.empty(len(track), np.int64)
        frames[order] = np.arange(len(track)) - np.searchsorted(track[order], track[order])
        notes.append("with no times in the file, each track's points are frames 0, 1, 2 and so on")
        return frames, Stated(None, "the file has no times")
    frames = values["frame"]
    if frames.dtype.kind == "f" or max(frames.max(), -int(frames.min())) > MAX_FRAME:
        for bad, problem in [
            (np.abs(frames * 1.0) > MAX_FRAME, f"is beyond the limit of {MAX_FRAME:,} frames"),
            (frames != np.rint(frames), "is not a whole number, as a frame must be"),
        ]:
            if bad.any():
                raise header.error(cells["frame"], cells["frame"].index[bad.argmax()], problem)
        frames = frames.astype(np.int64)
    if "time" in cells and (endless := cells["time"].eq(np.inf) | cells["time"].eq(-np.inf)).any():
        raise header.error(cells["time"], endless.idxmax(), "is not a finite number")
    if "interval" in cells:
        return frames, Stated(float(header.numbers(cells["interval"]).min()), "as the file states")
    if "time" not in cells or not time_scale(unit):
        return frames, Stated(None, "the file has no times with a unit")
    times = header.numbers(cells["time"])
    if (bad := ~np.isfinite(times)).any():  # which matters only if the user gives no interval
        return frames, Stated(None, str(header.error(cells["time"], bad.idxmax(), "is no time")))
    return read_clock(track, times.to_numpy(), unit, frames)


def _parents(cells: Cells, track: np.ndarray, ids: np.ndarray) -> dict[str, pd.Categorical]:
    """The label `parent`, from a column of parent tracks or of parent points."""
    if "parent" in cells:
        codes, names = _track_ids(cells["parent"])
        parent = np.r_[pd.Index(ids).get_indexer(names), -1][codes]
    elif "node" in cells and "parent_node" in cells:
        owners = pd.Series(track, cells["node"].to_numpy()).groupby(level=0).first()
        parent = cells["parent_node"].map(owners).fillna(-1).to_numpy(int)
    else:
        return {}
    return {
        "parent": pd.Categorical.from_codes(np.where(parent == track, -1, parent), ids.astype(str))
    }
