# %% [markdown]
# # 4. From the prior to the posterior, by degrees
#
# *Supplement §3.2: Algorithm 1 and Eq. S8, with Fig. 2 of the main text and Fig. S2.*
#
# We have parameters $\theta$, a prior density $\pi(\theta)$, and from [notebook
# 3](03_synthetic_likelihood.ipynb) a likelihood $L(\theta)$. The posterior is proportional to
# $\pi(\theta)\,L(\theta)$. We want a *sample* from it: many values of $\theta$ whose histogram has
# the posterior's shape.
#
# The difficulty is that the prior is wide and the posterior is tiny, so almost every draw from the
# prior is hopeless. *Sequential Monte Carlo* (SMC) closes in on the posterior by degrees. We build
# it on a problem whose answer we know, and then ask what it says about cells without a field.

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/04_smc.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
particles = None  # N for the cells. None takes the profile's value, here and below
simulations = None  # n
final_steps = None

# %%
import numpy as np
import pandas as pd
from scipy.optimize import brentq

import cellmotility as cm
from cellmotility.inference import Box, Schedule, Target
from cellmotility.inference.smc import smc
from cellmotility.models.electrotaxis import Likelihood, Protocol, polarisation
from cellmotility.models.electrotaxis.prediction import predict_tracks
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/04_smc", profile, seed, data, out, **settings)
rng = np.random.default_rng(seed)
run

# %% [markdown]
# ## A tiny problem
#
# A cell's speed is the product of two unknowns, the parameter $v$ and the length $r$ of its
# polarity. Suppose that we measure a speed of 2 µm/min, with a Gaussian error whose standard
# deviation is 0.1 µm/min. Then $\theta = (v, r)$, and apart from a constant,
#
# $$
# \log L(\theta) = -\frac12 \left(\frac{v r - 2}{0.1}\right)^2.
# $$
#
# The prior is uniform on the box $0 < v < 5$ and $0 < r < 2$. The posterior must lie along the
# curve $v r = 2$. With only two parameters, we can find its means and standard deviations by adding
# up the likelihood on a fine grid. That gives us an answer to check against. With the seven
# parameters of the full model, such a grid would be far too large.

# %%
UPPER = np.array([5.0, 2.0])  # the prior's bounds on v and r


def log_likelihood(theta):
    """Return log L for an array that has one row (v, r) for each particle."""
    return -0.5 * ((theta[:, 0] * theta[:, 1] - 2) / 0.1) ** 2


centres = (np.arange(400) + 0.5) / 400
grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2) * UPPER
mass = np.exp(log_likelihood(grid))
exact_mean = np.average(grid, axis=0, weights=mass)
exact_sd = np.sqrt(np.average((grid - exact_mean) ** 2, axis=0, weights=mass))
pd.DataFrame({"mean": exact_mean, "sd": exact_sd}, index=["v", "r"]).round(3)

# %% [markdown]
# ## Tempering
#
# SMC follows $N$ values $\theta_1, \dots, \theta_N$, which are called *particles*. It leads them
# through a series of densities
#
# $$
# \pi_T(\theta) \propto \pi(\theta)\,L(\theta)^T,
# $$
#
# while the *temperature* $T$ climbs from 0 to 1. (The name is the paper's; a physicist would call
# $T$ the inverse temperature.) At $T = 0$ this is the prior, which is easy to draw from. At $T = 1$
# it is the posterior. Each particle carries a *weight* $w_i$, which says how much it counts in an
# average. (The paper writes $W_i$, which is the potential in our notebooks.) Three operations keep
# the weighted particles a fair sample of $\pi_T$.
#
# ### Reweighting
#
# Raising the temperature by $\Delta T$ multiplies the density at $\theta$ by
# $L(\theta)^{\Delta T}$. So we multiply each weight by the same factor:
#
# $$
# \log w_i \leftarrow \log w_i + \Delta T\,\log L(\theta_i).
# $$
#
# Only the ratios of the weights matter. So store their logarithms, and subtract the largest before
# taking exponentials, or they will all round to zero.
#
# A large $\Delta T$ would put nearly all the weight on one particle. The *effective sample size*
# measures how many particles still count:
#
# $$
# \text{ESS} = \frac{\left(\sum_i w_i\right)^2}{\sum_i w_i^2}. \tag{S8}
# $$
#
# It is $N$ when the weights are equal, and 1 when one particle has them all. We choose $\Delta T$
# so that the ESS after reweighting is $\alpha = 0.8$ times the ESS just before it. A root finder
# does that, searching between $10^{-6}$ and $1 - T$. If even $\Delta T = 1 - T$ leaves the ESS
# above this goal, we take it, and this round is the last. If even $10^{-6}$ takes the ESS below the
# goal, we take $10^{-6}$.

