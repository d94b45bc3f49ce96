# %% [markdown]
# # 8. What the data really determine
#
# *Beyond the paper.*
#
# Algorithm 1 reproduces the published posteriors. But its likelihood is noisy, and it simulates the
# current particle afresh at every step. Does it reach the posterior that it aims at, the one with
# $n \to \infty$? If not, which conclusions survive?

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
from cellmotility.models.electrotaxis.prediction import displacement_gap
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
settings |= {"tolerance": tolerance, "effort": effort}
run = Run("electrotaxis/08_converged_posterior", profile, seed, data, out, **settings)
study = paper.study(run)
noisy = paper.fits(run, ["g4"], ["combined"])["combined", "g4"]
run

# %% [markdown]
# ## The likelihood's noise
#
# A Metropolis step works on differences in $\log L$ of about 1. Here is $\log L_n$, evaluated many
# times at one point, the median of Algorithm 1's posterior.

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
# At the paper's $n = 500$, noise decides most steps. It falls only as $1/\sqrt n$.
#
# ## Removing it
#
# The summaries' mean and covariance change smoothly with the parameters. So a polynomial fitted to
# many simulations at once, an *emulator*, knows them far better than any one simulation does. The
# library's default method starts with an emulator over the whole prior. At each stage it
#
# 1. samples the emulator's posterior, with the same tempered SMC;
# 2. measures the emulator's error against the simulator, at draws from that posterior;
# 3. narrows the emulator's range, but only as far as that error justifies.
#
# It stops when the `error` at the posterior is within its tolerance, the `worst_error` anywhere in
# the range is moderate, and the posterior lies well inside that range (`inside_box`).

# %%
fitted = paper.fits(run, MODELS, ["combined"], "converged")
converged = fitted["combined", "g4"]
converged.rounds.rename_axis("stage").round(2)

# %% [markdown]
# ## The two posteriors
#
# Tracks show $v\,\mathbf p$, never $\mathbf p$ alone. While the well is shallow, measuring
# $\mathbf p$ in units of $1/b$, with $b = (4\Delta W)^{1/4}$, leaves three combinations that
# matter:
#
# $$V = v / b, \qquad \tau = D b^2, \qquad g = \gamma_4 / b.$$
#
# They are a speed, a rate of turning and a bias. $b$ itself runs along the ridge of Figs. S2 and
# S6.

# %%
samples = {"Algorithm 1": with_scaled(noisy.samples), "converged": converged.samples}
bounds = converged.settings["prior"]
numbers = cm.densities(samples, bounds, log=["delta_w"])
figure = cm.plots.marginals(numbers, bounds=bounds)[0].figure
caption = "Model {4} by Algorithm 1, and with the likelihood's noise removed. ΔW has a log axis."
run.save_figure(figure, "converged_posterior", numbers, caption, paper.DATA_NAME)
converged

# %%
by_replicate = paper.fits(run, ["control", "g4"], method="converged")
rows = run.add_rows(paper.posterior_rows(by_replicate), "electrotaxis/posteriors")
rows.pivot_table("mean", ["model", "data"], "parameter", sort=False).round(4)

# %% [markdown]
# ## Two checks that use no emulator
#
# First, start chains in the converged posterior and move them as Algorithm 1 does. A correct move
# would leave their mean where it is. As a control, the last set of chains makes the same move with
# the noise taken away: its simulations use the same random numbers at every step.
#
# Second, walk along the ridge: fix $b$, find the best $V$, $\tau$ and $g$, and evaluate the
# likelihood there with many simulated cells.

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
    f"The mean v of {chain_count} chains that start in the converged posterior, with a noisy and "
    "with a noise-free likelihood (a), and the profile likelihood of b (b)."
)
run.save_figure(figure, "noise_bias", numbers, caption, paper.DATA_NAME)
ends = chains[chains.step.isin([0, steps])]
ends.pivot(index=["likelihood", "simulations"], columns="step", values=["mean", "sem"]).round(3)

# %% [markdown]
# Compare each noisy set of chains with the control. With a larger $n$ they leave more slowly. The
# run is too short to show where they would end, and so whether the bias itself is any smaller.
#
# The likelihood rises along the ridge towards small $b$, by about as much as its own noise at
# $n = 500$. Algorithm 1 barely feels that slope, and wanders towards large $b$, where the prior has
# more room. The converged posterior climbs until it meets the prior's bound on $D$.
#
# ## The 16 models again

# %%
run.add_rows(paper.evidence_rows(fitted), "electrotaxis/evidence")
ranking = Ranking.of(fitted.values())
figure, (ax,) = cm.plots.panels(size=(5, 3.8))
ranking.plot(ax, highlight="g4")
caption = f"The {len(fitted)} models ranked by their converged evidence."
run.save_figure(figure, "converged_evidence", ranking.to_frame(), caption, paper.DATA_NAME)
ranking

# %%
ranking.mechanisms().round(3).to_frame()

# %%
ranking.lead("g4")

# %% [markdown]
# ## The held-out reversal again
#
# In [notebook 7](07_field_validation.ipynb), Algorithm 1's posterior predicted how far the cells go
# along $x$ after the field reverses. Does the converged posterior predict it any better?

# %%
held_out = paper.study(run, assays=("held out",))
gaps = {}
for name, posterior in {"Algorithm 1": noisy, "converged": converged}.items():
    gaps[name] = displacement_gap(posterior.samples, held_out, seed)
    print(f"{name}: {gaps[name].sentence}")
caption = "The held-out mean displacement after the reversal, less what each posterior predicts."
table = run.save_table(cm.stack("posterior", gaps), "held_out_gap", caption, paper.DATA_NAME)

# %% [markdown]
# ## What it means
#
# **The paper's main conclusion stands.** Polarity bias is needed, by a wide margin, and no other
# effect adds to it. The lead of {4} over the larger models is smaller, and is mostly the price of
# their wide priors: it says that the other effects are small, not that they are zero.
#
# **Its prediction of the reversal has the right direction, but falls short.** The measured cells go
# further after the reversal than either posterior predicts, and the last cell gives each gap with
# its interval. Algorithm 1's posterior is so wide that its gap is poorly known. Removing the noise
# narrows the gap but does not close it, so the model or its summaries must share the blame.
#
# **Its values of $v$, $\Delta W$, $D$ and $\gamma_4$ do not stand**, nor the times to polarise
# that follow. They mark where the noise left the sampler on the ridge. The converged values
# are no measurement either, since they lean on the prior's bound on $D$. What these data determine
# is $V$, $\tau$ and $g$, and that the well is shallow.

# %% [markdown]
# Previous: [Does it predict what happens when the field reverses?](07_field_validation.ipynb)
#
# Next: [Do the cells spread faster than diffusion?](../progenitors/01_tamsd.ipynb)
