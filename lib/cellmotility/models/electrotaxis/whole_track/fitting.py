"""From recordings to the posteriors of the 16 models: search, correct, sample and self-check."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.inference.emulator.likelihood import ConvergenceError
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.identifiability import how_determined, with_scaled
from cellmotility.models.electrotaxis.model import MODELS, gamma_names, parameter_names
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.whole_track.coordinates import (
    COORDINATES,
    DEEPEST_WELL,
    MECHANISMS,
    Space,
)
from cellmotility.models.electrotaxis.whole_track.correction import Replicator, correct
from cellmotility.models.electrotaxis.whole_track.dishes import dishes_of
from cellmotility.models.electrotaxis.whole_track.population import Population
from cellmotility.models.electrotaxis.whole_track.posteriors import (
    ROUGH_DRAWS,
    Draws,
    possible_models,
    sample,
)
from cellmotility.models.electrotaxis.whole_track.search import NOISE_DETAILS, steady_summary
from cellmotility.models.electrotaxis.whole_track.synthetic import Synthetic

METHOD = "whole_track"
LEAST_PARTICLES = 16
SELF_CHECKS = 32  # simulated experiments
SELF_CHECKED = ("speed", "depth", "rate", *MECHANISMS)
WORST_SELF_CHECK = 2.5  # the root mean square error, in posterior sds. A sound fit has 1 or less
FAR = 12.0  # a model whose log evidence is this far below the best is beyond the simulations' reach
ROUGH = "rough: this model is far from the data"

DIFFERENCES = ("jitter", "localisation", "bursts", "speed_spread", "coupling", "noise_spread")
IMMOBILE_FIELDS = tuple(name for name in Population._fields if name.startswith("immobile"))
OPTIONAL_FIELDS = {  # by a coordinate that is there only if the tracks ask for it
    "speed_skew": ("speed_skew",),
    "pace": ("pace_spread", "pace_time"),
    "immobile_share": IMMOBILE_FIELDS,
}
OF_EACH_DISH = ("v", "jitter", "localisation", *IMMOBILE_FIELDS[:3], "drift_x", "drift_y")


@dataclass(frozen=True)
class Settings:
    """The settings of a whole-track fit. docs/methods-electrotaxis.md explains them."""

    settled: bool = True
    prior_width: float = 1.0
    seed: int = 0
    tolerance: float = 0.3
    particles: int = 1000

    def __post_init__(self) -> None:
        if not (self.tolerance > 0 and self.prior_width > 0 and self.particles >= LEAST_PARTICLES):
            raise ValueError(
                "tolerance and prior_width must be positive, "
                f"and particles {LEAST_PARTICLES} or more."
            )


def fit_all(
    recordings: Sequence[Recording],
    settings: Settings,
    models: Iterable[str] = MODELS,
    client: Any = None,
) -> dict[str, Posterior]:
    """Return the posteriors of some models, by name. One set of simulations serves them all."""
    return _fit(recordings, settings, list(models), client, left_out=())


def fit_one(recordings: Sequence[Recording], settings: Settings, model: str) -> Posterior:
    """Return one model's posterior.

    A model that is far from the data is fitted again by itself. It keeps the evidence from the fit
    of all the models, since only that can be compared with theirs.
    """
    shared = fit_all(recordings, settings, [model])[model]
    if ROUGH not in shared.status.values():
        return shared
    left_out = [name for name in MECHANISMS if name not in gamma_names(model)]
    alone = _fit(recordings, settings, [model], None, left_out)[model]
    return replace(alone, log_evidence=shared.log_evidence, standard_error=shared.standard_error)


def _fit(
    recordings: Sequence[Recording],
    settings: Settings,
    models: list[str],
    client: Any,
    left_out: Sequence[str],
) -> dict[str, Posterior]:
    dishes = dishes_of(recordings, settings.settled)
    space = Space.of(dishes, settings.prior_width).without(left_out)
    for model in models:
        if not set(gamma_names(model)) <= set(space.names):
            raise ValueError(f"No track is in a field, so the model {model!r} cannot be fitted.")
    summary, dishes = steady_summary(space, dishes)
    replicator = Replicator(summary, dishes, settings.seed, client)
    likelihood, rounds = correct(replicator, settings.tolerance)

    points = _best(_sample_all(likelihood, ROUGH_DRAWS, settings.seed)).points[:SELF_CHECKS]
    unexpected = likelihood.unexpected(points, replicator.totals(points))
    worst_error = self_check(likelihood, unexpected)
    draws = _sample_all(likelihood.widened(unexpected), settings.particles, settings.seed)
    best = _best(draws)
    provenance = vars(settings) | {
        "method": METHOD,
        "convention": "printed",
        "prior": {},  # no parameter has a uniform prior, whose bound a figure would mark
        "self_check": worst_error,
        "dishes": [each.name for each in recordings],
        "checksums": {each.name: each.tracks.checksum for each in recordings},
    }
    posteriors = {}
    for model in models:
        own = draws["none" if model == "control" else model]
        posterior = _posterior(likelihood.space, model, own, rounds, provenance)
        if own.log_evidence < best.log_evidence - FAR:
            posterior = replace(posterior, status=dict.fromkeys(posterior.status, ROUGH))
        posteriors[model] = posterior
    return posteriors


def _sample_all(likelihood: Synthetic, draws: int, seed: int) -> dict[str, Draws]:
    models = possible_models(likelihood.space)
    return {model: sample(likelihood, model, draws, seed) for model in models}


def _best(draws: dict[str, Draws]) -> Draws:
    return max(draws.values(), key=lambda each: each.log_evidence)


def self_check(likelihood: Synthetic, unexpected: np.ndarray) -> float:
    """See whether experiments that were simulated afresh, from the posterior, would be recovered.

    Return the worst coordinate's root mean square error, in posterior sds.
    """
    labels = likelihood.space.labels
    squares = likelihood.errors(unexpected) ** 2
    errors = np.sqrt(pd.Series(squares.mean(axis=0)).groupby(labels).mean())
    errors = errors[errors.index.isin(SELF_CHECKED)].fillna(np.inf)
    if errors.max() > WORST_SELF_CHECK:
        raise ConvergenceError(
            f"The whole-track fit cannot be trusted on these tracks. In {len(squares)} simulated "
            f"repeats of the experiment it missed the {errors.idxmax()} by {errors.max():.1f} of "
            "its own standard deviations, where 1 is expected. More tracks, longer tracks or a "
            "shorter frame interval would help.",
            np.inf,
        )
    return float(errors.max())


def _posterior(
    space: Space, model: str, draws: Draws, rounds: pd.DataFrame, provenance: dict[str, Any]
) -> Posterior:
    """Put draws in the model's own terms. The samples are those of the average dish."""
    by_dish = draws.points[:, space.index]  # (draw, dish, coordinate)
    average = pd.DataFrame(space.population(by_dish.mean(axis=1))._asdict())
    further = [name for name in DIFFERENCES if name in space.names or name not in NOISE_DETAILS]
    for coordinate, fields in OPTIONAL_FIELDS.items():
        if coordinate in space.names:
            further += fields
    samples = with_scaled(average[parameter_names(model)]).join(average[further])

    extras: dict[str, np.ndarray] = {}
    for number in range(space.dishes):
        own = space.population(by_dish[:, number])._asdict()
        extras |= {f"{name}_of_dish_{number + 1}": own[name] for name in OF_EACH_DISH}
    for name in gamma_names(model):
        prior_sd = COORDINATES[name].sd * space.prior_width
        extras[f"{name}_in_prior_sds"] = by_dish[:, 0, space.names.index(name)] / prior_sd

    status = how_determined(samples, pd.Series({"delta_w": DEEPEST_WELL}))
    if status.get("coupling", "").startswith("upper limit"):  # it alone may be negative
        status["coupling"] = "weakly determined"
    return Posterior(
        samples=samples,
        log_evidence=draws.log_evidence,
        standard_error=draws.standard_error,
        rounds=rounds,
        settings={"model": model} | provenance,
        status=status,
        extras=pd.DataFrame(extras),
    )


def draws_for(posterior: Posterior, dish: str) -> pd.DataFrame:
    """Return draws of the parameters of the dish with this name, or else of the average dish."""
    if posterior.settings.get("method") != METHOD:
        raise ValueError(f"This needs a posterior that was fitted with method={METHOD!r}.")
    table = posterior.samples.filter(Population._fields)
    if dish not in posterior.settings["dishes"]:
        return table
    number = posterior.settings["dishes"].index(dish) + 1
    own = {name: posterior.extras[f"{name}_of_dish_{number}"] for name in OF_EACH_DISH}
    return table.assign(**own)
