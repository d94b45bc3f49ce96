# %% [markdown]
# # 3. Is z different, and are there two kinds of cell?
#
# The paper's cells seem to spread more slowly along $z$, the direction in which the microscope
# looks, than along $x$ and $y$. The authors put that down to the microscope, and support it by
# splitting their cells into those that keep their direction and those that do not (§IV B 3). This
# notebook shows how a microscope can cause such an effect, builds the paper's way of measuring
# turns, and draws Figs. 9 to 11. With 2D tracks, the figures show $x$ and $y$.
#
# Two exponents carry over from notebooks 1 and 2. The TAMSD grows with the lag $\Delta$ as
# $\Delta^\alpha$, and the width of the distribution of displacements grows as $\Delta^\beta$.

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
import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.reproduce.progenitors import answer, load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/03_confinement", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}
rng = np.random.default_rng(seed)
axes = study.tracks.axes

# %% [markdown]
# ## How a microscope can slow one axis
#
# Light reaches only a short way into tissue, so a microscope sees a wide but thin slab. A cell that
# travels far along $z$ leaves the slab, and its track ends. When we then keep only the long tracks,
# we keep the cells that happened not to travel along $z$.
#
# We can simulate that. These cells keep their direction for a few frames, and move alike on every
# axis. Each starts at a random depth in a slab, and we keep those that stay inside for the whole
# movie. We then fit $\alpha$ to the TAMSD of one coordinate at a time.

# %%
depth = 40  # of the slab, in µm
free = cm.autoregressive_walk(np.full(60, 0.7), activity=1, count=1000, seed=seed)
positions = free.positions.reshape(len(free), -1, 3)  # (cell, frame, axis)
z = positions[:, :, 2] + rng.uniform(0, depth, size=(len(free), 1))
stays = np.all((z > 0) & (z < depth), axis=1)
lags = np.arange(1, 51)


def exponent(coordinate):
    msd = [np.mean((coordinate[:, lag:] - coordinate[:, :-lag]) ** 2) for lag in lags]
    return np.polyfit(np.log(lags), np.log(msd), deg=1)[0]


for name, cells in ("All", positions), ("The remaining", positions[stays]):
    along_x = exponent(cells[:, :, 0])
    along_z = exponent(cells[:, :, 2])
    print(f"{name} {len(cells)} cells: α = {along_x:.2f} along x, and {along_z:.2f} along z")

np.testing.assert_allclose(cm.tamsd(free[stays], max_lag=50, axis="z").alpha, along_z)

# %% [markdown]
# No wall ever touched these cells, and yet the ones that remain look confined along $z$.
#
# To test for this, it is not enough to see whether the intervals of two axes overlap. Both come
# from the same cells, so they share much of their error: a sample that is rich in fast cells raises
# both. `cm.is_slower_in_z` takes the difference between $\alpha$ in the plane and $\alpha$ along
# $z$ within each resample of the cells. It should tell our two simulated cases apart.

# %%
for name, cells in ("All cells", free), ("The remaining cells", free[stays]):
    print(f"{name}.", cm.is_slower_in_z(cells, max_lag=50, **resampling).sentence)

# %% [markdown]
# ### Figure 9: the curve collapse on the other axes
#
# This repeats Fig. 2b for the other coordinates. Free motion has the same $\beta$ on every axis. In
# a thin slab the largest displacements along $z$ are missing at long lags. So compare the exponents
# in the two labels, and look for a lower $\beta$ along $z$.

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
caption = (
    f"The distributions of the rescaled displacements η along (a) {axes[-2]} and (b) {axes[-1]}. "
    "Each axis has its own best exponent β, which stands in the label below it."
)
run.save_figure(figure, "fig_09", numbers, caption, study.name)
for axis, collapse in collapses.items():
    print(f"β along {axis}: {collapse.estimate:.3f}")

# %% [markdown]
# Here is the verdict for the cells.

# %%
if "z" in axes:
    slower_in_z = cm.is_slower_in_z(study.long, max_lag=study.max_lag, **resampling)
else:
    slower_in_z = "These tracks are 2D, so they have no z."
print(slower_in_z)

