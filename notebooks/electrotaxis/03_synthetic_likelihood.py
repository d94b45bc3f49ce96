# %% [markdown]
# # 3. A likelihood made by simulation
#
# *Supplement §3.1: Eqs. S5 to S7.*
#
# The polarity is hidden, so the probability of a whole track cannot be written down. How, then, do
# we say that one set of parameters fits better than another?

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

import pandas as pd

import cellmotility as cm
from cellmotility.models.electrotaxis import Likelihood, Parameters, Window, summarise
from cellmotility.models.electrotaxis.prediction import predict, predictive_log_likelihood
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

run = Run("electrotaxis/03_synthetic_likelihood", profile, seed, data, out, simulations=simulations)
study = paper.study(run)
study

# %% [markdown]
# ## Four numbers a track
#
# Over a window of $m$ steps, with lengths $\ell_1, \dots, \ell_m$ and the sum $\Delta\mathbf x$:
#
# $$Y_1 = \Delta\mathbf x \cdot \mathbf i, \qquad Y_2 = |\Delta\mathbf x|, \qquad Y_3 = \sum_r
# \ell_r, \qquad Y_4 = \sqrt{\tfrac{1}{m-1} \sum_r (\ell_r - Y_3/m)^2}.$$
#
# A cell that goes 3 µm along $x$ and then 4 µm along $y$ ends 5 µm away, by a path of 7 µm:

# %%
corner = cm.Tracks.from_array([[(0, 0), (3, 0), (3, 4)]], frame_interval=5)
summarise(corner, [Window(0, 2)])

# %% [markdown]
# A control cell has one window. A cell in the field has two, before and after the field comes on,
# and so eight numbers. Its last two hours are held out for a test.
#
# ## A Gaussian through simulated summaries
#
# Simulate $n$ cells at the parameters $\theta$, and take their summaries' mean $\hat\mu$ and
# covariance $\hat\Sigma$. The *synthetic likelihood* is the density of the observed summaries under
# that Gaussian:
#
# $$L_n(\theta) = \prod_{\text{experiments}} \; \prod_{\text{cells } i}
# \mathcal N\!\left(y_i \mid \hat\mu(\theta), \hat\Sigma(\theta)\right).$$
#
# Here it is for two guesses, with what each predicts for the control cells.

# %%
guesses = {
    "shallow well": Parameters(1.1, 0.02, 0.06, gamma4=0.6),
    "deep well": Parameters(1.8, 1, 0.06, gamma4=0.6),
}
likelihood = Likelihood(study, run["simulations"])
{name: round(likelihood(guess, seed).item()) for name, guess in guesses.items()}

# %%
control = study.only("control")
predicted = {
    name: predict(guess, control, seed, 5000)["control"] for name, guess in guesses.items()
}
numbers = cm.densities(predicted)

figure, axes = cm.plots.panels(1, 4, (2.7, 2.6))
cm.plots.predictive(numbers, {"control": control.assays[0].summaries}, axes)
values = [
    f"{name}: v = {guess.v:g}, ΔW = {guess.delta_w:g}, D = {guess.D:g}"
    for name, guess in guesses.items()
]
caption = (
    "Summaries simulated at each guess (curves), and those of the control cells (ticks). "
    f"The guesses are {'; '.join(values)}."
)
run.save_figure(figure, "two_guesses", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# The deep well holds the speed too steady, and the likelihood says so. It is a random number,
# though. The same guess gives another value each time, which
# [notebook 8](08_converged_posterior.ipynb) follows up:

# %%
first_guess = next(iter(guesses.values()))
[round(likelihood(first_guess, seed + k).item()) for k in range(8)]

# %% [markdown]
# ## The published numbers follow other conventions than the printed equations
#
# | | printed | computed |
# |---|---|---|
# | noise variance of each polarity component, per minute | $2D$ | $D$ |
# | each component of the initial polarity | variance 0.1 | standard deviation 0.1 |
#
# We can tell which was used without fitting anything. Take the authors' own posterior samples for
# replicate 1, and compute the first entries of Tables S1 and S2 both ways.

# %%
if run.simulated:
    print("Skipped: this needs the measured tracks and the authors' samples.")
else:
    first = paper.study(run, "replicate_1")
    tables = {"Table S1": ("control", first.only("control")), "Table S2": ("g4", first)}
    rows = {}
    for name, (model, part) in tables.items():
        rows[name] = {"published": run.published(f"{name}, replicate_1 posterior on replicate_1")}
        for convention in ("computed", "printed"):
            assumed = replace(part, convention=convention)
            prediction = predict(paper.published_samples(model), assumed, seed)
            rows[name][convention] = predictive_log_likelihood(prediction, assumed)
    table = pd.DataFrame(rows).T.round(1).reset_index(names="table")
    caption = (
        "The first entries of Tables S1 and S2 from the authors' samples, in both conventions."
    )
    print(run.save_table(table, "conventions", caption, paper.DATA_NAME).to_string(index=False))

# %% [markdown]
# ## What it means
#
# Only the computed conventions give back the published tables. The two describe one family of
# models: halve $D$, and double $\Delta W$ and $\gamma_4$, and the computed dynamics become the
# printed ones. So no conclusion changes, but the meaning of the parameters does. The library
# follows the printed equations unless it is told otherwise, and these notebooks ask for
# `convention="computed"`.
#
# Next we need a way to [explore the parameters](04_smc.ipynb).

# %% [markdown]
# Previous: [A model of a cell in a field](02_model.ipynb)
#
# Next: [From the prior to the posterior, by degrees](04_smc.ipynb)
