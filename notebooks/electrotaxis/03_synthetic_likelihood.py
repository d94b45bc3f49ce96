# %% [markdown]
# # 3. A likelihood made by simulation
#
# *Supplement §3 and §3.1: Eqs. S2 to S7.*
#
# [Notebook 2](02_model.ipynb) gave us a model that we can simulate. Its parameters are the speed
# $v$, the barrier $\Delta W$, the rate $D$ and the four effects $\gamma_1, \dots, \gamma_4$ of the
# field. We write $\theta$ for all of them together. How do we say that one $\theta$ fits the
# measured tracks better than another?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/03_synthetic_likelihood.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
simulations = None  # n. None takes the profile's value

# %%
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

import cellmotility as cm
from cellmotility.models.electrotaxis import (
    PAPER_FIELD,
    Likelihood,
    Parameters,
    Protocol,
    Window,
    simulate,
    summarise,
)
from cellmotility.models.electrotaxis.prediction import predict, predictive_log_likelihood
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

run = Run("electrotaxis/03_synthetic_likelihood", profile, seed, data, out, simulations=simulations)
study = paper.study(run)
study

# %% [markdown]
# A `Study` holds the data of a fit, which are called the *training data*. They are all five hours
# of the control cells, and the first three hours of the cells in the field. The last two hours in
# the field are *held out*, to test the fitted model later. The end of this notebook explains the
# line "convention".
#
# ## The likelihood that we would like
#
# The *prior* $\pi(\theta)$ is a probability density that says which parameters are plausible before
# we see the data. The *likelihood* $\mathcal L(\text{data} \mid \theta)$ is the probability density
# of the data, if the parameters were $\theta$. Bayes' rule says that the *posterior*, the density
# of $\theta$ once we have seen the data, is proportional to their product.
#
# To write the likelihood down, let $\omega$ be one cell's whole history: its position and its
# polarity at every instant. The model gives $\omega$ a density
# $f(\omega \mid \theta, \mathbf p_0, \mathbf u)$, which depends on the first polarity $\mathbf p_0$
# and on the field $\mathbf u$ over time. We do not know $\mathbf p_0$, so we average over its
# Gaussian density $\varphi$. For the control experiment ("NoEF", for no electric field) and the
# field experiment ("EF"), that gives
#
# $$
# f_\text{NoEF}(\omega \mid \theta) = \int f(\omega \mid \theta, \mathbf p_0, \mathbf 0)\,
# \varphi(\mathbf p_0)\,d\mathbf p_0, \tag{S2}
# $$
#
# $$
# f_\text{EF}(\omega \mid \theta) = \int f(\omega \mid \theta, \mathbf p_0, \mathbf u_\text{EF})\,
# \varphi(\mathbf p_0)\,d\mathbf p_0. \tag{S3}
# $$
#
# Here $\mathbf u_\text{EF}$ is zero until 60 min, the unit vector along $+x$ until 180 min, and the
# opposite vector after that. (The paper writes $p$ for these densities. We keep that letter for the
# polarity.)
#
# A track shows only the positions, and only once in five minutes. Let $\Omega_i$ be the set of all
# histories that pass through the measured positions of cell $i$. That cell's likelihood is the
# integral of $f$ over $\Omega_i$. The cells are independent, so their likelihoods multiply:
#
# $$
# \pi(\theta \mid \text{data}) \propto \pi(\theta)
# \prod_{\text{control cells } i} \int_{\Omega_i} f_\text{NoEF}\,d\omega
# \prod_{\text{field cells } j} \int_{\Omega_j} f_\text{EF}\,d\omega. \tag{S4}
# $$
#
# These integrals run over every path that the hidden polarity could have taken, and no formula
# gives them. Plain simulation does not help either, since a simulated cell never passes through all
# the measured positions. So the paper makes two approximations. It reduces each track to a few
# numbers, and it treats those numbers as Gaussian.
#
# ## First approximation: four numbers for each track
#
# Take a *window* of time with the positions $\mathbf x_0, \dots, \mathbf x_m$. Its $m$ steps have
# the lengths $\ell_k = |\mathbf x_k - \mathbf x_{k-1}|$. With $\mathbf i$ for the unit vector along
# $x$, the four *summaries* are
#
# $$
# Y_1 = (\mathbf x_m - \mathbf x_0) \cdot \mathbf i, \tag{S5a}
# $$
#
# $$
# Y_2 = |\mathbf x_m - \mathbf x_0|, \tag{S5b}
# $$
#
# $$
# Y_3 = \sum_{k=1}^m \ell_k, \tag{S5c}
# $$
#
# $$
# Y_4 = \sqrt{\frac{1}{m-1} \sum_{k=1}^m \left(\ell_k - Y_3/m\right)^2}. \tag{S5d}
# $$
#
# $Y_1$ is the displacement along the field's axis, and shows any bias. $Y_3$ is the length of the
# path, and shows the speed. $Y_2$ is the net displacement, which beside $Y_3$ shows how straight
# the path is. $Y_4$ is the standard deviation of the step lengths, and shows how steady the speed
# is. The paper's Eq. S5d subtracts a length from a vector, so we give the formula that its text
# describes, with the divisor that its numbers follow.
#
# A cell that goes 3 µm along $x$ and then 4 µm along $y$ ends 5 µm away, by a path of 7 µm.

