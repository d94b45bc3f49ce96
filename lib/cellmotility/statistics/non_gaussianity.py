"""G(Δ) = d / (d + 2) × ⟨|δr|⁴⟩ / ⟨|δr|²⟩² − 1 (Eqs. 8 and 9), which is 0 for a Gaussian."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import estimate, track_weights, weighted_means
from cellmotility.statistics.lags import lag_count
from cellmotility.statistics.tamsd_kernel import power_sums
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time


@dataclass(frozen=True, eq=False, repr=False)
class NonGaussianity(Result):
    """G at `lags` (min): `per_track`, their `mean`, and `pooled` over all pairs of points.

    The mean sees changes within a track, and is biased low at long lags. The pooled G also sees
    differences between cells. Row 0 of each `*_draws` is the data, and the rest are resamples.
    """

    lags: np.ndarray
    per_track: np.ndarray
    mean_draws: np.ndarray
    pooled_draws: np.ndarray
    too_short: int

    @property
    def mean(self) -> np.ndarray:
        return self.mean_draws[0]

    @property
    def pooled(self) -> np.ndarray:
        return self.pooled_draws[0]

    @property
    def tracks(self) -> np.ndarray:
        return (~np.isnan(self.per_track)).sum(axis=0)

    def to_frame(self) -> pd.DataFrame:
        table = pd.DataFrame({"lag": self.lags, "tracks": self.tracks})
        for name, draws in ("mean", self.mean_draws), ("pooled", self.pooled_draws):
            estimates = map(estimate, draws.T, table.tracks)
            rows = [(each.value, each.low, each.high) for each in estimates]
            table[[name, f"{name}_low", f"{name}_high"]] = rows
        return table

    def describe(self) -> dict[str, str]:
        facts = {
            f"{name} G at {self.lags[i]:.4g} min": str(estimate(draws[:, i], self.tracks[i]))
            for name, draws in (("per-track", self.mean_draws), ("pooled", self.pooled_draws))
            for i in (0, -1)
        }
        counts = f"{len(self.per_track) - self.too_short:,}, and {self.too_short:,}"
        return facts | {"tracks": f"{counts} too short or still"}


def non_gaussianity(
    tracks: Tracks, max_lag: Time | None = None, bootstraps: int = 0, seed: int = 0
) -> NonGaussianity:
    """G at every whole frame up to `max_lag`, which defaults to half the median track."""
    count = lag_count(tracks, max_lag)
    tracks = tracks.without_flat_z()
    sums = power_sums(tracks, count)

    def g(sums: np.ndarray) -> np.ndarray:
        pairs, squares, fourths = np.moveaxis(sums, -1, 0)
        with np.errstate(invalid="ignore"):
            return tracks.dims / (tracks.dims + 2) * fourths * pairs / squares**2 - 1

    # One pair always gives d / (d + 2) − 1, which says nothing about the track.
    per_track = np.where(sums[..., 0] > 1, g(sums), np.nan)
    unusable = np.isnan(per_track).all(axis=1)
    if unusable.all():
        raise InsufficientDataError(
            "G needs a track that moves and has two displacements at one lag."
        )
    weights = track_weights(len(tracks), bootstraps, seed)
    mean, pooled = weighted_means(weights, per_track), g(np.tensordot(weights, sums, 1))
    lags = np.arange(1, count + 1) * tracks.frame_interval
    return NonGaussianity(lags, per_track, mean, pooled, int(unusable.sum()))
