"""The evidence Z = ∫ prior × likelihood, by importance sampling around a posterior sample."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from cellmotility.inference.moves import Target, square_root
from cellmotility.inference.smc import effective_size

BATCHES = 10  # the draws are split into this many, whose scatter gives the standard error
DRAWS_AT_ONCE = 250  # so that memory does not grow as draws × centres


def importance_sample(
    target: Target, centres: np.ndarray, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw points, and return them with their log weights, log (prior × likelihood / proposal).

    The proposal is a mixture of Gaussians on the `centres`, each with the centres' covariance.

    Parameters
    ----------
    target : Target
        The prior and the likelihood.
    centres : ndarray
        One row per point, such as the final particles of an SMC run.
    draws : int
    rng : numpy.random.Generator

    Returns
    -------
    points, log_weights : ndarray
        The mean of the weights estimates the evidence.

    Examples
    --------
    With a likelihood of 1 everywhere, the evidence is 1.

    >>> from cellmotility.inference import Box
    >>> flat = Target(Box(np.zeros(1), np.ones(1)), lambda points, rng: np.zeros(len(points)))
    >>> rng = np.random.default_rng(0)
    >>> _, log_weights = importance_sample(flat, rng.random((100, 1)), 5000, rng)
    >>> print(np.exp(log_weights).mean().round(1))
    1.0
    """
    count, d = centres.shape
    root = square_root(np.atleast_2d(np.cov(centres.T)))
    chosen = centres[rng.integers(count, size=draws)]
    points = chosen + rng.standard_normal((draws, d)) @ root.T

    whiten = np.linalg.inv(root)
    mixture = []
    for part in np.array_split(points, max(1, draws // DRAWS_AT_ONCE)):
        squared_distances = cdist(part @ whiten.T, centres @ whiten.T, "sqeuclidean")
        mixture.append(np.exp(-0.5 * squared_distances).mean(axis=1))
    proposal = np.concatenate(mixture) / np.diag(root).prod() / (2 * np.pi) ** (d / 2)

    log_prior, log_likelihood = target.evaluate(points, rng)
    return points, log_prior + log_likelihood - np.log(proposal)


def batch_estimates(log_weights: np.ndarray) -> np.ndarray:
    """Return log Z as each of the `BATCHES` successive batches of draws estimates it."""
    return np.array([_log_mean(batch) for batch in np.array_split(log_weights, BATCHES)])


def log_mean_weight(log_weights: np.ndarray) -> tuple[float, float]:
    """Return log Z and its standard error: the batches' sd over the root of their effective number.

    With a noisy likelihood one lucky batch carries the estimate, and that number falls to one.
    """
    estimate = _log_mean(log_weights)
    batches = batch_estimates(log_weights)
    if not np.isfinite(batches).all():
        return estimate, np.inf
    return estimate, float(batches.std(ddof=1) / np.sqrt(effective_size(batches)))


def paired_error(first: np.ndarray, second: np.ndarray) -> float:
    """Return the standard error of a difference in log Z, from two models' `batch_estimates`.

    Batch k of both models used the same simulated cells, so the noise that they share cancels.
    """
    if not np.isfinite([first, second]).all():
        return np.inf
    effective_batches = min(effective_size(first), effective_size(second))
    return float(np.std(first - second, ddof=1) / np.sqrt(effective_batches))


def _log_mean(log_values: np.ndarray) -> float:
    return float(logsumexp(log_values) - np.log(len(log_values)))
