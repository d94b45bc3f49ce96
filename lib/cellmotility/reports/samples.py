"""The sample sheet: which file belongs to which condition and replicate."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from cellmotility.measures.quality import check_quality
from cellmotility.readers.errors import ReadError, arguments_of
from cellmotility.readers.formats import BY_CONVENTION, Columns
from cellmotility.readers.reading import read_tracks
from cellmotility.readers.tables import File, headers, is_number, key, read_table
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes

REQUIRED = ("file", "condition", "replicate")
INTERVALS = {"frame_interval": "", "frame_interval (s)": "s", "frame_interval (min)": "min"}
PIXELS = ("pixel_size", "pixel_size (µm)", "pixel_size (um)")
MOST_THINNING = 4
"""A common interval is at most this many times the longest."""


@dataclass(frozen=True)
class Sample:
    file: str
    condition: str
    replicate: str
    tracks: Tracks


def read_samples(
    sheet: File,
    frame_interval: Time | None = None,
    pixel_size: float | str | None = None,
    columns: Columns | None = None,
    frame_step: int | None = None,
) -> list[Sample]:
    """Every row's tracks. Paths start at the sheet's folder; the options fill its empty cells."""
    sheet = Path(sheet)
    table = read_table(sheet, REQUIRED, [*INTERVALS, *PIXELS])
    _check_header(sheet)
    for name in REQUIRED[1:]:
        table[name] = [" ".join(cell.split()) for cell in table[name]]
    for name in (*INTERVALS, *PIXELS):
        table[name] = table[name].replace("NA", "")  # as R writes an empty cell
    seen: dict[object, tuple[int, str]] = {}
    plans = {}
    samples: list[Sample] = []
    try:
        for line, row in table.iterrows():
            if empty := [name for name in REQUIRED if not row[name]]:
                raise ValueError(f"The column {empty[0]} is empty.")
            path = sheet.parent / Path(row.file.replace("\\", "/")).expanduser()
            if not path.exists():
                raise ValueError(f"There is no file {path}. Paths start at the sheet's folder.")
            for name in REQUIRED[1:]:
                plain = "".join(row[name].casefold().split())
                first, spelling = seen.setdefault((name, plain), (line, row[name]))
                if spelling != row[name]:
                    raise ValueError(f"The {name} {row[name]!r} is {spelling!r} on line {first}.")
            given = [
                minutes(_number(row[name]) + unit * is_number(row[name]))
                for name, unit in INTERVALS.items()
                if row[name]
            ]
            pixel = next((_number(row[name]) for name in PIXELS if row[name]), pixel_size)
            plans[line] = path, given[0] if given else frame_interval, pixel
        for line, plan in plans.items():  # only now, since reading takes time
            tracks = read_tracks(*plan, columns=columns, frame_step=frame_step).without_flat_z()
            assumed = not plan[2] and any(BY_CONVENTION in note for note in tracks.notes)
            if assumed and any(pixel for _, _, pixel in plans.values()):
                raise ValueError("Other rows have a pixel_size. Give this one too: 1 if it is µm.")
            first, _ = seen.setdefault(replace(tracks, frame_interval=1).checksum, (line, ""))
            if first != line:
                raise ValueError(f"These are the tracks of line {first}: they would count twice.")
            if samples and tracks.dims != samples[0].tracks.dims:
                raise ValueError("2D and 3D tracks are mixed, and their speeds do not compare.")
            if not tracks.spans.any():
                raise ValueError("No track has two points.")
            row = table.loc[line]
            samples.append(Sample(row.file, row.condition, row.replicate, tracks))
    except (ValueError, OSError) as error:
        raise ReadError(f"{sheet.name}, line {line}: {error}", *arguments_of(error)) from None
    if table.condition.nunique() < 2:
        raise ValueError(f"{sheet.name}: A comparison needs two conditions or more.")
    return samples


def _number(cell: str) -> str:
    """One comma is a decimal comma, unless it may part thousands. Two part x, y and z."""
    return re.sub(r"^(?![1-9]\d*,\d{3}\b)(\d+),(\d+\s*[a-z]*)$", r"\1.\2", cell)


def _check_header(sheet: Path) -> None:
    """Other columns are passed over, so a misspelt unit column would leave the wrong units."""
    header = next(h for h in headers(sheet) if {*map(key, h.cells)} >= {*REQUIRED})
    known = [key(name) for name in (*INTERVALS, *PIXELS)]
    for cell in header.cells:
        if key(cell) not in known and get_close_matches(key(cell), known, cutoff=0.7):
            raise ValueError(
                f"{sheet.name}, line {header.row}: Call the column {cell!r} frame_interval or "
                "pixel_size, or something unlike either."
            )


def check_design(samples: list[Sample], control: str | None, paired: bool) -> None:
    """Refuse a control or a pairing that the sheet does not have."""
    replicates: dict[str, set[str]] = {}
    for sample in samples:
        replicates.setdefault(sample.condition, set()).add(sample.replicate)
    control = samples[0].condition if control is None else control
    if control not in replicates:
        raise ValueError(f"No condition is called {control!r}. There are: {', '.join(replicates)}.")
    for condition, names in replicates.items():
        if paired and (alone := names - replicates[control]):
            raise ValueError(
                f"The replicate {min(alone)!r} of {condition!r} has no partner in {control!r}. "
                "Give partners one name, or compare without pairing."
            )


def overview(samples: list[Sample], seed: int) -> pd.DataFrame:
    """A row a file: what was read, and the alarms of its quality checks."""
    return pd.DataFrame(
        {"file": row.file, "condition": row.condition, "replicate": row.replicate}
        | {"tracks": len(row.tracks), "frame_interval": row.tracks.frame_interval}
        | {"alarms": ", ".join(check_quality(row.tracks, seed).alarms)}
        | {"notes": "; ".join(row.tracks.notes)}
        for row in samples
    )


def common_interval(samples: list[Sample]) -> float:
    """The shortest time that is a whole number of every file's frames, to 1 part in 200."""
    longest = max(sample.tracks.frame_interval for sample in samples)
    for interval in longest * np.arange(1, MOST_THINNING + 1):
        frames = np.array([interval / sample.tracks.frame_interval for sample in samples])
        if np.allclose(frames, frames.round(), rtol=0.005, atol=0):
            return float(interval)
    files = {f"{each.tracks.frame_interval * 60:.4g} s": each.file for each in samples}
    raise ValueError(
        "Speed and turning depend on the frame interval, and these have no common multiple near "
        f"enough to thin them to: {', '.join(f'{time} ({file})' for time, file in files.items())}."
    )


def pool(samples: list[Sample]) -> Tracks:
    """All the tracks at their common interval, labelled with their row of the sheet.

    Points are dropped and none is interpolated, which would smooth the path.
    """
    interval, parts = common_interval(samples), []
    for sample in samples:
        tracks = sample.tracks
        since = tracks.frames - tracks.frames[tracks.offsets[tracks.track_index]]
        frames, rest = np.divmod(since, round(interval / tracks.frame_interval))
        parts.append(replace(tracks, frames=frames, frame_interval=interval).only_points(rest == 0))
    sizes = [len(sample.tracks) for sample in samples]
    labels = {
        name: np.repeat(np.array([getattr(sample, name) for sample in samples], object), sizes)
        for name in REQUIRED
    }
    labels["track"] = np.concatenate([sample.tracks.ids.astype(object) for sample in samples])
    return Tracks.join(parts, labels=labels, movies=labels["file"], name=f"{len(samples)} files")
