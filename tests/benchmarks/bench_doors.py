"""What a user waits for: imports, notebooks and commands, each in a new process."""

import re
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from bench_functions import ragged
from harness import Row, launch

import cellmotility as cm
from cellmotility import paths

COMMAND = Path(sys.executable).with_name("cellmotility")
EXPERIMENT = """
[[tracks]]
file = "control.csv"
[[tracks]]
file = "field.csv"
field = [{ from = "30 min", strength = "150 mV/mm", direction = "+y" }]
"""


def row(work, outcome, target="", tenth=None):
    seconds, _, memory = outcome
    against = f"{memory:.0f} MiB at most" + "; over a tenth of the tracks" * bool(tenth)
    return Row(work, seconds, against, seconds / tenth[0] if tenth else np.nan, target)


def notebook_rows(output):
    for name, seconds in re.findall(r"(\S+) done in ([\d.]+) s", output):
        yield Row(f"… `{name}`", float(seconds))


def write_inputs(folder, count):
    """Simulated tracks: in one file, in ten with a sample sheet, and in a field."""
    folder.mkdir()
    tracks, lines = ragged(count, 60), ["file,condition,replicate"]
    tracks.to_csv(folder / "all.csv")
    for mouse in range(10):
        tracks[mouse::10].to_csv(folder / f"{mouse}.csv")
        lines.append(f"{mouse}.csv,{mouse % 2},{mouse}")
    (folder / "sheet.csv").write_text("\n".join(lines))
    model = cm.electrotaxis
    cell = model.Parameters(1.2, 0.2, 0.07, gamma1=0.1, gamma4=0.9)
    for seed, (name, field) in enumerate([("control", {}), ("field", {30: (0, 0.75)})]):
        protocol = model.Protocol(model.Field.of(field), 40, 3, settled=True)
        model.simulate(cell, protocol, count // 10, seed=seed).tracks.to_csv(folder / f"{name}.csv")
    (folder / "experiment.toml").write_text(EXPERIMENT)


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = partial(launch, COMMAND, compiled=folder / "numba")
        quick = partial(run, "reproduce", "--data", "measured", "--out", folder / "build")
        yield row("the quick run from cold, compilation included", cold := quick(), "180 s")
        yield from notebook_rows(cold[1])
        yield row("the quick run again, with nothing changed", quick(), "20 s")
        imported = launch(sys.executable, "-c", "import cellmotility", compiled=folder / "numba")
        yield Row("`import cellmotility`", imported[0], target="1 s")
        yield Row("`cellmotility --help`", run("--help")[0], target="0.5 s")
        yield Row("`cellmotility notebooks`", run("notebooks", folder / "notebooks")[0])
        yield Row("`cellmotility fetch`, from local files", run("fetch", folder / "data")[0])

        examples = shutil.copytree(paths.CHECKOUT / "examples", folder / "examples")
        for name in "corneal", "hl60":
            done = run("electrotaxis", examples / f"{name}.toml", "--out", folder / name)
            yield row(f"`cellmotility electrotaxis`, measured {name} cells", done, "180 s")

        small = {}
        for count in 500, 5000:
            write_inputs(own := folder / str(count), count)
            progenitors = ["reproduce", "--only", "progenitors", "-p", "tracks_file"]
            for work, tracks, words in [
                ("`cellmotility inspect`", count, ["inspect", own / "all.csv"]),
                ("`cellmotility report`", count, ["report", own / "all.csv"]),
                ("`cellmotility compare`", count, ["compare", own / "sheet.csv"]),
                (
                    "`cellmotility electrotaxis`",
                    count // 5,
                    ["electrotaxis", own / "experiment.toml"],
                ),
                ("the six progenitor notebooks", count, [*progenitors, own / "all.csv"]),
            ]:
                done = run(*words, *["--out", own / words[0]] * (words[0] != "inspect"))
                target = "at most 12" * (work in small)
                yield row(f"{work}, {tracks} tracks", done, target, small.get(work))
                small[work] = done
