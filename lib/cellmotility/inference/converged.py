"""The synthetic-likelihood posterior without its Monte Carlo noise, from the prior and data alone.

The simulated summaries' mean and covariance are smooth in the parameters, so a polynomial fitted to
many noisy simulations is far more precise than any one of them. Each stage

1. fits such an emulator over a box, at first the whole prior's;
2. samples its posterior by tempered SMC;
3. measures its error against the simulator: at draws from that posterior, and all over the box;
4. stops if the error is small and the posterior is clear of the box's faces. Otherwise the next box
   is the posterior, tempered until that error could not matter, and the effort grows.

So a box never shrinks further than the measured error justifies, and a posterior that presses on a
face moves that face out.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cellmotility.inference.emulated import CHECK_DRAWS, Check, ConvergenceError, Emulated, Problem
from cellmotility.inference.evidence import importance_sample, log_mean_weight
from cellmotility.inference.moves import Target, mixing_moves
from cellmotility.inference.prior import Box
from cellmotility.inference.smc import Path, Schedule, smc
from cellmotility.parallel import progress

FIRST_EFFORT = 20_000  # simulations asked for in the first stage
MAX_STAGES = 25
MAX_DOUBT = 40  # a fit never stops while its box could hide an error of this size
SCOUT = Schedule(particles=300, final_steps=1, ess_decay=0.4, resample_below=1, move=mixing_moves)


@dataclass(frozen=True)
class Accuracy:
    """What is asked for, and how many simulations may be spent on one emulator to get it.

    `tolerance` bounds the sd of the log likelihood's error over the posterior. To first order, no
    posterior mean is then off by more than `tolerance` times its sd.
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
    doubt: float  # how wrong the log likelihood may be anywhere in the box
    clear: bool  # whether the posterior stays off the box's faces


class Converged(NamedTuple):
    points: np.ndarray
    log_evidence: float
    standard_error: float
    stages: pd.DataFrame


def converge(problem: Problem, accuracy: Accuracy, rng: np.random.Generator) -> Converged:
    with threadpool_limits(1):  # small matrices: BLAS threads would only change the rounding
        box = _padded(_hull(problem.draw(5000, rng)), 0.05, problem.floor)
        effort, error, best = float(FIRST_EFFORT), np.inf, -np.inf
        stages: list[_Stage] = []
        for _ in progress(iter(range(MAX_STAGES)), "emulator stages"):
            if effort > accuracy.max_effort:
                break
            refine = 0.4 if error > 30 * accuracy.tolerance else 1.0  # far off, coarse steps serve
            emulated = Emulated.fit(problem, box, effort, refine, rng)
            path, check, doubt = _scout(emulated, box, effort / 2, refine, rng)
            clear = _clear_of_faces(path.points, box, problem.floor)
            ready = clear and refine == 1 and doubt < MAX_DOUBT
            if ready and check.spread < 3 * accuracy.tolerance:  # worth a closer look
                check = emulated.check(path.points, 3 * effort, refine, rng)
            error, best = check.spread, max(best, check.direct.max())
            stages.append(_Stage(emulated.simulations, error, doubt, clear))
            if ready and error < accuracy.tolerance:
                schedule = replace(SCOUT, particles=accuracy.particles, final_steps=3)
                final = smc(Target(box, emulated.log_posterior), schedule, rng)
                if clear := _clear_of_faces(final.points, box, problem.floor):
                    needed = 3 * effort * (check.level_error / accuracy.evidence_error) ** 2 / 2
                    needed = np.clip(needed, 1e5, accuracy.max_effort / 4)
                    evidence = _evidence(emulated, box, final.points, needed, rng)
                    return Converged(final.points, *evidence, pd.DataFrame(stages))
                path = final
            earlier, box = box, _next_box(path, doubt, box, emulated.rows.curved, problem.floor)
            # While the box still moves or shrinks, that does more than simulations would.
            settled = clear and box.log_volume > earlier.log_volume - 0.3 * len(box.low)
            effort *= np.clip(1.3 * (error / accuracy.tolerance) ** 2, 1.6, 2.5) if settled else 1.4
    cause = f"its error is {error:.2g}, against a tolerance of {accuracy.tolerance:g}"
    if not stages[-1].clear:
        cause = "its posterior keeps moving"
    raise ConvergenceError(
        f"The emulator does not agree with the simulator after {len(stages)} stages: {cause}. "
        "This happens when the model is very far from the data. Check the units and the prior, "
        "or raise max_effort.",
        best + doubt,
    )