# %%
corner = np.array([[(0, 0), (3, 0), (3, 4)]])


def four_summaries(positions):
    """Turn an array with the shape (cell, frame, axis) into one row of Y1 to Y4 for each cell."""
    net = positions[:, -1] - positions[:, 0]
    lengths = np.linalg.norm(np.diff(positions, axis=1), axis=2)
    Y1 = net[:, 0]
    Y2 = np.linalg.norm(net, axis=1)
    Y3 = lengths.sum(axis=1)
    Y4 = lengths.std(axis=1, ddof=1)
    return np.column_stack([Y1, Y2, Y3, Y4])


by_library = summarise(cm.Tracks.from_array(corner, frame_interval=5), [Window(0, 2)])
assert np.allclose(four_summaries(corner), by_library)
by_library.round(2)

# %% [markdown]
# A control cell has one window, from 0 to 300 min. A cell in the field has two, from 0 to 60 min
# and from 60 to 180 min, and so it has eight summaries.
#
# ## Second approximation: a Gaussian through simulated summaries
#
# Simulate $n$ cells at the parameters $\theta$, and let $Y^{(k)}$ be the vector of summaries of
# simulated cell $k$. Their mean and their covariance matrix are
#
# $$
# \hat\mu = \frac1n \sum_{k=1}^n Y^{(k)}, \tag{S6b}
# $$
#
# $$
# \hat\Sigma = \frac1n \sum_{k=1}^n (Y^{(k)} - \hat\mu)(Y^{(k)} - \hat\mu)^\top. \tag{S6c}
# $$
#
# Let $y_i$ be the summaries of measured cell $i$. Its *synthetic likelihood* is the density at
# $y_i$ of the Gaussian with that mean and covariance:
#
# $$
# \tilde{\mathcal L}_i(\theta) = \mathcal N(y_i \mid \hat\mu, \hat\Sigma). \tag{S6a}
# $$
#
# Each experiment has its own simulations and its own Gaussian, in four dimensions for the control
# and in eight for the field. The product over all the cells takes the place of the integrals in
# Eq. S4:
#
# $$
# L_n(\theta) = \prod_{\text{control cells } i} \tilde{\mathcal L}_i(\theta)
# \prod_{\text{field cells } j} \tilde{\mathcal L}_j(\theta). \tag{S7}
# $$
#
# The paper takes $n = 500$. A product of so many small densities is too small for a computer, so we
# always add logarithms. Here is the control cells' part of $\log L_n$ for one guess at $\theta$.
# The library, given the same simulated cells, returns the same number.

# %%
control = study.only("control")
observed = control.assays[0].summaries.to_numpy()  # one row of Y1 to Y4 for each measured cell


