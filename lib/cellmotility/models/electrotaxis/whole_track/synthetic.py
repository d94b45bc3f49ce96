"""The synthetic likelihood of the filter's score.

The filter is an approximation, so its own best parameters are off by several standard errors. But
its score g at those parameters is a nearly sufficient summary of the tracks and, being a sum over
cells, a nearly Gaussian one. So the likelihood that is used is

    g ~ N(μ + J (θ − anchor), Σ).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cellmotility.models.electrotaxis.whole_track.coordinates import Space


@dataclass(frozen=True, eq=False)
class Synthetic:
    """The synthetic likelihood of the observed score."""

    space: Space
    observed: np.ndarray  # g
    anchor: np.ndarray
    mean: np.ndarray  # μ
    slope: np.ndarray  # J
    covariance: np.ndarray  # Σ, with the error of μ

    @property
    def weights(self) -> np.ndarray:
        """Jᵀ Σ⁻¹."""
        return np.linalg.solve(self.covariance, self.slope).T

    @property
    def precision(self) -> np.ndarray:
        """The posterior's precision with every γ, before the prior is cut to its range."""
        return self.weights @ self.slope + np.linalg.inv(self.space.prior_covariance())

    @property
    def sds(self) -> np.ndarray:
        """The standard deviations that go with that precision."""
        return np.sqrt(np.diag(np.linalg.inv(self.precision)))

    def unexpected(self, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return scores less the means that they should have at the points that made them."""
        return scores - self.mean - (points - self.anchor) @ self.slope.T

    def errors(self, unexpected: np.ndarray) -> np.ndarray:
        """Return how far, in posterior sds, such scores would miss those points."""
        return np.linalg.solve(self.precision, self.weights @ unexpected.T).T / self.sds

    def widened(self, unexpected: np.ndarray) -> Self:
        """Scale Σ up until it is as wide as the scatter of such scores.

        Away from the anchor, the errors of J and the curvature of the mean add to that scatter.
        """
        squares = unexpected.T * np.linalg.solve(self.covariance, unexpected.T)
        ratio = np.median(squares.mean(axis=0))  # one draw from a far tail should not set it
        return replace(self, covariance=max(ratio, 1) * self.covariance)
