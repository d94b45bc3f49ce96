# %% [markdown]
# # 6. How does one cell change over time?
#
# The run-and-tumble model gives each cell fixed habits. The paper's last method, from Metzner et
# al. (2015), lets them change from frame to frame, and infers how (§IV D; Figs. 14 to 16).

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
pixel_size = None  # of that file, if it is not in µm
p_min = None  # the least probability of a grid cell; None is that of the greatest evidence
box_radius = None  # of the blur, in grid cells; None is that of the greatest evidence

# %%
import numpy as np

import cellmotility as cm
from cellmotility.models.processes import autoregressive_walk
from cellmotility.models.superstatistics import one_step, sensitivity
from cellmotility.plots import superstatistics, tracks
from cellmotility.plots.style import INK, panels
from cellmotility.reproduce.progenitors import load_study, verdict
from cellmotility.reproduce.run import Run

run = Run(
    "progenitors/06_superstatistics", profile, seed, data, out, p_min=p_min, box_radius=box_radius
)
study = load_study(run, tracks_file, frame_interval, pixel_size)

# %% [markdown]
# ## The model
#
# Each velocity is a share $q_t$ of the one before, plus Gaussian noise of size $a_t$ (Eq. 13):
#
# $$\mathbf v_t = q_t \mathbf v_{t-1} + a_t \mathbf n_t.$$
#
# The *persistence* $q$ and the *activity* $a$ are hidden, and live on a 200 × 200 grid. Between
# frames a transform $K$ lets them change: it raises every grid cell to at least $p_{\min}$, for
# sudden jumps, and blurs by a box, for slow drift. One pass forwards and one backwards (Eqs. 14 to
# 22) give each step a posterior that draws on the whole track:
#
# $$\text{posterior}_t \propto K[\text{all before } t] \times L_t \times K[\text{all after } t].$$
#
# Here is a simulated cell that rests, travels, and rests again. Dashes mark the truth.

# %%
truth = {"persistence": np.repeat([-0.3, 0.8, 0.0], 80), "activity": np.repeat([0.5, 1.5, 0.8], 80)}
found = cm.superstatistics(autoregressive_walk(**truth, seed=seed))

figure, axes = panels(1, 2, size=(3.7, 2.4))
for (name, values), ax in zip(truth.items(), axes, strict=True):
    superstatistics.time_course(found, name, ax).plot(np.arange(1, 241), values, "--", color=INK)
caption = "Posterior means and 50% intervals for a simulated track, and the truth (dashed)."
run.save_figure(figure, "switching_walk", found.to_frame(), caption, "a simulated AR-1 walk")

# %% [markdown]
# ## The cells
#
# $p_{\min}$ and the box's radius are those that make the tracks most probable (Eq. 23). The floor
# adds probability, so we renormalise after it, or the evidence would reward any rise in $p_{\min}$.

# %%
fit = run.cached(cm.superstatistics, study.long, p_min, box_radius)
fit

# %% [markdown]
# These are the settings tried on the climb to the peak, with the log evidence that each gives up.

# %%
(fit.search.set_index(["p_min", "radius"]).log_evidence - fit.search.log_evidence.max()).unstack()

# %% [markdown]
# One step says little: its likelihood is broad. The steps before and after it do the rest.

# %%
cell = study.example
one = cm.superstatistics(cell, **fit.settings)
top = 1.2 * one.steps.activity_high.max()
grids = one_step(cell, len(one.steps) // 2, **fit.settings)

figure, axes = panels(1, 4, size=(2.2, 2.4), sharey=True)
for (name, grid), ax, sign in zip(grids.items(), axes, ["", "× ", "× ", "∝ "], strict=True):
    superstatistics.grid(grid, fit.a_max, ax, top).set_title(sign + name)
    ax.label_outer()
caption = "The three factors of the posterior at the middle step of one track."
run.save_figure(figure, "fig_14", one.steps.iloc[[len(one.steps) // 2]], caption, study.name)

# %%
figure, (a, b, c, d) = panels(2, 2, size=(3.7, 2.8))
tracks.colored_path(cell, one.steps.t, one.steps.persistence, a).set_title("(a)")
superstatistics.grid(one.average, fit.a_max, b, top).set_title("(b)")
superstatistics.time_course(one, "activity", c).set_title("(c)")
superstatistics.time_course(one, "persistence", d).set_title("(d)")
caption = (
    "One track: (a) coloured by persistence; (b) its time-averaged posterior; "
    "(c, d) posterior means and 50% intervals."
)
run.save_figure(figure, "fig_15", one.to_frame(), caption, study.name)

# %%
figure, (ax,) = panels(size=(4.6, 3.4))
superstatistics.histogram(fit, ax)
caption = "The posterior means of persistence and activity at every step of the long tracks."
run.save_figure(figure, "fig_16", fit.histogram().query("steps > 0"), caption, study.name)

# %% [markdown]
# ## Test: do p_min and the radius matter?
#
# The paper says that they hardly do. We move each a step either way, on an even sample of the
# tracks, and take the root mean square change in the posterior means as a share of their spread. We
# call that small if it is under a quarter.

# %%
sample = study.long[:: len(study.long) // 60 + 1]
table = run.cached(sensitivity, sample, **fit.settings)

for setting in "p_min", "radius":
    small = (table.filter(like=setting, axis=0) < 0.25).all(axis=None)
    verdict(f"The results hardly depend on {setting}", small)
caption = "The change in posterior means, over their spread, when one setting moves."
run.save_table(table.reset_index(names="change"), "filter_sensitivity", caption, study.name)

# %% [markdown]
# ## What it means
#
# The spread in the histogram mixes two things: cells differ from each other, and each changes over
# time. A single track's time course shows the second alone. Negative persistence need not be
# behaviour: error in locating a resting cell makes each step seem to undo the last.

# %% [markdown]
# Previous: [What does the model predict, and what does it need?](05_predictions.ipynb)
#
# Next: [How do my cells move?](../your_data/01_report.ipynb)
