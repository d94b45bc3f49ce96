"""Executing one notebook through papermill."""

import ast
import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from nbformat import NotebookNode

from cellmotility import paths
from cellmotility.files import atomic

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class NotebookError(ValueError):
    """A notebook failed. `cause` is the error that its cell raised."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


def parameters_of(source: Path) -> dict[str, Any]:
    """The names and default values in a notebook's parameters cell."""
    cells = [c for c in jupytext.read(source).cells if "parameters" in c.metadata.get("tags", [])]
    return {
        line.targets[0].id: ast.literal_eval(line.value)
        for line in ast.parse(cells[0].source).body
        if isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Name)
    }


def execute(source: Path, destination: Path, parameters: Mapping[str, Any]) -> None:
    """Run the jupytext script `source`, and write it with its outputs, even if it fails."""
    if unknown := set(parameters) - set(parameters_of(source)):
        raise ValueError(f"{source.stem} has no parameter {', '.join(sorted(unknown))}.")
    notebook = jupytext.read(source)
    notebook.metadata.kernelspec = KERNEL
    logging.getLogger("papermill").setLevel(logging.ERROR)
    logging.getLogger("papermill.translators").setLevel(logging.ERROR)
    failure = None
    with atomic(destination) as scratch:
        nbformat.write(notebook, scratch)
        try:
            papermill.execute_notebook(
                scratch,
                scratch,
                dict(parameters),
                kernel_name=KERNEL["name"],
                progress_bar=False,
                request_save_on_cell_execute=False,
                log_output=True,
                stderr_file=sys.stderr,  # progress bars and warnings reach the console
                extra_arguments=["--log-level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as error:
            failure = error
        nbformat.write(_tidy(nbformat.read(scratch, 4)), scratch)
    if failure:
        cause = f"{failure.ename}: {failure.evalue}"
        message = (
            f"{source.stem} failed in cell [{failure.exec_count}]:\n\n{failure.source}\n\n{cause}"
        )
        raise NotebookError(message, cause)


def _tidy(notebook: NotebookNode) -> NotebookNode:
    """Drop timings, random cell IDs and progress bars, which differ from run to run."""
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if not (output.get("name") == "stderr" and "\r" in output.text)
            ]
    return notebook


def for_reading(executed: Path) -> NotebookNode:
    """The executed notebook with exactly its source's cells: without the injected parameters."""
    notebook = nbformat.read(executed, 4)
    notebook.cells = [
        cell
        for cell in notebook.cells
        if "injected-parameters" not in cell.metadata.get("tags", [])
    ]
    return notebook


def copy_out(folder: Path) -> int:
    """Write every notebook into `folder`, paired with its script. Nothing is overwritten."""
    sources = [file for file in paths.NOTEBOOKS.rglob("*.py") if file.parent.name[0] != "."]
    targets = {source: folder / source.relative_to(paths.NOTEBOOKS) for source in sources}
    for target in targets.values():
        if target.exists() or target.with_suffix(".ipynb").exists():
            raise ValueError(f"{target.with_suffix('')} exists already: choose an empty folder.")
    for source, target in targets.items():
        notebook = jupytext.read(source)
        notebook.metadata.update(kernelspec=KERNEL, jupytext={"formats": "ipynb,py:percent"})
        target.parent.mkdir(parents=True, exist_ok=True)
        jupytext.write(notebook, target.with_suffix(".ipynb"))
        jupytext.write(notebook, target, fmt="py:percent")
    return len(sources)
