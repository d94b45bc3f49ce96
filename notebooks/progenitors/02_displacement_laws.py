# %% [markdown]
# # 2. Are the displacements Gaussian, and do they scale?
#
# Many small independent steps add up to a Gaussian whose width grows as $\Delta^{1/2}$. The paper
# finds neither that width nor that shape (§IV B 1 and 2; Figs. 6 to 8).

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
import numpy as np

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/02_displacement_laws", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}

# %% [markdown]
# ## Curve collapse
#
# If the law of $\delta x$ only stretches with the lag (Eq. 3), then
# $\eta = \delta x / \Delta^\beta$ has one law at every lag. Two laws with distribution functions
# $U$ and $V$ lie the Wasserstein distance apart (Eq. 6),
#
# $$l = \int |U(\eta) - V(\eta)| \, d\eta,$$
#
# and $\beta$ is the value that makes the greatest distance between two lags least. Simulated
# Brownian motion should give one half.

# %%
brownian = cm.gaussian_walk(np.arange(1, 101), count=100, seed=seed)
run.cached(cm.curve_collapse, brownian, [1, 2, 5, 10], **resampling)

# %% [markdown]
# There is a catch. $l$ has the units of $\eta$, so a $\beta$ that merely makes $\eta$ small is
# rewarded, and which $\beta$ does that depends on the unit of time. We divide $l$ by the typical
# size of $\eta$. The figure shows both forms.

# %%
collapse = run.cached(cm.curve_collapse, study.tracks, study.lags, "x", **resampling)

figure, (a, b) = cm.plots.panels(1, 2, size=(3.7, 2.9))
cm.plots.collapse_scan(collapse, a).set_title("Unit-free")
units = {"hours": "1 h", "minutes": "1 min", "seconds": "1 s"}
cm.plots.collapse_scan(collapse, b, units).set_title("The paper's form")
caption = "The greatest Wasserstein distance between two lags' laws of η, against β."
run.save_figure(figure, "fig_06", collapse.to_frame()[::10], caption, study.name)
collapse

# %% [markdown]
# Where the dip is sharp, as it is for a good collapse, the unit hardly moves it. Where it is
# shallow, the paper's form can move far or lose its minimum (`nan`). Try the second set of T cells:

# %%
if tracks_file is None:
    attracted = run.dataset("t_cells/positive_attraction")
    other = cm.curve_collapse(attracted.select(60 * attracted.frame_interval), study.lags)
    print({name: other.paper_beta(unit) for name, unit in units.items()}, "unit-free:", other.beta)

# %% [markdown]
# ## The shape of the law
#
# A generalised Gaussian (Eq. 7, whose printed $\sigma^2$ should be $\sigma$) has a free shape:
#
# $$f(\delta x) = \frac{\gamma}{2\sigma\,\Gamma(1/\gamma)}
# \exp\left(-|\delta x/\sigma|^\gamma\right).$$
#
# $\gamma = 2$ is a Gaussian and $\gamma = 1$ a Laplace law: the smaller $\gamma$, the heavier the
# tails. Brownian motion should give 2.

# %%
cm.displacement_laws(brownian, [1, 10], **resampling)

# %%
laws = run.cached(cm.displacement_laws, study.tracks, study.lags, "x", **resampling)

figure, axes = cm.plots.wrapped(len(laws.laws), columns=3, size=(2.8, 2.3))
laws.plot(axes)
caption = "x displacements at each lag, with the best generalised Gaussian and the best Gaussian."
run.save_figure(figure, "fig_07", laws.histograms(), caption, study.name)
for law in laws.laws:
    print(law.non_gaussian.sentence)

# %% [markdown]
# ## The non-Gaussianity parameter
#
# $G$ compares the fourth moment of displacements with a Gaussian's, in $d$ dimensions (Eqs. 8, 9):
#
# $$G(\Delta) = \frac{d}{d+2}
# \frac{\overline{\delta^4}(\Delta)}{\overline{\delta^2}(\Delta)^2} - 1.$$
#
# The paper does not say whether it takes $G$ for each track and averages, or pools all tracks. We
# give both. The formula gives 0 for a Gaussian only if the track is very long and spreads alike on
# every axis. A short track seldom shows its own rare steps, which lowers its $G$, and unequal axes
# raise it. So each track gets a *Gaussian twin*: a simulated Gaussian track with the same frames,
# speed, persistence and axes. The twins' mean $G$ is the *baseline*.
#
# We define the crossover to Gaussian as the lag from which the per-track $G$ stays less than
# `threshold` above its baseline. The cells' mean velocity is taken out first.

# %%
g = cm.non_gaussianity(cm.about_common_motion(study.long), study.max_lag, **resampling)
crossover = cm.gaussian_crossover(g, threshold)

figure, (ax,) = cm.plots.panels(size=(4.8, 3.2))
g.plot(ax, threshold=threshold)
caption = "G of the long tracks, beside the per-track G of their Gaussian twins."
run.save_figure(figure, "fig_08", g.to_frame(), caption, study.name)
crossover

# %%
run.compare({"beta x": collapse.beta, "crossover to Gaussian (min)": crossover.time.value})

# %% [markdown]
# ## What it means
#
# The two forms of $G$ answer different questions. The per-track form is above its baseline when a
# cell changes its pace over time. The pooled form is also raised when cells differ from each other,
# and that part does not fade with the lag. This is how $G$ can fall to 0 in the paper while its
# pooled $\gamma$ stays low. A track cannot show a change of pace that is slower than the track is
# long, so longer tracks of the same cells may give a later crossover. Here is $G$ at ours:

# %%
at_crossover = g.to_frame().query("lag >= @crossover.time.value")
at_crossover[["lag", "mean", "baseline", "pooled"]].head(1)

# %% [markdown]
# Previous: [Do the cells spread faster than diffusion?](01_tamsd.ipynb)
#
# Next: [Is z different, and are there two kinds of cell?](03_confinement.ipynb)
