"""Measures that can be compared between conditions whose tracks differ in length and in gaps.

A track of two points is perfectly straight, and any walk looks less straight the longer it is
followed. So every measure that depends on a track's length is taken over pieces of one span.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from cellmotility.measures.cues import cue_angles
from cellmotility.measures.metrics import track_metrics
from cellmotility.statistics.lags import usable_spans
from cellmotility.tracks.core import Tracks

SPAN_QUANTILE = 0.25
"""So that three quarters of the tracks of even the shortest replicate give a piece."""
OVER_PIECES = ["straightness", "forward_migration_index", "directedness", "alpha"]


def common_span(replicates: list[Tracks]) -> int:
    """The frames in a piece, which most tracks of every replicate can fill."""
    spans = [np.quantile(usable_spans(each), SPAN_QUANTILE, method="lower") for each in replicates]
    return int(min(spans))


def cut_into_pieces(tracks: Tracks, span: int) -> tuple[Tracks, np.ndarray]:
    """Successive pieces of exactly `span` frames, and the position of the track of each.

    A piece whose first or last frame falls in a gap is left out, as is the rest of each track.
    """
    first, last = tracks.pairs(span)
    owner = tracks.track_index[first]
    on_grid = (tracks.frames[first] - tracks.frames[tracks.offsets[owner]]) % span == 0
    first = first[on_grid]
    owner = owner[on_grid]
    counts = last[on_grid] - first + 1
    offsets = np.r_[0, counts.cumsum()]
    rows = np.repeat(first - offsets[:-1], counts) + np.arange(offsets[-1])
    pieces = replace(
        tracks,
        positions=tracks.positions[rows],
        frames=tracks.frames[rows],
        offsets=offsets,
        ids=np.arange(len(owner)),
        labels={name: values[owner] for name, values in tracks.labels.items()},
        movies=tracks.movies[owner],
    )
    return pieces, owner


def comparable_metrics(
    tracks: Tracks, span: int, arrest_speed: float | None = None
) -> pd.DataFrame:
    """One row per track, with measures that neither its length nor its gaps bias.

    Speed, turning and arrest come from all its steps of one frame. The rest are means over its
    pieces of `span` frames, whose path lengths come from their steps of one frame too.
    """
    whole = track_metrics(tracks, arrest_speed=arrest_speed)
    pieces, owner = cut_into_pieces(tracks, span)
    each = track_metrics(pieces, cue_angles(pieces))
    stretch = each.step_speed / each.mean_speed  # how much a gap shortens the recorded path
    for name in "straightness", "forward_migration_index":
        each[name] /= stretch
    if span == 1:  # a single step is always straight
        each["straightness"] = np.nan
    if arrest_speed is None:  # no part of a study may take a default of its own
        whole["arrest_coefficient"] = np.nan
    over_steps = whole[["step_speed", "mean_turn", "arrest_coefficient"]]
    table = over_steps.join(each[OVER_PIECES].groupby(owner).mean())
    return table.rename(columns={"step_speed": "mean_speed"})
