import pytest

from cellmotility.tracks.units import length_scale, minutes, time_scale


@pytest.mark.parametrize(
    ("time", "expected"),
    [(3, 3), ("3", 3), ("20 s", 1 / 3), ("1.5H", 90), ("600 ms", 0.01), ("2 days", 2880)],
)
def test_minutes(time, expected):
    assert minutes(time) == pytest.approx(expected)


@pytest.mark.parametrize("time", ["", "fast", "3 m", "3 frames", float("nan"), "1e999 s"])
def test_what_is_no_time_is_refused(time):
    with pytest.raises(ValueError, match="time"):
        minutes(time)


def test_every_spelling_of_a_micrometre():
    signs = ["µm", "μm", "um", "UM", "µM", "㎛", "Âµm", "?m", "\ufffdm", "ï¿½m", "\\u00B5m"]
    for unit in [*signs, "(micron)", "microns", "Mikrometer", "micromètres"]:
        assert length_scale(unit) == 1, unit


def test_other_units():
    assert [length_scale(unit) for unit in ("nm", "mm", "centimetres")] == [1e-3, 1e3, 1e4]
    assert {length_scale(unit) for unit in ("", "pixel", "px", "inch", "m", "µm^2")} == {None}
    assert {time_scale(unit) for unit in ("sec", "Sekunden", "secondes", "s.")} == {1 / 60}
    assert {time_scale(unit) for unit in ("", "frame", "m", "µs")} == {None}
