"""Are the tracks a Lévy walk, whose straight flights have lengths with p(l) ∝ l^−μ and μ < 3?

Three things make a plain fit to run lengths give the wrong answer.

1. Noise and coarse-graining break long flights into short runs. So a flight here goes on for as
   long as the track stays in a corridor about its chord, which widens with the flight's length.
2. The end of a track cuts its last flight short, and long flights are cut most often. So that
   flight counts as "at least this long". A track's first flight began unseen, and is not fitted.
3. Cells that each have their own exponential lengths look like a power law when pooled. So each
   length is divided by the geometric mean of the same cell's earlier flights. That keeps a true
   power law's μ, and removes differences between cells.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numba import njit

from cellmotility.results import InsufficientDataError
from cellmotility.statistics.bootstrap import Estimate
from cellmotility.statistics.steps import about_common_motion, links, norms
from cellmotility.statistics.tails import FEWEST_VALUES, Tail, compare_tails
from cellmotility.statistics.verdicts import Verdict, outcome
from cellmotility.tracks.core import Tracks

NARROW_CORRIDOR = 0.03
"""How far a flight may stray from its chord, as a share of the chord's length."""
WIDE_CORRIDOR = 0.1
"""This one also holds flights that wobble, but it makes very persistent walks look heavy-tailed.

So a heavy tail in it can withhold a "no", and never gives a "yes".
"""
NOISE_WIDTHS = 2
"""The corridor's least half-width, in lower quartiles of the change from one step to the next.

Within a flight that change is localisation noise alone, so this is 3 to 4 of its deviations.
"""
CHECKED_POINTS = 32
"""At most this many points of a flight are checked against the corridor, evenly spaced."""
EARLIER_FLIGHTS = 3
"""The flights that set a cell's scale. Dividing by fewer would itself give a heavy tail."""
TAIL_SHARE = 0.05
"""So far out, an exponential falls as steeply as a power law with μ near 5."""
SHAPE_SHARE = 0.1
"""Telling a power law from an exponential takes more flights than measuring the slope does."""
GREATEST_BIAS = 0.2
"""On simulated Lévy walks, μ − 1 comes out up to this share too low. The interval allows for it."""
FINITE_VARIANCE = 3
"""Above this μ the flights have a finite variance, and the walk ends in ordinary diffusion."""


@dataclass(frozen=True, eq=False, repr=False)
class LevyTest(Verdict):
    """A `Verdict` whose estimate is μ. `tail` holds both fits, or None if flights are too few."""

    tail: Tail | None

    @property
    def finding(self) -> str:
        if self.tail is None:
            return f"the tracks hold fewer than {FEWEST_VALUES} long flights that are seen whole"
        if self.verdict == "undecided" and self.estimate.high < FINITE_VARIANCE:
            return f"{super().finding}, but an exponential may fit these flights as well"
        if self.verdict == "undecided" and self.estimate.low > FINITE_VARIANCE:
            return f"{super().finding}, but flights that may wobble a little have a heavy tail"
        return super().finding


def is_levy_walk(tracks: Tracks, bootstraps: int = 1000, seed: int = 0) -> LevyTest:
    """Test whether the lengths of straight flights have a power-law tail with μ < 3.

    The answer holds for the lengths that the tracks can show. It takes some thousands of flights,
    and so some hundreds of tracks, to reach one. The cells' mean velocity is taken out first.

    Parameters
    ----------
    tracks : Tracks
    bootstraps, seed : int
        The number of resamples of whole tracks behind the intervals, and their seed.

    Returns
    -------
    LevyTest
        Its `verdict` is "yes", "no" or "undecided", and its `estimate` is μ.

    Examples
    --------
    >>> from cellmotility.models.processes import levy_walk
    >>> is_levy_walk(levy_walk(exponent=2.2, count=500, frames=100)).verdict
    'yes'
    """
    question = "Is the motion a Lévy walk?"
    quantity = "the exponent μ of the longest flights"
    rule = (
        f"Yes needs the whole interval below {FINITE_VARIANCE}, and a power law that fits clearly "
        f"better than an exponential. No needs the whole interval above {FINITE_VARIANCE}."
    )
    tracks = about_common_motion(tracks)
    tail, heavy = _fit_flights(tracks, NARROW_CORRIDOR, bootstraps, seed)
    if tail is None:
        return LevyTest(question, "undecided", quantity, Estimate(math.nan), rule, None)
    light = tail.exponent.low > FINITE_VARIANCE
    if light:
        _, heavy_with_wobble = _fit_flights(tracks, WIDE_CORRIDOR, bootstraps, seed)
        light = not heavy_with_wobble
    return LevyTest(question, outcome(heavy, light), quantity, tail.exponent, rule, tail)


