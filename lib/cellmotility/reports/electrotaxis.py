"""`cellmotility electrotaxis`: how an electric field steers the cells."""

import math
from functools import cached_property
from pathlib import Path

import pandas as pd

from cellmotility import paths, plots
from cellmotility.models.electrotaxis import Ranking, Study
from cellmotility.models.electrotaxis.assessment import (
    PredictiveCheck,
    forecast,
    predictive_check,
    prior_sensitivity,
    rank_models,
)
from cellmotility.models.electrotaxis.prediction import mean_path
from cellmotility.models.electrotaxis.recordings import design, pool, steps_used
from cellmotility.models.electrotaxis.whole_track import cell_estimates, replicate
from cellmotility.reports import electrotaxis_findings as findings
from cellmotility.reports.experiment import read_experiment, simulated_experiment
from cellmotility.reports.report import Report, section
from cellmotility.results import stack
from cellmotility.statistics.density import densities
from cellmotility.tracks.core import Tracks

SIMULATED_CELLS = 4000
"""With so many, the band of the model's mean path is narrow beside that of the data."""
CHECKED_ABOVE = 0.1
"""Besides the best model, those with a greater probability than this are checked."""
SHOWN_ROWS = 5
EVEN_ODDS = 0.5
OVER_TIME = ("t", "px", "py", "pace")  # the estimates that change along a track


