import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import cellmotility as cm
from cellmotility.cli import app
from cellmotility.readers import text as text_files

PLAIN = "track,frame,x,y\n1,0,0,0\n1,1,3,4\n1,2,6,8\n"


def walk(speed, header="track,frame,x,y"):
    return "\n".join([header, *(f"1,{frame},{speed * frame},0" for frame in range(3))])


def under(header):
    return PLAIN.replace("track,frame,x,y", header)


def test_the_result_says_where_its_units_came_from(save):
    tracks = cm.read_tracks(save(under("track,frame,x [um],y [um]")), "30 s")
    assert (tracks.name, tracks.positions[1].tolist()) == ("tracks.csv", [3, 4])
    assert (tracks.format, tracks.lengths_from, tracks.interval_from) == (
        "plain",
        "file",
        "argument",
    )
    assert "30 s, from frame_interval" in repr(tracks)


@pytest.mark.parametrize(
    "header",
    [
        "track,frame,x,y",
        "particle,frame,x,y",
        "track_id,frame,x,y",
        "Track n°,Slice n°,X,Y",
        "track,frame,x [px],y [px]",
        "track,frame,x_px,y_px",
        "TID,PID,x [inch],y [inch]",
    ],
)
def test_a_scale_is_never_guessed(save, header):
    with pytest.raises(ValueError, match=r"pixel_size=0\.65"):
        cm.read_tracks(save(under(header)), 1)


@pytest.mark.parametrize("time", ["frame", "t", "t [frame]", "t [sec]"])
def test_an_interval_is_never_guessed(save, time):
    with pytest.raises(ValueError, match="frame_interval="):
        cm.read_tracks(save(under(f"track,{time},x [um],y [um]")))


def test_arguments_override_the_file_and_say_so(save):
    file = save(under("track,t [min],x [mm],y [mm]"))
    assert cm.read_tracks(file).positions[1].tolist() == [3000, 4000]
    tracks = cm.read_tracks(file, frame_interval=5, pixel_size=2)
    assert (tracks.positions[1].tolist(), tracks.times.tolist()) == ([6, 8], [0, 5, 10])
    assert "overrides mm" in repr(tracks)
    assert "overrides the file's 1 min" in repr(tracks)


def test_a_stack_has_its_own_z_spacing_and_a_constant_z_is_2d(save):
    text = "particle,frame,x,y,z\n1,0,1,1,1\n1,1,2,2,{}\n"
    with pytest.raises(ValueError, match="z is in slices"):
        cm.read_tracks(save(text.format(2)), 1, 0.5)
    with pytest.raises(ValueError, match=r"pixel_size=\(x, y, z\)"):
        cm.read_tracks(save(text.format(2)), 1)
    assert cm.read_tracks(save(text.format(2)), 1, (1, 2, 5)).positions[1].tolist() == [2, 4, 10]
    assert cm.read_tracks(save(text.format(1)), 1, (1, 2, 5)).positions[1].tolist() == [2, 4]


def stamped(save, times, unit="s", count=1):
    rows = [f"{track},{time},{n},0" for track in range(count) for n, time in enumerate(times)]
    return save("\n".join([f"track,t [{unit}],x [um],y [um]", *rows]))


@pytest.mark.parametrize("count", [1, 150])
@pytest.mark.parametrize("jitter", [0, 4])
def test_time_stamps_become_frames(save, jitter, count):
    frames = np.delete(np.arange(3, 40), [4, 9, 10])
    times = 60 * frames + np.random.default_rng(0).uniform(-jitter, jitter, len(frames))
    tracks = cm.read_tracks(stamped(save, times, count=count))
    assert tracks.frames.tolist() == frames.tolist() * count
    assert tracks.frame_interval == 1


def test_an_interval_that_is_not_round_is_kept(save):
    tracks = cm.read_tracks(stamped(save, np.arange(9) * 27.75))
    assert tracks.frame_interval == pytest.approx(27.75 / 60, rel=1e-12)


