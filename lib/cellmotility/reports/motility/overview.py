"""The report's first sections: the data's quality, each track's measures, and direction."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cellmotility.measures.drift import drift_table
from cellmotility.plots import motility
from cellmotility.plots.style import panels
from cellmotility.plots.tracks import from_origin
from cellmotility.reports import findings
from cellmotility.reports.measures import OF_TRACKS
from cellmotility.reports.report import section

if TYPE_CHECKING:
    from cellmotility.reports.motility import MotilityReport

QUARTILES = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
DRAWN_MEASURES = ["mean_speed", "straightness", "mean_turn", "alpha"]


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
    report.conclude(
        f"{tracks.name}: {counted} in {tracks.dims}D, seen every {frame:.4g} min. "
        f"The median cell moves at {report.metrics.mean_speed.median():.3g} µm/min."
    )
    report.facts(tracks)

    checks = report.results["quality"] = report.checks
    report.conclude(findings.quality(checks), alarm=bool(checks.alarms))
    shown = checks.to_frame().assign(alarm=checks.checks.alarm.map({True: "LOOK", False: ""}))
    report.table(checks.to_frame(), "quality", "The quality checks.", shown)

    drift = drift_table(report.recorded)
    figure, (left, right) = panels(1, 2, size=(4, 2.6))
    motility.histogram(report.metrics.duration, "duration (min)", left)
    motility.drift(drift, right)
    caption = (
        "How long the tracks last, and the motion that they share as recorded. With few cells, "
        "that motion wanders by chance."
    )
    report.figure(figure, "drift", drift, caption)
    report.method(
        f"There were {len(tracks):,} tracks in {tracks.dims}D, sampled every {frame:.4g} min."
    )
    report.method(f"The {tracks.notes[-1]}." if report.remove_drift else "Drift was not removed.")


@section("Each track")
def each_track(report: MotilityReport) -> None:
    """Show the measures of each track, and save them as `tracks.csv`."""
    metrics = report.metrics
    table = metrics.assign(flags=report.checks.flags)
    taken = set(table.columns)
    for name, values in report.tracks.labels.items():
        table[f"label_{name}" if name in taken else name] = values
    summary = metrics.drop(columns="track").quantile(list(QUARTILES.values())).T.reset_index()
    summary.columns = ["column", *QUARTILES]
    caption = (
        "Lengths are in µm, times in minutes and turns in radians. Forward is "
        f"{report.cue_direction:g}° from +x, and arrest is below {report.arrest_speed:g} µm/min. "
        "The file has one row per track."
    )
    report.table(table, "tracks", caption, summary)

    figure, axes = panels(1, len(DRAWN_MEASURES), size=(2.2, 2.1))
    for name, ax in zip(DRAWN_MEASURES, axes, strict=True):
        motility.histogram(metrics[name], OF_TRACKS[name], ax)
    report.figure(figure, "measures", metrics[["track", *DRAWN_MEASURES]], "How the cells differ.")
    report.method(
        "Speed (path length over duration), straightness and turning angle were defined as in "
        f"celltrackR (Wortel et al. 2021), arrest as a speed below {report.arrest_speed:g} µm/min, "
        f"and the forward migration index as displacement at {report.cue_direction:g}° from +x "
        "over path length. Intervals are 95% and treat tracks as independent; bootstraps resampled "
        f"whole tracks (seed {report.seed}).",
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
    figure, (left, right) = panels(1, 2, size=(3.9, 3.4))
    from_origin(report.tracks, left).set_adjustable("datalim")
    right.remove()
    motility.rose(motion, figure.add_subplot(right.get_subplotspec(), projection="polar"))
    caption = (
        "Up to 500 tracks from a common origin, and the directions of all net displacements. "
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
        report.facts(motion)
        report.method("Direction was tested by Hotelling's T² on the tracks' net displacements.")