class ElectrotaxisReport(Report):
    """How does the field steer my cells? Each section is a method, and `finish` writes the page.

    Parameters
    ----------
    experiment_file : path, optional
        A TOML file that names the tracks and their fields. With none, the report is on a simulated
        experiment whose answer is known.
    seed : int
        The seed of all sampling and simulation.
    tolerance : float
        The error that simulation may add to the fit, in posterior standard deviations.

    Attributes
    ----------
    experiment : Experiment
        The file as it was read. Each of `experiment.recordings` has its `tracks` and `field`.
    plan : Design
        The dishes as the fit is given them, and the windows of the predictive check.
    results : dict
        The result of each analysis that has run, by name.

    Examples
    --------
    >>> report = ElectrotaxisReport()
    >>> report.measured()
    >>> print(report.summary)
    These tracks are SIMULATED: nothing here is a measurement.
    <BLANKLINE>
    The cells move along the field (...).
    """

    COMMAND = "electrotaxis"
    TITLE = "How does the field steer my cells?"
    TABLES = ("steps_kept", "mechanisms", "models", "parameters")

    def __init__(
        self, experiment_file: str | Path | None = None, *, seed: int = 0, tolerance: float = 0.5
    ) -> None:
        inputs = paths.locate_all(experiment_file or [])
        super().__init__(inputs)
        self.seed = seed
        self.tolerance = tolerance
        experiment = read_experiment(inputs[0]) if inputs else simulated_experiment()
        for recording in experiment.recordings:
            self.use(recording.tracks)
        self.experiment = experiment
        self.plan = design(experiment.recordings, experiment.settled, experiment.prior_width)

    # Several sections rest on these, and a reader may run the sections in any order.

    @cached_property
    def _fitted(self) -> tuple[Study, Ranking]:
        """The study, with any prior that had to be widened, and its 16 models."""
        return rank_models(self.plan.study, seed=self.seed, tolerance=self.tolerance)

    @property
    def ranking(self) -> Ranking:
        """The 16 models, which are fitted on first use."""
        _, ranking = self._fitted
        return ranking

    @cached_property
    def checks(self) -> dict[str, PredictiveCheck]:
        """The predictive check of the best model and of each probable one, by the model's name."""
        table = self.ranking.to_frame()
        checked = table.model[(table.index == 0) | (table.probability > CHECKED_ABOVE)]
        return {
            model: predictive_check(self.plan.study, self.ranking.posteriors[model], self.seed)
            for model in checked
        }

    @property
    def best_check(self) -> PredictiveCheck:
        """The predictive check of the best model."""
        return self.checks[self.ranking.best.settings["model"]]

    @section("What was measured")
    def measured(self) -> None:
        """Show the recordings, and the steps that the fit will use."""
        self.explain(
            "A field that comes on steers the cells if their mean path bends towards it. The model "
            "follows each cell from point to point. Each file is one dish, which may be faster or "
            "noisier than the others, and may drift."
        )
        recordings = self.experiment.recordings
        for recording in recordings:
            self.facts(findings.recording(recording))
        if any(recording.tracks.dims == 3 for recording in recordings):
            self.say("The 3D tracks are projected onto the x–y plane: z is not used.")
        self.conclude(findings.alignment(self.plan))

        self.explain(
            "Fast cells leave the view sooner, so a fit to whole tracks alone would be biased. The "
            "fit therefore uses every step, including those of short tracks and those across gaps. "
            "Speeds are in µm/min."
        )
        self.table(steps_used(self.plan.recordings), "steps_kept", "The steps that the fit uses.")

    @section("Does any model fit?")
    def fit(self) -> None:
        """Fit the 16 models, and check the probable ones against the data."""
        self.explain(
            "A ranking always has a winner, even when every model is wrong. So the fitted model "
            "first repeats the experiment 500 times in simulation, and the real tracks are set "
            "beside its own. They are compared, window by window, in their displacement along the "
            "field (Y1), net displacement (Y2), path length (Y3) and standard deviation of the "
            "step lengths (Y4). They are also compared in their velocity autocorrelation (C), "
            "which says how much a step resembles a later one."
        )
        check = self.results["predictive_check"] = self.best_check
        self.lead(findings.fit(self.checks, self.ranking.best), alarm=not check.fits)

        figure = check.plot()[0].figure
        caption = "Observed minus predicted. A model that fits keeps nearly all points in the band."
        self.figure(figure, "predictive_check", check.to_frame(), caption)
        self._draw_mean_paths()
        self.method(findings.methods(self.ranking.best), *findings.CITATIONS)

    def _draw_mean_paths(self) -> None:
        exposed = [each for each in self.plan.study.recordings if each.field.strongest]
        groups = pool(exposed)
        figure, axes = plots.panels(len(groups), 1, (6, 3))
        numbers = {}
        for (recording, dishes), ax in zip(groups, axes, strict=True):
            copies = math.ceil(SIMULATED_CELLS / len(recording.tracks))
            replicas = [
                replicate(dish, self.ranking.best, copies, self.seed + number)
                for number, dish in enumerate(dishes)
            ]
            simulated = Tracks.join(replicas)
            mean_paths = {
                "observed": mean_path(recording.tracks, recording.field.axis),
                "best model": mean_path(simulated, recording.field.axis),
            }
            plots.mean_paths(mean_paths, ax, recording.field.switches)
            ax.set_title(plots.plain(recording.name))
            numbers[recording.name] = stack("path", mean_paths)
        caption = "Mean paths along the first field, with 95% bands. Dotted lines are its switches."
        self.figure(figure, "mean_paths", stack("recording", numbers), caption, leads=True)

    @section("Which mechanism?")
    def mechanisms(self) -> None:
        """Rank the models, and give the probability of each mechanism."""
        self.explain(
            "The field may drag the cells (γ1), speed them up (γ2), make them faster with it and "
            "slower against it (γ3), or turn them (γ4). Each of the 16 models has some of these. A "
            "mechanism's probability is the sum over the models that have it. A model's log "
            "evidence says how well it predicts the data: a lead of 3 makes it 20 times as "
            "probable as another."
        )
        ranking = self.results["ranking"] = self.ranking
        self.lead(findings.mechanisms(ranking, self.best_check.fits))
        for warning in findings.warnings(self.plan, ranking):
            self.lead(warning, alarm=True)
        probabilities = ranking.mechanisms().reset_index()
        self.table(probabilities, "mechanisms", "The probability of each mechanism.")
        table = ranking.to_frame().drop(columns="J")
        p_values = {model: check.p_value for model, check in self.checks.items()}
        table["fit_p_value"] = table.model.map(p_values)
        self.table(table, "models", "The models, best first.", findings.rounded(table))

        self.explain(
            "A needless mechanism costs a model more the wider its prior is. So a small model's "
            "lead over the larger ones that contain it is partly a choice. The right panel shows "
            "how much."
        )
        sensitivity = prior_sensitivity(ranking)
        figure, (left, right) = plots.panels(1, 2, (4.4, 3.7))
        ranking.plot(left, highlight=ranking.best.settings["model"])
        plots.sensitivity(sensitivity, right)
        caption = "The ranking, and how it moves with the prior's width."
        self.figure(figure, "ranking", sensitivity, caption)

    @section("What the data determine")
    def parameters(self) -> None:
        """Show the best model's posterior, and save it as `posterior.nc`."""
        self.explain(
            "Tracks fix the speed V, the turning rate τ and the bias g much better than v, ΔW, D "
            "and γ4, of which they are combinations. Where ΔW is well above 1 it is the other way "
            "round. Quote only what is marked as determined. The values are those of the median "
            "cell in the average dish. The `jitter` is a random motion that ignores the polarity, "
            "and `bursts` says how much it varies from step to step. `localisation` is the error "
            "of a position. `speed_spread` and `noise_spread` are the standard deviations of "
            "logarithms between cells, and a cell's noise grows as its speed to the power "
            "`coupling`. Other rows appear only if the tracks ask for them. `speed_skew` makes "
            "slow cells common and very fast ones rare. `pace_spread` says how far one cell's "
            "speed rises and falls, and `pace_time` over how many minutes."
        )
        best = self.results["posterior"] = self.ranking.best
        caption = (
            "The best model's parameters, with 90% intervals. v and V are in µm/min, D and tau in "
            "1/min, jitter in µm²/min and localisation in µm."
        )
        self.table(best.to_frame(), "parameters", caption)
        self.attach("posterior.nc", best.save)
        numbers = densities({"best": best.samples})
        figure = plots.marginals(numbers)[0].figure
        caption = "The best model's posterior. Its samples are in posterior.nc."
        self.figure(figure, "posterior", numbers, caption)

    @section("Each cell")
    def cells(self) -> None:
        """Estimate each cell's own speed, and follow its polarity over time."""
        self.explain(
            "The polarity is the direction in which a cell is trying to go, with a length near 1 "
            "when it is fully polarised. It cannot be seen, so it is estimated at each point from "
            "the track so far. A short track says little about its own speed, so its estimate lies "
            "near its dish's median. The pace multiplies a cell's speed at one time. It is 1 "
            "throughout unless the fit found that cells speed up and slow down."
        )
        dishes = self.plan.study.recordings
        points = self.results["cells"] = cell_estimates(dishes, self.ranking.best)
        cells = points.drop(columns=list(OVER_TIME)).drop_duplicates(["recording", "track"])
        caption = "Each cell's speed if it crawls (µm/min), and the probability that it does not."
        self.table(cells, "cells", f"{caption} These are the first rows.", cells.head(SHOWN_ROWS))
        polarity = points[["recording", "track", *OVER_TIME]]
        caption = "Each cell's polarity and pace at each point. These are the first rows."
        self.table(polarity, "polarity", caption, polarity.head(SHOWN_ROWS))

        crawling = cells[cells.immobile < EVEN_ODDS]
        speeds = crawling.groupby("recording", sort=False).speed.describe().reset_index()
        caption = "The speeds of the cells that probably crawl."
        figure, (ax,) = plots.panels(size=(5.5, 1.2 + 0.45 * len(dishes)))
        plots.cell_speeds(crawling, ax)
        self.figure(figure, "cell_speeds", speeds, caption)
        self._draw_polarity(points[points.immobile < EVEN_ODDS])

    def _draw_polarity(self, points: pd.DataFrame) -> None:
        exposed = [each for each in self.plan.study.recordings if each.field.strongest]
        figure, axes = plots.panels(len(exposed), 1, (6, 2.6))
        means = {}
        for dish, ax in zip(exposed, axes, strict=True):
            own = points[points.recording == dish.name]
            own = own.assign(along=own[["px", "py"]].to_numpy() @ dish.field.axis)
            plots.polarity_over_time(own, ax, dish.field.switches)
            ax.set_title(plots.plain(dish.name))
            means[dish.name] = own.groupby("t", as_index=False).along.mean()
        caption = "The crawling cells' polarity along the first field. Dotted lines are switches."
        self.figure(figure, "polarity", stack("recording", means), caption)

    @section("A new protocol")
    def prediction(self) -> None:
        """Predict the mean path in the field that the file's `[predict]` table describes."""
        protocol = self.plan.oriented(self.experiment.new_protocol)
        response = self.results["prediction"] = forecast(self.ranking, protocol, self.seed)
        self.say(findings.protocol(self.experiment.new_protocol.field, self.best_check.fits))
        figure, (ax,) = plots.panels(size=(6, 3))
        plots.mean_paths({"predicted": response}, ax, protocol.field.switches)
        caption = "The predicted mean path, with its 95% credible band."
        self.figure(figure, "prediction", response, caption)
