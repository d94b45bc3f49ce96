"""What the checks of the converged fit share. The tests run small versions of them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cellmotility.inference import ConvergenceError
from cellmotility.inference.evidence import importance_sample, log_mean_weight
from cellmotility.inference.moves import Target
from cellmotility.inference.smc import effective_size
from cellmotility.models.electrotaxis import (
    Assay,
    Field,
    Likelihood,
    Parameters,
    Protocol,
    Study,
    Window,
    fit,
    simulate,
    with_scaled,
)
from cellmotility.models.electrotaxis.coordinates import RescaledProblem
from cellmotility.models.electrotaxis.fitting import model_prior
from cellmotility.models.electrotaxis.model import parameter_names
from cellmotility.models.electrotaxis.prediction import predict
from cellmotility.models.electrotaxis.study import PAPER_PRIOR
from cellmotility.parallel import run_jobs


def simulated_study(truth, seed, frames=60, cells=55, convention="printed", prior=PAPER_PRIOR):
    """The paper's design, simulated on a step four times finer than the fit's."""
    rng = np.random.default_rng(seed)
    on = frames // 5
    end = frames * 3 // 5
    designs = {
        "control": (Field(), [Window(0, frames)]),
        "field": (Field.of({5 * on: (1, 0)}), [Window(0, on), Window(on, end)]),
    }
    assays = []
    for name, (field, windows) in designs.items():
        run = simulate(
            truth, Protocol(field, frames), cells, seed=rng, convention=convention, refine=4
        )
        assays.append(Assay.of(name, run.tracks, field, windows))
    return Study(tuple(assays), convention, prior)


def made_gaussian(study, truth, seed):
    """The same study with summaries drawn from the Gaussian that the likelihood assumes."""
    rng = np.random.default_rng(seed)
    assays = []
    for assay, many in zip(study.assays, predict(truth, study, seed, 20_000).values(), strict=True):
        values = rng.multivariate_normal(many.mean(), many.cov(), len(assay.summaries))
        assays.append(replace(assay, summaries=pd.DataFrame(values, columns=many.columns)))
    return replace(study, assays=tuple(assays))


def _ranks(number, model, gaussian, prior, design):
    """Where a truth drawn from the prior falls in its posterior, from 0 to 1, for each quantity."""
    rng = np.random.default_rng([2027, number])
    truth = {name: rng.uniform(0, getattr(prior, name)) for name in parameter_names(model)}
    study = simulated_study(Parameters(**truth), rng, prior=prior, **design)
    study = made_gaussian(study, Parameters(**truth), rng) if gaussian else study
    known = {f"true_{name}": value for name, value in truth.items()}
    try:
        samples = fit(study, model, "converged", seed=number, evidence_error=5).samples
    except ConvergenceError:
        return known  # its ranks are missing, and count as not covered
    return known | (samples < with_scaled(pd.DataFrame([truth])).iloc[0]).mean().to_dict()


def calibrate(count, model, gaussian=False, prior=PAPER_PRIOR, client=None, **design):
    jobs = [partial(_ranks, number, model, gaussian, prior, design) for number in range(count)]
    return pd.DataFrame(dict(run_jobs(jobs, client, "calibration"))).T.sort_index()


def importance_check(study, posterior, draws, simulations, seed):
    """The evidence and the means again, by direct simulation. The fit only supplies a proposal."""
    model = posterior.settings["model"]
    names = parameter_names(model)
    problem = RescaledProblem(study, *model_prior(study, model))
    likelihood = Likelihood(study, simulations, refine=2)

    def log_likelihood(points, rng):
        return likelihood(pd.DataFrame(problem.parameters(points), columns=names), rng)

    class InsideFloor:
        def log_density(self, points):
            inside = (points > problem.floor).all(axis=1)
            return np.where(
                inside, problem.log_density(np.where(inside[:, None], points, 1)), -np.inf
            )

    centres = problem.coordinates(posterior.samples[names].to_numpy()[:500])
    target = Target(InsideFloor(), log_likelihood)
    points, log_weights = importance_sample(target, centres, draws, np.random.default_rng(seed))
    log_evidence, error = log_mean_weight(log_weights)
    kept = np.isfinite(log_weights)
    direct = with_scaled(pd.DataFrame(problem.parameters(points[kept]), columns=names))
    means = np.average(direct, axis=0, weights=np.exp(log_weights[kept] - log_weights.max()))
    shifts = (means - posterior.samples.mean()) / posterior.samples.std()
    return {
        "log_evidence": log_evidence,
        "standard_error": error,
        "ess": effective_size(log_weights),
        "largest_shift": shifts.abs().max(),
    }