# %%
ALPHA = 0.8
SMALLEST_INCREMENT = 1e-6


def normalised(log_w):
    w = np.exp(log_w - log_w.max())
    return w / w.sum()


def ess(log_w):
    return 1 / np.sum(normalised(log_w) ** 2)


def next_increment(log_w, log_L, T):
    def surplus(increment):
        return ess(log_w + increment * log_L) - ALPHA * ess(log_w)

    if surplus(1 - T) >= 0:
        return 1 - T
    if surplus(SMALLEST_INCREMENT) <= 0:
        return SMALLEST_INCREMENT
    return brentq(surplus, SMALLEST_INCREMENT, 1 - T)


# %% [markdown]
# ### Resampling
#
# Round after round, the ESS falls. When it is below $N/3$, we draw $N$ new particles from the old
# ones, with replacement, and with probabilities proportional to the weights. Then we make all the
# weights equal again. Heavy particles are copied several times, and light ones die out.
#
# ### Moving
#
# Copies tell us nothing new, so in every round each particle tries one *Metropolis step*. It draws
# a proposal $\theta^\ast$ from the *kernel* $K(\theta^\ast \mid \theta)$, which is a Gaussian
# centred on the particle, with a covariance matrix $\Sigma_K$. It moves there with the probability
#
# $$
# \min\left(1,\; \left[\frac{L(\theta^\ast)}{L(\theta)}\right]^T
# \frac{\pi(\theta^\ast)}{\pi(\theta)}\,
# \frac{K(\theta \mid \theta^\ast)}{K(\theta^\ast \mid \theta)}\right),
# $$
#
# and otherwise it stays where it is. This *acceptance ratio* is chosen so that a sample of $\pi_T$
# is still a sample of $\pi_T$ after the step. The weights therefore do not change.
#
# Two of the three factors are simple here. A Gaussian step is as likely forwards as backwards, so
# the ratio of the kernels is 1. (The paper prints that ratio upside down, which does no harm for
# this reason.) The ratio of the uniform priors is 1 inside the box and 0 outside, so a proposal
# outside is rejected without computing its likelihood.
#
# The steps should be about as large as the cloud of particles. So after each resampling, $\Sigma_K$
# becomes the covariance matrix of the resampled particles, and it stays so until the next
# resampling.

# %%
N = 1000


def resample(theta, log_w):
    """Return the new particles, their log weights, and the kernel's new covariance."""
    theta = theta[rng.choice(N, size=N, p=normalised(log_w))]
    return theta, np.zeros(N), np.cov(theta.T)


def move(theta, T, covariance, log_likelihood, upper):
    proposal = theta + rng.multivariate_normal(np.zeros(len(upper)), covariance, size=N)
    inside = np.all((proposal > 0) & (proposal < upper), axis=1)
    log_ratio = np.full(N, -np.inf)
    log_ratio[inside] = T * (log_likelihood(proposal[inside]) - log_likelihood(theta[inside]))
    accept = np.log(rng.random(N)) < log_ratio
    return np.where(accept[:, None], proposal, theta)


# %% [markdown]
# ## Algorithm 1: the three operations together
#
# 1. Draw $N = 1000$ particles from the prior, with equal weights, and set $T = 0$. Start with a
#    diagonal $\Sigma_K$. For the tiny problem, both of its variances are 0.01.
# 2. Choose $\Delta T$, reweight the particles, and add $\Delta T$ to $T$.
# 3. If the ESS is now below $N/3$, resample and renew $\Sigma_K$.
# 4. Give every particle one Metropolis step at the new $T$. If $T < 1$, go back to step 2.
# 5. Resample once more and renew $\Sigma_K$, so that the weights are equal. Then give every
#    particle 100 Metropolis steps at $T = 1$, to separate the copies. Where they end is the sample.

