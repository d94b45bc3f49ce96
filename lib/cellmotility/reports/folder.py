"""A report's folder: replacing its files as a whole, and never touching anyone else's.

The folder's ledger lists the files that the report wrote, with their checksums. So a later run can
tell them from files that the user has added or edited.

A new report is written to `new/` in a hidden folder. The old files then move to `old/` there, and
the new ones take their place. So `old/` exists only while a swap is under way, and a run that finds
it puts the old report back. The page leaves first and arrives last, so it never stands beside
another run's tables.
"""

import hashlib
import itertools
import json
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from cellmotility.files import digest

LEDGER = ".cellmotility.json"
LEDGER_FORMAT = 1
LOCK = ".cellmotility.lock"
SWAP = ".cellmotility.swap"
PAGE = "report.html"


class FileInTheWayError(ValueError):
    """A report cannot be written into a folder without losing something that is there."""


@dataclass(frozen=True)
class Ledger:
    """The checksum of each file, and of the input if a notebook and not a command wrote them."""

    files: dict[str, str] = field(default_factory=dict)
    notebook_input: str | None = None


def replace_report(
    files: Mapping[str, bytes], out: Path, notebook_input: str | None = None
) -> None:
    """Replace the report in `out` by `files`, which maps names to contents: by all, or by none."""
    with _writing_in(out):
        out.mkdir(parents=True, exist_ok=True)
        with _alone_in(out):
            _refuse_overwriting(out, files)
            try:
                _swap(files, out, notebook_input)
            finally:  # a table that Excel holds open, or an interrupt, may have stopped the swap
                _settle(out)


def check_free(out: Path, names: Iterable[str]) -> None:
    """Refuse a folder that cannot be written to, or in which a user's file would be overwritten.

    That may be a file with one of these names, or one of the earlier report's that was edited.
    """
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file, and a report needs a folder.")
    with _writing_in(out):
        _try_writing(nearest)
        if (out / "figures").is_dir():
            _try_writing(out / "figures")
        if out.exists():
            with _alone_in(out):
                _refuse_overwriting(out, [*names, *read_ledger(out).files])


def free_folder(
    out: Path, name: str, files: Collection[str], notebook_input: str, try_out_itself: bool
) -> Path:
    """Return the first of `out`, `out/name`, `out/name-2`, ... in which a notebook loses nothing.

    A notebook replaces only what a notebook wrote for the same input.
    """
    first = [out, out / name] if try_out_itself else [out / name]
    numbered = (out / f"{name}-{number}" for number in itertools.count(2))
    folders = itertools.chain(first, numbered)
    return next(folder for folder in folders if _is_free(folder, files, notebook_input))


def read_ledger(out: Path) -> Ledger:
    """Return the folder's ledger, which is empty if no report was written there."""
    if not (out / LEDGER).exists():
        return Ledger()
    try:
        stored = json.loads((out / LEDGER).read_bytes())
        if stored["format"] == LEDGER_FORMAT:
            return Ledger(dict(stored["files"]), stored.get("notebook_input"))
    except (ValueError, KeyError, TypeError):
        pass
    raise FileInTheWayError(
        f"{out / LEDGER} is damaged or from a newer version: choose another folder."
    )


def _try_writing(folder: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:  # its own message names a scratch file, which tells a user nothing
        raise type(error)(f"{error.strerror} in {folder}.") from error


def _is_free(folder: Path, files: Collection[str], notebook_input: str) -> bool:
    try:
        check_free(folder, files)
    except FileInTheWayError:
        return False
    ledger = read_ledger(folder)
    return not ledger.files or ledger.notebook_input == notebook_input


@contextmanager
def _writing_in(out: Path) -> Iterator[None]:
    """Say which folder a failure to write, such as a full disk, was about."""
    try:
        yield
    except OSError as error:
        raise type(error)(f"The report cannot be written to {out}: {error}") from error


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    """Wait for any other run to finish its swap, and undo that of a run that was killed."""
    with FileLock(out / LOCK):
        _settle(out)
        yield


def _refuse_overwriting(out: Path, names: Iterable[str]) -> None:
    listed = read_ledger(out).files
    replaceable = _unchanged(out)
    for name in names:
        file = out / name
        if name not in replaceable and (file.exists() or file.is_symlink()):
            why = "was edited since it was written" if name in listed else "is not a report's"
            raise FileInTheWayError(
                f"{file} {why}, and would be overwritten. Move it, or choose another folder."
            )


def _unchanged(out: Path) -> list[str]:
    """Return the files of the earlier report that are still as it wrote them."""
    names = []
    for name, checksum in read_ledger(out).files.items():
        file = out / name
        if not (file.is_file() and file.resolve().is_relative_to(out.resolve())):
            continue
        # Release 0.1.0 listed a notebook under the checksum of the whole file.
        if checksum == digest([file]) or checksum == _checksum(file):
            names.append(name)
    return names


def _checksum(file: Path) -> str:
    """Return a file's checksum, which for a notebook covers only the text of its cells.

    JupyterLab saves a notebook that was merely opened or run again, and that is no edit.
    """
    if file.suffix == ".ipynb":
        with suppress(ValueError, KeyError, TypeError):  # a damaged notebook counts as edited
            sources = ["".join(cell["source"]) for cell in json.loads(file.read_bytes())["cells"]]
            return hashlib.sha256(json.dumps(sources).encode()).hexdigest()
    return digest([file])


def _stage(files: Mapping[str, bytes], folder: Path, notebook_input: str | None) -> None:
    """Write the files and their ledger into a new folder."""
    checksums = {}
    for name, content in sorted(files.items()):
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        checksums[name] = _checksum(file)
    ledger = {"format": LEDGER_FORMAT, "files": checksums, "notebook_input": notebook_input}
    (folder / LEDGER).write_text(json.dumps(ledger, indent=1), encoding="utf-8")


def _swap(files: Mapping[str, bytes], out: Path, notebook_input: str | None) -> None:
    new = out / SWAP / "new"
    old = out / SWAP / "old"
    _stage(files, new, notebook_input)
    leaving = _unchanged(out)
    if (out / LEDGER).exists():
        leaving.append(LEDGER)
    old.mkdir()
    _move(reversed(_in_arriving_order(leaving)), out, old)
    _move(_in_arriving_order([LEDGER, *files]), new, out)
    old.rename(out / SWAP / "done")


def _settle(out: Path) -> None:
    """Undo a swap that did not finish, and remove the hidden folder. It is safe to kill."""
    new = out / SWAP / "new"
    old = out / SWAP / "old"
    if old.exists():
        if (out / LEDGER).exists() and not (new / LEDGER).exists():  # new files have arrived
            _move(reversed(_in_arriving_order([LEDGER, *_unchanged(out)])), out, new)
        names = [file.relative_to(old).as_posix() for file in old.rglob("*") if file.is_file()]
        missing = [name for name in names if not (out / name).exists()]
        _move(_in_arriving_order(missing), old, out)
        old.rename(out / SWAP / "done")
    if (out / SWAP).exists():
        shutil.rmtree(out / SWAP)


def _in_arriving_order(names: Iterable[str]) -> list[str]:
    """The ledger comes first, since it vouches for the rest, and the page comes last."""
    return sorted(names, key=lambda name: (name != LEDGER, name == PAGE))


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
