"""CellProfiler's table of objects, with the measurements of its module TrackObjects.

Daughters keep their mother's label, and each object names its parent by image and object number.
Labels start again in each group of images, while `ImageNumber` runs on.
"""

import numpy as np

from cellmotility.readers.columns import Cells, Format, axis_names, candidates
from cellmotility.readers.identifiers import rows_with
from cellmotility.readers.points import Points
from cellmotility.readers.tables import Header

LINK_ROLES = ("image", "object", "parent_image", "parent_object")


def _advice(cells: list[str]) -> str:
    labels = candidates(cells, ["TrackObjects_Label*"])
    track = cells[labels[0]] if labels else "TrackObjects_Label_50"
    return (
        "Export the objects' Location and TrackObjects measurements, and pass "
        f'columns={{"track": "{track}", "frame": "ImageNumber"}}.'
    )


def _add_links(header: Header, cells: Cells, points: Points) -> None:
    if not cells.keys() >= {"object", "parent_image", "parent_object"}:
        return
    numbers = {
        role: header.numbers(cells[role]).to_numpy(float) for role in cells.keys() & LINK_ROLES
    }
    images = numbers.get("image", points.frames.astype(float))  # it is usually taken as the frame
    parent = rows_with(
        [points.track, numbers["parent_image"], numbers["parent_object"]],
        among=[points.track, images, numbers["object"]],
    )
    children = np.flatnonzero(parent >= 0)
    if len(children):
        points.links = np.array([parent[children], children])


FORMAT = Format(
    name="CellProfiler",
    signs=[["ImageNumber", "ObjectNumber"]],
    columns={
        **axis_names("Location_Center_{X}"),
        "image": ["ImageNumber"],
        "object": ["ObjectNumber"],
        "parent_image": ["TrackObjects_ParentImageNumber*"],
        "parent_object": ["TrackObjects_ParentObjectNumber*"],
    },
    advice=_advice,
    finish=_add_links,
)