def synthetic_log_likelihood(observed, simulated):
    mean = simulated.mean(axis=0)
    deviations = simulated - mean
    covariance = deviations.T @ deviations / len(simulated)
    return stats.multivariate_normal(mean, covariance).logpdf(observed).sum()


guess = Parameters(v=1.1, delta_w=0.02, D=0.06, gamma4=0.6)
n = run["simulations"]
tracks = simulate(guess, cells=n, seed=seed, convention=study.convention).tracks
simulated = four_summaries(tracks.positions.reshape(n, -1, 2))

by_hand = synthetic_log_likelihood(observed, simulated)
by_library = predictive_log_likelihood({"control": pd.DataFrame(simulated)}, control)
assert np.isclose(by_hand, by_library)
print(f"The control cells' log synthetic likelihood is {by_hand:.1f}.")

# %% [markdown]
# ## Comparing two guesses
#
# `Likelihood` does all of this in one compiled step, for both experiments. Only differences in
# $\log L_n$ matter. A difference of 3 means that one guess makes the data $e^3$, or about 20, times
# as probable as the other does.

# %%
guesses = {"shallow well": guess, "deep well": Parameters(v=1.8, delta_w=1, D=0.06, gamma4=0.6)}
likelihood = Likelihood(study, n)
scores = {name: round(likelihood(each, seed).item()) for name, each in guesses.items()}
scores

# %% [markdown]
# The figure shows why the deep well loses. Its curves should cover the ticks, which are the
# measured cells. But a deep well holds the speed steady. So its path lengths $Y_3$ vary far too
# little from cell to cell, and its $Y_4$ is far too small.

# %%
predicted = {name: predict(each, control, seed, 5000)["control"] for name, each in guesses.items()}
numbers = cm.densities(predicted)

figure, axes = cm.plots.panels(1, 4, (2.7, 2.6))
cm.plots.predictive(numbers, {"control": control.assays[0].summaries}, axes)
values = [
    f"The {name} has v = {each.v:g} µm/min, ΔW = {each.delta_w:g} and D = {each.D:g} per minute."
    for name, each in guesses.items()
]
caption = "Summaries simulated at each guess (curves), and those of the control cells (ticks). "
run.save_figure(figure, "two_guesses", numbers, caption + " ".join(values), paper.DATA_NAME)

# %% [markdown]
# $L_n$ is made from random simulations, so it is itself random. The same guess gives another value
# each time. This noise is small beside the gap between our two guesses, but it is large beside a
# difference of 3.

# %%
repeats = np.array([likelihood(guess, seed + k).item() for k in range(20)])
repeats.round()

# %% [markdown]
# ## The published numbers follow other conventions than the printed equations
#
# | | as printed | as computed |
# |---|---|---|
# | the noise in Eqs. 2b and 3d | $\sqrt{2D}\,d\mathbf B$ | $\sqrt{D}\,d\mathbf B$ |
# | each component of the first polarity | variance 0.1 | standard deviation 0.1 |
#
# We can tell which was used without fitting anything. The authors have published the values of
# $\theta$ that they drew from their posterior. Their Tables S1 and S2 come from simulating ten
# cells at each of those values, pooling the summaries, and scoring the measured cells just as we
# did above. We repeat that for the first entry of each table, in both conventions.

# %%
conventions = "This needs the measured tracks and the authors' samples."
if not run.simulated:
    first = paper.study(run, "replicate_1")
    tables = {"Table S1": ("control", first.only("control")), "Table S2": ("g4", first)}
    rows = {}
    for name, (model, part) in tables.items():
        rows[name] = {"published": run.published(f"{name}, replicate_1 posterior on replicate_1")}
        for convention in ("computed", "printed"):
            assumed = replace(part, convention=convention)
            prediction = predict(paper.published_samples(model, "replicate_1"), assumed, seed)
            rows[name][convention] = predictive_log_likelihood(prediction, assumed)
    table = pd.DataFrame(rows).T.round(1).reset_index(names="table")
    caption = (
        "The first entries of Tables S1 and S2 from the authors' samples, in both conventions."
    )
    conventions = run.save_table(table, "conventions", caption, paper.DATA_NAME)
