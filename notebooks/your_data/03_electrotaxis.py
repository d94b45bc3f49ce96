# %% [markdown]
# # How does the field steer my cells?

# %% [markdown] tags=["notebook-only"]
# This notebook is the command `cellmotility electrotaxis EXPERIMENT.toml --out DIR`. It fits the 16
# models of [Prescott et al.](../electrotaxis/02_model.ipynb) to your tracks, by the
# [converged method](../electrotaxis/08_converged_posterior.ipynb). `docs/electrotaxis.md` describes
# the TOML file. With no file, it runs on a simulated experiment whose answer is known.

# %% tags=["parameters"]
experiment_file = None
seed = 0
tolerance = 0.5  # of each fit's error, in posterior standard deviations
out = None  # None is build/your_data/electrotaxis

# %%
from cellmotility.models.electrotaxis.assessment import (
    forecast,
    predictive_check,
    prior_sensitivity,
    rank_models,
)
from cellmotility.models.electrotaxis.prediction import mean_path, predict_tracks
from cellmotility.models.electrotaxis.recordings import design
from cellmotility.plots import electrotaxis as plot
from cellmotility.plots import posteriors
from cellmotility.plots.style import panels, wrapped
from cellmotility.reports import electrotaxis_findings as findings
from cellmotility.reports.experiment import read_experiment, simulated_experiment
from cellmotility.reports.report import Report
from cellmotility.results import stack
from cellmotility.statistics.density import densities

report = Report("electrotaxis", out)
experiment = read_experiment(experiment_file) if experiment_file else simulated_experiment()
for recording in experiment.recordings:
    report.use(recording.tracks)
plan = design(experiment.recordings, experiment.settled, experiment.prior_width)

# %% [markdown]
# ## What was measured
#
# A field that comes on steers the cells if their mean path bends towards it. The model sees four
# numbers for each window of a track: the displacement along the field (Y1), the net displacement
# (Y2), the path length (Y3) and the standard deviation of the step lengths (Y4).

# %%
for recording in experiment.recordings:
    report.facts(findings.recording(recording))
if any(recording.tracks.dims == 3 for recording in experiment.recordings):
    report.say("The 3D tracks are projected onto the x–y plane: z is not used.")
report.conclude(findings.drift(plan))

# %% [markdown]
# Fast cells leave the view sooner, so a fit to whole tracks alone would be biased. The windows are
# short enough to keep most steps. This table shows what that leaves out; speeds are in µm/min.

# %%
report.table(plan.to_frame(), "steps_kept", "Steps kept and left out.")
report.facts(plan.study)

# %% [markdown]
# ## Does any model fit?
#
# A ranking always has a winner, even when every model is wrong. So each fitted model first repeats
# the experiment 500 times in simulation, and the real summaries are set beside its own.

# %%
study, ranking = rank_models(plan.study, allow_failures=True, seed=seed, tolerance=tolerance)
best = ranking.best
checks = {
    model: predictive_check(plan.study, each, seed) for model, each in ranking.posteriors.items()
}
check = checks[best.settings["model"]]
report.conclude(findings.fit(checks, best), alarm=not check.fits)

windows = check.table.groupby(["assay", "window"]).ngroups
figure, axes = panels(1, 2, (4.6, 1.6 + 0.3 * windows), sharey=True)
plot.discrepancies(check.to_frame(), axes)
caption = "Observed minus predicted. A model that fits keeps nearly all points in the band."
report.figure(figure, "predictive_check", check.to_frame(), caption)

# %%
exposed = [recording for recording in plan.recordings if recording.field.strongest]
figure, axes = panels(len(exposed), 1, (6, 3))
paths = {}
for recording, ax in zip(exposed, axes, strict=True):
    name, observed, field = recording
    simulated = predict_tracks(best, recording.protocol(experiment.settled), 4000, seed)
    both = {"observed": observed, "best model": simulated}
    paths[name] = {label: mean_path(tracks, field.axis) for label, tracks in both.items()}
    plot.mean_paths(paths[name], ax, field.switches).set_title(name)
numbers = stack("recording", {name: stack("path", both) for name, both in paths.items()})
caption = "Mean paths along the first field, with 95% bands. Dotted lines are its switches."
report.figure(figure, "mean_paths", numbers, caption)

# %% [markdown]
# ## Which mechanism?
#
# The field may drag the cells (γ1), speed them up (γ2), make them faster with it and slower against
# it (γ3), or turn them (γ4). Each of the 16 models has some of these. A mechanism's probability is
# the sum over the models that have it.

# %%
report.conclude(findings.mechanisms(ranking, check.fits))
if ranking.ruled_out:
    report.say(
        f"Too far from the data to fit precisely, and ruled out: {', '.join(ranking.ruled_out)}."
    )
for warning in findings.warnings(plan, ranking):
    report.conclude(warning, alarm=True)
report.table(ranking.mechanisms().reset_index(), "mechanisms", "The probability of each mechanism.")
table = ranking.to_frame().drop(columns="J")
table["fit_p_value"] = [checks[model].p_value for model in table.model]
report.table(table, "models", "The models, best first.", findings.rounded(table))

# %% [markdown]
# A needless mechanism costs a model more the wider its prior is. So a small model's lead over the
# larger ones that contain it is partly a choice. The right panel shows how much.

# %%
sensitivity = prior_sensitivity(ranking)
figure, axes = panels(1, 2, (4.4, 3.7))
posteriors.ranking(ranking.to_frame(), axes[0], highlight=best.settings["model"])
posteriors.sensitivity(sensitivity, axes[1])
caption = "The ranking, and how it moves with the prior's width."
report.figure(figure, "ranking", sensitivity, caption)

# %% [markdown]
# ## What the data determine
#
# Tracks fix the speed V, the turning rate τ and the bias g much better than v, ΔW, D and γ4, of
# which they are combinations. Where ΔW is well above 1 it is the other way round. Quote only what
# is marked as determined.

# %%
caption = (
    "The best model's parameters, with 90% intervals. v and V are in µm/min, D and tau in 1/min."
)
report.table(best.to_frame(), "parameters", caption)
report.posterior(best, "posterior")
numbers = densities({"best": best.samples})
figure, axes = wrapped(best.samples.shape[1], 4, (2.4, 2))
posteriors.marginals(numbers, axes)
caption = "The best model's posterior. Its samples are in posterior.nc."
report.figure(figure, "posterior", numbers, caption)

# %% [markdown]
# ## A new protocol

# %%
protocol = plan.oriented(experiment.new_protocol)
response = forecast(ranking, protocol, seed)
report.say(findings.protocol(experiment.new_protocol.field, check.fits))
figure, (ax,) = panels(size=(6, 3))
plot.mean_paths({"predicted": response}, ax, protocol.field.switches)
caption = "The predicted mean path, with its 95% credible band."
report.figure(figure, "prediction", response, caption)

# %% [markdown]
# ## Methods

# %%
report.method(
    findings.methods(plan, study.prior, experiment.settled, seed, tolerance), *findings.CITATIONS
)
report.finish()

# %% [markdown]
# Previous: [Do my conditions differ?](02_compare.ipynb)
#
# Back to: [Start here](../00_start_here.ipynb)
