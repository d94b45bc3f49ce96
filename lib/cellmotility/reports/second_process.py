"""A second process, which runs a report's sections from the last while the command runs the first.

Drawing and compiling hold Python's lock, so threads could not share that work. The two processes
go on until they meet, which divides any input evenly. The report is the same with or without it.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from cellmotility.live import OBJECTS_PER_COLLECTION

if TYPE_CHECKING:
    from cellmotility.reports.parts import Part
    from cellmotility.reports.report import Report

FIRST_IMPORTS = ("numba", "scipy.special", "scipy.spatial", "fontTools.subset")
"""The command starts on others. So on a new installation, the two share the making of bytecode."""
SEABORNS_EXTRAS = ("scipy.stats", "scipy.cluster", "statsmodels", "ipywidgets")
"""seaborn imports these if it can. No report needs them, and they take a third of all imports."""


class SecondProcess:
    """The command's end of the pipe to the second process."""

    def __init__(self, pipe: Connection, waiter: ThreadPoolExecutor) -> None:
        self._pipe = pipe
        self._waiter = waiter

    def offer(self, report: "Report", sections: Sequence[str]) -> "dict[str, Future[Part | None]]":
        """Queue the sections in this order. Cancel a section's future to take it back.

        A part is None if its section failed there. The caller then runs it, and meets its error.
        """
        self._waiter.submit(self._pipe.send_bytes, pickle.dumps(report))
        return {name: self._waiter.submit(self._ask_for, name) for name in sections}

    def _ask_for(self, section: str) -> "Part | None":
        try:
            self._pipe.send(section)
            return self._pipe.recv()
        except (EOFError, OSError):  # the process has ended
            return None


@contextmanager
def second_process(module: str) -> Iterator[SecondProcess | None]:
    """Start a process that imports a report's `module` meanwhile. On one core there is none."""
    if _cores() == 1:
        _import_bare_seaborn()
        yield None
        return
    context = multiprocessing.get_context("spawn")  # the one way that every system has
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, module), daemon=True)
    process.start()
    theirs.close()
    with ours, ThreadPoolExecutor(1) as waiter:
        try:
            _import_bare_seaborn()
            yield SecondProcess(ours, waiter)
        finally:
            process.kill()
            process.join()


def _cores() -> int:
    """How many cores numba will use. Importing it to ask would delay the second process."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("NUMBA_NUM_THREADS") or allowed or 1)


def _import_bare_seaborn() -> None:
    """Import seaborn as if its extras were not installed. Anything else can still import them."""
    hidden = [name for name in SEABORNS_EXTRAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("seaborn")
    finally:
        for name in hidden:
            del sys.modules[name]


def _serve(pipe: Connection, module: str) -> None:
    """Receive a report, and then return the part of each section that is asked for."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command hears it too, and ends us
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    for name in FIRST_IMPORTS:
        import_module(name)
    _import_bare_seaborn()
    import_module(module)
    import matplotlib
    from tqdm import tqdm

    matplotlib.use("Agg")
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a kill would leak
    with suppress(Exception):  # the command runs a failed section again, and reports its error
        report = pickle.loads(pipe.recv_bytes())
        while True:
            section = pipe.recv()
            getattr(report, section)()
            pipe.send(report.parts[section])


def _end_with_the_command() -> None:
    """A command that is killed cannot end this process, so we watch for that."""
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
