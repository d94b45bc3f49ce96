"""The result cache. The key is the function, its arguments and the source that computes them."""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import joblib

from cellmotility import paths
from cellmotility.workflow.files import atomic, digest

Value = TypeVar("Value")
FORMAT = 1


@cache
def versions() -> dict[str, str]:
    """The libraries whose version can change a number or a figure."""
    names = ["cellmotility", "numpy", "scipy", "numba", "pandas", "matplotlib"]
    return {name: version(name) for name in names}


@cache
def computing_source() -> str:
    """A checksum of every module that computes. Plots and the workflow only present results."""
    files = [
        file
        for file in paths.PACKAGE.rglob("*.py")
        if file.relative_to(paths.PACKAGE).parts[0] not in ("plots", "workflow", "bundled")
    ]
    return digest(files)


# Taken on import: in a long-lived kernel, the files may change after their code was loaded.
computing_source()


@dataclass(frozen=True)
class Cache:
    """`cache(function, *args)` is `function(*args)`, computed once and kept in `folder`."""

    folder: Path

    def __call__(self, function: Callable[..., Value], *args: Any, **kwargs: Any) -> Value:
        if not function.__module__.startswith("cellmotility.") or "<" in function.__qualname__:
            raise ValueError(
                f"Only the library's functions can be cached, not {function.__qualname__}: "
                "the key could not tell when it changes."
            )
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        owner = getattr(function, "__self__", None)
        name = f"{function.__module__}.{function.__qualname__}"
        key = joblib.hash((FORMAT, name, owner, call.arguments, computing_source(), versions()))
        entry = self.folder / f"{function.__name__}-{key}.pickle"

        # An entry opens with the checksum of the rest, so damage means recomputation.
        stored = entry.read_bytes() if entry.exists() else b""
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return pickle.loads(stored[32:])
        value = function(*args, **kwargs)
        payload = pickle.dumps(value)
        with atomic(entry) as scratch:
            scratch.write_bytes(hashlib.sha256(payload).digest() + payload)
        return value
