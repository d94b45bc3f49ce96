from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import stats

from cellmotility.models.electrotaxis import (
    Field,
    Likelihood,
    Parameters,
    Protocol,
    Window,
    examples,
    kernel,
    simulate,
    summarise,
)
from cellmotility.models.electrotaxis.model import as_rows, kernel_setup
from cellmotility.parallel import draw_seeds
from electrotaxis_twin import twin_tracks

ALWAYS_ON = Field.of({0: (1, 0)})


def assert_mean(values, expected, slack=0.0):
    error = values.std(axis=0) / np.sqrt(len(values))
    assert np.all(np.abs(values.mean(axis=0) - expected) <= 4.5 * error + slack)


@njit
def normals(seed, draws, first_cell, which):
    """Shaped (draw, component, cell). `which` is 0 for the kicks, and 1 for the bridges."""
    counter = kernel.first_counter(seed, first_cell)
    out = np.empty((draws, 2, kernel.LANES))
    for row in out:
        counter, bits_x, bits_y = kernel.draw(counter)
        for cell in range(kernel.LANES):
            row[0, cell] = kernel.normals(bits_x, cell)[which]
            row[1, cell] = kernel.normals(bits_y, cell)[which]
    return out


def test_normals_have_gaussian_moments_and_tails():
    z = normals(1, 16_000, 0, 0).ravel()
    for power, expected in enumerate([0, 1, 0, 3, 0, 15], 1):
        assert_mean(z**power, expected)
    for edge in (1, 2, 3, 4, 4.5):
        count = np.count_nonzero(abs(z) > edge)
        chance = 2 * stats.norm.sf(edge)
        assert stats.binomtest(count, len(z), chance).pvalue > 1e-4
    assert stats.kstest(z[:1_000_000], "norm").pvalue > 1e-4


@pytest.mark.parametrize("power", [1, 2])
def test_normals_are_independent_between_components_steps_cells_and_seeds(power):
    z = normals(1, 2000, 0, 0)
    bridges = normals(1, 2000, 0, 1)
    assert stats.kstest(bridges.ravel(), "norm").pvalue > 1e-4
    others = [
        z[:, ::-1],
        np.roll(z, 1, axis=0),
        np.roll(z, 1, axis=2),
        normals(1, 2000, kernel.LANES, 0),
        normals(2, 2000, 0, 0),
        bridges,
        bridges[:, ::-1],
        np.roll(bridges, 1, axis=0),
    ]
    for other in others:
        assert abs(np.corrcoef(z.ravel() ** power, other.ravel() ** power)[0, 1]) < 4.5 * np.sqrt(
            2 / z.size
        )


def test_the_table_holds_each_quantile_once():
    quantiles = np.sort(kernel.QUANTILES[: kernel.PLACES])
    levels = (np.arange(kernel.PLACES) + 0.5) / kernel.PLACES
    np.testing.assert_allclose(quantiles, stats.norm(0, 0.5**0.5).ppf(levels), rtol=1e-4)


@pytest.mark.parametrize("power", [1, 2])
def test_the_entries_that_a_block_reads_are_uncorrelated_over_the_whole_table(power):
    values = kernel.QUANTILES.astype(float) ** power
    first = values[: kernel.PLACES]
    for cell in range(1, kernel.LANES):
        assert abs(np.corrcoef(first, values[cell : cell + kernel.PLACES])[0, 1]) < 0.005


def test_the_moments_of_one_block_scatter_as_those_of_independent_cells():
    setup = kernel_setup(Protocol(ALWAYS_ON, 3), "printed")
    setup = setup._replace(windows=np.array([(0.0, 3, 1, 0)]))
    rows = as_rows(Parameters(1, 0.02, 0.07, gamma4=0.6)).repeat(20_000, axis=0)
    means, covariances = kernel.moments(rows, draw_seeds(len(rows), 0), kernel.LANES, setup)
    variances = np.diag(covariances.mean(axis=0)) / (kernel.LANES - 1)
    assert_mean((means - means.mean(axis=0)) ** 2 / variances, 1)


def test_a_limit_on_the_steps_touches_only_cells_that_need_more():
    study = examples.simulated_study()
    shallow_and_deep = pd.DataFrame({"v": 1, "delta_w": [0.02, 5], "D": 0.2})
    limited = Likelihood(study, max_steps=8)(shallow_and_deep)
    assert list(limited == Likelihood(study)(shallow_and_deep)) == [True, False]


