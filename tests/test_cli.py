"""The commands' options, and the advice that their errors give."""

import pytest
import typer
from typer.testing import CliRunner

from cellmotility.cli import app, plain_errors

UNITS = ["--frame-interval", "1 min", "--pixel-size", "1"]


def command(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


def table(path, header, frames):
    rows = [f"{track},{frame},{frame * track},{frame % 7}" for track in (1, 2) for frame in frames]
    path.write_text("\n".join([*header, *rows]))
    return path


@pytest.mark.parametrize("name", ["inspect", "report"])
def test_an_error_names_the_option_that_settles_it(tmp_path, name):
    file = table(tmp_path / "thinned.csv", ["track,frame,x,y"], range(0, 50, 5))
    out = ["--out", tmp_path / "out"] if name == "report" else []
    refused = command(name, file, *UNITS, *out)
    assert refused.exit_code == 1
    assert "frame_step is --frame-step N" in refused.output
    assert not (tmp_path / "out").exists()


def test_frame_step_says_how_many_frames_make_an_interval(tmp_path):
    thinned = table(tmp_path / "thinned.csv", ["track,frame,x,y"], range(0, 50, 5))
    result = command("inspect", thinned, *UNITS, "--frame-step", 5)
    assert result.exit_code == 0, result.output
    assert "9 min" in result.output


def test_columns_are_given_by_number(tmp_path):
    file = table(tmp_path / "bare.csv", [], range(10))
    assert "--column ROLE=NUMBER" in command("inspect", file, *UNITS).output
    columns = [f"--column={role}={n}" for n, role in enumerate(["track", "frame", "x", "y"], 1)]
    result = command("inspect", file, *UNITS, *columns)
    assert result.exit_code == 0, result.output
    assert "Give each role once" in command("inspect", file, *columns, "--column=x=4").output


def test_a_hint_does_not_come_from_the_words_of_a_message(capsys):
    with pytest.raises(typer.Exit), plain_errors("pixel_size"):
        raise ValueError("There is no file pixel_size=2.csv.")
    assert capsys.readouterr().err == "Error: There is no file pixel_size=2.csv.\n"