def test_dates_are_no_frames_and_frames_are_no_stamps(save):
    assert cm.read_tracks(stamped(save, 1.7e9 + np.arange(3) * 30)).frames.tolist() == [0, 1, 2]
    assert cm.read_tracks(stamped(save, [0, 2, 4], "frame"), 1).frames.tolist() == [0, 2, 4]
    sparse = [0, 1, 4, 7, 10, 13, 16]
    assert cm.read_tracks(stamped(save, sparse, ""), 1).frames.tolist() == sparse


def test_old_mac_line_ends_before_an_empty_cell(save):
    tracks = cm.read_tracks(save("note,track,frame,x,y\r,1,0,2,3\r,1,1,4,5\r"), 1, 1)
    assert tracks.positions.tolist() == [[2, 3], [4, 5]]


def test_trackmate_lineages_may_start_as_several_cells(save):
    head = "TRACK_ID,FRAME,POSITION_X,POSITION_Y\n"
    rows = "".join(f"0,{frame},{x},0\n" for frame in range(3) for x in (1, 2))
    with pytest.raises(ValueError, match="XML"):
        cm.read_tracks(save(head + rows), 1, 1)
    merged = cm.read_tracks(save(head + rows + "0,3,1.5,0\n0,4,1.5,1\n"), 1, 1)
    assert merged.frames.tolist() == [3, 4]


def test_rows_that_were_pasted_twice_count_once(save):
    tracks = cm.read_tracks(save(PLAIN + PLAIN.partition("\n")[2]), 1, 1)
    assert tracks.point_counts.tolist() == [3]
    assert "3 rows that repeat" in repr(tracks)


@pytest.mark.parametrize(
    "times", [[0, 60, 120, 205, 265, 325], np.cumsum([60] * 30 + [70] * 30), [0, 7, 19, 22, 40]]
)
def test_irregular_stamps_are_refused(save, times):
    with pytest.raises(ValueError, match=r"'t \[s\]'.*irregular"):
        cm.read_tracks(stamped(save, times), 1)


def test_one_irregular_track_among_many_is_found(save):
    file = stamped(save, [0, 60, 120], count=150)
    file.write_text(file.read_text() + "\n149,150,0,0")
    with pytest.raises(ValueError, match="120 is followed by 150"):
        cm.read_tracks(file)


def test_frame_numbers_with_irregular_stamps_need_an_interval(save):
    file = save("track,frame,t [s],x,y\n1,0,0,0,0\n1,1,20,1,0\n1,2,90,2,0\n")
    with pytest.raises(ValueError, match=r"irregular.*frame_interval"):
        cm.read_tracks(file)
    assert cm.read_tracks(file, 2, 1).times.tolist() == [0, 2, 4]


def test_a_point_id_orders_points_but_is_no_frame(save):
    text = "TID,PID,x [um],y [um],t [sec]\n1,9,2,0,0\n2,4,5,0,0\n1,2,0,0,0\n1,3,1,0,0\n"
    tracks = cm.read_tracks(save(text), 1)
    assert tracks.frames.tolist() == [0, 1, 2, 0]
    assert tracks.positions[:, 0].tolist() == [0, 1, 2, 5]


@pytest.mark.parametrize("direction", [1, -1])
def test_two_points_in_a_frame_stand_alone(save, direction):
    rows = ["7,0,0,0", "7,1,1,0", "7,2,50,0", "7,2,2,0", "7,3,3,0", "7,4,4,0", "8,0,0,0"]
    tracks = cm.read_tracks(save("\n".join(["track,frame,x,y", *rows[::direction]])), 1, 1)
    assert tracks.ids.tolist() == ["7#1", "7#2", "7#3", "7#4", "8"]
    assert tracks.point_counts.tolist() == [2, 1, 1, 2, 1]
    assert tracks.positions[:, 0].tolist() == [0, 1, 2, 50, 3, 4, 0]
    assert "2 points share a track and a frame" in repr(tracks)


