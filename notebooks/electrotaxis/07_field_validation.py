# %% [markdown]
# # 7. Does it predict what happens when the field reverses?
#
# *Supplement §4.2: Fig. S8, Table S2, and Fig. 5 of the main text.*
#
# Model {4} gets two tests. It must predict the other replicate, as in
# [notebook 5](05_control_validation.ipynb). Then it must predict the last two hours of the field
# experiment, when the field points the other way. No fit has seen those.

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
import pandas as pd

import cellmotility as cm
from cellmotility.models.electrotaxis import PAPER_FIELD, Protocol, within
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
fitted = paper.fits(run, ["g4"])
replicates = {name: paper.study(run, name) for name in ("replicate_1", "replicate_2")}
run.add_rows(paper.posterior_rows(fitted), "electrotaxis/posteriors")
run.compare(paper.posterior_quantities(fitted))

# %% [markdown]
# ## Figure S8: all twelve summaries
#
# The rows are the control cells, and the field experiment before and after the field comes on.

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
caption = "Each posterior's predicted summaries (curves), and the observed ones (ticks)."
run.save_figure(figure, "fig_s8", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## Table S2
#
# Each entry is the sum of two terms, for a replicate's control cells and its cells in the field:
#
# $$\sum_i \log \mathcal N_4(y_i^{\text{control}}) + \sum_j \log \mathcal N_8(y_j^{\text{field}}).$$

# %%
table = cross_validate(predicted, replicates)
caption = "Log likelihood of each replicate's training data under each posterior's prediction."
run.save_table(table, "table_s2", caption, paper.DATA_NAME).round(1)

# %%
entries = paper.table_quantities(table, "Table S2")
run.compare(entries)

# %% [markdown]
# Agreeing with each entry says little, because the tolerance is wider than most
# differences within a column. The table's message is its pattern: which posterior predicts each
# replicate best. So take the posteriors two at a time, and ask whether the one that the paper ranks
# higher leads here too.
#
# Algorithm 1 is random, so the next table also gives the range of each lead over three seeds at the
# paper's settings, which `validation/reproduction_seeds.py` has stored. `same_order` is "yes" if
# the 95% interval of their mean lies above zero, "no" if it lies below, and otherwise "undecided".

# %%
patterns = paper.table_patterns("Table S2", entries)
caption = "The lead of one posterior over another in Table S2, beside its range over three seeds."
run.save_table(patterns, "table_s2_patterns", caption, paper.DATA_NAME).round(1)

# %% [markdown]
# ## Figure 5: the held-out window
#
# The simulated cells go through the whole protocol, so they meet the reversal already facing the
# old direction. $Y_1$ is still measured along $+x$.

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
axes[7].set(ylabel="mean displacement along x (µm)", ymargin=0.3)
caption = (
    "After the reversal: (a–d) predicted and held-out summaries, and (e–g) tracks. "
    "(h) The mean path through the whole experiment. Dotted lines mark the field's switches."
)
run.save_figure(figure, "fig_5", numbers, caption, paper.DATA_NAME)

# %%
means = {
    "predicted mean": forecast.mean(),
    "observed mean": seen.mean(),
    "its standard error": seen.sem(),
}
pd.DataFrame(means).round(1)

# %%
displacement_gap(posterior.samples, held_out, seed)

# %% [markdown]
# ## What it means
#
# The main pattern of Table S2 reproduces: each replicate is predicted better by its own posterior
# than by the other replicate's. One detail does not. For replicate 2 the paper ranks that
# replicate's own posterior first, while every stored run ranks the combined one first, by a little.
#
# The model predicts that the cells turn round, after a delay, and they do. The held-out summaries
# fall within the predicted ranges. But those ranges are wide, and the mean is a sterner test. In
# the last panel the measured cells follow the field more closely than simulated ones, both before
# and after it reverses. The verdict above weighs that gap against the scatter between cells and
# against the width of this posterior, which is considerable. Notebook 8 tests a narrower one.
#
# That completes the paper. One question is left: is this
# [the posterior that the paper set out to find](08_converged_posterior.ipynb)?

# %% [markdown]
# Previous: [Which effect of the field is real?](06_model_choice.ipynb)
#
# Next: [What the data really determine](08_converged_posterior.ipynb)
