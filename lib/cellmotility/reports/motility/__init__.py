"""`cellmotility report`: how one set of cells moves."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

import cellmotility as cm
from cellmotility import paths
from cellmotility.measures.autocorrelation import MOST_LAGS
from cellmotility.measures.direction import CommonMotion
from cellmotility.measures.metrics import check_settings, default_arrest_speed
from cellmotility.measures.persistence import PersistentWalk
from cellmotility.measures.preparation import Preparation
from cellmotility.measures.quality import Quality
from cellmotility.measures.replicates import random_subset
from cellmotility.models.run_and_tumble.model import RadiusScan
from cellmotility.models.superstatistics import Superstatistics
from cellmotility.reports import choices
from cellmotility.reports.examples import example_tracks
from cellmotility.reports.motility import appendix, diffusion, models, overview
from cellmotility.reports.report import Report
from cellmotility.statistics.lags import lag_count, paper_lags
from cellmotility.tracks.units import Time

BOOTSTRAPS = 500


class MotilityReport(Report):
    """How do my cells move? Each section is a method, and `finish` writes the page.

    Parameters
    ----------
    files : path or list of paths, optional
        A tracker's exports, or folders of them. With none, the report is on measured T cells.
    frame_interval, frame_step, pixel_size, sheet, columns, labels
        As for `read_tracks`.
    select : dict, optional
        The filters of `Tracks.select`. `drop_flagged` names flags, or is "all".
    direction : float
        The direction of the cue, in degrees from +x towards +y.
    arrest_speed : float, optional
        The speed below which a cell counts as arrested, in µm/min, as for `track_metrics`.
    remove_drift : bool
        Whether to subtract the references' motion or, with none, the mean motion.
    references : list of str
        The IDs of tracks that are fixed, such as beads, or "immobile" to have them found.
    use_all_tracks : bool
        Whether the slowest analyses take every track, however many there are.
    seed : int
        The seed of all resampling, simulation and subsets.

    Attributes
    ----------
    tracks : Tracks
        The tracks that are analysed. `recorded` holds them before any filter or drift.
    metrics : pandas.DataFrame
        The measures of each track.
    long : Tracks
        The tracks that last `max_lag` or more, so that every lag describes the same cells.
    subset : Tracks
        A random subset of `long`, for the curve collapse and the run-and-tumble model.
    results : dict
        The result of each analysis that has run, by name.

    Examples
    --------
    >>> report = MotilityReport("spots.csv", frame_interval="20 s")  # doctest: +SKIP
    >>> report.spreading()  # doctest: +SKIP
    >>> MotilityReport.sections()[:3]
    ['pace', 'quality', 'direction']
    """

    COMMAND = "report"
    TITLE = "How do my cells move?"
    TABLES = ("tracks", "quality")
    SLOWEST = ("superstatistics", "each_track")  # both need the filter

    # The sections, in running order.
    pace = overview.pace
    quality = overview.quality
    direction = overview.direction
    persistence = diffusion.persistence
    spreading = diffusion.spreading
    displacements = diffusion.displacements
    collapse = diffusion.collapse
    levy_walk = models.levy_walk
    runs = models.runs
    superstatistics = models.superstatistics
    each_track = appendix.each_track
    definitions = appendix.definitions
    reading = appendix.reading

    def __init__(
        self,
        files: str | Path | list[str | Path] | None = None,
        *,
        frame_interval: Time | None = None,
        frame_step: int | None = None,
        pixel_size: float | Sequence[float] | str | None = None,
        sheet: str | None = None,
        columns: Mapping[str, Any] | None = None,
        labels: Sequence[str] = (),
        select: Mapping[str, Any] | None = None,
        direction: float = 0,
        arrest_speed: float | None = None,
        remove_drift: bool = False,
        references: Sequence[str] = (),
        use_all_tracks: bool = False,
        seed: int = 0,
    ) -> None:
        inputs = paths.locate_all(files or [])
        super().__init__(inputs)
        check_settings(direction, arrest_speed)
        self.cue_direction = direction
        self.preparation = Preparation(select, remove_drift, references)
        self.use_all_tracks = use_all_tracks
        self.seed = seed
        self.resampling: dict[str, Any] = {"bootstraps": BOOTSTRAPS, "seed": seed}

        if inputs:
            reader = partial(cm.read_tracks, inputs, frame_interval, pixel_size, sheet, columns)
            read = self.preparation.read(partial(reader, frame_step=frame_step), labels)
        else:
            read = example_tracks("t_cells/no_attraction")
        self.recorded = read.without_flat_z()
        self.tracks = self.use(self.preparation.apply(self.recorded))
        if self.tracks.removed and not self.tracks.spans.any():
            raise choices.nothing_left(self.tracks.name, [self.tracks])
        self._given_arrest_speed = arrest_speed
        self.arrest_speed = arrest_speed or default_arrest_speed(self.tracks)

        frame = self.tracks.frame_interval
        frames = lag_count(self.tracks, None, MOST_LAGS)
        self.max_lag = frames * frame
        self.lags = [lag * frame for lag in paper_lags(frames)]
        self.long = self.tracks.select(self.max_lag)
        self.subset = self.long if use_all_tracks else random_subset(self.long, seed)

    # Several sections rest on these, and a reader may run the sections in any order.

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The measures of each track."""
        return cm.track_metrics(self.tracks, self.cue_direction, self._given_arrest_speed)

    @cached_property
    def checks(self) -> Quality:
        """The quality checks of the tracks."""
        return cm.check_quality(self.tracks, self.seed)

    @cached_property
    def motion(self) -> CommonMotion:
        """The mean motion that the tracks share."""
        return cm.common_motion(self.tracks)

    @cached_property
    def walk(self) -> PersistentWalk:
        """The persistent walk that fits the tracks, if they can support one."""
        return cm.persistent_walk(self.tracks, self.max_lag, **self.resampling)

    @cached_property
    def radius_scan(self) -> RadiusScan:
        """The choice of the run-and-tumble model's radius R, if the tracks can support one."""
        if len(self.lags) < 2:
            raise cm.InsufficientDataError("The tracks are too short to choose R.")
        return cm.choose_radius(self.subset, self.max_lag, seed=self.seed)

    @cached_property
    def filtered(self) -> Superstatistics:
        """The persistence and activity of every step of every track."""
        return cm.superstatistics(self.tracks, sample=not self.use_all_tracks)