def test_equal_particles_get_independent_cells():
    twice = pd.DataFrame({"v": 1.0, "delta_w": [0.1, 0.1], "D": 0.1})
    ends = simulate(twice, Protocol(frames=2), 20_000).polarity[:, -1, 0].reshape(2, -1)
    assert abs(np.corrcoef(ends)[0, 1]) < 4.5 / np.sqrt(20_000)


@pytest.mark.parametrize(("convention", "noise"), [("printed", 2), ("computed", 1)])
@pytest.mark.parametrize(
    ("delta_w", "settled"), [(0.05, False), (2, False), (0.05, True), (2, True)]
)
def test_stationary_distribution(convention, noise, delta_w, settled):
    run = simulate(
        Parameters(1, delta_w, 0.3),
        Protocol(frames=10, settled=settled),
        8000,
        convention=convention,
    )
    polarity = run.polarity[:, 0 if settled else -1]
    width = np.sqrt(noise / (4 * delta_w))
    assert (
        stats.kstest(
            (polarity**2).sum(axis=1), stats.truncnorm(-1 / width, np.inf, 1, width).cdf
        ).pvalue
        > 1e-4
    )
    assert stats.kstest(np.arctan2(*polarity.T), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("convention", "noise", "initial"), [("printed", 2, 0.1), ("computed", 1, 0.01)]
)
def test_mean_square_displacement_without_a_well(convention, noise, initial):
    v = 1.5
    D = 0.2
    t = 5.0 * np.arange(4)
    tracks = simulate(
        Parameters(v, 0, D), Protocol(frames=3), 200_000, convention=convention
    ).tracks
    squares = (tracks.positions**2).sum(axis=1).reshape(-1, 4)
    assert_mean(squares, 2 * v**2 * (initial * t**2 + noise * D * t**3 / 3))


def test_gamma1_adds_the_integral_of_the_field_even_between_frames():
    protocol = Protocol(Field.of({-3: (1, 0), 7: (0, 2), "11 min": (-0.5, 0)}), frames=3)
    without, with_it = (
        simulate(Parameters(2, 0.1, 0.1, gamma1=g), protocol, 5).tracks for g in (0, 0.3)
    )
    integral = np.array([(0, 0), (5, 0), (7, 6), (5, 8)])
    np.testing.assert_allclose(
        with_it.positions - without.positions, np.tile(0.6 * integral, (5, 1)), atol=1e-4
    )


def test_gamma2_scales_every_step():
    protocol = Protocol(Field.of({0: (0.3, 0.4)}), frames=4)
    slow, fast = (simulate(Parameters(1, 0.1, 0.1, gamma2=g), protocol, 5).tracks for g in (0, 2))
    np.testing.assert_allclose(fast.positions, 2 * slow.positions, atol=1e-4)


def test_gamma3_drifts_by_half_the_mean_polarity():
    run = simulate(
        Parameters(2, 0.5, 0.1, gamma3=0.4), Protocol(ALWAYS_ON, 4, settled=True), 50_000
    )
    mean_length = np.hypot(*run.polarity.T).mean()
    assert_mean(run.tracks.positions[4::5], [2 * 0.4 * mean_length / 2 * 20, 0])


def test_gamma4_tilts_the_stationary_distribution():
    polarity = simulate(
        Parameters(1, 0.5, 0.3, gamma4=0.8), Protocol(ALWAYS_ON, 10), 50_000
    ).polarity
    x, y = np.meshgrid(*2 * [np.linspace(-3, 3, 301)])
    weights = np.exp(-2 * ((x * x + y * y) ** 2 / 4 - (x * x + y * y) / 2) + 0.8 * x)
    assert_mean(polarity[:, -1], [np.average(x, weights=weights), 0])


