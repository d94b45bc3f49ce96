"""The heterogeneous run-and-tumble model (Partridge et al., §IV C).

Every cell keeps its own mean run length, run time and turn. Divided by those means, the runs of
all cells are pooled into three distributions. A simulated cell draws from those, multiplies by its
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
"""A distribution cannot be redrawn from fewer."""
MOST_POINTS = 10**8
"""In one simulation. They take 3 GB."""
FRAME_COST = 10
"""Roughly, in nanoseconds, to share the cells among threads."""
SCALED_BINS = 40
MEAN_BINS = 20
RADII_TRIED = 24
STRETCHES = 10_000
"""So many independent stretches of the longest lag hold a simulation's noise near 1%."""
FEWEST_STRETCHES = 10
"""For each cell."""


@dataclass(frozen=True, eq=False, repr=False)
class RunAndTumble(Result):
    """A run-and-tumble model of some tracks.

    Attributes
    ----------
    runs : Runs
    means : ndarray
        Each cell's mean run length (µm), run time (min) and turn (rad), shaped (cell, 3).
    laws : tuple of ndarray
        For each of the three, the sorted values of all runs, each divided by its cell's mean.
    heterogeneous : bool
        False for the homogeneous twin, whose cells all have the same means.
    """

    runs: Runs
    means: np.ndarray
    laws: tuple[np.ndarray, ...]
    heterogeneous: bool

    def simulate(self, frames: int, seed: int = 0) -> Tracks:
        """Simulate one track for each cell.

        A cell's random numbers depend on the seed and its position alone, and pick quantiles.
        So models that differ a little, as in R, give tracks that differ a little.

        Parameters
        ----------
        frames : int
            The steps of each track, at the frame interval of the data.
        seed : int

        Returns
        -------
        Tracks

        Examples
        --------
        >>> from cellmotility.models.processes import gaussian_walk
        >>> model = run_and_tumble(gaussian_walk(np.arange(1, 51), count=20), radius=2)
        >>> model.simulate(1000).point_counts[:2]
        array([1001, 1001])
        """
        cells = len(self.means)
        like = self.runs.corners
        if not 0 < cells * frames <= MOST_POINTS:
            raise ValueError(
                f"A simulation holds 1 to {MOST_POINTS:,} points, not {cells * frames:,}."
            )
        positions = np.empty((cells, frames + 1, like.dims))
        means = self.means / [1, like.frame_interval, 1]
        seeds = draw_seeds(cells, seed)
        map_threads(
            lambda part: walk(seeds[part], means[part], self.laws, positions[part]),
            shares(np.full(cells, FRAME_COST * frames)),
        )
        name = f"simulated run and tumble{'' if self.heterogeneous else ', homogeneous'}"
        return Tracks.around(positions, like.frame_interval, name=name, simulated=True)

    def to_frame(self) -> pd.DataFrame:
        """Histograms of each scaled quantity, and of the cells' means."""
        tables = []
        for quantity, law, means in zip(QUANTITIES, self.laws, self.means.T, strict=True):
            for kind, values, bins in ("scaled", law, SCALED_BINS), ("mean", means, MEAN_BINS):
                heights, edges = np.histogram(values, bins, (0, values.max() or 1), density=True)
                columns = {"left": edges[:-1], "right": edges[1:], "density": heights}
                tables.append(pd.DataFrame({"quantity": quantity, "kind": kind} | columns))
        return pd.concat(tables, ignore_index=True)

    def describe(self) -> dict[str, str]:
        turns = self.laws[2]
        with np.errstate(divide="ignore"):
            folded = 1 - np.searchsorted(turns, np.pi / self.means[:, 2]).mean() / len(turns)
        length, time, turn = np.median(self.means, axis=0)
        cells = f"Each of the {len(self.means):,} copies the habits of one measured cell."
        if not self.heterogeneous:
            cells = f"All {len(self.means):,} draw from one pool of runs."
        if lone := len(self.runs.corners) - len(self.means):
            cells += f" The {lone:,} tracks of one point are left out."
        return self.runs.describe() | {
            "simulated cells": cells,
            "median cell": f"runs of {length:.3g} µm in {time:.3g} min, turns of {turn:.3g} rad",
            "turns drawn beyond π, which fold back": f"{folded:.1%}",
        }


