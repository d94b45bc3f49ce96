from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy import stats

from cellmotility import Tracks
from cellmotility.models.electrotaxis import (
    PAPER_FIELD,
    Assay,
    Field,
    Likelihood,
    Parameters,
    Protocol,
    Study,
    Window,
    corneal_study,
    simulate,
    summarise,
)
from cellmotility.models.electrotaxis.model import as_rows, as_table
from cellmotility.models.electrotaxis.prediction import (
    mean_path,
    predict,
    predictive_log_likelihood,
    velocity_law,
)
from cellmotility.statistics.bootstrap import ALLOWANCE

REFERENCE = Parameters(1.113, 0.0202, 0.0695, gamma4=0.598)


@pytest.fixture(scope="module")
def study():
    tracks = simulate(REFERENCE, Protocol(PAPER_FIELD), 30).tracks
    return Study((Assay.of("field", tracks, PAPER_FIELD, [Window(0, 12), Window(12, 36)]),))


def test_summaries_of_a_known_track():
    track = Tracks.from_array([[(9, 9), (0, 0), (3, 0), (3, 4), (7, 7)]], 5)
    values = summarise(track, [Window(1, 3, (0, 1))]).iloc[0]
    np.testing.assert_allclose(values, [4, 5, 7, np.sqrt(0.5)])


def test_a_window_past_the_end_or_over_a_gap_is_an_error():
    track = Tracks.from_array(np.random.default_rng(0).random((1, 6, 2)), 5)
    gapped = Tracks.from_frame(track.to_frame().drop(2), 5)
    for tracks, window in [(track, Window(3, 6)), (gapped, Window(0, 4))]:
        with pytest.raises(ValueError, match="does not have every frame"):
            summarise(tracks, [window])
    with pytest.raises(ValueError, match="overlap"):
        summarise(track, [Window(0, 3), Window(2, 5)])


def test_reference_log_likelihood(measured):
    likelihood = Likelihood(corneal_study(convention="computed", load=measured), 250_000)
    values = likelihood(as_table(REFERENCE).loc[[0] * 16])
    assert abs(values.mean() - -3030.4) < 1


def test_likelihood_is_the_gaussian_density_of_the_summaries(study):
    likelihood = Likelihood(study)
    seeds = np.array([7], np.uint64)
    ((mean, covariance),) = likelihood.moments(as_rows(REFERENCE), seeds, 500)
    expected = (
        stats.multivariate_normal(mean[0], covariance[0]).logpdf(study.assays[0].summaries).sum()
    )
    assert likelihood.of_rows(as_rows(REFERENCE), seeds)[0] == pytest.approx(expected)


def test_assays_cut_from_one_simulation_get_their_own_windows():
    tracks = simulate(REFERENCE, Protocol(PAPER_FIELD), 30).tracks
    assays = [Assay.of(str(w), tracks, PAPER_FIELD, [w]) for w in (Window(0, 12), Window(12, 36))]
    rows = as_rows(REFERENCE)
    seeds = np.array([7], np.uint64)
    apart = [Likelihood(Study((assay,))).of_rows(rows, seeds) for assay in assays]
    assert Likelihood(Study(tuple(assays))).of_rows(rows, seeds) == pytest.approx(sum(apart))
    halved = Study((replace(assays[0], weight=0.5),))
    assert Likelihood(halved).of_rows(rows, seeds) == pytest.approx(apart[0] / 2)


@pytest.mark.parametrize(
    ("parameters", "simulations"), [(Parameters(0, 1, 0.1), 500), (REFERENCE, 5)]
)
def test_a_singular_covariance_gives_minus_infinity(study, parameters, simulations):
    assert Likelihood(study, simulations)(parameters)[0] == -np.inf


def test_any_thread_count_gives_the_same_values(study):
    many = as_table(REFERENCE).loc[[0] * 100]
    values = []
    for threads in (1, numba.config.NUMBA_NUM_THREADS):
        numba.set_num_threads(threads)
        values.append(Likelihood(study)(many, seed=4))
    np.testing.assert_array_equal(*values)
    assert len(set(values[0])) == 100


def test_prediction_at_one_point_scores_as_the_likelihood_does(study):
    scores = [
        predictive_log_likelihood(predict(REFERENCE, study, seed, 5000), study) for seed in range(8)
    ]
    values = Likelihood(study, 5000)(as_table(REFERENCE).loc[[0] * 8])
    assert stats.ttest_ind(scores, values).pvalue > 1e-3


def test_mean_path_is_the_mean_displacement_with_its_standard_error():
    tracks = simulate(REFERENCE, Protocol(Field.of({0: (0, 1)}), 6), 400).tracks
    path = mean_path(tracks, (0, 1))
    y = tracks.positions[:, 1].reshape(400, 7)
    np.testing.assert_allclose(path.t, 5 * np.arange(7))
    np.testing.assert_allclose(path["mean"], y.mean(axis=0))
    reach = ALLOWANCE * stats.t.ppf(0.975, 399) * stats.sem(y)
    np.testing.assert_allclose(path.high - path["mean"], reach)


def test_velocity_law_is_centred_on_the_velocity_bias():
    table = velocity_law(Parameters(1, 2, 0.5, gamma1=0.4), cells=10_000)
    assert np.average(table.vx, weights=table.density) == pytest.approx(0.4, abs=4 * 0.72 / 100)


def test_assays_are_simulated_with_cells_of_their_own(study):
    twice = Likelihood(replace(study, assays=study.assays * 2))
    first, second = twice.moments(as_rows(REFERENCE), np.array([7], np.uint64), 500)
    assert (first[0] != second[0]).all()
