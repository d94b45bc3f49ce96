"""Densities of samples, smooth or binned, for a plot to draw and a CSV to hold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

_POINTS, _BINS = 100, 61


def kernel_density(sample: np.ndarray) -> pd.DataFrame:
    """A Gaussian kernel estimate with Silverman's width, mirrored at zero for positive values."""
    sample = np.asarray(sample, dtype=float)
    low, first, third, high = np.quantile(sample, [0.002, 0.25, 0.75, 0.998])
    spread = min(sample.std(), (third - first) / 1.34) or sample.std() or 1e-9
    width, positive = 0.9 * spread * len(sample) ** -0.2, sample.min() >= 0
    grid = np.linspace(max(low - 2 * width, 0 if positive else -np.inf), high + 2 * width, _POINTS)
    centres = np.r_[sample, -sample[sample < 5 * width]] if positive else sample
    sums = np.exp(-0.5 * np.minimum(((grid[:, None] - centres) / width) ** 2, 100)).sum(axis=1)
    return pd.DataFrame(
        {"value": grid, "density": sums / (len(sample) * width * np.sqrt(2 * np.pi))}
    )


def densities(samples: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The density of each column of each named table: `group, quantity, value, density`."""
    tables = {}
    for group, table in samples.items():
        for column, values in table.items():
            quantity = column if isinstance(column, str) else ", ".join(column)
            tables[group, quantity] = kernel_density(values.to_numpy())
    return pd.concat(tables, names=["group", "quantity", None]).reset_index(level=[0, 1])


def centred_histogram(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bin centres and probability densities, symmetric about 0. An empty bin is NaN."""
    sizes = np.abs(values)
    reach = min(sizes.max(), 12 * sizes.mean())  # one wild step must not squeeze the rest
    counts, edges = np.histogram(values, _BINS, (-reach, reach))
    heights = np.where(counts, counts, np.nan) / (len(values) * (edges[1] - edges[0]))
    return (edges[:-1] + edges[1:]) / 2, heights
