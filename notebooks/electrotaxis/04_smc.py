# %% [markdown]
# # 4. From the prior to the posterior, by degrees
#
# *Supplement §3.2: Algorithm 1, with Fig. 2 of the main text and Fig. S2.*
#
# The priors are wide and the posterior is tiny. How do we find it, and what does it say about a
# cell with no field?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/04_smc.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
particles = None  # N. None takes the profile's value, here and below
simulations = None  # n
final_steps = None

# %%
import numpy as np
from scipy import stats

import cellmotility as cm
from cellmotility.inference import Box, Schedule, Target
from cellmotility.inference.smc import smc
from cellmotility.models.electrotaxis import Protocol, polarisation
from cellmotility.models.electrotaxis.prediction import predict_tracks
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/04_smc", profile, seed, data, out, **settings)
run

# %% [markdown]
# ## Tempering
#
# Sequential Monte Carlo draws $N$ particles from the prior and leads them through
#
# $$\pi_T(\theta) \propto \pi(\theta)\, L(\theta)^T$$
#
# as $T$ climbs from 0 to 1. Each round does three things:
#
# 1. It raises $T$ until the effective sample size, $(\sum W)^2 / \sum W^2$, has fallen by a fifth.
# 2. It resamples the particles if that size is below $N/3$.
# 3. It moves each particle by one Metropolis step.
#
# More Metropolis steps at the end separate the copies that resampling made.
#
# The sampler knows nothing about cells, so we can try it where the answer is known. After $h$
# heads and $t$ tails, the posterior of a coin's bias is the distribution Beta($h + 1$, $t + 1$).

# %%
heads = 7
tails = 3


def log_likelihood(points, rng):
    return heads * np.log(points[:, 0]) + tails * np.log(1 - points[:, 0])


coin = Target(Box(np.array([0.0]), np.array([1.0])), log_likelihood)
bias = smc(coin, Schedule(), np.random.default_rng(seed)).points
exact = stats.beta(heads + 1, tails + 1)
print(f"SMC:   mean {bias.mean():.3f}, standard deviation {bias.std():.3f}")
print(f"exact: mean {exact.mean():.3f}, standard deviation {exact.std():.3f}")

# %% [markdown]
# ## The control cells
#
# The priors are uniform: $v < 5$ µm/min, $\Delta W < 5$ and $D < 0.5$ per minute.

# %%
posterior = paper.fits(run, ["control"])["combined", "control"]
posterior

# %%
figure, axes = cm.plots.panels(1, 3)
cm.plots.smc_rounds(posterior.rounds, axes)
caption = "The course of Algorithm 1 on the control cells."
run.save_figure(figure, "smc_rounds", posterior.rounds, caption, paper.DATA_NAME)

# %% [markdown]
# ## Figure 2
#
# Each posterior sample implies a chance of being polarised, and mean times to polarise from
# $\mathbf p = 0$ and to depolarise from $|\mathbf p| = 1$. All three are integrals of the
# stationary distribution.

# %%
implied = polarisation(posterior.samples, posterior.settings["convention"])
numbers = cm.densities({"control": posterior.samples.join(implied)})
replicate = 1
observed = run.dataset(f"corneal/Ctrl-{replicate}")
simulated = predict_tracks(posterior, Protocol(), len(observed), seed)

figure, axes = cm.plots.panels(2, 4, (2.7, 2.6))
cm.plots.marginals(numbers, axes[[0, 1, 2, 4, 5, 6]])
observed.plot(axes[3]).set_title(f"observed, replicate {replicate}")
simulated.plot(axes[7]).set_title("simulated")
cm.plots.same_limits(axes[[3, 7]])
caption = (
    "The control posterior, what it implies for polarisation, and observed and simulated tracks."
)
run.save_figure(figure, "fig_2", numbers, caption, paper.DATA_NAME)

# %%
run.compare(
    {
        "probability of being polarised": implied.probability_polarised.mean(),
        "mean time to polarise (min)": implied.time_to_polarise.mean(),
        "mean time to depolarise (min)": implied.time_to_depolarise.mean(),
    }
)

# %% [markdown]
# ## Figure S2

# %%
paper.save_corner(run, posterior, "fig_s2", "The control posterior, in pairs.")

# %% [markdown]
# ## What it means
#
# The well is very shallow: $\Delta W$ is far below 1. Cells are nearly always polarised all the
# same, because there is much more room outside the threshold than inside it.
#
# The pairs show a curved ridge. A larger $v$, a deeper well and a smaller $D$ give almost the same
# tracks, so the data fix combinations of the three much better than any one.
# [Notebook 8](08_converged_posterior.ipynb) returns to that. First we ask whether the model
# [predicts cells that it has not seen](05_control_validation.ipynb).

# %% [markdown]
# Previous: [A likelihood made by simulation](03_synthetic_likelihood.ipynb)
#
# Next: [Does the control model predict new cells?](05_control_validation.ipynb)
