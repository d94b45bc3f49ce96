"""From the tracks as they were recorded to those that are analysed: filters, and drift."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from cellmotility.measures.drift import drift_table, subtract_drift
from cellmotility.measures.quality import check_quality
from cellmotility.measures.references import immobile_references
from cellmotility.readers.errors import ReadError
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.filters import Filters, keep_tracks
from cellmotility.tracks.selection import has_id

FLAGS = ("jump", "duplicate", "immobile")
IMMOBILE = "immobile"
"""In the place of IDs, this makes the references whatever objects are found to be immobile."""


class Preparation:
    """The filters of a report, and its way of removing drift. Mistakes are refused at once.

    Parameters
    ----------
    select : dict, optional
        The arguments of `Tracks.select`. Here `drop_flagged` names flags, or is "all".
    remove_drift : bool
        Whether to subtract each movie's drift.
    references : list of str
        The IDs of fixed tracks, or "immobile". With none, the drift is the mean of all tracks.
    """

    def __init__(
        self,
        select: Mapping[str, Any] | None = None,
        remove_drift: bool = False,
        references: Sequence[str] = (),
    ) -> None:
        self.references = [references] if isinstance(references, str) else list(references)
        self.remove_drift = remove_drift
        if self.references and not remove_drift:
            raise ValueError(
                "Reference tracks serve to remove drift: add --remove-drift, or in a notebook set "
                "remove_drift = True."
            )
        if IMMOBILE in self.references and len(self.references) > 1:
            raise ValueError(f"The references are either {IMMOBILE!r} or IDs, and not both.")
        given = dict(select or {})
        known = [each.name for each in fields(Filters)]
        for name in given.keys() - known:
            hint = ", ".join(get_close_matches(name, known) or known)
            raise ValueError(f"No filter is called {name!r}. Did you mean: {hint}?")
        self.flags = _flags(given.pop("drop_flagged", None))
        self.filters = Filters(**given)

    @property
    def erases_taxis(self) -> bool:
        """Whether the drift is taken from the cells themselves."""
        return self.remove_drift and not self.references

    def read(
        self, reader: Callable[..., Tracks], labels: Sequence[str] = (), known: Sequence[str] = ()
    ) -> Tracks:
        """Call `reader(labels=...)`, adding the columns that `where` needs and are not `known`."""
        labels = [labels] if isinstance(labels, str) else list(labels)
        tracks = reader(labels=labels)
        at_hand = {"movie", *tracks.labels, *known}
        lacking = [name for name in self.filters.where or {} if name not in at_hand]
        try:
            return reader(labels=labels + lacking) if lacking else tracks
        except ReadError:
            names = " or ".join(map(repr, lacking))
            raise ValueError(f"{tracks.name} has no column {names} to choose tracks by.") from None

    def apply(self, tracks: Tracks, references: Sequence[str] | None = None) -> Tracks:
        """The tracks to analyse, which may be none. `references` replace those that were given.

        Drift and flags are found within the time window, before any other filter takes away the
        tracks that show them. A region's limits are in the coordinates that were recorded.
        """
        tracks = Filters(time_window=self.filters.time_window).apply(tracks)
        rest = replace(self.filters, time_window=None)
        if not Filters(where=rest.where).apply(tracks).spans.any():
            return rest.apply(tracks)

        keeps = {}
        drift = None
        steady = tracks
        if self.remove_drift:
            fixed: Any = self.references if references is None else references
            if fixed == [IMMOBILE]:
                fixed = immobile_references(tracks)
            drift = drift_table(tracks, fixed)
            steady = subtract_drift(tracks, drift)
            if len(fixed):
                keeps["the references for drift"] = ~has_id(fixed, tracks.ids)
        if self.flags:
            flags = check_quality(steady.in_plane() if rest.ignore_z else steady).flags
            for flag in self.flags:
                keeps[f"tracks flagged “{flag}”"] = np.array([flag not in own for own in flags])

        tracks = rest.apply(keep_tracks(tracks, keeps))
        return tracks if drift is None else subtract_drift(tracks, drift)


def _flags(named: Any) -> list[str]:
    if not named:
        return []
    if named is True:
        return list(FLAGS)
    names = list(named) if isinstance(named, list | tuple) else [named]
    for name in names:
        if name not in (*FLAGS, "all"):
            raise ValueError(f"No flag is called {name!r}. There are: {', '.join(FLAGS)}, all.")
    return [flag for flag in FLAGS if flag in names or "all" in names]
