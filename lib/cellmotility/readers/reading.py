"""`read_tracks`: any tracker's export, or several, as `Tracks` in µm and minutes."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from cellmotility.readers import folders
from cellmotility.readers.assembly import assemble
from cellmotility.readers.columns import ROLES, Columns
from cellmotility.readers.errors import NoTracksError, ReadError, located
from cellmotility.readers.formats import geff, imaris, mtrackj, trackmate_xml
from cellmotility.readers.points import Options, Points
from cellmotility.readers.table_points import table_points
from cellmotility.readers.text import first_letters
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.csv_text import File
from cellmotility.tracks.units import Time, minutes

PixelSize = float | Sequence[float] | str


def read_tracks(
    path: File | Iterable[File],
    frame_interval: Time | None = None,
    pixel_size: PixelSize | None = None,
    sheet: str | None = None,
    columns: Columns | None = None,
    labels: Sequence[str] = (),
    frame_step: int | None = None,
) -> Tracks:
    r"""Read a tracker's export, a folder of them or a list.

    The format is recognised from the content. A unit that the file does not state is never
    guessed. The display of the result says what was read, converted and left out.

    Parameters
    ----------
    path : str, path or iterable of them
        A file, a folder, or several.
    frame_interval : float or str, optional
        Minutes, or text such as "20 s". It overrides the file's own.
    pixel_size : float or (x, y, z), optional
        The µm in one unit of the file's coordinates, which is 1 if they are µm already.
        It overrides the file's own unit.
    sheet : str, optional
        The sheet of a workbook.
    columns : mapping, optional
        The table's own column for any of track, frame, time, x, y, z and movie: its name, its
        number from 1, or None for no such column.
    labels : sequence of str, optional
        More columns to keep in `Tracks.labels`.
    frame_step : int, optional
        How many of the file's frames make one `frame_interval`. It is needed only if all frames
        advance by more than 1 and the file has no times.

    Returns
    -------
    Tracks
        Unbranched tracks in µm and minutes.

    Raises
    ------
    ValueError
        If the file cannot be read for certain. The message says what to do.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = Path(folder) / "cells.csv"
    ...     _ = file.write_text("track,frame,x,y\n1,0,0,0\n1,1,6,8\n")
    ...     tracks = read_tracks(file, frame_interval="30 s", pixel_size=0.5)
    >>> tracks.positions.tolist(), tracks.times.tolist()
    ([[0.0, 0.0], [3.0, 4.0]], [0.0, 0.5])
    """
    options = checked_options(frame_interval, pixel_size, sheet, columns, labels, frame_step)
    given = [path] if isinstance(path, str | os.PathLike) else list(path)
    paths = [Path(each).expanduser() for each in given]
    if not paths:
        raise ValueError("The list of files is empty.")
    sources = folders.sources(paths)
    parts: dict[str, Tracks] = {}
    skipped: dict[str, NoTracksError] = {}
    for source, file in sources.items():
        try:
            with located(source):
                points = _points(file, options, sources.values())
                parts[source] = assemble(points, file.name, options)
        except NoTracksError as error:
            is_companion = any(imaris.time_file(other) == file for other in paths)
            if file in paths and not is_companion:
                raise
            skipped[source] = error
    if len(paths) == 1 and not folders.is_folder(paths[0]):
        return parts.popitem()[1]

    name = paths[0].resolve().name
    if len(paths) > 1:
        name = folders.name_of_files([sources[source] for source in parts] or paths)
    if not parts:
        reason = next(iter(skipped.values()), NoTracksError("Subfolders are not searched."))
        raise ReadError(f"{name}: No file holds tracks. {reason}", *reason.arguments)
    notes = [f"left out, as they hold no tracks: {', '.join(skipped)}"] if skipped else []
    for copy, original in folders.copies(parts).items():
        if sources[copy] in paths:
            raise ValueError(
                f"{copy} and {original} hold the same movie, which would count twice. "
                f"Leave out {copy}."
            )
        del parts[copy]
        notes.append(f"left out {copy}, which holds the same movie as {original}")
    return folders.combine(parts, name, notes)


def _points(file: Path, options: Options, others: Collection[Path]) -> Points:
    """Read one export by its format. `others` are all the files that are read together."""
    if file.is_dir():
        return geff.read(file)
    start = first_letters(file)
    if start.startswith(b"<"):
        return trackmate_xml.read(file)
    if start.startswith(b"MTrackJ") and b"DataFile" in start:
        return mtrackj.read_data_file(file)
    points = table_points(file, options)
    if points.format == imaris.NAME and points.interval.minutes is None:
        points.interval = imaris.interval_beside(file, others) or points.interval
    return points


def checked_options(
    frame_interval: Time | None = None,
    pixel_size: PixelSize | None = None,
    sheet: str | None = None,
    columns: Columns | None = None,
    labels: Sequence[str] = (),
    frame_step: int | str | None = None,
) -> Options:
    """The arguments of `read_tracks` in their plain form. One that makes no sense is an error."""
    interval = None if frame_interval is None else minutes(frame_interval)
    if interval is not None and interval <= 0:
        raise ValueError(f"frame_interval must be positive, not {frame_interval}.")
    roles = {}
    for role, name in (columns or {}).items():
        role = "time" if role == "t" else role
        if role not in ROLES:
            raise ValueError(f"The keys of columns are {', '.join(ROLES)}, not {role!r}.")
        if name in (0, "0"):
            raise ValueError(f"In columns, numbers count from 1, so {role} cannot be column 0.")
        roles[role] = None if name in ("", "None") else name
    return Options(
        frame_interval=interval,
        pixel_size=None if pixel_size is None else _pixel_size(pixel_size),
        sheet=sheet,
        columns=roles,
        labels=[labels] if isinstance(labels, str) else labels,
        frame_step=None if frame_step is None else _frame_step(frame_step),
    )


def _pixel_size(given: PixelSize) -> np.ndarray:
    sizes: object = given
    if isinstance(given, str) and given.count(",") == 2:  # a single comma may be a decimal one
        sizes = given.strip("()[] ").split(",")
    try:
        size = np.atleast_1d(np.array(sizes, float))
    except (TypeError, ValueError):
        size = np.array([])
    if size.shape not in ((1,), (2,), (3,)) or not (np.isfinite(size) & (size > 0)).all():
        raise ValueError(f"pixel_size is a positive number of µm, or (x, y, z), not {given!r}.")
    return size


def _frame_step(given: int | str) -> int:
    text = str(given).removesuffix(".0")
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"frame_step is a whole number of frames from 1, not {given!r}.")
    return int(text)
