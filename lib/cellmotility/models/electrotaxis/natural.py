"""The quantities that tracks really determine, and the coordinates in which the fit converges.

Polarity cannot be seen, only v × p. So a shallower well, a larger polarity and a smaller v give
almost the same tracks, and v, ΔW and D lie along a ridge. Measuring p in units of its own typical
size straightens that ridge.
"""

import numpy as np
import pandas as pd

from cellmotility.inference.prior import Box
from cellmotility.models.electrotaxis.model import NAMES
from cellmotility.models.electrotaxis.stationary import typical_polarity
from cellmotility.models.electrotaxis.study import Likelihood, Study


def ridge_position(delta_w: pd.Series) -> pd.Series:
    """b = (4ΔW)^¼."""
    return (4 * delta_w) ** 0.25


def with_scaled(samples: pd.DataFrame) -> pd.DataFrame:
    """Add the speed V = v/b, the rate τ = D b² and the bias g = γ4/b."""
    b = ridge_position(samples.delta_w)
    scaled = samples.assign(V=samples.v / b, tau=samples.D * b**2)
    return scaled.assign(g=samples.gamma4 / b) if "gamma4" in samples else scaled


def from_scaled(b: float, V: np.ndarray, tau: np.ndarray, g: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"v": V * b, "delta_w": b**4 / 4, "D": tau / b**2, "gamma4": g * b})


def pressed(samples: pd.DataFrame, upper: pd.Series) -> pd.Index:
    """The parameters with over 2% of their samples in the top tenth of their prior's range."""
    return upper.index[(samples[upper.index] > 0.9 * upper).mean() > 0.02]


def how_determined(samples: pd.DataFrame, upper: pd.Series) -> dict[str, str]:
    """For each quantity, whether the data determine it or it leans on a bound of the prior.

    It leans on a bound that is `pressed` if its rank correlation with that parameter exceeds one
    half, unless it is known to 5% all the same.
    """
    ties = samples.corr("spearman")[pressed(samples, upper)].abs()
    status = {}
    for name, values in samples.items():
        bounds = list(ties.columns[ties.loc[name] > 0.5])
        if name in ties.columns or (bounds and values.std() > 0.05 * values.mean()):
            status[name] = f"leans on the prior's upper bound on {' and '.join(bounds)}"
        elif values.quantile(0.05) < 0.2 * values.median():
            status[name] = "upper limit only: leans on the bound at zero"
        elif values.std() < 0.2 * values.mean():
            status[name] = "determined"
        else:
            status[name] = "weakly determined"
    return status


class NaturalProblem:
    """One model of a study, as `inference.converged` needs it.

    With ρ the typical polarity and s = 1 + γ2 |u| in the strongest field, the coordinates are
    log vρ, b, log D/ρ², γ1/ρs, γ2, γ3/s and γ4 ρ.
    """

    def __init__(self, study: Study, columns: list[int], prior: Box) -> None:
        self.study, self.columns, self.prior = study, columns, prior
        self.samples = [assay.sample for assay in study.assays]
        self.floor = np.array([-np.inf, 1e-3, -np.inf, 0, 0, 0, 0])[columns]
        self._strongest = max(assay.protocol.field.strongest for assay in study.assays)
        # The step's error, in posterior sds, grows as √cells and falls as 1/refine².
        self._refine = max(1.0, sum(sample.size for sample in self.samples) / 150) ** 0.25

    def _factors(self, values: np.ndarray) -> np.ndarray:
        """What multiplies each parameter. It depends only on ΔW and γ2, which it leaves alone."""
        rho = typical_polarity(values[:, 1], self.study.convention)
        gamma2 = values[:, self.columns.index(4)] if 4 in self.columns else np.zeros(len(values))
        one, s = np.ones(len(values)), 1 + gamma2 * self._strongest
        return np.column_stack([rho, one, rho**-2, 1 / (rho * s), one, 1 / s, rho])[:, self.columns]

    def coordinates(self, parameters: np.ndarray) -> np.ndarray:
        points = parameters * self._factors(parameters)
        points[:, [0, 2]] = np.log(points[:, [0, 2]])
        points[:, 1] = ridge_position(points[:, 1])
        return points

    def parameters(self, points: np.ndarray) -> np.ndarray:
        values = points.copy()
        values[:, [0, 2]] = np.exp(points[:, [0, 2]])
        values[:, 1] = points[:, 1] ** 4 / 4
        return values / self._factors(values)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.coordinates(self.prior.draw(count, rng))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        values = self.parameters(points)
        jacobian = values[:, 0] * points[:, 1] ** 3 * values[:, 2]
        jacobian *= (values[:, 3:] / points[:, 3:]).prod(axis=1)
        return self.prior.log_density(values) + np.log(jacobian)

    def moments(
        self, shapes: np.ndarray, seeds: np.ndarray, count: int, refine: float
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        rows = np.zeros((len(shapes), len(NAMES)))
        rows[:, self.columns] = self.parameters(np.column_stack([np.zeros(len(shapes)), shapes]))
        return Likelihood(self.study, refine=refine * self._refine).moments(rows, seeds, count)
