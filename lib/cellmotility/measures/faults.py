"""Finding the faults of tracking: lost frames, jumps, duplicates, immobile objects and borders."""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.special import stdtr

from cellmotility.measures.drift import frame_ranks, movie_members
from cellmotility.statistics.steps import links, norms
from cellmotility.tracks.core import Tracks

ALARM_P = 0.001
"""Several checks run on every file, so each must be rare on clean tracks."""
FEWEST_AROUND = 3
"""The tracks that must be seen on both sides of a frame before it counts as lost."""

FEWEST_STEPS = 20
USUAL_QUANTILES = (0.8, 0.98)
"""Speeds that are exceeded ten times apart, and so give the slope of an exponential tail."""
CLEAN_SETS = 100
"""Were that tail exponential, one in so many clean data sets would have a step beyond the limit."""
JUMP_FACTOR = 2
FEW_STEPS = 12
"""A short track says little about its cell's speed. With so few steps, the factor is doubled."""

DUPLICATE_SHARE = 0.8
FEWEST_SHARED_FRAMES = 5

STILL_RATIO = 0.75
"""Variance over mean square step. It is 1/2 for jitter alone, and n/6 for n points of a walk."""
STILL_MOVIE_RATIO = 0.6
LONG_POINTS = 50
SMALL_STEPS = 1 / 8
"""Of the movie's mean square step."""
COMMON_SHARE = 0.2
"""Far more tracks than could look still by chance."""

BORDER_DEPTH = 0.025
"""The thickness of a border, as a share of the range of its axis."""
INNER_LAYERS = 8
"""A border is compared with so many layers of its own thickness, further in."""
PILED_UP = 2
LEAST_BORDER_SHARE = 0.05


def lost_frames(movie: Tracks) -> np.ndarray:
    """The first of each run of frames that no track has, where chance gaps cannot explain it."""
    frames, rank = frame_ranks(movie)
    holes = np.flatnonzero(np.diff(frames) > 1)
    present = np.bincount(rank)
    spanned = np.sum(rank[movie.offsets[1:] - 1] - rank[movie.offsets[:-1]] + 1)
    gap_chance = (spanned - len(rank) + 1) / (spanned + 1)  # in the frames that exist
    around = np.minimum(present[holes], present[holes + 1])
    unlikely = gap_chance**around * len(frames) < ALARM_P
    return frames[holes[(around >= FEWEST_AROUND) & unlikely]] + 1


def jumps(tracks: Tracks) -> np.ndarray:
    """The rows at which a step starts that is extreme both among all steps and in its own track.

    It must be over twice its track's third fastest. That spares a fast cell, not a leap and back.
    """
    rows, moves, waits = links(tracks)
    speeds = norms(moves) / waits
    owner = tracks.track_index[rows]
    if np.count_nonzero(speeds) < FEWEST_STEPS:
        return rows[:0]
    high, higher = np.quantile(speeds[speeds > 0], USUAL_QUANTILES, method="lower")
    decades = np.log10((1 - USUAL_QUANTILES[0]) * len(speeds) * CLEAN_SETS)
    limit = max(high + (higher - high) * decades, JUMP_FACTOR * higher)
    found = []
    for track in np.unique(owner[speeds > limit]):
        own = slice(*np.searchsorted(owner, [track, track + 1]))
        third_fastest = np.sort(speeds[own])[-3] if len(speeds[own]) >= 3 else 0
        factor = JUMP_FACTOR * (1 + FEW_STEPS / len(speeds[own]))
        found += list(rows[own][speeds[own] > max(limit, factor * third_fastest)])
    return np.array(found, int)


