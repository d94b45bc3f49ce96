"""The time-averaged mean square displacement (TAMSD), and its exponent α."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import (
    LEVEL,
    SKEW,
    Estimate,
    effective_tracks,
    estimate,
    mean_over_cells,
    track_weights,
    weighted_means,
)
from cellmotility.statistics.lags import ROUNDING, axis_columns, lag_count
from cellmotility.statistics.steps import about_common_motion
from cellmotility.statistics.tamsd_kernel import mean_squares
from cellmotility.statistics.verdicts import Verdict, exceeds
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, minutes, time_text

ALPHA_MARGIN = 0.1
"""Exponents that are closer than this describe the same spreading for any purpose."""


@dataclass(frozen=True, eq=False, repr=False)
class PowerLaw(Result):
    """The least-squares line through log TAMSD against log lag.

    Attributes
    ----------
    alpha : Estimate
        Its slope.
    lags, mean, fitted : ndarray
        The lags (min), the mean TAMSD that was fitted and the line (µm²).
    tracks : int
        How many tracks last as long as the longest lag. Only those are used.
    """

    alpha: Estimate
    lags: np.ndarray
    mean: np.ndarray
    fitted: np.ndarray
    tracks: int

    @property
    def super_diffusive(self) -> Verdict:
        """Whether the recorded positions spread faster than a random walk, over these lags."""
        quantity = f"α at lags of {time_text(self.lags[0])} to {time_text(self.lags[-1])}"
        question = "Is the motion super-diffusive?"
        return exceeds(question, quantity, self.alpha, null=1, margin=1 + ALPHA_MARGIN)

    def to_frame(self) -> pd.DataFrame:
        """One row per lag: the mean TAMSD of the tracks that were used, and the line."""
        return pd.DataFrame({"lag": self.lags, "tamsd": self.mean, "fitted": self.fitted})

    def describe(self) -> dict[str, str]:
        return {
            "α": str(self.alpha),
            "lags": f"{self.lags[0]:.4g} to {self.lags[-1]:.4g} min",
            "tracks": f"{self.tracks:,}, which is every track as long as the longest lag",
        }


@dataclass(frozen=True, eq=False, repr=False)
class Tamsd(Result):
    """The TAMSD of each track (Eq. 4) and their mean (Eq. 5).

    Attributes
    ----------
    lags : ndarray
        In minutes.
    per_track, mean : ndarray
        In µm², shaped (track, lag) and (lag,). A lag with no pair of points is NaN.
    tracks, pairs : ndarray
        How many tracks, and how many pairs of points, stand behind each lag.
    durations : ndarray
        How long each track lasts, in minutes.
    """

    lags: np.ndarray
    per_track: np.ndarray
    mean: np.ndarray
    tracks: np.ndarray
    pairs: np.ndarray
    durations: np.ndarray

    @property
    def too_short(self) -> int:
        """How many tracks have no value at any lag."""
        return int(np.isnan(self.per_track).all(axis=1).sum())

    @property
    def alpha(self) -> float:
        """The exponent over all the lags, or NaN if there is none. `fit` gives its interval."""
        try:
            return self.fit(bootstraps=0).alpha.value
        except InsufficientDataError:
            return math.nan

    @property
    def track_alphas(self) -> np.ndarray:
        """Each track's own exponent; NaN for one that has moved at fewer than two lags."""
        slopes, _ = log_lines(self.lags, self.per_track)
        return slopes

    def fit(
        self, min_lag: Time = 0, max_lag: Time | None = None, bootstraps: int = 1000, seed: int = 0
    ) -> PowerLaw:
        """Fit α in TAMSD ∝ Δ^α (Eq. 1) between two lags.

        Only tracks that last as long as the longest lag are used. Fast cells leave the view
        sooner, so a mean over all tracks would lose them lag by lag and bend downwards.

        Parameters
        ----------
        min_lag, max_lag : float or str
            In minutes, or as text such as "20 s". By default all the lags are used.
        bootstraps, seed : int
            The number of resamples of whole tracks behind the interval, and their seed.

        Returns
        -------
        PowerLaw
            With `alpha`, and the verdict `super_diffusive`.

        Examples
        --------
        >>> from cellmotility.models.processes import gaussian_walk
        >>> brownian = gaussian_walk(np.arange(1, 41), count=300)
        >>> tamsd(brownian).fit().super_diffusive.verdict
        'no'
        """
        lags, values = self.lasting(min_lag, max_lag)
        means = weighted_means(track_weights(len(values), bootstraps, seed), values)
        slopes, intercepts = log_lines(lags, means)
        alpha = estimate(slopes, effective_tracks(values[:, 0])).stretch(up=SKEW)
        fitted = np.exp(intercepts[0]) * lags ** slopes[0]
        return PowerLaw(alpha, lags, means[0], fitted, len(values))

    def lasting(self, min_lag: Time, max_lag: Time | None) -> tuple[np.ndarray, np.ndarray]:
        """The lags within a range, and the TAMSD there of the tracks that last through it."""
        longest = math.inf if max_lag is None else minutes(max_lag)
        slack = ROUNDING * self.lags[0]
        within = (self.lags >= minutes(min_lag) - slack) & (self.lags <= longest + slack)
        within &= self.mean > 0
        if within.sum() < 2:
            raise InsufficientDataError("α needs two lags or more at which the cells have moved.")
        lags = self.lags[within]
        return lags, self.per_track[self.durations >= lags[-1] - slack][:, within]

    def to_frame(self) -> pd.DataFrame:
        """One row per lag: the mean over the tracks that reach it, with its 95% interval."""
        means = [mean_over_cells(values) for values in self.per_track.T]
        columns = {
            "lag": self.lags,
            "tamsd": self.mean,
            "tracks": self.tracks,
            "pairs": self.pairs,
            "low": [each.low for each in means],
            "high": [each.high for each in means],
            "level": LEVEL,
        }
        return pd.DataFrame(columns)

    def describe(self) -> dict[str, str]:
        return {
            "lags": f"{self.lags[0]:.4g} to {self.lags[-1]:.4g} min",
            "tracks": f"{self.tracks[0]:,} at the first lag, {self.tracks[-1]:,} at the last, "
            f"{self.too_short:,} too short for any",
            "α over these lags": f"{self.alpha:.4g}",
        }


