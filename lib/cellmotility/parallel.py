"""Spreading work over cores and machines. No result depends on how it was spread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import partial
from importlib.util import find_spec
from threading import Event
from typing import Any, TypeVar

import numba
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Item = TypeVar("Item")
Value = TypeVar("Value")
_JOB: ContextVar[Event | None] = ContextVar("job", default=None)
"""Inside one of `run_jobs`, the signal to give up."""


def progress(items: Iterable[Any] | None, label: str | None, total: int | None = None) -> tqdm:
    """A text progress bar, shown once the work has taken two seconds. No label, no bar."""
    silent = label is None or _JOB.get() is not None  # one bar counts the jobs
    return tqdm(items, desc=label, total=total, disable=silent, delay=2, leave=False)


def map_threads(
    function: Callable[[Item], Value], items: Sequence[Item], label: str | None = None
) -> list[Value]:
    """`[function(item) for item in items]` on `numba.get_num_threads()` threads.

    It pays for kernels compiled with `nogil=True`. A call from inside another runs on one thread.
    """
    threads, stop = min(numba.get_num_threads(), len(items)), _JOB.get()

    def unless_stopped(item: Item) -> Value:
        if stop and stop.is_set():
            raise CancelledError
        return function(item)

    if threads <= 1:
        return [unless_stopped(item) for item in progress(items, label)]
    pool = ThreadPoolExecutor(threads, initializer=numba.set_num_threads, initargs=(1,))
    try:
        return list(progress(pool.map(unless_stopped, items), label, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)  # so that an interrupt does not wait for the queue


def draw_seeds(count: int, seed: int | np.random.Generator) -> np.ndarray:
    """A seed for each of some simulations, so that none depends on which thread runs it."""
    return np.random.default_rng(seed).bit_generator.random_raw(count)


def shares(nanoseconds: np.ndarray) -> list[slice]:
    """Runs of items that each take a few milliseconds, whatever the number of threads."""
    starts = np.flatnonzero(np.diff(np.cumsum(nanoseconds) // 5e6, prepend=-1))
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(nanoseconds)], strict=True)]


def run_jobs(
    jobs: Sequence[Callable[[], Value]], client: Any = None, label: str | None = None
) -> Iterator[tuple[int, Value]]:
    """Each job's position and value, as it finishes: on local cores, or on a Dask `client`.

    Local jobs are threads, since they spend their time in kernels.
    """
    if client is None and len(jobs) == 1:  # alone, it shows its own progress
        yield 0, jobs[0]()
        return
    cores, stop = numba.get_num_threads(), Event()
    run = partial(_run, 1, None) if client else partial(_run, cores // max(len(jobs), 1), stop)
    pool = client.get_executor(pure=False) if client else ThreadPoolExecutor(cores)
    with threadpool_limits(1), pool:
        futures = {pool.submit(partial(run, job)): position for position, job in enumerate(jobs)}
        try:
            for future in progress(as_completed(futures), label, len(jobs)):
                yield futures[future], future.result()
        finally:  # after an interrupt or an error, the rest must not run on unseen
            stop.set()
            for future in futures:
                future.cancel()


def _run(cores: int, stop: Event | None, job: Callable[[], Value]) -> Value:
    numba.set_num_threads(max(cores, 1))
    token = _JOB.set(stop or Event())
    try:
        with threadpool_limits(1):
            return job()
    finally:
        _JOB.reset(token)


def dask_client(scheduler: str | None) -> AbstractContextManager[Any]:
    """A connection to the scheduler at an address, or to none."""
    if scheduler is None:
        return nullcontext()
    if find_spec("distributed") is None:
        raise ValueError("A scheduler needs Dask: install cellmotility with its extra [cluster].")
    from distributed import Client

    return Client(scheduler, timeout=10)
