# %% [markdown]
# # 6. How does one cell change over time?
#
# The run-and-tumble model gives each cell fixed habits. The paper's last method, from Metzner et
# al. (2015), lets a cell's habits change from frame to frame, and infers them from its track
# (§IV D). It is called *superstatistics*, because one random process sets the parameters of
# another. This notebook derives the method, builds it for a track of a few steps, and draws
# Figs. 14 to 16.
#
# We keep the paper's letters. So $\theta$, $\alpha$ and $\beta$, which were a turn and two
# exponents in the earlier notebooks, get new meanings below.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/progenitors/06_superstatistics.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
tracks_file = None  # your own tracks, such as a CSV of track, frame, x, y[, z]
frame_interval = None  # of that file: minutes, or text such as "20 s"
pixel_size = None  # µm per unit of that file, unless it states its unit
reading = {}  # more arguments of cm.read_tracks, such as {"frame_step": 2}
p_min = None  # the least probability of a grid cell; None is that of the greatest evidence
box_radius = None  # of the blur, in grid cells; None is that of the greatest evidence

# %%
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter

import cellmotility as cm
from cellmotility.reproduce.progenitors import answer, load_study
from cellmotility.reproduce.run import Run

run = Run(
    "progenitors/06_superstatistics", profile, seed, data, out, p_min=p_min, box_radius=box_radius
)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)

