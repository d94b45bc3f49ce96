# %% [markdown]
# # 5. What does the model predict, and what does it need?
#
# A simulated cell can be followed for far longer than a real one. The paper uses that to ask when
# super-diffusion gives way to ordinary, Fickian diffusion, and how far a cell has gone by then
# (§II B, §III B and §IV C 5). This notebook draws Figs. 3 and 13. It then tests three things that
# the paper states but does not show: that the model needs cells that differ, that it needs
# coarse-graining, and that the radius hardly matters.
#
# The model is the run-and-tumble model of notebook 4, and $R$ is its coarse-graining radius. As
# before, $\langle\overline{\delta^2}\rangle$ is the mean TAMSD at the lag $\Delta$, $\alpha$ is its
# exponent, and $\gamma$ is the shape of the displacements, which is 2 for a Gaussian.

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
import pandas as pd

import cellmotility as cm
from cellmotility.reproduce.progenitors import answer, load_study, when
from cellmotility.reproduce.run import Run

run = Run("progenitors/05_predictions", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}

# %% [markdown]
# ## Why super-diffusion ends
#
# Each turn erases some of a cell's memory of its direction. Over a lag that holds many turns, the
# track is a sum of nearly independent pieces, and the central limit argument of notebook 1 applies
# again. So the TAMSD must bend from a steep start to a slope of 1.
#
# The simplest example is a cell whose memory fades exponentially, over a *persistence time* $P$.
# Its mean square displacement follows *Fürth's formula*,
#
# $$\langle\overline{\delta^2}\rangle \propto \Delta - P\,(1 - e^{-\Delta/P}),$$
#
# which grows as $\Delta^2$ at lags well below $P$, and as $\Delta$ well above it.
#
# The paper reads the *crossover* between the two off its plot. To make that repeatable, we take the
# *local slope* of the TAMSD on log axes,
#
# $$s(\Delta) = \frac{d \log \langle\overline{\delta^2}\rangle}{d \log \Delta},$$
#
# and define the crossover as the lag from which $s$ stays below `threshold`. At long lags Fürth's
# formula gives $s = \Delta / (\Delta - P)$, which falls to 1.1 at $\Delta = 11 P$. So simulated
# cells with $P = 1$ min should cross over near 11 min.

# %%
times = np.arange(1, 301)
walks = cm.gaussian_walk(times - 1 + np.exp(-times), count=1000, seed=seed)
msd = cm.tamsd(walks, max_lag=25)


def plain_crossover(lags, curve, level=1.1):
    slopes = np.gradient(np.log(curve), np.log(lags))
    last_above = np.flatnonzero(slopes >= level)[-1]
    return lags[last_above + 1]


library = cm.fickian_crossover(msd, 1.1, **resampling)
assert library.time.value == plain_crossover(msd.lags, msd.mean)
library

# %% [markdown]
# The crossover comes long after the memory itself has faded, because the slope approaches 1 slowly.
#
# ## The model against the cells
#
# As in the paper, we simulate one cell for each long track, and take the TAMSD up to 10 times the
# longest measured lag. Each simulated track lasts several times as long as that.
#
# Before we trust a model beyond the data, it must match the data. We ask for the measured TAMSD to
# within 10% at every lag. If the model is further off than that, we make no prediction for the
# cells.
#
# ### Figure 3: the TAMSD beyond the measured lags
#
# In panel (a), compare the model with the measured curve at the shortest lags as well as the
# longest. Then follow the model until it runs parallel to the dotted line of diffusion. Panel (b)
# shows the same bend as a local slope.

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
if full.crossover is None:
    caption += " This model misses the measured TAMSD, so that lag is no prediction for the cells."
run.save_figure(figure, "fig_03", cm.stack("curve", curves), caption, study.name)
full

# %% [markdown]
# Log axes can hide a large error, so here is the model's TAMSD as a share of the measured one.

# %%
shares = full.simulated.mean[: len(full.measured.lags)] / full.measured.mean
for lag in study.lags:
    print(f"At {lag:.3g} min: {shares[study.long.in_frames(lag) - 1]:.0%}")

# %% [markdown]
# The model moves in straight lines over distances below $R$, so it lacks the jitter of real cells,
# and tends to fall short at the first lags. The squared error that chose $R$ barely notices,
# because the TAMSD is tiny there. But a curve that starts too low and ends at the right height is
# too steep, so the model's $\alpha$ comes out above the cells' own.
#
# ### The two crossovers, side by side
#
# Diffusion has two marks: Gaussian displacements, and a slope of 1. They need not appear at the
# same lag. In many complex fluids the slope reaches 1 first, which is known as *Brownian yet
# non-Gaussian* diffusion. The paper finds the opposite order in its cells, with the Gaussian shape
# well before the Fickian slope.
#
# The first row repeats notebook 2's crossover, from the per-track $G$. The second asks whether the
# measured TAMSD itself reaches the Fickian slope. The third is the model's own crossover, which
# speaks for the cells only if the model fits.

