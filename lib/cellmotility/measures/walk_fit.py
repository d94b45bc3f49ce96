"""Fitting the persistent walk's autocorrelation to many curves at once.

Given the persistence time, C is a sum of three shapes with sizes that cannot be negative: the walk
itself, the jitter and the localisation noise. `persistence` gives the equations.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

SHORTEST_TIME = 0.5
"""In frames. Briefer persistence cannot be told from jitter, and counts as that."""
LONGEST_TIME = 3
"""As a multiple of the longest lag. Longer persistence cannot be told from straight motion."""
TIMES_TRIED = 200
"""They lie 2 to 3% apart."""
WALK = 0
JITTER = 1
NOISE = 2


@dataclass(frozen=True)
class WalkFit:
    """One fit for each curve.

    `time` is P in frames, and is infinite where the best P is the longest tried. `sizes` holds
    S², 2 d J / τ and d σ² / τ², and `curves` the fitted C, all in µm²/min².
    """

    time: np.ndarray
    sizes: np.ndarray
    curves: np.ndarray
    long_run: np.ndarray
    """d D / τ, the autocorrelation summed over all lags."""

    @property
    def noise(self) -> np.ndarray:
        """What localisation noise adds to C(0)."""
        return 2 * self.sizes[:, NOISE]

    @property
    def motion(self) -> np.ndarray:
        """The rest of C(0)."""
        return self.curves[:, 0] - self.noise


def fit_walk(curves: np.ndarray, weights: np.ndarray, persistent: bool = True) -> WalkFit:
    """Weighted least squares for each row of `curves`. If not `persistent`, S is held at 0."""
    lags = np.arange(curves.shape[1])
    times = np.geomspace(SHORTEST_TIME, LONGEST_TIME * lags[-1], TIMES_TRIED if persistent else 1)
    x = 1 / times[:, None]
    shapes = np.zeros((len(times), 3, len(lags)))
    shapes[:, WALK] = (np.expm1(-x) / x) ** 2 * np.exp(-x * (lags - 1).clip(0))
    shapes[:, WALK, :1] = 2 * (x + np.expm1(-x)) / x**2
    shapes[:, JITTER, 0] = 1
    shapes[:, NOISE, :2] = 2, -1

    free = [WALK, JITTER, NOISE] if persistent else [JITTER, NOISE]
    sizes, gains = _sizes(curves, shapes, weights, free)
    best = gains.argmax(axis=0)
    sizes = sizes[best, :, np.arange(len(curves))]
    return WalkFit(
        time=np.where(best < TIMES_TRIED - 1, times[best], np.inf),
        sizes=sizes,
        curves=np.einsum("rs,rsl->rl", sizes, shapes[best]),
        long_run=sizes[:, WALK] * times[best] + sizes[:, JITTER] / 2,
    )


def _sizes(
    curves: np.ndarray, shapes: np.ndarray, weights: np.ndarray, free: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The best sizes (time, shape, curve), and how much they lower the squared error.

    With so few shapes we can try every choice of which to keep, and take the best one in which no
    size is negative.
    """
    gram = (shapes * weights) @ shapes.transpose(0, 2, 1)
    overlaps = (shapes * weights) @ curves.T
    best_sizes = np.zeros_like(overlaps)
    best_gains = np.zeros((len(shapes), len(curves)))
    for count in range(1, len(free) + 1):
        for kept in map(np.array, combinations(free, count)):
            inverse = np.zeros_like(gram)
            inverse[:, kept[:, None], kept] = np.linalg.inv(gram[:, kept[:, None], kept])
            sizes = inverse @ overlaps
            gains = np.sum(sizes * overlaps, axis=1)
            better = (sizes >= 0).all(axis=1) & (gains > best_gains)
            np.copyto(best_sizes, sizes, where=better[:, None])
            np.copyto(best_gains, gains, where=better)
    return best_sizes, best_gains