# %% [markdown]
# ## The model
#
# A cell's velocity $\mathbf v_t$ is its step from one frame to the next, divided by the frame
# interval. We number a track's velocities $\mathbf v_0, \mathbf v_1, \dots, \mathbf v_T$. In the
# model, each is a share of the one before it, plus noise:
#
# $$\mathbf v_t = q_t \mathbf v_{t-1} + a_t \mathbf n_t. \tag{13}$$
#
# Each of the $d$ components of $\mathbf n_t$ is an independent Gaussian number with mean 0 and
# variance 1, where $d$ is 2 or 3. The *persistence* $q_t$ lies between −1 and 1. Near 1 the cell
# holds its course, at 0 it forgets its last step, and below 0 it tends to step back. The *activity*
# $a_t$ is the size of the noise, in µm/min. We write $\theta_t = (q_t, a_t)$ for the pair. It is
# hidden, and we want to infer it at every step.
#
# ### What one step says
#
# We write $\mathbf v_{1:t}$ for all the velocities from $\mathbf v_1$ to $\mathbf v_t$. The letter
# $p$ is a probability density, which gives a probability when it is multiplied by a small range of
# values:
#
# $$p(\mathbf v_{1:T})\, d\mathbf v_{1:T} = \Pr(\text{each velocity lies in its range }
# d\mathbf v_t \text{ round } \mathbf v_t). \tag{12}$$
#
# A bar means "given", so $p(x \mid y)$ is the density of $x$ when $y$ is known. By Eq. 13,
# $\mathbf v_t$ is Gaussian round $q_t \mathbf v_{t-1}$. Its density, seen as a function of the
# parameters, is the *likelihood* of step $t$:
#
# $$L_t(q, a) = p(\mathbf v_t \mid \mathbf v_{t-1}, q, a) = \frac{1}{(2\pi a^2)^{d/2}}
# \exp\left(-\frac{|\mathbf v_t - q\,\mathbf v_{t-1}|^2}{2a^2}\right).$$
#
# The first velocity $\mathbf v_0$ has none before it, so it gets no likelihood. A track of $T + 2$
# points therefore gives $T$ likelihoods, and "step $t$" means the one that has $\mathbf v_t$. Like
# the paper, we leave the previous velocity out of the notation from here on, since it is known.
#
# ### How the parameters change
#
# One step says too little about two parameters, so we must assume that they usually change little
# from one step to the next. The density $p(\theta_t \mid \theta_{t-1})$ says how they change. It
# turns any distribution $f$ of the parameters at one step into their distribution at the next, and
# we call that transform $K$:
#
# $$K[f](\theta_t) = \int p(\theta_t \mid \theta_{t-1})\, f(\theta_{t-1})\, d\theta_{t-1}.$$
#
# ## The forward and backward passes
#
# We want the *posterior* of $\theta_t$, which is its distribution given the whole track. Bayes'
# theorem gives it (Eq. 14). We then split the velocities into those up to $t$ and those after it
# (Eq. 15). Once $\theta_t$ is known, the earlier steps say nothing more about the later ones, so
# the two parts separate, and $p(\theta_t)$ joins the first of them (Eq. 16):
#
# $$\begin{align}
# p(\theta_t \mid \mathbf v_{1:T})
# &= p(\mathbf v_{1:T} \mid \theta_t)\, p(\theta_t) \,/\, p(\mathbf v_{1:T}) \tag{14} \\
# &= p(\mathbf v_{1:t}, \mathbf v_{t+1:T} \mid \theta_t)\, p(\theta_t)
# \,/\, p(\mathbf v_{1:T}) \tag{15} \\
# &= p(\mathbf v_{1:t}, \theta_t)\; p(\mathbf v_{t+1:T} \mid \theta_t)
# \,/\, p(\mathbf v_{1:T}). \tag{16}
# \end{align}$$
#
# Call the first factor $\alpha_t(\theta_t)$ and the second $\beta_t(\theta_t)$. The denominator
# does not depend on $\theta_t$, so it only makes the posterior sum to 1.
#
# **The forward pass** finds each $\alpha_t$ from the one before it:
#
# $$\begin{align}
# \alpha_t(\theta_t)
# &= \int p(\theta_t, \theta_{t-1}, \mathbf v_{1:t})\, d\theta_{t-1} \tag{17} \\
# &= \int p(\mathbf v_t, \mathbf v_{1:t-1}, \theta_t, \theta_{t-1})\, d\theta_{t-1} \tag{18} \\
# &= \int p(\mathbf v_t \mid \theta_t)\,
# p(\mathbf v_{1:t-1}, \theta_t, \theta_{t-1})\, d\theta_{t-1} \tag{19} \\
# &= \int p(\mathbf v_t \mid \theta_t)\, p(\theta_t \mid \theta_{t-1})\,
# p(\mathbf v_{1:t-1}, \theta_{t-1})\, d\theta_{t-1} \tag{20} \\
# &= p(\mathbf v_t \mid \theta_t) \int p(\theta_t \mid \theta_{t-1})\,
# \alpha_{t-1}(\theta_{t-1})\, d\theta_{t-1} \tag{21} \\
# &= L_t \; K[\alpha_{t-1}]. \tag{22}
# \end{align}$$
#
# Eq. 17 brings in the previous parameters and sums over them, and Eq. 18 sets the newest velocity
# apart. Eq. 19 holds because that velocity depends only on $\theta_t$ and on the previous velocity,
# which our notation leaves out. Eq. 20 holds because the new parameters depend only on the previous
# ones. In Eq. 21 we recognise $\alpha_{t-1}$, and in Eq. 22 the likelihood and $K$.
#
# **The backward pass** is the same argument, run from the end of the track. We assume that a change
# of the parameters is as likely as its reverse, so this pass uses the same $K$:
#
# $$\beta_t = K[L_{t+1}\, \beta_{t+1}].$$
#
# So both passes do the same thing: multiply by a step's likelihood, apply $K$, and hand the result
# to the neighbouring step. We call what step $t$ receives its *forward prior*
# $F_t = K[\alpha_{t-1}]$ and its *backward prior* $B_t = \beta_t$. Neither holds the step's own
# likelihood, so every step counts exactly once in
#
# $$\text{posterior}_t \propto F_t \, L_t \, B_t,
# \qquad F_{t+1} = K[L_t F_t], \qquad B_{t-1} = K[L_t B_t].$$
#
# Nothing comes before the first step or after the last, so $F_1$ and $B_T$ are uniform. A constant
# factor in a prior cancels when the posterior is made to sum to 1, so we are free to scale every
# prior to a sum of 1 as well.
#
# ## The method on a grid
#
# The computer holds each distribution as a table of probabilities on a 200 × 200 grid, and an
# integral becomes a sum. The grid's values are $q = -1 + 2j/201$ and $a = a_{\max}\, k/201$, where
# $j$ and $k$ run from 1 to 200, and $a_{\max}$ is a bound above any activity that we expect. That
# leaves out the ends of both ranges, where $a = 0$ would divide by zero. A uniform prior has
# $1/200^2$ in every grid cell.
#
# The method never writes down $p(\theta_t \mid \theta_{t-1})$. It defines $K$ by what it does to
# the table, with two settings: a least probability $p_{\min}$ and a *box radius*.
#
# 1. Divide the table by its sum.
# 2. Raise every value that is below $p_{\min}$ to $p_{\min}$. Nothing is then ever ruled out, so
#    the parameters can jump.
# 3. Replace every value by the mean of the square box round it, so that the parameters can also
#    drift. A radius of 2 makes a box of 5 × 5 grid cells. Beyond an edge the table is mirrored,
#    starting with the edge's own value: a row of values 7, 8, 9 is extended to 8, 7 | 7, 8, 9.
# 4. Divide by the sum again, because step 2 added probability.
#
# Because of step 2, this $K$ is not exactly an integral of the kind above. It is a simple recipe
# that allows the same two things, rare jumps and slow drift, and we use it in the same recursions.
#
# Run the two passes, multiply $F_t$, $L_t$ and $B_t$ in each grid cell, and divide the table by its
# sum. That is the posterior of step $t$. We report its means: the persistence is the sum over the
# grid of $q$ times the posterior, and the activity is the same for $a$.
#
# The forward pass also tells us how well the model fits. The sum of $L_t F_t$ over the grid is the
# density of $\mathbf v_t$ given all the earlier steps. The product of those sums is the density of
# the whole track, which is called the *evidence*. We take its natural logarithm:
#
# $$\log p(\mathbf v_{1:T} \mid p_{\min}, \text{box radius})
# = \sum_{t=1}^{T} \log \sum_{q,\,a} L_t(q, a)\, F_t(q, a). \tag{23}$$
#
# The paper's Eq. 23 also has the area of a grid cell, because its tables hold densities. Ours hold
# probabilities, which include it. The paper does not mention our step 4, without which a larger
# $p_{\min}$ would raise the evidence merely by adding probability.
#
# ### A tiny track
#
# This 2D cell jitters on the spot and then sets off to the east. The table gives its 11 velocities
# in µm/min, so $T = 10$. We take $a_{\max} = 3$ µm/min, $p_{\min} = 10^{-7}$ and a box radius of 2.

