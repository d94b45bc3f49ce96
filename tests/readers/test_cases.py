"""Small files, simulated or typed, that are easy to misread. Each has a known right result."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import cellmotility as cm
from cellmotility.cli import app
from cellmotility.readers.errors import ReadError
from cellmotility.reports.samples import read_sample_sheet

CASES = Path(__file__).with_name("cases")
UNITS = {"frame_interval": 1, "pixel_size": 1}
CELLPROFILER = UNITS | {"columns": {"track": "TrackObjects_Label_50", "frame": "ImageNumber"}}
NUMBERED = UNITS | {"columns": {"track": 1, "frame": 2, "x": 3, "y": 4}}


def read(name, **options):
    return cm.read_tracks(CASES / "reading" / name, **options)


def steps(tracks):
    return np.linalg.norm(tracks.displacements()[0], axis=1)


@pytest.mark.parametrize(
    ("name", "options", "tracks", "step_count", "mean_step", "note"),
    [
        ("cellprofiler_two_wells.csv", CELLPROFILER, 6, 42, 1.142, "2 movies"),
        ("tm_folder", {}, 3, 21, 1, "left out movie-spots.csv"),
        ("tm_csvexporter_all.csv", {}, 2, 10, 1, "6 spots of hidden tracks"),
        ("cp_division.csv", CELLPROFILER, 3, 33, 1, "1 divisions"),
        ("division_spots.csv", {}, 1, 4, None, "left out 10 points"),
        ("division_spots.csv", {}, 1, 4, None, "XML"),
        (
            "mtj_hidden_3d.mdf",
            UNITS | {"pixel_size": (0.5, 0.5, 2)},
            1,
            4,
            2,
            "1 tracks that are hid",
        ),
        ("utf16.txt", UNITS, 6, 42, None, ""),
        ("mt_gbk.xls", UNITS, 2, 8, 1, "Manual Tracking"),
        ("mt_macroman.xls", UNITS, 2, 8, 1, "Manual Tracking"),
        ("trackpy_filter_stubs.csv", UNITS, 3, 27, 1, "trackpy"),
        ("no_header.txt", NUMBERED, 3, 12, None, ""),
        ("mt_3d.csv", UNITS | {"pixel_size": (1, 1, 1)}, 2, 10, 2**0.5, "in 3D"),
        ("tm_motilitylab.csv", {}, 2, 10, 1, "20 s"),
        ("merged_Spots.csv.gz", UNITS, 8, 40, 1, "4 movies"),
        ("icy.csv", UNITS, 2, 2, 1, "Icy"),
        ("one_empty_x.csv", UNITS, 6, 41, None, "left out 1 rows with no position"),
    ],
)
def test_the_right_tracks(name, options, tracks, step_count, mean_step, note):
    found = read(name, **options)
    assert (len(found), len(steps(found))) == (tracks, step_count)
    assert mean_step is None or steps(found).mean() == pytest.approx(mean_step, abs=5e-4)
    assert note in repr(found)


@pytest.mark.parametrize(
    ("name", "options", "message", "arguments"),
    [
        ("mt_hyperstack_2ch.csv", UNITS, "10 µm/min.* 39 min.* 5 µm/min.* 78 min", ("frame_step",)),
        ("frames_step5.csv", UNITS, "frame_step=5.*frame_step=1", ("frame_step",)),
        ("tm_tracksxml_division.xml", {}, "nSpots.*Save", ()),
        ("mtj_hidden_3d.mdf", UNITS | {"pixel_size": 0.5}, "z is in slices", ("pixel_size",)),
        ("header_longer_than_rows.csv", UNITS, "shorter than the header", ()),
        ("pixels_plain.csv", {"frame_interval": 1}, "pixel_size=", ("pixel_size",)),
        ("no_header.txt", UNITS, '"track": 1, "frame": 2, "x": 3, "y": 4', ("columns",)),
        ("cp_division.csv", UNITS, '"track": "TrackObjects_Label_50"', ("columns",)),
    ],
)
def test_the_right_refusal(name, options, message, arguments):
    with pytest.raises(ReadError, match=message) as refusal:
        read(name, **options)
    assert refusal.value.arguments == arguments


def test_speeds():
    pooled = read("pooled_ragged.csv", **UNITS)
    assert (len(pooled), set(pooled.movies)) == (12, {"1", "2"})
    assert cm.track_metrics(pooled).mean_speed.mean() == pytest.approx(1.259, abs=5e-4)
    scaled = read("pixels_plain.csv", frame_interval=1, pixel_size=0.3)
    assert cm.track_metrics(scaled).mean_speed.median() == pytest.approx(4.29, abs=5e-3)
    stack = read("mt_hyperstack_2ch.csv", **UNITS, frame_step=2)
    assert (stack.durations.max(), stack.frames.min()) == (39, 1)
    assert steps(stack).mean() == pytest.approx(10, abs=0.05)


@pytest.mark.parametrize(("frame_step", "interval"), [(5, 0.2), (1, 1)])
def test_every_fifth_frame_has_no_gaps(frame_step, interval):
    tracks = read("frames_step5.csv", frame_interval="12 s", pixel_size=1, frame_step=frame_step)
    assert (len(tracks), tracks.missing_frames.sum()) == (30, 0)
    assert tracks.frame_interval == pytest.approx(interval)


def test_labels_keep_their_letters():
    conditions = read("cp1252_label.csv", **UNITS).labels["condition"]
    assert set(conditions) == {"contrôle", "traité 10 µM"}
    assert read("motile_display_names.csv", **UNITS).labels["parent"].tolist() == ["", "1", "1"]


@pytest.mark.parametrize("name", ["thousands.csv", "nbsp_label.csv", "cp1252_label.csv"])
def test_the_same_table_saved_in_other_ways(name):
    assert read(name, **UNITS).checksum == read("utf16.txt", **UNITS).checksum


def test_a_copy_is_left_out_of_a_folder_and_refused_in_a_list(tmp_path):
    original = Path(shutil.copy(CASES / "reading" / "nbsp_label.csv", tmp_path / "a.csv"))
    (tmp_path / "a (1).csv.gz").write_bytes(gzip.compress(original.read_bytes()))
    assert cm.read_tracks(tmp_path, **UNITS).movies.tolist() == ["a.csv"] * 6
    with pytest.raises(ValueError, match=r"Leave out a \(1\)"):
        cm.read_tracks(sorted(tmp_path.iterdir()), **UNITS)


def test_sample_sheets():
    def study(name, **options):
        tracks = read_sample_sheet(CASES / "studies" / name / "sheet.csv", **options)
        return list(tracks.groupby("condition")), len(set(tracks.movies))

    assert study("windows_1252", pixel_size=1) == (["ctrl", "drug ½", "drug ¼"], 4)
    assert study("one_workbook") == (["control", "treated"], 2)
    with pytest.raises(ValueError, match="um_per_pixel"):
        study("sheet_um_per_px", pixel_size=1)


@pytest.mark.parametrize(
    ("name", "option", "advice"),
    [
        ("mt_hyperstack_2ch.csv", "--frame-step", ["2"]),
        ("mtj_hidden_3d.mdf", "--pixel-size", ["0.5,0.5,2"]),
        ("no_header.txt", "--column", ["track=1", "frame=2", "x=3", "y=4"]),
    ],
)
def test_advice_works_on_the_command_line(name, option, advice):
    words = ["inspect", str(CASES / "reading" / name), "--frame-interval=1", "--pixel-size=0.5"]
    refusal = CliRunner().invoke(app, words)
    assert (refusal.exit_code, option in refusal.output) == (1, True)
    followed = CliRunner().invoke(app, [*words, *(f"{option}={value}" for value in advice)])
    assert followed.exit_code == 0
