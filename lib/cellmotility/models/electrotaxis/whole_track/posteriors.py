"""The 16 models' posteriors and evidences, all from one synthetic likelihood.

That likelihood is Gaussian in the coordinates, and a model only sets some of them to zero. So is
the prior, once it is known how much the dishes differ, and a few values of that are averaged over.
What is left is to cut the Gaussian to the coordinates' ranges.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import norm

from cellmotility.inference.evidence import log_mean_weight
from cellmotility.inference.truncated import cut_gaussian
from cellmotility.models.electrotaxis.model import MODELS, gamma_names
from cellmotility.models.electrotaxis.whole_track.coordinates import MECHANISMS, Space
from cellmotility.models.electrotaxis.whole_track.synthetic import Synthetic

SPEED_SDS = (0.04, 0.15, 0.5)
"""The sd of the log speed between dishes is one of these, each as likely."""
DRIFT_SDS = (0.005, 0.03, 0.15)
"""And so is the sd of each component of the drift, in typical speeds."""
DISH_SDS = tuple(product(SPEED_SDS, DRIFT_SDS))
ROUGH_DISH_SDS = ((SPEED_SDS[1], DRIFT_SDS[1]), (SPEED_SDS[2], DRIFT_SDS[2]))
ROUGH_DRAWS = 200
"""These few suffice to place the anchor."""


class Draws(NamedTuple):
    """One model's posterior, in the coordinates."""

    points: np.ndarray
    log_evidence: float
    standard_error: float


def possible_models(space: Space) -> list[str]:
    """Name the models whose γ are all among the coordinates."""
    return [model for model in MODELS if set(gamma_names(model)) <= set(space.names)]


def mean_over_models(likelihood: Synthetic) -> np.ndarray:
    """Return the posterior's mean, roughly, with each model counted by its probability."""
    posteriors = [
        sample(likelihood, model, ROUGH_DRAWS, 0, ROUGH_DISH_SDS)
        for model in possible_models(likelihood.space)
    ]
    chances = softmax([each.log_evidence for each in posteriors])
    return chances @ [each.points.mean(axis=0) for each in posteriors]


def sample(
    likelihood: Synthetic,
    model: str,
    draws: int,
    seed: int,
    dish_sds: Sequence[tuple[float, float]] = DISH_SDS,
) -> Draws:
    """Draw from a model's posterior. The evidence is the density of the observed score."""
    rng = np.random.default_rng(seed)
    space = likelihood.space
    free = ~np.isin(space.labels, MECHANISMS) | np.isin(space.labels, gamma_names(model))
    mean = space.column("mean")  # it is zero for every γ
    low = space.column("low")[free]
    high = space.column("high")[free]
    slope = likelihood.slope[:, free]
    surprise = likelihood.observed - likelihood.mean - likelihood.slope @ (mean - likelihood.anchor)
    weights = likelihood.weights[free]

    points = []
    log_weights = []
    for speed, drift in dish_sds:
        prior = space.prior_covariance(speed, drift)[np.ix_(free, free)]
        covariance = np.linalg.inv(weights @ slope + np.linalg.inv(prior))
        centre = mean[free] + covariance @ weights @ surprise
        uncut = _log_density(surprise, likelihood.covariance + slope @ prior @ slope.T)
        # Only the dishes' noise levels and immobile shares are both bounded and correlated in the
        # prior. Taking them as independent here changes every model's evidence by the same amount.
        sds = np.sqrt(np.diag(prior))
        prior_mass = norm.cdf(high, mean[free], sds) - norm.cdf(low, mean[free], sds)
        uniform = rng.random((draws, len(centre)))
        own_points, log_masses = cut_gaussian(centre, covariance, low, high, uniform)
        points.append(own_points)
        log_weights.append(uncut + log_masses - np.log(prior_mass).sum())

    by_draw = np.column_stack(log_weights).ravel()  # so that each batch has all of the sds
    chosen = rng.choice(len(by_draw), draws, p=softmax(by_draw))
    full = np.zeros((draws, len(free)))
    full[:, free] = np.stack(points, axis=1).reshape(len(by_draw), -1)[chosen]
    return Draws(full, *log_mean_weight(by_draw))


def _log_density(vector: np.ndarray, covariance: np.ndarray) -> float:
    """Return a centred Gaussian's log density. SciPy's refuses scales that differ this widely."""
    _, log_determinant = np.linalg.slogdet(2 * np.pi * covariance)
    return -(vector @ np.linalg.solve(covariance, vector) + log_determinant) / 2
