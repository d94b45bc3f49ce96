"""A cell's pace: the factor, with mean 1, by which its speed rises and falls over time.

In each frame the pace is s = max(0, 1 + σ w) / E max(0, 1 + σ w). Here w is a standard
Ornstein–Uhlenbeck process and σ is `pace_spread`. While σ is small, it is the sd of the pace. A
larger σ makes the cell stop and start: it rests for the share Φ(−1/σ) of the time.
"""

import numpy as np
from scipy.special import ndtr

LEAST_SPREAD = 1e-9  # it keeps 1/σ finite


def _moments(spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the mean square of max(0, 1 + σ w)."""
    threshold = 1 / np.maximum(spread, LEAST_SPREAD)
    running = ndtr(threshold)
    mean = running + spread * np.exp(-(threshold**2) / 2) / np.sqrt(2 * np.pi)
    return mean, mean + spread**2 * running


def variance(spread: np.ndarray) -> np.ndarray:
    """Return the variance of the pace."""
    mean, mean_square = _moments(spread)
    return mean_square / mean**2 - 1


def simulate(
    spread: np.ndarray, memory: np.ndarray, frames: int, rng: np.random.Generator
) -> np.ndarray:
    """Return paces as (cell, frame). Each cell has its own σ, and its own memory in frames."""
    kept = np.exp(-1 / memory)
    renewed = np.sqrt(1 - kept**2)
    w = rng.standard_normal((frames, len(spread)))
    for frame in range(1, frames):
        w[frame] = kept * w[frame - 1] + renewed * w[frame]
    mean, _ = _moments(spread)
    return (np.maximum(1 + spread * w, 0) / mean).T
