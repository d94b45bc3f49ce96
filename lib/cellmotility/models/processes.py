"""Simulated processes whose answers are known, to try the statistics on."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cellmotility.tracks.core import Tracks


def gaussian_walk(msd: ArrayLike, count: int, dims: int = 3, seed: int = 0) -> Tracks:
    """Gaussian tracks with stationary steps and the given MSD (µm²) at lags of 1, 2, ... min.

    With Δ the lags, `msd = Δ` is Brownian motion, `Δ**α` is fractional Brownian motion, and
    Fürth's formula, `Δ − P (1 − exp(−Δ/P))`, is a walk that persists for a time P.
    """
    m = np.r_[0, np.asarray(msd, float)] / dims
    t = np.arange(1, len(m))
    covariance = (m[t, None] + m[t] - m[abs(t[:, None] - t)]) / 2
    noise = np.random.default_rng(seed).standard_normal((count, len(t), dims))
    return _from_origin(np.linalg.cholesky(covariance) @ noise, "simulated Gaussian walk")


def autoregressive_walk(
    persistence: ArrayLike, activity: ArrayLike, count: int = 1, dims: int = 3, seed: int = 0
) -> Tracks:
    """Tracks with v_t = q_t v_{t−1} + a_t n_t (Eq. 13), given q and a (µm/min) for each minute."""
    q, a = np.broadcast_arrays(persistence, activity)
    velocities = np.random.default_rng(seed).standard_normal((count, len(q), dims)) * a[:, None]
    for t in range(1, len(q)):
        velocities[:, t] += q[t] * velocities[:, t - 1]
    return _from_origin(velocities.cumsum(axis=1), "simulated AR-1 walk")


def brownian_twin(tracks: Tracks, seed: int = 0) -> Tracks:
    """Brownian motion seen in the very frames of `tracks`: the baseline for a biased statistic."""
    tracks = tracks.without_flat_z()
    waits = np.diff(tracks.times, prepend=0).clip(min=0)
    steps = np.random.default_rng(seed).standard_normal(tracks.positions.shape)
    positions = (steps * np.sqrt(waits)[:, None]).cumsum(axis=0)
    return replace(tracks, positions=positions, name="simulated Brownian twin", simulated=True)


def _from_origin(positions: np.ndarray, name: str) -> Tracks:
    positions = np.pad(positions, [(0, 0), (1, 0), (0, 0)])
    return Tracks.from_array(positions, 1.0, name=name, simulated=True)
