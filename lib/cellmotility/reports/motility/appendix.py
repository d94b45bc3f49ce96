"""The report's last sections: each track's measures, their definitions, and what was read."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import pandas as pd

import cellmotility as cm
from cellmotility.measures.track_models import filter_means, run_means
from cellmotility.reports import choices, findings, glossary
from cellmotility.reports.report import section
from cellmotility.results import InsufficientDataError
from cellmotility.tracks.units import time_text

if TYPE_CHECKING:
    from cellmotility.reports.motility import MotilityReport

QUARTILES = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
MEASURE_OF = {"step_speed": "mean_speed", "mean_speed": "path_speed"}
"""The columns of `tracks.csv` that the glossary has under another key."""
OF_ALL_TRACKS = [
    "diffusivity",
    "persistence_time",
    "rms_speed",
    "noise",
    "tamsd",
    "autocorrelation",
]
OF_DISTRIBUTIONS = ["shape", "G", "beta", "mu"]


@section("How much do the cells differ?")
def each_track(report: MotilityReport) -> None:
    """Show the measures of each track, and save them as `tracks.csv`."""
    measures = _with_models(report)
    labels = report.metrics.drop(columns=measures.columns, errors="ignore")
    labels = labels.rename(columns={"flags": "label_flags"})
    table = measures.assign(flags=report.checks.flags).join(labels)

    quartiles = measures.drop(columns="track").quantile(list(QUARTILES.values())).T.dropna()
    shown = quartiles.map(findings.three_digits).set_axis(list(QUARTILES), axis=1)
    shown.insert(
        0, "measure", [glossary.LABELS[MEASURE_OF.get(name, name)] for name in shown.index]
    )
    shown["column of the file"] = shown.index
    slow, fast = measures.step_speed.quantile([0.25, 0.75])
    if pd.notna(slow):
        report.answer(
            f"The middle half of the cells have speeds of {slow:.3g} to {fast:.3g} µm/min."
        )
    else:
        report.answer("No track has two frames in a row, so no cell has a speed.")
    caption = (
        f"Forward is {report.cue_direction:g}° from +x. {findings.arrest(report.arrest_speed)} The "
        "file has one row per track, with its flags from the quality checks."
    )
    report.table(table, "tracks", caption, shown)

    drawn = ["mean_turn", "arrest_coefficient", "alpha"]
    if report.arrest_speed is None:
        drawn.remove("arrest_coefficient")
    figure, axes = cm.plots.panels(1, len(drawn), size=(2.9, 2.4))
    for name, ax in zip(drawn, axes, strict=True):
        cm.plots.distribution(measures, name, ax).set_xlabel(glossary.LABELS[name])
    report.figure(figure, "more_measures", measures[["track", *drawn]], "One value for each track.")


def _with_models(report: MotilityReport) -> pd.DataFrame:
    """Each track's measures, and its values in the models. Their sections say why one has none."""
    table = report.metrics.loc[:, :"alpha"]
    with suppress(InsufficientDataError):
        table = table.join(run_means(report.tracks, report.radius_scan.radius))
    with suppress(InsufficientDataError):
        table = table.join(filter_means(report.tracks, report.filtered))
    return table


@section("What does each measure mean?")
def definitions(report: MotilityReport) -> None:
    """Give the name, unit and definition of every measure."""
    columns = [MEASURE_OF.get(name, name) for name in report.metrics.loc[:, :"alpha"]]
    of_models = ["run_length", "run_time", "run_turn", "persistence", "activity"]
    report.listing(glossary.table([*columns, *of_models, *OF_ALL_TRACKS, *OF_DISTRIBUTIONS]))


@section("Appendix: what was read?")
def reading(report: MotilityReport) -> None:
    """Show what was read, converted and left out."""
    tracks = report.recorded
    text = (
        f"{len(tracks):,} tracks in {tracks.dims}D, seen every {time_text(tracks.frame_interval)}"
    )
    report.answer(f"The input held {text}. Check that and the units: every speed rests on them.")
    report.facts(tracks)
    report.method(f"The input held {text}. {choices.drift_method(report.preparation)}")
