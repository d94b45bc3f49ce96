"""The whole-track fit, on one small experiment. `validation/whole_track_fit.py` runs many."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cellmotility import InsufficientDataError, Posterior, Tracks
from cellmotility.inference import ConvergenceError
from cellmotility.models.electrotaxis import (
    Field,
    Parameters,
    Protocol,
    compare_models,
    examples,
    fit,
    with_scaled,
)
from cellmotility.models.electrotaxis.assessment import (
    forecast,
    predictive_check,
    prior_sensitivity,
)
from cellmotility.models.electrotaxis.fitting import default_method
from cellmotility.models.electrotaxis.prediction import mean_path, predict_tracks
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.recordings import design, steps_used
from cellmotility.models.electrotaxis.whole_track import cell_estimates, simulate_population
from cellmotility.models.electrotaxis.whole_track.confounding import confounded
from cellmotility.models.electrotaxis.whole_track.coordinates import Space
from cellmotility.models.electrotaxis.whole_track.correction import Replicator, correct
from cellmotility.models.electrotaxis.whole_track.dishes import dishes_of
from cellmotility.models.electrotaxis.whole_track.fitting import ROUGH, self_check
from cellmotility.models.electrotaxis.whole_track.posteriors import mean_over_models
from cellmotility.models.electrotaxis.whole_track.search import best_summary
from whole_track_experiments import CORNEAL_LIKE, PARTS, SHORT, STEADY
from whole_track_twin import as_tracks, twin_cells

EXPERIMENT, _ = PARTS["short"]
ON = Field.of({0: (1, 0)})


@pytest.fixture(scope="module")
def study():
    """Ragged, gapped tracks with immobile cells, in two dishes that differ."""
    return design(EXPERIMENT.film(np.random.default_rng(0))).study


@pytest.fixture(scope="module")
def ranking(study):
    return compare_models(study)


def test_the_truth_and_its_mechanism_are_recovered(ranking):
    samples = ranking.posteriors["g4"].samples
    truth = pd.Series(EXPERIMENT.cells._asdict()).filter(samples.columns)
    assert "immobile_share" in truth
    assert "pace_spread" not in truth
    assert ((samples[truth.index].mean() - truth).abs() < 4 * samples[truth.index].std()).all()
    assert (ranking.mechanisms() > 0.9).tolist() == [False, False, False, True]
    assert set(ranking.posteriors["none"].status.values()) == {ROUGH}


def test_cells_that_rest_and_run_get_a_pace_and_no_false_mechanism():
    recordings = PARTS["half at rest"][0].film(np.random.default_rng(0))
    ranking = compare_models(design(recordings).study, tolerance=0.5)
    assert (ranking.mechanisms() > 0.9).tolist() == [False, False, False, True]
    assert ranking.best.samples.pace_spread.quantile(0.01) > 0.5

    protocol = Protocol(frames=20, settled=True)
    running = np.tile(np.repeat([1.5, 0], 10), (50, 1))
    positions, _, _ = twin_cells(CORNEAL_LIKE, protocol, 50, np.random.default_rng(0), running)
    stopping = Recording("new", as_tracks(positions, protocol), Field())
    paces = cell_estimates([stopping], ranking.best).groupby("t").pace.mean()
    assert paces[50] > 1 > 0.6 > paces[100]


def test_the_check_passes_the_fit_and_fails_cells_that_turn_too_slowly(study, ranking):
    best = ranking.best
    check = predictive_check(study, best, replicas=200)
    assert check.fits
    assert set(check.table.summary) == {"Y1", "Y2", "Y3", "Y4", "C"}
    steadier = replace(best, samples=best.samples.assign(D=best.samples.D / 8))
    wrong = predictive_check(study, steadier, replicas=200)
    assert not wrong.fits
    assert wrong.table.query("summary == 'C'").z.min() < -4


def test_each_cells_speed_and_polarity_follow_the_truth(ranking):
    protocol = Protocol(Field.of({10: (0, 1.5)}), frames=40, frame_interval=1, settled=True)
    rng = np.random.default_rng(1)
    positions, polarity, speeds = twin_cells(EXPERIMENT.cells, protocol, 200, rng)
    new_dish = Recording("new", as_tracks(positions, protocol), protocol.field)
    points = cell_estimates([new_dish], ranking.best)
    cells = points.groupby("track").first()
    crawls = speeds > 0
    assert ((cells.immobile < 0.5) == crawls).mean() > 0.95
    assert np.corrcoef(cells.speed[crawls], speeds[crawls])[0, 1] > 0.85
    estimated = points.py.to_numpy().reshape(200, -1)[crawls]
    assert np.corrcoef(estimated.ravel(), polarity.imag[crawls, 1:].ravel())[0, 1] > 0.75


def test_a_saved_posterior_gives_the_same_check(study, ranking, tmp_path):
    ranking.best.save(tmp_path / "posterior.nc")
    loaded = Posterior.load(tmp_path / "posterior.nc")
    first, second = (predictive_check(study, each, replicas=20) for each in (ranking.best, loaded))
    pd.testing.assert_frame_equal(first.table, second.table)


def test_a_forecast_is_the_mean_path_of_cells_that_differ(ranking):
    protocol = Protocol(ON, frames=10, frame_interval=1, settled=True)
    simulated = mean_path(predict_tracks(ranking.best, protocol, 4000)).iloc[-1]
    predicted = forecast(ranking, protocol, draws=20).iloc[-1]
    assert abs(predicted["mean"] - simulated["mean"]) < simulated.high - simulated.low


def test_a_wider_prior_costs_a_needless_mechanism_its_occam_factor(ranking):
    chances = prior_sensitivity(ranking, [1, 4]).pivot(index="model", columns="width").probability
    odds = chances.loc["g34"] / chances.loc["g4"]
    assert odds[1] / odds[4] == pytest.approx(4, rel=0.1)


def test_the_correction_removes_the_filters_bias_and_the_self_check_notices_a_fault():
    protocol = Protocol(frames=8, settled=True)
    tracks = as_tracks(twin_cells(STEADY, protocol, 1500, np.random.default_rng(0))[0], protocol)
    dishes = dishes_of([Recording("simulated", tracks, Field())], settled=True)
    summary = best_summary(Space.of(dishes), dishes)
    replicator = Replicator(summary, dishes, seed=0)
    likelihood, _ = correct(replicator, tolerance=0.5)
    space = likelihood.space
    depth = space.names.index("depth")
    truth = np.log1p(STEADY.delta_w**0.5)
    corrected = mean_over_models(likelihood)
    reach = 3 * likelihood.sds[depth]
    assert abs(corrected[depth] - truth) < reach < abs(summary.point[depth] - truth)

    rate = space.names.index("rate")
    points = np.tile(likelihood.anchor, (2, 1))
    shifted = replace(likelihood, mean=likelihood.mean + likelihood.slope[:, rate])
    scores = replicator.totals(points)
    with pytest.raises(ConvergenceError, match=r"cannot be trusted.*missed the rate"):
        self_check(shifted, shifted.unexpected(points, scores))

    rng = np.random.default_rng(0)
    scatter = rng.multivariate_normal(np.zeros_like(likelihood.mean), likelihood.covariance, 400)
    for factor, wider in [(0.5, 1), (2, 4)]:
        ratios = likelihood.widened(factor * scatter).covariance / likelihood.covariance
        assert ratios[0, 0] == pytest.approx(wider, rel=0.15)  # a median of χ² is a little low


def test_the_papers_identical_and_exact_cells_are_fitted_too():
    samples = examples.simulated_posterior().samples
    truth = with_scaled(pd.DataFrame([vars(examples.TRUTH)])).loc[0, ["V", "tau", "g"]]
    assert ((samples[truth.index].mean() - truth).abs() < 4 * samples[truth.index].std()).all()
    assert samples.speed_spread.median() < 0.1
    assert "bursts" not in samples


def test_a_dask_cluster_gives_the_local_result():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=2, dashboard_address=None) as client:
        remote = compare_models(examples.simulated_study(), ["none", "g4"], client=client)
    local = examples.simulated_ranking()
    pd.testing.assert_frame_equal(remote.to_frame(), local.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(remote.best.samples, local.best.samples, check_exact=True)


def test_the_default_never_ignores_what_only_the_converged_fit_can_do(study):
    by_hand = examples.simulated_study()
    assert default_method(study, {"tolerance": 1}) == default_method(by_hand, {}) == "whole_track"
    assert default_method(by_hand, {"max_effort": 1}) == "converged"
    assert default_method(replace(by_hand, prior=Parameters(1, 1, 1)), {}) == "converged"
    computed = replace(by_hand, convention="computed")
    assert default_method(computed, {}) == "converged"
    with pytest.raises(ValueError, match="printed convention"):
        fit(computed, "g4", "whole_track")


def test_every_step_is_counted(study):
    kept = steps_used(study.recordings).query("which == 'kept'")
    assert kept.steps.tolist() == [
        (each.tracks.point_counts - 1).sum() for each in study.recordings
    ]
    assert (kept.share == 1).all()


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ([ON, ON], ["gamma1", "gamma2"]),
        ([Field(), ON], ["gamma2"]),
        ([Field.of({0: (1, 0), 20: (-1, 0)})], ["gamma2"]),
        ([Field.of({20: (1, 0)})], []),
        ([Field.of({0: (1, 0), 500: (0, 0)})], ["gamma1", "gamma2"]),
        ([Field(), Field(), ON, ON], []),
    ],
)
def test_what_a_design_cannot_tell_apart(fields, names):
    tracks = simulate_population(SHORT, Protocol(frames=8), 2)
    assert confounded([Recording("simulated", tracks, field) for field in fields]) == names


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        (np.zeros((12, 5, 2)), "no cell moves"),
        (np.zeros((12, 1, 2)), "no track has a step"),
        (np.arange(30).reshape(3, 5, 2), "needs 10 tracks"),
    ],
)
def test_tracks_that_cannot_be_fitted_are_refused(positions, message):
    with pytest.raises(InsufficientDataError, match=message):
        dishes_of([Recording("dish", Tracks.from_array(positions, 1), ON)], settled=True)
