import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from cellmotility import Tracks, paths
from cellmotility.models.electrotaxis import Parameters, simulate
from cellmotility.reproduce.cache import Cache
from cellmotility.statistics.steps import step_length_densities

CELL = Parameters(1, 0.1, 0.1)


def test_the_key_holds_the_settings_the_seed_and_the_data(tmp_path):
    cached = Cache(tmp_path)
    tracks = cached(simulate, CELL).tracks
    cached(simulate, CELL, seed=0)
    assert len(list(tmp_path.glob("*.pickle"))) == 1
    cached(simulate, CELL, seed=1)
    cached(simulate, CELL, cells=2)
    cached(step_length_densities, tracks)
    cached(step_length_densities, Tracks.from_array([tracks.positions * (1 + 1e-12)], 5))
    assert len(list(tmp_path.glob("*.pickle"))) == 5


def test_a_stored_result_is_not_computed_again(tmp_path):
    jobs = [partial(simulate, CELL, seed=seed) for seed in (0, 1)]
    Cache(tmp_path)(simulate, CELL, seed=1)
    (entry,) = tmp_path.glob("*.pickle")
    written = entry.stat().st_ino
    for job, result in zip(jobs, Cache(tmp_path).all(jobs, "runs"), strict=True):
        np.testing.assert_array_equal(result.polarity, job().polarity)
    assert entry.stat().st_ino == written


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:900] + b"x" * 8 + b[908:]]
)
def test_a_damaged_entry_is_recomputed(tmp_path, damage):
    expected = Cache(tmp_path)(simulate, CELL)
    (entry,) = tmp_path.glob("*.pickle")
    entry.write_bytes(damage(entry.read_bytes()))
    result = Cache(tmp_path)(simulate, CELL)
    assert result.to_frame().equals(expected.to_frame())


def test_a_changed_kernel_changes_the_key_and_a_changed_plot_does_not(tmp_path):
    package = tmp_path / "lib/cellmotility"
    shutil.copytree(paths.PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    script = (
        "import pathlib; from cellmotility.reproduce.cache import Cache;"
        "from cellmotility.tracks.units import minutes; Cache(pathlib.Path('cache'))(minutes, 3)"
    )
    counts = []
    for changed in ("py.typed", "plots/style.py", "models/electrotaxis/kernel.py"):
        with (package / changed).open("a") as file:
            file.write("CHANGED = 1\n")
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
        counts.append(len(list(tmp_path.glob("cache/*.pickle"))))
    assert counts == [1, 1, 2]


def test_a_function_whose_source_is_not_in_the_key_is_refused(tmp_path):
    with pytest.raises(ValueError, match="can be cached"):
        Cache(tmp_path)(lambda: 1)


def test_notebooks_that_need_one_result_at_once_compute_it_once(tmp_path):
    calls = []

    def slow(number):
        calls.append(number)
        time.sleep(0.1)
        return number

    slow.__module__ = "cellmotility.statistics"
    slow.__qualname__ = "slow"
    jobs = [partial(slow, 1), partial(slow, 2)]
    with ThreadPoolExecutor(3) as pool:
        one = pool.submit(Cache(tmp_path), slow, 1)
        both = [pool.submit(Cache(tmp_path).all, each, "") for each in (jobs, jobs[::-1])]
    assert [one.result(), *(each.result() for each in both)] == [1, [1, 2], [2, 1]]
    assert sorted(calls) == [1, 2]
