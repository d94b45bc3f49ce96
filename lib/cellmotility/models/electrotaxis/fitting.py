"""Fitting one model, and choosing among the 16."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from cellmotility.inference.converged import Accuracy, ConvergenceError, converge
from cellmotility.inference.evidence import importance_sample, log_mean_weight
from cellmotility.inference.moves import Target
from cellmotility.inference.posterior import Posterior
from cellmotility.inference.prior import Box
from cellmotility.inference.smc import Schedule, smc
from cellmotility.models.electrotaxis.model import NAMES, as_rows
from cellmotility.models.electrotaxis.natural import NaturalProblem, how_determined, with_scaled
from cellmotility.models.electrotaxis.study import Likelihood, Study
from cellmotility.parallel import draw_seeds, run_jobs
from cellmotility.results import Result

MODELS = ("none", *("g" + "".join(X) for size in (1, 2, 3, 4) for X in combinations("1234", size)))
"""The 16 models, named for their γ that are not zero."""

MECHANISMS = {
    "1": "velocity bias",
    "2": "speed increase",
    "3": "speed alignment",
    "4": "polarity bias",
}
_FIRST_VARIANCES = np.array([0.01, 0.0025, 0.0001, 0.01, 0.01, 0.01, 0.01])  # §3.2


def parameter_names(model: str) -> list[str]:
    if model not in (*MODELS, "control"):
        raise ValueError(f"model must be 'control' or one of {', '.join(MODELS)}; not {model!r}.")
    return [name for name in NAMES if not name.startswith("gamma") or name[-1] in model]


def model_prior(study: Study, model: str) -> tuple[list[int], Box]:
    """Which of the seven parameters the model has, and their prior."""
    columns = [NAMES.index(name) for name in parameter_names(model)]
    return columns, Box(np.zeros(len(columns)), as_rows(study.prior)[0, columns])


def fit(
    study: Study,
    model: str = "g4",
    method: str = "converged",
    seed: int = 0,
    **settings: Any,
) -> Posterior:
    """The posterior and evidence of one model. `"control"` is `"none"` on the field-free assays.

    `"converged"` takes the settings of `Accuracy`. `"algorithm1"` is the paper's sampler, whose
    noisy likelihood biases it; it takes `particles`, `simulations` and `final_steps`.
    """
    if model == "control":
        study = study.only(*(a.name for a in study.assays if not a.protocol.field.switches))
    if not study.assays:
        raise ValueError(f"The study has no assay that the model {model!r} can be fitted to.")
    columns, prior = model_prior(study, model)
    names, rng = parameter_names(model), np.random.default_rng(seed)

    if method == "converged":
        problem, accuracy = NaturalProblem(study, columns, prior), Accuracy(**settings)
        points, log_evidence, error, rounds = converge(problem, accuracy, rng)
        samples = with_scaled(pd.DataFrame(problem.parameters(points), columns=names))
        status = how_determined(samples, pd.Series(prior.high, names))
        settings = asdict(accuracy)
    elif method == "algorithm1":
        settings = {"particles": 1000, "simulations": 500, "final_steps": 100} | settings
        schedule = Schedule(**{key: settings[key] for key in settings if key != "simulations"})
        target = direct_target(study, model, settings["simulations"])
        path = smc(target, schedule, rng, _FIRST_VARIANCES[columns], label=model)
        log_evidence, error = _noisy_evidence(
            study, model, path.points, settings["simulations"], seed
        )
        samples, rounds, status = pd.DataFrame(path.points, columns=names), path.rounds, {}
    else:
        raise ValueError(f"method must be 'converged' or 'algorithm1', not {method!r}.")

    origin = {"model": model, "method": method, "seed": int(seed), "convention": study.convention}
    origin |= {"prior": dict(zip(names, prior.high, strict=True)), "checksums": study.checksums}
    return Posterior(samples, log_evidence, error, rounds, origin | settings, status)


def _noisy_evidence(
    study: Study, model: str, points: np.ndarray, simulations: int, seed: int
) -> tuple[float, float]:
    """The paper's importance-sampling estimate, from ten batches of as many draws as particles.

    Each batch has one set of simulated cells, the same for every model. With fresh cells for every
    draw, the luckiest draw would carry each estimate, and the ranking would be a lottery.
    """
    rng = np.random.default_rng([seed, 1])
    targets = [direct_target(study, model, simulations, cells) for cells in draw_seeds(10, rng)]
    batches = [importance_sample(target, points, len(points), rng)[1] for target in targets]
    return log_mean_weight(np.concatenate(batches))


def direct_target(
    study: Study, model: str, simulations: int, seed: np.uint64 | None = None
) -> Target:
    """The model's prior and synthetic likelihood: by fresh cells, or those of one `seed`."""
    columns, prior = model_prior(study, model)
    likelihood = Likelihood(study, simulations)

    def log_likelihood(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rows = np.zeros((len(points), len(NAMES)))
        rows[:, columns] = points
        seeds = draw_seeds(len(rows), rng) if seed is None else np.full(len(rows), seed)
        return likelihood.of_rows(rows, seeds)

    return Target(prior, log_likelihood)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """Several models' posteriors on the same data by model name, and any that did not converge."""

    posteriors: dict[str, Posterior]
    failed: tuple[str, ...] = ()
    ruled_out: tuple[str, ...] = ()  # unconverged too, but far too poor to matter

    @classmethod
    def of(cls, posteriors: Iterable[Posterior]) -> "Ranking":
        return cls({posterior.settings["model"]: posterior for posterior in posteriors})

    def to_frame(self, penalty: float = 0.0) -> pd.DataFrame:
        """Best first, by J = log evidence − penalty × parameters. The probability goes as e^J."""
        table = pd.DataFrame(
            [
                (model, len(parameter_names(model)), each.log_evidence, each.standard_error)
                for model, each in self.posteriors.items()
            ],
            columns=["model", "parameters", "log_evidence", "standard_error"],
        )
        table["J"] = table.log_evidence - penalty * table.parameters
        table["probability"] = softmax(table.J.to_numpy())
        return table.sort_values("J", ascending=False, ignore_index=True)

    @property
    def best(self) -> Posterior:
        return self.posteriors[self.to_frame().model[0]]

    def mechanisms(self) -> pd.Series:
        """The probability that each γ is not zero: the sum over the models that have it."""
        table = self.to_frame()
        chances = {
            f"{name} (γ{digit})": table.probability[table.model.str.contains(digit)].sum()
            for digit, name in MECHANISMS.items()
        }
        return pd.Series(chances, name="probability").rename_axis("mechanism")

    def describe(self) -> dict[str, str]:
        facts = {
            row.model: f"probability {row.probability:.3f}, "
            f"log evidence {row.log_evidence:.1f} ± {row.standard_error:.1f}"
            for row in self.to_frame().head().itertuples()
        }
        facts |= dict.fromkeys(self.failed, "did not converge")
        return facts | dict.fromkeys(self.ruled_out, "ruled out unconverged")


def compare_models(
    study: Study,
    models: Iterable[str] = MODELS,
    client: Any = None,
    allow_failures: bool = False,
    **options: Any,
) -> Ranking:
    """`fit` each model, on the local cores or on a Dask `client`, with the same result.

    A model that does not converge is `ruled_out` if even its best likelihood is far below another's
    evidence. Otherwise it is an error or, with `allow_failures`, is listed in `failed`.
    """
    models = list(models)
    queue = sorted(models, key=len, reverse=True)  # the largest first, so that cores end together
    finished = dict(
        run_jobs([partial(_attempt, study, m, options) for m in queue], client, "models")
    )
    results = {model: finished[queue.index(model)] for model in models}
    posteriors = {model: each for model, each in results.items() if isinstance(each, Posterior)}
    errors = {model: each for model, each in results.items() if isinstance(each, ConvergenceError)}
    hopeless = max((each.log_evidence for each in posteriors.values()), default=-np.inf) - 20
    failed = tuple(model for model, error in errors.items() if not error.best < hopeless)
    if failed and not (allow_failures and posteriors):
        raise ConvergenceError(f"Model {failed[0]}: {errors[failed[0]]}")
    return Ranking(posteriors, failed, tuple(model for model in errors if model not in failed))


def _attempt(study: Study, model: str, options: dict[str, Any]) -> Posterior | ConvergenceError:
    try:
        return fit(study, model, **options)
    except ConvergenceError as error:
        return error
