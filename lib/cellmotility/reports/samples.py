"""The sample sheet: which file belongs to which condition and replicate."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.measures.cues import Cue
from cellmotility.measures.preparation import Preparation
from cellmotility.measures.resampling import MOST_THINNING, common_interval, thin
from cellmotility.readers.cells import tidy
from cellmotility.readers.columns import Columns
from cellmotility.readers.copies import same_movies
from cellmotility.readers.errors import ReadError, located
from cellmotility.readers.folders import movies_in, named_path
from cellmotility.readers.reading import PixelSize, checked_options, read_tracks
from cellmotility.readers.tables import read_table
from cellmotility.reports.sheet_columns import (
    OPTIONS,
    REQUIRED,
    cue_in,
    options_in,
    same_column,
    unknown_columns,
)
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.csv_text import File
from cellmotility.tracks.units import Time, time_text


@dataclass(frozen=True)
class Sample:
    """One row of a sample sheet, and its tracks.

    `sheet` is that of a workbook, if the row names one. `cells` holds the whole row, by column.
    """

    file: str
    condition: str
    replicate: str
    tracks: Tracks
    sheet: str = ""
    cells: dict[str, str] = field(default_factory=dict)
    cue: Cue | None = None

    def cell(self, column: str) -> str | None:
        """The row's cell in a column, whatever the name's case. It is None if there is no such."""
        return next((cell for name, cell in self.cells.items() if same_column(name, column)), None)

    @property
    def name(self) -> str:
        """The file, and its sheet if the row names one."""
        return f"{self.file} [{self.sheet}]" if self.sheet else self.file


def read_sample_sheet(
    path: File,
    frame_interval: Time | None = None,
    pixel_size: PixelSize | None = None,
    columns: Columns | None = None,
    frame_step: int | None = None,
) -> Tracks:
    r"""Read all the files of a sample sheet as one set of labelled tracks.

    Files with different frame intervals are thinned to a common one.

    Parameters
    ----------
    path : str or path
        A table with the columns file, condition and replicate, and perhaps frame_interval,
        pixel_size, frame_step and sheet. Its paths start at its own folder.
    frame_interval, pixel_size, frame_step : optional
        As for `read_tracks`, in minutes and µm, for the rows that give none.
    columns : mapping, optional
        As for `read_tracks`, for every file.

    Returns
    -------
    Tracks
        The tracks with the labels file, condition and replicate, and one for each further column.
        IDs start with the file's name.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Tracks.from_array([[[0, 0], [3, 4]]], 2).to_csv(f"{folder}/a.csv")
    ...     sheet = Path(folder) / "sheet.csv"
    ...     _ = sheet.write_text("file,condition,replicate\na.csv,control,mouse 1\n")
    ...     tracks = read_sample_sheet(sheet)
    >>> tracks.ids.tolist(), tracks.labels["replicate"].tolist()
    (['a.csv:0'], ['mouse 1'])
    """
    defaults = {
        "frame_interval": frame_interval,
        "pixel_size": pixel_size,
        "frame_step": frame_step,
    }
    samples, others = _read_rows(Path(path).expanduser(), defaults | {"columns": columns})
    tracks = pool(samples, {name: [sample.cells[name] for sample in samples] for name in others})
    ids = [f"{sample.name}:{id}" for sample in samples for id in sample.tracks.ids]
    labels = {name: values for name, values in tracks.labels.items() if name != "track"}
    notes = dict.fromkeys(note for sample in samples for note in sample.tracks.notes)
    return replace(
        tracks,
        ids=np.array(ids, object),
        labels=labels,
        name=Path(path).name,
        notes=(*notes, *tracks.notes),
    )


def read_samples(
    sheet: File,
    frame_interval: Time | None = None,
    pixel_size: PixelSize | None = None,
    columns: Columns | None = None,
    frame_step: int | None = None,
    preparation: Preparation | None = None,
    factor: str | None = None,
) -> list[Sample]:
    """Every row's tracks, for a comparison. The first arguments are those of `read_sample_sheet`.

    A column that is neither the `factor` nor used by the `preparation` is noted as unused.
    """
    defaults: dict[str, Any] = {
        "frame_interval": frame_interval,
        "pixel_size": pixel_size,
        "frame_step": frame_step,
    }
    preparation = preparation or Preparation()
    defaults["columns"] = columns
    samples, others = _read_rows(Path(sheet).expanduser(), defaults, preparation, factor)
    if len({sample.condition for sample in samples}) < 2:
        raise ValueError(f"{Path(sheet).name}: A comparison needs two conditions or more.")
    used = [factor or "", *(preparation.filters.where or {})]
    unused = [name for name in others if not any(same_column(name, each) for each in used)]
    notes = [f"the sample sheet's column {name!r} is not used" for name in unused]
    return [
        replace(sample, tracks=replace(sample.tracks, notes=(*sample.tracks.notes, *notes)))
        for sample in samples
    ]


def _read_rows(
    sheet: Path,
    defaults: dict[str, Any],
    preparation: Preparation | None = None,
    factor: str | None = None,
) -> tuple[list[Sample], list[str]]:
    """The sheet's rows, and the names of its columns that have no meaning of their own."""
    preparation = preparation or Preparation()
    table, header_line = read_table(sheet, REQUIRED)
    with _at(sheet, header_line):
        unknown = unknown_columns(table)
        if table.empty:
            raise ValueError("No row under the header names a file.")
    groupings = ["condition", "replicate"]
    groupings += [name for name in unknown if factor and same_column(name, factor)]
    table[groupings] = table[groupings].map(tidy)
    asked = preparation.filters.where or {}
    in_sheet = [name for name in asked if any(same_column(name, column) for column in table)]

    # Every row is checked before any file is read, since reading takes time.
    paths = {}
    cues = {}
    options: dict[int, dict[str, Any]] = {}
    spellings: dict[tuple[str, str], tuple[int, str]] = {}
    for line, row in table.iterrows():
        with _at(sheet, line):
            _check_names(row, line, groupings, spellings)
            cues[line] = cue_in(row)
            paths[line] = named_path(sheet, row["file"])
            options[line] = defaults | options_in(row)
            checked_options(**options[line])

    samples: list[Sample] = []
    for line, row in table.iterrows():
        with _at(sheet, line):
            reader = partial(read_tracks, paths[line], **options[line])
            tracks = preparation.read(reader, known=in_sheet).without_flat_z()
            mixed = samples and tracks.dims != samples[0].tracks.dims
            if mixed and not preparation.filters.ignore_z:
                raise ValueError(
                    "2D and 3D tracks are mixed, and their speeds do not compare. The command "
                    "compare can leave out z, with --ignore-z."
                )
            if not tracks.spans.any():
                raise ValueError("No track has two points.")
        unit = row["file"], row["condition"], row["replicate"]
        sheet_name = options[line].get("sheet", "")
        samples.append(Sample(*unit, tracks, sheet_name, row.to_dict(), cues[line]))

    for earlier, later in same_movies([sample.tracks for sample in samples]):
        with _at(sheet, table.index[later]):
            first_line = table.index[earlier]
            raise ValueError(f"These are the tracks of line {first_line}: they would count twice.")
    return samples, unknown


