"""Do conditions differ? Tests on replicate means, since one mouse's cells are not independent."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit


def compare_conditions(
    replicates: pd.DataFrame, control: str | None = None, paired: bool = False
) -> pd.DataFrame:
    """Each condition less the `control` (by default the first), for every measure.

    `replicates` has a row a replicate: `condition`, `replicate`, and a column a measure. The test
    is Welch's or, if `paired`, that of the differences within replicates of one name. `low` and
    `high` bound a 95% interval; `p_holm` corrects for every test in the table. With one replicate
    on either side there is a difference but no interval and no p value.
    """
    table = replicates.set_index(["condition", "replicate"])
    if table.index.has_duplicates:
        raise ValueError("Give one row a replicate: the mean of its cells.")
    values, condition, replicate = table.to_numpy(float), replicates.condition, replicates.replicate
    names = list(condition.unique())
    control = names[0] if control is None else control
    if control not in names or len(names) < 2:
        raise ValueError(f"Two conditions are needed, with {control!r} among them: not {names}.")
    slot = pd.factorize(replicate)[0]
    grid = np.full((len(names), slot.max() + 1, values.shape[1]), np.nan)
    grid[pd.factorize(condition)[0], slot] = values
    others = [name for name in names if name != control]
    b = grid[[names.index(name) for name in others]]
    a = np.broadcast_to(grid[names.index(control)], b.shape)
    if paired:
        a, b = a + 0 * b, b + 0 * a  # NaN wherever either is
    with np.errstate(invalid="ignore", divide="ignore"):
        (n_a, mean_a, var_a), (n_b, mean_b, var_b) = _moments(a), _moments(b)
        variance, df = var_a + var_b, (var_a + var_b) ** 2
        df /= var_a**2 / (n_a - 1) + var_b**2 / (n_b - 1)
        if paired:
            variance, df = _moments(b - a)[2], n_a - 1.0
        difference = mean_b - mean_a
        # Replicates that agree to the last digit say nothing of the variation between them.
        error = np.sqrt(np.where(variance > 1e-24 * (mean_a**2 + mean_b**2), variance, np.nan))
        margin, p = stdtrit(df, 0.975) * error, 2 * stdtr(df, -abs(difference) / error)
    columns = {"control_n": n_a, "n": n_b, "control_mean": mean_a, "mean": mean_b}
    columns |= {"difference": difference, "low": difference - margin, "high": difference + margin}
    columns |= {"p": p, "p_holm": holm(p.ravel())}
    labels = {
        "measure": np.tile(table.columns, len(others)),
        "condition": np.repeat(others, values.shape[1]),
        "control": control,
    }
    return pd.DataFrame(labels | {name: column.ravel() for name, column in columns.items()})


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over replicates: their number, their mean and that mean's variance."""
    count = np.sum(~np.isnan(values), axis=1)
    mean = np.nansum(values, axis=1) / count
    return count, mean, np.nansum((values - mean[:, None]) ** 2, axis=1) / (count - 1) / count


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction. NaN is no test, and stays NaN."""
    order, tests = np.argsort(p), np.sum(~np.isnan(p))
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * (tests - np.arange(len(p)))).clip(max=1)
    return corrected
