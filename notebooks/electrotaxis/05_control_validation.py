# %% [markdown]
# # 5. Does the control model predict new cells?
#
# *Supplement §4.1: Figs. S3 to S5 and Table S1.*
#
# A model can fit the cells that it was given and still be wrong about all others. But the control
# experiment was done twice. If the model has learnt something about these cells in general, then a
# fit to either replicate should predict the other. This test is called *cross-validation*.
#
# We use three posteriors of the speed $v$, the barrier $\Delta W$ and the rate $D$, all found by
# Algorithm 1 of [notebook 4](04_smc.ipynb). One is fitted to each replicate, and one to both
# combined.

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
import numpy as np
import pandas as pd
from scipy import stats

import cellmotility as cm
from cellmotility.models.electrotaxis import Protocol, Window, simulate, summarise
from cellmotility.models.electrotaxis.prediction import cross_validate, predict, predict_tracks
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/05_control_validation", profile, seed, data, out, **settings)
fitted = paper.fits(run, ["control"], method="algorithm1")
samples = {name: posterior.samples for (name, _), posterior in fitted.items()}
replicates = {name: paper.study(run, name, ("control",)) for name in ("replicate_1", "replicate_2")}
observed = {name: study.assays[0].summaries for name, study in replicates.items()}
run

# %% [markdown]
# ## Figure S3: three posteriors
#
# If the two replicates disagreed, their posteriors would lie apart. The dashed curves, which are
# the authors' samples, overlap closely. At the paper's settings, so do our solid ones. They differ
# a little from the authors', because where a run of Algorithm 1 ends along the ridge is partly
# chance. With the quick profile's few particles, that chance is large enough to pull them apart.

