"""The results table of Fiji's Manual Tracking, in pixels and slices whatever was calibrated.

Its `Slice n°` is the index in the stack, so it advances by 2 in a movie with two channels.
"""

from cellmotility.readers.columns import Cells, Format, axis_names
from cellmotility.readers.points import Points
from cellmotility.readers.tables import Header


def _finish(header: Header, cells: Cells, points: Points) -> None:
    points.z_in_slices = True


FORMAT = Format(
    name="Manual Tracking",
    signs=[["Track n", "Slice n"], ["Track no", "Slice no"], ["Track n", "Timepoint"]],
    columns={
        "track": ["Track n°", "Track no"],
        "frame": ["Slice n°", "Slice no"],
        "time": ["Timepoint"],
        **axis_names("{X}"),
    },
    advice="In Manual Tracking, save the results table with all its columns.",
    first_frame=1,
    finish=_finish,
)
