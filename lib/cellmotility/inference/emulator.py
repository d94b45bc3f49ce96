"""A polynomial stand-in for a noisy simulator, over one box."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from cellmotility.inference.prior import Box

DEGREE, SOLO_DEGREE = 6, 14
GROUP = 4
"""So many successive points share their random numbers. Their differences are then almost free of
noise, however small the box, and every term but the constant is fitted to those differences."""


@cache
def _candidate_powers(dims: int) -> np.ndarray:
    """Each term's degree in each coordinate. A term pays a degree for each that it couples in.

    One coordinate alone may go higher, to follow a kink.
    """
    powers = np.array(list(product(range(DEGREE + 1), repeat=dims)))
    mixed = powers[powers.sum(axis=1) + np.count_nonzero(powers, axis=1) <= DEGREE + 1]
    solo = [degree * np.eye(dims, dtype=int) for degree in range(DEGREE + 1, SOLO_DEGREE + 1)]
    return np.vstack([mixed, *solo])


def _terms(box: Box, powers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Products of Chebyshev polynomials, shaped (term, point)."""
    unit = 2 * (points - box.low) / box.width - 1
    polynomials = np.ascontiguousarray(chebvander(unit, powers.max()).T)
    terms = polynomials[powers[:, 0], 0]
    for axis in range(1, points.shape[1]):
        terms *= polynomials[powers[:, axis], axis]
    return terms


def design(box: Box, rng: np.random.Generator) -> np.ndarray:
    """Where to simulate: a group a term, crowded at the faces, where a polynomial runs wild."""
    count = GROUP * max(24, len(_candidate_powers(len(box.low))))
    strata = np.column_stack([rng.permutation(count) for _ in box.low])
    return box.low + box.width * (1 - np.cos(np.pi * (strata + 0.5) / count)) / 2


@dataclass(frozen=True, eq=False)
class Emulator:
    box: Box
    powers: np.ndarray
    coefficients: np.ndarray
    residuals: np.ndarray  # at the design's points, less what each group shares

    @classmethod
    def fit(cls, box: Box, points: np.ndarray, values: np.ndarray) -> Self:
        """Least squares for each column of `values`, on the terms that stand out of the noise."""
        powers = _candidate_powers(len(box.low))
        terms = _terms(box, powers, points).T
        x, y = _within_groups(terms[:, 1:]), _within_groups(values)
        gram, projections = x.T @ x, x.T @ y
        inverse = np.linalg.inv(gram)
        slopes = inverse @ projections
        noise = ((y - x @ slopes) ** 2).sum(axis=0) / (len(x) * (1 - 1 / GROUP) - len(slopes))
        scores = slopes**2 / (np.outer(np.diag(inverse), noise) + 1e-300)  # χ²₁ for pure noise
        keep = (
            (powers[1:].sum(axis=1) == 1) | (scores.mean(axis=1) > 2.5) | (scores.max(axis=1) > 14)
        )
        slopes = np.linalg.solve(gram[np.ix_(keep, keep)], projections[keep])
        level = (values - terms[:, 1:][:, keep] @ slopes).mean(axis=0)
        return cls(
            box, powers[np.r_[True, keep]], np.vstack([level, slopes]), y - x[:, keep] @ slopes
        )

    @cached_property
    def errors(self) -> np.ndarray:
        return self.residuals.std(axis=0)

    @property
    def curved(self) -> np.ndarray:
        """Which coordinates need terms beyond a quadratic. Narrowing the others only adds noise."""
        return self.powers[self.powers.sum(axis=1) > 2].any(axis=0)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return _terms(self.box, self.powers, points).T @ self.coefficients


def _within_groups(rows: np.ndarray) -> np.ndarray:
    groups = rows.reshape(-1, GROUP, rows.shape[1])
    return (groups - groups.mean(axis=1, keepdims=True)).reshape(rows.shape)
