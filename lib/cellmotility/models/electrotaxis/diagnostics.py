"""Checks on a fit that use the simulator alone, with no emulator."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from cellmotility.inference.moves import Particles, random_walk, resimulating_walk
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.fitting import simulated_target
from cellmotility.models.electrotaxis.identifiability import from_scaled
from cellmotility.models.electrotaxis.model import Parameters, as_table, parameter_names
from cellmotility.models.electrotaxis.study import Likelihood, Study
from cellmotility.parallel import progress

SCALED = ["V", "tau", "g"]
SEARCH_SDS = 4  # the maximum is sought within this many posterior sds of the last one
SEARCH_ROUNDS = 2  # the second round is centred on the first one's maximum
EVALUATIONS = 48  # about five for each of the quadratic's ten terms
CANDIDATES = 20_000  # points at which the fitted quadratic is tried, which costs no simulations


def likelihood_noise(
    study: Study, parameters: Parameters, simulations: Sequence[int], repeats: int, seed: int = 0
) -> pd.DataFrame:
    """Evaluate the synthetic likelihood many times at one point, to see its noise.

    Parameters
    ----------
    study : Study
        The data.
    parameters : Parameters
        The point.
    simulations : sequence of int
        The values of n, the number of simulated cells per assay.
    repeats : int
        The number of evaluations for each n.
    seed : int
        The same seed gives the same table.

    Returns
    -------
    pandas.DataFrame
        Log likelihoods, with one column for each n and one row per repeat.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> noise = likelihood_noise(study, Parameters(1, 0.1, 0.05), [100, 10_000], 20)
    >>> print(noise.std().idxmax())
    100
    """
    rng = np.random.default_rng(seed)
    copies = as_table(parameters).loc[[0] * repeats]
    return pd.DataFrame({n: Likelihood(study, n)(copies, rng) for n in simulations})


def follow_chains(
    study: Study,
    start: Posterior,
    simulations: int,
    chains: int,
    steps: int,
    seed: int = 0,
    noisy: bool = True,
) -> pd.DataFrame:
    """Start Metropolis chains in a posterior, and follow their mean v.

    A move that leaves that posterior invariant keeps the mean where it began.

    Parameters
    ----------
    study : Study
        The data.
    start : Posterior
        The chains start at its samples, and their steps have its covariance.
    simulations : int
        n, the number of simulated cells per assay.
    chains, steps : int
        The number of chains, and of Metropolis steps in each.
    seed : int
        The same seed gives the same table.
    noisy : bool
        If true, every evaluation simulates fresh cells, as in Algorithm 1. If false, all use the
        same random numbers, so that the likelihood is a fixed function and the move is exact for
        it. That function still differs from the limit of large n, so give this control a large n.

    Returns
    -------
    pandas.DataFrame
        For each `step`, the `mean` of v over the chains and its standard error `sem`, in µm/min.
        `simulations` is n, and `likelihood` is "noisy" or "noise-free".

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> posterior = examples.simulated_posterior()
    >>> follow_chains(study, posterior, 500, chains=8, steps=3).step.tolist()
    [0, 1, 2, 3]
    """
    rng = np.random.default_rng(seed)
    model = start.settings["model"]
    samples = start.samples[parameter_names(model)]
    points = samples.sample(chains, random_state=seed).to_numpy()
    if noisy:
        move = resimulating_walk
        target = simulated_target(study, model, simulations)
        log_likelihoods = np.zeros(chains)  # this move evaluates them afresh
    else:
        move = random_walk
        target = simulated_target(study, model, simulations, cells_seed=np.uint64(seed))
        _, log_likelihoods = target.evaluate(points, rng)
    particles = Particles(points, log_likelihoods, np.zeros(chains), 1.0, samples.cov().to_numpy())

    speeds = [points[:, 0]]
    for _ in progress(range(steps), f"chains at n = {simulations}"):
        particles, _ = move(particles, target, rng)
        speeds.append(particles.points[:, 0])
    table = pd.DataFrame(speeds).agg(["mean", "sem"], axis=1).rename_axis("step").reset_index()
    return table.assign(simulations=simulations, likelihood="noisy" if noisy else "noise-free")


def ridge_profile(
    study: Study, start: Posterior, b_values: Sequence[float], simulations: int, seed: int = 0
) -> pd.DataFrame:
    """Profile the likelihood of model {4} along the ridge.

    At each b = (4ΔW)^¼, the best V, τ and g are found on a quadratic through noisy evaluations. The
    likelihood there is then evaluated afresh, so that its value owes nothing to lucky noise.

    Parameters
    ----------
    study : Study
        The data.
    start : Posterior
        A posterior of model {4}, with the columns of `with_scaled`. The search starts at its mean.
    b_values : sequence of float
        The positions along the ridge, in order.
    simulations : int
        n, the number of simulated cells per assay.
    seed : int
        The same seed gives the same table.

    Returns
    -------
    pandas.DataFrame
        For each `b`, the best `V` (µm/min), `tau` (1/min) and `g`, and the `mean` log likelihood
        there with its standard error `sem`.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> posterior = examples.simulated_posterior()
    >>> list(ridge_profile(study, posterior, [0.6, 0.8], 256).columns)
    ['b', 'V', 'tau', 'g', 'mean', 'sem']
    """
    rng = np.random.default_rng(seed)
    likelihood = Likelihood(study, simulations)
    log_scaled = np.log(start.samples[SCALED])
    centre = log_scaled.mean().to_numpy()
    reach = SEARCH_SDS * log_scaled.std().to_numpy()

    def evaluate(b: float, points: np.ndarray) -> np.ndarray:
        V, tau, g = points.T
        return likelihood(from_scaled(b, V, tau, g), rng)

    rows = []
    for b in progress(b_values, "ridge"):
        for _ in range(SEARCH_ROUNDS):
            tried = rng.uniform(-1, 1, (EVALUATIONS, len(SCALED)))
            candidates = rng.uniform(-1, 1, (CANDIDATES, len(SCALED)))
            values = evaluate(b, np.exp(centre + reach * tried))
            coefficients = np.linalg.lstsq(_quadratic_terms(tried), values)[0]
            best = candidates[np.argmax(_quadratic_terms(candidates) @ coefficients)]
            centre = centre + reach * best
        values = evaluate(b, np.tile(np.exp(centre), (EVALUATIONS, 1)))
        standard_error = values.std(ddof=1) / np.sqrt(EVALUATIONS)
        rows.append((b, *np.exp(centre), values.mean(), standard_error))
    return pd.DataFrame(rows, columns=["b", *SCALED, "mean", "sem"])


def _quadratic_terms(points: np.ndarray) -> np.ndarray:
    """Return the products of every two of (1, x, y, z), with one row per point."""
    factors = [np.ones(len(points)), *points.T]
    return np.column_stack([a * b for a, b in combinations_with_replacement(factors, 2)])
