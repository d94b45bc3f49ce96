"""What a report says about its choice of data: what each filter removed, and which could help."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict

import pandas as pd

from cellmotility.measures.preparation import IMMOBILE, Preparation
from cellmotility.statistics.lags import SHORTEST_SPAN
from cellmotility.tracks.core import Tracks

Groups = Mapping[str, Sequence[Tracks]]
"""The filtered tracks of each file, under the name of their condition."""

FLAG_OF = {"jumps": "jump", "duplicate tracks": "duplicate", "immobile objects": "immobile"}
REMEDIES = {
    "short tracks": f"Leave them out with --min-points {SHORTEST_SPAN + 1}.",
    "gaps": "A gap is never taken for a step. Leave out sparse tracks with --min-points N.",
    "missing frames": "Keep the time before or after them with --time-window START:END.",
    "border": "Leave out z with --ignore-z, or keep the inside with --region x=LOW:HIGH.",
    "confinement in z": "Leave out z with --ignore-z.",
    "drift": f"If it is not taxis, remove it with --remove-drift --reference {IMMOBILE}.",
} | {check: f"Leave them out with --drop-flagged {flag}." for check, flag in FLAG_OF.items()}
MOST_COLUMNS = 4
"""With more groups than this, the table of removals has a row for each group."""


def open_alarms(alarms: Collection[str], preparation: Preparation) -> list[str]:
    """The alarms that need an answer. Once drift is removed, shared motion is the cells' own."""
    return [check for check in alarms if not (check == "drift" and preparation.remove_drift)]


def remedy(check: str, preparation: Preparation) -> str:
    """The option that deals with an alarm."""
    if FLAG_OF.get(check) in preparation.flags:
        return "These stand out only now that the worst are gone. Check the tracker's settings."
    if check == "border" and preparation.filters.ignore_z:
        return "Keep the inside with --region x=LOW:HIGH."
    return REMEDIES[check]


def drift_method(preparation: Preparation) -> str:
    """The sentence on drift for the methods."""
    if not preparation.remove_drift:
        return "Drift was not removed."
    source = "the reference tracks, which were then left out"
    if preparation.erases_taxis:
        source = "all its tracks"
    elif preparation.references == [IMMOBILE]:
        source = "its immobile objects, which were then left out"
    return f"Each movie's drift was removed by subtracting the mean motion of {source}."


def removals(groups: Groups) -> pd.DataFrame:
    """One row per group and filter: the tracks and points removed, and those at the start."""
    rows = []
    for group, files in groups.items():
        counts = [_at_start(tracks) for tracks in files]
        start = {
            "of_tracks": sum(tracks for tracks, _ in counts),
            "of_points": sum(points for _, points in counts),
        }
        for tracks in files:
            rows += [{"group": group} | asdict(removal) | start for removal in tracks.removed]
    if not rows:
        return pd.DataFrame()
    totals = {"tracks": "sum", "points": "sum", "of_tracks": "first", "of_points": "first"}
    return pd.DataFrame(rows).groupby(["group", "filter"], sort=False).agg(totals).reset_index()


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`removals` for the page: a row for each filter, and a column for each group."""
    columns = {}
    for group, rows in table.groupby("group", sort=False):
        start = rows.of_tracks.iloc[0]
        cells = {"tracks at the start": f"{start:,}"}
        cells |= dict.fromkeys("less " + table["filter"], "0")
        for row in rows.itertuples():
            text = f"{row.tracks:,} ({row.tracks / start:.0%})" if row.tracks else "0"
            if row.filter.startswith("points"):
                points = f"{row.points / row.of_points:.0%} of the points"
                text = f"{text}, and {points}" if row.tracks else points
            cells[f"less {row.filter}"] = text
        columns[group] = cells | {"tracks that are left": f"{start - rows.tracks.sum():,}"}
    shown = pd.DataFrame(columns)
    return (shown.T if len(columns) > MOST_COLUMNS else shown).reset_index(names="filters")


def kept(table: pd.DataFrame) -> str:
    """A sentence on how much of each group is left."""
    groups = table.groupby("group", sort=False)
    shares = 1 - groups.tracks.sum() / groups.of_tracks.first()
    if shares.nunique() == 1:
        total = groups.of_tracks.first().sum()
        return f"The filters kept {total - table.tracks.sum():,} of the {total:,} tracks."
    return (
        f"The filters kept from {shares.min():.0%} of the tracks (“{shares.idxmin()}”) to "
        f"{shares.max():.0%} (“{shares.idxmax()}”). A filter that takes more from one group can "
        "create a difference."
    )


def nothing_left(what: str, files: Sequence[Tracks]) -> ValueError:
    """The error for filters that leave no step to measure."""
    table = removals({what: files})
    taken = "; ".join(f"{row.filter} ({row.tracks:,})" for row in table.itertuples())
    return ValueError(f"The filters leave {what} no track of two points. They removed: {taken}.")


def _at_start(tracks: Tracks) -> tuple[int, int]:
    if not tracks.removed:
        return len(tracks), len(tracks.frames)
    return tracks.removed[0].of_tracks, tracks.removed[0].of_points
