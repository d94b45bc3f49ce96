"""From a notebook under `your_data/` to a folder that holds its report.

The page has the notebook's prose, less the cells tagged `notebook-only`, and what its `Report`
showed. It loads nothing, so prose that is to appear there holds no LaTeX.
"""

import builtins
import json
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

import mistune
import nbformat

from cellmotility import paths
from cellmotility.files import digest
from cellmotility.reproduce import notebooks

LEDGER, LEDGER_FORMAT = ".cellmotility.json", 1
"""The list of the files that a report wrote, with their checksums."""


def run_report(
    notebook: str, parameters: Mapping[str, Any], out: Path, tables: Iterable[str] = ()
) -> str:
    """Run a notebook such as `"01_report"`, publish it into `out`, and return its summary.

    `tables` names CSVs that it will write, so that a file in their way is found before the work.
    """
    out = out.expanduser()
    fixed = ["report.html", "report.ipynb", "methods.txt", "summary.txt"]
    _check_free(out, [*fixed, *(f"{name}.csv" for name in tables), *_ledger(out)])
    print(f"Running the notebook your_data/{notebook} ...", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        folder, source = Path(scratch), paths.NOTEBOOKS / "your_data" / f"{notebook}.py"
        executed = folder / "report.ipynb"
        try:
            notebooks.execute(source, executed, {**parameters, "out": scratch})
        except notebooks.NotebookError as error:
            kind, _, message = error.cause.partition(": ")
            if issubclass(getattr(builtins, kind, ValueError), ValueError | OSError):
                raise ValueError(message) from None  # a mistake in the input, not in the cell
            raise
        book = nbformat.read(executed, 4)
        for cell in book.cells:  # run again by hand, it writes to the default folder
            if "injected-parameters" in cell.metadata.get("tags", []):
                lines = cell.source.splitlines()
                cell.source = "\n".join(line for line in lines if not line.startswith("out = "))
        nbformat.write(book, executed)
        (folder / "report.html").write_text(page(book), encoding="utf-8")
        publish(folder, out)
        summary = (folder / "summary.txt").read_text(encoding="utf-8")
    return f"{summary}\nThe report is {out / 'report.html'}"


def page(book: nbformat.NotebookNode) -> str:
    """The first cell, the summary, and then the rest."""
    blocks, summary = [], []
    for cell in book.cells:
        if "notebook-only" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            blocks.append(str(mistune.html(cell.source)))
        for output in cell.get("outputs", []):
            data, details = output.get("data", {}), output.get("metadata", {})
            if "image/png" in data:
                alt = escape(details.get("image/png", {}).get("alt", ""))
                blocks.append(f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"]}">')
            elif "text/html" in data:
                blocks.append(data["text/html"])
                summary += blocks[-1:] * details.get("summary", False)
    blocks.insert(1, f'<section id="summary">{"".join(summary)}</section>')
    title = escape(book.cells[0].source.splitlines()[0].lstrip("# "))
    template = (Path(__file__).parent / "page.html").read_text(encoding="utf-8")
    return template.replace("TITLE", title).replace("BODY", "\n".join(blocks))


def publish(folder: Path, out: Path) -> None:
    """Replace the report in `out` by the files of `folder`: all of them, or none."""
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.name != LEDGER)
    new = {file.relative_to(folder).as_posix(): digest([file]) for file in files}
    _check_free(out, new)
    old = [*_unchanged(out), *[LEDGER] * (out / LEDGER).exists()]
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
        staged = shutil.copytree(folder, Path(scratch) / "new")
        ledger = json.dumps({"format": LEDGER_FORMAT, "files": new}, indent=1)
        (staged / LEDGER).write_text(ledger, encoding="utf-8")
        moves = [(out / name, Path(scratch) / "old" / name) for name in old]
        moves += [(staged / name, out / name) for name in (LEDGER, *new)]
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


def _ledger(out: Path) -> dict[str, str]:
    if not (out / LEDGER).exists():
        return {}
    try:
        ledger = json.loads((out / LEDGER).read_bytes())
        if ledger["format"] == LEDGER_FORMAT:
            return dict(ledger["files"])
    except (ValueError, KeyError, TypeError):
        pass
    raise ValueError(f"{out / LEDGER} is damaged or from a newer version: choose another folder.")


def _unchanged(out: Path) -> list[str]:
    """The files of the earlier report that are still as it wrote them."""
    return [
        name
        for name, checksum in _ledger(out).items()
        if (file := out / name).is_file()
        and file.resolve().is_relative_to(out.resolve())
        and digest([file]) == checksum
    ]


def _check_free(out: Path, names: Iterable[str]) -> None:
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file, and a report needs a folder.")
    ours = _unchanged(out)
    for name in names:
        if name not in ours and ((out / name).exists() or (out / name).is_symlink()):
            why = "was edited since it was written" if name in _ledger(out) else "is not a report's"
            raise ValueError(
                f"{out / name} {why}, and would be overwritten. Move it, or choose another folder."
            )
