"""What the benchmarks share. Each `bench_*.py` has a generator `rows()` of `Row`.

One with `COLUMNS` of its own gives rows of text.
"""

import math
import os
import subprocess
import time
import tracemalloc
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numba
import psutil
from threadpoolctl import threadpool_limits


class Row(NamedTuple):
    """`ratio` is the peer's time over ours, unless `against` says otherwise."""

    work: str
    seconds: float
    against: str = ""
    ratio: float = math.nan
    target: str = ""

    def cells(self):
        ratio = "" if math.isnan(self.ratio) else f"{float(f'{self.ratio:.3g}'):g}"
        return self.work, duration(self.seconds), self.against, ratio, self.target


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def peak_memory(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def launch(*command, compiled, patience=math.inf):
    """Seconds, output, and the peak MiB of a command and its children together.

    numba's machine code is kept in the folder `compiled`, and Python's bytecode beside it.
    A command that takes over `patience` seconds is stopped, and has no output.
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(compiled)}
    environment |= {
        "PYTHONPYCACHEPREFIX": str(compiled.parent / "python"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    start, peak, pipe = time.perf_counter(), 0, subprocess.PIPE
    process = psutil.Popen(
        list(map(str, command)), env=environment, stdout=pipe, stderr=pipe, text=True
    )
    while True:
        try:
            output, errors = process.communicate(timeout=0.25)
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            if time.perf_counter() - start > patience:
                process.kill()
                return patience, None, peak / 2**20
    assert process.returncode == 0, errors
    return time.perf_counter() - start, output, peak / 2**20


def seconds(function, budget=1.0):
    """The least wall time of a call, over as many calls as fit the budget, after one to warm up."""
    function()
    times = []
    while sum(times) < budget and len(times) < 1000:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def in_turns(*functions, budget=1.0):
    """`seconds` of each, in three turns, so that a busy spell of the machine favours none."""
    turns = [[seconds(function, budget / 3) for function in functions] for _ in range(3)]
    return map(min, zip(*turns, strict=True))


@contextmanager
def cores(count):
    before = numba.get_num_threads()
    numba.set_num_threads(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        numba.set_num_threads(before)


def race(work, ours, peer_name, peer, target=""):
    """Both on one core, side by side."""
    with cores(1):
        our_time, peer_time = in_turns(ours, peer)
    return Row(work, our_time, peer_name, peer_time / our_time, target)
