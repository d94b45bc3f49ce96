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

MIN_INCREMENT = 1e-6


@dataclass(frozen=True)
class Schedule:
    """The sampler's settings. The defaults are the paper's."""

    particles: int = 1000
    final_steps: int = 100
    ess_decay: float = 0.8  # α
    resample_below: float = 0.333  # N_min / N
    move: Move = resimulating_walk

    def __post_init__(self) -> None:
        if self.particles < 20 or self.final_steps < 0 or not 0 < self.ess_decay < 1:
            raise ValueError("SMC needs particles ≥ 20, final_steps ≥ 0 and 0 < ess_decay < 1.")


@dataclass(frozen=True, eq=False)
class Path:
    """The equally weighted final `points`, and each round's record and particles."""

    points: np.ndarray
    rounds: pd.DataFrame
    clouds: list[Particles]


def effective_size(log_weights: np.ndarray) -> float:
    """Eq. S8: (Σ W)² / Σ W²."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / (weights @ weights))


def reweight(particles: Particles, ess_decay: float) -> tuple[Particles, float]:
    """Lines 6 and 7: raise the temperature. Also returns the log of the evidence's new factor."""
    alive = np.isfinite(particles.log_weights + particles.log_likelihoods)
    if not alive.any():
        raise ValueError("The likelihood is zero at every particle.")
    goal = ess_decay * effective_size(particles.log_weights)

    def raised(increment: float) -> np.ndarray:
        return particles.log_weights + increment * particles.log_likelihoods

    def surplus(log_increment: float) -> float:
        return effective_size(raised(np.exp(log_increment))) - goal

    room = 1 - particles.temperature
    if room <= MIN_INCREMENT or surplus(np.log(room)) >= 0:
        increment, temperature = room, 1.0
    else:
        increment = MIN_INCREMENT
        if surplus(np.log(increment)) > 0:
            increment = np.exp(brentq(surplus, np.log(increment), np.log(room), xtol=1e-4))
        temperature = particles.temperature + increment
    log_weights = raised(increment)
    gain = np.logaddexp.reduce(log_weights)
    return replace(particles, log_weights=log_weights - gain, temperature=temperature), gain


def resample(particles: Particles, rng: np.random.Generator) -> Particles:
    """Lines 9 to 11: draw by weight, and give the moves the new sample's covariance."""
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
) -> Path:
    """Sample the posterior. Until the first resampling, moves have `first_variances`.

    The record's `log_evidence` is the running product of mean weights, at that temperature.
    """
    count = schedule.particles
    points = target.prior.draw(count, rng)
    variances = points.var(axis=0) if first_variances is None else first_variances
    equal = np.full(count, -np.log(count))
    particles = Particles(points, target.evaluate(points, rng)[1], equal, 0.0, np.diag(variances))
    rounds, clouds, log_evidence = [], [], 0.0
    with progress(None, label and f"{label}: tempering") as bar:
        while particles.temperature < 1:
            particles, gain = reweight(particles, schedule.ess_decay)
            log_evidence += gain
            ess = effective_size(particles.log_weights)
            if resampled := ess < schedule.resample_below * count:
                particles = resample(particles, rng)
            particles, acceptance = schedule.move(particles, target, rng)
            rounds.append((particles.temperature, ess, resampled, acceptance, log_evidence))
            clouds.append(particles)
            bar.set_postfix(T=particles.temperature, refresh=False)
            bar.update()

    particles = resample(particles, rng)
    for _ in progress(range(schedule.final_steps), label and f"{label}: final steps"):
        particles, _ = schedule.move(particles, target, rng)
    columns = ["temperature", "ess", "resampled", "acceptance", "log_evidence"]
    return Path(particles.points, pd.DataFrame(rounds, columns=columns), clouds)
