"""Simulated processes whose answers are known, to try the statistics on."""

import numpy as np
from numpy.typing import ArrayLike

from cellmotility.tracks.core import Tracks


def gaussian_walk(msd: ArrayLike, count: int, dims: int = 3, seed: int = 0) -> Tracks:
    """Simulate Gaussian tracks with stationary steps and a given mean square displacement.

    Parameters
    ----------
    msd : array_like
        In µm², at lags Δ of 1, 2, ... min. `Δ` is Brownian motion, `Δ**α` is fractional Brownian
        motion, and Fürth's formula, `Δ − P (1 − exp(−Δ/P))`, is a walk that persists for a time P.
    count, dims, seed : int
        The number of tracks, their dimensions, and the seed.

    Returns
    -------
    Tracks
        With one frame a minute.

    Examples
    --------
    >>> len(gaussian_walk(np.arange(1, 11), count=3))
    3
    """
    m = np.r_[0, np.asarray(msd, float)] / dims
    t = np.arange(1, len(m))
    covariance = (m[t, None] + m[t] - m[abs(t[:, None] - t)]) / 2
    noise = np.random.default_rng(seed).standard_normal((count, len(t), dims))
    return _from_origin(np.linalg.cholesky(covariance) @ noise, "simulated Gaussian walk")


def autoregressive_walk(
    persistence: ArrayLike, activity: ArrayLike, count: int = 1, dims: int = 3, seed: int = 0
) -> Tracks:
    """Simulate tracks whose velocity follows v_t = q_t v_{t−1} + a_t n_t (Eq. 13).

    Parameters
    ----------
    persistence, activity : array_like
        q, and a in µm/min, for each minute.
    count, dims, seed : int
        The number of tracks, their dimensions, and the seed.

    Returns
    -------
    Tracks
        With one frame a minute.

    Examples
    --------
    >>> autoregressive_walk(np.full(20, 0.5), activity=1).durations
    array([20.])
    """
    q, a = np.broadcast_arrays(persistence, activity)
    velocities = np.random.default_rng(seed).standard_normal((count, len(q), dims)) * a[:, None]
    for t in range(1, len(q)):
        velocities[:, t] += q[t] * velocities[:, t - 1]
    return _from_origin(velocities.cumsum(axis=1), "simulated AR-1 walk")


def levy_walk(exponent: float, count: int, frames: int, dims: int = 3, seed: int = 0) -> Tracks:
    """Simulate straight flights at 1 µm/min, whose lengths above 1 µm have p(l) ∝ l^−μ.

    Parameters
    ----------
    exponent : float
        μ, which must exceed 1. Below 3 this is a Lévy walk.
    count, frames, dims, seed : int
        The number of tracks, the steps of each, their dimensions, and the seed.

    Returns
    -------
    Tracks
        With one frame a minute.

    Examples
    --------
    >>> levy_walk(2.2, count=2, frames=50).durations
    array([50., 50.])
    """
    lengths = 1 + np.random.default_rng(seed).pareto(exponent - 1, (count, frames))
    return straight_flights(lengths, frames, dims, seed + 1, "simulated Lévy walk")


def straight_flights(lengths: np.ndarray, frames: int, dims: int, seed: int, name: str) -> Tracks:
    """Flights at 1 µm/min in random directions. Each row of `lengths` must outlast the frames."""
    headings = np.random.default_rng(seed).standard_normal((*lengths.shape, dims))
    headings /= np.linalg.norm(headings, axis=2, keepdims=True)
    lengths = lengths.clip(max=frames)
    ends = lengths.cumsum(axis=1)
    corners = np.cumsum(lengths[..., None] * headings, axis=1)
    times = np.arange(1, frames + 1)
    positions = np.empty((len(lengths), frames, dims))
    for track, own_ends in enumerate(ends):
        flight = np.searchsorted(own_ends, times)
        still_to_go = own_ends[flight] - times
        positions[track] = corners[track, flight] - still_to_go[:, None] * headings[track, flight]
    return _from_origin(positions, name)


def _from_origin(positions: np.ndarray, name: str) -> Tracks:
    positions = np.pad(positions, [(0, 0), (1, 0), (0, 0)])
    return Tracks.from_array(positions, 1.0, name=name, simulated=True)
