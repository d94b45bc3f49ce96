"""Metropolis–Hastings moves: how the sampler's particles spread out at one temperature.

A move is a function from particles and randomness to new particles and an acceptance rate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cellmotility.inference.prior import Prior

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
    prior: Prior
    log_likelihood: LogLikelihood

    def evaluate(
        self, points: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log prior and log likelihood. The latter is −inf outside the prior, and for NaN."""
        log_prior = self.prior.log_density(points)
        inside = np.isfinite(log_prior)
        values = np.full(len(points), -np.inf)
        if inside.any():
            values[inside] = self.log_likelihood(points[inside], rng)
        return log_prior, np.where(np.isnan(values), -np.inf, values)


Move = Callable[[Particles, Target, np.random.Generator], tuple[Particles, float]]


def square_root(covariance: np.ndarray) -> np.ndarray:
    """A Cholesky factor, which exists even when the particles have collapsed onto a few points."""
    return np.linalg.cholesky(covariance + np.diag(1e-10 * np.diag(covariance) + 1e-30))


def metropolis(
    particles: Particles,
    proposals: np.ndarray,
    log_asymmetry: np.ndarray | float,
    target: Target,
    rng: np.random.Generator,
) -> tuple[Particles, float]:
    """Line 14 of Algorithm 1. `log_asymmetry` is log K(θ | θ*) − log K(θ* | θ)."""
    log_prior, proposed = target.evaluate(proposals, rng)
    with np.errstate(invalid="ignore"):  # −inf against −inf is NaN, which rejects
        log_ratio = particles.temperature * (proposed - particles.log_likelihoods)
    log_ratio += log_prior - target.prior.log_density(particles.points) + log_asymmetry
    accept = -rng.exponential(size=len(proposals)) < log_ratio
    moved = replace(
        particles,
        points=np.where(accept[:, None], proposals, particles.points),
        log_likelihoods=np.where(accept, proposed, particles.log_likelihoods),
    )
    return moved, float(accept.mean())


def resimulating_walk(
    particles: Particles, target: Target, rng: np.random.Generator
) -> tuple[Particles, float]:
    """Lines 13 and 14 of Algorithm 1: one Gaussian step, with both likelihoods computed afresh.

    With a noisy likelihood this is "Monte Carlo within Metropolis", which shifts the target.
    """
    _, fresh = target.evaluate(particles.points, rng)
    steps = rng.standard_normal(particles.points.shape) @ square_root(particles.covariance).T
    current = replace(particles, log_likelihoods=fresh)
    return metropolis(current, particles.points + steps, 0.0, target, rng)


def mixing_moves(
    particles: Particles, target: Target, rng: np.random.Generator
) -> tuple[Particles, float]:
    """For an exact likelihood: jumps to anywhere in the cloud, between steps of every size.

    The jumps come from a Student t law with the cloud's shape, and cross between modes. The steps
    follow curved ridges, which are far thinner than the cloud.
    """
    count, d = particles.points.shape
    freedom, root = 5, square_root(particles.covariance)
    centre, unroot = particles.points.mean(axis=0), np.linalg.inv(root)

    def log_student(points: np.ndarray) -> np.ndarray:
        distance = (((points - centre) @ unroot.T) ** 2).sum(axis=1)
        return -(freedom + d) / 2 * np.log1p(distance / freedom)

    rates = []
    for _ in range(2):
        spread = np.sqrt(freedom / rng.chisquare(freedom, (count, 1)))
        jumps = centre + spread * rng.standard_normal((count, d)) @ root.T
        asymmetry = log_student(particles.points) - log_student(jumps)
        particles, jumped = metropolis(particles, jumps, asymmetry, target, rng)
        size = 2.4 / np.sqrt(d) * 10 ** -rng.random((count, 1))
        steps = size * rng.standard_normal((count, d)) @ root.T
        particles, stepped = metropolis(particles, particles.points + steps, 0.0, target, rng)
        rates += [jumped, stepped]
    return particles, float(np.mean(rates))
