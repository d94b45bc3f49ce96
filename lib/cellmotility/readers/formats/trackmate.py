"""TrackMate's table of spots. A track in it is a whole lineage, and the links are not there.

Its CSV exporter also writes untracked spots, with the track "ø", and the spots of hidden tracks,
with 0 in `TRACK_VISIBLE`.
"""

from cellmotility.readers.columns import Cells, Format, axis_names
from cellmotility.readers.points import Points
from cellmotility.readers.tables import Header

ADVICE = "In TrackMate, finish tracking, then save the XML or export Tracks > Spots."
LINKS_ADVICE = "the XML that TrackMate's Save button writes has the links"


def _finish(header: Header, cells: Cells, points: Points) -> None:
    points.links_advice = LINKS_ADVICE


FORMAT = Format(
    name="TrackMate spots",
    signs=[
        ["POSITION_X", "POSITION_T"],
        ["POSITION_X", "TRACK_ID", "FRAME"],
        ["SPOT_SOURCE_ID"],  # the tables of links and of tracks, which only get the advice
        ["NUMBER_SPOTS"],
    ],
    columns={
        "track": ["TRACK_ID"],
        "frame": ["FRAME"],
        "time": ["POSITION_T"],
        "visible": ["TRACK_VISIBLE"],
        **axis_names("POSITION_{X}"),
    },
    advice=ADVICE,
    finish=_finish,
)
