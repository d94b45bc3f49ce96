from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import cellmotility as cm
import progenitor_twins as twins
from cellmotility.models.processes import gaussian_walk
from cellmotility.statistics import tamsd_kernel

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:cellmotility")


def assert_matches_twin(tracks, lags):
    pairs, squares, _ = twins.power_sums(tracks, lags)
    expected = squares / np.where(pairs, pairs, np.nan)
    msd = cm.tamsd(tracks, lags * tracks.frame_interval)
    assert_allclose(msd.lags, np.arange(1, lags + 1) * tracks.frame_interval)
    assert_allclose(msd.per_track, expected, rtol=1e-9)
    assert_allclose(msd.mean, pd.DataFrame(expected).mean(), rtol=1e-9)
    assert_array_equal(msd.tracks, (pairs > 0).sum(axis=0))
    assert_array_equal(msd.pairs, pairs.sum(axis=0))
    assert msd.too_short == (pairs.sum(axis=1) == 0).sum()


@given(st.integers(0, 10**6), st.sampled_from([2, 3]), st.integers(1, 80))
def test_ragged_gapped_and_shuffled_tracks_match_the_twin(seed, dims, lags):
    assert_matches_twin(twins.ragged(seed, dims, count=6), lags)


def test_long_gapped_tracks_go_by_fft_and_match_the_twin(monkeypatch):
    calls, fft_sums = [], tamsd_kernel._fft_sums
    monkeypatch.setattr(tamsd_kernel, "_fft_sums", lambda *a: calls.append(1) or fft_sums(*a))
    assert_matches_twin(twins.ragged(1, count=4, longest=2500), 2600)
    assert calls


def test_one_missing_frame_in_a_long_track_is_a_gap():
    table = gaussian_walk(np.arange(1, 1500), 1).to_frame().drop(700)
    assert_matches_twin(cm.Tracks.from_frame(table, 1), 1400)


def test_a_very_long_straight_track_keeps_its_digits():
    line = np.arange(300_000)[None, :, None] * np.array([0.1, 0.7])
    msd = cm.tamsd(cm.Tracks.from_array(line, 1), 5000)
    assert_allclose(msd.mean, 0.5 * msd.lags**2, rtol=1e-7)


def test_many_tracks_are_shared_out_without_loss():
    tracks = gaussian_walk(np.arange(1, 150), 3000)
    msd, r = cm.tamsd(tracks, 149), tracks.positions.reshape(3000, 150, 3)
    expected = ((r[:, 7:] - r[:, :-7]) ** 2).sum(axis=2).mean(axis=1)
    assert_allclose(msd.per_track[:, 6], expected)
    assert_allclose(msd.mean[6], expected.mean())


def test_each_track_equals_trackpy():
    import trackpy

    tracks = twins.ragged(3).select(15)
    table = tracks.to_frame().rename(columns={"track": "particle"})
    theirs = trackpy.imsd(table, 1, 1 / tracks.frame_interval, 12, pos_columns=list("xyz"))
    assert_allclose(cm.tamsd(tracks, 6).per_track, theirs.to_numpy().T, rtol=1e-9)


def test_axes_add_up():
    tracks = twins.ragged(4)
    z, xy, total = (cm.tamsd(tracks, "10 min", axis).per_track for axis in ("z", "xy", None))
    assert_allclose(z + xy, total)
    only_z = replace(tracks, positions=tracks.positions * [0, 0, 1])
    assert_allclose(z, cm.tamsd(only_z, 10).per_track)


def test_lags_default_to_half_the_median_track_and_survive_rounding():
    tracks = replace(gaussian_walk(np.arange(1, 61), 3), frame_interval=0.1)
    assert len(cm.tamsd(tracks).lags) == 30
    assert [len(cm.tamsd(tracks, lag).lags) for lag in (0.3, "18 s", 0.39)] == [3, 3, 3]
    assert_allclose(cm.tamsd(tracks).fit(0.3, 0.7, bootstraps=0).lags, [0.3, 0.4, 0.5, 0.6, 0.7])


