"""Observed summaries with the protocols behind them, and their joint likelihood (Eq. S7c)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cellmotility.inference.synthetic import Sample, synthetic_log_likelihood
from cellmotility.models.electrotaxis import kernel
from cellmotility.models.electrotaxis.model import (
    Convention,
    Field,
    Parameters,
    Protocol,
    as_rows,
    check_feasible,
)
from cellmotility.models.electrotaxis.summaries import Window, summarise
from cellmotility.parallel import draw_seeds, map_threads
from cellmotility.results import Result
from cellmotility.tracks.core import Tracks

PAPER_PRIOR = Parameters(5, 5, 0.5, 2, 2, 2, 2)
"""The upper bounds of the paper's uniform priors. Every lower bound is zero."""

_TASK_CELLS = 2**14  # a thread's share at a time: long against the hand-over, short against the job


@dataclass(frozen=True, eq=False)
class Assay:
    """Cells under one protocol, a row of `summaries` each. Their windows form one Gaussian.

    A `weight` below 1 discounts rows that are not independent, as when cells recur in other assays.
    """

    name: str
    protocol: Protocol
    windows: tuple[Window, ...]
    summaries: pd.DataFrame
    weight: float = 1.0

    @classmethod
    def of(
        cls,
        name: str,
        tracks: Tracks | Sequence[Tracks],
        field: Field,
        windows: Sequence[Window],
        settled: bool = False,
    ) -> Self:
        """Summarise tracks whose frame 0 is the field's time 0."""
        sets = [tracks] if isinstance(tracks, Tracks) else tracks
        if len({round(each.frame_interval, 9) for each in sets}) != 1:
            raise ValueError(f"The tracks of {name} must share one frame interval.")
        summaries = pd.concat([summarise(each, windows) for each in sets], ignore_index=True)
        if summaries.empty:
            raise ValueError(f"{name} has no tracks.")
        protocol = Protocol(field, windows[-1].last, sets[0].frame_interval, settled)
        return cls(name, protocol, tuple(windows), summaries)

    @property
    def sample(self) -> Sample:
        sample = Sample.of(self.summaries.to_numpy())
        return sample._replace(size=sample.size * self.weight)


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """Assays that share their parameters, the noise convention, and the priors' upper bounds."""

    assays: tuple[Assay, ...]
    convention: Convention = "printed"
    prior: Parameters = PAPER_PRIOR

    def only(self, *names: str) -> Self:
        return replace(self, assays=tuple(each for each in self.assays if each.name in names))

    @property
    def checksums(self) -> dict[str, str]:
        return {
            assay.name: hashlib.sha256(assay.summaries.to_numpy().tobytes()).hexdigest()
            for assay in self.assays
        }

    def to_frame(self) -> pd.DataFrame:
        """A row an observed value: `assay, cell, window, summary, value`."""
        tables = {assay.name: assay.summaries.melt(ignore_index=False) for assay in self.assays}
        return pd.concat(tables, names=["assay", "cell"]).reset_index()

    def describe(self) -> dict[str, str]:
        return {
            assay.name: f"{len(assay.summaries)} cells, over "
            + " and ".join(assay.summaries.columns.unique("window"))
            for assay in self.assays
        } | {"convention": self.convention}


class Likelihood:
    """A study's synthetic likelihood, from `simulations` cells an assay: the n of Eq. S6."""

    def __init__(self, study: Study, simulations: int = 500, refine: float = 1.0) -> None:
        if not study.assays or simulations < 1:
            raise ValueError("A likelihood needs at least one assay and one simulation.")
        self.simulations = int(simulations)
        self.samples = [assay.sample for assay in study.assays]
        # Assays with one protocol and successive windows are cut from a single simulation.
        runs: list[tuple[Protocol, list[Window]]] = []
        self._cuts = []  # for each assay, its run and its columns of that run's summaries
        for assay in study.assays:
            same = runs and replace(runs[-1][0], frames=assay.protocol.frames) == assay.protocol
            follows = same and runs[-1][1][-1].last <= assay.windows[0].first
            earlier = runs.pop()[1] if follows else []
            runs.append((assay.protocol, [*earlier, *assay.windows]))
            self._cuts.append((len(runs) - 1, slice(4 * len(earlier), 4 * len(runs[-1][1]))))
        self._setups = [
            protocol.setup(study.convention, refine)._replace(
                windows=np.array([(*window[:2], *window.axis) for window in windows], dtype=float)
            )
            for protocol, windows in runs
        ]

    def __call__(
        self, parameters: Parameters | pd.DataFrame, seed: int | np.random.Generator = 0
    ) -> np.ndarray:
        """log L, from fresh simulations for each set of parameters."""
        rows = as_rows(parameters)
        check_feasible(rows, *self._setups)
        return self.of_rows(rows, draw_seeds(len(rows), seed))

    def of_rows(self, rows: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        pairs = zip(self.samples, self.moments(rows, seeds, self.simulations), strict=True)
        return np.asarray(sum(synthetic_log_likelihood(sample, *each) for sample, each in pairs))

    def moments(
        self, rows: np.ndarray, seeds: np.ndarray, cells: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each assay, the simulated summaries' mean and covariance at each row.

        With fewer seeds than rows, successive rows share a seed, and so their random numbers.
        """
        together = len(rows) // len(seeds)
        share = max(1, _TASK_CELLS // (cells * together))

        def simulate(start: int) -> list[tuple[np.ndarray, ...]]:
            own_rows = rows[start * together : (start + share) * together]
            return [
                kernel.moments(own_rows, seeds[start : start + share] + np.uint64(k), cells, setup)
                for k, setup in enumerate(self._setups)
            ]

        if len(seeds) <= share:
            runs = simulate(0)
        else:
            parts = map_threads(simulate, range(0, len(seeds), share))
            runs = [
                tuple(map(np.concatenate, zip(*run, strict=True)))
                for run in zip(*parts, strict=True)
            ]
        cuts = [(runs[run][0][:, cut], runs[run][1][:, cut, cut]) for run, cut in self._cuts]
        return [(np.ascontiguousarray(means), np.ascontiguousarray(each)) for means, each in cuts]
