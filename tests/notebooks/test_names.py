"""The notebooks use only names that the manual gives, so a reader can look each one up."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import cellmotility as cm

CHECKOUT = Path(__file__).parents[2]
SCRIPTS = sorted((CHECKOUT / "notebooks").glob("*.py"))
SCRIPTS += sorted((CHECKOUT / "notebooks").glob("[!.]*/*.py"))
PUBLIC_MODULES = {
    "cellmotility",
    "cellmotility.inference",
    "cellmotility.inference.evidence",
    "cellmotility.inference.smc",
    "cellmotility.models.electrotaxis",
    "cellmotility.models.electrotaxis.diagnostics",
    "cellmotility.models.electrotaxis.prediction",
}


@cache
def documented():
    """Return every word that the manual writes as code."""
    pages = (page.read_text(encoding="utf-8") for page in (CHECKOUT / "docs").glob("*.md"))
    code = re.findall(r"^```.*?^```|`[^`]+`", "\n".join(pages), re.MULTILINE | re.DOTALL)
    return set(re.findall(r"\w+", " ".join(code)))


def is_own(module, name, folder):
    """Say whether an import is the notebook's Run, its paper's helper module, or its report."""
    path = f"{module}.{name}."
    if folder == "your_data":
        return path.startswith("cellmotility.reports.") and name.endswith("Report")
    helper = f"cellmotility.reproduce.{folder}."
    return path == "cellmotility.reproduce.run.Run." or path.startswith(helper)


def undocumented(source, folder):
    """Return what a script takes from the package without the manual's naming it."""
    tree = ast.parse(source)
    found = set()
    roots = {"cm"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found |= {each.name for each in node.names if each.name.startswith("cellmotility.")}
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cellmotility"):
            for each in node.names:
                if is_own(node.module, each.name, folder):
                    continue
                if node.module not in PUBLIC_MODULES or each.name not in documented():
                    found.add(f"{node.module}.{each.name}")
                roots.add(each.asname or each.name)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", ast.unparse(node)):
            root = ast.unparse(node).split(".")[0]
            if root in roots and node.attr not in documented():
                found.add(ast.unparse(node))
    return found


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_notebook_uses_documented_names_only(script):
    assert undocumented(script.read_text(encoding="utf-8"), script.parent.name) == set()


@pytest.mark.parametrize(
    "line",
    [
        "from cellmotility.plots.style import panels",
        "from cellmotility.reproduce.electrotaxis import fits",
        "import cellmotility.statistics.steps",
        "cm.plots.marks.thin_lines(ax)",
    ],
)
def test_a_private_name_would_be_noticed(line):
    assert undocumented(line, "progenitors")


def test_the_manual_names_every_plot():
    page = (CHECKOUT / "docs/plots.md").read_text(encoding="utf-8")
    missing = [name for name in cm.plots.__all__ if not re.search(rf"[`.]{name}[`( ]", page)]
    assert [name for name in missing if callable(getattr(cm.plots, name))] == []
