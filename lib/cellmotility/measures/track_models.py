"""Each track's own values of the two models of Partridge et al."""

import numpy as np
import pandas as pd

from cellmotility.models.run_and_tumble.runs import coarse_grain
from cellmotility.models.superstatistics import Superstatistics
from cellmotility.tracks.core import Tracks


def run_means(tracks: Tracks, radius: float) -> pd.DataFrame:
    """One row per track: its mean `run_length` (µm), `run_time` (min) and `run_turn` (rad)."""
    runs = coarse_grain(tracks, radius)
    quantities = "length", "time", "turn"
    return pd.DataFrame({f"run_{name}": runs.track_means(name) for name in quantities})


def filter_means(tracks: Tracks, filtered: Superstatistics) -> pd.DataFrame:
    """One row per track: its mean `persistence` and `activity` (µm/min) in a fit to `tracks`."""
    means = filtered.steps.groupby("track")[["persistence", "activity"]].mean()
    return means.reindex(tracks.ids).set_axis(np.arange(len(tracks)))
