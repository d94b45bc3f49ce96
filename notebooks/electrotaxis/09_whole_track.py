# %% [markdown]
# # 9. The whole track
#
# *Beyond the paper.*
#
# In [notebook 8](08_converged_posterior.ipynb), even the exact posterior fell short of the cells
# after the field reversed. So the fault lies in the model, or in the four numbers to which each
# track was reduced. What do the tracks say if we use every step of them?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/09_whole_track.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
particles = None  # of Algorithm 1. None takes the profile's value, here and below
simulations = None
final_steps = None
tolerance = None  # of the other two fits, in posterior standard deviations

# %%
import numpy as np
import pandas as pd
from scipy import stats

import cellmotility as cm
from cellmotility.models.electrotaxis import (
    PAPER_FIELD,
    Field,
    Protocol,
    Window,
    assessment,
    compare_models,
    corneal_study,
    recordings,
    summarise,
    whole_track,
    within,
)
from cellmotility.models.electrotaxis.prediction import mean_path, predict_tracks
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/09_whole_track", profile, seed, data, out, tolerance=tolerance, **settings)
study = corneal_study(load=run.dataset)
by_summaries = {
    "Algorithm 1": paper.fits(run, ["g4"], ["combined"])["combined", "g4"],
    "converged": paper.fits(run, ["g4"], ["combined"], "converged")["combined", "g4"],
}
run

# %% [markdown]
# As before, the fits see the field dishes only up to 180 min. The reversal is held out. This
# notebook uses the equations as they are printed, with the noise $\sqrt{2D}\,d\mathbf B$.
#
# ## What the four summaries hide
#
# Let $\mathbf s_k$ be a cell's step from frame $k - 1$ to frame $k$, and let $\langle\cdot\rangle$
# be the mean over all steps and cells. The *velocity autocorrelation* at a lag of $j$ frames is
#
# $$C(j) = \frac{\langle \mathbf s_k \cdot \mathbf s_{k+j} \rangle}
# {\langle |\mathbf s_k|^2 \rangle}.$$
#
# In the paper's model the velocity changes continuously, so $C$ falls smoothly from 1. Look at the
# first lag in the figure. The measured $C$ drops at once, and then falls slowly. So a part of each
# step is forgotten by the next frame, and the rest is remembered for longer than the model allows.

# %%
lags = np.arange(13)


def autocorrelation(tracks):
    steps = np.diff(tracks.positions.reshape(len(tracks), -1, 2), axis=1)
    products = [(steps[:, lag:] * steps[:, : steps.shape[1] - lag]).mean() for lag in lags]
    return np.array(products) / products[0]


controls = cm.Tracks.join([run.dataset(f"corneal/Ctrl-{number}") for number in (1, 2)])
identical = predict_tracks(by_summaries["converged"], Protocol(), 2000, seed)
curves = {"observed": autocorrelation(controls), "converged": autocorrelation(identical)}
numbers = pd.DataFrame(curves, pd.Index(lags * controls.frame_interval, name="lag"))

colors = cm.plots.colors_for(["observed", "Algorithm 1", "converged"]) | {"whole track": "seagreen"}
figure, (ax,) = cm.plots.panels(size=(5, 3))
for name, curve in numbers.items():
    ax.plot(curve, "o-", color=colors[name], label=name)
ax.set(xlabel="lag (min)", ylabel="velocity autocorrelation, C", ylim=(0, 1.05))
ax.legend()
caption = "The control cells' velocity autocorrelation, and that of the converged fit of model {4}."
run.save_figure(figure, "hidden_misfit", numbers.reset_index(), caption, paper.DATA_NAME)

