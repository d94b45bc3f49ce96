"""Each cell's steps between consecutive frames: their lengths, and their memory of direction."""

import numpy as np
import pandas as pd

from cellmotility.statistics.density import density
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time


def step_length_densities(tracks: Tracks) -> pd.DataFrame:
    """Each track's density of step lengths (µm): `track, value, density`."""
    steps, owner = tracks.displacements()
    lengths = pd.Series(np.linalg.norm(steps, axis=1)).groupby(tracks.ids[owner])
    tables = {track: density(values.to_numpy()) for track, values in lengths}
    return pd.concat(tables, names=["track", None]).reset_index(level=0)


def direction_autocorrelation(tracks: Tracks, max_lag: Time) -> pd.DataFrame:
    """Each track's autocorrelation of s, the sine of the step's angle to the x axis:

    Σ (sₜ − s̄)(sₜ₊ₖ − s̄) / Σ (sₜ − s̄)², as `track, lag, autocorrelation`, with lags in minutes.
    """
    starts, _ = tracks.pairs(1)
    steps, owner = tracks.displacements()
    sines = pd.Series(np.sin(np.arctan2(steps[:, 1], steps[:, 0])))
    centred = np.full(len(tracks.frames), np.nan)  # NaN where no step starts
    centred[starts] = sines - sines.groupby(owner).transform("mean")
    sums = {}
    for lag in range(tracks.in_frames(max_lag) + 1):
        earlier, later = tracks.pairs(lag)
        products = pd.Series(centred[earlier] * centred[later])
        sums[lag * tracks.frame_interval] = products.groupby(
            tracks.ids[tracks.track_index[earlier]]
        ).sum(min_count=1)
    table = pd.DataFrame(sums).rename_axis(index="track", columns="lag")
    return table.div(table[0], axis=0).stack().rename("autocorrelation").reset_index()
