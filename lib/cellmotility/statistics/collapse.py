"""Curve collapse: the β at which η = δx / Δ^β has one distribution at all lags (Eqs. 3 and 6).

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
from cellmotility.statistics.bootstrap import Estimate, effective_tracks, estimate, track_weights
from cellmotility.statistics.density import centred_histogram
from cellmotility.statistics.lags import lagged_samples
from cellmotility.statistics.steps import refuse_rounded
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes

BETAS = np.arange(-250, 1251) / 1000
"""Confined motion has β = 0 and straight motion β = 1; a minimum at either must be seen as one."""
SLICES = 2000
"""A resample's values are averaged in so many slices of equal probability, which moves its β by
far less than resampling does. The estimate itself uses every value."""


@dataclass(frozen=True, eq=False, repr=False)
class CurveCollapse(Result):
    """The best β, and the scan over β that found it.

    Attributes
    ----------
    estimate : Estimate
        β with its interval. `beta` is its value alone.
    axis : str
    lags : ndarray
        In minutes.
    betas, distance, size : ndarray
        At each β, the greatest distance between two lags' distributions of η, and the geometric
        mean over lags of the mean |η|. Both are in µm / min^β.
    eta, density : ndarray
        Each lag's histogram of η at the best β.
    tracks, too_short : int
        How many tracks were used, and how many do not span the longest lag.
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
        """Each lag's histogram of η at the best β."""
        columns = {
            "axis": self.axis,
            "beta": self.beta,
            "lag": np.repeat(self.lags, self.eta.shape[1]),
            "eta": self.eta.ravel(),
            "density": self.density.ravel(),
        }
        return pd.DataFrame(columns)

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
    """Find the exponent β with which displacements grow with the lag, to 0.001.

    For each β we take the two lags whose distributions of η differ most, and divide their
    distance by the size of η. The best β makes that smallest. The bare distance would shrink
    with η, so its minimum would depend on the unit of time.

    Parameters
    ----------
    tracks : Tracks
        Only those that span the longest lag are used.
    lags : sequence of float or str, optional
        Whole numbers of frames, in minutes or as text. The default is the paper's.
    axis : str
        "x", "y" or "z".
    bootstraps, seed : int
        The number of resamples of whole tracks, and their seed. With none there is no interval.

    Returns
    -------
    CurveCollapse
        Its `beta` is 0.5 for a random walk and 1 for straight motion.

    Examples
    --------
    >>> from cellmotility.models.processes import gaussian_walk
    >>> round(curve_collapse(gaussian_walk(np.arange(1, 41), count=300)).beta, 1)
    0.5
    """
    samples = lagged_samples(tracks, lags, axis)
    if len(samples.lags) < 2:
        raise InsufficientDataError(
            "A curve collapse needs two lags or more, and tracks that span them."
        )
    refuse_rounded(tracks, axis)
    orders = [np.argsort(values) for values in samples.values]
    values = [sample[order] for sample, order in zip(samples.values, orders, strict=True)]
    owners = [sample[order] for sample, order in zip(samples.owners, orders, strict=True)]
    scales = samples.lags[:, None] ** -BETAS
    ratios = {(i, j): scales[i] / scales[j] for i, j in combinations(range(len(scales)), 2)}
    typical_scale = np.exp(np.log(scales).mean(axis=0))

    def scan(weights: np.ndarray, sliced: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """From a weight for each track, or for each lag and track."""
        each_lag = np.broadcast_to(weights, (len(values), samples.tracks)).copy()
        drawn = [_weighted_sample(*each) for each in zip(values, owners, each_lag, strict=True)]
        sizes = [size for _, _, size in drawn]
        if not all(sizes):  # a resample of cells that never move
            return BETAS * np.nan, BETAS * np.nan
        quantiles = [_in_slices(*each[:2]) if sliced else each[:2] for each in drawn]
        distances = [
            scales[j] * _distances(*quantiles[i], *quantiles[j], ratios[i, j]) for i, j in ratios
        ]
        return np.max(distances, axis=0), typical_scale * np.exp(np.log(sizes).mean())

    def resampled_beta(weights: np.ndarray) -> float:
        distance, size = scan(weights, sliced=True)
        return _minimum(distance / size)

    weights = track_weights(samples.tracks, bootstraps, seed)
    distance, size = scan(weights[0])
    beta = _minimum(distance / size)
    if math.isnan(beta):
        raise InsufficientDataError(
            f"No β between {BETAS[0]} and {BETAS[-1]} collapses the displacements along {axis}."
        )
    resampled = map_threads(resampled_beta, list(weights[1:]), "β")
    track_sizes = np.bincount(owners[0], np.abs(values[0]))
    best = estimate(np.array([beta, *resampled]), effective_tracks(track_sizes))
    if resampled:
        # Short tracks have few displacements at long lags. If they are the fast ones, that lowers
        # β. So the interval also covers the β at which each track has one share at every lag.
        counts = np.array([np.bincount(each, minlength=samples.tracks) for each in owners])
        shift = np.nan_to_num(_minimum(np.divide(*scan(counts[0] / counts.clip(1)))) - beta)
        best = Estimate(beta, best.low + min(shift, 0), best.high + max(shift, 0))
    rescaled = (sample / lag**beta for sample, lag in zip(values, samples.lags, strict=True))
    eta, density = np.stack([centred_histogram(sample) for sample in rescaled], axis=1)
    return CurveCollapse(
        estimate=best,
        axis=axis,
        lags=samples.lags,
        betas=BETAS,
        distance=distance,
        size=size,
        eta=eta,
        density=density,
        tracks=samples.tracks,
        too_short=samples.too_short,
    )


def _minimum(objective: np.ndarray) -> float:
    """The β of the lowest dip. A curve that only falls towards an end has none."""
    inner = objective[1:-1]
    dips = (inner < objective[:-2]) & (inner <= objective[2:])
    return float(BETAS[1:-1][dips][inner[dips].argmin()]) if dips.any() else math.nan


@njit(cache=True, nogil=True, error_model="numpy")
def _weighted_sample(
    values: np.ndarray, owners: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The sorted values whose track has weight, their distribution function, and the mean |x|."""
    kept = np.empty(len(values))
    levels = np.empty(len(values))
    count = 0
    total = size = 0.0
    for i in range(len(values)):
        weight = weights[owners[i]]
        total += weight
        size += weight * abs(values[i])
        kept[count] = values[i]
        levels[count] = total
        count += weight > 0  # a branch here would be mispredicted a third of the time
    for i in range(count):
        levels[i] /= total
    return kept[:count], levels[:count], size / total if count else 0.0


@njit(cache=True, nogil=True)
def _in_slices(values: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample's mean in each of the `SLICES`, and their upper levels. A small one is kept."""
    if len(values) <= SLICES:
        return values, levels
    means = np.empty(SLICES)
    tops = np.empty(SLICES)
    i = 0
    level = 0.0
    for k in range(SLICES):
        top = (k + 1) / SLICES
        area = 0.0
        while levels[i] < top:  # the last level is exactly 1
            area += values[i] * (levels[i] - level)
            level = levels[i]
            i += 1
        means[k] = (area + values[i] * (top - level)) * SLICES
        tops[k] = level = top
    return means, tops


@njit(cache=True, nogil=True)
def _distances(
    u: np.ndarray, u_levels: np.ndarray, v: np.ndarray, v_levels: np.ndarray, ratios: np.ndarray
) -> np.ndarray:
    """∫|ρ u(p) − v(p)| dp for each of the increasing `ratios` ρ.

    Over a slice of probability where u and v are constant, the term is |ρ a − b|, which changes
    sign at one ρ. We add its a and b to a table at that ρ. Running sums over the table then give
    the distance at every ρ.
    """
    table = np.zeros((len(ratios) + 1, 2))
    i = j = place = 0
    level = a_total = b_total = 0.0
    while i < len(u) and j < len(v):
        top = min(u_levels[i], v_levels[j])
        a = abs(u[i])
        b = v[j] if u[i] >= 0 else -v[j]
        while place > 0 and ratios[place - 1] * a >= b:
            place -= 1
        while place < len(ratios) and ratios[place] * a < b:
            place += 1
        a *= top - level
        b *= top - level
        level = top
        table[place, 0] += a
        table[place, 1] += b
        a_total += a
        b_total += b
        i += u_levels[i] == top
        j += v_levels[j] == top
    distances = np.empty(len(ratios))
    a_signed = -a_total
    b_signed = -b_total
    for place in range(len(ratios)):
        a_signed += 2 * table[place, 0]
        b_signed += 2 * table[place, 1]
        distances[place] = max(ratios[place] * a_signed - b_signed, 0.0)
    return distances
