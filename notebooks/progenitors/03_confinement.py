# %% [markdown]
# # 3. Is z different, and are there two kinds of cell?
#
# A microscope sees only a thin slab, so a cell that travels far in $z$ is lost, and the long tracks
# are those that did not. The paper shows this axis by axis, and splits its cells by how sharply
# they turn (§IV B 3; Figs. 9 to 11). With 2D tracks, the figures show $x$ and $y$.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/progenitors/03_confinement.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
tracks_file = None  # your own tracks, such as a CSV of track, frame, x, y[, z]
frame_interval = None  # of that file: minutes, or text such as "20 s"
pixel_size = None  # µm per unit of that file, unless it states its unit
reading = {}  # more arguments of cm.read_tracks, such as {"frame_step": 2}
bootstraps = None  # resamples for each interval; None is the profile's
radius = None  # R in µm; None chooses it as the paper does
split = 1.5  # the mean turn, in radians, that parts the two groups

# %%
import pandas as pd

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/03_confinement", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}
axes = study.tracks.axes

# %% [markdown]
# ## Curve collapse on the other axes
#
# Free motion has the same $\beta$ in $\eta = \delta x / \Delta^\beta$ on every axis. A wall stops
# displacements from growing with the lag, and so lowers $\beta$.

# %%
collapses = {
    axis: run.cached(cm.curve_collapse, study.tracks, study.lags, axis, **resampling)
    for axis in axes
}
shown = [collapses[axis] for axis in axes[-2:]]

figure, pair = cm.plots.panels(1, 2, size=(3.7, 2.9))
for collapse, ax in zip(shown, pair, strict=True):
    collapse.plot(ax).set_title(f"Along {collapse.axis}")
numbers = pd.concat(collapse.histograms() for collapse in shown)
run.save_figure(figure, "fig_09", numbers, "The laws of rescaled displacements.", study.name)
for axis, collapse in collapses.items():
    print(f"β along {axis}: {collapse.estimate}")

# %% [markdown]
# Intervals that overlap do not show that two axes are alike. Both come from the same cells, so most
# of their error is shared: a sample that is rich in fast cells raises both. The right test takes
# the difference within each resample of the cells. We make it on the TAMSD's exponent $\alpha$.

# %%
if "z" in axes:
    print(cm.is_slower_in_z(study.long, max_lag=study.max_lag, **resampling))

# %% [markdown]
# ## Two groups of cells
#
# The turn $\theta$ between two successive runs $\mathbf r_1$ and $\mathbf r_2$ has
# $\cos\theta = \mathbf r_1\cdot\mathbf r_2 / |\mathbf r_1||\mathbf r_2|$ (Eq. 10). Runs are
# stretches longer than a distance $R$, which the next notebook chooses. A cell with no memory of
# its direction turns by $\pi/2$ on average, so a `split` just below that sets apart the cells
# that keep going. A cell that walks round a square is in the other group:

# %%
square = cm.Tracks.from_array([[(0, 0), (10, 0), (10, 10), (0, 10), (0, 0)]], frame_interval=1)
cm.coarse_grain(square, radius=7.2).track_means("turn")

# %% [markdown]
# Some cells never make two runs. They have no turn, and belong to neither group.

# %%
if radius is None:
    radius = run.cached(cm.choose_radius, study.long, study.max_lag, seed=seed).radius
groups = cm.split_by_turn(study.long, radius, split)
choices = {f"R = {radius:.3g} µm": radius, "the paper's R = 7.2 µm": 7.2, "raw steps": 0}
pd.DataFrame(
    {name: {group: len(cells) for group, cells in cm.split_by_turn(study.long, r, split).items()}
     for name, r in choices.items()}
)  # fmt: skip

# %%
names = ["more persistent", "less persistent"]
msds = {name: cm.tamsd(groups[name], study.max_lag) for name in names if len(groups[name])}
fits = {name: msd.fit(**resampling) for name, msd in msds.items()}

figure, (ax,) = cm.plots.panels(size=(5.4, 4))
cm.plots.tamsds(msds, ax, fits, single_tracks=True)
for name, fit in fits.items():
    print(f"α of the {name} cells: {fit.alpha}")
grouping = f"The groups are split at a mean turn of {split:g} rad, with R = {radius:.3g} µm."
caption = f"The TAMSD of each cell, with its group's mean and power law. {grouping}"
run.save_figure(figure, "fig_10", cm.stack("group", msds), caption, study.name)

# %%
figure, pair = cm.plots.panels(1, 2, size=(3.7, 2.9), sharey=True)
numbers = []
for name, ax in zip(names, pair, strict=True):
    ax.set_title(f"{len(groups[name])} {name} cells")
    if name in msds:
        by_axis = {axis: cm.tamsd(groups[name], study.max_lag, axis) for axis in axes}
        cm.plots.tamsds(by_axis, ax)
        numbers.append(cm.stack("axis", by_axis).assign(group=name))
caption = f"The mean TAMSD along each axis, in each group. {grouping}"
run.save_figure(figure, "fig_11", pd.concat(numbers), caption, study.name)

# %%
run.compare(
    {f"beta {axis}": collapses[axis].beta for axis in axes[1:]}
    | {f"{name} cells": len(groups[name]) for name in names}
    | {f"alpha of {name} cells": fit.alpha.value for name, fit in fits.items()}
)

# %% [markdown]
# ## What it means
#
# Where the $z$ curve bends away from $x$ and $y$, the slab is shaping the data, and the $\alpha$ of
# the 3D TAMSD is lower than the cells' own. The two groups are a cut through a continuum, and their
# sizes depend on $R$. They also differ in $\alpha$ by construction, since a cell that turns back
# spreads slowly. So the split describes the tracks; it is no evidence of two cell types.

# %% [markdown]
# Previous: [Are the displacements Gaussian, and do they scale?](02_displacement_laws.ipynb)
#
# Next: [Building the run-and-tumble model](04_run_and_tumble.ipynb)
