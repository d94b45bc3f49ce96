"""The sections that show each condition, and test nothing: its spreading, directions and course."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.measures import curves
from cellmotility.measures.cues import along_cue
from cellmotility.measures.replicates import units_of
from cellmotility.plots import marks
from cellmotility.reports import findings, glossary
from cellmotility.reports.comparison.names import groups_of
from cellmotility.reports.report import section
from cellmotility.results import stack
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import time_text

if TYPE_CHECKING:
    from cellmotility.reports.comparison import ComparisonReport

BANDS = "A line is the mean of a group's replicates, and its band is one standard error of that."
CURVE_SIZE = (4, 3.1)
MOST_TRACKS = 150
"""Of one group, since more would hide each other."""


@section("How far do they spread?")
def spreading(report: ComparisonReport) -> None:
    """Draw the TAMSD and the velocity autocorrelation of each group."""
    with report.analysis("The TAMSD"):
        tamsd = report.results["tamsd"] = curves.tamsd_curves(report.study.parts)
        last = tamsd[tamsd.lag == tamsd.lag.max()]
        reach = last.groupby(groups_of(last)).tamsd.mean() ** 0.5
        lag = time_text(last.lag.iloc[0])
        report.answer(f"In {lag}, the root mean square displacement {_range(reach, ' µm')}.")
        figure, (ax,) = cm.plots.panels(size=(4.6, 3.3))
        cm.plots.replicate_curves(
            report.names.for_figure(tamsd), "lag", "tamsd", ax, report.names.colors
        )
        ax.set(xlabel="lag (min)", ylabel=glossary.LABELS["tamsd"])
        marks.log_axes(ax)
        marks.legend(ax)
        caption = f"The TAMSD of the tracks that last {lag} or more. {BANDS}{report.names.key}"
        report.figure(figure, "tamsd", report.with_factor_name(tamsd), caption)

    with report.analysis("The velocity autocorrelation"):
        memory = curves.autocorrelation_curves(report.study.parts)
        report.results["autocorrelation"] = memory
        figure, (ax,) = cm.plots.panels(size=(4.6, 3.3))
        drawn = report.names.for_figure(memory)
        cm.plots.replicate_curves(drawn, "lag", "autocorrelation", ax, report.names.colors)
        ax.set(xlabel="lag (min)", ylabel=glossary.LABELS["relative_autocorrelation"])
        marks.zero_line(ax)
        marks.legend(ax)
        caption = f"The longer a curve stays above 0, the longer cells keep their course. {BANDS}"
        numbers = report.with_factor_name(memory)
        report.figure(figure, "autocorrelation", numbers, caption + report.names.key)


@section("Where do they go?")
def directions(report: ComparisonReport) -> None:
    """Draw each group's tracks from a common origin, and a rose of their directions."""
    names = report.names
    has_cue = report.study.has_cue
    groups = _each_group(report)
    motions = {name: cm.common_motion(tracks) for name, tracks in groups.items()}
    if not all(len(motion.headings) for motion in motions.values()):
        report.answer("That cannot be shown, since in one group no cell leaves its place.")
        return
    replicates = report.measured.replicates
    if report.preparation.erases_taxis:
        report.answer("That cannot be told, since each movie's mean motion was removed as drift.")
    elif has_cue and "directedness" in replicates:
        means = replicates.groupby(groups_of(replicates)).directedness.mean()
        report.answer(f"The directedness, which is 1 straight towards the cue, {_range(means)}.")
    else:
        shares = {name: np.mean(np.cos(each.headings) > 0) for name, each in motions.items()}
        report.answer(
            f"The share of tracks that end further along x than they began "
            f"{_range(100 * pd.Series(shares), '%')}. Chance alone gives about half."
        )
    turned = "y points up here, though in most images it points down."
    if has_cue:
        turned = "Each track is turned so that its cue lies to the right."

    across = 2 if len(groups) in (2, 4) else 3
    figure, axes = cm.plots.wrapped(len(groups), across, (3, 2.9))
    for (name, tracks), ax in zip(groups.items(), axes, strict=True):
        tracks.plot(ax, colors=names.colors[names.groups[name]], most=MOST_TRACKS)
        ax.set_title(findings.panel_title(names.groups[name]))
        if has_cue:
            ax.set(xlabel="towards the cue (µm)", ylabel="across the cue (µm)")
    cm.plots.same_limits(axes)
    counts = pd.DataFrame({"group": list(groups), "tracks": map(len, groups.values())})
    caption = f"Whole tracks from a common origin, on one scale. {turned}{names.key}"
    report.figure(figure, "from_origin", counts, caption)

    figure, axes = cm.plots.wrapped(len(groups), across, (3, 2.9), subplot_kw={"polar": True})
    for (name, motion), ax in zip(motions.items(), axes, strict=True):
        cm.plots.rose(motion, ax, names.colors[names.groups[name]], cue=has_cue)
        ax.set_title(findings.panel_title(names.groups[name]))
    caption = (
        "The direction from each track's start to its end. A sector's area is in proportion to "
        f"its number of tracks. {turned}{names.key}"
    )
    report.figure(figure, "roses", stack("group", motions), caption)


@section("Does their motion change with time?")
def time_course(report: ComparisonReport) -> None:
    """Draw each group's speed over time and, if there is a cue, its directedness."""
    with report.analysis("The course in time"):
        course = curves.time_courses(report.study.parts)
        columns = {"speed": " µm/min"}  # with their units
        if report.knows_direction:
            columns["directedness"] = ""
        else:
            course = course.drop(columns="directedness")
        report.results["time_course"] = course
        change = curves.late_less_early(course)
        if change.empty:
            raise cm.InsufficientDataError("The films are too short.")
        means = change.groupby(groups_of(change))[list(columns)].mean()
        parts = [
            f"the change in {name} {_range(means[name], columns[name], '+')}" for name in means
        ]
        report.answer(
            f"From the first half of each film to the second, {', and '.join(parts)}. These "
            "changes are not tested. To compare one period, use --time-window."
        )

        size = CURVE_SIZE if len(columns) > 1 else (4.6, 3.3)
        figure, axes = cm.plots.panels(1, len(columns), size)
        for name, ax in zip(columns, axes, strict=True):
            drawn = report.names.for_figure(course)
            cm.plots.replicate_curves(drawn, "t", name, ax, report.names.colors)
            if name == "speed":
                ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
            else:
                marks.zero_line(ax)
        marks.shared_legend(axes)
        caption = f"Means over single steps, with time counted from frame 0. {BANDS}"
        if report.knows_direction:
            caption += " A single step is less directed than the longer pieces that are compared."
        numbers = report.with_factor_name(course)
        report.figure(figure, "time_course", numbers, caption + report.names.key)


def _each_group(report: ComparisonReport) -> dict[str, Tracks]:
    """Each group's paths, turned towards the cue. Their times are dropped, so that files join."""
    parts = report.study.parts
    paths = Tracks.join([replace(along_cue(part), frame_interval=1) for part in parts])
    groups = pd.concat([groups_of(units_of(part)) for part in parts]).to_numpy()
    return {name: paths[groups == name] for name in report.names.groups}


def _range(values: pd.Series, unit: str = "", sign: str = "") -> str:
    """The end of a sentence that gives the lowest and the highest of the groups' values."""
    ends = [
        f"{float(f'{values[group]:.2g}'):{sign}g}{unit} in “{group}”"
        for group in values.dropna().sort_values().index
    ]
    if len(ends) > 2:
        return f"ranges from {ends[0]} to {ends[-1]}"
    return f"is {' and '.join(ends) or 'unknown'}"
