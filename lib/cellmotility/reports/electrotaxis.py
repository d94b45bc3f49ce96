"""`cellmotility electrotaxis`: how an electric field steers the cells."""

from functools import cached_property
from pathlib import Path

from cellmotility import paths, plots
from cellmotility.models.electrotaxis import Ranking, Study
from cellmotility.models.electrotaxis.assessment import (
    PredictiveCheck,
    forecast,
    predictive_check,
    prior_sensitivity,
    rank_models,
)
from cellmotility.models.electrotaxis.prediction import mean_path, predict_tracks
from cellmotility.models.electrotaxis.recordings import design
from cellmotility.reports import electrotaxis_findings as findings
from cellmotility.reports.experiment import read_experiment, simulated_experiment
from cellmotility.reports.report import Report, section
from cellmotility.results import stack
from cellmotility.statistics.density import densities

SIMULATED_CELLS = 4000
"""With so many, the band of the model's mean path is narrow beside that of the data."""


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
        The error allowed in each fit, in posterior standard deviations.

    Attributes
    ----------
    experiment : Experiment
        The file as it was read. Each of `experiment.recordings` has its `tracks` and `field`.
    plan : Design
        The windows and priors that were chosen for these tracks.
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
        return rank_models(
            self.plan.study, allow_failures=True, seed=self.seed, tolerance=self.tolerance
        )

    @property
    def ranking(self) -> Ranking:
        """The 16 models, which are fitted on first use."""
        _, ranking = self._fitted
        return ranking

    @cached_property
    def checks(self) -> dict[str, PredictiveCheck]:
        """The predictive check of each model, by the model's name."""
        return {
            model: predictive_check(self.plan.study, posterior, self.seed)
            for model, posterior in self.ranking.posteriors.items()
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
            "sees four numbers for each window of a track: the displacement along the field (Y1), "
            "the net displacement (Y2), the path length (Y3) and the standard deviation of the "
            "step lengths (Y4)."
        )
        recordings = self.experiment.recordings
        for recording in recordings:
            self.facts(findings.recording(recording))
        if any(recording.tracks.dims == 3 for recording in recordings):
            self.say("The 3D tracks are projected onto the x–y plane: z is not used.")
        self.conclude(findings.alignment(self.plan))

        self.explain(
            "Fast cells leave the view sooner, so a fit to whole tracks alone would be biased. The "
            "windows are short enough to keep most steps. This table shows what that leaves out; "
            "speeds are in µm/min."
        )
        self.table(self.plan.to_frame(), "steps_kept", "Steps kept and left out.")
        self.facts(self.plan.study)

    @section("Does any model fit?")
    def fit(self) -> None:
        """Fit the 16 models, and check each against the data."""
        self.explain(
            "A ranking always has a winner, even when every model is wrong. So each fitted model "
            "first repeats the experiment 500 times in simulation, and the real summaries are set "
            "beside its own."
        )
        check = self.results["predictive_check"] = self.best_check
        self.conclude(findings.fit(self.checks, self.ranking.best), alarm=not check.fits)

        figure = check.plot()[0].figure
        caption = "Observed minus predicted. A model that fits keeps nearly all points in the band."
        self.figure(figure, "predictive_check", check.to_frame(), caption)
        self._draw_mean_paths()

        study, _ = self._fitted
        settled = self.experiment.settled
        text = findings.methods(self.plan, study.prior, settled, self.seed, self.tolerance)
        self.method(text, *findings.CITATIONS)

    def _draw_mean_paths(self) -> None:
        exposed = [recording for recording in self.plan.recordings if recording.field.strongest]
        figure, axes = plots.panels(len(exposed), 1, (6, 3))
        numbers = {}
        for recording, ax in zip(exposed, axes, strict=True):
            protocol = recording.protocol(self.experiment.settled)
            simulated = predict_tracks(self.ranking.best, protocol, SIMULATED_CELLS, self.seed)
            mean_paths = {
                "observed": mean_path(recording.tracks, recording.field.axis),
                "best model": mean_path(simulated, recording.field.axis),
            }
            plots.mean_paths(mean_paths, ax, recording.field.switches)
            ax.set_title(plots.plain(recording.name))
            numbers[recording.name] = stack("path", mean_paths)
        caption = "Mean paths along the first field, with 95% bands. Dotted lines are its switches."
        self.figure(figure, "mean_paths", stack("recording", numbers), caption)

    @section("Which mechanism?")
    def mechanisms(self) -> None:
        """Rank the models, and give the probability of each mechanism."""
        self.explain(
            "The field may drag the cells (γ1), speed them up (γ2), make them faster with it and "
            "slower against it (γ3), or turn them (γ4). Each of the 16 models has some of these. A "
            "mechanism's probability is the sum over the models that have it."
        )
        ranking = self.results["ranking"] = self.ranking
        self.conclude(findings.mechanisms(ranking, self.best_check.fits))
        if ranking.ruled_out:
            ruled_out = ", ".join(ranking.ruled_out)
            self.say(f"Too far from the data to fit precisely, and ruled out: {ruled_out}.")
        for warning in findings.warnings(self.plan, ranking):
            self.conclude(warning, alarm=True)
        probabilities = ranking.mechanisms().reset_index()
        self.table(probabilities, "mechanisms", "The probability of each mechanism.")
        table = ranking.to_frame().drop(columns="J")
        table["fit_p_value"] = [self.checks[model].p_value for model in table.model]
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
            "round. Quote only what is marked as determined."
        )
        best = self.results["posterior"] = self.ranking.best
        caption = (
            "The best model's parameters, with 90% intervals. v and V are in µm/min, D and tau in "
            "1/min."
        )
        self.table(best.to_frame(), "parameters", caption)
        self.attach("posterior.nc", best.save)
        bounds = best.settings["prior"]
        numbers = densities({"best": best.samples}, bounds)
        figure = plots.marginals(numbers, bounds=bounds)[0].figure
        caption = "The best model's posterior. Its samples are in posterior.nc."
        self.figure(figure, "posterior", numbers, caption)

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
