"""The result cache. The key is the function, its arguments and the source that computes them."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import joblib

from cellmotility import paths
from cellmotility.files import atomic, digest
from cellmotility.parallel import dask_client, run_jobs

Value = TypeVar("Value")
FORMAT = 1
_PRESENTING = ("plots", "reproduce", "reports", "cli.py", "bundled")


@cache
def versions() -> dict[str, str]:
    """The libraries whose version can change a number or a figure."""
    names = ["cellmotility", "numpy", "scipy", "numba", "pandas", "matplotlib"]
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
        stored = _read(entry)
        return pickle.loads(stored) if stored else _write(entry, job())

    def all(self, jobs: Sequence[partial[Value]], label: str) -> list[Value]:
        """Independent calls, on every core or the Dask `scheduler`. Each is kept as it ends."""
        entries = [self._entry(job) for job in jobs]
        values = {
            k: pickle.loads(stored) for k, entry in enumerate(entries) if (stored := _read(entry))
        }
        if missing := [k for k in range(len(jobs)) if k not in values]:
            with dask_client(self.scheduler) as client:
                for position, value in run_jobs([jobs[k] for k in missing], client, label):
                    values[missing[position]] = _write(entries[missing[position]], value)
        return [values[k] for k in range(len(jobs))]

    def _entry(self, job: partial) -> Path:
        function = job.func
        package, _, module = function.__module__.partition(".")
        if (
            package != "cellmotility"
            or module.startswith(_PRESENTING)
            or "<" in function.__qualname__
        ):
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
    return stored[32:] if stored[:32] == hashlib.sha256(stored[32:]).digest() else None


def _write(entry: Path, value: Value) -> Value:
    payload = pickle.dumps(value)
    with atomic(entry) as scratch:
        scratch.write_bytes(hashlib.sha256(payload).digest() + payload)
    return value
