import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cellmotility.inference.synthetic import (
    SampleMoments,
    encode_gaussians,
    log_likelihood,
    synthetic_log_likelihood,
)


@given(st.integers(1, 8), st.integers(1, 40), st.floats(-2, 2), st.integers(0, 1000))
def test_equal_to_scipy_at_any_scale(dims, count, log_scale, seed):
    rng = np.random.default_rng(seed)
    scale = np.exp(log_scale)
    root = rng.normal(size=(dims, dims + 3))
    mean = rng.normal(size=dims)
    observed = rng.normal(size=(count, dims))
    expected = (
        stats.multivariate_normal(scale * mean, scale**2 * root @ root.T).logpdf(observed).sum()
    )
    rows = encode_gaussians(mean[None], (root @ root.T)[None])
    assert log_likelihood(SampleMoments.of(observed), rows, np.array([log_scale]))[
        0
    ] == pytest.approx(expected)


@pytest.mark.parametrize(
    "covariance", [np.zeros((2, 2)), np.ones((2, 2)), [[1, 2], [2, 1]], np.full((2, 2), np.nan)]
)
def test_a_singular_covariance_gives_minus_infinity(covariance):
    sample = SampleMoments.of(np.eye(2))
    assert (
        synthetic_log_likelihood(sample, np.zeros((1, 2)), np.array([covariance], float))[0]
        == -np.inf
    )
