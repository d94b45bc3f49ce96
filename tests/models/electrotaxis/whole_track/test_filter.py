"""The simulator, the filter and its quadrature, each against something slower and plainer."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from cellmotility.models.electrotaxis import Field, Protocol, Window, summarise
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.whole_track import (
    Population,
    log_likelihoods,
    pace,
    simulate_population,
)
from cellmotility.models.electrotaxis.whole_track.dishes import Dish
from cellmotility.models.electrotaxis.whole_track.likelihood import Filter, mean_square_polarity
from cellmotility.models.electrotaxis.whole_track.population import as_columns, mobile_cells
from whole_track_experiments import CORNEAL_LIKE, SHORT
from whole_track_twin import as_tracks, particle_log_likelihood, twin_cells

FIELD = Field.of({12: (0.6, 0.8), 42.5: (-1, 0)})  # both switches fall between frames
PROTOCOL = Protocol(FIELD, frames=16, settled=True)
ALIKE = CORNEAL_LIKE._replace(speed_spread=0, noise_spread=0)


def gapped(tracks):
    return tracks.only_points(~np.isin(tracks.frames, [0, 1, 2, 7, 8, 13]))


@pytest.mark.parametrize("uneven", [{}, {"speed_skew": 0.8, "pace_spread": 1.5, "pace_time": 3}])
def test_the_simulator_agrees_with_its_twin(uneven):
    cells = SHORT._replace(gamma1=0.2, gamma2=0.3, gamma3=0.3, gamma4=1, drift_x=0.3, **uneven)
    protocol = Protocol(Field.of({2: (1, 0)}), frames=6, frame_interval=1, settled=True)
    count = 6000
    twin = as_tracks(twin_cells(cells, protocol, count, np.random.default_rng(0))[0], protocol)
    ours = simulate_population(cells, protocol, count)
    first, second = (summarise(each, [Window(0, 2), Window(2, 6)]) for each in (twin, ours))
    assert stats.ks_2samp(first, second).pvalue.min() > 0.001


@pytest.mark.parametrize("onset", [0, -7])
def test_without_a_well_the_filter_is_the_exact_gaussian_density(onset):
    """Then the position is an integrated Brownian motion, plus a Brownian motion, plus errors."""
    cells = Population(1.5, 1e-9, 0.03, 0.2, 0.5, 0, 2, jitter=0.7, localisation=1.2, drift_y=0.1)
    field = Field.of({onset: (1, 0)})
    protocol = Protocol(field, frames=16)
    tracks = gapped(simulate_population(cells, protocol, 3))
    t = tracks[:1].times - onset
    early = np.minimum.outer(t, t)
    late = np.maximum.outer(t, t)
    speed = cells.v * (1 + cells.gamma2)
    covariance = speed**2 * (0.1 * early * late + cells.D * early**2 * (late - early / 3))
    error = cells.localisation**2 + Dish.of(tracks, protocol).least_error
    covariance += 2 * cells.jitter * early + error * np.eye(len(t))
    mean_x = cells.v * cells.gamma1 * t + speed * cells.D * cells.gamma4 * t**2 / 2
    differences = np.diff(np.eye(len(t)), axis=0)
    steps = stats.multivariate_normal(cov=differences @ covariance @ differences.T)
    paths = tracks.positions.reshape(3, -1, 2) - np.column_stack([mean_x, cells.drift_y * t])
    exact = steps.logpdf(np.diff(paths, axis=1).mT).sum(axis=1)
    found = log_likelihoods(Recording("simulated", tracks, field), cells, settled=False)
    np.testing.assert_allclose(found, exact, atol=1e-3)


def test_for_a_cell_that_is_only_dragged_the_filter_of_its_pace_is_exact():
    """Then each step along the field is an autoregressive pace, plus jitter and errors."""
    cells = Population(1e-4, 1, 0.01, 2e4, jitter=0.1, localisation=0.5)
    cells = cells._replace(pace_spread=0.2, pace_time=60)
    protocol = Protocol(Field.of({0: (1, 0)}), frames=16)
    tracks = simulate_population(cells, protocol, 3)
    drag = cells.v * cells.gamma1 * protocol.frame_interval
    apart = abs(np.subtract.outer(range(16), range(16)))
    error = cells.localisation**2 + Dish.of(tracks, protocol).least_error
    noise = (2 * cells.jitter * protocol.frame_interval + 2 * error) * (apart == 0)
    noise -= error * (apart == 1)
    paces = cells.pace_spread**2 * np.exp(-apart * protocol.frame_interval / cells.pace_time)
    along, across = np.diff(tracks.positions.reshape(3, -1, 2), axis=1).transpose(2, 0, 1)
    exact = stats.multivariate_normal(cov=noise + drag**2 * paces).logpdf(along - drag)
    exact += stats.multivariate_normal(cov=noise).logpdf(across)
    found = log_likelihoods(Recording("simulated", tracks, protocol.field), cells)
    np.testing.assert_allclose(found, exact, atol=0.01)


@pytest.mark.parametrize("spread", [0.1, 1, 4])
def test_the_pace_has_mean_one_and_the_stated_variance(spread):
    count = 100_000
    paces = pace.simulate(np.full(count, spread), np.ones(count), 3, np.random.default_rng(0))[:, 2]
    squares = (paces - 1) ** 2
    assert abs(paces.mean() - 1) < 4 * stats.sem(paces)
    assert abs(squares.mean() - pace.variance(spread)) < 4 * stats.sem(squares)


@pytest.mark.parametrize(
    "changes",
    [
        {"gamma4": 4},
        {"gamma1": 0.3, "gamma2": 0.3, "gamma3": 0.4},
        {"gamma4": 8, "pace_spread": 0.5, "pace_time": 15},
    ],
)
def test_the_filter_is_close_to_a_particle_filter(changes):
    cells = ALIKE._replace(**changes)
    tracks = gapped(simulate_population(cells, PROTOCOL, 16))
    rng = np.random.default_rng(0)
    slow = [particle_log_likelihood(tracks[[k]], cells, PROTOCOL, 500, rng) for k in range(16)]
    recording = Recording("simulated", tracks, FIELD)
    gap = np.abs(log_likelihoods(recording, cells) - slow).mean()
    assert gap < 1, "the Gaussian closure is an approximation, but no worse than this"
    no_field = log_likelihoods(recording._replace(field=Field()), cells)
    assert np.abs(no_field - slow).mean() > 2 * gap, "the comparison could notice a fault"


@pytest.mark.parametrize("frames", [4, 300])
def test_nine_nodes_integrate_as_well_as_a_fine_grid(frames):
    protocol = Protocol(frames=frames, settled=True)
    dish = Dish.of(simulate_population(CORNEAL_LIKE, protocol, 5), protocol)
    z = np.linspace(-4, 4, 65)
    grid = np.stack(np.meshgrid(z, z), axis=-1).reshape(-1, 2)
    tracks = Filter(dish, steps=1)
    nodes = np.tile(grid, (5, 1, 1))
    on_grid = tracks.at_nodes(mobile_cells, as_columns(CORNEAL_LIKE), np.arange(5), nodes)[:, 0]
    fine = logsumexp(on_grid + stats.norm.logpdf(grid).sum(axis=1), axis=1, b=(z[1] - z[0]) ** 2)
    np.testing.assert_allclose(tracks.log_likelihoods(CORNEAL_LIKE)[:, 0], fine, atol=0.05)


@pytest.mark.parametrize("change", [{"delta_w": 25, "D": 1}, {"v": 0.01}, {"gamma4": 500}])
def test_stiff_parameters_leave_the_filter_finite_at_one_step_a_frame(change):
    recording = Recording("simulated", simulate_population(ALIKE, PROTOCOL, 5), FIELD)
    stiff = log_likelihoods(recording, ALIKE._replace(**change), steps=1)
    assert (stiff > -1e4).all()
    assert stiff.sum() < log_likelihoods(recording, ALIKE).sum()


def test_a_track_that_stays_on_one_pixel_has_a_bounded_likelihood():
    tracks = simulate_population(SHORT, PROTOCOL, 5)
    frozen = replace(tracks, positions=tracks.positions * (tracks.track_index > 0)[:, None])
    values = log_likelihoods(Recording("simulated", frozen, FIELD), SHORT)
    assert values.argmax() == 0
    assert values[0] < 2 * PROTOCOL.frames


@pytest.mark.parametrize("delta_w", [0.001, 0.5, 20])
def test_the_mean_square_polarity(delta_w):
    sd = (2 * delta_w) ** -0.5
    exact = stats.truncnorm(-1 / sd, np.inf, 1, sd).mean()
    assert mean_square_polarity(delta_w) == pytest.approx(exact)


@pytest.mark.parametrize(
    "bad", [{"jitter": -1}, {"v": np.nan}, {"immobile_share": 1.5}, {"pace_time": 0}]
)
def test_meaningless_parameters_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        simulate_population(ALIKE._replace(**bad))