conventions

# %% [markdown]
# Only the computed conventions give back the published numbers. The two kinds of noise describe the
# same family of models, as Exercise 3 shows. So no conclusion changes, but the meaning of the
# parameters does. The library follows the printed equations unless it is told otherwise. From here
# on, these notebooks use `convention="computed"`, so that our numbers compare with the paper's.
#
# ## What the paper found, and what we found

# %%
entry = conventions
if not run.simulated:
    entry = "We get {computed} as computed, and {printed} as printed.".format(**table.iloc[0])
run.findings(
    {
        "Can summaries tell parameters apart?": (
            "Yes. All of its inference rests on them.",
            f"The shallow well beats the deep one by "
            f"{scores['shallow well'] - scores['deep well']} in log likelihood.",
        ),
        "How many simulated cells are enough?": (
            "It chooses n = 500.",
            f"At n = {n}, log L has a standard deviation of {repeats.std(ddof=1):.0f}.",
        ),
        "What is the first entry of Table S1?": (
            f"{run.published('Table S1, replicate_1 posterior on replicate_1')}",
            entry,
        ),
    }
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Keep the other parameters of `guess`, and compute $\log L_n$ for speeds $v$ from 0.8 to 1.4
# µm/min. Which speed fits best? `likelihood` also takes a table, with one set of parameters in each
# row.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
candidates = pd.DataFrame({"v": np.linspace(0.8, 1.4, 7)})
candidates = candidates.assign(delta_w=guess.delta_w, D=guess.D, gamma4=guess.gamma4)
candidates.assign(log_likelihood=likelihood(candidates, seed).round())

# %% [markdown]
# The peak is near the guess, and the likelihood falls steeply on both sides. So the data fix $v$
# well *while the other parameters are held still*.

# %% [markdown]
# ### Exercise 2
#
# How does the noise in $\log L_n$ depend on $n$? Measure its standard deviation at $n = 250$, 1000
# and 4000. Roughly what $n$ would bring it down to 1?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
copies = pd.DataFrame([vars(guess)] * 60)
noise = {size: Likelihood(study, size)(copies, seed).std(ddof=1) for size in (250, 1000, 4000)}
for size, spread in noise.items():
    print(f"n = {size}: the standard deviation is {spread:.1f}.")
print(f"A standard deviation of 1 needs an n of about {round(4000 * noise[4000] ** 2, -4):,.0f}.")

# %% [markdown]
# Four times as many cells halve the noise, since it falls as $1/\sqrt n$. Removing the noise by
# simulating more cells is therefore very slow.

# %% [markdown]
# ### Exercise 3
#
# Find the parameters with which the printed Eq. 3d is the same equation as the computed one. Then
# check your answer by simulating `guess` both ways. Give the `Protocol` the argument
# `settled=True`, which starts the polarity in its stationary distribution, so that the first
# polarity makes no difference.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
printed = replace(guess, D=guess.D / 2, delta_w=2 * guess.delta_w, gamma4=2 * guess.gamma4)
protocol = Protocol(PAPER_FIELD, frames=36, settled=True)
means = {}
for convention, parameters in {"computed": guess, "printed": printed}.items():
    tracks = simulate(parameters, protocol, 2000, seed=seed, convention=convention).tracks
    means[convention] = summarise(tracks, [Window(12, 36)]).mean()
pd.DataFrame(means).T.round(1)

# %% [markdown]
# Halving $D$ turns the printed noise $\sqrt{2D}$ into the computed one. The other terms hold the
# products $D\,\Delta W$ and $D\,\gamma_4$, so doubling $\Delta W$ and $\gamma_4$ restores them.
# With the same seed, the two simulations then give the same tracks.

# %% [markdown]
# ## Read on
#
# Previous: [A model of a cell in a field](02_model.ipynb)
#
# Next: [From the prior to the posterior, by degrees](04_smc.ipynb)
