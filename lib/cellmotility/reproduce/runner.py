"""Running the papers' notebooks, and refreshing the committed figures."""

import os
import sys
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from cellmotility import paths
from cellmotility.files import write_bytes
from cellmotility.parallel import dask_client
from cellmotility.reproduce import notebooks, outputs, pairs
from cellmotility.reproduce.data import MEASURED, choose_data
from cellmotility.reproduce.profiles import DEFAULT_SEED
from cellmotility.reproduce.schedule import run_all
from cellmotility.reproduce.stamps import bring_up_to_date, executed_copy, is_current, script_of

PUBLISHED = {"profile": "paper", "seed": DEFAULT_SEED, "data": "measured"}
"""The only parameters whose results reach `figures/`."""


def paper_notebooks() -> list[str]:
    """Return names such as `electrotaxis/01_data`, in running order."""
    return [name for folder in (".", *MEASURED) for name in _notebooks_in(folder)]


def select(only: Sequence[str]) -> list[str]:
    """Return the notebooks that `only` names, in running order. With no names, return all."""
    names = paper_notebooks()
    if not only:
        return names
    chosen = set()
    for wanted in only:
        key = Path(wanted).with_suffix("").as_posix().removeprefix("notebooks/")
        matches = {name for name in names if key in _ways_to_name(name)}
        if not matches:
            choices = "\n  ".join([*MEASURED, *names])
            raise ValueError(f"No notebook or paper is called {wanted!r}. There are:\n  {choices}")
        chosen |= matches
    return [name for name in names if name in chosen]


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
    out = out.expanduser().resolve()
    names = select(only)
    overrides = overrides or {}
    _check_overrides(overrides, names)
    _set_up_kernels(out, scheduler)
    asked = {"profile": profile, "seed": seed, "data": data, "out": str(out), **overrides}

    papers = {_paper_of(name) for name in names} & set(MEASURED)
    if overrides.get("tracks_file"):
        papers.discard("progenitors")  # they need no measured files then
    data_of = {paper: choose_data(paper, asked["data"]) for paper in sorted(papers)}

    def run(name: str) -> None:
        wanted = asked | {"data": data_of.get(_paper_of(name), asked["data"])}
        bring_up_to_date(out, name, _declared_by(name, wanted))

    run_all(names, run)
    outputs.assemble(out)
    print(f"Figures and tables: {out / 'figures'}")
    if "simulated" in data_of.values():
        print("SIMULATED STAND-INS were used: this is not a reproduction.")
    elif paths.CHECKOUT and out == paths.default_out() and profile == "paper":
        refresh_checkout(out, paths.CHECKOUT)


def refresh_checkout(out: Path, checkout: Path) -> None:
    """Refresh `figures/` and the `.ipynb` files, if every notebook's last run had the defaults."""
    for name in paper_notebooks():
        if not is_current(out, name, _declared_by(name, PUBLISHED | {"out": str(out)})):
            print(
                f"figures/ is left as it is: {name} has no current run with the paper's defaults."
            )
            return
    worked_examples = _notebooks_in("your_data")
    run_all(worked_examples, lambda name: bring_up_to_date(out, name, {}))

    files = outputs.files_in_manifest(out / "figures") | {"README.md", "manifest.json"}
    for file in sorted(files):
        write_bytes(checkout / "figures" / file, (out / "figures" / file).read_bytes())
    for name in paper_notebooks() + worked_examples:
        script = script_of(name)
        if pairs.has_unpaired_edits(script):
            print(f"{name}.ipynb is left as it is: it has edits that its script lacks.")
        else:
            executed = notebooks.for_reading(executed_copy(out, name))
            pairs.write_notebook(executed, script.with_suffix(".ipynb"))
    print("Refreshed figures/ and the notebooks.")


def _notebooks_in(folder: str) -> list[str]:
    files = sorted(paths.NOTEBOOKS.glob(f"{folder}/[0-9]*.py"))
    return [file.relative_to(paths.NOTEBOOKS).with_suffix("").as_posix() for file in files]


def _paper_of(name: str) -> str:
    return name.split("/")[0]


def _ways_to_name(name: str) -> set[str]:
    """For `electrotaxis/04_smc`: itself, `electrotaxis`, `04_smc`, `electrotaxis/04` and `smc`."""
    numbered, _, title = name.partition("_")
    return {name, *name.split("/"), numbered, title}


def _declared_by(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the parameters that the notebook has."""
    declared = notebooks.parameters_of(script_of(name))
    return {key: value for key, value in parameters.items() if key in declared}


def _check_overrides(overrides: Mapping[str, Any], names: Sequence[str]) -> None:
    known = {key for name in names for key in notebooks.parameters_of(script_of(name))}
    known.discard("out")  # --out sets it
    for key in overrides:
        if key not in known:
            hint = ", ".join(get_close_matches(key, known) or sorted(known))
            raise ValueError(f"No chosen notebook has the parameter {key!r}. Did you mean: {hint}?")


def _set_up_kernels(out: Path, scheduler: str | None) -> None:
    """Set the environment that the notebooks' kernels inherit."""
    if scheduler:
        with dask_client(scheduler):  # a wrong address fails now, and not after minutes
            os.environ["CELLMOTILITY_SCHEDULER"] = scheduler
    if sys.dont_write_bytecode:  # as in many containers: each kernel would compile pandas anew
        os.environ["PYTHONDONTWRITEBYTECODE"] = ""
        os.environ["PYTHONPYCACHEPREFIX"] = str(out / "cache" / "python")
