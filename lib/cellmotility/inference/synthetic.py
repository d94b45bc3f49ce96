"""The synthetic likelihood (Eqs. S6, S7): the data's summaries, under a Gaussian fitted to
simulated ones.

A Gaussian is held as one row of free numbers: its mean μ, and the factors of T Σ Tᵀ = diag(e^λ),
where T is unit lower triangular. Row j of T regresses summary j on those before it, and λ_j is the
log variance that is left. Any row of numbers is a valid Gaussian, so rows can be interpolated.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numba import njit

SINGULAR = 1e-12
"""A summary whose variance the others explain to this fraction makes a covariance singular."""


class Sample(NamedTuple):
    """All that a Gaussian likelihood needs of independent observations."""

    size: float
    mean: np.ndarray
    covariance: np.ndarray  # with the divisor `size`

    @classmethod
    def of(cls, summaries: np.ndarray) -> Self:
        mean = summaries.mean(axis=0)
        return cls(
            float(len(summaries)), mean, (summaries - mean).T @ (summaries - mean) / len(summaries)
        )


@njit(cache=True, nogil=True, error_model="numpy")
def gaussians(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """A row (μ, λ, T below the diagonal) for each mean and covariance. Singular ones hold NaN."""
    count, d = means.shape
    rows = np.empty((count, d * (d + 3) // 2))
    T, left = np.zeros((d, d)), np.empty(d)
    for k in range(count):
        column = 2 * d
        for j in range(d):
            left[j] = covariances[k, j, j]
            for i in range(j):
                T[j, i] = 0.0
            T[j, j] = 1.0
            for i in range(j):  # Gram–Schmidt: take out what residual i explains
                shared = 0.0
                for a in range(i + 1):
                    shared += T[i, a] * covariances[k, j, a]
                left[j] -= shared * shared / left[i]
                for a in range(i + 1):
                    T[j, a] -= shared / left[i] * T[i, a]
            regular = left[j] > SINGULAR * covariances[k, j, j]
            rows[k, j], rows[k, d + j] = means[k, j], math.log(left[j]) if regular else np.nan
            for i in range(j):
                rows[k, column] = T[j, i]
                column += 1
    return rows


@njit(cache=True, nogil=True, error_model="numpy")
def log_likelihood(sample: Sample, rows: np.ndarray, log_scales: np.ndarray) -> np.ndarray:
    """Σᵢ log N(yᵢ | sμ, s²Σ) for each row of `gaussians` and its s: −inf if Σ is singular."""
    d = len(sample.mean)
    totals, t = np.empty(len(rows)), np.empty(d)
    for k in range(len(rows)):
        shrink, column = math.exp(-log_scales[k]), 2 * d
        total = d * (math.log(2 * math.pi) + 2 * log_scales[k])
        for j in range(d):
            for i in range(j):
                t[i] = rows[k, column + i]
            t[j], column = 1.0, column + j
            offset = spread = 0.0
            for a in range(j + 1):
                offset += t[a] * (shrink * sample.mean[a] - rows[k, a])
                cross = 0.5 * t[a] * sample.covariance[a, a]
                for b in range(a):
                    cross += t[b] * sample.covariance[a, b]
                spread += 2 * t[a] * cross
            total += rows[k, d + j] + (offset**2 + shrink**2 * spread) * math.exp(-rows[k, d + j])
        totals[k] = -0.5 * sample.size * total if math.isfinite(total) else -np.inf
    return totals


@njit(cache=True, nogil=True)
def synthetic_log_likelihood(
    sample: Sample, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    """Eq. S7a, in logarithms, for each simulated mean and covariance."""
    return log_likelihood(sample, gaussians(means, covariances), np.zeros(len(means)))
