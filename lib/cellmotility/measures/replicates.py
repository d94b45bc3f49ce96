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
from cellmotility.measures.track_models import filter_means, run_means
from cellmotility.models.run_and_tumble.model import choose_radius
from cellmotility.models.superstatistics import Superstatistics, superstatistics
from cellmotility.models.superstatistics.passes import SEARCH_STEPS
from cellmotility.results import InsufficientDataError
from cellmotility.statistics.lags import ENOUGH_TRACKS
from cellmotility.tracks.core import Tracks

OF_TRACKS = {
    "mean_speed": "speed (µm/min)",
    "straightness": "straightness",
    "mean_turn": "turning angle (rad)",
    "arrest_coefficient": "arrest coefficient",
    "forward_migration_index": "forward migration index",
    "directedness": "directedness",
    "alpha": "exponent α",
}
OF_WALK = {
    "persistence_time": "persistence time (min)",
    "diffusivity": "motility coefficient (µm²/min)",
}
OF_RUNS = {
    "run_length": "run length (µm)",
    "run_time": "run time (min)",
    "run_turn": "tumble angle (rad)",
}
OF_FILTER = {"persistence": "persistence q", "activity": "activity a (µm/min)"}
MEASURES = OF_TRACKS | OF_WALK | OF_RUNS | OF_FILTER
"""Each measure's column, and the one name that it has on a page."""
OF_DIRECTION = ("forward_migration_index", "directedness")
MARGINS = {
    "straightness": 0.05,
    "arrest_coefficient": 0.05,
    "forward_migration_index": 0.05,
    "directedness": 0.1,
    "alpha": 0.1,
    "persistence": 0.05,
}
"""Differences too small to matter, in the measures whose mean may be zero or says little."""
FACTOR = "factor"
"""The label that holds the level of a second factor, in a study that has one."""
UNIT = ["condition", FACTOR, "replicate"]
MODEL_POINTS = 30_000
"""The models' settings are chosen on a random sample of tracks with about this many points."""
FEWEST_REPLICATE_POINTS = 2000
"""However many replicates share that sample, each keeps this many."""


@dataclass
class Measured:
    """The measures of a study, and the settings behind them.

    `cells` has one row per track, and `replicates` one per group and replicate. They hold for the
    frame `interval`. `span` is the length of the pieces that tracks were cut into, and the walk's
    lags run to `max_lag`. All three are in minutes. `whole` holds the models' values for each
    track as a whole, which are not compared. `sampled` says whether the models' settings were
    chosen on a sample. `left_out` gives the reason for each measure that could not be taken.
    """

    cells: pd.DataFrame
    replicates: pd.DataFrame
    interval: float
    span: float
    max_lag: float
    arrest_speed: float | None
    whole: pd.DataFrame = field(default_factory=pd.DataFrame)
    sampled: bool = False
    radius: float | None = None
    filtered: Superstatistics | None = None
    left_out: dict[str, str] = field(default_factory=dict)


def check_measures(measures: Sequence[str]) -> list[str]:
    """The named measures in their usual order, or all of them if none is named."""
    unknown = [name for name in measures if name not in MEASURES]
    if unknown:
        raise ValueError(f"No measure is called {unknown[0]!r}. There are: {', '.join(MEASURES)}.")
    return [name for name in MEASURES if name in measures or not measures]