# %% [markdown]
# ## A model with room for real cells
#
# We keep the paper's equation for the polarity $\mathbf p$. Its parameters are the rate $D$, the
# barrier $\Delta W$ and the polarity bias $\gamma_4$. The field is $\mathbf u$, and $\mathbf B$ is
# a Brownian motion:
#
# $$d\mathbf p = -4 D \Delta W (|\mathbf p|^2 - 1)\,\mathbf p\,dt + D \gamma_4 \mathbf u\,dt
# + \sqrt{2D}\,d\mathbf B.$$
#
# What changes is the position $\mathbf x$, and the point $\mathbf y$ at which the cell is seen. In
# model {4}, with the speed $v$, they are
#
# $$d\mathbf x = v\,\mathbf p\,dt + \sqrt{2 D_x}\,d\mathbf B', \qquad
# \mathbf y = \mathbf x + \sigma \boldsymbol\varepsilon.$$
#
# Here $\mathbf B'$ is a second Brownian motion, and $\boldsymbol\varepsilon$ is a pair of standard
# normal numbers that is drawn afresh in each frame. These are the new ingredients.
#
# - **Jitter.** The centre of a cell wanders as its outline changes. $D_x$ is the diffusion
#   coefficient of that motion.
# - **Localisation error.** Each coordinate is measured with an error, whose standard deviation is
#   $\sigma$.
# - **Cells that differ.** Each cell has its own $v$, and its own factor on both kinds of noise.
#   Both are log-normal.
# - **Dishes that differ.** Each dish has its own median speed and noise, and may drift.
# - **Bursts of jitter.** $D_x$ is multiplied by a new log-normal factor in each step.
# - **Immobile cells.** Some cells have $v = 0$, and a noise of their own.
# - **Skewed speeds.** Slow cells are more common, and very fast ones rarer, than a log-normal says.
# - **A changing pace.** A random factor, which changes over time, multiplies each cell's $v$. If it
#   varies widely, the cell stops and starts.
#
# ## The likelihood of one track
#
# [Notebook 3](03_synthetic_likelihood.ipynb) gave up on the likelihood, because the polarity is
# hidden. A *filter* gets round that. It goes along the track, and keeps a distribution for the
# hidden state $(\mathbf p, \mathbf x)$, given the points so far. Each new point has a density under
# that distribution, and the likelihood is the product of those densities.
#
# Take that distribution to be a Gaussian, with the mean $\boldsymbol\mu$ and the covariance matrix
# $\Sigma$. The polarity's parts are $\mathbf m$ and $P$. Write $\kappa = 4D\Delta W$ and
# $e = |\mathbf m|^2 + \operatorname{tr} P - 1$, and let $I$ be the identity matrix. Averaged over
# the Gaussian, the polarity's rate of change $\mathbf f$ and the slope $A$ of that rate are
#
# $$\mathbf f = -\kappa\,(e\,\mathbf m + 2 P \mathbf m) + D \gamma_4 \mathbf u, \qquad
# A = -\kappa\,(e I + 2\,\mathbf m \mathbf m^\top + 2P).$$
#
# **Between frames**, the mean and the covariance then follow
#
# $$\frac{d\boldsymbol\mu}{dt} = \begin{pmatrix} \mathbf f \\ v\,\mathbf m \end{pmatrix}, \qquad
# \frac{d\Sigma}{dt} = F\Sigma + \Sigma F^\top + Q, \qquad
# F = \begin{pmatrix} A & 0 \\ vI & 0 \end{pmatrix}, \qquad
# Q = \begin{pmatrix} 2D\,I & 0 \\ 0 & 2D_x I \end{pmatrix}.$$
#
# **At a frame**, the point $\mathbf y$ is predicted at the position's mean $\boldsymbol\mu_x$, with
# the covariance $S = \Sigma_{xx} + \sigma^2 I$. Let $\Sigma_{\cdot x}$ be the position's two
# columns of $\Sigma$. Kalman's update, with the *gain* $K = \Sigma_{\cdot x} S^{-1}$, is
#
# $$\boldsymbol\mu \leftarrow \boldsymbol\mu + K (\mathbf y - \boldsymbol\mu_x), \qquad
# \Sigma \leftarrow \Sigma - K S K^\top.$$
#
# Here is all of that for one control cell, so $\mathbf u = 0$. The cell starts almost unpolarised,
# with a variance of 0.1 in each component. The library agrees, but for Euler's small error.

# %%
cell = whole_track.Population(v=1.2, delta_w=0.5, D=0.01, jitter=0.9, localisation=0.8)
eye = np.eye(2)


def filter_track(points, cell, interval, substeps=100):
    kappa = 4 * cell.D * cell.delta_w
    dt = interval / substeps
    Q = np.diag([2 * cell.D] * 2 + [2 * cell.jitter] * 2)
    mu = np.array([0, 0, *points[0]])
    Sigma = np.diag([0.1] * 2 + [cell.localisation**2] * 2)
    log_likelihood = 0
    for y in points[1:]:
        for _ in range(substeps):
            m, P = mu[:2], Sigma[:2, :2]
            e = m @ m + np.trace(P) - 1
            A = -kappa * (e * eye + 2 * np.outer(m, m) + 2 * P)
            F = np.block([[A, 0 * eye], [cell.v * eye, 0 * eye]])
            mu = mu + dt * np.concatenate([-kappa * (e * m + 2 * P @ m), cell.v * m])
            Sigma = Sigma + dt * (F @ Sigma + Sigma @ F.T + Q)
        S = Sigma[2:, 2:] + cell.localisation**2 * eye
        log_likelihood += stats.multivariate_normal(mu[2:], S).logpdf(y)
        K = Sigma[:, 2:] @ np.linalg.inv(S)
        mu = mu + K @ (y - mu[2:])
        Sigma = Sigma - K @ S @ K.T
    return log_likelihood


