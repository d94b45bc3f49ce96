"""What the points say about one column: do its values name different movies?

When IDs start again in each movie, two kinds of evidence appear.

- If the frames start again too, one ID has several points in one frame. A column of movies
  separates these **repeats**, and leaves tracks that go on from frame to frame.
- If the frame counter runs on, the ID jumps across the field. A column of movies changes at
  these **jumps**, and never while a cell takes an ordinary step.

A column such as `treatment`, which goes from "pre" to "post" during a movie, does neither.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np
import pandas as pd

from cellmotility.readers.clock import sort_order
from cellmotility.readers.points import distances

SAMPLE_POINTS = 10_000
"""A column is judged on whole IDs with about this many points, however long the table is."""

NEAR = 3
"""An ordinary step is at most this many typical ones."""

FAR = 4
"""A jump is impossible if it exceeds a straight run at typical speed by this many steps."""

FEW_JUMPS = 2
BURST = 10
"""A resting cell may suddenly move this many typical steps, so a few such jumps prove nothing."""

SHORT_GAP = 3.5
"""Across fewer frames than this, a cell that reappears nearby is surely the same one."""

CLOSE_SHARE = 0.1
"""Across a longer gap, it must be within this share of the distance between unrelated cells."""

MOST_PIECES = 0.55
"""A column that makes more pieces than this for each point is a measurement."""

MOST_CHANGES = 1.5
"""A column that changes more often than this for each new piece goes to and fro."""

SOME_JUMPS = 0.2
"""If this share of a column's changes are impossible jumps, some of them may be new movies."""

LASTING_REPEATS = 3
"""An ID that repeats in this many frames is two cells. In fewer, it may be one detected twice."""


class Finding(Enum):
    """What a column is."""

    HARMLESS = auto()
    DOUBTFUL = auto()
    MOVIES = auto()


@dataclass(frozen=True)
class Observations:
    """Each point's track from 0, its frame or time, and its coordinates."""

    track: np.ndarray
    when: np.ndarray
    axes: list[np.ndarray]

    def take(self, rows: np.ndarray) -> Self:
        """Some of the points."""
        return type(self)(self.track[rows], self.when[rows], [axis[rows] for axis in self.axes])

    def sample(self, chosen: np.ndarray, companions: int = 0) -> np.ndarray:
        """The sorted rows of an even spread of the `chosen` tracks, and of the first few of all."""
        counts = np.bincount(self.track)
        candidates = np.flatnonzero(chosen)
        stride = 1 + counts[candidates].sum() // SAMPLE_POINTS
        is_sampled = np.zeros(len(counts), bool)
        is_sampled[candidates[::stride]] = True
        is_sampled[:companions] = True
        rows = np.flatnonzero(is_sampled[self.track])
        return rows[sort_order(self.track[rows], self.when[rows])]

    def repeats(self) -> np.ndarray:
        """For sorted points, whether each has the track and the time of the one before it."""
        same = (np.diff(self.track) == 0) & (np.diff(self.when) == 0)
        return np.concatenate([[False], same])

    def single_rows(self) -> np.ndarray:
        """The sorted points that are alone in their frame, under an ID that is a single cell."""
        is_repeat = self.repeats()
        is_twin = is_repeat | np.roll(is_repeat, -1)
        repeat_counts = np.bincount(self.track, weights=is_repeat)
        return np.flatnonzero(~is_twin & (repeat_counts[self.track] < LASTING_REPEATS))