def measure_replicates(
    pooled: Tracks,
    measures: Sequence[str],
    arrest_speed: float | None = None,
    seed: int = 0,
    sample: bool = True,
) -> Measured:
    """Measure tracks that are labelled with their condition and replicate, and perhaps a cue.

    Unless `sample` is false, the models' settings are chosen on a sample of a large study.
    """
    frame = pooled.frame_interval
    replicates = each_replicate(pooled)
    span = common_span(list(replicates.values()))
    if arrest_speed is None:  # the default suits a study if it suits any of its conditions
        suited = map(default_arrest_speed, pooled.groupby("condition").values())
        arrest_speed = next(filter(None, suited), None)
    cells = units_of(pooled).join(comparable_metrics(pooled, span, arrest_speed))
    max_lag = min(max(span // 2, 1), MOST_LAGS) * frame
    found = Measured(cells, pd.DataFrame(), frame, span * frame, max_lag, arrest_speed)
    found.whole = pd.DataFrame(index=cells.index)

    pieces, owner = cut_into_pieces(pooled, span)
    gapless = pieces.missing_frames == 0  # a gap delays the end of a run, and starves the filter
    pieces = replace(pieces[gapless], ids=np.arange(gapless.sum()))

    def add(of_tracks: pd.DataFrame, of_pieces: pd.DataFrame) -> None:
        found.whole = found.whole.join(of_tracks)
        found.cells = found.cells.join(of_pieces.groupby(owner[gapless]).mean())

    if OF_RUNS.keys() & measures:
        try:
            chosen = _balanced_subset(pieces, seed) if sample else pieces
            found.sampled = len(chosen) < len(pieces)
            found.radius = choose_radius(chosen, max_lag, seed=seed).radius
            add(run_means(pooled, found.radius), run_means(pieces, found.radius))
        except InsufficientDataError as reason:
            found.left_out |= dict.fromkeys(OF_RUNS, str(reason))
    if OF_FILTER.keys() & measures:
        try:
            found.filtered = superstatistics(pooled, sample=sample)
            found.sampled |= sample and len(found.filtered.steps) > SEARCH_STEPS
            of_pieces = superstatistics(pieces, **found.filtered.settings)  # type: ignore[arg-type]
            add(filter_means(pooled, found.filtered), filter_means(pieces, of_pieces))
        except InsufficientDataError as reason:
            found.left_out |= dict.fromkeys(OF_FILTER, str(reason))

    table = replicate_means(found.cells)
    if OF_WALK.keys() & measures:
        table[[*OF_WALK]] = [fit_walk_to(replicates[unit], max_lag) for unit in table.index]
    found.replicates = known_measures(table, measures)
    return found


def units_of(tracks: Tracks) -> pd.DataFrame:
    """One row per track: its condition, its level of any second factor, and its replicate."""
    return pd.DataFrame({name: tracks.labels[name] for name in UNIT if name in tracks.labels})


def each_replicate(pooled: Tracks) -> dict[tuple, Tracks]:
    """The tracks under each row of `units_of`."""
    units = units_of(pooled)
    groups = units.groupby(list(units), sort=False).indices
    return {unit: pooled[rows] for unit, rows in groups.items()}


def replicate_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell counts once in its replicate, whichever of the replicate's files it is in."""
    unit = [name for name in UNIT if name in cells]
    return cells.groupby(unit, sort=False)[[name for name in MEASURES if name in cells]].mean()


def known_measures(means: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """The table of replicates, with those of the `measures` that any of them has."""
    known = [name for name in measures if name in means and means[name].notna().any()]
    return means[known].reset_index()


def random_subset(tracks: Tracks, seed: int, points: int = MODEL_POINTS) -> Tracks:
    """Random whole tracks that hold about so many points, and ten tracks at the least."""
    order = np.random.default_rng(seed).permutation(len(tracks))
    count = np.searchsorted(tracks.point_counts[order].cumsum(), points, side="right")
    return tracks[np.sort(order[: max(count, ENOUGH_TRACKS)])]


def _balanced_subset(pieces: Tracks, seed: int) -> Tracks:
    """An equal subset of every replicate, so that settings chosen on it favour none."""
    if not len(pieces):
        raise InsufficientDataError("No piece of any track is free of gaps.")
    groups = each_replicate(pieces).values()
    points = max(MODEL_POINTS // len(groups), FEWEST_REPLICATE_POINTS)
    chosen = [random_subset(each, seed, points).ids for each in groups]
    return pieces[np.sort(np.concatenate(chosen))]


def fit_walk_to(tracks: Tracks, max_lag: float) -> list[float]:
    """P and D of one replicate. What its tracks do not determine is NaN."""
    try:
        walk = persistent_walk(tracks, max_lag, bootstraps=0)
    except InsufficientDataError:
        return [np.nan, np.nan]
    return [walk.persistence_time.value, walk.diffusivity.value]