track = controls[:1]
by_hand = filter_track(track.positions, cell, track.frame_interval)
one_cell = recordings.Recording("one cell", track, Field())
by_library = whole_track.log_likelihoods(one_cell, cell, settled=False, steps=100).item()
assert np.isclose(by_hand, by_library, rtol=0.005)
print(f"The log likelihood is {by_hand:.1f} by hand, and {by_library:.1f} by the library.")

# %% [markdown]
# For cells that differ, the library averages this likelihood over the cell's own speed and noise.
# A gap in a track needs no special care: the filter only goes further before its next update.
#
# ## One ingredient at a time
#
# More parameters always fit better the cells that they were fitted to. So we fit the filter to half
# of the cells, and take the log likelihood of the other half. The figure shows what each ingredient
# adds to that held-out score, on top of those above it. An ingredient has earned its place if its
# bar is clear of zero. The axis is logarithmic beyond 10.

# %%
scores = run.cached(whole_track.held_out_scores, study.recordings)
figure = cm.plots.ingredient_gains(scores).figure
caption = "The gain in held-out log likelihood from each ingredient, with two standard errors."
run.save_figure(figure, "ingredients", scores, caption, paper.DATA_NAME)
scores.round(1)

# %% [markdown]
# For the measured cells, jitter and the differences between cells do nearly all the work. The other
# ingredients do little here, and the library keeps the last three only where the tracks ask for
# them. They are there for other cells and other microscopes, and they guard against false findings.
# A fast dish would otherwise look like a speed increase, and a drifting stage like a velocity bias.
# Cells that stop and start would look like speed alignment, because in a field their steps vary
# more along it than across it.
#
# ## A trap, and its cure
#
# The polarity lives on a ring, which no Gaussian resembles. So the filter is only an approximation,
# and the parameters that it likes best are biased, as Exercise 1 shows.
#
# The cure is the paper's own idea, with a better summary. The *score* is the slope of the filter's
# log likelihood in each parameter, at the filter's best parameters. It holds nearly all that the
# tracks say. It is a sum over cells, so it is nearly Gaussian. We simulate the experiment many
# times, to learn how the score's mean and covariance depend on the true parameters. That gives a
# synthetic likelihood, in which the filter's bias cancels, because measured and simulated tracks
# suffer it alike. This is called *indirect inference*.
#
# Each of the 16 models only sets some $\gamma$ to zero, so one set of simulations serves them all.

# %%
ranking = run.cached(compare_models, study, seed=seed, tolerance=run["tolerance"])
posterior = ranking.best
ranking.mechanisms().round(3).to_frame()

# %%
caption = "The best model's parameters from the whole tracks, in the printed convention."
run.save_table(posterior.to_frame(), "whole_track_posterior", caption, paper.DATA_NAME).round(3)

# %% [markdown]
# Compare the `status` of $v$, $\Delta W$, $D$ and $\gamma_4$ with notebook 8's. Single steps show
# how steady a cell's speed is, and that fixes the depth of the well. So the ridge is gone.
#
# Does the model fit? We repeat the experiment 500 times in simulation, and compare the means and
# standard deviations of the four summaries, and $C$. The check names the largest gap.
# (The simulated stand-ins fail it, since they start unpolarised and this fit takes the cells to be
# crawling already, as the measured ones are.)

# %%
check = assessment.predictive_check(study, posterior, seed)
check

# %% [markdown]
# ## Three predictions of the reversal
#
# The table gives the mean displacement along $x$, in µm. No fit has seen its second column, or the
# figure's right panel. Look at which predictions stay within the grey band of the measured cells.

# %%
films = [run.dataset(f"corneal/200mV-{number}") for number in (1, 2)]
dishes = [recordings.Recording(film.name, film, PAPER_FIELD) for film in films]
tracks = {"observed": cm.Tracks.join(films)}
for name, fitted in by_summaries.items():
    tracks[name] = predict_tracks(fitted, Protocol(PAPER_FIELD), 8000, seed)
tracks["whole track"] = cm.Tracks.join(
    [whole_track.replicate(dish, posterior, 150, seed + k) for k, dish in enumerate(dishes)]
)

windows = [Window(12, 36), Window(36, 60)]
moved = {name: summarise(each, windows).xs("Y1", axis=1, level=1) for name, each in tracks.items()}
means = pd.DataFrame({name: each.mean() for name, each in moved.items()}).T
means.loc["standard error of the observed"] = moved["observed"].sem()
means.round()

