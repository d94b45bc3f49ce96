# %% [markdown]
# # 1. Do the cells spread faster than diffusion?
#
# Partridge et al. (2022) filmed blood progenitor cells in the bone marrow of living mice, and found
# that they spread faster than a random walk does. This notebook covers their §II A. It explains
# what a random walk would do, builds the statistic that measures spreading, and draws Figs. 1b and
# 2.
#
# The authors' tracks are not among this project's data. These six notebooks apply every method of
# the paper to measured 3D tracks of T cells (Galeano Niño et al. 2020), so the paper's own numbers
# stay **not checked**. The remarks on what the figures show are about the T cells, and every
# verdict is computed from the tracks in use. To run on the authors' tracks, or on yours, set
# `tracks_file` and `frame_interval` below, and `pixel_size` unless the file states its unit.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/progenitors/01_tamsd.*"`.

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

# %% [markdown]
# ## The tracks
#
# A *track* is the list of one cell's positions, with one position in each frame of a movie. A *lag*
# is the time between two of those positions, and a *displacement* is the vector from the earlier
# one to the later.
#
# The paper took a frame every 3 minutes, and we carry its settings over in frames. `study.tracks`
# holds all the tracks, and `study.long` those that span 60 frames or more. `study.max_lag` is 50
# frames, and `study.lags` are the paper's six lags from 1 to 40 frames. If hardly any track is that
# long, all of these shrink in proportion.

# %%
import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.reproduce.progenitors import answer, load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/01_tamsd", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}
rng = np.random.default_rng(seed)
study

# %% [markdown]
# ### Figure 1b: one cell, and all of them
#
# In panel (a) the dots are one frame apart, so they crowd together where the cell lingers and
# spread out where it travels. In panel (b), compare the few tracks that go far with the many that
# stay near their start. The paper's Fig. 1a is a micrograph, which tracks cannot redraw.

# %%
figure, (a, b) = cm.plots.panels(1, 2, size=(4.2, 3.6))
cm.plots.path(study.example, a, in_3d=True).set_title("One track")
study.long.plot(b).set_title("Long tracks, from one origin")
caption = (
    "(a) One cell's track, as in the paper's Fig. 1b. (b) The long tracks seen from above, each "
    "moved to start at the origin. A dot marks where each one ends."
)
run.save_figure(figure, "fig_01", study.to_frame(), caption, study.name)

# %% [markdown]
# ## What a random walk would do
#
# Let $\mathbf r(t)$ be the position at time $t$ of a cell that starts at the origin, and let
# $\langle\,\cdot\,\rangle$ be an average over many cells. The *mean square displacement* measures
# how far they have spread. It often grows as a power of time:
#
# $$\langle |\mathbf r(t)|^2 \rangle \propto t^\alpha. \tag{1}$$
#
# To see which exponent $\alpha$ to expect, write the position after $n$ steps as the sum of the
# steps $\mathbf s_1, \dots, \mathbf s_n$:
#
# $$\mathbf r = \sum_{k=1}^{n} \mathbf s_k,
# \qquad\text{so}\qquad
# \langle |\mathbf r|^2 \rangle = \sum_{k} \langle |\mathbf s_k|^2 \rangle
# + \sum_{j \ne k} \langle \mathbf s_j \cdot \mathbf s_k \rangle. \tag{2}$$
#
# Suppose that the steps are independent and have no preferred direction. Then every term of the
# last sum is zero. Suppose also that each step has the same finite mean square. Then the first sum
# is $n$ times that, and $\alpha = 1$. This is ordinary, or *Fickian*, diffusion.
#
# Under the same two assumptions, the *central limit theorem* says that each coordinate of
# $\mathbf r$ becomes Gaussian as $n$ grows, whatever a single step looks like. We can watch both
# things happen. The walkers below take steps of exactly 1 µm in random directions. The *kurtosis*
# of their coordinate $x$ is $\langle x^4 \rangle / \langle x^2 \rangle^2$, which is 3 for a
# Gaussian.

# %%
angles = rng.uniform(0, 2 * np.pi, size=(10_000, 100))  # one row per walker
x = np.cos(angles).cumsum(axis=1)  # Eq. 2
y = np.sin(angles).cumsum(axis=1)