def split(track: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    """Number the pieces that columns of codes cut tracks into, by value and then by track."""
    piece = track
    for codes in reversed(columns):
        pairs = (codes.astype(np.int64) + 1) * (piece.max() + 1) + piece  # a blank's code is -1
        piece = pd.factorize(pairs, sort=True)[0]
    return piece


def repeats_and_links(piece: np.ndarray, when: np.ndarray) -> tuple[int, int]:
    """How many points repeat a piece and a time, and how many could go on to the next time."""
    frame = pd.factorize(when, sort=True)[0]
    keys, counts = np.unique(piece * (frame.max() + 2) + frame, return_counts=True)
    links = np.minimum(counts[:-1], counts[1:])[np.diff(keys) == 1]
    return len(piece) - len(keys), int(links.sum())


def resolves_repeats(points: Observations, codes: np.ndarray) -> bool:
    """Whether a column separates sorted points that share an ID and a frame, and leaves tracks."""
    if not points.repeats().any():
        return False
    piece = split(points.track, [codes])
    repeats_before, links_before = repeats_and_links(points.track, points.when)
    repeats_after, links_after = repeats_and_links(piece, points.when)
    resolved = repeats_before - repeats_after
    broken = links_before - links_after
    # A measurement separates repeats too, but it breaks a link or more for each of them.
    return resolved > 2 * broken


def restarts_at_origin(points: Observations, codes: np.ndarray) -> bool:
    """Whether every piece of sorted points starts at the origin, as tracks shifted there do.

    A new movie then makes no jump across the field, so this may be the only sign of it.
    """
    piece = pd.Series(split(points.track, [codes]))
    at_origin = ~np.any(points.axes, axis=0)
    return bool(at_origin[~piece.duplicated()].all() and not at_origin.all())


def ordinary_cuts(points: Observations, codes: np.ndarray) -> float:
    """How many ordinary steps a column cuts, for each new piece that it makes of sorted points.

    A column of movies cuts one only by chance. One that names daughter cells cuts every division.
    """
    piece = split(points.track, [codes])
    scales, tick = _typical_steps(points, piece)
    frame = np.rint((points.when - points.when.min()) / tick).astype(np.int64)
    rows = pd.DataFrame({"track": points.track, "frame": frame, "row": np.arange(len(frame))})
    by_piece = rows["frame"].groupby(piece)
    starts = rows[by_piece.diff() != 1]
    ends = rows[by_piece.diff(-1) != -1]
    cuts = 0
    for lag in range(1, int(SHORT_GAP) + 1):
        pairs = ends.assign(frame=ends["frame"] + lag).merge(starts, on=["track", "frame"])
        earlier = pairs["row_x"].to_numpy()
        later = pairs["row_y"].to_numpy()
        scale = np.maximum(scales[piece[earlier]], scales[piece[later]])
        is_near = distances(points.axes, earlier, later) <= scale * (NEAR + lag - 1)
        cuts += int(np.count_nonzero(is_near & (piece[earlier] != piece[later])))
    return cuts / max(_new_pieces(points, piece), 1)


def _new_pieces(points: Observations, piece: np.ndarray) -> int:
    return piece.max() + 1 - len(np.unique(points.track))


def _typical_steps(points: Observations, piece: np.ndarray) -> tuple[np.ndarray, float]:
    """The length of a brisk step in each piece, and the time that one step takes."""
    order = sort_order(piece, points.when)
    elapsed = np.diff(points.when[order])
    is_step = (np.diff(piece[order]) == 0) & (elapsed > 0)
    if not is_step.any():
        return np.full(piece.max() + 1, np.inf), 1.0
    earlier = order[:-1][is_step]
    later = order[1:][is_step]
    tick = float(np.quantile(elapsed[is_step], 0.25, method="lower"))  # longer steps span gaps
    lengths = distances(points.axes, earlier, later) / np.sqrt(elapsed[is_step] / tick)
    usual = np.median(lengths[lengths > 0]) if lengths.any() else np.finfo(float).eps
    own = pd.Series(lengths).groupby(piece[later]).quantile(0.75, interpolation="lower")
    return np.fmax(own.reindex(range(piece.max() + 1)).to_numpy(), usual), tick


@dataclass(frozen=True)
class _Moves:
    """From each sorted point to the next of its ID: the rows, the frames and the typical steps."""

    start: np.ndarray
    frames: np.ndarray
    length: np.ndarray
    scale: np.ndarray

    @property
    def ratio(self) -> np.ndarray:
        """The length over that of a random walk with as many steps."""
        return self.length / (self.scale * np.sqrt(self.frames))

    @property
    def impossible(self) -> np.ndarray:
        return self.length > self.scale * (FAR + self.frames)

    def take(self, which: np.ndarray) -> Self:
        return type(self)(
            self.start[which], self.frames[which], self.length[which], self.scale[which]
        )


def judge_jumps(points: Observations, codes: np.ndarray) -> Finding:
    """Judge a column by sorted points, none repeated, within whose IDs it changes."""
    if not len(codes):
        return Finding.HARMLESS
    piece = split(points.track, [codes])
    if piece.max() + 1 > MOST_PIECES * len(piece):
        return Finding.HARMLESS
    scales, tick = _typical_steps(points, piece)
    start = np.flatnonzero(np.diff(points.track) == 0)
    moves = _Moves(
        start=start,
        frames=np.maximum(np.diff(points.when)[start] / tick, 1),
        length=distances(points.axes, start, start + 1),
        scale=np.maximum(scales[piece[start]], scales[piece[start + 1]]),
    )
    is_change = codes[start] != codes[start + 1]
    changes = moves.take(is_change & ~_flickers(moves, is_change))
    if not len(changes.start):
        return Finding.HARMLESS

    impossible = changes.impossible
    if impossible.mean() > 0.5:
        may_be_bursts = impossible.sum() <= FEW_JUMPS and changes.ratio.max() < BURST
        if may_be_bursts or _shifted_together(points, changes):
            return Finding.DOUBTFUL
        return Finding.MOVIES
    if is_change.sum() > MOST_CHANGES * _new_pieces(points, piece):
        return Finding.HARMLESS
    # Some changes may be new movies, if jumps are far commoner at them than elsewhere.
    elsewhere = (moves.take(~is_change).impossible.sum() + 1) / ((~is_change).sum() + 1)
    if impossible.sum() > 1 and impossible.mean() > max(SOME_JUMPS, FAR * elsewhere):
        return Finding.DOUBTFUL
    return Finding.HARMLESS if _cells_carry_on(points, changes) else Finding.DOUBTFUL


def _flickers(moves: _Moves, is_change: np.ndarray) -> np.ndarray:
    """The changes to and from a value that one point has alone, in a track that goes on."""
    follows = np.diff(moves.start) == 1
    is_ordinary = (moves.ratio <= NEAR) & (moves.frames < SHORT_GAP)
    lone = follows & is_change[:-1] & is_change[1:] & (is_ordinary[:-1] | is_ordinary[1:])
    flickers = np.zeros(len(is_change), bool)
    flickers[:-1] |= lone
    flickers[1:] |= lone
    return flickers


def _shifted_together(points: Observations, changes: _Moves) -> bool:
    """Whether all cells jump alike, as when the dish is knocked while a drug is added."""
    vectors = np.column_stack([np.diff(axis)[changes.start] for axis in points.axes])
    scatter = np.linalg.norm(vectors - np.median(vectors, axis=0), axis=1)
    return len(vectors) > 1 and np.median(scatter / changes.scale) <= NEAR


def _cells_carry_on(points: Observations, changes: _Moves) -> bool:
    """Whether the moves at which a column changes are like any others."""
    first_rows = np.flatnonzero(~pd.Series(points.track).duplicated())
    unrelated = np.median(distances(points.axes, first_rows, np.roll(first_rows, 1)))
    is_close = np.median(changes.length) < CLOSE_SHARE * unrelated
    is_crowded = unrelated > 0 and not is_close
    longest_gap = 1 if is_crowded and np.median(changes.ratio) > 1 else SHORT_GAP
    is_prompt = (np.rint(changes.frames) <= longest_gap).mean() >= 0.5
    # The median ratio is below 1 for ordinary steps, and its error falls as the root of the count.
    # More is allowed where a cell of another movie is unlikely to lie so near.
    leeway = NEAR - 1 if is_crowded else FAR
    is_ordinary = np.median(changes.ratio) <= 1 + leeway / np.sqrt(len(changes.start))
    return bool(is_ordinary and (is_prompt or is_close))
