"""Each cell's moves from point to point: their lengths, turns and memory of direction."""

import numpy as np
import pandas as pd

from cellmotility.results import stack
from cellmotility.statistics.density import kernel_density
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time


def links(tracks: Tracks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each move to a track's next point: the row it starts at, its vector, and its frames."""
    follows = np.ones(len(tracks.frames), bool)
    follows[tracks.offsets[1:] - 1] = False
    rows = np.flatnonzero(follows)
    return rows, np.diff(tracks.positions, axis=0).take(rows, 0), np.diff(tracks.frames)[rows]


def norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def single_steps(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The links that cross no gap: the row that each starts at, and its vector."""
    rows, moves, waits = links(tracks)
    return rows[waits == 1], moves[waits == 1]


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


def step_lengths(tracks: Tracks) -> pd.DataFrame:
    """A row a step of one frame: its `track`, the time `t` at which it ends, and its `length`."""
    rows, steps = single_steps(tracks)
    owners = tracks.ids[tracks.track_index[rows]]
    return pd.DataFrame({"track": owners, "t": tracks.times[rows + 1], "length": norms(steps)})


def step_length_densities(tracks: Tracks) -> pd.DataFrame:
    """Each track's density of step lengths (µm): `track, value, density`."""
    lengths = step_lengths(tracks).groupby("track").length
    return stack("track", {track: kernel_density(each.to_numpy()) for track, each in lengths})


def direction_autocorrelation(tracks: Tracks, max_lag: Time) -> pd.DataFrame:
    """Each track's autocorrelation of s, the sine of the step's angle to the x axis:

    Σ (sₜ − s̄)(sₜ₊ₖ − s̄) / Σ (sₜ − s̄)², as `track, lag, autocorrelation`, with lags in minutes.
    """
    (starts, steps), owner = single_steps(tracks), tracks.track_index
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
