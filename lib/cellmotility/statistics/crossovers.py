"""When motion turns Fickian, and when Gaussian: the lag from which a curve stays below a level."""

import math
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import Estimate, estimate, track_weights, weighted_means
from cellmotility.statistics.non_gaussianity import NonGaussianity
from cellmotility.statistics.tamsd import Tamsd


@dataclass(frozen=True, eq=False, repr=False)
class Crossover(Result):
    """The `time` (min) from which `curve` stays below `threshold`: infinite if it ends above.

    For the TAMSD, `length` is the root of its mean there, and `longest_length` that of the most
    exploratory cell (µm).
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
        row = {"quantity": self.quantity, "threshold": self.threshold, "crossed": self.crossed}
        lengths = {"length": self.length, "longest_length": self.longest_length}
        return pd.DataFrame([row | asdict(self.time) | lengths]).rename(columns={"value": "time"})

    def describe(self) -> dict[str, str]:
        if self.crossed:
            outcome = f"from {self.time} min"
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
    msd: Tamsd, threshold: float = 1.1, bootstraps: int = 0, seed: int = 0
) -> Crossover:
    """From the local slope d log TAMSD / d log Δ. It needs long tracks, such as a model's."""
    known = msd.mean > 0
    if known.sum() < 3:
        raise InsufficientDataError(
            "A local slope needs three lags or more at which the cells have moved."
        )
    lags, values = msd.lags[known], msd.per_track[:, known]
    means = weighted_means(track_weights(len(values), bootstraps, seed), values)
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = np.gradient(np.log(means), np.log(lags), axis=1)
    time = estimate(_settling_lags(lags, slopes, threshold), len(values))
    lengths = []
    if lags[0] < time.value < math.inf:
        there = values[:, np.searchsorted(lags, time.value)]
        lengths = [math.sqrt(np.nanmean(there)), math.sqrt(np.nanmax(there))]
    return Crossover("local slope", time, threshold, lags, slopes[0], *lengths)


def gaussian_crossover(g: NonGaussianity, threshold: float = 0.1) -> Crossover:
    """From the mean per-track G. The interval comes from the resamples that `g` holds."""
    known = ~np.isnan(g.mean)
    times = _settling_lags(g.lags[known], g.mean_draws[:, known], threshold)
    time = estimate(times, len(g.per_track))
    return Crossover("per-track G", time, threshold, g.lags[known], g.mean[known])


def _settling_lags(lags: np.ndarray, curves: np.ndarray, threshold: float) -> np.ndarray:
    """For each row, the lag that follows its last value at or above the threshold."""
    passed = np.where(curves >= threshold, np.arange(1, len(lags) + 1), 0).max(axis=1)
    return np.append(lags, np.inf)[passed]
