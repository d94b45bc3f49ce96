"""The report's first sections: the data's quality, each track's measures, and direction."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

import cellmotility as cm
from cellmotility.measures.faults import border_points
from cellmotility.reports import findings
from cellmotility.reports.report import section

if TYPE_CHECKING:
    from cellmotility.reports.motility import MotilityReport

QUARTILES = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
DRAWN_MEASURES = ["step_speed", "straightness", "mean_turn", "alpha"]


@section("The data and their quality")
def quality(report: MotilityReport) -> None:
    """Show what was read, the quality checks and the drift."""
    report.explain(
        "Check the frame interval and the units first: every speed rests on them. The quality "
        "checks remove nothing. The column `flags` of `tracks.csv` marks the tracks that they pick "
        "out."
    )
    tracks = report.tracks
    frame = tracks.frame_interval
    counted = "1 track" if len(tracks) == 1 else f"{len(tracks):,} tracks"
    speed = f"{report.metrics.step_speed.median():.3g} µm/min"
    immobile = sum("immobile" in flags for flags in report.checks.flags)
    if immobile > len(tracks) / 2:
        pace = f"{immobile:,} of them never leave their place, so any speed below is only jitter."
    else:
        pace = f"The median cell moves at {speed}."
    report.conclude(
        f"{tracks.name}: {counted} in {tracks.dims}D, seen every {frame:.4g} min. {pace}"
    )
    report.facts(tracks)

    checks = report.results["quality"] = report.checks
    report.conclude(findings.quality(checks), alarm=bool(checks.alarms))
    shown = checks.to_frame().assign(alarm=checks.checks.alarm.map({True: "LOOK", False: ""}))
    report.table(checks.to_frame(), "quality", "The quality checks.", shown)

    _draw_in_place(report)
    drift = cm.drift_table(report.recorded)
    figure, (left, right) = cm.plots.panels(1, 2, size=(4, 2.6))
    cm.plots.distribution(report.metrics, "duration", left)
    cm.plots.stage_drift(drift, right)
    caption = (
        "How long the tracks last, and the motion that they share as recorded. With few cells, "
        "that motion wanders by chance."
    )
    report.figure(figure, "drift", drift, caption)
    report.method(
        f"There were {len(tracks):,} tracks in {tracks.dims}D, sampled every {frame:.4g} min."
    )
    report.method(f"The {tracks.notes[-1]}." if report.remove_drift else "Drift was not removed.")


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


@section("Each track")
def each_track(report: MotilityReport) -> None:
    """Show the measures of each track, and save them as `tracks.csv`."""
    metrics = report.metrics
    measures = metrics.loc[:, :"alpha"]
    labels = metrics.drop(columns=measures.columns).rename(columns={"flags": "label_flags"})
    table = measures.assign(flags=report.checks.flags).join(labels)
    summary = measures.drop(columns="track").quantile(list(QUARTILES.values())).T
    summary = summary.dropna().reset_index()
    summary.columns = ["column", *QUARTILES]
    caption = (
        "Lengths are in µm, times in minutes and turns in radians. Forward is "
        f"{report.cue_direction:g}° from +x. {findings.arrest(report.arrest_speed)} "
        "Gaps lower mean_speed, but not step_speed. The file has one row per track."
    )
    report.table(table, "tracks", caption, summary)

    figure, axes = cm.plots.panels(1, len(DRAWN_MEASURES), size=(2.2, 2.1))
    for name, ax in zip(DRAWN_MEASURES, axes, strict=True):
        cm.plots.distribution(metrics, name, ax)
    report.figure(figure, "measures", metrics[["track", *DRAWN_MEASURES]], "How the cells differ.")
    report.method(
        "Speed was the mean over steps of one frame. Straightness and turning angle were defined "
        "as in celltrackR (Wortel et al. 2021), and the forward migration index as displacement at "
        f"{report.cue_direction:g}° from +x over path length. "
        f"{findings.arrest(report.arrest_speed)} Intervals are 95% and treat tracks as "
        f"independent; bootstraps resampled whole tracks (seed {report.seed}).",
        findings.CELLTRACKR,
    )


@section("Do they go one way?")
def direction(report: MotilityReport) -> None:
    """Test whether the cells share a direction."""
    report.explain(
        "Each track counts as one observation. So the certainty here and below is about these "
        "cells, and not about the next mouse or dish: for that, compare replicates."
    )
    motion = report.results["common_motion"] = report.motion
    figure, (left, right) = cm.plots.panels(1, 2, size=(3.9, 3.4))
    report.tracks.plot(left)
    motion.plot(right)
    caption = (
        "The tracks from a common origin, and the directions of their net displacements. "
        "y points up here, though in most images it points down."
    )
    report.figure(figure, "directions", motion.to_frame(), caption)
    if report.remove_drift and not report.references:
        report.conclude(
            "The mean motion was removed on request. That erases real taxis too, so this report "
            "cannot say whether the cells are directed.",
            alarm=True,
        )
    else:
        report.conclude(findings.direction(motion, report.checks))
        report.facts(motion.describe() | {"rule": motion.directed.rule})
        report.method("Direction was tested by Hotelling's T² on the tracks' net displacements.")
