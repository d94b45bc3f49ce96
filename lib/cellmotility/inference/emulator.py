"""A polynomial stand-in for a noisy simulator, over one box."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from cellmotility.inference.prior import Box

DEGREE = 6


@cache
def _candidate_powers(dims: int) -> np.ndarray:
    """Each term's degree in each coordinate. A term pays a degree for each that it couples in."""
    powers = np.array(list(product(range(DEGREE + 1), repeat=dims)))
    return powers[powers.sum(axis=1) + np.count_nonzero(powers, axis=1) <= DEGREE + 1]


def _terms(box: Box, powers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Products of Chebyshev polynomials, shaped (term, point)."""
    unit = 2 * (points - box.low) / box.width - 1
    polynomials = np.ascontiguousarray(chebvander(unit, DEGREE).T)
    terms = polynomials[powers[:, 0], 0]
    for axis in range(1, points.shape[1]):
        terms *= polynomials[powers[:, axis], axis]
    return terms


def design(box: Box, rng: np.random.Generator) -> np.ndarray:
    """Where to simulate: four points a term, crowded at the faces, where a polynomial runs wild."""
    count = 4 * len(_candidate_powers(len(box.low)))
    strata = np.column_stack([rng.permutation(count) for _ in box.low])
    return box.low + box.width * (1 - np.cos(np.pi * (strata + 0.5) / count)) / 2


@dataclass(frozen=True, eq=False)
class Emulator:
    box: Box
    powers: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(cls, box: Box, points: np.ndarray, values: np.ndarray) -> Self:
        """Least squares for each column of `values`, on the terms that stand out of the noise."""
        powers = _candidate_powers(len(box.low))
        terms = _terms(box, powers, points)
        gram, projections = terms @ terms.T, terms @ values
        inverse = np.linalg.inv(gram)
        coefficients = inverse @ projections
        noise = ((values - terms.T @ coefficients) ** 2).sum(axis=0) / (len(points) - len(powers))
        scores = coefficients**2 / (
            np.outer(np.diag(inverse), noise) + 1e-300
        )  # χ²₁ for pure noise
        keep = (powers.sum(axis=1) <= 1) | (scores.mean(axis=1) > 2.5) | (scores.max(axis=1) > 14)
        return cls(box, powers[keep], np.linalg.solve(gram[np.ix_(keep, keep)], projections[keep]))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return _terms(self.box, self.powers, points).T @ self.coefficients
