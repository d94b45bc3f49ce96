"""Running a notebook only if its inputs or its outputs have changed since it last ran.

After a run, a stamp file holds a checksum of all that went in and of all that came out.
"""

from pathlib import Path
from typing import Any

import joblib

from cellmotility import paths
from cellmotility.files import digest, write_text
from cellmotility.reproduce import notebooks, outputs
from cellmotility.reproduce.cache import versions


def script_of(name: str) -> Path:
    """Return the script of the notebook with a name such as `electrotaxis/01_data`."""
    return paths.NOTEBOOKS / f"{name}.py"


def executed_copy(out: Path, name: str) -> Path:
    """Return where a run into `out` keeps the notebook with its outputs."""
    return out / "notebooks" / f"{name}.ipynb"


def bring_up_to_date(out: Path, name: str, parameters: dict[str, Any]) -> None:
    """Run the notebook, unless its last run is still current."""
    if is_current(out, name, parameters):
        return
    _stamp(out, name).unlink(missing_ok=True)
    inputs = _inputs(name, parameters)  # taken first, in case a file is edited during the run
    notebooks.execute(script_of(name), executed_copy(out, name), parameters)
    write_text(_stamp(out, name), inputs + _outputs(out, name))


def is_current(out: Path, name: str, parameters: dict[str, Any]) -> bool:
    """Return whether the notebook last ran on today's inputs, and its outputs are still whole."""
    stamp = _stamp(out, name)
    expected = _inputs(name, parameters) + _outputs(out, name)
    return stamp.exists() and stamp.read_bytes() == expected.encode()


def _stamp(out: Path, name: str) -> Path:
    return out / "records" / f"{name}.stamp"


def _inputs(name: str, parameters: dict[str, Any]) -> str:
    files = [script_of(name), *paths.PACKAGE.rglob("*.py"), *paths.DATA.glob("*.?sv")]
    for path in paths.locate_all(parameters.get("tracks_file") or []):
        files += [path, *path.rglob("*")]
    contents = digest(filter(Path.is_file, files))
    return str(joblib.hash((sorted(parameters.items()), versions(), contents)))


def _outputs(out: Path, name: str) -> str:
    files = [executed_copy(out, name), outputs.record_path(out, name), *outputs.files_of(out, name)]
    return digest(filter(Path.is_file, files))
