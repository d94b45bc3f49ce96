"""Fitting one model to a study: to its whole tracks, or to its summaries as the paper does."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.inference import evidence
from cellmotility.inference.emulator.converged import Accuracy, converge
from cellmotility.inference.moves import Particles, Target
from cellmotility.inference.posterior import Posterior
from cellmotility.inference.prior import Box
from cellmotility.inference.smc import Schedule, Tempering, smc
from cellmotility.models.electrotaxis.coordinates import RescaledProblem
from cellmotility.models.electrotaxis.identifiability import how_determined, with_scaled
from cellmotility.models.electrotaxis.model import NAMES, as_rows, parameter_names
from cellmotility.models.electrotaxis.study import PAPER_PRIOR, Likelihood, Study
from cellmotility.models.electrotaxis.whole_track import fitting as whole_track
from cellmotility.parallel import draw_seeds

PAPER_SETTINGS = {"particles": 1000, "simulations": 500, "final_steps": 100}
FIRST_VARIANCES = np.array([0.01, 0.0025, 0.0001, 0.01, 0.01, 0.01, 0.01])
"""The variance of Algorithm 1's first moves in each of the seven parameters, from §3.2."""
EVIDENCE_STREAM = 1  # the evidence has its own random numbers, which are the same for every model

# Most of the prior has deep wells, which need about a hundred time steps a frame. In the first
# rounds the likelihood has only to lead the particles towards the data, so the steps are limited.
# The limit changes a typical log likelihood there about as much as its own noise does, and
# `validation/step_limit.py` compares the posteriors with and without it.
EARLY_TEMPERATURE = 1e-3
EARLY_MAX_STEPS = 16


def fit(
    study: Study,
    model: str = "g4",
    method: str | None = None,
    seed: int = 0,
    **settings: Any,
) -> Posterior:
    """Find the posterior and the evidence of one model.

    Parameters
    ----------
    study : Study
        The data and the priors.
    model : str
        One of `MODELS`, or "control", which is "none" fitted to the assays without a field.
    method : {"whole_track", "converged", "algorithm1"}, optional
        "whole_track" fits cells and dishes that differ to every step. The others fit the paper's
        identical cells to four summaries: "algorithm1" with the paper's sampler, which its noisy
        likelihood biases, and "converged" with that noise removed. The default is "whole_track",
        unless the study or the settings ask for something that only "converged" has.
    seed : int
        The same seed gives the same posterior.
    **settings
        "whole_track" takes `tolerance` (in posterior sds) and `particles`. "converged" takes those,
        `evidence_error` and `max_effort`. "algorithm1" takes `particles`, `simulations` and
        `final_steps`, which are the paper's by default. docs/methods-electrotaxis.md explains them.

    Returns
    -------
    Posterior
        Its samples have v in µm/min and D in 1/min. The converged fit adds the columns of
        `with_scaled`. The whole-track fit adds those, and the fields of `whole_track.Population`.

    Raises
    ------
    cellmotility.inference.ConvergenceError
        If the converged fit cannot meet its tolerance, or the whole-track fit fails its self-check.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> posterior = fit(study, "g4", "algorithm1", particles=50, final_steps=2)
    >>> list(posterior.samples.columns)
    ['v', 'delta_w', 'D', 'gamma4']
    """
    if model == "control":
        field_free = [assay.name for assay in study.assays if not assay.protocol.field.switches]
        study = study.only(*field_free)
    if not study.assays:
        raise ValueError(f"The study has no assay that the model {model!r} can be fitted to.")

    method = method or default_method(study, settings)
    if method == whole_track.METHOD:
        return whole_track.fit_one(study.recordings, track_settings(study, seed, **settings), model)
    if method == "converged":
        posterior = _fit_converged(study, model, seed, Accuracy(**settings))
    elif method == "algorithm1":
        posterior = _fit_algorithm1(study, model, seed, PAPER_SETTINGS | settings)
    else:
        raise ValueError(f"method must be 'whole_track', 'converged' or 'algorithm1': {method!r}.")

    _, prior = model_prior(study, model)
    provenance = {
        "model": model,
        "method": method,
        "seed": int(seed),
        "convention": study.convention,
        "prior": dict(zip(parameter_names(model), prior.high, strict=True)),
        "checksums": study.checksums,
    }
    return replace(posterior, settings=provenance | posterior.settings)


def default_method(study: Study, settings: dict[str, Any]) -> str:
    """Choose the whole-track fit, unless that would have to ignore something that was asked for."""
    has_own_bounds = study.prior != PAPER_PRIOR and study.prior_width is None
    needs_summaries = (
        study.convention != "printed"
        or has_own_bounds
        or not all(assay.recordings for assay in study.assays)
        or settings.keys() & {"evidence_error", "max_effort"}
    )
    return "converged" if needs_summaries else whole_track.METHOD


