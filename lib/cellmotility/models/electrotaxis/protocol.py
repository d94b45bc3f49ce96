"""What the cells go through: a field that switches on and off, and the frames that record them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import minutes

X_AXIS = (1.0, 0.0)
MAX_FRAMES = 1_000_000
FRAME_DECIMALS = 6  # a switch that misses a frame only by rounding error falls on that frame


@dataclass(frozen=True)
class Field:
    """An electric field that is constant between switches, and off before the first.

    `Field()` is no field at all. Make any other with `Field.of`.

    Attributes
    ----------
    switches : tuple
        For each switch in order, its time (min) and the new u_x and u_y, in units of 200 mV/mm.

    Examples
    --------
    >>> Field.of({60: (1, 0)})
    Field(switches=((60.0, 1.0, 0.0),))
    """

    switches: tuple[tuple[float, float, float], ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.switches, tuple):
            raise TypeError("Make a field with Field.of({60: (1, 0)}).")

    @classmethod
    def of(cls, switches: Mapping[Any, tuple[float, float]]) -> "Field":
        """Make a field from its switches.

        Parameters
        ----------
        switches : dict
            Each key is a time, in minutes or as text such as "20 s". Its value is the field
            (u_x, u_y) from then on, in units of 200 mV/mm.

        Returns
        -------
        Field

        Examples
        --------
        >>> Field.of({"1 h": (1, 0), "3 h": (-1, 0)}).switches
        ((60.0, 1.0, 0.0), (180.0, -1.0, 0.0))
        """
        rows = sorted((minutes(time), float(x), float(y)) for time, (x, y) in switches.items())
        times = {time for time, _, _ in rows}
        if not np.isfinite(rows).all() or len(times) < len(rows):
            raise ValueError("A field needs one finite vector for each of its switching times.")
        return cls(tuple(rows))

    @property
    def axis(self) -> tuple[float, float]:
        """The unit vector along the first field that is on, or +x if none ever is."""
        for _, x, y in self.switches:
            if x or y:
                return x / math.hypot(x, y), y / math.hypot(x, y)
        return X_AXIS

    @property
    def strongest(self) -> float:
        """The greatest strength that the field reaches, in units of 200 mV/mm."""
        return max((math.hypot(x, y) for _, x, y in self.switches), default=0.0)

    def opposite(self) -> "Field":
        """Reverse every direction.

        Returns
        -------
        Field
            A field with the same times and strengths.

        Examples
        --------
        >>> Field.of({60: (1, 2)}).opposite().switches
        ((60.0, -1.0, -2.0),)
        """
        return Field(tuple((time, -x, -y) for time, x, y in self.switches))

    def switch_frames(self, frame_interval: float) -> np.ndarray:
        """Give the times of the switches in frames.

        Parameters
        ----------
        frame_interval : float
            The time between frames, in minutes.

        Returns
        -------
        numpy.ndarray
            One number per switch. It has a fraction if the switch falls between two frames.

        Examples
        --------
        >>> Field.of({60: (1, 0), 62: (0, 0)}).switch_frames(5)
        array([12. , 12.4])
        """
        return np.round([time / frame_interval for time, _, _ in self.switches], FRAME_DECIMALS)

    def at(self, times: np.ndarray | float) -> np.ndarray:
        """Look up the field at some times.

        Parameters
        ----------
        times : float or numpy.ndarray
            In minutes. At the very time of a switch, the new field holds.

        Returns
        -------
        numpy.ndarray
            (u_x, u_y) for each time, in units of 200 mV/mm.

        Examples
        --------
        >>> Field.of({60: (1, 0)}).at(90)
        array([1., 0.])
        """
        table = np.array([(-np.inf, 0, 0), *self.switches])
        latest = np.searchsorted(table[:, 0], times, side="right") - 1
        return table[latest, 1:]


@dataclass(frozen=True)
class Protocol:
    """An experiment to simulate. Cells start at time 0, or at the field's first switch if earlier.

    Parameters
    ----------
    field : Field
        By default there is none.
    frames : int
        The number of frames after the one at time 0.
    frame_interval : float or str
        The time between frames, in minutes or as text such as "20 s".
    settled : bool
        If true, the polarity starts in its stationary distribution without a field. Otherwise the
        cells start almost unpolarised, as in the paper.

    Examples
    --------
    >>> Protocol(Field.of({10: (1, 0)}), frames=40, frame_interval="30 s").frame_interval
    0.5
    """

    field: Field = Field()
    frames: int = 60
    frame_interval: float = 5.0
    settled: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "frame_interval", minutes(self.frame_interval))  # it is frozen
        if not isinstance(self.field, Field):
            raise TypeError("A protocol's field is a Field, such as Field.of({60: (1, 0)}).")
        if not (1 <= self.frames <= MAX_FRAMES and 0 < self.frame_interval < np.inf):
            raise ValueError("A protocol needs 1 to a million frames, and a positive interval.")


class Recording(NamedTuple):
    """The tracks of one film, and the field that the cells were in.

    Parameters
    ----------
    name : str
        The label of the recording in tables and figures.
    tracks : Tracks
        Their frame 0 is the field's time 0. Only x and y are used.
    field : Field
        `Field()` marks a control.

    Examples
    --------
    >>> tracks = Tracks.from_array([[(0, 0), (3, 0), (3, 4)]], frame_interval=5)
    >>> Recording("dish", tracks, Field.of({0: (1, 0)})).protocol(settled=True).frames
    2
    """

    name: str
    tracks: Tracks
    field: Field

    def protocol(self, settled: bool) -> Protocol:
        """Return the `Protocol` that simulates this recording, up to its last frame.

        Parameters
        ----------
        settled : bool
            Whether the cells were already crawling at the start.

        Returns
        -------
        Protocol

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> examples.simulated_recording().protocol(settled=True).frames
        12
        """
        frames = int(self.tracks.frames.max())
        return Protocol(self.field, frames, self.tracks.frame_interval, settled)
