"""Noticing one movie in two files: a copy, or a tracker's XML beside its CSV."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cellmotility.tracks.core import Tracks

SAMPLE_POINTS = 200
"""So many points of each set are looked for in the others."""

SHARED_SHARE = 0.75
"""Two sets are one movie if this share of either's points is in the other."""

CELL_SIZE = 0.5
"""Points are matched within squares of this many µm. Rounding seldom carries one over an edge."""

ROUNDING_SHARE = 0.1
"""Two points are one if they lie within this share of a typical step, since exports round."""


def same_movies(parts: Sequence[Tracks]) -> list[tuple[int, int]]:
    """The positions, earlier and later, of every two sets that hold the same points.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(2, 3, 9, 2)).cumsum(axis=2)
    >>> same_movies([Tracks.from_array(each, 1) for each in (*walks, walks[0, :2].round(3))])
    [(0, 2)]
    """
    if len(parts) < 2:
        return []
    samples = []
    for number, part in enumerate(parts):
        rows = np.arange(0, len(part.frames), 1 + len(part.frames) // SAMPLE_POINTS)
        tolerance = ROUNDING_SHARE * _typical_step(part)
        samples.append(_points(part, rows).assign(part=number, row=rows, tolerance=tolerance))
    sample = pd.concat(samples)

    pairs = set()
    for number, part in enumerate(parts):
        others = sample[sample["part"] != number]
        points = _points(part, slice(None))
        points = points[points["square"].isin(others["square"])]
        matches = others.merge(points, on=["square", "frame"], suffixes=("", "_here"))
        apart = np.hypot(matches["x"] - matches["x_here"], matches["y"] - matches["y_here"])
        shared = matches[apart <= matches["tolerance"]].groupby("part")["row"].nunique()
        for other, count in shared.items():
            if count > SHARED_SHARE * len(samples[other]):
                pairs.add((min(number, other), max(number, other)))
    return sorted(pairs)


def _typical_step(tracks: Tracks) -> float:
    steps = np.diff(tracks.positions[:SAMPLE_POINTS, :2], axis=0)
    steps = steps[np.diff(tracks.track_index[:SAMPLE_POINTS]) == 0]
    return float(np.median(np.linalg.norm(steps, axis=1))) if len(steps) else 0.0


def _points(tracks: Tracks, rows: np.ndarray | slice) -> pd.DataFrame:
    x = tracks.positions[rows, 0]
    y = tracks.positions[rows, 1]
    square = np.rint(x / CELL_SIZE) + 1j * np.rint(y / CELL_SIZE)
    return pd.DataFrame({"square": square, "frame": tracks.frames[rows], "x": x, "y": y})
