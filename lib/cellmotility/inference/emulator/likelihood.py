"""A synthetic likelihood by emulation, and the measurement of its error against the simulator.

The first coordinate of a point is the log of a factor that scales every summary. It is treated
exactly, so the simulator and the polynomial see only the other coordinates, the *shape*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from cellmotility.inference import synthetic
from cellmotility.inference.emulator.polynomial import GROUP, Polynomial, design_points
from cellmotility.inference.prior import Box, Prior
from cellmotility.parallel import draw_seeds

CHECK_DRAWS = 48  # posterior draws in one check: enough to know the error's sd to about 15%
BLOCK = 128  # simulators work on blocks of this many, so a smaller number would save no time
MIN_REGULAR_SHARE = 0.5  # with more singular covariances than this, too few points are left to fit
FAILED_SIMULATION = -1e9  # the scale of the log likelihood given to one, so that no check passes

# The error anywhere in the box is taken as this quantile of the residuals' effects, but never as
# less than some sds of the error at the posterior, or than a few units of log likelihood.
RESIDUAL_QUANTILE = 0.95
WORST_ERROR_IN_SDS = 4
MIN_WORST_ERROR = 4.0


class ConvergenceError(ValueError):
    """The emulator could not be made to agree with the simulator, so there is no posterior.

    Parameters
    ----------
    message : str
        What went wrong, and what to try.
    evidence_bound : float
        An upper bound on the model's log evidence: the greatest log likelihood that was found,
        plus the emulator's error.

    Examples
    --------
    >>> ConvergenceError("The posterior keeps moving.", -250.0).evidence_bound
    -250.0
    """

    def __init__(self, message: str, evidence_bound: float = np.inf) -> None:
        super().__init__(message)
        self.evidence_bound = evidence_bound


class Problem(Prior, Protocol):
    """A prior, the data and a simulator. No box reaches below the `floor` of a coordinate."""

    observed: list[synthetic.SampleMoments]
    floor: np.ndarray

    def moments(
        self, shapes: np.ndarray, seeds: np.ndarray, count: int, refine: float
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each observed sample, give the mean and covariance of `count` simulations per shape.

        With fewer seeds than shapes, successive shapes share a seed and its random numbers.
        `refine` multiplies the number of time steps.
        """


@dataclass(frozen=True, eq=False)
class Check:
    """The `simulated` log likelihood at some draws, and its excess over the emulated one.

    Each row of `errors` holds the draws that shared their random numbers.
    """

    simulated: np.ndarray
    errors: np.ndarray

    @property
    def bias(self) -> float:
        """The mean error. It shifts the evidence, but not the posterior."""
        return float(self.errors.mean())

    @property
    def bias_standard_error(self) -> float:
        return float(self.errors.mean(axis=1).std(ddof=1) / np.sqrt(len(self.errors)))

    @property
    def spread(self) -> float:
        """The errors' sd over the posterior. Within a pair the simulator's noise mostly cancels."""
        return float(np.sqrt(np.mean(np.diff(self.errors) ** 2) / 2))


