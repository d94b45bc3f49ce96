# %% [markdown]
# # 7. Does it predict what happens when the field reverses?
#
# *Supplement §4.2: Fig. S8, Table S2, and Fig. 5 of the main text.*
#
# [Notebook 6](06_model_choice.ipynb) chose model {4}, in which the field turns the cells and does
# nothing else. But the best of 16 models may still be a poor one, so it now gets two tests. First
# it must predict the other replicate, as the control model did in [notebook
# 5](05_control_validation.ipynb). Then it must predict the last two hours of the field experiment,
# when the field points the other way. No fit has seen those hours.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/07_field_validation.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
particles = None  # N. None takes the profile's value, here and below
simulations = None  # n
final_steps = None

# %%
import numpy as np
import pandas as pd
from scipy import stats

import cellmotility as cm
from cellmotility.models.electrotaxis import PAPER_FIELD, Field, Protocol, simulate, within
from cellmotility.models.electrotaxis.prediction import (
    cross_validate,
    displacement_gap,
    mean_path,
    predict,
    predict_tracks,
)
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/07_field_validation", profile, seed, data, out, **settings)
run

# %% [markdown]
# ## Three posteriors
#
# We fit model {4} by Algorithm 1 to each replicate alone, and to both combined. The table sets each
# mean and standard deviation (sd) beside that of the authors' samples. Notice that the two
# replicates disagree most about the rate $D$.

# %%
fitted = paper.fits(run, ["g4"], method="algorithm1")
replicates = {name: paper.study(run, name) for name in ("replicate_1", "replicate_2")}
run.add_rows(paper.posterior_rows(fitted), "electrotaxis/posteriors")
run.compare(paper.posterior_quantities(fitted))

# %% [markdown]
# ## Figure S8: all twelve summaries
#
# As in notebook 5, we simulate ten cells for each posterior sample, and pool their summaries $Y_1$
# to $Y_4$. The top row is the control experiment. The other two are the field experiment, before
# and after the field comes on.
#
# Look down the first column. The displacement $Y_1$ along $x$ is centred on zero until the field
# comes on, and then both the curves and the ticks move to the right. But the curves in that last
# row keep a long tail of cells that go against the field, and no real cell does so. The last column
# shows another misfit. In the field experiment, the real cells' $Y_4$ is mostly below the predicted
# peak, so their speed is steadier than the model's.

# %%
predicted = {
    name: predict(each.samples, replicates["replicate_1"], seed)
    for (name, _), each in fitted.items()
}
numbers = cm.densities(
    {name: pd.concat(prediction.values(), axis=1) for name, prediction in predicted.items()}
)
observed = {
    name: pd.concat([assay.summaries for assay in each.assays], axis=1)
    for name, each in replicates.items()
}

