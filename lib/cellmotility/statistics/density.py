"""Densities of samples, smooth or binned, for a plot to draw and a CSV to hold."""

import math
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

GRID_POINTS = 100
BINS = 61
"""An odd number, so that one bin is centred on zero."""
IQR_OF_A_GAUSSIAN = 1.34
"""In standard deviations. Silverman's rule takes the smaller of the two measures of spread."""
TAIL_SHARE = 0.002
"""The grid leaves out this share of each tail, or one stray sample would stretch it."""
KERNEL_REACH = 5
"""In kernel widths. A sample further than this from a bound puts no density beyond it."""
NARROWEST = 1e-9
"""The spread that we give to a sample whose values are all the same."""
MEAN_SIZES_BINNED = 12
"""A histogram stops at this many times the mean size, or one wild step would squeeze the rest."""


def kernel_density(sample: np.ndarray, upper: float = math.inf) -> pd.DataFrame:
    """A Gaussian kernel estimate with Silverman's width, as the columns `value` and `density`.

    The estimate is mirrored at `upper`, and at zero if no value is negative. Without that it
    would spill over a bound, and fall to half its height there.
    """
    sample = np.asarray(sample, dtype=float)
    return _mirrored_density(sample, 0 if sample.min() >= 0 else -math.inf, upper)


def densities(
    samples: Mapping[str, pd.DataFrame],
    upper: Mapping[str, float] | None = None,
    log: Collection[str] = (),
) -> pd.DataFrame:
    """Estimate the density of each column of some tables, for `cm.plots.marginals` to draw.

    Parameters
    ----------
    samples : dict
        Tables by name, with one column per quantity, such as a posterior's `samples`.
    upper : dict, optional
        The upper bound of any quantity that has one, such as `posterior.settings["prior"]`.
    log : collection of str
        The quantities whose density is wanted on a log scale. It is then per factor of ten.

    Returns
    -------
    pandas.DataFrame
        The columns `group`, `quantity`, `value` and `density`. With `log`, the column `log_scale`
        says which rows are on that scale.

    Examples
    --------
    >>> draws = pd.DataFrame({"D": np.linspace(0.3, 0.5, 200)})
    >>> table = densities({"simulated": draws}, upper={"D": 0.5})
    >>> print(table.value.max(), round(table.density.iloc[-1]))
    0.5 5
    """
    tables = {}
    for group, table in samples.items():
        for column, values in table.items():
            quantity = ", ".join(column) if isinstance(column, tuple) else str(column)
            bound = (upper or {}).get(quantity, math.inf)
            sample = values.dropna().to_numpy()
            if quantity in log:
                curve = _mirrored_density(np.log10(sample), -math.inf, math.log10(bound))
                curve["value"] = 10**curve.value
            else:
                curve = kernel_density(sample, bound)
            if log:
                curve["log_scale"] = quantity in log
            tables[group, quantity] = curve
    return pd.concat(tables, names=["group", "quantity", None]).reset_index(level=[0, 1])


def centred_histogram(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bin centres and probability densities, symmetric about 0. An empty bin is NaN."""
    sizes = np.abs(values)
    reach = min(sizes.max(), MEAN_SIZES_BINNED * sizes.mean())
    counts, edges = np.histogram(values, BINS, (-reach, reach))
    centres = (edges[:-1] + edges[1:]) / 2
    width = edges[1] - edges[0]
    heights = np.where(counts > 0, counts, np.nan) / (len(values) * width)
    return centres, heights


def _mirrored_density(sample: np.ndarray, lower: float, upper: float) -> pd.DataFrame:
    """Use SciPy's estimator, which is the one behind seaborn's, on the sample and its images."""
    from scipy.stats import gaussian_kde, norm  # This is slow to import, and needed only here.

    width = _silverman_width(sample)
    low, high = np.quantile(sample, [TAIL_SHARE, 1 - TAIL_SHARE])
    grid = np.linspace(max(low - 2 * width, lower), min(high + 2 * width, upper), GRID_POINTS)
    if np.ptp(sample) == 0:
        return pd.DataFrame({"value": grid, "density": norm.pdf(grid, sample[0], width)})

    near_lower = sample[sample < lower + KERNEL_REACH * width]
    near_upper = sample[sample > upper - KERNEL_REACH * width]
    mirrored = np.concatenate([sample, 2 * lower - near_lower, 2 * upper - near_upper])
    estimate = gaussian_kde(mirrored, bw_method=width / mirrored.std(ddof=1))
    return pd.DataFrame({"value": grid, "density": estimate(grid) * len(mirrored) / len(sample)})


def _silverman_width(sample: np.ndarray) -> float:
    first, third = np.quantile(sample, [0.25, 0.75])
    spread = min(sample.std(), (third - first) / IQR_OF_A_GAUSSIAN) or sample.std() or NARROWEST
    return 0.9 * spread * len(sample) ** -0.2
