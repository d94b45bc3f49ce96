"""`cellmotility compare`: whether conditions differ, with the replicate as the unit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import cellmotility as cm
from cellmotility import paths
from cellmotility.measures.preparation import Preparation
from cellmotility.measures.replicates import (
    FACTOR,
    MARGINS,
    MEASURES,
    OF_DIRECTION,
    OF_TRACKS,
    OF_WALK,
    UNIT,
    Measured,
    check_measures,
)
from cellmotility.readers.folders import name_of_files
from cellmotility.reports.comparison import answers, appendix, descriptions
from cellmotility.reports.comparison.names import Names
from cellmotility.reports.examples import STUDY_FACTOR, example_samples
from cellmotility.reports.report import Report
from cellmotility.reports.samples import read_samples
from cellmotility.reports.sheet_columns import cue_from
from cellmotility.reports.study import Study
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time


class ComparisonReport(Report):
    """Do my conditions differ? Each section is a method, and `finish` writes the page.

    Parameters
    ----------
    samples : path, optional
        A table of file, condition and replicate. With none, the report is on the HL-60 study, whose
        second factor is the cell line.
    control : str, optional
        The condition that the others are set against. By default it is the sheet's first.
    paired : bool
        Whether replicates of one name are the same mouse, donor or day.
    factor : str, optional
        A column of the sheet that is a second factor. Its first level is its control.
    all_pairs : bool
        Whether to compare every two conditions.
    measures : list of str
        The measures to test. With none, all are tested.
    frame_interval, frame_step, pixel_size, columns
        As for `read_tracks`, for the rows of the sheet that give none.
    select : dict, optional
        The filters of `Tracks.select`. `drop_flagged` names flags, or is "all".
    remove_drift, references
        Whether to subtract each movie's drift, and "immobile" or the FILE:ID of fixed tracks.
    direction, towards : optional
        The cue, for the rows that give none: degrees from +x towards +y, or a point (x, y) in µm.
        With no cue, direction is not tested.
    arrest_speed : float, optional
        The speed below which a cell counts as arrested, in µm/min, as for `track_metrics`.
    use_all_tracks : bool
        Whether to choose the models' settings on every track, however many there are.
    seed : int
        The seed of all simulation and subsets.

    Attributes
    ----------
    cells : pandas.DataFrame
        One row per track: its measures as a whole, and then those that are compared.
    replicates : pandas.DataFrame
        One row per replicate.
    results : dict
        The result of each analysis that has run, by name.

    Examples
    --------
    >>> report = ComparisonReport("examples/t_cells.csv", direction=180)  # doctest: +SKIP
    >>> report.differences()  # doctest: +SKIP
    >>> ComparisonReport.sections()[:3]
    ['differences', 'superplots', 'spreading']
    """

    COMMAND = "compare"
    TITLE = "Do my conditions differ?"
    TABLES = ("samples", "tracks", "replicates", "comparison")
    SLOWEST = ("superplots",)

    # The sections, in running order.
    differences = answers.differences
    superplots = answers.superplots
    spreading = descriptions.spreading
    directions = descriptions.directions
    time_course = descriptions.time_course
    quality = appendix.quality
    models = appendix.models
    samples = appendix.samples

    def __init__(
        self,
        samples: str | Path | None = None,
        *,
        control: str | None = None,
        paired: bool = False,
        factor: str | None = None,
        all_pairs: bool = False,
        measures: Sequence[str] = (),
        frame_interval: Time | None = None,
        frame_step: int | None = None,
        pixel_size: float | str | None = None,
        columns: Mapping[str, Any] | None = None,
        select: Mapping[str, Any] | None = None,
        remove_drift: bool = False,
        references: Sequence[str] = (),
        direction: float | None = None,
        towards: Sequence[float] | str | None = None,
        arrest_speed: float | None = None,
        use_all_tracks: bool = False,
        seed: int = 0,
    ) -> None:
        inputs = paths.locate_all(samples or [])
        super().__init__(inputs)
        self.paired = paired
        self.all_pairs = all_pairs
        self.named_measures = list(measures)
        self.measures = check_measures(measures)
        self.arrest_speed = arrest_speed
        self.use_all_tracks = use_all_tracks
        self.seed = seed
        self.preparation = Preparation(select, remove_drift, references)
        cue = cue_from(direction, towards)

        if inputs:
            reading = frame_interval, pixel_size, columns, frame_step
            rows = read_samples(inputs[0], *reading, self.preparation, factor)
        else:
            rows = example_samples()
            factor = factor or STUDY_FACTOR
        self.study = Study(rows, self.preparation, factor, cue, seed)
        conditions = list(dict.fromkeys(row.condition for row in self.study.rows))
        self.control = conditions[0] if control is None else control
        if self.control not in conditions:
            known = ", ".join(conditions)
            raise ValueError(f"No condition is called {control!r}. There are: {known}.")

        parts = self.study.parts
        name = name_of_files([row.file for row in self.study.rows])
        simulated = any(part.simulated for part in parts)
        checksum = " ".join(part.checksum for part in parts)
        self.use(replace(parts[0], name=name, simulated=simulated), checksum)
        self._chosen = self.study.groups

    @property
    def tracks(self) -> Tracks:
        """All the tracks at one frame interval, labelled with their row of the sheet."""
        if len(self.study.parts) > 1:
            raise cm.InsufficientDataError(
                "The files have no common frame interval. Their tracks are in report.study.parts."
            )
        return self.study.parts[0]

    # Several sections rest on these, and a reader may run the sections in any order.

    def prepare(self) -> None:
        super().prepare()
        _ = self.measured, self.study.checks

    @cached_property
    def measured(self) -> Measured:
        """The measures of each cell and replicate. Those that are quick are taken in any case."""
        measures = check_measures([*self.measures, *OF_TRACKS, *OF_WALK])
        return self.study.measure(measures, self.arrest_speed, not self.use_all_tracks)

    @property
    def knows_direction(self) -> bool:
        """Whether there is a cue, and motion along it has not been taken for drift."""
        return self.study.has_cue and not self.preparation.erases_taxis

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The reason why each of the chosen measures is not tested, if it is not."""
        reasons = dict.fromkeys(MEASURES, "These tracks do not determine it.")
        if self.measured.arrest_speed is None:
            reasons["arrest_coefficient"] = appendix.TOO_SLOW
        reasons = {
            name: why for name, why in reasons.items() if name not in self.measured.replicates
        }
        reasons |= self.measured.left_out
        if not self.knows_direction:
            why = appendix.TAXIS_ERASED if self.study.has_cue else appendix.NO_CUE
            reasons |= dict.fromkeys(OF_DIRECTION, why)
        return {name: reasons[name] for name in self.measures if name in reasons}

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """The table of `compare_conditions`."""
        tested = [name for name in self.measures if name not in self.left_out]
        if not tested:
            reasons = " ".join(dict.fromkeys(self.left_out.values()))
            raise cm.InsufficientDataError(
                f"{', '.join(self.measures)} cannot be tested. {reasons}"
            )
        table = self.measured.replicates.filter([*UNIT, *tested])
        factor = FACTOR if self.study.factor else None
        design = self.control, self.paired, MARGINS, factor, self.all_pairs
        return cm.compare_conditions(table, *design)

    @cached_property
    def names(self) -> Names:
        """What the figures call the groups and replicates."""
        return Names(self.measured.replicates, self.control)

    @property
    def replicates(self) -> pd.DataFrame:
        """One row per replicate, with each measure that was taken."""
        return self.with_factor_name(self.measured.replicates)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One row per track. A measure's form for comparing has `compared_` before its name."""
        compared = self.measured.cells.filter(list(MEASURES))
        whole = self.study.whole_tracks(self.measured.arrest_speed)
        table = whole.join(self.measured.whole).join(compared.add_prefix("compared_"))
        return self.with_factor_name(table)

    def with_factor_name(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table in which the second factor has the sheet's name for it, unless that is taken."""
        if not self.study.factor or self.study.factor in table:
            return table
        return table.rename(columns={FACTOR: self.study.factor})
