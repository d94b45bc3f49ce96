# %% [markdown]
# # 2. A model of a cell in a field
#
# *Supplement §2: Eqs. 2, 3 and S1, and Fig. 1 of the main text.*
#
# How can one equation give a preferred speed, a wandering direction and occasional stalls? And in
# how many ways could a field change that?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/02_model.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.models.electrotaxis import (
    MECHANISMS,
    PAPER_FIELD,
    Parameters,
    Protocol,
    polarisation,
    prediction,
    simulate,
    stationary_density,
)
from cellmotility.reproduce.run import Run

run = Run("electrotaxis/02_model", profile, seed, data, out)
SIMULATED = "simulated from the model, as printed"

# %% [markdown]
# ## Without a field
#
# A cell has a *polarity* $\mathbf p$, an arrow that points where it is going. The arrow is shaken
# by noise inside a ring-shaped well $W$, whose floor is at $|\mathbf p| = 1$ and whose central hump
# has the height $\Delta W$:
#
# $$\mathbf v = v\,\mathbf p, \qquad d\mathbf p = -D\,\nabla W(\mathbf p)\,dt + \sqrt{2D}\,d\mathbf
# B, \qquad W = 4\Delta W \left(\tfrac14 |\mathbf p|^4 - \tfrac12 |\mathbf p|^2\right).$$
#
# Sliding round the ring turns the cell. Crossing the hump stalls it. Here are the first frames
# of one cell. Every figure below starts from this `cell`, so change it and run them again.

# %%
cell = Parameters(v=1, delta_w=2, D=0.5)
simulate(cell, Protocol(frames=3), seed=seed).to_frame().round(2)

# %% [markdown]
# In the long run $\mathbf p$ has the density $e^{-W}$, so its length $r$ has
# $\rho(r) \propto r\,e^{-W(r)}$. That checks the simulator, and it gives the chance that a cell is
# *polarised*, meaning $r^2 > 1/3$.

# %%
r = np.linspace(0, 2.6, 131)
depths = sorted({0.1, 0.5, cell.delta_w})
densities = {depth: stationary_density(r, depth) for depth in depths}
settling = Protocol(frames=4, frame_interval=2.5 / cell.D)  # ten times the time scale 1/D

lengths = {}
for depth in depths:
    cells = simulate(replace(cell, delta_w=depth), settling, 20_000, seed=seed)
    lengths[depth] = np.hypot(*cells.polarity[:, -1].T)

figure = cm.plots.polarity_lengths(pd.DataFrame(densities, index=r), lengths).figure
numbers = pd.DataFrame({"r": r} | {f"delta_w={depth}": rho for depth, rho in densities.items()})
caption = f"The stationary density by quadrature (lines), and simulated at D = {cell.D:g} (bars)."
run.save_figure(figure, "stationary_law", numbers, caption, SIMULATED)

# %%
wells = pd.DataFrame({"v": cell.v, "delta_w": depths, "D": cell.D})
wells.join(polarisation(wells)).round(3)

# %% [markdown]
# ## With a field
#
# The field $\mathbf u$, in units of 200 mV/mm, could act in four ways:
#
# $$\mathbf v = \left(1 + \gamma_2 |\mathbf u| + \gamma_3\, \mathbf u \cdot \hat{\mathbf p}\right)
# v\,\mathbf p + \gamma_1 v\,\mathbf u, \qquad d\mathbf p = -D \left(\nabla W - \gamma_4 \mathbf
# u\right) dt + \sqrt{2D}\,d\mathbf B.$$
#
# | | name | the field... |
# |---|---|---|
# | $\gamma_1$ | velocity bias | drags the cell, whatever its polarity |
# | $\gamma_2$ | speed increase | makes it faster in every direction |
# | $\gamma_3$ | speed alignment | makes it faster with the field, and slower against it |
# | $\gamma_4$ | polarity bias | turns it |
#
# ## Figure 1
#
# The velocity's distribution without a field, with all four effects together, and with each alone.

# %%
gamma = 0.4  # the size of each effect
no_field = Parameters(cell.v, cell.delta_w, cell.D)
together = replace(no_field, gamma1=gamma, gamma2=gamma, gamma3=gamma, gamma4=gamma)
alone = {}
for digit, name in MECHANISMS.items():
    alone[f"γ{digit}, {name}"] = replace(no_field, **{f"gamma{digit}": gamma})
models = {"no field": no_field, "all four effects": together} | alone
velocities = {
    name: run.cached(prediction.velocity_law, model, seed) for name, model in models.items()
}

figure = cm.plots.velocities(velocities, without_field=["no field"])[0].figure
numbers = cm.stack("model", velocities).query("density > 0")
caption = (
    f"Velocity distributions at v = {cell.v:g}, ΔW = {cell.delta_w:g}, D = {cell.D:g} and "
    f"γ = {gamma:g}, in a unit field along x."
)
run.save_figure(figure, "fig_1", numbers, caption, SIMULATED)

# %% [markdown]
# ## What tells the effects apart
#
# Three of the four move cells along the field. But $\gamma_1$ and $\gamma_3$ act at once, while
# $\gamma_4$ must first turn the cell. With a slow polarity, the delay shows at each switch.

# %%
slow_D = 0.06 * cell.D  # slow enough for the delay to show
slow = {name: replace(model, D=slow_D) for name, model in alone.items()}
runs = {
    name: simulate(model, Protocol(PAPER_FIELD), 5000, seed=seed) for name, model in slow.items()
}
paths = {name: prediction.mean_path(each.tracks) for name, each in runs.items()}

figure, (ax,) = cm.plots.panels(size=(5.5, 3.2))
cm.plots.mean_paths(paths, ax, PAPER_FIELD.switches)
numbers = cm.stack("model", paths)
caption = (
    "The mean response of each effect as the field comes on and reverses, at "
    f"v = {cell.v:g}, ΔW = {cell.delta_w:g}, D = {slow_D:g} and γ = {gamma:g}."
)
run.save_figure(figure, "responses", numbers, caption, SIMULATED)

# %% [markdown]
# ## What it means
#
# Each effect leaves its own mark: $\gamma_1$ shifts the ring of velocities, $\gamma_2$ widens it,
# $\gamma_3$ stretches it, and $\gamma_4$ leaves it in place and loads one side. Tracks can
# therefore choose among them, given a likelihood. That is the
# [next notebook](03_synthetic_likelihood.ipynb).

# %% [markdown]
# Previous: [Do these cells walk at random?](01_data.ipynb)
#
# Next: [A likelihood made by simulation](03_synthetic_likelihood.ipynb)
