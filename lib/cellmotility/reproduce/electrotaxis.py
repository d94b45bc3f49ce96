"""What the notebooks of Prescott et al. share: the data, the cached fits and their tables."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import product

import h5py
import pandas as pd

from cellmotility import plots
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis import Study, corneal_study, fit
from cellmotility.models.electrotaxis.corneal import REPLICATES
from cellmotility.models.electrotaxis.model import parameter_names
from cellmotility.reproduce.run import Run
from cellmotility.reproduce.table_patterns import table_patterns as table_patterns
from cellmotility.results import stack
from cellmotility.statistics.steps import direction_autocorrelation, step_length_densities
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import fetch

MAX_LAG = 60  # minutes, as in Figs. S1 and S5
DATA_NAME = "corneal epithelial cells (Prescott et al. 2021)"
SETTINGS = {"algorithm1": ("particles", "simulations", "final_steps"), "converged": ("tolerance",)}
Fits = Mapping[tuple[str, str], Posterior]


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
    caption = f"Step lengths (a, b) and memory of direction (c, d) of {cells}."
    run.save_figure(figure, name, numbers, caption, data)
    return pd.concat(memory.values())


def save_corner(run: Run, posterior: Posterior, name: str, caption: str) -> None:
    """Draw and save a pair plot of a posterior, as in Figs. S2 and S6."""
    figure = plots.pairs(posterior.samples)[0].figure
    correlations = posterior.samples.corr().add_prefix("correlation_")
    numbers = posterior.to_frame().join(correlations, on="parameter")
    run.save_figure(figure, name, numbers, caption, DATA_NAME)


def published_samples(model: str) -> pd.DataFrame:
    """Read the authors' own posterior samples of `"control"` or `"g4"`, from replicate 1."""
    names = parameter_names(model)
    with h5py.File(fetch("corneal_posteriors/replicate_1_post")) as file:
        group = file["L_Ctrl/vEBD" if model == "control" else "L_Joint/vEBDγ4"]
        return pd.DataFrame(group["θ"][:], columns=names)
