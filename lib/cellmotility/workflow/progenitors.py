"""What the progenitor notebooks share: their tracks, the paper's settings, and a stand-in."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.results import Result
from cellmotility.statistics.lags import PAPER_LAGS, without_flat_z
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import registry
from cellmotility.tracks.units import Time

if TYPE_CHECKING:
    from cellmotility.workflow.run import Run

LONG_FRAMES = 60
FEWEST_LONG = 10


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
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
        steps, owners = self.long.displacements()
        lengths = pd.Series(np.linalg.norm(steps, axis=1)).groupby(owners)
        varied = (lengths.std() >= lengths.std().median()).reindex(range(len(self.long)))
        return self.long[int(np.argmax(self.long.point_counts * (1 + varied.eq(True))))]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.describe().items(), columns=["setting", "value"])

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
) -> Study:
    """A reader's file, or else the T cells, with the paper's settings carried over in frames.

    If hardly any track spans the paper's 60 frames, the settings shrink to the median track.
    """
    if tracks_file is not None:
        tracks = run.use(without_flat_z(cm.read_tracks(tracks_file, frame_interval, pixel_size)))
    elif frame_interval is None and pixel_size is None:
        tracks = run.dataset("t_cells/no_attraction")
    else:
        raise ValueError("frame_interval and pixel_size describe a tracks_file: give that too.")
    span, frame = LONG_FRAMES, tracks.frame_interval
    if np.sum(tracks.spans >= span) < min(FEWEST_LONG, len(tracks)):
        span = min(span, int(np.median(tracks.spans)))
    if span < 6:
        raise ValueError(f"The median track spans {span} frames; these notebooks need 6 or more.")
    lags = [lag * frame for lag in PAPER_LAGS if lag <= span * 2 / 3]
    return Study(tracks, tracks.select(span * frame), span * 5 // 6 * frame, lags)


def stack(label: str, results: Mapping[object, Result]) -> pd.DataFrame:
    """Several results as one table, with their keys in the column `label`."""
    tables = {key: result.to_frame() for key, result in results.items()}
    return pd.concat(tables, names=[label]).reset_index(label).reset_index(drop=True)


def verdict(claim: str, holds: bool) -> None:
    print(f"{claim}: {'SUPPORTED' if holds else 'NOT SUPPORTED'} on these tracks.")


def stand_in(name: str) -> Tracks:
    """Cells that switch between rest and travel in a slab, in the paper's design of experiment.

    Frames are 3 min apart and tracks last 18 to 525 min. The other numbers are fitted to nothing.
    """
    from cellmotility.models.processes import autoregressive_walk

    rng = np.random.default_rng(zlib.crc32(name.encode()))
    tables = []
    for track, span in enumerate(np.geomspace(6, 175, 150).round().astype(int)):
        switches = np.cumsum(rng.random(span) < 0.05)
        travels = rng.random(span + 1)[switches] < rng.random()
        activity = rng.lognormal(0, 0.3) * np.where(travels, 1.5, 0.5)
        walk = autoregressive_walk(
            np.where(travels, 0.7, -0.3), activity, seed=int(rng.integers(2**32))
        )
        table = walk.to_frame().assign(track=track)
        tables.append(table.assign(z=abs((table.z + 60 * rng.random()) % 60 - 30)))
    title = f"SIMULATED STAND-IN for {registry()[name]['title']}"
    return Tracks.from_frame(pd.concat(tables), "3 min", name=title, simulated=True)
