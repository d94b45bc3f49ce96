from dataclasses import replace

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import cellmotility as cm
import progenitor_twins as twins

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:cellmotility")
TRACKS = twins.ragged(0, count=40)


def regular(dims, length, time, turn, cells=1):
    """A model whose every run is the same."""
    model = cm.run_and_tumble(twins.ragged(0, dims), 2)
    return replace(model, means=np.tile([length, time, turn], (cells, 1)), laws=(np.ones(1),) * 3)


def assert_same_mean(a, b):
    """Two TAMSDs agree within four standard errors at every lag."""
    variance = sum(msd.per_track.var(axis=0) / len(msd.per_track) for msd in (a, b))
    assert (abs(a.mean - b.mean) < 4 * np.sqrt(variance)).all()


@given(st.integers(0, 10**6), st.sampled_from([2, 3]), st.floats(0, 20))
def test_coarse_graining_matches_the_twin(seed, dims, radius):
    tracks = twins.ragged(seed, dims, count=4)
    runs = cm.coarse_grain(tracks, radius)
    for i in range(len(tracks)):
        track, own = tracks[i], runs.owner == i
        kept = twins.corners(track.positions, radius)
        vectors = np.diff(track.positions[kept], axis=0)
        lengths = np.linalg.norm(vectors, axis=1)
        turns = np.arccos((vectors[1:] * vectors[:-1]).sum(axis=1) / lengths[1:] / lengths[:-1])
        assert_allclose(runs.length[own], lengths)
        assert_allclose(runs.time[own], np.diff(track.times[kept]))
        assert_allclose(runs.turn[own], np.r_[np.nan, turns][: len(lengths)], atol=1e-7)
        assert_allclose(runs.track_means("turn")[i], turns.mean() if len(turns) else np.nan)


def test_every_cell_falls_in_one_group():
    groups = cm.split_by_turn(TRACKS, 4, threshold=0.6)
    assert sorted(np.concatenate([group.ids for group in groups.values()])) == list(TRACKS.ids)
    assert all(map(len, groups.values()))
    assert (cm.coarse_grain(groups["more persistent"], 4).track_means("turn") < 0.6).all()


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("turn", [0.0, 0.7, np.pi, 4.0])
def test_runs_have_their_length_time_and_turn(dims, turn):
    track = regular(dims, 6.0, 1.5, turn).simulate(3000)  # three frames a run
    assert_allclose(np.linalg.norm(track.displacements()[0], axis=1), 2)
    vectors = np.diff(track.positions[::3], axis=0) / 6
    assert_allclose((vectors[1:] * vectors[:-1]).sum(axis=1), np.cos(turn), atol=1e-9)


@pytest.mark.parametrize("dims", [2, 3])
def test_the_walk_is_an_isotropic_freely_rotating_chain(dims):
    tracks = regular(dims, 1.0, 0.5, 1.0, cells=3000).simulate(20)
    msd, n, c = cm.tamsd(tracks, 10), np.arange(1, 21), np.cos(1.0)
    exact = n * (1 + c) / (1 - c) - 2 * c * (1 - c**n) / (1 - c) ** 2
    assert (abs(msd.mean - exact) < 1e-9 + 4 * msd.per_track.std(axis=0) / np.sqrt(3000)).all()
    first = tracks.positions[1::21]
    assert_allclose(first.mean(axis=0), 0, atol=4 / np.sqrt(3000 * dims))
    assert_allclose((first**2).mean(axis=0), 1 / dims, atol=4 * 0.36 / np.sqrt(3000))


def test_the_simulator_agrees_with_the_papers_scheme():
    model = cm.run_and_tumble(TRACKS, 3, heterogeneous=False)
    model = replace(model, means=np.tile(model.means[0], (600, 1)))
    ours, theirs = model.simulate(200), twins.run_and_tumble(model, 200, 0)
    assert_same_mean(cm.tamsd(ours, 20), cm.tamsd(theirs, 20))


def test_laws_are_scaled_by_each_cell_and_idle_cells_stay():
    model = cm.run_and_tumble(TRACKS, 15)
    runs, kept = model.runs.to_frame(), TRACKS[TRACKS.spans > 0]
    busy = runs[runs.groupby("track").length.transform("size") > 1].groupby("track")
    for law, quantity in zip(model.laws, ["length", "time", "turn"], strict=True):
        assert_allclose(law, np.sort(busy[quantity].transform(lambda x: x / x.mean()).dropna()))
    is_busy = np.isin(kept.ids, list(busy.groups))
    assert_allclose(model.means[is_busy], busy.mean())
    idle = kept[~is_busy]
    net = [np.linalg.norm(idle[i].positions[-1] - idle[i].positions[0]) for i in range(len(idle))]
    assert len(idle) > 2
    assert_allclose(model.means[~is_busy].T, [net, idle.durations, [np.pi / 2] * len(idle)])


