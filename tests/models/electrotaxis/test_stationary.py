import numpy as np
import pytest
from scipy import integrate, stats

from cellmotility.models.electrotaxis import Parameters, polarisation
from cellmotility.models.electrotaxis.stationary import stationary_density, typical_polarity


@pytest.mark.parametrize(("convention", "noise"), [("printed", 2), ("computed", 1)])
@pytest.mark.parametrize("delta_w", [1e-4, 0.02, 1, 5])
def test_quadrature_matches_the_cut_gaussian(convention, noise, delta_w):
    width = np.sqrt(noise / (4 * delta_w))
    distribution = stats.truncnorm(-1 / width, np.inf, 1, width)
    r = np.linspace(0.1, 2, 9)
    result = polarisation(Parameters(1, delta_w, 0.1), convention)
    assert result.probability_polarised[0] == pytest.approx(distribution.sf(1 / 3), rel=1e-5)
    np.testing.assert_allclose(
        stationary_density(r, delta_w, convention), 2 * r * distribution.pdf(r * r), 1e-5
    )
    assert typical_polarity(delta_w, convention) == pytest.approx(np.sqrt(distribution.mean()))


def test_time_to_polarise_in_a_flat_well_is_that_of_brownian_motion():
    result = polarisation(Parameters(1, 1e-9, 0.1))
    assert result.time_to_polarise[0] == pytest.approx((1 / 3) / (4 * 0.1), rel=1e-4)


@pytest.mark.parametrize(
    ("column", "start", "far"), [("time_to_polarise", 0, 1e-6), ("time_to_depolarise", 1, 2.4)]
)
def test_passage_times_solve_the_backward_equation(column, start, far):
    delta_w = 0.4
    D = 0.2

    def backward(r, y):  # D T'' + (D/r − D W') T' = −1, with no flux at the far end
        return [y[1], -1 / D - (1 / r - 4 * delta_w * (r**3 - r)) * y[1]]

    solution = integrate.solve_ivp(
        backward, [far, 3**-0.5], [0, 0], "Radau", rtol=1e-8, dense_output=True
    ).sol
    expected = solution(max(start, 1e-6))[0] - solution(3**-0.5)[0]
    assert polarisation(Parameters(1, delta_w, D))[column][0] == pytest.approx(expected, rel=1e-3)


def test_there_is_no_stationary_distribution_without_a_well():
    with pytest.raises(ValueError, match="delta_w"):
        polarisation(Parameters(1, 0, 0.1))
