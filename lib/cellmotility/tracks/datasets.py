"""The measured data sets: found by checksum, never shipped and never swapped for others."""

import csv
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pooch

from cellmotility import paths
from cellmotility.files import atomic
from cellmotility.readers.reading import read_tracks
from cellmotility.tracks.core import Tracks

TIMEOUT_SECONDS = (2, 10)
"""To connect, which is short so that a missing network is soon noticed, and then to wait."""
RETRIES = 2


class DataUnavailableError(OSError):
    """A measured file is neither on this machine nor to be had from its URL."""


@cache
def registry() -> dict[str, dict[str, str]]:
    """Each file's row of `data/SOURCES.tsv`, by its name without the extension."""
    with (paths.DATA / "SOURCES.tsv").open(encoding="utf-8", newline="") as file:
        return {row["file"].rsplit(".", 1)[0]: row for row in csv.DictReader(file, delimiter="\t")}


def fetch(name: str) -> Path:
    """Find a measured file, and verify its checksum.

    It is looked for under `CELLMOTILITY_DATA`, then in the download cache, then at its pinned URL.

    Parameters
    ----------
    name : str
        The file's name in `data/SOURCES.tsv`, without its extension.

    Returns
    -------
    Path
        Where the file is on this machine.

    Raises
    ------
    DataUnavailableError
        If it is not here and cannot be downloaded.

    Examples
    --------
    >>> fetch("corneal")
    Traceback (most recent call last):
    ValueError: No data set is called 'corneal'. There are: ...corneal/Ctrl-1...
    """
    if name not in registry():
        raise ValueError(f"No data set is called {name!r}. There are: {', '.join(registry())}.")
    source = registry()[name]
    folder = paths.local_data()
    local = folder / source["file"] if folder else None
    if local and local.exists():
        if pooch.file_hash(str(local)) != source["sha256"]:
            raise ValueError(f"{local} has the wrong checksum: it is not the published file.")
        return local
    downloads = pooch.create(
        _download_folder(),
        base_url="",
        registry={source["file"]: source["sha256"]},
        urls={source["file"]: source["url"]},
        retry_if_failed=RETRIES,
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(downloads.fetch(source["file"], downloader=_download))
    except DataUnavailableError:
        raise
    except ValueError as error:
        raise ValueError(
            f"The download of {source['file']} has the wrong checksum, so it was discarded."
        ) from error
    except OSError as error:
        raise DataUnavailableError(
            f"{source['file']} could not be downloaded ({type(error).__name__}). "
            f"Save {source['url']} under that name in a folder, and set CELLMOTILITY_DATA to it."
        ) from error


def is_at_hand(name: str) -> bool:
    """Whether a file is on this machine already, so that `fetch` would download nothing."""
    folders = filter(None, [paths.local_data(), _download_folder()])
    return any((folder / registry()[name]["file"]).exists() for folder in folders)


def _download_folder() -> Path:
    named = os.environ.get("CELLMOTILITY_DOWNLOADS")
    return Path(named).expanduser() if named else pooch.os_cache("cellmotility")


def _download(url: str, file: str, downloads: pooch.Pooch) -> None:
    pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, file, downloads)
    if Path(file).read_bytes().lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise DataUnavailableError(
            f"A web page came back in place of {url}. If this network asks you to log in, as in a "
            "hotel or on a campus, do that in a browser and try again."
        )


def load_dataset(name: str) -> Tracks:
    """Load a measured data set, which is downloaded the first time.

    Parameters
    ----------
    name : str
        Such as "corneal/Ctrl-1" or "t_cells/no_attraction". `data/README.md` lists them.

    Returns
    -------
    Tracks
        The tracks in µm and minutes.

    Raises
    ------
    DataUnavailableError
        If the file is not here and cannot be downloaded. Other data never take its place.

    Examples
    --------
    An unknown name gives the list of names.

    >>> load_dataset("t_cells")
    Traceback (most recent call last):
    ValueError: No data set is called 't_cells'. There are: ...t_cells/no_attraction...
    """
    file = fetch(name)
    source = registry()[name]
    # Every set is in µm, though the corneal files do not say so.
    pixel_size = 1 if name.startswith("corneal/") else None
    tracks = read_tracks(file, source["frame_interval"], pixel_size)
    return replace(
        tracks, name=source["title"], notes=(), movies=np.full(len(tracks), name, object)
    )


def copy_all(folder: Path, optional: bool = False) -> None:
    """Lay out every verified file as `CELLMOTILITY_DATA` expects it. Nothing is overwritten.

    The large files that the registry calls optional are left out, unless they are asked for.
    """
    for name, source in registry().items():
        if source.get("download") == "optional" and not optional:
            continue
        target = folder / source["file"]
        if not target.exists():
            with atomic(target) as scratch:
                scratch.write_bytes(fetch(name).read_bytes())
        elif pooch.file_hash(str(target)) != source["sha256"]:
            raise ValueError(f"{target} exists, and is not the published file.")
