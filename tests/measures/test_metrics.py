import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cellmotility as cm
from cellmotility.statistics.steps import about_common_motion


def test_measures_of_a_track_worked_by_hand():
    # East 3, north 4, a rest, east 6 across a gap, and south 1. A frame is half a minute.
    points = {"frame": [0, 1, 2, 3, 5, 6], "x": [0, 3, 3, 3, 9, 9], "y": [0, 0, 4, 4, 4, 3]}
    tracks = cm.Tracks.from_frame(pd.DataFrame(points).assign(track="a"), "30 s")
    row = cm.track_metrics(tracks, direction=90, arrest_speed=5).iloc[0]
    expected = {
        "points": 6,
        "missing_frames": 1,
        "duration": 3,
        "path_length": 14,
        "displacement": 90**0.5,
        "mean_speed": 14 / 3,
        "step_speed": (3 + 4 + 0 + 1) / 4 / 0.5,
        "straightness": 90**0.5 / 14,
        "mean_turn": np.pi / 2,
        "arrest_coefficient": 2 / 4,
        "forward_migration_index": 3 / 14,
        "sideways_migration_index": -9 / 14,
        "directedness": 3 / 90**0.5,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_no_turn_spans_a_gap_or_two_tracks_and_a_lone_point_has_no_speed():
    points = {"track": [*"aaaabbbcdd"], "frame": [0, 1, 2, 4, 0, 1, 2, 0, 0, 1]}
    points |= {"x": [0, 1, 2, 0, 5, 5, 5, 1, 0, 1], "y": [0, 0, 0, 0, 0, 1, 0, 1, 0, 0]}
    table = cm.track_metrics(cm.Tracks.from_frame(pd.DataFrame(points), 1))
    np.testing.assert_allclose(table.mean_turn, [0, np.pi, np.nan, np.nan])
    np.testing.assert_allclose(table.mean_speed, [1, 1, np.nan, 1])
    assert table.alpha.isna().all()


def test_alpha_uses_the_lags_within_half_the_track():
    path = np.random.default_rng(0).normal(size=(9, 2)).cumsum(axis=0)
    msd = [np.mean(np.sum((path[k:] - path[:-k]) ** 2, axis=1)) for k in range(1, 5)]
    slope = np.polyfit(np.log([1, 2, 3, 4]), np.log(msd), 1)[0]
    assert cm.track_metrics(cm.Tracks.from_array([path], 0.3)).alpha[0] == pytest.approx(slope)


@given(st.floats(-360, 360))
def test_turning_the_tracks_and_the_cue_together_changes_nothing(degrees):
    paths = np.random.default_rng(0).normal(size=(5, 12, 3)).cumsum(axis=1)
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turned = cm.Tracks.from_array(paths @ [[c, s, 0], [-s, c, 0], [0, 0, 1]], 1)
    plain = cm.track_metrics(cm.Tracks.from_array(paths, 1))
    pd.testing.assert_frame_equal(cm.track_metrics(turned, degrees), plain, atol=1e-9)


def test_common_motion_is_hotellings_test_with_students_intervals():
    paths = np.random.default_rng(1).normal([0.1, -0.2, 0], size=(12, 21, 3)).cumsum(axis=1)
    tracks, net = cm.Tracks.from_array(paths, 2), paths[:, -1] - paths[:, 0]
    motion, mean = cm.common_motion(tracks), net.mean(axis=0)
    t2 = 12 * mean @ np.linalg.solve(np.cov(net.T), mean)
    assert motion.p == pytest.approx(stats.f.sf(t2 * 9 / (3 * 11), 3, 9))
    assert motion.share == pytest.approx(12 * mean @ mean / np.sum(net**2))
    interval = stats.ttest_1samp(net[:, 1] / 40, 0).confidence_interval()
    assert (motion.velocity[1].low, motion.velocity[1].high) == pytest.approx(interval)
    assert cm.common_motion(about_common_motion(tracks)).vector == pytest.approx(0, abs=1e-12)


def test_the_rose_counts_headings_from_x_towards_y():
    tracks = cm.Tracks.from_array([[(0, 0), end] for end in [(1, -0.1), (1, 2), (0, 0)]], 1)
    motion = cm.common_motion(tracks)
    assert list(motion.to_frame().query("tracks > 0").degrees) == [0, 60]
    assert np.isnan(motion.p)


def test_gaps_lower_the_mean_speed_but_not_the_step_speed():
    walks = cm.gaussian_walk(2 * np.arange(1, 51), 400, dims=2)
    kept = (np.random.default_rng(1).random(len(walks.frames)) > 0.09) | (walks.frames == 0)
    table = cm.track_metrics(walks.only_points(kept))
    truth = np.sqrt(np.pi / 2)
    assert abs(table.step_speed.mean() - truth) < 4 * table.step_speed.sem()
    assert table.mean_speed.mean() < truth - 4 * table.mean_speed.sem()


def test_the_usual_arrest_speed_is_not_used_for_slow_cells():
    slow = cm.gaussian_walk(0.1 * np.arange(1, 21), 20)
    fast = cm.gaussian_walk(30 * np.arange(1, 21), 20)
    assert cm.track_metrics(slow).arrest_coefficient.isna().all()
    assert (cm.track_metrics(slow, arrest_speed=2).arrest_coefficient == 1).all()
    pd.testing.assert_frame_equal(cm.track_metrics(fast), cm.track_metrics(fast, arrest_speed=2))


def test_labels_reach_both_tables_and_take_no_column():
    labels = {"mouse": np.array(["a", "b"]), "alpha": np.array(["c", "d"])}
    tracks = cm.Tracks.from_array(np.arange(12).reshape(2, 3, 2), 1, labels=labels)
    assert cm.track_metrics(tracks)[["mouse", "label_alpha"]].to_numpy().tolist() == [
        ["a", "c"],
        ["b", "d"],
    ]
    assert list(cm.step_table(tracks).mouse) == ["a", "a", "b", "b"]
