"""Measuring files whose frame intervals have no common multiple nearby.

Speed, turning and straightness all depend on the interval Δ. Interpolating the positions would
smooth some files more than others, so the measures are interpolated instead. A file is thinned to
three multiples of its own interval, around the study's longest. Each measure is taken at all
three, and a parabola in log Δ gives its value at the longest.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cellmotility.measures.autocorrelation import FEWEST_LAGS, MOST_LAGS
from cellmotility.measures.equal_spans import OVER_PIECES, common_span, comparable_metrics
from cellmotility.measures.metrics import default_arrest_speed
from cellmotility.measures.replicates import (
    OF_FILTER,
    OF_RUNS,
    Measured,
    each_replicate,
    fit_walk_to,
    known_measures,
    replicate_means,
    units_of,
)
from cellmotility.measures.resampling import INTERVAL_TOLERANCE, thin
from cellmotility.results import InsufficientDataError
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import time_text

NODES = 3
"""A line through two is 1.5% off in the speed of Brownian cells, which a large study detects."""
FEWEST_STEPS = 2
"""In a piece, even if most tracks are too short for that: a single step is always straight."""
LEFT_OUT = ("persistence_time", *OF_RUNS, *OF_FILTER)
WHY_LEFT_OUT = (
    "The fitted values depend on the frame interval, and the files' intervals have no common "
    "multiple near enough to thin them to."
)


def views(tracks: Tracks, interval: float) -> list[tuple[float, Tracks]]:
    """Thinned copies, with the weights that turn their measures into those at `interval`.

    Examples
    --------
    >>> tracks = Tracks.from_array(np.zeros((1, 9, 2)), 20)
    >>> [(round(weight, 2), view.frame_interval) for weight, view in views(tracks, 31)]
    [(0.22, 20.0), (1.03, 40.0), (-0.25, 60.0)]
    """
    frames = interval / tracks.frame_interval
    if abs(frames / round(frames) - 1) <= INTERVAL_TOLERANCE:
        return [(1, thin(tracks, interval))]
    from scipy.interpolate import BarycentricInterpolator  # It is slow to import, and seldom used.

    steps = max(round(frames) - 1, 1) + np.arange(NODES)
    weights = BarycentricInterpolator(np.log(steps), np.eye(NODES))(np.log(frames))
    thinned = [thin(tracks, float(step * tracks.frame_interval)) for step in steps]
    return list(zip(weights.tolist(), thinned, strict=True))


def coarsest_interval(parts: Sequence[Tracks]) -> float:
    """The longest interval, in minutes, that any part is thinned to."""
    interval = max(part.frame_interval for part in parts)
    return max(view.frame_interval for part in parts for _, view in views(part, interval))


def measure_unequal(
    parts: Sequence[Tracks], measures: Sequence[str], arrest_speed: float | None = None
) -> Measured:
    """As `measure_replicates`, for sets of tracks that each have their own frame interval."""
    interval = max(part.frame_interval for part in parts)
    coarsest = coarsest_interval(parts)
    groups = [group for part in parts for group in each_replicate(part).items()]
    usual = min(common_span([tracks]) * tracks.frame_interval for _, tracks in groups)
    span = max(int(usual / coarsest + INTERVAL_TOLERANCE), FEWEST_STEPS)
    if arrest_speed is None:
        arrest_speed = next(filter(None, map(default_arrest_speed, parts)), None)

    tables = [_interpolated(part, interval, coarsest, span, arrest_speed) for part in parts]
    cells = pd.concat([table for table, _ in tables], ignore_index=True)
    shown = pd.concat([table for _, table in tables], ignore_index=True)
    table = replicate_means(cells)
    if table.mean_speed.isna().all():
        raise InsufficientDataError(
            "The files' frame intervals differ. To allow for that, tracks must last "
            f"{time_text(coarsest)} or more, and none does."
        )

    # D belongs to the cells and not to the film, so each file is fitted at its own interval.
    max_lag = min(max(usual / 2, (FEWEST_LAGS - 1) * interval), MOST_LAGS * interval)
    fits: dict[tuple, list[tuple[float, int]]] = {}
    for unit, tracks in groups:
        fits.setdefault(unit, []).append((fit_walk_to(tracks, max_lag)[1], len(tracks)))
    by_unit = map(np.transpose, (fits[unit] for unit in table.index))
    table["diffusivity"] = [np.average(values, weights=counts) for values, counts in by_unit]

    replicates = known_measures(table, measures)
    found = Measured(shown, replicates, interval, span * interval, max_lag, arrest_speed)
    found.left_out = {name: WHY_LEFT_OUT for name in LEFT_OUT if name in measures}
    return found


def _interpolated(
    tracks: Tracks, interval: float, coarsest: float, span: int, arrest_speed: float | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each track's measures at `interval`: for taking means, and for showing.

    A parabola can overshoot for one track, to an arrest below 0 for instance. Means need those
    values, so only the ones that are shown are kept within the range that was measured.
    """
    weights, thinned = zip(*views(tracks, interval), strict=True)
    tables = [comparable_metrics(view, span, arrest_speed) for view in thinned]
    values = np.array(tables)
    table = pd.DataFrame(np.tensordot(weights, values, 1), columns=tables[0].columns)
    # A track counts only if it would count in any file, since fast cells may be the first to leave.
    steps_needed = {"mean_turn": 2} | dict.fromkeys(OVER_PIECES, span)
    for name in table:
        needed = steps_needed.get(name, 1) * coarsest * (1 - INTERVAL_TOLERANCE)
        table[name] = table[name].where(tracks.durations >= needed)
    shown = table.clip(values.min(axis=0), values.max(axis=0))
    return units_of(tracks).join(table), units_of(tracks).join(shown)
