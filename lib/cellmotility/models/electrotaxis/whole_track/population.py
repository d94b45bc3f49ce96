"""The paper's model for cells that differ from one another, and are measured with error.

The polarity p follows the paper's equation, in the printed convention. Cell i has a speed v_i and a
noise level n_i of its own. Its position x, and the point y at which it is seen, are

    dx = s (v_i / v) × the paper's velocity × dt + drift dt + n_i √(2 jitter) dB,
    y = x + n_i × localisation × a standard normal.

The factor s changes over time, and `pace` describes it. With two standard normals z1 and z2 for
each cell,

    log (v_i / v) = speed_spread × (z1 − speed_skew × (√(1 + z1²) − 1)),
    log n_i = coupling × log (v_i / v) + noise_spread z2.

The jitter comes in bursts: its variance in each step is multiplied by a log-normal factor.

A share of the cells is immobile. They have no speed, and a jitter and a localisation error of
their own.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss

from cellmotility.models.electrotaxis import kernel
from cellmotility.models.electrotaxis.model import NAMES, check_feasible
from cellmotility.models.electrotaxis.protocol import Protocol
from cellmotility.models.electrotaxis.whole_track import pace
from cellmotility.models.electrotaxis.whole_track.dishes import Dish
from cellmotility.parallel import draw_seeds
from cellmotility.tracks.core import Tracks

SIGNED = ("coupling", "drift_x", "drift_y")  # every other parameter is zero or more
SPEED_NODES = 31  # of the quadrature for the mean speed


class Population(NamedTuple):
    """The cells of one dish. With the defaults they are the paper's identical, exact cells.

    Inside the library a field may be an array, with one value for each of many populations.

    Parameters
    ----------
    v, delta_w, D, gamma1, gamma2, gamma3, gamma4 : float
        As for `Parameters`. v is the median speed of the cells that move.
    jitter : float
        The diffusion coefficient of the median cell's position, in µm²/min.
    localisation : float
        The sd of the error in each coordinate of the median cell, in µm.
    bursts : float
        The sd of the log of a factor, with mean 1, that multiplies the jitter of each step.
    speed_spread : float
        The sd of the log of the speed, between cells.
    speed_skew : float
        From 0 to 1. It stretches the slow tail of the speeds, and shortens the fast one.
    pace_spread, pace_time : float
        How far one cell's speed rises and falls, as a share of itself, and the minutes over which
        it does. Near a `pace_spread` of 1 the cell stops and starts.
    coupling : float
        A cell's noise level grows as this power of its speed.
    noise_spread : float
        The sd of the log of the noise level, between cells of one speed.
    immobile_share : float
        The share of the cells that do not crawl.
    immobile_jitter, immobile_localisation, immobile_spread : float
        Their own `jitter`, `localisation` and `noise_spread`.
    drift_x, drift_y : float
        The velocity of the stage or the gel, in µm/min.

    Examples
    --------
    >>> Population(v=1, delta_w=0.5, D=0.01, jitter=1, speed_spread=0.3).immobile_share
    0.0
    """

    v: Any
    delta_w: Any
    D: Any
    gamma1: Any = 0.0
    gamma2: Any = 0.0
    gamma3: Any = 0.0
    gamma4: Any = 0.0
    jitter: Any = 0.0
    localisation: Any = 0.0
    bursts: Any = 0.0
    speed_spread: Any = 0.0
    speed_skew: Any = 0.0
    pace_spread: Any = 0.0
    pace_time: Any = 30.0
    coupling: Any = 0.0
    noise_spread: Any = 0.0
    immobile_share: Any = 0.0
    immobile_jitter: Any = 0.0
    immobile_localisation: Any = 0.0
    immobile_spread: Any = 0.0
    drift_x: Any = 0.0
    drift_y: Any = 0.0


class Cells(NamedTuple):
    """What single cells have of their own."""

    speed: np.ndarray  # µm/min
    jitter: np.ndarray  # µm²/min
    error: np.ndarray  # the variance of the localisation error, in µm²


def check_population(population: Population) -> None:
    """Refuse parameters that have no meaning."""
    for name, values in population._asdict().items():
        if not np.all(np.isfinite(values)):
            raise ValueError(f"{name} must be finite.")
        if name not in SIGNED and np.any(values < 0):
            raise ValueError(f"{name} must not be negative.")
    if not np.all((population.delta_w > 0) & (population.pace_time > 0)):
        raise ValueError("delta_w and pace_time must be above 0.")
    if not np.all((population.immobile_share < 1) & (population.speed_skew <= 1)):
        raise ValueError("immobile_share must be below 1, and speed_skew 1 at most.")


def from_table(table: pd.DataFrame) -> Population:
    """Make a population of arrays from the columns of a table that name its fields."""
    return Population(**{name: table[name].to_numpy() for name in table.filter(Population._fields)})


def mean_cell(samples: pd.DataFrame) -> pd.DataFrame:
    """Give a posterior's samples the mean speed of all cells, for which the mean path is exact."""
    population = as_columns(from_table(samples))
    z1, weights = hermegauss(SPEED_NODES)
    speeds = mobile_cells(population, z1, np.zeros_like(z1)).speed * (1 - population.immobile_share)
    return samples.assign(v=np.average(speeds, axis=1, weights=weights))