# %%
titles = ["in the field: fitted", "after it reverses: held out"]
figure, axes = cm.plots.panels(1, 2, (4.2, 3.3))
numbers = {}
for window, title, ax in zip(windows, titles, axes, strict=True):
    paths = {name: mean_path(within(each, window)) for name, each in tracks.items()}
    cm.plots.mean_paths(paths, ax, colors=colors).set_title(title)
    numbers[title] = cm.stack("path", paths)
axes[1].get_legend().remove()
caption = (
    "The cells' mean displacement along x, with its 95% band, since the field came on (a) and "
    "since it reversed (b). The three models were fitted only up to 180 min."
)
run.save_figure(figure, "reversal", cm.stack("panel", numbers), caption, paper.DATA_NAME)

# %% [markdown]
# ## What the paper found, and what we found

# %%
chances = ranking.mechanisms()
held_out = means.iloc[:, -1].round().astype(int)
estimates = posterior.to_frame().set_index("parameter")
run.findings(
    {
        "How does the field steer the cells?": (
            "By polarity bias alone.",
            f"Polarity bias has a probability of {chances.iloc[3]:.2f}, and no other mechanism "
            f"has more than {chances.iloc[:3].max():.2f}.",
        ),
        "How deep is the well?": (
            "It is very shallow, with ΔW near 0.04 in the printed convention.",
            f"ΔW lies between {estimates.low.delta_w:.2f} and {estimates.high.delta_w:.2f}, with a "
            "probability of 90%.",
        ),
        "Is the reversal predicted?": (
            "Its Fig. 5 sets the predicted summaries beside the held-out ones.",
            f"The cells move by {held_out['observed']} ± {held_out.iloc[-1]} µm. Algorithm 1 "
            f"predicts {held_out['Algorithm 1']} µm, and the whole-track fit "
            f"{held_out['whole track']} µm.",
        ),
        "Does the model fit?": (
            "It compares the distributions of the four summaries.",
            f"The whole-track model {check.describe()['verdict']}. The largest gap is "
            f"{check.describe()['largest gap']}.",
        ),
    }
)

# %% [markdown]
# On the measured cells, **the paper's main conclusion stands**: the field turns the cells. Its
# equation for the polarity stands too, and predicts the reversal once the noise has a place of its
# own. **Its parameter values do not stand.** With no jitter to explain the quick changes between
# steps, the fit had to explain them by a restless polarity in a shallow well.
#
# The new model is not the last word. In the field dishes, the measured cells keep a steadier speed
# during the first hour than it allows. And a fit to all five hours also finds a small increase in
# speed, which a slow change in the cells over time could mimic.
#
# ## Exercises
#
# ### Exercise 1
#
# See the filter's bias for yourself. Simulate 1000 identical cells with a deep well, $\Delta W = 3$
# and $D = 0.02$. Keep the other parameters at their true values, and find the $\Delta W$ that the
# filter likes best. `whole_track.simulate_population` simulates, and `cell._replace` changes a
# parameter.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
steady = cell._replace(delta_w=3, D=0.02, jitter=0.3)
simulated = whole_track.simulate_population(steady, Protocol(settled=True), 1000, seed=seed)
dish = recordings.Recording("simulated", simulated, Field())
totals = {
    depth: whole_track.log_likelihoods(dish, steady._replace(delta_w=depth), steps=4).sum()
    for depth in (0.5, 1, 1.5, 2, 3, 4)
}
pd.Series(totals, name="log likelihood").rename_axis("ΔW").round().to_frame()

# %% [markdown]
# The best $\Delta W$ is well below the true one, and leads it by far more than chance allows. More
# cells would only make the filter surer of the wrong value.

# %% [markdown]
# ### Exercise 2
#
# Jitter and localisation error both make $C$ drop at the first lag. How can tracks tell them apart?
# Simulate `cell` with only one of them at a time, and compare $C$ at the first few lags.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
kinds = {
    "jitter alone": cell._replace(localisation=0),
    "localisation error alone": cell._replace(jitter=0, localisation=2),
}
curves = {}
for name, kind in kinds.items():
    simulated = whole_track.simulate_population(kind, Protocol(settled=True), 1000, seed=seed)
    curves[name] = autocorrelation(simulated)
pd.DataFrame(curves).rename_axis("lag in frames").head(4).round(2)

# %% [markdown]
# An error in one point lengthens one step and shortens the next by as much. So localisation error
# pushes $C(1)$ below $C(2)$. Jitter is independent from step to step, and makes no such dip. The
# measured curve has none either, so most of its noise is jitter.

# %% [markdown]
# ## Read on
#
# Previous: [What the data really determine](08_converged_posterior.ipynb)
#
# Next: [Do the cells spread faster than diffusion?](../progenitors/01_tamsd.ipynb)
