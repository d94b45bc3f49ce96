import numpy as np
import pytest

from cellmotility.reports.experiment import read_experiment

GOOD = """\
frame_interval = "30 s"

[[tracks]]
file = "a.csv"

[[tracks]]
file = "b.csv"
field = [
  { from = "1 min", strength = "3 V/cm", direction = "-Y" },
  { from = 2, strength = "100mV/mm", direction = 60 },
  { from = "150 s", strength = "off" },
]
"""


@pytest.fixture
def read(tmp_path):
    for name, first in ("a", 1), ("b", 0), ("late", 5):
        rows = [f"0,{first + k},{k * ord(name[0])},{k * k}" for k in range(8)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["track,frame,x_um,y_um", *rows]))

    def read(text):
        (tmp_path / "run.toml").write_text(text, encoding="utf-8")
        return read_experiment(tmp_path / "run.toml")

    return read


@pytest.mark.parametrize("text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n")])
def test_units_directions_and_time_zero(read, text):
    control, treated = read(text).recordings
    assert control.field.switches == ()
    np.testing.assert_allclose(
        treated.field.switches, [(1, 0, -1.5), (2, 0.25, 0.75**0.5 / 2), (2.5, 0, 0)]
    )
    np.testing.assert_allclose(treated.tracks.times, 0.5 * np.arange(8))


def test_first_frame_sets_time_zero(read):
    recording = read(GOOD.replace('"b.csv"', '"late.csv"\nfirst_frame = 3')).recordings[1]
    assert recording.tracks.frames[0] == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("frame_interval", "frame_intervall", "line 1: .*Did you mean: frame_interval"),
        ('"3 V/cm"', "3", "line 9: Cannot read the strength"),
        ("= 60", '= "left"', "line 10: direction is"),
        (", direction = 60", "", "line 10: direction is"),
        ("from = 2", "from = 0.5", "line 10: Each switch must come after"),
        ('from = "150 s", ', "", "line 11: from is missing"),
        ('"30 s"', '"3 s"', "line 8: .*tracks end at 0.35 min"),
        ('"b.csv"', '"b.csv"\npixel_size = 2', "line 8: .*last file alone"),
        ('"b.csv"', '["b.csv"]', "line 7: file is one name"),
        ("from = 2", "from = 00:02:00", "line 10: Cannot read"),
        ("b.csv", "absent.csv", "line 7: .*absent.csv"),
        ('"b.csv"', '"a.csv"\nfirst_frame = 1', "line 7: .*listed twice"),
        ("b.csv", "late.csv", "line 7: .*first_frame"),
        ('"b.csv"', "b.csv", "line 7"),
        ('frame_interval = "30 s"', "", "line 4: .*frame_interval"),
        ('"30 s"', '"30 parsecs"', "line 1: Cannot read"),
        ("[[tracks]]", "[[track]]", "line 3: .*Did you mean: tracks"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, old, new, message):
    with pytest.raises(ValueError, match=f"run.toml.*{message}"):
        read(GOOD.replace(old, new))


def test_a_baseline_before_time_zero_is_kept(read):
    recording = read(GOOD.replace('"b.csv"', '"b.csv"\nfirst_frame = 2')).recordings[1]
    assert (recording.tracks.frames[0], recording.field.switches[0][0]) == (0, 2)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (r'"C:\Users\b.csv"', "backslash"),
        (r'"data\b.csv"', "backslash"),
        ("“b.csv”", "curly"),
        ('"b.csv"\xa0', "no-break"),
    ],
)
def test_a_slip_of_typing_is_named(read, typed, cause):
    with pytest.raises(ValueError, match=f"line 7: .*{cause}"):
        read(GOOD.replace('"b.csv"', typed))


def test_advice_is_spelt_as_toml_and_first_frame_counts_the_files_frames(read, tmp_path):
    (tmp_path / "s.txt").write_text("".join(f"0 {4 + 2 * k} {k} 1\n" for k in range(8)))
    text = GOOD.replace('"b.csv"', "'.\\s.txt'\nfirst_frame = 2\nKEYS")
    text = text.replace('"a.csv"', '"a.csv"\npixel_size = 1')
    keys = ""
    for advice in ("columns = {track=1, frame=2, x=3, y=4}", "pixel_size = 1", "frame_step = 2"):
        name = advice.split()[0]
        with pytest.raises(ValueError, match=f"written as in {name} = ") as refusal:
            read(text.replace("KEYS", keys))
        assert refusal.value.arguments == (name,)
        keys += advice + "\n"
    assert read(text.replace("KEYS", keys)).recordings[1].tracks.times[:2].tolist() == [0.5, 1]


def test_the_filters_apply_to_every_file(read):
    select = '[select]\ntime_window = ["1 min", "2 min"]\nmin_points = 2\n'
    for recording in read(GOOD + select).recordings:
        assert recording.tracks.times.tolist() == [1, 1.5, 2]
        assert recording.tracks.removed[0].points == 5
    with pytest.raises(ValueError, match="line 15: min_points is a whole number"):
        read(GOOD + select.replace("= 2", '= "two"'))
    with pytest.raises(ValueError, match=r"leave a\.csv no track"):
        read(GOOD + select.replace("= 2", "= 4"))
