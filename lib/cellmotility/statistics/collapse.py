"""Curve collapse: the β at which the laws of η = δx / Δ^β agree best over lags (Eqs. 3 and 6).

The Wasserstein distance between two samples is ∫|u(p) − v(p)| dp over their quantile functions.
Rescaling keeps quantiles in order, so one pass through two sorted samples serves every β.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numba import njit

from cellmotility.parallel import map_threads
from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import Estimate, estimate, track_weights
from cellmotility.statistics.density import centred_histogram
from cellmotility.statistics.lags import lagged_samples
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes

BETAS = np.arange(-250, 1251) / 1000
"""Confined motion has β = 0 and straight motion β = 1; a minimum at either must be seen as one."""


@dataclass(frozen=True, eq=False, repr=False)
class CurveCollapse(Result):
    """At each of `betas`, the greatest `distance` between two lags' laws of η, and its `size`.

    `size` is the geometric mean over lags of the mean |η|. Both are in µm / min^β.
    `eta` and `density` hold each lag's histogram at the best β.
    """

    estimate: Estimate
    axis: str
    lags: np.ndarray
    betas: np.ndarray
    distance: np.ndarray
    size: np.ndarray
    eta: np.ndarray
    density: np.ndarray
    tracks: int
    too_short: int

    @property
    def beta(self) -> float:
        return self.estimate.value

    @property
    def unit_free(self) -> np.ndarray:
        """What `beta` minimises."""
        return self.distance / self.size

    def paper_form(self, unit: Time = "1 min") -> np.ndarray:
        """What the paper minimises: the bare distance, with lags counted in `unit`."""
        return self.distance * minutes(unit) ** self.betas

    def paper_beta(self, unit: Time = "1 min") -> float:
        """The lowest dip in `paper_form`, which may fall further at an end. NaN if it has none."""
        return _minimum(self.paper_form(unit))

    def to_frame(self) -> pd.DataFrame:
        columns = {"beta": self.betas, "unit_free": self.unit_free, "paper_form": self.distance}
        return pd.DataFrame(columns)

    def histograms(self) -> pd.DataFrame:
        lags = np.repeat(self.lags, self.eta.shape[1])
        columns = {"lag": lags, "eta": self.eta.ravel(), "density": self.density.ravel()}
        return pd.DataFrame({"axis": self.axis, "beta": self.beta} | columns)

    def describe(self) -> dict[str, str]:
        return {
            f"β along {self.axis}": str(self.estimate),
            "lags": ", ".join(f"{lag:.4g}" for lag in self.lags) + " min",
            "tracks": f"{self.tracks:,}, and {self.too_short:,} too short for the longest lag",
        }


def curve_collapse(
    tracks: Tracks,
    lags: Sequence[Time] | None = None,
    axis: str = "x",
    bootstraps: int = 0,
    seed: int = 0,
) -> CurveCollapse:
    """The β, to 0.001, that minimises the greatest distance between lags over the size of η.

    The bare distance shrinks with η, so its minimum would depend on the unit of time.
    """
    samples = lagged_samples(tracks, lags, axis)
    if len(samples.lags) < 2:
        raise InsufficientDataError(
            "A curve collapse needs two lags or more, and tracks that span them."
        )
    orders = [np.argsort(values) for values in samples.values]
    values = [sample[order] for sample, order in zip(samples.values, orders, strict=True)]
    owners = [sample[order] for sample, order in zip(samples.owners, orders, strict=True)]
    scales = samples.lags[:, None] ** -BETAS
    typical_scale = np.exp(np.log(scales).mean(axis=0))

    def scan(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        laws = [_weighted_law(*sample, weights) for sample in zip(values, owners, strict=True)]
        sizes = [size for _, _, size in laws]
        if not all(sizes):  # a resample of cells that never move
            return BETAS * np.nan, BETAS * np.nan
        distances = [
            scales[j] * _distances(*laws[i][:2], *laws[j][:2], scales[i] / scales[j])
            for i, j in combinations(range(len(laws)), 2)
        ]
        return np.max(distances, axis=0), typical_scale * np.exp(np.log(sizes).mean())

    weights = track_weights(samples.tracks, bootstraps, seed)
    distance, size = scan(weights[0])
    if math.isnan(beta := _minimum(distance / size)):
        raise InsufficientDataError(
            f"No β between {BETAS[0]} and {BETAS[-1]} collapses the laws along {axis}."
        )
    resampled = map_threads(lambda row: _minimum(np.divide(*scan(row))), list(weights[1:]), "β")
    rescaled = (sample / lag**beta for sample, lag in zip(values, samples.lags, strict=True))
    eta, heights = np.stack([centred_histogram(sample) for sample in rescaled], 1)
    best = estimate(np.array([beta, *resampled]), samples.tracks)
    counts = samples.tracks, samples.too_short
    return CurveCollapse(best, axis, samples.lags, BETAS, distance, size, eta, heights, *counts)


def _minimum(objective: np.ndarray) -> float:
    """The β of the lowest dip. A curve that only falls towards an end has none."""
    inner = objective[1:-1]
    dips = (inner < objective[:-2]) & (inner <= objective[2:])
    return float(BETAS[1:-1][dips][inner[dips].argmin()]) if dips.any() else math.nan


@njit(cache=True, nogil=True, error_model="numpy")
def _weighted_law(
    values: np.ndarray, owners: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The sorted values whose track has weight, their distribution function, and the mean |x|."""
    kept, levels = np.empty(len(values)), np.empty(len(values))
    count, total, size = 0, 0.0, 0.0
    for i in range(len(values)):
        weight = weights[owners[i]]
        total += weight
        size += weight * abs(values[i])
        kept[count], levels[count] = values[i], total
        count += weight > 0
    for i in range(count):
        levels[i] /= total
    return kept[:count], levels[:count], size / total if count else 0.0


@njit(cache=True, nogil=True)
def _distances(
    u: np.ndarray, u_levels: np.ndarray, v: np.ndarray, v_levels: np.ndarray, ratios: np.ndarray
) -> np.ndarray:
    """∫|ρ u(p) − v(p)| dp for each of the increasing `ratios` ρ.

    Each slice of probability changes sign at one ρ. Filing it there leaves only running sums.
    """
    filed = np.zeros((len(ratios) + 1, 2))
    i = j = place = 0
    level = a_total = b_total = 0.0
    while i < len(u) and j < len(v):
        top = min(u_levels[i], v_levels[j])
        a, b = abs(u[i]), v[j] if u[i] >= 0 else -v[j]
        while place > 0 and ratios[place - 1] * a >= b:
            place -= 1
        while place < len(ratios) and ratios[place] * a < b:
            place += 1
        a, b, level = a * (top - level), b * (top - level), top
        filed[place, 0] += a
        filed[place, 1] += b
        a_total, b_total = a_total + a, b_total + b
        i, j = i + (u_levels[i] == top), j + (v_levels[j] == top)
    distances = np.empty(len(ratios))
    a_signed, b_signed = -a_total, -b_total
    for place in range(len(ratios)):
        a_signed += 2 * filed[place, 0]
        b_signed += 2 * filed[place, 1]
        distances[place] = max(ratios[place] * a_signed - b_signed, 0.0)
    return distances
