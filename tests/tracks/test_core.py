import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellmotility as cm

TABLE = pd.DataFrame(
    [("b", 5, 9, 9), ("a", 3, 4, 0), ("a", 0, 0, 0), ("b", 4, 7, 9), ("a", 1, 1, 2)],
    columns=["track", "frame", "x", "y"],
)


def test_rows_are_sorted_and_gaps_known():
    tracks = cm.Tracks.from_frame(TABLE, "30 s")
    assert tracks.ids.tolist() == ["a", "b"]
    assert tracks.to_frame().t.tolist() == [0, 0.5, 1.5, 2, 2.5]
    assert tracks.missing_frames.tolist() == [1, 0]
    assert tracks.durations.tolist() == [1.5, 0.5]
    steps, owners = tracks.displacements()
    assert (steps.tolist(), owners.tolist()) == ([[1, 2], [2, 0]], [0, 1])


@given(st.lists(st.sets(st.integers(-5, 12), min_size=1), min_size=1), st.integers(1, 6))
def test_pairs_match_a_double_loop(frames, lag):
    rows = [(track, frame, 0, 0) for track, own in enumerate(frames) for frame in sorted(own)]
    tracks = cm.Tracks.from_frame(pd.DataFrame(rows, columns=TABLE.columns), 1)
    expected = [
        (i, j)
        for i, early in enumerate(rows)
        for j, late in enumerate(rows)
        if early[0] == late[0] and late[1] - early[1] == lag
    ]
    assert list(zip(*tracks.pairs(lag), strict=True)) == expected


def test_selections_keep_their_labels_and_nothing_can_be_changed():
    tracks = cm.Tracks.from_frame(TABLE, 1, labels={"mouse": np.array([7, 8])})
    assert tracks.select(min_duration=3).labels["mouse"].tolist() == [7]
    assert len(tracks.select(min_duration=3.1)) == 0
    assert tracks[[1, 0]].frames.tolist() == [4, 5, 0, 1, 3]
    with pytest.raises(ValueError, match="read-only"):
        tracks.positions[0] = 1


def test_times_must_be_whole_frames():
    tracks = cm.Tracks.from_array(np.zeros((2, 3, 2)), "20 s")
    assert tracks.in_frames(3) == 9
    with pytest.raises(ValueError, match="whole number"):
        tracks.in_frames("30 s")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frame": 1}, "two points"),
        ({"frame": TABLE.frame / 2}, "whole number"),
        ({"frame": TABLE.frame * 10**12}, "limit"),
        ({"x": np.inf}, "infinite"),
        ({"track": None}, "no track"),
    ],
)
def test_bad_tables_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        cm.Tracks.from_frame(TABLE.assign(**change), 1)


