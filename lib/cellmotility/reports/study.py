"""A study as `compare` analyses it: the sheet's files, filtered and, if possible, on one clock."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.measures import cues
from cellmotility.measures.cues import Cue, cue_angles
from cellmotility.measures.metrics import track_metrics
from cellmotility.measures.preparation import IMMOBILE, Preparation
from cellmotility.measures.quality import Quality, check_quality
from cellmotility.measures.replicates import FACTOR, Measured, measure_replicates
from cellmotility.measures.unequal_intervals import measure_unequal
from cellmotility.readers.errors import located
from cellmotility.reports import choices
from cellmotility.reports.samples import Sample, pool
from cellmotility.reports.sheet_columns import same_column
from cellmotility.results import InsufficientDataError
from cellmotility.tracks.core import Tracks

MOST_THINNING = 2
"""Thinning to more than twice the longest interval loses more than interpolating the measures."""


class Study:
    """The rows of a sample sheet, as `preparation` leaves them.

    Attributes
    ----------
    rows : list of Sample
        The files that have tracks left. `emptied` holds the others.
    parts : list of Tracks
        All the tracks, with their labels. That is one set if the files can be thinned to a common
        interval, and otherwise one for each run of rows that share their interval.
    factor : str or None
        The sheet's column that is the second factor.
    has_cue : bool
        Whether the sheet or the options name a cue.
    """

    def __init__(
        self,
        samples: list[Sample],
        preparation: Preparation,
        factor: str | None = None,
        cue: Cue | None = None,
        seed: int = 0,
    ) -> None:
        self.seed = seed
        self.factor = factor and _factor_column(samples, factor)
        self.has_cue = cue is not None or any(sample.cue for sample in samples)
        lacking = [sample.name for sample in samples if not (sample.cue or cue)]
        if self.has_cue and lacking:
            raise ValueError(
                f"Some files have a cue, but {lacking[0]} has none. A control needs one too: the "
                "direction that its cue would have had. Fill in its row, or give --direction."
            )
        references = _references_by_file(samples, preparation.references)
        prepared = [self._prepared(each, preparation, references[each.name]) for each in samples]
        prepared = [replace(sample, cue=sample.cue or cue or Cue()) for sample in prepared]
        self.rows = [sample for sample in prepared if sample.tracks.spans.any()]
        self.emptied = [sample for sample in prepared if not sample.tracks.spans.any()]
        self.groups: dict[str, list[Tracks]] = {}
        for sample in prepared:
            self.groups.setdefault(self.group_of(sample), []).append(sample.tracks)

        conditions = {sample.condition for sample in self.rows}
        if len(conditions) < 2:
            lost = next(each for each in self.emptied if each.condition not in conditions)
            files = [each.tracks for each in self.emptied if each.condition == lost.condition]
            raise choices.nothing_left(f"“{lost.condition}”", files)
        try:
            self.parts = [self._pooled(self.rows)]
        except InsufficientDataError:
            runs = groupby(self.rows, lambda sample: sample.tracks.frame_interval)
            self.parts = [self._pooled(list(files)) for _, files in runs]

    @property
    def interval(self) -> float:
        """The frame interval, in minutes, for which the measures hold."""
        return max(part.frame_interval for part in self.parts)

    def measure(
        self, measures: Sequence[str], arrest_speed: float | None = None, sample: bool = True
    ) -> Measured:
        """Measure every cell and replicate, as `measure_replicates` does."""
        if len(self.parts) > 1:
            return measure_unequal(self.parts, measures, arrest_speed)
        return measure_replicates(self.parts[0], measures, arrest_speed, self.seed, sample)

    def group_of(self, sample: Sample) -> str:
        """A file's condition, and its level of any second factor."""
        return group_name(sample.condition, sample.cells[self.factor] if self.factor else "")

    @cached_property
    def checks(self) -> list[Quality]:
        """The quality checks of each file, as it is after the filters."""
        return [check_quality(sample.tracks, self.seed) for sample in self.rows]

    def whole_tracks(self, arrest_speed: float | None) -> pd.DataFrame:
        """One row per track: its labels, its measures as a whole, and its flags."""
        tables = []
        for part in self.parts:
            metrics = track_metrics(part, cue_angles(part), arrest_speed).loc[:, "points":"alpha"]
            labels = pd.DataFrame(part.labels).assign(frame_interval=part.frame_interval)
            tables.append(labels.astype({cues.LABEL: str}).join(metrics))
        flags = np.concatenate([checks.flags for checks in self.checks])
        return pd.concat(tables, ignore_index=True).assign(flags=flags)

    def _prepared(self, sample: Sample, preparation: Preparation, references: list[str]) -> Sample:
        tracks = sample.tracks
        asked = {name: sample.cell(name) for name in preparation.filters.where or {}}
        labels = {
            name: np.full(len(tracks), cell, object)
            for name, cell in asked.items()
            if cell is not None
        }
        tracks = replace(tracks, labels=tracks.labels | labels)
        with located(sample.name):
            return replace(sample, tracks=preparation.apply(tracks, references))

    def _pooled(self, samples: list[Sample]) -> Tracks:
        labels: dict[str, list[Any]] = {cues.LABEL: [sample.cue for sample in samples]}
        if self.factor:
            labels = {FACTOR: [sample.cells[self.factor] for sample in samples]} | labels
        return pool(samples, labels, MOST_THINNING)


def group_name(condition: str, level: str = "") -> str:
    """The name of a condition at one level of the second factor, if there is one."""
    return f"{level}, {condition}" if level else condition


def _factor_column(samples: list[Sample], factor: str) -> str:
    columns = [name for name in samples[0].cells if name not in ("file", "condition", "replicate")]
    column = next((name for name in columns if same_column(name, factor)), None)
    if column is None:
        raise ValueError(
            f"The second factor is a further column of the sheet, and {factor!r} is none. "
            f"There are: {', '.join(columns) or 'no further columns'}."
        )
    return column


def _references_by_file(samples: list[Sample], references: list[str]) -> dict[str, list[str]]:
    """Each file's own IDs, from a list of FILE:ID."""
    if references in ([], [IMMOBILE]):
        return {sample.name: references for sample in samples}
    found: dict[str, list[str]] = {sample.name: [] for sample in samples}
    for reference in references:
        file = next((name for name in found if reference.startswith(f"{name}:")), None)
        if file is None:
            raise ValueError(
                f"A reference is {IMMOBILE!r}, or FILE:ID with the file as the sheet names it. "
                f"{reference!r} is neither."
            )
        found[file].append(reference.removeprefix(f"{file}:"))
    for file, own in found.items():
        if not own:
            raise ValueError(f"No reference is a track of {file}, so its drift is unknown.")
    return found
