# %% [markdown]
# # 2. Are the displacements Gaussian, and do they scale?
#
# Many small independent steps add up to a Gaussian displacement, whose width grows as the square
# root of the lag. The paper finds neither that width nor that shape (§IV B 1 and 2). This notebook
# builds its three measurements: the exponent $\beta$ with which the width grows (Fig. 6), the shape
# $\gamma$ of the distribution (Fig. 7), and the non-Gaussianity parameter $G$ (Fig. 8).
#
# As in notebook 1, $\Delta$ is a lag, and $\delta x = x(t + \Delta) - x(t)$ is a cell's
# displacement along $x$ over that lag, starting at time $t$.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/progenitors/02_displacement_laws.*"`.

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
threshold = 0.1  # the excess of G over its baseline below which displacements count as Gaussian

# %%
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import gammaln

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study, when
from cellmotility.reproduce.run import Run

run = Run("progenitors/02_displacement_laws", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}
rng = np.random.default_rng(seed)

# %% [markdown]
# ## How fast does the distribution widen?
#
# If the distribution of $\delta x$ keeps its shape and only stretches as $\Delta^\beta$ (Eq. 3),
# then the rescaled displacement $\eta = \delta x / \Delta^\beta$ has the same distribution at every
# lag. In notebook 1 we found $\beta$ by eye. To let the computer find it, we need a number that
# says how far apart two distributions are.
#
# Take the samples of $\eta$ at two lags. Let $U(\eta)$ be the share of the first sample that lies
# at or below $\eta$, and $V(\eta)$ the same for the second. These are their *cumulative
# distribution functions*. The *Wasserstein distance* $l$ is the area between the two curves:
#
# $$l = \int_{-\infty}^{\infty} |U(\eta) - V(\eta)| \, d\eta. \tag{6}$$
#
# Both curves are staircases that rise at the samples' values, so the area is a sum of rectangles.
# It is also the mean distance that we would have to move the values of one sample to turn it into
# the other. So moving a sample by 3 should give a distance of 3.

# %%
sample = np.array([0.0, 1.0, 5.0])


def wasserstein(first, second):
    edges = np.sort(np.concatenate([first, second]))
    U = np.searchsorted(np.sort(first), edges[:-1], side="right") / len(first)
    V = np.searchsorted(np.sort(second), edges[:-1], side="right") / len(second)
    return np.sum(np.abs(U - V) * np.diff(edges))  # Eq. 6


print(f"l = {wasserstein(sample, sample + 3):g}")

# %% [markdown]
# Here are the two curves for the cells, at the shortest lag and the longest. Move the slider to
# make the shaded area as small as you can.

# %%
ends = [study.lags[0], study.lags[-1]]
lasting = study.tracks.select(min_duration=ends[1])
first_moves, _ = lasting.displacements(lasting.in_frames(ends[0]))
last_moves, _ = lasting.displacements(lasting.in_frames(ends[1]))
shares = np.linspace(0.005, 0.995, 199)


def draw_gap(ax, beta):
    first = first_moves[:, 0] / ends[0] ** beta
    last = last_moves[:, 0] / ends[1] ** beta
    first_curve = np.quantile(first, shares)
    last_curve = np.quantile(last, shares)
    ax.plot(first_curve, shares, label=f"U, at Δ = {ends[0]:.3g} min")
    ax.plot(last_curve, shares, label=f"V, at Δ = {ends[1]:.3g} min")
    ax.fill_betweenx(shares, first_curve, last_curve, color="0.85")
    reach = 2 * np.abs(first_curve).max()
    ax.set(xlim=(-reach, reach), xlabel="η", ylabel="share at or below η")
    ax.set_title(f"β = {beta:.2f}: the area is l = {wasserstein(first, last):.2f}")
    ax.legend(loc="upper left")


caption = "The cumulative distribution functions of η at two lags, and the area between them."
run.slider(draw_gap, {"β": np.arange(101) / 100}, caption, study.name, start=[0.5])

