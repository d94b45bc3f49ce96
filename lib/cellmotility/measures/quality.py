"""The quality checks. They point at tracks and frames, and remove nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.measures import faults
from cellmotility.measures.autocorrelation import MOST_LAGS
from cellmotility.measures.direction import common_motion
from cellmotility.measures.drift import movie_members, unsteady_drift
from cellmotility.measures.faults import ALARM_P
from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import FEWEST_TRACKS
from cellmotility.statistics.lags import SHORTEST_SPAN, lag_count
from cellmotility.statistics.tamsd import ALPHA_MARGIN, is_slower_in_z
from cellmotility.tracks.core import Tracks

SLIGHT = 0.02
"""Shared motion below this share of all motion changes no result, however certain it is."""
MOST_MISSING = 0.1
"""The share of the tracks' frames that may be gaps."""
MOST_LISTED = 4
BOOTSTRAPS = 200

Finding = tuple[bool, str]
"""Whether a check raises an alarm, and what it found."""


@dataclass(frozen=True, eq=False, repr=False)
class Quality(Result):
    """The outcome of the quality checks.

    Attributes
    ----------
    checks : DataFrame
        One row per `check`, with its `alarm` and its `finding`. `alarms` lists those that rang.
    flags : ndarray
        For each track, the checks that picked it out: "jump", "duplicate" or "immobile".
    unsteady : float
        The share of the steps' variance that is found to be common to a frame.
    """

    checks: pd.DataFrame
    flags: np.ndarray
    unsteady: float

    @property
    def alarms(self) -> list[str]:
        return list(self.checks.check[self.checks.alarm])

    def to_frame(self) -> pd.DataFrame:
        """One row per check."""
        return self.checks.copy()

    def describe(self) -> dict[str, str]:
        return dict(zip(self.checks.check, self.checks.finding, strict=True))


def check_quality(tracks: Tracks, seed: int = 0) -> Quality:
    """Look for the faults of imaging and tracking that would mislead an analysis.

    The checks are for short tracks, gaps, missing frames, jumps, duplicate tracks, immobile
    objects, points on the border of the volume, confinement in z, and drift. Frames and
    coordinates are compared within each movie. docs/your-data.md says what each alarm means.

    Parameters
    ----------
    tracks : Tracks
    seed : int
        For the checks that resample tracks.

    Returns
    -------
    Quality

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> specks = rng.uniform(0, 500, (30, 1, 2)) + rng.normal(0, 0.3, (30, 20, 2))
    >>> check_quality(Tracks.from_array(specks, frame_interval=1)).alarms
    ['immobile objects']
    """
    tracks = tracks.without_flat_z()
    if not tracks.spans.any():
        raise InsufficientDataError("No track has two points, so there is nothing to check.")
    ids = tracks.ids
    members = movie_members(tracks)
    lost = []
    twins = []
    still = []
    borders = []
    movies = {}
    for name, own in members.items():
        where = f" in {name}" if len(members) > 1 else ""
        movie = movies[where] = tracks[own]
        lost += [f"frame {frame}{where}" for frame in faults.lost_frames(movie)]
        twins += list(own[faults.duplicates(movie)])
        still += list(own[faults.immobile(movie)])
        for column, axis in enumerate(tracks.axes):
            share = faults.on_border(movie, column).mean()
            if share:
                borders.append(f"{share:.0%} of the points{where}, along {axis}")
    jumped = faults.jumps(tracks)
    jumpers = tracks.track_index[jumped]
    leaps = zip(ids[jumpers], tracks.frames[jumped], strict=True)
    drift, unsteady = _drift(movies, seed)

    findings = {
        "short tracks": _lengths(tracks),
        "gaps": _gaps(tracks),
        "missing frames": _listed("Absent from every track", lost),
        "jumps": _listed(
            "Steps too long to trust", [f"track {i} after frame {frame}" for i, frame in leaps]
        ),
        "duplicate tracks": _listed("On one object", [f"{ids[i]} and {ids[j]}" for i, j in twins]),
        "immobile objects": _listed("Never leave their place", [f"track {ids[i]}" for i in still]),
        "border": _listed("Piled up at the ends of the volume, where cells seem to stop", borders),
        "confinement in z": _confinement(tracks, seed),
        "drift": drift,
    }
    flags = np.full(len(tracks), "", object)
    for flag, which in ("jump", jumpers), ("duplicate", twins), ("immobile", still):
        flags[np.unique(which).astype(int)] += f" {flag}"
    rows = [(check, bool(alarm), finding) for check, (alarm, finding) in findings.items()]
    table = pd.DataFrame(rows, columns=["check", "alarm", "finding"])
    return Quality(table, np.array([each.strip() for each in flags], object), unsteady)


def _listed(what: str, found: list[str]) -> Finding:
    if not found:
        return False, "None found."
    shown = found[:MOST_LISTED]
    if len(found) > MOST_LISTED:
        shown.append(f"and {len(found) - MOST_LISTED:,} more")
    return True, f"{what}: {'; '.join(shown)}."


def _lengths(tracks: Tracks) -> Finding:
    points = tracks.point_counts
    median = float(np.median(points))
    finding = f"Tracks have {points.min()} to {points.max()} points, with a median of {median:g}."
    return median < SHORTEST_SPAN + 1, finding


def _gaps(tracks: Tracks) -> Finding:
    lacking = tracks.missing_frames
    share = lacking.sum() / (lacking + tracks.point_counts).sum()
    gapped = f"{np.count_nonzero(lacking):,} of {len(tracks):,} tracks"
    return share > MOST_MISSING, f"{gapped} have gaps, which are {share:.1%} of all frames."


def _drift(movies: dict[str, Tracks], seed: int) -> tuple[Finding, float]:
    """The finding, and the largest share of unsteady motion. The keys say which movie is meant."""
    found = []
    slight = []
    unsteady = 0.0
    checked = {
        where: movie for where, movie in movies.items() if np.sum(movie.spans > 0) >= FEWEST_TRACKS
    }
    if not checked:
        return (False, "Not checked: there are too few tracks."), unsteady
    for where, movie in checked.items():
        motion = common_motion(movie)
        speed = f"{np.linalg.norm(motion.vector):.2g} µm/min{where}"
        if motion.p <= ALARM_P and motion.share > SLIGHT:
            found.append(f"a steady {speed}")
        elif motion.p <= ALARM_P:
            slight.append(speed)
        share, p = unsteady_drift(movie, seed)
        if p <= ALARM_P and share > SLIGHT:
            unsteady = max(unsteady, share)
            found.append(f"the cells{where} move together in a way that changes with time")
    if slight and not found:
        _, finding = _listed("Too slight to matter", slight)
        return (False, finding), unsteady
    return _listed("Shared motion, which may be drift or real taxis", found), unsteady


def _confinement(tracks: Tracks, seed: int) -> Finding:
    """Compare α along z with α in the plane at the later lags, where z's noise matters least."""
    longest = lag_count(tracks, None, MOST_LAGS) * tracks.frame_interval
    try:
        gap = is_slower_in_z(tracks, longest / 3, longest, BOOTSTRAPS, seed).estimate
    except InsufficientDataError as reason:
        return False, f"Not checked. {reason}"
    finding = f"At the later lags, α in the plane less α along z is {gap:.2f}."
    if gap.low > ALPHA_MARGIN:
        return True, f"{finding} The volume is thin, or z is poorly resolved."
    return False, finding
