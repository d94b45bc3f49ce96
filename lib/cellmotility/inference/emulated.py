"""A synthetic likelihood by emulation, and the measurement of its error against the simulator.

The first coordinate of a point is the log of a factor that scales every summary. It is treated
exactly, and the simulator and the emulator see only the others, the *shape*.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from cellmotility.inference import emulator, synthetic
from cellmotility.inference.prior import Box, Prior
from cellmotility.parallel import draw_seeds

CHECK_DRAWS = 48


class ConvergenceError(ValueError):
    """The emulator could not be made to agree with the simulator. No posterior is returned.

    `best` is the greatest log likelihood found, plus its doubt, which bounds the log evidence.
    """

    def __init__(self, message: str, best: float = np.inf) -> None:
        super().__init__(message)
        self.best = best


class Problem(Prior, Protocol):
    """A prior, data and a simulator. No box crosses the `floor` of a coordinate."""

    samples: list[synthetic.Sample]
    floor: np.ndarray

    def moments(
        self, shapes: np.ndarray, seeds: np.ndarray, count: int, refine: float
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each sample, the mean and covariance of `count` simulations of each shape.

        With fewer seeds than shapes, successive shapes share a seed and its random numbers.
        `refine` scales the care taken.
        """


@dataclass(frozen=True, eq=False)
class Emulated:
    """An emulator of the rows of `synthetic.gaussians`, for all of a problem's samples."""

    problem: Problem
    rows: emulator.Emulator
    simulations: int

    @classmethod
    def fit(
        cls, problem: Problem, box: Box, effort: float, refine: float, rng: np.random.Generator
    ) -> Self:
        shapes = Box(box.low[1:], box.high[1:])
        points = emulator.design(shapes, rng)
        seeds = draw_seeds(len(points) // emulator.GROUP, rng)
        rows = jackknife(simulate(problem, points, seeds, effort / len(points), refine))
        regular = np.isfinite(rows).reshape(len(seeds), -1).all(axis=1).repeat(emulator.GROUP)
        if regular.mean() < 0.5:
            raise ConvergenceError("The simulated summaries have a singular covariance.")
        fitted = emulator.Emulator.fit(shapes, points[regular], rows[regular])
        return cls(problem, fitted, 2 * _half(effort / len(points)) * len(points))

    def _split(self, rows: np.ndarray) -> Iterator[tuple[synthetic.Sample, np.ndarray]]:
        end = 0
        for sample in self.problem.samples:
            start, end = end, end + len(sample.mean) * (len(sample.mean) + 3) // 2
            yield sample, np.ascontiguousarray(rows[:, start:end])

    def log_likelihood(self, points: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """By the emulator, or by other `rows` if they are given."""
        rows, log_scales = self.rows(points[:, 1:]) if rows is None else rows, points[:, 0].copy()
        return np.sum(
            [synthetic.log_likelihood(*each, log_scales) for each in self._split(rows)], 0
        )

    def log_posterior(self, points: np.ndarray, _: np.random.Generator) -> np.ndarray:
        return self.problem.log_density(points) + self.log_likelihood(points)

    def log_match(self, points: np.ndarray, _: np.random.Generator) -> np.ndarray:
        """log prior − χ²/2, for the gap to the data's own means and log variances.

        Each gap counts against the emulator's error in it, as well as the data's. The likelihood
        makes no such allowance, so a rough emulator hides its narrow modes and shows its broad
        ones.
        """
        scale, total = np.exp(points[:, :1]), self.problem.log_density(points)
        parts, errors = self._split(self.rows(points[:, 1:])), self._split(self.rows.errors[None])
        for (sample, rows), (_sample, error) in zip(parts, errors, strict=True):
            d = len(sample.mean)
            own = synthetic.gaussians(sample.mean[None], sample.covariance[None])
            noise = np.diag(sample.covariance) / sample.size
            means = (scale * rows[:, :d] - sample.mean) ** 2 / ((scale * error[:, :d]) ** 2 + noise)
            spreads = (rows[:, d : 2 * d] + 2 * points[:, :1] - own[:, d : 2 * d]) ** 2
            spreads /= error[:, d : 2 * d] ** 2 + 2 / sample.size
            total = total - np.nansum(means + spreads, axis=1) / 2
        return total

    def check(
        self,
        posterior: np.ndarray,
        effort: float,
        refine: float,
        rng: np.random.Generator,
        together: int = 2,
    ) -> "Check":
        """Simulate at draws from a posterior, `together` of them on the same random numbers."""
        points = posterior[rng.choice(len(posterior), CHECK_DRAWS, replace=False)]
        seeds = draw_seeds(CHECK_DRAWS // together, rng)
        simulated = simulate(self.problem, points[:, 1:], seeds, effort / CHECK_DRAWS, refine)
        direct = jackknife([self.log_likelihood(points, rows) for rows in simulated])
        direct = np.where(np.isfinite(direct), direct, -1e9 * rng.random(CHECK_DRAWS))
        return Check(direct, (direct - self.log_likelihood(points)).reshape(-1, together))

    def doubt(self, posterior: np.ndarray, check: "Check") -> float:
        """How wrong the log likelihood may be, at the posterior or anywhere else in the box.

        The emulator can be right about a minor mode and far too low at the major one. So its
        residuals from all over the box are tried on the posterior, to see what each would do.
        """
        points = np.resize(posterior, (len(self.rows.residuals), posterior.shape[1]))
        rows = self.rows(points[:, 1:])
        shaken = self.log_likelihood(points, rows + self.rows.residuals)
        shifts = abs(shaken - self.log_likelihood(points, rows))
        anywhere = np.quantile(shifts, 0.95, method="lower")
        return max(anywhere, abs(check.level) - check.level_error, 4 * check.spread, 4.0)


@dataclass(frozen=True, eq=False)
class Check:
    """The `direct` log likelihood of some draws, and its excess over the emulator's, by seed."""

    direct: np.ndarray
    errors: np.ndarray

    @property
    def level(self) -> float:
        return float(self.errors.mean())

    @property
    def level_error(self) -> float:
        return float(self.errors.mean(axis=1).std(ddof=1) / np.sqrt(len(self.errors)))

    @property
    def spread(self) -> float:
        """The errors' sd over the posterior. Within a pair the simulator's noise mostly cancels."""
        return float(np.sqrt(np.mean(np.diff(self.errors) ** 2) / 2))


def simulate(
    problem: Problem, shapes: np.ndarray, seeds: np.ndarray, count: float, refine: float
) -> list[np.ndarray]:
    """Gaussian rows from all of about `count` simulations a shape, and from each half of them."""
    first, second = (
        problem.moments(shapes, each, _half(count), refine) for each in (seeds, ~seeds)
    )
    whole = []
    for (mean_1, covariance_1), (mean_2, covariance_2) in zip(first, second, strict=True):
        gap = (mean_1 - mean_2) / 2
        between = gap[:, :, None] * gap[:, None, :]
        whole.append((mean_2 + gap, (covariance_1 + covariance_2) / 2 + between))
    return [
        np.hstack([synthetic.gaussians(*each) for each in part]) for part in (whole, first, second)
    ]


def _half(count: float) -> int:
    """Simulators work in blocks of 128, so a shape never gets fewer than 256 simulations."""
    return 128 * int(np.ceil(count / 256))


def jackknife(values: Sequence[np.ndarray]) -> np.ndarray:
    """From a statistic of the whole and of both halves, one without its bias of order 1/n."""
    with np.errstate(invalid="ignore"):
        return 2 * values[0] - (values[1] + values[2]) / 2