# %% [markdown]
# The paper uses all of its lags. For a trial value of $\beta$, it computes the distance between
# every pair of lags, and keeps the largest one. That is the worst mismatch at this $\beta$. It then
# chooses the $\beta$ whose worst mismatch is smallest.
#
# We make one change. The distance $l$ has the units of $\eta$, so it also falls when $\eta$ merely
# becomes small. If the lags are counted in seconds they are large numbers, and raising $\beta$
# shrinks every $\eta$, whether or not the curves agree any better. So we divide the worst mismatch
# by the typical size of $\eta$, which is the geometric mean over the lags of the mean $|\eta|$. The
# result does not depend on the unit of time.
#
# We try it on simulated Brownian motion, which is ordinary diffusion and should give $\beta$ near
# one half.

# %%
brownian = cm.gaussian_walk(np.arange(1, 101), count=20, seed=seed)
x = brownian.positions[:, 0].reshape(len(brownian), -1)  # one row per track
displacements = {lag: np.ravel(x[:, lag:] - x[:, :-lag]) for lag in (1, 2, 5, 10)}


def mismatch(beta):
    etas = [dx / lag**beta for lag, dx in displacements.items()]
    worst = max(wasserstein(first, second) for first, second in combinations(etas, 2))
    sizes = [np.mean(np.abs(eta)) for eta in etas]
    return worst / np.exp(np.mean(np.log(sizes)))


betas = np.linspace(0.3, 0.7, 41)
mismatches = [mismatch(beta) for beta in betas]
print(f"The mismatch is smallest at β = {betas[np.argmin(mismatches)]:.2f}.")

# %% [markdown]
# The library computes the same curve, on a finer grid of $\beta$. It adds a 95% interval by
# resampling whole tracks.

# %%
found = cm.curve_collapse(brownian, lags=[1, 2, 5, 10], **resampling)
np.testing.assert_allclose(np.interp(betas, found.betas, found.unit_free), mismatches)
found

# %% [markdown]
# ### Figure 6: choosing β
#
# Look for a sharp dip, which means that one $\beta$ is clearly better than its neighbours. Panel
# (a) is our form of the mismatch. Panel (b) is the paper's form in three units of time, and shows
# how a change of unit tilts the whole curve.

# %%
collapse = run.cached(cm.curve_collapse, study.tracks, study.lags, "x", **resampling)

figure, (a, b) = cm.plots.panels(1, 2, size=(3.7, 2.9))
cm.plots.collapse_scan(collapse, a).set_title("Unit-free")
units = {"hours": "1 h", "minutes": "1 min", "seconds": "1 s"}
cm.plots.collapse_scan(collapse, b, units).set_title("The paper's form")
caption = (
    "The largest Wasserstein distance between the distributions of η at any two lags, against β. "
    "A dot marks the dip. (a) Divided by the typical size of η. (b) Not divided, as in the paper, "
    "with the lags counted in three different units."
)
run.save_figure(figure, "fig_06", collapse.to_frame()[::10], caption, study.name)
collapse

# %% [markdown]
# Where the dip is sharp, a tilt hardly moves it. Where the collapse is poorer and the dip is
# shallow, the unit matters. A second set of T cells shows this.

# %%
if tracks_file is None:
    attracted = run.dataset("t_cells/positive_attraction")
    other = cm.curve_collapse(attracted.select(60 * attracted.frame_interval), study.lags)
    print(f"{attracted.name}\nUnit-free: β = {other.beta:.3f}")
    for name, unit in units.items():
        beta = other.paper_beta(unit)
        print(f"The paper's form, in {name}:", "no dip" if np.isnan(beta) else f"β = {beta:.3f}")