def run_and_tumble(tracks: Tracks, radius: float, heterogeneous: bool = True) -> RunAndTumble:
    """Build the run-and-tumble model of some tracks.

    A cell with fewer than two runs has no turn, but leaving it out would make the model too fast.
    It makes its net displacement once in its track's duration, and turns by π/2 on average.

    Parameters
    ----------
    tracks : Tracks
    radius : float
        The coarse-graining radius R in µm, which `choose_radius` can find.
    heterogeneous : bool
        If False, every cell draws from the same pool of unscaled runs.

    Returns
    -------
    RunAndTumble

    Examples
    --------
    >>> from cellmotility.models.processes import gaussian_walk
    >>> run_and_tumble(gaussian_walk(np.arange(1, 51), count=20), radius=2).means.shape
    (20, 3)
    """
    runs = coarse_grain(tracks, radius)
    turns = np.sum(~np.isnan(runs.turn))
    if turns < FEWEST_TURNS:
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

    @property
    def at_end(self) -> bool:
        """Whether the best R is the smallest or largest tried, so that a better may lie beyond."""
        return self.radius in (self.radii[0], self.radii[-1])

    def to_frame(self) -> pd.DataFrame:
        """One row per radius, with its `tamsd_error`."""
        return pd.DataFrame({"radius": self.radii, "error": self.errors})

    def describe(self) -> dict[str, str]:
        best = f"{self.radius:.3g} µm"
        if self.at_end:
            best += ", which is at the end of the range tried, so the data do not determine R"
        return {
            "best R": best,
            "tried": f"{len(self.radii)} from {self.radii[0]:.3g} to {self.radii[-1]:.3g} µm",
        }


def choose_radius(
    tracks: Tracks,
    max_lag: Time | None = None,
    heterogeneous: bool = True,
    seed: int = 0,
) -> RadiusScan:
    """Find the R whose model has the least squared error in the mean TAMSD, as the paper does.

    The longest lags dominate that error, so the best model may still miss the first ones.
    `predict_run_and_tumble` judges it on every lag. The radii run from half the median step to the
    root TAMSD at the longest lag, and all are simulated with the same random numbers.

    Parameters
    ----------
    tracks : Tracks
    max_lag : float or str, optional
        In minutes, or as text. The default is half the median track.
    heterogeneous : bool
        If False, R is chosen for the homogeneous twin.
    seed : int

    Returns
    -------
    RadiusScan
        Its `radius` is in µm. `at_end` says whether that is the first or last one tried.

    Examples
    --------
    >>> from cellmotility.models.processes import gaussian_walk
    >>> scan = choose_radius(gaussian_walk(np.arange(1, 41), count=50), max_lag=5)
    >>> bool(scan.radii[0] <= scan.radius <= scan.radii[-1])
    True
    """
    measured = tamsd(tracks, max_lag)
    steps = norms(single_steps(tracks)[1])
    if not steps.any():
        raise InsufficientDataError(
            "Nothing moves from one frame to the next, so there are no runs."
        )
    ends = sorted([np.median(steps[steps > 0]) / 2, np.sqrt(np.nanmax(measured.mean))])
    radii = list(np.geomspace(ends[0], ends[1], RADII_TRIED))
    frames = len(measured.lags) * max(STRETCHES // len(tracks), FEWEST_STRETCHES)

    def predict(radius: float) -> np.ndarray | None:
        try:
            model = run_and_tumble(tracks, radius, heterogeneous)
        except InsufficientDataError:
            return None
        return tamsd(model.simulate(frames, seed), measured.lags[-1]).mean

    tried = zip(radii, map_threads(predict, radii, "R"), strict=True)
    usable = {radius: curve for radius, curve in tried if curve is not None}
    if not usable:
        raise InsufficientDataError(f"No R leaves the {FEWEST_TURNS} turns that the model needs.")
    return RadiusScan(np.array([*usable]), np.array([*usable.values()]), measured)
