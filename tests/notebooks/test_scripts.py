"""What every notebook's script must keep, however it is edited."""

import inspect
import re
from pathlib import Path

import jupytext
import pytest

from cellmotility.reports.comparison import ComparisonReport
from cellmotility.reports.electrotaxis import ElectrotaxisReport
from cellmotility.reports.motility import MotilityReport
from cellmotility.reproduce.notebooks import parameters_of
from cellmotility.reproduce.pairs import CELL_METADATA

FOLDER = Path(__file__).parents[2] / "notebooks"
SCRIPTS = sorted(path for path in FOLDER.rglob("*.py") if ".ipynb_checkpoints" not in path.parts)
every_script = pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)


def linked(script, text):
    """Return the scripts of the notebooks that the text links to."""
    targets = re.findall(r"\]\(([^):]+)\.ipynb\)", text)
    return [(script.parent / f"{target}.py").resolve() for target in targets]


@every_script
def test_a_script_survives_the_round_trip(script):
    # If a cell that starts with `def` fails here, start that cell with another statement:
    # jupytext and ruff disagree about the blank lines before it.
    notebook = jupytext.read(script)
    for cell in notebook.cells:
        cell.metadata = {key: cell.metadata[key] for key in CELL_METADATA if key in cell.metadata}
    assert jupytext.writes(notebook, "py:percent") == script.read_text(encoding="utf-8")


@every_script
def test_the_last_cell_links_to_the_notebooks_before_and_after(script):
    position = SCRIPTS.index(script)
    expected = [SCRIPTS[(position + 1) % len(SCRIPTS)]]
    if position > 0:
        expected.insert(0, SCRIPTS[position - 1])
    assert linked(script, jupytext.read(script).cells[-1].source) == expected


@every_script
def test_every_link_leads_to_a_notebook(script):
    assert set(linked(script, script.read_text(encoding="utf-8"))) <= set(SCRIPTS)


@every_script
def test_a_notebook_with_a_profile_says_what_run_all_replaces(script):
    text = script.read_text(encoding="utf-8")
    if 'profile = "quick"' in text:
        assert "Run All replaces" in text
        assert f"{script.relative_to(FOLDER.parent).with_suffix('').as_posix()}.*" in text


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("01_report", MotilityReport),
        ("02_compare", ComparisonReport),
        ("03_electrotaxis", ElectrotaxisReport),
    ],
)
def test_a_notebook_takes_its_commands_steps_with_its_commands_defaults(name, kind):
    script = FOLDER / "your_data" / f"{name}.py"
    calls = re.findall(r"^report\.(\w+)\(\)$", script.read_text(encoding="utf-8"), re.M)
    assert [*calls, "methods"] == kind.sections()
    defaults = {key: each.default for key, each in inspect.signature(kind).parameters.items()}
    parameters = parameters_of(script)
    assert parameters.keys() == {*defaults, "out"}
    for key, default in defaults.items():
        assert (parameters[key] or None) == (default or None), key
