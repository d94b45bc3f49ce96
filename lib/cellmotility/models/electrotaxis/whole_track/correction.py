"""Removing the filter's bias by simulation, which is indirect inference.

The mean μ of the score, its slope J and its covariance Σ, which `synthetic` defines, come from
filming the same dishes again in simulation, with the same frames. A straight line is right only
near its anchor, so the anchor is moved until it is the posterior's mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cellmotility.inference.emulator.likelihood import ConvergenceError
from cellmotility.models.electrotaxis import kernel
from cellmotility.models.electrotaxis.whole_track.dishes import Dish
from cellmotility.models.electrotaxis.whole_track.likelihood import Filter
from cellmotility.models.electrotaxis.whole_track.population import simulate_steps, unit_speed_rows
from cellmotility.models.electrotaxis.whole_track.posteriors import mean_over_models
from cellmotility.models.electrotaxis.whole_track.search import Summary, inwards
from cellmotility.models.electrotaxis.whole_track.synthetic import Synthetic
from cellmotility.parallel import run_jobs

SLOPE_COPIES = 4  # of the experiment, for each column of J: noise in J would pass for information
SLOPE_CELLS = (1000, 4000)  # the least and the most cells in those copies
FIRST_CELLS = 1000  # simulated for the first, rough step
LEAST_CELLS = 3000  # simulated for μ and Σ, so that Σ is good to a few per cent
BATCH_FRAMES = 250_000  # cells × frames that are simulated at once, which bounds the memory
BATCH_CELLS = 512
SIMULATED_SHARES = (0.35, 0.65)  # of immobile cells: a rarer kind is simulated more, and weighted
DIFFERENCE = 2.0  # the step for J, in the sds that a coordinate has if the others are known,
LONGEST_DIFFERENCE = 0.15  # but at most this many prior sds
LONGEST_STEP = 0.5  # of the anchor in one round, in prior sds
RIDGE = 0.01  # times the prior's precision, it keeps Σ invertible where a score is always zero
MAX_ROUNDS = 20
SETTLED = 1.0  # the anchor stays when no coordinate would move by this many posterior sds
STALE = 3.0  # J is simulated again once the anchor has moved this many posterior sds
MOMENT_STREAM, SLOPE_STREAM, FRESH_STREAM = range(3)  # of random numbers
RATE_MARGIN = 1.15  # the simulator's step is shared by points that need up to this much more


class Batch(NamedTuple):
    """Cells of one dish that are simulated together."""

    number: int  # of the dish
    cells: np.ndarray  # whose frames they take
    seed: tuple[int, ...]


class Scores(NamedTuple):
    """The scores of one batch."""

    totals: np.ndarray  # their sum over the cells, at each point
    scatter: np.ndarray  # the sum of their products about their mean, at the last point


@dataclass(frozen=True, eq=False)
class Replicator:
    """It films an experiment again in simulation, and scores the new tracks."""

    summary: Summary
    dishes: Sequence[Dish]
    seed: int
    client: Any = None

    def batches(self, cells: float, stream: int) -> list[Batch]:
        """Plan for about this many simulated cells, in whole copies of every dish."""
        copies = self.copies(cells)
        batches = []
        for number, dish in enumerate(self.dishes):
            originals = np.tile(np.arange(len(dish)), copies)
            size = np.clip(BATCH_FRAMES // dish.protocol.frames, 1, BATCH_CELLS)
            for part, own in enumerate(np.array_split(originals, -(-len(originals) // size))):
                batches.append(Batch(number, own, (self.seed, stream, number, part)))
        return batches

    def copies(self, cells: float) -> int:
        """Return how many copies of the experiment hold this many cells."""
        return int(np.ceil(cells / sum(map(len, self.dishes))))

    def scores(
        self, batches: Sequence[Batch], points: list[np.ndarray], rate: float
    ) -> list[Scores]:
        """Simulate and score each batch at its own points, on the local cores or the cluster."""
        jobs = [
            partial(_scores, self.summary, self.dishes[batch.number], batch, own, rate)
            for batch, own in zip(batches, points, strict=True)
        ]
        finished = dict(run_jobs(jobs, self.client))
        return [finished[position] for position in range(len(jobs))]

    def totals(self, points: np.ndarray) -> np.ndarray:
        """Film the experiment once at each point, independently, and return each total score."""
        once = [self.batches(1, FRESH_STREAM + row) for row in range(len(points))]
        rows = [row for row, batches in enumerate(once) for _ in batches]
        batches = [batch for each in once for batch in each]
        totals = np.zeros_like(points)
        results = self.scores(batches, [points[[row]] for row in rows], rate=0.0)
        for row, batch, scores in zip(rows, batches, results, strict=True):
            totals[row, self.summary.space.index[batch.number]] += scores.totals[0]
        return totals

    def rate(self, points: np.ndarray) -> float:
        """Return a number of simulator steps a minute that serves all of these points."""
        space = self.summary.space
        rates = []
        for dish, own in zip(self.dishes, space.index, strict=True):
            rows = unit_speed_rows(space.population(points[:, own]))
            rates += [kernel.step_rate(row, dish.setup) for row in rows]
        return max(rates)

    def moments(self, point: np.ndarray, cells: float, rate: float) -> tuple[np.ndarray, ...]:
        """Simulate μ and Σ at a point."""
        batches = self.batches(cells, MOMENT_STREAM)
        copies = self.copies(cells)
        mean = np.zeros(len(point))
        covariance = np.diag(RIDGE / self.summary.space.column("sd") ** 2)
        results = self.scores(batches, [point[None]] * len(batches), rate)
        for batch, scores in zip(batches, results, strict=True):
            own = self.summary.space.index[batch.number]
            mean[own] += scores.totals[0] / copies
            covariance[np.ix_(own, own)] += scores.scatter / copies
        return mean, covariance * (1 + 1 / copies)

    def slope(self, point: np.ndarray, sds: np.ndarray) -> np.ndarray:
        """Simulate J by finite differences, with common random numbers.

        A cell is in one dish only, so one simulation moves a coordinate in every dish at once.
        """
        space = self.summary.space
        sizes = np.minimum(DIFFERENCE * sds, LONGEST_DIFFERENCE * space.column("sd"))
        # In a field that never changes, these two do the same. Unequal steps would part them.
        is_gain = np.isin(space.labels, ("speed", "gamma2"))
        sizes[is_gain] = sizes[is_gain].min()
        differences = inwards(space, point, sizes)
        moved = [point + differences * (space.labels == name) for name in space.names]
        points = np.array([point, *moved])
        cells = np.clip(SLOPE_COPIES * sum(map(len, self.dishes)), *SLOPE_CELLS)
        batches = self.batches(cells, SLOPE_STREAM)
        results = self.scores(batches, [points] * len(batches), self.rate(points))
        slope = np.zeros((len(point), len(point)))
        for batch, (totals, _) in zip(batches, results, strict=True):
            own = space.index[batch.number]
            slope[np.ix_(own, own)] += (totals[1:] - totals[0]).T / differences[own]
        return slope / self.copies(cells)


def _scores(summary: Summary, dish: Dish, batch: Batch, points: np.ndarray, rate: float) -> Scores:
    """Simulate a batch at each point, with the same random numbers.

    Which cells are immobile never changes either. Their share enters as a weight, so it is smooth.
    """
    copy = dish.take(batch.cells)
    scoring = summary.population(batch.number)
    share = scoring.immobile_share and np.clip(scoring.immobile_share, *SIMULATED_SHARES)
    totals: list[np.ndarray] = []
    for point in points:
        population = summary.space.population(point[summary.space.index[batch.number]])
        simulated = population._replace(immobile_share=share)
        (steps,), (is_immobile,) = simulate_steps(simulated, copy, batch.seed, rate)
        # The nodes are placed afresh, as they are for measured tracks. Old ones would bias J.
        tracks = Filter(copy.with_steps(steps), summary.steps)
        scores = summary.scores(tracks, batch.number)
        wanted = np.where(is_immobile, population.immobile_share, 1 - population.immobile_share)
        weights = wanted / np.where(is_immobile, is_immobile.mean(), 1 - is_immobile.mean())
        totals.append(weights @ scores)
    centred = scores - totals[-1] / len(copy)
    return Scores(np.array(totals), (weights * centred.T) @ centred)


def correct(replicator: Replicator, tolerance: float) -> tuple[Synthetic, pd.DataFrame]:
    """Move the anchor to the posterior's mean. Return the likelihood there, and the rounds.

    `tolerance` is the error that simulation may add to an estimate, in posterior sds.
    """
    summary = replicator.summary
    space = summary.space
    observed = np.zeros(len(summary.point))
    for number, dish in enumerate(replicator.dishes):
        scores = summary.scores(Filter(dish, summary.steps), number)
        observed[space.index[number]] += scores.sum(axis=0)
    cells = max(LEAST_CELLS, sum(map(len, replicator.dishes)) / tolerance**2)

    # For an exact filter J would be Σ. That is good enough for a first step.
    anchor = np.clip(summary.point, space.column("low"), space.column("high"))
    mean, covariance = replicator.moments(anchor, FIRST_CELLS, rate=0.0)
    likelihood = Synthetic(space, observed, anchor, mean, covariance, covariance)
    step = mean_over_models(likelihood) - anchor

    rounds = []
    sloped_at = np.full_like(anchor, np.inf)
    rate = 0.0
    for _ in range(MAX_ROUNDS):
        step /= max(1, np.max(np.abs(step) / space.column("sd")) / LONGEST_STEP)
        anchor = np.clip(anchor + step, space.column("low"), space.column("high"))
        is_stale = np.max(np.abs(anchor - sloped_at) / likelihood.sds) > STALE
        if is_stale:
            slope = replicator.slope(anchor, np.diag(likelihood.precision) ** -0.5)
            likelihood = replace(likelihood, slope=slope)
            sloped_at = anchor
            rate = RATE_MARGIN * replicator.rate(anchor[None])
        mean, covariance = replicator.moments(anchor, cells, rate)
        likelihood = replace(likelihood, anchor=anchor, mean=mean, covariance=covariance)
        step = mean_over_models(likelihood) - anchor
        moves = np.abs(step) / likelihood.sds
        rounds.append((is_stale, moves.max(), str(space.labels[moves.argmax()])))
        if moves.max() < SETTLED:
            return likelihood, pd.DataFrame(rounds, columns=["new_slope", "move", "coordinate"])
        if len(rounds) > 1 and moves.max() > rounds[-2][1]:
            step = step / 2  # it has overshot
    raise ConvergenceError(
        "The whole-track fit cannot be trusted: no simulated cells were found that look like these "
        f"to the filter. The {space.labels[moves.argmax()]} was still moving by {moves.max():.1f} "
        "standard deviations a round. Look for tracking errors with `cellmotility report`.",
        np.inf,
    )
