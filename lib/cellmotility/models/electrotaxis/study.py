"""Observed summaries with the protocols behind them, and their joint likelihood (Eq. S7c)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cellmotility.inference.synthetic import SampleMoments, synthetic_log_likelihood
from cellmotility.models.electrotaxis import kernel
from cellmotility.models.electrotaxis.model import (
    Convention,
    Parameters,
    as_rows,
    check_feasible,
    kernel_setup,
)
from cellmotility.models.electrotaxis.protocol import Field, Protocol, Recording
from cellmotility.models.electrotaxis.summaries import SUMMARIES, Window, summarise
from cellmotility.parallel import draw_seeds, map_threads
from cellmotility.results import Result
from cellmotility.tracks.core import Tracks

PAPER_PRIOR = Parameters(v=5, delta_w=5, D=0.5, gamma1=2, gamma2=2, gamma3=2, gamma4=2)
"""The upper bounds of the paper's uniform priors. Every lower bound is zero."""

INTERVAL_DECIMALS = 9  # frame intervals that agree this far differ only by rounding
CELLS_PER_TASK = 2**14  # a few milliseconds of work, which is worth handing to a thread


@dataclass(frozen=True, eq=False)
class Assay:
    """The summaries of cells that went through one protocol. Make one with `Assay.of`.

    Attributes
    ----------
    name : str
        The label of the assay in tables and figures.
    protocol : Protocol
        What the cells went through, up to the end of the last window.
    windows : tuple of Window
        The summaries of all these windows are modelled as one Gaussian.
    summaries : pandas.DataFrame
        One row per cell, as `summarise` gives it, in µm.
    weight : float
        Below 1, it discounts rows that are not independent, as when cells recur in other assays.
    recordings : tuple of Recording
        The dishes that were summarised. The whole-track fit reads these, and not the summaries.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import simulate
    >>> tracks = simulate(Parameters(1, 0.1, 0.05), cells=20).tracks
    >>> Assay.of("control", tracks, Field(), [Window(0, 60)]).summaries.shape
    (20, 4)
    """

    name: str
    protocol: Protocol
    windows: tuple[Window, ...]
    summaries: pd.DataFrame
    weight: float = 1.0
    recordings: tuple[Recording, ...] = ()

    @classmethod
    def of(
        cls,
        name: str,
        tracks: Tracks | Sequence[Tracks],
        field: Field,
        windows: Sequence[Window],
        settled: bool = False,
    ) -> Self:
        """Summarise tracks as an assay.

        Parameters
        ----------
        name : str
            The label of the assay.
        tracks : Tracks or sequence of Tracks
            Their frame 0 is the field's time 0. Each set is one dish. Their summaries are pooled,
            so they must share one frame interval.
        field : Field
            The field that the cells were in.
        windows : sequence of Window
            Every track must have every frame of them. No fit sees a frame before the first window
            or after the last.
        settled : bool
            Whether the cells were already crawling at the start, as for `Protocol`.

        Returns
        -------
        Assay

        Examples
        --------
        >>> corner = Tracks.from_array([[(0, 0), (3, 0), (3, 4)]], frame_interval=5)
        >>> Assay.of("control", corner, Field(), [Window(0, 2)]).protocol.frames
        2
        """
        sets = [tracks] if isinstance(tracks, Tracks) else tracks
        intervals = {round(each.frame_interval, INTERVAL_DECIMALS) for each in sets}
        if len(intervals) != 1:
            raise ValueError(f"The tracks of {name} must share one frame interval.")
        summaries = pd.concat([summarise(each, windows) for each in sets], ignore_index=True)
        if summaries.empty:
            raise ValueError(f"{name} has no tracks.")
        protocol = Protocol(field, windows[-1].last, sets[0].frame_interval, settled)
        dishes = []
        for each in sets:
            inside = (each.frames >= windows[0].first) & (each.frames <= windows[-1].last)
            dishes.append(Recording(each.name, each.only_points(inside), field))
        return cls(name, protocol, tuple(windows), summaries, recordings=tuple(dishes))

    @property
    def observed(self) -> SampleMoments:
        """The summaries' mean and covariance, and their number after the discount."""
        moments = SampleMoments.of(self.summaries.to_numpy())
        return moments._replace(size=moments.size * self.weight)


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """Everything that a fit needs: the data, the form of the noise, and the priors.

    Parameters
    ----------
    assays : tuple of Assay
        The data. One set of parameters must explain them all.
    convention : {"printed", "computed"}
        The noise of the paper's printed equations, or that behind its published numbers.
    prior : Parameters
        The upper bound of each uniform prior. The lower bounds are zero. The default is the
        paper's. Only the synthetic likelihood has such priors.
    prior_width : float, optional
        It multiplies the width of each γ's prior in the whole-track fit.
    settled : bool, optional
        Whether the whole-track fit takes the cells to be crawling already at the start. By default
        it follows the assays' protocols.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import simulate
    >>> tracks = simulate(Parameters(1, 0.1, 0.05), cells=20).tracks
    >>> Study((Assay.of("control", tracks, Field(), [Window(0, 60)]),))
    Study
      control: 20 cells, over 0–300 min
      convention: printed
    """

    assays: tuple[Assay, ...]
    convention: Convention = "printed"
    prior: Parameters = PAPER_PRIOR
    prior_width: float | None = None
    settled: bool | None = None

    @property
    def recordings(self) -> tuple[Recording, ...]:
        """The dishes behind the assays, each once. A name that recurs is given a number."""
        dishes = {id(each): each for assay in self.assays for each in assay.recordings}
        named: dict[str, Recording] = {}
        for number, each in enumerate(dishes.values(), start=1):
            name = f"{each.name} ({number})" if each.name in named else each.name
            named[name] = each._replace(name=name)
        return tuple(named.values())

    def only(self, *names: str) -> Self:
        """Keep some of the assays.

        Parameters
        ----------
        *names : str
            The names of the assays to keep.

        Returns
        -------
        Study

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> len(examples.simulated_study().only("control").assays)
        1
        """
        return replace(self, assays=tuple(each for each in self.assays if each.name in names))

    @property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each assay's summaries."""
        return {
            assay.name: hashlib.sha256(assay.summaries.to_numpy().tobytes()).hexdigest()
            for assay in self.assays
        }

    def to_frame(self) -> pd.DataFrame:
        """Return one row per observed value (µm), with its assay, cell, window and summary.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> list(examples.simulated_study().to_frame().columns)
        ['assay', 'cell', 'window', 'summary', 'value']
        """
        tables = {assay.name: assay.summaries.melt(ignore_index=False) for assay in self.assays}
        return pd.concat(tables, names=["assay", "cell"]).reset_index()

    def describe(self) -> dict[str, str]:
        """Return each assay's number of cells and its windows, as text.

        Returns
        -------
        dict of str

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> examples.simulated_study().describe()["field"]
        '30 cells, over 0–60 min'
        """
        facts = {}
        for assay in self.assays:
            windows = " and ".join(assay.summaries.columns.unique("window"))
            facts[assay.name] = f"{len(assay.summaries)} cells, over {windows}"
        facts["convention"] = self.convention
        return facts


