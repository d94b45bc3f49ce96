"""A report's folder: replacing its files as a whole, and never touching anyone else's.

The folder's ledger lists the files that the report wrote, with their checksums. So a later run can
tell them from files that the user has added or edited.
"""

import hashlib
import itertools
import json
import tempfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cellmotility.files import digest

LEDGER = ".cellmotility.json"
LEDGER_FORMAT = 1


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
    check_free(out, files)
    old_names = _unchanged(out)
    if (out / LEDGER).exists():
        old_names.append(LEDGER)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
        staged = Path(scratch, "new")
        _stage(files, staged, notebook_input)
        moves = [(out / name, Path(scratch, "old", name)) for name in old_names]
        moves += [(staged / name, out / name) for name in (LEDGER, *files)]
        _move_all_or_none(moves)


def check_free(out: Path, names: Iterable[str]) -> None:
    """Refuse to write these files if that would overwrite one that is not a report's own."""
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file, and a report needs a folder.")
    listed = read_ledger(out).files
    replaceable = _unchanged(out)
    for name in names:
        file = out / name
        if name not in replaceable and (file.exists() or file.is_symlink()):
            why = "was edited since it was written" if name in listed else "is not a report's"
            raise FileInTheWayError(
                f"{file} {why}, and would be overwritten. Move it, or choose another folder."
            )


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


def _is_free(folder: Path, files: Collection[str], notebook_input: str) -> bool:
    try:
        check_free(folder, files)
    except FileInTheWayError:
        return False
    ledger = read_ledger(folder)
    return not ledger.files or ledger.notebook_input == notebook_input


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


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:  # such as a table that Excel holds open, or an interrupt
        for source, target in reversed(done):
            target.replace(source)
        raise
