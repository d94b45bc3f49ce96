"""`read_tracks`: any tracker's export, or several, as `Tracks` in µm and minutes."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cellmotility.readers.errors import NoTracksError, located
from cellmotility.readers.fiji import mdf_points, xml_points
from cellmotility.readers.formats import ROLES, Columns
from cellmotility.readers.points import Points, assemble, natural_order
from cellmotility.readers.sampling import without_step
from cellmotility.readers.table_points import table_points
from cellmotility.readers.tables import File, open_text
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes

SUFFIXES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".xlsm", ".ods", ".xml", ".mdf")
"""The files of a folder that are looked at. Their content decides how they are read."""


def read_tracks(
    path: File | Iterable[File],
    frame_interval: Time | None = None,
    pixel_size: float | Sequence[float] | str | None = None,
    sheet: str | None = None,
    columns: Columns | None = None,
    labels: Sequence[str] = (),
    frame_step: int | None = None,
) -> Tracks:
    """Read a tracker's export, a folder of them or a list. The result displays what was done.

    A unit that the file does not state is never guessed. `frame_interval` (minutes, or text such
    as `"20 s"`) and `pixel_size` (µm in a unit of the file's coordinates: a number or `(x, y, z)`)
    supply or override them. Only columns named just `track, frame, x, y[, z]` are µm by convention.

    `sheet` picks a workbook's sheet. `columns` names a table's own column for any of track, frame,
    time, x, y and z, as in `{"track": "Cell"}`. `labels` names columns to keep, a value a track.
    """
    interval = None if frame_interval is None else minutes(frame_interval)
    if interval is not None and interval <= 0:
        raise ValueError(f"frame_interval must be positive, not {frame_interval}.")
    pixel = None if pixel_size is None else _pixel(pixel_size)
    columns = {"time" if role == "t" else role: name for role, name in (columns or {}).items()}
    if unknown := columns.keys() - ROLES:
        raise ValueError(f"The keys of columns are {', '.join(ROLES)}, not {unknown.pop()!r}.")
    labels = [labels] if isinstance(labels, str) else labels

    given = [path] if isinstance(path, str | os.PathLike) else list(path)
    paths = [Path(each).expanduser() for each in given]
    if not paths:
        raise ValueError("The list of files is empty.")
    parts, skipped = {}, []
    for source, file in _sources(paths).items():
        try:
            with located(source):
                points = _points(file, sheet, columns, labels)
                parts[source] = assemble(points, file.name, interval, pixel)
                if frame_step:
                    parts[source] = without_step(parts[source], frame_step)
        except NoTracksError:
            if file in paths:
                raise
            skipped.append(source)
    name = paths[0].resolve().name if len(paths) == 1 else f"{len(parts)} files"
    if not parts:
        raise ValueError(f"{name}: No file holds tracks. Read one alone to see why.")
    if len(paths) == 1 and not paths[0].is_dir():
        return parts.popitem()[1]
    return _combine(parts, name, skipped)


def _pixel(pixel_size: float | Sequence[float] | str) -> np.ndarray:
    sizes = pixel_size
    if isinstance(pixel_size, str) and pixel_size.count(",") == 2:  # one may be a decimal comma
        sizes = pixel_size.strip("()[] ").split(",")  # type: ignore[assignment]
    try:
        pixel = np.atleast_1d(np.array(sizes, float))
    except (TypeError, ValueError):
        pixel = np.array([])
    if pixel.shape not in ((1,), (2,), (3,)) or not (np.isfinite(pixel) & (pixel > 0)).all():
        raise ValueError(
            f"pixel_size is a positive number of µm, or (x, y, z), not {pixel_size!r}."
        )
    return pixel


def _sources(paths: list[Path]) -> dict[str, Path]:
    """Every file, under its name and as much of its path as makes that unique."""
    files = []
    for path in paths:
        if path.is_dir():
            inside = (file for file in path.iterdir() if file.suffix.lower() in SUFFIXES)
            visible = (file for file in inside if not file.name.startswith((".", "~$")))
            files += sorted(filter(Path.is_file, visible), key=natural_order)
        else:
            files.append(path)
    whole = [file.absolute().parts for file in files]
    if len({file.resolve() for file in files}) < len(files):
        raise ValueError("A file is given twice, so its tracks would count twice.")
    depth = 1
    while len({parts[-depth:] for parts in whole}) < len(files):
        depth += 1
    return {"/".join(parts[-depth:]): file for parts, file in zip(whole, files, strict=True)}


def _points(file: Path, sheet: str | None, columns: Columns, labels: Sequence[str]) -> Points:
    with open_text(file) as text:
        start = text.read(1024).lstrip()
    if start.startswith("<"):
        return xml_points(file)
    if start.startswith("MTrackJ") and "Data File" in start:
        return mdf_points(file)
    return table_points(file, sheet, columns, labels)


def _combine(parts: dict[str, Tracks], name: str, skipped: list[str]) -> Tracks:
    """Several files' tracks as one set. IDs, and the labels that hold IDs, gain the file's name."""
    tracks = [replace(part, name=source) for source, part in parts.items()]
    notes: dict[str, list[str]] = {}
    labels: dict[str, list[str]] = {label: [] for part in tracks for label in part.labels}
    for source, part in parts.items():
        for note in part.notes:
            notes.setdefault(note, []).append(source)
        for label, values in labels.items():
            own = part.labels.get(label, [""] * len(part))
            if label in ("parent", "lineage"):
                own = [f"{source}:{v}".replace(" + ", f" + {source}:") if v else "" for v in own]
            values.extend(own)
    sources = [source for source, part in parts.items() for _ in range(len(part))]
    if "source" in labels:
        labels["original_source"] = labels["source"]
    said = [
        note if len(files) == len(parts) else f"{', '.join(files)}: {note}"
        for note, files in notes.items()
    ]
    said += [f"left out, as they hold no tracks: {', '.join(skipped)}"] * bool(skipped)
    ids = [f"{source}:{id}" for source, part in parts.items() for id in part.ids]
    columns = {label: np.array(v, object) for label, v in (labels | {"source": sources}).items()}
    movies = [
        f"{source}:{movie}" if len(set(part.movies)) > 1 else source
        for source, part in parts.items()
        for movie in part.movies
    ]
    return Tracks.join(
        tracks,
        movies=np.array(movies, object),
        ids=np.array(ids, object),
        labels=columns,
        name=name,
        notes=tuple(said),
    )
