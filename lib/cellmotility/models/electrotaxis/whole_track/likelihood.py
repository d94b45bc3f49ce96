"""The filter's likelihood of each track, averaged over the speeds and noise levels of cells.

A cell's two standard normals z are integrated out by adaptive Gauss–Hermite quadrature. Nine nodes
are laid over a Gaussian, a quadratic through their log likelihoods gives a better Gaussian, and so
on until it stays put. So a long track, which fixes z closely, needs no more nodes than a short one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from cellmotility.models.electrotaxis.model import CONVENTIONS
from cellmotility.models.electrotaxis.whole_track import kernel, pace
from cellmotility.models.electrotaxis.whole_track.dishes import Dish
from cellmotility.models.electrotaxis.whole_track.population import (
    Cells,
    Population,
    as_columns,
    immobile_cells,
    mobile_cells,
)

# The three-point rule for a standard normal, in each of two directions.
NODES = np.array(list(product([-(3**0.5), 0, 3**0.5], repeat=2)))
WEIGHTS = np.outer([1 / 6, 2 / 3, 1 / 6], [1 / 6, 2 / 3, 1 / 6]).ravel()
FLAT_LOG_WEIGHTS = np.log(WEIGHTS) + (NODES**2).sum(axis=1) / 2  # with the normal divided out
# By Stein's lemma, these turn a function's values at the nodes into its mean slope and curvature.
SLOPE = WEIGHTS[:, None] * NODES
CURVATURE = WEIGHTS[:, None, None] * (NODES[:, :, None] * NODES[:, None, :] - np.eye(2))

MAX_ADAPTATIONS = 16
SETTLED_MOVE = 0.5  # the nodes stay once their centre would move by less than this many sds,
SETTLED_RATIO = 1.6  # and their precision would change by less than this factor
LONGEST_MOVE = 2.0  # of the centre in one round, in sds between cells
GUESS_SD = 0.15  # how well a track's mean square step tells the log of its own speed
NEGLIGIBLE = 1e-4  # a kind of cell that is less probable than this is not filtered again
HOPELESS = -1e6  # the log likelihood that stands for a filter that overflowed

STEPS_PER_RELAXATION = 1.0  # the filter's steps in the time 1 / (4DΔW E|p|²)
MAX_STEPS_PER_FRAME = 6  # more would cost time, and remove less error than the closure leaves

TAIL_PER_BURST = 0.25  # a / bursts²: the kurtosis matches if jitter is 70% of the innovation
LEAST_TAIL = 1e-6  # the kernel divides by a

Kind = Callable[[Population, np.ndarray, np.ndarray], Cells]
NO_HISTORY = np.empty((0, 0, 3), np.float32)


class Quadrature(NamedTuple):
    """Each cell's nodes, if it is of one kind."""

    nodes: np.ndarray  # z, as (cell, node, 2)
    log_weights: np.ndarray  # (cell, node)
    log_likelihoods: np.ndarray  # (cell, node)
    centre: np.ndarray  # of the Gaussian for each cell's z
    root: np.ndarray  # of its covariance

    @property
    def log_marginal(self) -> np.ndarray:
        """Each cell's log likelihood, with its z integrated out."""
        return _log_sum(self.log_weights + self.log_likelihoods)


def mean_square_polarity(delta_w: np.ndarray) -> np.ndarray:
    """Return E|p|² without a field, where |p|² is a Gaussian about 1 that is cut at zero."""
    sd = 1 / np.sqrt(2 * delta_w)
    return 1 + sd * np.exp(-delta_w) / np.sqrt(2 * np.pi) / ndtr(1 / sd)


def steps_per_frame(population: Population, frame_interval: float) -> int:
    """Choose how many steps the filter takes from one frame to the next."""
    delta_w = population.delta_w
    relaxation = np.max(4 * population.D * delta_w * mean_square_polarity(delta_w))
    steps = np.ceil(STEPS_PER_RELAXATION * relaxation * frame_interval)
    return int(np.clip(steps, 1, MAX_STEPS_PER_FRAME))


