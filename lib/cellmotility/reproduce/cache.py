"""The result cache. The key is the function, its arguments and the source that computes them."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import joblib
from filelock import FileLock

from cellmotility import paths
from cellmotility.files import digest, write_bytes
from cellmotility.parallel import dask_client, run_jobs

Value = TypeVar("Value")
FORMAT = 1
CHECKSUM_BYTES = hashlib.sha256().digest_size
_PRESENTING = ("plots", "reproduce", "reports", "cli.py", "bundled")


@cache
def versions() -> dict[str, str]:
    """Return the versions of the libraries that can change a number or a figure."""
    names = ["cellmotility", "numpy", "scipy", "numba", "pandas", "matplotlib", "seaborn"]
    return {name: version(name) for name in names}


# Every module that computes: plots, runs and reports only present results. It is taken on import,
# since in a long-lived kernel the files may change after their code was loaded.
COMPUTING_SOURCE = digest(
    file
    for file in paths.PACKAGE.rglob("*.py")
    if file.relative_to(paths.PACKAGE).parts[0] not in _PRESENTING
)


@dataclass(frozen=True)
class Cache:
    """`cache(function, *args)` is `function(*args)`, computed once and kept in `folder`."""

    folder: Path
    scheduler: str | None = None

    def __call__(self, function: Callable[..., Value], *args: Any, **kwargs: Any) -> Value:
        job = partial(function, *args, **kwargs)
        entry = self._entry(job)
        with self._holding([entry]):
            stored = _read(entry)
            return pickle.loads(stored) if stored else _write(entry, job())

    def all(self, jobs: Sequence[partial[Value]], label: str) -> list[Value]:
        """Make independent calls, on every core or on the `scheduler`. Each is kept as it ends."""
        entries = [self._entry(job) for job in jobs]
        with self._holding(entries):
            return self._fill(entries, jobs, label)

    @contextmanager
    def _holding(self, entries: Sequence[Path]) -> Iterator[None]:
        """Wait for any other notebook that is computing these entries, and then keep others out."""
        with ExitStack() as locks:
            for entry in sorted(set(entries)):  # in one order, so that no two wait for each other
                if not entry.exists():
                    locks.enter_context(FileLock(self.folder / "locks" / entry.stem))
            yield

    def _fill(self, entries: list[Path], jobs: Sequence[partial[Value]], label: str) -> list[Value]:
        values = {}
        missing = []
        for number, entry in enumerate(entries):
            stored = _read(entry)
            if stored:
                values[number] = pickle.loads(stored)
            else:
                missing.append(number)
        if missing:
            to_run = [jobs[number] for number in missing]
            with dask_client(self.scheduler) as client:
                for position, value in run_jobs(to_run, client, label):
                    number = missing[position]
                    values[number] = _write(entries[number], value)
        return [values[number] for number in range(len(jobs))]

    def _entry(self, job: partial) -> Path:
        function = job.func
        package, _, module = function.__module__.partition(".")
        is_lambda_or_closure = "<" in function.__qualname__
        if package != "cellmotility" or module.startswith(_PRESENTING) or is_lambda_or_closure:
            raise ValueError(
                f"Only the library's computations can be cached, not {function.__qualname__}: "
                "the key could not tell when it changes."
            )
        call = inspect.signature(function).bind(*job.args, **job.keywords)
        call.apply_defaults()
        owner = getattr(function, "__self__", None)
        name = f"{function.__module__}.{function.__qualname__}"
        key = joblib.hash((FORMAT, name, owner, call.arguments, COMPUTING_SOURCE, versions()))
        return self.folder / f"{function.__name__}-{key}.pickle"


def _read(entry: Path) -> bytes | None:
    """An entry opens with the checksum of the rest, so a damaged one counts as absent."""
    stored = entry.read_bytes() if entry.exists() else b""
    checksum = stored[:CHECKSUM_BYTES]
    payload = stored[CHECKSUM_BYTES:]
    return payload if checksum == hashlib.sha256(payload).digest() else None


def _write(entry: Path, value: Value) -> Value:
    payload = pickle.dumps(value)
    write_bytes(entry, hashlib.sha256(payload).digest() + payload)
    return value