# %%
vx = [0.2, -0.2, 0.1, -0.2, 0.1, 1.5, 2.2, 1.8, 2.6, 2.0, 2.4]
vy = [0.1, -0.1, 0.2, 0.0, -0.1, 0.6, -0.2, 0.7, 0.3, -0.5, 0.2]
velocities = np.column_stack([vx, vy])
settings = {"a_max": 3, "p_min": 1e-7, "radius": 2}
pd.DataFrame(velocities, columns=["along x", "along y"]).rename_axis("t").T

# %% [markdown]
# The library takes positions, so we add the velocities up. Here is its answer. It finds the change
# at step 5, where the cell sets off: before that the persistence is negative and the activity is
# low, and from then on both are high.

# %%
positions = np.vstack([(0, 0), velocities.cumsum(axis=0)])
tiny = cm.superstatistics(cm.Tracks.from_array([positions], frame_interval=1), **settings)
means = tiny.steps[["persistence", "activity"]].set_axis(pd.RangeIndex(1, 11, name="t"))
print(f"The log evidence is {tiny.log_evidence:.3f}.")
means.T.round(3)

# %% [markdown]
# You now have all that you need to get these numbers yourself, so you may like to try before you
# read on. Our version starts with the grid, the likelihood and the transform $K$.

# %%
q = np.linspace(-1, 1, 202)[1:-1, None]  # down the rows of a table
a = np.linspace(0, settings["a_max"], 202)[None, 1:-1]  # along its columns


