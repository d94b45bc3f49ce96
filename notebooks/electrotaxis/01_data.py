# %% [markdown]
# # 1. Do these cells walk at random?
#
# *Prescott, Zhu, Zhao and Baker (2021), supplement §1.*
#
# Human corneal epithelial cells were filmed for five hours, a frame every five minutes. In the
# control experiment nothing else happened. In the other, a field of 200 mV/mm came on along $+x$
# after an hour, and reversed two hours later. Each experiment was done twice.
#
# Before writing a model, we look at the steps. How long are they, and how long does a cell remember
# its direction?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/01_data.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/

# %%
import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.reproduce.electrotaxis import DATA_NAME, save_steps
from cellmotility.reproduce.run import Run

run = Run("electrotaxis/01_data", profile, seed, data, out)
control = {f"replicate {k}": run.dataset(f"corneal/Ctrl-{k}") for k in (1, 2)}
field = {f"replicate {k}": run.dataset(f"corneal/200mV-{k}") for k in (1, 2)}
control["replicate 1"]

# %% [markdown]
# Here is every track, moved to start at the origin.

# %%
sets = {f"control, {name}": tracks for name, tracks in control.items()}
sets |= {f"field, {name}": tracks for name, tracks in field.items()}
figure, axes = cm.plots.panels(1, len(sets), (2.6, 2.8))
for ax, (title, tracks) in zip(axes, sets.items(), strict=True):
    tracks.plot(ax).set_title(title)
cm.plots.same_limits(axes)
counts = pd.DataFrame({"data": list(sets), "cells": [len(tracks) for tracks in sets.values()]})
caption = f"All {len(sets)} sets of tracks, from a common origin."
run.save_figure(figure, "tracks", counts, caption, DATA_NAME)

# %% [markdown]
# ## Memory of direction
#
# Let $s_t$ be the sine of the angle that step $t$ makes with the $x$ axis. Its autocorrelation,
#
# $$C(k) = \frac{\sum_t (s_t - \bar s)(s_{t+k} - \bar s)}{\sum_t (s_t - \bar s)^2},$$
#
# is near 1 if the cell holds its course for $k$ steps, and near 0 once it has forgotten it. A cell
# that zigzags, up and down in turn, gives a $C$ that alternates in sign:

# %%
zigzag = cm.Tracks.from_array([[(x, x % 2) for x in np.arange(21)]], frame_interval=5)
cm.direction_autocorrelation(zigzag, max_lag=15)

# %% [markdown]
# ## Figure S1
#
# Each curve is one control cell, and the table is the mean of the lower ones.

# %%
memory = save_steps(run, control, "fig_s1", "each control cell", DATA_NAME)
memory.groupby("lag").autocorrelation.mean().round(2).to_frame("mean over cells").T

# %% [markdown]
# ## What it means
#
# Most steps have a length well above zero, with occasional short ones: a cell has a preferred
# speed, and now and then it stalls. Its direction is remembered for a few frames and then lost. The
# model of the [next notebook](02_model.ipynb) is built from these two facts.
#
# The autocorrelation drops sharply in the first frame and slowly after that. The sharp part is what
# jitter in the measured positions would give, since it turns short steps at random.

# %% [markdown]
# Previous: [Start here](../00_start_here.ipynb)
#
# Next: [A model of a cell in a field](02_model.ipynb)
