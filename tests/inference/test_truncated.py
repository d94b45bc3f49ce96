import numpy as np
from scipy import stats
from scipy.special import logsumexp, softmax

from cellmotility.inference.truncated import cut_gaussian

DRAWS = 20_000


def test_the_mass_and_mean_are_those_of_rejection_sampling():
    rng = np.random.default_rng(0)
    mean = np.array([1.0, -0.5, 0.2])
    covariance = np.array([[1, 0.6, -0.3], [0.6, 2, 0.4], [-0.3, 0.4, 0.5]])
    low = np.array([-np.inf, 0, 0])
    high = np.array([np.inf, np.inf, 1])
    draws, log_weights = cut_gaussian(mean, covariance, low, high, rng.random((DRAWS, 3)))
    plain = rng.multivariate_normal(mean, covariance, 10 * DRAWS)
    inside = ((plain > low) & (plain < high)).all(axis=1)
    assert abs(np.exp(log_weights).mean() - inside.mean()) < 4 * np.sqrt(inside.var() / DRAWS)
    gaps = softmax(log_weights) @ draws - plain[inside].mean(axis=0)
    assert (np.abs(gaps) < 4 * plain[inside].std(axis=0) * np.sqrt(2 / DRAWS)).all()


def test_a_box_far_out_in_the_tail_keeps_its_mass():
    uniform = np.random.default_rng(0).random((10, 1))
    draws, log_weights = cut_gaussian(
        np.array([-50.0]), np.eye(1), np.zeros(1), np.full(1, np.inf), uniform
    )
    np.testing.assert_allclose(logsumexp(log_weights) - np.log(10), stats.norm.logsf(50))
    assert ((draws > 0) & (draws < 0.2)).all()
