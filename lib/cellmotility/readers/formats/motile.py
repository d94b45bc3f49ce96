"""The CSV of motile and of Ultrack. Each point has an ID, and names the point before it."""

import numpy as np

from cellmotility.readers.columns import Cells, Format, axis_names
from cellmotility.readers.identifiers import movie_of_points, parent_label, rows_with
from cellmotility.readers.points import Points
from cellmotility.readers.tables import Header


def _add_parents(header: Header, cells: Cells, points: Points) -> None:
    if "node" not in cells or "parent_node" not in cells:
        return
    movie = movie_of_points(points.movies, points.track)
    nodes = header.numbers(cells["node"]).to_numpy(float)
    parent_nodes = header.numbers(cells["parent_node"]).to_numpy(float)
    rows = rows_with([movie, parent_nodes], among=[movie, nodes])
    parent = np.where((rows >= 0) & ~np.isnan(parent_nodes), points.track[rows], -1)
    points.labels["parent"] = parent_label(parent, points.track, points.ids)


FORMAT = Format(
    name="motile or Ultrack",
    signs=[["id", "parent_id", "t"], ["ID", "Parent ID", "Time", "Tracklet ID"]],
    columns={
        "track": ["track_id", "tracklet_id"],
        "frame": ["t", "Time"],
        **axis_names("{x}"),
        "node": ["id"],
        "parent_node": ["parent_id"],
    },
    advice="Export the tracks with their track_id.",
    finish=_add_parents,
)
