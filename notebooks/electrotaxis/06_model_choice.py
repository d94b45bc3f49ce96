# %% [markdown]
# # 6. Which effect of the field is real?
#
# *Supplement §4.2, with Figs. 3 and 4 of the main text and Figs. S6 and S7.*
#
# [Notebook 2](02_model.ipynb) gave four ways in which a field might act: velocity bias
# ($\gamma_1$), speed increase ($\gamma_2$), speed alignment ($\gamma_3$) and polarity bias
# ($\gamma_4$). Each is present or absent, which makes 16 models. A model is named for the effects
# that it has, so the paper's {1,4} is `"g14"` in the library. Each $\gamma$ in a model has a
# uniform prior from 0 to 2, and the others are zero.
#
# The model with all four effects can imitate any of the others, so the best *fit* cannot choose
# among them. What can?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/06_model_choice.*"`.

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
import pandas as pd
from scipy import special, stats

import cellmotility as cm
from cellmotility.inference import Box, Target
from cellmotility.inference.evidence import importance_sample
from cellmotility.models.electrotaxis import MODELS, PAPER_FIELD, Protocol, Ranking, Window, within
from cellmotility.models.electrotaxis.prediction import predict_tracks
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/06_model_choice", profile, seed, data, out, **settings)
run

# %% [markdown]
# ## The evidence
#
# Let $\theta$ be a model's parameters, $\pi(\theta)$ their prior and $L(\theta)$ the likelihood.
# The model's *evidence* is its likelihood averaged over its prior:
#
# $$
# Z = \int L(\theta)\,\pi(\theta)\,d\theta.
# $$
#
# It is the probability that the model gave to the data before it saw them. If two models were
# equally plausible at first, the ratio of their evidences is the odds between them now.
#
# The evidence charges for a needless parameter. If the data confine a $\gamma$ to a hundredth of
# its prior and gain nothing by it, the average is a hundredth of what it was, and $\log Z$ falls by
# $\log 100 = 4.6$.
#
# Take a coin that has shown 7 heads and 3 tails. In the model "biased", its chance $\theta$ of
# heads is uniform from 0 to 1, and $L = \theta^7 (1 - \theta)^3$. The integral is then known
# exactly: it is the beta function $\mathrm{B}(8, 4)$. The model "fair" has no parameter, so its
# evidence is just $(1/2)^{10}$. The biased coin fits better at its best, and still it has less
# evidence.

# %%
heads = 7
tails = 3


def log_likelihood(theta):
    return heads * np.log(theta) + tails * np.log(1 - theta)


exact = special.betaln(heads + 1, tails + 1)
print(f"fair:   log Z = {log_likelihood(0.5):.2f}")
print(f"biased: log Z = {exact:.2f}, though its best log L is {log_likelihood(heads / 10):.2f}")

# %% [markdown]
# ## Importance sampling
#
# For the cells, the integral must be estimated. Averaging $L$ over draws from the prior fails,
# because almost none of them fit. So we draw $M$ values $\theta_j$ from a *proposal* density $q$
# that is concentrated where the posterior is, and correct for that with a weight:
#
# $$
# Z = \int \frac{L(\theta)\,\pi(\theta)}{q(\theta)}\,q(\theta)\,d\theta
# \approx \frac1M \sum_{j=1}^M w_j, \qquad w_j = \frac{L(\theta_j)\,\pi(\theta_j)}{q(\theta_j)}.
# $$
#
# To build $q$, take the $N$ particles of a posterior sample, and centre a Gaussian on each, with
# the covariance of the whole sample. Then $q$ is the mean of those $N$ densities. To draw from it,
# pick a particle at random and add Gaussian noise. This $q$ is a little wider than the posterior,
# which is the safe side, since a draw where $q$ is too small would get a huge weight.
#
# For the coin we can draw the particles directly, because its posterior is a beta distribution.

# %%
DRAWS = 2000
centres = stats.beta(heads + 1, tails + 1).rvs(200, random_state=seed)


def importance_weights(width, rng):
    """Draw from Gaussians of this standard deviation on the centres, and return the weights."""
    chosen = centres[rng.integers(len(centres), size=DRAWS)]
    theta = chosen + width * rng.standard_normal(DRAWS)
    q = stats.norm.pdf(theta[:, None], centres, width).mean(axis=1)
    inside = (theta > 0) & (theta < 1)  # the prior's density is 1 here, and 0 elsewhere
    w = np.zeros(DRAWS)
    w[inside] = np.exp(log_likelihood(theta[inside])) / q[inside]
    return w


w = importance_weights(centres.std(ddof=1), np.random.default_rng(seed))
error = stats.sem(w) / w.mean()  # a relative error in Z is an absolute error in log Z
print(f"log Z = {np.log(w.mean()):.3f} ± {error:.3f}, and the exact value is {exact:.3f}")
assert abs(np.log(w.mean()) - exact) < 5 * error

# %% [markdown]
# The library does the same with any number of parameters. Given the same random numbers, it returns
# the same weights.

