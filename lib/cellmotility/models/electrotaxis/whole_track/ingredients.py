"""Which ingredients the tracks ask for, judged on cells that the fit has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.whole_track.coordinates import (
    DRIFTS,
    IMMOBILE,
    PACE,
    SKEW,
    Space,
)
from cellmotility.models.electrotaxis.whole_track.dishes import Dish, dishes_of
from cellmotility.models.electrotaxis.whole_track.likelihood import Filter
from cellmotility.models.electrotaxis.whole_track.search import Summary, climb
from cellmotility.results import InsufficientDataError

FOLDS = 2
# With no noise, only a restless polarity and short steps keep the filter on a measured track.
FIRST_GUESS = {"rate": 0.0, "depth": 0.1}
STEPS_WITHOUT_NOISE = 4
DISHES = "dishes that differ"
INGREDIENTS = {  # in the order in which they are added, with their coordinates
    "the paper's model": (),
    "jitter": ("noise",),
    "localisation error": ("error_share",),
    "cells that differ": ("speed_spread", "coupling", "noise_spread"),
    DISHES: DRIFTS,
    "bursts of jitter": ("bursts",),
    "immobile cells": IMMOBILE,
    "skewed speeds": SKEW,
    "a changing pace": PACE,
}


def held_out_scores(recordings: Sequence[Recording], settled: bool = True) -> pd.DataFrame:
    """Add the model's ingredients one at a time, and score each model on held-out cells.

    The filter is fitted to every other cell of each dish, with all four γ, and scores the rest.
    Then the halves change places.

    Parameters
    ----------
    recordings : sequence of Recording
        The dishes, such as `study.recordings`.
    settled : bool
        Whether the cells were already crawling at the start, as for `Protocol`.

    Returns
    -------
    pandas.DataFrame
        For each `ingredient`, the held-out `log_likelihood` once it is added, its `gain` over the
        row before, and the `standard_error` of that gain between cells.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> held_out_scores([examples.simulated_recording()]).ingredient[1]
    'jitter'
    """
    dishes = dishes_of(recordings, settled)
    if min(map(len, dishes)) < FOLDS:
        raise InsufficientDataError(f"Every dish needs {FOLDS} tracks, to hold one out.")
    by_cell = pd.concat(_scores(dishes, fold) for fold in range(FOLDS))
    gains = by_cell.diff(axis=1)
    columns = {
        "log_likelihood": by_cell.sum(),
        "gain": gains.sum(min_count=1),
        "standard_error": gains.std() * np.sqrt(len(gains)),
    }
    return pd.DataFrame(columns).rename_axis("ingredient").reset_index()


def _scores(dishes: Sequence[Dish], fold: int) -> pd.DataFrame:
    """Return the log likelihood of each cell of one fold, under each model of the other cells."""
    seen = [dish.take(np.flatnonzero(np.arange(len(dish)) % FOLDS != fold)) for dish in dishes]
    unseen = [dish.take(np.arange(fold, len(dish), FOLDS)) for dish in dishes]
    full = Space.of(dishes)
    missing = [name for names in INGREDIENTS.values() for name in names]
    dishes_differ = False
    found: dict[str, np.ndarray | float] = dict(FIRST_GUESS)
    scores = {}
    for ingredient, names in INGREDIENTS.items():
        missing = [name for name in missing if name not in names]
        dishes_differ |= ingredient == DISHES
        space = replace(full.without(missing), dishes_differ=dishes_differ)
        start = space.column("mean")
        for name in found.keys() & set(space.names):  # each search starts where the last ended
            start[space.labels == name] = found[name]
        summary = climb(Summary(space, start, 1 if names else STEPS_WITHOUT_NOISE), seen)
        found = {"error_share": 0.0}
        if names:  # the paper's model ends too far from the others to be a good start
            found |= {name: summary.point[space.labels == name] for name in space.names}
        scores[ingredient] = np.concatenate(
            [
                Filter(dish, summary.steps).log_likelihoods(summary.population(number))[:, 0]
                for number, dish in enumerate(unseen)
            ]
        )
    return pd.DataFrame(scores)
