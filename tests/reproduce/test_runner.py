import json
import os
import subprocess
import sys
import time

import nbformat
import pandas as pd
import psutil
import pytest
from typer.testing import CliRunner

from cellmotility import paths
from cellmotility.cli import app
from cellmotility.reproduce import data, pairs, runner, schedule
from cellmotility.tracks.datasets import DataUnavailableError

NOTEBOOK = """\
# %% tags=["parameters"]
profile = "quick"
seed = 0
data = "auto"
out = None
divisor = 1

# %%
from pathlib import Path

Path(out, "figures").mkdir(exist_ok=True)
with Path(out, "runs").open("a") as log:
    log.write("x")

# %%
12 // divisor
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A checkout with one small notebook, and measured data."""
    (tmp_path / "notebooks/electrotaxis").mkdir(parents=True)
    (tmp_path / "notebooks/electrotaxis/01_small.py").write_text(NOTEBOOK)
    monkeypatch.setattr(paths, "CHECKOUT", tmp_path)
    monkeypatch.setattr(paths, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(data, "fetch", lambda name: None)
    return tmp_path


def run(*words):
    return CliRunner().invoke(app, ["reproduce", *words])


def unreachable(name):
    raise DataUnavailableError(f"{name} could not be downloaded")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-p", "divisr", "2"], "Did you mean: divisor"),
        (["--only", "smal"], "electrotaxis/01_small"),
        (["--sed", "1"], "expected -p NAME VALUE"),
    ],
)
def test_a_misspelling_is_an_error_before_anything_runs(project, words, message):
    result = run(*words)
    assert result.exit_code == 1
    assert message in result.output
    assert not (project / "build").exists()


def test_a_failure_names_the_notebook_the_cell_and_the_error(project):
    result = run("--profile", "paper", "-p", "divisor", "0")
    assert result.exit_code == 1
    assert all(
        text in result.output
        for text in ("01_small", "cell [4]", "12 // divisor", "ZeroDivisionError")
    )
    assert not (project / "figures").exists()


def test_notebooks_run_at_once_and_a_failure_ends_the_others(project, monkeypatch):
    monkeypatch.setattr(schedule.numba, "get_num_threads", lambda: 2)
    folder = project / "notebooks/electrotaxis"
    opening = f"{NOTEBOOK}\nimport os, time\npid = Path(out, 'pid')\n"
    sleeps = "pid.write_text(str(os.getpid()))\ntime.sleep(99)"
    (folder / "01_small.py").write_text(opening + sleeps)
    waits = "for _ in range(600):\n    time.sleep(0.1)\n    assert not pid.exists()"
    (folder / "02_fails.py").write_text(opening + waits)
    start = time.monotonic()
    result = run()
    assert result.exit_code == 1 and "02_fails failed" in result.output
    assert time.monotonic() - start < 60
    assert not psutil.pid_exists(int((project / "build/pid").read_text()))


def test_only_the_default_paper_run_is_published_and_it_is_not_repeated(project):
    assert run("--profile", "paper", "--seed", "1").exit_code == 0
    assert not (project / "figures").exists()
    for _ in range(2):
        assert run("--profile", "paper", "--only", "small").exit_code == 0
    assert (project / "build/runs").read_text() == "xx"
    assert (project / "figures/manifest.json").exists()
    published = nbformat.read(project / "notebooks/electrotaxis/01_small.ipynb", 4)
    assert len(published.cells) == 3
    assert published.cells[2].outputs[0].data["text/plain"] == "12"
    assert str(project) not in json.dumps(published)


def test_without_the_data_stand_ins_are_announced_and_never_published(project, monkeypatch):
    monkeypatch.setattr(data, "fetch", unreachable)
    refused = run("--data", "measured")
    assert refused.exit_code == 1
    assert "could not be downloaded" in refused.output
    result = run("--profile", "paper")
    assert result.exit_code == 0
    assert "SIMULATED STAND-INS" in result.output
    assert not (project / "figures").exists()


def test_every_paper_notebook_is_found_by_its_short_name():
    assert runner.select(["smc"]) == ["electrotaxis/04_smc"]
    assert len(runner.select(["electrotaxis"])) == 9


def test_a_killed_run_resumes_to_the_same_tables_and_marks_its_stand_ins(tmp_path):
    def start(out):
        settings = [
            "-p",
            "particles",
            "60",
            "-p",
            "final_steps",
            "2",
            "--data",
            "simulated",
            "--out",
            out,
        ]
        command = [
            sys.executable,
            paths.CHECKOUT / "run_all.py",
            "--only",
            "control_validation",
            *settings,
        ]
        return subprocess.Popen(command)

    whole, victim = start(tmp_path / "whole"), start(tmp_path / "resumed")
    while not (finished := list(tmp_path.glob("resumed/cache/fit-*"))):
        assert victim.poll() is None
        time.sleep(0.01)
    for process in [victim, *psutil.Process(victim.pid).children(recursive=True)]:
        process.kill()
    victim.wait()
    kept = finished[0].stat().st_ino
    assert not list(tmp_path.glob("resumed/figures/*/table_s1.csv"))
    assert start(tmp_path / "resumed").wait() == whole.wait() == 0
    assert finished[0].stat().st_ino == kept
    for name in ("electrotaxis/table_s1.csv", "electrotaxis/posteriors.csv", "reproduction.csv"):
        tables = [pd.read_csv(tmp_path / out / "figures" / name) for out in ("whole", "resumed")]
        pd.testing.assert_frame_equal(*tables)
        assert (tables[0].source == "SIMULATED STAND-IN").all()
    assert (tables[0].verdict == "not checked").all()


def test_a_notebook_edited_during_its_run_is_run_again(project):
    source = project / "notebooks/electrotaxis/01_small.py"
    source.write_text(f"{NOTEBOOK}\n_ = Path({str(source)!r}).write_text({NOTEBOOK!r})\n")
    assert run().exit_code == run().exit_code == 0
    assert (project / "build/runs").read_text() == "xx"


def test_notebooks_run_in_our_own_interpreter_and_into_a_folder_with_braces(project, monkeypatch):
    other = project / "jupyter/kernels/python3"
    other.mkdir(parents=True)
    kernel = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    (other / "kernel.json").write_text(json.dumps(kernel))
    monkeypatch.setenv("JUPYTER_PATH", str(project / "jupyter"))
    source = project / "notebooks/electrotaxis/01_small.py"
    source.write_text(f"{NOTEBOOK}\nimport sys\nprint(sys.executable, end='')\n")
    result = run("--out", str(project / "run{a}"))
    assert result.exit_code == 0, result.output
    executed = nbformat.read(project / "run{a}/notebooks/electrotaxis/01_small.ipynb", 4)
    assert executed.cells[-1].outputs[0].text == sys.executable


def test_a_refresh_keeps_edits_that_were_saved_without_their_script(project):
    script = project / "notebooks/electrotaxis/01_small.py"
    notebook = script.with_suffix(".ipynb")
    pairs.write_notebook(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("mine")]), notebook
    )
    os.utime(script, (0, 0))
    assert "has edits that its script lacks" in run("--profile", "paper").output
    assert pairs.cell_sources(notebook) == [("code", "mine")]
    os.utime(script)  # now it is the script that was edited last
    run("--profile", "paper")
    assert pairs.cell_sources(notebook) == pairs.cell_sources(script)
