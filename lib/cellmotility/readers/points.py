"""From a file's points to unbranched tracks in µm and minutes. Every reader ends here."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.readers.clock import Stated, sort_order
from cellmotility.readers.errors import ReadError
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import length_scale


@dataclass
class Points:
    """A row a point, in any order and in the file's own units.

    `track` indexes `ids`. `units` holds each axis's unit as written. `links` is two rows of point
    numbers, from and to, where the file has every link; otherwise a track's points follow in time.
    `branches` says that a track may be a whole lineage, even though there are no links.
    """

    track: np.ndarray
    ids: np.ndarray
    frames: np.ndarray
    axes: list[np.ndarray]
    units: list[str]
    interval: Stated
    notes: list[str]
    units_from: str = "as the file states"
    links: np.ndarray | None = None
    labels: dict[str, pd.Categorical] = field(default_factory=dict)
    branches: bool = False
    simulated: bool = False
    format: str = ""
    movie_labels: tuple[str, ...] = ()


def natural_order(text: Any) -> list[Any]:
    """A sort key under which cell2 comes before cell10."""
    parts = re.split(r"([0-9]{1,18})", str(text))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def code_of_each(values: pd.Categorical, group: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, the code of a value that it has, or -1 if all are blank."""
    codes, given = np.full(count, -1), values.codes >= 0
    codes[group[given]] = values.codes[given]
    return codes


def assemble(points: Points, name: str, interval: float | None, pixel: np.ndarray | None) -> Tracks:
    """Calibrate the points, where `interval` and `pixel` override the file, and cut lineages."""
    axes, notes = points.axes, points.notes
    if len(axes) == 3 and axes[2].min() == axes[2].max():
        axes = axes[:2]
        notes.append("z is constant, so the tracks are 2D")
    origins = {
        "lengths_from": "file" if pixel is None else "argument",
        "interval_from": "file" if interval is None else "argument",
    }
    scales, interval = _calibrate(points, len(axes), interval, pixel)
    order, frames, starts, track = _segments(points)
    positions = np.empty((len(frames), len(axes)))
    for place, scale in enumerate(np.broadcast_to(scales, len(axes))):
        np.multiply(axes[place][order], scale, out=positions[:, place])
    offsets = np.r_[starts, len(frames)]
    segment = np.empty(len(frames), int)
    if points.labels or points.links is not None:
        segment[order] = np.repeat(np.arange(len(starts)), np.diff(offsets))
    labels = {
        label: np.array([*values.categories, ""], object)[
            code_of_each(values, segment, len(starts))
        ]
        for label, values in points.labels.items()
    }
    ids = points.ids[track]
    if (cut := np.bincount(track)[track] > 1).any():
        labels["lineage"] = ids.astype(str).astype(object)
        part = np.arange(len(track)) - np.searchsorted(track, track) + 1
        ids = labels["lineage"] + np.where(cut, "#" + part.astype(str).astype(object), "")
        lineages = len(np.unique(track[cut]))
        notes.append(f"cut {lineages:,} tracks into {cut.sum():,} unbranched ones")
        if points.links is not None:
            labels["parent"] = np.full(len(ids), "", object)
            ends = segment[points.links]
            for parent, child in np.unique(ends[:, ends[0] != ends[1]], axis=1).T:
                labels["parent"][child] += " + " * bool(labels["parent"][child]) + ids[parent]
    columns = [labels[label] for label in points.movie_labels]
    movies = np.array([":".join(values) for values in zip(*columns, strict=True)], object)
    labels.pop("cellmotility_movie", None)
    return Tracks(
        positions,
        frames,
        offsets,
        interval,
        ids,
        labels,
        name,
        points.simulated,
        tuple(notes),
        movies,
        points.format,
        **origins,
    )


