"""Do conditions differ? Tests on replicate means, since one mouse's cells are not independent."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.measures.contrasts import difference, interaction
from cellmotility.statistics.bootstrap import LEVEL
from cellmotility.statistics.verdicts import outcome

RELATIVE_MARGIN = 0.1
"""By default, a difference of less than this share of the control's mean counts as none."""

Group = tuple[Any, Any]
"""A condition, and a level of the second factor."""


def compare_conditions(
    replicates: pd.DataFrame,
    control: str | None = None,
    paired: bool = False,
    margins: Mapping[str, float] | None = None,
    factor: str | None = None,
    all_pairs: bool = False,
) -> pd.DataFrame:
    """Compare each condition with a control, in every measure.

    Parameters
    ----------
    replicates : DataFrame
        One row per replicate: `condition`, `replicate`, and one column per measure.
    control : str, optional
        By default, the first condition.
    paired : bool
        Whether replicates of one name are the same mouse, donor or day. Each test then uses the
        differences within the pairs that there are. Where fewer than two, or fewer than half, of
        the smaller group have a partner, it is Welch's test on all the replicates.
    margins : dict, optional
        For any measure, the difference that is too small to matter, in the measure's own unit.
        The default is a tenth of the control's mean.
    factor : str, optional
        A column that holds a second factor, whose first level is its control.
    all_pairs : bool
        Whether to compare every two conditions, and every two levels.

    Returns
    -------
    DataFrame
        One row per comparison and measure. `difference` is the `condition` less the `control`, and
        `low` and `high` bound its 95% interval. `p_holm` corrects `p` for every test in the table.
        The `verdict` on a difference is "no" if the interval lies within the `margin`, "yes" if
        `p_holm` is below 0.05, and otherwise "undecided". With one replicate on either side there
        is a difference, but no interval and no p value. `pairs` is 0 where a test is not paired.

        With a `factor`, `effect` says what is compared: two conditions `within` a level, two
        levels of the "factor" within a condition, or their "interaction". That is the conditions'
        difference `within` one level, less their difference in the level `against`.

    Examples
    --------
    >>> table = pd.DataFrame({"condition": list("aaabbb"), "replicate": [1, 2, 3] * 2})
    >>> table["speed"] = [5.0, 5.2, 4.9, 7.1, 6.8, 7.0]
    >>> compare_conditions(table)[["measure", "difference", "verdict"]].round(2)
      measure  difference verdict
    0   speed        1.93     yes
    """
    groups = _groups(replicates, factor)
    names = list(replicates.condition.unique())
    control = names[0] if control is None else control
    if control not in names or len(names) < 2:
        raise ValueError(f"Two conditions are needed, with {control!r} among them: not {names}.")
    if paired and replicates.replicate.is_unique:
        raise ValueError(
            "The conditions have no replicate's name in common, so they cannot be paired. Give "
            "partners one name, or compare without pairing."
        )
    names.sort(key=lambda name: name != control)
    levels = list(dict.fromkeys(level for _, level in groups))
    if factor and len(levels) < 2:
        raise ValueError(f"A second factor needs two levels, and {factor} has only {levels[0]!r}.")

    rows = []
    for labels, compared in _comparisons(_pairs(names, all_pairs), _pairs(levels, all_pairs)):
        if not all(group in groups for group in compared):
            continue
        for measure in groups[compared[0]]:
            values = [groups[group][measure].dropna() for group in compared]
            if labels["effect"] == "interaction":
                found = interaction((values[0], values[1]), (values[2], values[3]), paired)
                size = values[-1].mean()
            else:
                found = difference(values[0], values[1], paired)
                size = found["control_mean"]
            margin = (margins or {}).get(measure, RELATIVE_MARGIN * abs(size))
            rows.append({"measure": measure} | labels | found | {"margin": margin})
    if not any(row["effect"] == "condition" for row in rows):
        raise ValueError(f"No level of {factor} holds two conditions that could be compared.")

    result = pd.DataFrame(rows)
    result["p_holm"] = holm(result.p.to_numpy())
    result["level"] = LEVEL
    result["margin"] = result.pop("margin").astype(float)
    within = (-result.margin < result.low) & (result.high < result.margin)
    result["verdict"] = list(map(outcome, result.p_holm < 1 - LEVEL, within))
    return result if factor else result.drop(columns=["effect", "within", "against"])


def _groups(replicates: pd.DataFrame, factor: str | None) -> dict[Group, pd.DataFrame]:
    """The measures of each condition at each level, indexed by replicate."""
    if factor is not None and (factor not in replicates or factor in ("condition", "replicate")):
        raise ValueError(f"The second factor needs a column of its own, which {factor!r} is not.")
    levels = replicates[factor] if factor else pd.Series("", replicates.index)
    keys = [replicates.condition.to_numpy(), levels.to_numpy()]
    table = replicates.drop(columns=["condition", factor] if factor else "condition")
    table = table.set_index("replicate").astype(float)
    groups = dict(list(table.groupby(keys, sort=False, dropna=False)))
    if any(group.index.has_duplicates for group in groups.values()):
        raise ValueError("Give one row per replicate: the mean of its cells.")
    return groups


def _pairs(names: list[Any], all_pairs: bool) -> list[tuple[Any, Any]]:
    """Each name with one that it is set against: the first, or every earlier one."""
    pairs = [(later, earlier) for earlier, later in combinations(names, 2)]
    return pairs if all_pairs else pairs[: len(names) - 1]


def _comparisons(
    conditions: list[tuple[Any, Any]], levels: list[tuple[Any, Any]]
) -> Iterator[tuple[dict[str, Any], list[Group]]]:
    """The labels of each comparison, and the two or four groups that it needs."""

    def labels(effect: str, pair: tuple[Any, Any], within: Any, against: Any = "") -> dict:
        names = "condition", "control", "effect", "within", "against"
        return dict(zip(names, (*pair, effect, within, against), strict=True))

    def members(pairs: list[tuple[Any, Any]]) -> list[Any]:
        return list(dict.fromkeys(name for pair in pairs for name in reversed(pair)))

    for pair in conditions:
        for level in members(levels) or [""]:
            yield labels("condition", pair, level), [(name, level) for name in pair]
        for two_levels in levels:
            four = [(name, level) for level in two_levels for name in pair]
            yield labels("interaction", pair, *two_levels), four
    for pair in levels:
        for name in members(conditions):
            yield labels("factor", pair, name), [(name, level) for level in pair]


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction. NaN is no test, and stays NaN."""
    order = np.argsort(p)
    still_to_test = np.sum(~np.isnan(p)) - np.arange(len(p))
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * still_to_test).clip(max=1)
    return corrected
