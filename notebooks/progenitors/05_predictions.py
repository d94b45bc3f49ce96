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
pixel_size = None  # of that file, if it is not in µm
bootstraps = None  # resamples for each interval; None is the profile's
radius = None  # R in µm; None chooses it as the paper does
threshold = 1.1  # the local slope below which spreading counts as Fickian
tolerance = 0.1  # the error in the TAMSD below which a model counts as fitting

# %%
import numpy as np

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study, verdict
from cellmotility.reproduce.run import Run

run = Run("progenitors/05_predictions", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size)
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
# to 10 times that lag.

# %%
if radius is None:
    radius = run.cached(cm.choose_radius, study.long, study.max_lag, seed=seed).radius


def predict(radius, **options):
    settings = {"max_lag": study.max_lag, "lags": study.lags, "threshold": threshold} | resampling
    return run.cached(cm.predict_run_and_tumble, study.long, radius, **settings, **options)


full = predict(radius)
curves = {"measured": full.measured, "model": full.simulated}

figure, (a, b) = cm.plots.panels(1, 2, size=(3.7, 3.0))
full.plot([a, b])
caption = (
    f"(a) The measured mean TAMSD, and the model's at R = {radius:.3g} µm. (b) The model's local "
    f"slope, and the lag from which it stays below {threshold:g}."
)
run.save_figure(figure, "fig_03", cm.stack("curve", curves), caption, study.name)
full

# %%
run.compare(
    {
        "crossover to Fickian (min)": full.crossover.time.value,
        "longest length at the Fickian crossover (µm)": full.crossover.longest_length,
    }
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
#
# An ingredient is needed for a feature if the full model has that feature and the model without the
# ingredient does not. The features are a TAMSD within `tolerance` of the data's, and tails that
# stay heavy at the longest lag: $\gamma$ nearer a Laplace law's 1 than a Gaussian's 2.

# %%
twin_scan = run.cached(cm.choose_radius, study.long, study.max_lag, heterogeneous=False, seed=seed)
twin, raw = predict(twin_scan.radius, heterogeneous=False), predict(0.0)
models = {"full model": full, "homogeneous twin": twin, "no coarse-graining": raw}
table = cm.stack("model", models)

figure, (a, b) = cm.plots.panels(1, 2, size=(3.7, 3.0))
simulated = {name: model.simulated for name, model in models.items()}
cm.plots.tamsds({"measured": full.measured} | simulated, a)
cm.plots.shapes({"measured": laws} | {name: model.laws for name, model in models.items()}, b)
caption = "The mean TAMSD and the shape of displacements, with each ingredient taken out in turn."
run.save_figure(figure, "model_ingredients", table, caption, study.name)

heavy = table.set_index("model")["shape"] < 1.5
verdict("The full model fits the TAMSD", full.error < tolerance)
verdict("Heterogeneity is needed for the TAMSD", full.error < tolerance <= twin.error)
verdict("Heterogeneity is needed for heavy tails", heavy["full model"] > heavy["homogeneous twin"])
verdict("Coarse-graining is needed for the TAMSD", full.error < tolerance <= raw.error)
table

# %% [markdown]
# ## Test: does R matter?
#
# We call a change small if it moves $\alpha$ by under 0.05, or the crossover by under a quarter.

# %%
table = cm.stack("factor", {factor: predict(radius * factor) for factor in (0.5, 0.8, 1.0, 1.25)})
near = table.query("factor >= 0.8")
steady = np.isclose(near.crossover, full.crossover.time.value, rtol=0.25)
verdict("α hardly moves when R moves by a quarter", (abs(near.alpha - full.alpha) < 0.05).all())
verdict("The crossover hardly moves when R moves by a quarter", steady.all())
run.save_table(table, "radius_sensitivity", "The model's results against R.", study.name)

# %% [markdown]
# ## What it means
#
# The model moves in straight lines below $R$, so it lacks the jitter of real cells, and falls short
# at the first lags. That barely counts in a squared error, which the longest lags dominate.
#
# The crossover is an extrapolation. It assumes that each cell keeps its habits for ever and meets
# no wall. Its interval covers only which cells were sampled: the table above shows how much more
# comes from the choice of $R$.

# %% [markdown]
# Previous: [Building the run-and-tumble model](04_run_and_tumble.ipynb)
#
# Next: [How does one cell change over time?](06_superstatistics.ipynb)
