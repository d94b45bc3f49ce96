"""From a file's points to unbranched tracks in µm and minutes. Every format ends here."""

import numpy as np

from cellmotility.readers import lineages
from cellmotility.readers.calibration import calibrate
from cellmotility.readers.points import Options, Points, value_of_each
from cellmotility.readers.sampling import without_shared_step
from cellmotility.tracks.core import Tracks


def assemble(points: Points, name: str, options: Options) -> Tracks:
    """Calibrate the points, cut their lineages, and give each track its labels and movie."""
    if len(points.axes) == 3 and np.ptp(points.axes[2]) == 0:
        points.axes = points.axes[:2]
        points.units = points.units[:2]
        points.notes.append("z is constant, so the tracks are 2D")
    scales, frame_interval = calibrate(points, options)
    segments = lineages.segments(points, options.one_movie)
    rows = segments.rows
    offsets = np.append(segments.starts, len(rows))
    positions = np.empty((len(rows), len(scales)))
    for axis, scale in enumerate(scales):
        positions[:, axis] = points.axes[axis][rows] * scale

    track = points.track[rows[segments.starts]]
    labels = {}
    for label, values in points.labels.items():
        labels[label] = value_of_each(values, points.track, len(points.ids))[track]
    ids = _segment_ids(points, track, labels)
    if "lineage" in labels and points.links is not None:
        labels["parent"] = _parents(points.links, rows, offsets, ids)
    tracks = Tracks(
        positions=positions,
        frames=points.frames[rows],
        offsets=offsets,
        frame_interval=frame_interval,
        ids=ids,
        labels=labels,
        name=name,
        simulated=points.simulated,
        notes=tuple(points.notes),
        movies=np.full(len(ids), name, object) if points.movies is None else points.movies[track],
        format=points.format,
        lengths_from="file" if options.pixel_size is None else "argument",
        interval_from="file" if options.frame_interval is None else "argument",
    )
    return without_shared_step(tracks, points, options)


def _segment_ids(points: Points, track: np.ndarray, labels: dict[str, np.ndarray]) -> np.ndarray:
    """The IDs, in which a track 7 that was cut becomes 7#1, 7#2 and so on. Adds `lineage`."""
    ids = points.ids[track]
    was_cut = np.bincount(track)[track] > 1
    if not was_cut.any():
        return ids
    lineage = ids.astype(str).astype(object)
    labels["lineage"] = lineage
    number = np.arange(len(track)) - np.searchsorted(track, track) + 1
    cut_count = len(np.unique(track[was_cut]))
    points.notes.append(f"cut {cut_count:,} tracks into {was_cut.sum():,} unbranched ones")
    return np.where(was_cut, lineage + "#" + number.astype(str).astype(object), lineage)


def _parents(
    links: np.ndarray, rows: np.ndarray, offsets: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    """Each segment's parents: none, one after a division, or several after a merge."""
    segment = np.empty(len(rows), int)
    segment[rows] = np.repeat(np.arange(len(ids)), np.diff(offsets))
    ends = segment[links]
    parents: list[list[str]] = [[] for _ in ids]
    for parent, child in np.unique(ends[:, ends[0] != ends[1]], axis=1).T:
        parents[child].append(ids[parent])
    return np.array([" + ".join(names) for names in parents], object)
