"""The distribution of displacements along one axis, fitted by a generalised Gaussian (Eq. 7).

f(δx) = γ / (2σ Γ(1/γ)) exp(−|δx/σ|^γ): a Gaussian for the shape γ = 2, with heavier tails below.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev
from scipy.special import gammaln

from cellmotility.parallel import map_threads
from cellmotility.results import InsufficientDataError, Result, stack
from cellmotility.statistics.bootstrap import (
    LEVEL,
    Estimate,
    effective_tracks,
    estimate,
    track_weights,
)
from cellmotility.statistics.density import centred_histogram
from cellmotility.statistics.lags import lagged_samples
from cellmotility.statistics.steps import MOST_ZEROS
from cellmotility.statistics.verdicts import Verdict, differs
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, time_text

LEAST_SHAPE = 0.15
GREATEST_SHAPE = 10.0
GAUSSIAN_SHAPE = 2.0
NEARLY_GAUSSIAN = (1.7, 2.4)
"""Within these shapes the kurtosis is within about 0.4 of a Gaussian's 3."""
UNSEEN_TAIL = 1.7
"""A sample seldom holds its own rarest steps, so the interval reaches further to heavy tails."""
NODES = 32
"""The likelihood is computed at so many shapes, and interpolated between them."""
FINE_SHAPES = 4001
"""The shapes among which the best is chosen, which lie 0.1% apart."""
MANY_VALUES = 100_000
LOG_BIN = 1e-3
"""So many values, as a simulation has, are summed in bins of log|δx| of this width. That moves
the best shape by far less than the spacing of the shapes."""


@dataclass(frozen=True, eq=False, repr=False)
class DisplacementLaw(Result):
    """The fit to the displacements at one lag.

    Attributes
    ----------
    lag : float
        In minutes.
    shape : Estimate
        γ. It is NaN where positions are too coarsely rounded, or the likelihood has no maximum.
    scale, sd : float
        σ, and the standard deviation of the best Gaussian (µm).
    gain : float
        The log likelihood, per displacement, by which the generalised fit beats the Gaussian.
    pairs : int
        The number of displacements.
    centres, density : ndarray
        Their histogram (µm and 1/µm).
    """

    lag: float
    shape: Estimate
    scale: float
    sd: float
    gain: float
    pairs: int
    centres: np.ndarray
    density: np.ndarray

    @property
    def non_gaussian(self) -> Verdict:
        """Whether the shape differs from a Gaussian's."""
        question = f"Do displacements over {time_text(self.lag)} differ from a Gaussian?"
        return differs(question, "their shape γ", self.shape, GAUSSIAN_SHAPE, NEARLY_GAUSSIAN)

    def to_frame(self) -> pd.DataFrame:
        """The histogram and both fitted densities."""
        columns = {
            "displacement": self.centres,
            "density": self.density,
            "generalised": _density(self.centres, self.shape.value, self.scale),
            "gaussian": _density(self.centres, GAUSSIAN_SHAPE, self.sd * math.sqrt(2)),
        }
        return pd.DataFrame(columns)

    def describe(self) -> dict[str, str]:
        return {f"shape at {self.lag:.4g} min": str(self.shape)}


@dataclass(frozen=True, eq=False, repr=False)
class DisplacementLaws(Result):
    """A fit for each lag in `laws`, along one `axis`, from the `tracks` that span them all."""

    axis: str
    laws: tuple[DisplacementLaw, ...]
    tracks: int
    too_short: int

    def to_frame(self) -> pd.DataFrame:
        """One row per lag: the shape with its 95% interval, and the rest of the fit."""
        return pd.DataFrame(
            {
                "lag": law.lag,
                "shape": law.shape.value,
                "low": law.shape.low,
                "high": law.shape.high,
                "level": LEVEL,
                "scale": law.scale,
                "sd": law.sd,
                "gain": law.gain,
                "pairs": law.pairs,
            }
            for law in self.laws
        )

    def histograms(self) -> pd.DataFrame:
        """Every lag's histogram and fitted densities, beside the numbers of its fit."""
        return stack("lag", {law.lag: law for law in self.laws}).merge(self.to_frame())

    def describe(self) -> dict[str, str]:
        facts = {"axis": self.axis}
        for law in self.laws:
            facts |= law.describe()
        facts["tracks"] = f"{self.tracks:,}, and {self.too_short:,} too short for the longest lag"
        return facts


