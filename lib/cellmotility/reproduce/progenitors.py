"""What the progenitor notebooks share: their tracks, the paper's settings, and their answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import cellmotility as cm
from cellmotility import paths
from cellmotility.results import Result
from cellmotility.statistics.crossovers import Crossover
from cellmotility.statistics.lags import paper_selection
from cellmotility.statistics.steps import step_table
from cellmotility.statistics.verdicts import Verdict
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

if TYPE_CHECKING:
    from cellmotility.reproduce.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class ProgenitorStudy(Result):
    """All the `tracks`, the `long` ones, and the paper's settings as times in minutes."""

    tracks: Tracks
    long: Tracks
    max_lag: float
    lags: list[float]

    @property
    def name(self) -> str:
        return self.tracks.name

    @property
    def example(self) -> Tracks:
        """A long track whose step lengths vary more than most."""
        spread = step_table(self.long).groupby("track").length.std().reindex(self.long.ids)
        varied = spread >= spread.median()
        return self.long[int(np.argmax(self.long.point_counts * (1 + varied)))]

    def describe(self) -> dict[str, str]:
        return self.tracks.describe() | {
            "long tracks": self.long.notes[-1],
            "TAMSD up to": f"{self.max_lag:.4g} min",
            "lags for displacements": ", ".join(f"{lag:.4g}" for lag in self.lags) + " min",
        }


def load_study(
    run: "Run",
    tracks_file: str | None,
    frame_interval: Time | None,
    pixel_size: float | Sequence[float] | None,
    **reading: Any,
) -> ProgenitorStudy:
    """A reader's file, or else the T cells, with the paper's settings carried over in frames."""
    if tracks_file is not None:
        read = cm.read_tracks(paths.locate_all(tracks_file), frame_interval, pixel_size, **reading)
        tracks = run.use(read.without_flat_z())
    elif frame_interval is None and pixel_size is None and not reading:
        tracks = run.dataset("t_cells/no_attraction")
    else:
        raise ValueError(
            "frame_interval, pixel_size and reading describe a tracks_file: give that too."
        )
    return ProgenitorStudy(tracks, *paper_selection(tracks))


def answer(verdict: Verdict) -> str:
    """Return a verdict and what was measured, without its question, for a table of findings.

    >>> found = Verdict("Is it fast?", "yes", "the speed", cm.Estimate(3, 2, 4), rule="")
    >>> answer(found)
    'Yes: the speed is 3 (95%: 2 to 4).'
    """
    return verdict.describe()["verdict"]


def when(crossover: Crossover, study: ProgenitorStudy) -> str:
    """Say when a crossover comes. Frames compare with the paper's better than minutes do."""
    time = crossover.time
    frames = time.value / study.tracks.frame_interval
    if math.isinf(time.value):
        return f"Not within the lags of up to {crossover.lags[-1]:.4g} min."
    if not crossover.crossed:
        return "From the first lag on."
    minutes = f"{time:.4g} min"
    if math.isinf(time.high):
        minutes = f"{time.value:.4g} min (95%: {time.low:.4g} min or later)"
    return f"At {frames:.0f} frames, which is {minutes}."
