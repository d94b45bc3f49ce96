"""Curve collapse, displacement laws, G, crossovers and tails."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import cellmotility as cm
import progenitor_twins as twins
from cellmotility.models.processes import gaussian_walk
from cellmotility.statistics import collapse, displacements
from cellmotility.statistics.bootstrap import ALLOWANCE, estimate, track_weights
from cellmotility.statistics.collapse import _weighted_sample
from cellmotility.statistics.non_gaussianity import gaussian_twin

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:cellmotility")
BROWNIAN = gaussian_walk(np.arange(1, 61), 400, seed=2)


def assert_near(found, truth):
    """Within about four standard errors."""
    assert abs(found.value - truth) < found.high - found.low


def walk_of(steps):
    return cm.Tracks.from_array(np.cumsum(steps, axis=1), 1)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.booleans())
def test_collapse_distances_equal_scipys(seed, rounded):
    tracks = twins.ragged(seed, 2, count=20)
    if rounded:  # ties and zeros
        tracks = replace(tracks, positions=(5 * tracks.positions).round())
    found = cm.curve_collapse(tracks, [0.5, "90 s", 4])
    distance, size = twins.collapse_distances(tracks.select(4), [1, 3, 8], found.betas[::125])
    assert_allclose(found.distance[::125], distance, rtol=1e-9)
    assert_allclose(found.size[::125], size, rtol=1e-9)
    assert found.beta == found.betas[found.unit_free.argmin()]
    assert (found.tracks, found.too_short) == ((tracks.spans >= 8).sum(), (tracks.spans < 8).sum())


def test_the_papers_form_is_the_distance_in_that_unit():
    tracks = twins.ragged(1, count=20)
    in_seconds = replace(tracks, frame_interval=30.0)
    assert_allclose(
        cm.curve_collapse(tracks).paper_form("1 s"), cm.curve_collapse(in_seconds).distance
    )


@pytest.mark.parametrize("analysis", ["shape", "mean G"])
def test_a_resample_is_the_statistic_of_the_resampled_tracks(analysis, monkeypatch):
    tracks = twins.ragged(2, count=25).select(10)
    counts = track_weights(len(tracks), 1, 7)[1].astype(int)
    drawn = tracks[np.repeat(np.arange(len(tracks)), counts)]
    monkeypatch.setattr("cellmotility.statistics.bootstrap.widening", lambda tracks: 1)
    monkeypatch.setattr(cm.Estimate, "stretch", lambda self, **factors: self)

    def statistic(tracks, bootstraps):
        if analysis == "shape":
            return cm.displacement_laws(tracks, [2], "y", bootstraps, 7).laws[0].shape
        row = cm.non_gaussianity(tracks, 3, bootstraps, 7).to_frame().iloc[0]
        return cm.Estimate(row["mean"], row.mean_low, row.mean_high)

    found = statistic(tracks, 1)  # one end of its interval is then the one resample
    assert np.isclose([found.low, found.high], statistic(drawn, 0).value).any()


def test_a_weighted_sample_counts_each_value_as_often_as_its_track():
    values, owners = np.array([-4.0, -1, 2, 3]), np.array([0, 1, 2, 0])
    kept, levels, size = _weighted_sample(values, owners, np.array([2.0, 0, 1]))
    assert_allclose([kept, levels], [[-4, 2, 3], [0.4, 0.6, 1]])
    assert_allclose(size, np.mean([4, 4, 2, 3, 3]))


def test_intervals_are_widened_for_few_tracks():
    draws = np.r_[0, stats.norm.ppf(np.arange(1, 10_000) / 10_000)]
    for tracks in 8, 1000:
        expected = ALLOWANCE * stats.t.ppf(0.975, tracks - 1) * np.sqrt(tracks / (tracks - 1))
        found = estimate(draws, tracks)
        assert_allclose([-found.low, found.high], expected, rtol=3e-3)


@pytest.mark.parametrize("alpha", [0.6, 1.0, 1.6])
def test_beta_is_half_of_alpha(alpha):
    found = cm.curve_collapse(gaussian_walk(np.arange(1, 61) ** alpha, 150), bootstraps=60)
    assert_near(found.estimate, alpha / 2)
    widths = np.diff(found.eta[:, :2]).ravel()
    assert_allclose(np.nansum(found.density, axis=1) * widths, 1)
    spreads = np.nansum(found.eta**2 * found.density, axis=1) * widths
    assert_allclose(spreads, 1 / 3, rtol=0.25)  # every lag has the variance of one step


def test_intervals_cover_the_truth_for_brownian_motion():
    trials, hits = 120, []
    walks = gaussian_walk(np.arange(1, 21), trials * 40, dims=2, seed=3)
    for i in range(trials):
        tracks = walks[i::trials]
        beta = cm.curve_collapse(tracks, [1, 4], "x", 79, i).estimate
        shape = cm.displacement_laws(tracks, [1], "x", 79, i).laws[0].shape
        g = cm.non_gaussianity(tracks, 1, 79, i).to_frame().iloc[0]
        hits.append([beta.low <= 0.5 <= beta.high, shape.low < 2 < shape.high])
        hits[-1].append(g.excess_low < 0 < g.excess_high)
    assert (np.mean(hits, axis=0) > 0.95 - 3 * np.sqrt(0.95 * 0.05 / trials)).all()


@pytest.mark.parametrize("shape", [0.5, 1.0, 2.0, 4.0])
def test_the_generalised_gaussian_fit_equals_scipys(shape):
    tracks = walk_of(stats.gennorm.rvs(shape, scale=3, size=(50, 80, 2), random_state=0))
    (law,) = cm.displacement_laws(tracks, [1], "y", bootstraps=100).laws
    values = tracks.displacements()[0][:, 1]
    theirs = stats.gennorm.fit(values, floc=0)
    assert_allclose([law.shape.value, law.scale], theirs[::2], rtol=3e-3)
    assert_near(law.shape, shape)
    gain = stats.gennorm.logpdf(values, *theirs) - stats.norm.logpdf(values, 0, law.sd)
    assert_allclose([law.sd**2, law.gain], [np.mean(values**2), gain.mean()], atol=1e-6)
    table = law.to_frame()
    assert_allclose(table.gaussian, stats.norm.pdf(table.displacement, 0, law.sd))
    expected = stats.gennorm.pdf(table.displacement, law.shape.value, 0, law.scale)
    assert_allclose(table.generalised, expected)


def test_zeros_from_rounding_do_not_capture_the_shape():
    steps = np.random.default_rng(0).normal(size=(100, 100, 2))
    assert (
        abs(cm.displacement_laws(walk_of((4 * steps).round()), [1]).laws[0].shape.value - 2) < 0.3
    )
    with pytest.raises(ValueError, match="exactly 0"):
        cm.displacement_laws(walk_of((1.7 * steps).round()), [1])


@given(st.integers(0, 10**6), st.sampled_from([2, 3]))
def test_g_matches_the_twin(seed, dims):
    tracks = twins.ragged(seed, dims, count=6)
    pairs, squares, fourths = twins.power_sums(tracks, 9)
    with np.errstate(invalid="ignore"):
        own = np.where(pairs > 1, dims / (dims + 2) * fourths * pairs / squares**2 - 1, np.nan)
    pooled = dims / (dims + 2) * fourths.sum(0) * pairs.sum(0) / squares.sum(0) ** 2 - 1
    g = cm.non_gaussianity(tracks, 4.5)
    assert_allclose(g.per_track, own)
    assert_allclose(g.mean, pd.DataFrame(own).mean())
    assert_allclose(g.pooled, pooled)
    assert g.too_short == np.isnan(own).all(axis=1).sum()


def test_g_tells_change_in_time_from_difference_between_cells():
    speeds = np.repeat(np.tile([1, 3], 200), 61)[:, None]
    mixed = cm.non_gaussianity(replace(BROWNIAN, positions=BROWNIAN.positions * speeds), 20, 200)
    alike = cm.non_gaussianity(BROWNIAN, 20, 200)
    assert_allclose(mixed.mean, alike.mean)
    assert_allclose([alike.pooled[4], mixed.pooled[4]], [0, 41 / 25 - 1], atol=0.06)
    assert alike.to_frame().mean_high.iloc[-1] < 0  # the per-track bias


def test_the_baseline_allows_for_short_tracks_persistence_and_unequal_axes():
    walks = gaussian_walk(np.arange(1, 41) ** 1.6, 600)
    walks = replace(walks, positions=walks.positions * [1, 1, 0.2])
    g = cm.non_gaussianity(walks, 20, 200)
    assert g.mean[-1] < -0.2 and g.pooled[0] > 0.1
    for excess in g.excess:
        assert_near(excess, 0)
    assert not cm.gaussian_crossover(g).crossed


def test_the_gaussian_twin_keeps_each_tracks_frames_and_power():
    tracks = twins.ragged(0, count=20, missing=0)
    twin = gaussian_twin(tracks, np.random.default_rng(0))
    assert (twin.frames == tracks.frames).all() and twin.simulated
    assert_allclose(cm.tamsd(twin).per_track[:, 0], cm.tamsd(tracks).per_track[:, 0])


def test_a_constant_z_is_two_dimensions():
    flat = twins.ragged(1, dims=2)
    saved = cm.Tracks.from_frame(flat.to_frame().assign(z=4.0), flat.frame_interval)
    assert_allclose(cm.non_gaussianity(saved).pooled, cm.non_gaussianity(flat).pooled)


def test_the_fickian_crossover_of_furths_formula():
    def furth(t):
        return t - 1.5 * (1 - np.exp(-t / 1.5))

    truth = optimize.brentq(lambda t: t * (1 - np.exp(-t / 1.5)) / furth(t) - 1.3, 1, 50)
    trials, walks = 100, gaussian_walk(furth(np.arange(1, 101)), 100 * 60, seed=4)
    found = [
        cm.fickian_crossover(cm.tamsd(walks[i::trials], 14), 1.3, 79, i) for i in range(trials)
    ]
    covered = np.mean([each.time.low <= np.ceil(truth) <= each.time.high for each in found])
    assert covered > 0.95 - 3 * np.sqrt(0.95 * 0.05 / trials)  # whole lags make it cautious
    msd = cm.tamsd(walks, 14)
    crossover = cm.fickian_crossover(msd, 1.3)
    assert crossover.crossed
    assert crossover.time.value == np.ceil(truth)
    there = msd.per_track[:, int(truth)]
    assert_allclose([crossover.length**2, crossover.longest_length**2], [there.mean(), there.max()])


def test_no_crossing_is_said():
    straight = cm.fickian_crossover(cm.tamsd(walk_of(np.ones((6, 30, 2)))), bootstraps=20)
    diffusive = cm.fickian_crossover(cm.tamsd(BROWNIAN, 10))
    assert not straight.crossed
    assert not diffusive.crossed
    assert "still above" in repr(straight)
    assert "from the first lag" in repr(diffusive)
    assert np.isnan(straight.length)


def test_the_gaussian_crossover_waits_for_the_last_excess():
    curve = np.array([0.5, 0.05, 0.2, 0.09, 0.0])
    draws = curve + np.array([0, 0.12, -0.12])[:, None]
    g = replace(cm.non_gaussianity(BROWNIAN, 5), excess_draws=draws)
    assert vars(cm.gaussian_crossover(g).time) == {"value": 4, "low": 2, "high": np.inf}
    assert cm.gaussian_crossover(g, threshold=0.3).time.value == 2


@pytest.mark.parametrize("law", [stats.pareto(1.2), stats.pareto(4), stats.expon()])
def test_tails(law):
    values = 7 * law.rvs(8000, random_state=0)
    tail = cm.compare_tails(values, np.arange(8000) % 100, bootstraps=200)
    assert len(tail.values) == 2000
    power = stats.pareto(stats.pareto.fit(tail.values, floc=0, fscale=tail.start)[0], 0, tail.start)
    exponential = stats.expon(*stats.expon.fit(tail.values, floc=tail.start))
    ratio = np.mean(power.logpdf(tail.values) - exponential.logpdf(tail.values))
    assert_allclose([tail.exponent.value, tail.log_ratio.value], [power.args[0] + 1, ratio])
    table = tail.to_frame()
    assert_allclose(table.power_law, power.sf(table.value))
    assert_allclose(table.exponential, exponential.sf(table.value))
    assert_allclose(table.observed, (tail.values[:, None] > table.value.to_numpy()).mean(axis=0))


def test_values_that_were_cut_short_do_not_steepen_a_tail():
    rng = np.random.default_rng(0)
    lengths = 1 + rng.pareto(1.2, 20_000)
    limits = rng.uniform(1, 20, 20_000)
    seen = np.minimum(lengths, limits)
    tail = cm.compare_tails(seen, np.arange(20_000) % 100, complete=lengths < limits)
    assert_near(tail.exponent, 2.2)
    table = tail.to_frame()[:30]
    assert_allclose(table.observed, table.power_law, atol=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: cm.curve_collapse(t, [1]), "two lags"),
        (lambda t: cm.curve_collapse(t, [1, 2.5]), "whole number of frames"),
        (lambda t: cm.curve_collapse(t, [0, 1]), "one frame or more"),
        (lambda t: cm.curve_collapse(t, [1, 100]), "No track spans"),
        (lambda t: cm.curve_collapse(t, axis="xy"), "one axis"),
        (lambda t: cm.displacement_laws(t[:3], [60]), "too few"),
        (lambda t: cm.displacement_laws(replace(t, positions=t.positions * 0)), "Nothing moves"),
        (lambda t: cm.non_gaussianity(replace(t, positions=t.positions * 0)), "moves"),
        (lambda t: cm.fickian_crossover(cm.tamsd(t, 2)), "three lags"),
        (lambda t: cm.compare_tails(np.arange(1.0, 50), np.arange(49)), "needs 30"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(call, message):
    with pytest.raises(ValueError, match=message):
        call(BROWNIAN)


def test_the_t_cells(measured):
    lags = [f"{20 * frames} s" for frames in (1, 2, 5, 10, 20, 40)]
    tracks = measured("t_cells/no_attraction").select(20)
    assert cm.curve_collapse(tracks, lags).beta == pytest.approx(0.805, abs=0.005)
    assert cm.displacement_laws(tracks, lags).to_frame()["shape"].between(0.825, 0.905).all()
    attracted = cm.curve_collapse(measured("t_cells/positive_attraction").select(20), lags)
    betas = [attracted.beta, *map(attracted.paper_beta, ["1 h", "1 min"])]
    assert_allclose(betas, [0.845, 0.795, 0.855], atol=0.005)
    assert attracted.paper_form("1 s").argmin() == len(attracted.betas) - 1  # only a local dip


def test_the_interval_of_beta_allows_for_fast_cells_whose_tracks_are_short():
    walks = gaussian_walk(np.arange(1, 41), 600, dims=2)
    fast = (np.arange(600) % 2 == 0)[walks.track_index]
    walks = replace(walks, positions=walks.positions * np.where(fast, 3, 1)[:, None])
    found = cm.curve_collapse(walks.only_points(~fast | (walks.frames <= 12)), [1, 10], "x", 60)
    assert found.beta < 0.45 and found.estimate.low < 0.5 < found.estimate.high


def test_slicing_the_resamples_leaves_the_interval_of_beta(monkeypatch):
    speeds = np.random.default_rng(0).lognormal(0, 0.7, (150, 1, 1))
    tracks = walk_of(speeds * np.random.default_rng(1).laplace(size=(150, 60, 2)))
    sliced = cm.curve_collapse(tracks, [1, 3, 10], bootstraps=40).estimate
    monkeypatch.setattr(collapse, "_in_slices", lambda values, levels: (values, levels))
    exact = cm.curve_collapse(tracks, [1, 3, 10], bootstraps=40).estimate
    assert_allclose(astuple(sliced), astuple(exact), atol=0.0015)  # a step of the grid of β


@pytest.mark.parametrize("shape", [0.5, 2, 6])
def test_binning_many_displacements_leaves_their_shape(shape, monkeypatch):
    steps = stats.gennorm(shape).rvs((100, 1200, 2), np.random.default_rng(0))
    steps[:, ::500] = 0
    (binned,) = cm.displacement_laws(walk_of(steps), [1]).laws
    monkeypatch.setattr(displacements, "MANY_VALUES", np.inf)
    (exact,) = cm.displacement_laws(walk_of(steps), [1]).laws
    assert binned.shape.value == pytest.approx(exact.shape.value, rel=0.0011)  # a step of the grid
