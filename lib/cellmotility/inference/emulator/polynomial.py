"""A polynomial fitted to the noisy output of a simulator, over one box of parameters."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from cellmotility.inference.prior import Box

DEGREE = 6  # of terms that mix coordinates, whose number grows quickly with it
SINGLE_COORDINATE_DEGREE = 14  # one coordinate alone may go higher, to follow a kink

GROUP = 4
"""This many successive points share their random numbers. Their differences are then almost free
of noise, however small the box, and every term but the constant is fitted to those differences."""
MIN_GROUPS = 24  # so that the noise can be estimated even when there are few terms

# A term's score is χ² with one degree of freedom if the term is pure noise. It is kept if it stands
# out on average over the simulator's outputs, or stands out strongly in any one of them.
MIN_MEAN_SCORE = 2.5
MIN_SINGLE_SCORE = 14
TINY = 1e-300  # an output may have no noise at all


@cache
def _candidate_powers(dims: int) -> np.ndarray:
    """Return each term's degree in each coordinate. The first term is the constant.

    Each further coordinate that a term involves lowers the degree that it may have by one.
    """
    powers = np.array(list(product(range(DEGREE + 1), repeat=dims)))
    cost = powers.sum(axis=1) + np.count_nonzero(powers, axis=1)
    mixed = powers[cost <= DEGREE + 1]
    higher_degrees = range(DEGREE + 1, SINGLE_COORDINATE_DEGREE + 1)
    single = [degree * np.eye(dims, dtype=int) for degree in higher_degrees]
    return np.vstack([mixed, *single])


def _terms(box: Box, powers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Evaluate products of Chebyshev polynomials, with one row per point."""
    unit = 2 * (points - box.low) / box.width - 1
    polynomials = np.ascontiguousarray(chebvander(unit, powers.max()).T)
    terms = polynomials[powers[:, 0], 0]
    for axis in range(1, points.shape[1]):
        terms *= polynomials[powers[:, axis], axis]
    return terms.T


def design_points(box: Box, rng: np.random.Generator) -> np.ndarray:
    """Choose where to simulate: a Latin hypercube with one group of points per term.

    The points crowd towards the faces of the box, where a polynomial is least constrained.
    """
    count = GROUP * max(MIN_GROUPS, len(_candidate_powers(len(box.low))))
    strata = np.column_stack([rng.permutation(count) for _ in box.low])
    angles = np.pi * (strata + 0.5) / count
    return box.low + box.width * (1 - np.cos(angles)) / 2


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A polynomial for each of a simulator's outputs. They all have the same terms."""

    box: Box
    powers: np.ndarray  # (term, coordinate)
    coefficients: np.ndarray  # (term, output)
    residuals: np.ndarray  # (design point, output), less the mean of each group

    @classmethod
    def fit(cls, box: Box, points: np.ndarray, values: np.ndarray) -> Self:
        """Fit each column of `values` by least squares, on the terms that stand out of noise."""
        powers = _candidate_powers(len(box.low))
        terms = _terms(box, powers, points)[:, 1:]  # the constant is fitted last
        x = _within_groups(terms)
        y = _within_groups(values)
        gram = x.T @ x
        projections = x.T @ y

        # Fit every term, to see which ones matter.
        inverse = np.linalg.inv(gram)
        slopes = inverse @ projections
        degrees_of_freedom = len(x) * (1 - 1 / GROUP) - len(slopes)
        noise = ((y - x @ slopes) ** 2).sum(axis=0) / degrees_of_freedom
        scores = slopes**2 / (np.outer(np.diag(inverse), noise) + TINY)
        keep = powers[1:].sum(axis=1) == 1  # the linear terms always stay
        keep |= scores.mean(axis=1) > MIN_MEAN_SCORE
        keep |= scores.max(axis=1) > MIN_SINGLE_SCORE

        # Fit again with those alone.
        slopes = np.linalg.solve(gram[np.ix_(keep, keep)], projections[keep])
        constant = (values - terms[:, keep] @ slopes).mean(axis=0)
        return cls(
            box=box,
            powers=np.vstack([powers[0], powers[1:][keep]]),
            coefficients=np.vstack([constant, slopes]),
            residuals=y - x[:, keep] @ slopes,
        )

    @cached_property
    def errors(self) -> np.ndarray:
        """The standard deviation of each output's residuals."""
        return self.residuals.std(axis=0)

    @property
    def curved(self) -> np.ndarray:
        """Whether each coordinate needs terms beyond a quadratic."""
        beyond_quadratic = self.powers.sum(axis=1) > 2
        return self.powers[beyond_quadratic].any(axis=0)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return _terms(self.box, self.powers, points) @ self.coefficients


def _within_groups(rows: np.ndarray) -> np.ndarray:
    groups = rows.reshape(-1, GROUP, rows.shape[1])
    return (groups - groups.mean(axis=1, keepdims=True)).reshape(rows.shape)
