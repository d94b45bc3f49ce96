import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cellmotility as cm
import progenitor_twins as twins
from cellmotility.models.processes import autoregressive_walk
from cellmotility.models.superstatistics import one_step, passes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:cellmotility")
SWITCHING = {"persistence": np.repeat([-0.4, 0.8], 100), "activity": np.repeat([0.5, 1.5], 100)}


def short_track(dims, missing=()):
    walk = autoregressive_walk(np.repeat([-0.5, 0.9], 12), np.repeat([0.4, 2], 12), dims=dims)
    return cm.Tracks.from_frame(walk.to_frame().drop(list(missing)), 0.5)


def assert_matches_twin(track, p_min, radius, a_max):
    posteriors, log_evidence = twins.smooth(track, p_min, radius, a_max)
    fit = cm.superstatistics(track, p_min, radius, a_max)
    assert_allclose(fit.log_evidence, log_evidence, rtol=1e-6, atol=1e-4)
    assert_allclose(fit.average, posteriors.mean(axis=0), rtol=1e-4, atol=1e-12)
    for name, axis, (low, high) in ("persistence", 2, (-1, 1)), ("activity", 1, (0, a_max)):
        marginals = posteriors.sum(axis=axis)
        points = np.linspace(low, high, 202)
        assert_allclose(fit.steps[name], marginals @ points[1:-1], atol=1e-5)
        edges = (points[1:] + points[:-1]) / 2
        levels = np.pad(marginals.cumsum(1), [(0, 0), (1, 0)])
        quartiles = [np.interp([0.25, 0.75], row, edges) for row in levels]
        assert_allclose(fit.steps[[f"{name}_low", f"{name}_high"]], quartiles, atol=1e-4)
    return fit, posteriors


@pytest.mark.parametrize(
    ("dims", "p_min", "radius"),
    [(2, 1e-7, 2), (3, 1e-10, 0), (3, 1e-5, 1), (2, 1e-9, 3), (3, 1e-7, 4), (2, 1e-7, 16)],
)
def test_the_filter_equals_its_twin(dims, p_min, radius):
    assert_matches_twin(short_track(dims), p_min, radius, 6.0)


@pytest.mark.parametrize(("p_min", "radius"), [(1e-5, 0), (1e-4, 2), (1, 1)])
@pytest.mark.parametrize("a_max", [1.0, 40.0])
def test_it_does_so_when_no_row_lies_on_the_floor_and_when_nearly_all_do(p_min, radius, a_max):
    assert_matches_twin(short_track(2, missing=[9]), p_min, radius, a_max)


def test_parameters_keep_changing_through_a_gap():
    track = short_track(3, missing=[1, 8, 9, 10, 15])
    fit, posteriors = assert_matches_twin(track, 1e-7, 2, 6.0)
    assert list(fit.steps.t * 2) == [4, 5, 6, 7, 13, 14, 18, 19, 20, 21, 22, 23, 24]
    for step in 0, 3, 4, 12:
        found = one_step(track, step, 1e-7, 2, 6.0)["posterior"]
        assert_allclose(found, posteriors[step], rtol=1e-4, atol=1e-12)


def test_a_track_longer_than_a_block_gives_the_same(monkeypatch):
    monkeypatch.setattr(passes, "BLOCK", 5)
    assert_matches_twin(short_track(2, missing=[7]), 1e-7, 2, 6.0)


def test_tracks_are_independent_and_short_ones_are_counted():
    tracks = twins.ragged(1, count=8, longest=14, missing=0.3)
    fit = cm.superstatistics(tracks, 1e-7, 2)
    usable = [tracks[i] for i in np.flatnonzero(np.isin(tracks.ids, fit.steps.track))]
    alone = [cm.superstatistics(track, **fit.settings) for track in usable]
    assert fit.too_short == len(tracks) - len(usable) > 0
    assert_allclose(fit.steps.activity, np.concatenate([each.steps.activity for each in alone]))
    assert_allclose(fit.log_evidence, sum(each.log_evidence for each in alone))
    assert fit.histogram().steps.sum() == len(fit.steps)


