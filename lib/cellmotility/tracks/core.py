"""`Tracks`: an immutable, ragged set of 2D or 3D tracks that knows its gaps."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cellmotility.results import Result
from cellmotility.tracks.csv_text import File, write_csv
from cellmotility.tracks.units import Time, minutes

AXES = "xyz"
MAX_FRAME = 10**7
"""Frame numbers beyond this are refused: no experiment has them, and a time stamp might."""


@dataclass(frozen=True, eq=False, repr=False)
class Tracks(Result):
    """Track `i` is the rows `offsets[i]:offsets[i + 1]` of `positions` (µm) and `frames`.

    Within a track, frames increase strictly; a gap is a frame number that is absent. `ids` and
    each of the `labels` hold one value a track. `notes` says how the tracks came to be.
    """

    positions: np.ndarray
    frames: np.ndarray
    offsets: np.ndarray
    frame_interval: float
    ids: np.ndarray
    labels: dict[str, np.ndarray] = field(default_factory=dict)
    name: str = "tracks"
    simulated: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.frame_interval > 0:
            raise ValueError(f"frame_interval must be positive, not {self.frame_interval}.")
        for array in (self.positions, self.frames, self.offsets, self.ids, *self.labels.values()):
            array.flags.writeable = False

    @classmethod
    def from_frame(cls, table: pd.DataFrame, frame_interval: Time, **details: Any) -> Self:
        """From the columns `track, frame, x, y[, z]`, with rows in any order."""
        if missing := [name for name in ("track", "frame", "x", "y") if name not in table]:
            raise ValueError(f"The table lacks the column {', '.join(missing)}.")
        axes = [axis for axis in AXES if axis in table]
        positions = table[axes].to_numpy(float)
        frames = table["frame"].to_numpy(float)
        track, ids = pd.factorize(table["track"], sort=True)
        for bad, problem in [
            (track < 0, "has no track"),
            (~np.isfinite(positions).all(axis=1), "has a missing or infinite coordinate"),
            (frames != np.round(frames), "has a frame that is not a whole number"),
            (np.abs(frames) > MAX_FRAME, f"has a frame beyond the limit of {MAX_FRAME:,}"),
        ]:
            if bad.any():
                raise ValueError(f"Row {table.index[bad.argmax()]} {problem}.")
        keys = _keys(track, frames.astype(np.int64))
        order = np.argsort(keys, kind="stable")
        if (repeated := np.diff(keys[order]) == 0).any():
            row = order[repeated.argmax()]
            raise ValueError(f"Track {ids[track[row]]} has two points in frame {frames[row]:.0f}.")
        offsets = np.r_[0, np.cumsum(np.bincount(track, minlength=len(ids)))]
        return cls(
            np.ascontiguousarray(positions[order]),
            frames[order].astype(np.int64),
            offsets,
            minutes(frame_interval),
            np.array(ids),
            **details,
        )

    @classmethod
    def from_array(cls, positions: ArrayLike, frame_interval: Time, **details: Any) -> Self:
        """From complete tracks of equal length, shaped (track, frame, axis)."""
        positions = np.array(positions, dtype=float, order="C")
        if positions.ndim != 3 or positions.shape[2] not in (2, 3):
            raise ValueError(f"Positions must be (tracks, frames, 2 or 3), not {positions.shape}.")
        if not np.isfinite(positions).all():
            raise ValueError("Positions must be finite. For tracks with gaps, use from_frame.")
        return cls.around(positions, frame_interval, **details)

    @classmethod
    def around(cls, positions: np.ndarray, frame_interval: Time, **details: Any) -> Self:
        """`from_array` for a simulator's own array, which is neither checked nor copied."""
        count, length, dims = positions.shape
        return cls(
            positions.reshape(-1, dims),
            np.tile(np.arange(length), count),
            np.arange(count + 1) * length,
            minutes(frame_interval),
            np.arange(count),
            **details,
        )

    @classmethod
    def join(cls, parts: Sequence["Tracks"], **details: Any) -> Self:
        """Several sets as one. Unless `details` give them, IDs count from 0 and labels are lost."""
        first = parts[0]
        for part in parts:
            if (
                part.dims != first.dims
                or abs(part.frame_interval / first.frame_interval - 1) > 1e-3
            ):
                raise ValueError(
                    f"{first.name} is {first.dims}D with a frame interval of "
                    f"{first.frame_interval:g} min, but {part.name} is {part.dims}D with "
                    f"{part.frame_interval:g} min. Analyse them separately."
                )
        counts = np.concatenate([part.point_counts for part in parts])
        details.setdefault("ids", np.arange(len(counts)))
        return cls(
            np.concatenate([part.positions for part in parts]),
            np.concatenate([part.frames for part in parts]),
            np.r_[0, counts.cumsum()],
            first.frame_interval,
            simulated=any(part.simulated for part in parts),
            **details,
        )

    def to_frame(self) -> pd.DataFrame:
        """A row a point: `track, frame, t, x, y[, z]`."""
        columns = {"track": self.ids[self.track_index], "frame": self.frames, "t": self.times}
        return pd.DataFrame(columns | dict(zip(self.axes, self.positions.T, strict=True)))

    def to_csv(self, path: File) -> None:
        """A row a point, with its units and labels, which `read_tracks` reads back the same."""
        units = {"t": "t [min]"} | {axis: f"{axis} [µm]" for axis in AXES}
        table, track = self.to_frame().rename(columns=units), self.track_index
        if clash := self.labels.keys() & {*table, *AXES, "frame_interval", "simulated"}:
            raise ValueError(f"The label {clash.pop()!r} has the name of a column: rename it.")
        about = {"frame_interval [min]": self.frame_interval, "cellmotility_format": 1}
        about |= {"simulated": True} if self.simulated else {}
        labels = {name: values[track] for name, values in self.labels.items()}
        write_csv(table.assign(**labels, **about), path)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: Any) -> Self:
        """The tracks at a position, a slice, a list of positions or a mask."""
        chosen = np.atleast_1d(np.arange(len(self))[which])
        counts = self.point_counts[chosen]
        offsets = np.r_[0, np.cumsum(counts)]
        rows = np.repeat(self.offsets[chosen] - offsets[:-1], counts) + np.arange(offsets[-1])
        return replace(
            self,
            positions=self.positions.take(rows, axis=0),
            frames=self.frames[rows],
            offsets=offsets,
            ids=self.ids[chosen],
            labels={name: values[chosen] for name, values in self.labels.items()},
        )

    def select(self, min_duration: Time) -> Self:
        """The tracks whose last time minus first time is at least `min_duration`."""
        shortest = minutes(min_duration)
        keep = self.durations >= shortest * (1 - 1e-9)
        note = f"kept {keep.sum()} of {len(self)} tracks that last {shortest:g} min or more"
        return replace(self[keep], notes=(*self.notes, note))

    def only_points(self, mask: np.ndarray) -> Self:
        """The same tracks with fewer points."""
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        offsets = np.searchsorted(rows, self.offsets)
        if not (counts := np.diff(offsets)).all():
            raise ValueError(f"Track {self.ids[counts.argmin()]} would have no point left.")
        return replace(
            self,
            positions=self.positions.take(rows, axis=0),
            frames=self.frames[rows],
            offsets=offsets,
        )

    def in_plane(self) -> Self:
        return replace(self, positions=np.ascontiguousarray(self.positions[:, :2]))

    def without_flat_z(self) -> Self:
        """2D tracks saved with a constant z are 2D, which matters wherever a formula holds d."""
        if self.dims == 3:
            z = self.positions[:, 2]
            if (z == np.repeat(z[self.offsets[:-1]], self.point_counts)).all():
                return self.in_plane()
        return self

    @property
    def dims(self) -> int:
        return self.positions.shape[1]

    @property
    def axes(self) -> str:
        return AXES[: self.dims]

    @property
    def times(self) -> np.ndarray:
        return self.frames * self.frame_interval

    @property
    def point_counts(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def spans(self) -> np.ndarray:
        """Each track's last frame minus its first."""
        return self.frames[self.offsets[1:] - 1] - self.frames[self.offsets[:-1]]

    @property
    def durations(self) -> np.ndarray:
        return self.spans * self.frame_interval

    @property
    def net_displacements(self) -> np.ndarray:
        """Each track's last position minus its first."""
        return self.positions[self.offsets[1:] - 1] - self.positions[self.offsets[:-1]]

    @property
    def missing_frames(self) -> np.ndarray:
        """How many frames each track lacks between its first and its last."""
        return self.spans + 1 - self.point_counts

    @property
    def track_index(self) -> np.ndarray:
        """For each point, the position of its track."""
        return np.repeat(np.arange(len(self)), self.point_counts)

    @property
    def checksum(self) -> str:
        """SHA-256 of the geometry: positions, frames and frame interval."""
        digest = hashlib.sha256(repr((self.frame_interval, self.dims)).encode())
        for array in (self.positions, self.frames, self.offsets):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def in_frames(self, time: Time) -> int:
        """A time as a whole number of frames. Any other time is an error."""
        frames = minutes(time) / self.frame_interval
        if abs(frames - round(frames)) > 1e-3:
            raise ValueError(
                f"{minutes(time):g} min is not a whole number of frames "
                f"of {self.frame_interval:g} min."
            )
        return round(frames)

    def pairs(self, lag: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The rows of every two points of one track that are exactly `lag` frames apart."""
        keys = _keys(self.track_index, self.frames)
        later = np.searchsorted(keys, keys + min(lag, 2 * MAX_FRAME + 1)).clip(max=len(keys) - 1)
        found = keys[later] == keys + lag
        return np.flatnonzero(found), later[found]

    def displacements(self, lag: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Every r(t + lag frames) − r(t) in µm, and the position of each one's track."""
        earlier, later = self.pairs(lag)
        return self.positions[later] - self.positions[earlier], self.track_index[earlier]

    def describe(self) -> dict[str, str]:
        facts = {
            "data": self.name,
            "tracks": f"{len(self):,} {'simulated ' * self.simulated}tracks in {self.dims}D, "
            f"{len(self.frames):,} points",
            "frame interval": f"{self.frame_interval:g} min",
        }
        if len(self):
            facts["durations"] = f"{self.durations.min():g} to {self.durations.max():g} min"
            facts["tracks with gaps"] = f"{np.count_nonzero(self.missing_frames):,}"
        return facts | {f"note {number}": note for number, note in enumerate(self.notes, 1)}


def _keys(track: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """One integer a point that sorts by track, then frame; no lag reaches the next track."""
    return track.astype(np.int64) * (8 * MAX_FRAME) + frames
