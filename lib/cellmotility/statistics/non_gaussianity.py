"""G(Δ) = d / (d + 2) × ⟨|δr|⁴⟩ / ⟨|δr|²⟩² − 1 (Eqs. 8 and 9), in d dimensions.

G is 0 for Gaussian displacements only if the track is very long and spreads alike on every axis.
A short track seldom shows its own rare steps, which lowers G, and unequal axes raise it. So G is
judged against that of a Gaussian twin of each track, which shares both effects.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.fft import irfft, rfft

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import (
    LEVEL,
    SKEW,
    Estimate,
    estimate,
    interval_table,
    track_weights,
    weighted_means,
)
from cellmotility.statistics.lags import lag_count
from cellmotility.statistics.steps import links
from cellmotility.statistics.tamsd_kernel import power_sums
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

TWINS = 4
"""The twins' own chance then adds an eighth to the width of an interval."""
LONGEST_GAP = 100
"""A twin bridges a longer gap as if it were this many frames."""


@dataclass(frozen=True, eq=False, repr=False)
class NonGaussianity(Result):
    """G at each lag. It has no unit.

    Attributes
    ----------
    lags : ndarray
        In minutes.
    per_track : ndarray
        Each track's own G, shaped (track, lag). Their `mean` sees changes within a track.
    pooled : ndarray
        G over all pairs of points, which also sees differences between cells. It rests on the few
        fastest cells, so resampling gives it no trustworthy interval.
    baseline : ndarray
        The `mean` of the tracks' Gaussian twins. The `excess` is the `mean` less this.
    mean_draws, excess_draws : ndarray
        Row 0 is from the data, and the rest are from resamples of whole tracks.
    too_short : int
        How many tracks are too short or still to give any G.
    """

    lags: np.ndarray
    per_track: np.ndarray
    pooled: np.ndarray
    baseline: np.ndarray
    mean_draws: np.ndarray
    excess_draws: np.ndarray
    too_short: int

    @property
    def mean(self) -> np.ndarray:
        return self.mean_draws[0]

    @property
    def excess(self) -> list[Estimate]:
        return self._estimates(self.excess_draws)

    @property
    def tracks(self) -> np.ndarray:
        return (~np.isnan(self.per_track)).sum(axis=0)

    def to_frame(self) -> pd.DataFrame:
        """One row per lag, with 95% intervals for the per-track `mean` and its `excess`."""
        parts = [
            pd.DataFrame({"lag": self.lags, "tracks": self.tracks}),
            interval_table(self._estimates(self.mean_draws), "mean", "mean_"),
            pd.DataFrame({"pooled": self.pooled, "baseline": self.baseline}),
            interval_table(self.excess, "excess", "excess_"),
        ]
        return pd.concat(parts, axis=1).assign(level=LEVEL)

    def describe(self) -> dict[str, str]:
        facts = {}
        for end in 0, -1:
            at = f"at {self.lags[end]:.4g} min"
            facts[f"per-track G above its baseline {at}"] = str(self.excess[end])
            facts[f"pooled G {at}"] = f"{self.pooled[end]:.4g}"
        used = len(self.per_track) - self.too_short
        return facts | {"tracks": f"{used:,}, and {self.too_short:,} too short or still"}

    def _estimates(self, draws: np.ndarray) -> list[Estimate]:
        return [each.stretch(up=SKEW) for each in map(estimate, draws.T, self.tracks)]


def non_gaussianity(
    tracks: Tracks, max_lag: Time | None = None, bootstraps: int = 0, seed: int = 0
) -> NonGaussianity:
    """The non-Gaussianity parameter G at every whole frame, per track and pooled.

    Parameters
    ----------
    tracks : Tracks
    max_lag : float or str, optional
        In minutes, or as text such as "20 s". The default is half the median track.
    bootstraps : int
        The number of resamples of whole tracks. With none there are no intervals.
    seed : int
        For the resamples and the Gaussian twins.

    Returns
    -------
    NonGaussianity

    Examples
    --------
    >>> from cellmotility.models.processes import gaussian_walk
    >>> g = non_gaussianity(gaussian_walk(np.arange(1, 41), count=500))
    >>> bool(g.mean[-1] < -0.1), abs(g.excess[-1].value) < 0.02
    (True, True)
    """
    count = lag_count(tracks, max_lag)
    tracks = tracks.without_flat_z()
    sums = power_sums(tracks, count)
    per_track = _g(sums, tracks.dims)
    unusable = np.isnan(per_track).all(axis=1)
    if unusable.all():
        raise InsufficientDataError(
            "G needs a track that moves and has two displacements at one lag."
        )
    rng = np.random.default_rng(seed)
    twins = np.zeros_like(per_track)
    for number in range(TWINS):
        twin = gaussian_twin(tracks, rng, mirrored=number % 2 == 1)
        twins += _g(power_sums(twin, count), tracks.dims) / TWINS
    weights = track_weights(len(tracks), bootstraps, seed)
    mean = weighted_means(weights, per_track)
    excess = weighted_means(weights, per_track - twins)
    return NonGaussianity(
        lags=np.arange(1, count + 1) * tracks.frame_interval,
        per_track=per_track,
        pooled=_g(sums.sum(axis=0), tracks.dims),
        baseline=mean[0] - excess[0],
        mean_draws=mean,
        excess_draws=excess,
        too_short=int(unusable.sum()),
    )


def gaussian_twin(tracks: Tracks, rng: np.random.Generator, mirrored: bool = False) -> Tracks:
    """Gaussian tracks with each track's own frames, speed, persistence, noise and unequal axes.

    A track's steps are a sum of waves. Giving each wave a random phase keeps the power at every
    frequency, and spreads any burst of speed evenly over the track. The waves must join a track's
    end to its start, or to its `mirrored` image. For very persistent cells the first makes G about
    0.02 too high and the second about as much too low, so a baseline should use both.
    """
    rows, moves, waits = links(tracks)
    waits = waits.clip(max=LONGEST_GAP)
    steps = np.repeat(moves / waits[:, None], waits, axis=0)  # gaps are filled by straight lines
    counts = np.bincount(tracks.track_index[rows], waits).astype(int)
    firsts = np.cumsum(counts) - counts
    for count in np.unique(counts[counts > 1]):
        alike = firsts[counts == count, None] + np.arange(count)
        cycle = np.hstack([alike, alike[:, ::-1]]) if mirrored else alike
        waves = rfft(steps[cycle], axis=1)
        turning = waves[:, 1 : (cycle.shape[1] + 1) // 2]  # the others have no phase
        turning *= np.exp(2j * np.pi * rng.random((*turning.shape[:2], 1)))
        steps[alike] = irfft(waves, cycle.shape[1], axis=1)[:, :count]
    changes = np.zeros_like(tracks.positions)
    changes[rows + 1] = np.add.reduceat(steps, np.cumsum(waits) - waits)
    name = f"simulated Gaussian twin of {tracks.name}"
    return replace(tracks, positions=changes.cumsum(axis=0), name=name, simulated=True)


def _g(sums: np.ndarray, dims: int) -> np.ndarray:
    """G from `power_sums`. One pair always gives d / (d + 2) − 1, so it counts as none."""
    pairs, squares, fourths = np.moveaxis(sums, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        g = dims / (dims + 2) * fourths * pairs / squares**2 - 1
    return np.where(pairs > 1, g, np.nan)
