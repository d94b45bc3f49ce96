"""Which ingredients the tracks ask for, judged on cells that the fit has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.whole_track.coordinates import DRIFTS, IMMOBILE, Space
from cellmotility.models.electrotaxis.whole_track.dishes import Dish, dishes_of
from cellmotility.models.electrotaxis.whole_track.likelihood import Filter
from cellmotility.models.electrotaxis.whole_track.search import Summary, climb
from cellmotility.results import InsufficientDataError

FOLDS = 2
DISHES = "dishes that differ"
INGREDIENTS = {  # in the order in which they are added, with their coordinates
    "the paper's model": (),
    "jitter": ("noise",),
    "localisation error": ("error_share",),
    "cells that differ": ("speed_spread", "coupling", "noise_spread"),
    DISHES: DRIFTS,
    "bursts of jitter": ("bursts",),
    "immobile cells": IMMOBILE,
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
    full = Space.of(dishes)
    missing = [name for names in INGREDIENTS.values() for name in names]
    dishes_differ = False
    scores = {}
    for ingredient, names in INGREDIENTS.items():
        missing = [name for name in missing if name not in names]
        dishes_differ |= ingredient == DISHES
        space = replace(full.without(missing), dishes_differ=dishes_differ)
        scores[ingredient] = np.concatenate([_score(space, dishes, fold) for fold in range(FOLDS)])

    by_cell = pd.DataFrame(scores)
    gains = by_cell.diff(axis=1)
    columns = {
        "log_likelihood": by_cell.sum(),
        "gain": gains.sum(min_count=1),
        "standard_error": gains.std() * np.sqrt(len(gains)),
    }
    return pd.DataFrame(columns).rename_axis("ingredient").reset_index()


def _score(space: Space, dishes: Sequence[Dish], fold: int) -> np.ndarray:
    """Return the log likelihood of each cell of one fold, after fitting the others."""
    is_held = [np.arange(len(dish)) % FOLDS == fold for dish in dishes]
    seen = [dish.take(np.flatnonzero(~held)) for dish, held in zip(dishes, is_held, strict=True)]
    summary = climb(Summary(space, space.column("mean"), steps=1), seen)
    scores = []
    for number, dish in enumerate(dishes):
        unseen = Filter(dish.take(np.flatnonzero(is_held[number])), summary.steps)
        scores.append(unseen.log_likelihoods(summary.population(number))[:, 0])
    return np.concatenate(scores)
