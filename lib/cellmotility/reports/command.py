"""Running a report as a command: every section in order, in this process."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
import nbformat
from nbformat import v4

from cellmotility.reports.folder import check_free, replace_report
from cellmotility.reports.report import FILTERS, OPENING, Report
from cellmotility.reproduce.pairs import NOTEBOOK_METADATA

ALWAYS_WRITTEN = ("report.html", "report.ipynb", "methods.txt", "summary.txt", "filters.csv")
INTRODUCTION = """\
# {title}

These are the calls that `cellmotility {command}` made, with their outputs. You can run them again,
and add cells of your own. To write the results as a new page, end with `report.finish()`, which
leaves the command's own files as they are."""


def run_report(kind: type[Report], arguments: Mapping[str, Any], out: Path) -> str:
    """Make the report `kind(**arguments)`, write it into `out`, and return its summary."""
    out = out.expanduser()
    tables = [f"{name}.csv" for name in kind.TABLES]
    check_free(out, [*ALWAYS_WRITTEN, *tables])
    matplotlib.use("Agg")  # a command opens no window

    report = kind(**arguments)
    sections = kind.sections()
    for number, name in enumerate(sections, 1):
        run_section = getattr(report, name)
        print(f"[{number}/{len(sections)}] {run_section.heading}", file=sys.stderr)
        run_section()

    notebook = nbformat.writes(_notebook_of(report, arguments))
    replace_report(report.files() | {"report.ipynb": notebook.encode()}, out)
    return f"{report.summary}\n\nThe report is {out / 'report.html'}"


def _notebook_of(report: Report, arguments: Mapping[str, Any]) -> nbformat.NotebookNode:
    """Return the calls that made the report as a notebook, with the blocks as their outputs."""
    kind = type(report)
    opening = [
        f"from {kind.__module__} import {kind.__name__}",
        "",
        f"report = {kind.__name__}(",
        *(f"    {name}={value!r}," for name, value in arguments.items()),
        ")",
    ]
    calls = {OPENING: "\n".join(opening)}
    calls |= {name: f"report.{name}()" for name in kind.sections()}

    introduction = INTRODUCTION.format(title=kind.TITLE, command=kind.COMMAND)
    cells = [v4.new_markdown_cell(introduction, id="introduction")]
    for number, (name, source) in enumerate(calls.items(), 1):
        blocks = report.parts[name].blocks
        if name == OPENING and FILTERS in report.parts:
            blocks = blocks + report.parts[FILTERS].blocks
        outputs = [v4.new_output("display_data", block.in_notebook()) for block in blocks]
        cells.append(v4.new_code_cell(source, id=name, execution_count=number, outputs=outputs))
    return v4.new_notebook(cells=cells, metadata=NOTEBOOK_METADATA)