def likelihood(before, now):
    d = len(now)
    squared_error = np.sum((now - q * before) ** 2, axis=1, keepdims=True)  # one for each q
    return np.exp(-squared_error / (2 * a**2)) / (2 * np.pi * a**2) ** (d / 2)


def K(table):
    table = np.maximum(table / table.sum(), settings["p_min"])
    table = uniform_filter(table, size=2 * settings["radius"] + 1, mode="reflect")
    return table / table.sum()


# %% [markdown]
# One function serves for both passes, since the backward pass is the forward pass over the
# likelihoods in reverse order. Each of `L`, `F` and `B` holds one table for each step.

# %%
L = np.array([likelihood(before, now) for before, now in pairwise(velocities)])


def priors(likelihoods):
    tables = [np.full((200, 200), 1 / 200**2)]
    for each in likelihoods[:-1]:
        tables.append(K(each * tables[-1]))  # Eq. 22
    return np.array(tables)


F = priors(L)
B = priors(L[::-1])[::-1]
posteriors = F * L * B  # Eq. 16
posteriors /= posteriors.sum(axis=(1, 2), keepdims=True)
log_evidence = np.log(np.sum(L * F, axis=(1, 2))).sum()  # Eq. 23

np.testing.assert_allclose(np.sum(q * posteriors, axis=(1, 2)), means.persistence, atol=1e-4)
np.testing.assert_allclose(np.sum(a * posteriors, axis=(1, 2)), means.activity, atol=1e-4)
np.testing.assert_allclose(log_evidence, tiny.log_evidence, atol=1e-4)
print(f"Our means match the library's, and our log evidence is {log_evidence:.3f}.")

# %% [markdown]
# ### A track whose truth we know
#
# This simulated cell rests, travels, and rests again. Look at how quickly the inferred values
# follow each jump in the truth. Between two jumps the method pools the steps, so they share much
# the same error. The bands run between the quartiles of each posterior. They are 50% intervals, and
# are as likely to miss the truth as to hold it.

# %%
truth = {"persistence": np.repeat([-0.3, 0.8, 0.0], 80), "activity": np.repeat([0.5, 1.5, 0.8], 80)}
walk = cm.autoregressive_walk(**truth, seed=seed)
found = cm.superstatistics(walk)

figure, axes = cm.plots.panels(1, 2, size=(3.7, 2.4))
for (name, values), ax in zip(truth.items(), axes, strict=True):
    cm.plots.time_course(found, name, ax, truth=values[1:])  # the first step has none before it
caption = (
    "The posterior means of (a) the persistence and (b) the activity of a simulated cell, with "
    "their 50% intervals. The dashed lines are the true values."
)
run.save_figure(figure, "switching_walk", found.to_frame(), caption, "a simulated AR-1 walk")

# %% [markdown]
# ## The cells
#
# The paper chooses the $p_{\min}$ and the box radius that give the greatest evidence. The library
# adds up the log evidence of all the tracks, and moves from one setting to a better neighbour until
# none is better. Each track starts afresh from a uniform prior.
#
# Real tracks need two more rules. Unless you give it, $a_{\max}$ is 1.25 times the greatest speed
# divided by $\sqrt d$, where a few wild steps may be set aside as errors of tracking. And a gap in
# a track leaves some steps without one of their two velocities. Such a step says nothing, so its
# likelihood is 1 everywhere, but $K$ still acts on it. Each pass starts at the first complete step
# that it meets.

# %%
fit = run.cached(cm.superstatistics, study.long, p_min, box_radius)
fit

# %% [markdown]
# This table gives the log evidence of each setting that was tried, relative to the best one. A
# difference of a few units is already strong evidence. The table is empty if you gave both settings
# yourself.

