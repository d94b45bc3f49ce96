"""Priors. The sampler needs only to draw from one and to evaluate it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Prior(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Independent points, a row each."""

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """The normalised log density of each row: −inf outside the support."""


@dataclass(frozen=True, eq=False)
class Box:
    """Independent uniform laws on (low, high)."""

    low: np.ndarray
    high: np.ndarray

    def __post_init__(self) -> None:
        if not np.all(np.isfinite(self.width) & (self.width > 0)):
            raise ValueError(f"A box needs finite bounds, low < high: {self.low}, {self.high}.")

    @property
    def width(self) -> np.ndarray:
        return np.subtract(self.high, self.low)

    @property
    def log_volume(self) -> float:
        return float(np.log(self.width).sum())

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(self.low, self.high, (count, len(self.low)))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        inside = ((points > self.low) & (points < self.high)).all(axis=1)
        return np.where(inside, -self.log_volume, -np.inf)
