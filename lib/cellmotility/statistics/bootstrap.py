"""Intervals by resampling whole tracks, since the steps of one track are not independent."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

FEWEST_TRACKS = 5
"""Fewer tracks than this cannot give a 95% interval by resampling."""


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, which is NaN where there is none."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def __format__(self, form: str) -> str:
        value, low, high = (format(x, form or ".4g") for x in (self.value, self.low, self.high))
        return value if math.isnan(self.low) else f"{value} (95%: {low} to {high})"

    def __str__(self) -> str:
        return format(self)


def track_weights(tracks: int, bootstraps: int, seed: int) -> np.ndarray:
    """How often each track counts: once in row 0, and as drawn in each further row."""
    if bootstraps < 0:
        raise ValueError(f"bootstraps must not be negative, not {bootstraps}.")
    rng = np.random.default_rng(seed)
    weights = np.ones((1 + bootstraps * (tracks >= FEWEST_TRACKS), tracks))
    together = 1 + 2**14 // max(tracks, 1)  # rows at a time, which stay in the cache
    for first in range(1, len(weights), together):
        rows = weights[first : first + together]
        drawn = rng.integers(tracks, size=rows.shape) + tracks * np.arange(len(rows))[:, None]
        rows[:] = np.bincount(drawn.ravel(), minlength=rows.size).reshape(rows.shape)
    return weights


def weighted_means(weights: np.ndarray, per_track: np.ndarray) -> np.ndarray:
    """For each row of weights, the mean over the tracks that have a value."""
    known = ~np.isnan(per_track)
    with np.errstate(invalid="ignore"):
        return (weights @ np.where(known, per_track, 0)) / (weights @ known)


def estimate(values: np.ndarray, tracks: int) -> Estimate:
    """From a statistic under each row of `track_weights`.

    Plain percentiles are too narrow for few tracks, so they are widened as Student's t is.
    The ends are order statistics, which lets a resample be infinite.
    """
    draws = np.sort(values[1:][~np.isnan(values[1:])])
    if not len(draws) or tracks < FEWEST_TRACKS or np.isnan(values[0]):
        return Estimate(float(values[0]))
    tail = ndtr(stdtrit(tracks - 1, 0.025) * math.sqrt(tracks / (tracks - 1)))
    rank = max(round(tail * (len(draws) + 1)), 1)
    return Estimate(float(values[0]), float(draws[rank - 1]), float(draws[-rank]))
