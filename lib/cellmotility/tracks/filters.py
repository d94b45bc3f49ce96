"""The filters of `Tracks.select`, which the commands and the electrotaxis TOML file share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cellmotility.tracks.selection import as_text, has_id
from cellmotility.tracks.units import Time, minutes, time_text
from cellmotility.tracks.validation import AXES

if TYPE_CHECKING:
    from cellmotility.tracks.core import Tracks

Chosen = TypeVar("Chosen", bound="Tracks")
Limits = Sequence[Time | None] | str
"""The lowest and highest value, as a pair or as "LOW:HIGH". An end that is left out is open."""

ROUNDING = 1e-9
"""The relative error allowed for floating point, so that 9 frames of 20 s last 3 min."""


@dataclass(frozen=True)
class Removal:
    """How many tracks and points one filter removed, and how many it was given."""

    filter: str
    tracks: int
    points: int
    of_tracks: int
    of_points: int


@dataclass(frozen=True)
class Filters:
    """The arguments of `Tracks.select`. A value that makes no sense is refused at once."""

    min_duration: Time | None = None
    ids: Iterable[Any] | int | str | None = None
    min_points: int | None = None
    time_window: Limits | None = None
    region: Mapping[str, Limits] | None = None
    where: Mapping[str, Any] | None = None
    ignore_z: bool = False
    drop_flagged: Any = None

    def __post_init__(self) -> None:
        if self.min_duration is not None:
            minutes(self.min_duration)
        if self.min_points is not None and not _is_count(self.min_points):
            raise ValueError(f"min_points is a whole number from 1, not {self.min_points!r}.")
        if not isinstance(self.ignore_z, bool | np.bool_):
            raise ValueError(f"ignore_z is true or false, not {self.ignore_z!r}.")
        if not isinstance(self.where or {}, Mapping):
            raise ValueError("where gives each label the value to keep, or a list of values.")
        if not isinstance(self.region or {}, Mapping) or not set(self.region or {}) <= set(AXES):
            raise ValueError("A region gives the limits of x, y or z, in µm.")
        self._limits()

    def apply(self, tracks: Chosen) -> Chosen:
        """Whole tracks go first, then points, and last the tracks that have become too short."""
        keeps: dict[str, np.ndarray] = {}
        if self.ids is not None:
            keeps["tracks with other IDs"] = has_id(self.ids, tracks.ids)
        for label, wanted in (self.where or {}).items():
            values = as_text(wanted)
            name = f"tracks whose {label} is not {' or '.join(values)}"
            keeps[name] = as_text(_label(tracks, label)).isin(values)
        if self.drop_flagged is not None:
            keeps["flagged tracks"] = ~_is_flagged(self.drop_flagged, len(tracks))
        tracks = keep_tracks(tracks, keeps)

        for axis, (low, high) in self._limits().items():
            tracks = _keep_between(tracks, axis, low, high)
        if self.ignore_z:
            tracks = _recorded(tracks, tracks.in_plane(), "the z coordinate")

        keeps = {}
        if self.min_points is not None:
            name = f"tracks of fewer than {self.min_points} points"
            keeps[name] = tracks.point_counts >= self.min_points
        if self.min_duration is not None:
            shortest = minutes(self.min_duration)
            name = f"tracks that last less than {time_text(shortest)}"
            keeps[name] = tracks.durations >= shortest * (1 - ROUNDING)
        return keep_tracks(tracks, keeps)

    def _limits(self) -> dict[str, tuple[float, float]]:
        """The limits of the time `t` and of each axis that has any."""
        limits = {}
        if self.time_window is not None:
            limits["t"] = _pair(self.time_window, "The time window", minutes)
        for axis, ends in (self.region or {}).items():
            limits[axis] = _pair(ends, f"The region's {axis}", _micrometres)
        return limits


def keep_tracks(tracks: Chosen, keeps: Mapping[str, np.ndarray]) -> Chosen:
    """Apply masks of the same tracks in turn. Each is named after what it removes."""
    left = np.ones(len(tracks), bool)
    for name, keep in keeps.items():
        tracks = _recorded(tracks, tracks[keep[left]], name)
        left &= keep
    return tracks


def _keep_between(tracks: Chosen, axis: str, low: float, high: float) -> Chosen:
    """Keep the points whose time or coordinate lies within limits. The others become gaps."""
    if axis == "t":
        values = tracks.times
        ends = [time_text(end) for end in (low, high)]
        sides = [f"before {ends[0]}", f"after {ends[1]}"]
    elif axis in tracks.axes:
        values = tracks.positions[:, AXES.index(axis)]
        sides = [f"with {axis} below {low:g} µm", f"with {axis} above {high:g} µm"]
    else:
        raise ValueError("These tracks are 2D, so a region cannot limit z.")
    closed = [side for side, end in zip(sides, (low, high), strict=True) if math.isfinite(end)]
    slack = ROUNDING * np.abs(values)
    inside = (values + slack >= low) & (values - slack <= high)
    owner = tracks.track_index
    seen = np.bincount(owner[inside], minlength=len(tracks)) > 0
    kept = tracks[seen].only_points(inside[seen[owner]])
    return _recorded(tracks, kept, f"points {' or '.join(closed)}")


def _recorded(before: Tracks, after: Chosen, name: str) -> Chosen:
    """The tracks after a filter, with a record and a note of what it removed."""
    points = len(before.frames)
    removal = Removal(
        name, len(before) - len(after), points - len(after.frames), len(before), points
    )
    note = f"left out {name}: kept {len(after):,} of {len(before):,} tracks"
    return replace(after, removed=(*after.removed, removal), notes=(*after.notes, note))


def _label(tracks: Tracks, label: str) -> np.ndarray:
    known = {"movie": tracks.movies} | tracks.labels
    if label not in known:
        raise ValueError(f"The tracks have no label {label!r}. They have: {', '.join(known)}.")
    return known[label]


def _is_flagged(flags: Any, count: int) -> np.ndarray:
    flags = np.asarray(flags, object)
    if flags.shape != (count,):
        raise ValueError(
            "drop_flagged takes one flag for each of these tracks. Pass "
            "cm.check_quality(tracks).flags."
        )
    return flags.astype(bool)


def _is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and bool(value >= 1)


def _micrometres(length: Any) -> float:
    try:
        return float(length)
    except ValueError:
        raise ValueError(f"Cannot read {length!r} as a length: write a number of µm.") from None


def _pair(limits: Limits, what: str, read: Callable[[Any], float]) -> tuple[float, float]:
    ends = limits.split(":") if isinstance(limits, str) else limits
    if not np.iterable(ends) or len(ends) != 2 or all(end in (None, "") for end in ends):
        raise ValueError(f"{what} needs two ends, as in 10:40. One may be left out, as in 10:.")
    low = -math.inf if ends[0] in (None, "") else read(ends[0])
    high = math.inf if ends[1] in (None, "") else read(ends[1])
    if not low < high:
        raise ValueError(f"{what} must start before it ends, and {limits!r} does not.")
    return low, high
