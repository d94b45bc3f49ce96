"""Running a report as a command: every section, and then its page and its notebook."""

import itertools
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib

from cellmotility.live import NOTEBOOK_METADATA, say
from cellmotility.reports.folder import check_free, replace_report
from cellmotility.reports.parts import FILTERS, OPENING
from cellmotility.reports.report import Report
from cellmotility.reports.second_process import SecondProcess

ALWAYS_WRITTEN = ("report.html", "report.ipynb", "methods.txt", "summary.txt", "filters.csv")
INTRODUCTION = """\
# {title}

These are the calls that `cellmotility {command}` made, with their outputs. You can run them again,
and add cells of your own. To write the results as a new page, end with `report.finish()`, which
leaves the command's own files as they are."""


def run_report(
    kind: type[Report], arguments: Mapping[str, Any], out: Path, helper: SecondProcess | None = None
) -> str:
    """Make the report `kind(**arguments)`, write it into `out`, and return its summary."""
    out = out.expanduser()
    tables = [f"{name}.csv" for name in kind.TABLES]
    check_free(out, [*ALWAYS_WRITTEN, *tables])
    matplotlib.use("Agg")  # a command opens no window

    report = kind(**arguments)
    _run_sections(report, helper)
    notebook = json.dumps(_notebook_of(report, arguments), indent=1, ensure_ascii=False)
    replace_report(report.files() | {"report.ipynb": notebook.encode()}, out)
    return f"{report.summary}\n\nThe report is {out / 'report.html'}"


def _run_sections(report: Report, helper: SecondProcess | None) -> None:
    """Run the sections in order. Those that the second process has taken are fetched at the end."""
    sections = report.sections()
    *analyses, methods = sections
    numbers = itertools.count(1)

    def announce(name: str) -> None:
        say(f"[{next(numbers)}/{len(sections)}] {getattr(report, name).heading}", sys.stderr)

    offered = {}
    if helper:
        report.prepare()
        from_the_last = dict.fromkeys([*report.SLOWEST, *reversed(analyses[1:])])
        offered = helper.offer(report, list(from_the_last))
    taken = []
    for name in analyses:
        if name in offered and not offered[name].cancel():
            taken.append(name)
        else:
            announce(name)
            getattr(report, name)()
    for name in taken:
        announce(name)
        if part := offered[name].result():
            report.parts[name] = part
        else:
            getattr(report, name)()
    announce(methods)
    getattr(report, methods)()


def _notebook_of(report: Report, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the calls that made the report as a notebook, with the blocks as their outputs.

    We write its JSON ourselves, since nbformat takes over a second to import.
    """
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
    cells = [_cell("markdown", "introduction", introduction)]
    for number, (name, source) in enumerate(calls.items(), 1):
        blocks = report.parts[name].blocks
        if name == OPENING and FILTERS in report.parts:
            blocks = blocks + report.parts[FILTERS].blocks
        outputs = [
            {"output_type": "display_data", "data": block.in_notebook(), "metadata": {}}
            for block in blocks
        ]
        cells.append(_cell("code", name, source) | {"execution_count": number, "outputs": outputs})
    return {"cells": cells, "metadata": NOTEBOOK_METADATA, "nbformat": 4, "nbformat_minor": 5}


def _cell(kind: str, name: str, source: str) -> dict[str, Any]:
    return {"cell_type": kind, "id": name, "metadata": {}, "source": source}
