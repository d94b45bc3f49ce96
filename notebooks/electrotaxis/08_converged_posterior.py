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

from cellmotility.models.electrotaxis import MODELS, Parameters, Ranking
from cellmotility.models.electrotaxis.diagnostics import (
    chain_drift,
    likelihood_noise,
    ridge_profile,
)
from cellmotility.models.electrotaxis.natural import ridge_position, with_scaled
from cellmotility.plots import posteriors as plot
from cellmotility.plots.style import panels, wrapped
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run
from cellmotility.results import stack
from cellmotility.statistics.density import densities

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
values = run.cached(likelihood_noise, study, median, [500, 2000, 8000, 32000], repeats, seed)
numbers = densities({f"n = {n}": values[n].to_frame("log synthetic likelihood") for n in values})
figure, axes = panels(size=(5.5, 2.8))
plot.marginals(numbers, axes)
caption = "The log synthetic likelihood at one point, for four numbers of simulated cells."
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
# It stops when the `error` at the posterior is within its tolerance, the `doubt` about the rest of
# the range is small, and the posterior is `clear` of the range's edges.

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
numbers = densities({"Algorithm 1": with_scaled(noisy.samples), "converged": converged.samples})
figure, axes = wrapped(7, 4, (2.7, 2.3))
plot.marginals(numbers, axes)
caption = "Model {4} by Algorithm 1, and with the likelihood's noise removed."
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
# would leave their mean where it is. Second, walk along the ridge: fix $b$, find the best $V$,
# $\tau$ and $g$, and evaluate the likelihood there with many simulated cells.

# %%
steps, cells = max(30, round(300 * run["effort"])), max(4000, round(30_000 * run["effort"]))
drift = pd.concat(
    run.cached(chain_drift, study, converged, n, 64, steps, seed) for n in (500, 2000, 8000)
)
b_values = np.arange(0.2, 0.75, 0.07).round(2)
ridge = run.cached(ridge_profile, study, converged, b_values, cells, seed)

figure, axes = panels(1, 2, (4.2, 3.1))
plot.drift(drift, axes[0]).set_title("(a) the bias shrinks as n grows")
b_ranges = {
    name: ridge_position(each.samples.delta_w).quantile([0.05, 0.95])
    for name, each in {"Algorithm 1": noisy, "converged": converged}.items()
}
plot.ridge(ridge, b_ranges, axes[1]).set_title("(b) the likelihood along the ridge")
numbers = stack("panel", {"a": drift, "b": ridge})
caption = "Chains that start in the converged posterior (a), and the profile likelihood of b (b)."
run.save_figure(figure, "noise_bias", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# The likelihood rises along the ridge towards small $b$, by about as much as its own noise at
# $n = 500$. Algorithm 1 barely feels that slope, and drifts towards large $b$, where the prior has
# more room. The converged posterior climbs until it meets the prior's bound on $D$.
#
# ## The 16 models again

# %%
run.add_rows(paper.evidence_rows(fitted), "electrotaxis/evidence")
ranking = Ranking.of(fitted.values())
figure, (ax,) = panels(size=(5, 3.8))
plot.ranking(ranking.to_frame(), ax, highlight="g4")
caption = "The 16 models ranked by their converged evidence."
run.save_figure(figure, "converged_evidence", ranking.to_frame(), caption, paper.DATA_NAME)
ranking

# %%
ranking.mechanisms().round(3).to_frame()

# %% [markdown]
# ## What it means
#
# **The paper's main conclusion stands.** Polarity bias is needed, by a wide margin, and no other
# effect adds to it. The lead of {4} over the larger models is smaller, and is mostly the price of
# their wide priors: it says that the other effects are small, not that they are zero.
#
# **Its predictions stand.** They rest on $V$, $\tau$ and $g$, on which the two posteriors overlap.
#
# **Its values of $v$, $\Delta W$, $D$ and $\gamma_4$ do not**, nor the times to polarise that
# follow from them. They mark where the noise left the sampler on the ridge. The converged values
# are no measurement either, since they lean on the prior's bound on $D$. What these data determine
# is $V$, $\tau$ and $g$, and that the well is shallow.

# %% [markdown]
# Previous: [Does it predict what happens when the field reverses?](07_field_validation.ipynb)
#
# Next: [Do the cells spread faster than diffusion?](../progenitors/01_tamsd.ipynb)