def duplicates(movie: Tracks) -> np.ndarray:
    """Pairs of tracks within half a median step of each other for most of the shorter one."""
    _, moves, _ = links(movie)
    lengths = norms(moves)
    reach = np.median(lengths[lengths > 0]) / 2 if lengths.any() else np.finfo(np.float32).eps
    # Frames become a further axis, on which they lie out of each other's reach.
    points = np.column_stack([movie.frames * 2 * reach, movie.positions])
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    order = tree.indices  # neighbours in the tree's own order are neighbours in memory
    _, nearest = tree.query(points[order], 2, distance_upper_bound=reach)
    close = nearest[:, 1] < len(points)
    own = order[close]
    nearest = nearest[close]
    other = np.where(nearest[:, 0] == own, nearest[:, 1], nearest[:, 0])
    pairs, shared = np.unique(movie.track_index[np.c_[own, other]], axis=0, return_counts=True)
    shorter = movie.point_counts[pairs].min(axis=1)
    long = shared >= np.maximum(DUPLICATE_SHARE * shorter, FEWEST_SHARED_FRAMES)
    return np.unique(np.sort(pairs[long], axis=1), axis=0)


def immobile(tracks: Tracks) -> np.ndarray:
    """Which tracks only jitter about one place.

    Each axis is judged on its own scale, so that a large error in z hides nothing. A track must be
    far more likely as jitter than as a random walk. A slow cell with noisy positions can pass that
    by chance, so the track must also be long, take small steps, or be one of many such. If the
    movie as a whole is still, even its short tracks count.
    """
    rows, moves, _ = links(tracks)
    owner = tracks.track_index
    points = tracks.point_counts
    steps = (points - 1).clip(1)[:, None]

    def totals(values: np.ndarray, which: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(which, axis, len(tracks)) for axis in values.T])

    relative = tracks.positions - tracks.positions[tracks.offsets[owner]]
    centres = totals(relative, owner) / points[:, None]
    variance = totals((relative - centres[owner]) ** 2, owner) / steps
    square_step = totals(moves**2, owner[rows]) / steps
    moving = square_step > 0
    ratios = np.where(moving, variance / np.where(moving, square_step, 1), 1 / 2)
    # The log of the odds for jitter against a random walk, each with its best scale.
    log_odds = np.sum(-(steps * np.log(ratios) + np.log(steps + 1)) / 2, axis=1)

    ratio = ratios.mean(axis=1)
    still = (ratio <= STILL_RATIO) & (points > 2)
    needed = math.log(len(tracks) / ALARM_P)
    if log_odds.sum() > needed and np.average(ratio, weights=steps[:, 0]) <= STILL_MOVIE_RATIO:
        return still
    certain = still & (log_odds > needed / 2)
    if np.mean(still & (log_odds > needed)) >= COMMON_SHARE:
        return certain
    in_plane = square_step[:, :2].sum(axis=1)
    small = in_plane <= SMALL_STEPS * np.average(in_plane, weights=steps[:, 0])
    return still & (log_odds > needed) & ((points >= LONG_POINTS) | small)


def border_points(tracks: Tracks) -> np.ndarray:
    """Which points lie on a border at which points pile up, along any axis of their movie."""
    found = np.zeros(len(tracks.frames), bool)
    for members in movie_members(tracks).values():
        movie = tracks[members]
        shifts = tracks.offsets[members] - movie.offsets[:-1]
        rows = np.arange(len(movie.frames)) + shifts[movie.track_index]
        for axis in range(tracks.dims):
            found[rows] |= on_border(movie, axis)
    return found


def on_border(movie: Tracks, axis: int) -> np.ndarray:
    """Which points lie at the two ends of an axis. None does unless points pile up there.

    A tracker that sees only part of a cell puts it on the last plane, where it seems to stop.
    """
    values = movie.positions[:, axis]
    none = np.zeros(len(values), bool)
    depth = BORDER_DEPTH * np.ptp(values)
    if not depth or len(movie) < 2:
        return none
    layer = np.minimum(values - values.min(), values.max() - values) // depth
    outer = np.bincount(movie.track_index, layer == 0)
    inner = np.bincount(movie.track_index, (layer > 0) & (layer <= INNER_LAYERS)) / INNER_LAYERS
    if outer.sum() < max(LEAST_BORDER_SHARE * len(values), PILED_UP * inner.sum()):
        return none
    # Each track is one observation, since one still cell may sit at an end by chance.
    excess = outer - inner
    error = excess.std(ddof=1) / math.sqrt(len(movie))
    certain = error > 0 and stdtr(len(movie) - 1, -excess.mean() / error) <= ALARM_P
    return layer == 0 if certain else none