def displacement_laws(
    tracks: Tracks,
    lags: Sequence[Time] | None = None,
    axis: str = "x",
    bootstraps: int = 0,
    seed: int = 0,
) -> DisplacementLaws:
    """Fit a generalised Gaussian, centred on 0, to the pooled displacements at each lag.

    Parameters
    ----------
    tracks : Tracks
        Only those that span the longest lag are used.
    lags : sequence of float or str, optional
        Whole numbers of frames, in minutes or as text. The default is the paper's.
    axis : str
        "x", "y" or "z".
    bootstraps, seed : int
        The number of resamples of whole tracks, and their seed. With none there are no intervals.

    Returns
    -------
    DisplacementLaws
        Each of its `laws` has a `shape`, and the verdict `non_gaussian`.

    Examples
    --------
    >>> steps = np.random.default_rng(0).laplace(size=(100, 100, 2))
    >>> walks = Tracks.from_array(steps.cumsum(axis=1), frame_interval=1)
    >>> (law,) = displacement_laws(walks, lags=[1], bootstraps=200).laws
    >>> round(law.shape.value, 1), law.non_gaussian.verdict
    (1.0, 'yes')
    """
    samples = lagged_samples(tracks, lags, axis)
    weights = track_weights(samples.tracks, bootstraps, seed)
    laws = map_threads(
        lambda i: _fit(samples.lags[i], samples.values[i], samples.owners[i], weights),
        range(len(samples.lags)),
    )
    if all(np.isnan(law.shape.value) for law in laws):
        raise InsufficientDataError(
            f"No generalised Gaussian fits along {axis}: over {MOST_ZEROS:.0%} of displacements "
            f"are exactly 0, or the best shape lies outside {LEAST_SHAPE:g} to {GREATEST_SHAPE:g}."
        )
    return DisplacementLaws(axis, tuple(laws), samples.tracks, samples.too_short)


def _fit(
    lag: float, values: np.ndarray, owners: np.ndarray, weights: np.ndarray
) -> DisplacementLaw:
    """The best σ has σ^γ = γ mean|δx|^γ, which leaves a smooth likelihood of γ alone."""
    sd = float(np.sqrt(np.mean(values**2)))
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    with np.errstate(divide="ignore"):
        logs = np.log(np.abs(values) / sd)
    if len(weights) > 1:
        shapes = _best_shapes(logs, starts, weights[:, owners[starts]])
    else:  # with no resamples, all the tracks can count as one
        shapes = _best_shapes(logs, np.array([0]), np.ones((1, 1)))
    if np.mean(values == 0) > MOST_ZEROS:
        shapes[:] = np.nan
    best = shapes[0]
    powers = np.exp(best * logs)
    moment = powers.mean()
    # The interval is taken on 1 / γ, whose errors are far more symmetric than γ's.
    inverse = estimate(1 / shapes, effective_tracks(np.add.reduceat(values**2, starts)))
    inverse = inverse.stretch(up=UNSEEN_TAIL).clip(1 / GREATEST_SHAPE)
    centres, density = centred_histogram(values)
    return DisplacementLaw(
        lag=float(lag),
        shape=Estimate(float(best), 1 / inverse.high, 1 / inverse.low),
        scale=float(sd * (best * moment) ** (1 / best)),
        sd=sd,
        gain=float(_log_likelihood(best, moment) - _log_likelihood(GAUSSIAN_SHAPE, 1.0)),
        pairs=len(values),
        centres=centres,
        density=density,
    )


def _best_shapes(logs: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The γ of greatest likelihood under each row of weights, from the logs of |δx|.

    Each track's sums of |δx|^γ at a few shapes serve every resample.
    """
    nodes = chebyshev.chebpts1(NODES)
    fine = np.linspace(-1, 1, FINE_SHAPES)
    shapes = _shape_at(nodes)
    sums = _power_sums(logs, starts, shapes)
    counts = weights @ np.diff(starts, append=len(logs))
    with np.errstate(divide="ignore", invalid="ignore"):
        at_nodes = _log_likelihood(shapes[:, None], sums @ weights.T / counts)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(nodes, NODES - 1))
    interpolate = chebyshev.chebvander(fine, NODES - 1) @ to_coefficients
    curves = np.nan_to_num(at_nodes.T, posinf=0) @ interpolate.T
    # Zeros lift the likelihood without bound as γ → 0, so only a peak inside the range counts.
    inner = curves[:, 1:-1]
    peaks = (inner > curves[:, :-2]) & (inner >= curves[:, 2:])
    highest = np.where(peaks, inner, -np.inf).argmax(axis=1)
    return np.where(peaks.any(axis=1), _shape_at(fine[1:-1][highest]), np.nan)


def _power_sums(logs: np.ndarray, starts: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Each track's Σ|δx|^γ, shaped (shape, track)."""
    if len(starts) > 1 or len(logs) < MANY_VALUES:
        return np.array([np.add.reduceat(np.exp(shape * logs), starts) for shape in shapes])
    bins = np.rint(logs[np.isfinite(logs)] / LOG_BIN).astype(int)  # a zero adds nothing
    counts = np.bincount(bins - bins.min())
    centres = LOG_BIN * (bins.min() + np.arange(len(counts)))
    return np.exp(np.outer(shapes, centres)) @ counts[:, None]


def _shape_at(x: np.ndarray) -> np.ndarray:
    """−1 to 1 spans the shapes on a log scale."""
    return LEAST_SHAPE * (GREATEST_SHAPE / LEAST_SHAPE) ** ((x + 1) / 2)


def _log_likelihood(shape: np.ndarray | float, moment: np.ndarray | float) -> np.ndarray:
    """For one displacement, at the best σ, given `moment` = mean|δx|^γ."""
    return np.log(shape / 2) - gammaln(1 / shape) - (np.log(shape * moment) + 1) / shape


def _density(x: np.ndarray, shape: float, scale: float) -> np.ndarray:
    return shape / (2 * scale) * np.exp(-(np.abs(x / scale) ** shape) - gammaln(1 / shape))
