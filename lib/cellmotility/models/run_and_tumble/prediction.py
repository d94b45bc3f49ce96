"""What a run-and-tumble model predicts: at the data's lags, and at ten times as long."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.models.run_and_tumble.model import run_and_tumble, tamsd_error
from cellmotility.results import Result
from cellmotility.statistics.bootstrap import (
    effective_tracks,
    largest_gap,
    simultaneous_band,
    track_weights,
    weighted_means,
)
from cellmotility.statistics.crossovers import FICKIAN_SLOPE, Crossover, fickian_crossover
from cellmotility.statistics.displacements import DisplacementLaws, displacement_laws
from cellmotility.statistics.lags import frame_lags
from cellmotility.statistics.tamsd import Tamsd, tamsd
from cellmotility.statistics.verdicts import Verdict, exceeds
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

HORIZON = 10
"""The model's TAMSD goes to this multiple of the longest measured lag, as in the paper."""
HORIZONS_SIMULATED = (2, 20)
"""The least and the most that a simulated track lasts, in such horizons."""
TAMSD_POINTS = 5_000_000
DISPLACEMENT_POINTS = 500_000
"""The points to aim for in the two simulations. More would change no result that is shown."""
TOLERANCE = 0.1
"""A model fits if it is within this share of the measured TAMSD at every lag."""


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result):
    """A run-and-tumble model at the `radius` R (µm), beside the data.

    Attributes
    ----------
    measured, simulated : Tamsd
    laws : DisplacementLaws
        Those of the simulated cells.
    misfit : Verdict
        Whether the model misses the measured TAMSD by over 10% at any lag.
    crossover : Crossover or None
        When the cells would turn to ordinary diffusion. A model that is over 10% off at some lag
        predicts none. It has no interval, since no measurement can say how well it extrapolates.
    """

    radius: float
    measured: Tamsd
    simulated: Tamsd
    laws: DisplacementLaws
    misfit: Verdict
    crossover: Crossover | None

    @property
    def error(self) -> float:
        """The `tamsd_error` by which R is chosen. It hardly sees the first lags."""
        return float(tamsd_error(self.simulated.mean[: len(self.measured.lags)], self.measured))

    @property
    def alpha(self) -> float:
        """The model's exponent over the measured lags."""
        return self.simulated.fit(max_lag=self.measured.lags[-1], bootstraps=0).alpha.value

    def to_frame(self) -> pd.DataFrame:
        """One row. `shape` is that of the displacements at the longest lag."""
        row = {
            "radius": self.radius,
            "error": self.error,
            "largest_error": self.misfit.estimate.value,
            "misfit": self.misfit.verdict,
            "alpha": self.alpha,
            "shape": self.laws.laws[-1].shape.value,
            "crossover": self.crossover.time.value if self.crossover else math.nan,
        }
        return pd.DataFrame([row])

    def describe(self) -> dict[str, str]:
        facts = {
            "R": f"{self.radius:.3g} µm",
            self.misfit.question: self.misfit.describe()["verdict"],
            "α": f"{self.alpha:.3f} in the model, and {self.measured.fit().alpha:.3f} in the data",
        }
        if self.crossover is None:
            return facts | {"crossover": "None is predicted, since the model is too far off."}
        return facts | self.crossover.describe()


def predict_run_and_tumble(
    tracks: Tracks,
    radius: float,
    max_lag: Time | None = None,
    lags: Sequence[Time] | None = None,
    heterogeneous: bool = True,
    threshold: float = FICKIAN_SLOPE,
    bootstraps: int = 1000,
    seed: int = 0,
) -> Prediction:
    """Simulate the run-and-tumble model, judge it on every lag, and follow it beyond the data.

    Parameters
    ----------
    tracks : Tracks
    radius : float
        The coarse-graining radius R, in µm.
    max_lag : float or str, optional
        Of the measured TAMSD, in minutes or as text. The default is half the median track.
    lags : sequence of float or str, optional
        For the distributions of the simulated displacements. The default is the paper's.
    heterogeneous : bool
        If False, the model is the homogeneous twin.
    threshold : float
        The local slope that marks the crossover to Fickian diffusion.
    bootstraps, seed : int
        The number of resamples of whole tracks behind the verdict, and the seed of all that is
        random.

    Returns
    -------
    Prediction

    Examples
    --------
    >>> from cellmotility.models.processes import gaussian_walk
    >>> brownian = gaussian_walk(np.arange(1, 41), count=50)
    >>> too_coarse = predict_run_and_tumble(brownian, radius=3, max_lag=5, lags=[1])
    >>> too_coarse.misfit.verdict, too_coarse.crossover
    ('yes', None)
    """
    frame = tracks.frame_interval
    measured = tamsd(tracks, max_lag)
    model = run_and_tumble(tracks, radius, heterogeneous)
    cells = len(model.means)
    horizon = HORIZON * len(measured.lags)
    frames = int(np.clip(TAMSD_POINTS // cells, *np.multiply(HORIZONS_SIMULATED, horizon)))
    simulated = tamsd(model.simulate(frames, seed), horizon * frame)

    steps = frame_lags(tracks, lags)
    start = model.simulate(max(DISPLACEMENT_POINTS // cells, 2 * steps[-1]), seed)
    laws = displacement_laws(start, [lag * frame for lag in steps])

    misfit = judge_tamsd(measured, simulated, bootstraps, seed)
    is_close = misfit.estimate <= TOLERANCE
    crossover = fickian_crossover(simulated, threshold) if is_close else None
    return Prediction(float(radius), measured, simulated, laws, misfit, crossover)


def judge_tamsd(measured: Tamsd, simulated: Tamsd, bootstraps: int, seed: int) -> Verdict:
    """Whether a model misses at any lag. Each cell is resampled together with its simulated copy.

    At each lag, only the copies of the cells that were measured there count.
    """
    known = measured.mean > 0
    data = measured.per_track[measured.durations > 0][:, known]
    copies = simulated.per_track[:, np.flatnonzero(known)]
    copies = np.where(np.isnan(data), np.nan, copies)
    weights = track_weights(len(data), bootstraps, seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(weighted_means(weights, copies) / weighted_means(weights, data))
    band = simultaneous_band(logs, effective_tracks(data[:, 0]))
    lowest = np.expm1(logs[0] - band)
    highest = np.expm1(logs[0] + band)
    largest = largest_gap((lowest + highest) / 2, (highest - lowest) / 2)
    return exceeds(
        f"Does the model miss the TAMSD by over {TOLERANCE:.0%} at some lag?",
        "its largest error, as a share of the measured value,",
        replace(largest, value=float(np.abs(np.expm1(logs[0])).max())),
        null=TOLERANCE,
        margin=TOLERANCE,
    )
