"""Tempered sequential Monte Carlo: Algorithm 1 of Prescott et al., with a choice of moves.

Particles drawn from the prior are led through prior × likelihood^T as T climbs from 0 to 1. Each
round raises T as far as a set loss of effective sample size allows, resamples if too few particles
still carry weight, and moves every particle.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from cellmotility.inference.moves import Move, Particles, Target, resimulating_walk
from cellmotility.parallel import progress

MIN_INCREMENT = 1e-6  # the paper's ΔT_min
INCREMENT_PRECISION = 1e-4  # relative: the effective sample size needs no more
MIN_PARTICLES = 20  # fewer give the moves no usable covariance


@dataclass(frozen=True)
class Schedule:
    """The settings of `smc`. The defaults are the paper's.

    Parameters
    ----------
    particles : int
        The number of particles, N.
    final_steps : int
        How often every particle is moved once the temperature has reached 1.
    ess_decay : float
        The share of the effective sample size that each round keeps, α.
    resample_below : float
        Particles are resampled when the effective sample size falls below this share of N.
    move : callable
        A move from `cellmotility.inference.moves`.

    Examples
    --------
    >>> Schedule(particles=200).ess_decay
    0.8
    """

    particles: int = 1000
    final_steps: int = 100
    ess_decay: float = 0.8
    resample_below: float = 0.333
    move: Move = resimulating_walk

    def __post_init__(self) -> None:
        if self.particles < MIN_PARTICLES or self.final_steps < 0 or not 0 < self.ess_decay < 1:
            raise ValueError(
                f"SMC needs particles ≥ {MIN_PARTICLES}, final_steps ≥ 0 and 0 < ess_decay < 1."
            )


@dataclass(frozen=True, eq=False)
class Tempering:
    """The equally weighted final `points`, a table of the `rounds`, and each round's particles."""

    points: np.ndarray
    rounds: pd.DataFrame
    history: list[Particles]


def effective_size(log_weights: np.ndarray) -> float:
    """Return the effective sample size of Eq. S8, (Σ W)² / Σ W²."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / (weights @ weights))


def reweight(particles: Particles, ess_decay: float) -> tuple[Particles, float]:
    """Raise the temperature (lines 6 and 7). Also return the gain in log evidence."""
    if not np.isfinite(particles.log_weights + particles.log_likelihoods).any():
        raise ValueError("The likelihood is zero at every particle.")
    goal = ess_decay * effective_size(particles.log_weights)

    def log_weights_after(increment: float) -> np.ndarray:
        return particles.log_weights + increment * particles.log_likelihoods

    def surplus(log_increment: float) -> float:
        return effective_size(log_weights_after(np.exp(log_increment))) - goal

    remaining = 1 - particles.temperature
    if remaining <= MIN_INCREMENT or surplus(np.log(remaining)) >= 0:
        increment = remaining
        temperature = 1.0
    else:
        increment = MIN_INCREMENT
        if surplus(np.log(increment)) > 0:
            root = brentq(surplus, np.log(increment), np.log(remaining), xtol=INCREMENT_PRECISION)
            increment = np.exp(root)
        temperature = particles.temperature + increment
    log_weights = log_weights_after(increment)
    gain = np.logaddexp.reduce(log_weights)
    return replace(particles, log_weights=log_weights - gain, temperature=temperature), gain


def resample(particles: Particles, rng: np.random.Generator) -> Particles:
    """Draw particles by weight, and give the moves the new sample's covariance (lines 9 to 11)."""
    count = len(particles.points)
    chosen = rng.choice(count, count, p=np.exp(particles.log_weights))
    return replace(
        particles,
        points=particles.points[chosen],
        log_likelihoods=particles.log_likelihoods[chosen],
        log_weights=np.full(count, -np.log(count)),
        covariance=np.atleast_2d(np.cov(particles.points[chosen].T)),
    )


def smc(
    target: Target,
    schedule: Schedule,
    rng: np.random.Generator,
    first_variances: np.ndarray | None = None,
    label: str | None = None,
) -> Tempering:
    """Sample a posterior by tempered sequential Monte Carlo.

    Parameters
    ----------
    target : Target
        The prior and the log likelihood.
    schedule : Schedule
        The number of particles, and how they are tempered and moved.
    rng : numpy.random.Generator
        The source of all randomness.
    first_variances : numpy.ndarray, optional
        The variance of the moves in each parameter, until the first resampling. By default it is
        the variance of the prior.
    label : str, optional
        The label of a progress bar. Without one, no bar is shown.

    Returns
    -------
    Tempering
        `points` is the posterior sample, with one row per particle. `rounds` has the columns
        `temperature`, `ess`, `resampled`, `acceptance` and `log_evidence`. The last is the log of
        the running product of mean weights, which estimates the evidence at that temperature.

    Examples
    --------
    After one head, the posterior mean of a coin's bias is 2/3.

    >>> from cellmotility.inference import Box
    >>> coin = Target(Box(np.zeros(1), np.ones(1)), lambda points, rng: np.log(points[:, 0]))
    >>> print(smc(coin, Schedule(), np.random.default_rng(0)).points.mean().round(1))
    0.7
    """
    count = schedule.particles
    points = target.prior.draw(count, rng)
    _, log_likelihoods = target.evaluate(points, rng)
    variances = points.var(axis=0) if first_variances is None else first_variances
    equal_weights = np.full(count, -np.log(count))
    particles = Particles(points, log_likelihoods, equal_weights, 0.0, np.diag(variances))

    rounds = []
    history = []
    log_evidence = 0.0
    with progress(None, f"{label}: tempering" if label else None) as bar:
        while particles.temperature < 1:
            particles, gain = reweight(particles, schedule.ess_decay)
            log_evidence += gain
            ess = effective_size(particles.log_weights)
            resampled = ess < schedule.resample_below * count
            if resampled:
                particles = resample(particles, rng)
            particles, acceptance = schedule.move(particles, target, rng)
            rounds.append((particles.temperature, ess, resampled, acceptance, log_evidence))
            history.append(particles)
            bar.set_postfix(T=particles.temperature, refresh=False)
            bar.update()

    particles = resample(particles, rng)
    for _ in progress(range(schedule.final_steps), f"{label}: final steps" if label else None):
        particles, _ = schedule.move(particles, target, rng)
    columns = ["temperature", "ess", "resampled", "acceptance", "log_evidence"]
    return Tempering(particles.points, pd.DataFrame(rounds, columns=columns), history)
