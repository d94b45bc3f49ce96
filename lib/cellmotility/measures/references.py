"""Finding the objects that are immobile once their movie's drift is allowed for.

Drift carries fixed objects along, so the check for immobile objects misses them. They do stay
together, though. So we guess the drift from the quietest tracks, subtract it, and run the check.
The objects that it finds then give a better guess. A cell that is stuck in a gel wobbles too slowly
to pass for jitter, so a track also counts if it stays within a small part of one step of the rest.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from cellmotility.measures import faults
from cellmotility.measures.drift import frame_ranks, mean_path, movie_members
from cellmotility.results import InsufficientDataError
from cellmotility.statistics.steps import norms, single_steps
from cellmotility.tracks.core import Tracks

FEWEST_REFERENCES = 3
"""One object alone is always still beside its own path, and two may be one that was found twice."""
FEWEST_POINTS = 10
"""A shorter track may be quiet by chance."""
QUIETEST = 7
"""How many tracks make the first guess of each frame's step. Most of them must be fixed."""
LONG_STEP = 0.75
"""This quantile of a movie's steps is set by its moving cells, and not by a few false links."""
WOBBLE = 1 / 3
"""Of a long step. To stay so near its centre, a walker must be about four times slower."""
ROUNDS = 2


def immobile_references(tracks: Tracks) -> np.ndarray:
    """Find the objects that only drift, as references for `remove_drift`.

    They are judged in the xy plane, where positions are the most exact.

    Parameters
    ----------
    tracks : Tracks

    Returns
    -------
    ndarray
        The IDs of the immobile objects of every movie.

    Raises
    ------
    InsufficientDataError
        If a movie has fewer than three.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> paths = rng.normal(0, 2, (30, 40, 2)).cumsum(axis=1)
    >>> paths[:5] = rng.normal(0, 0.1, (5, 40, 2))
    >>> drift = np.outer(np.arange(40), [0.5, 0])
    >>> immobile_references(Tracks.from_array(paths + drift, 1)).tolist()
    [0, 1, 2, 3, 4]
    """
    found = np.zeros(len(tracks), bool)
    for name, members in movie_members(tracks).items():
        still = _immobile(tracks[members].in_plane())
        if still.sum() < FEWEST_REFERENCES:
            raise InsufficientDataError(
                f"{name} has fewer than {FEWEST_REFERENCES} immobile objects, so they cannot show "
                "its drift. Name fixed tracks with --reference ID, or leave the drift in."
            )
        found[members[still]] = True
    return tracks.ids[found]


def _immobile(movie: Tracks) -> np.ndarray:
    frames, ranks = frame_ranks(movie)

    def still_beside(path: np.ndarray) -> np.ndarray:
        steady = replace(movie, positions=movie.positions - path[ranks])
        return faults.immobile(steady) | _only_wobbles(steady)

    still = max(map(still_beside, _first_guesses(movie, ranks)), key=np.count_nonzero)
    for _ in range(ROUNDS):
        if still.sum() >= FEWEST_REFERENCES:
            path, _ = mean_path(movie, np.flatnonzero(still), frames, ranks)
            still = still_beside(path)
    return still


def _only_wobbles(movie: Tracks) -> np.ndarray:
    _, steps = single_steps(movie)
    if not len(steps):
        return np.zeros(len(movie), bool)
    variances = pd.DataFrame(movie.positions).groupby(movie.track_index).var().sum(axis=1)
    near = np.sqrt(variances.to_numpy()) <= WOBBLE * np.quantile(norms(steps), LONG_STEP)
    return near & (movie.point_counts >= FEWEST_POINTS)


def _first_guesses(movie: Tracks, ranks: np.ndarray) -> list[np.ndarray]:
    """The summed median step, and two summed mean steps, of the quietest tracks in each frame.

    The median bears a few moving cells among them. In a mean, their jitter does not add up.
    """
    rows, steps = single_steps(movie)
    table = pd.DataFrame(steps)
    frame = ranks[rows + 1]
    owner = movie.track_index[rows]
    long = movie.point_counts[owner] >= FEWEST_POINTS
    shared = table.groupby(frame).median()
    for _ in range(ROUNDS):
        own = table - shared.reindex(frame).to_numpy()
        unrest = own.groupby(owner).transform("var").sum(axis=1)
        place = unrest.where(long).groupby(frame).rank(method="first").to_numpy()
        shared = table[place <= QUIETEST].groupby(frame[place <= QUIETEST]).median()
    guesses = [shared]
    for count in QUIETEST, FEWEST_REFERENCES:
        guesses.append(table[place <= count].groupby(frame[place <= count]).mean())
    return [each.reindex(range(ranks.max() + 1)).fillna(0).cumsum().to_numpy() for each in guesses]
