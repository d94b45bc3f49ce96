"""A Gaussian that is cut to a box: its mass, and draws from it."""

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp


def cut_gaussian(
    mean: np.ndarray, covariance: np.ndarray, low: np.ndarray, high: np.ndarray, uniform: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turn rows of uniform numbers into weighted draws from a Gaussian within a box.

    This is the sampler of Geweke, Hajivassiliou and Keane. Each coordinate is drawn within its
    bounds, given those before it, and the weight is the product of the chances of landing there.
    So the mean weight is the box's mass, however small that is.

    Returns the draws, one per row, and their log weights.

    Examples
    --------
    >>> uniform = np.random.default_rng(0).random((5, 2))
    >>> quadrant = np.zeros(2), np.full(2, np.inf)
    >>> np.exp(cut_gaussian(np.zeros(2), np.eye(2), *quadrant, uniform)[1]).round(2)
    array([0.25, 0.25, 0.25, 0.25, 0.25])
    """
    room = np.minimum(mean - low, high - mean) / np.sqrt(np.diag(covariance))
    order = np.argsort(room)  # with the tightest bounds first, the weights vary least
    root = np.linalg.cholesky(covariance[np.ix_(order, order)])
    normals = np.zeros(uniform.shape)
    log_weights = np.zeros(len(uniform))
    is_cut = np.isfinite(room[order])
    normals[:, ~is_cut] = ndtri(uniform[:, order[~is_cut]])
    for k, own in enumerate(order[is_cut]):
        centre = mean[own] + normals[:, :k] @ root[k, :k]
        lower = (low[own] - centre) / root[k, k]
        upper = (high[own] - centre) / root[k, k]

        # The normal's distribution function is accurate in its left tail, so mirror the right one.
        sign = np.where(lower > 0, -1, 1)
        log_top = log_ndtr(np.maximum(sign * lower, sign * upper))
        below = np.exp(log_ndtr(np.minimum(sign * lower, sign * upper)) - log_top)
        normals[:, k] = sign * ndtri_exp(log_top + np.log(below + (1 - below) * uniform[:, own]))
        log_weights += log_top + np.log1p(-below)
    draws = mean + (normals @ root.T)[:, np.argsort(order)]
    return np.clip(draws, low, high), log_weights
