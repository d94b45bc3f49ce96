"""What the notebooks of Prescott et al. share: the data, the cached fits and their tables."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import permutations, product

import h5py
import numpy as np
import pandas as pd

from cellmotility import plots
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis import Study, corneal_study, fit
from cellmotility.models.electrotaxis.corneal import REPLICATES
from cellmotility.models.electrotaxis.model import parameter_names
from cellmotility.plots.labels import label_of
from cellmotility.reproduce.run import Run
from cellmotility.reproduce.table_patterns import table_patterns as table_patterns
from cellmotility.results import stack
from cellmotility.statistics.density import densities
from cellmotility.statistics.steps import direction_autocorrelation, step_length_densities
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import fetch

MAX_LAG = 60  # minutes, as in Figs. S1 and S5
DATA_NAME = "corneal epithelial cells (Prescott et al. 2021)"
SETTINGS = {"algorithm1": ("particles", "simulations", "final_steps"), "converged": ("tolerance",)}
AUTHORS = "authors' samples"
Key = tuple[str, str]  # the names of the data and of the model
Fits = Mapping[Key, Posterior]


def study(
    run: Run, data: str = "combined", assays: tuple[str, ...] = ("control", "field")
) -> Study:
    """Return the corneal data, in the conventions in which the published numbers were computed."""
    return corneal_study(data, "computed", assays, run.dataset)


def fits(
    run: Run, models: Iterable[str], data: Iterable[str] = REPLICATES, method: str = "algorithm1"
) -> Fits:
    """Fit each model to each data set, or fetch the fit from the cache that notebooks share.

    The posteriors are returned by (data, model).
    """
    options = {name: run[name] for name in SETTINGS[method]}
    jobs = {}
    for name, model in product(data, models):
        jobs[name, model] = partial(fit, study(run, name), model, method, run.seed, **options)
    posteriors = run.cached.all(list(jobs.values()), f"fits by {method}")
    return dict(zip(jobs, posteriors, strict=True))


def posterior_rows(fitted: Fits) -> pd.DataFrame:
    """Return the rows of `posteriors.csv`."""
    tables = {}
    for (data, model), posterior in fitted.items():
        table = posterior.to_frame().set_index("parameter")
        method = posterior.settings["method"]
        tables[method, data, model] = table.loc[parameter_names(model), ["mean", "sd"]]
    return pd.concat(tables, names=["method", "data", "model"]).reset_index()


def evidence_rows(fitted: Fits) -> pd.DataFrame:
    """Return the rows of `evidence.csv`."""
    rows = [
        (posterior.settings["method"], model, posterior.log_evidence, posterior.standard_error)
        for (_, model), posterior in fitted.items()
    ]
    return pd.DataFrame(rows, columns=["method", "model", "log_evidence", "standard_error"])


def posterior_quantities(fitted: Fits) -> dict[str, float]:
    """Return the means and sds, under their names in `data/published.csv`."""
    return {
        f"posterior {statistic} of {row.parameter}, {row.model}, {row.data}": row[statistic]
        for _, row in posterior_rows(fitted).iterrows()
        for statistic in ("mean", "sd")
    }


def table_quantities(table: pd.DataFrame, name: str) -> dict[str, float]:
    """Return the entries of Table S1 or S2, under their names in `data/published.csv`."""
    entries = table.set_index("posterior")[["replicate_1", "replicate_2"]].stack()
    return {
        f"{name}, {fitted} posterior on {data}": value for (fitted, data), value in entries.items()
    }


def save_steps(
    run: Run, sets: Mapping[str, Tracks], name: str, cells: str, data: str
) -> pd.DataFrame:
    """Draw and save Fig. S1 or S5 for two sets of tracks, and return their autocorrelations."""
    lengths = {title: step_length_densities(tracks) for title, tracks in sets.items()}
    memory = {title: direction_autocorrelation(tracks, MAX_LAG) for title, tracks in sets.items()}
    figure, axes = plots.panels(2, 2, (3.8, 2.7), sharex="row", sharey="row")
    plots.steps_by_replicate(lengths, memory, axes)
    numbers = pd.concat([stack("set", lengths), stack("set", memory)])
    caption = (
        f"For {cells}: (a, b) the distribution of its step lengths over five minutes, and (c, d) "
        "the autocorrelation of the sine of its steps' angle to the x axis."
    )
    run.save_figure(figure, name, numbers, caption, data)
    return pd.concat(memory.values())


def published_samples(model: str, data: str) -> pd.DataFrame:
    """Read the authors' own posterior samples of `"control"` or `"g4"`, for one data set."""
    stem = "merged_data" if data == "combined" else data
    with h5py.File(fetch(f"corneal_posteriors/{stem}_post")) as file:
        group = file["L_Ctrl/vEBD" if model == "control" else "L_Joint/vEBDγ4"]
        return pd.DataFrame(group["θ"][:], columns=parameter_names(model))


