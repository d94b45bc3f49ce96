"""The electrotaxis model of Prescott et al. (Eqs. 2, 3 and S1).

A cell has a polarity p that wanders in a ring-shaped well, and a velocity that follows it:

    dp = −D (∇W(p) − γ4 u) dt + σ dB,        W = 4ΔW (|p|⁴/4 − |p|²/2),
    velocity = v (1 + γ2 |u| + γ3 u·p̂) p + v γ1 u.

The field u is in units of 200 mV/mm, v in µm/min and D in 1/min. The rest has no unit.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis import kernel
from cellmotility.parallel import draw_seeds
from cellmotility.results import Result
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import minutes

NAMES = ("v", "delta_w", "D", "gamma1", "gamma2", "gamma3", "gamma4")
MAX_STEPS = 10**7
"""A cell's steps in one simulation. More than this would take minutes, and is refused."""

Convention = Literal["printed", "computed"]
CONVENTIONS = {"printed": (2.0, 0.1**0.5), "computed": (1.0, 0.1)}
"""σ²/D and the initial polarity's sd: as the paper prints them, and as its numbers were made."""


def convention_values(convention: Convention) -> tuple[float, float]:
    if convention not in CONVENTIONS:
        raise ValueError(f"convention must be 'printed' or 'computed', not {convention!r}.")
    return CONVENTIONS[convention]


@dataclass(frozen=True)
class Parameters:
    v: float
    delta_w: float
    D: float
    gamma1: float = 0.0  # velocity bias
    gamma2: float = 0.0  # speed increase
    gamma3: float = 0.0  # speed alignment
    gamma4: float = 0.0  # polarity bias

    def __post_init__(self) -> None:
        as_rows(self)


def as_rows(parameters: Parameters | pd.DataFrame) -> np.ndarray:
    """Rows of all seven parameters, from one set or a table of samples. An absent γ is zero."""
    if isinstance(parameters, Parameters):
        rows = np.array([list(vars(parameters).values())], dtype=float)
    else:
        if missing := set(NAMES[:3]).difference(parameters.columns):
            raise ValueError(f"The samples lack the column {', '.join(sorted(missing))}.")
        rows = np.array(parameters.reindex(columns=NAMES, fill_value=0.0), dtype=float, order="C")
    if not (valid := (rows >= 0) & (rows < np.inf)).all():
        row, column = np.argwhere(~valid)[0]
        raise ValueError(f"{NAMES[column]} must be finite and not negative: {rows[row, column]}.")
    return rows


def as_table(parameters: Parameters) -> pd.DataFrame:
    return pd.DataFrame(as_rows(parameters), columns=NAMES)


@dataclass(frozen=True)
class Field:
    """A piecewise-constant field, off until its first switch: `Field.of({60: (1, 0)})`."""

    switches: tuple[tuple[float, float, float], ...] = ()  # minutes, u_x, u_y

    def __post_init__(self) -> None:
        if not isinstance(self.switches, tuple):
            raise TypeError("Make a field with Field.of({60: (1, 0)}).")

    @classmethod
    def of(cls, switches: Mapping[Any, tuple[float, float]]) -> "Field":
        rows = sorted((minutes(time), float(x), float(y)) for time, (x, y) in switches.items())
        if not np.isfinite(rows).all() or len({row[0] for row in rows}) < len(rows):
            raise ValueError("A field needs one finite vector for each of its switching times.")
        return cls(tuple(rows))

    @property
    def axis(self) -> tuple[float, float]:
        """The direction of the first field that is on, or else +x."""
        x, y = next((switch[1:] for switch in self.switches if any(switch[1:])), (1, 0))
        return x / math.hypot(x, y), y / math.hypot(x, y)

    @property
    def strongest(self) -> float:
        return max((math.hypot(x, y) for _, x, y in self.switches), default=0.0)

    def opposite(self) -> "Field":
        return Field(tuple((time, -x, -y) for time, x, y in self.switches))

    def switch_frames(self, frame_interval: float) -> np.ndarray:
        """When it switches, in frames. A switch that all but meets a frame is on it."""
        return np.round([time / frame_interval for time, _, _ in self.switches], 6)

    def at(self, times: np.ndarray | float) -> np.ndarray:
        table = np.array([(-np.inf, 0, 0), *self.switches])
        return table[np.searchsorted(table[:, 0], times, side="right") - 1, 1:]