def test_a_huge_gap_starts_afresh():
    table = short_track(2).to_frame()
    apart = cm.Tracks.from_frame(table.assign(frame=table.frame + 10**6 * (table.frame > 11)), 1)
    split = cm.Tracks.from_frame(table.assign(track=table.frame > 11), 1)
    assert_allclose(*(cm.superstatistics(each).steps.activity for each in (apart, split)))


def test_the_filter_equals_bayesloop_with_no_blur():
    track = short_track(3)
    fit = cm.superstatistics(track, 1e-7, 0, 6.0)
    study = twins.bayesloop_study(track, 1e-7, 6.0)
    # bayesloop floors the backward message before it normalises it; the paper's order is ours.
    forward = study.transition_model.compute_forward_prior
    study.transition_model.compute_backward_prior = lambda grid, t: forward(grid / grid.sum(), t)
    study.fit(silent=True)
    assert_allclose(
        fit.steps[["persistence", "activity"]].T, study.posterior_mean_values, atol=1e-5
    )
    assert_allclose(fit.log_evidence, study.log_evidence, atol=1e-4)


@pytest.mark.parametrize("dims", [2, 3])
def test_switching_parameters_are_recovered(dims):
    fit = cm.superstatistics(autoregressive_walk(**SWITCHING, count=12, dims=dims))
    for t in 50, 150:
        steps = fit.steps[fit.steps.t == t]
        for name, truth in SWITCHING.items():
            assert abs(steps[name].mean() - truth[t]) < 4 * steps[name].sem()
    assert fit.log_evidence == pytest.approx(fit.search.log_evidence.max())
    for change in {"p_min": fit.p_min * 10}, {"p_min": fit.p_min / 10}, {"radius": fit.radius + 1}:
        other = cm.superstatistics(
            autoregressive_walk(**SWITCHING, count=12, dims=dims), **fit.settings | change
        )
        assert other.log_evidence < fit.log_evidence
    assert fit.clipped == 0
    assert fit.average[:, -20:].sum() < 1e-3


def test_a_wild_step_spoils_neither_the_pass_nor_the_grid():
    clean = autoregressive_walk(**SWITCHING)
    wild = replace(clean, positions=clean.positions + 1e4 * (clean.frames >= 150)[:, None])
    before, after = (cm.superstatistics(track, 1e-7, 2) for track in (clean, wild))
    assert np.isfinite(after.log_evidence)
    assert np.isfinite(after.steps.activity).all()
    assert after.clipped == 1
    assert_allclose(after.steps.activity[:90], before.steps.activity[:90], rtol=0.02)


def test_a_stray_point_in_a_short_track_does_not_set_a_max():
    clean = short_track(2)
    stray = replace(clean, positions=clean.positions + 1e3 * (clean.frames == 6)[:, None])
    assert cm.superstatistics(stray).a_max == cm.superstatistics(clean).a_max


def test_memory_does_not_grow_with_a_grid_for_each_track():
    peaks = []
    for count in 20, 400:
        tracks = autoregressive_walk(np.zeros(12), 1, count)
        cm.superstatistics(tracks[0], 1e-7, 0)
        tracemalloc.start()
        cm.superstatistics(tracks, 1e-7, 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 4 * peaks[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: cm.superstatistics(t, p_min=0), "p_min"),
        (lambda t: cm.superstatistics(t, radius=17), "radius"),
        (lambda t: cm.superstatistics(t, radius=1.5), "radius"),
        (lambda t: cm.superstatistics(t, a_max=0), "a_max"),
        (lambda t: cm.superstatistics(replace(t, frames=t.frames * 2)), "three frames in a row"),
        (lambda t: cm.superstatistics(replace(t, positions=t.positions * 0)), "Nothing moves"),
        (lambda t: one_step(t, 99, 1e-7, 2, 5), "no step 99"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(call, message):
    with pytest.raises(ValueError, match=message):
        call(short_track(2))


def test_tracks_that_cannot_support_it_are_told_from_a_wrong_argument():
    track = short_track(2)
    with pytest.raises(cm.InsufficientDataError):
        cm.superstatistics(replace(track, frames=track.frames * 2))
    with pytest.raises(cm.InsufficientDataError):
        cm.superstatistics(replace(track, positions=track.positions * 0))
    with pytest.raises(ValueError) as raised:
        cm.superstatistics(track, radius=-1)
    assert not isinstance(raised.value, cm.InsufficientDataError)