# %%
FINAL_STEPS = 100


def algorithm_1(log_likelihood, upper, first_variances):
    """Return the final particles, and each round's temperature, particles and weights."""
    theta = rng.uniform(0, upper, size=(N, len(upper)))
    log_w = np.zeros(N)
    covariance = np.diag(first_variances)
    T = 0.0
    history = [(T, theta, log_w)]
    while T < 1:
        log_L = log_likelihood(theta)
        increment = next_increment(log_w, log_L, T)
        log_w = log_w + increment * log_L
        T = T + increment
        if ess(log_w) < N / 3:
            theta, log_w, covariance = resample(theta, log_w)
        theta = move(theta, T, covariance, log_likelihood, upper)
        history.append((T, theta, log_w))

    theta, log_w, covariance = resample(theta, log_w)
    for _ in range(FINAL_STEPS):
        theta = move(theta, 1, covariance, log_likelihood, upper)
    return theta, history


by_hand, history = algorithm_1(log_likelihood, UPPER, first_variances=[0.01, 0.01])
print(f"The temperature reached 1 in {len(history) - 1} rounds.")

# %% [markdown]
# Watch the particles in the animation. As $T$ rises, those far from the curve lose their weight and
# shrink, and the ESS in the title falls. At each resampling they vanish, and the ESS jumps back to
# $N$.

# %%
frames = [(f"round {number}", *state) for number, state in enumerate(history)]
frames.append(("after the final steps", 1.0, by_hand, np.zeros(N)))


def draw_round(ax, frame):
    name, T, theta, log_w = frame
    ax.scatter(*theta.T, s=4 * N * normalised(log_w), alpha=0.5, linewidths=0)
    v = np.linspace(1, 5)
    ax.plot(v, 2 / v, color="black", linewidth=0.8)
    ax.set(xlim=(0, 5), ylim=(0, 2), xlabel="v (µm/min)", ylabel="r")
    ax.set_title(f"{name}: T = {T:.2g}, ESS = {ess(log_w):.0f}")


caption = (
    "An animation of tempering on the tiny problem. Each dot is a particle, whose area is its "
    "weight. The line is v r = 2 µm/min."
)
run.animate(draw_round, frames, caption, "a made-up measurement")

# %% [markdown]
# The library's `smc` is the same algorithm, for any prior and any likelihood. Both samples are
# random, so neither gives the grid's answer exactly. For $N$ independent draws, the error of a mean
# would be $1/\sqrt N$, or about 3%, of the standard deviation. The checks below allow five times
# that.

# %%
target = Target(Box(np.zeros(2), UPPER), lambda theta, rng: log_likelihood(theta))
by_library = smc(target, Schedule(), rng, first_variances=np.array([0.01, 0.01])).points

answers = {"grid": [*exact_mean, *exact_sd]}
for name, sample in {"by hand": by_hand, "library": by_library}.items():
    answers[name] = [*sample.mean(axis=0), *sample.std(axis=0)]
    assert np.allclose(sample.mean(axis=0), exact_mean, rtol=0, atol=5 * exact_sd / np.sqrt(N))
    assert np.allclose(sample.std(axis=0), exact_sd, rtol=5 / np.sqrt(N))
pd.DataFrame(answers, index=["mean of v", "mean of r", "sd of v", "sd of r"]).T.round(3)