def test_what_is_left_out_is_counted(save):
    more = ",1,5,5\nNone,1,5,5\n-1,2,5,5\n1,3,,\n1,4,900,0\nTotal,9,9,9\n"
    tracks = cm.read_tracks(save(PLAIN + more), 1, 1)
    assert (len(tracks), tracks.frames.tolist()) == (1, [0, 1, 2, 4])
    assert "4 untracked spots, the first in row 5" in repr(tracks)
    assert "1 rows with no position" in repr(tracks)


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        (["7", "7.0", " 7", "3"], [3, 7]),
        (["c10", "c2", "c2 ", "c10"], ["c2", "c10"]),
        (["1.1", "1.10", "1.1", "1.10"], ["1.1", "1.10"]),
        ([2**53, 2**53 + 1, "", 2**53], [2**53, 2**53 + 1]),
        ([10**9, 5, 5, 10**9], [5, 10**9]),
    ],
)
def test_ids_as_people_type_them(save, typed, ids):
    rows = [f"{id},{frame},0,0" for frame, id in enumerate(typed)]
    assert cm.read_tracks(save("\n".join(["track,frame,x,y", *rows])), 1, 1).ids.tolist() == ids


def test_columns_name_any_table(save):
    file = save(under("Zelle,Bild,links,oben"))
    columns = {"track": "zelle", "frame": "Bild", "x": "oben", "y": "links"}
    assert cm.read_tracks(file, 1, 1, columns=columns).positions[1].tolist() == [4, 3]
    with pytest.raises(ValueError, match="pixel_size"):
        cm.read_tracks(file, 1, columns=columns)
    with pytest.raises(ValueError, match="no column for 'unten'"):
        cm.read_tracks(file, 1, 1, columns=columns | {"y": "unten"})


@pytest.mark.parametrize(
    "scratch", ["Time (min)", "time", "Position X (px)", "x", "Frame", "Track"]
)
def test_scratch_columns_never_displace_the_export(save, scratch):
    header = f"{scratch},Position X,Position Y,Unit,Collection,Time,TrackID\n"
    tracks = cm.read_tracks(save(header + "9,1,0,um,P,1,5\n70,2,0,um,P,2,5\n"), 1)
    assert tracks.to_frame().to_numpy().tolist() == [[5, 1, 1, 1, 0], [5, 2, 2, 2, 0]]


def test_ids_that_start_again_in_each_dish_are_told_apart(save):
    rows = "".join(f"{dish},1,{frame},{frame},0\n" for dish in "ab" for frame in range(3))
    assert cm.read_tracks(save("mouse,track,frame,x,y\n" + rows), 1, 1).ids.tolist() == [
        "a:1",
        "b:1",
    ]
    file = save("dish,track,frame,x,y\n" + rows)
    assert cm.read_tracks(file, 1, 1, labels=["dish"]).labels["dish"].tolist() == ["a", "b"]


def test_a_label_may_be_typed_once_and_a_file_name_a_frame_is_none(save):
    text = "track,frame,x,y,condition,file\n1,0,0,0,wt,0.tif\n1,1,1,0,,1.tif\n2,0,0,0,,0.tif\n"
    labels = cm.read_tracks(save(text), 1, 1).labels
    assert {name: list(values) for name, values in labels.items()} == {"condition": ["wt", ""]}


def test_a_folder_or_a_list_is_one_set(save):
    files = [save(walk(speed), f"day/m{speed}.csv") for speed in (2, 10)]
    save("Speed,Unit,Time,TrackID\n1,um/s,1,1\n", "day/Speed.csv")
    save(b"\0", "day/._m2.csv")
    tracks = cm.read_tracks(files[0].parent, 1, 1)
    assert (tracks.name, tracks.ids.tolist()) == ("day", ["m2.csv:1", "m10.csv:1"])
    assert tracks.offsets.tolist() == [0, 3, 6]
    assert "no tracks: Speed.csv" in repr(tracks)
    tracks = cm.read_tracks([files[0], save(walk(3), "night/m2.csv")], 1, 1)
    assert tracks.labels["source"].tolist() == ["day/m2.csv", "night/m2.csv"]
    with pytest.raises(ValueError, match="twice"):
        cm.read_tracks(files * 2, 1)
    save(PLAIN + "1,3,oops,0\n", "day/m3.csv")
    with pytest.raises(ValueError, match=r"m3\.csv: Row 5"):
        cm.read_tracks(files[0].parent, 1, 1)


