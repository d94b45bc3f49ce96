import numpy as np
import pytest

import cellmotility as cm
from cellmotility.measures.replicates import random_subset, replicate_means
from cellmotility.readers.errors import ReadError
from cellmotility.reports import examples
from cellmotility.reports.samples import pool, read_samples
from cellmotility.tracks.datasets import DataUnavailableError

HEAD = "file,condition,replicate,frame_interval\n"


@pytest.fixture
def read(tmp_path):
    """Reads a sheet beside files in which two cells move 1, 2 or 3 µm a frame."""
    for step, name in enumerate("abc", 1):
        rows = [f"{i},{t + i},{step * t},{i}\n" for i in (1, 2) for t in range(13)]
        (tmp_path / f"{name}.csv").write_text("track,frame,x [um],y [um]\n" + "".join(rows))
    (tmp_path / "z.csv").write_text("track,frame,x_um,y_um,z_um\n1,0,0,0,0\n1,1,1,1,1\n")

    def read(text, **options):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return read_samples(tmp_path / "sheet.csv", **options)

    return read


def test_files_are_thinned_to_a_common_interval(read):
    tracks = pool(
        read(HEAD + "a.csv,NA,01,20 s\nb.csv,drug,1,30 s\nc.csv,drug,1,", frame_interval=1)
    )
    assert tracks.frame_interval == 1
    table = cm.track_metrics(tracks)
    assert list(table.mean_speed) == [3, 3, 4, 4, 3, 3]
    assert list(table.points) == [5, 5, 7, 7, 13, 13]
    assert list(table.duration) == [4, 4, 6, 6, 12, 12]
    means = replicate_means(table.assign(**tracks.labels)).mean_speed
    assert means.to_dict() == {("NA", "01"): 3, ("drug", "1"): 3.5}


def test_intervals_with_no_common_multiple_are_refused(read):
    with pytest.raises(ValueError, match=r"60 s \(a.csv\), 47 s \(b.csv\)"):
        pool(read(HEAD + "a.csv,x,1,60 s\nb.csv,y,1,47 s"))


def test_a_sheet_as_a_european_spreadsheet_saves_it(read):
    head = "My mice\n\nFile;Condition;Replicate;Frame interval (s);Pixel size (µm);Notes\n"
    rows = read(head + "a.csv; x ;1;7,5;0,5;ok\n;;;;;\nb.csv;y;1;7,5;1,25;\n")
    assert [row.tracks.frame_interval for row in rows] == [0.125, 0.125]
    assert [row.tracks.positions[1, 0] for row in rows] == [0.5, 2.5]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("d.csv,y,1,1", "There is no file"),
        ("b.csv,,1,1", "The column condition is empty"),
        ("b.csv,Wild Type,2,1", "The condition 'Wild Type' is 'wildtype' on line 2"),
        ("b.csv,y,1,soon", "Cannot read 'soon'"),
        ("b.csv,y,1,", "b.csv: .*frame.interval"),
        ("./a.csv,y,1,2", "These are the tracks of line 2"),
        ("z.csv,y,1,1", "2D and 3D"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, row, message):
    with pytest.raises(ValueError, match=f"sheet.csv, line 4: {message}"):
        read(f"{HEAD}a.csv,wildtype,1,1\n\n{row}\n")


def test_a_misspelt_column_is_not_passed_over(read):
    with pytest.raises(ValueError, match=r"line 1.*'frame_intreval'"):
        read("file,condition,replicate,frame_intreval\na.csv,x,1,2\nb.csv,y,1,3", frame_interval=1)


def test_a_forgotten_pixel_size_is_not_taken_for_micrometres(read, tmp_path):
    (tmp_path / "p.csv").write_text("track,frame,x,y\n1,0,0,0\n1,1,1,1\n")
    with pytest.raises(ReadError, match=r"line 3: .*column called pixel_size") as refusal:
        read("file,condition,replicate,pixel_size\na.csv,x,1,0.65\np.csv,y,1,NA", frame_interval=1)
    assert refusal.value.arguments == ("pixel_size",)


def test_one_condition_is_refused(read):
    with pytest.raises(ValueError, match="two conditions"):
        read(HEAD + "a.csv,x,1,1")


def test_a_subset_is_seeded_and_no_larger_than_asked():
    tracks = cm.Tracks.from_array(np.zeros((100, 10, 2)), 1)
    first, again, other = (list(random_subset(tracks, seed, 255).ids) for seed in (0, 0, 1))
    assert first == again != other and len(set(first)) == 25


def test_with_no_network_the_examples_say_that_they_are_simulated(monkeypatch):
    def offline(name):
        raise DataUnavailableError(name)

    monkeypatch.setattr(examples, "load_dataset", offline)
    monkeypatch.setattr(examples, "is_at_hand", lambda name: False)
    assert examples.example_tracks("t_cells/no_attraction").simulated
    assert pool(examples.example_samples()).simulated


@pytest.mark.parametrize(
    "column", ["µm/px", "Scale", "dt", "seconds per frame", "pixel_size (nm)", "objective"]
)
def test_a_column_like_a_calibration_is_refused_and_a_remark_is_named(read, column):
    text = "file,condition,replicate,{}\na.csv,x,1,10\nb.csv,y,1,20"
    with pytest.raises(ValueError, match="looks like a calibration"):
        read(text.format(column), frame_interval=1)
    for remark in (f"note {column}", "dose (µM)"):
        rows = read(text.format(remark), frame_interval=1)
        assert f"{remark!r} is not used" in rows[0].tracks.notes[-1]


def test_a_row_gives_its_own_frame_step(read, tmp_path):
    rows = "".join(f"1,{2 * t},{t},7\n" for t in range(5))
    (tmp_path / "s.csv").write_text("track,frame,x_um,y_um\n" + rows)
    text = "file,condition,replicate,frame_step\na.csv,x,1,\ns.csv,y,1,{}"
    with pytest.raises(ReadError, match="column called frame_step"):
        read(text.format(""), frame_interval=1)
    assert pool(read(text.format(2), frame_interval=1)).durations.tolist() == [12, 12, 4]
