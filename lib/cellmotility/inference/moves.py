"""Metropolis–Hastings moves: how the sampler's particles spread out at one temperature.

A move is a function from particles and randomness to new particles and an acceptance rate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cellmotility.inference.prior import Prior

# These are added to a covariance's diagonal, so that it stays positive definite.
RELATIVE_JITTER = 1e-10
ABSOLUTE_JITTER = 1e-30

JUMP_DEGREES_OF_FREEDOM = 5  # tails heavier than the cloud's, so that jumps reach all of it
OPTIMAL_STEP = 2.4  # over √d, the best step for a Gaussian target, in standard deviations
MIXING_SWEEPS = 2  # how many jumps, and how many steps, `mixing_moves` makes

LogLikelihood = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""The log likelihood of each row of points. A noisy one takes its randomness from the generator."""


@dataclass(frozen=True, eq=False)
class Particles:
    """A weighted sample of prior × likelihood^temperature, and the covariance of its moves."""

    points: np.ndarray
    log_likelihoods: np.ndarray
    log_weights: np.ndarray
    temperature: float
    covariance: np.ndarray


@dataclass(frozen=True)
class Target:
    """The posterior that is to be sampled, as a prior and a log likelihood.

    Parameters
    ----------
    prior : Box, or any object with its methods `draw` and `log_density`
        The prior.
    log_likelihood : callable
        `log_likelihood(points, rng)` returns one value for each row of `points`. It is only
        called inside the prior. If it is noisy, it must take its randomness from `rng`.

    Examples
    --------
    >>> from cellmotility.inference import Box
    >>> one_head = Target(Box(np.zeros(1), np.ones(1)), lambda points, rng: np.log(points[:, 0]))
    """

    prior: Prior
    log_likelihood: LogLikelihood

    def evaluate(
        self, points: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Evaluate the prior and the likelihood.

        Parameters
        ----------
        points : numpy.ndarray
            One row per point.
        rng : numpy.random.Generator
            The source of a noisy likelihood's randomness.

        Returns
        -------
        log_prior, log_likelihood : numpy.ndarray
            The log likelihood is −inf outside the prior, and wherever it would be NaN.

        Examples
        --------
        >>> from cellmotility.inference import Box
        >>> target = Target(Box(np.zeros(1), np.ones(1)), lambda points, rng: -points[:, 0])
        >>> target.evaluate(np.array([[0.5], [2.0]]), np.random.default_rng(0))[1]
        array([-0.5, -inf])
        """
        log_prior = self.prior.log_density(points)
        inside = np.isfinite(log_prior)
        values = np.full(len(points), -np.inf)
        if inside.any():
            values[inside] = self.log_likelihood(points[inside], rng)
        return log_prior, np.where(np.isnan(values), -np.inf, values)


Move = Callable[[Particles, Target, np.random.Generator], tuple[Particles, float]]


def square_root(covariance: np.ndarray) -> np.ndarray:
    """Return a Cholesky factor, even when the particles have collapsed onto a few points."""
    jitter = RELATIVE_JITTER * np.diag(covariance) + ABSOLUTE_JITTER
    return np.linalg.cholesky(covariance + np.diag(jitter))


def metropolis(
    particles: Particles,
    proposals: np.ndarray,
    log_asymmetry: np.ndarray | float,
    target: Target,
    rng: np.random.Generator,
) -> tuple[Particles, float]:
    """Accept or reject each proposal, as in line 14 of Algorithm 1.

    For proposals θ* from a kernel K, `log_asymmetry` is log K(θ | θ*) − log K(θ* | θ).
    """
    log_prior, log_likelihoods = target.evaluate(proposals, rng)
    with np.errstate(invalid="ignore"):  # −inf against −inf is NaN, which rejects
        log_ratio = particles.temperature * (log_likelihoods - particles.log_likelihoods)
    log_ratio += log_prior - target.prior.log_density(particles.points) + log_asymmetry
    log_uniform = -rng.exponential(size=len(proposals))
    accept = log_uniform < log_ratio
    moved = replace(
        particles,
        points=np.where(accept[:, None], proposals, particles.points),
        log_likelihoods=np.where(accept, log_likelihoods, particles.log_likelihoods),
    )
    return moved, float(accept.mean())


def _gaussian_proposals(particles: Particles, rng: np.random.Generator) -> np.ndarray:
    steps = rng.standard_normal(particles.points.shape) @ square_root(particles.covariance).T
    return particles.points + steps


def random_walk(
    particles: Particles, target: Target, rng: np.random.Generator
) -> tuple[Particles, float]:
    """Make one Metropolis step, with a Gaussian proposal of the particles' covariance."""
    return metropolis(particles, _gaussian_proposals(particles, rng), 0.0, target, rng)


def resimulating_walk(
    particles: Particles, target: Target, rng: np.random.Generator
) -> tuple[Particles, float]:
    """Evaluate the current likelihoods afresh, then step: lines 13 and 14 of Algorithm 1.

    With a noisy likelihood this is "Monte Carlo within Metropolis", which shifts the target.
    """
    proposals = _gaussian_proposals(particles, rng)
    # A proposal outside the prior is rejected whatever the current likelihood is. That likelihood
    # is then needed only for the next reweighting, and there is none at a temperature of 1.
    needed = np.isfinite(target.prior.log_density(proposals)) | (particles.temperature < 1)
    fresh = particles.log_likelihoods.copy()
    _, fresh[needed] = target.evaluate(particles.points[needed], rng)
    return metropolis(replace(particles, log_likelihoods=fresh), proposals, 0.0, target, rng)


def mixing_moves(
    particles: Particles, target: Target, rng: np.random.Generator
) -> tuple[Particles, float]:
    """Alternate long jumps with steps of many sizes. The likelihood must be free of noise.

    The jumps come from a Student t distribution with the shape of the cloud of particles, and cross
    between modes. The steps follow curved ridges, which are far thinner than the cloud.
    """
    count, d = particles.points.shape
    nu = JUMP_DEGREES_OF_FREEDOM
    centre = particles.points.mean(axis=0)
    root = square_root(particles.covariance)
    whiten = np.linalg.inv(root)

    def log_student(points: np.ndarray) -> np.ndarray:
        squared_distance = (((points - centre) @ whiten.T) ** 2).sum(axis=1)
        return -(nu + d) / 2 * np.log1p(squared_distance / nu)

    rates = []
    for _ in range(MIXING_SWEEPS):
        spread = np.sqrt(nu / rng.chisquare(nu, (count, 1)))
        jumps = centre + spread * rng.standard_normal((count, d)) @ root.T
        log_asymmetry = log_student(particles.points) - log_student(jumps)
        particles, jump_rate = metropolis(particles, jumps, log_asymmetry, target, rng)

        shortening = 10 ** -rng.random((count, 1))  # between a tenth and one
        size = OPTIMAL_STEP / np.sqrt(d) * shortening
        steps = size * rng.standard_normal((count, d)) @ root.T
        particles, step_rate = metropolis(particles, particles.points + steps, 0.0, target, rng)
        rates += [jump_rate, step_rate]
    return particles, float(np.mean(rates))