@pytest.mark.parametrize("alpha", [0.6, 1.0, 1.5])
def test_alpha_intervals_cover_fractional_brownian_motion(alpha):
    trials, walks = 200, gaussian_walk(np.arange(1, 41) ** alpha, 200 * 30, dims=2, seed=1)
    fits = [cm.tamsd(walks[i::trials], 10).fit(bootstraps=200, seed=i) for i in range(trials)]
    covered = np.mean([fit.alpha.low < alpha < fit.alpha.high for fit in fits])
    assert abs(covered - 0.95) < 3 * np.sqrt(0.95 * 0.05 / trials)


def test_the_fit_is_least_squares_over_the_stated_range():
    msd = cm.tamsd(twins.ragged(5), 20)
    lasting = cm.tamsd(twins.ragged(5).select(6), 20)
    line = np.polyfit(np.log(msd.lags[3:12]), np.log(lasting.mean[3:12]), 1)
    fit = msd.fit(2, "6 min")
    assert_allclose(fit.alpha.value, line[0])
    assert_allclose(np.log(fit.fitted), np.polyval(line, np.log(fit.lags)))
    known = msd.per_track[1] > 0
    own = np.polyfit(np.log(msd.lags[known]), np.log(msd.per_track[1, known]), 1)[0]
    assert_allclose(msd.track_alphas[1], own)


def test_a_persistent_walk_follows_furths_formula():
    """The walk is an AR-1 velocity on a fine clock, so nothing in it knows the formula."""
    from cellmotility.models.processes import autoregressive_walk

    q = np.exp(-1 / 20)
    walks = autoregressive_walk(np.full(500, q), np.sqrt(1 - q**2), 1000, dims=2)
    tracks = cm.Tracks.from_array(walks.positions.reshape(1000, -1, 2)[:, 100::10], 10)
    msd = cm.tamsd(tracks, 150)
    furth = 2 * 2 * 20 * (msd.lags - 20 * (1 - np.exp(-msd.lags / 20)))
    assert (abs(msd.mean - furth) < 4 * msd.per_track.std(axis=0) / np.sqrt(1000)).all()


def test_alpha_beta_and_g_do_not_depend_on_units():
    tracks = twins.ragged(6, count=30)
    other = replace(tracks, positions=tracks.positions * 1000, frame_interval=30.0)
    assert_allclose(cm.tamsd(tracks).alpha, cm.tamsd(other).alpha)
    assert cm.curve_collapse(tracks).beta == cm.curve_collapse(other).beta
    assert_allclose(cm.non_gaussianity(tracks).mean, cm.non_gaussianity(other).mean)


def test_few_tracks_get_no_interval():
    alpha = cm.tamsd(gaussian_walk(np.arange(1, 30), 4)).fit().alpha
    assert np.isfinite(alpha.value)
    assert np.isnan(alpha.low)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: cm.tamsd(t, "10 s"), "shorter than one frame"),
        (lambda t: cm.tamsd(t, 1e12), "limit"),
        (lambda t: cm.tamsd(t, axis="z"), "axes x, y"),
        (lambda t: cm.tamsd(t.select(1000)), "No track has two points"),
        (lambda t: cm.tamsd(t, 0.5).fit(), "two lags"),
        (lambda t: cm.tamsd(replace(t, positions=t.positions * 0 + 3.3)).fit(), "have moved"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(call, message):
    with pytest.raises(ValueError, match=message):
        call(twins.ragged(0, dims=2))


def test_the_t_cells(measured):
    msd = cm.tamsd(measured("t_cells/no_attraction").select(20), "1000 s")
    assert len(msd.per_track) == 310
    assert_allclose(msd.mean[[0, 9, 49]], [6.339, 212.34, 2165.9], rtol=1e-4)
    assert msd.alpha == pytest.approx(1.4865, abs=1e-4)