def _scout(
    emulated: Emulated, box: Box, effort: float, refine: float, rng: np.random.Generator
) -> tuple[Path, Check, float]:
    """Where the posterior seems to be, the simulator's verdict there, and the doubt that is left.

    While the emulator is rough, a search by matching competes, and the simulator picks the winner.
    """
    path = smc(Target(box, emulated.log_posterior), SCOUT, rng)
    check = emulated.check(path.points, effort, refine, rng)
    doubt = emulated.doubt(path.points, check)
    if doubt > MAX_DOUBT:
        matched = smc(Target(box, emulated.log_match), SCOUT, rng)
        rival = emulated.check(matched.points, effort, refine, rng)
        if rival.direct.max() > check.direct.max():
            prior = emulated.problem.log_density(matched.points)
            mismatch = prior - emulated.log_match(matched.points, rng)
            return matched, rival, MAX_DOUBT + 2 * float(np.median(mismatch))
    return path, check, doubt


def _evidence(
    emulated: Emulated, box: Box, posterior: np.ndarray, effort: float, rng: np.random.Generator
) -> tuple[float, float]:
    """The emulator's log evidence plus its mean error, measured on a finer simulator."""
    target = Target(box, emulated.log_posterior)
    estimate, error = log_mean_weight(importance_sample(target, posterior[:300], 6000, rng)[1])
    check = emulated.check(posterior, effort, 2.0, rng, together=1)
    return estimate + box.log_volume + check.level, float(np.hypot(error, check.level_error))


def _hull(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.quantile(points, [0.001, 0.999], axis=0)
    return low, high + 1e-9


def _padded(hull: tuple[np.ndarray, np.ndarray], fraction: float, floor: np.ndarray) -> Box:
    margin = fraction * (hull[1] - hull[0])
    return Box(np.maximum(hull[0] - margin, floor), hull[1] + margin)


def _clear_of_faces(points: np.ndarray, box: Box, floor: np.ndarray) -> bool:
    needed = _padded(_hull(points), 0.05, floor)
    return bool(np.all((needed.low >= box.low) & (needed.high <= box.high)))


def _next_box(path: Path, doubt: float, box: Box, curved: np.ndarray, floor: np.ndarray) -> Box:
    """All that the emulator has not ruled out, given its error, and room around its posterior."""
    cooler = [cloud for cloud in path.clouds if cloud.temperature <= 4 / doubt]
    low, high = _hull(cooler[-1].points) if cooler else (box.low, box.high)
    # Every cut risks a mode, so only those that gain much are made. The scale is not emulated.
    kept = np.where(np.r_[False, curved], (high - low) / box.width, np.inf)
    cut = np.r_[True, kept[1:] <= max(0.6, min(kept.min(), 0.9))]
    low, high = np.where(cut, low, box.low), np.where(cut, high, box.high)
    if doubt > MAX_DOUBT:  # a floor is where a simpler model, and often a narrow mode, lies
        low = np.where(box.low == floor, floor, low)
    needed, room = (_padded(_hull(path.points), margin, floor) for margin in (0.05, 0.3))
    # A posterior jammed against a face is thin there, so the face moves by the box's own width.
    reach = np.maximum(high - low, box.width / 2) / 2
    low = np.where(needed.low < box.low, box.low - reach, low)
    high = np.where(needed.high > box.high, box.high + reach, high)
    return Box(np.maximum(np.minimum(low, room.low), floor), np.maximum(high, room.high))
