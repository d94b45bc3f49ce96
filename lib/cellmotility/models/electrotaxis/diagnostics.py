"""Checks on a fit that use the simulator alone, with no emulator."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from cellmotility.inference.moves import Particles, resimulating_walk
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.fitting import direct_target, parameter_names
from cellmotility.models.electrotaxis.model import Parameters, as_table
from cellmotility.models.electrotaxis.natural import from_scaled
from cellmotility.models.electrotaxis.study import Likelihood, Study
from cellmotility.parallel import progress


def likelihood_noise(
    study: Study, parameters: Parameters, simulations: Sequence[int], repeats: int, seed: int = 0
) -> pd.DataFrame:
    """The log synthetic likelihood at one point, evaluated again and again: a column for each n."""
    rng, same = np.random.default_rng(seed), as_table(parameters).loc[[0] * repeats]
    return pd.DataFrame({n: Likelihood(study, n)(same, rng) for n in simulations})


def chain_drift(
    study: Study, start: Posterior, simulations: int, chains: int, steps: int, seed: int = 0
) -> pd.DataFrame:
    """The mean of v over chains that leave `start` by Algorithm 1's move, at every step.

    A move that left the posterior invariant would keep that mean where it began.
    """
    rng, model = np.random.default_rng(seed), start.settings["model"]
    samples = start.samples[parameter_names(model)]
    target = direct_target(study, model, simulations)
    points, unused = samples.sample(chains, random_state=seed).to_numpy(), np.zeros(chains)
    particles = Particles(points, unused, unused, 1.0, samples.cov().to_numpy())
    speeds = [points[:, 0]]
    for _ in progress(range(steps), f"chains at n = {simulations}"):
        particles, _ = resimulating_walk(particles, target, rng)
        speeds.append(particles.points[:, 0])
    table = pd.DataFrame(speeds).agg(["mean", "sem"], axis=1)
    return table.rename_axis("step").reset_index().assign(simulations=simulations)


def ridge_profile(
    study: Study, start: Posterior, b_values: Sequence[float], simulations: int, seed: int = 0
) -> pd.DataFrame:
    """The log likelihood of model {4} at each b = (4ΔW)^¼, at its best V, τ and g.

    Each maximum is found on a quadratic through noisy evaluations, starting from the last one, and
    is then evaluated afresh, so that its value owes nothing to lucky noise.
    """
    rng, likelihood = np.random.default_rng(seed), Likelihood(study, simulations)
    scaled = np.log(start.samples[["V", "tau", "g"]])
    centre, reach, rows = scaled.mean().to_numpy(), 4 * scaled.std().to_numpy(), []
    pairs = np.array(list(combinations_with_replacement(range(4), 2))).T

    def quadratic(offsets: np.ndarray) -> np.ndarray:
        return np.insert(offsets, 0, 1, axis=1)[:, pairs].prod(axis=1)

    for b in progress(b_values, "ridge"):
        for _ in range(2):
            tried, candidates = rng.uniform(-1, 1, (48, 3)), rng.uniform(-1, 1, (20_000, 3))
            values = likelihood(from_scaled(b, *np.exp(centre + reach * tried).T), rng)
            surface = np.linalg.lstsq(quadratic(tried), values)[0]
            centre = centre + reach * candidates[np.argmax(quadratic(candidates) @ surface)]
        values = likelihood(from_scaled(b, *np.tile(np.exp(centre), (48, 1)).T), rng)
        rows.append((b, *np.exp(centre), values.mean(), values.std(ddof=1) / np.sqrt(len(values))))
    return pd.DataFrame(rows, columns=["b", "V", "tau", "g", "mean", "sem"])