@contextmanager
def _at(sheet: Path, line: int) -> Iterator[None]:
    """Name the line in any error, and the sheet's columns for the arguments that it asks for."""
    with located(f"{sheet.name}, line {line}", OSError):
        try:
            yield
        except ReadError as error:
            asked = [name for name in error.arguments if name in OPTIONS]
            if not asked:
                raise
            hint = f"In a sample sheet, give it in a column called {' or '.join(asked)}."
            raise ReadError(f"{error} {hint}", *error.arguments) from None


def _check_names(
    row: pd.Series,
    line: int,
    groupings: list[str],
    spellings: dict[tuple[str, str], tuple[int, str]],
) -> None:
    """Refuse an empty name, or a second spelling of one. `spellings` remembers the first."""
    for column in ("file", *groupings):
        if not row[column]:
            raise ValueError(f"The column {column} is empty.")
    for column in groupings:
        name = row[column]
        plain = name.casefold().replace(" ", "").rstrip(".,;")
        first_line, spelling = spellings.setdefault((column, plain), (line, name))
        if spelling != name:
            raise ValueError(f"The {column} {name!r} is {spelling!r} on line {first_line}.")


def pool(
    samples: list[Sample], labels: Mapping[str, list[Any]] | None = None, most: int = MOST_THINNING
) -> Tracks:
    """All the tracks at their common interval, labelled with their row of the sheet.

    `labels` gives further ones, with a value for each sample. IDs count from 0, and the label
    `track` holds each one's ID in its own file. `most` is as for `common_interval`.
    """
    intervals = {sample.name: sample.tracks.frame_interval for sample in samples}
    interval = common_interval(intervals, most)
    parts = [thin(sample.tracks, interval) for sample in samples]
    rows = {
        "file": [sample.name for sample in samples],
        "condition": [sample.condition for sample in samples],
        "replicate": [sample.replicate for sample in samples],
        **(labels or {}),
    }
    sizes = [len(part) for part in parts]
    of_tracks = {name: np.repeat(np.array(values, object), sizes) for name, values in rows.items()}
    of_tracks["track"] = np.concatenate([part.ids.astype(object) for part in parts])
    movies = np.concatenate([movies_in(sample.name, sample.tracks) for sample in samples])
    notes = []
    if any(own != interval for own in intervals.values()):
        notes.append(f"thinned to the files' common interval of {time_text(interval)}")
    return Tracks.join(
        parts, labels=of_tracks, movies=movies, name=f"{len(samples)} files", notes=tuple(notes)
    )
