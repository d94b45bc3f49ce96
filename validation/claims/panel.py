"""The panel of known processes. Lengths are in µm, and there is one frame a minute."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

import cellmotility as cm
from cellmotility.models.processes import straight_flights

MAX_LAG = 20
LAGS = [1, 2, 5, 10]
FIELD = 1000
"""The width of the volume over which the cells start."""
T_CELL_TRACKS = 857
GAUSSIAN = ("Brownian", "persistent", "fractional", "confined", "slab", "immobile")


@dataclass(frozen=True)
class Setting:
    """A process, and how it is filmed.

    `size` is the process's own number: the persistence time, α, μ, or the time to cross the cage.
    `unlike` is the standard deviation of log speed between cells, and `noise` is σ. `leaving`
    makes fast cells leave early. With `T_CELL_TRACKS` tracks, their lengths are like the T cells'
    (30 to 180 frames, with a median of 50), and otherwise they span 40.
    """

    process: str
    tracks: int
    size: float = 0
    dims: int = 2
    noise: float = 0
    unlike: float = 0
    leaving: bool = False
    gaps: float = 0
    drift: float = 0
    faults: bool = False

    def __str__(self) -> str:
        words = [f"{self.process} {self.size:g}" if self.size else self.process, f"{self.dims}D"]
        for name in "noise", "unlike", "gaps", "drift":
            if getattr(self, name):
                words.append(f"{name} {getattr(self, name):g}")
        words += [name for name in ("leaving", "faults") if getattr(self, name)]
        return f"{', '.join(words)}, {self.tracks} tracks"

    @property
    def t_cell_sized(self) -> bool:
        return self.tracks == T_CELL_TRACKS

    def cells(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's speed, as a multiple of the median cell's, and the frames that it spans."""
        scales = rng.lognormal(0, self.unlike, count)
        spans = np.full(count, 40)
        if self.t_cell_sized:
            spans = (30 + rng.lognormal(np.log(21), 1, count)).clip(max=180)
        if self.leaving:
            spans = (40 * scales**-1.5 * rng.lognormal(0, 0.4, count)).clip(4, 150)
        return scales, spans.astype(int)

    def own_msd(self, lags: np.ndarray, axis: int = 0) -> np.ndarray:
        """The median cell's mean square displacement along one axis, for a Gaussian process."""
        size = self.size
        if self.process == "persistent" or (self.process == "slab" and axis < 2):
            return 2 * size * (lags + size * np.expm1(-lags / size))
        if self.process in ("confined", "slab"):
            return -size * np.expm1(-lags / size)
        return {"Brownian": lags, "fractional": lags**size, "immobile": 0 * lags}[self.process]

    def mean_square_scale(self, lasting: int) -> float:
        """The mean of the speeds' squares, over the cells that span so many frames."""
        scales, spans = _many_cells(self)
        return float(np.mean(scales[spans >= lasting] ** 2))

    def msd(self, lags: np.ndarray, lasting: int, axes: range | None = None) -> np.ndarray:
        """The true mean TAMSD of the recorded positions of those cells, without any drift."""
        own = [self.own_msd(lags, axis) for axis in axes or range(self.dims)]
        return self.mean_square_scale(lasting) * np.sum(own, axis=0) + 2 * len(own) * self.noise**2

    def simulate(self, seed: int, count: int | None = None) -> cm.Tracks:
        """One experiment, or one with another `count` of tracks."""
        count = count or self.tracks
        rng = np.random.default_rng([seed, *str(self).encode()])
        scales, spans = self.cells(count, rng)
        paths = self._paths(count, int(spans.max()), rng) * scales[:, None, None]
        paths[..., 0] += self.drift * np.arange(paths.shape[1])
        paths += rng.normal(0, self.noise, paths.shape)
        paths += rng.uniform(0, FIELD, (count, 1, self.dims))
        seen = rng.random(paths.shape[:2]) >= self.gaps
        seen[:, 0] = seen[np.arange(count), spans] = True
        seen &= np.arange(paths.shape[1]) <= spans[:, None]
        if self.faults:
            _plant_faults(paths, seen, rng)
        tracks = cm.Tracks.from_array(paths, 1, name=f"simulated {self}", simulated=True)
        return tracks.only_points(seen.ravel())

    def _paths(self, count: int, frames: int, rng: np.random.Generator) -> np.ndarray:
        shape = count, frames + 1, self.dims
        seed = int(rng.integers(2**32))
        if self.process == "immobile":
            return np.zeros(shape)
        if self.process in GAUSSIAN:
            lags = np.arange(1, frames + 1)
            axes = [
                cm.gaussian_walk(self.own_msd(lags, axis), count, 2, seed + axis).positions[:, 0]
                for axis in range(self.dims)
            ]
            return 2**0.5 * np.column_stack(axes).reshape(shape)
        if self.process == "Lévy":
            return cm.levy_walk(self.size, count, frames, self.dims, seed).positions.reshape(shape)
        if self.process == "unlike runs":  # exponential runs, whose mean differs between cells
            means = self.size * rng.lognormal(0, 0.7, (count, 1)).clip(0.25)
            lengths = means * rng.exponential(size=(count, 3 * frames))
            return straight_flights(lengths, frames, self.dims, seed, "").positions.reshape(shape)
        steps = rng.normal(size=shape)
        if self.process == "stop and go":
            switches = np.cumsum(rng.random(shape[:2]) < 1 / self.size, axis=1)
            moving = (switches + rng.integers(2, size=(count, 1))) % 2
            return np.cumsum(steps * (0.2 + moving[..., None]), axis=1)
        assert self.process == "few travellers"  # the rest jiggle in place
        steps[::10] = 0.1 * steps[::10] + 3 * np.arange(frames + 1)[:, None] * steps[::10, :1]
        return steps


