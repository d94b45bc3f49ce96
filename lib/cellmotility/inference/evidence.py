"""The evidence Z = ∫ prior × likelihood, by importance sampling around a posterior sample."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from cellmotility.inference.moves import Target, square_root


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


def log_mean_weight(log_weights: np.ndarray, rng: np.random.Generator) -> tuple[float, float]:
    """log Z and its bootstrap standard error. Where a few weights dominate, that is a floor."""
    count = len(log_weights)
    estimate = logsumexp(log_weights) - np.log(count)
    weights = np.exp(log_weights - estimate)
    means = [weights[rng.integers(count, size=count)].mean() for _ in range(100)]
    return float(estimate), float(np.log(np.maximum(means, np.finfo(float).tiny)).std(ddof=1))
