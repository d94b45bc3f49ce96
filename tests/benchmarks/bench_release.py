"""What a user waits for, beside an earlier release, on the measured data.

`CELLMOTILITY_EARLIER` names a checkout of that release, after `uv sync` there. Without it,
only this release is timed. `uv run tests/benchmarks/bench_release.py ROW...` times some rows alone:
`first`, `report`, `compare`, `quick`, or `paper`, which is so long that it runs only when named.
"""

import math
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from harness import Row, duration, launch

from cellmotility.tracks.datasets import fetch

TARGET = "2"
USUAL = ("first", "report", "compare", "quick")
T_CELLS = ["no_attraction", "positive_attraction"]


class Installation:
    """A release's command, with no bytecode, machine code or cache of fonts at first."""

    def __init__(self, command, folder):
        self.command = command
        self.folder = folder
        self.is_new = True
        self.patience = math.inf
        folder.mkdir()

    def run(self, *words):
        """The seconds that the command takes, into a new folder. Its peak MiB are kept."""
        out = tempfile.mkdtemp(dir=self.folder)
        self.is_new = False
        with mock.patch.dict(os.environ, MPLCONFIGDIR=str(self.folder / "matplotlib")):
            options = {"compiled": self.folder / "numba", "patience": self.patience}
            seconds, _, self.memory = launch(self.command, *words, "--out", out, **options)
        return seconds

    def report(self, name):
        return self.run("report", fetch(f"t_cells/{name}"), "--frame-interval", "20 s")


def first(installation):
    """a new installation's first `report`, 857 T cells"""
    return installation.report("no_attraction")


def report(installation):
    """a later `report`, on the other T cells"""
    return installation.report("positive_attraction")


def compare(installation):
    """a later `compare`, of both sets of T cells"""
    lines = [f"{fetch(f't_cells/{name}')},{name},1,20 s" for name in T_CELLS]
    sheet = installation.folder / "sheet.csv"
    sheet.write_text("\n".join(["file,condition,replicate,frame_interval", *lines]))
    return installation.run("compare", sheet)


def quick(installation):
    """the quick run from cold"""
    new = Installation(installation.command, installation.folder / "quick")
    return new.run("reproduce", "--data", "measured")


def paper(installation):
    """the paper profile from cold"""
    new = Installation(installation.command, installation.folder / "paper")
    return new.run("reproduce", "--data", "measured", "--profile", "paper")


WORK = {work.__name__: work for work in (first, report, compare, quick, paper)}


def installations(scratch):
    """This release's, and then the earlier one's if there is one."""
    commands = {"now": Path(sys.executable).with_name("cellmotility")}
    if earlier := os.environ.get("CELLMOTILITY_EARLIER"):
        commands["earlier"] = Path(earlier, ".venv/bin/cellmotility")
    return [Installation(each, Path(scratch, name)) for name, each in commands.items()]


def rows(names=USUAL):
    with tempfile.TemporaryDirectory() as scratch:
        releases = installations(scratch)
        for work in (work for name, work in WORK.items() if name in names):
            for installation in releases:
                if work in (report, compare) and installation.is_new:
                    first(installation)
            now, *before = map(work, releases)
            if before:
                against = f"the earlier release, in {duration(before[0])}"
                yield Row(work.__doc__, now, against, before[0] / now, TARGET)
            else:
                yield Row(work.__doc__, now)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(WORK):
        sys.exit(f"No row is called {unknown.pop()}. There are: {', '.join(WORK)}.")
    for row in rows(sys.argv[1:] or USUAL):
        print(f"| {' | '.join(row.cells())} |", flush=True)