# %% [markdown]
# ## The control cells
#
# Four things change for the measured cells.
#
# - The parameters $\theta$ are those of [notebook 2](02_model.ipynb): the speed $v$, the depth
#   $\Delta W$ of the well that holds the polarity, and the polarity's diffusivity $D$. Their priors
#   are uniform from 0 up to 5 µm/min, 5, and 0.5 per minute.
# - The first $\Sigma_K$ has the variances 0.01 for $v$, 0.0025 for $\Delta W$ and 0.0001 for $D$.
# - $L$ is the synthetic likelihood $L_n$ of the control cells of both replicates, with $n = 500$
#   simulated cells. It follows the authors' own conventions for the noise, as notebook 3 explains.
#   The library's `Likelihood` computes its logarithm, for a table with one particle in each row.
# - That likelihood is random. In every Metropolis step, Algorithm 1 simulates afresh for the
#   particle as well as for its proposal, as our `move` above would. For reweighting, you may
#   simulate again or, like the library, reuse the value from the particle's last step.
#
# The function below is that likelihood, in the form that `algorithm_1` takes. You can run your own
# sampler on it, with
# `algorithm_1(log_likelihood_of_cells, np.array([5, 5, 0.5]), [0.01, 0.0025, 0.0001])`. That takes
# a minute or two. Your means will vary from run to run, but they should lie within about one
# posterior standard deviation of the paper's, which stand at the end of this notebook.

# %%
study = paper.study(run, "combined", assays=("control",))
synthetic = Likelihood(study, simulations=500)


def log_likelihood_of_cells(theta):
    return synthetic(pd.DataFrame(theta, columns=["v", "delta_w", "D"]), rng)


log_likelihood_of_cells(np.array([[1.1, 0.02, 0.05], [2.5, 2.5, 0.25]])).round()

# %% [markdown]
# Here we use the library's sampler. For each replicate, and for both combined, `paper.fits` calls
# `fit(study, "control", method="algorithm1")` and stores the result, so that later notebooks need
# not repeat it. The quick profile uses fewer particles, simulated cells and final steps than the
# paper, so its answers are rougher. The display gives each parameter's mean and standard deviation.

# %%
fitted = paper.fits(run, ["control"], method="algorithm1")
posterior = fitted["combined", "control"]
posterior

# %% [markdown]
# In the record of the rounds, the temperature starts very low, because most of the prior fits very
# badly. It takes dozens of rounds to reach 1. The ESS falls by a fifth in each round until a
# resampling restores it. The first, tiny steps are nearly all accepted. Once the steps are as large
# as the cloud of particles, most are rejected.

# %%
figure, axes = cm.plots.panels(1, 3)
cm.plots.smc_rounds(posterior.rounds, axes)
caption = (
    "The course of Algorithm 1 on the control cells: (a) the temperature, on a log axis, (b) the "
    "effective sample size after reweighting, and (c) the share of proposals that were accepted."
)
run.save_figure(figure, "smc_rounds", posterior.rounds, caption, paper.DATA_NAME)

# %% [markdown]
# ## Figure 2: the control posterior
#
# Panels (a) to (c) show the posterior of each parameter alone, which is called its *marginal*. The
# dashed curves are the samples that the authors published. Look at the scale of $\Delta W$: the
# prior reaches 5, but the posterior lies far below 1. The well is very shallow.
#
# Each sample also implies a probability of being polarised, and mean times to polarise and to
# depolarise, as in [notebook 2](02_model.ipynb). Panels (e) to (g) show those. Cells are polarised
# nearly all the time, although there is hardly a barrier, because there is much more room outside
# the threshold than inside it.

# %%
implied = polarisation(posterior.samples, study.convention)
implied_densities = cm.densities({"our posterior": implied})
observed = run.dataset("corneal/Ctrl-1")
simulated = predict_tracks(posterior, Protocol(), len(observed), seed)

figure, axes = cm.plots.panels(2, 4, (2.7, 2.6))
cm.plots.marginals(implied_densities, axes[4:7])
numbers = paper.draw_marginals(run, fitted, {"our posterior": ("combined", "control")}, axes[:3])
observed.plot(axes[3]).set_title("observed, replicate 1")
simulated.plot(axes[7]).set_title("simulated")
cm.plots.same_limits(axes[[3, 7]])
caption = (
    "(a–c) The posterior of the control cells of both replicates. (e–g) What it implies for "
    "polarisation. (d) Observed tracks, and (h) as many tracks simulated from the posterior."
)
run.save_figure(figure, "fig_2", pd.concat([numbers, implied_densities]), caption, paper.DATA_NAME)

