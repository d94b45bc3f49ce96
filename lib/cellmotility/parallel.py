"""Spreading work over cores and machines. No result depends on how it was spread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from threading import Event
from typing import Any, TypeVar

import numba
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from cellmotility import live

PROGRESS_DELAY_SECONDS = 2
SHARE_NANOSECONDS = 5e6
"""Long enough to repay handing it to a thread, and short enough to keep all threads busy."""
CONNECT_SECONDS = 10

Item = TypeVar("Item")
Value = TypeVar("Value")
_JOB: ContextVar[Event | None] = ContextVar("job", default=None)
"""Inside one of `run_jobs`, the signal to give up."""


def progress(items: Iterable[Any] | None, label: str | None, total: int | None = None) -> tqdm:
    """Return a progress bar, which shows if it has a label and the work takes a while."""
    is_inside_a_job = _JOB.get() is not None  # then one bar counts the jobs
    return tqdm(
        items,
        desc=label,
        total=total,
        disable=label is None or is_inside_a_job,
        delay=PROGRESS_DELAY_SECONDS,
        leave=False,
        file=live.StatusLine() if live.running_cell() else None,
    )


def map_threads(
    function: Callable[[Item], Value], items: Sequence[Item], label: str | None = None
) -> list[Value]:
    """Return `[function(item) for item in items]` on `numba.get_num_threads()` threads.

    It pays for kernels compiled with `nogil=True`. A call from inside another runs on one thread.
    """
    threads = min(numba.get_num_threads(), len(items))
    stop = _JOB.get()

    def unless_stopped(item: Item) -> Value:
        if stop and stop.is_set():
            raise CancelledError
        return function(item)

    if threads <= 1:
        shown = progress(items, label) if label else items  # even a hidden bar takes 30 µs
        return [unless_stopped(item) for item in shown]
    pool = ThreadPoolExecutor(threads, initializer=numba.set_num_threads, initargs=(1,))
    try:
        return list(progress(pool.map(unless_stopped, items), label, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)  # so that an interrupt does not wait for the queue


def draw_seeds(count: int, seed: int | np.random.Generator) -> np.ndarray:
    """Return a seed for each simulation, so that none depends on which thread runs it."""
    return np.random.default_rng(seed).bit_generator.random_raw(count)


def shares(nanoseconds: np.ndarray) -> list[slice]:
    """Cut items with these costs into runs of a few milliseconds, whatever the thread count."""
    share_of_item = np.cumsum(nanoseconds) // SHARE_NANOSECONDS
    starts = np.flatnonzero(np.diff(share_of_item, prepend=-1))
    return [slice(start, end) for start, end in pairwise([*starts, len(nanoseconds)])]


def run_jobs(
    jobs: Sequence[Callable[[], Value]], client: Any = None, label: str | None = None
) -> Iterator[tuple[int, Value]]:
    """Yield each job's position and value as it finishes, on local cores or a Dask `client`.

    Local jobs are threads, since they spend their time in kernels.
    """
    if client is None and len(jobs) == 1:  # alone, it shows its own progress
        yield 0, jobs[0]()
        return
    stop = Event()
    if client:
        pool = client.get_executor(pure=False)
        run = partial(_run, 1, None)  # a signal cannot be sent to another machine
    else:
        cores = numba.get_num_threads()
        pool = ThreadPoolExecutor(cores)
        cores_per_job = cores // max(len(jobs), 1)
        run = partial(_run, cores_per_job, stop)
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
    """Connect to the Dask scheduler at an address. With no address, the client is None."""
    if scheduler is None:
        return nullcontext()
    if find_spec("distributed") is None:
        raise ValueError("A scheduler needs Dask: install cellmotility with its extra [cluster].")
    from distributed import Client

    return Client(scheduler, timeout=CONNECT_SECONDS)
