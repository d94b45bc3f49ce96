"""Finding out whether code runs in a notebook, and showing things there or on the console.

Nothing here imports IPython, which is slow to load: in a notebook it has been loaded already.
"""

import shutil
import sys
import uuid
from typing import Any, NamedTuple, TextIO

NOTEBOOK_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
"""What every notebook that we write says about its kernel."""
OBJECTS_PER_COLLECTION = 100_000
"""For the processes that we start. At Python's own threshold of 700, the search for garbage takes
a tenth of the time to import, compile and draw."""


class CellRun(NamedTuple):
    """One run of one cell. The cell keeps its ID when it is edited or run again."""

    cell_id: str
    run_id: str


def shell() -> Any:
    """Return the IPython shell that runs this code, or None in a script or a command."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def running_cell() -> CellRun | None:
    """Return the cell that a reader is running. Scripts and papermill name no cell."""
    request = getattr(shell(), "parent_header", None) or {}
    cell_id = request.get("metadata", {}).get("cellId")
    return CellRun(cell_id, request["header"]["msg_id"]) if cell_id else None


def say(line: str, file: TextIO | None = None) -> None:
    """Print a line whole, though another thread or process may be showing a progress bar."""
    file = file or sys.stdout
    blank = " " * (shutil.get_terminal_size().columns - 1)
    erase = f"\r{blank}\r" if file.isatty() else ""
    print(f"{erase}{line}\n", end="", file=file, flush=True)


def show(output: dict[str, str], display_id: str | None = None, update: bool = False) -> None:
    """Show an output, which maps media types to contents. Outside IPython, do nothing."""
    if shell() is not None:
        transient = {"display_id": display_id} if display_id else {}
        shell().display_pub.publish(output, transient=transient, update=update)


class StatusLine:
    """A stream for a progress bar in a notebook: one output, which each write replaces.

    A bar that is written to the standard error and then erased leaves an empty red strip.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        self._display_id = uuid.uuid4().hex
        self._is_shown = False

    def write(self, text: str) -> None:
        line = text.strip()
        if line or self._is_shown:
            show({"text/plain": line} if line else {}, self._display_id, update=self._is_shown)
            self._is_shown = True

    def flush(self) -> None:
        """Do nothing, since every write is sent at once."""
