"""Small simulated files on which a claim was once wrong. They are in µm, at one frame a minute."""

import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import cellmotility as cm
from cellmotility.measures.equal_spans import cut_into_pieces
from cellmotility.measures.replicates import OF_TRACKS, measure_replicates
from claims.panel import Setting


def case(name):
    return cm.read_tracks(Path(__file__).parent / "cases" / f"{name}.csv", 1, 1)


def holds(found, truth):
    return found.low <= truth <= found.high


def test_fast_cells_that_leave_early_do_not_lower_alpha():
    alpha = cm.tamsd(case("fast_cells_short_tracks")).fit().alpha
    assert abs(alpha.value - 1) < alpha.high - alpha.low


def test_brownian_motion_is_given_no_noise_and_no_persistence():
    walk = cm.persistent_walk(case("brownian_no_noise"))
    assert walk.noise.value == walk.noise.low == 0 and not walk.noisy
    assert walk.persistent.verdict == "no" and not walk.resolved


def test_noisy_brownian_motion_has_its_noise_and_no_persistence():
    walk = cm.persistent_walk(case("brownian_noisy_P"))
    assert holds(walk.noise, 1) and walk.noisy
    assert walk.persistent.verdict == "no" and not walk.resolved


def test_the_mean_diffusivity_of_unlike_cells_is_missed_once_in_twenty_sets():
    setting = Setting("persistent", 30, 2, unlike=0.8)
    truth = 2 * np.exp(2 * 0.8**2)
    walks = [cm.persistent_walk(setting.simulate(seed), 10, 100) for seed in range(60)]
    misses = sum(not holds(walk.diffusivity, truth) for walk in walks)
    assert stats.binom.sf(misses - 1, 60, 0.05) > 0.001


def test_the_interval_allows_for_fast_cells_that_the_sample_lacks():
    found = cm.persistent_walk(case("heterogeneous_D_missed")).diffusivity
    assert found.high - found.value > 2 * (found.value - found.low)


def test_identical_tracks_share_a_direction():
    line = np.arange(10)[:, None] * np.ones((2000, 1, 2))
    assert cm.common_motion(cm.Tracks.from_array(line, 1)).directed


def test_one_mover_among_still_tracks_decides_nothing():
    walks = cm.gaussian_walk(np.arange(1, 41) ** 1.3, 30)
    lone = replace(walks, positions=walks.positions * (walks.track_index == 0)[:, None])
    assert cm.tamsd(lone).fit().super_diffusive.verdict == "undecided"
    assert cm.persistent_walk(lone).persistent.verdict == "undecided"


def test_whole_pixels_give_no_collapse():
    walks = cm.gaussian_walk(np.arange(1, 41), 100)
    with pytest.raises(cm.InsufficientDataError, match="coarsely rounded"):
        cm.curve_collapse(replace(walks, positions=walks.positions.round()))


def test_three_tracks_decide_nothing():
    assert cm.persistent_walk(case("three_tracks")).misfit.verdict == "undecided"


def test_a_movie_of_immobile_objects():
    assert set(cm.check_quality(case("immobile_40")).flags) == {"immobile"}


def test_stubs_do_not_hide_the_long_tracks():
    fit = cm.tamsd(case("stubs_and_nine_long")).fit()
    assert fit.tracks == 9 and len(fit.lags) == 49


def test_a_huge_gap_takes_little_memory():
    tracks = case("frame_9e6_one_track")
    cm.persistent_walk(case("three_tracks"))  # so that compiling is not counted
    tracemalloc.start()
    cm.persistent_walk(tracks)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**24


def test_pieces_have_one_span_and_start_where_the_last_ended():
    walks = cm.gaussian_walk(np.arange(1, 12), 2)
    pieces, owner = cut_into_pieces(
        walks.only_points((walks.track_index == 0) | (walks.frames != 3)), 3
    )
    assert list(owner) == [0, 0, 0, 1]
    assert list(pieces.frames) == [0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 6, 7, 8, 9]


def test_like_cells_followed_for_unlike_times_are_measured_alike():
    walks = cm.gaussian_walk(np.arange(1, 21), 2000, dims=2)
    short = np.arange(2000) % 2 == 0
    labels = {"condition": np.where(short, "short", "long"), "replicate": np.full(2000, "1")}
    tracks = replace(walks, labels=labels).only_points(
        (walks.frames < 10) | ~short[walks.track_index]
    )
    cells = measure_replicates(tracks, list(OF_TRACKS), arrest_speed=1).cells.groupby("condition")
    means = cells[list(OF_TRACKS)].mean()
    errors = np.hypot(*cells[list(OF_TRACKS)].sem().to_numpy())
    assert (abs(means.loc["short"] - means.loc["long"]) < 4 * errors).all()


def test_the_measured_t_cells(measured):
    tracks = measured("t_cells/no_attraction")
    assert cm.is_levy_walk(tracks).verdict == "no"
    assert cm.is_slower_in_z(tracks.select(20), max_lag="1000 s")
    prediction = cm.predict_run_and_tumble(tracks.select(20)[:100], 7.2, 5, [5])
    assert prediction.misfit and prediction.crossover is None


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((2, 3), "yes"),
        ((0.5, 1.05), "no"),
        ((1.01, 1.05), "no"),
        ((0.9, 2), "undecided"),
        ((), "undecided"),
    ],
)
def test_the_rule_for_a_verdict(interval, verdict):
    fit = cm.tamsd(cm.gaussian_walk(np.arange(1, 9), 3)).fit()
    found = replace(fit, alpha=cm.Estimate(1.5, *interval)).super_diffusive
    assert found.verdict == verdict and bool(found) == (verdict == "yes")