# %%
figure, axes = cm.plots.panels(1, 3)
numbers = paper.draw_marginals(run, fitted, {name: (name, "control") for name in samples}, axes)
caption = "The control posterior from each replicate alone, and from both combined."
run.save_figure(figure, "fig_s3", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# The table compares each mean and standard deviation (sd) with that of the authors' samples. A mean
# agrees if it is within three quarters of their sd, and an sd agrees if it is within half of
# theirs. The quick profile is too rough to meet all of these.

# %%
run.add_rows(paper.posterior_rows(fitted), "electrotaxis/posteriors")
run.compare(paper.posterior_quantities(fitted))

# %% [markdown]
# ## Predicting a new cell
#
# Let $y$ be the four summaries of a new cell, from [notebook 3](03_synthetic_likelihood.ipynb), and
# let $f(y \mid \theta)$ be their density at the parameters $\theta$. We are unsure of $\theta$, so
# we average over its posterior $\pi(\theta \mid \text{data})$. That gives the *posterior
# predictive* density,
#
# $$
# f(y \mid \text{data}) = \int f(y \mid \theta)\,\pi(\theta \mid \text{data})\,d\theta.
# $$
#
# To draw from it, take a $\theta$ from the posterior sample and simulate a cell with it. The paper
# simulates ten cells for each $\theta$, and pools them all.
#
# To score the prediction, fit one Gaussian $\mathcal N$ to the pooled summaries, with their mean
# $\hat\mu$ and covariance $\hat\Sigma$. Then add up its log density at the summaries $y_i$ of one
# replicate's measured cells:
#
# $$
# \text{score} = \sum_i \log \mathcal N(y_i \mid \hat\mu, \hat\Sigma).
# $$
#
# A higher score is a better prediction. Here the posterior of replicate 1 predicts replicate 2,
# which it has never seen.

# %%
five_hours = Protocol(frames=60, frame_interval=5)
cells = simulate(samples["replicate_1"], five_hours, cells=10, seed=seed, convention="computed")
pooled = summarise(cells.tracks, [Window(0, 60)]).to_numpy()

gaussian = stats.multivariate_normal(pooled.mean(axis=0), np.cov(pooled.T, ddof=0))
by_hand = gaussian.logpdf(observed["replicate_2"]).sum()
print(f"From {len(pooled):,} simulated cells, the score is {by_hand:.1f}.")

# %% [markdown]
# The library's `predict` makes the pooled summaries, and `cross_validate` scores every prediction
# on every replicate. With the same seed it simulates the same cells, so it must give the same
# score.

# %%
predicted = {name: predict(each, replicates["replicate_1"], seed) for name, each in samples.items()}
table = cross_validate(predicted, replicates)
scores = table.set_index("posterior")
assert np.isclose(by_hand, scores.loc["replicate_1", "replicate_2"])

# %% [markdown]
# ## Figure S4: predicted and observed summaries
#
# The three posteriors predict almost the same curves. They differ mostly along the ridge, and
# moving along the ridge hardly changes the tracks. Check that the ticks of both replicates lie
# under the curves, and look for ticks in the far tails. In $Y_3$, a few real cells are slower than
# almost any simulated one.

# %%
numbers = cm.densities({name: prediction["control"] for name, prediction in predicted.items()})
figure, axes = cm.plots.panels(1, 4, (2.7, 2.7))
cm.plots.predictive(numbers, observed, axes)
caption = (
    "The four summaries of a control cell over five hours, as each posterior predicts them "
    "(curves), and as observed in each replicate (ticks)."
)
run.save_figure(figure, "fig_s4", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## Table S1: the same, in numbers
#
# Each row is a posterior, and each column is the replicate that it predicts. Compare only within a
# column, because the two columns add up different numbers of cells. The entries of a column are
# close, so little is lost by fitting to the other replicate.

# %%
caption = "The log likelihood of each control replicate under each posterior's prediction."
run.save_table(table, "table_s1", caption, paper.DATA_NAME).round(1)

# %%
entries = paper.table_quantities(table, "Table S1")
run.compare(entries)

# %% [markdown]
# Agreement with each entry says little, because the tolerance is wider than the differences within
# a column. So we also ask whether the *order* in each column is the paper's. Take the posteriors
# two at a time, and compute the *lead* of the one that the paper ranks higher, which is the
# difference between their scores.
#
# Algorithm 1 is random, so the table also gives the range of each lead over three stored runs, at
# the paper's settings and with different seeds. `same_order` is "yes" if the 95% interval of their
# mean lies above zero, "no" if it lies below, and otherwise "undecided". In those runs each
# replicate prefers its own posterior to the other's, as in the paper. The place of the combined
# posterior does not reproduce.

# %%
patterns = paper.table_patterns("Table S1", entries)
caption = "The lead of one posterior over another in Table S1, beside its range over three seeds."
run.save_table(patterns, "table_s1_patterns", caption, paper.DATA_NAME).round(1)

# %% [markdown]
# ## Figure S5: features that were never fitted
#
# This is Fig. S1 of [notebook 1](01_data.ipynb) again, but for simulated cells. The fit saw neither
# the shape of the distribution of step lengths nor the autocorrelation $C$ of the direction. Even
# so, the step lengths peak above zero and the memory fades within the hour, as they do for the real
# cells.

# %%
simulated = {
    f"simulated from {name.replace('_', ' ')}": predict_tracks(
        fitted[name, "control"], five_hours, len(summaries), seed + number
    )
    for number, (name, summaries) in enumerate(observed.items())
}
source = f"simulated from fits to {paper.DATA_NAME}"
memory = paper.save_steps(run, simulated, "fig_s5", "each simulated cell", source)

# %% [markdown]
# The paper compares the two figures by eye. The mean of $C$ over the cells is a stricter test, and
# it shows a clear difference. The simulated $C$ falls smoothly, and lacks the real cells' sharp
# drop in the first frame. Real tracks have a quick jitter, which the model lacks.

# %%
measured = [run.dataset(f"corneal/Ctrl-{k}") for k in (1, 2)]
real = pd.concat(cm.direction_autocorrelation(tracks, paper.MAX_LAG) for tracks in measured)
both = cm.stack("cells", {"observed": real, "simulated": memory})
mean_memory = both.pivot_table("autocorrelation", "cells", "lag").rename_axis(columns="lag (min)")
mean_memory.round(2)

# %% [markdown]
# ## What the paper found, and what we found
#
# The control model passes the paper's tests, although it misses the jitter. Now we can [turn on the
# field](06_model_choice.ipynb).

# %%
speeds = [f"{samples[name].v.mean():.2f} ± {samples[name].v.std():.2f}" for name in replicates]
run.findings(
    {
        "Do the replicates give the same posterior?": (
            "Yes. They overlap closely.",
            f"They give v = {' and '.join(speeds)} µm/min.",
        ),
        "What does it cost to predict a replicate from the other one?": paper.cost_findings(
            run, entries, "Table S1"
        ),
        "Do simulated steps look like real ones?": (
            "Yes, judged by eye.",
            f"The mean C at 5 min is {mean_memory.loc['simulated', 5]:.2f} for simulated cells, "
            f"and {mean_memory.loc['observed', 5]:.2f} for observed ones.",
        ),
    }
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# A good prediction is neither too narrow nor too wide. For each summary, find the interval that
# holds the central 90% of what replicate 1's posterior predicts. What share of replicate 2's cells
# falls inside it?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
low, high = np.quantile(pooled, [0.05, 0.95], axis=0)
inside = (observed["replicate_2"] > low) & (observed["replicate_2"] < high)
print(f"By chance alone, a share has a standard error of {np.sqrt(0.9 * 0.1 / len(inside)):.2f}.")
inside.mean().round(2).to_frame("share inside").T

# %% [markdown]
# A share within two standard errors of 0.9 is no evidence against the model. With so few cells,
# this test can find only a large fault.

# %% [markdown]
# ### Exercise 2
#
# It is tempting to predict from the posterior mean alone. Simulate cells at the mean of replicate
# 1's samples, and score them on replicate 2. Compare their mean path length $Y_3$ with that of the
# full prediction. Why do the two differ?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
at_the_mean = samples["replicate_1"].mean().to_frame().T
shortcut = predict(at_the_mean, replicates["replicate_2"], seed, cells=5000)
score = cross_validate({"mean": shortcut}, replicates).replicate_2.item()
path_length = shortcut["control"].to_numpy()[:, 2].mean()
print(f"The whole posterior scores {by_hand:.1f}, with a mean Y3 of {pooled[:, 2].mean():.0f} µm.")
print(f"Its mean alone scores {score:.1f}, with a mean Y3 of {path_length:.0f} µm.")

# %% [markdown]
# The ridge of Fig. S2 is curved, so the mean of the particles lies beside it and not on it. There
# the well is too deep for the speed $v$, and the cells move too slowly. The mean of a posterior
# need not be a set of parameters that fits well.

# %% [markdown]
# ## Read on
#
# Previous: [From the prior to the posterior, by degrees](04_smc.ipynb)
#
# Next: [Which effect of the field is real?](06_model_choice.ipynb)
