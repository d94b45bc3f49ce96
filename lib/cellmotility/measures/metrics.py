"""The measures of each track, most of which other tools give too."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cellmotility.statistics.steps import (
    links,
    norms,
    single_steps,
    track_means,
    turns,
    with_labels,
)
from cellmotility.statistics.tamsd import log_lines, tamsd
from cellmotility.tracks.core import Tracks

ALPHA_LAGS = 10
FEWEST_ALPHA_LAGS = 3
USUAL_ARREST_SPEED = 2.0
"""In µm/min. It comes from work on lymphocytes, which crawl at about five times this speed."""
MOST_ARRESTED = 0.75
"""If more of the steps than this are below it, the usual arrest speed does not suit the cells."""


def track_metrics(
    tracks: Tracks, direction: ArrayLike = 0, arrest_speed: float | None = None
) -> pd.DataFrame:
    """Measure each track: its speed, straightness, turning, arrest, direction and exponent.

    `mean_speed` is the path length over the duration, as in celltrackR. The path crosses a gap in
    a straight line, so gaps lower it. `step_speed` is the mean over steps of one frame, which gaps
    do not bias. docs/your-data.md defines every column.

    Parameters
    ----------
    tracks : Tracks
    direction : float or array of float
        The direction of the cue, in degrees from +x towards +y: one for all tracks, or one each.
    arrest_speed : float, optional
        The speed below which a cell counts as arrested, in µm/min. The default is 2 if at least a
        quarter of the steps are faster. For slower cells there is no default, and no arrest is
        measured.

    Returns
    -------
    DataFrame
        One row per track, in µm, minutes and radians, followed by the tracks' labels. What a track
        cannot give is NaN.

    Examples
    --------
    >>> corner = Tracks.from_array([[(0, 0), (3, 0), (3, 4)]], frame_interval=1)
    >>> track_metrics(corner)[["path_length", "displacement", "step_speed"]]
       path_length  displacement  step_speed
    0          7.0           5.0         3.5
    """
    check_settings(direction, arrest_speed)
    if arrest_speed is None:
        arrest_speed = default_arrest_speed(tracks)
    rows, moves, waits = links(tracks)
    owner = tracks.track_index[rows]
    lengths = norms(moves)
    path = np.bincount(owner, lengths, len(tracks))

    single = waits == 1
    speeds = lengths[single] / tracks.frame_interval
    turn = turns(rows[single], moves[single], lengths[single])

    def mean_over_steps(values: np.ndarray) -> np.ndarray:
        return track_means(values, owner[single], len(tracks))

    net = tracks.net_displacements
    angle = np.radians(direction)
    along = net[:, 0] * np.cos(angle) + net[:, 1] * np.sin(angle)
    across = net[:, 1] * np.cos(angle) - net[:, 0] * np.sin(angle)
    reach = norms(net)
    arrest = math.nan if arrest_speed is None else mean_over_steps(speeds < arrest_speed)
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = {
            "track": tracks.ids,
            "points": tracks.point_counts,
            "missing_frames": tracks.missing_frames,
            "duration": tracks.durations,
            "path_length": path,
            "displacement": reach,
            "mean_speed": path / tracks.durations,
            "step_speed": mean_over_steps(speeds),
            "straightness": reach / path,
            "mean_turn": mean_over_steps(turn),
            "arrest_coefficient": arrest,
            "forward_migration_index": along / path,
            "sideways_migration_index": across / path,
            "directedness": along / reach,
            "alpha": _alphas(tracks) if len(rows) else math.nan,
        }
    return with_labels(pd.DataFrame(columns), tracks, np.arange(len(tracks)))


def check_settings(direction: ArrayLike, arrest_speed: float | None) -> None:
    """Refuse a direction or an arrest speed that `track_metrics` cannot use."""
    if not np.isfinite(direction).all():
        raise ValueError(f"The direction must be a finite number of degrees, not {direction!s}.")
    if arrest_speed is not None and not 0 < arrest_speed < math.inf:
        raise ValueError(f"The arrest speed must be above 0, not {arrest_speed}.")


def default_arrest_speed(tracks: Tracks) -> float | None:
    """The usual arrest speed in µm/min, or None if these cells are too slow for it."""
    _, steps = single_steps(tracks)
    arrested = norms(steps) < USUAL_ARREST_SPEED * tracks.frame_interval
    return USUAL_ARREST_SPEED if arrested.sum() <= MOST_ARRESTED * len(steps) else None


def _alphas(tracks: Tracks) -> np.ndarray:
    """Over the first lags that lie within half the track. Beyond that a TAMSD is mostly chance."""
    msd = tamsd(tracks, ALPHA_LAGS * tracks.frame_interval)
    within_half = 2 * np.arange(1, ALPHA_LAGS + 1) <= tracks.spans[:, None]
    kept = np.where(within_half, msd.per_track, 0)
    slopes, _ = log_lines(msd.lags, kept)
    return np.where(np.sum(kept > 0, axis=1) >= FEWEST_ALPHA_LAGS, slopes, np.nan)
