"""The electrotaxis model of Prescott et al. (Eqs. 2, 3 and S1).

A cell has a polarity p that wanders in a ring-shaped well, and a velocity that follows it:

    dp = −D (∇W(p) − γ4 u) dt + σ dB,        W = 4ΔW (|p|⁴/4 − |p|²/2),
    velocity = v (1 + γ2 |u| + γ3 u·p̂) p + v γ1 u.

The field u is in units of 200 mV/mm, v in µm/min and D in 1/min. The rest has no unit.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis import kernel
from cellmotility.models.electrotaxis.protocol import Protocol
from cellmotility.parallel import draw_seeds
from cellmotility.results import Result
from cellmotility.tracks.core import Tracks

SHARED_NAMES = ("v", "delta_w", "D")
NAMES = (*SHARED_NAMES, "gamma1", "gamma2", "gamma3", "gamma4")

MECHANISMS = {
    "1": "velocity bias",
    "2": "speed increase",
    "3": "speed alignment",
    "4": "polarity bias",
}
"""The four ways in which a field may act, by the digit of their γ."""

MODELS = (
    "none",
    *("g" + "".join(digits) for size in (1, 2, 3, 4) for digits in combinations(MECHANISMS, size)),
)
"""The 16 models. Each is named for those of its γ that are not zero, as in "g4" and "g134"."""

MAX_STEPS = 10**7
"""The most time steps that one simulated cell may take. More would take minutes."""

Convention = Literal["printed", "computed"]


class Noise(NamedTuple):
    """What a convention decides, for each component of the polarity."""

    variance_over_D: float  # σ² / D
    initial_sd: float


CONVENTIONS = {"printed": Noise(2.0, 0.1**0.5), "computed": Noise(1.0, 0.1)}
"""The noise as the paper's equations print it, and as its published numbers were computed."""


def noise_of(convention: Convention) -> Noise:
    if convention not in CONVENTIONS:
        raise ValueError(f"convention must be 'printed' or 'computed', not {convention!r}.")
    return CONVENTIONS[convention]


@dataclass(frozen=True)
class Parameters:
    """The model's parameters. None may be negative, and each γ is zero unless it is given.

    Parameters
    ----------
    v : float
        The speed of a cell whose polarity has length 1, in µm/min.
    delta_w : float
        ΔW, the height of the barrier that keeps a cell polarised.
    D : float
        The rate at which the polarity changes, in 1/min.
    gamma1 : float
        Velocity bias: the field drags the cell, whatever its polarity.
    gamma2 : float
        Speed increase: the field makes the cell faster in every direction.
    gamma3 : float
        Speed alignment: the cell is faster along the field, and slower against it.
    gamma4 : float
        Polarity bias: the field turns the cell.

    Examples
    --------
    >>> Parameters(v=1, delta_w=0.1, D=0.05, gamma4=1).gamma1
    0.0
    """

    v: float
    delta_w: float
    D: float
    gamma1: float = 0.0
    gamma2: float = 0.0
    gamma3: float = 0.0
    gamma4: float = 0.0

    def __post_init__(self) -> None:
        as_rows(self)  # it refuses negative and infinite values


def gamma_names(model: str) -> list[str]:
    """List the γ that a model has."""
    if model not in (*MODELS, "control"):
        raise ValueError(f"model must be 'control' or one of {', '.join(MODELS)}; not {model!r}.")
    return [f"gamma{digit}" for digit in MECHANISMS if digit in model]


def parameter_names(model: str) -> list[str]:
    """List all the parameters that a model has."""
    return [*SHARED_NAMES, *gamma_names(model)]


def as_rows(parameters: Parameters | pd.DataFrame) -> np.ndarray:
    """Make rows of all seven parameters from one set, or from a table. An absent γ is zero."""
    if isinstance(parameters, Parameters):
        rows = np.array([[getattr(parameters, name) for name in NAMES]], dtype=float)
    else:
        missing = set(SHARED_NAMES) - set(parameters.columns)
        if missing:
            raise ValueError(f"The samples lack the column {', '.join(sorted(missing))}.")
        rows = np.array(parameters.reindex(columns=NAMES, fill_value=0.0), dtype=float, order="C")
    valid = np.isfinite(rows) & (rows >= 0)
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        raise ValueError(f"{NAMES[column]} must be finite and not negative: {rows[row, column]}.")
    return rows


def as_table(parameters: Parameters) -> pd.DataFrame:
    return pd.DataFrame(as_rows(parameters), columns=NAMES)


