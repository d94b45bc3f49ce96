from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cellmotility import InsufficientDataError, Tracks
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis import (
    PAPER_FIELD,
    Field,
    Parameters,
    Protocol,
    Ranking,
    Window,
    compare_models,
    simulate,
)
from cellmotility.models.electrotaxis.assessment import (
    forecast,
    gammas_at_bound,
    predictive_check,
    prior_sensitivity,
    rank_models,
)
from cellmotility.models.electrotaxis.model import as_table
from cellmotility.models.electrotaxis.recordings import Recording, design

CELL = Parameters(2, 0.1, 0.1, gamma4=1)


def recording(field, frames=60, cells=40, interval=5, parameters=CELL, seed=0):
    tracks = simulate(
        parameters, Protocol(field, frames, interval, settled=True), cells, seed=seed
    ).tracks
    return Recording(f"simulated {seed}", tracks, field)


def ragged(each, shortest, longest):
    """The same cells, each seen for a stretch of its own."""
    rng = np.random.default_rng(0)
    table = each.tracks.to_frame()
    count = len(each.tracks)
    lengths = rng.integers(shortest, longest, count)
    firsts = rng.integers(-lengths // 2, table.frame.max() - lengths // 2)[table.track]
    seen = (table.frame >= firsts) & (table.frame <= firsts + lengths[table.track])
    return each._replace(tracks=Tracks.from_frame(table[seen], each.tracks.frame_interval))


def point_posterior(parameters, model, log_evidence=0.0):
    settings = {"model": model, "convention": "printed", "prior": {"gamma1": 2, "gamma4": 2}}
    samples = parameters if isinstance(parameters, pd.DataFrame) else as_table(parameters)
    return Posterior(samples, log_evidence, 0, pd.DataFrame(), settings)


def test_complete_tracks_get_a_window_for_each_stretch_along_its_field():
    plan = design(
        [recording(PAPER_FIELD), recording(PAPER_FIELD, seed=1), recording(Field(), seed=2)]
    )
    field, control = plan.study.assays
    assert field.windows == (Window(0, 12), Window(12, 36), Window(36, 60, (-1, 0)))
    assert (len(field.summaries), control.windows) == (80, (Window(0, 60),))
    assert (plan.steps.share == 1).all()


def test_priors_follow_the_speed_the_interval_and_the_field():
    each = recording(Field.of({0: (0, 4)}), interval=0.5)
    speed = np.linalg.norm(each.tracks.displacements()[0], axis=1).mean() / 0.5
    prior = design([each], prior_width=3).study.prior
    np.testing.assert_allclose(as_table(prior).iloc[0], [3 * speed, 5, 5, 1.5, 1.5, 1.5, 1.5])


def test_ragged_tracks_keep_most_steps_and_each_step_counts_once():
    each = ragged(recording(Field.of({52: (1, 0)}), frames=200, cells=400), 30, 90)
    plan = design([each])
    steps = plan.steps.set_index("which").steps
    assert steps["kept"] + steps["left out"] == len(each.tracks.pairs()[0])
    assert steps["kept"] == sum(
        len(a.summaries) * (a.windows[0].last - a.windows[0].first) for a in plan.study.assays
    )
    assert steps["kept"] > 0.8 * (steps["kept"] + steps["left out"])
    assert not any(a.windows[0].first <= 10 < a.windows[0].last for a in plan.study.assays)
    assert len(plan.study.assays) < 12
    for assay in plan.study.assays:  # a group is simulated by a window in its middle
        first, last = (float(t) / 5 for t in assay.name.split()[-2].split("–"))
        length = assay.windows[0].last - assay.windows[0].first
        assert abs(sum(assay.windows[0][:2]) - first - last) <= length
    assert all(assay.weight < 1 for assay in plan.study.assays)


def test_windows_with_too_few_cells_for_a_covariance_are_left_out():
    table = (each := recording(Field.of({100: (1, 0), 200: (-1, 0)}))).tracks.to_frame()
    two_go_on = Tracks.from_frame(table[(table.frame <= 40) | (table.track < 2)], 5)
    assays = design([each._replace(tracks=two_go_on)]).study.assays
    assert [len(assay.summaries) for assay in assays] == [40, 40]


def test_cells_that_go_against_the_field_reverse_it():
    each = recording(Field.of({0: (1, 0)}))
    plan = design([each._replace(field=each.field.opposite())])
    assert plan.reversed
    assert plan.study.assays[0].protocol.field == each.field
    assert not design([each]).reversed


@pytest.mark.parametrize(
    ("each", "message"),
    [
        (recording(Field()), "No recording has a field"),
        (recording(PAPER_FIELD, cells=3), "10 tracks"),
    ],
)
def test_what_cannot_be_fitted_is_refused(each, message):
    with pytest.raises(InsufficientDataError, match=message):
        design([each])


def test_a_planted_mechanism_is_recovered_from_ragged_tracks_in_two_oblique_doses():
    truth = replace(CELL, gamma4=0, gamma3=0.4)
    fields = [Field.of({10: (-0.6 * dose, 0.8 * dose)}) for dose in (0.5, 1)]
    plan = design(
        [ragged(recording(f, 24, 80, 2, truth, seed), 20, 40) for seed, f in enumerate(fields)]
    )
    ranking = compare_models(plan.study, ["g1", "g3", "g4"], tolerance=0.5, evidence_error=1)
    samples = ranking.best.samples
    assert ranking.best.settings["model"] == "g3"
    assert abs(samples.gamma3.mean() - 0.4) < 3 * samples.gamma3.std()
    assert predictive_check(plan.study, ranking.best).fits
    assert not predictive_check(plan.study, point_posterior(replace(truth, gamma3=0), "none")).fits


def test_the_check_rejects_the_truth_no_more_often_than_it_should():
    truth = point_posterior(CELL, "g4")
    studies = [design([recording(PAPER_FIELD, seed=seed)]).study for seed in range(30)]
    p_values = np.array([predictive_check(study, truth, replicas=100).p_value for study in studies])
    assert abs(p_values.mean() - 0.5) < 4 * np.sqrt(1 / 12 / 30)


def test_prior_sensitivity_is_the_occam_factor():
    narrow = pd.DataFrame({"gamma1": np.linspace(0.005, 0.995, 100)})
    ranking = Ranking.of([point_posterior(CELL, "none"), point_posterior(narrow, "g1")])
    chances = prior_sensitivity(ranking, [0.25, 0.5, 4]).query("model == 'g1'").probability
    np.testing.assert_allclose(chances, [2 / 3, 2 / 3, 1 / 5])
    two = point_posterior(narrow.assign(gamma4=0.1), "g14")
    both = prior_sensitivity(Ranking.of([ranking.posteriors["none"], two]), [4])
    assert both.probability.min() == pytest.approx(1 / 17)


def test_forecast_of_a_velocity_bias():
    ranking = Ranking.of([point_posterior(Parameters(2, 1, 0.1, gamma1=0.5), "g1")])
    path = forecast(ranking, Protocol(Field.of({10: (0, -2)}), 4), draws=2)
    np.testing.assert_allclose(path["mean"], [0, 0, 0, 10, 20], atol=4 * 25 / np.sqrt(2048))


def test_pulses_shorter_than_a_window_are_kept():
    pulses = Field.of({20 + k: (1 - k % 2, 0) for k in range(20)})
    plan = design([recording(pulses, frames=40, interval=1)])
    assert plan.kept_in_field == 1
    assert plan.study.assays[0].windows == (Window(0, 20), Window(20, 40))


def test_too_few_tracks_in_the_field_are_refused():
    each = recording(Field.of({100: (1, 0)}), frames=40)
    table = each.tracks.to_frame().query("frame <= 20 or track < 9")
    with pytest.raises(ValueError, match="in the field"):
        design([each._replace(tracks=Tracks.from_frame(table, 5))])


def test_the_velocity_along_the_field_counts_just_the_steps_in_it():
    each = recording(Field.of({50: (0, -2)}), frames=20)
    y = each.tracks.positions[:, 1].reshape(40, 21)
    expected = (y[:, 10] - y[:, 20]).mean() / 50
    np.testing.assert_allclose(design([each]).steps.velocity_along_field, expected)


def test_a_window_seen_twice_counts_once():
    table = recording(Field(), frames=4, cells=200).tracks.to_frame()
    again = table[table.frame > 0].copy()  # each cell repeats its four steps exactly
    again[["x", "y"]] += table[table.frame == 4][["x", "y"]].to_numpy().repeat(4, axis=0)
    both = pd.concat([table, again.assign(frame=again.frame + 4)]).iloc[1:]
    each = Recording("twice", Tracks.from_frame(both, 5), Field.of({20: (1, 0)}))
    np.testing.assert_allclose([a.weight for a in design([each]).study.assays], 0.5, atol=0.01)


def test_a_prior_that_holds_a_gamma_down_is_widened():
    plan = design([recording(Field.of({20: (1, 0)}), frames=12)], prior_width=0.25)
    study, ranking = rank_models(plan.study, models=["g4"], tolerance=0.5, evidence_error=1)
    assert (study.prior.gamma4, study.prior.gamma1) == (2, 0.5)
    assert not gammas_at_bound(ranking)
