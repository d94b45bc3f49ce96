"""The CSV that `Tracks.to_csv` writes. Every column without a role is a label."""

import numpy as np
import pandas as pd

from cellmotility.readers.clock import Stated
from cellmotility.readers.columns import AXES, Cells, Format, axis_names
from cellmotility.readers.identifiers import SUMMARIES
from cellmotility.readers.movie_names import is_telling
from cellmotility.readers.points import Points, value_of_each
from cellmotility.readers.tables import Header
from cellmotility.tracks.core import TIME_TOLERANCE
from cellmotility.tracks.csv_text import CSV_VERSION, MOVIE_COLUMN


def summary_rows(track: np.ndarray, ids: np.ndarray, versions: pd.Series) -> np.ndarray:
    """Rows such as Total that a spreadsheet added, in a file where any text may be an ID.

    Each is alone under its ID, and either is named as a summary or has summed the version too.
    """
    is_alone = np.bincount(track + 1)[track + 1] == 1
    is_summary = pd.Index(ids).astype(str).str.lower().isin(SUMMARIES)
    is_named = np.append(is_summary, False)[track]  # a row with no track has the code -1
    return is_alone & (is_named | (versions > versions.min()).to_numpy())


def _finish(header: Header, cells: Cells, points: Points) -> None:
    if header.numbers(cells["version"]).max() > CSV_VERSION:
        raise ValueError("The file is from a newer cellmotility: upgrade to read it.")
    points.simulated = "simulated" in cells
    points.exact_frames = True
    if "interval" in cells:
        intervals = header.numbers(cells["interval"])
        differs = intervals > intervals.min() * (1 + TIME_TOLERANCE)
        if differs.any():
            problem = "is a second frame interval: analyse these tracks separately"
            raise header.error(cells["interval"], differs.idxmax(), problem)
        points.interval = Stated(float(intervals.min()), "as the file states")
    if points.labels.pop(MOVIE_COLUMN, None) is None:
        _add_movies_from_ids(points)


def _add_movies_from_ids(points: Points) -> None:
    """Release 0.1.0 saved no movies, but it put the labels that told IDs apart before each ID."""
    count = len(points.ids)
    parts = [[] for _ in range(count)] if points.movies is None else [[m] for m in points.movies]
    for name, values in points.labels.items():
        if is_telling(name):
            continue  # such as `source`, which already names the movies
        for track, value in enumerate(value_of_each(values, points.track, count)):
            if f":{value}:" in f":{points.ids[track]}":
                parts[track].append(value)
    if any(parts):
        points.movies = np.array([":".join(each) for each in parts], object)


FORMAT = Format(
    name="cellmotility",
    signs=[["cellmotility_format"]],
    columns={
        "track": ["track"],
        "frame": ["frame"],
        "time": ["t"],
        **axis_names("{x}"),
        "interval": ["frame_interval"],
        "version": ["cellmotility_format"],
        "simulated": ["simulated"],
    },
    bracketed=("time", "interval", *AXES),
    finish=_finish,
)
