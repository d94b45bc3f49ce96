"""Several files as one set of tracks."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from cellmotility.paths import missing
from cellmotility.readers.cells import natural_order
from cellmotility.readers.copies import same_movies
from cellmotility.readers.formats import ctc, geff, trackmate_xml
from cellmotility.tracks.core import Tracks

SUFFIXES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".xlsm", ".ods", ".xml", ".mdf")
"""The files of a folder that are looked at, gzipped or not. Their content decides the format."""

HAVE_LINKS = (trackmate_xml.MODEL_NAME, geff.NAME)
"""Of two files of one movie, these formats are the better, since they keep its divisions."""

MOST_NAMED = 3
"""Of more files than this, a set's name gives only the first and the last."""


def is_folder(path: Path) -> bool:
    """Whether a path is a folder of exports. A GEFF is a folder too, but is one export."""
    return path.is_dir() and not geff.is_geff(path)


def named_path(listing: Path, typed: str) -> Path:
    """The export that a sample sheet or a TOML file names, even with the slashes of Windows."""
    path = listing.parent / Path(typed.replace("\\", "/")).expanduser()
    if not path.exists():
        raise ValueError(missing(path, f"Paths start at the folder of {listing.name}."))
    return path


def sources(paths: list[Path]) -> dict[str, Path]:
    """Every export, under its name and as much of its path as makes that unique."""
    files = []
    for path in paths:
        if not path.exists():
            start = "" if path.is_absolute() else f"Paths start at {Path.cwd()}."
            raise FileNotFoundError(missing(path, start))
        ctc.refuse(path)
        if is_folder(path):
            files += sorted(filter(_may_be_export, path.iterdir()), key=natural_order)
        else:
            files.append(path)
    if len({file.resolve() for file in files}) < len(files):
        raise ValueError("A file is given twice, so its tracks would count twice.")
    whole = [file.absolute().parts for file in files]
    depth = 1
    while len({parts[-depth:] for parts in whole}) < len(files):
        depth += 1
    return {"/".join(parts[-depth:]): file for parts, file in zip(whole, files, strict=True)}


def _may_be_export(path: Path) -> bool:
    if path.name.startswith((".", "~$")):  # hidden, or Excel's mark of an open workbook
        return False
    if path.is_dir():
        return geff.is_geff(path)
    return path.name.lower().removesuffix(".gz").endswith(SUFFIXES)


def copies(parts: dict[str, Tracks]) -> dict[str, str]:
    """The files that repeat another's movie, each with the file that holds it better."""
    names = list(parts)

    def merit(name: str) -> tuple[bool, int, int]:
        # The name of a copy is the longer, as in "movie (1).csv".
        return parts[name].format in HAVE_LINKS, len(parts[name].frames), -len(name)

    worse_than: dict[str, str] = {}
    for pair in same_movies(list(parts.values())):
        better, worse = sorted((names[each] for each in pair), key=merit, reverse=True)
        worse_than.setdefault(worse, better)
    return worse_than


def combine(parts: dict[str, Tracks], name: str, more_notes: list[str]) -> Tracks:
    """The files' tracks as one set. IDs, movies and labels of IDs gain the file's name."""
    ids = [f"{source}:{id}" for source, part in parts.items() for id in part.ids]
    movies = [movies_in(source, part) for source, part in parts.items()]
    return Tracks.join(
        [replace(part, name=source) for source, part in parts.items()],
        ids=np.array(ids, object),
        movies=np.concatenate(movies),
        labels=_labels(parts),
        name=name,
        notes=(*_notes(parts), *more_notes),
    )


def movies_in(source: str, tracks: Tracks) -> np.ndarray:
    """Names for the movies of one file that no movie of another file has."""
    if len(set(tracks.movies)) > 1:
        return f"{source}:" + tracks.movies
    return np.full(len(tracks), source, object)


def _labels(parts: dict[str, Tracks]) -> dict[str, np.ndarray]:
    labels: dict[str, list[str]] = {name: [] for part in parts.values() for name in part.labels}
    for source, part in parts.items():
        for name, values in labels.items():
            own = list(part.labels.get(name, [""] * len(part)))
            if name in ("parent", "lineage"):
                own = [_with_source(source, ids) for ids in own]
            values += own
    if "source" in labels:
        labels["original_source"] = labels["source"]
    labels["source"] = [source for source, part in parts.items() for _ in range(len(part))]
    return {name: np.array(values, object) for name, values in labels.items()}


def _with_source(source: str, ids: str) -> str:
    """A label that holds no ID, one, or several with plus signs between, with the file's name."""
    return " + ".join(f"{source}:{id}" for id in ids.split(" + ") if id)


def _notes(parts: dict[str, Tracks]) -> list[str]:
    """Each note once, with the files that it is about unless it is about all."""
    files_of: dict[str, list[str]] = {}
    for source, part in parts.items():
        for note in part.notes:
            files_of.setdefault(note, []).append(source)
    return [
        note if len(files) == len(parts) else f"{', '.join(files)}: {note}"
        for note, files in files_of.items()
    ]


def name_of_files(files: Iterable[str | Path]) -> str:
    """What displays and figures call the tracks of several files.

    Examples
    --------
    >>> name_of_files(["a.csv", "day 2/b.csv"])
    '2 files (a.csv, day 2/b.csv)'
    >>> name_of_files(f"../hl60/{day}.csv" for day in range(10))
    '10 files in hl60 (0.csv to 9.csv)'
    """
    paths = [PurePath(file) for file in dict.fromkeys(files)]
    shared = (each for each in paths[0].parents if all(path.is_relative_to(each) for path in paths))
    folder = next(shared, None)
    names = [path.relative_to(folder).as_posix() if folder else path.name for path in paths]
    if len(names) == 1:
        return names[0]
    if len(names) > MOST_NAMED:
        names = [f"{names[0]} to {names[-1]}"]
    where = f" in {folder.name}" if folder and folder.name not in ("", "..") else ""
    return f"{len(paths)} files{where} ({', '.join(names)})"