@pytest.mark.parametrize("interval", ["1 s", "20 s", 0.123456789])
@pytest.mark.parametrize("ids", [[-1, 3, 20], ["z", "=1+1", "NA"], ["1.10", "1.1", "007"]])
def test_a_csv_reads_back_the_same(tmp_path, ids, interval):
    positions = np.random.default_rng(0).normal(size=(3, 4, 3))
    labels = {"dose": np.array(["None", "@home", "01"], object)}
    tracks = cm.Tracks.from_array(positions, interval, labels=labels, simulated=True)
    tracks = replace(tracks, ids=np.array(ids))
    tracks.to_csv(tmp_path / "out.csv")
    back = cm.read_tracks(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(back.to_frame(), tracks.to_frame(), rtol=1e-14, check_dtype=False)
    assert back.labels.keys() == {"dose"}
    assert back.labels["dose"].tolist() == ["None", "@home", "01"]
    assert back.simulated


def test_a_newer_csv_is_refused(tmp_path):
    file = tmp_path / "new.csv"
    file.write_text("track,frame,x [um],y [um],cellmotility_format\n1,0,0,0,2\n")
    with pytest.raises(ValueError, match="newer"):
        cm.read_tracks(file, 1)


@pytest.mark.parametrize(("name", "how"), [("Total", "sum"), ("Summe", "sum"), ("Mean", "mean")])
def test_a_summary_row_under_our_own_csv_is_left_out(tmp_path, name, how):
    file, points = tmp_path / "out.csv", {"frame": [0, 1, 0, 1], "x": [0, 1, 2, 4], "y": 0}
    tracks = cm.Tracks.from_frame(pd.DataFrame(points | {"track": ["a", "a", "sum", "sum"]}), 2)
    tracks.to_csv(file)
    table = pd.read_csv(file).astype(object)
    table.loc[len(table)] = [name, *table.iloc[:, 1:].agg(how)]
    table.to_csv(file, index=False)
    back = cm.read_tracks(file)
    assert (back.checksum, list(back.ids)) == (tracks.checksum, ["a", "sum"])
    assert any("left out 1" in note for note in back.notes)


def test_joined_and_thinned_tracks_keep_each_point_with_its_track():
    a = cm.Tracks.from_array(np.arange(18).reshape(2, 3, 3), 2)
    b = cm.Tracks.from_array(np.arange(12).reshape(1, 4, 3), 2, simulated=True)
    both = cm.Tracks.join([a, b])
    table = both.only_points(both.frames % 2 == 0).in_plane().to_frame()
    assert both.simulated
    assert list(table) == ["track", "frame", "t", "x", "y"]
    assert table[["track", "t", "y"]].to_numpy().T.tolist() == [
        [0, 0, 1, 1, 2, 2],
        [0, 4, 0, 4, 0, 4],
        [1, 7, 10, 16, 1, 7],
    ]
    with pytest.raises(ValueError, match="Track 0 would have no point"):
        both.only_points(both.frames == 3)
    with pytest.raises(ValueError, match="2 min, but tracks is 3D with 5 min"):
        cm.Tracks.join([a, replace(b, frame_interval=5)])


@pytest.fixture
def three():
    """Three tracks, whose IDs are their positions in another order."""
    labels = {"mouse": np.array(["a", "b", "a"]), "x": np.arange(3)}
    tracks = cm.Tracks.from_array(np.arange(24).reshape(3, 4, 2), "30 s", labels=labels)
    return replace(tracks, ids=np.array([2, 0, 1]), movies=np.array(["m", "n", "n"]))


def test_selection_by_id(three):
    assert three.select(ids="2").movies.tolist() == ["m"]
    assert three.select(1, ids=pd.Series([1.0, 2.0])).ids.tolist() == [2, 1]
    with pytest.raises(ValueError, match="No track has the ID '12'"):
        three.select(ids="12")
    with pytest.raises(ValueError, match="select"):
        three[three.to_frame().track[:1]]


def test_a_pandas_mask_is_aligned_by_its_index(three):
    by_id = three.to_frame().groupby("track").x.min() == 0
    assert three[by_id].ids.tolist() == three[by_id[::-1]].ids.tolist() == [2]
    assert three[:2][by_id].ids.tolist() == [2]
    assert three[cm.track_metrics(three).track == 2].ids.tolist() == [2]
    with pytest.raises(ValueError, match="IDs or positions"):
        three[pd.Series([True, False, False], [2, 1, 0])]
    with pytest.raises(ValueError, match="neither"):
        three[by_id[:2]]


def test_labels_reach_tables_and_groups(three):
    table = three.to_frame()
    assert list(table) == ["track", "frame", "t", "x", "y", "mouse", "label_x"]
    assert table.x.tolist() == list(range(0, 24, 2))
    groups = three.groupby("mouse")
    assert {name: group.ids.tolist() for name, group in groups.items()} == {"a": [2, 1], "b": [0]}


def test_a_lag_counts_frames_unless_it_has_a_unit(three):
    assert three.displacements(2)[0].tolist() == three.displacements("1 min")[0].tolist()
    assert three.displacements(2)[0].tolist() == [[4, 4]] * 6
    for lag in (2.5, 0, "45 s", "2"):
        with pytest.raises(ValueError, match="whole number"):
            three.displacements(lag)


def test_tracks_from_a_pickle_cannot_be_changed_either():
    tracks = pickle.loads(pickle.dumps(cm.Tracks.from_array(np.zeros((2, 5, 2)), 1)))
    with pytest.raises(ValueError, match="read-only"):
        tracks.positions[0, 0] = 1
