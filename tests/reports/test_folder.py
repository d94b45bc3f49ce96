import errno
import itertools
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cellmotility.reports.folder import LOCK, SWAP, check_free, replace_report


def folder(path, **files):
    path.mkdir()
    for name, text in files.items():
        (path / name).write_text(text)
    return path


def encoded(**files):
    return {name: text.encode() for name, text in files.items()}


def contents(path):
    return {
        file.name: file.read_bytes()
        for file in path.rglob("*")
        if file.is_file() and file.name != LOCK
    }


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


def report(run):
    names = ["a.csv", "report.html", "figures/b.png", f"only_{run}.csv"]
    return dict.fromkeys(names, str(run).encode())


def runs_shown(out):
    files = [
        file for file in out.rglob("*.*") if not file.relative_to(out).parts[0].startswith(".")
    ]
    return sorted(file.read_bytes() for file in files)


def states_during(action, out, monkeypatch, copies):
    """A copy of the folder before each change to it, which is what a kill there would leave."""
    states = []

    def copying_first(change):
        def wrapped(*arguments, **options):
            states.append(shutil.copytree(out, next(copies)))
            return change(*arguments, **options)

        return wrapped

    with monkeypatch.context() as patch:
        for name in "replace", "rename", "unlink", "rmdir":
            patch.setattr(os, name, copying_first(getattr(os, name)))
        action()
    return states


def test_a_kill_at_any_step_leaves_a_whole_report_or_one_that_is_restored(tmp_path, monkeypatch):
    out = tmp_path / "out"
    copies = (tmp_path / str(number) for number in itertools.count())
    replace_report(report(1), out)
    killed = states_during(lambda: replace_report(report(2), out), out, monkeypatch, copies)
    assert len(killed) > 10
    whole = [[b"1"] * 4, [b"2"] * 4]
    for state in killed:
        killed_again = states_during(lambda: check_free(state, []), state, monkeypatch, copies)  # noqa: B023
        for each in [*killed_again, state]:
            if (each / "report.html").exists():
                assert runs_shown(each) in whole
            check_free(each, report(3))
            assert runs_shown(each) in whole
            assert not (each / SWAP).exists()


def test_runs_into_one_folder_take_turns(tmp_path):
    def run(number):
        check_free(tmp_path, report(number))
        replace_report(report(number), tmp_path)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(16)))
    shown = runs_shown(tmp_path)
    assert shown == shown[:1] * 4


def test_a_full_disk_names_the_folder_and_loses_nothing(tmp_path, monkeypatch):
    replace_report(report(1), tmp_path)

    def full(file, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match=r"cannot be written to .* No space left"):
        replace_report(report(2), tmp_path)
    assert runs_shown(tmp_path) == [b"1"] * 4
    assert not (tmp_path / SWAP).exists()


@pytest.mark.parametrize("name", [".", "figures"])
def test_a_read_only_folder_is_found_before_the_work_and_named(tmp_path, monkeypatch, name):
    replace_report(report(1), tmp_path)
    scratch_file = tempfile.TemporaryFile

    def refusing(dir):  # permissions would not stop the superuser
        if dir == tmp_path / name:
            raise PermissionError(errno.EACCES, "Permission denied")
        return scratch_file(dir=dir)

    monkeypatch.setattr(tempfile, "TemporaryFile", refusing)
    with pytest.raises(PermissionError) as refusal:
        check_free(tmp_path, [])
    assert str(refusal.value).endswith(f"Permission denied in {tmp_path / name}.")
