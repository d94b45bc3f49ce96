"""Which movie each row of a table is from. The result is the true tracks, or a refusal.

First, tracks are split by every column that `movie_evidence` finds to separate movies, until no
such column is left. Then `movie_names` picks the simplest columns that tell the pieces apart.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.readers import movie_names
from cellmotility.readers.clock import sort_order
from cellmotility.readers.errors import ReadError
from cellmotility.readers.movie_evidence import (
    FEW_JUMPS,
    LASTING_REPEATS,
    SHORT_GAP,
    Finding,
    Observations,
    judge_jumps,
    ordinary_cuts,
    repeats_and_links,
    resolves_repeats,
    restarts_at_origin,
    split,
)
from cellmotility.readers.points import Options, is_constant, value_of_each

Groups = dict[str, pd.Categorical]
"""Columns of a table by their names, with one value per point."""

CHANCE_CUTS = 0.1
"""This share of tracks may start, by chance, where the last one with their ID ended."""

COMPANIONS = 20
"""If a column varies in only a few tracks, this many others show how far cells move."""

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

    table, old_track = _one_row_per_piece(piece, points.track, groups)

    separating = movie_names.separating_columns(table, old_track, given)
    if separating:
        is_vouched_for = given or set(separating) <= set(trusted)
        if not is_vouched_for and movie_names.names_single_tracks(table[separating], old_track):
            raise _doubtful(separating, "Track IDs recur under")
        notes.append(f"track IDs recur under each {_listed(separating)}, so they now start with it")

    # Number the tracks movie by movie, whichever columns did the splitting.
    codes = [groups[name].categories.get_indexer(table[name]) for name in separating]
    rank = split(old_track, codes)
    order = np.argsort(rank)
    track = rank[piece]
    table = table.iloc[order]
    ids = ids[old_track[order]]
    if separating:
        ids = movie_names.joined(table[separating].assign(own_id=ids.astype(str)))

    columns = movie_names.movie_columns(table, track, points.when, separating, given)
    if not columns:
        return Movies(track, ids, None, separating)
    names = movie_names.joined(table[columns])
    count = len(set(names))
    if count > 1:
        notes.append(f"the table holds {count:,} movies, told apart by {_listed(columns)}")
    return Movies(track, ids, names, [*separating, *columns])


def _listed(names: list[str]) -> str:
    return " and ".join(names)


def _one_row_per_piece(
    piece: np.ndarray, track: np.ndarray, groups: Groups
) -> tuple[pd.DataFrame, np.ndarray]:
    """The columns that are constant in every piece, and the track that each piece came from."""
    count = piece.max() + 1
    old_track = np.empty(count, int)
    old_track[piece] = track
    table = pd.DataFrame(index=range(count))
    for name, values in groups.items():
        for version in (_filled_down(values), values):
            if is_constant(version, piece, count):
                table[name] = value_of_each(version, piece, count)
                break
    return table, old_track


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
        found = _Search(replace(points, track=piece), codes, groups, trusted, bool(given)).run()
        if not found:
            break
    if len(used) > 1:
        # An earlier column may have looked like one of movies only until a later one was used.
        for name in [name for name in used if name != given]:
            others = [codes[other] for other in used if other != name]
            without = replace(points, track=split(points.track, others))
            if not _Search(without, {name: codes[name]}, groups, trusted, bool(given)).run():
                used.remove(name)
        piece = split(points.track, [codes[name] for name in used])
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


@dataclass(frozen=True)
class _Search:
    """One round of the search for a column of movies, among those that vary within tracks."""

    points: Observations
    codes: dict[str, np.ndarray]
    groups: Groups
    trusted: Collection[str]
    movie_is_given: bool

    def run(self) -> list[str]:
        """The columns to split by next, or none if the tracks are whole."""
        resolve_repeats = []
        change_at_jumps = []
        merits = {}
        for name, all_codes in self.codes.items():
            varies = _varies(all_codes, self.points.track)
            is_lone_note = self.groups[name].notna().sum() == 1
            if is_lone_note or not varies.any():
                continue
            companions = COMPANIONS if np.count_nonzero(varies) <= FEW_JUMPS else 0
            rows = self.points.sample(varies, companions)
            sample = self.points.take(rows)
            codes = all_codes[rows]
            if resolves_repeats(sample, codes):
                finding = Finding.MOVIES
                resolve_repeats.append(name)
            else:
                single = sample.single_rows()
                finding = judge_jumps(sample.take(single), codes[single])
                if finding is not Finding.HARMLESS or restarts_at_origin(sample, codes):
                    change_at_jumps.append(name)
            if finding is Finding.MOVIES and not self.groups[name].isna().any():
                merits[name] = (ordinary_cuts(sample, codes), -np.count_nonzero(varies))

        # Only the best is used now, since the others may merely have changed along with it.
        good = [name for name, (cuts, _) in merits.items() if cuts <= CHANCE_CUTS]
        if good:
            return [min(good, key=merits.__getitem__)]
        if explaining := self._explaining_the_repeats(resolve_repeats):
            return self._settle(explaining, "Track IDs recur under", self.movie_is_given)
        if self.movie_is_given:
            return []
        trusted = [name for name in change_at_jumps if name in self.trusted]
        evidence = "Tracks jump or break off at changes of"
        return self._settle(trusted or change_at_jumps, evidence, trust_all=False)

    def _explaining_the_repeats(self, names: list[str]) -> list[str]:
        """The fewest of these columns that separate nearly all the repeated IDs, if any do."""
        if not names:
            return []

        def repeats_left(names: list[str]) -> int:
            piece = split(self.points.track, [self.codes[name] for name in names])
            return repeats_and_links(piece, self.points.when)[0]

        total = repeats_left([])
        if repeats_left(names) > UNEXPLAINED_SHARE * total:
            return []
        names = sorted(names, key=lambda name: (name not in self.trusted, repeats_left([name])))
        names = movie_names.fewest(names, repeats_left)
        # A flag may sit by chance on one of two detections of a single cell.
        piece = split(self.points.track, [self.codes[name] for name in names])
        may_be_chance = total < LASTING_REPEATS and np.bincount(piece).min() == 1
        return [] if may_be_chance and not set(names) <= set(self.trusted) else names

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
    one_code = np.zeros(track.max() + 1, codes.dtype)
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
