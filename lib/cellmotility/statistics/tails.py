"""The tail of a distribution, fitted by a power law p(x) ∝ x^−μ and by an exponential."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import (
    SKEW,
    Estimate,
    effective_tracks,
    estimate,
    track_weights,
)

FEWEST_VALUES = 30
"""With fewer, the standard error of μ − 1 is over a fifth of its size."""
CURVE_POINTS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Tail(Result):
    """Maximum-likelihood fits to the values above `start`.

    Attributes
    ----------
    start : float
    values, complete : ndarray
        The sorted values of the tail, and whether each was seen to its end.
    exponent : Estimate
        The power law's μ.
    scale : float
        The exponential's mean excess over `start`.
    log_ratio : Estimate
        The log likelihood of the power law less that of the exponential, per complete value.
    """

    start: float
    values: np.ndarray
    complete: np.ndarray
    exponent: Estimate
    scale: float
    log_ratio: Estimate

    def to_frame(self) -> pd.DataFrame:
        """The share of the tail beyond each of 40 values: observed (Kaplan–Meier), and fitted."""
        x = np.geomspace(self.start, self.values[-1], CURVE_POINTS, endpoint=False)
        remaining = np.arange(len(self.values), 0, -1)
        survival = np.cumprod(np.r_[1, 1 - self.complete / remaining])
        columns = {
            "value": x,
            "observed": survival[np.searchsorted(self.values, x, side="right")],
            "power_law": (x / self.start) ** (1 - self.exponent.value),
            "exponential": np.exp((self.start - x) / self.scale),
        }
        return pd.DataFrame(columns)

    def describe(self) -> dict[str, str]:
        return {
            "tail": f"{len(self.values):,} values above {self.start:.4g}",
            "μ": str(self.exponent),
            "log likelihood ratio, power law to exponential": str(self.log_ratio),
        }


def compare_tails(
    values: np.ndarray,
    owners: np.ndarray,
    share: float = 0.25,
    bootstraps: int = 1000,
    seed: int = 0,
    complete: np.ndarray | None = None,
) -> Tail:
    """Fit a power law and an exponential to the largest of some values.

    This describes the values that it is given. To ask whether tracks are a Lévy walk, use
    `is_levy_walk`, which also allows for the ends of tracks and for cells that differ.

    Parameters
    ----------
    values, owners : ndarray
        Positive values in any unit, and the track that each came from.
    share : float
        The share of the values that makes the tail.
    bootstraps, seed : int
        The number of resamples of whole tracks behind the intervals, and their seed.
    complete : ndarray of bool, optional
        False for a value that was cut short, and so is known only to be at least so large.

    Returns
    -------
    Tail

    Examples
    --------
    >>> lengths = 1 + np.random.default_rng(0).pareto(1.5, size=20_000)
    >>> tail = compare_tails(lengths, owners=np.arange(20_000) % 100)
    >>> tail.exponent.low < 2.5 < tail.exponent.high
    True
    """
    start = float(np.quantile(values, 1 - share)) if len(values) else 0.0
    above = values > start
    complete = np.ones(above.sum(), bool) if complete is None else complete[above]
    if complete.sum() < FEWEST_VALUES or start <= 0:
        raise InsufficientDataError(
            f"A tail needs {FEWEST_VALUES} values or more above a positive start."
        )
    x = values[above] / start
    tracks, owners = np.unique(owners[above], return_inverse=True)
    weights = track_weights(len(tracks), bootstraps, seed)

    def total(terms: np.ndarray) -> np.ndarray:
        return weights @ np.bincount(owners, terms)

    count = total(complete).clip(min=1)
    logs = total(np.log(x))
    excess = total(x - 1)
    log_ratio = np.log(excess / logs) - total(complete * np.log(x)) / count
    units = effective_tracks(np.bincount(owners))
    order = np.argsort(x)
    return Tail(
        start=start,
        values=values[above][order],
        complete=complete[order],
        exponent=estimate(1 + count / logs, units).clip(1),
        scale=float(start * excess[0] / count[0]),
        log_ratio=estimate(log_ratio, units).stretch(up=SKEW),
    )