def test_files_with_different_intervals_are_not_pooled(save):
    files = [save(walk(len(u), f"track,t [{u}],x [um],y [um]"), u) for u in ("min", "h")]
    with pytest.raises(ValueError, match=r"1 min.*60 min"):
        cm.read_tracks(files)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (bytes(range(256)), "binary"),
        (PLAIN.encode() + b"1,3,0,0,\x81\x8b", "Save it as UTF-8"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "truncated"),
        ("track,frame,x,y\n", "no tracks"),
        ("1,0,0,0\n1,1,3,4\n", "No row names"),
        ("track,frame,x\n1,0,0\n", "no column for y"),
        ("ID,t,x,y\n1,0,0,0\n2,1,0,0\n", "no tracks"),
        ("Title\n\n" + PLAIN + "\n1,3,abc,0\n", "Row 8, column 'x': 'abc'"),
        (PLAIN + "1,3,0,inf\n", "Row 5, column 'y': 'inf'"),
        (PLAIN + "1,,0,0\n", "Row 5, column 'frame': an empty"),
        (PLAIN + "1,3.5,0,0\n", "Row 5, column 'frame'.*whole"),
        (PLAIN + "1,1000000000000,0,0\n", "Row 5, column 'frame'.*limit"),
        (under("track,t,x,y") + "1,inf,0,0\n", "Row 5, column 't'"),
        (under("track,t,x,y") + "1,1e12,0,0\n", "limit"),
        (PLAIN + "1,3,0", "Row 5 .*truncated"),
        (PLAIN + '1,3,"0', "truncated"),
        (PLAIN + "1,3,0,5,2,5\n", "Row 5 has more cells"),
        ("track,frame,x,y\n1,0,0,5,2\n1,1,3,4\n", "Row 2 has more cells"),
        (PLAIN + '1,3,"1,250",0\n', "Row 5, column 'x'.*thousands"),
        (PLAIN + '1,3,"1,25",0\n1,4,1.5,0\n', "Row 5, column 'x'.*decimal comma"),
        (under("TID,PID,x,y") + "1,3,,\n1,4,0,0\n", "Row 5, column 'x'"),
        (PLAIN + "1,inf,inf,inf\n", "Row 5.*'inf'"),
        ("track,frame,t,x,y\n1,0,0,0,0\n1,1,inf,0,0\n", "Row 3, column 't'"),
        ('track,frame,x,y,note\n1,0,0,0,"\n1,1,0,0,\n1,2,0,0,"\n', "Row 2 opens a quotation"),
        pytest.param(PLAIN + "\n" * 2**18 + "\0", "binary", id="zeros further down"),
        (PLAIN + PLAIN, "Row 5.*second table"),
        ("track,frame,x,y,x_um\n1,0,0,0,0\n1,1,1,1,1\n", "could each be x"),
        ("track,frame,x,y,unit\n1,0,0,0,um\n1,1,0,0,mm\n", "Row 3.*second unit"),
    ],
)
def test_bad_input_is_named(save, content, message):
    with pytest.raises(ValueError, match=rf"^tracks\.csv: .*{message}"):
        cm.read_tracks(save(content), 1, 1)


