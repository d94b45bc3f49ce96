"""The statistics of the predictive check, for measured tracks and for replicas of them.

They are the mean and the sd of Y1 to Y4 in the windows of `recordings.design`, and the velocity
autocorrelation. A replica has the very frames of the measured tracks, gaps and all.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.summaries import SUMMARIES, Window, complete, of_paths
from cellmotility.models.electrotaxis.windows import window_groups

LAGS = (1, 2, 4, 8)  # of the velocity autocorrelation, in frames
LEAST_PAIRS = 30  # of steps, for a lag to be checked
AUTOCORRELATION = "C"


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
