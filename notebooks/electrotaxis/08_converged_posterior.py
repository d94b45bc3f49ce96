# %% [markdown]
# # 8. What the data really determine
#
# *Beyond the paper.*
#
# Algorithm 1 reproduces the published posteriors. But its synthetic likelihood $L_n$ is made from
# only $n$ simulated cells, so it is noisy. The posterior that the paper aims at is the one without
# that noise, which a very large $n$ would give. Does Algorithm 1 reach it? If not, which of the
# paper's conclusions survive?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/08_converged_posterior.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
particles = None  # N. None takes the profile's value, here and below
simulations = None  # n
final_steps = None
tolerance = None  # of the converged fit, in posterior standard deviations
effort = None  # scales the simulations behind the checks

# %%
import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.models.electrotaxis import (
    MODELS,
    Parameters,
    Ranking,
    ridge_position,
    with_scaled,
)
from cellmotility.models.electrotaxis.diagnostics import (
    follow_chains,
    likelihood_noise,
    ridge_profile,
)
from cellmotility.models.electrotaxis.prediction import displacement_gap, predict
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
settings |= {"tolerance": tolerance, "effort": effort}
run = Run("electrotaxis/08_converged_posterior", profile, seed, data, out, **settings)
rng = np.random.default_rng(seed)
study = paper.study(run)
noisy = paper.fits(run, ["g4"], ["combined"], method="algorithm1")["combined", "g4"]
run

# %% [markdown]
# ## The likelihood's noise
#
# A Metropolis step, from [notebook 4](04_smc.ipynb), accepts or rejects a proposal on a difference
# in $\log L$ of about 1. Here is $\log L_n$ for model {4}, evaluated many times at one point, the
# median of Algorithm 1's posterior. At the paper's $n = 500$ its standard deviation is far above 1,
# so noise decides most steps. The noise falls only as $1/\sqrt n$.

# %%
repeats = max(50, round(500 * run["effort"]))
median = Parameters(**noisy.samples.median())
sizes = [500, 2000, 8000, 32000]
values = run.cached(likelihood_noise, study, median, sizes, repeats, seed)
numbers = cm.densities({f"n = {n}": values[n].to_frame("log synthetic likelihood") for n in values})
figure, axes = cm.plots.panels(size=(5.5, 2.8))
cm.plots.marginals(numbers, axes)
caption = f"The log synthetic likelihood at one point, evaluated {repeats} times for each n."
run.save_figure(figure, "likelihood_noise", numbers, caption, paper.DATA_NAME)
values.agg(["mean", "std"]).rename_axis(columns="n").round(1)

# %% [markdown]
# ## What noise does to a Metropolis step
#
# The paper argues that simulating afresh at every step keeps the right distribution. We can test
# that on a tiny case. Let the posterior of one parameter $\theta$ be a Gaussian with mean 0 and
# standard deviation 1, so that $\log L = -\theta^2/2$. Start many *chains* of Metropolis steps in
# that posterior, and add fresh Gaussian noise to every evaluation of $\log L$. A correct step would
# leave their standard deviation at 1.

# %%
CHAINS = 2000


def spread_of_chains(noise, afresh=True):
    """Return the standard deviation of the chains after 300 steps."""

    def noisy_log_L(theta):
        return -(theta**2) / 2 + noise * rng.standard_normal(CHAINS)

    theta = rng.standard_normal(CHAINS)
    log_L = noisy_log_L(theta)
    for _ in range(300):
        if afresh:
            log_L = noisy_log_L(theta)
        proposal = theta + rng.standard_normal(CHAINS)
        proposed_log_L = noisy_log_L(proposal)
        accept = np.log(rng.random(CHAINS)) < proposed_log_L - log_L
        theta = np.where(accept, proposal, theta)
        log_L = np.where(accept, proposed_log_L, log_L)
    return theta.std()


spreads = pd.Series({noise: spread_of_chains(noise) for noise in (0, 1, 3, 10)})
assert abs(spreads[0] - 1) < 5 / np.sqrt(2 * CHAINS)  # five standard errors
spreads.rename_axis("sd of the noise").to_frame("sd of the chains").T.round(2)