@pytest.mark.parametrize(
    ("parameters", "convention"),
    [
        (Parameters(1.1, 0.02, 0.07, gamma4=0.6), "computed"),
        (Parameters(5, 5, 0.5, 2, 2, 2, 2), "printed"),
        (Parameters(1, 5, 0.02, gamma3=0.5), "computed"),
        (Parameters(1, 0.01, 0.5, gamma4=2), "computed"),
        (Parameters(1, 0.001, 0.1, gamma3=2), "computed"),
        (Parameters(1, 0.1, 0.5, 0.5, 0.5), "printed"),
    ],
)
def test_summaries_match_a_fine_step_twin(parameters, convention):
    protocol = Protocol(Field.of({10: (0.6, 0.8)}), 5)
    windows = [Window(0, 2), Window(2, 5, (0.6, 0.8))]
    cells = 2000 if parameters.D * parameters.delta_w > 1 else 15_000
    twin = summarise(twin_tracks(parameters, protocol, cells, convention), windows).to_numpy()
    ours = summarise(
        simulate(parameters, protocol, 5 * cells, convention=convention).tracks, windows
    ).to_numpy()
    scaled = (twin - ours.mean(axis=0)) / ours.std(axis=0)
    assert_mean(scaled, 0, slack=0.05)
    assert_mean(scaled**2, 1, slack=0.04)


@given(
    st.lists(st.floats(0, 1), min_size=7, max_size=7),
    st.sampled_from(["printed", "computed"]),
    st.integers(2, 300),
)
def test_streamed_moments_are_those_of_the_trajectories(fractions, convention, cells):
    parameters = Parameters(*np.multiply(fractions, [5, 5, 0.5, 2, 2, 2, 2]))
    protocol = Protocol(Field.of({12: (1, 0.5)}), 9)
    windows = [Window(1, 4), Window(5, 9, (0.6, 0.8))]
    table = summarise(
        simulate(parameters, protocol, cells, seed=3, convention=convention).tracks, windows
    )
    setup = kernel_setup(protocol, convention)._replace(
        windows=np.array([(1, 4, 1, 0), (5, 9, 0.6, 0.8)])
    )
    mean, covariance = kernel.moments(as_rows(parameters), draw_seeds(1, 3), cells, setup)
    size = np.abs(table.to_numpy()).max() + 1e-6
    np.testing.assert_allclose(mean[0], table.mean(), atol=1e-5 * size)
    np.testing.assert_allclose(covariance[0], table.cov(ddof=0), atol=1e-5 * size**2)


def test_a_cell_does_not_depend_on_how_many_are_simulated():
    few, many = (simulate(Parameters(1, 0.1, 0.1), cells=cells).tracks for cells in (3, 300))
    np.testing.assert_array_equal(few.positions, many[:3].positions)


@pytest.mark.parametrize("change", [{"v": -1}, {"D": np.nan}, {"gamma4": np.inf}])
def test_parameters_outside_their_domain_are_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(Parameters(1, 1, 0.1), **change)


def test_impossible_simulations_are_refused():
    with pytest.raises(ValueError, match="steps"):
        simulate(Parameters(1, 1e6, 1e3))
    with pytest.raises(ValueError, match="settled"):
        simulate(Parameters(1, 0, 0.1), Protocol(settled=True))
    with pytest.raises(ValueError, match="convention"):
        simulate(Parameters(1, 1, 0.1), convention="other")


def test_with_gamma3_a_sideways_wobble_changes_the_speed_as_on_fine_steps():
    def coupling(refine):
        cell = Parameters(1, 0, 1e-4, gamma3=0.8)
        protocol = Protocol(ALWAYS_ON, 1)
        run = simulate(cell, protocol, 20_000, seed=int(refine), refine=refine)
        p = run.polarity @ [1, 1j]
        trapezoid = 2.5 * ((1 + 0.8 * p.real / abs(p)) * p).sum(axis=1)
        heading = p[:, 1] / abs(p[:, 1])
        wobble = (run.tracks.positions[1::2] @ [1, 1j] - trapezoid) / heading
        return (wobble.real * wobble.imag * heading.imag)[abs(p[:, 0]) > 0.3]

    coarse = coupling(0.5)
    fine = coupling(16)
    assert stats.ttest_1samp(fine, 0).pvalue < 1e-9
    assert stats.ttest_ind(coarse, fine).pvalue > 1e-4


def test_each_row_of_samples_gets_its_own_cells_in_order():
    samples = pd.DataFrame({"v": [0, 1, 0, 0], "delta_w": 1, "D": 0.1})
    moved = simulate(samples, cells=130).tracks.net_displacements.any(axis=1)
    assert list(moved) == list(np.repeat(samples.v > 0, 130))
