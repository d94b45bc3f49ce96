"""GEFF, as the package `geff` writes it, and the Cell Tracking Challenge, which converts to it."""

import sys

import numpy as np
import pytest

import cellmotility as cm

geff = pytest.importorskip("geff")

PIXELS = {"unit": "pixel", "scale": 0.5, "scaled_unit": "micrometer"}
FRAMES = {"unit": "frame", "scale": 30, "scaled_unit": "second"}


def write(path, space, time, tick=1, zarr_format=2):
    """Node 11 divides. Node 20 has no link."""
    nodes = {10: (0, 0), 11: (1, 2), 12: (2, 10), 13: (3, 12), 14: (2, 20), 15: (3, 22), 20: (0, 9)}
    frames, x = np.array(list(nodes.values()), float).T
    values = {"t": frames * tick, "y": -x, "x": x, "tree": np.full(len(x), 7)}
    axes = [{"name": "t", "type": "time", **time}]
    axes += [{"name": name, "type": "space", **space} for name in "yx"]
    metadata = geff.GeffMetadata(
        directed=True,
        axes=axes,
        node_props_metadata={},
        edge_props_metadata={},
        track_node_props={"lineage": "tree"},
    )
    edges = np.array([(10, 11), (11, 12), (12, 13), (11, 14), (14, 15)], "uint64")
    properties = {name: {"values": each, "missing": None} for name, each in values.items()}
    ids = np.array(list(nodes), "uint64")
    geff.core_io.write_arrays(path, ids, properties, edges, {}, metadata, zarr_format=zarr_format)
    return path


@pytest.mark.parametrize(
    ("space", "time", "tick", "size", "name", "zarr_format"),
    [
        (PIXELS, FRAMES, 1, 0.5, "a.geff", 2),
        ({"unit": "millimeter"}, {"unit": "second"}, 30, 1000, "a.zarr", 3),
    ],
)
def test_lineages_and_units(tmp_path, space, time, tick, size, name, zarr_format):
    tracks = cm.read_tracks(write(tmp_path / name, space, time, tick, zarr_format))
    assert (tracks.format, tracks.ids.tolist()) == ("GEFF", ["7#1", "7#2", "7#3"])
    assert tracks.labels["parent"].tolist() == ["", "7#1", "7#1"]
    assert tracks.times.tolist() == [0, 0.5, 1, 1.5, 1, 1.5]
    assert sorted(tracks.positions[:, 0] / size) == [0, 2, 10, 12, 20, 22]
    assert (tracks.positions[:, 1] <= 0).all()
    assert len(cm.read_tracks(tmp_path)) == 3


@pytest.mark.parametrize("space", [{}, {"unit": "micrometer", "scale": 0.5}])
def test_units_are_never_guessed(tmp_path, space):
    path = write(tmp_path / "a.geff", space, {})
    with pytest.raises(ValueError, match=r"pixel_size=.*frame_interval="):
        cm.read_tracks(path)
    assert cm.read_tracks(path, 2, 3).positions[1].tolist() == [6, -6]


def test_a_damaged_store_and_a_missing_package_are_named(tmp_path, monkeypatch):
    (tmp_path / "a.geff").mkdir()
    with pytest.raises(ValueError, match="incomplete or damaged"):
        cm.read_tracks(tmp_path / "a.geff")
    monkeypatch.setitem(sys.modules, "geff", None)
    with pytest.raises(ValueError, match="pip install"):
        cm.read_tracks(tmp_path / "a.geff")


def test_a_challenge_folder_says_how_to_convert_it(save, tmp_path):
    file = save("1 0 5 0\n", "01_GT/TRA/man_track.txt")
    for path in (file, file.parent, tmp_path / "01_GT"):
        with pytest.raises(ValueError, match=r'geff convert-ctc ".*TRA" tracks\.geff'):
            cm.read_tracks(path)
