"""btrack's CSV, in which each track names its parent track.

Where a cell was not detected, btrack predicts its position and marks that point as a `dummy`.
"""

import numpy as np

from cellmotility.readers.columns import Cells, Format, axis_names
from cellmotility.readers.identifiers import movie_of_points, parent_label, rows_with, track_ids
from cellmotility.readers.points import Points
from cellmotility.readers.tables import Header


def add_parent_tracks(header: Header, cells: Cells, points: Points) -> None:
    """Add the label `parent`, from a column that holds the ID of each track's parent."""
    if "parent" not in cells:
        return
    own_codes, own_ids = track_ids(cells["track"])
    codes, parent_ids = track_ids(cells["parent"])
    # The codes of the parents among the file's own IDs, with -1 last for a track that has none.
    known = {str(id): code for code, id in enumerate(own_ids)}
    parent_codes = np.array([*(known.get(str(id), -1) for id in parent_ids), -1])[codes]
    movie = movie_of_points(points.movies, points.track)
    rows = rows_with([movie, parent_codes], among=[movie, own_codes])
    parent = np.where(rows >= 0, points.track[rows], -1)
    points.labels["parent"] = parent_label(parent, points.track, points.ids)


FORMAT = Format(
    name="btrack",
    signs=[["ID", "t", "parent", "root"]],
    columns={
        "track": ["ID"],
        "frame": ["t"],
        **axis_names("{x}"),
        "parent": ["parent"],
        "dummy": ["dummy"],
    },
    advice="In btrack, save the tracks with btrack.io.export_CSV.",
    finish=add_parent_tracks,
)
