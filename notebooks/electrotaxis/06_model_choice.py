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
import cellmotility as cm
from cellmotility.models.electrotaxis import MODELS, PAPER_FIELD, Protocol, Ranking, Window, within
from cellmotility.models.electrotaxis.prediction import predict_tracks
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.run import Run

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
#
# Each evidence has a wide error, because the likelihood is noisy. But all models are scored on the
# same ten batches of simulated cells, so most of that error is shared, and cancels in a difference.
# The figure shows each model's difference from the best, with the error of that difference.

# %%
model = "g4"  # the paper's choice: polarity bias alone
penalties = (0, 2)
figure, axes = cm.plots.panels(1, len(penalties), (4, 3.8))
tables = {}
for ax, mu in zip(axes, penalties, strict=True):
    ranking.plot(ax, highlight=model, penalty=mu).set_title(f"μ = {mu}")
    scores = ranking.to_frame(mu).drop(columns="probability")
    tables[mu] = scores.merge(ranking.differences(mu), on="model", suffixes=("", "_of_difference"))
caption = f"The {len(fitted)} models ranked by Algorithm 1, with the errors of their differences."
run.save_figure(figure, "fig_3", cm.stack("mu", tables), caption, paper.DATA_NAME)
ranking.lead(model)

# %%
ours = {}
for mu in (0, 2):
    ours[f"rank of model g4 at mu = {mu}"] = list(ranking.to_frame(mu).model).index("g4") + 1
for name in ("g4", "g14", "g1", "none"):
    ours[f"log evidence of {name}"] = ranking.posteriors[name].log_evidence
run.compare(ours)

# %% [markdown]
# The bars leave out the sampler's own error. A large model can stick in a poor mode, and with the
# quick profile's few particles several do. [Notebook 8](08_converged_posterior.ipynb) removes both
# kinds of error.
#
# ## Figure 4: the chosen model

# %%
posterior = ranking.posteriors[model]
numbers = cm.densities({model: posterior.samples})
replicate = 1
control = run.dataset(f"corneal/Ctrl-{replicate}")
field = run.dataset(f"corneal/200mV-{replicate}")
simulated_field = predict_tracks(posterior, Protocol(PAPER_FIELD), len(field), seed)
field_on = Window(12, 36)
span = f"{field_on.first * field.frame_interval:g}–{field_on.last * field.frame_interval:g} min"
shown = {
    "no field, observed": control,
    "no field, simulated": predict_tracks(posterior, Protocol(), len(control), seed),
    f"field, {span}, observed": within(field, field_on),
    f"field, {span}, simulated": within(simulated_field, field_on),
}

count = posterior.samples.shape[1]
figure, axes = cm.plots.wrapped(count + len(shown), 4, (2.7, 2.6))
cm.plots.marginals(numbers, axes[:count])
for ax, (title, tracks) in zip(axes[count:], shown.items(), strict=True):
    tracks.plot(ax).set_title(title)
cm.plots.same_limits(axes[-4:-2])
cm.plots.same_limits(axes[-2:])
caption = f"The posterior of {model}, and tracks of replicate {replicate} beside simulated ones."
run.save_figure(figure, "fig_4", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## Figure S6

# %%
paper.save_corner(run, posterior, "fig_s6", f"The posterior of {model}, in pairs.")

# %% [markdown]
# ## Figure S7: what the field experiment adds

# %%
alone = paper.fits(run, ["control"], ["combined"])["combined", "control"].samples
numbers = cm.densities(
    {"control data": alone, "all training data": posterior.samples[alone.columns]}
)
figure, axes = cm.plots.panels(1, 3)
cm.plots.marginals(numbers, axes)
caption = f"v, ΔW and D, from the control cells alone and from {model} on all the training data."
run.save_figure(figure, "fig_s7", numbers, caption, paper.DATA_NAME)

# %% [markdown]
# ## What it means
#
# The best models all have $\gamma_4$: the field steers these cells by turning them. Whether it acts
# alone is a finer question. The verdict under Figure 3 says whether this run can tell {4} from its
# nearest rival, and notebook 8 asks again with far smaller errors. The
# [next notebook](07_field_validation.ipynb) tests {4} on data that the fit has not seen.

# %% [markdown]
# Previous: [Does the control model predict new cells?](05_control_validation.ipynb)
#
# Next: [Does it predict what happens when the field reverses?](07_field_validation.ipynb)