# %% [markdown]
# ## Measuring how sharply a cell turns
#
# The centre of a resting cell still jitters, as the cell changes its shape and the microscope
# mislocates it. The angles between single steps would mostly measure that jitter. So the paper
# first *coarse-grains* each track, with a radius $R$ that is about the size of a cell (§IV C 1):
#
# 1. Keep the track's first point.
# 2. Keep the next point that lies further than $R$ from the last one kept.
# 3. Repeat step 2 until the track ends.
#
# The straight line from one kept point to the next is a *run*. The *turn* $\theta$ is the angle
# between two successive runs, whose vectors are $\mathbf r_1$ and $\mathbf r_2$:
#
# $$\cos\theta = \frac{\mathbf r_1\cdot\mathbf r_2}{|\mathbf r_1|\,|\mathbf r_2|}. \tag{10}$$
#
# A turn of 0 is straight on, and a turn of $\pi$ is straight back. This tiny cell dithers, goes
# east, dithers again and goes north. With the paper's $R$ of 7.2 µm it should make two runs, with a
# right angle between them.

# %%
points = np.array([(0, 0), (1, 0), (0, 1), (8, 0), (9, 1), (8, 9)])
R = 7.2

kept = [0]
for frame, point in enumerate(points):
    if np.linalg.norm(point - points[kept[-1]]) > R:
        kept.append(frame)

vectors = np.diff(points[kept], axis=0)
lengths = np.linalg.norm(vectors, axis=1)
times = np.diff(kept)
cosines = np.sum(vectors[:-1] * vectors[1:], axis=1) / (lengths[:-1] * lengths[1:])  # Eq. 10
turns = np.arccos(cosines)
print(f"Frames kept: {kept}. Lengths: {lengths}. Times: {times}. Turns: {turns.round(3)}.")

# %% [markdown]
# The library agrees. It lists each run with the turn before it, so a track's first run has none.

# %%
runs = cm.coarse_grain(cm.Tracks.from_array([points], frame_interval=1), radius=R)
np.testing.assert_allclose(runs.length, lengths)
np.testing.assert_allclose(runs.time, times)
np.testing.assert_allclose(runs.turn[1:], turns)
runs.to_frame()

# %% [markdown]
# ## Two groups of cells
#
# A cell with no memory of its direction turns by $\pi/2 \approx 1.57$ on average. The paper calls a
# cell *more persistent* if its mean turn $\bar\theta$ is below 1.5, which is our parameter `split`,
# and *less persistent* otherwise. A cell that never makes two runs has no turn, and belongs to
# neither group.
#
# Unless you set `radius`, `cm.choose_radius` picks $R$ for these tracks by the paper's rule: runs
# of that size, drawn again at random, reproduce the TAMSD best. Nothing here rests on the details
# of that rule. The table shows how the sizes of the groups depend on it.

# %%
if radius is None:
    radius = run.cached(cm.choose_radius, study.long, study.max_lag, seed=seed).radius
groups = cm.split_by_turn(study.long, radius, split)

choices = {f"R = {radius:.3g} µm": radius, "the paper's R = 7.2 µm": 7.2, "single steps": 0}
sizes = {}
for name, choice in choices.items():
    parts = cm.split_by_turn(study.long, choice, split)
    sizes[name] = {group: len(cells) for group, cells in parts.items()}
pd.DataFrame(sizes)

# %% [markdown]
# ### Figure 10: the TAMSD of the two groups
#
# Compare the slopes of the two means, and their heights at the longest lag. The group that lies far
# higher dominates the mean over all cells in Fig. 2a.

# %%
names = ["more persistent", "less persistent"]
msds = {name: cm.tamsd(groups[name], study.max_lag) for name in names if len(groups[name])}
fits = {name: msd.fit(**resampling) for name, msd in msds.items()}

figure, (ax,) = cm.plots.panels(size=(5.4, 4))
cm.plots.tamsds(msds, ax, fits, single_tracks=True)
grouping = f"The groups are split at a mean turn of {split:g} rad, with R = {radius:.3g} µm."
caption = (
    f"Each cell's TAMSD (thin lines), with its group's mean and power law. {grouping} "
    f"The {len(groups['no turn'])} cells that make no turn are not shown."
)
run.save_figure(figure, "fig_10", cm.stack("group", msds), caption, study.name)

# %% [markdown]
# ### Figure 11: each group along each axis
#
# If the slab shapes the data, the $z$ curve of the more persistent cells bends away from $x$ and
# $y$ at long lags, as in our simulation. The $\alpha$ of the 3D TAMSD is then lower than the cells'
# own. A $z$ curve that is lower but parallel means something else: shorter steps along $z$ at every
# lag. The less persistent cells go nowhere far, so the slab should hardly affect them.

# %%
figure, pair = cm.plots.panels(1, 2, size=(3.7, 2.9), sharex=True, sharey=True)
numbers = []
for name, ax in zip(names, pair, strict=True):
    ax.set_title(f"{len(groups[name])} {name} cells")
    if name in msds:
        by_axis = {axis: cm.tamsd(groups[name], study.max_lag, axis) for axis in axes}
        cm.plots.tamsds(by_axis, ax)
        numbers.append(cm.stack("axis", by_axis).assign(group=name))
