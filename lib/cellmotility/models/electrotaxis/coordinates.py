"""The change of coordinates in which the converged fit works.

In the model's own parameters the posterior is a thin, curved ridge (see `identifiability`).
Measuring the polarity in units of its own typical size ρ straightens it. With s = 1 + γ2 |u| in the
strongest field, the coordinates are

    log vρ,    b = (4ΔW)^¼,    log D/ρ²,    γ1/ρs,    γ2,    γ3/s,    γ4 ρ.
"""

import numpy as np

from cellmotility.inference.prior import Box
from cellmotility.models.electrotaxis.identifiability import ridge_position
from cellmotility.models.electrotaxis.model import NAMES, SHARED_NAMES
from cellmotility.models.electrotaxis.stationary import typical_polarity
from cellmotility.models.electrotaxis.study import Likelihood, Study

# Every model has v, ΔW and D as its first columns, and its γ after them.
V, DELTA_W, D = range(len(SHARED_NAMES))
GAMMAS = slice(len(SHARED_NAMES), None)
GAMMA2 = NAMES.index("gamma2")

MIN_B = 1e-3  # at b = 0 there is no well, and ρ is infinite
FLOOR = np.array([-np.inf, MIN_B, -np.inf, 0, 0, 0, 0])
CELLS_AT_USUAL_STEP = 150  # with more observed cells, the time step's error would begin to show


class RescaledProblem:
    """One model of a study in these coordinates, as the emulator's `Problem`.

    `columns` says which of the seven parameters the model has, and `prior` is their prior.
    """

    def __init__(self, study: Study, columns: list[int], prior: Box) -> None:
        self.study = study
        self.columns = columns
        self.prior = prior
        self.observed = [assay.observed for assay in study.assays]
        self.floor = FLOOR[columns]
        self._strongest = max(assay.protocol.field.strongest for assay in study.assays)
        # The step's error, in posterior sds, grows as √cells and falls as 1/refine².
        cells = sum(sample.size for sample in self.observed)
        self._refine = max(1.0, cells / CELLS_AT_USUAL_STEP) ** 0.25

    def _factors(self, values: np.ndarray) -> np.ndarray:
        """Give what multiplies each parameter. It needs only ΔW and γ2, which it leaves alone."""
        rho = typical_polarity(values[:, DELTA_W], self.study.convention)
        one = np.ones(len(values))
        s = one
        if GAMMA2 in self.columns:
            s = 1 + values[:, self.columns.index(GAMMA2)] * self._strongest
        factors = np.column_stack([rho, one, rho**-2, 1 / (rho * s), one, 1 / s, rho])
        return factors[:, self.columns]

    def coordinates(self, parameters: np.ndarray) -> np.ndarray:
        """Turn rows of the model's parameters into points."""
        points = parameters * self._factors(parameters)
        points[:, [V, D]] = np.log(points[:, [V, D]])
        points[:, DELTA_W] = ridge_position(points[:, DELTA_W])
        return points

    def parameters(self, points: np.ndarray) -> np.ndarray:
        """Turn points back into rows of the model's parameters."""
        values = points.copy()
        values[:, [V, D]] = np.exp(points[:, [V, D]])
        values[:, DELTA_W] = points[:, DELTA_W] ** 4 / 4
        return values / self._factors(values)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.coordinates(self.prior.draw(count, rng))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Evaluate the uniform prior in these coordinates, which takes the Jacobian."""
        values = self.parameters(points)
        b = points[:, DELTA_W]
        jacobian = values[:, V] * b**3 * values[:, D]
        jacobian *= (values[:, GAMMAS] / points[:, GAMMAS]).prod(axis=1)
        return self.prior.log_density(values) + np.log(jacobian)

    def moments(
        self, shapes: np.ndarray, seeds: np.ndarray, count: int, refine: float
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Simulate at vρ = 1. That speed scales every summary, so the emulator applies it later."""
        points = np.column_stack([np.zeros(len(shapes)), shapes])
        rows = np.zeros((len(shapes), len(NAMES)))
        rows[:, self.columns] = self.parameters(points)
        return Likelihood(self.study, refine=refine * self._refine).moments(rows, seeds, count)