def _fit_flights(
    tracks: Tracks, corridor: float, bootstraps: int, seed: int
) -> tuple[Tail | None, bool]:
    """The tail of the flights' lengths over their cells' scales, and whether it is heavy."""
    table = flights(tracks, corridor)
    logs = np.log(table.length)
    earlier = logs.groupby(table.owner).cumcount()
    earlier_logs = logs.groupby(table.owner).cumsum() - logs
    table["ratio"] = table.length / np.exp(earlier_logs / earlier.clip(lower=1))
    table = table[earlier >= EARLIER_FLIGHTS]

    def fit(share: float) -> Tail:
        ratios = table.ratio.to_numpy()
        owners = table.owner.to_numpy()
        return compare_tails(ratios, owners, share, bootstraps, seed, table.complete.to_numpy())

    try:
        tail = fit(TAIL_SHARE)
    except InsufficientDataError:
        return None, False
    highest = 1 + (tail.exponent.high - 1) / (1 - GREATEST_BIAS)
    tail = replace(tail, exponent=replace(tail.exponent, high=highest))
    return tail, highest < FINITE_VARIANCE and fit(SHAPE_SHARE).log_ratio.low > 0


def flights(tracks: Tracks, corridor: float = NARROW_CORRIDOR) -> pd.DataFrame:
    """One row per flight: its track's position `owner`, `length` (µm), and if it is `complete`."""
    noises = NOISE_WIDTHS * _typical_changes(tracks)
    ends = np.flatnonzero(_corners(tracks.positions, tracks.offsets, noises, corridor))
    owner = tracks.track_index[ends]
    columns = {
        "owner": owner[1:],
        "length": np.linalg.norm(np.diff(tracks.positions[ends], axis=0), axis=1),
        "complete": ends[1:] != tracks.offsets[owner[1:] + 1] - 1,
    }
    table = pd.DataFrame(columns)
    return table[(np.diff(owner) == 0) & (table.length > 0)]


def _typical_changes(tracks: Tracks) -> np.ndarray:
    """Each track's lower quartile of the change in velocity from link to link, in µm per frame."""
    rows, moves, waits = links(tracks)
    follows = np.diff(rows) == 1
    changes = norms(np.diff(moves / waits[:, None], axis=0)[follows])
    owner = tracks.track_index[rows[1:][follows]]
    counts = np.bincount(owner, minlength=len(tracks))
    quartiles = np.cumsum(counts) - counts + counts // 4
    typical = np.zeros(len(tracks))
    typical[counts > 0] = changes[np.lexsort((changes, owner))][quartiles[counts > 0]]
    return typical


@njit(cache=True, nogil=True)
def _corners(
    positions: np.ndarray, offsets: np.ndarray, noises: np.ndarray, corridor: float
) -> np.ndarray:
    """Which points start or end a flight."""
    corners = np.zeros(len(positions), np.bool_)
    for track in range(len(offsets) - 1):
        start = offsets[track]
        stop = offsets[track + 1]
        corners[start] = corners[stop - 1] = True
        end = start + 2
        while end < stop:
            farthest, distance, chord = _farthest(positions, start, end)
            if distance > max(noises[track], corridor * chord):
                corners[farthest] = True
                start = end = farthest
            end += 1
    return corners


@njit(cache=True, nogil=True)
def _farthest(positions: np.ndarray, start: int, end: int) -> tuple[int, float, float]:
    """The point farthest from the chord between two rows, its distance, and the chord's length."""
    chord = 0.0
    for x in positions.T:
        chord += (x[end] - x[start]) ** 2
    farthest = start
    greatest = 0.0
    for row in range(end - 1, start, -(1 + (end - start) // CHECKED_POINTS)):
        along = square = 0.0
        for x in positions.T:
            along += (x[row] - x[start]) * (x[end] - x[start])
            square += (x[row] - x[start]) ** 2
        nearest = min(max(along / chord, 0.0), 1.0) if chord else 0.0  # as a share of the chord
        square += nearest * (nearest * chord - 2 * along)
        if square > greatest:
            farthest = row
            greatest = square
    return farthest, math.sqrt(greatest), math.sqrt(chord)