mean_square = np.mean(x**2 + y**2, axis=0)
kurtosis = np.mean((x**2) ** 2, axis=0) / np.mean(x**2, axis=0) ** 2
for n in 1, 3, 10, 100:
    print(f"n = {n:3}: mean square {mean_square[n - 1]:5.1f} µm², kurtosis {kurtosis[n - 1]:.1f}")

# %% [markdown]
# The mean square follows $n$, and the kurtosis approaches 3. So cells with $\alpha > 1$, which are
# called *super-diffusive*, must break one of the assumptions.
#
# - **Their steps may be correlated.** If a cell tends to keep its direction, the terms
#   $\langle \mathbf s_j \cdot \mathbf s_k \rangle$ are positive. A cell that never turns has
#   $\alpha = 2$.
# - **Their steps may have no finite mean square.** Rare, very long flights then dominate the sum.
#   This is called a *Lévy walk*.
#
# The whole distribution of positions gives a second view. Let $\operatorname{Prob}(x, t)$ be the
# probability density of the coordinate $x$ at time $t$. If it keeps one shape $F$, and only
# stretches as $t^\beta$, then
#
# $$\operatorname{Prob}(x, t) = t^{-\beta} F\!\left(\frac{x}{t^\beta}\right). \tag{3}$$
#
# The factor $t^{-\beta}$ keeps the total probability at 1. For diffusion, $F$ is a Gaussian and
# $\beta = 1/2$. If Eq. 3 holds exactly, the mean square grows as $t^{2\beta}$, so
# $\alpha = 2\beta$.
#
# ## The time-averaged mean square displacement
#
# An experiment has too few cells for Eq. 1 to be measured from their starting points alone. So we
# use every frame of a track as a starting point. For cell $i$ and a lag $\Delta$, the
# *time-averaged mean square displacement*, or TAMSD, is
#
# $$\overline{\delta_i^2}(\Delta) = \operatorname{mean}_t
# |\mathbf r_i(t+\Delta) - \mathbf r_i(t)|^2. \tag{4}$$
#
# The mean runs over all times $t$ at which both positions were seen. We then average over the $N$
# tracks, and each counts once however long it is:
#
# $$\langle\overline{\delta^2}\rangle(\Delta)
# = \frac1N \sum_{i=1}^N \overline{\delta_i^2}(\Delta).
# \tag{5}$$
#
# A power law is a straight line on log axes, so $\alpha$ is the slope of the least-squares line
# through $\log \langle\overline{\delta^2}\rangle$ against $\log \Delta$.
#
# Here are two tiny tracks, with one frame a minute. The first cell moves straight at 1 µm a frame,
# so its TAMSD should be $\Delta^2$. The microscope missed it in one frame, which we mark with NaN.
# The second cell shuttles between two places.

# %%
straight = np.array([(0, 0), (1, 0), (np.nan, np.nan), (3, 0), (4, 0)])
shuttle = np.array([(0, 0), (0, 1), (0, 0), (0, 1), (0, 0)])
lags = np.array([1, 2, 3])


def plain_tamsd(positions, lag):
    displacements = positions[lag:] - positions[:-lag]
    squares = np.sum(displacements**2, axis=1)
    return np.nanmean(squares)  # Eq. 4, without the pairs that lack a point


per_track = np.array([[plain_tamsd(track, lag) for lag in lags] for track in (straight, shuttle)])
mean = per_track.mean(axis=0)  # Eq. 5
alpha, intercept = np.polyfit(np.log(lags), np.log(mean), deg=1)
print(f"Straight: {per_track[0]}. Shuttle: {per_track[1]}. Mean: {mean}, with α = {alpha:.3f}.")

# %% [markdown]
# The library takes a table with one row per point, in which a missed frame simply has no row. It
# gives the same numbers.

# %%
table = pd.DataFrame(np.vstack([straight, shuttle]), columns=["x", "y"])
table["track"] = np.repeat(["a", "b"], 5)
table["frame"] = np.tile(range(5), 2)
tiny = cm.tamsd(cm.Tracks.from_frame(table.dropna(), frame_interval=1), max_lag=3)

