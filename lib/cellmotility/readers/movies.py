"""Which movie each row of a table is from. The result is the true tracks, or a refusal.

First, tracks are split by every column that `movie_evidence` finds to separate movies, until no
such column is left. Then `movie_names` picks the simplest columns that tell the pieces apart.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.readers import movie_names
from cellmotility.readers.clock import sort_order
from cellmotility.readers.errors import ReadError
from cellmotility.readers.movie_evidence import (
    LASTING_REPEATS,
    SHORT_GAP,
    Finding,
    Observations,
    judge_jumps,
    judge_repeats,
    ordinary_cuts,
    repeats_and_links,
    split,
)
from cellmotility.readers.points import Options, is_constant, value_of_each

Groups = dict[str, pd.Categorical]
"""Columns of a table by their names, with one value per point."""

CHANCE_CUTS = 0.1
"""This share of tracks may start, by chance, where the last one with their ID ended."""

UNEXPLAINED_SHARE = 0.1
"""Columns explain the repeated IDs if they leave at most this share, as divisions may."""


@dataclass(frozen=True)
class Movies:
    """Each point's track, each track's ID and movie, and the columns that tell movies apart."""

    track: np.ndarray
    ids: np.ndarray
    names: np.ndarray | None
    columns: list[str]


def find_movies(
    points: Observations,
    ids: np.ndarray,
    groups: Groups,
    given: str | None,
    options: Options,
    notes: list[str],
) -> Movies:
    """Split the IDs that start again in each movie, and name the movies.

    `groups` are the columns that may name movies, and `given` is the one that the user says does.
    """
    if options.one_movie:
        groups = {name: each for name, each in groups.items() if movie_names.is_part(name)}
    if not groups:
        return Movies(points.track, ids, None, [])
    if given and groups[given].isna().any():
        raise _blank_cells(given)
    trusted = [name for name in groups if movie_names.is_telling(name) or name in options.labels]
    piece = _pieces(points, groups, given, trusted)

    count = piece.max() + 1
    old_track = np.empty(count, int)
    old_track[piece] = points.track
    table = pd.DataFrame(index=range(count))
    for name, values in groups.items():
        if is_constant(values, piece, count):
            filled = _filled_down(values)
            typed_once = is_constant(filled, piece, count)
            table[name] = value_of_each(filled if typed_once else values, piece, count)
    separating = movie_names.separating_columns(table, old_track, given)
    if separating:
        if movie_names.names_single_tracks(table[separating], old_track) and not (
            given or set(separating) <= set(trusted)
        ):
            raise _doubtful(separating, "Track IDs recur under")
        # Number the tracks movie by movie, whichever columns did the splitting.
        codes = [groups[name].categories.get_indexer(table[name]) for name in separating]
        rank = split(old_track, codes)
        order = np.argsort(rank)
        piece = rank[piece]
        old_track = old_track[order]
        table = table.iloc[order].reset_index(drop=True)
        ids = (
            movie_names.joined(table[separating]) + ":" + ids[old_track].astype(str).astype(object)
        )
        notes.append(
            f"track IDs recur under each {' and '.join(separating)}, so they now start with it"
        )
    else:
        piece = points.track
        table = table.iloc[np.argsort(old_track)].reset_index(drop=True)

    spans = pd.Series(points.when).groupby(piece).agg(["min", "max"])
    columns = movie_names.movie_columns(table, spans, separating, given)
    if not columns:
        return Movies(piece, ids, None, separating)
    names = movie_names.joined(table[columns])
    if len(set(names)) > 1:
        notes.append(
            f"the table holds {len(set(names)):,} movies, told apart by {' and '.join(columns)}"
        )
    return Movies(piece, ids, names, [*separating, *columns])


def _pieces(
    points: Observations, groups: Groups, given: str | None, trusted: Collection[str]
) -> np.ndarray:
    """Each point's true track, once every column of movies has split the IDs."""
    found = [given] if given else []
    used: list[str] = []
    piece = points.track
    codes = {name: _filled_down(values).codes for name, values in groups.items()}
    while True:
        used += found
        piece = split(piece, [groups[name].codes for name in found])
        varying = {name: each for name, each in codes.items() if _varies(each, piece).any()}
        if not varying:
            break
        search = _Search(replace(points, track=piece), varying, groups, trusted, bool(given))
        found = search.by_repeats() or search.by_jumps()
        if not found:
            break
    if used and not given:
        _check_no_return(points, piece, used)
    return piece


def _filled_down(values: pd.Categorical) -> pd.Categorical:
    """A column in which each value was typed once, at the top of its rows, with all rows filled."""
    blank = values.isna()
    if blank[0] or not blank.any():
        return values
    followed_by_blank = blank[1:][~blank[:-1]]
    return pd.Series(values).ffill().array if followed_by_blank.mean() > 0.5 else values