def kernel_setup(protocol: Protocol, convention: Convention, refine: float = 1.0) -> kernel.Setup:
    """Put a protocol in the kernel's form, with time cut at every frame and every switch."""
    noise = noise_of(convention)
    interval = protocol.frame_interval
    frames = np.arange(protocol.frames + 1.0)
    switches = protocol.field.switch_frames(interval)
    ends = np.union1d(frames, switches[switches < protocol.frames])
    durations = np.diff(ends, prepend=ends[0]) * interval
    field = protocol.field.at(ends * interval - durations / 2)
    return kernel.Setup(
        segments=np.column_stack([durations, field, np.isin(ends, frames)]),
        windows=np.empty((0, 4)),
        frame_interval=float(interval),
        variance_over_D=noise.variance_over_D,
        initial_sd=kernel.SETTLED if protocol.settled else noise.initial_sd,
        refine=float(refine),
    )


def check_feasible(rows: np.ndarray, setup: kernel.Setup) -> None:
    """Refuse parameters that cannot be simulated, or that would take too long."""
    delta_w = rows[:, NAMES.index("delta_w")]
    if setup.initial_sd == kernel.SETTLED and not delta_w.all():
        raise ValueError(
            "Cells cannot start settled at delta_w = 0, which has no stationary distribution."
        )
    if not kernel.step_count(rows.max(axis=0), setup) <= MAX_STEPS:  # NaN is refused too
        raise ValueError(f"D × delta_w is too large: a cell needs over {MAX_STEPS:,} steps.")


@dataclass(frozen=True, eq=False, repr=False)
class Trajectories(Result):
    """Simulated cells, as `simulate` returns them.

    Attributes
    ----------
    tracks : Tracks
        The positions, in µm. Every track starts at the origin.
    polarity : numpy.ndarray
        The polarity at each point, with the shape (cell, frame, axis).

    Examples
    --------
    >>> simulate(Parameters(1, 2, 0.5), Protocol(frames=3), cells=5).polarity.shape
    (5, 4, 2)
    """

    tracks: Tracks
    polarity: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """Return the tracks' table, with the polarity in the columns `px` and `py`.

        Returns
        -------
        pandas.DataFrame
            One row per point, in µm and minutes.

        Examples
        --------
        >>> cells = simulate(Parameters(1, 2, 0.5), Protocol(frames=3))
        >>> list(cells.to_frame().columns[-2:])
        ['px', 'py']
        """
        px, py = self.polarity.reshape(-1, 2).T
        return self.tracks.to_frame().assign(px=px, py=py)

    def describe(self) -> dict[str, str]:
        """Return the tracks' own description.

        Returns
        -------
        dict of str

        Examples
        --------
        >>> cells = simulate(Parameters(1, 2, 0.5), Protocol(frames=3))
        >>> cells.describe() == cells.tracks.describe()
        True
        """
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
    """Simulate cells by Eqs. 3 and S1.

    Parameters
    ----------
    parameters : Parameters or pandas.DataFrame
        One set of parameters, or a table with one set per row, such as a posterior's samples.
    protocol : Protocol, optional
        The field and the frames. The default is five hours without a field, at 5 min a frame.
    cells : int
        The number of cells for each set of parameters.
    seed : int or numpy.random.Generator
        The same seed gives the same tracks.
    convention : {"printed", "computed"}
        The noise of the paper's printed equations, or that behind its published numbers.
    refine : float
        The time step is chosen to suit the parameters. `refine` divides it, and so divides the
        error by its square.

    Returns
    -------
    Trajectories
        The `tracks`, in µm and minutes, and the `polarity` along them.

    Examples
    --------
    >>> cell = Parameters(v=1, delta_w=2, D=0.5)
    >>> len(simulate(cell, Protocol(frames=12), cells=20).tracks)
    20
    """
    protocol = protocol or Protocol()
    rows = as_rows(parameters)
    setup = kernel_setup(protocol, convention, refine)
    check_feasible(rows, setup)
    if cells < 1 or not 0 < refine < np.inf:
        raise ValueError(f"cells and refine must be positive, not {cells} and {refine}.")
    shape = (len(rows) * cells, protocol.frames + 1, 2)
    positions = np.empty(shape)
    polarity = np.empty(shape)
    kernel.trajectories(rows, draw_seeds(len(rows), seed), setup, positions, polarity)
    name = "simulated electrotaxis model"
    tracks = Tracks.around(positions, protocol.frame_interval, name=name, simulated=True)
    return Trajectories(tracks, polarity)
