"""`cellmotility compare`: whether conditions differ, with the replicate as the unit."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import cellmotility as cm
from cellmotility import paths
from cellmotility.measures.replicates import (
    MARGINS,
    MEASURES,
    OF_TRACKS,
    OF_WALK,
    UNIT,
    Measured,
    check_measures,
    measure_replicates,
)
from cellmotility.reports import findings
from cellmotility.reports.examples import example_samples
from cellmotility.reports.report import Report, section
from cellmotility.reports.samples import check_design, overview, pool, read_samples
from cellmotility.tracks.units import Time

PAGE_INCHES = 9
MOST_MEASURES_SHOWN = 5
"""More columns than this do not fit on the page."""


class ComparisonReport(Report):
    """Do my conditions differ? Each section is a method, and `finish` writes the page.

    Parameters
    ----------
    samples : path, optional
        A table of file, condition and replicate. With none, the report compares measured corneal
        cells with and without a field.
    control : str, optional
        The condition that the others are set against. By default it is the sheet's first.
    paired : bool
        Whether replicates of one name are the same mouse, donor or day.
    measures : list of str
        The measures to test. With none, all are tested.
    frame_interval, frame_step, pixel_size, columns
        As for `read_tracks`, for the rows of the sheet that give none.
    direction : float
        The direction of the cue, in degrees from +x towards +y.
    arrest_speed : float, optional
        The speed below which a cell counts as arrested, in µm/min, as for `track_metrics`.
    seed : int
        The seed of all simulation and subsets.

    Attributes
    ----------
    tracks : Tracks
        All the tracks at one frame interval, labelled with their file, condition and replicate.
    cells : pandas.DataFrame
        One row per track: its measures as a whole, and then those that are compared.
    results : dict
        The result of each analysis that has run, by name.

    Examples
    --------
    >>> report = ComparisonReport("examples/corneal.csv")  # doctest: +SKIP
    >>> report.differences()  # doctest: +SKIP
    >>> ComparisonReport.sections()
    ['samples', 'models', 'differences', 'superplots', 'methods']
    """

    COMMAND = "compare"
    TITLE = "Do my conditions differ?"
    TABLES = ("samples", "tracks", "replicates", "comparison")

    def __init__(
        self,
        samples: str | Path | None = None,
        *,
        control: str | None = None,
        paired: bool = False,
        measures: Sequence[str] = (),
        frame_interval: Time | None = None,
        frame_step: int | None = None,
        pixel_size: float | str | None = None,
        columns: Mapping[str, Any] | None = None,
        direction: float = 0,
        arrest_speed: float | None = None,
        seed: int = 0,
    ) -> None:
        inputs = paths.locate_all(samples or [])
        super().__init__(inputs)
        self.control = control
        self.paired = paired
        self.measures = check_measures(measures)
        self.cue_direction = direction
        self.arrest_speed = arrest_speed
        self.seed = seed

        if inputs:
            self.rows = read_samples(inputs[0], frame_interval, pixel_size, columns, frame_step)
        else:
            self.rows = example_samples()
        check_design(self.rows, control, paired)
        self.tracks = self.use(pool(self.rows))
        self._metrics = cm.track_metrics(self.tracks, direction, arrest_speed).loc[
            :, "points":"alpha"
        ]

    @cached_property
    def measured(self) -> Measured:
        """The measures that are compared, in each cell and each replicate."""
        settings = self.cue_direction, self.arrest_speed, self.seed
        return measure_replicates(self.tracks, self.measures, *settings)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One row per track. A measure's form for comparing has `compared_` before its name."""
        compared = self.measured.cells.drop(columns=UNIT)
        whole = self._metrics.assign(
            mean_turn=compared.pop("mean_turn"),
            arrest_coefficient=compared.pop("arrest_coefficient"),
        )
        compared = compared.rename(columns={name: f"compared_{name}" for name in OF_TRACKS})
        return pd.DataFrame(self.tracks.labels).join([whole, compared])

    @cached_property
    def sheet(self) -> pd.DataFrame:
        """One row per file: what was read, and the alarms of its quality checks."""
        return overview(self.rows, self.seed)

    @section("The samples")
    def samples(self) -> None:
        """Show what was read from each file."""
        self.explain(
            "Check each file's frame interval, in minutes: every speed rests on it. To see what "
            "lies behind a quality alarm, run `cellmotility report` on that file."
        )
        self.table(self.sheet, "samples", "What was read.", self.sheet.drop(columns="notes"))
        by_notes = self.sheet.groupby("notes")
        self.facts({", ".join(rows.file): notes for notes, rows in by_notes if notes})
        self.method(
            f"There were {len(self.tracks):,} tracks in {self.tracks.dims}D, analysed at a frame "
            f"interval of {self.tracks.frame_interval:.4g} min. Speed was the mean over steps of "
            "one frame. Straightness and turning angle were defined as in celltrackR (Wortel et "
            f"al. 2021), and forward as {self.cue_direction:g}° from +x. Drift was not removed.",
            findings.CELLTRACKR,
        )

    @section("The measures")
    def models(self) -> None:
        """Measure every replicate, and say with which settings."""
        self.explain(
            "A short track looks straighter than a long one, and a gap shortens a path. So speed, "
            "turning and arrest come from steps of one frame, and the other measures from pieces "
            "of one length. Every replicate is fitted with the same settings."
        )
        measured = self.measured
        pieces = f"pieces of {measured.span:.4g} min"
        covered = measured.cells.directedness.notna().mean()
        self.say(
            f"Tracks were cut into {pieces}, and {covered:.0%} of the tracks give one or more."
        )
        self.method(f"Measures that depend on a track's length were taken over {pieces}.")
        if "arrest_coefficient" in self.measures:
            self.say(findings.arrest(measured.arrest_speed))
            self.method(findings.arrest(measured.arrest_speed))
        used = "all the pieces that have no gap"
        if measured.sampled < 1:
            used = f"a random {measured.sampled:.0%} of the gapless pieces (seed {self.seed})"

        if OF_WALK.keys() & self.measures:
            lags = f"up to {measured.max_lag:.4g} min"
            self.facts({"persistent walk": f"one fit per replicate, to lags of {lags}"})
            self.method(
                "A persistent walk (Pedersen et al. 2016), with jitter and localisation noise, was "
                f"fitted to each replicate's velocity autocorrelation, {lags}.",
                findings.PEDERSEN,
            )
        if measured.radius is not None:
            text = f"R = {measured.radius:.3g} µm, chosen on {used}"
            self.facts({"run and tumble": text})
            self.method(f"Runs (Partridge et al. 2022) were cut at {text}.", findings.PARTRIDGE)
        if measured.filtered is not None:
            fit = self.results["superstatistics"] = measured.filtered
            text = f"{used}, with p_min = {fit.p_min:g} and a box radius of {fit.radius}"
            self.facts({"superstatistics": text})
            self.method(f"Superstatistics (Metzner et al. 2015) used {text}.", findings.METZNER)
        for model, reason in measured.skipped.items():
            self.skip(model, reason)

    @property
    def replicates(self) -> pd.DataFrame:
        """One row per replicate, with each of the chosen measures that the tracks determine."""
        table = self.measured.replicates
        if list(table) == UNIT:
            wanted = ", ".join(self.measures)
            advice = " Give --arrest-speed." if "arrest_coefficient" in self.measures else ""
            raise cm.InsufficientDataError(f"These tracks do not give {wanted}.{advice}")
        return table

    @section("The differences")
    def differences(self) -> None:
        """Test each condition against the control."""
        self.explain(
            "The cells of one mouse or dish resemble each other, so a test on cells finds "
            "differences that the next experiment will not. Here each replicate gives one value, "
            "and the tests are on those. An interval holds for its own measure. The corrected p "
            "allows for every test in the table. The answer is yes if that is below 0.05, and no "
            "if the whole interval lies within the margin that `comparison.csv` gives."
        )
        replicates = self.replicates
        lacking = ", ".join(name for name in self.measures if name not in replicates)
        if lacking:
            self.skip(f"The comparison of {lacking}", "These tracks do not determine it.")

        result = cm.compare_conditions(replicates, self.control, self.paired, MARGINS)
        self.results["comparison"] = result
        for sentence in findings.differences(result):
            self.conclude(sentence)
        frame = self.tracks.frame_interval
        for sentence in findings.cautions(self.sheet, frame, self.paired):
            self.conclude(sentence, alarm=True)
        control = result.control[0]
        caption = f"Each condition less “{control}”."
        self.table(result, "comparison", caption, findings.readable(result))
        if result.p.notna().any():
            test = "paired" if self.paired else "Welch"
            self.method(
                "The replicate was the unit of analysis (Lord et al. 2020). Replicate means were "
                f"compared with those of “{control}” by two-sided {test} t-tests, with Holm's "
                f"correction for {result.p.count()} tests.",
                findings.LORD,
            )
        else:
            self.method("No test was made, for want of replicates.")

    @section("SuperPlots")
    def superplots(self) -> None:
        """Draw the cells and replicates of each condition, and save both as tables."""
        self.explain("Dots are cells. Large marks are replicates, and the bar is their mean.")
        replicates = self.replicates
        known = [name for name in self.measures if name in replicates]
        of_tracks = [name for name in known if name in OF_TRACKS]
        of_models = [name for name in known if name not in OF_TRACKS]
        if of_tracks:
            self._draw(replicates[UNIT + of_tracks], "superplots", "The measures of each track.")
        if of_models:
            self._draw(replicates[UNIT + of_models], "superplots_models", "The models' parameters.")
        shown = replicates[UNIT + known[:MOST_MEASURES_SHOWN]]
        caption = "The file has every measure of every replicate."
        self.table(replicates, "replicates", caption, shown)
        self.table(self.cells, "tracks", "And this one has one row per track.", self.cells[:0])

    def _draw(self, replicates: pd.DataFrame, name: str, caption: str) -> None:
        labels = {measure: MEASURES[measure] for measure in replicates if measure not in UNIT}
        most_across = 4 if replicates.condition.nunique() <= 2 else 2  # more conditions need room
        across = min(len(labels), most_across)
        figure, axes = cm.plots.wrapped(len(labels), across, (PAGE_INCHES / max(across, 2), 2.7))
        cm.plots.superplots(self.measured.cells, labels, axes, self.paired, replicates)
        self.figure(figure, name, replicates, caption)