# %%
g = run.cached(cm.non_gaussianity, cm.about_common_motion(study.long), study.max_lag, **resampling)
gaussian = cm.gaussian_crossover(g)
measured_crossover = cm.fickian_crossover(full.measured, threshold, **resampling)

paper_gaussian = (
    f"At about 10 frames, which is {run.published('crossover to Gaussian (min)'):g} min."
)
paper_fickian = f"At about 50 frames, which is {run.published('crossover to Fickian (min)'):g} min."
model_fickian = when(own_crossover, study)
if full.crossover is None:
    model_fickian += " The model misses the measured TAMSD, so this is no prediction for the cells."

side_by_side = {
    "When does the per-track G become Gaussian?": (paper_gaussian, when(gaussian, study)),
    "When does the measured TAMSD become Fickian?": (
        "Not within the measured lags.",
        when(measured_crossover, study),
    ),
    "When does the model's TAMSD become Fickian?": (paper_fickian, model_fickian),
}
run.findings(side_by_side)

# %% [markdown]
# ### Figure 13: the model's displacements
#
# $R$ was chosen on the TAMSD alone, so the shape of the displacements is a real prediction. Compare
# each panel with the same one in Fig. 7, and watch how $\gamma$ changes with the lag. The table
# below the figure sets it beside the $\gamma$ of the long tracks from which the model was built.

# %%
figure, axes = cm.plots.wrapped(len(study.lags), columns=3, size=(2.8, 2.3))
full.laws.plot(axes)
numbers = full.laws.histograms()
caption = (
    "The x displacements of the simulated cells at each lag Δ, with the generalised Gaussian and "
    "the Gaussian of greatest likelihood, as in Fig. 7."
)
run.save_figure(figure, "fig_13", numbers, caption, f"a simulation built from {study.name}")

laws = run.cached(cm.displacement_laws, study.long, study.lags, **resampling)
shapes = {
    "lag (min)": [f"{law.lag:.3g}" for law in laws.laws],
    "γ of the cells": [f"{law.shape:.2f}" for law in laws.laws],
    "γ of the model": [f"{law.shape:.2f}" for law in full.laws.laws],
}
pd.DataFrame(shapes).set_index("lag (min)")

# %% [markdown]
# ## What does the model need?
#
# To learn whether an ingredient is needed, we take it out and see what changes.
#
# - In the *homogeneous twin* the cells have no habits of their own, and all draw from one pool of
#   unscaled runs. To be fair to it, it gets its own best $R$.
# - With *no coarse-graining*, $R = 0$ and every step is a run.
#
# In panel (a), see which models follow the measured TAMSD. Without coarse-graining, jitter counts
# as sharp turns, so the simulated cells lose their direction too soon. In panel (b), see which keep
# $\gamma$ low at long lags. A mixture of slow and fast cells keeps its heavy tails, while identical
# cells must approach a Gaussian.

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
caption = (
    "(a) The mean TAMSD and (b) the shape γ of the displacements, for the cells, the full model, "
    "and the model with each ingredient taken out in turn."
)
run.save_figure(figure, "model_ingredients", table, caption, study.name)
table.round(2)

# %% [markdown]
# In this table, `error` is the one that chose $R$, which the longest lags dominate. `largest_error`
# is the worst relative error at any lag, and `misfit` is the verdict on whether that exceeds 10%.
# `shape` is $\gamma$ at the longest lag. `crossover` is NaN for a model that is that far off, since
# it predicts none.
#
# The paper claims that heterogeneity is necessary for super-diffusion, and that small changes in
# $R$ hardly matter. To give each claim a verdict, we resample the cells. From each resample we
# rebuild the model, its twin at the same $R$, and the model at a smaller and a larger $R$. If the
# twin is super-diffusive too, then a memory of direction is enough, and heterogeneity is not
# necessary.

# %%
try:
    ingredients = run.cached(cm.check_ingredients, study.long, radius, study.max_lag, seed=seed)
except cm.InsufficientDataError as reason:  # A few short tracks may not allow the larger R.
    ingredients = None
    print("These tracks cannot test the two claims.", reason)
ingredients

# %% [markdown]
# Finally we multiply $R$ by a wider range of factors. The last column is the lag, in minutes, at
# which each model itself turns Fickian. If it changes with $R$, then the extrapolation depends on
# our choice of $R$ as well as on the cells.

# %%
models = {}
for factor in 0.5, 0.8, 1.0, 1.25:
    try:
        models[factor] = predict(radius * factor)
    except cm.InsufficientDataError as reason:
        print(reason)
table = cm.stack("factor", models).drop(columns="crossover")
crossovers = [cm.fickian_crossover(each.simulated, threshold) for each in models.values()]
table["model_crossover"] = [each.time.value for each in crossovers]
run.save_table(table, "radius_sensitivity", "The model's results against R.", study.name).round(2)

