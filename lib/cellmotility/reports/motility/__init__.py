"""`cellmotility report`: how one set of cells moves."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import cellmotility as cm
from cellmotility import paths
from cellmotility.measures.autocorrelation import MOST_LAGS
from cellmotility.measures.direction import CommonMotion
from cellmotility.measures.metrics import default_arrest_speed
from cellmotility.measures.persistence import PersistentWalk
from cellmotility.measures.quality import Quality
from cellmotility.measures.replicates import random_subset
from cellmotility.reports.examples import example_tracks
from cellmotility.reports.motility import diffusion, models, overview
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
    direction : float
        The direction of the cue, in degrees from +x towards +y.
    arrest_speed : float, optional
        The speed below which a cell counts as arrested, in µm/min, as for `track_metrics`.
    remove_drift : bool
        Whether to subtract the references' motion or, with none, the mean motion.
    references : list of str
        The IDs of tracks that are fixed, such as beads.
    seed : int
        The seed of all resampling, simulation and subsets.

    Attributes
    ----------
    tracks : Tracks
        The tracks that are analysed. `recorded` holds them before any drift was removed.
    metrics : pandas.DataFrame
        The measures of each track.
    long : Tracks
        The tracks that last `max_lag` or more, so that every lag describes the same cells.
    subset : Tracks
        A random subset of `long`, for the slowest analyses.
    results : dict
        The result of each analysis that has run, by name.

    Examples
    --------
    >>> report = MotilityReport("spots.csv", frame_interval="20 s")  # doctest: +SKIP
    >>> report.spreading()  # doctest: +SKIP
    >>> MotilityReport.sections()[:3]
    ['quality', 'each_track', 'direction']
    """

    COMMAND = "report"
    TITLE = "How do my cells move?"
    TABLES = ("tracks", "quality")

    # The sections, in running order.
    quality = overview.quality
    each_track = overview.each_track
    direction = overview.direction
    persistence = diffusion.persistence
    spreading = diffusion.spreading
    displacements = diffusion.displacements
    collapse = diffusion.collapse
    levy_walk = models.levy_walk
    runs = models.runs
    superstatistics = models.superstatistics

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
        direction: float = 0,
        arrest_speed: float | None = None,
        remove_drift: bool = False,
        references: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        if references and not remove_drift:
            raise ValueError(
                "Reference tracks serve to remove drift: add --remove-drift, or in a notebook set "
                "remove_drift = True."
            )
        inputs = paths.locate_all(files or [])
        super().__init__(inputs)
        self.cue_direction = direction
        self.remove_drift = remove_drift
        self.references = references
        self.seed = seed
        self.resampling: dict[str, Any] = {"bootstraps": BOOTSTRAPS, "seed": seed}

        if inputs:
            read = cm.read_tracks(
                inputs, frame_interval, pixel_size, sheet, columns, labels, frame_step
            )
        else:
            read = example_tracks("t_cells/no_attraction")
        self.recorded = self.use(read.without_flat_z())
        self.tracks = cm.remove_drift(self.recorded, references) if remove_drift else self.recorded
        self.metrics = cm.track_metrics(self.tracks, direction, arrest_speed)
        self.arrest_speed = arrest_speed or default_arrest_speed(self.tracks)

        frame = self.tracks.frame_interval
        frames = lag_count(self.tracks, None, MOST_LAGS)
        self.max_lag = frames * frame
        self.lags = [lag * frame for lag in paper_lags(frames)]
        self.long = self.tracks.select(self.max_lag)
        self.subset = random_subset(self.long, seed)

    # Several sections rest on these, and a reader may run the sections in any order.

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