# %% [markdown]
# Without noise, the chains keep the posterior's width. With noise they spread out, because a step
# downhill is often accepted by luck. It is as if the likelihood were flatter than it is, so the
# prior gets more say than it should.
#
# ## Removing the noise
#
# The summaries' mean and covariance change smoothly with the parameters. So a polynomial that is
# fitted to many simulations at once knows them far better than any one simulation does. Such a
# polynomial is called an *emulator*, and the likelihood that it gives has no noise.
#
# The library's *converged fit*, `fit(study, model, method="converged")`, starts with an emulator
# over the whole prior. At each stage it does three things.
#
# 1. It samples the emulator's posterior by tempered SMC.
# 2. It measures the emulator's error against the simulator, at draws from that posterior.
# 3. It narrows the emulator's range round the posterior, as far as that error allows, and fits it
#    again.
#
# In the table of its stages, `error` is the standard deviation of the emulator's error in $\log L$
# over the posterior. The fit stops when that is below the notebook's `tolerance`, and the posterior
# lies well inside the range (`inside_box`). We leave out the column `worst_error`, a safety margin
# for step 3. The library never lets that margin fall below a fixed floor, so its last values
# measure nothing.

# %%
fitted = paper.fits(run, MODELS, ["combined"], method="converged")
converged = fitted["combined", "g4"]
converged.rounds.drop(columns="worst_error").rename_axis("stage").round(2)

# %% [markdown]
# ## Where the ridge comes from
#
# Figures S2 and S6 showed a ridge, along which the parameters change and the tracks hardly do. We
# can derive it. With $r = |\mathbf p|$ for the length of the polarity, $\mathbf u$ for the field
# and $\mathbf B$ for a Brownian motion, model {4} in the computed convention is
#
# $$
# \mathbf v = v\,\mathbf p, \qquad
# d\mathbf p = -4 D\,\Delta W\,(r^2 - 1)\,\mathbf p\,dt + D \gamma_4 \mathbf u\,dt
# + \sqrt{D}\,d\mathbf B.
# $$
#
# Tracks show the velocity $\mathbf v$ and never $\mathbf p$ itself, so we may measure the polarity
# in any unit. Let $\mathbf s = b\,\mathbf p$, with $b = (4\,\Delta W)^{1/4}$. Multiply the equation
# for $d\mathbf p$ by $b$, and put in $\mathbf p = \mathbf s / b$ and $4\,\Delta W = b^4$:
#
# $$
# \mathbf v = \frac{v}{b}\,\mathbf s, \qquad
# d\mathbf s = -D b^2 \left(|\mathbf s|^2 - b^2\right) \mathbf s\,dt + D b \gamma_4 \mathbf u\,dt
# + b \sqrt{D}\,d\mathbf B.
# $$
#
# Now give names to a speed, a rate and a bias:
#
# $$
# V = v / b, \qquad \tau = D b^2, \qquad g = \gamma_4 / b.
# $$
#
# In terms of these, the model is
#
# $$
# \mathbf v = V\,\mathbf s, \qquad
# d\mathbf s = -\tau \left(|\mathbf s|^2 - b^2\right) \mathbf s\,dt + \tau g\,\mathbf u\,dt
# + \sqrt{\tau}\,d\mathbf B.
# $$
#
# Apart from the first polarity, which is soon forgotten, the barrier survives only in the term
# $b^2$. The noise keeps $|\mathbf s|^2$ near 1, so when the well is shallow, $b^2$ is small beside
# it and hardly matters. Tracks then determine $V$, $\tau$ and $g$, and say little about $b$.
# Changing $b$ with the other three held still is a walk along the ridge.
#
# Here are three points on one ridge. Their barriers differ by a factor of 81, and their speeds $v$
# by a factor of 3. Yet their cells go almost equally far in the field.

# %%
V = 2.2
tau = 0.02
g = 1.3
b = np.array([0.1, 0.2, 0.3])
on_ridge = pd.DataFrame({"v": V * b, "delta_w": b**4 / 4, "D": tau / b**2, "gamma4": g * b})
assert np.allclose(with_scaled(on_ridge)[["V", "tau", "g"]], [V, tau, g])

summaries = predict(on_ridge, study.only("field"), seed, cells=2000)["field"]["60–180 min"]
means = summaries.groupby(np.repeat(on_ridge.index, 2000)).mean().round(1)
on_ridge.join(means.add_prefix("mean "))

# %% [markdown]
# ## The two posteriors
#
# Compare the two colours in the figure. For $v$, $\Delta W$, $D$ and $\gamma_4$ they lie far apart,
# because the two fits sit at different places on the ridge. For $V$, $\tau$ and $g$ they overlap,
# and the converged posterior is much narrower. Notice that its $D$ runs up to the prior's bound.

# %%
samples = {"Algorithm 1": with_scaled(noisy.samples), "converged": converged.samples}
bounds = converged.settings["prior"]
numbers = cm.densities(samples, bounds, log=["delta_w"])
figure = cm.plots.marginals(numbers, bounds=bounds)[0].figure
caption = (
    "The posterior of model {4} by Algorithm 1, and with the likelihood's noise removed: (a–d) the "
    "paper's parameters, with ΔW on a log axis, and (e–g) the combinations that tracks determine."
)
run.save_figure(figure, "converged_posterior", numbers, caption, paper.DATA_NAME)
converged

