"""Writing CSV files in which a spreadsheet keeps text as text, and the layout of our own."""

import re
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

File = str | PathLike[str]

CSV_VERSION = 1
"""The version of the CSV of tracks. It rises only if an older release would misread the file."""

MOVIE_COLUMN = "cellmotility_movie"

_FORMULA = re.compile(r"'*\s*[-=+@]|'*[\t\r]")  # what a spreadsheet would run, and our escape of it
_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or a decimal comma."""
    return bool(_NUMBER.fullmatch(cell))


def escape(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not is_number(cell):
        return f"'{cell}"
    return cell


def unescape(cell: str) -> str:
    """Undo `escape`."""
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell


def write_csv(
    table: pd.DataFrame, path: File, encoding: str = "utf-8-sig", float_format: str | None = None
) -> None:
    """Write a table without its index, so that a spreadsheet keeps text as text and µ as µ."""
    safe = table.rename(columns=escape)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            codes, values = pd.factorize(table.iloc[:, position])
            escaped = [escape(value) for value in values]
            escaped.append("")  # a missing value has the code -1
            safe.isetitem(position, np.array(escaped, dtype=object)[codes])
    safe.to_csv(
        path, index=False, encoding=encoding, float_format=float_format, lineterminator="\n"
    )


def write_tracks(
    path: File,
    points: pd.DataFrame,
    labels: dict[str, np.ndarray],
    movies: np.ndarray | None,
    frame_interval: float,
    simulated: bool,
) -> None:
    """Write the file of `Tracks.to_csv`. Labels and movies have one value per point."""
    table = points.rename(columns={"t": "t [min]", "x": "x [µm]", "y": "y [µm]", "z": "z [µm]"})
    about: dict[str, Any] = {
        "frame_interval [min]": frame_interval,
        "cellmotility_format": CSV_VERSION,
    }
    if movies is not None:
        about[MOVIE_COLUMN] = movies
    if simulated:
        about["simulated"] = True
    reserved = {*table, *about, "x", "y", "z", "frame_interval", "simulated", MOVIE_COLUMN}
    for name in labels:
        if name in reserved:
            raise ValueError(f"The label {name!r} has the name of a column: rename it.")
    write_csv(table.assign(**labels, **about), path)
