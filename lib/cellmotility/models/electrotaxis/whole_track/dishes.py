"""A recording in the form that the filter and the simulator share: who was seen when, and where."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cellmotility.models.electrotaxis.kernel import DURATION, ENDS_FRAME, FIELD_X, FIELD_Y, Setup
from cellmotility.models.electrotaxis.model import kernel_setup
from cellmotility.models.electrotaxis.protocol import Protocol, Recording
from cellmotility.models.electrotaxis.whole_track.kernel import Points
from cellmotility.results import InsufficientDataError
from cellmotility.tracks.core import Tracks

LEAST_CELLS = 10  # with a step, in the whole experiment
REFINE = 2  # single steps show the simulator's error sooner than the paper's summaries do
LEAD_IN = 30  # segments: the filter follows the field for this long before a track begins
FINEST_ERROR = 0.01
"""The filter takes no point to be surer than this share of a typical step.

Otherwise a track that stays on one pixel would have an infinite likelihood.
"""


@dataclass(frozen=True, eq=False)
class Dish:
    """The tracks of one dish, and the protocol that they went through."""

    points: Points
    frames: np.ndarray  # of each point
    protocol: Protocol
    setup: Setup  # the protocol, as the simulator takes it
    least_error: float  # a variance, in µm²

    @classmethod
    def of(cls, tracks: Tracks, protocol: Protocol) -> Self:
        """Lay out tracks whose frame 0 is the protocol's time 0."""
        setup = kernel_setup(protocol, "printed", REFINE)
        segments = setup.segments
        reached = np.flatnonzero(segments[:, ENDS_FRAME])[tracks.frames] + 1
        firsts = tracks.offsets[:-1]
        steps = np.diff(tracks.positions[:, :2], axis=0, prepend=0.0)
        steps[firsts] = 0

        # Settled cells stay as they are until a field comes on.
        is_on = segments[:, [FIELD_X, FIELD_Y]].any(axis=1)
        onset = np.argmax(np.append(is_on, True)) if protocol.settled else 0
        lead_in = np.minimum(reached[firsts], np.maximum(reached[firsts] - LEAD_IN, onset))
        stretches = np.ascontiguousarray(segments[:, [DURATION, FIELD_X, FIELD_Y]])
        points = Points(steps, reached, np.array(tracks.offsets, np.int64), lead_in, stretches)
        least_error = FINEST_ERROR**2 * np.mean(steps**2)
        return cls(points, np.array(tracks.frames), protocol, setup, least_error)

    def __len__(self) -> int:
        return len(self.points.lead_in)

    @property
    def cell_of_point(self) -> np.ndarray:
        """The number of each point's track."""
        return np.repeat(np.arange(len(self)), np.diff(self.points.offsets))

    @property
    def durations(self) -> np.ndarray:
        """The minutes from the point before to each point, which are zero at a track's first."""
        gaps = np.diff(self.frames, prepend=0)
        gaps[self.points.offsets[:-1]] = 0
        return gaps * self.protocol.frame_interval

    def with_steps(self, steps: np.ndarray) -> Self:
        """Put other displacements at the same points."""
        return replace(self, points=self.points._replace(steps=steps))

    def take(self, cells: np.ndarray) -> Self:
        """Keep some of the tracks. A track may be named many times."""
        old = self.points
        counts = np.diff(old.offsets)[cells]
        offsets = np.append(0, np.cumsum(counts))
        rows = np.arange(offsets[-1]) + np.repeat(old.offsets[cells] - offsets[:-1], counts)
        points = Points(
            old.steps[rows], old.reached[rows], offsets, old.lead_in[cells], old.segments
        )
        return replace(self, points=points, frames=self.frames[rows])


def usable(recording: Recording) -> Recording:
    """Keep the x and y of the points from frame 0 on, in the tracks that have two of them."""
    tracks = recording.tracks.in_plane()
    counts = np.bincount(tracks.track_index[tracks.frames >= 0], minlength=len(tracks))
    if not (counts > 1).any():
        raise InsufficientDataError(f"{recording.name}: no track has a step.")
    tracks = tracks[counts > 1]
    return recording._replace(tracks=tracks.only_points(tracks.frames >= 0))


def dishes_of(recordings: Sequence[Recording], settled: bool) -> list[Dish]:
    """Make one dish of each recording."""
    dishes = [Dish.of(each.tracks, each.protocol(settled)) for each in map(usable, recordings)]
    if sum(map(len, dishes)) < LEAST_CELLS:
        raise InsufficientDataError(f"The fit needs {LEAST_CELLS} tracks with a step.")
    for recording, dish in zip(recordings, dishes, strict=True):
        if not dish.least_error:
            raise InsufficientDataError(f"{recording.name}: no cell moves.")
    return dishes
