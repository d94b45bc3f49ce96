"""Tables made from napari's layers. napari itself saves no tracks as CSV.

A Points layer is saved with the columns `axis-0`, `axis-1` and so on, and is read if a feature
holds the track. The array of a Tracks layer has the order ID, t, (z), y, x, which people save
with those names.
"""

from cellmotility.readers.columns import Format
from cellmotility.readers.formats.btrack import add_parent_tracks
from cellmotility.readers.formats.generic import USUAL_COLUMNS

_ADVICE = "Give the Points layer a feature called track_id, and save it again."
_TRACK_AND_FRAME = {"track": USUAL_COLUMNS["track"], "frame": ["axis-0"]}

POINTS_3D = Format(
    name="napari",
    signs=[["axis-3"]],
    columns=_TRACK_AND_FRAME | {"z": ["axis-1"], "y": ["axis-2"], "x": ["axis-3"]},
    advice=_ADVICE,
)
POINTS_2D = Format(
    name="napari",
    signs=[["axis-2"]],
    columns=_TRACK_AND_FRAME | {"y": ["axis-1"], "x": ["axis-2"]},
    advice=_ADVICE,
)
TRACKS = Format(
    name="napari or btrack",
    signs=[["track_id", "t", "x", "y"], ["ID", "t", "x", "y"]],
    columns=USUAL_COLUMNS | {"parent": ["parent_track_id"], "dummy": ["dummy"]},
    finish=add_parent_tracks,
)
