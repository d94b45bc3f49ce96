"""The comparison's last sections: the quality checks, the measures' definitions, and the files."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from cellmotility.measures.resampling import INTERVAL_TOLERANCE
from cellmotility.reports import choices, findings, glossary
from cellmotility.reports.report import section
from cellmotility.tracks.units import time_text

if TYPE_CHECKING:
    from cellmotility.reports.comparison import ComparisonReport

NO_CUE = (
    "No cue was named. Name it with --direction DEGREES or --towards X,Y, or with a column of the "
    "same name in the sample sheet."
)
TAXIS_ERASED = (
    "Each movie's mean motion was removed as drift, which erases real taxis too. To keep taxis, "
    "add --reference immobile."
)
TOO_SLOW = findings.arrest(None)
MOST_FILES_NAMED = 3
"""In the summary, for each alarm. The section names them all."""


@section("Can the tracks be trusted?")
def quality(report: ComparisonReport) -> None:
    """Name each alarm's files, and the option that deals with it."""
    study = report.study
    files_of: dict[str, list[str]] = {}
    for sample, alarms in zip(study.rows, _alarms(report), strict=True):
        for check in alarms:
            files_of.setdefault(check, []).append(sample.name)
    if not files_of:
        report.answer("The quality checks raise no alarm in any file.")
    for check, files in files_of.items():
        named = files[:MOST_FILES_NAMED]
        if len(files) > len(named):
            named.append(f"{len(files) - len(named)} more files")
        where = "every file" if len(files) == len(study.rows) else findings.joined(named)
        remedy = choices.remedy(check, report.preparation)
        report.answer(
            f"The check “{check}” raises an alarm in {where}. {remedy}", True, summary=True
        )
    if study.emptied:
        emptied = findings.joined(sample.name for sample in study.emptied)
        report.conclude(f"The filters leave no step in {emptied}.", alarm=True)
    report.explain(
        "The checks look at each file as the filters leave it. To see what lies behind an alarm, "
        "run `cellmotility report` on that file."
    )
    found = [
        {"check": check, "file": sample.name, "what was found": checks.describe()[check]}
        for check, files in files_of.items()
        for sample, checks in zip(study.rows, study.checks, strict=True)
        if sample.name in files
    ]
    if found:
        report.table(pd.DataFrame(found), "alarms", "Every alarm, with its file.")


@section("How was each measure taken?")
def models(report: ComparisonReport) -> None:
    """Define the measures, and give their settings."""
    measured = report.measured
    pieces = f"pieces of {time_text(measured.span)}"
    covered = measured.cells.directedness.notna().mean()
    report.answer(
        f"Speed, turning angle and arrest come from steps of {time_text(measured.interval)}. A "
        f"short track looks straighter than a long one, so the other measures come from {pieces}, "
        f"which {covered:.0%} of the tracks are long enough to give."
    )
    report.method(
        "Speed was the mean over steps of one frame. Straightness and turning angle were defined "
        "as in celltrackR (Wortel et al. 2021). Measures that depend on a track's length were "
        f"taken over {pieces}.",
        findings.CELLTRACKR,
    )
    if text := _on_intervals(report):
        report.conclude(text)
        report.method(text)
    shown = {*report.comparison.measure, *findings.DESCRIBED}
    if report.knows_direction:
        shown.add("directedness")
    report.listing(glossary.table([*shown, "tamsd", "relative_autocorrelation"]))

    def setting(text: str, *citations: str) -> None:
        report.say(text)
        report.method(text, *citations)

    setting(findings.arrest(measured.arrest_speed))
    if report.study.has_cue:
        cue, *others = dict.fromkeys(sample.cue for sample in report.study.rows)
        setting("Each file had its own cue." if others else f"The cue lay {cue}.")
    if "diffusivity" in measured.replicates:
        setting(
            "The motility coefficient comes from a persistent walk (Pedersen et al. 2016), with "
            "jitter and localisation noise, which was fitted to each replicate's velocity "
            f"autocorrelation up to a lag of {time_text(measured.max_lag)}.",
            findings.PEDERSEN,
        )
    if measured.radius is not None:
        text = (
            f"Runs (Partridge et al. 2022) ignore moves shorter than R = {measured.radius:.3g} µm."
        )
        setting(text, findings.PARTRIDGE)
    if measured.filtered is not None:
        report.results["superstatistics"] = measured.filtered
        setting(findings.filter_settings(measured.filtered), findings.METZNER)
    if measured.sampled:
        setting(findings.sampled(report.seed))


@section("Appendix: what was read from each file?")
def samples(report: ComparisonReport) -> None:
    """Show what was read from each file, and the notes on reading it."""
    rows = report.study.rows
    count = sum(len(sample.tracks) for sample in rows)
    intervals = sorted({sample.tracks.frame_interval for sample in rows})
    every = " to ".join(dict.fromkeys(map(time_text, (intervals[0], intervals[-1]))))
    text = f"{len(rows)} files gave {count:,} tracks in {rows[0].tracks.dims}D, seen every {every}."
    report.answer(f"{text} Check each file's frame interval: every speed rests on it.")
    report.method(f"{text} {choices.drift_method(report.preparation)}")

    factor = report.study.factor
    sheet = pd.DataFrame(
        {"file": sample.name, "condition": sample.condition}
        | ({"factor": sample.cells[factor]} if factor else {})
        | ({"cue": str(sample.cue)} if report.study.has_cue else {})
        | {
            "replicate": sample.replicate,
            "tracks": len(sample.tracks),
            "frame_interval": sample.tracks.frame_interval,
            "alarms": ", ".join(alarms),
            "notes": "; ".join(sample.tracks.notes),
        }
        for sample, alarms in zip(rows, _alarms(report), strict=True)
    )
    shown = sheet.drop(columns=["alarms", "notes"])
    shown["frame interval"] = shown.pop("frame_interval").map(time_text)
    caption = "One row per file, as the filters leave it."
    report.table(report.with_factor_name(sheet), "samples", caption, report.with_factor_name(shown))
    report.listing(_notes(report))


def _alarms(report: ComparisonReport) -> list[list[str]]:
    return [choices.open_alarms(each.alarms, report.preparation) for each in report.study.checks]


def _notes(report: ComparisonReport) -> pd.DataFrame:
    """Each note on reading once, with its files. What the filters did has its own table."""
    files_of: dict[str, list[str]] = {}
    for sample in report.study.rows:
        notes = sample.tracks.notes
        for note in notes[: len(notes) - len(sample.tracks.removed)]:
            files_of.setdefault(note, []).append(sample.name)
    everything = len(report.study.rows)
    rows = [
        (note, "all" if len(files) == everything else ", ".join(files))
        for note, files in files_of.items()
    ]
    return pd.DataFrame(rows or [("none", "all")], columns=["note on reading", "files"])


def _on_intervals(report: ComparisonReport) -> str:
    """What was done about frame intervals that differ, if they do."""
    study = report.study
    interval = time_text(study.interval)
    if len(study.parts) > 1:
        return (
            f"The files' frame intervals differ, so every measure is given for {interval}. A file "
            "with another interval was measured at three multiples of its own, and the results "
            "were interpolated. No position was interpolated. The persistence time, the runs "
            "and the superstatistics cannot be made comparable in this way, and are left out."
        )
    shortest = min(sample.tracks.frame_interval for sample in study.rows)
    if shortest < study.interval * (1 - INTERVAL_TOLERANCE):
        return (
            f"The files' frame intervals differ, so points were dropped to bring all to {interval}."
        )
    return ""
