"""Is a tail a power law or an exponential? A Lévy walk needs p(x) ∝ x^−μ with μ < 3."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import Estimate, estimate, track_weights

FEWEST_VALUES = 30


@dataclass(frozen=True, eq=False, repr=False)
class Tail(Result):
    """Maximum-likelihood fits to the `values` above `start`.

    `log_ratio` is the log likelihood a value of the power law less that of the exponential,
    whose mean excess over `start` is `scale`.
    """

    start: float
    values: np.ndarray
    exponent: Estimate
    scale: float
    log_ratio: Estimate

    @property
    def verdict(self) -> str:
        if self.log_ratio.high < 0 or self.exponent.low > 3:
            return "not heavy"
        return "heavy" if self.log_ratio.low > 0 and self.exponent.high < 3 else "undecided"

    def to_frame(self) -> pd.DataFrame:
        """The share of the tail beyond each of 40 values, observed and fitted."""
        x = np.geomspace(self.start, self.values[-1], 41)[:-1]
        columns = {
            "observed": 1 - np.searchsorted(self.values, x, side="right") / len(self.values),
            "power_law": (x / self.start) ** (1 - self.exponent.value),
            "exponential": np.exp((self.start - x) / self.scale),
        }
        return pd.DataFrame({"value": x} | columns)

    def describe(self) -> dict[str, str]:
        return {
            "tail": f"{len(self.values):,} values above {self.start:.4g}",
            "μ": str(self.exponent),
            "log likelihood ratio, power law to exponential": str(self.log_ratio),
            "verdict": self.verdict,
        }


def compare_tails(
    values: np.ndarray,
    owners: np.ndarray,
    share: float = 0.25,
    bootstraps: int = 1000,
    seed: int = 0,
) -> Tail:
    """Fit the largest `share` of the positive `values`; `owners` gives the track of each."""
    start = float(np.quantile(values, 1 - share)) if len(values) else 0.0
    above = values > start
    if above.sum() < FEWEST_VALUES or start <= 0:
        raise InsufficientDataError(
            f"A tail needs {FEWEST_VALUES} values or more above a positive start."
        )
    x = values[above] / start
    tracks, owners = np.unique(owners[above], return_inverse=True)
    weights = track_weights(len(tracks), bootstraps, seed)
    count, logs, excess = (weights @ np.bincount(owners, each) for each in (None, np.log(x), x - 1))
    logs, excess = logs / count, excess / count
    exponent = estimate(1 + 1 / logs, len(tracks))
    log_ratio = estimate(np.log(excess / logs) - logs, len(tracks))
    return Tail(start, np.sort(values[above]), exponent, float(start * excess[0]), log_ratio)
