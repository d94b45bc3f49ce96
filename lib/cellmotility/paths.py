"""Where everything lives, in a checkout and in an installed wheel."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_BUNDLED = PACKAGE / "bundled"  # the wheel carries notebooks/ and data/ here

CHECKOUT = None if _BUNDLED.is_dir() else PACKAGE.parents[1]
NOTEBOOKS = (CHECKOUT or _BUNDLED) / "notebooks"
DATA = (CHECKOUT or _BUNDLED) / "data"
PAIRING = "jupytext.toml"
"""The file that pairs the notebooks with their scripts. It marks the top of their folder."""


def default_out() -> Path:
    """Return the folder that a run writes to, unless it is told another."""
    return (CHECKOUT or Path.cwd()) / "build"


def local_data() -> Path | None:
    """Return the user's own copy of the measured files, if `CELLMOTILITY_DATA` names one."""
    folder = os.environ.get("CELLMOTILITY_DATA")
    return Path(folder).expanduser().resolve() if folder else None


def locate(path: str | os.PathLike[str]) -> Path:
    """Return the file or folder that a notebook's parameter names.

    A notebook runs in its own folder, while the manual's paths start at the top of the
    repository, beside the folder of all the notebooks. A relative path may start at either.
    """
    path = Path(path).expanduser()
    if path.is_absolute():
        return path
    starts = _starting_folders()
    found = [start / path for start in starts if (start / path).exists()]
    if not found:
        places = " or at ".join(map(str, starts))
        raise FileNotFoundError(missing(path, f"Paths start at {places}."))
    if not found[0].samefile(found[-1]):
        raise ValueError(f"{path} could be {found[0]} or {found[-1]}. Give its whole path.")
    return found[0]


def locate_all(given: str | os.PathLike[str] | list | tuple) -> list[Path]:
    """Return what `locate` does, for one path or for each of a list."""
    if isinstance(given, str | os.PathLike):
        return [locate(given)]
    return [locate(path) for path in given]


def missing(path: Path, advice: str) -> str:
    """Return the message for a path that leads nowhere. A measured file gets its own advice."""
    rows = (DATA / "SOURCES.tsv").read_text(encoding="utf-8").splitlines()[1:]
    for row in rows:
        if path.match("data/" + row.split("\t")[0]):
            option = " --all" if "\toptional\t" in row else ""
            command = f"cellmotility fetch data{option}"
            advice = f"It is one of the measured data sets: run `{command}` first."
    return f"There is no file or folder {path}. {advice}".rstrip()


def shown(path: Path) -> str:
    """Return a path for a message: from the top of the repository if it lies there, or whole."""
    path = path.resolve()
    if CHECKOUT and path.is_relative_to(CHECKOUT) and path != CHECKOUT:
        return f"the repository's {path.relative_to(CHECKOUT).as_posix()}"
    return str(path)


def _starting_folders() -> list[Path]:
    here = Path.cwd()
    for folder in (here, here.parent):
        if (folder / PAIRING).exists():
            return [here, folder.parent]
    return [here]