# %% [markdown]
# The next table gives the converged means for each replicate, and for the control model as well,
# which has no $\gamma_4$. Every one of these fits has a smaller $v$ than the paper's.

# %%
by_replicate = paper.fits(run, ["control", "g4"], method="converged")
rows = run.add_rows(paper.posterior_rows(by_replicate), "electrotaxis/posteriors")
rows.pivot_table("mean", ["model", "data"], "parameter", sort=False).round(4)

# %% [markdown]
# ## Two checks that use no emulator
#
# Two methods disagree, so we need a way to tell which is right. Both of these checks use the
# simulator alone.
#
# The first repeats our tiny case on the cells. We start chains in the converged posterior, and move
# them as Algorithm 1 does. For comparison, one more set of chains uses the same random numbers in
# every simulation, which takes the noise away. In panel (a), those chains stay near their start,
# while the mean of the chains with $n = 500$ drifts up towards the published $v$. With a larger $n$
# they tend to drift more slowly. The run is too short to show where they would end.
#
# The second check walks along the ridge. At each $b$ we find the best $V$, $\tau$ and $g$, and
# evaluate the likelihood there with many simulated cells. In panel (b), it is highest at small $b$,
# where the converged posterior lies.

# %%
chain_count = 64
steps = max(30, round(300 * run["effort"]))
sizes = [500, 2000, 8000]
tables = [run.cached(follow_chains, study, converged, n, chain_count, steps, seed) for n in sizes]
control = run.cached(
    follow_chains, study, converged, max(sizes), chain_count, steps, seed, noisy=False
)
chains = pd.concat([*tables, control])

cells = max(4000, round(30_000 * run["effort"]))
b_values = np.arange(0.2, 0.75, 0.07).round(2)
ridge = run.cached(ridge_profile, study, converged, b_values, cells, seed)

figure, axes = cm.plots.panels(1, 2, (4.2, 3.1))
cm.plots.chain_means(chains, axes[0]).set_title("chains started in the converged posterior")
b_ranges = {
    name: ridge_position(each.samples.delta_w).quantile([0.05, 0.95])
    for name, each in {"Algorithm 1": noisy, "converged": converged}.items()
}
cm.plots.ridge(ridge, b_ranges, axes[1]).set_title("the likelihood along the ridge")
numbers = cm.stack("panel", {"a": chains, "b": ridge})
caption = (
    f"(a) The mean v of {chain_count} chains that start in the converged posterior, with a band of "
    "one standard error. (b) The best log likelihood at each position b along the ridge."
)
run.save_figure(figure, "noise_bias", numbers, caption, paper.DATA_NAME)
ends = chains[chains.step.isin([0, steps])]
ends.pivot(index=["likelihood", "simulations"], columns="step", values=["mean", "sem"]).round(3)

# %% [markdown]
# Between the two posteriors, the log likelihood changes by about as much as its own noise at
# $n = 500$. So Algorithm 1 barely feels that slope. It wanders towards large $b$, where the prior
# has more room. The converged posterior climbs the slope until $D = \tau / b^2$ meets the prior's
# bound.
#
# ## The 16 models again
#
# Without the noise, the evidences $Z$ of [notebook 6](06_model_choice.ipynb) have small errors. In
# the figure, the eight models that have $\gamma_4$ all stand above the eight that lack it. The
# table under it gives the probability that each effect is present, which is the total probability
# of the models that have it.

# %%
run.add_rows(paper.evidence_rows(fitted), "electrotaxis/evidence")
ranking = Ranking.of(fitted.values())
figure, (ax,) = cm.plots.panels(size=(5, 3.8))
ranking.plot(ax, highlight="g4")
caption = f"The {len(fitted)} models ranked by their converged evidence. Model {{4}} is red."
run.save_figure(figure, "converged_evidence", ranking.to_frame(), caption, paper.DATA_NAME)
ranking.mechanisms().round(3).to_frame()

# %%
lead = ranking.lead("g4")
lead

# %% [markdown]
# ## The held-out reversal again
#
# In [notebook 7](07_field_validation.ipynb), the measured cells went further after the reversal
# than Algorithm 1's posterior predicted. Does the converged posterior do better? The table gives
# each gap in µm, with its 95% interval. A negative gap means that the real cells went further, and
# the verdict "yes" means that the gap is real.