@dataclass(frozen=True, eq=False)
class EmulatedLikelihood:
    """A likelihood whose encoded Gaussians come from a polynomial, and not from the simulator."""

    problem: Problem
    polynomial: Polynomial
    simulations: int  # how many the polynomial was fitted to

    @classmethod
    def fit(
        cls, problem: Problem, box: Box, effort: float, refine: float, rng: np.random.Generator
    ) -> Self:
        """Spend about `effort` simulations all over the box, and fit the polynomial to them."""
        shape_box = Box(box.low[1:], box.high[1:])
        shapes = design_points(shape_box, rng)
        seeds = draw_seeds(len(shapes) // GROUP, rng)
        count = effort / len(shapes)
        gaussians = jackknife(simulate_gaussians(problem, shapes, seeds, count, refine))

        regular_groups = np.isfinite(gaussians).reshape(len(seeds), -1).all(axis=1)
        regular = regular_groups.repeat(GROUP)
        if regular.mean() < MIN_REGULAR_SHARE:
            raise ConvergenceError("The simulated summaries have a singular covariance.")
        polynomial = Polynomial.fit(shape_box, shapes[regular], gaussians[regular])
        return cls(problem, polynomial, 2 * _half_in_blocks(count) * len(shapes))

    def _by_sample(self, gaussians: np.ndarray) -> list[np.ndarray]:
        """Split the columns into one encoded Gaussian for each observed sample."""
        parts = []
        start = 0
        for sample in self.problem.observed:
            d = len(sample.mean)
            stop = start + d * (d + 3) // 2  # d means, d log variances and d (d − 1) / 2 slopes
            parts.append(np.ascontiguousarray(gaussians[:, start:stop]))
            start = stop
        return parts

    def log_likelihood(self, points: np.ndarray, gaussians: np.ndarray | None = None) -> np.ndarray:
        """Evaluate it with the polynomial's Gaussians, or with others if they are given."""
        if gaussians is None:
            gaussians = self.polynomial(points[:, 1:])
        log_scales = points[:, 0].copy()
        pairs = zip(self.problem.observed, self._by_sample(gaussians), strict=True)
        terms = [synthetic.log_likelihood(sample, rows, log_scales) for sample, rows in pairs]
        return np.sum(terms, axis=0)

    def log_posterior(self, points: np.ndarray, _: np.random.Generator) -> np.ndarray:
        return self.problem.log_density(points) + self.log_likelihood(points)

    def log_match(self, points: np.ndarray, _: np.random.Generator) -> np.ndarray:
        """Return log prior − χ²/2, for the gaps to the data's own means and log variances.

        Each gap is weighed against the emulator's error as well as the data's. The likelihood makes
        no such allowance, so a rough emulator hides its narrow modes and shows only its broad ones.
        """
        log_scale = points[:, :1]
        scale = np.exp(log_scale)
        emulated = self._by_sample(self.polynomial(points[:, 1:]))
        errors = self._by_sample(self.polynomial.errors[None])
        total = self.problem.log_density(points)
        for sample, rows, error in zip(self.problem.observed, emulated, errors, strict=True):
            d = len(sample.mean)
            means = slice(0, d)
            log_variances = slice(d, 2 * d)
            observed = synthetic.encode_gaussians(sample.mean[None], sample.covariance[None])

            gaps = scale * rows[:, means] - sample.mean
            variances = (scale * error[:, means]) ** 2 + np.diag(sample.covariance) / sample.size
            chi_squared = gaps**2 / variances

            gaps = rows[:, log_variances] + 2 * log_scale - observed[:, log_variances]
            variances = error[:, log_variances] ** 2 + 2 / sample.size
            chi_squared += gaps**2 / variances
            total = total - np.nansum(chi_squared, axis=1) / 2
        return total

    def check(
        self,
        posterior: np.ndarray,
        effort: float,
        refine: float,
        rng: np.random.Generator,
        draws_per_seed: int = 2,
    ) -> Check:
        """Spend about `effort` simulations at draws from a posterior, to measure the error."""
        points = posterior[rng.choice(len(posterior), CHECK_DRAWS, replace=False)]
        seeds = draw_seeds(CHECK_DRAWS // draws_per_seed, rng)
        parts = simulate_gaussians(self.problem, points[:, 1:], seeds, effort / CHECK_DRAWS, refine)
        simulated = jackknife([self.log_likelihood(points, gaussians) for gaussians in parts])
        failures = FAILED_SIMULATION * rng.random(CHECK_DRAWS)  # unequal, so that none cancel
        simulated = np.where(np.isfinite(simulated), simulated, failures)
        errors = simulated - self.log_likelihood(points)
        return Check(simulated, errors.reshape(-1, draws_per_seed))

    def worst_error(self, posterior: np.ndarray, check: Check) -> float:
        """Estimate how wrong the log likelihood may be anywhere in the box.

        The emulator can be right about a minor mode and far too low at the major one. So its
        residuals from all over the box are tried on the posterior, to see what each would do.
        """
        residuals = self.polynomial.residuals
        points = np.resize(posterior, (len(residuals), posterior.shape[1]))
        gaussians = self.polynomial(points[:, 1:])
        perturbed = self.log_likelihood(points, gaussians + residuals)
        shifts = abs(perturbed - self.log_likelihood(points, gaussians))
        return max(
            np.quantile(shifts, RESIDUAL_QUANTILE, method="lower"),
            abs(check.bias) - check.bias_standard_error,
            WORST_ERROR_IN_SDS * check.spread,
            MIN_WORST_ERROR,
        )


def simulate_gaussians(
    problem: Problem, shapes: np.ndarray, seeds: np.ndarray, count: float, refine: float
) -> list[np.ndarray]:
    """Encode the Gaussians of about `count` simulations per shape, and of each half of them."""
    first = problem.moments(shapes, seeds, _half_in_blocks(count), refine)
    second = problem.moments(shapes, ~seeds, _half_in_blocks(count), refine)  # other seeds
    whole = []
    for (mean_1, covariance_1), (mean_2, covariance_2) in zip(first, second, strict=True):
        half_gap = (mean_1 - mean_2) / 2
        between = half_gap[:, :, None] * half_gap[:, None, :]
        within = (covariance_1 + covariance_2) / 2
        whole.append((mean_2 + half_gap, within + between))
    return [_encode(whole), _encode(first), _encode(second)]


def jackknife(values: Sequence[np.ndarray]) -> np.ndarray:
    """Remove a statistic's bias of order 1/n, given its values on the whole and on both halves."""
    whole, first, second = values
    with np.errstate(invalid="ignore"):
        return 2 * whole - (first + second) / 2


def _encode(moments: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    return np.hstack([synthetic.encode_gaussians(*each) for each in moments])


def _half_in_blocks(count: float) -> int:
    return BLOCK * int(np.ceil(count / (2 * BLOCK)))