np.testing.assert_allclose(tiny.per_track, per_track, atol=1e-9)
np.testing.assert_allclose(tiny.alpha, alpha)

# %% [markdown]
# ### How certain is α?
#
# The points of a TAMSD come from the same displacements, so their errors are not independent, and
# the usual formula for the error of a fitted slope gives far too little. Different cells are much
# closer to independent. So we use the *bootstrap*: draw $N$ tracks from our $N$ with replacement,
# fit $\alpha$ again, and repeat. The spread of those fits gives a 95% interval, which the library
# widens a little because a small sample understates its own spread.
#
# Before we trust the method, we try it on simulated walks whose exponent we set ourselves.
# `cm.gaussian_walk` takes the mean square displacement that its tracks should have at each lag.

# %%
for truth in 0.7, 1.0, 1.4:
    walks = cm.gaussian_walk(np.arange(1, 101) ** truth, count=300, seed=seed)
    print(f"α = {truth}: found", cm.tamsd(walks, max_lag=25).fit(**resampling).alpha)

# %% [markdown]
# ## Finding β by eye
#
# To test Eq. 3, take the displacements $\delta x = x(t + \Delta) - x(t)$ of all the cells at one
# lag, and rescale them to $\eta = \delta x / \Delta^\beta$. With the right $\beta$, the histograms
# of $\eta$ at all the lags fall on one curve. This is called a *curve collapse*.
#
# The picture starts at diffusion's $\beta = 1/2$, where the long lags are too wide. Move the slider
# until the histograms lie on top of each other. `cm.curve_collapse` makes the same search, and
# keeps the $\beta$ at which they lie closest.

# %%
collapse = cm.curve_collapse(study.tracks, study.lags, "x")


def draw_collapse(ax, beta):
    collapse.plot(ax, beta=beta)


caption = "The histograms of the cells' rescaled x displacements, at the β of the slider."
run.slider(draw_collapse, {"β": np.arange(101) / 100}, caption, study.name, start=[0.5])

# %% [markdown]
# ## The cells
#
# ### Figure 2: the TAMSD and the curve collapse
#
# In panel (a), compare the slope of the black mean with the dotted line, which has the slope of
# diffusion. Then look at how widely the single tracks scatter round their mean. The wider that band
# is, the more the cells differ from each other, and the paper builds its model on those
# differences.
#
# In panel (b) the vertical axis is logarithmic, so a Gaussian would be an upside-down parabola. A
# sharp peak with straight or flaring sides means that both very small and very large displacements
# are more common than in a Gaussian. Check also how far out the collapse holds. For the T cells it
# is good in the middle, but the shortest lags have the longest tails, so Eq. 3 is only an
# approximation.

# %%
msd = cm.tamsd(study.long, study.max_lag)
fit = msd.fit(**resampling)

figure, (a, b) = cm.plots.panels(1, 2, size=(3.9, 3.1))
msd.plot(a, fit=fit)
collapse.plot(b)
numbers = pd.concat([msd.to_frame().assign(panel="a"), collapse.histograms().assign(panel="b")])
caption = (
    "(a) Each long track's TAMSD, their mean, and the fitted power law. The dotted line has the "
    "slope of diffusion. (b) The distribution of the rescaled x displacements at each lag, for "
    f"the best exponent, β = {collapse.beta:.2f}."
)
run.save_figure(figure, "fig_02", numbers, caption, study.name)

# %% [markdown]
# Every claim in these notebooks gets one of three verdicts. "Yes" means that the whole interval
# shows the effect, and "no" that it lies within a stated margin of no effect. Anything else is
# "undecided". The manual's page on error rates says how often each verdict is wrong.

# %%
fit.super_diffusive

# %% [markdown]
# $\alpha$ summarises a range of lags, and is not a constant of the cells. If the curve bends,
# another range gives another value, so always quote the range with it. An exponent that falls
# towards 1 at longer lags is what the paper means by *transient* super-diffusion.

# %%
middle = study.max_lag / 2
early = msd.fit(max_lag=middle, **resampling).alpha
late = msd.fit(min_lag=middle, **resampling).alpha
print(f"First half of the lags:  α = {early:.3f}")
print(f"Second half of the lags: α = {late:.3f}")

