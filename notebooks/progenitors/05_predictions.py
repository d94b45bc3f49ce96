# %% [markdown]
# # 5. What does the model predict, and what does it need?
#
# A simulated cell can be followed for far longer than a real one, until super-diffusion gives way
# to ordinary, Fickian diffusion (§II B, §III B and §IV C 5; Figs. 3 and 13). We then test three
# things that the paper states and does not show.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/progenitors/05_predictions.*"`.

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
threshold = 1.1  # the local slope below which spreading counts as Fickian

# %%
import numpy as np

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/05_predictions", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}

# %% [markdown]
# ## The crossover
#
# The paper reads the crossover off its plot. We define it as the lag from which the local slope
#
# $$\frac{d \log \langle\overline{\delta^2}\rangle}{d \log \Delta}$$
#
# stays below `threshold`. A walk that keeps its direction for a time $P$ follows Fürth's formula,
# $\Delta - P(1 - e^{-\Delta/P})$, whose slope falls to 1.1 at $11 P$. With $P = 1$ min:

# %%
lags = np.arange(1, 301)
walks = cm.gaussian_walk(lags - 1 + np.exp(-lags), count=1000, seed=seed)
cm.fickian_crossover(cm.tamsd(walks, max_lag=25), 1.1, **resampling)

# %% [markdown]
# Now the cells. Each is simulated for 200 times the longest measured lag, and the TAMSD is taken up
# to 10 times that lag. Before we trust a model beyond the data, it must match the data. We ask for
# the measured TAMSD to within 10% at every lag. A model that misses it predicts no crossover.

# %%
if radius is None:
    radius = run.cached(cm.choose_radius, study.long, study.max_lag, seed=seed).radius


def predict(radius, **options):
    settings = {"max_lag": study.max_lag, "lags": study.lags, "threshold": threshold} | resampling
    return run.cached(cm.predict_run_and_tumble, study.long, radius, **settings, **options)


full = predict(radius)
curves = {"measured": full.measured, "model": full.simulated}
own_crossover = cm.fickian_crossover(full.simulated, threshold)

figure, (a, b) = cm.plots.panels(1, 2, size=(3.7, 3.0))
cm.plots.tamsds(curves, a, diffusion=True)
own_crossover.plot(b).set_title("The model alone")
caption = (
    f"(a) The measured mean TAMSD, and the model's at R = {radius:.3g} µm. (b) The model's local "
    f"slope, and the lag from which it stays below {threshold:g}."
)
if full.misfit:
    caption += " This model misses the measured TAMSD, so that lag is no prediction for the cells."
run.save_figure(figure, "fig_03", cm.stack("curve", curves), caption, study.name)
full

# %% [markdown]
# Here is the model's TAMSD as a share of the measured one, at the lags of the displacements.

# %%
shares = full.simulated.mean[: len(full.measured.lags)] / full.measured.mean
{f"{lag:.3g} min": f"{shares[study.long.in_frames(lag) - 1]:.0%}" for lag in study.lags}

# %%
time = np.nan if full.crossover is None else own_crossover.time.value
length = np.nan if full.crossover is None else own_crossover.longest_length
run.compare(
    {"crossover to Fickian (min)": time, "longest length at the Fickian crossover (µm)": length}
)

# %% [markdown]
# ## The model's displacements
#
# $R$ was chosen on the TAMSD alone, so the shape $\gamma$ of the displacements is a prediction.

# %%
figure, axes = cm.plots.wrapped(len(study.lags), columns=3, size=(2.8, 2.3))
full.laws.plot(axes)
numbers = full.laws.histograms()
caption = "x displacements of the simulated cells, fitted as in Fig. 7."
run.save_figure(figure, "fig_13", numbers, caption, f"a simulation built from {study.name}")

laws = cm.displacement_laws(study.long, study.lags, **resampling)
laws.to_frame()[["lag", "shape", "low", "high"]].assign(model=full.laws.to_frame()["shape"])

# %% [markdown]
# ## Tests: does it need heterogeneity, and coarse-graining?
#
# In the *homogeneous twin*, every cell draws from one pool of unscaled runs. To be fair to it, it
# gets its own best $R$. With *no coarse-graining*, $R = 0$ and every step is a run.

# %%
twin_scan = run.cached(cm.choose_radius, study.long, study.max_lag, heterogeneous=False, seed=seed)
twin = predict(twin_scan.radius, heterogeneous=False)
raw = predict(0.0)
models = {"full model": full, "homogeneous twin": twin, "no coarse-graining": raw}
table = cm.stack("model", models)

figure, (a, b) = cm.plots.panels(1, 2, size=(3.7, 3.0))
simulated = {name: model.simulated for name, model in models.items()}
cm.plots.tamsds({"measured": full.measured} | simulated, a)
cm.plots.shapes({"measured": laws} | {name: model.laws for name, model in models.items()}, b)
caption = "The mean TAMSD and the shape of displacements, with each ingredient taken out in turn."
run.save_figure(figure, "model_ingredients", table, caption, study.name)
table

# %% [markdown]
# The column `misfit` says whether a model misses the TAMSD by over 10% at some lag, and
# `largest_error` by how much. The column `error` is the one that chose $R$, which the longest lags
# dominate.
#
# The paper claims that heterogeneity is necessary for super-diffusion, and that $R$ hardly matters.
# To test both, we resample the cells, and rebuild the model, its twin, and the model at a smaller
# and a larger $R$ from each resample.

# %%
run.cached(cm.check_ingredients, study.long, radius, study.max_lag, seed=seed)

# %% [markdown]
# The same results for a wider range of $R$, with the lag at which each model itself turns Fickian:

# %%
models = {factor: predict(radius * factor) for factor in (0.5, 0.8, 1.0, 1.25)}
table = cm.stack("factor", models).drop(columns="crossover")
crossovers = [cm.fickian_crossover(each.simulated, threshold) for each in models.values()]
table["model_crossover"] = [each.time.value for each in crossovers]
run.save_table(table, "radius_sensitivity", "The model's results against R.", study.name)

# %% [markdown]
# ## What it means
#
# The model moves in straight lines below $R$, so it lacks the jitter of real cells, and falls short
# at the first lags. That barely counts in a squared error, but it raises the model's $\alpha$ above
# the cells' own. So for the T cells we predict no crossover.
#
# On the T cells the homogeneous twin is super-diffusive too, with nearly the same $\alpha$.
# Persistence alone gives super-diffusion over these lags, and heterogeneity is not necessary for
# it. What the twin lacks is the heavy tails: in panel (b) its $\gamma$ rises towards a Gaussian's
# 2, while the cells' stays low. And $R$ does matter: it moves the model's $\alpha$, and the lag at
# which the model turns Fickian.

# %% [markdown]
# Previous: [Building the run-and-tumble model](04_run_and_tumble.ipynb)
#
# Next: [How does one cell change over time?](06_superstatistics.ipynb)
