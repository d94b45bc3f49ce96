"""Incomplete pairs, a second factor, unequal frame intervals, cues and immobile references."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cellmotility as cm
from cellmotility.measures import curves
from cellmotility.measures.cues import Cue, along_cue
from cellmotility.measures.equal_spans import comparable_metrics
from cellmotility.measures.preparation import Preparation
from cellmotility.measures.replicates import MEASURES
from cellmotility.measures.unequal_intervals import measure_unequal
from cellmotility.tracks.datasets import is_at_hand

RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(4, 6))


def table(*mice):
    """The groups a1, b1, a2 and b2, each with the mice whose letters are given."""
    groups = zip("abab", "1122", mice, VALUES, strict=False)
    return pd.DataFrame(
        {"condition": condition, "line": line, "replicate": mouse, "speed": value}
        for condition, line, names, values in groups
        for mouse, value in zip(names, values, strict=False)
    )


def interaction(replicates, paired):
    result = cm.compare_conditions(replicates, paired=paired, factor="line")
    assert list(result.effect) == ["condition"] * 2 + ["interaction"] + ["factor"] * 2
    return result.iloc[2]


def assert_same(row, test):
    assert row.p == pytest.approx(test.pvalue)
    assert (row.low, row.high) == pytest.approx(test.confidence_interval())


def test_incomplete_pairs_use_the_pairs_that_there_are():
    row = cm.compare_conditions(table("uvwxyz", "uvwxq").drop(columns="line"), paired=True).iloc[0]
    assert row.pairs == 4
    assert_same(row, stats.ttest_rel(VALUES[1, :4], VALUES[0, :4]))


def test_with_hardly_any_pair_all_replicates_are_used():
    row = cm.compare_conditions(table("uvwx", "uqrs").drop(columns="line"), paired=True).iloc[0]
    assert (row.pairs, row.n) == (0, 4)
    assert_same(row, stats.ttest_ind(VALUES[1, :4], VALUES[0, :4], equal_var=False))


def test_an_interaction_is_a_test_of_each_mouses_own_response():
    a1, b1, a2, b2 = VALUES
    assert_same(interaction(table(*["uvwxyz"] * 4), True), stats.ttest_rel(b2 - a2, b1 - a1))
    days = interaction(table("uvw", "uvw", "ux", "ux"), True)
    assert_same(days, stats.ttest_ind((b2 - a2)[:2], (b1 - a1)[:3], equal_var=False))
    across = interaction(table("uvwxyz", "opqrst", "uvwxyz", "opqrst"), True)
    assert_same(across, stats.ttest_ind(b2 - b1, a2 - a1, equal_var=False))
    assert across["mean"] == pytest.approx(np.mean(b2 - a2))


def test_an_unpaired_interaction_has_the_t_of_a_balanced_anova():
    row = interaction(table(*["uvwxyz"] * 4), False)
    estimate = VALUES.mean(axis=1) @ [1, -1, -1, 1]
    t = estimate / np.sqrt(4 * VALUES.var(axis=1, ddof=1).mean() / 6)
    assert row.difference == pytest.approx(estimate)
    assert 2 * stats.t.sf(abs(t), 20) <= row.p <= 2 * stats.t.sf(abs(t), 5)


def test_all_pairs():
    replicates = table(*["uvw"] * 4).assign(condition=lambda t: t.condition + t.line)
    result = cm.compare_conditions(replicates.drop(columns="line"), "b1", all_pairs=True)
    assert (
        len({frozenset(pair) for pair in zip(result.condition, result.control, strict=True)}) == 6
    )
    assert list(result.control[:3]) == ["b1"] * 3


def filmed(paths, interval, **labels):
    labels = {"condition": str(interval), "replicate": "1"} | labels
    labels = {name: np.full(len(paths), value) for name, value in labels.items()}
    return cm.Tracks.from_array(paths[:, ::interval], interval, labels=labels)


@pytest.fixture(scope="module")
def brownian():
    return np.random.default_rng(1).normal(size=(600, 601, 2)).cumsum(axis=1)


def test_the_same_cells_measure_alike_at_any_frame_interval(brownian):
    parts = [filmed(brownian, interval) for interval in (20, 25, 30, 31)]
    found = measure_unequal(parts, list(MEASURES), arrest_speed=0.15)
    means = found.replicates.set_index("condition")
    # Each file has about 10,000 steps, whose lengths vary by half their mean.
    np.testing.assert_allclose(means.mean_speed, np.sqrt(np.pi / 2 / 31), rtol=0.02)
    np.testing.assert_allclose(means.mean_turn, np.pi / 2, atol=0.04)
    np.testing.assert_allclose(means.arrest_coefficient, -np.expm1(-(0.15**2) * 31 / 2), atol=0.02)
    np.testing.assert_allclose(means.diffusivity, 1 / 2, rtol=0.1)
    assert np.ptp(means.straightness) < 0.02 and np.ptp(means.alpha) < 0.05
    assert found.cells.arrest_coefficient.between(0, 1).all()
    assert "depend on the frame interval" in found.left_out["activity"]

    # Interpolating the positions instead would slow the first file by a tenth.
    times = np.arange(0, 601, 31)
    smooth = [np.interp(times, np.arange(0, 601, 20), x[::20]) for x in brownian[..., 0]]
    assert np.diff(smooth).std() < 0.92 * np.sqrt(31)


def test_the_curves_of_brownian_cells_at_unequal_intervals(brownian):
    parts = [filmed(brownian, interval) for interval in (20, 31)]
    tamsd = curves.tamsd_curves(parts)
    np.testing.assert_allclose(tamsd.tamsd, 2 * tamsd.lag, rtol=3 / np.sqrt(600))
    memory = curves.autocorrelation_curves(parts)
    np.testing.assert_allclose(memory.autocorrelation, memory.lag == 0, atol=0.05)
    course = curves.time_courses(parts)
    assert set(tamsd.condition) == set(memory.condition) == set(course.condition) == {"20", "31"}
    np.testing.assert_allclose(course.speed, np.sqrt(np.pi / 2 / 31), rtol=0.07)


def test_a_point_is_a_cue_from_every_side(brownian):
    starts = 100 * np.array([(1, 0), (0, -1), (-1, 1)])[:, None]
    cue = Cue(point=(0, 0))
    inwards = filmed(starts * np.linspace(1, 0.1, 7)[:, None], 1, cue=cue)
    np.testing.assert_allclose(comparable_metrics(inwards, 3).directedness, 1)
    np.testing.assert_allclose(along_cue(inwards).net_displacements[:, 1], 0, atol=1e-9)
    # Cells that wander near the point neither seek it nor flee it.
    near = comparable_metrics(filmed(brownian[:, :41], 1, cue=cue), 4).directedness
    assert abs(near.mean()) < 3 * near.sem()


def drifting(stuck):
    rng = np.random.default_rng(2)
    steps = rng.normal([1, 0], 2, (100, 30, 2))
    steps[:stuck] = 0
    steps += rng.normal([-1, 0], 1, (30, 2))
    paths = steps.cumsum(axis=1) + rng.normal(0, 0.2, steps.shape)
    return cm.Tracks.from_array(paths + rng.uniform(0, 500, (100, 1, 2)), 1)


def test_immobile_references_keep_the_taxis_that_drift_hides():
    tracks = drifting(stuck=8)
    assert list(cm.immobile_references(tracks)) == list(range(8))
    steady = Preparation(None, True, ["immobile"]).apply(tracks)
    assert len(steady) == 92
    error = 2 / np.sqrt(92 * 29)
    np.testing.assert_allclose(cm.common_motion(steady).vector, [1, 0], atol=3 * error)
    with pytest.raises(cm.InsufficientDataError, match="fewer than 3 immobile"):
        cm.immobile_references(drifting(stuck=0))


def test_a_region_is_in_the_recorded_coordinates_and_leaves_the_references_at_work():
    tracks = drifting(stuck=8)
    left = {"x": (None, 250)}
    chosen = Preparation({"region": left}, True, ["immobile"]).apply(tracks)
    steady = cm.remove_drift(tracks, range(8)).to_frame()
    expected = tracks[8:].select(region=left).to_frame()[["track", "frame"]].merge(steady)
    pd.testing.assert_frame_equal(chosen.to_frame(), expected)


def test_each_movie_has_its_own_drift():
    first = drifting(stuck=8)
    second = replace(first, positions=first.positions + 3 * first.times[:, None], name="second")
    both = cm.Tracks.join([first, second], movies=np.repeat(["a", "b"], 100))
    steady = cm.remove_drift(both, cm.immobile_references(both)).groupby("movie")
    np.testing.assert_allclose(steady["a"].net_displacements, steady["b"].net_displacements)


def test_the_hl60_cells_follow_the_field_once_their_gel_stands_still():
    names = [f"hl60_study/20230929_knockdown_{field}Vcm" for field in (0, 3)]
    if not all(map(is_at_hand, names)):
        pytest.skip("The HL-60 study is absent: run cellmotility fetch data --all")
    off, on = map(cm.load_dataset, names)
    steady = Preparation(None, True, ["immobile"])
    assert cm.common_motion(off).velocity[0].high < 0  # which can only be drift
    assert cm.common_motion(steady.apply(off)).p > 0.05
    assert cm.common_motion(on).velocity[0] < 0 < cm.common_motion(steady.apply(on)).velocity[0].low