@dataclass(frozen=True)
class Protocol:
    """What the cells go through. They start at time 0, or at the field's first switch if earlier.

    They start almost unpolarised, as in the paper, or `settled` in the field-free stationary law.
    """

    field: Field = Field()
    frames: int = 60  # after the one at time 0
    frame_interval: float = 5.0
    settled: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "frame_interval", minutes(self.frame_interval))
        if not isinstance(self.field, Field):
            raise TypeError("A protocol's field is a Field, such as Field.of({60: (1, 0)}).")
        if not (1 <= self.frames <= 10**6 and 0 < self.frame_interval < np.inf):
            raise ValueError("A protocol needs 1 to a million frames, and a positive interval.")

    def setup(self, convention: Convention, refine: float = 1.0) -> kernel.Setup:
        """The kernel's form of this protocol, with time cut at every frame and every switch."""
        noise, initial_sd = convention_values(convention)
        frames = np.arange(self.frames + 1.0)
        switches = self.field.switch_frames(self.frame_interval)
        ends = np.union1d(frames, switches[switches < self.frames])
        lengths = np.diff(ends, prepend=ends[0]) * self.frame_interval
        field = self.field.at(ends * self.frame_interval - lengths / 2)
        return kernel.Setup(
            np.column_stack([lengths, field, np.isin(ends, frames)]),
            np.empty((0, 4)),
            float(self.frame_interval),
            noise,
            -1.0 if self.settled else initial_sd,
            float(refine),
        )


def check_feasible(rows: np.ndarray, *setups: kernel.Setup) -> None:
    stiffest = rows.max(axis=0)
    for setup in setups:
        if setup.initial_sd < 0 and not rows[:, 1].all():
            raise ValueError("Cells cannot start settled at delta_w = 0: it has no stationary law.")
        if not kernel.step_count(stiffest, setup) <= MAX_STEPS:
            raise ValueError(f"D × delta_w is too large: a cell needs over {MAX_STEPS:,} steps.")


@dataclass(frozen=True, eq=False, repr=False)
class Trajectories(Result):
    """Simulated `tracks`, and the `polarity` at each of their points: (cell, frame, axis)."""

    tracks: Tracks
    polarity: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        px, py = self.polarity.reshape(-1, 2).T
        return self.tracks.to_frame().assign(px=px, py=py)

    def describe(self) -> dict[str, str]:
        return self.tracks.describe()


def simulate(
    parameters: Parameters | pd.DataFrame,
    protocol: Protocol | None = None,
    cells: int = 1,
    *,
    seed: int | np.random.Generator = 0,
    convention: Convention = "printed",
    refine: float = 1.0,
) -> Trajectories:
    """`cells` tracks for one set of parameters, or for each row of a posterior's samples.

    The step follows the parameters. `refine` divides it, and so divides the error by its square.
    """
    protocol = protocol or Protocol()
    rows, setup = as_rows(parameters), protocol.setup(convention, refine)
    check_feasible(rows, setup)
    if cells < 1 or not 0 < refine < np.inf:
        raise ValueError(f"cells and refine must be positive, not {cells} and {refine}.")
    positions, polarity = (np.empty((len(rows) * cells, protocol.frames + 1, 2)) for _ in range(2))
    kernel.trajectories(rows, draw_seeds(len(rows), seed), setup, positions, polarity)
    name = "simulated electrotaxis model"
    tracks = Tracks.around(positions, protocol.frame_interval, name=name, simulated=True)
    return Trajectories(tracks, polarity)
