"""A guard on numba's cache of machine code, for this package's kernels alone.

numba trusts its files, so a damaged one ends in an obscure error or a crash. And two processes that
need the same kernel would both compile it. So a kernel is loaded or compiled under a lock, and its
files have a checksum. If they do not match it, they are deleted and numba compiles the kernel anew.
"""

import glob
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from cellmotility.files import digest, write_text

LONGEST_WAIT_SECONDS = 120
"""No kernel takes so long to compile, so the process that holds its lock must be suspended."""


@cache
def guard_cache() -> None:
    """Put the guard in place. numba has no hook for it, so its method `compile` is wrapped."""
    unguarded = Dispatcher.compile

    @wraps(unguarded)
    def compile(kernel: Dispatcher, signature: Any) -> Any:
        is_ours = str(kernel.py_func.__module__).startswith("cellmotility.")
        if not (is_ours and kernel.stats.cache_path):
            return unguarded(kernel, signature)
        # numba's own lock comes first, as it does when one kernel's compilation needs another.
        with global_compiler_lock, _checked_files(kernel):
            return unguarded(kernel, signature)

    Dispatcher.compile = compile  # type: ignore[method-assign, assignment]


@contextmanager
def _checked_files(kernel: Dispatcher) -> Iterator[None]:
    """Hold a kernel's files, delete them if they are damaged, and then record their checksum."""
    folder = Path(str(kernel.stats.cache_path))
    module = Path(kernel.py_func.__code__.co_filename).stem
    name = f"{module}.{kernel.py_func.__qualname__}".replace("<", "").replace(">", "")
    pattern = f"{glob.escape(name)}-*.nb[ic]"
    record = folder / f"{name}.sha256"
    with ExitStack() as stack:
        lock = FileLock(folder / f"{name}.lock", LONGEST_WAIT_SECONDS, is_singleton=True)
        with suppress(OSError):  # a timeout, or a disk with no locks
            stack.enter_context(lock)
        recorded = record.read_bytes() if record.exists() else b""
        if recorded != digest(folder.glob(pattern)).encode():
            for file in list(folder.glob(pattern)):
                file.unlink(missing_ok=True)
        yield
        checksum = digest(folder.glob(pattern))
        if recorded != checksum.encode():
            write_text(record, checksum)
