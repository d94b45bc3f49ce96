import multiprocessing

import cellmotility as cm
from cellmotility.reports.command import run_report
from cellmotility.reports.motility import MotilityReport
from cellmotility.reports.report import Report, section
from cellmotility.reports.second_process import second_process

MODULE = "cellmotility.reports.motility"


class Two(Report):
    @section("First")
    def first(self):
        self.conclude("One.")

    @section("Second")
    def second(self):
        self.conclude("Two.")


def test_it_makes_the_same_part_and_the_command_does_without_it_after_a_failure(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    cm.gaussian_walk(range(1, 21), count=20).to_csv(tmp_path / "walks.csv")
    report = MotilityReport(tmp_path / "walks.csv")
    with second_process(MODULE) as helper:
        monkeypatch.undo()  # numba refuses a change to its number of threads
        report.prepare()
        offered = helper.offer(report, ["direction", "no_such_section"])
        report.direction()
        assert offered["direction"].result() == report.parts["direction"]
        assert offered["no_such_section"].result() is None
        assert run_report(Two, {}, tmp_path / "out", helper).startswith("One.\n\nTwo.")
    assert not multiprocessing.active_children()


def test_there_is_none_on_one_core(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    with second_process(MODULE) as helper:
        assert helper is None
