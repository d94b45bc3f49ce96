"""Which columns name the movies, in a table that has one row per true track."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from cellmotility.readers.cells import key
from cellmotility.tracks.csv_text import MOVIE_COLUMN

MOVIE_NAME = re.compile(
    r"(metadata|original|cellmotility)?"
    r"(movie|video|film|file|source|imagename|series|scene|site|fov|field|fieldofview|position"
    r"|well|dish|plate|chamber|sample|replicate|repeat|experiment|mouse|animal|embryo|donor)"
    r"(id|name|n|no|nr|nb|num|number|index)?"
)
"""Names that suggest a movie. They count only where the points themselves cannot decide."""

PARTS_OF_A_MOVIE = ("cid", "originalcomponentname", "channel")
"""IDs start again in each cluster of MTrackJ, component of Imaris or channel, within one movie."""

KIND_OF_CELL = re.compile(r"set\d+|.*(type|class|population|colou?r)")
"""Names of classes of cells, such as Imaris's Set 1. Cells are often numbered class by class."""

SINGLE_TRACK_SHARE = 0.8
"""A column with this many values for each track describes tracks, not movies."""

BLOCK_TRACKS = 5
"""So many consecutive IDs under every value of a column are unlikely to be a coincidence."""


def is_part(name: str) -> bool:
    """Whether a column's name says that it divides one movie."""
    return key(name) in PARTS_OF_A_MOVIE


def is_telling(name: str) -> bool:
    """Whether a column's name says that no track goes on from one of its values to another."""
    return is_part(name) or bool(MOVIE_NAME.fullmatch(key(name)))


def joined(table: pd.DataFrame) -> np.ndarray:
    """Each row's values, with colons between them."""
    first, *others = table.to_numpy(object).T
    for column in others:
        first = first + ":" + column
    return first


def fewest(names: list[str], score: Callable[[list[str]], int]) -> list[str]:
    """The names that are needed to keep the score of them all. The last are dropped first."""
    kept = list(names)
    best = score(names)
    for name in reversed(names):
        others = [other for other in kept if other != name]
        if score(others) == best:
            kept = others
    return kept


def _group_count(table: pd.DataFrame, names: list[str]) -> int:
    return len(table[names].drop_duplicates()) if names else 1


def separating_columns(table: pd.DataFrame, old_track: np.ndarray, given: str | None) -> list[str]:
    """The simplest columns that tell apart the tracks which had one ID."""

    def distinct(names: list[str]) -> int:
        return len(table[names].set_index(old_track).reset_index(names=[0]).drop_duplicates())

    if distinct([]) == len(table):
        return []
    if given and distinct([given]) == len(table):
        return [given]
    filled = [name for name in table if (table[name] != "").all()]
    filled.sort(key=lambda name: (name != given, not is_telling(name), table[name].nunique()))
    choices = [[name] for name in filled if distinct([name]) == len(table)]
    choices.append(fewest(filled, distinct))

    def preference(names: list[str]) -> tuple[bool, int, int]:
        return not all(map(is_telling, names)), _group_count(table, names), len(names)

    best = min(choices, key=preference)
    return [name for name in table if name in best]


def names_single_tracks(values: pd.DataFrame, old_track: np.ndarray) -> bool:
    """Whether nearly every track has values of its own, although there are several IDs."""
    return old_track.max() > 0 and len(values.drop_duplicates()) > SINGLE_TRACK_SHARE * len(values)


def movie_columns(
    table: pd.DataFrame,
    track: np.ndarray,
    when: np.ndarray,
    separating: list[str],
    given: str | None,
) -> list[str]:
    """The columns that name the movies: the `separating` ones, and any that divide those further.

    `track` and `when` are each point's row of the table, and its frame or time.
    """
    columns = [name for name in separating if not is_part(name)]
    stated = given or (MOVIE_COLUMN if MOVIE_COLUMN in table else None)
    if stated:
        return list(dict.fromkeys([*columns, stated]))
    named = [name for name in table if is_telling(name) and not is_part(name)]
    named.sort(key=lambda name: -table[name].nunique())
    others = [
        name for name in table if not is_telling(name) and not KIND_OF_CELL.fullmatch(key(name))
    ]
    for name in [*named, *others]:
        more = [*columns, name]
        divides = _group_count(table, more) > _group_count(table, columns)
        if divides and (name in named or _were_appended(joined(table[more]), track, when)):
            columns = more
    return columns


def _were_appended(group: np.ndarray, track: np.ndarray, when: np.ndarray) -> bool:
    """Whether groups of tracks look like movies whose tables were put one under another.

    Each then has a block of consecutive IDs, and they all start together or follow one another.
    Cell types that were filmed together have mixed IDs.
    """
    codes = pd.factorize(group)[0]
    if (np.diff(codes) < 0).any() or np.bincount(codes).min() < BLOCK_TRACKS:
        return False
    blocks = pd.Series(when).groupby(codes[track]).agg(start="min", end="max").sort_values("start")
    follow_on = blocks["start"].to_numpy()[1:] > blocks["end"].to_numpy()[:-1]
    return bool(blocks["start"].nunique() == 1 or follow_on.all())
