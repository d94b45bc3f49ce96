"""What each tracker calls its columns. A new table format is one more entry of `FORMATS`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from cellmotility.readers.tables import key
from cellmotility.tracks.units import length_scale, time_scale

Columns = Mapping[str, str | None]
"""The user's own column for some of the `ROLES`."""

ROLES = ("track", "frame", "time", "x", "y", "z")
SHEETS = ("position", "spots", "points", "spotsintracksstatistics")
LABELS = (
    "condition|treatment|genotype|mouse|replicate|experiment|well|movie|file|filename|source"
    "|Original Image Name|Original Component Name|CID"
)
"""Columns that are kept as labels unasked. CID is MTrackJ's cluster."""


@dataclass(frozen=True)
class Format:
    """A table is of the first format that has all the columns of one of its `signs`.

    `columns` gives each role its names, best first. Beyond `ROLES` there are `unit`, a column that
    holds the unit of length; `order`, which sorts points but is no frame; `parent`, a track; and
    `node` and `parent_node`, which name points. `bracketed` roles have a unit in their own name.
    """

    name: str
    signs: str
    columns: dict[str, str]
    advice: str = 'Name the columns, as in columns={"track": "Cell", "frame": "Slice", "x": "X"}.'
    bracketed: tuple[str, ...] = ("time",)

    def matches(self, keys: set[str]) -> bool:
        signs = (sign.split("+") for sign in self.signs.split("|"))
        return any(all(key(name) in keys for name in sign if name) for sign in signs)


def _axes(*patterns: str) -> dict[str, str]:
    return {axis: "|".join(p.format(axis, axis.upper()) for p in patterns) for axis in "xyz"}


_USUAL = {
    "track": "track_id|tracklet_id|track|track no|track nr|track number|particle|particle_id"
    "|trajectory|trajectory_id|cell_id|cell|cell no|cell number|ID",
    "frame": "frame|frame_id|frame no|frame nr|frame number|frame index|time index|timepoint",
    "time": "t|time|timestamp|elapsed time|position_t",
    "unit": "unit|units",
    **_axes("{0}", "position {0}", "{0} position", "pos {0}", "{0} pos", "centroid {0}",
            "{0} centroid", "center {0}", "{0} coordinate", "{0} coord", "location {0}"),
}  # fmt: skip
_BY_FRAME = {"frame": "t", **_axes("{0}")}
_IMARIS = {
    "track": "TrackID|Parent",
    "frame": "Time Index|Time|TimePointID",
    "time": "Time|Birth",
    "unit": "Unit",
    **_axes("Position {1}", "Position {1} Reference Frame", "Cell Position {1}"),
}
_IMARIS_ADVICE = "In Imaris, track the objects, then export the statistic Position."
TRACKMATE_ADVICE = "In TrackMate, finish tracking, then save the XML or export Tracks > Spots."

OWN = Format(
    "cellmotility",
    "cellmotility_format",
    {"track": "track", "frame": "frame", "time": "t", **_axes("{0}")}
    | {"interval": "frame_interval", "version": "cellmotility_format", "simulated": "simulated"},
    bracketed=("time", "interval", *"xyz"),
)
PLAIN = Format("plain", "track+frame+x+y", _USUAL | {"track": "track"})
BY_CONVENTION = "by the convention for columns named track, frame, x, y"
GENERIC = Format("generic", "", _USUAL)
FORMATS = (
    OWN,
    Format(
        "Imaris",
        "Position X+Collection|Position X+Category+Unit|Unit+Category+TrackID|Category+Collection",
        _IMARIS,
        _IMARIS_ADVICE,
    ),
    Format(
        "TrackMate spots",
        "POSITION_X+POSITION_T|POSITION_X+TRACK_ID+FRAME|SPOT_SOURCE_ID|NUMBER_SPOTS",
        {"track": "TRACK_ID", "frame": "FRAME", "time": "POSITION_T", **_axes("POSITION_{1}")},
        TRACKMATE_ADVICE,
    ),
    Format("Imaris", "Position X+Time+TrackID|Position X+Time+Parent", _IMARIS, _IMARIS_ADVICE),
    Format(
        "MTrackJ",
        "TID+PID|TID+Points",
        {"track": "TID", "time": "t", "order": "PID", **_axes("{0}")},
        "In MTrackJ, press Measure and save the Points table.",
        bracketed=("time", *"xyz"),
    ),
    Format(
        "Manual Tracking",
        "Track n+Slice n|Track no+Slice no",
        {"track": "Track n°|Track no", "frame": "Slice n°|Slice no", **_axes("{1}")},
    ),
    Format(
        "trackpy",
        "particle+frame+x+y|mass+ecc+raw_mass",
        {"track": "particle", "frame": "frame", **_axes("{0}")},
        "Link the features with trackpy.link, and save its result.",
    ),
    Format(
        "CellProfiler",
        "ImageNumber+ObjectNumber",
        _axes("Location_Center_{1}"),
        "Export one movie a file, with the objects' Location and TrackObjects measurements, and "
        'pass columns={"track": "TrackObjects_Label_50", "frame": "ImageNumber"}, by your names.',
    ),
    Format(
        "motile or Ultrack",
        "id+parent_id+t",
        _BY_FRAME | {"track": "track_id|tracklet_id", "node": "id", "parent_node": "parent_id"},
        "Export the tracks with their track_id.",
    ),
    Format("btrack", "ID+t+parent+root", _BY_FRAME | {"track": "ID", "parent": "parent"}),
    *(
        Format("napari", sign, {"track": _USUAL["track"], "frame": "axis-0", **axes})
        for sign, axes in [
            ("axis-3", {"z": "axis-1", "y": "axis-2", "x": "axis-3"}),
            ("axis-2", {"y": "axis-1", "x": "axis-2"}),
        ]
    ),
    PLAIN,
    Format("napari or btrack", "track_id+t+x+y|ID+t+x+y", _USUAL | {"parent": "parent_track_id"}),
    GENERIC,
)


