"""Spreading work over cores and machines. No result depends on how it was spread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

import joblib
import numba
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Item = TypeVar("Item")
Value = TypeVar("Value")
_IN_JOB = ContextVar("in_job", default=False)  # one bar counts the jobs; their own stay silent


def progress(items: Iterable[Any] | None, label: str | None, total: int | None = None) -> tqdm:
    """A text progress bar, shown once the work has taken two seconds. No label, no bar."""
    silent = label is None or _IN_JOB.get()
    return tqdm(items, desc=label, total=total, disable=silent, delay=2, leave=False)


def map_threads(
    function: Callable[[Item], Value], items: Sequence[Item], label: str | None = None
) -> list[Value]:
    """`[function(item) for item in items]` on `numba.get_num_threads()` threads.

    It pays for kernels compiled with `nogil=True`. A call from inside another runs on one thread.
    """
    threads = min(numba.get_num_threads(), len(items))
    if threads <= 1:
        return [function(item) for item in progress(items, label)]
    pool = ThreadPoolExecutor(threads, initializer=numba.set_num_threads, initargs=(1,))
    try:
        return list(progress(pool.map(function, items), label, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)  # so that an interrupt does not wait for the queue


def shares(nanoseconds: np.ndarray) -> list[slice]:
    """Runs of items that each take a few milliseconds, whatever the number of threads."""
    starts = np.flatnonzero(np.diff(np.cumsum(nanoseconds) // 5e6, prepend=-1))
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(nanoseconds)], strict=True)]


def run_jobs(
    jobs: Sequence[Callable[[], Value]], client: Any = None, label: str | None = None
) -> Iterator[tuple[int, Value]]:
    """Each job's position and value, as it finishes: on local cores, or on a Dask `client`."""
    if client is None and len(jobs) == 1:  # alone, it shows its own progress
        yield 0, jobs[0]()
        return
    cores = numba.get_num_threads()  # jobs spend their time in kernels, so threads serve
    where, each = {"backend": "threading", "n_jobs": cores}, max(cores // max(len(jobs), 1), 1)
    if client:
        where, each = {"backend": "dask", "client": client, "n_jobs": -1}, 1
    with joblib.parallel_config(**where), threadpool_limits(1):
        # Arguments ride inside the call: Dask would scatter them, and lose them with a worker.
        calls = (joblib.delayed(partial(_run, each, *pair))() for pair in enumerate(jobs))
        finished = joblib.Parallel(batch_size=1, return_as="generator_unordered")(calls)
        yield from progress(finished, label, len(jobs))


def _run(cores: int, position: int, job: Callable[[], Value]) -> tuple[int, Value]:
    threads, token = numba.get_num_threads(), _IN_JOB.set(True)
    numba.set_num_threads(cores)
    try:
        with threadpool_limits(1):
            return position, job()
    finally:
        numba.set_num_threads(threads)
        _IN_JOB.reset(token)


def dask_client(scheduler: str | None) -> AbstractContextManager[Any]:
    """A connection to the scheduler at an address, or to none."""
    if scheduler is None:
        return nullcontext()
    if find_spec("distributed") is None:
        raise ValueError("A scheduler needs Dask: install cellmotility with its extra [cluster].")
    from distributed import Client

    return Client(scheduler, timeout=10)
