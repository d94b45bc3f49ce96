"""Checks for the faults of tracking. They point at tracks and frames, and remove nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cellmotility.measures.drift import frame_ranks, movies, unsteady_drift
from cellmotility.measures.metrics import common_motion
from cellmotility.results import Result
from cellmotility.statistics.lags import lag_count
from cellmotility.statistics.steps import links, norms
from cellmotility.statistics.tamsd import tamsd
from cellmotility.tracks.core import Tracks

ALARM_P = 0.001
"""Several checks run on every file, so each must be rare on clean tracks."""
SLIGHT = 0.02
"""Shared motion below this share of all motion changes no result, however certain it is."""


@dataclass(frozen=True, eq=False, repr=False)
class Quality(Result):
    """`checks` has a row a check; `flags` names, for each track, the checks that picked it out.

    `unsteady` is the share of the steps' variance that is found to be common to a frame.
    """

    checks: pd.DataFrame
    flags: np.ndarray
    unsteady: float

    @property
    def alarms(self) -> list[str]:
        return list(self.checks.check[self.checks.alarm])

    def to_frame(self) -> pd.DataFrame:
        return self.checks.copy()

    def describe(self) -> dict[str, str]:
        return dict(zip(self.checks.check, self.checks.finding, strict=True))


def check_quality(tracks: Tracks, seed: int = 0) -> Quality:
    tracks = tracks.without_flat_z()
    count, points, lacking = len(tracks), tracks.point_counts, tracks.missing_frames
    lengths = f"{points.min()} to {points.max()} points a track, with a median of "
    gaps = f"{np.count_nonzero(lacking):,} of {count:,} tracks have gaps, which are "
    missed = lacking.sum() / (lacking + points).sum()
    motion, jumped = common_motion(tracks), jumps(tracks)
    lost, twins, drifts, unsteady = [], [], [], 0.0
    for source, members in movies(tracks).items():
        movie, within = tracks[members], f" in {source}" * bool(source)
        lost += [f"frame {frame}{within}" for frame in lost_frames(movie)]
        twins += list(members[duplicates(movie)])
        steady = common_motion(movie) if source and movie.spans.any() else motion
        if steady.p <= ALARM_P and steady.share > SLIGHT:
            drifts.append(f"a steady {np.linalg.norm(steady.vector):.2g} µm/min{within}")
        share, p = unsteady_drift(movie, seed)
        if p <= ALARM_P and share > SLIGHT:
            unsteady = max(unsteady, share)
            drifts.append(f"unsteady motion{within} that makes {share:.0%} of the steps' variance")
    ids, jumpers, still = tracks.ids, tracks.track_index[jumped], np.flatnonzero(immobile(tracks))
    leaps = zip(ids[jumpers], tracks.frames[jumped], strict=True)
    rows = {
        "short tracks": (np.median(points) < 7, f"{lengths}{np.median(points):g}."),
        "gaps": (missed > 0.1, f"{gaps}{missed:.1%} of all frames."),
        "missing frames": _listed("Absent from every track", lost),
        "jumps": _listed(
            "Steps too long to trust", [f"track {i} after frame {f}" for i, f in leaps]
        ),
        "duplicate tracks": _listed("On one object", [f"{ids[i]} and {ids[j]}" for i, j in twins]),
        "immobile objects": _listed("Never leave their place", [f"track {i}" for i in ids[still]]),
        "confinement in z": _confinement(tracks, seed),
        "drift": _listed("Shared motion, which may be drift or real taxis", drifts),
    }
    if np.isnan(motion.p):
        rows["drift"] = False, "Not checked: there are too few tracks."
    elif not drifts and motion.p <= ALARM_P:
        rows["drift"] = False, f"Too slight to matter: {np.linalg.norm(motion.vector):.2g} µm/min."
    flags = np.full(count, "", object)
    for flag, which in ("jump", jumpers), ("duplicate", twins), ("immobile", still):
        flags[np.unique(which).astype(int)] += f" {flag}"
    checks = [(check, bool(alarm), finding) for check, (alarm, finding) in rows.items()]
    table = pd.DataFrame(checks, columns=["check", "alarm", "finding"])
    return Quality(table, np.array([each.strip() for each in flags], object), unsteady)


def _listed(what: str, found: list[str]) -> tuple[bool, str]:
    more = f"; and {len(found) - 4:,} more" * (len(found) > 4)
    return bool(found), f"{what}: {'; '.join(found[:4])}{more}." if found else "None found."


def lost_frames(movie: Tracks) -> np.ndarray:
    """The first of each run of frames that no track has, where chance gaps cannot explain it."""
    frames, rank = frame_ranks(movie)
    holes, present = np.flatnonzero(np.diff(frames) > 1), np.bincount(rank)
    spanned = np.sum(rank[movie.offsets[1:] - 1] - rank[movie.offsets[:-1]] + 1)
    chance = (spanned - len(rank) + 1) / (spanned + 1)  # of a gap, in the frames that exist
    around = np.minimum(present[holes], present[holes + 1])
    return frames[holes[(around >= 3) & (chance**around * len(frames) < ALARM_P)]] + 1


def jumps(tracks: Tracks) -> np.ndarray:
    """The rows at which a step starts that is extreme both among all steps and in its own track.

    Were the tail of the speeds exponential, one data set in 100 would hold so fast a step. It
    must also be twice its track's third fastest, which spares fast cells but not a leap and back.
    """
    rows, moves, waits = links(tracks)
    speeds, owner = norms(moves) / waits, tracks.track_index[rows]
    if np.count_nonzero(speeds) < 20:
        return rows[:0]
    high, higher = np.quantile(speeds[speeds > 0], [0.8, 0.98], method="lower")
    limit = max(high + (higher - high) * np.log10(20 * len(speeds)), 2 * higher)
    found = []
    for track in np.unique(owner[speeds > limit]):
        own = slice(*np.searchsorted(owner, [track, track + 1]))
        usual = np.sort(speeds[own])[-3] if own.stop - own.start > 2 else 0
        found += list(rows[own][speeds[own] > max(limit, 2 * usual)])
    return np.array(found, int)


def duplicates(movie: Tracks) -> np.ndarray:
    """Pairs of tracks within half a median step of each other for 80% of the shorter one."""
    lengths = norms(links(movie)[1])
    reach = np.median(lengths[lengths > 0]) / 2 if lengths.any() else 1e-9
    points = np.column_stack([movie.frames * 2 * reach, movie.positions])
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    order = tree.indices  # neighbours in the tree's own order are neighbours in memory
    nearest = tree.query(points[order], 2, distance_upper_bound=reach)[1]
    close = nearest[:, 1] < len(points)
    own, nearest = order[close], nearest[close]
    other = np.where(nearest[:, 0] == own, nearest[:, 1], nearest[:, 0])
    pairs, shared = np.unique(movie.track_index[np.c_[own, other]], axis=0, return_counts=True)
    long = shared >= np.maximum(0.8 * movie.point_counts[pairs].min(axis=1), 5)
    return np.unique(np.sort(pairs[long], axis=1), axis=0)


def immobile(tracks: Tracks) -> np.ndarray:
    """Which tracks only jitter: their variance is half their mean square step, however long.

    A short random walk can look so by chance, so a short track must also take small steps.
    """
    rows, moves, _ = links(tracks)
    owner, counts, squares = tracks.track_index, tracks.point_counts, norms(moves) ** 2
    centres = np.add.reduceat(tracks.positions, tracks.offsets[:-1]) / counts[:, None]
    variance = np.bincount(owner, norms(tracks.positions - centres[owner]) ** 2) / counts
    step = np.bincount(owner[rows], squares, len(tracks)) / (counts - 1).clip(1)
    telling = (counts >= 50) | ((counts >= 10) & (step <= squares.mean() / 8))
    return telling & (variance <= 0.75 * step + 1e-12)


def _confinement(tracks: Tracks, seed: int) -> tuple[bool, str]:
    """Compares α along z with α in the plane, at the later lags, where z's noise matters least."""
    if tracks.dims == 2:
        return False, "Not checked: the tracks are 2D."
    longest = min(lag_count(tracks, None), 100) * tracks.frame_interval
    long = tracks.select(longest)
    try:
        z, xy = (
            tamsd(long, longest, a).fit(longest / 3, None, 200, seed).alpha for a in ("z", "xy")
        )
    except ValueError:
        return False, "Not checked: the tracks are too short."
    finding = f"At the later lags α is {z.value:.2f} along z and {xy.value:.2f} in the plane."
    confined = z.high < min(xy.low, 1) - 0.1
    return confined, finding + " The volume is thin, or z is poorly resolved." * confined
