"""Do conditions differ? Tests on replicate means, since one mouse's cells are not independent."""

import math
import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from cellmotility.statistics.bootstrap import LEVEL
from cellmotility.statistics.verdicts import outcome

RELATIVE_MARGIN = 0.1
"""By default, a difference of less than this share of the control's mean counts as none."""
ROUNDING = 1e-12
"""Replicates that agree to this share of their size say nothing of the variation between them."""


def compare_conditions(
    replicates: pd.DataFrame,
    control: str | None = None,
    paired: bool = False,
    margins: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Compare each condition with a control, in every measure.

    Parameters
    ----------
    replicates : DataFrame
        One row per replicate: `condition`, `replicate`, and one column per measure.
    control : str, optional
        By default, the first condition.
    paired : bool
        Whether to test the differences within replicates of one name, in place of Welch's test.
    margins : dict, optional
        For any measure, the difference that is too small to matter, in the measure's own unit.
        The default is a tenth of the control's mean.

    Returns
    -------
    DataFrame
        One row per condition and measure. `difference` is the condition less the control, and
        `low` and `high` bound its 95% interval. `p_holm` corrects `p` for every test in the table.
        The `verdict` on a difference is "no" if the interval lies within the `margin`, "yes" if
        `p_holm` is below 0.05, and otherwise "undecided". With one replicate on either side there
        is a difference, but no interval and no p value.

    Examples
    --------
    >>> table = pd.DataFrame({"condition": list("aaabbb"), "replicate": [1, 2, 3] * 2})
    >>> table["speed"] = [5.0, 5.2, 4.9, 7.1, 6.8, 7.0]
    >>> compare_conditions(table)[["measure", "difference", "verdict"]].round(2)
      measure  difference verdict
    0   speed        1.93     yes
    """
    table = replicates.set_index(["condition", "replicate"]).astype(float)
    if table.index.has_duplicates:
        raise ValueError("Give one row per replicate: the mean of its cells.")
    names = list(replicates.condition.unique())
    control = names[0] if control is None else control
    if control not in names or len(names) < 2:
        raise ValueError(f"Two conditions are needed, with {control!r} among them: not {names}.")
    groups = {name: table.xs(name) for name in names}
    controls = groups.pop(control)
    rows = []
    for condition, group in groups.items():
        if paired and group.index.intersection(controls.index).empty:
            raise ValueError(
                f"{condition!r} and {control!r} have no replicate's name in common, so they "
                "cannot be paired."
            )
        ours, theirs = group.align(controls)
        for measure, values, baseline in zip(table, ours.T.values, theirs.T.values, strict=True):
            labels = {"measure": measure, "condition": condition, "control": control}
            rows.append(labels | _test(values, baseline, paired))
    result = pd.DataFrame(rows)
    result["p_holm"] = holm(result.p.to_numpy())
    result["level"] = LEVEL
    given = result.measure.map(dict(margins or {})).astype(float)
    result["margin"] = given.fillna(RELATIVE_MARGIN * result.control_mean.abs())
    within = (-result.margin < result.low) & (result.high < result.margin)
    result["verdict"] = list(map(outcome, result.p_holm < 1 - LEVEL, within))
    return result


def _test(values: np.ndarray, baseline: np.ndarray, paired: bool) -> dict[str, float]:
    """One t-test. The arrays are aligned by replicate, with NaN where one has no value."""
    if paired:
        both = ~np.isnan(values + baseline)
        values = values[both]
        baseline = baseline[both]
        spread = values - baseline
    else:
        values = values[~np.isnan(values)]
        baseline = baseline[~np.isnan(baseline)]
        spread = np.r_[values - values[:1], baseline - baseline[:1]]
    mean = values.mean() if len(values) else math.nan
    control_mean = baseline.mean() if len(baseline) else math.nan
    low = high = p = math.nan
    enough = min(len(values), len(baseline)) >= 2
    if enough and np.ptp(spread) > ROUNDING * math.hypot(mean, control_mean):
        with warnings.catch_warnings(action="ignore"):  # of one side whose replicates are equal
            if paired:
                test = stats.ttest_rel(values, baseline)
            else:
                test = stats.ttest_ind(values, baseline, equal_var=False)
        low, high = test.confidence_interval(LEVEL)
        p = test.pvalue
    return {
        "control_n": len(baseline),
        "n": len(values),
        "control_mean": control_mean,
        "mean": mean,
        "difference": mean - control_mean,
        "low": low,
        "high": high,
        "p": p,
    }


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction. NaN is no test, and stays NaN."""
    order = np.argsort(p)
    still_to_test = np.sum(~np.isnan(p)) - np.arange(len(p))
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * still_to_test).clip(max=1)
    return corrected
