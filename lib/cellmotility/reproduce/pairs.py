"""The pairs of files that hold each notebook: a script, and an `.ipynb` file with its outputs."""

import shutil
from pathlib import Path

import jupytext
import nbformat

from cellmotility import paths
from cellmotility.files import atomic
from cellmotility.live import NOTEBOOK_METADATA

FOLDED = "jp-MarkdownHeadingCollapsed"
"""JupyterLab hides the cells under a heading with this mark, until the reader unfolds it."""
CELL_METADATA = (FOLDED, "tags")
SAVING_SECONDS = 1
"""Files that were written this close together count as saved at once, as they do for jupytext."""


def copy_out(folder: Path) -> int:
    """Write every notebook into `folder`, paired with its script, and return their number.

    Nothing is overwritten.
    """
    scripts = [file for file in paths.NOTEBOOKS.rglob("*.py") if file.parent.name[0] != "."]
    targets = {script: folder / script.relative_to(paths.NOTEBOOKS) for script in scripts}
    notebooks = [target.with_suffix(".ipynb") for target in targets.values()]
    for file in [*targets.values(), *notebooks, folder / paths.PAIRING]:
        if file.exists():
            raise ValueError(f"{file} exists already: choose an empty folder.")
    for script, target in targets.items():
        write_notebook(jupytext.read(script), target.with_suffix(".ipynb"))
        shutil.copyfile(script, target)
    shutil.copyfile(paths.NOTEBOOKS / paths.PAIRING, folder / paths.PAIRING)
    return len(scripts)


def write_notebook(notebook: nbformat.NotebookNode, file: Path) -> None:
    """Write an `.ipynb` file without timings or random cell IDs, which differ from run to run."""
    notebook.metadata = nbformat.from_dict(NOTEBOOK_METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {key: cell.metadata[key] for key in CELL_METADATA if cell.metadata.get(key)}
    with atomic(file) as scratch:
        nbformat.write(notebook, scratch)


def has_unpaired_edits(script: Path) -> bool:
    """Return whether the `.ipynb` file was edited by a program that did not update the script."""
    notebook = script.with_suffix(".ipynb")
    if not notebook.exists():
        return False
    is_newer = notebook.stat().st_mtime > script.stat().st_mtime + SAVING_SECONDS
    return is_newer and cell_sources(notebook) != cell_sources(script)


def cell_sources(file: Path) -> list[tuple[str, str]]:
    """Return the kind and the text of each cell, from either file of a pair."""
    return [(cell.cell_type, cell.source) for cell in jupytext.read(file).cells]