@pytest.mark.parametrize(
    "arguments",
    [{"pixel_size": 0}, {"pixel_size": "1,5"}, {"frame_interval": -1}, {"columns": {"Cell": "x"}}],
)
def test_bad_arguments_are_named(save, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        cm.read_tracks(save(PLAIN), **arguments)


def test_the_command_shows_what_was_read_or_one_line_of_error(save):
    words = ["inspect", str(save(under("Zelle,frame,x,y"))), "--frame-interval", "30 s"]
    result = CliRunner().invoke(app, [*words, "--column", "track=Zelle", "--pixel-size", "1,2,3"])
    assert "lengths: 1, 2 µm a unit, from pixel_size" in result.output
    result = CliRunner().invoke(app, words)
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert "no column for track" in result.output


def test_a_file_past_the_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_TEXT_BYTES", 10)
    with pytest.raises(ValueError, match="limit"):
        cm.read_tracks(save(PLAIN), 1)


@settings(max_examples=100)
@given(
    st.sampled_from(["track,frame,x,y", "TID,PID,t [s],x,y", "ID,t,x,y,parent,root,mouse"]),
    st.lists(
        st.lists(st.sampled_from(["1", "2", "3", "-1", "", "0.5", "a", "1e30", "True"]), max_size=7)
    ),
)
def test_any_cells_give_tracks_or_a_message(tmp_path_factory, header, rows):
    file = tmp_path_factory.getbasetemp() / "any.csv"
    file.write_text("\n".join([header, *map(",".join, rows), ""]))
    try:
        tracks = cm.read_tracks(file, 1, 1)
    except ValueError as error:
        assert str(error).startswith("any.csv: ") and str(error).endswith(".")
    else:
        assert cm.Tracks.from_frame(tracks.to_frame(), 1).frames.size == tracks.frames.size


def test_the_command_names_its_own_options_for_missing_units(save):
    file = str(save("track,frame,x (px),y (px)\n1,0,0,0\n1,1,1,1\n"))
    output = CliRunner().invoke(app, ["inspect", file]).output
    for words in "frame_interval", "--frame-interval", "pixel_size", "--pixel-size":
        assert words in output
    assert (
        "--pixel-size" not in CliRunner().invoke(app, ["inspect", file, "--pixel-size", "1"]).output
    )


@pytest.mark.parametrize("given", [None, "10 s", "30 s"])
def test_every_third_frame_is_settled_by_the_files_own_times(save, given):
    rows = [f"1,{frame},{10 * frame},{frame},0" for frame in (0, 3, 6, 12)]
    file = save("\n".join(["track,frame,t [s],x [um],y [um]", *rows]))
    tracks = cm.read_tracks(file, given)
    assert (tracks.frames.tolist(), tracks.frame_interval) == ([0, 1, 2, 4], pytest.approx(0.5))
    with pytest.raises(ValueError, match="frame_step=3"):
        cm.read_tracks(file, "20 s")
    with pytest.raises(ValueError, match="Give frame_step=3"):
        cm.read_tracks(file, "20 s", frame_step=2)


def test_a_bare_t_is_a_stamp_only_if_the_interval_matches_it(save):
    file = stamped(save, [0, 20, 40, 60], "")
    assert cm.read_tracks(file, "20 s").frames.tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="frame_step=20"):
        cm.read_tracks(file, "7 s")


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ['"1,050.5"', "2.5", '"2,000"']),
        (";", ["1.050,5", "2,5", "2.000"]),
        (";", ["1\u202f050,5", "2,5", "2 000"]),
        (";", ["1'050.5", "2.5", "2'000"]),
    ],
)
def test_thousands_separators(save, separator, cells):
    rows = [separator.join(["1", str(frame), cell, "0"]) for frame, cell in enumerate(cells)]
    file = save("\n".join([separator.join(["track", "frame", "x", "y"]), *rows]))
    assert cm.read_tracks(file, 1, 1).positions[:, 0].tolist() == [1050.5, 2.5, 2000]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_ids_that_differ_in_one_odd_letter_stay_apart(save, encoding):
    rows = [f"{id},{frame},{frame},0" for id in "¼½" for frame in (0, 1)]
    file = save("\n".join(["track,frame,x,y", *rows]).encode(encoding))
    assert cm.read_tracks(file, 1, 1).ids.tolist() == ["¼", "½"]


def test_columns_are_chosen_by_number_under_a_header_too(save):
    file = save("My cells\ntrack,frame,x [mm],x [mm],y [mm]\n1,0,1,5,0\n1,1,2,6,0\n")
    with pytest.raises(ValueError, match='"x": 3'):
        cm.read_tracks(file, 1)
    for columns in ({"x": 4}, {"track": "1", "frame": "2", "x": "4", "y": "5"}):
        assert cm.read_tracks(file, 1, columns=columns).positions[:, 0].tolist() == [5000, 6000]


def test_a_missing_file_says_where_paths_start():
    with pytest.raises(FileNotFoundError, match="Paths start at"):
        cm.read_tracks("absent.csv")