@cache
def _many_cells(setting: Setting) -> tuple[np.ndarray, np.ndarray]:
    return setting.cells(10**6, np.random.default_rng(0))


def _plant_faults(paths: np.ndarray, seen: np.ndarray, rng: np.random.Generator) -> None:
    """A swapped link, a duplicate, a speck, a lost frame, and a volume that ends too soon in z."""
    paths[[0, 1], 15:] = paths[[1, 0], 15:]
    paths[2] = paths[3] + 0.1
    paths[4] = FIELD / 2 + rng.normal(0, 0.1, paths[4].shape)
    seen[:, 20] = False
    paths[..., -1] = paths[..., -1].clip(0.1 * FIELD, 0.9 * FIELD)


def _at_sizes(setting: Setting, *counts: int) -> list[Setting]:
    return [replace(setting, tracks=count) for count in counts]


PANEL = [
    *_at_sizes(Setting("Brownian", 0), 3, 10, 30, 300),
    *_at_sizes(Setting("Brownian", 0, noise=0.5, gaps=0.05), 10, 30),
    *_at_sizes(Setting("Brownian", 0, unlike=0.6, leaving=True), 30, 300),
    Setting("Brownian", 30, dims=3, unlike=0.8),
    *_at_sizes(Setting("persistent", 0, 4), 3, 10, 30),
    *_at_sizes(Setting("persistent", 0, 3, dims=3, noise=0.5), 30, 300),
    *_at_sizes(Setting("persistent", 0, 4, unlike=0.8), 10, 30, 300),
    *_at_sizes(Setting("persistent", 0, 2, 3, noise=0.3, unlike=0.4, leaving=True), 30, 300),
    Setting("persistent", 30, 12, gaps=0.05),
    *_at_sizes(Setting("fractional", 0, 1.5, dims=3), 10, 30),
    *_at_sizes(Setting("fractional", 0, 0.7), 30, 300),
    *_at_sizes(Setting("Lévy", 0, 2.2, dims=3), 30, 300),
    Setting("Lévy", 300, 2.6, noise=0.1, unlike=0.4),
    Setting("unlike runs", 300, 4),
    *_at_sizes(Setting("confined", 0, 10), 30, 300),
    Setting("slab", 30, 4, dims=3),
    *_at_sizes(Setting("stop and go", 0, 5), 30, 300),
    *_at_sizes(Setting("Brownian", 0, drift=0.5), 10, 30),
    Setting("persistent", 300, 3, dims=3, drift=0.3, unlike=0.4),
    *_at_sizes(Setting("immobile", 0, dims=3, noise=0.3), 3, 30),
]

BROWNIAN = Setting("Brownian", T_CELL_TRACKS, dims=3)
PERSISTENT = Setting("persistent", T_CELL_TRACKS, 5, dims=3)
CLEAR_CASES = {
    "Brownian": BROWNIAN,
    "persistent": PERSISTENT,
    "noisy and drifting": replace(BROWNIAN, noise=0.5, drift=0.2),
    "unlike cells in a slab": replace(PERSISTENT, process="slab", unlike=0.5),
    "fractional": replace(BROWNIAN, process="fractional", size=1.5),
    "Lévy": replace(BROWNIAN, process="Lévy", size=2.2),
    "planted faults": replace(PERSISTENT, faults=True, gaps=0.15),
}
"""The cases for power, at the size of the T-cell data."""
