"""When motion turns Fickian, and when Gaussian: the lag from which a curve stays below a level."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import (
    LEVEL,
    Estimate,
    effective_tracks,
    estimate,
    track_weights,
    weighted_means,
)
from cellmotility.statistics.non_gaussianity import NonGaussianity
from cellmotility.statistics.tamsd import ALPHA_MARGIN, Tamsd

FICKIAN_SLOPE = 1 + ALPHA_MARGIN


@dataclass(frozen=True, eq=False, repr=False)
class Crossover(Result):
    """The lag from which a curve stays below a threshold.

    Attributes
    ----------
    quantity : str
        What the `curve` measures at the `lags` (min).
    time : Estimate
        In minutes. It is infinite if the curve ends above the `threshold`. The ends of its
        interval are the lags from which the two edges of the curve's own interval stay below.
    length, longest_length : float
        For the TAMSD, the root of its mean there, and that of the most exploratory cell (µm).
    """

    quantity: str
    time: Estimate
    threshold: float
    lags: np.ndarray
    curve: np.ndarray
    length: float = math.nan
    longest_length: float = math.nan

    @property
    def crossed(self) -> bool:
        """Whether the curve passes from above the threshold to below it."""
        return bool(self.lags[0] < self.time.value < math.inf)

    def to_frame(self) -> pd.DataFrame:
        """One row."""
        row = {
            "quantity": self.quantity,
            "threshold": self.threshold,
            "crossed": self.crossed,
            "time": self.time.value,
            "low": self.time.low,
            "high": self.time.high,
            "level": LEVEL,
            "length": self.length,
            "longest_length": self.longest_length,
        }
        return pd.DataFrame([row])

    def describe(self) -> dict[str, str]:
        if self.crossed and self.time.high == math.inf:
            outcome = f"from {self.time.value:.4g} min (95%: {self.time.low:.4g} min or later)"
        elif self.crossed:
            outcome = f"from {self.time:.4g} min"
        elif self.time.value < math.inf:
            outcome = "no crossing: it is below from the first lag"
        else:
            outcome = f"no crossing: it is still above at {self.lags[-1]:.4g} min"
        facts = {f"{self.quantity} stays below {self.threshold:g}": outcome}
        if not math.isnan(self.length):
            lengths = f"{self.length:.3g} µm, and {self.longest_length:.3g} µm"
            facts["root TAMSD there"] = f"{lengths} for the most exploratory cell"
        return facts


def fickian_crossover(
    msd: Tamsd, threshold: float = FICKIAN_SLOPE, bootstraps: int = 0, seed: int = 0
) -> Crossover:
    """The lag from which the local slope d log TAMSD / d log Δ stays below a threshold.

    It needs long tracks, such as a model's, and uses those that last through all the lags.

    Parameters
    ----------
    msd : Tamsd
    threshold : float
        The slope below which spreading counts as ordinary diffusion.
    bootstraps, seed : int
        The number of resamples of whole tracks behind the interval, and their seed.

    Returns
    -------
    Crossover
        Its `time` is in minutes.

    Examples
    --------
    >>> from cellmotility import tamsd
    >>> from cellmotility.models.processes import gaussian_walk
    >>> lags = np.arange(1, 201)
    >>> persistent = gaussian_walk(lags - 1 + np.exp(-lags), count=500)
    >>> fickian_crossover(tamsd(persistent, max_lag=10), threshold=1.3).time.value
    5.0
    """
    if np.sum(msd.mean > 0) < 3:
        raise InsufficientDataError(
            "A local slope needs three lags or more at which the cells have moved."
        )
    lags, values = msd.lasting(0, None)
    means = weighted_means(track_weights(len(values), bootstraps, seed), values)
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = np.gradient(np.log(means), np.log(lags), axis=1)
    tracks = effective_tracks(values[:, 0])
    curve = [estimate(draws, tracks) for draws in slopes.T]
    found = _crossover("local slope", lags, curve, threshold)
    if not found.crossed:
        return found
    there = values[:, np.searchsorted(lags, found.time.value)]
    length = math.sqrt(np.nanmean(there))
    return replace(found, length=length, longest_length=math.sqrt(np.nanmax(there)))


def gaussian_crossover(g: NonGaussianity, threshold: float = 0.1) -> Crossover:
    """The lag from which the per-track G stays within a threshold of its Gaussian baseline.

    A track cannot show a change of pace that is slower than the track is long. So the answer
    holds for tracks of these lengths, and longer ones may give a later crossover.

    Parameters
    ----------
    g : NonGaussianity
        The interval comes from the resamples that it holds.
    threshold : float
        The excess of G below which displacements count as Gaussian.

    Returns
    -------
    Crossover
        Its `time` is in minutes.

    Examples
    --------
    >>> from cellmotility import non_gaussianity
    >>> from cellmotility.models.processes import gaussian_walk
    >>> gaussian_crossover(non_gaussianity(gaussian_walk(np.arange(1, 41), 100))).crossed
    False
    """
    known = ~np.isnan(g.excess_draws[0])
    curve = [each for each, is_known in zip(g.excess, known, strict=True) if is_known]
    return _crossover("per-track G above its baseline", g.lags[known], curve, threshold)


def _crossover(
    quantity: str, lags: np.ndarray, curve: list[Estimate], threshold: float
) -> Crossover:
    def settles(values: list[float]) -> float:
        """The lag that follows the last value at or above the threshold."""
        if np.isnan(values).all():
            return math.nan
        above = np.flatnonzero(np.array(values) >= threshold)
        return float(np.append(lags, np.inf)[above.max(initial=-1) + 1])

    values = [each.value for each in curve]
    low = settles([each.low for each in curve])
    high = settles([each.high for each in curve])
    time = Estimate(settles(values), low, high)
    return Crossover(quantity, time, threshold, lags, np.array(values))
