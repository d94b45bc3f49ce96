"""Which tracks an index, a mask or a list of IDs means."""

from typing import Any

import numpy as np
import pandas as pd


def positions_of(which: Any, ids: np.ndarray) -> np.ndarray:
    """The positions, among tracks with these `ids`, that `tracks[which]` selects."""
    everything = np.arange(len(ids))
    if isinstance(which, pd.Series):
        if pd.api.types.infer_dtype(which) == "boolean":
            return everything[_aligned(which, ids)]
        if which.name == "track" and not np.array_equal(ids, everything):
            raise ValueError("tracks[...] takes positions. For IDs, use tracks.select(ids=...).")
    if isinstance(which, str):
        raise ValueError(
            f"tracks[...] takes positions. For an ID, use tracks.select(ids={which!r}), "
            f"and for a label, tracks.labels[{which!r}]."
        )
    return np.atleast_1d(everything[which])


def has_id(wanted: Any, ids: np.ndarray) -> np.ndarray:
    """A mask of the tracks that have one of the `wanted` IDs. 7, 7.0 and "7" are one ID."""
    wanted = as_text(wanted)
    names = as_text(ids)
    unknown = wanted[~wanted.isin(names)]
    if len(unknown):
        raise ValueError(
            f"No track has the ID {unknown[0]!r}. The IDs start with {list(names[:3])}."
        )
    return names.isin(wanted)


def as_text(ids: Any) -> pd.Index:
    """One value or several as text, in which 7.0 is "7"."""
    if isinstance(ids, str) or not np.iterable(ids):
        ids = [ids]
    whole = [int(id) if isinstance(id, float) and id.is_integer() else id for id in ids]
    return pd.Index([str(id) for id in whole], dtype=object)


def _aligned(mask: pd.Series, ids: np.ndarray) -> np.ndarray:
    """A pandas mask in the order of the tracks. Its index holds their IDs or their positions."""
    if mask.isna().any():
        raise ValueError("The mask has missing values. Fill them with True or False.")
    if not mask.index.is_unique:
        raise ValueError("The mask's index repeats a value, but a mask has one row per track.")
    values = mask.to_numpy(bool)
    index = mask.index
    says_ids = index.name == "track"
    by_position = index.get_indexer(pd.RangeIndex(len(ids)))
    fits_positions = not says_ids and len(index) == len(ids) and (by_position >= 0).all()
    if fits_positions and isinstance(index, pd.RangeIndex) and index.step == 1:
        return values  # the default index, as in the table of `track_metrics`

    by_id = as_text(index).get_indexer(as_text(ids))
    # Spare rows are harmless, unless they may be the row numbers of a longer table.
    may_be_row_numbers = index.dtype.kind in "iu" and not says_ids and len(index) != len(ids)
    fits_ids = (by_id >= 0).all() and not may_be_row_numbers
    if fits_ids and fits_positions and not np.array_equal(values[by_id], values[by_position]):
        raise ValueError(
            "The mask's index could hold track IDs or positions, and the two select different "
            'tracks. For IDs, pass mask.rename_axis("track"). For positions, pass '
            "mask.sort_index().to_numpy()."
        )
    if fits_ids:
        return values[by_id]
    if fits_positions:
        return values[by_position]
    raise ValueError(
        f"The mask's index holds neither the IDs nor the positions of these {len(ids):,} tracks. "
        'Give it a row for every track, in an index of IDs that is named "track".'
    )