figure, axes = cm.plots.panels(3, 4, (2.7, 2.2))
cm.plots.predictive(numbers, observed, axes)
caption = (
    "Each posterior's predicted summaries (curves), and the observed ones (ticks), for (a–d) the "
    "control cells, and the field experiment (e–h) before and (i–l) after the field comes on."
)
run.save_figure(figure, "fig_s8", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## Table S2: the same, in numbers
#
# To score a posterior on a replicate, fit one Gaussian to the pooled summaries of each experiment.
# Call these $\mathcal N_4$ for the four control summaries, and $\mathcal N_8$ for the eight in the
# field. With $y_i$ for the summaries of measured cell $i$,
#
# $$
# \text{score} = \sum_{\text{control cells } i} \log \mathcal N_4(y_i)
# + \sum_{\text{field cells } j} \log \mathcal N_8(y_j).
# $$
#
# We compute one entry by hand, and the library fills in the table. Compare within a column, where
# higher is better.

# %%
terms = {}
for assay in replicates["replicate_2"].assays:  # the control experiment, and then the field
    pooled = predicted["replicate_1"][assay.name].to_numpy()
    gaussian = stats.multivariate_normal(pooled.mean(axis=0), np.cov(pooled.T, ddof=0))
    terms[assay.name] = gaussian.logpdf(assay.summaries).sum()

table = cross_validate(predicted, replicates)
by_library = table.set_index("posterior").loc["replicate_1", "replicate_2"]
assert np.isclose(sum(terms.values()), by_library)
caption = "The log likelihood of each replicate's training data under each posterior's prediction."
run.save_table(table, "table_s2", caption, paper.DATA_NAME).round(1)

# %%
entries = paper.table_quantities(table, "Table S2")
run.compare(entries)

# %% [markdown]
# The tolerance is again wider than most differences within a column, so we check the order too, as
# in notebook 5. In the three stored runs, each replicate is predicted better by its own posterior
# than by the other's, as in the paper. One detail differs. For replicate 2 the paper ranks that
# replicate's own posterior first, while each stored run ranks the combined one first, by a little.

# %%
patterns = paper.table_patterns("Table S2", entries)
caption = "The lead of one posterior over another in Table S2, beside its range over three seeds."
run.save_table(patterns, "table_s2_patterns", caption, paper.DATA_NAME).round(1)

# %% [markdown]
# ## Figure 5: the held-out window
#
# The simulated cells go through the whole experiment, so they meet the reversal while they still
# face the old direction. We summarise them from 180 to 300 min. $Y_1$ is still measured along $+x$,
# so a cell that follows the reversed field has a negative $Y_1$.
#
# The ticks in the upper row lie within the predicted curves, and the tracks now fan out to the
# left. This is the agreement that the paper reports. But look at panel (h). The measured cells
# follow the field more closely than the simulated ones, both before it reverses and after.

# %%
posterior = fitted["combined", "g4"]
held_out = paper.study(run, assays=("held out",))
forecast = predict(posterior.samples, held_out, seed)["held out"]
seen = held_out.assays[0].summaries
numbers = cm.densities({"predicted": forecast})

field = [run.dataset(f"corneal/200mV-{k}") for k in (1, 2)]
many = predict_tracks(posterior, Protocol(PAPER_FIELD), 2000, seed)
paths = {"predicted": mean_path(many)} | {f"replicate {k}": mean_path(field[k - 1]) for k in (1, 2)}
after = held_out.assays[0].windows[0]
colors = cm.plots.colors_for(paths)

figure, axes = cm.plots.panels(2, 4, (2.7, 2.7))
cm.plots.predictive(numbers, {"both replicates": seen}, axes[:4])
for k, ax in zip((1, 2), axes[4:6], strict=True):
    name = f"replicate {k}"
    within(field[k - 1], after).plot(ax, colors=colors[name]).set_title(f"observed, {name}")
within(many[: len(field[0])], after).plot(axes[6]).set_title("predicted")
cm.plots.same_limits(axes[4:7])
cm.plots.mean_paths(paths, axes[7], PAPER_FIELD.switches)
axes[7].set(ylabel="mean displacement (µm)", ylim=(None, 1.5 * axes[7].get_ylim()[1]))
axes[7].legend(loc="upper left", framealpha=1)
caption = (
    "The two hours after the field reverses: (a–d) predicted and held-out summaries, and (e–g) "
    "tracks. (h) The mean displacement along x through the whole experiment, with 95% bands. "
    "Dotted lines mark the field's switches."
)
run.save_figure(figure, "fig_5", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## A stricter test: the mean
#
# The predicted curves are wide, because single cells differ so much. The *mean* of $Y_1$ over many
# cells is known far better, so it is harder to predict. The *gap* is the observed mean minus the
# predicted one. It is uncertain for two independent reasons, whose variances add:
#
# $$
# \text{error of the gap} = \sqrt{s_\text{cells}^2 + s_\text{posterior}^2}.
# $$
#
# Here $s_\text{cells}$ is the standard error of the observed mean. Each posterior sample predicts a
# mean of its own, and $s_\text{posterior}$ is the standard deviation of those. A 95% interval
# reaches about two errors to each side of the gap. We use 100 of the samples, with 400 simulated
# cells for each.

# %%
some = posterior.samples.sample(100, replace=True, random_state=seed)
cells = simulate(some, Protocol(PAPER_FIELD), cells=400, seed=seed, convention="computed")
x = cells.tracks.positions[:, 0].reshape(100, 400, -1)  # by sample, cell and frame
Y1 = x[:, :, 60] - x[:, :, 36]
predicted_means = Y1.mean(axis=1)
observed_Y1 = seen.iloc[:, 0]

gap = observed_Y1.mean() - predicted_means.mean()
error = np.hypot(observed_Y1.sem(), predicted_means.std())
print(f"s_cells = {observed_Y1.sem():.0f} µm and s_posterior = {predicted_means.std():.0f} µm.")
print(f"The gap is {gap:.0f} µm, with an error of {error:.0f} µm.")

simulation_error = stats.sem(Y1, axis=None)  # of our predicted mean; the library's is smaller
assert abs(gap - displacement_gap(some, held_out, seed).estimate.value) < 6 * simulation_error

# %% [markdown]
# The library makes the same test with every posterior sample. Its verdict is "undecided" if the
# interval includes both zero and a gap that is large enough to matter.

# %%
verdict = displacement_gap(posterior.samples, held_out, seed)
verdict

# %% [markdown]
# ## What the paper found, and what we found
#
# The model predicts that the cells turn round after a delay, and they do. They also go further than
# it predicts, but this posterior is so wide that the size of the gap is poorly known. That
# completes the paper. One question is left: is this [the posterior that the paper set out to
# find](08_converged_posterior.ipynb)?

# %%
low, high = np.quantile(forecast, [0.05, 0.95], axis=0)
covered = ((seen > low) & (seen < high)).to_numpy().mean()
run.findings(
    {
        "What does it cost to predict a replicate from the other one?": paper.cost_findings(
            run, entries, "Table S2"
        ),
        "Does the model predict the held-out summaries?": (
            "Yes, they match well.",
            f"{covered:.0%} of them lie within the predicted 90% intervals.",
        ),
        "Does it predict how far the mean cell goes?": (
            "The supplement does not test this.",
            f"The gap in µm is {verdict.estimate:.0f}.",
        ),
    }
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Model {4} must turn a cell before the cell can follow the reversed field. For how long does the
# mean cell keep going the old way? Find the time at which each mean path of panel (h) peaks.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
for name, path in paths.items():
    peak = path.t[path["mean"].idxmax()]
    print(f"{name}: the mean path peaks {peak - 180:.0f} min after the reversal.")

# %% [markdown]
# The real cells and the model both carry on for a while. With velocity bias alone, the mean path
# would peak at the very moment of the reversal.

# %% [markdown]
# ### Exercise 2
#
# A fitted model can predict experiments that nobody has done. How far would the mean cell go in its
# first two hours in a field of half the strength, and of twice the strength? Is the response
# proportional to the field?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
for strength in (0.5, 1, 2):
    protocol = Protocol(Field.of({60: (strength, 0)}), frames=36)
    path = mean_path(predict_tracks(posterior, protocol, 2000, seed)).set_index("t")["mean"]
    print(f"At {200 * strength:.0f} mV/mm, the mean cell goes {path[180] - path[60]:.0f} µm.")

# %% [markdown]
# The response grows more slowly than the field, because a cell that already faces along the field
# cannot be turned any further. The data hold only one strength, so this rests on the model's
# assumption that the tilt is proportional to the field.

# %% [markdown]
# ## Read on
#
# Previous: [Which effect of the field is real?](06_model_choice.ipynb)
#
# Next: [What the data really determine](08_converged_posterior.ipynb)