# %% [markdown]
# ## What the paper found, and what we found
#
# The paper's column is about its progenitor cells, and ours is about the tracks of this run. With
# other cells, compare the conclusions, and do not expect the numbers to agree.

# %%
findings = {
    "Do the cells spread faster than diffusion?": (
        f"Yes: α = {run.published('alpha'):g}, at lags of up to 150 min.",
        answer(fit.super_diffusive),
    ),
    "Does the distribution of displacements widen faster than diffusion's β = 0.5?": (
        f"Yes: β = {run.published('beta x'):g} along x.",
        f"β = {collapse.beta:.2f} along x.",
    ),
    "Does α fall at longer lags?": (
        "The authors expect so, and call the super-diffusion transient.",
        f"α is {early:.2f} over the first half of the lags, and {late:.2f} over the second.",
    ),
}
run.findings(findings)

# %% [markdown]
# These rows go into `reproduction.csv`, the project's record of every published number.

# %%
run.compare({"alpha": fit.alpha.value})

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# A microscope locates a cell with some error. Add independent Gaussian noise, with a standard
# deviation of $\sigma = 0.5$ µm on each axis, to every position of a simulated walk with
# $\alpha = 1.4$. By how much should the TAMSD rise in three dimensions? What happens to the fitted
# $\alpha$?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# A displacement has two ends and three axes, so its mean square gains $6\sigma^2$ at every lag.
# That lifts the first lags most on log axes, and so lowers $\alpha$.

# %%
sigma = 0.5
clean = cm.gaussian_walk(np.arange(1, 101) ** 1.4, count=300, seed=seed)
positions = clean.positions.reshape(len(clean), -1, 3)
noisy = cm.Tracks.from_array(positions + rng.normal(0, sigma, positions.shape), frame_interval=1)

before = cm.tamsd(clean, max_lag=25)
after = cm.tamsd(noisy, max_lag=25)
print(f"The first lag gains {after.mean[0] - before.mean[0]:.2f} µm², and 6σ² = {6 * sigma**2}.")
print(f"α falls from {before.alpha:.2f} to {after.alpha:.2f}.")

# %% [markdown]
# ### Exercise 2
#
# Simulate ordinary diffusion, and let the microscope's stage drift along $x$ at 0.3 µm/min. Do the
# cells look super-diffusive? Which assumption of the central limit argument has failed? Then remove
# the drift with `cm.about_common_motion`, which subtracts the cells' mean velocity.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# The steps now have a preferred direction, so the products of different steps no longer average to
# zero. A drift at the speed $u$ adds $(u\Delta)^2$ to the TAMSD.

# %%
brownian = cm.gaussian_walk(np.arange(1, 101), count=300, seed=seed)
table = brownian.to_frame()
table["x"] += 0.3 * table.t
drifting = cm.Tracks.from_frame(table, frame_interval=1)

for name, tracks in ("With drift", drifting), ("Without", cm.about_common_motion(drifting)):
    print(f"{name}:", cm.tamsd(tracks, max_lag=25).fit(**resampling).super_diffusive.sentence)

# %% [markdown]
# ### Exercise 3
#
# Can differences between cells cause super-diffusion on their own? Multiply each of many diffusing
# tracks by its own random factor, so that some cells are much faster than others. Predict $\alpha$
# from Eq. 5, and then measure it.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# Each cell's TAMSD is its own constant times $\Delta$, so their mean is also a constant times
# $\Delta$. The single tracks scatter more widely, but $\alpha$ stays near 1.

# %%
brownian = cm.gaussian_walk(np.arange(1, 101), count=1000, seed=seed)
positions = brownian.positions.reshape(len(brownian), -1, 3)
factors = rng.lognormal(0, 0.5, size=(len(brownian), 1, 1))
unequal = cm.Tracks.from_array(factors * positions, frame_interval=1)
print("α =", cm.tamsd(unequal, max_lag=25).fit(**resampling).alpha)

# %% [markdown]
# ## Read on
#
# Previous: [The whole track](../electrotaxis/09_whole_track.ipynb)
#
# Next: [Are the displacements Gaussian, and do they scale?](02_displacement_laws.ipynb)
