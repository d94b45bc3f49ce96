"""Executing one notebook through papermill."""

import ast
import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar
from weakref import WeakSet

import jupytext
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from cellmotility.files import atomic
from cellmotility.live import NOTEBOOK_METADATA, OBJECTS_PER_COLLECTION
from cellmotility.reproduce.pairs import write_notebook

NOTEBOOK_VERSION = 4
KERNEL_OPTIONS = [
    "--log-level=CRITICAL",
    "--HistoryManager.enabled=False",  # several kernels would wait for the one file
    f"--IPKernelApp.exec_lines=__import__('gc').set_threshold({OBJECTS_PER_COLLECTION})",
]


class NotebookError(ValueError):
    """A notebook failed. The message shows the cell and its error."""


class OwnKernel(AsyncKernelManager):
    """A kernel in the interpreter that runs this code, whatever other kernels are installed."""

    _all: ClassVar[WeakSet["OwnKernel"]] = WeakSet()
    _listing = Lock()

    def __init__(self, **options: Any) -> None:
        # With no folders to search, Jupyter takes "python3" to mean the running interpreter.
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        with self._listing:
            self._all.add(self)

    @classmethod
    def kill_all(cls) -> None:
        """End the kernels that this process has started, from any thread."""
        with cls._listing:
            for kernel in cls._all:
                if process := getattr(kernel.provisioner, "process", None):
                    process.kill()


def parameters_of(script: Path) -> dict[str, Any]:
    """Return the names and default values in a notebook's parameters cell."""
    cell = next(cell for cell in jupytext.read(script).cells if _has_tag(cell, "parameters"))
    return {
        line.targets[0].id: ast.literal_eval(line.value)
        for line in ast.parse(cell.source).body
        if isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Name)
    }


def execute(script: Path, destination: Path, parameters: Mapping[str, Any]) -> None:
    """Run a notebook's script, and write it with its outputs, even if it fails."""
    unknown = set(parameters) - set(parameters_of(script))
    if unknown:
        raise ValueError(f"{script.stem} has no parameter {', '.join(sorted(unknown))}.")
    notebook = jupytext.read(script)
    notebook.metadata.update(NOTEBOOK_METADATA)
    failure = None
    with atomic(destination) as scratch:
        nbformat.write(notebook, scratch)
        try:
            _run_in_place(scratch, parameters)
        except papermill.PapermillExecutionError as error:
            failure = error
        except DeadKernelError:
            raise NotebookError(
                f"The kernel of {script.stem} was ended. If memory ran out, set the environment "
                "variable NUMBA_NUM_THREADS to 1, which runs one notebook at a time."
            ) from None
        executed = nbformat.read(scratch, NOTEBOOK_VERSION)
        _drop_progress_bars(executed)
        write_notebook(executed, scratch)
    if failure:
        raise NotebookError(
            f"{script.stem} failed in cell [{failure.exec_count}]:\n\n{failure.source}\n\n"
            f"{failure.ename}: {failure.evalue}"
        )


def for_reading(executed: Path) -> NotebookNode:
    """Return the executed notebook with exactly its script's cells: no injected parameters."""
    notebook = nbformat.read(executed, NOTEBOOK_VERSION)
    notebook.cells = [cell for cell in notebook.cells if not _has_tag(cell, "injected-parameters")]
    return notebook


def _run_in_place(notebook: Path, parameters: Mapping[str, Any]) -> None:
    for logger in ("papermill", "papermill.translators"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    template = str(notebook).replace("{", "{{").replace("}", "}}")  # papermill formats its paths
    papermill.execute_notebook(
        template,
        template,
        dict(parameters),
        kernel_manager_class=OwnKernel,
        progress_bar=False,
        request_save_on_cell_execute=False,
        log_output=True,
        stderr_file=sys.stderr,  # progress bars and warnings reach the console
        extra_arguments=KERNEL_OPTIONS,
        shutdown_kernel="immediate",  # all is saved by then, and Python takes a second to tidy up
    )


def _drop_progress_bars(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_progress_bar(output)]


def _is_progress_bar(output: NotebookNode) -> bool:
    return output.get("name") == "stderr" and "\r" in output.text


def _has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])
