# %% [markdown]
# # 1. Do the cells spread faster than diffusion?
#
# Partridge et al. (2022) followed blood progenitor cells in the bone marrow of mice, and found that
# they spread faster than a random walk. This notebook covers the first half of their §II A, with
# Figs. 1b and 2.
#
# The authors' tracks are not among this project's data. These six notebooks apply every method of
# the paper to measured 3D tracks of T cells (Galeano Niño et al. 2020), with the paper's settings
# carried over in frames. So the paper's own numbers stay **not checked**. To run on the authors'
# tracks, or on yours, set `tracks_file` and `frame_interval`.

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

# %%
import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/01_tamsd", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}
study

# %% [markdown]
# ## One cell, and all of them

# %%
figure, (a, b) = cm.plots.panels(1, 2, size=(4.2, 3.6))
cm.plots.path(study.example, a, in_3d=True).set_title("One track")
study.long.plot(b).set_title("Long tracks, from one origin")
caption = "(a) One cell's track (the paper's panel b). (b) The long tracks, from a common origin."
run.save_figure(figure, "fig_01", study.to_frame(), caption, study.name)

# %% [markdown]
# ## The time-averaged mean square displacement
#
# Diffusion spreads cells so that their mean square displacement grows as $\Delta^\alpha$ with
# $\alpha = 1$ (Eq. 1). Straight motion has $\alpha = 2$, and anything between is super-diffusion.
# Tracks are few, so each is used from every starting time (Eq. 4), and then the $N$ tracks are
# averaged (Eq. 5):
#
# $$\overline{\delta_i^2}(\Delta) = \operatorname{mean}_t
# |\mathbf r_i(t+\Delta) - \mathbf r_i(t)|^2,
# \qquad \langle\overline{\delta^2}\rangle = \frac1N \sum_i \overline{\delta_i^2}.$$
#
# Take a cell that moves 1 µm a frame in a straight line, and is lost in frame 2. Its TAMSD is
# $\Delta^2$. The gap removes some pairs of points, and is never mistaken for one frame.

# %%
table = pd.DataFrame({"track": 1, "frame": [0, 1, 3, 4], "x": [0, 1, 3, 4], "y": 0})
cm.tamsd(cm.Tracks.from_frame(table, frame_interval=1), max_lag=5).to_frame()

# %% [markdown]
# $\alpha$ is the slope of a least-squares line on log axes. Its interval comes from resampling
# whole tracks. Before trusting it, try it on simulated walks whose exponent we set.

# %%
for truth in 0.7, 1.0, 1.4:
    walks = cm.gaussian_walk(np.arange(1, 101) ** truth, count=300, seed=seed)
    print(f"α = {truth}: found", cm.tamsd(walks, max_lag=25).fit(**resampling).alpha)

# %% [markdown]
# ## The cells
#
# Panel (b) is a second view of the same question: if displacements grow as $\Delta^\beta$, their
# laws at different lags fall on one curve once divided by it. The next notebook finds $\beta$.

# %%
msd = cm.tamsd(study.long, study.max_lag)
fit = msd.fit(**resampling)
collapse = cm.curve_collapse(study.tracks, study.lags, "x")

figure, (a, b) = cm.plots.panels(1, 2, size=(3.9, 3.1))
msd.plot(a, fit=fit)
collapse.plot(b)
numbers = pd.concat([msd.to_frame().assign(panel="a"), collapse.histograms().assign(panel="b")])
caption = (
    "(a) Each long track's TAMSD, their mean and the fitted power law, beside the slope of "
    "diffusion. (b) The distributions of rescaled x displacements."
)
run.save_figure(figure, "fig_02", numbers, caption, study.name)
fit

# %% [markdown]
# Every claim in these notebooks gets one of three verdicts. "Yes" means that the whole interval
# shows the effect, and "no" that it lies within a stated margin of no effect. Anything else is
# "undecided". The manual's page on error rates says how often each verdict is wrong.

# %%
fit.super_diffusive

# %%
run.compare({"alpha": fit.alpha.value})

# %% [markdown]
# ## What it means
#
# $\alpha$ summarises a range of lags, and is no constant of the cells: a curve that bends gives
# another value over another range. So always quote the range with it.

# %%
middle = study.max_lag / 2
print("First half of the lags:  α =", msd.fit(max_lag=middle, **resampling).alpha)
print("Second half of the lags: α =", msd.fit(min_lag=middle, **resampling).alpha)

# %% [markdown]
# The band of thin curves in (a) matters as much as their mean. The wider it is, the more the cells
# differ from each other. The paper builds its model on that, in notebook 4.

# %% [markdown]
# Previous: [What the data really determine](../electrotaxis/08_converged_posterior.ipynb)
#
# Next: [Are the displacements Gaussian, and do they scale?](02_displacement_laws.ipynb)
