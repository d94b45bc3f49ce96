from pathlib import Path

import pytest

from cellmotility.reports.folder import replace_report


def folder(path, **files):
    path.mkdir()
    for name, text in files.items():
        (path / name).write_text(text)
    return path


def encoded(**files):
    return {name: text.encode() for name, text in files.items()}


def contents(path):
    return {file.name: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_only_the_earlier_reports_own_files_are_removed(tmp_path):
    out = folder(tmp_path / "out", mine="notes")
    replace_report(encoded(kept="1", stale="1", edited="1"), out)
    (out / "edited").write_text("by hand")
    replace_report(encoded(kept="2"), out)
    visible = {name: text for name, text in contents(out).items() if name[0] != "."}
    assert visible == {"mine": b"notes", "kept": b"2", "edited": b"by hand"}


@pytest.mark.parametrize(("name", "why"), [("mine", "is not a report's"), ("ours", "was edited")])
def test_a_file_in_the_way_is_refused(tmp_path, name, why):
    out = folder(tmp_path / "out", mine="notes")
    replace_report(encoded(ours="1"), out)
    (out / "ours").write_text("by hand")
    before = contents(out)
    with pytest.raises(ValueError, match=why):
        replace_report(encoded(**{name: "2"}), out)
    assert contents(out) == before


def test_a_locked_file_undoes_the_whole_replacement(tmp_path, monkeypatch):
    out, replace = tmp_path / "out", Path.replace
    replace_report(encoded(a="1", b="1"), out)
    before = contents(out)

    def locked(source, target):
        if target == out / "c":
            raise PermissionError("in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        replace_report(encoded(a="2", c="2"), out)
    assert contents(out) == before
