"""`Points`: what every format's reader gives, and `Options`: what the user asked of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cellmotility.readers.clock import Stated


@dataclass(frozen=True)
class Options:
    """The arguments of `read_tracks`, checked, with the interval in minutes."""

    frame_interval: float | None = None
    pixel_size: np.ndarray | None = None
    sheet: str | None = None
    columns: Mapping[str, str | int | None] = field(default_factory=dict)
    labels: Sequence[str] = ()
    frame_step: int | None = None

    @property
    def one_movie(self) -> bool:
        """Whether the user says that a table is one movie, whatever its columns suggest."""
        return "movie" in self.columns and self.columns["movie"] is None


@dataclass
class Points:
    """A file's points, in any order and in the file's own units.

    Attributes
    ----------
    format : str
        The name of the format.
    track, ids : ndarray
        Each point's track, as a position in the array of IDs.
    frames : ndarray
        Each point's frame number.
    axes, units : list
        The coordinates along each axis, and that axis's unit as it is written.
    interval : Stated
        The time from one frame number to the next, if the file states it.
    notes : list of str
        What the reader did, for the user.
    links : ndarray of shape (2, links), optional
        The points that each link leaves and enters, if the file has every link.
        Otherwise, the points of a track follow one another in time.
    labels : dict of Categorical
        Columns with one value per point, which does not change within a track.
    movies : ndarray, optional
        The name of the movie of each ID, if the file tells movies apart.
    unit_multiples : sequence of float
        How many of its unit one step of each coordinate is, as in a pixel of 0.65 µm.
    links_advice : str
        Where the links are to be had, if a track here may be a whole lineage without them.
    z_in_slices : bool
        Whether the tracker is known to give z as the number of a slice.
    exact_frames : bool
        Whether the frames are known to be what the interval counts, even if they share a step.
    simulated : bool
        Whether the file says that the tracks are simulated.
    """

    format: str
    track: np.ndarray
    ids: np.ndarray
    frames: np.ndarray
    axes: list[np.ndarray]
    units: list[str]
    interval: Stated
    notes: list[str]
    links: np.ndarray | None = None
    labels: dict[str, pd.Categorical] = field(default_factory=dict)
    movies: np.ndarray | None = None
    unit_multiples: Sequence[float] = (1, 1, 1)
    links_advice: str = ""
    z_in_slices: bool = False
    exact_frames: bool = False
    simulated: bool = False


def code_of_each(values: pd.Categorical, group: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, the code of a value that it has, or -1 if all are blank."""
    codes = np.full(count, -1)
    given = values.codes >= 0
    codes[group[given]] = values.codes[given]
    return codes


def value_of_each(values: pd.Categorical, group: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, a value that it has, or "" if all are blank."""
    return np.array([*values.categories, ""], object)[code_of_each(values, group, count)]


def is_constant(values: pd.Categorical, group: np.ndarray, count: int) -> bool:
    """Whether no group has two values. Blanks do not count, so a label may be typed once."""
    agrees = code_of_each(values, group, count)[group] == values.codes
    return bool((agrees | values.isna()).all())


def distances(axes: Sequence[np.ndarray], start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The distance from each point of `start` to its partner in `end`, in the file's unit."""
    return np.sqrt(sum((axis[end] - axis[start].astype(float)) ** 2 for axis in axes))


def forwards(links: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The links, each from its earlier point to its later. One drawn by hand may point back."""
    source, target = links
    return np.where(frames[source] > frames[target], links[::-1], links)
