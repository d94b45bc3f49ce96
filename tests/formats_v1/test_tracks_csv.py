"""The CSV that release 0.1.0 wrote for a folder of two files, one of which held two conditions."""

from pathlib import Path

import cellmotility as cm


def test_it_opens_whole_and_knows_its_movies():
    tracks = cm.read_tracks(Path(__file__).with_name("tracks.csv"))
    assert (tracks.frame_interval, tracks.frames.tolist()) == (0.5, [0, 1, 3] * 6)
    assert tracks.ids[[0, 3, 5]].tolist() == ["day1.csv:ko:1", "day1.csv:wt:2", "day2.csv:2"]
    assert tracks.positions[[0, -1]].tolist() == [[3, 5.5], [13, 11]]
    assert tracks.labels["source"].tolist() == ["day1.csv"] * 4 + ["day2.csv"] * 2
    groups = [group.ids.tolist() for group in tracks.groupby("movie").values()]
    assert groups == tracks.ids.reshape(3, 2).tolist()
