"""GEFF, the graph exchange format: a Zarr folder of points, their links, and axes with units.

It is read through the package `geff`, which is an extra.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.readers import clock
from cellmotility.readers.clock import Stated
from cellmotility.readers.lineages import components
from cellmotility.readers.points import Points, forwards
from cellmotility.tracks.units import time_scale
from cellmotility.tracks.validation import MAX_FRAME

NAME = "GEFF"
TRACKMATES_FRAME = "FRAME"
"""TrackMate's time axis holds stamps, and this property holds the frames."""


def is_geff(folder: Path) -> bool:
    """Whether a folder is named as a GEFF, or its attributes in Zarr 2 or 3 say that it is one."""
    if folder.suffix.lower() == ".geff":
        return True
    for file in (folder / ".zattrs", folder / "zarr.json"):
        if file.is_file():
            attributes = json.loads(file.read_bytes())
            return "geff" in attributes.get("attributes", attributes)
    return False


def read(path: Path) -> Points:
    """Read the linked points. A track is a lineage: all the points that links join."""
    metadata, nodes, edges = _load(path)
    time_axis, space_axes = _axes(metadata)
    notes = [f"format: {NAME}, axes {', '.join(axis.name for axis in (time_axis, *space_axes))}"]
    is_placed = np.isfinite(nodes[[axis.name for axis in (time_axis, *space_axes)]]).all(axis=1)
    edges = edges[np.isin(edges, nodes.index[is_placed]).all(axis=1)]
    if not len(edges):
        raise ValueError("The file holds no tracks: no two points are linked.")
    is_linked = nodes.index.isin(edges.ravel())
    if not is_linked.all():
        notes.append(f"left out {np.count_nonzero(~is_linked):,} points with no link or position")
    nodes = nodes[is_linked]
    links = nodes.index.get_indexer(edges.ravel()).reshape(-1, 2).T

    track, ids = _lineages(metadata, nodes, links)
    frames, interval = _frames(time_axis, nodes, track)
    units = [_unit(axis) for axis in space_axes]
    return Points(
        format=NAME,
        track=track,
        ids=ids,
        frames=frames,
        axes=[nodes[axis.name].to_numpy(float) for axis in space_axes],
        units=[unit for _, unit in units],
        unit_multiples=[multiple for multiple, _ in units],
        interval=interval,
        notes=notes,
        links=forwards(links, frames),
    )


def _load(path: Path) -> tuple[Any, pd.DataFrame, np.ndarray]:
    """The metadata, the properties that we need of each node by its ID, and the edges."""
    try:
        from geff import GeffReader
    except ImportError:
        raise ValueError(
            'Reading GEFF needs the package geff. Install it with pip install "geff>=1.0", '
            "or in a clone of the project with uv sync --extra geff."
        ) from None
    try:
        with warnings.catch_warnings(action="ignore"):  # of units that OME does not list
            reader = GeffReader(path)
            metadata = reader.metadata
            wanted = {axis.name for axis in metadata.axes or []}
            wanted |= {TRACKMATES_FRAME, _lineage_property(metadata)}
            reader.read_node_props(wanted.intersection(reader.node_prop_names))
            graph = reader.build()
    except (ValueError, KeyError, OSError, RuntimeError) as error:
        raise ValueError(f"The GEFF is incomplete or damaged ({error}).") from None
    nodes = pd.DataFrame(index=graph["node_ids"])
    if not nodes.index.is_unique:
        raise ValueError(f"Two nodes have the ID {nodes.index[nodes.index.duplicated()][0]}.")
    for name, each in graph["node_props"].items():
        nodes[name] = each["values"]
        if each["missing"] is not None:
            nodes[name] = nodes[name].mask(each["missing"])
    return metadata, nodes, graph["edge_ids"]


def _lineage_property(metadata: Any) -> str:
    return (metadata.track_node_props or {}).get("lineage", "")


def _axes(metadata: Any) -> tuple[Any, list[Any]]:
    """The axis of time, and those of x, y and perhaps z."""
    axes = metadata.axes or []
    times = [a for a in axes if a.type == "time" or (not a.type and a.name in ("t", "time"))]
    space = [a for a in axes if a.type == "space" or (not a.type and a.name in ("x", "y", "z"))]
    if len(times) != 1 or len(space) not in (2, 3):
        raise ValueError(
            f"Tracks need one axis of time and two or three of space, but this GEFF has "
            f"{len(times)} and {len(space)}. Give each axis its type in the metadata."
        )
    by_letter = {axis.name[-1].lower(): axis for axis in space}
    letters = "xyz"[: len(space)]
    if by_letter.keys() == set(letters):
        return times[0], [by_letter[letter] for letter in letters]
    return times[0], space[::-1]  # as in OME-Zarr, whose order is z, y, x


def _unit(axis: Any) -> tuple[float, str]:
    """What one step of an axis's values is, as a number and a unit."""
    if getattr(axis, "scaled_unit", None):
        return axis.scale, axis.scaled_unit
    if getattr(axis, "scale", None) not in (None, 1):
        # The unit could hold before the scale is applied, or after.
        return 1, f"{axis.unit or 'none'} with a scale of {axis.scale:g} but no scaled_unit"
    return 1, axis.unit or ""


def _lineages(
    metadata: Any, nodes: pd.DataFrame, links: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's lineage, and their IDs: the file's own if it has them, or else from 0."""
    lineage = components(len(nodes), links)
    count = lineage.max() + 1
    name = _lineage_property(metadata)
    if name in nodes:
        own = nodes[name].groupby(lineage).first()
        if own.nunique() == count:
            ranks, ids = pd.factorize(own.convert_dtypes(), sort=True)
            return ranks[lineage], np.array(ids.tolist())
    return lineage, np.arange(count)


def _frames(axis: Any, nodes: pd.DataFrame, track: np.ndarray) -> tuple[np.ndarray, Stated]:
    values = nodes[axis.name].to_numpy(float)
    multiple, unit = _unit(axis)
    if TRACKMATES_FRAME in nodes and _are_frames(nodes[TRACKMATES_FRAME].to_numpy(float)):
        frames = nodes[TRACKMATES_FRAME].to_numpy(np.int64)
        return frames, clock.interval_between(track, frames, values * multiple, unit)
    if not time_scale(axis.unit or "") and _are_frames(values):
        return values.astype(np.int64), clock.stated_interval(multiple, unit)
    try:
        return clock.frames_from_times(track, values * multiple, unit)
    except ValueError as error:
        raise ValueError(f"On the axis {axis.name!r}, {error}.") from None


def _are_frames(values: np.ndarray) -> bool:
    return bool(((values == np.round(values)) & (np.abs(values) <= MAX_FRAME)).all())
