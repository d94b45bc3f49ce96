"""What a run-and-tumble model predicts: at the data's lags, and at ten times as long."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.models.run_and_tumble.model import run_and_tumble, tamsd_error
from cellmotility.results import Result
from cellmotility.statistics.crossovers import Crossover, fickian_crossover
from cellmotility.statistics.displacements import DisplacementLaws, displacement_laws
from cellmotility.statistics.lags import frame_lags
from cellmotility.statistics.tamsd import Tamsd, tamsd
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result):
    radius: float
    measured: Tamsd
    simulated: Tamsd
    laws: DisplacementLaws
    crossover: Crossover

    @property
    def error(self) -> float:
        """The model's error in the mean TAMSD, as a share of the measured one."""
        return float(tamsd_error(self.simulated.mean[: len(self.measured.lags)], self.measured))

    @property
    def alpha(self) -> float:
        """The model's exponent over the measured lags."""
        return self.simulated.fit(max_lag=self.measured.lags[-1], bootstraps=0).alpha.value

    def to_frame(self) -> pd.DataFrame:
        """One row. `shape` is that of the displacements at the longest lag."""
        fits = {"radius": self.radius, "error": self.error, "alpha": self.alpha}
        beyond = {"shape": self.laws.laws[-1].shape.value, "crossover": self.crossover.time.value}
        return pd.DataFrame([fits | beyond])

    def describe(self) -> dict[str, str]:
        return {
            "R": f"{self.radius:.3g} µm",
            "error in the TAMSD": f"{self.error:.1%}",
            "α": f"{self.alpha:.3f} in the model, {self.measured.alpha:.3f} in the data",
        } | self.crossover.describe()


def predict_run_and_tumble(
    tracks: Tracks,
    radius: float,
    max_lag: Time | None = None,
    lags: Sequence[Time] | None = None,
    heterogeneous: bool = True,
    threshold: float = 1.1,
    bootstraps: int = 0,
    seed: int = 0,
) -> Prediction:
    """Simulate each cell for 200 times `max_lag`, or less if that exceeds five million points.

    The displacement laws at `lags` take the first half million. `threshold` is the local slope
    that marks the crossover to Fickian diffusion.
    """
    measured, model = tamsd(tracks, max_lag), run_and_tumble(tracks, radius, heterogeneous)
    horizon, cells = 10 * len(measured.lags), len(model.means)
    frames = int(np.clip(5_000_000 // cells, 2 * horizon, 20 * horizon))
    simulated = tamsd(model.simulate(frames, seed), horizon * tracks.frame_interval)
    steps = frame_lags(tracks, lags)
    start = model.simulate(max(500_000 // cells, 2 * steps[-1]), seed)
    laws = displacement_laws(start, [lag * tracks.frame_interval for lag in steps])
    crossover = fickian_crossover(simulated, threshold, bootstraps, seed)
    return Prediction(float(radius), measured, simulated, laws, crossover)
