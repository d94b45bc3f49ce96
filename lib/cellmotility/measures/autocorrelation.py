"""Each track's velocity autocorrelation, C(k) = ⟨δv(t) · δv(t + k)⟩.

Velocities come from steps of one frame, and δv is a velocity less the mean of all of them.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit, uint64

from cellmotility.results import InsufficientDataError
from cellmotility.statistics.bootstrap import weighted_means
from cellmotility.statistics.lags import lag_count
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

MOST_LAGS = 100
"""By default. Further lags cost time, and add little but chance."""
FEWEST_LAGS = 4
"""Counting lag 0, as many as the persistent walk has parameters."""
FEWEST_PAIRS = 20
"""Of steps, at each of those lags."""
STILL = 1e-18
"""A summed square velocity (µm²/min²) below this is rounding error."""


@dataclass(frozen=True)
class Autocorrelations:
    """C in µm²/min², at lags of 0, 1, 2, ... frames.

    `long` is (track, lag), for the tracks that outlast the lags. `mean_squares` is C(0) of every
    track that has a step. `weights` is the precision of each lag's mean against that of lag 0.
    """

    long: np.ndarray
    mean_squares: np.ndarray
    weights: np.ndarray

    def curves(self, track_weights: np.ndarray) -> np.ndarray:
        """The mean over the long tracks, for each row of weights. A lag that none has is 0."""
        return np.nan_to_num(weighted_means(track_weights, self.long))


def autocorrelations(tracks: Tracks, max_lag: Time | None) -> Autocorrelations:
    """Up to `max_lag`, which defaults to half the median track."""
    lags = lag_count(tracks, max_lag, MOST_LAGS) + 1
    rows, steps = single_steps(tracks)
    velocities = steps / tracks.frame_interval
    velocities -= velocities.sum(axis=0) / max(len(rows), 1)
    offsets = np.searchsorted(rows, tracks.offsets)
    counts = np.diff(offsets)
    lags = min(lags, tracks.spans.max())
    sums, pairs = _products(velocities, tracks.frames[rows], offsets, lags)
    long = (tracks.spans >= lags) & (counts > 0)
    enough = pairs[long, :FEWEST_LAGS].sum(axis=0) >= FEWEST_PAIRS
    if enough.sum() < FEWEST_LAGS or sums[long, 0].sum() < STILL:
        raise InsufficientDataError(
            f"The fit needs moving cells, and {FEWEST_PAIRS} pairs of steps at each of three lags "
            "within half the median track."
        )
    with np.errstate(invalid="ignore", divide="ignore"):
        means = sums / pairs + _variance_of_mean(velocities, offsets)
        variances = np.where(pairs[long] > 0, 1 / pairs[long], 0).sum(axis=0)
        precision = np.nan_to_num(np.sum(pairs[long] > 0, axis=0) ** 2 / variances)
    return Autocorrelations(means[long], means[counts > 0, 0], precision / precision[0])


def _variance_of_mean(velocities: np.ndarray, offsets: np.ndarray) -> float:
    """Taking out the mean velocity lowers every lag by its variance, which is put back."""
    totals = np.add.reduceat(velocities, np.unique(offsets)[:-1])
    tracks = len(totals)
    return float(np.sum(totals**2) / len(velocities) ** 2 * tracks / max(tracks - 1, 1))


@njit(cache=True, nogil=True)
def _products(v: np.ndarray, frames: np.ndarray, offsets: np.ndarray, lags: int) -> np.ndarray:
    """Σ v(t) · v(t + k) and the number of its terms, each shaped (track, k)."""
    sums = np.zeros((2, len(offsets) - 1, lags))
    for track in range(len(offsets) - 1):
        for i in range(offsets[track], offsets[track + 1]):
            for j in range(uint64(i), uint64(offsets[track + 1])):
                lag = uint64(frames[j] - frames[i])
                if lag >= uint64(lags):
                    break
                product = v[i, 0] * v[j, 0] + v[i, 1] * v[j, 1]
                if v.shape[1] > 2:
                    product += v[i, 2] * v[j, 2]
                sums[0, track, lag] += product
                sums[1, track, lag] += 1
    return sums
