import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cellmotility as cm
from cellmotility.measures.conditions import holm
from cellmotility.measures.replicates import replicate_means


def replicates(**conditions):
    tables = {name: pd.DataFrame(values) for name, values in conditions.items()}
    return pd.concat(tables, names=["condition", "replicate"]).reset_index()


@pytest.mark.parametrize("paired", [False, True])
def test_agrees_with_scipy(paired):
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, 1, (5, 3)), rng.normal(1, 3, (4, 3))
    table = replicates(b=b, a=a, c=a + 1).sample(frac=1, random_state=0)
    ours = cm.compare_conditions(table, "a", paired).query("condition == 'b'")
    theirs = stats.ttest_rel(b, a[:4]) if paired else stats.ttest_ind(b, a, equal_var=False)
    np.testing.assert_allclose(ours.p, theirs.pvalue)
    np.testing.assert_allclose([ours.low, ours.high], theirs.confidence_interval())
    np.testing.assert_allclose(ours["mean"] - ours.control_mean, ours.difference)


def test_holm_by_hand():
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(corrected, [0.09, np.nan, 0.04, 0.09, 0.6])
    assert list(holm(np.array([0.7, 0.9]))) == [1, 1]


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("control", [[1.0], [1.0, 1.5, 0.5]])
def test_one_replicate_gives_a_difference_and_no_p_value(control, paired):
    row = cm.compare_conditions(replicates(a=control, b=[3.0]), paired=paired).iloc[0]
    assert row.difference == 2 and row[["low", "high", "p", "p_holm"]].isna().all()


def test_identical_replicates_give_no_p_value():
    assert cm.compare_conditions(replicates(a=[0.1] * 3, b=[0.7] * 3)).p.isna().all()


def experiments(mice, shift, count, seed):
    """Replicate means of cells with skewed speeds, in mice that differ with an sd of 1."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(15, 60, sum(mice))
    mouse = np.repeat(np.arange(sum(mice)), cells)
    treated = mouse >= mice[0]
    speeds = rng.normal(size=(sum(mice), count))[mouse] + rng.gamma(2, 1, (len(mouse), count))
    labels = pd.DataFrame({"condition": treated, "replicate": mouse - mice[0] * treated})
    speeds += shift * treated[:, None]
    means = replicate_means(labels.assign(mean_speed=speeds[:, 0]))
    table = pd.DataFrame(speeds).groupby([labels.condition, labels.replicate]).mean()
    np.testing.assert_allclose(means.mean_speed, table[0])
    return table.reset_index()


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("mice", [(3, 5)])
def test_false_positives_stay_at_five_percent(mice, paired):
    p = cm.compare_conditions(experiments(mice, 0, 2800, sum(mice)), paired=paired).p.to_numpy()
    corrected = np.array([holm(measures).min() for measures in p.reshape(200, 14)])
    for rate in p < 0.05, corrected < 0.05:
        assert rate.mean() <= 0.05 + 3 * (0.05 * 0.95 / len(rate)) ** 0.5


def test_a_shift_of_three_sd_is_found_nine_times_in_ten():
    assert (cm.compare_conditions(experiments((5, 5), 3, 300, 0)).p < 0.05).mean() >= 0.9


def test_the_correction_covers_every_measure_and_condition():
    a, b, c = np.random.default_rng(0).normal(size=(3, 4, 5))
    result = cm.compare_conditions(replicates(a=a, b=b + 5, c=c))
    assert result.p_holm.min() == pytest.approx(10 * result.p.min())


def test_no_needs_an_interval_within_the_margin():
    control = np.array([[10.0, 10.0, 10.0], [10.1, 13.0, 10.1], [9.9, 7.0, 9.9]])
    table = replicates(a=control, b=control[::-1] + np.array([0.05, 0.05, 5]))
    assert list(cm.compare_conditions(table).verdict) == ["no", "undecided", "yes"]
    assert cm.compare_conditions(table, margins={0: 0.1}).verdict[0] == "undecided"