# %% [markdown]
# ## What shape does the distribution have?
#
# The paper fits a *generalised Gaussian*, whose probability density $f$ has a width $\sigma$ and a
# free shape $\gamma$:
#
# $$f(\delta x) = \frac{\gamma}{2\sigma\,\Gamma(1/\gamma)}
# \exp\left(-|\delta x/\sigma|^\gamma\right). \tag{7}$$
#
# $\Gamma$ is the gamma function, and the factor in front makes the total probability 1. The shape
# $\gamma = 2$ is a Gaussian, and $\gamma = 1$ is a Laplace distribution, which falls exponentially
# on both sides. The smaller $\gamma$ is, the heavier the tails are. The paper says the reverse, and
# prints $\sigma^2$ for the first $\sigma$; both are slips.
#
# We choose the $\gamma$ and $\sigma$ that make the data most probable, which is the method of
# *maximum likelihood*. Setting the derivative of the mean of $\log f$ with respect to $\sigma$ to
# zero gives $\sigma^\gamma = \gamma \operatorname{mean} |\delta x|^\gamma$. That leaves only
# $\gamma$ to search for. Here we fit steps that we drew from a Laplace distribution, so the answer
# should be near 1.

# %%
steps = rng.laplace(size=(20, 100, 2))  # (track, frame, axis)
dx = steps[:, 1:, 0].ravel()


def mean_log_density(gamma):
    sigma = (gamma * np.mean(np.abs(dx) ** gamma)) ** (1 / gamma)
    log_factor = np.log(gamma / (2 * sigma)) - gammaln(1 / gamma)
    return log_factor - np.mean(np.abs(dx / sigma) ** gamma)  # the log of Eq. 7


gamma = max(np.arange(0.5, 3, 0.01), key=mean_log_density)

walks = cm.Tracks.from_array(steps.cumsum(axis=1), frame_interval=1)
(law,) = cm.displacement_laws(walks, lags=[1]).laws
np.testing.assert_allclose(law.shape.value, gamma, atol=0.01)
print(f"γ = {gamma:.2f}")

# %% [markdown]
# ### Figure 7: the displacements at each lag
#
# Compare the dots with the dashed Gaussian, both at the peak and far out in the tails. A low
# $\gamma$ can come from either: at long lags it may owe more to a spike of cells that hardly moved
# than to the tails. Then read $\gamma$ from one panel to the next. If the cells were alike and
# their steps independent, the central limit theorem would push it towards 2 as the lag grows.

# %%
laws = run.cached(cm.displacement_laws, study.tracks, study.lags, "x", **resampling)

figure, axes = cm.plots.wrapped(len(laws.laws), columns=3, size=(2.8, 2.3))
laws.plot(axes)
caption = (
    "The x displacements of all cells at each lag Δ, with the generalised Gaussian and the "
    "Gaussian of greatest likelihood. The shape γ is 2 for a Gaussian, and less for heavier tails."
)
run.save_figure(figure, "fig_07", laws.histograms(), caption, study.name)
for law in laws.laws:
    print(law.non_gaussian.sentence)

# %% [markdown]
# ## When do the displacements become Gaussian?
#
# A second measure of shape needs no fit. Let $\mathbf r(t)$ be a cell's position in $d$ dimensions.
# Its TAMSD $\overline{\delta^2}$ is the time average of the squared displacement, and
# $\overline{\delta^4}$ is the same for the fourth power:
#
# $$\overline{\delta^4}(\Delta) = \operatorname{mean}_t |\mathbf r(t+\Delta) - \mathbf r(t)|^4.
# \tag{9}$$
#
# For Gaussian displacements that are alike on every axis, $\overline{\delta^4}$ is $(d+2)/d$ times
# the square of $\overline{\delta^2}$. So the *non-Gaussianity parameter*
#
# $$G(\Delta) = \frac{d}{d+2}\,
# \frac{\overline{\delta^4}(\Delta)}{\overline{\delta^2}(\Delta)^2} - 1 \tag{8}$$
#
# is 0 for a Gaussian, and positive for heavier tails. The paper does not say whether it takes $G$
# for each track and then averages, or pools the displacements of all tracks first. We give both,
# and call them the *per-track* and the *pooled* $G$. Here they are for simulated Brownian tracks of
# 100 steps.