# %%
tried = fit.search.pivot(index="p_min", columns="radius", values="log_evidence")
losses = (tried - fit.search.log_evidence.max()).rename(index="{:g}".format)
losses.map("{:.1f}".format, na_action="ignore").fillna("not tried")

# %% [markdown]
# ### Figure 14: the two passes at work
#
# Each row is one step from the middle of one track. Read along a row to see the posterior being
# made from its three factors. Read down the first column to follow the forward pass, and up the
# third to follow the backward pass.
#
# A single likelihood is a fan that opens upwards. If a step happens to resemble the one before it,
# the fan has a dark tip at a low activity, but it still allows a wide range of higher ones. The
# priors are compact, because each sums up many steps. So it is mostly the priors that decide where
# the posterior lies.

# %%
cell = study.example
one = cm.superstatistics(cell, **fit.settings)
middle = len(one.steps) // 2
near = one.steps.iloc[max(middle - 1, 0) : middle + 2]
grids = {t: cm.one_step(cell, step, **fit.settings) for step, t in near.t.items()}

axes = cm.plots.filter_steps(grids, fit.a_max, top=4 * near.activity_high.max())
caption = (
    "The three factors of the posterior, at successive steps in the middle of one track. Each "
    "forward prior comes from the step before it, and each backward prior from the step after. "
    "The panels show only the low activities, and say how much probability lies higher."
)
run.save_figure(axes[0, 0].figure, "fig_14", one.steps.iloc[[middle]], caption, study.name)

# %% [markdown]
# ### Figure 15: one cell over time
#
# In panel (a), check that the straight stretches have a high persistence and the knots a low one.
# Panel (b) averages the posteriors of all the steps, so each separate patch is a way of moving in
# which the cell spent some time. Panels (c) and (d) show when it changed from one to another.

# %%
figure, axes = cm.plots.panels(2, 2, size=(3.7, 2.8))
cm.plots.colored_path(cell, one.steps.t, one.steps.persistence, axes[0])
cm.plots.average_posterior(one, axes[1], top=1.5 * one.steps.activity_high.quantile(0.9))
cm.plots.time_course(one, "activity", axes[2])
cm.plots.time_course(one, "persistence", axes[3])
caption = (
    "(a) One track seen from above, coloured by its persistence. A step with no estimate, such as "
    "the first, is black. (b) The track's posterior, averaged over time. (c, d) The posterior "
    "means of its activity and persistence, with their 50% intervals."
)
run.save_figure(figure, "fig_15", one.to_frame(), caption, study.name)

# %% [markdown]
# ### Figure 16: every step of every cell
#
# If all cells moved in one fixed way, this histogram would be one small spot. Its spread mixes the
# two kinds of heterogeneity of notebook 4: cells differ from each other, and each changes over
# time. Two parts of it need not be behaviour. A thin plume of very high activities near $q = 0$
# comes from isolated jumps, which may be errors of tracking. A negative persistence at a low
# activity can come from errors in locating a resting cell, as Exercise 3 shows.

# %%
figure = fit.plot().figure
caption = (
    "The posterior means of the persistence and the activity at every step of the long tracks. "
    "The colour counts the steps on a log scale, and the margins show each quantity alone."
)
run.save_figure(figure, "fig_16", fit.histogram().query("steps > 0"), caption, study.name)

# %% [markdown]
# ## Do the two settings matter?
#
# The paper says that they hardly do. Any result changes under a setting that is wrong enough, so a
# fair test uses settings that the tracks could plausibly have chosen. We halve and double
# $p_{\min}$, and move the box radius by one grid cell each way. Of each pair we keep the one with
# the greater evidence, and call it the *closest rival*.
#
# We then measure the root mean square change in the posterior means, as a share of their standard
# deviation over all steps. We call the change small if it is under a quarter.

# %%
check = run.cached(cm.check_filter_settings, study.long, **fit.settings, seed=seed)
caption = "The change in posterior means, over their spread, at each setting's closest rival."
run.save_table(check.to_frame(), "filter_sensitivity", caption, study.name)
check

