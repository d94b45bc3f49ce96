"""From a file's points to unbranched tracks in µm and minutes. Every reader ends here."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cellmotility.tracks.core import MAX_FRAME, Tracks
from cellmotility.tracks.units import length_scale, time_scale

JITTER = 0.25
"""How far a time stamp may stray from its frame, as a share of the interval."""


class NoTracksError(ValueError):
    """The file is of another kind altogether, so a folder is read without it."""


class Stated(NamedTuple):
    """The frame interval that a file states and where, or None and why it does not count."""

    minutes: float | None
    why: str


@dataclass
class Points:
    """A row a point, in any order and in the file's own units.

    `track` indexes `ids`. `units` holds each axis's unit as written. `links` is two rows of point
    numbers, from and to, where the file has every link; otherwise a track's points follow in time.
    """

    track: np.ndarray
    ids: np.ndarray
    frames: np.ndarray
    positions: np.ndarray
    units: list[str]
    interval: Stated
    notes: list[str]
    units_from: str = "as the file states"
    links: np.ndarray | None = None
    labels: dict[str, pd.Categorical] = field(default_factory=dict)
    simulated: bool = False


def natural(text: Any) -> list[Any]:
    """A sort key under which cell2 comes before cell10."""
    parts = re.split(r"([0-9]{1,18})", str(text))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def sort_order(track: np.ndarray, when: np.ndarray) -> np.ndarray | slice:
    """The rows by track, then by `when`."""
    if when.dtype.kind == "f":
        when = pd.factorize(when, sort=True)[0]
    keys = track * (np.ptp(when) + 1) + (when - when.min())
    if (keys[1:] >= keys[:-1]).all():
        return slice(None)
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 62:
        return np.argsort(keys, kind="stable")
    keys <<= bits  # sorting keys that carry their row is several times as fast as argsort
    keys |= np.arange(len(keys))
    keys.sort()
    return keys & ((1 << bits) - 1)


def read_clock(
    track: np.ndarray, times: np.ndarray, unit: str, frames: np.ndarray | None = None
) -> tuple[np.ndarray, Stated]:
    """Frames and their interval from time stamps, sorted within tracks, that may jitter."""
    within = track[1:] == track[:-1]
    elapsed = np.diff(times) * within
    moving = elapsed[elapsed > 0]
    if not len(moving):
        raise ValueError("Time never advances within a track.")
    if frames is None:
        # The short steps are single frames, and the rest are gaps.
        some = moving[:: len(moving) // 10_000 + 1]
        short = np.quantile(some, 0.25, method="lower")
        steps = np.rint(elapsed / some[(some > short / 1.5) & (some < short * 1.5)].mean())
    else:
        steps = np.diff(frames) * within
    interval = moving.sum() / max(steps.sum(), 1)
    starts = np.flatnonzero(np.r_[True, ~within])
    counts = np.diff(starts, append=len(times))
    age = np.r_[0, np.cumsum(steps)]
    age -= np.repeat(age[starts], counts)
    slip = elapsed / interval - steps
    if (worst := np.abs(slip).max()) > 1e-9:
        # Small slips may add up like a random walk, but not like a change of interval.
        drift = (times - np.repeat(times[starts], counts)) / interval - age
        if worst > JITTER or (np.abs(drift) > JITTER + 0.05 * np.sqrt(age)).any():
            at = np.abs(slip).argmax()
            raise ValueError(
                f"The time stamps are irregular: frames are about {interval:.4g} apart, but "
                f"{times[at]:.10g} is followed by {times[at + 1]:.10g}."
            )
    if frames is None:
        zero = times.min() if np.abs(times).max() > interval * MAX_FRAME / 10 else 0.0
        first = (times.min() - zero) / interval
        born = np.rint((times[starts] - times.min()) / interval) + np.rint(first)
        if born.max() + age.max() > MAX_FRAME:
            raise ValueError(f"The time stamps span more than the limit of {MAX_FRAME:,} frames.")
        frames = (np.repeat(born, counts) + age).astype(np.int64)
    # The roundest number of seconds that the jitter allows, so that round lags are whole frames.
    seconds = interval * 60 * (time_scale(unit) or 1 / 60)
    doubt = np.clip(2 * worst / max(age.max(), 1), 1e-12, 0.01) * seconds
    rounded = (float(f"{seconds:.{digits}g}") for digits in range(1, 18))
    seconds = next(value for value in rounded if abs(value - seconds) <= doubt)
    stated = stated_interval(seconds, "s") if time_scale(unit) else stated_interval(seconds, unit)
    if stated.minutes and worst > 1e-3:
        stated = Stated(stated.minutes, f"from time stamps that jitter by up to {worst:.1%}")
    return frames, stated


def stated_interval(value: float, unit: str) -> Stated:
    scale = time_scale(unit)
    if not scale:
        return Stated(None, f"its unit of time is {unit!r}" if unit else "its times have no unit")
    if not 0 < value < np.inf:
        return Stated(None, f"it says {value:g} {unit}")
    if abs(value * scale * 60 - 1) < 1e-9:
        return Stated(None, "it says exactly 1 s, which is what uncalibrated images say")
    return Stated(value * scale, "as the file states")


def assemble(points: Points, name: str, interval: float | None, pixel: np.ndarray | None) -> Tracks:
    """Calibrate the points, where `interval` and `pixel` override the file, and cut lineages."""
    positions, notes = points.positions, points.notes
    if positions.shape[1] == 3 and (positions[:, 2] == positions[0, 2]).all():
        positions = positions[:, :2]
        notes.append("z is constant, so the tracks are 2D")
    scale, interval = _calibrate(points, positions.shape[1], interval, pixel)
    order, starts = _segments(points)
    positions = positions[order] if isinstance(order, slice) else positions.take(order, axis=0)
    track = points.track[order][starts]
    segment = None
    if points.labels or points.links is not None:
        segment = np.empty(len(positions), int)
        segment[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(positions)))
    labels = {
        label: pd.Series(values).groupby(segment).first().astype(object).fillna("").to_numpy(object)
        for label, values in points.labels.items()
    }
    ids = points.ids[track]
    if (cut := np.bincount(track)[track] > 1).any():
        labels["lineage"] = ids.astype(str).astype(object)
        part = np.arange(len(track)) - np.searchsorted(track, track) + 1
        ids = np.where(
            cut, labels["lineage"] + "#" + part.astype(str).astype(object), labels["lineage"]
        )
        notes.append(
            f"cut {len(np.unique(track[cut])):,} tracks into {cut.sum():,} unbranched ones"
        )
        if points.links is not None and segment is not None:
            labels["parent"] = np.full(len(ids), "", object)
            ends = segment[points.links]
            for parent, child in np.unique(ends[:, ends[0] != ends[1]], axis=1).T:
                labels["parent"][child] += " + " * bool(labels["parent"][child]) + ids[parent]
    return Tracks(
        np.multiply(positions, scale, order="C"),
        points.frames[order],
        np.r_[starts, len(positions)],
        interval,
        ids,
        labels,
        name,
        points.simulated,
        tuple(notes),
    )


def _calibrate(
    points: Points, dims: int, interval: float | None, pixel: np.ndarray | None
) -> tuple[np.ndarray, float]:
    """µm in a unit of each axis, and minutes in a frame. What nobody states is an error."""
    units = points.units[:dims]
    scales = [length_scale(unit) for unit in units]
    written = ", ".join(dict.fromkeys(map(_tidy, units)))
    stated, why = points.interval
    needs = []
    if pixel is None and None in scales:
        example = "(x, y, z), such as (0.65, 0.65, 2)" if dims == 3 else "0.65"
        needs.append(
            f"The file does not state its scale (its unit is {written}). Give the µm in one unit "
            f"of its coordinates as pixel_size={example}, or 1 if they are µm already."
        )
    if interval is None and stated is None:
        needs.append(
            f"The file does not state its frame interval ({why}). "
            'Give it, as in frame_interval="20 s".'
        )
    if pixel is not None and 1 < len(pixel) < dims:
        needs.append("The tracks are 3D: give pixel_size as (x, y, z).")
    if needs:
        raise ValueError(" ".join(needs))
    if pixel is None:
        converted = "" if written == "µm" else ", converted to µm"
        points.notes.append(f"lengths: {written}, {points.units_from}{converted}")
    else:
        overridden = "" if None in scales else f", which overrides {written} {points.units_from}"
        sizes = ", ".join(f"{size:g}" for size in pixel[:dims])
        points.notes.append(f"lengths: {sizes} µm a unit, from pixel_size{overridden}")
    if interval is not None:
        why = "from frame_interval" + (
            f", which overrides the file's {stated:g} min" if stated else ""
        )
    interval = interval or stated or np.nan
    points.notes.append(f"frame interval: {interval:g} min, {why}")
    return np.array(scales) if pixel is None else pixel[:dims], interval


def _tidy(unit: str) -> str:
    return "µm" if length_scale(unit) == 1 else unit.strip("()[] ") or "not given"


def _segments(points: Points) -> tuple[np.ndarray | slice, np.ndarray]:
    """An order for the points, and the places in it where an unbranched segment starts."""
    piece = points.track if points.links is None else _unbranched(points, points.links)
    order = sort_order(piece, points.frames)
    piece, frames = piece[order], points.frames[order]
    start = np.r_[True, piece[1:] != piece[:-1]]
    twin = np.r_[False, frames[1:] == frames[:-1]] & ~start
    if twin.any():
        alone = twin | np.roll(twin, -1)
        start |= alone | np.roll(alone, 1)
        order, at = np.arange(len(piece))[order], np.flatnonzero(alone)
        # Twins go by position, so that the order of the rows changes nothing.
        order[at] = order[at][np.lexsort((*points.positions[order[at]].T, frames[at], piece[at]))]
        points.notes.append(
            f"{len(at):,} points share a track and a frame, and the file has no links to tell "
            "them apart: each stands alone, and later points start a new segment"
        )
    return order, np.flatnonzero(start)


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
