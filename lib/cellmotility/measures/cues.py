"""The cue that cells may follow: one direction for all of them, or a point that they head for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cellmotility.tracks.core import Tracks

LABEL = "cue"
"""The label that holds each track's `Cue`. Without it, forward is +x."""


@dataclass(frozen=True)
class Cue:
    """A `direction` in degrees from +x towards +y, or else a `point` (x, y) in µm."""

    direction: float = 0
    point: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.direction, *(self.point or ())))):
            raise ValueError("A cue's direction or point must be finite.")

    def __str__(self) -> str:
        if self.point:
            return "at ({:g}, {:g}) µm".format(*self.point)
        return f"at {self.direction:g}° from +x"


def cue_angles(tracks: Tracks, rows: np.ndarray | None = None) -> np.ndarray:
    """The cue's direction in degrees, as seen from some points: by default each track's first.

    A point is judged from where a move starts. From its end, every cell would seem to flee.
    """
    rows = tracks.offsets[:-1] if rows is None else rows
    if LABEL not in tracks.labels:
        return np.zeros(len(rows))
    cues = tracks.labels[LABEL]
    owner = tracks.track_index[rows]
    directions = np.array([cue.direction for cue in cues], float)[owner]
    points = np.reshape([cue.point or (math.nan, math.nan) for cue in cues], (-1, 2))[owner]
    x, y = (points - tracks.positions[rows, :2]).T
    return np.where(np.isnan(x), directions, np.degrees(np.arctan2(y, x)))


def along_cue(tracks: Tracks) -> Tracks:
    """The tracks in the plane, each turned so that its cue lies along +x from where it starts."""
    turn = np.exp(-1j * np.radians(cue_angles(tracks)))[tracks.track_index]
    points = (tracks.positions[:, 0] + 1j * tracks.positions[:, 1]) * turn
    return replace(tracks, positions=np.column_stack([points.real, points.imag]))
