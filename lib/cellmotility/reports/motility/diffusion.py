"""The report's sections on how the cells spread: persistence, the TAMSD and the displacements."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

import cellmotility as cm
from cellmotility.measures.shared_motion import own_spreading
from cellmotility.reports import findings
from cellmotility.reports.report import section
from cellmotility.results import InsufficientDataError, stack
from cellmotility.statistics.lags import paper_selection
from cellmotility.statistics.steps import about_common_motion, refuse_rounded
from cellmotility.tracks.units import time_text, time_texts

if TYPE_CHECKING:
    from cellmotility.reports.motility import MotilityReport

FEWEST_LAGS_TO_HALVE = 6
"""Each half of the lags then has the three that a slope needs."""
COLLAPSE_BOOTSTRAPS = 200


@section("How long do they keep their course?")
def persistence(report: MotilityReport) -> None:
    """Fit a persistent random walk with localisation noise."""
    report.explain(
        "A persistent cell's velocity resembles its velocity a moment before, and forgets it in "
        "the persistence time P. An error in position does the opposite: it lengthens one step and "
        "shortens the next. The fit tells the two apart. Its σ includes any wobble of the cell's "
        "centre."
    )
    with report.analysis("The persistent-walk fit"):
        walk = report.results["persistent_walk"] = report.walk
        figure, (ax,) = cm.plots.panels(size=(4.7, 3))
        walk.plot(ax)
        caption = "Velocities are taken about their mean, and the band is a 95% interval."
        report.figure(figure, "autocorrelation", walk.to_frame(), caption)
        report.answer(findings.persistence(walk))
        if walk.resolved:
            report.say(walk.persistent.sentence)
        report.say(walk.misfit.sentence, alarm=bool(walk.misfit))
        if walk.misfit:
            report.say("So the numbers below only summarise the curve.")
        report.say(walk.noisy.sentence)
        report.facts(walk.parameters)
        report.method(
            "A persistent random walk (Pedersen et al. 2016), with jitter and localisation noise, "
            f"was fitted to the velocity autocorrelation up to {time_text(report.max_lag)}, by "
            "weighted least squares.",
            findings.PEDERSEN,
        )


@section("Do they spread faster than diffusion?")
def spreading(report: MotilityReport) -> None:
    """Fit the exponent α to the mean TAMSD."""
    report.explain(
        "The time-averaged mean square displacement (TAMSD) grows as the lag to the power α, which "
        "is 1 for a random walk and 2 for a straight line. Any persistent cell is super-diffusive "
        "at lags below its persistence time, so quote α with its lags."
    )
    long = report.long
    max_lag = report.max_lag
    try:
        noisy = report.walk.noisy
    except InsufficientDataError:
        noisy = None
    with report.analysis("The exponent α", summary=True):
        msd = report.results["tamsd"] = cm.tamsd(long, max_lag)
        fit = report.results["power_law"] = msd.fit(**report.resampling)
        by_axis = {axis: cm.tamsd(long, max_lag, axis) for axis in long.axes}
        figure, (left, right) = cm.plots.panels(1, 2, size=(3.9, 3.1))
        msd.plot(left, fit=fit)
        cm.plots.tamsds(by_axis, right)
        caption = (
            f"(a) The {len(long):,} tracks that last {time_text(max_lag)} or more, with their mean "
            "and its power law. (b) The mean along each axis."
        )
        report.figure(figure, "tamsd", stack("axis", {long.axes: msd} | by_axis), caption)
        own = None
        unsteady = bool(report.checks.unsteady)
        if unsteady or report.motion.directed.estimate.low > 0:
            own = own_spreading(long, max_lag, unsteady, **report.resampling)
        report.answer(findings.spreading(fit, own, noisy), summary=True)
        report.method(
            "Following Partridge et al. (2022), α was fitted on log axes to the mean TAMSD of the "
            f"{len(long):,} tracks that lasted {time_text(max_lag)} or more, up to that lag.",
            findings.PARTRIDGE,
        )
        if len(msd.lags) >= FEWEST_LAGS_TO_HALVE:
            late = msd.fit(max_lag / 2, **report.resampling).alpha
            report.say(f"Over the second half of the lags, α = {late:.2f}.")
        if long.dims == 3:
            report.say(cm.is_slower_in_z(long, 0, max_lag, **report.resampling).sentence)


@section("Do their displacements differ from a Gaussian?")
def displacements(report: MotilityReport) -> None:
    """Fit the shape of the displacements' distribution, and measure G."""
    report.explain(
        "Identical cells that wander steadily have Gaussian displacements: the shape γ is 2, and G "
        "is 0. Cells that differ from each other, or that stop and go, have heavier tails. The "
        "mean velocity is taken out first, since it would shift the distributions off centre."
    )
    with report.analysis("The test for Gaussian displacements", summary=True):
        refuse_rounded(report.long, "x")
        centred = about_common_motion(report.long)
        laws = cm.displacement_laws(centred, report.lags, "x", **report.resampling)
        report.results["displacement_laws"] = laws
        figure, axes = cm.plots.wrapped(len(report.lags), 3, (2.7, 2.3))
        laws.plot(axes)
        caption = "Displacements along x at each lag."
        report.figure(figure, "displacements", laws.histograms(), caption)
        report.answer(findings.gaussianity(laws), summary=True)
        lags = findings.joined(time_texts(report.lags))
        report.method(
            "Generalised Gaussians were fitted by maximum likelihood to x displacements about the "
            f"mean velocity, at lags of {lags}.",
            findings.PARTRIDGE,
        )

    with report.analysis("G"):
        # The crossover depends on the tracks' lengths, so these are the notebooks' own tracks.
        long, max_lag, _ = paper_selection(report.tracks)
        refuse_rounded(long, long.axes)
        g = cm.non_gaussianity(about_common_motion(long), max_lag, **report.resampling)
        report.results["non_gaussianity"] = g
        figure, (ax,) = cm.plots.panels(size=(4.7, 3))
        g.plot(ax)
        caption = (
            f"G of the {len(long):,} longest tracks. The pooled G sees differences between cells, "
            "and the per-track G only changes within each. Short tracks lower the second and "
            "unequal axes raise it, so judge it against its Gaussian baseline."
        )
        report.figure(figure, "non_gaussianity", g.to_frame(), caption)
        report.facts(cm.gaussian_crossover(g))


