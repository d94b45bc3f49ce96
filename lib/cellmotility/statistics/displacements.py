"""The law of displacements along one axis, fitted by a generalised Gaussian (Eq. 7).

f(δx) = γ / (2σ Γ(1/γ)) exp(−|δx/σ|^γ): a Gaussian for the shape γ = 2, with heavier tails below.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev
from scipy.special import gammaln

from cellmotility.parallel import map_threads
from cellmotility.results import InsufficientDataError, Result, stack
from cellmotility.statistics.bootstrap import Estimate, estimate, track_weights
from cellmotility.statistics.density import centred_histogram
from cellmotility.statistics.lags import lagged_samples
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

SHAPES = (0.15, 10.0)
MOST_ZEROS = 0.2
"""With more displacements of exactly 0 than this, a fit would describe the rounding."""


@dataclass(frozen=True, eq=False, repr=False)
class DisplacementLaw(Result):
    """At one `lag` (min): the shape γ and `scale` σ, the Gaussian's `sd` (µm), and the histogram.

    `gain` is the log likelihood a displacement by which the generalised fit beats the Gaussian.
    The shape is NaN where positions are too coarsely rounded, or the likelihood has no maximum.
    """

    lag: float
    shape: Estimate
    scale: float
    sd: float
    gain: float
    pairs: int
    centres: np.ndarray
    density: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """The histogram and both fitted densities."""
        x = self.centres
        fits = {
            "generalised": _pdf(x, self.shape.value, self.scale),
            "gaussian": _pdf(x, 2.0, self.sd * 2**0.5),
        }
        return pd.DataFrame({"displacement": x, "density": self.density} | fits)

    def describe(self) -> dict[str, str]:
        return {f"shape at {self.lag:.4g} min": str(self.shape)}


@dataclass(frozen=True, eq=False, repr=False)
class DisplacementLaws(Result):
    axis: str
    laws: tuple[DisplacementLaw, ...]
    tracks: int
    too_short: int

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"lag": law.lag, "shape": law.shape.value, "low": law.shape.low, "high": law.shape.high}
            | {"scale": law.scale, "sd": law.sd, "gain": law.gain, "pairs": law.pairs}
            for law in self.laws
        )

    def histograms(self) -> pd.DataFrame:
        """Every lag's histogram and fitted densities, beside the numbers of its fit."""
        return stack("lag", {law.lag: law for law in self.laws}).merge(self.to_frame())

    def describe(self) -> dict[str, str]:
        shapes = {label: text for law in self.laws for label, text in law.describe().items()}
        counts = f"{self.tracks:,}, and {self.too_short:,} too short for the longest lag"
        return {"axis": self.axis} | shapes | {"tracks": counts}


def displacement_laws(
    tracks: Tracks,
    lags: Sequence[Time] | None = None,
    axis: str = "x",
    bootstraps: int = 0,
    seed: int = 0,
) -> DisplacementLaws:
    """Maximum-likelihood fits, centred on 0, to the pooled displacements at each lag."""
    samples = lagged_samples(tracks, lags, axis)
    weights = track_weights(samples.tracks, bootstraps, seed)
    laws = map_threads(
        lambda i: _fit(samples.lags[i], samples.values[i], samples.owners[i], weights),
        range(len(samples.lags)),
    )
    if all(np.isnan(law.shape.value) for law in laws):
        raise InsufficientDataError(
            f"No generalised Gaussian fits along {axis}: over {MOST_ZEROS:.0%} of displacements "
            f"are exactly 0, or the best shape lies outside {SHAPES[0]:g} to {SHAPES[1]:g}."
        )
    return DisplacementLaws(axis, tuple(laws), samples.tracks, samples.too_short)


def refuse_rounded(tracks: Tracks) -> None:
    """Check the steps along x before a velocity is subtracted, which would hide their zeros."""
    steps = single_steps(tracks)[1][:, 0]
    if (zeros := (steps == 0).sum()) > MOST_ZEROS * len(steps):
        raise InsufficientDataError(f"{zeros:,} of {len(steps):,} steps are exactly 0 along x.")


def _fit(
    lag: float, values: np.ndarray, owners: np.ndarray, weights: np.ndarray
) -> DisplacementLaw:
    """The best σ has σ^γ = γ mean|δx|^γ, which leaves a smooth likelihood of γ alone.

    It is interpolated from a few shapes. Their sums for each track then serve every resample.
    """
    sd = float(np.sqrt(np.mean(values**2)))
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    weights = weights[:, owners[starts]]
    nodes, fine = chebyshev.chebpts1(32), np.linspace(-1, 1, 4001)
    shapes = _shape_at(nodes)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(np.abs(values) / sd)
        sums = np.array([np.add.reduceat(np.exp(shape * logs), starts) for shape in shapes])
        counts = weights @ np.diff(starts, append=len(values))
        profile = _log_likelihood(shapes[:, None], sums @ weights.T / counts)
    interpolate = chebyshev.chebvander(fine, 31) @ np.linalg.inv(chebyshev.chebvander(nodes, 31))
    curves = np.nan_to_num(profile.T, posinf=0) @ interpolate.T
    # Zeros lift the likelihood without bound as γ → 0, so only a peak inside the range counts.
    peaks = (curves[:, 1:-1] > curves[:, :-2]) & (curves[:, 1:-1] >= curves[:, 2:])
    best = _shape_at(fine[1:-1][np.where(peaks, curves[:, 1:-1], -np.inf).argmax(axis=1)])
    best[~peaks.any(axis=1) | (np.mean(values == 0) > MOST_ZEROS)] = np.nan
    moment = np.exp(best[0] * logs).mean()
    scale = float(sd * (best[0] * moment) ** (1 / best[0]))
    gain = float(_log_likelihood(best[0], moment) - _log_likelihood(2.0, 1.0))
    shape = estimate(best, len(starts))
    return DisplacementLaw(
        float(lag), shape, scale, sd, gain, len(values), *centred_histogram(values)
    )


def _shape_at(x: np.ndarray) -> np.ndarray:
    """−1 to 1 spans `SHAPES` on a log scale."""
    return SHAPES[0] * (SHAPES[1] / SHAPES[0]) ** ((x + 1) / 2)


def _log_likelihood(shape: np.ndarray | float, moment: np.ndarray | float) -> np.ndarray:
    """For one displacement, at the best σ, given `moment` = mean|δx|^γ."""
    return np.log(shape / 2) - gammaln(1 / shape) - (np.log(shape * moment) + 1) / shape


def _pdf(x: np.ndarray, shape: float, scale: float) -> np.ndarray:
    return shape / (2 * scale) * np.exp(-(np.abs(x / scale) ** shape) - gammaln(1 / shape))
