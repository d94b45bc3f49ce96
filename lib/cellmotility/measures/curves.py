"""Curves that describe each replicate: its TAMSD, its autocorrelation and its course in time.

Each function takes a study as one set of labelled tracks for each frame interval. It returns a
tidy table with a row for each replicate and lag or time, as if all had the longest interval.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from cellmotility.measures.autocorrelation import FEWEST_LAGS, MOST_LAGS, autocorrelations
from cellmotility.measures.cues import cue_angles
from cellmotility.measures.replicates import UNIT, each_replicate, units_of
from cellmotility.measures.unequal_intervals import coarsest_interval, views
from cellmotility.results import InsufficientDataError
from cellmotility.statistics.lags import usable_spans
from cellmotility.statistics.steps import norms, single_steps
from cellmotility.statistics.tamsd import tamsd
from cellmotility.tracks.core import Tracks

TIME_BINS = 15
"""With more, chance hides a trend."""


def tamsd_curves(parts: Sequence[Tracks]) -> pd.DataFrame:
    """The mean `tamsd` (µm²) at each `lag` (min), of the tracks that last through the lags."""
    interval = max(part.frame_interval for part in parts)
    lags = interval * np.arange(1, _lag_count(parts, interval) + 1)

    def curve(tracks: Tracks) -> pd.DataFrame:
        frames = int(np.ceil(round(lags[-1] / tracks.frame_interval, 2)))
        own = tamsd(tracks[tracks.spans >= frames], frames * tracks.frame_interval)
        known = own.mean > 0
        if not known.any():
            raise InsufficientDataError("No cell moves.")
        logs = np.interp(np.log(lags), np.log(own.lags[known]), np.log(own.mean[known]))
        return pd.DataFrame({"lag": lags, "tamsd": np.exp(logs)})

    return _by_replicate(parts, curve, "lag")


def autocorrelation_curves(parts: Sequence[Tracks]) -> pd.DataFrame:
    """The velocity `autocorrelation` at each `lag` (min), as a share of its value at lag 0."""
    interval = max(part.frame_interval for part in parts)
    count = max(_lag_count(parts, coarsest_interval(parts)) - 1, FEWEST_LAGS - 1)

    def curve(tracks: Tracks) -> pd.DataFrame:
        total = np.zeros(count + 1)
        for weight, view in views(tracks, interval):
            if view.spans.max() <= count:
                raise InsufficientDataError("The tracks are too short.")
            found = autocorrelations(view, count * view.frame_interval)
            values = found.curves(np.ones((1, len(found.long))))[0]
            total += weight * values / values[0]
        return pd.DataFrame({"lag": interval * np.arange(count + 1), "autocorrelation": total})

    return _by_replicate(parts, curve, "lag")


def time_courses(parts: Sequence[Tracks]) -> pd.DataFrame:
    """The mean `speed` (µm/min) and `directedness` of the steps that start near each time `t`."""
    interval = max(part.frame_interval for part in parts)
    start = min(part.times.min() for part in parts)
    end = max(part.times.max() for part in parts)
    width = interval * np.ceil(max((end - start) / TIME_BINS, coarsest_interval(parts)) / interval)

    def of_steps(tracks: Tracks) -> pd.DataFrame:
        rows, steps = single_steps(tracks)
        lengths = norms(steps)
        angles = np.radians(cue_angles(tracks, rows))
        along = steps[:, 0] * np.cos(angles) + steps[:, 1] * np.sin(angles)
        with np.errstate(invalid="ignore"):
            columns = {"speed": lengths / tracks.frame_interval, "directedness": along / lengths}
        bins = np.floor(np.round((tracks.times[rows] - start) / width, 6)).clip(0)
        return pd.DataFrame(columns).groupby(start + (bins + 0.5) * width).mean()

    def curve(tracks: Tracks) -> pd.DataFrame:
        first, *others = [weight * of_steps(view) for weight, view in views(tracks, interval)]
        return sum(others, first).dropna(subset="speed").rename_axis("t").reset_index()

    return _by_replicate(parts, curve, "t")


def late_less_early(courses: pd.DataFrame) -> pd.DataFrame:
    """How much each replicate's `time_courses` change from their first half to their second."""
    unit = list(courses.filter(UNIT))
    middle = courses.groupby(unit).t.transform("mean")
    early, late = (
        courses[half].drop(columns="t").groupby(unit, sort=False).mean()
        for half in (courses.t < middle, courses.t > middle)
    )
    return (late - early).dropna(how="all").reset_index()


def _lag_count(parts: Sequence[Tracks], interval: float) -> int:
    """The steps of `interval` that half the tracks of every replicate last through."""
    groups = [tracks for part in parts for tracks in each_replicate(part).values()]
    usual = min(np.median(usable_spans(each)) * each.frame_interval for each in groups)
    return int(np.clip(round(usual / interval, 2), 1, MOST_LAGS))


def _by_replicate(
    parts: Sequence[Tracks], curve: Callable[[Tracks], pd.DataFrame], x: str
) -> pd.DataFrame:
    """One curve for each replicate that can give one. Files of unlike intervals are averaged."""
    unit = list(units_of(parts[0]))
    tables = []
    for part in parts:
        for names, tracks in each_replicate(part).items():
            try:
                tables.append(curve(tracks).assign(**dict(zip(unit, names, strict=True))))
            except InsufficientDataError:
                continue
    if not tables:
        raise InsufficientDataError("No replicate has enough long tracks of moving cells.")
    return pd.concat(tables).groupby([*unit, x], sort=False).mean().reset_index()
