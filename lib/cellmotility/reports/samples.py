"""The sample sheet: which file belongs to which condition and replicate."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.measures.quality import check_quality
from cellmotility.measures.resampling import common_interval, thin
from cellmotility.readers.cells import tidy
from cellmotility.readers.columns import Columns
from cellmotility.readers.copies import same_movies
from cellmotility.readers.errors import ReadError, located
from cellmotility.readers.folders import movies_in, named_path
from cellmotility.readers.reading import PixelSize, checked_options, read_tracks
from cellmotility.readers.tables import read_table
from cellmotility.reports.sheet_columns import OPTIONS, REQUIRED, options_in, unknown_columns
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.csv_text import File
from cellmotility.tracks.units import Time


@dataclass(frozen=True)
class Sample:
    """One row of a sample sheet, and its tracks. `sheet` is that of a workbook, if it names one."""

    file: str
    condition: str
    replicate: str
    tracks: Tracks
    sheet: str = ""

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
        The tracks with the labels file, condition and replicate. IDs start with the file's name.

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
    samples = _read_rows(Path(path).expanduser(), defaults | {"columns": columns})
    tracks = pool(samples)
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
) -> list[Sample]:
    """Every row's tracks, for a comparison. The arguments are those of `read_sample_sheet`."""
    defaults = {
        "frame_interval": frame_interval,
        "pixel_size": pixel_size,
        "frame_step": frame_step,
    }
    samples = _read_rows(Path(sheet).expanduser(), defaults | {"columns": columns})
    if len({sample.condition for sample in samples}) < 2:
        raise ValueError(f"{Path(sheet).name}: A comparison needs two conditions or more.")
    return samples


def _read_rows(sheet: Path, defaults: dict[str, Any]) -> list[Sample]:
    table, header_line = read_table(sheet, REQUIRED)
    with _at(sheet, header_line):
        unknown = unknown_columns(table)
        if table.empty:
            raise ValueError("No row under the header names a file.")
    for column in ("condition", "replicate"):
        table[column] = table[column].map(tidy)
    notes = [f"the sample sheet's column {name!r} is not used" for name in unknown]

    # Every row is checked before any file is read, since reading takes time.
    paths = {}
    options: dict[int, dict[str, Any]] = {}
    spellings: dict[tuple[str, str], tuple[int, str]] = {}
    for line, row in table.iterrows():
        with _at(sheet, line):
            _check_names(row, line, spellings)
            paths[line] = named_path(sheet, row["file"])
            options[line] = defaults | options_in(row)
            checked_options(**options[line])

    samples: list[Sample] = []
    for line, row in table.iterrows():
        with _at(sheet, line):
            tracks = read_tracks(paths[line], **options[line]).without_flat_z()
            if samples and tracks.dims != samples[0].tracks.dims:
                raise ValueError("2D and 3D tracks are mixed, and their speeds do not compare.")
            if not tracks.spans.any():
                raise ValueError("No track has two points.")
        tracks = replace(tracks, notes=(*tracks.notes, *notes))
        sheet_name = options[line].get("sheet", "")
        samples.append(Sample(row["file"], row["condition"], row["replicate"], tracks, sheet_name))

    for earlier, later in same_movies([sample.tracks for sample in samples]):
        with _at(sheet, table.index[later]):
            first_line = table.index[earlier]
            raise ValueError(f"These are the tracks of line {first_line}: they would count twice.")
    return samples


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
    row: pd.Series, line: int, spellings: dict[tuple[str, str], tuple[int, str]]
) -> None:
    """Refuse an empty name, or a second spelling of one. `spellings` remembers the first."""
    for column in REQUIRED:
        if not row[column]:
            raise ValueError(f"The column {column} is empty.")
    for column in ("condition", "replicate"):
        name = row[column]
        plain = name.casefold().replace(" ", "").rstrip(".,;")
        first_line, spelling = spellings.setdefault((column, plain), (line, name))
        if spelling != name:
            raise ValueError(f"The {column} {name!r} is {spelling!r} on line {first_line}.")


def check_design(samples: list[Sample], control: str | None, paired: bool) -> None:
    """Refuse a control or a pairing that the sheet does not have."""
    replicates: dict[str, set[str]] = {}
    for sample in samples:
        replicates.setdefault(sample.condition, set()).add(sample.replicate)
    control = samples[0].condition if control is None else control
    if control not in replicates:
        raise ValueError(f"No condition is called {control!r}. There are: {', '.join(replicates)}.")
    for condition, names in replicates.items():
        alone = names - replicates[control]
        if paired and alone:
            raise ValueError(
                f"The replicate {min(alone)!r} of {condition!r} has no partner in {control!r}. "
                "Give partners one name, or compare without pairing."
            )


def overview(samples: list[Sample], seed: int) -> pd.DataFrame:
    """One row per file: what was read, and the alarms of its quality checks."""
    return pd.DataFrame(
        {
            "file": sample.name,
            "condition": sample.condition,
            "replicate": sample.replicate,
            "tracks": len(sample.tracks),
            "frame_interval": sample.tracks.frame_interval,
            "alarms": ", ".join(check_quality(sample.tracks, seed).alarms),
            "notes": "; ".join(sample.tracks.notes),
        }
        for sample in samples
    )


def pool(samples: list[Sample]) -> Tracks:
    """All the tracks at their common interval, labelled with their row of the sheet.

    IDs count from 0, and the label `track` holds each one's ID in its own file.
    """
    interval = common_interval({sample.name: sample.tracks.frame_interval for sample in samples})
    parts = [thin(sample.tracks, interval) for sample in samples]
    rows = {
        "file": [sample.name for sample in samples],
        "condition": [sample.condition for sample in samples],
        "replicate": [sample.replicate for sample in samples],
    }
    sizes = [len(part) for part in parts]
    labels = {name: np.repeat(np.array(values, object), sizes) for name, values in rows.items()}
    labels["track"] = np.concatenate([part.ids.astype(object) for part in parts])
    movies = np.concatenate([movies_in(sample.name, sample.tracks) for sample in samples])
    notes = []
    if any(sample.tracks.frame_interval != interval for sample in samples):
        notes.append(f"thinned to the files' common interval of {interval:g} min")
    return Tracks.join(
        parts, labels=labels, movies=movies, name=f"{len(samples)} files", notes=tuple(notes)
    )
