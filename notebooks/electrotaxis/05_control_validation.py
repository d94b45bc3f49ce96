# %% [markdown]
# # 5. Does the control model predict new cells?
#
# *Supplement §4.1: Figs. S3 to S5 and Table S1.*
#
# The experiment was done twice. If the model has learnt something about the cells and not about one
# dish, a fit to either replicate should predict the other.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/05_control_validation.*"`.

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
from cellmotility.models.electrotaxis import Protocol
from cellmotility.models.electrotaxis.prediction import cross_validate, predict, predict_tracks
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/05_control_validation", profile, seed, data, out, **settings)
fitted = paper.fits(run, ["control"])
samples = {name: posterior.samples for (name, _), posterior in fitted.items()}
replicates = {name: paper.study(run, name, ("control",)) for name in ("replicate_1", "replicate_2")}
run

# %% [markdown]
# ## Figure S3: three posteriors

# %%
numbers = cm.densities(samples)
figure, axes = cm.plots.panels(1, 3)
cm.plots.marginals(numbers, axes)
caption = "The control posterior from each replicate, and from both."
run.save_figure(figure, "fig_s3", numbers, caption, paper.DATA_NAME)

# %%
run.add_rows(paper.posterior_rows(fitted), "electrotaxis/posteriors")
run.compare(paper.posterior_quantities(fitted))

# %% [markdown]
# ## Figure S4: what they predict
#
# The *posterior predictive* distribution averages the model over the posterior,
#
# $$p(y \mid \text{data}) = \int p(y \mid \theta)\, \pi(\theta \mid \text{data})\, d\theta.$$
#
# To draw from it, simulate ten cells for each posterior sample:

# %%
predicted = {name: predict(each, replicates["replicate_1"], seed) for name, each in samples.items()}
predicted["combined"]["control"].head(3).round(1)

# %%
numbers = cm.densities({name: prediction["control"] for name, prediction in predicted.items()})
figure, axes = cm.plots.panels(1, 4, (2.7, 2.7))
cm.plots.predictive(
    numbers, {name: each.assays[0].summaries for name, each in replicates.items()}, axes
)
caption = "Each posterior's predicted summaries (curves), and the observed ones (ticks)."
run.save_figure(figure, "fig_s4", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## Table S1: the same, in numbers
#
# Fit one Gaussian to a posterior's predicted summaries, and add up the log density of a replicate's
# cells. Compare within a column: the columns hold different cells.

# %%
table = cross_validate(predicted, replicates)
caption = "Log likelihood of each control replicate under each posterior's prediction."
run.save_table(table, "table_s1", caption, paper.DATA_NAME).round(1)

# %%
entries = paper.table_quantities(table, "Table S1")
run.compare(entries)

# %% [markdown]
# Agreeing with each entry says little, because the tolerance is wider than the
# differences within a column. The table's message is its pattern: which posterior predicts each
# replicate best. So take the posteriors two at a time, and ask whether the one that the paper ranks
# higher leads here too.
#
# Algorithm 1 is random, so the next table also gives the range of each lead over three seeds at the
# paper's settings, which `validation/reproduction_seeds.py` has stored. `same_order` is "yes" if
# the 95% interval of their mean lies above zero, "no" if it lies below, and otherwise "undecided".

# %%
patterns = paper.table_patterns("Table S1", entries)
caption = "The lead of one posterior over another in Table S1, beside its range over three seeds."
run.save_table(patterns, "table_s1_patterns", caption, paper.DATA_NAME).round(1)

# %% [markdown]
# ## Figure S5: features that were never fitted
#
# This is Fig. S1 again, for simulated cells. The fit saw neither the shape of the step lengths'
# distribution nor the memory of direction.

# %%
simulated = {
    f"simulated from {name.replace('_', ' ')}": predict_tracks(
        fitted[name, "control"], Protocol(), len(each.assays[0].summaries), seed + number
    )
    for number, (name, each) in enumerate(replicates.items())
}
source = f"simulated from fits to {paper.DATA_NAME}"
memory = paper.save_steps(run, simulated, "fig_s5", "simulated cells", source)

# %%
measured = [run.dataset(f"corneal/Ctrl-{k}") for k in (1, 2)]
observed = [cm.direction_autocorrelation(tracks, paper.MAX_LAG) for tracks in measured]
both = cm.stack("cells", {"observed": pd.concat(observed), "simulated": memory})
both.pivot_table("autocorrelation", "cells", "lag").round(2)

# %% [markdown]
# ## What it means
#
# Within each column of Table S1 the entries are close: a posterior predicts the other replicate
# about as well as that replicate's own posterior does. That much reproduces. Which posterior
# comes first is another matter: in the stored runs it changes with the seed, so the paper's order
# should not be read as a finding.
#
# The last table is a sterner test than the paper's comparison by eye. Simulated cells hold their
# direction from one frame to the next better than the real ones, whose measured positions also
# jitter. The model has no such jitter.
#
# Now we [turn on the field](06_model_choice.ipynb).

# %% [markdown]
# Previous: [From the prior to the posterior, by degrees](04_smc.ipynb)
#
# Next: [Which effect of the field is real?](06_model_choice.ipynb)
