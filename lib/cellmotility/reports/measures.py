"""What a comparison measures in each cell and replicate, the models' parameters included."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.models.superstatistics import Superstatistics
from cellmotility.statistics.lags import lag_count
from cellmotility.tracks.core import Tracks

OF_TRACKS = {
    "mean_speed": "speed (µm/min)",
    "straightness": "straightness",
    "mean_turn": "turn (rad)",
    "arrest_coefficient": "arrest coefficient",
    "forward_migration_index": "forward migration index",
    "directedness": "directedness",
    "alpha": "exponent α",
}
OF_WALK = {"persistence_time": "persistence time (min)", "diffusivity": "diffusivity (µm²/min)"}
OF_RUNS = {
    "run_length": "run length (µm)",
    "run_time": "run time (min)",
    "run_turn": "tumble (rad)",
}
OF_FILTER = {"persistence": "persistence q", "activity": "activity a (µm/min)"}
MEASURES = OF_TRACKS | OF_WALK | OF_RUNS | OF_FILTER
UNIT = ["condition", "replicate"]
MODEL_POINTS = 30_000
"""The slowest analyses take a random sample of whole tracks with about this many points."""


def check_measures(measures: Sequence[str]) -> list[str]:
    if unknown := [name for name in measures if name not in MEASURES]:
        raise ValueError(f"No measure is called {unknown[0]!r}. There are: {', '.join(MEASURES)}.")
    return [name for name in MEASURES if name in measures or not measures]


def longest_lag(tracks: Tracks) -> float:
    """Half the median track, up to 100 frames. Stubs do not count, if ten tracks are longer."""
    usable = tracks.spans >= 6
    frames = lag_count(tracks[usable] if usable.sum() >= 10 else tracks, None)
    return min(frames, 100) * tracks.frame_interval


def random_subset(tracks: Tracks, seed: int, points: int = MODEL_POINTS) -> Tracks:
    """Random whole tracks that hold about so many points, and ten tracks at the least."""
    order = np.random.default_rng(seed).permutation(len(tracks))
    count = np.searchsorted(tracks.point_counts[order].cumsum(), points, side="right")
    return tracks[np.sort(order[: max(count, 10)])]


def each_replicate(pooled: Tracks) -> Iterator[tuple[tuple[str, str], Tracks]]:
    for unit, rows in pd.DataFrame(pooled.labels).groupby(UNIT, sort=False).indices.items():
        yield unit, pooled[rows]


def balanced_subset(pooled: Tracks, seed: int) -> Tracks:
    """An equal subset of every replicate, so that settings chosen on it favour none."""
    groups = [tracks for _, tracks in each_replicate(pooled)]
    points = max(MODEL_POINTS // len(groups), 2000)
    return pooled[
        np.sort(np.concatenate([random_subset(each, seed, points).ids for each in groups]))
    ]


def fit_walks(pooled: Tracks, max_lag: float) -> pd.DataFrame:
    """One fit a replicate, over the same lags. What its tracks do not determine is NaN."""
    rows = {}
    for unit, tracks in each_replicate(pooled):
        rows[unit] = [np.nan, np.nan]
        with suppress(ValueError):
            walk = cm.persistent_walk(tracks, max_lag, bootstraps=0)
            time = walk.persistence_time.value if walk.resolved else np.nan
            rows[unit] = [time, walk.diffusivity.value]
    return pd.DataFrame(rows, index=list(OF_WALK)).T.rename_axis(UNIT)


def run_means(pooled: Tracks, radius: float) -> pd.DataFrame:
    runs = cm.coarse_grain(pooled, radius)
    return pd.DataFrame({name: runs.track_means(name.removeprefix("run_")) for name in OF_RUNS})


def filter_means(fit: Superstatistics) -> pd.DataFrame:
    return fit.steps.groupby("track")[list(OF_FILTER)].mean()


def replicate_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell counts once in its replicate, whichever of the replicate's files it is in."""
    return cells.groupby(UNIT, sort=False)[[name for name in MEASURES if name in cells]].mean()
