"""The parameters that the filter likes best, and its score there, which summarises an experiment.

The score is the slope of the log likelihood. It is a sum over cells, so the cells' own scores also
give the curvature that Newton's method needs (Berndt, Hall, Hall and Hausman's method).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import lsq_linear

from cellmotility.models.electrotaxis.whole_track.coordinates import (
    IMMOBILE,
    MECHANISMS,
    PACE,
    SKEW,
    Space,
)
from cellmotility.models.electrotaxis.whole_track.dishes import Dish
from cellmotility.models.electrotaxis.whole_track.likelihood import Filter, steps_per_frame
from cellmotility.models.electrotaxis.whole_track.population import Population

NUDGE = 2e-3  # for the score's finite differences: far above float32's noise, and below any sd
MAX_ITERATIONS = 60
CLOSE_ENOUGH = 0.2  # the search ends when a step gains less log likelihood than this
SMALLER_MODEL_ITERATIONS = 6  # from a near start, these suffice unless that model is hopeless
LONGER = (1.0, 2.0, 4.0)
SHORTER = (1 / 2, 1 / 4, 1 / 8, 1 / 32)
LONGEST_STEP = 0.4  # in prior sds
LEAST_SPREAD = -1.9  # about 10%: a filter for identical speeds overreacts to cells that differ
FAINT_NOISE = -2.0  # in the coordinate: below about a tenth of a step, noise is barely seen
FAINT_ERROR = 0.07  # of a step: the localisation error that adds that much noise
NOISE_DETAILS = ("bursts", "coupling", "noise_spread")
IMMOBILE_GAIN = 8.0  # immobile cells are in the model if they add this much log likelihood
ASKED_FOR = 2.5  # and a pace or a skew is, if it lies this many standard errors above zero


@dataclass(frozen=True, eq=False)
class Summary:
    """The filter at one point, where it scores measured and simulated tracks alike."""

    space: Space
    point: np.ndarray
    steps: int  # of the filter, in a frame
    height: float = -np.inf  # the log likelihood plus the log prior, less the prior's constant
    sds: np.ndarray | float = np.inf  # the standard errors of the point

    def without(self, names: Sequence[str]) -> Self:
        """Take some ingredients out of the model, and leave the others as they are."""
        kept = ~np.isin(self.space.labels, names)
        return type(self)(self.space.without(names), self.point[kept], self.steps)

    def is_clear(self, name: str) -> bool:
        """Say whether a coordinate lies clearly above zero."""
        return bool(np.any((self.point / self.sds)[self.space.labels == name] > ASKED_FOR))

    def population(self, number: int) -> Population:
        """Return the parameters of one dish."""
        return self.space.population(self.point[self.space.index[number]])

    def scores(self, tracks: Filter, number: int) -> np.ndarray:
        """Return each cell's score in the coordinates of dish `number`, as (cell, coordinate)."""
        own = self.space.index[number]
        nudges = inwards(self.space, self.point, NUDGE)[own]
        values = self.point[own] + np.vstack([np.zeros(len(own)), np.diag(nudges)])
        logs = tracks.log_likelihoods(self.space.population(values))
        return (logs[:, 1:] - logs[:, :1]) / nudges

    def log_likelihood(self, filters: Sequence[Filter]) -> float:
        """Return the filter's log likelihood of all the tracks."""
        dishes = enumerate(filters)
        return sum(each.log_likelihoods(self.population(number)).sum() for number, each in dishes)


def inwards(space: Space, point: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
    """Give steps of these sizes the sign that keeps each coordinate in its range."""
    return np.where(point + sizes > space.column("high"), -sizes, sizes)


def bounded_step(
    precision: np.ndarray, slope: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Return the step s between two bounds that maximises slope·s − sᵀ precision s / 2."""
    root = np.linalg.cholesky(precision)
    step = lsq_linear(root.T, np.linalg.solve(root, slope), (low, high), method="bvls").x
    return np.clip(step, low, high)


def climb(start: Summary, dishes: Sequence[Dish], iterations: int = MAX_ITERATIONS) -> Summary:
    """Maximise the filter's likelihood times the prior, with every γ free in sign."""
    space = start.space
    prior = np.linalg.inv(space.prior_covariance())
    mean = space.column("mean")
    low = np.where(np.isin(space.labels, MECHANISMS), -np.inf, space.column("low"))
    low[space.labels == "speed_spread"] = LEAST_SPREAD
    high = space.column("high")
    reach = LONGEST_STEP * space.column("sd")

    def measured(summary: Summary, point: np.ndarray) -> Summary:
        point = np.clip(point, low, high)
        moved = replace(summary, point=point)
        log_prior = -(point - mean) @ prior @ (point - mean) / 2
        return replace(moved, height=moved.log_likelihood(filters) + log_prior)

    best = start
    filters = [Filter(dish, start.steps) for dish in dishes]
    for _ in range(iterations):
        needed = steps_per_frame(space.population(best.point[space.index]), space.interval)
        best = replace(best, steps=max(best.steps, needed))
        filters = [
            replace(each, steps=best.steps).placed(best.population(number))
            for number, each in enumerate(filters)
        ]
        best = measured(best, best.point)
        slope = prior @ (mean - best.point)
        precision = prior.copy()
        for number, own in enumerate(space.index):
            scores = best.scores(filters[number], number)
            slope[own] += scores.sum(axis=0)
            centred = scores - scores.mean(axis=0)
            precision[np.ix_(own, own)] += centred.T @ centred
        limits = np.maximum(low - best.point, -reach), np.minimum(high - best.point, reach)
        step = bounded_step(precision, slope, *limits)

        last = best
        best = _line_search(last, step, measured)
        if best.height - last.height < CLOSE_ENOUGH:
            break
    return replace(best, sds=np.sqrt(np.diag(np.linalg.inv(precision))))


def _line_search(
    start: Summary, step: np.ndarray, measured: Callable[[Summary, np.ndarray], Summary]
) -> Summary:
    """Go along a step. Cells that stray from the model make it too short, so try longer ones."""
    best = start
    for length in LONGER:
        trial = measured(start, start.point + length * step)
        if not trial.height > best.height:
            break
        best = trial
    if best is not start:
        return best
    for length in SHORTER:
        trial = measured(start, start.point + length * step)
        if trial.height > best.height:
            best = trial
        elif best is not start:
            break
    return best


def best_summary(space: Space, dishes: Sequence[Dish]) -> Summary:
    """Search with every ingredient, and keep the optional ones only if the tracks ask for them."""
    full = climb(Summary(space, space.column("mean"), steps=1), dishes)
    unasked = [name for names in (PACE, SKEW) if not full.is_clear(names[0]) for name in names]
    if unasked:
        full = climb(full.without(unasked), dishes)
    plain = climb(full.without(IMMOBILE), dishes, SMALLER_MODEL_ITERATIONS)
    return full if full.height - plain.height > IMMOBILE_GAIN else plain


def steady_summary(space: Space, dishes: list[Dish]) -> tuple[Summary, list[Dish]]:
    """Find the best summary, and the dishes as its filter must be given them.

    A filter that expects almost no noise is thrown off by one odd step. So where the noise is that
    faint, the filter is made to expect more, which simulation corrects like its other errors. Such
    noise has no details that could be measured, so they are left out of the model.
    """
    summary = best_summary(space, dishes)
    if summary.point[summary.space.labels == "noise"].mean() > FAINT_NOISE:
        return summary, dishes
    dishes = [replace(dish, least_error=(FAINT_ERROR * space.step) ** 2) for dish in dishes]
    return best_summary(space.without(NOISE_DETAILS), dishes), dishes
