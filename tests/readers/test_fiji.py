import pytest

import cellmotility as cm

# Spots by ID as (frame, x). Track 4 divides after spot 2 and merges again at spot 7.
SPOTS = {1: (0, 0), 2: (1, 1), 3: (2, 10), 4: (3, 11), 5: (2, 20), 6: (4, 22), 7: (5, 30)}
SPOTS |= {8: (6, 31), 9: (0, 70), 10: (1, 71), 11: (0, 80), 12: (1, 81), 13: (0, 99)}
EDGES = {
    4: [(1, 2), (2, 3), (4, 3), (2, 5), (5, 6), (4, 7), (6, 7), (7, 8)],
    5: [(9, 10)],
    6: [(11, 12)],
}


def model(shown=(4, 6), unit="µm"):
    spots = "\n".join(
        f'<Spot ID="{id}" FRAME="{frame}" POSITION_T="{30.0 * frame}" POSITION_X="{x}" '
        f'POSITION_Y="{-x}" POSITION_Z="0"/>'
        for id, (frame, x) in reversed(SPOTS.items())
    )
    tracks = "".join(
        f'<Track TRACK_ID="{id}">'
        + "".join(f'<Edge SPOT_SOURCE_ID="{a}" SPOT_TARGET_ID="{b}"/>' for a, b in edges)
        + "</Track>"
        for id, edges in EDGES.items()
    )
    filtered = "".join(f'<TrackID TRACK_ID="{id}"/>' for id in shown)
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<TrackMate><Model spatialunits="{unit}" '
        f'timeunits="sec"><AllSpots nspots="99">\n{spots}</AllSpots><AllTracks>{tracks}</AllTracks>'
        f"<FilteredTracks>{filtered}</FilteredTracks></Model></TrackMate>"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_lineage_is_cut_into_segments_that_know_their_parents(save, encoding):
    tracks = cm.read_tracks(save(model().encode(encoding), "model.xml"))
    paths = tracks.to_frame().groupby("track").x.agg(tuple).to_dict()
    early, late = sorted(["4#2", "4#3"], key=paths.get)
    assert paths == {"4#1": (0, 1), early: (10, 11), late: (20, 22), "4#4": (30, 31), "6": (80, 81)}
    assert tracks.labels["parent"].tolist() == ["", "4#1", "4#1", "4#2 + 4#3", ""]
    assert tracks.labels["lineage"].tolist() == ["4"] * 4 + ["6"]
    assert (tracks.frame_interval, tracks.dims, tracks.missing_frames.sum()) == (0.5, 2, 1)
    assert (tracks.positions[:, 1] == -tracks.positions[:, 0]).all()
    for fact in ("declares 99 spots but holds 13", "left out 1 tracks", "left out 3 spots"):
        assert fact in repr(tracks)


def test_parents_survive_pooling_and_saving(save, tmp_path):
    tracks = cm.read_tracks([save(model(unit="mm"), "b.xml"), save(model(), "a.xml")])
    tracks.to_csv(tmp_path / "out.csv")
    back = cm.read_tracks(tmp_path / "out.csv")
    assert (back.checksum, back.ids.tolist()) == (tracks.checksum, tracks.ids.tolist())
    assert back.labels["parent"][8] == "a.xml:4#2 + a.xml:4#3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (model(shown=()), "no tracks"),
        (model(unit="pixel"), "pixel_size"),
        (model()[:900], r"Line \d+.*truncated"),
        (model().replace('X="99"', 'X="Infinity"'), "Line 3, POSITION_X"),
        (model().replace('FRAME="6"', 'FRAME="1000000000000"'), "FRAME.*limit"),
        (model().replace('Spot ID="8"', 'Spot ID="88"'), "spot 8, which is absent"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><TrackMate>&b;</TrackMate>', "entities"),
        ("<html></html>", "not TrackMate's"),
    ],
)
def test_bad_xml_is_named(save, text, message):
    with pytest.raises(ValueError, match=rf"^model\.xml: .*{message}"):
        cm.read_tracks(save(text, "model.xml"))


def test_tracks_xml_counts_frames_and_may_miscount_tracks(save):
    particle = '<particle nSpots="2">{}</particle>'.format(
        '<detection t="3" x="500" y="0" z="0"/><detection t="5" x="1500" y="0" z="0"/>'
    )
    heading = 'nTracks="7" spaceUnits="nm" frameInterval="2.0" timeUnits="min"'
    tracks = cm.read_tracks(save(f"<Tracks {heading}>{particle * 2}</Tracks>"))
    assert tracks.times.tolist() == [6, 10, 6, 10]
    assert (len(tracks), tracks.positions[:2, 0].tolist()) == (2, [0.5, 1.5])
    assert "declares 7 tracks but holds 2" in repr(tracks)


def test_mdf_numbers_tracks_within_clusters(save):
    track = "Track 1 FF0000\nPoint 1 2.0 3.0 1.0 4.0 1.0\nPoint 2 5.0 3.0 1.0 6.0 1.0\n"
    text = f"MTrackJ 1.5.1 Data File\nAssembly 1\nCluster 1\n{track}Cluster 2\n{track}"
    with pytest.raises(ValueError, match="truncated"):
        cm.read_tracks(save(text), 1, 2)
    tracks = cm.read_tracks(save(text + "End of MTrackJ Data File\n"), 1, 2)
    assert (tracks.ids.tolist(), tracks.frames.tolist()) == (["1:1", "2:1"], [4, 6, 4, 6])
    assert tracks.positions[:2].tolist() == [[4, 6], [10, 6]]