def tamsd(tracks: Tracks, max_lag: Time | None = None, axis: str | None = None) -> Tamsd:
    """The TAMSD, δ²(Δ) = the mean over t of |r(t + Δ) − r(t)|², at every whole frame.

    Each track counts once in the mean, however long it is.

    Parameters
    ----------
    tracks : Tracks
    max_lag : float or str, optional
        In minutes, or as text such as "20 s". The default is half the median track.
    axis : str, optional
        The coordinates to use, such as "z" or "xy". The default is all of them.

    Returns
    -------
    Tamsd
        In µm², at lags in minutes.

    Examples
    --------
    >>> straight = Tracks.from_array([[(0, 0), (1, 0), (2, 0), (3, 0)]], frame_interval=1)
    >>> tamsd(straight, max_lag=3).mean
    array([1., 4., 9.])
    """
    count = lag_count(tracks, max_lag)
    if axis is not None:
        tracks = replace(tracks, positions=tracks.positions.take(axis_columns(tracks, axis), 1))
    per_track, (total, behind, pairs) = mean_squares(tracks, count)
    mean = total / np.where(behind, behind, np.nan)
    lags = np.arange(1, count + 1) * tracks.frame_interval
    return Tamsd(lags, per_track, mean, behind.astype(int), pairs.astype(int), tracks.durations)


def is_slower_in_z(
    tracks: Tracks,
    min_lag: Time = 0,
    max_lag: Time | None = None,
    bootstraps: int = 1000,
    seed: int = 0,
) -> Verdict:
    """Whether α along z is lower than α in the plane, as it is in a thin slab.

    Both come from the same cells, so each resample of tracks serves for both. The mean velocity is
    taken out first, since drift along one axis would raise its α.

    Parameters
    ----------
    tracks : Tracks
        In 3D.
    min_lag, max_lag : float or str
        In minutes, or as text. By default the lags run to half the median track.
    bootstraps, seed : int
        The number of resamples of whole tracks behind the interval, and their seed.

    Returns
    -------
    Verdict
        Its estimate is α in the plane less α along z.

    Examples
    --------
    >>> from cellmotility.models.processes import gaussian_walk
    >>> is_slower_in_z(gaussian_walk(np.arange(1, 41), count=1000)).verdict
    'no'
    """
    if tracks.dims == 2:
        raise InsufficientDataError("The tracks are 2D, so they have no z.")
    tracks = about_common_motion(tracks)
    lags, plane = tamsd(tracks, max_lag, "xy").lasting(min_lag, max_lag)
    depth_lags, depth = tamsd(tracks, max_lag, "z").lasting(min_lag, max_lag)
    if len(depth) != len(plane):
        raise InsufficientDataError("The longest tracks do not move along every axis.")
    weights = track_weights(len(plane), bootstraps, seed)
    plane_alphas, _ = log_lines(lags, weighted_means(weights, plane))
    depth_alphas, _ = log_lines(depth_lags, weighted_means(weights, depth))
    # One axis at the longest lag is where the fewest cells dominate.
    gap = estimate(plane_alphas - depth_alphas, effective_tracks(depth[:, -1]))
    question = "Do the cells spread more slowly along z?"
    return exceeds(question, "α in the plane less α along z", gap, null=0, margin=ALPHA_MARGIN)


def log_lines(lags: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and intercept of each row on log axes, through its positive values."""
    known = curves > 0
    x = np.log(lags)
    y = np.log(np.where(known, curves, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        count = known.sum(axis=1)
        centre = known @ x / count
        spread = (x - centre[:, None]) * known
        slopes = (spread * y).sum(axis=1) / (spread**2).sum(axis=1)
        return slopes, y.sum(axis=1) / count - slopes * centre