@dataclass(frozen=True, eq=False)
class Filter:
    """The filter for one dish."""

    dish: Dish
    steps: int  # in a frame
    earlier: dict[Kind, Quadrature] = field(default_factory=dict)  # where the nodes start

    def placed(self, population: Population) -> Self:
        """Return a filter whose nodes start where they belong for this population."""
        population = as_columns(population)
        rules = {kind: self.adapt(kind, population) for kind in _shares(population)}
        return replace(self, earlier=rules)

    def log_likelihoods(self, populations: Population) -> np.ndarray:
        """Return the log likelihood of each track under each population, as (cell, population).

        The nodes are placed for the first population, so the others must be close to it.
        """
        populations = as_columns(populations)
        first = Population(*(values[:1] for values in populations))
        shares = _shares(populations)
        rules = {kind: self.adapt(kind, first) for kind in shares}
        joint = np.empty((len(shares), len(self.dish), len(populations.v)))
        for row, (kind, rule) in enumerate(rules.items()):
            joint[row] = rule.log_marginal[:, None] + np.log(shares[kind])
        if len(populations.v) > 1:
            chances = np.exp(joint[..., 0] - np.logaddexp.reduce(joint[..., 0]))
            for row, (kind, rule) in enumerate(rules.items()):
                cells = np.flatnonzero(chances[row] > NEGLIGIBLE)
                values = self.at_nodes(kind, populations, cells, rule.nodes[cells])
                joint[row, cells] = _log_sum(rule.log_weights[cells, None] + values)
                joint[row, cells] += np.log(shares[kind])
        return np.logaddexp.reduce(joint)

    def adapt(self, kind: Kind, population: Population) -> Quadrature:
        """Move each cell's nodes to where its track puts its z."""
        count = len(self.dish)
        centre = np.zeros((count, 2))
        root = np.tile(np.eye(2), (count, 1, 1))
        if kind in self.earlier:
            centre = self.earlier[kind].centre.copy()
            root = self.earlier[kind].root.copy()
        elif kind is mobile_cells:
            centre[:, 0] = self._head_start(population)
        nodes = np.empty((count, len(NODES), 2))
        log_weights = np.empty((count, len(NODES)))
        values = np.empty((count, len(NODES)))
        cells = np.arange(count)
        for _ in range(MAX_ADAPTATIONS):
            z = centre[cells, None] + NODES @ root[cells].mT
            nodes[cells] = z
            values[cells] = self.at_nodes(kind, population, cells, z)[:, 0]
            log_prior = -(z**2).sum(axis=-1) / 2
            log_volume = np.log(root[cells, 0, 0] * root[cells, 1, 1])[:, None]
            log_weights[cells] = FLAT_LOG_WEIGHTS + log_volume + log_prior

            move, root[cells], is_settled = _better_gaussian(values[cells] + log_prior, root[cells])
            centre[cells] += move
            cells = cells[~is_settled]
            if not len(cells):
                break
        return Quadrature(nodes, log_weights, values, centre, root)

    def _head_start(self, population: Population) -> np.ndarray:
        """Guess z1 for the cells that are faster than most.

        The well makes too low a speed so unlikely that Newton's method would climb from it slowly.
        """
        interval = self.dish.protocol.frame_interval
        crawl = (population.v * interval) ** 2 * mean_square_polarity(population.delta_w)
        noise = 4 * (population.jitter * interval + population.localisation**2)
        frames = np.maximum(self.dish.durations / interval, 1)
        squares = (self.dish.points.steps**2).sum(axis=1) / frames**2
        offsets = self.dish.points.offsets
        mean_squares = np.add.reduceat(squares, offsets[:-1]) / (np.diff(offsets) - 1)
        log_ratios = np.log(np.maximum(mean_squares / (crawl + noise).item(), 1)) / 2
        spread = population.speed_spread.item()
        return log_ratios * spread / (spread**2 + GUESS_SD**2)

    def at_nodes(
        self,
        kind: Kind,
        populations: Population,
        cells: np.ndarray,
        nodes: np.ndarray,
        history: np.ndarray = NO_HISTORY,
    ) -> np.ndarray:
        """Filter some cells, and return their log likelihoods as (cell, population, node)."""
        each = populations
        start = np.full_like(each.v, CONVENTIONS["printed"].initial_sd ** 2)
        if self.dish.protocol.settled:
            start = mean_square_polarity(each.delta_w) / 2
        tail = LEAST_TAIL + TAIL_PER_BURST * each.bursts**2
        gammas = [each.gamma1, each.gamma2, each.gamma3, each.gamma4]
        rows = [4 * each.D * each.delta_w, each.D, *gammas, each.drift_x, each.drift_y, start, tail]
        rows += [pace.variance(each.pace_spread), 1 / each.pace_time]
        shared = np.repeat(np.array(rows, np.float32)[..., 0], nodes.shape[1], axis=1)

        speed, jitter, error = kind(each, nodes[:, None, :, 0], nodes[:, None, :, 1])
        own = np.stack([speed, jitter, error + self.dish.least_error], axis=1, dtype=np.float32)
        own = own.reshape(len(cells), len(Cells._fields), shared.shape[1])
        rate = self.steps / self.dish.protocol.frame_interval
        values = kernel.log_likelihoods(self.dish.points, cells, shared, own, rate, history)
        return np.fmax(values, HOPELESS).reshape(speed.shape)


def _shares(populations: Population) -> dict[Kind, np.ndarray]:
    """Return the share of each kind of cell that there is."""
    immobile = populations.immobile_share[:, 0]
    if not immobile.any():
        return {mobile_cells: 1 - immobile}
    return {mobile_cells: 1 - immobile, immobile_cells: immobile}


def _log_sum(logs: np.ndarray) -> np.ndarray:
    """Return log Σ exp over the last axis, several times as fast as SciPy's general function."""
    top = logs.max(axis=-1)
    return top + np.log(np.exp(logs - top[..., None]).sum(axis=-1))


def _better_gaussian(
    log_posterior: np.ndarray, root: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Take a Newton step. Return the centre's move, the new root, and whether little changed."""
    inverse = np.linalg.inv(root)
    slope = inverse.mT @ (log_posterior @ SLOPE)[..., None]
    curvature = inverse.mT @ np.tensordot(log_posterior, CURVATURE, 1) @ inverse
    precisions, axes = np.linalg.eigh(-curvature)
    precisions = np.maximum(precisions, 1)  # a track cannot leave z less sure than it was
    covariance = (axes / precisions[:, None]) @ axes.mT
    move = (covariance @ slope)[..., 0]
    move /= np.maximum(1, np.hypot(*move.T) / LONGEST_MOVE)[:, None]
    new_root = np.linalg.cholesky(covariance)

    sds_moved = np.abs(inverse @ move[..., None]).max(axis=(1, 2))
    variance_ratios = ((inverse @ new_root) ** 2).sum(axis=2)
    change = np.abs(np.log(variance_ratios)).max(axis=1)
    return move, new_root, (sds_moved < SETTLED_MOVE) & (change < np.log(SETTLED_RATIO))
