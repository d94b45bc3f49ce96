"""Priors. The sampler needs only to draw from one and to evaluate it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Prior(Protocol):
    """What the sampler asks of a prior."""

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw independent points, one per row."""

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Return the normalised log density of each row, which is −inf outside the support."""


@dataclass(frozen=True, eq=False)
class Box:
    """A prior under which each parameter is uniform, and independent of the others.

    Parameters
    ----------
    low, high : numpy.ndarray
        The bounds of each parameter, in that parameter's units.

    Examples
    --------
    >>> Box(np.array([0.0, 1.0]), np.array([2.0, 4.0])).width
    array([2., 3.])
    """

    low: np.ndarray
    high: np.ndarray

    def __post_init__(self) -> None:
        if not np.all(np.isfinite(self.width) & (self.width > 0)):
            raise ValueError(f"A box needs finite bounds, low < high: {self.low}, {self.high}.")

    @property
    def width(self) -> np.ndarray:
        """The length of each side."""
        return np.subtract(self.high, self.low)

    @property
    def log_volume(self) -> float:
        """The log of the product of the sides."""
        return float(np.log(self.width).sum())

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw independent points from the box.

        Parameters
        ----------
        count : int
            The number of points.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        numpy.ndarray
            One row per point, and one column per parameter.

        Examples
        --------
        >>> Box(np.zeros(2), np.ones(2)).draw(5, np.random.default_rng(0)).shape
        (5, 2)
        """
        return rng.uniform(self.low, self.high, (count, len(self.low)))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Evaluate the log of the prior's density.

        Parameters
        ----------
        points : numpy.ndarray
            One row per point.

        Returns
        -------
        numpy.ndarray
            Minus the log volume for a point inside the box, and −inf for any other.

        Examples
        --------
        >>> Box(np.array([0.0]), np.array([2.0])).log_density(np.array([[1.0], [3.0]])).round(2)
        array([-0.69,  -inf])
        """
        inside = ((points > self.low) & (points < self.high)).all(axis=1)
        return np.where(inside, -self.log_volume, -np.inf)