# %% [markdown]
# The table sets the means of panels (e) to (g) beside the paper's. We cannot compare the two times,
# because the paper does not say from which polarity it measures them.

# %%
run.compare(
    {
        "probability of being polarised": implied.probability_polarised.mean(),
        "mean time to polarise (min)": implied.time_to_polarise.mean(),
        "mean time to depolarise (min)": implied.time_to_depolarise.mean(),
    }
)

# %% [markdown]
# ## Figure S2: the parameters in pairs
#
# Each dot is one particle. Ours and the authors' lie along the same thin, curved *ridge*, as they
# did in the tiny problem, and for the same reason. Tracks show only the product of $v$ and the
# polarity. A deeper well keeps the polarity shorter, and a larger $v$ makes up for it. So the data
# fix combinations of the parameters much better than they fix any one.

# %%
paper.save_corner(run, fitted, ("combined", "control"), "fig_s2", "The control posterior")

# %% [markdown]
# ## What the paper found, and what we found
#
# Each entry for a parameter is a posterior mean and standard deviation. Next we ask whether this
# model [predicts cells that it has not seen](05_control_validation.ipynb).

# %%
run.findings(
    paper.parameter_findings(run, fitted, ("combined", "control"))
    | {
        "How much of the time is a cell polarised?": (
            f"{run.published('probability of being polarised'):.0%}",
            f"{implied.probability_polarised.mean():.0%}",
        )
    }
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Why temper at all? Draw $N$ particles from the prior and go to $T = 1$ in one step. What is the
# ESS for the tiny problem? What is it for the control cells? Use 200 particles for the cells, to
# keep it quick.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
tiny = log_likelihood(rng.uniform(0, UPPER, size=(N, 2)))
cells = log_likelihood_of_cells(rng.uniform(0, [5, 5, 0.5], size=(200, 3)))
print(f"The tiny problem has an ESS of {ess(tiny):.1f} out of {len(tiny)}.")
print(f"The cells have an ESS of {ess(cells):.1f} out of {len(cells)}.")
print(f"Their best particle has log L = {cells.max():.0f}.")

# %% [markdown]
# The tiny problem keeps a few dozen particles. For the cells, one particle takes nearly all the
# weight, and even that one fits far worse than the good guess that we tried above.

# %% [markdown]
# ### Exercise 2
#
# The ESS cannot see copies. Resample the last entry of `history`, and count the distinct particles.
# Count them again after 1, 10 and 100 Metropolis steps. Why does Algorithm 1 end with so many
# steps?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
_, theta, log_w = history[-1]
theta, log_w, covariance = resample(theta, log_w)
for step in range(FINAL_STEPS + 1):
    if step in (0, 1, 10, 100):
        distinct = len(np.unique(theta, axis=0))
        print(f"step {step}: the ESS is {ess(log_w):.0f}, and {distinct} particles are distinct.")
    theta = move(theta, 1, covariance, log_likelihood, UPPER)

# %% [markdown]
# The ESS says $N$ throughout, but at first most particles have a twin. A Gaussian step seldom lands
# on a thin, curved ridge, so most proposals are rejected, and it takes many steps before every copy
# has moved.

# %% [markdown]
# ### Exercise 3
#
# Change the prior of the tiny problem, so that $v$ may reach 10 µm/min. Predict what happens to the
# posterior means of $v$ and of the product $v r$, and then run the sampler.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
wider, _ = algorithm_1(log_likelihood, np.array([10.0, 2.0]), first_variances=[0.01, 0.01])
for bound, sample in {5: by_hand, 10: wider}.items():
    v, r = sample.T
    print(f"With v < {bound}, the means are {v.mean():.2f} for v and {np.mean(v * r):.2f} for v r.")

# %% [markdown]
# The product stays where the measurement put it. The mean of $v$ follows the prior, because the
# data say nothing about the position along the ridge. Keep this in mind whenever a posterior has a
# ridge.

# %% [markdown]
# ## Read on
#
# Previous: [A likelihood made by simulation](03_synthetic_likelihood.ipynb)
#
# Next: [Does the control model predict new cells?](05_control_validation.ipynb)