# %%
d = 3
brownian = cm.gaussian_walk(np.arange(1, 101), count=500, dims=d, seed=seed)
positions = brownian.positions.reshape(len(brownian), -1, d)  # (track, frame, axis)

plain = {}
for lag in 1, 10, 50:
    squares = np.sum((positions[:, lag:] - positions[:, :-lag]) ** 2, axis=2)
    each = d / (d + 2) * np.mean(squares**2, axis=1) / np.mean(squares, axis=1) ** 2 - 1
    pooled = d / (d + 2) * np.mean(squares**2) / np.mean(squares) ** 2 - 1
    plain[lag] = {"per track": each.mean(), "pooled": pooled}
plain = pd.DataFrame(plain).T.rename_axis("lag")

library = cm.non_gaussianity(brownian, max_lag=50).to_frame().set_index("lag")
np.testing.assert_allclose(library.loc[plain.index, ["mean", "pooled"]], plain)
plain.round(2)

# %% [markdown]
# These tracks are exactly Gaussian, yet their per-track $G$ falls well below 0 at the long lag. A
# short track holds few independent long displacements, so it seldom shows its own rare ones. Real
# tracks have a second bias, since spreading unequally along the axes raises $G$.
#
# So 0 is the wrong level to compare with. The library gives each track a *Gaussian twin*, which is
# a simulated Gaussian track with the same frames, speed, persistence and unequal axes. The twins'
# per-track $G$ is the *baseline*. We define the *crossover to Gaussian* as the lag from which the
# per-track $G$ stays less than `threshold` above its baseline. The cells' mean velocity is taken
# out first, because drift also changes $G$.
#
# ### Figure 8: the non-Gaussianity parameter
#
# In panel (a), watch the per-track curve approach its baseline, and see whether the pooled curve
# follows it down. Panel (b) shows the gap between the per-track curve and its baseline, and marks
# the crossover. The flatter that curve is at the threshold, the less certain the crossover is.

# %%
g = run.cached(cm.non_gaussianity, cm.about_common_motion(study.long), study.max_lag, **resampling)
crossover = cm.gaussian_crossover(g, threshold)

figure, (a, b) = cm.plots.panels(1, 2, size=(3.9, 3.1))
g.plot(a, threshold=threshold)
crossover.plot(b, color="C0")
caption = (
    "(a) The non-Gaussianity parameter G of the long tracks: pooled, and averaged per track with "
    "its 95% band. The baseline is the per-track G of their simulated Gaussian twins. (b) How far "
    "the per-track G lies above that baseline, and the crossover to Gaussian."
)
run.save_figure(figure, "fig_08", g.to_frame(), caption, study.name)
crossover

# %% [markdown]
# The two forms answer different questions. The per-track $G$ lies above its baseline when a cell
# changes its pace over time, and that fades once a lag covers many such changes. The pooled $G$ is
# also raised when cells differ from each other, and that part does not fade. This would explain how
# the paper's $G$ can fall to 0 while its $\gamma$, which is pooled, stays low.
#
# A track cannot show a change of pace that is slower than the track is long. So longer tracks of
# the same cells may give a later crossover.

# %% [markdown]
# ## What the paper found, and what we found
#
# The paper's column is about its progenitor cells, and ours is about the tracks of this run. With
# other cells, compare the conclusions, and do not expect the numbers to agree.

# %%
verdicts = [law.non_gaussian.verdict for law in laws.laws]
shapes = laws.to_frame()["shape"]
findings = {
    "How fast does the distribution widen?": (
        f"β = {run.published('beta x'):g} along x, where diffusion has 0.5.",
        f"β = {collapse.estimate:.3f} along x.",
    ),
    "Do the displacements differ from a Gaussian?": (
        "Yes: γ is below 1 at all six lags.",
        f"The verdict is yes at {verdicts.count('yes')} of {len(verdicts)} lags. "
        f"γ lies between {shapes.min():.2f} and {shapes.max():.2f}.",
    ),
    "When does the per-track G become that of a Gaussian?": (
        f"At about 10 frames, which is {run.published('crossover to Gaussian (min)'):g} min.",
        when(crossover, study),
    ),
}
run.findings(findings)