def _calibrate(
    points: Points, dims: int, interval: float | None, pixel: np.ndarray | None
) -> tuple[np.ndarray, float]:
    """µm in a unit of each axis, and minutes in a frame. What nobody states is an error."""
    units = points.units[:dims]
    scales = [length_scale(unit) for unit in units]
    written = ", ".join(dict.fromkeys(map(_tidy, units)))
    stated, why = points.interval
    needs = {}
    if pixel is None and None in scales:
        example = "(x, y, z), such as (0.65, 0.65, 2)" if dims == 3 else "0.65"
        needs["pixel_size"] = (
            f"The file does not state its scale (its unit is {written}). Give the µm in one unit "
            f"of its coordinates as pixel_size={example}, or 1 if they are µm already."
        )
    if interval is None and stated is None:
        needs["frame_interval"] = (
            f'The frame interval is not stated ({why}). Give it, as in frame_interval="20 s".'
        )
    if pixel is not None and 1 < len(pixel) < dims:
        needs["pixel_size"] = "The tracks are 3D: give pixel_size=(x, y, z)."
    if needs:
        raise ReadError(" ".join(needs.values()), *needs)
    if pixel is None:
        converted = "" if written == "µm" else ", converted to µm"
        points.notes.append(f"lengths: {written}, {points.units_from}{converted}")
    else:
        overridden = "" if None in scales else f", which overrides {written} {points.units_from}"
        sizes = ", ".join(f"{size:g}" for size in pixel[:dims])
        points.notes.append(f"lengths: {sizes} µm a unit, from pixel_size{overridden}")
    if interval is not None:
        overridden = f", which overrides the file's {stated:g} min" if stated else f" ({why})"
        why = f"from frame_interval{overridden}"
    interval = interval or stated or np.nan
    points.notes.append(f"frame interval: {interval:g} min, {why}")
    return np.array(scales) if pixel is None else pixel[:dims], interval


def _tidy(unit: str) -> str:
    return "µm" if length_scale(unit) == 1 else unit.strip("()[] ") or "not given"


def _segments(points: Points) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray, np.ndarray]:
    """An order for the points, the frames in it, and each unbranched segment's start and track."""
    piece = points.track if points.links is None else _unbranched(points, points.links)
    order = sort_order(piece, points.frames)
    frames, counts = points.frames[order], np.bincount(piece)
    starts = (counts.cumsum() - counts)[counts > 0]
    twin = np.r_[False, frames[1:] == frames[:-1]]
    twin[starts] = False
    if twin.any():
        alone = twin | np.roll(twin, -1)
        # A lineage starts as one cell. IDs that mostly start as several are from several movies.
        mostly = min(alone[starts].mean(), alone.mean()) > 0.5
        if mostly and alone.sum() > 4 and not points.branches:
            raise ReadError(
                "Most tracks have two points or more in one frame. If IDs start again with each "
                'movie, name its column, as in labels=["dish"]. If a spreadsheet rounded the IDs, '
                "export them again.",
                "labels",
            )
        starts = np.union1d(starts, np.flatnonzero(alone | np.roll(alone, 1)))
        order = np.arange(len(frames))[order]
        rows = order[alone]  # twins go by position, so that the order of rows changes nothing
        ranks = [*(axis[rows] for axis in points.axes), frames[alone], piece[rows]]
        order[alone] = rows[np.lexsort(ranks)]
        points.notes.append(
            f"{len(rows):,} points share a track and a frame, and the file has no links to tell "
            "them apart: each stands alone, and later points start a new segment"
        )
    first_rows = starts if isinstance(order, slice) else order[starts]
    return order, frames, starts, points.track[first_rows]


def _unbranched(points: Points, links: np.ndarray) -> np.ndarray:
    """Each point's segment, once links that leave a division or enter a merge are gone."""
    source, target = links
    count = len(points.frames)
    children, parents = np.bincount(source, minlength=count), np.bincount(target, minlength=count)
    kept = (children[source] == 1) & (parents[target] == 1)
    kept &= points.frames[source] < points.frames[target]
    head = np.arange(count)
    head[target[kept]] = source[kept]
    for _ in range(count.bit_length()):  # each pass doubles the reach towards the first point
        head = head[head]
    if divisions := np.count_nonzero(children > 1) + np.count_nonzero(parents > 1):
        points.notes.append(f"{divisions:,} divisions or merges; segments know their parent")
    rank = np.empty(count, int)
    rank[sort_order(points.track, points.frames)] = np.arange(count)
    return rank[head]