# %% [markdown]
# ## What the paper found, and what we found
#
# The paper's column is about its progenitor cells, and ours is about the tracks of this run. With
# other cells, compare the conclusions, and do not expect the numbers to agree.

# %%
time = np.nan if full.crossover is None else own_crossover.time.value
length = np.nan if full.crossover is None else own_crossover.longest_length
if full.crossover is None:
    fickian = "We make no prediction, since the model misses the measured TAMSD."
    distance = fickian
else:
    fickian = when(own_crossover, study)
    distance = f"{length:.4g} µm." if own_crossover.crossed else "The model gives no crossover."

findings = {
    full.misfit.question: ("By eye, the model follows the TAMSD.", answer(full.misfit)),
    "When does spreading become Fickian?": (paper_fickian, fickian),
    "How far has the most exploratory cell gone by then?": ("100 µm or more.", distance),
    "Does the model keep the heavy tails at the longest lag?": (
        "Only in part: the model approaches a Gaussian faster than the cells do.",
        f"γ is {full.laws.laws[-1].shape:.2f} in the model, {twin.laws.laws[-1].shape:.2f} in its "
        f"homogeneous twin, and {laws.laws[-1].shape:.2f} in the cells.",
    ),
    "Does the model need coarse-graining?": (
        "Yes: without it, the model misses the TAMSD.",
        f"The error in the TAMSD is {raw.error:.0%} without it, and {full.error:.0%} with it. "
        f"Without it, the verdict on a misfit is {raw.misfit.verdict}.",
    ),
}
if ingredients is not None:
    heterogeneity = ingredients.needs_heterogeneity
    dependence = ingredients.depends_on_radius
    findings[heterogeneity.question] = ("Yes.", answer(heterogeneity))
    findings[dependence.question] = ("Hardly.", answer(dependence))
run.findings(findings)

# %% [markdown]
# These rows go into `reproduction.csv`, the project's record of every published number.

# %%
run.compare(
    {"crossover to Fickian (min)": time, "longest length at the Fickian crossover (µm)": length}
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# How much does the crossover depend on its definition? Use $s = \Delta / (\Delta - P)$ to predict
# it for thresholds of 1.2, 1.1 and 1.05, with $P = 1$ min. Check your answers on Fürth's exact
# curve with `plain_crossover`.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# Solving for $\Delta$ gives $P s / (s - 1)$. Halving the margin above 1 nearly doubles the
# crossover, so a crossover that is read by eye is uncertain by a factor of two or so.

# %%
lags = np.arange(0.1, 50, 0.01)
furth = lags - 1 + np.exp(-lags)
for level in 1.2, 1.1, 1.05:
    found = plain_crossover(lags, furth, level)
    print(f"Threshold {level}: predicted {level / (level - 1):.1f} min, found {found:.1f} min.")

# %% [markdown]
# ### Exercise 2
#
# All the cells of a population move at the same speed. Most have $P = 1$ min, but one in twenty has
# $P = 20$ min. At equal speeds, Fürth's formula carries a factor of $P$ in front. When does the
# mean TAMSD cross over? What does that say about a prediction from a few dozen cells?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# The rare persistent cells spread so far that they carry half of the mean at long lags, and delay
# the crossover tenfold. A few dozen cells hold only one or two of them, so the prediction rests on
# which cells happened to be filmed.

# %%
lags = np.arange(0.1, 500, 0.1)
common = lags - 1 + np.exp(-lags)
rare = 20 * (lags - 20 * (1 - np.exp(-lags / 20)))
print(f"Without the rare cells: {plain_crossover(lags, common):.0f} min.")
print(f"With them: {plain_crossover(lags, 0.95 * common + 0.05 * rare):.0f} min.")

# %% [markdown]
# ### Exercise 3
#
# Could an error in locating the cells explain the model's shortfall at the first lags? Such an
# error adds the same constant to the TAMSD at every lag, as Exercise 1 of notebook 1 showed. Choose
# the constant that makes the first lag match, and look at the other lags.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# If the shortfall were an error of location alone, every lag would now be near 100%. A gap that
# remains at the next few lags is real motion on scales below $R$, which coarse-graining removed.

# %%
measured = full.measured.mean
modelled = full.simulated.mean[: len(measured)]
constant = measured[0] - modelled[0]
print(f"The constant is {constant:.2g} µm².")
for lag in study.lags:
    row = study.long.in_frames(lag) - 1
    share = (modelled[row] + constant) / measured[row]
    print(f"At {lag:.3g} min: {shares[row]:.0%} before, and {share:.0%} after.")

# %% [markdown]
# ## Read on
#
# Previous: [Building the run-and-tumble model](04_run_and_tumble.ipynb)
#
# Next: [How does one cell change over time?](06_superstatistics.ipynb)