# %%
held_out = paper.study(run, assays=("held out",))
gaps = {}
for name, posterior in {"Algorithm 1": noisy, "converged": converged}.items():
    gaps[name] = displacement_gap(posterior.samples, held_out, seed)
caption = "The held-out mean displacement after the reversal, minus what each posterior predicts."
table = run.save_table(cm.stack("posterior", gaps), "held_out_gap", caption, paper.DATA_NAME)
table[["posterior", "estimate", "low", "high", "verdict"]].round(1)

# %% [markdown]
# ## What the paper found, and what we found
#
# **The paper's main conclusion stands.** Polarity bias is needed, by a wide margin, and no other
# effect adds to it. The lead of {4} over the larger models is smaller, and is mostly the price of
# their wide priors. It says that the other effects are small, and not that they are zero.
#
# **Its prediction of the reversal has the right direction, but falls short.** Removing the noise
# narrows the gap and does not close it. So the model, or its four summaries, must share the blame.
#
# **Its values of $v$, $\Delta W$, $D$ and $\gamma_4$ do not stand**, and neither do the times to
# polarise that follow from them. They mark where the noise left the sampler on the ridge. The
# converged values are no measurement either, since they depend on the prior's bound on $D$. What
# these summaries determine is $V$, $\tau$ and $g$, and that the well is shallow.
#
# Our answers in the table come from the converged fit.

# %%
known = converged.samples.apply(lambda column: f"{column.mean():.3g} ± {column.std():.2g}")
run.findings(
    {
        "Which model is best?": (
            "g4, polarity bias alone.",
            f"{ranking.to_frame().model[0]}. The lead of g4 in log Z is {lead.estimate:.1f}.",
        ),
        "Does Algorithm 1 keep its target distribution?": (
            "It says so.",
            "At n = 500, the chains' mean v goes from {:.2f} to {:.2f} µm/min in {} steps.".format(
                *tables[0]["mean"].iloc[[0, -1]], steps
            ),
        ),
        "Does the model predict the reversal?": (
            "Yes.",
            f"The gap in µm is {gaps['converged'].estimate:.0f}.",
        ),
        "What do the summaries determine?": (
            "It reports v, ΔW, D and γ4.",
            f"V = {known.V} µm/min, τ = {known.tau} per minute and g = {known.g}.",
        ),
    }
    | paper.parameter_findings(run, fitted, ("combined", "g4"))
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# In the tiny case, let each chain keep its noisy $\log L$ until it accepts a proposal, by passing
# `afresh=False`. What happens to the spread? Why might that still be no cure for the cells?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
kept = pd.Series({noise: spread_of_chains(noise, afresh=False) for noise in spreads.index})
table = pd.DataFrame({"simulated afresh": spreads, "kept": kept})
table.rename_axis("sd of the noise").T.round(2)

# %% [markdown]
# With modest noise, the chains now keep the right width. This is the *pseudo-marginal* method,
# which is exact in the long run if the noisy likelihood is right on average, up to a constant
# factor. With large noise, though, a chain soon draws a very lucky value, and then rejects almost
# every proposal. It stays wherever that luck found it, so the long run is far too long.

# %% [markdown]
# ### Exercise 2
#
# Build a small emulator. At 40 values of $D$ from 0.02 to 0.2 per minute, simulate 50 control
# cells, and take their mean net displacement $Y_2$. Keep the other parameters at `median`. Fit a
# quadratic in $\log D$ through these means. Is it closer to the truth than the means themselves
# are? Use 1000 cells at each $D$ for the truth.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
design = pd.DataFrame([vars(median)] * 40).assign(D=np.geomspace(0.02, 0.2, 40))


def mean_Y2(cells, seed):
    summaries = predict(design, study.only("control"), seed, cells)["control"]
    return summaries.to_numpy()[:, 1].reshape(len(design), cells).mean(axis=1)


rough = mean_Y2(50, seed)
truth = mean_Y2(1000, seed + 1)
emulator = np.polynomial.Polynomial.fit(np.log(design.D), rough, deg=2)
for name, estimate in {"means": rough, "emulator": emulator(np.log(design.D))}.items():
    print(f"The typical error of the {name} is {np.sqrt(np.mean((estimate - truth) ** 2)):.1f} µm.")

# %% [markdown]
# The emulator's three coefficients are shared by all 40 simulations, so most of their noise
# averages out. It is also a fixed, smooth function, which gives the same answer each time that a
# sampler asks.

# %% [markdown]
# ## Read on
#
# Previous: [Does it predict what happens when the field reverses?](07_field_validation.ipynb)
#
# Next: [The whole track](09_whole_track.ipynb)