# %%
coin = Target(Box(np.zeros(1), np.ones(1)), lambda theta, rng: log_likelihood(theta[:, 0]))
_, log_w = importance_sample(coin, centres[:, None], DRAWS, np.random.default_rng(seed))
assert np.allclose(np.exp(log_w), w)

# %% [markdown]
# ## The 16 models
#
# Now we fit every model to all the training data by Algorithm 1 of [notebook 4](04_smc.ipynb), and
# estimate its evidence from its final particles. This cell is the slowest in the project.
#
# The synthetic likelihood is noisy, so each $\log Z$ has a wide standard error. We make the draws
# in ten batches, and take that error from the scatter between them. Within a batch, every model is
# simulated with the same random numbers. Most of the error is then shared by the models, and
# cancels when we compare two.

# %%
fitted = paper.fits(run, MODELS, ["combined"], method="algorithm1")
run.add_rows(paper.evidence_rows(fitted), "electrotaxis/evidence")
ranking = Ranking.of(fitted.values())
ranking.to_frame().drop(columns=["J", "probability"]).round(1)

# %% [markdown]
# ## Figure 3: the ranking
#
# The paper ranks the models by the score
#
# $$
# J = \log Z - \mu k,
# $$
#
# where $k$ is the number of parameters, and $\mu$ is an extra penalty for each. It tries $\mu = 0$
# and $\mu = 2$.
#
# The figure shows how far each model lies below the best. Look at which digit the models at the top
# have in common. Then see whether the bars of the next few models come close to zero, for if they
# do, this run cannot tell them from the winner. The verdict under the figure tests that.

# %%
model = "g4"  # the paper's choice: polarity bias alone
penalties = (0, 2)
figure, axes = cm.plots.panels(1, len(penalties), (4, 3.8))
tables = {}
for ax, mu in zip(axes, penalties, strict=True):
    ranking.plot(ax, highlight=model, penalty=mu).set_title(f"μ = {mu}")
    scores = ranking.to_frame(mu).drop(columns="probability")
    tables[mu] = scores.merge(ranking.differences(mu), on="model", suffixes=("", "_of_difference"))
caption = (
    f"The {len(fitted)} models ranked by Algorithm 1, (a) without and (b) with a penalty for each "
    f"parameter. A bar is the standard error of the difference from the best. Model {model} is red."
)
run.save_figure(figure, "fig_3", cm.stack("mu", tables), caption, paper.DATA_NAME)
lead = ranking.lead(model)
lead

# %% [markdown]
# The bars leave out the sampler's own error. Its particles can settle in a poor region of a large
# model and miss the best one, above all when there are few of them, as in the quick profile. Such a
# model then ranks too low.

# %%
ours = {}
for mu in (0, 2):
    ours[f"rank of model g4 at mu = {mu}"] = list(ranking.to_frame(mu).model).index("g4") + 1
for name in ("g4", "g14", "g1", "none"):
    ours[f"log evidence of {name}"] = ranking.posteriors[name].log_evidence
run.compare(ours)

# %% [markdown]
# ## Figure 4: the chosen model
#
# The upper row is the posterior of model {4}, with the authors' samples dashed. The posterior of
# $\gamma_4$ lies well clear of zero. In the lower row, compare each set of observed tracks with its
# simulated partner. Without a field, both spread evenly. With it, both go to the right, but the
# real cells keep closer to the field's direction.

# %%
posterior = ranking.posteriors[model]
control = run.dataset("corneal/Ctrl-1")
field = run.dataset("corneal/200mV-1")
simulated_field = predict_tracks(posterior, Protocol(PAPER_FIELD), len(field), seed)
field_on = Window(12, 36)  # in frames, so from 60 to 180 min
shown = {
    "no field, observed": control,
    "no field, simulated": predict_tracks(posterior, Protocol(), len(control), seed),
    "field, observed": within(field, field_on),
    "field, simulated": within(simulated_field, field_on),
}

count = posterior.samples.shape[1]
figure, axes = cm.plots.wrapped(count + len(shown), 4, (2.7, 2.6))
numbers = paper.draw_marginals(run, fitted, {"our posterior": ("combined", model)}, axes[:count])
for ax, (title, tracks) in zip(axes[count:], shown.items(), strict=True):
    tracks.plot(ax).set_title(title)
