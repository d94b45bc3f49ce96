"""Each cell's moves from point to point: their lengths, turns and memory of direction."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cellmotility.results import InsufficientDataError, stack
from cellmotility.statistics.density import kernel_density
from cellmotility.tracks.core import AXES, Tracks
from cellmotility.tracks.units import Time

MOST_ZEROS = 0.2
"""With more displacements of exactly 0 than this, a distribution would describe the rounding."""


def links(tracks: Tracks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each move to a track's next point: the row it starts at, its vector, and its frames."""
    has_next = np.ones(len(tracks.frames), bool)
    has_next[tracks.offsets[1:] - 1] = False
    rows = np.flatnonzero(has_next)
    moves = np.diff(tracks.positions, axis=0).take(rows, axis=0)
    waits = np.diff(tracks.frames)[rows]
    return rows, moves, waits


def norms(vectors: np.ndarray) -> np.ndarray:
    """The length of each row."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def single_steps(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The links that cross no gap: the row that each starts at, and its vector."""
    rows, moves, waits = links(tracks)
    return rows[waits == 1], moves[waits == 1]


def refuse_rounded(tracks: Tracks, axes: str) -> None:
    """Raise if many steps along any of the `axes` are exactly 0, as with whole pixels.

    Call it before a velocity is subtracted, which would hide the zeros.
    """
    _, steps = single_steps(tracks)
    for axis, along in zip(AXES, steps.T, strict=False):
        zeros = np.sum(along == 0)
        if axis in axes and zeros > MOST_ZEROS * len(steps):
            raise InsufficientDataError(
                f"{zeros:,} of {len(steps):,} steps are exactly 0 along {axis}, so the positions "
                "are too coarsely rounded to show the shape of a distribution."
            )


def turns(rows: np.ndarray, moves: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each link's angle (rad) to the one that ends where it starts. NaN if either has no length."""
    angles = np.full(len(rows), np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        cosines = np.einsum("ij,ij->i", moves[:-1], moves[1:]) / (lengths[:-1] * lengths[1:])
    angles[1:] = np.where(np.diff(rows) == 1, np.arccos(cosines.clip(-1, 1)), np.nan)
    return angles


def track_means(values: np.ndarray, owner: np.ndarray, tracks: int) -> np.ndarray:
    """The mean of the values that each track owns, passing over NaN."""
    known = ~np.isnan(values)
    owner = owner[known]
    with np.errstate(invalid="ignore"):
        return np.bincount(owner, values[known], tracks) / np.bincount(owner, minlength=tracks)


def mean_velocity(tracks: Tracks) -> np.ndarray:
    """Σ net displacement / Σ duration, on each axis, in µm/min."""
    return tracks.net_displacements.sum(axis=0) / (tracks.durations.sum() or 1)


def about_common_motion(tracks: Tracks) -> Tracks:
    """The tracks as seen from a point that moves at their mean velocity.

    Parameters
    ----------
    tracks : Tracks

    Returns
    -------
    Tracks
        The same tracks, with no net motion in common.

    Examples
    --------
    >>> pair = Tracks.from_array([[(0, 0), (3, 0)], [(0, 0), (1, 0)]], frame_interval=1)
    >>> about_common_motion(pair).net_displacements[:, 0]
    array([ 1., -1.])
    """
    shift = np.outer(tracks.times, mean_velocity(tracks))
    return replace(tracks, positions=tracks.positions - shift)


def step_table(tracks: Tracks) -> pd.DataFrame:
    """A table with one row per step of one frame. A move across a gap is not a step.

    Parameters
    ----------
    tracks : Tracks

    Returns
    -------
    DataFrame
        `track`; the time `t` (min) at which the step ends; its `length` (µm) and `speed`
        (µm/min); the `turn` (rad, 0 to π) from the step before it; and the tracks' labels.

    Examples
    --------
    >>> corner = Tracks.from_array([[(0, 0), (3, 0), (3, 4)]], frame_interval="30 s")
    >>> step_table(corner).round(2)
       track    t  length  speed  turn
    0      0  0.5     3.0    6.0   NaN
    1      0  1.0     4.0    8.0  1.57
    """
    rows, steps = single_steps(tracks)
    owner = tracks.track_index[rows]
    lengths = norms(steps)
    columns = {
        "track": tracks.ids[owner],
        "t": tracks.times[rows + 1],
        "length": lengths,
        "speed": lengths / tracks.frame_interval,
        "turn": turns(rows, steps, lengths),
    }
    return with_labels(pd.DataFrame(columns), tracks, owner)


def with_labels(table: pd.DataFrame, tracks: Tracks, owner: np.ndarray) -> pd.DataFrame:
    """The table with the labels of each row's track. A name that is taken gains `label_`."""
    labels = {}
    for name, values in tracks.labels.items():
        labels[f"label_{name}" if name in table else name] = values[owner]
    return table.assign(**labels)


def step_length_densities(tracks: Tracks) -> pd.DataFrame:
    """Each track's density of step lengths.

    Parameters
    ----------
    tracks : Tracks

    Returns
    -------
    DataFrame
        `track`, the step length `value` (µm) and its `density` (1/µm).

    Examples
    --------
    >>> corner = Tracks.from_array([[(0, 0), (3, 0), (3, 4)]], frame_interval=1)
    >>> list(step_length_densities(corner))
    ['track', 'value', 'density']
    """
    lengths = step_table(tracks).groupby("track").length
    if not len(lengths):
        raise InsufficientDataError("No track has points in two successive frames.")
    return stack("track", {track: kernel_density(each.to_numpy()) for track, each in lengths})


def direction_autocorrelation(tracks: Tracks, max_lag: Time) -> pd.DataFrame:
    """Each track's autocorrelation of s, the sine of a step's angle to the x axis.

    At a lag of k frames it is Σ (sₜ − s̄)(sₜ₊ₖ − s̄) / Σ (sₜ − s̄)².

    Parameters
    ----------
    tracks : Tracks
    max_lag : float or str
        A whole number of frames, in minutes or as text such as "20 s".

    Returns
    -------
    DataFrame
        `track`, `lag` (min) and `autocorrelation`.

    Examples
    --------
    >>> zigzag = Tracks.from_array([[(x, x % 2) for x in range(5)]], frame_interval=1)
    >>> direction_autocorrelation(zigzag, max_lag=1).autocorrelation.round(2).tolist()
    [1.0, -0.75]
    """
    starts, steps = single_steps(tracks)
    owner = tracks.track_index
    sines = pd.Series(np.sin(np.arctan2(steps[:, 1], steps[:, 0])))
    centred = np.full(len(tracks.frames), np.nan)  # NaN where no step starts
    centred[starts] = sines - sines.groupby(owner[starts]).transform("mean")
    sums = {}
    for lag in range(tracks.in_frames(max_lag) + 1):
        earlier, later = tracks.pairs(lag)
        products = pd.Series(centred[earlier] * centred[later])
        by_track = products.groupby(tracks.ids[owner[earlier]])
        sums[lag * tracks.frame_interval] = by_track.sum(min_count=1)
    table = pd.DataFrame(sums).rename_axis(index="track", columns="lag")
    return table.div(table[0], axis=0).stack().rename("autocorrelation").reset_index()
