"""The filters of `Tracks.select`, against the same selection made in pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellmotility as cm


def ragged(seed=0):
    rng = np.random.default_rng(seed)
    labels = {"mouse": rng.integers(3, size=12).astype(float)}
    tracks = cm.Tracks.from_array(rng.normal(size=(12, 10, 3)), "20 s", labels=labels)
    return tracks.only_points((rng.random(120) < 0.7) | (tracks.frames == 4))


@given(
    st.integers(0, 99), st.integers(0, 4), st.integers(5, 9), st.floats(-2, 3), st.integers(1, 4)
)
def test_agrees_with_pandas(seed, first, last, left, points):
    tracks = ragged(seed)
    chosen = tracks.select(
        "40 s",
        min_points=points,
        time_window=(f"{20 * first} s", last / 3),
        region={"x": (left, None), "z": "-1:1"},
        where={"mouse": [0, "2"]},
        ignore_z=True,
    )
    table = tracks.to_frame()
    table = table[table.frame.between(first, last) & (table.x >= left) & table.z.between(-1, 1)]
    table = table[table.mouse != 1].groupby("track")
    table = table.filter(lambda own: len(own) >= points and np.ptp(own.frame) >= 2)
    pd.testing.assert_frame_equal(chosen.to_frame(), table.drop(columns="z").reset_index(drop=True))
    assert sum(each.tracks for each in chosen.removed) == len(tracks) - len(chosen)
    assert sum(each.points for each in chosen.removed) == len(tracks.frames) - len(table)


def test_flagged_tracks_are_dropped():
    paths = np.random.default_rng(0).normal(size=(30, 30, 2)).cumsum(axis=1)
    paths += 100 * np.arange(30)[:, None, None]
    paths[7, 15:] += 80
    tracks = cm.Tracks.from_array(paths, 1)
    flags = cm.check_quality(tracks).flags
    assert set(tracks.ids) - set(tracks.select(drop_flagged=flags).ids) == {7}
    assert len(tracks.select(drop_flagged=flags == "immobile")) == 30


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"min_points": 2.5}, "whole number"),
        ({"time_window": "5"}, "two ends"),
        ({"time_window": (3, 1)}, "start before it ends"),
        ({"region": {"w": (0, 1)}}, "x, y or z"),
        ({"region": {"x": "a:b"}}, "as a length"),
        ({"where": {"day": 1}}, "no label 'day'"),
        ({"drop_flagged": True}, "check_quality"),
        ({}, "Say which"),
    ],
)
def test_a_mistake_is_explained(filters, message):
    with pytest.raises(ValueError, match=message):
        ragged().select(**filters)


def test_a_short_interval_is_shown_in_seconds():
    assert ragged().describe()["frame interval"] == "20 s"
