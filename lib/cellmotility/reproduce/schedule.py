"""Running several notebooks at once.

Much of a notebook's time goes on importing, compiling and drawing, which use one core. Notebooks
share only cached results and machine code. Both are made under a lock, so any order will do.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait

import numba

from cellmotility.live import say
from cellmotility.reproduce.notebooks import OwnKernel

MOST_AT_ONCE = 4
"""More would gain little, and each has its own copy of the libraries and data in memory."""
KILL_AGAIN_SECONDS = 0.2


def run_all(names: Sequence[str], run: Callable[[str], None]) -> None:
    """Call `run` for each notebook. A failure or an interrupt ends those that are running too."""
    waiting = deque(names)
    numbers = iter(range(1, len(names) + 1))

    def work(take: Callable[[], str]) -> None:
        while True:
            try:
                name = take()
            except IndexError:  # none is left
                return
            start = time.perf_counter()
            say(f"        {name} ...")
            run(name)
            count = f"[{next(numbers)}/{len(names)}]"
            say(f"{count:7} {name} done in {time.perf_counter() - start:.1f} s")

    # Neighbours in the list often wait for the same kernel or fit. So one worker starts at the
    # other end, with the other paper, and keeps the cores busy.
    cores = numba.get_num_threads()
    ends = [waiting.popleft]
    if cores > 1:
        ends += [waiting.pop] + [waiting.popleft] * (min(cores + 1, MOST_AT_ONCE) - 2)
    with ThreadPoolExecutor(len(ends)) as pool:
        workers = [pool.submit(work, take) for take in ends]
        try:
            for worker in as_completed(workers):
                worker.result()
        finally:
            waiting.clear()
            while wait(workers, KILL_AGAIN_SECONDS).not_done:  # a kernel may be only starting
                OwnKernel.kill_all()