class Likelihood:
    """A study's synthetic likelihood (Eq. S7c), by direct simulation. Call it with parameters.

    Parameters
    ----------
    study : Study
        The data.
    simulations : int
        The number of cells that are simulated for each assay: the n of Eq. S6.
    refine : float
        It divides the simulator's time step, as for `simulate`.
    max_steps : int, optional
        The most time steps in a frame. A limit saves time and loses accuracy where D × ΔW is large.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import simulate
    >>> truth = Parameters(1, 0.1, 0.05)
    >>> tracks = simulate(truth, cells=20).tracks
    >>> likelihood = Likelihood(Study((Assay.of("control", tracks, Field(), [Window(0, 60)]),)))
    >>> likelihood(truth) > likelihood(Parameters(2, 0.1, 0.05))
    array([ True])
    """

    def __init__(
        self,
        study: Study,
        simulations: int = 500,
        refine: float = 1.0,
        max_steps: int | None = None,
    ) -> None:
        if not study.assays or simulations < 1:
            raise ValueError("A likelihood needs at least one assay and one simulation.")
        self.simulations = int(simulations)
        self._observed = [assay.observed for assay in study.assays]
        self._groups = _simulated_together(study.assays)
        self._setups = []
        for group in self._groups:
            windows = [(w.first, w.last, *w.axis) for assay in group for w in assay.windows]
            setup = kernel_setup(group[-1].protocol, study.convention, refine)
            if max_steps is not None:
                setup = setup._replace(most_rate=max_steps / setup.frame_interval)
            self._setups.append(setup._replace(windows=np.array(windows, dtype=float)))

    def __call__(
        self, parameters: Parameters | pd.DataFrame, seed: int | np.random.Generator = 0
    ) -> np.ndarray:
        """Evaluate the log likelihood, from fresh simulations for each set of parameters.

        Parameters
        ----------
        parameters : Parameters or pandas.DataFrame
            One set of parameters, or a table with one set per row.
        seed : int or numpy.random.Generator
            The same seed gives the same values.

        Returns
        -------
        numpy.ndarray
            One value per set. It is −inf where the simulated covariance is singular.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> Likelihood(examples.simulated_study())(Parameters(v=0, delta_w=1, D=0.1))
        array([-inf])
        """
        rows = as_rows(parameters)
        for setup in self._setups:
            check_feasible(rows, setup)
        return self.of_rows(rows, draw_seeds(len(rows), seed))

    def of_rows(self, rows: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """Evaluate the log likelihood on arrays, as the samplers do.

        Parameters
        ----------
        rows : numpy.ndarray
            One row per set: v (µm/min), ΔW, D (1/min) and γ1 to γ4. They are not checked.
        seeds : numpy.ndarray of uint64
            One seed per row, or one for each run of successive rows.

        Returns
        -------
        numpy.ndarray
            One value per row.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> likelihood = Likelihood(examples.simulated_study())
        >>> rows = np.array([[1, 0.1, 0.05, 0, 0, 0, 1]])
        >>> likelihood.of_rows(rows, np.array([7], np.uint64)).shape
        (1,)
        """
        total = np.zeros(len(rows))
        simulated = self.moments(rows, seeds, self.simulations)
        for observed, (means, covariances) in zip(self._observed, simulated, strict=True):
            total += synthetic_log_likelihood(observed, means, covariances)
        return total

    def moments(
        self, rows: np.ndarray, seeds: np.ndarray, cells: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each assay, simulate the summaries' mean and covariance at each row of parameters.

        With fewer seeds than rows, successive rows share a seed, and so their random numbers.

        Parameters
        ----------
        rows : numpy.ndarray
            One row per set: v (µm/min), ΔW, D (1/min) and γ1 to γ4. They are not checked.
        seeds : numpy.ndarray of uint64
            One seed per row, or one for each run of successive rows.
        cells : int
            The number of simulated cells per assay and row.

        Returns
        -------
        list of tuple
            For each assay, the means (µm) and the covariances (µm²), with one of each per row.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> likelihood = Likelihood(examples.simulated_study())
        >>> rows = np.array([[1, 0.1, 0.05, 0, 0, 0, 1]])
        >>> means, covariances = likelihood.moments(rows, np.array([7], np.uint64), 500)[0]
        >>> covariances.shape
        (1, 4, 4)
        """
        rows_per_seed = len(rows) // len(seeds)
        seeds_per_task = max(1, CELLS_PER_TASK // (cells * rows_per_seed))

        def simulate(start: int) -> list[tuple[np.ndarray, np.ndarray]]:
            stop = start + seeds_per_task
            own_rows = rows[start * rows_per_seed : stop * rows_per_seed]
            return [  # each group has seeds of its own, so that groups are independent
                kernel.moments(own_rows, seeds[start:stop] + np.uint64(number), cells, setup)
                for number, setup in enumerate(self._setups)
            ]

        tasks = map_threads(simulate, range(0, len(seeds), seeds_per_task))
        by_assay = []
        for number, group in enumerate(self._groups):
            means = np.concatenate([task[number][0] for task in tasks])
            covariances = np.concatenate([task[number][1] for task in tasks])
            start = 0
            for assay in group:
                own = slice(start, start + len(SUMMARIES) * len(assay.windows))
                by_assay.append((means[:, own].copy(), covariances[:, own, own].copy()))
                start = own.stop
        return by_assay


def _simulated_together(assays: Sequence[Assay]) -> list[list[Assay]]:
    """Group the assays that are successive windows of one protocol: one simulation serves them."""
    groups = [[assays[0]]]
    for assay in assays[1:]:
        previous = groups[-1][-1]
        extended = replace(previous.protocol, frames=assay.protocol.frames)
        if extended == assay.protocol and previous.windows[-1].last <= assay.windows[0].first:
            groups[-1].append(assay)
        else:
            groups.append([assay])
    return groups
