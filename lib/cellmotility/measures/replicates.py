"""What a comparison measures in each cell and replicate, the models' parameters included.

Every replicate is measured with the same settings and over the same span of time. Otherwise a
difference in settings, or in how long cells were followed, would pass for a difference in cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cellmotility.measures.autocorrelation import MOST_LAGS
from cellmotility.measures.equal_spans import common_span, comparable_metrics, cut_into_pieces
from cellmotility.measures.metrics import default_arrest_speed
from cellmotility.measures.persistence import persistent_walk
from cellmotility.models.run_and_tumble.model import choose_radius
from cellmotility.models.run_and_tumble.runs import coarse_grain
from cellmotility.models.superstatistics import Superstatistics, superstatistics
from cellmotility.results import InsufficientDataError
from cellmotility.statistics.lags import ENOUGH_TRACKS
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
MARGINS = {
    "straightness": 0.05,
    "arrest_coefficient": 0.05,
    "forward_migration_index": 0.05,
    "directedness": 0.1,
    "alpha": 0.1,
    "persistence": 0.05,
}
"""Differences too small to matter, in the measures whose mean may be zero or says little."""
UNIT = ["condition", "replicate"]
MODEL_POINTS = 30_000
"""The slowest analyses take a random sample of whole tracks with about this many points."""
FEWEST_REPLICATE_POINTS = 2000
"""However many replicates share that sample, each keeps this many."""


@dataclass
class Measured:
    """The measures of a study, and the settings behind them.

    `cells` has one row per track, and `replicates` one per condition and replicate. `span` (min) is
    the length of the pieces that tracks were cut into, and the walk's lags run to `max_lag`.
    `sampled` is the share of the pieces that the models' settings were chosen on. `skipped` gives
    the reason for each model that the tracks cannot support.
    """

    cells: pd.DataFrame
    replicates: pd.DataFrame
    span: float
    max_lag: float
    arrest_speed: float | None
    sampled: float = 1
    radius: float | None = None
    filtered: Superstatistics | None = None
    skipped: dict[str, str] = field(default_factory=dict)


def check_measures(measures: Sequence[str]) -> list[str]:
    """The named measures in their usual order, or all of them if none is named."""
    unknown = [name for name in measures if name not in MEASURES]
    if unknown:
        raise ValueError(f"No measure is called {unknown[0]!r}. There are: {', '.join(MEASURES)}.")
    return [name for name in MEASURES if name in measures or not measures]


def measure_replicates(
    pooled: Tracks,
    measures: Sequence[str],
    direction: float = 0,
    arrest_speed: float | None = None,
    seed: int = 0,
) -> Measured:
    """Measure tracks that are labelled with their condition and replicate."""
    frame = pooled.frame_interval
    replicates = _each_replicate(pooled)
    span = common_span(list(replicates.values()))
    if arrest_speed is None:  # the default suits a study if it suits any of its conditions
        suited = map(default_arrest_speed, pooled.groupby("condition").values())
        arrest_speed = next(filter(None, suited), None)
    units = pd.DataFrame({name: pooled.labels[name] for name in UNIT})
    cells = units.join(comparable_metrics(pooled, span, direction, arrest_speed))
    max_lag = min(max(span // 2, 1), MOST_LAGS) * frame
    found = Measured(cells, pd.DataFrame(), span * frame, max_lag, arrest_speed)

    pieces, owner = cut_into_pieces(pooled, span)
    whole = pieces.missing_frames == 0  # a gap delays the end of a run, and starves the filter
    pieces = replace(pieces[whole], ids=np.arange(whole.sum()))
    owner = owner[whole]

    def subset() -> Tracks:
        chosen = _balanced_subset(pieces, seed)
        found.sampled = len(chosen) / len(pieces)
        return chosen

    if OF_RUNS.keys() & measures:
        try:
            found.radius = choose_radius(subset(), max_lag, seed=seed).radius
            runs = coarse_grain(pieces, found.radius)
            means = {name: runs.track_means(name.removeprefix("run_")) for name in OF_RUNS}
            found.cells = found.cells.join(pd.DataFrame(means).groupby(owner).mean())
        except InsufficientDataError as reason:
            found.skipped["The run-and-tumble model"] = str(reason)
    if OF_FILTER.keys() & measures:
        try:
            found.filtered = superstatistics(subset())
            steps = found.filtered.steps
            found.cells = found.cells.join(steps[[*OF_FILTER]].groupby(owner[steps.track]).mean())
        except InsufficientDataError as reason:
            found.skipped["Superstatistics"] = str(reason)

    table = replicate_means(found.cells)
    if OF_WALK.keys() & measures:
        walks = {unit: _fit_walk(tracks, max_lag) for unit, tracks in replicates.items()}
        table = table.join(pd.DataFrame(walks, index=[*OF_WALK]).T.rename_axis(UNIT))
    known = [name for name in measures if name in table and table[name].notna().any()]
    found.replicates = table[known].reset_index()
    return found


def replicate_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell counts once in its replicate, whichever of the replicate's files it is in."""
    return cells.groupby(UNIT, sort=False)[[name for name in MEASURES if name in cells]].mean()


def random_subset(tracks: Tracks, seed: int, points: int = MODEL_POINTS) -> Tracks:
    """Random whole tracks that hold about so many points, and ten tracks at the least."""
    order = np.random.default_rng(seed).permutation(len(tracks))
    count = np.searchsorted(tracks.point_counts[order].cumsum(), points, side="right")
    return tracks[np.sort(order[: max(count, ENOUGH_TRACKS)])]


def _each_replicate(pooled: Tracks) -> dict[tuple[str, str], Tracks]:
    units = pd.DataFrame(pooled.labels).groupby(UNIT, sort=False)
    return {unit: pooled[rows] for unit, rows in units.indices.items()}


def _balanced_subset(pieces: Tracks, seed: int) -> Tracks:
    """An equal subset of every replicate, so that settings chosen on it favour none."""
    if not len(pieces):
        raise InsufficientDataError("No piece of any track is free of gaps.")
    groups = _each_replicate(pieces).values()
    points = max(MODEL_POINTS // len(groups), FEWEST_REPLICATE_POINTS)
    chosen = [random_subset(each, seed, points).ids for each in groups]
    return pieces[np.sort(np.concatenate(chosen))]


def _fit_walk(tracks: Tracks, max_lag: float) -> list[float]:
    """P and D of one replicate. What its tracks do not determine is NaN."""
    try:
        walk = persistent_walk(tracks, max_lag, bootstraps=0)
    except InsufficientDataError:
        return [np.nan, np.nan]
    return [walk.persistence_time.value, walk.diffusivity.value]