caption = f"The mean TAMSD along each axis, with its 95% band, in each group. {grouping}"
run.save_figure(figure, "fig_11", pd.concat(numbers), caption, study.name)

# %% [markdown]
# The two groups are bound to differ in $\alpha$, because a cell that turns back also spreads
# slowly. So the split describes the tracks, but it is no evidence of two types of cell. Exercise 1
# shows why.

# %% [markdown]
# ## What the paper found, and what we found
#
# The paper's column is about its progenitor cells, and ours is about the tracks of this run. With
# other cells, compare the conclusions, and do not expect the numbers to agree.

# %%
findings = {
    "Is β the same on every axis?": (
        ", ".join(f"{run.published(f'beta {axis}'):g} along {axis}" for axis in "xyz"),
        ", ".join(f"{each.beta:.2f} along {axis}" for axis, each in collapses.items()),
    ),
    "Do the cells spread more slowly along z?": (
        "Yes, which the authors put down to the thin slab.",
        answer(slower_in_z) if "z" in axes else slower_in_z,
    ),
}
for name in names:
    count = run.published(f"{name} cells")
    paper = f"{count:g} cells, with α = {run.published(f'alpha of {name} cells'):g}."
    ours = (
        f"{len(groups[name])} cells, with α = {fits[name].alpha:.2f}." if name in fits else "None."
    )
    findings[f"How do the {name} cells spread?"] = (paper, ours)
run.findings(findings)

# %% [markdown]
# These rows go into `reproduction.csv`, the project's record of every published number.

# %%
run.compare(
    {f"beta {axis}": collapses[axis].beta for axis in axes[1:]}
    | {f"{name} cells": len(groups[name]) for name in names}
    | {f"alpha of {name} cells": fit.alpha.value for name, fit in fits.items()}
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Simulate 500 identical Brownian cells for 60 frames, and split them by their mean turn with
# $R = 2$ µm. Fit $\alpha$ in each group. Have you discovered two kinds of cell?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# No. By chance some tracks turn less than others, and the same chance carries them further. We have
# sorted the tracks by their outcome, and then measured that outcome.

# %%
identical = cm.gaussian_walk(np.arange(1, 61), count=500, seed=seed)
parts = cm.split_by_turn(identical, radius=2)
for name in names:
    alpha = cm.tamsd(parts[name], max_lag=50).fit(**resampling).alpha
    print(f"{len(parts[name])} {name} cells: α = {alpha:.2f}")

# %% [markdown]
# ### Exercise 2
#
# Take cells that move straight along $x$ at 0.5 µm a frame, and are located with an error of 0.5 µm
# on each axis. Find their mean turn at $R = 0$, where every step is a run, and at larger $R$. Into
# which group would the single steps put them?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# An error in one position lengthens one step and shortens the next, so successive steps tend to
# point opposite ways. Single steps call these perfectly straight cells less persistent. Once $R$ is
# well above the error, the turns become small.

# %%
straight = np.arange(200)[:, None] * [0.5, 0, 0]
seen = cm.Tracks.from_array(straight + rng.normal(0, 0.5, (50, 200, 3)), frame_interval=1)
for choice in 0, 2, 7.2:
    turn = cm.coarse_grain(seen, choice).track_means("turn").mean()
    print(f"R = {choice} µm: the mean turn is {turn:.2f} rad.")

# %% [markdown]
# ### Exercise 3
#
# Return to the simulated cells in the slab. How deep must the slab be for their $\alpha$ along $z$
# to come within 0.1 of its value along $x$? Compare that depth with how far a free cell moves along
# $z$ during the movie.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# The bias fades only when the slab is several times deeper than a cell's typical journey, so that
# few cells are lost.

# %%
print(f"A free cell moves by about {positions[:, -1, 2].std():.0f} µm along z.")
for depth in 30, 60, 120, 240:
    z = positions[:, :, 2] + rng.uniform(0, depth, size=(len(positions), 1))
    cells = positions[np.all((z > 0) & (z < depth), axis=1)]
    gap = exponent(cells[:, :, 0]) - exponent(cells[:, :, 2])
    print(f"In a slab of {depth} µm, {len(cells)} cells remain, and α is {gap:.2f} lower along z.")

# %% [markdown]
# ## Read on
#
# Previous: [Are the displacements Gaussian, and do they scale?](02_displacement_laws.ipynb)
#
# Next: [Building the run-and-tumble model](04_run_and_tumble.ipynb)