def test_the_homogeneous_twin_draws_from_the_raw_runs():
    twin = cm.run_and_tumble(TRACKS.select(10), 1, heterogeneous=False)
    assert (twin.means == twin.means[0]).all()
    assert_allclose(twin.laws[1] * twin.means[0, 1], np.sort(twin.runs.time))


def test_the_seed_alone_fixes_a_simulation():
    model, threads = cm.run_and_tumble(TRACKS, 3), numba.get_num_threads()
    spread = model.simulate(50, seed=1)
    numba.set_num_threads(1)
    try:
        assert spread.checksum == model.simulate(50, seed=1).checksum
    finally:
        numba.set_num_threads(threads)
    assert spread.checksum != model.simulate(50, seed=2).checksum
    assert_array_equal(model.simulate(80, seed=1)[5].positions[:51], spread[5].positions)


def test_coarse_graining_recovers_a_walk_hidden_by_jitter():
    clean = regular(3, 10.0, 5.0, 1.0, cells=100).simulate(200)
    noise = np.random.default_rng(0).normal(0, 0.7, clean.positions.shape)
    tracks = replace(clean, positions=clean.positions + noise)
    scan = cm.choose_radius(tracks, 20)
    best, raw = (cm.predict_run_and_tumble(tracks, r, 20, [1, 5]) for r in (scan.radius, 0))
    assert best.error < 0.05 < 0.5 < raw.error
    difference = best.simulated.mean[:40] - best.measured.mean
    assert_allclose(best.error, np.linalg.norm(difference) / np.linalg.norm(best.measured.mean))
    assert_allclose([best.simulated.lags[-1], best.laws.laws[-1].lag], [200, 5])
    assert best.misfit and best.crossover is None  # it has no jitter, so it misses the first lag
    assert "too far off" in repr(best)


def test_a_model_that_fits_every_lag_predicts_a_crossover():
    tracks = regular(3, 2.0, 0.5, 1.0, cells=200).simulate(200)
    found = cm.predict_run_and_tumble(tracks, 0, 5, [5])
    assert found.misfit.verdict == "no" and found.crossover.crossed
    assert np.isnan(found.crossover.time.low)


def test_a_best_radius_at_the_end_of_its_range_is_said():
    scan = cm.choose_radius(cm.gaussian_walk(np.arange(1, 41), 60), 5)
    for best, at_end in (0, True), (3, False), (-1, True):
        simulated = np.zeros_like(scan.simulated)
        simulated[best] = scan.measured.mean
        assert ("end of the range" in repr(replace(scan, simulated=simulated))) == at_end


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cm.run_and_tumble(TRACKS, 1000), "0 turns"),
        (lambda: cm.coarse_grain(TRACKS, -1), "0 µm or more"),
        (lambda: cm.run_and_tumble(TRACKS, 3).simulate(10**9), "points"),
        (lambda: cm.choose_radius(twins.ragged(0, count=2, longest=8)), "No R"),
        (lambda: cm.choose_radius(replace(TRACKS, positions=TRACKS.positions * 0)), "Nothing"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_t_cells(measured):
    tracks = measured("t_cells/no_attraction").select(20)
    assert [len(group) for group in cm.split_by_turn(tracks, 7.2).values()] == [269, 27, 14]
    assert len(cm.split_by_turn(tracks, 0)["less persistent"]) == 15
    model = cm.run_and_tumble(tracks, 7.2)
    simulated = cm.tamsd(model.simulate(5000), "1000 s").per_track[model.runs.counts > 1]
    ratios = simulated.mean(axis=0) / cm.tamsd(tracks, "1000 s").mean
    assert_allclose(ratios[[0, 9, 24, 49]], [0.5, 1, 1, 1], atol=0.06)  # without the idle cells


def test_a_neighbouring_radius_with_too_few_turns_leaves_its_question_undecided():
    squares = np.tile([[0.0, 0.0], [10.0, 0.0], [10.0, 10.0], [0.0, 10.0]], (10, 1))
    jitter = np.random.default_rng(0).normal(0, 0.01, (12, 40, 2))  # no move reaches 15 µm
    tracks = cm.Tracks.from_array(squares + jitter, 1)
    found = cm.check_ingredients(tracks, radius=12, max_lag=3, bootstraps=5)
    assert found.depends_on_radius.verdict == "undecided"
    assert "too few turns" in found.depends_on_radius.sentence
    assert np.isfinite(found.alphas["the full model"].value)
    with pytest.raises(cm.InsufficientDataError):
        cm.check_ingredients(tracks, radius=15, max_lag=3, bootstraps=5)