def draw_marginals(
    run: Run, fitted: Fits, shown: Mapping[str, Key], axes: np.ndarray
) -> pd.DataFrame:
    """Draw some posteriors' first parameters over the authors' own, and return the densities.

    `shown` gives the (data, model) of each posterior by its label. There is one panel a parameter.
    """
    samples = {}
    dashed = {}
    for label, (data, model) in shown.items():
        names = parameter_names(model)[: len(axes)]
        samples[label] = fitted[data, model].samples[names]
        if _has_published(run, model):
            theirs = AUTHORS if len(shown) == 1 else f"{label}, {AUTHORS}"
            samples[theirs] = published_samples(model, data)[names]
            dashed[theirs] = label
    numbers = densities(samples)
    plots.marginals(numbers, axes, dashed=dashed)
    return numbers


def save_corner(run: Run, fitted: Fits, key: Key, name: str, subject: str) -> None:
    """Draw and save a pair plot of a posterior over the authors' own, as in Figs. S2 and S6."""
    data, model = key
    posterior = fitted[key]
    caption = f"{subject}: each parameter's histogram, and the particles for each pair (blue)."
    theirs = None
    if _has_published(run, model):
        theirs = published_samples(model, data)
        caption += " The authors' published samples are grey."
    figure = plots.pairs(posterior.samples, behind=theirs, labels=("this run", AUTHORS))[0].figure
    correlations = posterior.samples.corr().add_prefix("correlation_")
    numbers = posterior.to_frame().join(correlations, on="parameter")
    run.save_figure(figure, name, numbers, caption, DATA_NAME)


def parameter_findings(run: Run, fitted: Fits, key: Key) -> dict[str, tuple[str, str]]:
    """Return the published mean and sd of each parameter beside ours, for `Run.findings`."""
    data, model = key
    findings = {}
    for name in parameter_names(model):
        mean = run.published(f"posterior mean of {name}, {model}, {data}")
        sd = run.published(f"posterior sd of {name}, {model}, {data}")
        ours = fitted[key].samples[name]
        findings[f"What is {label_of(name)}?"] = (
            f"{mean:.3g} ± {sd:.2g}",
            f"{ours.mean():.3g} ± {ours.std():.2g}",
        )
    return findings


def cost_findings(run: Run, ours: Mapping[str, float], table: str) -> tuple[str, str]:
    """Say how much worse the other replicate's posterior predicts, for the paper and for us."""

    def costs(score: Callable[[str], float]) -> str:
        lost = [
            score(f"{table}, {own} posterior on {own}")
            - score(f"{table}, {other} posterior on {own}")
            for own, other in permutations(["replicate_1", "replicate_2"])
        ]
        return (
            f"{lost[0]:.1f} in log likelihood for replicate 1, and {lost[1]:.1f} for replicate 2."
        )

    return costs(run.published), costs(ours.__getitem__)


def _has_published(run: Run, model: str) -> bool:
    """The authors' samples say nothing about stand-ins, and may be missing as the tracks are."""
    return model in ("control", "g4") and not run.simulated
