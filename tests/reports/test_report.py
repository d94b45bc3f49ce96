"""The framework that every report shares, on a report of two small sections."""

import nbformat
import pandas as pd
import pytest

from cellmotility import InsufficientDataError, live, paths
from cellmotility.plots.style import panels
from cellmotility.reports.command import run_report
from cellmotility.reports.report import Report, section


class Demo(Report):
    def __init__(self, label, inputs=()):
        super().__init__(inputs)
        self.label = label

    @section("First")
    def first(self):
        self.say("Said first.")
        table = pd.DataFrame({"label": [self.label]})
        self.table(table, "labels", self.label)
        with self.analysis("The fit"):
            if not self.label:
                raise ValueError("Give a label.")
            raise InsufficientDataError("Too short.")
        self.conclude(f"Found {self.label}")
        self.method("It was fitted.", "A citation.")

    @section("Second")
    def second(self):
        figure, _ = panels()
        self.figure(figure, "one", pd.DataFrame({"a": [1]}), self.label)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def page(report):
    return report.files()["report.html"].decode()


def finished(label, source, out=None):
    report = Demo(label, [source])
    report.first()
    report.finish(out)
    return report.folder


def test_a_command_writes_a_page_and_a_failure_leaves_it_whole(tmp_path):
    out = tmp_path / "my {é} report"
    label = '=<b>"$\\oops$ $body'
    assert run_report(Demo, {"label": label}, out).startswith(f"Found {label}")
    text = (out / "report.html").read_text(encoding="utf-8")
    assert text.index("Found =&lt;b&gt;") < text.index("Said first.")
    assert "The fit was skipped. Too short." in text and "data:image/png" in text
    assert "<b>" not in text and "://" not in text
    assert pd.read_csv(out / "labels.csv").label[0] == f"'{label}"
    assert "It was fitted.\n\nA citation." in (out / "methods.txt").read_text()
    before = contents(out)
    assert {"one.png", "one.pdf", "one.csv"} < {file.name for file in before}
    with pytest.raises(ValueError, match=r"^Give a label\.$"):  # not taken for a lack of data
        run_report(Demo, {"label": ""}, out)
    assert contents(out) == before


def test_the_commands_notebook_holds_its_calls_and_their_outputs(tmp_path):
    run_report(Demo, {"label": "a"}, tmp_path)
    notebook = nbformat.read(tmp_path / "report.ipynb", 4)
    nbformat.validate(notebook)
    _, opening, first, second, methods = notebook.cells
    assert "label='a'" in opening.source
    assert [first.source, methods.source] == ["report.first()", "report.methods()"]
    assert first.outputs[-1].data["text/plain"] == "Found a"
    assert "image/png" in second.outputs[1].data


def test_sections_may_run_again_and_in_any_order():
    once = Demo("a")
    once.first()
    once.second()
    again = Demo("a")
    again.second()
    again.first()
    again.first()
    assert again.files() == once.files()


def test_a_section_that_fails_leaves_nothing():
    report = Demo("")
    with pytest.raises(ValueError, match="Give a label"):
        report.first()
    assert "Said first." not in page(report) and "labels.csv" not in report.files()


def test_a_readers_cell_replaces_what_it_wrote_even_after_an_edit(monkeypatch):
    report = Demo("a")
    for run, (cell, text) in enumerate([("A", "Draft."), ("B", "Other."), ("A", "Edited.")]):
        monkeypatch.setattr(live, "running_cell", lambda c=cell, r=run: live.CellRun(c, str(r)))
        report.conclude(text)
        report.conclude(f"After {text}")
    assert report.summary.split("\n\n") == ["Edited.", "After Edited.", "Other.", "After Other."]


def test_without_cell_ids_a_sentence_is_still_written_once():
    report = Demo("a")
    for _ in range(2):
        report.conclude("Mine.")
        report.method("My method.")
    assert report.summary == "Mine."
    assert report.files()["methods.txt"].count(b"My method.") == 1


@pytest.mark.parametrize(("name", "why"), [("labels", "section first"), ("../up", "plain name")])
def test_a_readers_table_cannot_take_the_place_of_another_file(name, why):
    report = Demo("a")
    report.first()
    with pytest.raises(ValueError, match=why):
        report.table(pd.DataFrame({"a": [1]}), name, "Mine.")


@pytest.mark.parametrize("out", [None, "chosen"])
def test_a_notebook_keeps_the_results_of_each_input(tmp_path, monkeypatch, out):
    monkeypatch.setattr(paths, "CHECKOUT", tmp_path)
    monkeypatch.chdir(tmp_path)
    sources = [tmp_path / day / "spots.csv" for day in ("monday", "tuesday", "friday")]
    folders = [finished(source.parent.name, source, out) for source in sources]
    assert finished("again", sources[1], out) == folders[1]
    summaries = [(folder / "summary.txt").read_text() for folder in folders]
    assert summaries == ["Found monday\n", "Found again\n", "Found friday\n"]


def test_a_notebook_keeps_a_commands_report_and_says_where_its_own_is(tmp_path, monkeypatch):
    run_report(Demo, {"label": "command"}, tmp_path)
    before = contents(tmp_path)
    shown = []
    monkeypatch.setattr(live, "show", shown.append)
    assert finished("notebook", tmp_path / "spots.csv", tmp_path) == tmp_path / "spots"
    assert before.items() < contents(tmp_path).items()
    assert str(tmp_path / "spots") in shown[-1]["text/plain"]


def test_a_notebook_keeps_a_table_that_was_edited(tmp_path):
    source = tmp_path / "spots.csv"
    edited = finished("a", source, tmp_path) / "labels.csv"
    edited.write_text("mine")
    assert finished("a", source, tmp_path) != tmp_path
    assert edited.read_text() == "mine"


def test_a_commands_notebook_may_be_run_again_but_an_edited_one_is_kept(tmp_path):
    run_report(Demo, {"label": "a"}, tmp_path)
    file = tmp_path / "report.ipynb"
    notebook = nbformat.read(file, 4)
    notebook.metadata.language_info.version = "3.11"
    notebook.cells[2].execution_count = 9
    nbformat.write(notebook, file)
    run_report(Demo, {"label": "b"}, tmp_path)
    assert "Found b" in file.read_text(encoding="utf-8")

    notebook = nbformat.read(file, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("mine = 1"))
    nbformat.write(notebook, file)
    with pytest.raises(ValueError, match=r"report\.ipynb was edited"):
        run_report(Demo, {"label": "c"}, tmp_path)
