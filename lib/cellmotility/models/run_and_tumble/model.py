"""The heterogeneous run-and-tumble model (Partridge et al., §IV C).

Every cell keeps its own mean run length, run time and turn. Divided by those means, the runs of
all cells are pooled into three laws. A simulated cell draws from the laws and multiplies by its
means, moves at a steady speed along each run, and is seen once a frame.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.models.run_and_tumble.kernel import walk
from cellmotility.models.run_and_tumble.runs import Runs, coarse_grain
from cellmotility.parallel import draw_seeds, map_threads, shares
from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.steps import norms, single_steps
from cellmotility.statistics.tamsd import Tamsd, tamsd
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

QUANTITIES = ("length", "time", "turn")
FEWEST_TURNS = 20
MOST_POINTS = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class RunAndTumble(Result):
    """`means` is (cell, quantity), in µm, min and rad; `laws` holds the sorted scaled values."""

    runs: Runs
    means: np.ndarray
    laws: tuple[np.ndarray, ...]
    heterogeneous: bool

    def simulate(self, frames: int, seed: int = 0) -> Tracks:
        """One track of `frames` steps for each cell.

        A cell's random numbers depend on the seed and its position alone, and pick quantiles.
        So models that differ a little, as in R, give tracks that differ a little.
        """
        cells, like = len(self.means), self.runs.corners
        if not 0 < cells * frames <= MOST_POINTS:
            raise ValueError(
                f"A simulation holds 1 to {MOST_POINTS:,} points, not {cells * frames:,}."
            )
        positions = np.empty((cells, frames + 1, like.dims))
        means = self.means / [1, like.frame_interval, 1]
        seeds = draw_seeds(cells, seed)
        map_threads(
            lambda part: walk(seeds[part], means[part], self.laws, positions[part]),
            shares(np.full(cells, 10 * frames)),
        )
        name = f"simulated run and tumble{'' if self.heterogeneous else ', homogeneous'}"
        return Tracks.around(positions, like.frame_interval, name=name, simulated=True)

    def to_frame(self) -> pd.DataFrame:
        """Histograms of each scaled law, and of the cells' means."""
        tables = []
        for quantity, law, means in zip(QUANTITIES, self.laws, self.means.T, strict=True):
            for kind, values, bins in ("scaled", law, 40), ("mean", means, 20):
                heights, edges = np.histogram(values, bins, (0, values.max() or 1), density=True)
                columns = {"left": edges[:-1], "right": edges[1:], "density": heights}
                tables.append(pd.DataFrame({"quantity": quantity, "kind": kind} | columns))
        return pd.concat(tables, ignore_index=True)

    def describe(self) -> dict[str, str]:
        turns = self.laws[2]
        with np.errstate(divide="ignore"):
            folded = 1 - np.searchsorted(turns, np.pi / self.means[:, 2]).mean() / len(turns)
        length, time, turn = np.median(self.means, axis=0)
        return self.runs.describe() | {
            "cells": f"{len(self.means):,}, {'each its own' if self.heterogeneous else 'all alike'}"
            f"; {len(self.runs.corners) - len(self.means):,} tracks of one point left out",
            "median cell": f"runs of {length:.3g} µm in {time:.3g} min, turns of {turn:.3g} rad",
            "turns drawn beyond π, which fold back": f"{folded:.1%}",
        }


def run_and_tumble(tracks: Tracks, radius: float, heterogeneous: bool = True) -> RunAndTumble:
    """The model of `tracks` coarse-grained at `radius` µm, which `choose_radius` can find.

    A cell with fewer than two runs has no turn, but leaving it out would make the model too fast.
    It makes its net displacement once in its track's duration, and turns by π/2 on average.
    In the homogeneous twin every cell draws from the same pool of unscaled runs.
    """
    runs = coarse_grain(tracks, radius)
    if (turns := np.sum(runs.turn >= 0)) < FEWEST_TURNS:
        raise InsufficientDataError(
            f"At R = {radius:.3g} µm the tracks make {turns} turns: the model needs {FEWEST_TURNS}."
        )
    means = np.column_stack([runs.track_means(quantity) for quantity in QUANTITIES])
    idle = (runs.counts < 2) & (tracks.spans > 0)
    means[idle, 0] = norms(tracks.net_displacements[idle])
    means[idle, 1] = tracks.durations[idle]
    means[idle, 2] = np.pi / 2
    busy = runs.counts[runs.owner] >= 2
    values = np.column_stack([runs.length, runs.time, runs.turn])[busy]
    if heterogeneous:
        scales = means[runs.owner[busy]]
    else:
        values = np.vstack([values, means[idle]])
        means[:] = scales = np.nanmean(values, axis=0)
    scaled = values / np.where(scales > 0, scales, 1)  # a straight track's mean turn is 0
    laws = tuple(np.sort(column[~np.isnan(column)]) for column in scaled.T)
    return RunAndTumble(runs, means[tracks.spans > 0], laws, heterogeneous)


def tamsd_error(simulated: np.ndarray, measured: Tamsd) -> np.ndarray:
    """The root of the squared error summed over lags, as a share of that of predicting 0."""
    squares = np.nansum((simulated - measured.mean) ** 2, axis=-1)
    return np.sqrt(squares / np.nansum(measured.mean**2))


@dataclass(frozen=True, eq=False, repr=False)
class RadiusScan(Result):
    """The model's mean TAMSD (radius, lag) in µm² at each of `radii` (µm), beside the data's."""

    radii: np.ndarray
    simulated: np.ndarray
    measured: Tamsd

    @property
    def errors(self) -> np.ndarray:
        return tamsd_error(self.simulated, self.measured)

    @property
    def radius(self) -> float:
        return float(self.radii[self.errors.argmin()])

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"radius": self.radii, "error": self.errors})

    def describe(self) -> dict[str, str]:
        return {
            "best R": f"{self.radius:.3g} µm",
            "tried": f"{len(self.radii)} from {self.radii[0]:.3g} to {self.radii[-1]:.3g} µm",
            "error there": f"{self.errors.min():.1%} of the TAMSD",
        }


def choose_radius(
    tracks: Tracks,
    max_lag: Time | None = None,
    heterogeneous: bool = True,
    seed: int = 0,
) -> RadiusScan:
    """The R whose model has the least squared error in the mean TAMSD, up to `max_lag`.

    The radii tried run from half the median step to the root TAMSD at the longest lag. Those
    that leave too few turns are passed over. Every R is simulated with the same random numbers.
    """
    measured = tamsd(tracks, max_lag)
    steps = norms(single_steps(tracks)[1])
    if not steps.any():
        raise InsufficientDataError(
            "Nothing moves from one frame to the next, so there are no runs."
        )
    ends = sorted([np.median(steps[steps > 0]) / 2, np.sqrt(np.nanmax(measured.mean))])
    radii = list(np.geomspace(ends[0], ends[1], 24))
    # About 10,000 independent stretches of the longest lag hold the noise near 1%.
    frames = len(measured.lags) * max(10_000 // len(tracks), 10)

    def predict(radius: float) -> np.ndarray | None:
        try:
            model = run_and_tumble(tracks, radius, heterogeneous)
        except ValueError:
            return None
        return tamsd(model.simulate(frames, seed), measured.lags[-1]).mean

    tried = zip(radii, map_threads(predict, radii, "R"), strict=True)
    if not (usable := {radius: curve for radius, curve in tried if curve is not None}):
        raise InsufficientDataError(f"No R leaves the {FEWEST_TURNS} turns that the model needs.")
    return RadiusScan(np.array([*usable]), np.array([*usable.values()]), measured)
