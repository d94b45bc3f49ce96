"""The report's sections on the models of Partridge et al.: run and tumble, and superstatistics."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

import cellmotility as cm
from cellmotility.models.superstatistics.passes import SEARCH_STEPS
from cellmotility.reports import findings
from cellmotility.reports.report import section
from cellmotility.results import stack

if TYPE_CHECKING:
    from cellmotility.models.run_and_tumble.model import RadiusScan, RunAndTumble
    from cellmotility.reports.motility import MotilityReport


@section("Is it a Lévy walk?")
def levy_walk(report: MotilityReport) -> None:
    """Test the lengths of straight flights for a power-law tail."""
    report.explain(
        "In a Lévy walk, rare and very long straight flights carry the cell. Their lengths follow "
        "a power law whose exponent μ is below 3. Each flight is measured against the same cell's "
        "earlier ones, so that cells which merely differ from each other do not look like one."
    )
    test = report.results["levy_walk"] = cm.is_levy_walk(report.tracks, **report.resampling)
    report.answer(test.sentence)
    report.say(test.rule)
    if test.tail is not None:
        figure, (ax,) = cm.plots.panels(size=(4.7, 3))
        test.tail.plot(ax, label="flight length / the cell's usual length")
        caption = "The longest twentieth of the flights, with both fitted tails."
        report.figure(figure, "flights", test.tail.to_frame(), caption)
    report.method(
        "The tail of the lengths of straight flights was fitted by maximum likelihood, allowing "
        "for flights that the end of a track cut short."
    )


@section("Does a run-and-tumble model miss how they spread?")
def runs(report: MotilityReport) -> None:
    """Fit the run-and-tumble model, and show what it predicts."""
    report.explain(
        "Each track is cut into straight runs, ignoring moves shorter than a radius R. A model "
        "cell then draws its runs and turns at that real cell's own scale. If the model matches "
        "the measured TAMSD at every lag, it suggests when the cells would turn to ordinary "
        "diffusion, beyond the lags that were filmed."
    )
    model = None
    with report.analysis("The run-and-tumble model"):
        scan = report.radius_scan
        model = report.results["run_and_tumble"] = cm.run_and_tumble(report.subset, scan.radius)
        _describe_model(report, model, scan.radius)
        _predict(report, scan)
    if model is None:
        return
    with report.analysis("The split by persistence"):
        _split_by_persistence(report, scan.radius)


def _describe_model(report: MotilityReport, model: RunAndTumble, radius: float) -> None:
    figure, axes = cm.plots.panels(1, 3, size=(2.9, 2.6))
    model.plot(axes)
    caption = "Runs and turns, each divided by its cell's mean; inset, those means."
    report.figure(figure, "runs", model.to_frame(), caption)
    report.facts(model)
    report.method(
        f"The heterogeneous run-and-tumble model fitted the TAMSD best at R = {radius:.3g} µm.",
        findings.PARTRIDGE,
    )


def _predict(report: MotilityReport, scan: RadiusScan) -> None:
    setting = (report.subset, scan.radius, report.max_lag, report.lags)
    full = cm.predict_run_and_tumble(*setting, **report.resampling)
    alike = cm.predict_run_and_tumble(*setting, heterogeneous=False, **report.resampling)
    report.results["prediction"] = full
    curves = {"measured": full.measured, "model": full.simulated, "all alike": alike.simulated}
    # The model has no shared motion, so it cannot extrapolate for cells that have some.
    drifting = "drift" in report.checks.alarms
    crossover = None if drifting else full.crossover
    figure, axes = cm.plots.panels(1, 2 if crossover is None else 3, size=(3.2, 2.8))
    scan.plot(axes[0])
    cm.plots.tamsds(curves, axes[1], diffusion=True)
    caption = (
        "(a) The choice of R. (b) The model's TAMSD, and that of a twin whose cells are all alike, "
        "at the same R."
    )
    if crossover is not None:
        crossover.plot(axes[2])
        caption += " (c) The model's local slope."
    report.figure(figure, "prediction", stack("curve", curves), caption)
    if scan.at_end:
        report.say("The best R is at the end of the range that was tried.", alarm=True)
    report.answer(full.misfit.sentence, alarm=bool(full.misfit))
    report.say(
        f"The model's α is {full.alpha:.3g}. That of the cells is {full.measured.fit().alpha:.3g}."
    )
    if crossover is not None:
        report.facts(crossover)
    else:
        why = "lacks the cells' shared motion" if full.crossover else "is too far from the data"
        report.say(f"The model {why}, so it predicts no crossover to ordinary diffusion.")


def _split_by_persistence(report: MotilityReport, radius: float) -> None:
    groups = cm.split_by_turn(report.subset, radius)
    del groups["no turn"]
    msds = {name: cm.tamsd(cells, report.max_lag) for name, cells in groups.items() if len(cells)}
    fits = {name: msd.fit(bootstraps=0) for name, msd in msds.items()}
    figure, (ax,) = cm.plots.panels(size=(4.7, 3.3))
    cm.plots.tamsds(msds, ax, fits, single_tracks=True)
    caption = (
        "Cells whose mean tumble is below 1.5 rad, and the rest. Any set of cells can be split "
        "so: it does not show that there are two kinds."
    )
    report.figure(figure, "groups", stack("group", msds), caption)


@section("How do they change along the way?")
def superstatistics(report: MotilityReport) -> None:
    """Infer the persistence and activity of every step."""
    report.explain(
        "Superstatistics gives every step its own persistence q (1 keeps straight on, and −1 turns "
        "back) and activity a (the size of the random part of the velocity)."
    )
    tracks = report.tracks
    with report.analysis("Superstatistics"):
        filtered = report.results["superstatistics"] = report.filtered
        cell = tracks[int((tracks.point_counts - tracks.missing_frames).argmax())]
        steps = filtered.steps[filtered.steps.track == cell.ids[0]]
        figure, (left, right) = cm.plots.panels(1, 2, size=(4, 3.1))
        filtered.plot(left)
        cm.plots.colored_path(cell, steps.t, steps.persistence, right)
        caption = (
            "(a) The estimated values of all the steps. (b) One of the longest tracks, "
            f"{cell.ids[0]}, coloured by its persistence q."
        )
        numbers = filtered.to_frame()
        # The filter works in single precision, so further digits would only double the file.
        estimates = numbers.filter(regex="persistence|activity")
        numbers[estimates.columns] = estimates.astype("float32")
        report.figure(figure, "superstatistics", numbers, caption)
        report.answer(_changes(filtered.steps))
        report.method(findings.filter_settings(filtered), findings.METZNER)
        if len(filtered.steps) > SEARCH_STEPS and not report.use_all_tracks:
            report.say(findings.sampled(report.seed))
            report.method(findings.sampled(report.seed))


def _changes(steps: pd.DataFrame) -> str:
    """The mean of each value, and how much it varies within a track."""
    within = steps.groupby("track")[["persistence", "activity"]].std(ddof=0).mean()
    return (
        f"The persistence q has a mean of {steps.persistence.mean():.2f}, and within a track a "
        f"standard deviation of {within.persistence:.2f}. The activity a has a mean of "
        f"{steps.activity.mean():.3g} µm/min, and within a track a standard deviation of "
        f"{within.activity:.2g} µm/min."
    )
