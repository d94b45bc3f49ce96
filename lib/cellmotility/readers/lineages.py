"""Cutting tracks that divide or merge into unbranched segments.

If the file has its links, every segment is kept and knows its parents. If it has none, sisters
share one ID and nothing says which point is whose, so no step is made between such points.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cellmotility.readers.clock import sort_order
from cellmotility.readers.errors import ReadError
from cellmotility.readers.movie_evidence import LASTING_REPEATS
from cellmotility.readers.points import Points, distances

DIVISION_REACH = 30
"""Daughters appear within this many typical steps of their mother. Other movies' cells do not."""

UNEXPLAINED_SHARE = 0.1
"""If more points than this repeat an ID with no division to explain it, movies were pooled."""

TRACKERS_UNEXPLAINED_SHARE = 0.5
"""The same for a tracker whose lineages may start as several cells that later merge."""


@dataclass(frozen=True)
class Segments:
    """The rows of the points in their final order, and where in it each segment starts."""

    rows: np.ndarray
    starts: np.ndarray


def components(count: int, links: np.ndarray) -> np.ndarray:
    """For each of `count` points, the number of the set that the links join it to."""
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def segments(points: Points, one_movie: bool) -> Segments:
    """Cut the points into unbranched segments, in order of their track and their start."""
    piece = points.track if points.links is None else _unbranched(points, points.links)
    rows = sort_order(piece, points.frames)
    is_start = np.diff(piece[rows], prepend=-1) != 0
    is_repeat = ~is_start & (np.diff(points.frames[rows], prepend=0) == 0)
    if is_repeat.any():
        return _without_links(points, one_movie)
    return Segments(rows, np.flatnonzero(is_start))


def _unbranched(points: Points, links: np.ndarray) -> np.ndarray:
    """Each point's segment, once the links that leave a division or enter a merge are gone."""
    source, target = links
    count = len(points.frames)
    children = np.bincount(source, minlength=count)
    parents = np.bincount(target, minlength=count)
    is_step = (children[source] == 1) & (parents[target] == 1)
    is_step &= points.frames[source] < points.frames[target]
    events = np.count_nonzero(children > 1) + np.count_nonzero(parents > 1)
    if events:
        points.notes.append(f"{events:,} divisions or merges; segments know their parent")
    order = np.lexsort([points.frames, points.track])
    segment = np.empty(count, int)
    segment[order] = pd.factorize(components(count, links[:, is_step])[order])[0]
    return segment


def _without_links(points: Points, one_movie: bool) -> Segments:
    """The segments of tracks that have several points in some frames."""
    # Sorting by position too makes the result independent of the order of the rows.
    columns = [points.track, points.frames, *points.axes]
    table = pd.DataFrame(dict(zip(["track", "frame", *"xyz"], columns, strict=False)))
    table = table.sort_values(list(table))
    is_copy = table.duplicated()
    # Rows that were pasted twice are copies throughout. A few may be two objects at one place.
    copied_frames = table["frame"].where(is_copy).groupby(table["track"]).transform("nunique")
    is_copy &= copied_frames >= LASTING_REPEATS
    if is_copy.any():
        points.notes.append(f"left out {is_copy.sum():,} rows that repeat another row's point")
        table = table[~is_copy]

    is_twin = table.duplicated(["track", "frame"], keep=False)
    twin_frames = table["frame"].where(is_twin).groupby(table["track"])
    has_branches = twin_frames.transform("nunique") >= LASTING_REPEATS
    is_branched = has_branches & table["frame"].between(
        twin_frames.transform("min"), twin_frames.transform("max")
    )
    if not one_movie:
        _check_not_pooled(points, table, is_twin)
    _note_twins(points, is_twin & ~is_branched, is_branched, table["track"])

    is_start = (table["track"].diff() != 0) | is_twin | is_twin.shift(fill_value=False)
    kept = ~is_branched.to_numpy()
    return Segments(table.index.to_numpy()[kept], np.flatnonzero(is_start.to_numpy()[kept]))


def _note_twins(
    points: Points, stands_alone: pd.Series, is_branched: pd.Series, track: pd.Series
) -> None:
    advice = f"; {points.links_advice}" if points.links_advice else ""
    if is_branched.all():
        raise ValueError(
            "Every track has several points in each frame, and the file has no links to tell "
            f"them apart{advice or ': give each cell an ID of its own'}."
        )
    if is_branched.any():
        points.notes.append(
            f"left out {is_branched.sum():,} points where {track[is_branched].nunique():,} tracks "
            f"have branches, since the file has no links to tell sisters apart{advice}"
        )
    if stands_alone.any():
        points.notes.append(
            f"{stands_alone.sum():,} points share a track and a frame, and the file has no links "
            "to tell them apart: each stands alone, and later points start a new segment"
        )


def _check_not_pooled(points: Points, table: pd.DataFrame, is_twin: pd.Series) -> None:
    """Refuse repeated IDs that do not start with a division, if there are many."""
    rows = table.index.to_numpy()
    track = table["track"].to_numpy()
    twin = is_twin.to_numpy()
    same_track = np.diff(track) == 0
    lengths = distances(points.axes, rows[:-1], rows[1:])
    steps = lengths[same_track & ~twin[:-1] & ~twin[1:] & (lengths > 0)]
    reach = DIVISION_REACH * np.median(steps) if len(steps) else 0

    first_twins = np.flatnonzero(twin)[~pd.Series(track[twin]).duplicated()]
    has_mother = (first_twins > 0) & same_track[first_twins - 1]
    mothers = rows[first_twins - 1]
    is_division = has_mother
    for daughters in (rows[first_twins], rows[first_twins + 1]):
        is_division = is_division & (distances(points.axes, mothers, daughters) <= reach)
    unexplained = np.count_nonzero(twin & np.isin(track, track[first_twins[~is_division]]))
    share = TRACKERS_UNEXPLAINED_SHARE if points.links_advice else UNEXPLAINED_SHARE
    is_one_lineage = points.links_advice and np.count_nonzero(~is_division) == 1
    if (
        unexplained >= 2 * LASTING_REPEATS
        and unexplained > share * len(rows)
        and not is_one_lineage
    ):
        raise ReadError(
            f"{unexplained:,} points share a track and a frame, and no column tells them apart. "
            "If IDs start again with each movie, add a column that names the movie. If a "
            "spreadsheet rounded the IDs, export them again. If these are branches within one "
            'movie, pass columns={"movie": None} to leave them out.',
            "columns",
        )
