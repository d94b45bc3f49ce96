"""Running the papers' notebooks in order, and refreshing the committed figures."""

import json
import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import joblib
import nbformat

from cellmotility import paths
from cellmotility.files import atomic, digest, write_text
from cellmotility.parallel import dask_client
from cellmotility.reproduce import notebooks, outputs
from cellmotility.reproduce.cache import versions
from cellmotility.reproduce.data import MEASURED, choose_data
from cellmotility.reproduce.profiles import DEFAULT_SEED

PUBLISHED = {"profile": "paper", "seed": DEFAULT_SEED, "data": "measured"}
"""The only parameters whose results reach `figures/`."""


def paper_notebooks() -> list[str]:
    """Names such as `electrotaxis/01_data`, in running order."""
    return [name for folder in (".", *MEASURED) for name in _notebooks_in(folder)]


def _notebooks_in(folder: str) -> list[str]:
    files = sorted(paths.NOTEBOOKS.glob(f"{folder}/[0-9]*.py"))
    return [file.relative_to(paths.NOTEBOOKS).with_suffix("").as_posix() for file in files]


def select(only: Sequence[str]) -> list[str]:
    """The notebooks that `only` names: by paper, by path, by file name or without the number."""
    names = paper_notebooks()
    chosen: set[str] = set()
    for wanted in only:
        key = Path(wanted).with_suffix("").as_posix().removeprefix("notebooks/")
        matches = {
            n for n in names if key in (n, *n.split("/"), n.partition("_")[2], n.partition("_")[0])
        }
        if not matches:
            choices = "\n  ".join([*MEASURED, *names])
            raise ValueError(f"No notebook or paper is called {wanted!r}. There are:\n  {choices}")
        chosen |= matches
    return [name for name in names if name in chosen or not only]


def reproduce(
    out: Path,
    profile: str,
    seed: int,
    data: str,
    only: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
) -> None:
    """Run the notebooks into `out`. One whose inputs and outputs are unchanged is not run again."""
    names, overrides, out = select(only), overrides or {}, out.resolve()
    declared = {name: notebooks.parameters_of(_source(name)) for name in names}
    known = {parameter for each in declared.values() for parameter in each} - {"out"}
    for unknown in sorted(set(overrides) - known):
        hint = ", ".join(get_close_matches(unknown, known) or sorted(known))
        raise ValueError(f"No chosen notebook has the parameter {unknown!r}. Did you mean: {hint}?")
    with dask_client(scheduler):  # a wrong address fails now, and not after minutes
        os.environ.update({"CELLMOTILITY_SCHEDULER": scheduler} if scheduler else {})
    if sys.dont_write_bytecode:  # as in many containers: each kernel would compile pandas anew
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(out / "cache/python"))
    asked = {"profile": profile, "seed": seed, "data": data, "out": str(out), **overrides}
    own = {"progenitors"} if overrides.get("tracks_file") else set()
    papers = sorted({name.split("/")[0] for name in names} & set(MEASURED) - own)
    chosen = {paper: {"data": choose_data(paper, asked["data"])} for paper in papers}

    for number, name in enumerate(names, 1):
        start = time.perf_counter()
        print(f"[{number}/{len(names)}] {name}", flush=True)
        wanted = asked | chosen.get(name.split("/")[0], {})
        parameters = {key: value for key, value in wanted.items() if key in declared[name]}
        _bring_up_to_date(out, name, parameters)
        print(f"    done in {time.perf_counter() - start:.1f} s", flush=True)
    outputs.assemble(out)
    print(f"Figures and tables: {out / 'figures'}")
    if any(each["data"] == "simulated" for each in chosen.values()):
        print("SIMULATED STAND-INS were used: this is not a reproduction.")
    elif paths.CHECKOUT and out == paths.default_out() and profile == "paper":
        publish(out, paths.CHECKOUT)


def publish(out: Path, checkout: Path) -> None:
    """Refresh `figures/` and the `.ipynb` files, if every notebook's last run had the defaults."""
    names = paper_notebooks()
    for name in names:
        declared, defaults = notebooks.parameters_of(_source(name)), PUBLISHED | {"out": str(out)}
        if not _is_current(out, name, {k: v for k, v in defaults.items() if k in declared}):
            print(
                f"figures/ is left as it is: {name} has no current run with the paper's defaults."
            )
            return
    for name in _notebooks_in("your_data"):  # their worked examples, for reading
        print(name, flush=True)
        _bring_up_to_date(out, name, {})
        names.append(name)
    manifest = json.loads((out / "figures/manifest.json").read_text(encoding="utf-8"))
    files = {file for entry in manifest["outputs"].values() for file in entry["files"]}
    for file in sorted(files | {"README.md", "manifest.json"}):
        with atomic(checkout / "figures" / file) as scratch:
            shutil.copyfile(out / "figures" / file, scratch)
    for name in names:
        with atomic(checkout / "notebooks" / f"{name}.ipynb") as scratch:
            nbformat.write(notebooks.for_reading(_executed(out, name)), scratch)
    print("Refreshed figures/ and the notebooks.")


def _source(name: str) -> Path:
    return paths.NOTEBOOKS / f"{name}.py"


def _executed(out: Path, name: str) -> Path:
    return out / "notebooks" / f"{name}.ipynb"


def _stamp(out: Path, name: str) -> Path:
    return out / "records" / f"{name}.stamp"


def _bring_up_to_date(out: Path, name: str, parameters: dict[str, Any]) -> None:
    if not _is_current(out, name, parameters):
        _stamp(out, name).unlink(missing_ok=True)
        inputs = _inputs(name, parameters)  # taken first, in case a file is edited during the run
        notebooks.execute(_source(name), _executed(out, name), parameters)
        write_text(_stamp(out, name), inputs + _outputs(out, name))


def _is_current(out: Path, name: str, parameters: dict[str, Any]) -> bool:
    stamp, expected = _stamp(out, name), _inputs(name, parameters) + _outputs(out, name)
    return stamp.exists() and stamp.read_bytes() == expected.encode()


def _inputs(name: str, parameters: dict[str, Any]) -> str:
    """A checksum of all that goes into a notebook's run."""
    files = [_source(name), *paths.PACKAGE.rglob("*.py"), *paths.DATA.glob("*.?sv")]
    if own := parameters.get("tracks_file"):
        for path in map(Path, own if isinstance(own, list) else [own]):
            files += [path.expanduser(), *path.expanduser().glob("*")]
    return str(
        joblib.hash((sorted(parameters.items()), versions(), digest(filter(Path.is_file, files))))
    )


def _outputs(out: Path, name: str) -> str:
    files = [_executed(out, name), outputs.record_path(out, name), *outputs.files_of(out, name)]
    return digest(filter(Path.is_file, files))
