"""95% intervals that treat whole tracks as the independent units.

The steps of one track are not independent, so a bootstrap resamples tracks. Plain percentiles of
the resamples are too narrow when tracks are few, and also when a few fast cells dominate a sum.
The intervals here allow for both. `validation/error_rates.py` measures their coverage.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

LEVEL = 0.95
UPPER_TAIL = (1 + LEVEL) / 2
FEWEST_TRACKS = 9
"""With fewer tracks the intervals hold the truth too seldom, so they are withheld."""
FEWEST_EFFECTIVE_TRACKS = 3
"""Student's t grows without bound below this, so no interval is widened further."""
ALLOWANCE = 1.08
"""On simulated tracks, resamples understate the spread of most statistics by about this much."""
SKEW = 1.25
"""How much further the upper end reaches for a statistic that rare, long excursions raise.

A sample that lacks them gives both a low value and a narrow interval. Without this, simulated
truths lie above such intervals three times as often as below them.
"""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. `float()` and comparisons use the value.

    Parameters
    ----------
    value : float
        The estimate, in the unit of the quantity.
    low, high : float
        The ends of the interval. They are NaN where the data give none.

    Examples
    --------
    >>> alpha = Estimate(1.5, 1.4, 1.6)
    >>> print(alpha, float(alpha), alpha > 1)
    1.5 (95%: 1.4 to 1.6) 1.5 True
    """

    value: float
    low: float = math.nan
    high: float = math.nan

    def __float__(self) -> float:
        return float(self.value)

    def __lt__(self, other: "float | Estimate") -> bool:
        return float(self) < float(other)

    def __le__(self, other: "float | Estimate") -> bool:
        return float(self) <= float(other)

    def __gt__(self, other: "float | Estimate") -> bool:
        return float(self) > float(other)

    def __ge__(self, other: "float | Estimate") -> bool:
        return float(self) >= float(other)

    def __format__(self, form: str) -> str:
        form = form or ".4g"
        if math.isnan(self.value):
            return "not determined"
        if math.isnan(self.low):
            return f"{self.value:{form}}"
        return f"{self.value:{form}} ({LEVEL:.0%}: {self.low:{form}} to {self.high:{form}})"

    def __str__(self) -> str:
        return format(self)

    def clip(self, lowest: float = -math.inf, highest: float = math.inf) -> "Estimate":
        """The same estimate, kept within the range that its quantity can have."""
        return Estimate(*np.clip([self.value, self.low, self.high], lowest, highest).tolist())

    def stretch(self, down: float = 1, up: float = 1) -> "Estimate":
        """The same value, with an interval that reaches so many times as far down and up."""
        low = self.value - down * (self.value - self.low)
        return Estimate(self.value, low, self.value + up * (self.high - self.value))

    def transform(self, function: np.ufunc) -> "Estimate":
        """The estimate of an increasing function of this quantity, such as `np.sqrt`."""
        return Estimate(*function([self.value, self.low, self.high]).tolist())


def interval_table(estimates: list[Estimate], name: str, prefix: str = "") -> pd.DataFrame:
    """One row per estimate: the columns `name`, then `low` and `high` behind the `prefix`."""
    rows = [(each.value, each.low, each.high) for each in estimates]
    return pd.DataFrame(rows, columns=[name, f"{prefix}low", f"{prefix}high"])


def track_weights(tracks: int, bootstraps: int, seed: int) -> np.ndarray:
    """How often each track counts: once in row 0, and as drawn in each further row."""
    if bootstraps < 0:
        raise ValueError(f"bootstraps must not be negative, not {bootstraps}.")
    if tracks < FEWEST_TRACKS:
        bootstraps = 0
    rng = np.random.default_rng(seed)
    weights = np.ones((1 + bootstraps, tracks))
    for row in weights[1:]:
        row[:] = np.bincount(rng.integers(tracks, size=tracks), minlength=tracks)
    return weights


def weighted_means(weights: np.ndarray, per_track: np.ndarray) -> np.ndarray:
    """For each row of weights, the mean over the tracks that have a value."""
    known = ~np.isnan(per_track)
    with np.errstate(invalid="ignore"):
        return (weights @ np.where(known, per_track, 0)) / (weights @ known)


def effective_tracks(sizes: np.ndarray) -> float:
    """(Σ s)² / Σ s²: the number of equal tracks that tracks with these `sizes` are worth.

    A track that never moves adds nothing to a resample. If too few others remain, the result is
    NaN, and so is every interval that rests on it.
    """
    if np.sum(sizes > 0) < FEWEST_TRACKS:
        return math.nan
    return float(np.nansum(sizes) ** 2 / np.nansum(sizes**2))


def widening(tracks: float, reach: float = ndtri(UPPER_TAIL)) -> float:
    """How much wider Student's interval is than a Gaussian one of `reach` standard deviations.

    It also allows for the resamples' variance, which has the divisor n and not n − 1.
    """
    tracks = np.maximum(tracks, FEWEST_EFFECTIVE_TRACKS)
    student = stdtrit(tracks - 1, ndtr(reach)) / reach
    return float(ALLOWANCE * student * math.sqrt(tracks / (tracks - 1)))


def estimate(values: np.ndarray, tracks: float) -> Estimate:
    """The interval of a statistic, from its `values` under each row of `track_weights`.

    It reaches as far each way as 95% of the resamples stray, widened for so many `tracks`.
    """
    value = float(values[0])
    strays = np.abs(values[1:] - value)
    strays = np.sort(strays[~np.isnan(strays)])
    if not len(strays):
        return Estimate(value)
    rank = min(math.ceil(LEVEL * (len(strays) + 1)), len(strays))
    reach = float(strays[rank - 1]) * widening(tracks)
    return Estimate(value, value - reach, value + reach)


def simultaneous_band(curves: np.ndarray, tracks: float) -> np.ndarray:
    """The half-width at each point of a band that holds the whole true curve 95% of the time.

    `curves` holds a curve under each row of `track_weights`. With no resamples the band is NaN.
    """
    if len(curves) == 1:
        return np.full(curves.shape[1], np.nan)
    strays = np.nan_to_num(curves[1:] - curves[0])
    spread = np.sqrt(np.mean(strays**2, axis=0))
    worst = np.max(np.abs(strays) / np.where(spread > 0, spread, 1), axis=1)
    reach = max(np.quantile(worst, LEVEL, method="higher"), ndtri(UPPER_TAIL))
    return reach * spread * widening(tracks, reach)


def largest_gap(gaps: np.ndarray, band: np.ndarray) -> Estimate:
    """The largest size of a curve of `gaps`, with the interval that its `band` allows."""
    sizes = np.abs(gaps)
    return Estimate(*(float(np.max(each)) for each in (sizes, sizes - band, sizes + band))).clip(0)


def mean_over_cells(values: np.ndarray) -> Estimate:
    """The mean of a positive quantity that may differ many times over from cell to cell.

    The mean of such a quantity rests on rare, large values, which a small sample usually lacks.
    So the upper end allows for one unseen cell. It lies as far above the largest as the largest
    √n cells lie, on average, above the next one. Both ends are Student's, on a log scale.
    """
    values = np.sort(values[~np.isnan(values)])
    count = len(values)
    mean = float(values.mean()) if count else math.nan
    if count < FEWEST_TRACKS or not mean > 0:
        return Estimate(mean)
    largest = values[values > 0][-1 - max(math.isqrt(count), 3) :]
    spacing = np.mean(np.log(largest[1:] / largest[0])) if len(largest) > 1 else 0
    with_unseen = np.append(values, values[-1] * np.exp(spacing))
    student = stdtrit(count - 1, UPPER_TAIL)

    def factor(sample: np.ndarray) -> float:
        standard_error = sample.std(ddof=1) / math.sqrt(len(sample))
        return math.exp(student * standard_error / sample.mean())

    return Estimate(mean, mean / factor(values), float(with_unseen.mean()) * factor(with_unseen))
