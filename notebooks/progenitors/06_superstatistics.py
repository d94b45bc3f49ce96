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
pixel_size = None  # µm per unit of that file, unless it states its unit
reading = {}  # more arguments of cm.read_tracks, such as {"frame_step": 2}
p_min = None  # the least probability of a grid cell; None is that of the greatest evidence
box_radius = None  # of the blur, in grid cells; None is that of the greatest evidence

# %%
import numpy as np

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study
from cellmotility.reproduce.run import Run

run = Run(
    "progenitors/06_superstatistics", profile, seed, data, out, p_min=p_min, box_radius=box_radius
)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)

# %% [markdown]
# ## The model
#
# Each velocity is a share $q_t$ of the one before, plus Gaussian noise of size $a_t$ (Eq. 13):
#
# $$\mathbf v_t = q_t \mathbf v_{t-1} + a_t \mathbf n_t.$$
#
# The *persistence* $q$ and the *activity* $a$ are hidden, and live on a 200 × 200 grid. Between
# frames a transform $K$ lets them change: it raises every grid cell to at least $p_{\min}$, for
# sudden jumps, and blurs by a box, for slow change. One pass forwards and one backwards (Eqs. 14 to
# 22) give each step a posterior that draws on the whole track:
#
# $$\text{posterior}_t \propto K[\text{all before } t] \times L_t \times K[\text{all after } t].$$
#
# Here is a simulated cell that rests, travels, and rests again. Dashes mark the truth.

# %%
truth = {"persistence": np.repeat([-0.3, 0.8, 0.0], 80), "activity": np.repeat([0.5, 1.5, 0.8], 80)}
found = cm.superstatistics(cm.autoregressive_walk(**truth, seed=seed))

figure, axes = cm.plots.panels(1, 2, size=(3.7, 2.4))
for (name, values), ax in zip(truth.items(), axes, strict=True):
    cm.plots.time_course(found, name, ax, truth=values[1:])  # the first step has none before it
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
middle = len(one.steps) // 2
near = one.steps.iloc[max(middle - 1, 0) : middle + 2]
grids = {t: cm.one_step(cell, step, **fit.settings) for step, t in near.t.items()}

axes = cm.plots.filter_steps(grids, fit.a_max, top=4 * near.activity_high.max())
caption = (
    "The three factors of the posterior, at successive steps in the middle of one track. Each "
    "forward prior comes from the step before it, and each backward prior from the step after."
)
run.save_figure(axes[0, 0].figure, "fig_14", one.steps.iloc[[middle]], caption, study.name)

# %%
figure, (a, b, c, d) = cm.plots.panels(2, 2, size=(3.7, 2.8))
cm.plots.colored_path(cell, one.steps.t, one.steps.persistence, a)
cm.plots.average_posterior(one, b, top=1.2 * one.steps.activity_high.max())
cm.plots.time_course(one, "activity", c)
cm.plots.time_course(one, "persistence", d)
caption = (
    "One track: (a) coloured by persistence; (b) its time-averaged posterior; "
    "(c, d) posterior means and 50% intervals."
)
run.save_figure(figure, "fig_15", one.to_frame(), caption, study.name)

# %%
figure = fit.plot().figure
caption = "The posterior means of persistence and activity at every step of the long tracks."
run.save_figure(figure, "fig_16", fit.histogram().query("steps > 0"), caption, study.name)

# %% [markdown]
# ## Test: do p_min and the radius matter?
#
# The paper says that they hardly do. Any result changes under a setting that is wrong enough, and
# the table of evidence above shows how firmly the tracks reject a tenfold change in $p_{\min}$. So
# we move each setting one small step either way, and judge it at the step with the greater
# evidence. We measure the root mean square change in the posterior means, as a share of their
# spread, and call that small if it is under a quarter.

# %%
check = run.cached(cm.check_filter_settings, study.long, **fit.settings, seed=seed)
caption = "The change in posterior means, over their spread, at each setting's closest rival."
run.save_table(check.to_frame(), "filter_sensitivity", caption, study.name)
check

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