# %% [markdown]
# These rows go into `reproduction.csv`, the project's record of every published number.

# %%
run.compare({"beta x": collapse.beta, "crossover to Gaussian (min)": crossover.time.value})

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Notebook 1 argued that $\alpha = 2\beta$ if Eq. 3 holds, where $\alpha$ is the exponent of the
# TAMSD. Check that on a simulated walk with $\alpha = 1.4$. Then see how closely the cells obey it.
# Use the long tracks and the same range of lags for both exponents.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# The simulated walk scales exactly, so only chance separates its two numbers. For the cells they
# may differ more, since the TAMSD gives most weight to the largest displacements, and the
# distribution need not keep exactly one shape.

# %%
walks = cm.gaussian_walk(np.arange(1, 101) ** 1.4, count=200, seed=seed)
cases = {"Simulated": (walks, [1, 2, 5, 10, 20]), "The cells": (study.long, study.lags)}
for name, (tracks, lags) in cases.items():
    alpha = cm.tamsd(tracks, max_lag=lags[-1], axis="x").alpha
    print(f"{name}: α = {alpha:.2f} and 2β = {2 * cm.curve_collapse(tracks, lags).beta:.2f}")

# %% [markdown]
# ### Exercise 2
#
# Make a population of Brownian cells in which every second cell takes steps three times as long as
# the others. Each cell is exactly Gaussian. Work out the pooled $G$ by hand, and then measure it,
# along with the per-track $G$ and $\gamma$. Do they change with the lag?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# If a cell has the TAMSD $c\Delta$, the pooled $G$ is
# $\operatorname{mean}(c^2) / \operatorname{mean}(c)^2 - 1$ at every lag. With $c = 1$ and $c = 9$,
# that is $41/25 - 1 = 0.64$. The per-track $G$ does not see a cell's overall scale, so it stays at
# its baseline. The shape $\gamma$ is fitted to pooled displacements, so it stays well below 2.

# %%
alike = cm.gaussian_walk(np.arange(1, 101), count=400, seed=seed)
factors = np.resize([1, 3], (len(alike), 1, 1))
mixed = cm.Tracks.from_array(factors * alike.positions.reshape(len(alike), -1, 3), frame_interval=1)

table = cm.non_gaussianity(mixed, max_lag=10).to_frame().set_index("lag").loc[[1, 10]]
table["γ"] = [law.shape.value for law in cm.displacement_laws(mixed, lags=[1, 10]).laws]
table[["pooled", "mean", "baseline", "γ"]].rename(columns={"mean": "per track"}).round(2)

# %% [markdown]
# ### Exercise 3
#
# Now make all the cells alike, but let each one switch between short steps and three times longer
# ones every 5 frames. Predict what the two forms of $G$ do as the lag grows, and find the crossover
# to Gaussian.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# At the first lag a step is either short or long, so both forms are near the 0.64 of Exercise 2. A
# lag of 10 frames always covers five steps of each kind, so its displacement is Gaussian. This time
# both forms decay.

# %%
step_sizes = np.resize(np.repeat([1, 3], 5), 100)
switching = cm.autoregressive_walk(0, step_sizes, count=200, seed=seed)  # 0 is its persistence
found = cm.non_gaussianity(switching, max_lag=10)

print(f"The crossover is at {cm.gaussian_crossover(found).time.value:g} frames.")
table = found.to_frame().set_index("lag").loc[[1, 5, 10]]
table[["pooled", "mean", "baseline"]].rename(columns={"mean": "per track"}).round(2)

# %% [markdown]
# ## Read on
#
# Previous: [Do the cells spread faster than diffusion?](01_tamsd.ipynb)
#
# Next: [Is z different, and are there two kinds of cell?](03_confinement.ipynb)