def track_settings(study: Study, seed: int = 0, **settings: Any) -> whole_track.Settings:
    """Gather the settings of a whole-track fit from the study and the call."""
    if study.convention != "printed":
        raise ValueError("The whole-track fit has only the printed convention.")
    settled = study.settled
    if settled is None:
        settled = all(assay.protocol.settled for assay in study.assays)
    return whole_track.Settings(settled, study.prior_width or 1.0, int(seed), **settings)


def model_prior(study: Study, model: str) -> tuple[list[int], Box]:
    """Return which of the seven parameters a model has, and their prior."""
    columns = [NAMES.index(name) for name in parameter_names(model)]
    upper = as_rows(study.prior)[0, columns]
    return columns, Box(np.zeros(len(columns)), upper)


def simulated_target(
    study: Study,
    model: str,
    simulations: int,
    cells_seed: np.uint64 | None = None,
    max_steps: int | None = None,
) -> Target:
    """Pair a model's prior with its synthetic likelihood by direct simulation.

    Each evaluation simulates fresh cells. With a `cells_seed`, all use the same random numbers.
    """
    columns, prior = model_prior(study, model)
    likelihood = Likelihood(study, simulations, max_steps=max_steps)

    def log_likelihood(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rows = np.zeros((len(points), len(NAMES)))
        rows[:, columns] = points
        if cells_seed is None:
            return likelihood.of_rows(rows, draw_seeds(len(rows), rng))
        return likelihood.of_rows(rows, np.full(len(rows), cells_seed))

    return Target(prior, log_likelihood)


def _fit_converged(study: Study, model: str, seed: int, accuracy: Accuracy) -> Posterior:
    names = parameter_names(model)
    columns, prior = model_prior(study, model)
    problem = RescaledProblem(study, columns, prior)
    result = converge(problem, accuracy, np.random.default_rng(seed))
    samples = with_scaled(pd.DataFrame(problem.parameters(result.points), columns=names))
    return Posterior(
        samples=samples,
        log_evidence=result.log_evidence,
        standard_error=result.standard_error,
        rounds=result.stages,
        settings=asdict(accuracy),
        status=how_determined(samples, upper=pd.Series(prior.high, names)),
    )


def _fit_algorithm1(study: Study, model: str, seed: int, settings: dict[str, Any]) -> Posterior:
    simulations = settings["simulations"]
    schedule = Schedule(**{name: settings[name] for name in settings if name != "simulations"})
    run = temper(study, model, simulations, schedule, seed)

    log_weights = evidence_weights(study, model, run.points, simulations, seed)
    log_evidence, standard_error = evidence.log_mean_weight(log_weights)
    return Posterior(
        samples=pd.DataFrame(run.points, columns=parameter_names(model)),
        log_evidence=log_evidence,
        standard_error=standard_error,
        rounds=run.rounds,
        settings=settings,
        evidence_batches=tuple(evidence.batch_estimates(log_weights).tolist()),
    )


def temper(
    study: Study,
    model: str,
    simulations: int,
    schedule: Schedule,
    seed: int,
    early_max_steps: int | None = EARLY_MAX_STEPS,
) -> Tempering:
    """Run Algorithm 1, with a limit on the simulator's steps below `EARLY_TEMPERATURE`."""
    early = simulated_target(study, model, simulations, max_steps=early_max_steps)
    full = simulated_target(study, model, simulations)

    def move(particles: Particles, _: Target, rng: np.random.Generator) -> tuple[Particles, float]:
        target = early if particles.temperature < EARLY_TEMPERATURE else full
        return schedule.move(particles, target, rng)

    columns, _ = model_prior(study, model)
    rng = np.random.default_rng(seed)
    return smc(early, replace(schedule, move=move), rng, FIRST_VARIANCES[columns], label=model)


def evidence_weights(
    study: Study, model: str, points: np.ndarray, simulations: int, seed: int
) -> np.ndarray:
    """Draw the log weights of the paper's importance sampler, in batches as large as `points`.

    Each batch has one set of simulated cells, the same for every model. With fresh cells for every
    draw, the luckiest draw would carry each estimate, and the ranking would be left to chance.
    """
    rng = np.random.default_rng([seed, EVIDENCE_STREAM])
    batches = []
    for cells_seed in draw_seeds(evidence.BATCHES, rng):
        target = simulated_target(study, model, simulations, cells_seed)
        _, log_weights = evidence.importance_sample(target, points, len(points), rng)
        batches.append(log_weights)
    return np.concatenate(batches)
