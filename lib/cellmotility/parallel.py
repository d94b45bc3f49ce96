"""Spreading work over cores and machines. No result depends on how it was spread."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
from tqdm import tqdm

Item = TypeVar("Item")
Value = TypeVar("Value")


def progress(items: Iterable[Any] | None, label: str | None, total: int | None = None) -> tqdm:
    """A text progress bar, shown once the work has taken two seconds. No label, no bar."""
    return tqdm(items, desc=label, total=total, disable=label is None, delay=2, leave=False)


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
