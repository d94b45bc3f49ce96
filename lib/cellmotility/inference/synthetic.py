"""The synthetic likelihood of Eqs. S6 and S7.

It is the density of the observed summaries under a Gaussian that is fitted to simulated ones.

A Gaussian is encoded as one row of free numbers: its mean μ, and the factors of T Σ Tᵀ = diag(e^λ),
where T is unit lower triangular. Row j of T regresses summary j on those before it, and λ_j is the
log variance that is left. Any row of numbers is a valid Gaussian, so rows can be interpolated.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numba import njit

SINGULAR = 1e-12
"""A covariance is singular if the other summaries explain all but this share of one's variance."""


class SampleMoments(NamedTuple):
    """All that a Gaussian likelihood needs to know of independent observations."""

    size: float
    mean: np.ndarray
    covariance: np.ndarray  # with the divisor `size`

    @classmethod
    def of(cls, summaries: np.ndarray) -> Self:
        """Take the moments of an array that has one row per observation."""
        mean = summaries.mean(axis=0)
        covariance = (summaries - mean).T @ (summaries - mean) / len(summaries)
        return cls(float(len(summaries)), mean, covariance)


@njit(cache=True, nogil=True, error_model="numpy")
def encode_gaussians(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Return a row (μ, λ, T below its diagonal) for each Gaussian. A singular one holds NaN."""
    count, d = means.shape
    rows = np.empty((count, d * (d + 3) // 2))
    T = np.zeros((d, d))
    unexplained = np.empty(d)
    for k in range(count):
        column = 2 * d
        for j in range(d):
            unexplained[j] = covariances[k, j, j]
            for i in range(j):
                T[j, i] = 0.0
            T[j, j] = 1.0
            for i in range(j):  # Gram–Schmidt: take out what residual i explains
                shared = 0.0
                for a in range(i + 1):
                    shared += T[i, a] * covariances[k, j, a]
                unexplained[j] -= shared * shared / unexplained[i]
                for a in range(i + 1):
                    T[j, a] -= shared / unexplained[i] * T[i, a]
            regular = unexplained[j] > SINGULAR * covariances[k, j, j]
            rows[k, j] = means[k, j]
            rows[k, d + j] = math.log(unexplained[j]) if regular else np.nan
            for i in range(j):
                rows[k, column] = T[j, i]
                column += 1
    return rows


@njit(cache=True, nogil=True, error_model="numpy")
def log_likelihood(observed: SampleMoments, rows: np.ndarray, log_scales: np.ndarray) -> np.ndarray:
    """Return Σᵢ log N(yᵢ | sμ, s²Σ) for each encoded Gaussian and its scale s.

    It is −inf where Σ is singular.
    """
    d = len(observed.mean)
    totals = np.empty(len(rows))
    t = np.empty(d)  # row j of T
    for k in range(len(rows)):
        inverse_scale = math.exp(-log_scales[k])
        column = 2 * d
        total = d * (math.log(2 * math.pi) + 2 * log_scales[k])
        for j in range(d):
            for i in range(j):
                t[i] = rows[k, column + i]
            t[j] = 1.0
            column += j

            # The mean and the variance of residual j over the observations.
            mean = 0.0
            variance = 0.0
            for a in range(j + 1):
                mean += t[a] * (inverse_scale * observed.mean[a] - rows[k, a])
                cross = 0.5 * t[a] * observed.covariance[a, a]
                for b in range(a):
                    cross += t[b] * observed.covariance[a, b]
                variance += 2 * t[a] * cross
            mean_square = mean**2 + inverse_scale**2 * variance
            log_variance = rows[k, d + j]
            total += log_variance + mean_square * math.exp(-log_variance)
        totals[k] = -0.5 * observed.size * total if math.isfinite(total) else -np.inf
    return totals


@njit(cache=True, nogil=True)
def synthetic_log_likelihood(
    observed: SampleMoments, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    """Return the log of Eq. S7a, for each simulated mean and covariance."""
    return log_likelihood(observed, encode_gaussians(means, covariances), np.zeros(len(means)))
