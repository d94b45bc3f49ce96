"""The paper profile, from an empty cache."""

import tempfile
from pathlib import Path

from bench_doors import COMMAND, row
from harness import launch


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        words = ["reproduce", "--profile", "paper", "--data", "measured", "--out", scratch]
        done = launch(COMMAND, *words, compiled=Path(scratch) / "numba")
        yield row("the paper profile from cold, compilation included", done, "1800 s")
