"""The time-averaged mean square displacement (TAMSD), and its exponent α."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.results import Result
from cellmotility.statistics.bootstrap import Estimate, estimate, track_weights, weighted_means
from cellmotility.statistics.lags import axis_columns, lag_count
from cellmotility.statistics.tamsd_kernel import mean_squares
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes


@dataclass(frozen=True, eq=False, repr=False)
class PowerLaw(Result):
    """The least-squares line through log TAMSD against log lag: `fitted` (µm²) at `lags` (min)."""

    alpha: Estimate
    lags: np.ndarray
    fitted: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"lag": self.lags, "fitted": self.fitted})

    def describe(self) -> dict[str, str]:
        return {"α": str(self.alpha), "lags": f"{self.lags[0]:.4g} to {self.lags[-1]:.4g} min"}


@dataclass(frozen=True, eq=False, repr=False)
class Tamsd(Result):
    """`per_track` (Eq. 4, track by lag) and their `mean` (Eq. 5), in µm² at `lags` in minutes.

    A lag with no pair of points is NaN. `tracks` and `pairs` count what stands behind each lag.
    """

    lags: np.ndarray
    per_track: np.ndarray
    mean: np.ndarray
    tracks: np.ndarray
    pairs: np.ndarray

    @property
    def too_short(self) -> int:
        """How many tracks have no value at any lag."""
        return int(np.isnan(self.per_track).all(axis=1).sum())

    @property
    def alpha(self) -> float:
        """The exponent of the mean over all the lags. `fit` gives other ranges, and intervals."""
        return float(_lines(self.lags, self.mean[None])[0][0])

    @property
    def track_alphas(self) -> np.ndarray:
        """Each track's own exponent; NaN for one that has moved at fewer than two lags."""
        return _lines(self.lags, self.per_track)[0]

    def fit(
        self, min_lag: Time = 0, max_lag: Time | None = None, bootstraps: int = 1000, seed: int = 0
    ) -> PowerLaw:
        """α in TAMSD ∝ Δ^α (Eq. 1) between two lags, with an interval over tracks."""
        longest = math.inf if max_lag is None else minutes(max_lag)
        slack = 1e-3 * self.lags[0]
        within = (self.lags >= minutes(min_lag) - slack) & (self.lags <= longest + slack)
        within &= self.mean > 0
        if within.sum() < 2:
            raise ValueError("α needs two lags or more at which the cells have moved.")
        lags, values = self.lags[within], self.per_track[:, within]
        values = values[~np.isnan(values).all(axis=1)]
        means = weighted_means(track_weights(len(values), bootstraps, seed), values)
        slopes, intercepts = _lines(lags, means)
        fitted = np.exp(intercepts[0]) * lags ** slopes[0]
        return PowerLaw(estimate(slopes, len(values)), lags, fitted)

    def to_frame(self) -> pd.DataFrame:
        columns = {"lag": self.lags, "tamsd": self.mean, "tracks": self.tracks, "pairs": self.pairs}
        return pd.DataFrame(columns)

    def describe(self) -> dict[str, str]:
        return {
            "lags": f"{self.lags[0]:.4g} to {self.lags[-1]:.4g} min",
            "tracks": f"{self.tracks[0]:,} at the first lag, {self.tracks[-1]:,} at the last, "
            f"{self.too_short:,} too short for any",
            "α over these lags": f"{self.alpha:.4g}",
        }


def tamsd(tracks: Tracks, max_lag: Time | None = None, axis: str | None = None) -> Tamsd:
    """δ²(Δ) = the mean over t of |r(t + Δ) − r(t)|², at every whole frame up to `max_lag`.

    `max_lag` defaults to half the median track. `axis`, such as "z" or "xy", keeps only those
    coordinates. Each track counts once in the mean, however long it is.
    """
    count = lag_count(tracks, max_lag)
    if axis is not None:
        tracks = replace(tracks, positions=tracks.positions.take(axis_columns(tracks, axis), 1))
    per_track, (total, behind, pairs) = mean_squares(tracks, count)
    mean = total / np.where(behind, behind, np.nan)
    lags = np.arange(1, count + 1) * tracks.frame_interval
    return Tamsd(lags, per_track, mean, behind.astype(int), pairs.astype(int))


def _lines(lags: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and intercept of each row on log axes, through its positive values."""
    known = curves > 0
    x, y = np.log(lags), np.log(np.where(known, curves, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        count = known.sum(axis=1)
        centre = known @ x / count
        spread = (x - centre[:, None]) * known
        slopes = (spread * y).sum(axis=1) / (spread**2).sum(axis=1)
        return slopes, y.sum(axis=1) / count - slopes * centre
