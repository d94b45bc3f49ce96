"""The report's sections on the models of Partridge et al.: run and tumble, and superstatistics."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cellmotility as cm
from cellmotility.plots import diffusion, run_and_tumble
from cellmotility.plots.style import panels
from cellmotility.plots.superstatistics import histogram
from cellmotility.plots.tracks import colored_path
from cellmotility.reports import findings
from cellmotility.reports.report import section
from cellmotility.results import InsufficientDataError, stack

if TYPE_CHECKING:
    from cellmotility.models.run_and_tumble.model import RadiusScan, RunAndTumble
    from cellmotility.reports.motility import MotilityReport

PREDICTION_BOOTSTRAPS = 200
GREATEST_ERROR = 0.1
"""A model that misses the TAMSD by more than this share does not fit."""


@section("Runs and tumbles")
def runs(report: MotilityReport) -> None:
    """Fit the run-and-tumble model, and show what it predicts."""
    report.explain(
        "Each track is cut into straight runs, ignoring moves shorter than a radius R. A model "
        "cell then draws its runs and turns at that real cell's own scale. If the model matches "
        "the measured TAMSD, it suggests when the cells would turn to ordinary diffusion, beyond "
        "the lags that were filmed."
    )
    model = None
    with report.analysis("The run-and-tumble model"):
        if len(report.lags) < 2:
            raise InsufficientDataError("The tracks are too short to choose R.")
        scan = cm.choose_radius(report.subset, report.max_lag, seed=report.seed)
        model = report.results["run_and_tumble"] = cm.run_and_tumble(report.subset, scan.radius)
        _describe_model(report, model, scan.radius)
        _predict(report, scan)
    if model is None:
        return
    with report.analysis("The test for Lévy-like runs"):
        tail = cm.compare_tails(model.runs.length, model.runs.owner, **report.resampling)
        report.say(
            f"The tail of the run lengths is {tail.verdict}: its exponent is "
            f"{tail.exponent:.2f}, where a Lévy walk needs a power law below 3."
        )
    with report.analysis("The split by persistence"):
        _split_by_persistence(report, scan.radius)


def _describe_model(report: MotilityReport, model: RunAndTumble, radius: float) -> None:
    figure, axes = panels(1, 3, size=(2.9, 2.6))
    for quantity, ax in zip(["length", "time", "turn"], axes, strict=True):
        run_and_tumble.scaled_law(model, quantity, ax)
    caption = "Runs and turns, each divided by its cell's mean; inset, those means."
    report.figure(figure, "runs", model.to_frame(), caption)
    report.facts(model)
    report.method(
        f"The heterogeneous run-and-tumble model fitted the TAMSD best at R = {radius:.3g} µm.",
        findings.PARTRIDGE,
    )


def _predict(report: MotilityReport, scan: RadiusScan) -> None:
    setting = (report.subset, scan.radius, report.max_lag, report.lags)
    full = cm.predict_run_and_tumble(*setting, bootstraps=PREDICTION_BOOTSTRAPS, seed=report.seed)
    alike = cm.predict_run_and_tumble(*setting, heterogeneous=False, seed=report.seed)
    report.results["prediction"] = full
    curves = {"measured": full.measured, "model": full.simulated, "all alike": alike.simulated}
    figure, (left, middle, right) = panels(1, 3, size=(2.9, 2.7))
    run_and_tumble.radius_scan(scan, left)
    diffusion.mean_tamsds(curves, middle, diffusion=True)
    diffusion.crossover(full.crossover, right)
    caption = (
        "The choice of R; the model's TAMSD, and that of a twin whose cells are all alike, at the "
        "same R; and the model's local slope."
    )
    report.figure(figure, "prediction", stack("curve", curves), caption)
    fault = None
    if full.error > GREATEST_ERROR:
        fault = f"misses the TAMSD by over {GREATEST_ERROR:.0%}"
    elif "drift" in report.checks.alarms:
        fault = "lacks the cells' shared motion"
    if fault:
        report.say(f"The model {fault}, so do not rely on its crossover.", alarm=True)
    report.facts(full)


def _split_by_persistence(report: MotilityReport, radius: float) -> None:
    groups = cm.split_by_turn(report.subset, radius)
    del groups["no turn"]
    msds = {name: cm.tamsd(cells, report.max_lag) for name, cells in groups.items() if len(cells)}
    fits = {name: msd.fit(bootstraps=0) for name, msd in msds.items()}
    figure, (ax,) = panels(size=(5.2, 3.3))
    diffusion.groups(msds, fits, ax)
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
    tracks = report.subset
    with report.analysis("Superstatistics"):
        filtered = report.results["superstatistics"] = cm.superstatistics(tracks)
        cell = tracks[int((tracks.point_counts - tracks.missing_frames).argmax())]
        steps = filtered.steps[filtered.steps.track == cell.ids[0]]
        figure, (left, right) = panels(1, 2, size=(4, 3.1))
        histogram(filtered, left)
        colored_path(cell, steps.t, steps.persistence, right).set_title(f"Track {cell.ids[0]}")
        caption = "The posterior means at every step, and one of the longest tracks."
        report.figure(figure, "superstatistics", filtered.to_frame(), caption)
        report.facts(filtered)
        report.method(
            "Persistence and activity were inferred at each step (Metzner et al. 2015), with "
            f"p_min = {filtered.p_min:g} and a box radius of {filtered.radius}, chosen by "
            "evidence.",
            findings.METZNER,
        )