@dataclass
class _Search:
    """One round of the search for columns of movies, among those that vary within tracks."""

    points: Observations
    codes: dict[str, np.ndarray]
    groups: Groups
    trusted: Collection[str]
    movie_is_given: bool

    def __post_init__(self) -> None:
        order = sort_order(self.points.track, self.points.when)
        is_repeat = self.points.take(order).repeats()
        self.repeated_rows = np.concatenate([order[is_repeat], order[np.roll(is_repeat, -1)]])
        count = self.points.track.max() + 1
        self.repeat_counts = np.bincount(self.points.track[order[is_repeat]], minlength=count)

    def by_repeats(self) -> list[str]:
        """The columns that separate the points which share an ID and a frame."""
        if not self.repeat_counts.any():
            return []
        rows = self.points.sample(self.repeat_counts > 0)
        sample = self.points.take(rows)
        findings = {name: judge_repeats(sample, codes[rows]) for name, codes in self.codes.items()}

        def repeats_left(names: list[str]) -> int:
            piece = split(sample.track, [self.codes[name][rows] for name in names])
            return repeats_and_links(piece, sample.when)[0]

        sure = self._best(findings, lambda name: repeats_left([name]))
        if sure:
            return sure
        doubtful = [name for name, finding in findings.items() if finding is not Finding.HARMLESS]
        total = repeats_left([])
        if repeats_left(doubtful) > UNEXPLAINED_SHARE * total:
            return []
        doubtful.sort(key=lambda name: (name not in self.trusted, repeats_left([name])))
        doubtful = movie_names.fewest(doubtful, repeats_left)
        if total < LASTING_REPEATS and not set(doubtful) <= set(self.trusted):
            return []
        return self._settle(doubtful, "Track IDs recur under", self.movie_is_given)

    def by_jumps(self) -> list[str]:
        """The columns that change where an ID jumps further than any cell moves."""
        track = self.points.track
        is_single = self.repeat_counts[track] < LASTING_REPEATS
        is_single[self.repeated_rows] = False
        single_rows = np.flatnonzero(is_single)
        points = self.points.take(single_rows)
        findings = {}
        for name, all_codes in self.codes.items():
            codes = all_codes[single_rows]
            varies = _varies(codes, points.track)
            if varies.any():
                rows = points.sample(varies)
                findings[name] = judge_jumps(points.take(rows), codes[rows])
        sure = self._best(findings, lambda name: -len(self.groups[name].categories))
        if sure or self.movie_is_given:
            return sure
        doubtful = [name for name, finding in findings.items() if finding is not Finding.HARMLESS]
        trusted = [name for name in doubtful if name in self.trusted]
        return self._settle(trusted or doubtful, "Tracks jump or break off at changes of", False)

    def _best(self, findings: dict[str, Finding], tie_break: Callable[[str], int]) -> list[str]:
        """The one column of movies that cuts the fewest ordinary steps, if any is good enough.

        The others are judged again afterwards, since they may only have changed along with it.
        """
        cuts = {}
        for name, finding in findings.items():
            if finding is Finding.MOVIES and not self.groups[name].isna().any():
                codes = self.codes[name]
                rows = self.points.sample(_varies(codes, self.points.track))
                cuts[name] = ordinary_cuts(self.points.take(rows), codes[rows])
        good = [name for name in cuts if cuts[name] <= CHANCE_CUTS]
        good.sort(key=lambda name: (cuts[name], tie_break(name)))
        return good[:1]

    def _settle(self, doubtful: list[str], evidence: str, trust_all: bool) -> list[str]:
        """Use the doubtful columns if their names or the user vouch for them, or else refuse."""
        for name in doubtful:
            if self.groups[name].isna().any():
                raise _blank_cells(name)
        if trust_all or set(doubtful) <= set(self.trusted):
            return doubtful
        raise _doubtful(doubtful, evidence)


def _varies(codes: np.ndarray, track: np.ndarray) -> np.ndarray:
    """Whether each track has more than one of the codes."""
    one_code = np.zeros(track.max(initial=-1) + 1, codes.dtype)
    one_code[track] = codes
    return np.bincount(track[codes != one_code[track]], minlength=len(one_code)) > 0


def _check_no_return(points: Observations, piece: np.ndarray, used: list[str]) -> None:
    """Refuse values that go A, B, A along an ID: the two stretches of A are different movies."""
    rows = points.sample(_varies(piece, points.track))
    sample = points.take(rows)
    piece = piece[rows]
    is_repeat = sample.repeats()
    overlapping = np.isin(sample.track, sample.track[is_repeat])
    order = sort_order(piece, sample.when)
    within = (np.diff(piece[order]) == 0) & ~overlapping[order][1:]
    rows_between = np.diff(order)[within] - 1
    elapsed = np.diff(sample.when[order])[within]
    if len(elapsed):
        returns = (rows_between > 1) & (elapsed > SHORT_GAP * np.median(elapsed))
        if returns.sum() > len(np.unique(sample.track)) / 2:
            raise _doubtful(used, "Tracks jump away and back at changes of")


def _doubtful(names: list[str], evidence: str) -> ReadError:
    return ReadError(
        f"{evidence} the column {' and '.join(map(repr, names))}, so the table may hold several "
        f'movies. If this column names them, pass columns={{"movie": "{names[0]}"}}. If the table '
        'is one movie, pass columns={"movie": None}.',
        "columns",
    )


def _blank_cells(name: str) -> ReadError:
    return ReadError(
        f"Track IDs recur under each {name!r}, but some rows have none. Fill in every row of that "
        'column. If the table is one movie, pass columns={"movie": None}.',
        "columns",
    )