# %% [markdown]
# ## What the paper found, and what we found
#
# The paper's column is about its progenitor cells, and ours is about the tracks of this run. With
# other cells, compare the conclusions, and do not expect the numbers to agree.

# %%
parameters = ["persistence", "activity"]
low, high = fit.steps[parameters].quantile([0.1, 0.9]).to_numpy()
track_means = fit.steps.groupby("track")[parameters].transform("mean")
within = (fit.steps[parameters] - track_means).var() / fit.steps[parameters].var()

findings = {
    "Do the persistence and the activity vary?": (
        "Yes: both are widely spread over all the steps.",
        f"The middle 80% of the steps have a persistence of {low[0]:.2f} to {high[0]:.2f}, and an "
        f"activity of {low[1]:.2g} to {high[1]:.2g} µm/min.",
    ),
    "Does one cell change over time?": (
        "Yes: the example cell moves in three distinct ways.",
        f"Changes within a track make up {within.persistence:.0%} of the variance of the "
        f"persistence, and {within.activity:.0%} of that of the activity.",
    ),
    check.depends_on_p_min.question: ("Hardly.", answer(check.depends_on_p_min)),
    check.depends_on_radius.question: ("Hardly.", answer(check.depends_on_radius)),
}
run.findings(findings)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# What does the backward pass add? For the tiny track, compute the mean persistence from the forward
# pass alone, whose posterior is proportional to $F_t L_t$. At which step must it equal the full
# answer? Where does it differ most?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# At the last step the backward prior is uniform, so the two agree. They differ most just after the
# change. The forward pass has then seen only a step or two of the new kind, while the backward pass
# has seen all the rest.

# %%
forward = F * L / np.sum(F * L, axis=(1, 2), keepdims=True)
both = means[["persistence"]].rename(columns={"persistence": "both passes"})
both["forward only"] = np.sum(q * forward, axis=(1, 2))
both.T.round(2)

# %% [markdown]
# ### Exercise 2
#
# Fit the simulated cell that rests, travels and rests with a box radius of 2, and with $p_{\min}$
# from $10^{-10}$ to $10^{-3}$. For each, print the log evidence and the root mean square error of
# the persistence. Does the evidence, which never sees the truth, choose well? Why is $10^{-3}$ so
# bad?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# The settings with a high evidence also have a small error. There are 40,000 grid cells, so a floor
# of $10^{-3}$ holds 40 times as much probability as the table did. The filter then forgets almost
# everything at each step.

# %%
for floor in 1e-10, 1e-7, 1e-5, 1e-3:
    trial = cm.superstatistics(walk, p_min=floor, radius=2)
    error = np.sqrt(np.mean((trial.steps.persistence - truth["persistence"][1:]) ** 2))
    print(f"p_min = {floor:g}: log evidence {trial.log_evidence:.0f}, error {error:.2f}")

# %% [markdown]
# ### Exercise 3
#
# A cell does not move at all, but each of its positions is measured with an independent error of
# $\sigma = 0.3$ µm on each axis. Work out the correlation between two successive velocities. What
# persistence do you expect the method to find? Try it.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# If three successive errors along one axis are $e_0$, $e_1$ and $e_2$, the two steps are
# $e_1 - e_0$ and $e_2 - e_1$. Each has the variance $2\sigma^2$, and their covariance is
# $-\sigma^2$. So the correlation is $-1/2$, whatever $\sigma$ is. A negative persistence at a low
# activity may therefore be the microscope's doing, and not the cell's.

# %%
errors = np.random.default_rng(seed).normal(0, 0.3, size=(1, 300, 3))
still = cm.superstatistics(cm.Tracks.from_array(errors, frame_interval=1), p_min=1e-7, radius=2)
print(f"The mean persistence is {still.steps.persistence.mean():.2f}.")

# %% [markdown]
# ## Read on
#
# Previous: [What does the model predict, and what does it need?](05_predictions.ipynb)
#
# Next: [How do my cells move?](../your_data/01_report.ipynb)