cm.plots.same_limits(axes[-4:-2])
cm.plots.same_limits(axes[-2:])
caption = (
    f"The posterior of model {model} on all the training data, and tracks of replicate 1 beside "
    "simulated ones: over five hours without a field, and from 60 to 180 min in a field along +x."
)
run.save_figure(figure, "fig_4", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## Figure S6: its parameters in pairs
#
# The ridge of Fig. S2 is still there: a larger $v$ goes with a deeper well and a smaller $D$. In
# the last row, $\gamma_4$ also tends to grow with $v$, but far more loosely.

# %%
paper.save_corner(run, fitted, ("combined", model), "fig_s6", f"The posterior of model {model}")

# %% [markdown]
# ## Figure S7: what the field experiment adds
#
# The parameters $v$, $\Delta W$ and $D$ appear in both models. So we can compare their posterior
# from the control cells alone with that from all the training data. The paper says that the two are
# similar, and that the extra data refine the first.
#
# That describes $v$ and $\Delta W$, whose curves overlap. But look at $D$. It moves up, and it gets
# *wider*, in the authors' samples as well as in ours.

# %%
both = fitted | paper.fits(run, ["control"], ["combined"], method="algorithm1")
compared = {"control data": ("combined", "control"), "all training data": ("combined", model)}
figure, axes = cm.plots.panels(1, 3)
numbers = paper.draw_marginals(run, both, compared, axes)
caption = (
    f"The posteriors of v, ΔW and D from the control cells alone, and from model {model} on all "
    "the training data."
)
run.save_figure(figure, "fig_s7", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# How can more data leave us less sure? One $D$ must now serve both experiments, and the cells in
# the field pull it upwards. The ridge leaves $D$ uncertain by a *factor*, and so a larger $D$ has a
# larger standard deviation. The table gives the standard deviation as a share of the mean too, and
# at the paper's settings that share does shrink a little. The new cells have moved $D$, and have
# done little to shorten the ridge.

# %%
rates = pd.DataFrame({label: both[key].samples.D for label, key in compared.items()})
spread = pd.DataFrame({"mean of D": rates.mean(), "sd of D": rates.std()})
spread["sd / mean"] = rates.std() / rates.mean()
spread.round(3)

# %% [markdown]
# ## What the paper found, and what we found
#
# The best models all have $\gamma_4$, so the field steers these cells by turning them. Whether it
# does nothing else is a finer question, which the noise in the evidence can leave open. The [next
# notebook](07_field_validation.ipynb) tests model {4} on data that the fit has not seen.

# %%
best = [ranking.to_frame(mu).model[0] for mu in penalties]
published_sds = [
    run.published(f"posterior sd of D, {name}, combined") for name in ("control", "g4")
]
run.findings(
    {
        "Which model is best?": (
            "g4, polarity bias alone, at μ = 0 and at μ = 2.",
            f"{best[0]} at μ = 0, and {best[1]} at μ = 2.",
        ),
        "Does g4 clearly beat its nearest rival?": (
            "The supplement gives no error for the evidence.",
            f"{lead.verdict.capitalize()}: {lead.finding}.",
        ),
        "Do the cells in the field refine the posterior?": (
            "It says so, but the sd of D in its samples goes from {:.3f} to {:.3f}.".format(
                *published_sds
            ),
            "The sd of D goes from {:.3f} to {:.3f}.".format(*rates.std()),
        ),
    }
    | paper.parameter_findings(run, fitted, ("combined", "g4"))
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Suppose that the coin keeps showing 70% heads. After how many tosses does the biased model have
# more evidence than the fair one? Use the exact formulas.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
tosses = np.array([10, 20, 30, 50, 100])
biased = special.betaln(0.7 * tosses + 1, 0.3 * tosses + 1)
fair = tosses * np.log(0.5)
pd.DataFrame({"tosses": tosses, "log Z of biased minus fair": biased - fair}).round(2)

# %% [markdown]
# It is ahead by 20 tosses. The gain from fitting better grows in proportion to the number of
# tosses, while the charge for the parameter grows only as its logarithm.

# %% [markdown]
# ### Exercise 2
#
# Make the proposal's Gaussians 100 times narrower, and then 100 times wider. Estimate $\log Z$ for
# the coin ten times with each. How do the estimates change?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
rng = np.random.default_rng(seed)
errors = {}
for factor in (0.01, 1, 100):
    width = factor * centres.std(ddof=1)
    errors[factor] = [np.log(importance_weights(width, rng).mean()) - exact for _ in range(10)]
table = pd.DataFrame(errors).agg(["median", "std"]).T.rename_axis("factor")
table.add_suffix(" of the error in log Z").round(3)

# %% [markdown]
# A narrow proposal leaves gaps between the particles and misses the posterior's tails, so its
# estimates are typically too low. A wide one wastes most of its draws outside the prior, so its
# estimates scatter.

# %% [markdown]
# ### Exercise 3
#
# The prior's bound of 2 on each $\gamma$ is a choice. Suppose that it were 20, and that the
# likelihood is negligible beyond 2. How would each model's $\log Z$ change? Rank the models again.
# Could a wider prior ever help a larger model?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
table = ranking.to_frame()[["model", "parameters", "log_evidence"]]
effects = table.parameters - 3  # every model also has v, ΔW and D
table["with_wider_prior"] = table.log_evidence - effects * np.log(10)
table.sort_values("with_wider_prior", ascending=False).head().round(1)

# %% [markdown]
# Each $\gamma$ spreads the prior ten times as thinly, which costs $\log 10 = 2.3$. That is the same
# as a penalty of $\mu = 2.3$, so it can only hurt the larger models. A lead of a few units over a
# larger model therefore depends on the prior. A lead of tens, such as that of {4} over no effect at
# all, does not.

# %% [markdown]
# ## Read on
#
# Previous: [Does the control model predict new cells?](05_control_validation.ipynb)
#
# Next: [Does it predict what happens when the field reverses?](07_field_validation.ipynb)
