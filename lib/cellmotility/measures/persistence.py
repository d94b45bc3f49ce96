"""The velocity autocorrelation, and the persistent random walk that fits it.

The velocity of such a walk has the root mean square S and forgets itself in a time P. Positions
in d dimensions, seen every τ with an error σ on each axis, give steps whose velocities have

    C(0) = 2 S² (x − 1 + e⁻ˣ) / x² + 2 d σ² / τ²,                x = τ / P,
    C(k) = S² (1 − e⁻ˣ)² e^(−(k − 1) x) / x² − [k = 1] d σ² / τ².

That is Fürth's formula, differenced twice. Unlike the TAMSD's, these values have nearly
independent errors, so least squares suits them (Pedersen et al. 2016).
"""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from numba import njit, uint64

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import Estimate, estimate, track_weights
from cellmotility.statistics.lags import lag_count
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

FEWEST_PAIRS = 20


@dataclass(frozen=True, eq=False, repr=False)
class PersistentWalk(Result):
    """P (min), S (µm/min), σ (µm) and D = S² P / d (µm²/min); C and its fit (µm²/min²) at `lags`.

    `noise_share` is the part of the mean square step that the fit puts down to σ.
    """

    persistence_time: Estimate
    speed: Estimate
    noise: Estimate
    diffusivity: Estimate
    noise_share: float
    lags: np.ndarray
    autocorrelation: tuple[Estimate, ...]
    fitted: np.ndarray

    @property
    def resolved(self) -> bool:
        """Whether P lies within what the frames can show, without which P and S mean little."""
        return bool(self.lags[1] / 2 < self.persistence_time.value < 3 * self.lags[-1])

    @property
    def fits(self) -> bool:
        """Whether no lag is missed both by four standard errors and by 5% of C(0)."""
        table = self.to_frame()
        allowed = np.fmax(table.high - table.low, 0.05 * table.autocorrelation[0])
        return not (abs(table.autocorrelation - table.fitted) > allowed).any()

    def to_frame(self) -> pd.DataFrame:
        table = pd.DataFrame(map(asdict, self.autocorrelation), pd.Index(self.lags, name="lag"))
        table = table.rename(columns={"value": "autocorrelation"})
        return table.assign(fitted=self.fitted).reset_index()

    def describe(self) -> dict[str, str]:
        unresolved = f"not resolved by lags of {self.lags[1]:.4g} to {self.lags[-1]:.4g} min"
        return {
            "persistence time P (min)": str(self.persistence_time) if self.resolved else unresolved,
            "root mean square speed S (µm/min)": str(self.speed) if self.resolved else unresolved,
            "localisation noise σ (µm)": str(self.noise),
            "diffusivity D (µm²/min)": str(self.diffusivity),
        }


def persistent_walk(
    tracks: Tracks, max_lag: Time | None = None, bootstraps: int = 1000, seed: int = 0
) -> PersistentWalk:
    """Fit C(k) = ⟨δv(t) · δv(t + k)⟩ up to `max_lag`, where δv is a velocity less the mean one.

    Velocities come from steps of one frame, and each lag weighs as many pairs as it has.
    """
    tracks = tracks.without_flat_z()
    count, interval = lag_count(tracks, max_lag) + 1, tracks.frame_interval
    rows, steps = single_steps(tracks)
    velocities = steps / interval
    velocities -= velocities.sum(axis=0) / max(len(rows), 1)
    offsets = np.unique(np.searchsorted(rows, tracks.offsets))
    sums = _products(velocities, tracks.frames[rows], offsets, count)
    pairs = sums[1].sum(axis=0)
    if count < 4 or pairs[:4].min() < FEWEST_PAIRS or sums[0, :, 0].sum() < 1e-18:
        raise InsufficientDataError(
            f"The fit needs moving cells, and {FEWEST_PAIRS} pairs of steps at each of three lags "
            "within half the median track."
        )
    cells = len(offsets) - 1
    products, seen = track_weights(cells, bootstraps, seed) @ sums
    with np.errstate(invalid="ignore"):
        curves = products / seen
    x, squared_speed, blur, fitted = _fit(np.nan_to_num(curves), pairs / pairs[0])
    noise = np.sqrt(blur / tracks.dims) * interval
    draws = interval / x, np.sqrt(squared_speed), noise, squared_speed * interval / x / tracks.dims
    time, speed, error, diffusivity = (estimate(each, cells) for each in draws)
    measured = tuple(estimate(column, cells) for column in curves.T)
    share, lags = float(2 * blur[0] / fitted[0]), np.arange(count) * interval
    return PersistentWalk(time, speed, error, diffusivity, share, lags, measured, fitted)


def _fit(curves: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's x, S² and d σ² / τ², and the first row's fitted curve.

    Given x the model is linear in the other two, so every x of a fine grid is solved at once.
    """
    lags = np.arange(len(weights))
    x = np.geomspace(20, 0.01 / len(lags), 600)[:, None]
    walk = (np.expm1(-x) / x) ** 2 * np.exp(-x * (lags - 1).clip(0))
    walk[:, :1] = 2 * (x + np.expm1(-x)) / x**2
    noise = 2.0 * (lags == 0) - (lags == 1)
    ww, wn, nn = walk**2 @ weights, walk @ (noise * weights), noise**2 @ weights
    cw, cn = (curves * weights) @ walk.T, (curves @ (noise * weights))[:, None]
    blur = ((cn * ww - cw * wn) / (ww * nn - wn**2)).clip(0)
    squared_speed = ((cw - blur * wn) / ww).clip(0)
    blur = ((cn - squared_speed * wn) / nn).clip(0)
    best = (squared_speed * cw + blur * cn).argmax(axis=1)
    squared_speed, blur = (each[np.arange(len(best)), best] for each in (squared_speed, blur))
    return x[best, 0], squared_speed, blur, squared_speed[0] * walk[best[0]] + blur[0] * noise


@njit(cache=True, nogil=True)
def _products(v: np.ndarray, frames: np.ndarray, offsets: np.ndarray, lags: int) -> np.ndarray:
    """Σ v(t) · v(t + k) and the number of its terms, each shaped (track, k)."""
    sums = np.zeros((2, len(offsets) - 1, lags))
    for track in range(len(offsets) - 1):
        for i in range(offsets[track], offsets[track + 1]):
            for j in range(uint64(i), uint64(offsets[track + 1])):
                lag = uint64(frames[j] - frames[i])
                if lag >= uint64(lags):
                    break
                product = v[i, 0] * v[j, 0] + v[i, 1] * v[j, 1]
                if v.shape[1] > 2:
                    product += v[i, 2] * v[j, 2]
                sums[0, track, lag] += product
                sums[1, track, lag] += 1
    return sums
