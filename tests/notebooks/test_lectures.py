"""Each paper's notebook has the parts of a lecture, and all that the manual's map assigns to it."""

import re
from pathlib import Path

import jupytext
import pytest

from cellmotility.reproduce.pairs import FOLDED

CHECKOUT = Path(__file__).parents[2]
PAPERS = ["electrotaxis", "progenitors"]
SCRIPTS = [
    script
    for paper in PAPERS
    for script in sorted((CHECKOUT / "notebooks" / paper).glob("[0-9]*.py"))
]
FINDINGS = "## What the paper found, and what we found"
every_lecture = pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)


def text_of(cells, kind):
    return "\n".join(cell.source for cell in cells if cell.cell_type == kind)


def headings(cells):
    return re.findall(r"^#+ .*", text_of(cells, "markdown"), re.MULTILINE)


def part(cells, heading):
    """Return the cells from the one that starts with the heading, up to the next of its rank."""
    start = next(k for k, cell in enumerate(cells) if heading in headings([cell]))
    rank = heading.index(" ")
    for end in range(start + 1, len(cells)):
        if any(each.index(" ") <= rank for each in headings([cells[end]])):
            return cells[start:end]
    return cells[start:]


@every_lecture
def test_a_lecture_checks_the_library_against_a_method_built_in_view(script):
    cells = jupytext.read(script).cells
    lecture = cells[: cells.index(part(cells, FINDINGS)[0])]
    assert re.search(r"^ *(assert |np\.testing\.assert_)", text_of(lecture, "code"), re.MULTILINE)


@every_lecture
def test_a_lecture_ends_with_its_findings_and_its_exercises(script):
    cells = jupytext.read(script).cells
    sections = [heading for heading in headings(cells) if heading.startswith("## ")]
    assert sections[-3:] == [FINDINGS, "## Exercises", "## Read on"]
    assert "run.findings(" in text_of(part(cells, FINDINGS), "code")
    assert cells[-1].source.startswith("## Read on")


@every_lecture
def test_each_exercise_has_a_folded_solution_that_runs(script):
    cells = jupytext.read(script).cells
    exercises = [heading for heading in headings(cells) if heading.startswith("### Exercise ")]
    assert 2 <= len(exercises) <= 3
    for exercise in exercises:
        solution = part(part(cells, exercise), "#### Solution")
        assert solution[0].source == "#### Solution", "the heading's own cell is never hidden"
        assert solution[0].metadata.get(FOLDED) is True
        assert text_of(solution, "code")


def entries(text):
    """Return what an entry of the map names, without the letters of panels."""
    names = []
    for entry in filter(None, text.split(", ")):
        if span := re.fullmatch(r"(S?)(\d+)(?:–| to )S?(\d+)", entry):
            prefix, first, last = span.groups()
            names += [f"{prefix}{number}" for number in range(int(first), int(last) + 1)]
        else:
            names.append(re.sub(r"(?<=\d)[a-z](–[a-z])?$", "", entry))
    return names


def map_rows(paper):
    """Yield the scripts, equations and figures of each row of a methods page's map."""
    page = (CHECKOUT / f"docs/methods-{paper}.md").read_text(encoding="utf-8")
    table = page.partition("## From the paper to the code")[2]
    for line in re.findall(r"^\|.*", table, re.MULTILINE):
        _, equations, figures, notebooks, _ = [cell.strip() for cell in line.split("|")[1:-1]]
        names = re.findall(r"`(\d\d_\w+)`", notebooks)
        if names:
            scripts = [CHECKOUT / "notebooks" / paper / f"{name}.py" for name in names]
            yield scripts, entries(equations), entries(figures)


def missing(cells, equations, figures):
    """Return the equations with no tag, and the figures with no heading or no file."""
    tags = re.findall(r"\\tag\{(S?\d+)[a-z]?\}", text_of(cells, "markdown"))
    titles = "\n".join(headings(cells))
    saved = re.findall(r'"(fig|table)_0*(s?\d+)"', text_of(cells, "code"))
    absent = []
    for name in equations:
        is_there = name in titles if name.startswith("Algorithm") else name in tags
        if not is_there:
            absent.append(f"equation {name}")
    for name in figures:
        number = name.removeprefix("Table ")
        word, prefix = ("Figure", "fig") if number == name else ("Table", "table")
        has_heading = re.search(rf"{word}s? [^:\n]*\b{number}[a-z]?\b", titles)
        if not has_heading or (prefix, number.lower()) not in saved:
            absent.append(f"{word} {number}")
    return absent


@pytest.mark.parametrize("paper", PAPERS)
def test_the_notebooks_hold_what_the_map_assigns_to_them(paper):
    mapped = set()
    absent = {}
    for scripts, equations, figures in map_rows(paper):
        mapped.update(scripts)
        cells = [cell for script in scripts for cell in jupytext.read(script).cells]
        absent |= dict.fromkeys(missing(cells, equations, figures), scripts[0].stem)
    assert absent == {}
    assert mapped == {script for script in SCRIPTS if script.parent.name == paper}


def test_a_missing_equation_or_figure_would_be_noticed():
    script = (
        "# %% [markdown]\n# ## Figure 12a: runs\n# $$x \\tag{S2a}$$\n# Eq. S3 and Figure 1\n\n"
        '# %%\nsave("fig_12"), save("fig_01")\n'
    )
    cells = jupytext.reads(script, "py:percent").cells
    absent = missing(cells, entries("S2 to S3, Algorithm 1"), entries("1, 12b–d, Table S1"))
    assert absent == ["equation S3", "equation Algorithm 1", "Figure 1", "Table S1"]