@lru_cache(maxsize=4096)
def name_and_unit(cell: str) -> tuple[str, str]:
    """("x", "µm") from `x [µm]`, `X (µm)`, `x / µm` or `x_µm`."""
    if match := re.fullmatch(r"(.+?)[\[(]([^\[(]*)[\])]", cell):
        return match[1].strip(), match[2].strip()
    if match := re.fullmatch(r"(.+?)(?: in |[ _/,.]+)([^ _/,.]+)\.?", cell):
        name, unit = match.groups()
        if length_scale(unit) or time_scale(unit) or key(unit) in ("px", "pixel", "pixels"):
            return name, unit
    return cell, ""


def candidates(cells: list[str], names: str) -> list[int]:
    """The columns that have one of the `names`, whatever their unit, best name first."""
    keys = [key(name_and_unit(cell)[0]) for cell in cells]
    return [i for name in map(key, names.split("|")) for i, k in enumerate(keys) if k == name]


def named(cells: list[str], name: str) -> list[int]:
    """The columns that a user's `name` most nearly means."""
    return (
        [i for i, cell in enumerate(cells) if cell == name]
        or [i for i, cell in enumerate(cells) if key(cell) == key(name)]
        or candidates(cells, name)
    )


def recognise(cells: list[str], columns: Columns) -> tuple[Format, dict[str, list[int]]]:
    """A header's format, and the best columns for each role that has any: one, unless ambiguous."""
    keys = {key(name_and_unit(cell)[0]) for cell in cells}
    form = next(form for form in FORMATS if form.matches(keys))
    found = {role: _best(cells, form, role) for role in form.columns}
    if not (found.get("frame") or found.get("time")) and form is GENERIC:
        found["frame"] = candidates(cells, "slice")  # beside a time, a slice would be z
    if form.columns is _IMARIS and any(key(cells[i]) == "time" for i in found["frame"]):
        found["time"] = []  # a second Time is somebody's scratch column
    if columns.get("time"):
        found["frame"] = []
    chosen = {role: named(cells, name) if name else [] for role, name in columns.items()}
    taken = {i for positions in chosen.values() for i in positions}
    found = {role: [i for i in best if i not in taken] for role, best in found.items()} | chosen
    return form, {role: positions for role, positions in found.items() if positions}


def _best(cells: list[str], form: Format, role: str) -> list[int]:
    """The columns for a role that look most like the tracker's own, and least like scratch."""
    names = form.columns[role].split("|")
    scale = length_scale if role in "xyz" else time_scale
    as_exported = form.columns.get("track", "").split("|")[0] in cells
    ranks = {}
    for position in candidates(cells, form.columns[role]):
        name, unit = name_and_unit(cells[position])
        if role == "frame" and time_scale(unit):
            continue
        if role in form.bracketed:
            foreign = (f"[{unit}]" not in cells[position]) + (not scale(unit))
        elif form in (PLAIN, GENERIC):  # where nobody can choose between x and x_um
            foreign = bool(unit) and not scale(unit)
        else:
            foreign = bool(unit) + (bool(unit) and not scale(unit))
        misspelt = as_exported and name not in names
        ranks[position] = ([*map(key, names)].index(key(name)), foreign, misspelt)
    return [position for position, rank in ranks.items() if rank == min(ranks.values())]
