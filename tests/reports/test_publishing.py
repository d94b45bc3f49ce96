from pathlib import Path

import pandas as pd
import pytest

from cellmotility import paths
from cellmotility.reports.publishing import publish, run_report

NOTEBOOK = """\
# %% [markdown]
# # A title

# %% tags=["parameters"]
out = None
label = ""

# %% [markdown] tags=["notebook-only"]
# For those who edit.

# %%
import pandas as pd
from cellmotility.plots.style import panels
from cellmotility.reports.report import Report

report = Report("demo", out)
if not label:
    raise ValueError("Give a label.")
report.say("Said first.")
figure, (ax,) = panels()
ax.set_title(label)
table = pd.DataFrame({"label": [label]})
report.figure(figure, "one", table, label)
report.table(table, "labels", label)
with report.analysis("The fit"):
    raise ValueError("Too short.")
report.conclude(f"Found {label}")
report.method("It was fitted.", "A citation.")
report.finish()
"""


def folder(path, **files):
    path.mkdir()
    for name, text in files.items():
        (path / name).write_text(text)
    return path


def contents(path):
    return {file.name: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_a_notebook_becomes_a_page_and_a_failure_leaves_it_whole(tmp_path, monkeypatch):
    (folder(tmp_path / "your_data") / "demo.py").write_text(NOTEBOOK)
    monkeypatch.setattr(paths, "NOTEBOOKS", tmp_path)
    out, label = tmp_path / "my {é} report", '=<b>"$\\oops$'
    assert run_report("demo", {"label": label}, out).startswith(f"Found {label}")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.index("Found =&lt;b&gt;") < page.index("Said first.")
    assert "The fit was skipped. Too short." in page and "data:image/png" in page
    assert not any(text in page for text in ("<b>", "import pandas", "those who edit", "://"))
    assert pd.read_csv(out / "labels.csv").label[0] == f"'{label}"
    assert "It was fitted.\n\nA citation." in (out / "methods.txt").read_text()
    before = contents(out)
    assert {"one.png", "one.pdf", "one.csv", "report.ipynb"} < before.keys()
    with pytest.raises(ValueError, match=r"^Give a label\.$"):
        run_report("demo", {}, out)
    assert contents(out) == before


def test_only_the_earlier_reports_own_files_are_removed(tmp_path):
    out = folder(tmp_path / "out", mine="notes")
    publish(folder(tmp_path / "1", kept="1", stale="1", edited="1"), out)
    (out / "edited").write_text("by hand")
    publish(folder(tmp_path / "2", kept="2"), out)
    visible = {name: text for name, text in contents(out).items() if name[0] != "."}
    assert visible == {"mine": b"notes", "kept": b"2", "edited": b"by hand"}


@pytest.mark.parametrize(("name", "why"), [("mine", "is not a report's"), ("ours", "was edited")])
def test_a_file_in_the_way_is_refused(tmp_path, name, why):
    out = folder(tmp_path / "out", mine="notes")
    publish(folder(tmp_path / "1", ours="1"), out)
    (out / "ours").write_text("by hand")
    before = contents(out)
    with pytest.raises(ValueError, match=why):
        publish(folder(tmp_path / "2", **{name: "2"}), out)
    assert contents(out) == before


def test_a_locked_file_undoes_the_whole_replacement(tmp_path, monkeypatch):
    out, replace = tmp_path / "out", Path.replace
    publish(folder(tmp_path / "1", a="1", b="1"), out)
    before = contents(out)

    def locked(source, target):
        if target == out / "c":
            raise PermissionError("in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        publish(folder(tmp_path / "2", a="2", c="2"), out)
    assert contents(out) == before