def as_columns(population: Population) -> Population:
    """Give every field the shape (population, 1)."""
    fields = np.broadcast_arrays(*population)
    return Population(*np.array(fields, dtype=float).reshape(len(fields), -1, 1))


def mobile_cells(population: Population, z1: np.ndarray, z2: np.ndarray) -> Cells:
    """Make cells that crawl, from their two standard normals."""
    bend = np.hypot(1, z1) - 1
    log_speed = population.speed_spread * (z1 - population.speed_skew * bend)
    level = np.exp(2 * (population.coupling * log_speed + population.noise_spread * z2))
    speed = population.v * np.exp(log_speed)
    return Cells(speed, population.jitter * level, population.localisation**2 * level)


def immobile_cells(population: Population, _: np.ndarray, z2: np.ndarray) -> Cells:
    """Make cells that do not crawl."""
    level = np.exp(2 * population.immobile_spread * z2)
    error = population.immobile_localisation**2 * level
    return Cells(np.zeros_like(level), population.immobile_jitter * level, error)


def unit_speed_rows(population: Population) -> np.ndarray:
    """Return the simulator's rows of parameters. Every term of the velocity scales with v."""
    return np.hstack(as_columns(population._replace(v=1.0))[: len(NAMES)])


def simulate_steps(
    population: Population, dish: Dish, seed: Any, least_rate: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Film a dish again, with the same frames, for each of some populations.

    Return the steps, as (population, point, axis), and which cells are immobile. Runs with one seed
    share every random number, if `least_rate` is above the steps a minute that each needs.
    """
    rng = np.random.default_rng(seed)
    population = as_columns(population)
    count = len(population.v)
    paths = np.empty((count * len(dish), dish.protocol.frames + 1, 2))
    setup = dish.setup._replace(least_rate=least_rate)
    rows = unit_speed_rows(population)
    kernel.trajectories(rows, draw_seeds(count, rng), setup, paths, np.empty_like(paths))
    (pace_rng,) = rng.spawn(1)  # so that a pace leaves the other random numbers as they were
    if population.pace_spread.any():
        spread = np.repeat(population.pace_spread, len(dish))
        memory = np.repeat(population.pace_time, len(dish)) / dish.protocol.frame_interval
        paces = pace.simulate(spread, memory, dish.protocol.frames, pace_rng)
        paths[:, 1:] = np.cumsum(np.diff(paths, axis=1) * paces[..., None], axis=1)
    cell = dish.cell_of_point
    crawled = paths.reshape(count, -1, 2).take(cell * paths.shape[1] + dish.frames, axis=1)

    z1, z2 = rng.standard_normal((2, count, len(dish)))
    is_immobile = rng.random(z1.shape) < population.immobile_share
    kinds = (immobile_cells(population, z1, z2), mobile_cells(population, z1, z2))
    speed, jitter, error = np.where(is_immobile, *kinds).take(cell, axis=2)[..., None]

    seen = speed * crawled + np.sqrt(error) * rng.standard_normal(crawled.shape)
    steps = np.diff(seen, axis=1, prepend=0.0)
    durations = dish.durations[:, None]
    bursts = population.bursts[..., None]
    jitter = jitter * np.exp(bursts * rng.standard_normal(jitter.shape) - bursts**2 / 2)
    steps += np.sqrt(2 * jitter * durations) * rng.standard_normal(crawled.shape)
    steps += np.stack([population.drift_x, population.drift_y], axis=-1) * durations
    steps[:, dish.points.offsets[:-1]] = 0
    return steps, is_immobile


def simulate_population(
    population: Population | pd.DataFrame,
    protocol: Protocol | None = None,
    cells: int = 1,
    *,
    seed: int | np.random.Generator = 0,
) -> Tracks:
    """Simulate the tracks of cells that differ, as a microscope would record them.

    Parameters
    ----------
    population : Population or pandas.DataFrame
        One population, or a table with one per row, such as the samples of a whole-track fit.
    protocol : Protocol, optional
        The field and the frames. The default is five hours without a field, at 5 min a frame.
    cells : int
        The number of cells for each population.
    seed : int or numpy.random.Generator
        The same seed gives the same tracks.

    Returns
    -------
    Tracks
        In µm and minutes. Every track starts at the origin.

    Examples
    --------
    >>> cells = Population(v=1, delta_w=0.5, D=0.01, jitter=1, speed_spread=0.3)
    >>> len(simulate_population(cells, Protocol(frames=12), cells=20))
    20
    """
    protocol = protocol or Protocol()
    if isinstance(population, pd.DataFrame):
        population = from_table(population)
    check_population(population)
    if cells < 1:
        raise ValueError(f"cells must be positive, not {cells}.")
    shape = (protocol.frames + 1, 2)
    dish = Dish.of(Tracks.around(np.zeros((cells, *shape)), protocol.frame_interval), protocol)
    check_feasible(unit_speed_rows(population), dish.setup)
    steps, _ = simulate_steps(population, dish, seed)
    positions = steps.reshape(-1, *shape).cumsum(axis=1)
    name = "simulated cells that differ"
    return Tracks.around(positions, protocol.frame_interval, name=name, simulated=True)
