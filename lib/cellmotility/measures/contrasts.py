"""The t-test of a difference between replicates, or of a difference between two differences.

Each is a signed sum of the means of independent samples. Sample i has nᵢ values with the variance
sᵢ², so the sum has the variance V = Σ vᵢ, where vᵢ = sᵢ² / nᵢ. Its degrees of freedom are
V² / Σ (vᵢ² / (nᵢ − 1)) (Welch 1947). For one sample of differences that is the paired t-test, and
for two samples it is Welch's test.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from cellmotility.statistics.bootstrap import UPPER_TAIL

FEWEST_REPLICATES = 2
"""One value says nothing of the variation between replicates."""
ROUNDING = 1e-12
"""Nor do replicates that agree to this share of their size."""


def difference(values: pd.Series, baseline: pd.Series, paired: bool) -> dict[str, float]:
    """Test `values` less `baseline`. Both are indexed by replicate, and hold no NaN.

    A replicate with no partner cannot tell its condition from its mouse, so a paired test leaves
    it out. If most have no partner, all are taken as independent, which errs on the safe side.
    """
    if paired and _mostly_paired(values, baseline):
        values, baseline = values.align(baseline, join="inner")
        return _tested([values], [baseline], [values - baseline]) | {"pairs": len(values)}
    return _tested([values], [baseline], [values, baseline])


def interaction(
    ours: tuple[pd.Series, pd.Series], theirs: tuple[pd.Series, pd.Series], paired: bool
) -> dict[str, float]:
    """Test whether a difference is the same at two levels of a second factor.

    `ours` and `theirs` each hold a condition's values and its control's. Where replicates are
    paired, each gives its own difference, and those are compared. So a mouse that responds more
    than the others counts as variation between mice.
    """
    if paired and _mostly_paired(*ours) and _mostly_paired(*theirs):
        return difference(_changes(*ours), _changes(*theirs), paired)
    conditions, controls = zip(ours, theirs, strict=True)
    if paired and _mostly_paired(*conditions) and _mostly_paired(*controls):
        # The partners lie across the levels. The same sum can be taken the other way round.
        found = difference(_changes(*conditions), _changes(*controls), paired)
        baseline = _mean(theirs)
        return found | {"control_mean": baseline, "mean": baseline + found["difference"]}
    if paired:
        # A replicate in two groups of the same sign would count twice.
        theirs = (_without(theirs[0], ours[1]), _without(theirs[1], ours[0]))
    return _tested(ours, theirs, [*ours, *theirs])


def _mostly_paired(values: pd.Series, baseline: pd.Series) -> bool:
    pairs = len(values.index.intersection(baseline.index))
    return pairs >= max(FEWEST_REPLICATES, min(len(values), len(baseline)) / 2)


def _changes(values: pd.Series, baseline: pd.Series) -> pd.Series:
    return (values - baseline).dropna()


def _without(values: pd.Series, others: pd.Series) -> pd.Series:
    return values.drop(others.index, errors="ignore")


def _mean(side: Sequence[pd.Series]) -> float:
    """The mean of one group, less that of a second if there is one."""
    return side[0].mean() - sum(group.mean() for group in side[1:])


def _tested(
    ours: Sequence[pd.Series], theirs: Sequence[pd.Series], samples: Sequence[pd.Series]
) -> dict[str, float]:
    """The means of two sides and their difference, whose error comes from independent `samples`."""
    mean = _mean(ours)
    control_mean = _mean(theirs)
    estimate = mean - control_mean
    counts = np.array([len(sample) for sample in samples])
    reach = p = math.nan
    if counts.min() >= FEWEST_REPLICATES:
        variances = np.array([sample.var() for sample in samples]) / counts
        error = math.sqrt(variances.sum())
        if error > ROUNDING * math.hypot(mean, control_mean):
            freedom = 1 / np.sum((variances / error**2) ** 2 / (counts - 1))
            reach = stdtrit(freedom, UPPER_TAIL) * error
            p = 2 * stdtr(freedom, -abs(estimate) / error)
    return {
        "control_n": min(map(len, theirs)),
        "n": min(map(len, ours)),
        "pairs": 0,
        "control_mean": control_mean,
        "mean": mean,
        "difference": estimate,
        "low": estimate - reach,
        "high": estimate + reach,
        "p": p,
    }