@section("How do their displacements grow along each axis?")
def collapse(report: MotilityReport) -> None:
    """Find the exponent β that collapses the displacements' distributions, along each axis."""
    report.explain(
        "If displacements grow as the lag to the power β, their distributions fall on one curve "
        "once divided by it. β is 0.5 for a random walk, and less along an axis in which the cells "
        "are confined."
    )
    if len(report.subset) < len(report.long):
        text = (
            "The curve collapse and the choice of the run-and-tumble model use a random "
            f"{len(report.subset):,} of the {len(report.long):,} long tracks (seed {report.seed})."
        )
        report.say(f"{text} The option --use-all-tracks takes them all.")
        report.method(text)
    collapses = report.results["curve_collapse"] = {}
    for axis in report.tracks.axes:
        with report.analysis(f"The curve collapse along {axis}"):
            refuse_rounded(report.subset, axis)
            centred = about_common_motion(report.subset)
            collapses[axis] = cm.curve_collapse(
                centred, report.lags, axis, COLLAPSE_BOOTSTRAPS, report.seed
            )
    if not collapses:
        return
    figure, axes = cm.plots.panels(1, len(collapses), size=(2.9, 2.7))
    for each, ax in zip(collapses.values(), axes, strict=True):
        each.plot(ax)
    numbers = pd.concat(each.histograms() for each in collapses.values())
    report.figure(figure, "collapse", numbers, "Rescaled displacements about the mean velocity.")
    exponents = [f"{each.estimate:.3g} along {axis}" for axis, each in collapses.items()]
    report.answer(f"They grow with the exponent β of {findings.joined(exponents)}.")
    report.method("β minimised the Wasserstein distance between the rescaled distributions.")
