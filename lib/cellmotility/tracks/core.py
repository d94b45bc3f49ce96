"""`Tracks`: an immutable, ragged set of 2D or 3D tracks that knows its gaps and its movies."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cellmotility.results import Result
from cellmotility.tracks.csv_text import File, write_tracks
from cellmotility.tracks.filters import Filters, Limits, Removal
from cellmotility.tracks.selection import positions_of
from cellmotility.tracks.units import Time, minutes, time_text
from cellmotility.tracks.validation import AXES, LONGEST_LAG, offsets_of, point_keys, sorted_points

UNNAMED = "tracks"

TIME_TOLERANCE = 1e-3
"""Times that differ by this fraction of a frame are equal, since files round their intervals."""


@dataclass(frozen=True, eq=False, repr=False)
class Tracks(Result):
    """A set of tracks in µm and minutes, which cannot be changed.

    Get one from `read_tracks`, `Tracks.from_frame` or `Tracks.from_array`.

    Attributes
    ----------
    positions : ndarray of shape (points, 2 or 3)
        The coordinates in µm. Track `i` is the rows `offsets[i]:offsets[i + 1]`.
    frames : ndarray of shape (points,)
        Frame numbers, which increase within a track. A gap is a number that is absent.
    offsets : ndarray of shape (tracks + 1,)
        The row at which each track starts, followed by the number of points.
    frame_interval : float
        Minutes from one frame to the next.
    ids : ndarray of shape (tracks,)
        Each track's ID.
    labels : dict of ndarray
        Columns with one value per track, such as its condition.
    name : str
        What the data are called in displays and captions.
    simulated : bool
        Whether any track is simulated.
    notes : tuple of str
        How the tracks came to be, for people to read.
    movies : ndarray of shape (tracks,)
        The name of each track's movie. By default it is the label `source`, or else `name`.
    format : str
        The format of the file, such as "Imaris". It is empty for tracks made in Python.
    lengths_from, interval_from : {"file", "argument", "mixed"}
        Where the unit of length and the frame interval came from. Tracks joined from
        several kinds of source have "mixed", here and in `format`.
    frame_step : int
        How many of the file's frames make one frame here, if they were renumbered.
    removed : tuple of Removal
        How many `tracks` and `points` each `filter` of `select` has removed.

    Examples
    --------
    >>> tracks = Tracks.from_array([[[0, 0], [3, 4], [6, 8]]], "30 s", name="dish 1")
    >>> len(tracks), tracks.durations.tolist(), tracks.movies.tolist()
    (1, [1.0], ['dish 1'])
    """

    positions: np.ndarray
    frames: np.ndarray
    offsets: np.ndarray
    frame_interval: float
    ids: np.ndarray
    labels: dict[str, np.ndarray] = field(default_factory=dict)
    name: str = UNNAMED
    simulated: bool = False
    notes: tuple[str, ...] = ()
    movies: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    format: str = ""
    lengths_from: str = "argument"
    interval_from: str = "argument"
    frame_step: int = 1
    removed: tuple[Removal, ...] = ()

    def __post_init__(self) -> None:
        if not self.frame_interval > 0:
            raise ValueError(f"frame_interval must be positive, not {self.frame_interval}.")
        if len(self.movies):
            movies = np.asarray(self.movies, object)
        elif "source" in self.labels:
            movies = self.labels["source"].astype(str).astype(object)
        else:
            movies = np.array([self.name], object).repeat(len(self))
        if len(movies) != len(self):
            raise ValueError(f"movies has {len(movies):,} names for {len(self):,} tracks.")
        object.__setattr__(self, "movies", movies)  # the class is frozen
        self._freeze()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle's arrays come back writable, and numba would compile its kernels for those."""
        vars(self).update(state)
        self._freeze()

    def _freeze(self) -> None:
        arrays = (self.positions, self.frames, self.offsets, self.ids, self.movies)
        for array in (*arrays, *self.labels.values()):
            array.flags.writeable = False

    @classmethod
    def from_frame(cls, table: pd.DataFrame, frame_interval: Time, **details: Any) -> Self:
        """Make tracks from a table with one row per point, in any order.

        Parameters
        ----------
        table : DataFrame
            The columns `track, frame, x, y[, z]`, with lengths in µm. Others are ignored.
        frame_interval : float or str
            Minutes, or text such as "20 s".
        **details
            Other attributes, such as `name`, `labels` or `movies`.

        Returns
        -------
        Tracks
            The tracks in the order of their IDs.

        Examples
        --------
        >>> table = pd.DataFrame({"track": 7, "frame": [0, 1, 3], "x": [0, 1, 2], "y": 0})
        >>> Tracks.from_frame(table, "30 s").times.tolist()
        [0.0, 0.5, 1.5]
        """
        positions, frames, offsets, ids = sorted_points(table)
        return cls(positions, frames, offsets, minutes(frame_interval), ids, **details)

    @classmethod
    def from_array(cls, positions: ArrayLike, frame_interval: Time, **details: Any) -> Self:
        """Make tracks of equal length, with no gaps, from an array.

        Parameters
        ----------
        positions : array_like of shape (tracks, frames, 2 or 3)
            The coordinates in µm.
        frame_interval : float or str
            Minutes, or text such as "20 s".
        **details
            Other attributes, such as `name`, `labels` or `movies`.

        Returns
        -------
        Tracks
            The tracks, with IDs and frames that count from 0.

        Examples
        --------
        >>> Tracks.from_array(np.zeros((2, 5, 3)), 1).point_counts.tolist()
        [5, 5]
        """
        positions = np.array(positions, dtype=float, order="C")
        if positions.ndim != 3 or positions.shape[2] not in (2, 3):
            raise ValueError(f"Positions must be (tracks, frames, 2 or 3), not {positions.shape}.")
        if not np.isfinite(positions).all():
            raise ValueError("Positions must be finite. For tracks with gaps, use from_frame.")
        return cls.around(positions, frame_interval, **details)

    @classmethod
    def around(cls, positions: np.ndarray, frame_interval: Time, **details: Any) -> Self:
        """Wrap a simulator's own array, which is neither checked nor copied.

        The parameters and the result are those of `from_array`.

        Examples
        --------
        >>> len(Tracks.around(np.zeros((2, 5, 3)), 1))
        2
        """
        count, length, dims = positions.shape
        return cls(
            positions=positions.reshape(-1, dims),
            frames=np.tile(np.arange(length), count),
            offsets=np.arange(count + 1) * length,
            frame_interval=minutes(frame_interval),
            ids=np.arange(count),
            **details,
        )

    @classmethod
    def join(cls, parts: Sequence["Tracks"], **details: Any) -> Self:
        """Put several sets of tracks into one. Movies of the same name are the same movie.

        Parameters
        ----------
        parts : sequence of Tracks
            Sets that share their frame interval and dimensions.
        **details
            Other attributes. Unless they are given here, IDs count from 0 and labels are lost.

        Returns
        -------
        Tracks
            All the tracks, in the order given.

        Examples
        --------
        >>> days = [Tracks.from_array(np.zeros((1, 5, 2)), 1, name=day) for day in ("Mon", "Tue")]
        >>> Tracks.join(days).movies.tolist()
        ['Mon', 'Tue']
        """
        first = parts[0]
        for part in parts:
            mismatch = abs(part.frame_interval / first.frame_interval - 1)
            if part.dims != first.dims or mismatch > TIME_TOLERANCE:
                raise ValueError(
                    f"{first.name} is {first.dims}D with a frame interval of "
                    f"{first.frame_interval:g} min, but {part.name} is {part.dims}D with "
                    f"{part.frame_interval:g} min. Analyse them separately."
                )
        counts = np.concatenate([part.point_counts for part in parts])
        details.setdefault("ids", np.arange(len(counts)))
        details.setdefault("movies", np.concatenate([part.movies for part in parts]))
        for attribute in ("format", "lengths_from", "interval_from"):
            values = {getattr(part, attribute) for part in parts}
            details.setdefault(attribute, values.pop() if len(values) == 1 else "mixed")
        return cls(
            positions=np.concatenate([part.positions for part in parts]),
            frames=np.concatenate([part.frames for part in parts]),
            offsets=offsets_of(counts),
            frame_interval=first.frame_interval,
            simulated=any(part.simulated for part in parts),
            **details,
        )

    def to_frame(self) -> pd.DataFrame:
        """Make a table with one row per point.

        Returns
        -------
        DataFrame
            The columns `track, frame, t, x, y[, z]` in minutes and µm, and then the labels.
            A label with the name of one of those columns gets `label_` before it.

        Examples
        --------
        >>> labels = {"mouse": np.array(["m1"])}
        >>> Tracks.from_array([[[0, 0], [3, 4]]], 2, labels=labels).to_frame()
           track  frame    t    x    y mouse
        0      0      0  0.0  0.0  0.0    m1
        1      0      1  2.0  3.0  4.0    m1
        """
        track = self.track_index
        columns = {"track": self.ids[track], "frame": self.frames, "t": self.times}
        columns.update(zip(self.axes, self.positions.T, strict=True))
        for label, values in self.labels.items():
            name = label
            while name in columns or name == "z" or (name != label and name in self.labels):
                name = f"label_{name}"
            columns[name] = values[track]
        return pd.DataFrame(columns)

    def to_csv(self, path: File) -> None:
        """Save the tracks with their units, labels and movies, for `read_tracks` to read back.

        Parameters
        ----------
        path : str or path
            The file to write. It has one row per point, in µm and minutes.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Tracks.from_array([[[0, 0], [3, 4]]], 2).to_csv(f"{folder}/clean.csv")
        """
        points = replace(self, labels={}).to_frame()
        track = self.track_index
        labels = {name: values[track] for name, values in self.labels.items()}
        has_nothing_to_name = not labels and (self.movies == UNNAMED).all()
        movies = None if has_nothing_to_name else self.movies[track]
        write_tracks(path, points, labels, movies, self.frame_interval, self.simulated)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: Any) -> Self:
        """The tracks at a position, a slice, a list of positions or a mask. For IDs, see `select`.

        A pandas mask is aligned by its index, which holds the tracks' IDs or their positions.
        """
        chosen = positions_of(which, self.ids)
        counts = self.point_counts[chosen]
        offsets = offsets_of(counts)
        shifts = self.offsets[chosen] - offsets[:-1]
        rows = np.arange(offsets[-1]) + np.repeat(shifts, counts)
        return replace(
            self,
            positions=self.positions.take(rows, axis=0),
            frames=self.frames[rows],
            offsets=offsets,
            ids=self.ids[chosen],
            labels={name: values[chosen] for name, values in self.labels.items()},
            movies=self.movies[chosen],
        )

    def select(
        self,
        min_duration: Time | None = None,
        *,
        ids: Iterable[Any] | int | str | None = None,
        min_points: int | None = None,
        time_window: Limits | None = None,
        region: Mapping[str, Limits] | None = None,
        where: Mapping[str, Any] | None = None,
        ignore_z: bool = False,
        drop_flagged: ArrayLike | None = None,
    ) -> Self:
        """Keep the tracks and points that pass every filter that is given.

        A track's length is judged last, on the points that the window and the region leave.

        Parameters
        ----------
        min_duration : float or str, optional
            The least last time minus first time, in minutes or as text such as "600 s".
        ids : int, str or iterable of them, optional
            One ID or several. An ID that no track has is an error.
        min_points : int, optional
            The least number of points.
        time_window : (start, end), optional
            The times of the points to keep, counted from frame 0. An end that is None is open.
        region : dict, optional
            The limits in µm of the points to keep, such as `{"x": (0, 500), "z": (5, None)}`.
        where : dict, optional
            The value, or the list of values, that each named label must have.
        ignore_z : bool
            Whether to project the tracks on the xy plane.
        drop_flagged : array_like, optional
            The `flags` of `check_quality` for these tracks, or a mask such as `flags == "jump"`.

        Returns
        -------
        Tracks
            The chosen tracks in their present order. `removed` counts what each filter took.

        Examples
        --------
        >>> tracks = Tracks.from_array(np.zeros((4, 5, 2)), 1)
        >>> tracks.select(ids=[1, 3]).ids.tolist()
        [1, 3]
        >>> tracks.select(time_window=(2, None), min_points=3).point_counts.tolist()
        [3, 3, 3, 3]
        """
        filters = Filters(
            min_duration, ids, min_points, time_window, region, where, ignore_z, drop_flagged
        )
        chosen = filters.apply(self)
        if chosen is self:
            raise ValueError("Say which tracks to select, such as with min_duration or ids.")
        return chosen

    def groupby(self, label: str) -> dict[Any, Self]:
        """Split the tracks by the values of a label.

        Parameters
        ----------
        label : str
            A key of `labels`. Unless there is such a label, "movie" splits by `movies`.

        Returns
        -------
        dict
            Each value's tracks, in the order in which the values first appear.

        Examples
        --------
        >>> labels = {"condition": np.array(["wt", "ko", "wt"])}
        >>> tracks = Tracks.from_array(np.zeros((3, 5, 2)), 1, labels=labels)
        >>> {name: len(group) for name, group in tracks.groupby("condition").items()}
        {'wt': 2, 'ko': 1}
        """
        known = {"movie": self.movies} | self.labels
        if label not in known:
            raise ValueError(f"The tracks have no label {label!r}. They have: {', '.join(known)}.")
        codes, values = pd.factorize(known[label], use_na_sentinel=False)
        return {value: self[codes == code] for code, value in enumerate(values.tolist())}

    def only_points(self, mask: np.ndarray) -> Self:
        """Keep some of the points of every track.

        Parameters
        ----------
        mask : ndarray of bool, of shape (points,)
            The points to keep. Every track must keep at least one.

        Returns
        -------
        Tracks
            The same tracks, with gaps where points were dropped.

        Examples
        --------
        >>> tracks = Tracks.from_array(np.zeros((1, 5, 2)), 1)
        >>> tracks.only_points(tracks.times < 2).frames.tolist()
        [0, 1]
        """
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        offsets = np.searchsorted(rows, self.offsets)
        counts = np.diff(offsets)
        if not counts.all():
            raise ValueError(f"Track {self.ids[counts.argmin()]} would have no point left.")
        positions = self.positions.take(rows, axis=0)
        return replace(self, positions=positions, frames=self.frames[rows], offsets=offsets)

    def in_plane(self) -> Self:
        """Drop z.

        Returns
        -------
        Tracks
            The tracks projected on the xy plane.

        Examples
        --------
        >>> Tracks.from_array(np.zeros((1, 5, 3)), 1).in_plane().dims
        2
        """
        return replace(self, positions=np.ascontiguousarray(self.positions[:, :2]))

    def without_flat_z(self) -> Self:
        """Drop z if no track moves in it, since many formulas hold the number of dimensions.

        Returns
        -------
        Tracks
            2D tracks if every track keeps its z, and otherwise the same tracks.

        Examples
        --------
        >>> Tracks.from_array([[[0, 0, 5], [1, 1, 5]]], 1).without_flat_z().dims
        2
        """
        if self.dims == 2:
            return self
        z = self.positions[:, 2]
        first_z = np.repeat(z[self.offsets[:-1]], self.point_counts)
        return self.in_plane() if (z == first_z).all() else self

    @property
    def dims(self) -> int:
        """The number of dimensions, 2 or 3."""
        return self.positions.shape[1]

    @property
    def axes(self) -> str:
        """The names of the axes, "xy" or "xyz"."""
        return AXES[: self.dims]

    @property
    def times(self) -> np.ndarray:
        """Each point's time in minutes."""
        return self.frames * self.frame_interval

    @property
    def point_counts(self) -> np.ndarray:
        """Each track's number of points."""
        return np.diff(self.offsets)

    @property
    def spans(self) -> np.ndarray:
        """Each track's last frame minus its first."""
        return self.frames[self.offsets[1:] - 1] - self.frames[self.offsets[:-1]]

    @property
    def durations(self) -> np.ndarray:
        """Each track's last time minus its first, in minutes."""
        return self.spans * self.frame_interval

    @property
    def net_displacements(self) -> np.ndarray:
        """Each track's last position minus its first, in µm, of shape (tracks, 2 or 3).

        Examples
        --------
        >>> Tracks.from_array([[[1, 1], [9, 9], [4, 5]]], 1).net_displacements.tolist()
        [[3.0, 4.0]]
        """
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
        """Convert a time to a whole number of frames. Any other time is an error.

        Parameters
        ----------
        time : float or str
            Minutes, or text such as "40 s".

        Returns
        -------
        int
            The number of frames.

        Examples
        --------
        >>> Tracks.from_array(np.zeros((1, 5, 2)), "20 s").in_frames(3)
        9
        """
        frames = minutes(time) / self.frame_interval
        if abs(frames - round(frames)) > TIME_TOLERANCE:
            raise ValueError(
                f"{minutes(time):g} min is not a whole number of frames "
                f"of {self.frame_interval:g} min."
            )
        return round(frames)

    def pairs(self, lag: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Find every two points of one track that are exactly `lag` frames apart.

        Parameters
        ----------
        lag : int
            A number of frames.

        Returns
        -------
        earlier, later : ndarray
            The rows of the two points of each pair.

        Examples
        --------
        >>> Tracks.from_array(np.zeros((1, 4, 2)), 1).pairs(2)
        (array([0, 1]), array([2, 3]))
        """
        keys = point_keys(self.track_index, self.frames)
        wanted = keys + min(lag, LONGEST_LAG)
        if 0 < lag < len(keys) and not self.missing_frames.any():  # then no search is needed
            earlier = np.flatnonzero(keys[lag:] == wanted[:-lag])
            return earlier, earlier + lag
        later = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        found = keys[later] == wanted
        return np.flatnonzero(found), later[found]

    def displacements(self, lag: int | str = 1) -> tuple[np.ndarray, np.ndarray]:
        """Find every displacement r(t + lag) − r(t) whose two ends were observed.

        Parameters
        ----------
        lag : int or str
            A number counts **frames**, unlike the lags of other functions, which are minutes.
            Text with a unit, such as "2 min", is a time. Both must be whole frames.

        Returns
        -------
        displacements : ndarray of shape (pairs, 2 or 3)
            The displacements in µm.
        track : ndarray of shape (pairs,)
            The position of each one's track.

        Examples
        --------
        >>> tracks = Tracks.from_array([[[0, 0], [1, 0], [3, 0]]], "30 s")
        >>> tracks.displacements(1)[0].tolist()
        [[1.0, 0.0], [2.0, 0.0]]
        >>> tracks.displacements("1 min")[0].tolist()
        [[3.0, 0.0]]
        """
        has_unit = isinstance(lag, str) and lag.strip()[-1:].isalpha()
        frames = self.in_frames(lag) if has_unit else lag
        if isinstance(frames, str) or not (frames >= 1 and float(frames).is_integer()):
            raise ValueError(
                f"The lag counts frames, so it is a whole number from 1, not {lag!r}. "
                'Give a time with its unit, as in "2 min".'
            )
        earlier, later = self.pairs(int(frames))
        return self.positions[later] - self.positions[earlier], self.track_index[earlier]

    def describe(self) -> dict[str, str]:
        """List the facts that the display shows.

        Returns
        -------
        dict
            Each fact's heading and text, ending with the notes.

        Examples
        --------
        >>> Tracks.from_array(np.zeros((2, 5, 2)), 1).describe()["tracks"]
        '2 tracks in 2D, 10 points'
        """
        kind = "simulated tracks" if self.simulated else "tracks"
        facts = {
            "data": self.name,
            "tracks": f"{len(self):,} {kind} in {self.dims}D, {len(self.frames):,} points",
            "frame interval": time_text(self.frame_interval),
        }
        movie_count = len(set(self.movies))
        if movie_count > 1:
            facts["movies"] = f"{movie_count:,}"
        if len(self):
            ends = self.durations.min(), self.durations.max()
            facts["durations"] = " to ".join(map(time_text, ends))
            facts["tracks with gaps"] = f"{np.count_nonzero(self.missing_frames):,}"
        for number, note in enumerate(self.notes, 1):
            facts[f"note {number}"] = note
        return facts
