# %% [markdown]
# # 6. Which effect of the field is real?
#
# *Supplement §4.2, with Figs. 3 and 4 of the main text and Figs. S6 and S7.*
#
# Each of the four effects is there or it is not, which makes 16 models. A model is named for the
# $\gamma$ that it has, and each of those has a uniform prior below 2. Which model do the data
# choose?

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
from cellmotility.models.electrotaxis import MODELS, PAPER_FIELD, Protocol, Ranking, Window
from cellmotility.models.electrotaxis.prediction import predict_tracks
from cellmotility.models.electrotaxis.summaries import within
from cellmotility.plots import posteriors as plot
from cellmotility.plots.style import panels, same_limits
from cellmotility.plots.tracks import from_origin
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run
from cellmotility.results import stack
from cellmotility.statistics.density import densities

settings = {"particles": particles, "simulations": simulations, "final_steps": final_steps}
run = Run("electrotaxis/06_model_choice", profile, seed, data, out, **settings)
run

# %% [markdown]
# ## Evidence
#
# A model's *evidence* is its likelihood averaged over its prior. The paper ranks models by
#
# $$J = \log Z - \mu k, \qquad Z = \int L(\theta)\, \pi(\theta)\, d\theta,$$
#
# where $k$ counts the parameters. The evidence already charges for a needless one: if the data
# confine a $\gamma$ to a hundredth of its prior and gain nothing by it, $\log Z$ falls by
# $\log 100 = 4.6$. A penalty $\mu > 0$ charges again.
#
# $Z$ is estimated by importance sampling, from Gaussians centred on the final particles. This cell
# runs Algorithm 1 sixteen times, and is the longest in the project.

# %%
fitted = paper.fits(run, MODELS, ["combined"])
run.add_rows(paper.evidence_rows(fitted), "electrotaxis/evidence")
ranking = Ranking.of(fitted.values())
ranking.to_frame().drop(columns=["J", "probability"]).round(1)

# %% [markdown]
# ## Figure 3

# %%
tables = {mu: ranking.to_frame(penalty=mu) for mu in (0, 2)}
figure, axes = panels(1, 2, (4, 3.8))
for ax, (mu, table) in zip(axes, tables.items(), strict=True):
    plot.ranking(table, ax, highlight="g4").set_title(f"μ = {mu}")
numbers = stack("mu", tables).drop(columns="probability")
run.save_figure(figure, "fig_3", numbers, "The 16 models ranked by Algorithm 1.", paper.DATA_NAME)

# %%
ranks = {
    f"rank of model g4 at mu = {mu}": list(t.model).index("g4") + 1 for mu, t in tables.items()
}
evidences = {
    f"log evidence of {m}": ranking.posteriors[m].log_evidence for m in ("g4", "g14", "g1", "none")
}
run.compare(ranks | evidences)

# %% [markdown]
# The error bars are wide, because the likelihood is noisy. All models are scored on the same
# simulated cells, so most of that error is shared, and the differences are steadier than the bars
# suggest. The sampler adds its own: a large model can stick in a poor mode, and with the quick
# profile's few particles several do. [Notebook 8](08_converged_posterior.ipynb) removes both.
#
# ## Figure 4: the paper's choice, polarity bias alone

# %%
posterior = ranking.posteriors["g4"]
numbers = densities({"g4": posterior.samples})
control, field = run.dataset("corneal/Ctrl-1"), run.dataset("corneal/200mV-1")
field_on = Window(12, 36)
shown = {
    "no field, observed": control,
    "no field, simulated": predict_tracks(posterior, Protocol(), len(control), seed),
    "field, 60–180 min, observed": within(field, field_on),
    "field, 60–180 min, simulated": within(
        predict_tracks(posterior, Protocol(PAPER_FIELD), len(field), seed), field_on
    ),
}

figure, axes = panels(2, 4, (2.7, 2.6))
plot.marginals(numbers, axes[:4])
for ax, (title, tracks) in zip(axes[4:], shown.items(), strict=True):
    from_origin(tracks, ax).set_title(title)
same_limits(axes[4:6])
same_limits(axes[6:])
caption = "The posterior of model {4}, and tracks of replicate 1 beside simulated ones."
run.save_figure(figure, "fig_4", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## Figure S6

# %%
paper.save_corner(run, posterior, "fig_s6", "The posterior of model {4}, in pairs.")

# %% [markdown]
# ## Figure S7: what the field experiment adds

# %%
alone = paper.fits(run, ["control"], ["combined"])["combined", "control"].samples
numbers = densities({"control data": alone, "all training data": posterior.samples[alone.columns]})
figure, axes = panels(1, 3)
plot.marginals(numbers, axes)
caption = "The shared parameters, from the control cells alone and from all the training data."
run.save_figure(figure, "fig_s7", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## What it means
#
# The best models all have $\gamma_4$, and adding other effects to it gains
# nothing. The field steers these cells by turning them. The
# [next notebook](07_field_validation.ipynb) tests that on data which the fit has not seen.

# %% [markdown]
# Previous: [Does the control model predict new cells?](05_control_validation.ipynb)
#
# Next: [Does it predict what happens when the field reverses?](07_field_validation.ipynb)
