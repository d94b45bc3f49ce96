"""What the benchmarks share. Each `bench_*.py` has a generator `rows()` of `Row`."""

import math
import time
from contextlib import contextmanager
from typing import NamedTuple

import numba
from threadpoolctl import threadpool_limits


class Row(NamedTuple):
    """`ratio` is the peer's time over ours, unless `against` says otherwise."""

    work: str
    seconds: float
    against: str = ""
    ratio: float = math.nan
    target: str = ""


def seconds(function, budget=1.0):
    """The least wall time of a call, over as many calls as fit the budget, after one to warm up."""
    function()
    times = []
    while sum(times) < budget and len(times) < 1000:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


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
        our_time, peer_time = seconds(ours), seconds(peer)
    return Row(work, our_time, peer_name, peer_time / our_time, target)
