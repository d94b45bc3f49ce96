"""The synthetic-likelihood posterior without its Monte Carlo noise, from the prior and data alone.

The simulated summaries' mean and covariance are smooth in the parameters, so a polynomial fitted to
many noisy simulations is far more precise than any one of them. Each stage

1. fits such an emulator over a box, at first the whole prior's;
2. samples its posterior by tempered SMC;
3. measures its error against the simulator: at draws from that posterior, and all over the box;
4. stops if the error is small and the posterior is well inside the box. Otherwise the next box is
   the posterior, tempered until that error could not matter, and the effort grows.

So a box never shrinks further than the measured error justifies, and a posterior that lies at a
face of the box moves that face out. *Effort* is the number of simulations behind one emulator.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cellmotility.inference.emulator.boxes import ROUGH_ERROR, box_around, next_box, well_inside
from cellmotility.inference.emulator.likelihood import (
    CHECK_DRAWS,
    Check,
    ConvergenceError,
    EmulatedLikelihood,
    Problem,
)
from cellmotility.inference.evidence import importance_sample, log_mean_weight
from cellmotility.inference.moves import Target, mixing_moves
from cellmotility.inference.prior import Box
from cellmotility.inference.smc import Schedule, Tempering, smc
from cellmotility.parallel import progress

MAX_STAGES = 25  # by then the effort has grown past any sensible limit
PRIOR_DRAWS = 5000  # enough to find the extent of the prior, which is the first box

# A stage needs only to locate the posterior, so its sampler is small and cools quickly.
SEARCH = Schedule(particles=300, final_steps=1, ess_decay=0.4, resample_below=1, move=mixing_moves)
FINAL_STEPS = 3  # the sample that is returned gets more moves, to separate resampled copies

# While the error is this many tolerances or more, it hides the error of a long time step.
FAR_OFF = 30
COARSE_STEPS = 0.4  # the share of the usual number of time steps that is then taken
FINE_STEPS = 2.0  # the evidence is corrected with this multiple, since it feels any bias

# The error is first measured cheaply. Within a few tolerances, it is worth measuring well.
NEARLY_THERE = 3
QUICK_CHECK = 0.5  # times the effort
CAREFUL_CHECK = 3

FIRST_EFFORT = 20_000
GROWTH_WHILE_MOVING = 1.4  # a box that still moves or shrinks gains more from that than from effort
SETTLED_SHRINKAGE = 0.3  # a box has settled once its mean log width falls by less than this
GROWTH_MARGIN = 1.3  # aim a little past the tolerance, since the error is itself an estimate
GROWTH_LIMITS = (1.6, 2.5)  # always make progress, but never stake much on one measurement

EVIDENCE_CENTRES = 300  # of the importance sampler's proposal
EVIDENCE_DRAWS = 6000  # they cost no simulations, and leave an error of a few hundredths
MIN_EVIDENCE_EFFORT = 100_000  # with less, the simulated likelihood is too noisy to correct it
MAX_EVIDENCE_SHARE = 0.25  # of `max_effort`, since fine steps cost more


@dataclass(frozen=True)
class Accuracy:
    """What is asked for, and how many simulations may be spent on one emulator to get it.

    `tolerance` bounds the sd of the log likelihood's error over the posterior. To first order, no
    posterior mean is then off by more than `tolerance` times its sd. `evidence_error` is the
    standard error of the log evidence that is aimed at.
    """

    tolerance: float = 0.3
    evidence_error: float = 0.2
    particles: int = 2000
    max_effort: int = 30_000_000

    def __post_init__(self) -> None:
        if not (self.tolerance > 0 and self.evidence_error > 0):
            raise ValueError("tolerance and evidence_error must be positive.")
        if not (self.particles >= CHECK_DRAWS and self.max_effort >= FIRST_EFFORT):
            raise ValueError(f"A fit needs particles ≥ {CHECK_DRAWS}, max_effort ≥ {FIRST_EFFORT}.")


class _Stage(NamedTuple):
    simulations: int  # behind the emulator
    error: float  # the sd, over the posterior, of the log likelihood's error
    worst_error: float  # how wrong the log likelihood may be anywhere in the box
    inside_box: bool  # whether the posterior stays clear of the box's faces


class Converged(NamedTuple):
    """A posterior sample, its evidence, and a table with one row per stage."""

    points: np.ndarray
    log_evidence: float
    standard_error: float
    stages: pd.DataFrame


def converge(problem: Problem, accuracy: Accuracy, rng: np.random.Generator) -> Converged:
    """Run stages until the `accuracy` is met, or raise `ConvergenceError`."""
    with threadpool_limits(1):  # the matrices are small: threads would only change the rounding
        return _run_stages(problem, accuracy, rng)


def _run_stages(problem: Problem, accuracy: Accuracy, rng: np.random.Generator) -> Converged:
    box = box_around(problem.draw(PRIOR_DRAWS, rng), problem.floor)
    effort = float(FIRST_EFFORT)
    error = np.inf
    best_log_likelihood = -np.inf
    stages: list[_Stage] = []
    # An iterator has no length, so the bar does not suggest that every stage will be needed.
    for _ in progress(iter(range(MAX_STAGES)), "emulator stages"):
        if effort > accuracy.max_effort:
            break
        far_off = error > FAR_OFF * accuracy.tolerance
        refine = COARSE_STEPS if far_off else 1.0
        emulated = EmulatedLikelihood.fit(problem, box, effort, refine, rng)
        run, check, worst_error = _search(emulated, box, QUICK_CHECK * effort, refine, rng)

        inside = well_inside(run.points, box, problem.floor)
        may_stop = inside and not far_off and worst_error < ROUGH_ERROR
        if may_stop and check.spread < NEARLY_THERE * accuracy.tolerance:
            check = emulated.check(run.points, CAREFUL_CHECK * effort, refine, rng)
        error = check.spread
        best_log_likelihood = max(best_log_likelihood, check.simulated.max())
        stages.append(_Stage(emulated.simulations, error, worst_error, inside))

        if may_stop and error < accuracy.tolerance:
            schedule = replace(SEARCH, particles=accuracy.particles, final_steps=FINAL_STEPS)
            run = smc(Target(box, emulated.log_posterior), schedule, rng)
            inside = well_inside(run.points, box, problem.floor)
            if inside:
                needed = _evidence_effort(check, CAREFUL_CHECK * effort, accuracy)
                log_evidence, standard_error = _evidence(emulated, box, run.points, needed, rng)
                return Converged(run.points, log_evidence, standard_error, pd.DataFrame(stages))

        new_box = next_box(box, run, worst_error, emulated.polynomial.curved, problem.floor)
        settled = new_box.log_volume > box.log_volume - SETTLED_SHRINKAGE * len(box.low)
        if inside and settled:  # only noise is left, and it falls as 1/√effort
            effort *= np.clip(GROWTH_MARGIN * (error / accuracy.tolerance) ** 2, *GROWTH_LIMITS)
        else:
            effort *= GROWTH_WHILE_MOVING
        box = new_box

    cause = f"its error is {error:.2g}, against a tolerance of {accuracy.tolerance:g}"
    if not stages[-1].inside_box:
        cause = "its posterior keeps moving"
    raise ConvergenceError(
        f"The emulator does not agree with the simulator after {len(stages)} stages: {cause}. "
        "This happens when the model is very far from the data. Check the units and the prior, "
        "or raise max_effort.",
        evidence_bound=best_log_likelihood + worst_error,
    )


def _search(
    emulated: EmulatedLikelihood, box: Box, effort: float, refine: float, rng: np.random.Generator
) -> tuple[Tempering, Check, float]:
    """Locate the posterior, check the emulator there, and estimate its worst error in the box.

    While the emulator is rough, a second search matches the data's moments, and the simulator
    decides which of the two has found the better place.
    """
    run = smc(Target(box, emulated.log_posterior), SEARCH, rng)
    check = emulated.check(run.points, effort, refine, rng)
    worst_error = emulated.worst_error(run.points, check)
    if worst_error > ROUGH_ERROR:
        matched = smc(Target(box, emulated.log_match), SEARCH, rng)
        matched_check = emulated.check(matched.points, effort, refine, rng)
        if matched_check.simulated.max() > check.simulated.max():
            log_prior = emulated.problem.log_density(matched.points)
            chi_squared = 2 * (log_prior - emulated.log_match(matched.points, rng))
            return matched, matched_check, ROUGH_ERROR + float(np.median(chi_squared))
    return run, check, worst_error


def _evidence_effort(check: Check, check_effort: float, accuracy: Accuracy) -> float:
    """Scale the last check's effort to reach the evidence's error.

    Half of it serves, since the final check has twice as many independent seeds.
    """
    needed = check_effort * (check.bias_standard_error / accuracy.evidence_error) ** 2 / 2
    return np.clip(needed, MIN_EVIDENCE_EFFORT, MAX_EVIDENCE_SHARE * accuracy.max_effort)


def _evidence(
    emulated: EmulatedLikelihood,
    box: Box,
    posterior: np.ndarray,
    effort: float,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Return the log evidence and its error, corrected for the emulator's bias on finer steps."""
    target = Target(box, emulated.log_posterior)
    _, log_weights = importance_sample(target, posterior[:EVIDENCE_CENTRES], EVIDENCE_DRAWS, rng)
    estimate, sampling_error = log_mean_weight(log_weights)
    check = emulated.check(posterior, effort, FINE_STEPS, rng, draws_per_seed=1)
    # `log_posterior` holds the true prior, so the box's own uniform density is taken out again.
    log_evidence = estimate + box.log_volume + check.bias
    return log_evidence, float(np.hypot(sampling_error, check.bias_standard_error))
