"""The motion that all tracks share: their mean velocity, and whether it differs from zero."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ncfdtr, stdtrit

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import FEWEST_TRACKS, LEVEL, UPPER_TAIL, Estimate
from cellmotility.statistics.steps import mean_velocity
from cellmotility.statistics.verdicts import Verdict, exceeds
from cellmotility.tracks.core import AXES, Tracks

SLIGHT_BIAS = 0.25
"""In standard deviations of the net displacement. With less, under 60% of cells go the same way."""
LONGEST_MEAN = 100
"""In the same unit. Tracks that agree more closely than this count as agreeing this closely."""
SECTORS = 18
"""Of the rose, so that each is 20° wide."""


@dataclass(frozen=True, eq=False, repr=False)
class CommonMotion(Result):
    """The tracks' mean velocity, and the test of a common direction.

    Attributes
    ----------
    velocity : tuple of Estimate
        On each axis, in µm/min. `vector` holds the values alone.
    directed : Verdict
        Its estimate is the mean net displacement, in standard deviations between cells.
    p : float
        Hotelling's p value for a mean net displacement of zero.
    share : float
        The part of the squared net displacements that the mean velocity accounts for.
    headings : ndarray
        The direction of each net displacement, in radians from +x towards +y.
    """

    velocity: tuple[Estimate, ...]
    directed: Verdict
    p: float
    share: float
    headings: np.ndarray

    @property
    def vector(self) -> np.ndarray:
        return np.array([each.value for each in self.velocity])

    def to_frame(self) -> pd.DataFrame:
        """How many tracks head into each sector of 20°."""
        width = 360 // SECTORS
        sector = np.round(np.degrees(self.headings) / width).astype(int) % SECTORS
        counts = np.bincount(sector, minlength=SECTORS)
        return pd.DataFrame({"degrees": width * np.arange(SECTORS), "tracks": counts})

    def describe(self) -> dict[str, str]:
        pairs = zip(AXES, self.velocity, strict=False)
        facts = {f"mean velocity along {axis} (µm/min)": str(each) for axis, each in pairs}
        return facts | {self.directed.question: self.directed.verdict}


def common_motion(tracks: Tracks) -> CommonMotion:
    """Find the mean velocity, Σ net displacement / Σ duration, and test it against zero.

    The test is Hotelling's T² on the net displacements. Each track is one observation, since a
    persistent cell's steps are not independent.

    Parameters
    ----------
    tracks : Tracks

    Returns
    -------
    CommonMotion

    Examples
    --------
    >>> steps = np.random.default_rng(0).normal([0.5, 0], size=(40, 15, 2))
    >>> motion = common_motion(Tracks.from_array(steps.cumsum(axis=1), frame_interval=1))
    >>> print(f"{motion.velocity[0]:.1f}", motion.directed.verdict)
    0.4 (95%: 0.3 to 0.5) yes
    """
    moved = tracks.spans > 0
    if not moved.any():
        raise InsufficientDataError("No track has two points, so there are no displacements.")
    net = tracks.net_displacements[moved]
    durations = tracks.durations[moved]
    count = len(net)
    velocity = mean_velocity(tracks)
    shared = np.outer(durations, velocity)
    reach = np.full(tracks.dims, np.nan)
    if count >= FEWEST_TRACKS:
        errors = (net - shared).std(axis=0, ddof=1) * math.sqrt(count) / durations.sum()
        reach = stdtrit(count - 1, UPPER_TAIL) * errors
    bias, p = _hotelling(net)
    directed = exceeds(
        "Do the cells share a direction?",
        "their mean displacement, in standard deviations between cells,",
        bias,
        null=0,
        margin=SLIGHT_BIAS,
    )
    x, y = net[net[:, :2].any(axis=1), :2].T
    return CommonMotion(
        velocity=tuple(map(Estimate, velocity, velocity - reach, velocity + reach)),
        directed=directed,
        p=p,
        share=min(float(np.sum(shared**2) / (np.sum(net**2) or 1)), 1),
        headings=np.arctan2(y, x),
    )


def _hotelling(net: np.ndarray) -> tuple[Estimate, float]:
    """The length of the mean in units of the covariance, with its interval, and the p value."""
    count = len(net)
    if count < FEWEST_TRACKS:
        return Estimate(math.nan), math.nan
    # Regressing 1 on the displacements gives T² even where an axis never moves.
    weights, _, rank, _ = np.linalg.lstsq(net, np.ones(count))
    if not rank:
        return Estimate(0, 0, 0), 1.0
    unexplained = max(np.mean((1 - net @ weights) ** 2), 1 / (1 + LONGEST_MEAN**2))
    squared_length = max(1 / unexplained - 1, 0)
    statistic = squared_length * (count - rank) / rank
    length = math.sqrt(squared_length)
    # The interval holds every true length under which this statistic would be unsurprising.
    lengths = np.linspace(0, 2 * length + 4 / math.sqrt(count), 400)
    chances = 1 - ncfdtr(rank, count - rank, count * lengths**2 + 1e-12, statistic)
    low, high = np.interp([(1 - LEVEL) / 2, UPPER_TAIL], chances, lengths).tolist()
    found = Estimate(length, low, max(high, length))
    return found, float(fdtrc(rank, count - rank, statistic))
