"""Replicas of measured tracks, and the statistics by which the predictive check compares them.

Those are the mean and the sd of Y1 to Y4 in the windows of `recordings.design`, and the velocity
autocorrelation. A replica has the very frames of the measured tracks, gaps and all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.recordings import pool
from cellmotility.models.electrotaxis.summaries import SUMMARIES, Window, complete, of_paths
from cellmotility.models.electrotaxis.whole_track.dishes import Dish, usable
from cellmotility.models.electrotaxis.whole_track.fitting import draws_for
from cellmotility.models.electrotaxis.whole_track.population import from_table, simulate_steps
from cellmotility.models.electrotaxis.windows import window_groups
from cellmotility.parallel import map_threads
from cellmotility.tracks.core import Tracks

LAGS = (1, 2, 4, 8)  # of the velocity autocorrelation, in frames
LEAST_PAIRS = 30  # of steps, for a lag to be checked
AUTOCORRELATION = "C"
BATCH_FRAMES = 200_000  # replicas × cells × frames that are simulated at once


def replicate(recording: Recording, posterior: Posterior, copies: int, seed: int = 0) -> Tracks:
    """Film a dish again in simulation, several times, with the same frames and gaps.

    Parameters
    ----------
    recording : Recording
        If the fit had a dish of this name, the replicas have that dish's own speed, noise and
        drift. Otherwise they are of the average dish.
    posterior : Posterior
        A whole-track fit. Each copy is simulated from one of its samples.
    copies : int
        The number of copies of the dish.
    seed : int
        The same seed gives the same tracks.

    Returns
    -------
    Tracks
        The copies, one after another. Every track starts at the origin.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> len(replicate(examples.simulated_recording(), examples.simulated_posterior(), copies=2))
    60
    """
    recording = usable(recording)
    tracks = recording.tracks
    draws = draws_for(posterior, recording.name).sample(copies, replace=True, random_state=seed)
    dish = Dish.of(tracks, recording.protocol(posterior.settings["settled"]))
    steps, _ = simulate_steps(from_table(draws), dish, seed)
    walked = steps.cumsum(axis=1)
    positions = walked - walked[:, tracks.offsets[tracks.track_index]]
    films = [replace(tracks, positions=each, simulated=True) for each in positions]
    return Tracks.join(films, name=f"simulated replicas of {recording.name}")


def observed_and_replicated(
    recordings: Sequence[Recording], posterior: Posterior, replicas: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return a table of the `observed` statistics, and the replicas' as (replica, row)."""
    settled = posterior.settings["settled"]
    rows = np.random.default_rng(seed).integers(len(posterior.samples), size=replicas)
    tables = []
    replicated = []
    for number, (pooled, members) in enumerate(pool([usable(each) for each in recordings])):
        statistics = Statistics(pooled, settled)
        dishes = [Dish.of(each.tracks, each.protocol(settled)) for each in members]
        steps = np.vstack([dish.points.steps for dish in dishes])
        tables.append(statistics.labels.assign(observed=statistics(steps[None])[0]))

        draws = [draws_for(posterior, each.name).iloc[rows] for each in members]
        size = max(1, BATCH_FRAMES // sum(len(dish) * dish.protocol.frames for dish in dishes))
        batches = [slice(first, first + size) for first in range(0, replicas, size)]
        work = partial(_replicated, statistics, dishes, draws, (seed, number))
        replicated.append(np.vstack(map_threads(work, batches)))
    return pd.concat(tables, ignore_index=True), np.hstack(replicated)


def _replicated(
    statistics: "Statistics",
    dishes: Sequence[Dish],
    draws: Sequence[pd.DataFrame],
    seed: tuple[int, int],
    batch: slice,
) -> np.ndarray:
    rng = np.random.default_rng([*seed, batch.start])
    films = [
        simulate_steps(from_table(own[batch]), dish, rng)[0]
        for dish, own in zip(dishes, draws, strict=True)
    ]
    return statistics(np.hstack(films))


class Statistics:
    """The statistics of one recording, which may be several dishes pooled."""

    def __init__(self, recording: Recording, settled: bool) -> None:
        name, tracks, _ = recording
        interval = tracks.frame_interval
        groups, _ = window_groups(recording, settled)
        self._windows = [[(each, _rows(recording, each)) for each in group] for group in groups]
        self._singles = tracks.pairs(1)[1]
        ends_a_single = np.isin(np.arange(len(tracks.frames)), self._singles)
        self._pairs = []
        labels = []
        for group in groups:
            span = f"{group[0].first * interval:g}–{group[-1].last * interval:g} min"
            labels += [(name, span, each, kind) for kind in ("mean", "sd") for each in SUMMARIES]
        for lag in LAGS:
            earlier, later = tracks.pairs(lag)
            both = ends_a_single[earlier] & ends_a_single[later]
            if both.sum() >= LEAST_PAIRS:
                self._pairs.append((earlier[both], later[both]))
                labels.append((name, f"lag {lag * interval:g} min", AUTOCORRELATION, "mean"))
        self.labels = pd.DataFrame(labels, columns=["assay", "window", "summary", "statistic"])

    def __call__(self, steps: np.ndarray) -> np.ndarray:
        """Reduce steps, as (replica, point, axis), to a column for each row of `labels`."""
        return np.column_stack(list(self._columns(steps)))

    def _columns(self, steps: np.ndarray) -> Iterator[np.ndarray]:
        positions = steps.cumsum(axis=1)
        for group in self._windows:
            parts = [of_paths(positions.take(rows, 1), window.axis) for window, rows in group]
            pooled = np.concatenate(parts, axis=-1)  # (summary, replica, track)
            yield from pooled.mean(axis=-1)
            yield from pooled.std(axis=-1, ddof=1)
        mean_square = _mean_dot(steps, self._singles, self._singles)
        for earlier, later in self._pairs:
            yield _mean_dot(steps, earlier, later) / mean_square


def _mean_dot(steps: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("rpa,rpa->r", steps.take(first, 1), steps.take(second, 1)) / len(first)


def _rows(recording: Recording, window: Window) -> np.ndarray:
    """Return the rows of a window's points, as (track, frame), for the tracks that have all."""
    tracks = recording.tracks
    is_whole = complete(tracks, window)[tracks.track_index]
    inside = (tracks.frames >= window.first) & (tracks.frames <= window.last)
    return np.flatnonzero(is_whole & inside).reshape(-1, window.last - window.first + 1)
