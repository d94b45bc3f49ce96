"""The evidence Z = ∫ prior × likelihood, by importance sampling around a posterior sample."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from cellmotility.inference.moves import Target, square_root
from cellmotility.inference.smc import effective_size


def importance_sample(
    target: Target, centres: np.ndarray, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points, and their log weights: log (prior × likelihood / proposal).

    The proposal is a mixture of Gaussians on the `centres`, each with the centres' covariance.
    """
    count, d = centres.shape
    root = square_root(np.atleast_2d(np.cov(centres.T)))
    points = centres[rng.integers(count, size=draws)] + rng.standard_normal((draws, d)) @ root.T
    unroot = np.linalg.inv(root)
    kernels = [  # in slices, so that memory does not go as draws × centres
        np.exp(-0.5 * cdist(some @ unroot.T, centres @ unroot.T, "sqeuclidean")).mean(axis=1)
        for some in np.array_split(points, max(1, draws // 250))
    ]
    log_proposal = np.log(np.concatenate(kernels) / np.diag(root).prod() / (2 * np.pi) ** (d / 2))
    log_prior, log_likelihood = target.evaluate(points, rng)
    return points, log_prior + log_likelihood - log_proposal


def log_mean_weight(log_weights: np.ndarray) -> tuple[float, float]:
    """log Z and its standard error: ten batches' sd, over the root of their effective count.

    With a noisy likelihood one lucky draw carries the estimate, and that count falls to one.
    """
    batches = np.array(
        [logsumexp(some) - np.log(len(some)) for some in np.array_split(log_weights, 10)]
    )
    estimate = logsumexp(log_weights) - np.log(len(log_weights))
    if not np.isfinite(batches).all():
        return float(estimate), np.inf
    return float(estimate), float(batches.std(ddof=1) / np.sqrt(effective_size(batches)))
