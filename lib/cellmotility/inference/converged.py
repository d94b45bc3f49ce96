"""The synthetic-likelihood posterior without its Monte Carlo noise, from the prior and data alone.

The simulated summaries' mean and covariance are smooth in the parameters, so a polynomial fitted to
many noisy simulations is far more precise than any one of them. Each stage

1. fits such an emulator over a box, at first the whole prior's;
2. samples its posterior by tempered SMC;
3. measures its error against the simulator: at draws from that posterior, and all over the box;
4. stops if the error is small and the posterior is clear of the box's faces. Otherwise the next box
   is the posterior, tempered until that error could not matter, and the effort grows.

So a box never shrinks further than the measured error justifies, and a posterior that presses on a
face moves that face out. The first coordinate is the log of a factor that scales every summary. It
is treated exactly, and the simulator and emulator see only the others, the *shape*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cellmotility.inference import emulator, synthetic
from cellmotility.inference.evidence import importance_sample, log_mean_weight
from cellmotility.inference.moves import Target, mixing_moves
from cellmotility.inference.prior import Box, Prior
from cellmotility.inference.smc import Path, Schedule, smc
from cellmotility.parallel import progress

FIRST_EFFORT = 20_000  # simulations in the first stage
MAX_STAGES = 25
MAX_DOUBT = 40  # a fit never stops while its box could hide an error of this size
CHECK_PAIRS = 24
SCOUT = Schedule(particles=300, final_steps=1, ess_decay=0.4, resample_below=1, move=mixing_moves)


class ConvergenceError(ValueError):
    """The emulator could not be made to agree with the simulator. No posterior is returned."""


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


class Converged(NamedTuple):
    points: np.ndarray
    log_evidence: float
    standard_error: float
    stages: pd.DataFrame


def converge(problem: Problem, accuracy: Accuracy, rng: np.random.Generator) -> Converged:
    with threadpool_limits(1):  # small matrices: BLAS threads would only change the rounding
        box = _padded(_hull(problem.draw(5000, rng)), 0.05, problem.floor)
        effort, error = float(FIRST_EFFORT), np.inf
        stages: list[dict[str, float]] = []
        for _ in progress(iter(range(MAX_STAGES)), "emulator stages"):
            if effort > accuracy.max_effort:
                break
            refine = 0.4 if error > 30 * accuracy.tolerance else 1.0
            emulated = _Emulated.fit(problem, box, effort, refine, rng)
            path = smc(Target(box, emulated), SCOUT, rng)
            errors = _errors(emulated, path.points, effort / 2, refine, rng)
            doubt = _doubt(emulated, path.points, errors)
            clear = _clear_of_faces(path.points, box, problem.floor)
            ready = clear and refine == 1 and doubt < MAX_DOUBT
            if ready and _spread(errors) < 3 * accuracy.tolerance:  # worth a closer look
                errors = _errors(emulated, path.points, 3 * effort, refine, rng)
            error = _spread(errors)
            stages.append(
                {"simulations": round(effort), "error": error, "doubt": doubt, "clear": clear}
            )
            if ready and error < accuracy.tolerance:
                final = _sample(emulated, box, accuracy.particles, rng)
                if _clear_of_faces(final, box, problem.floor):
                    evidence = _evidence(emulated, box, final, errors, effort, accuracy, rng)
                    return Converged(final, *evidence, pd.DataFrame(stages))
                path, clear = Path(final, path.rounds, path.clouds), False
            earlier, box = box, _next_box(path, doubt, box, emulated.rows.curved, problem.floor)
            # While the box still moves or shrinks, that does more than simulations would.
            settled = clear and box.log_volume > earlier.log_volume - 0.3 * len(box.low)
            effort *= np.clip(1.3 * (error / accuracy.tolerance) ** 2, 1.6, 2.5) if settled else 1.4
    cause = f"its error is {error:.2g}, against a tolerance of {accuracy.tolerance:g}"
    if stages and not stages[-1]["clear"]:
        cause = "its posterior keeps moving"
    raise ConvergenceError(
        f"The emulator does not agree with the simulator after {len(stages)} stages: {cause}. "
        "This happens when the model is very far from the data. Check the units and the prior, "
        "or raise max_effort."
    )


@dataclass(frozen=True, eq=False)
class _Emulated:
    """Log (prior × likelihood), by an emulator of the rows of `synthetic.gaussians`."""

    problem: Problem
    rows: emulator.Emulator

    @classmethod
    def fit(
        cls, problem: Problem, box: Box, effort: float, refine: float, rng: np.random.Generator
    ) -> "_Emulated":
        shapes = Box(box.low[1:], box.high[1:])
        points = emulator.design(shapes, rng)
        seeds = rng.integers(2**64, size=len(points) // emulator.GROUP, dtype=np.uint64)
        rows = _jackknife(_simulate(problem, points, seeds, effort / len(points), refine))
        regular = np.isfinite(rows).reshape(len(rows) // emulator.GROUP, -1).all(axis=1)
        regular = regular.repeat(emulator.GROUP)
        if regular.mean() < 0.5:
            raise ConvergenceError("The simulated summaries have a singular covariance.")
        return cls(problem, emulator.Emulator.fit(shapes, points[regular], rows[regular]))

    def __call__(self, points: np.ndarray, _: np.random.Generator) -> np.ndarray:
        return self.problem.log_density(points) + self.log_likelihood(points)

    def log_likelihood(self, points: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """By the emulator, or by the simulated `rows` if they are given."""
        rows = self.rows(points[:, 1:]) if rows is None else rows
        total, start, log_scales = np.zeros(len(points)), 0, points[:, 0].copy()
        for sample in self.problem.samples:
            end = start + len(sample.mean) * (len(sample.mean) + 3) // 2
            own = np.ascontiguousarray(rows[:, start:end])
            total, start = total + synthetic.log_likelihood(sample, own, log_scales), end
        return total


def _simulate(
    problem: Problem, shapes: np.ndarray, seeds: np.ndarray, count: float, refine: float
) -> list[np.ndarray]:
    """Gaussian rows from all of about `count` simulations a shape, and from each half of them."""
    half = 128 * int(np.ceil(count / 256))
    first, second = (problem.moments(shapes, each, half, refine) for each in (seeds, ~seeds))
    whole = []
    for (mean_1, covariance_1), (mean_2, covariance_2) in zip(first, second, strict=True):
        gap = (mean_1 - mean_2) / 2
        between = gap[:, :, None] * gap[:, None, :]
        whole.append((mean_2 + gap, (covariance_1 + covariance_2) / 2 + between))
    return [
        np.hstack([synthetic.gaussians(*each) for each in part]) for part in (whole, first, second)
    ]


def _jackknife(values: Sequence[np.ndarray]) -> np.ndarray:
    """From a statistic of the whole and of both halves, one without its bias of order 1/n."""
    with np.errstate(invalid="ignore"):
        return 2 * values[0] - (values[1] + values[2]) / 2


def _errors(
    emulated: _Emulated,
    posterior: np.ndarray,
    effort: float,
    refine: float,
    rng: np.random.Generator,
    together: int = 2,
) -> np.ndarray:
    """Simulated minus emulated log likelihood at posterior draws, in rows that share a seed."""
    points = posterior[rng.choice(len(posterior), 2 * CHECK_PAIRS, replace=False)]
    seeds = rng.integers(2**64, size=len(points) // together, dtype=np.uint64)
    simulated = _simulate(emulated.problem, points[:, 1:], seeds, effort / len(points), refine)
    direct = _jackknife([emulated.log_likelihood(points, rows) for rows in simulated])
    errors = direct - emulated.log_likelihood(points)
    return np.where(np.isfinite(errors), errors, 1e9 * rng.standard_normal(len(errors))).reshape(
        -1, together
    )


def _spread(errors: np.ndarray) -> float:
    """The errors' sd over the posterior. Within a pair the simulator's noise mostly cancels."""
    return float(np.sqrt(np.mean(np.diff(errors) ** 2) / 2))


def _hull(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.quantile(points, [0.001, 0.999], axis=0)
    return low, high + 1e-9


def _padded(hull: tuple[np.ndarray, np.ndarray], fraction: float, floor: np.ndarray) -> Box:
    margin = fraction * (hull[1] - hull[0])
    return Box(np.maximum(hull[0] - margin, floor), hull[1] + margin)


def _clear_of_faces(points: np.ndarray, box: Box, floor: np.ndarray) -> bool:
    needed = _padded(_hull(points), 0.05, floor)
    return bool(np.all((needed.low >= box.low) & (needed.high <= box.high)))


def _doubt(emulated: _Emulated, posterior: np.ndarray, errors: np.ndarray) -> float:
    """How wrong the emulated log likelihood may be, at the posterior or anywhere else in the box.

    The emulator can be right about a minor mode and far too low at the major one. So its residuals
    from all over the box are tried on the posterior, to see what each would do to a good fit.
    """
    residuals = emulated.rows.residuals
    points = np.resize(posterior, (len(residuals), posterior.shape[1]))
    rows = emulated.rows(points[:, 1:])
    changes = emulated.log_likelihood(points, rows + residuals) - emulated.log_likelihood(
        points, rows
    )
    level = abs(errors.mean()) - errors.mean(axis=1).std() / np.sqrt(len(errors))
    return max(np.quantile(np.abs(changes), 0.95, method="lower"), level, 4 * _spread(errors), 4.0)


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


def _sample(emulated: _Emulated, box: Box, particles: int, rng: np.random.Generator) -> np.ndarray:
    schedule = Schedule(particles, 3, ess_decay=0.4, resample_below=1, move=mixing_moves)
    return smc(Target(box, emulated), schedule, rng).points


def _evidence(
    emulated: _Emulated,
    box: Box,
    posterior: np.ndarray,
    checked: np.ndarray,
    effort: float,
    accuracy: Accuracy,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """The emulator's log evidence plus its mean error, measured on a finer simulator."""
    _, log_weights = importance_sample(Target(box, emulated), posterior[:300], 6000, rng)
    estimate, sampler_error = log_mean_weight(log_weights)
    variance_of_one = checked.mean(axis=1).var() * 3 * effort / (2 * CHECK_PAIRS)
    needed = np.clip(variance_of_one / accuracy.evidence_error**2, 1e5, accuracy.max_effort / 4)
    errors = _errors(emulated, posterior, needed, 2.0, rng, together=1)
    simulator_error = errors.std(ddof=1) / np.sqrt(errors.size)
    return estimate + box.log_volume + errors.mean(), float(
        np.hypot(sampler_error, simulator_error)
    )
