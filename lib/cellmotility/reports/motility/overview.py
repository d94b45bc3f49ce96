"""The report's first sections: the data's quality, each track's measures, and direction."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

import cellmotility as cm
from cellmotility.measures.faults import border_points
from cellmotility.reports import choices, findings, glossary
from cellmotility.reports.report import section
from cellmotility.results import InsufficientDataError
from cellmotility.tracks.units import time_text

if TYPE_CHECKING:
    from cellmotility.reports.motility import MotilityReport


@section("How fast and how straight do they move?")
def pace(report: MotilityReport) -> None:
    """Give the speed, straightness, arrest and motility coefficient, and draw the tracks."""
    tracks = report.tracks
    metrics = report.metrics
    counted = "1 track" if len(tracks) == 1 else f"{len(tracks):,} tracks"
    every = time_text(tracks.frame_interval)
    opening = f"{tracks.name}: {counted} in {tracks.dims}D, seen every {every}."
    immobile = sum("immobile" in flags for flags in report.checks.flags)
    if immobile > len(tracks) / 2:
        opening += (
            f" {immobile:,} of them never leave their place, so any speed below is only jitter."
        )
    report.lead(" ".join([opening, *_main_numbers(report)]))

    drawn = {"step_speed": "mean_speed", "straightness": "straightness"}
    figure, (first, *others) = cm.plots.panels(1, 3, size=(3, 2.7))
    tracks.plot(first)
    for (column, measure), ax in zip(drawn.items(), others, strict=True):
        cm.plots.distribution(metrics, column, ax).set_xlabel(glossary.LABELS[measure])
    caption = "(a) The tracks from a common origin. (b) Each one's speed. (c) Its straightness."
    report.figure(figure, "measures", metrics[["track", *drawn]], caption, leads=True)
    report.explain(
        "Each track counts as one observation. So the intervals in this report are about these "
        "cells, and not about the next mouse or dish: for that, compare replicates."
    )
    report.method(
        "Speed was the mean over steps of one frame. Straightness and turning angle were defined "
        "as in celltrackR (Wortel et al. 2021), and the forward migration index as displacement at "
        f"{report.cue_direction:g}° from +x over path length. "
        f"{findings.arrest(report.arrest_speed)} Intervals are 95% and treat tracks as "
        f"independent; bootstraps resampled whole tracks (seed {report.seed}).",
        findings.CELLTRACKR,
    )


def _main_numbers(report: MotilityReport) -> list[str]:
    metrics = report.metrics[report.metrics.points > 1]
    sentences = []
    if metrics.step_speed.notna().any():
        sentences.append(
            f"The median cell has a speed of {metrics.step_speed.median():.3g} µm/min."
        )
    if metrics.straightness.notna().any():
        sentences.append(
            f"The median straightness is {metrics.straightness.median():.2f}, in tracks that "
            f"typically last {time_text(metrics.duration.median())}."
        )
    if metrics.arrest_coefficient.notna().any():
        sentences.append(
            f"The mean arrest coefficient, the share of steps below {report.arrest_speed:g} "
            f"µm/min, is {metrics.arrest_coefficient.mean():.2f}."
        )
    else:
        sentences.append(findings.arrest(None))
    try:
        sentences.append(f"The motility coefficient, in µm²/min, is {report.walk.diffusivity:.3g}.")
    except InsufficientDataError:
        sentences.append("These tracks do not give a motility coefficient.")
    return sentences


@section("Can the tracks be trusted?")
def quality(report: MotilityReport) -> None:
    """Show the quality checks, where the tracks lie, and the drift."""
    checks = report.results["quality"] = report.checks
    alarms = choices.open_alarms(checks.alarms, report.preparation)
    if not alarms:
        report.answer("The quality checks raise no alarm.", summary=True)
    for check in alarms:
        text = f"The check “{check}” raises an alarm. {checks.describe()[check]}"
        report.answer(f"{text} {choices.remedy(check, report.preparation)}", True, summary=True)
    report.explain(
        "The checks look at the tracks as the filters leave them, and remove nothing by "
        "themselves. The column `flags` of `tracks.csv` marks the tracks that they pick out."
    )
    table = checks.to_frame().assign(alarm=checks.checks.check.isin(alarms))
    shown = table.assign(alarm=table.alarm.map({True: "LOOK", False: ""}))
    report.table(table, "quality", "The quality checks.", shown)

    _draw_in_place(report)
    drift = cm.drift_table(report.recorded)
    figure, (left, right) = cm.plots.panels(1, 2, size=(4, 2.6))
    cm.plots.distribution(report.metrics, "duration", left)
    cm.plots.stage_drift(drift, right)
    caption = (
        "(a) How long the tracks last. (b) The motion that they share as recorded. With few cells, "
        "that motion wanders by chance."
    )
    report.figure(figure, "drift", drift, caption)


def _draw_in_place(report: MotilityReport) -> None:
    tracks = report.recorded
    planes = ["xy", "xz"] if tracks.dims == 3 else ["xy"]
    on_border = border_points(tracks)
    figure, axes = cm.plots.panels(1, len(planes), size=(4.4, 3.8))
    for plane, ax in zip(planes, axes, strict=True):
        marked = on_border if on_border.any() else None
        cm.plots.in_place(tracks, ax, plane=plane, marked=marked, marked_label="on a border")
    ranges = {
        "axis": list(tracks.axes),
        "lowest": tracks.positions.min(axis=0),
        "highest": tracks.positions.max(axis=0),
    }
    caption = "The tracks where they were recorded. Look for tracks that run along an edge."
    report.figure(figure, "in_place", pd.DataFrame(ranges), caption)


@section("Do they go one way?")
def direction(report: MotilityReport) -> None:
    """Test whether the cells share a direction."""
    motion = report.results["common_motion"] = report.motion
    if report.preparation.erases_taxis:
        text = (
            "The mean motion was removed on request. That erases real taxis too, so this report "
            "cannot say whether the cells are directed."
        )
        report.answer(text, alarm=True, summary=True)
    else:
        text = findings.direction(motion, report.checks, report.preparation.remove_drift)
        report.answer(text, summary=True)
        report.facts(motion.describe() | {"rule": motion.directed.rule})
        report.method("Direction was tested by Hotelling's T² on the tracks' net displacements.")
    figure, (ax,) = cm.plots.panels(size=(3.9, 3.2))
    motion.plot(ax)
    caption = (
        "The direction from each track's start to its end. y points up here, though in most images "
        "it points down."
    )
    report.figure(figure, "directions", motion.to_frame(), caption)
