"""Which quantities tracks determine, and which depend on the prior.

Polarity cannot be seen, only v × p. So a shallower well, a larger polarity and a smaller v give
almost the same tracks, and v, ΔW and D lie along a ridge. While the well is shallow, b = (4ΔW)^¼ is
the position along that ridge, and V, τ and g are the combinations that stay fixed.
"""

import numpy as np
import pandas as pd

# A parameter lies at its prior's upper bound if over 2% of its samples are in the top tenth of its
# range. A flat posterior has 10% there, and one that the data bound has almost none.
TOP_OF_RANGE = 0.9
SHARE_AT_TOP = 0.02

STRONG_CORRELATION = 0.5  # with such a parameter, it makes a quantity depend on that bound too
KNOWN_ANYWAY = 0.05  # unless its sd is below this share of its mean
DETERMINED = 0.2  # a quantity is determined if its sd is below this share of its mean

# A posterior reaches down to zero if this quantile of it is below this share of its median.
LOW_QUANTILE = 0.05
NEAR_ZERO = 0.2


def ridge_position(delta_w: pd.Series) -> pd.Series:
    """Give the position along the ridge, b = (4ΔW)^¼.

    Parameters
    ----------
    delta_w : float, numpy.ndarray or pandas.Series
        The barrier ΔW.

    Returns
    -------
    float, numpy.ndarray or pandas.Series
        b, which has no unit.

    Examples
    --------
    >>> ridge_position(4)
    2.0
    """
    return (4 * delta_w) ** 0.25


def with_scaled(samples: pd.DataFrame) -> pd.DataFrame:
    """Add the combinations that tracks determine while the well is shallow.

    Parameters
    ----------
    samples : pandas.DataFrame
        It has the columns `v`, `delta_w` and `D`, and perhaps `gamma4`.

    Returns
    -------
    pandas.DataFrame
        A copy with the speed `V` = v/b (µm/min), the rate `tau` = D b² (1/min) and, if there is a
        γ4, the bias `g` = γ4/b.

    Examples
    --------
    >>> with_scaled(pd.DataFrame({"v": [1], "delta_w": [4], "D": [0.1]}))
       v  delta_w    D    V  tau
    0  1        4  0.1  0.5  0.4
    """
    b = ridge_position(samples.delta_w)
    scaled = samples.assign(V=samples.v / b, tau=samples.D * b**2)
    if "gamma4" in samples:
        scaled["g"] = samples.gamma4 / b
    return scaled


def from_scaled(b: float, V: np.ndarray, tau: np.ndarray, g: np.ndarray) -> pd.DataFrame:
    """Return the parameters of model {4} at one position along the ridge."""
    return pd.DataFrame({"v": V * b, "delta_w": b**4 / 4, "D": tau / b**2, "gamma4": g * b})


def at_upper_bound(samples: pd.DataFrame, upper: pd.Series) -> pd.Index:
    """Name the parameters whose posterior lies at the `upper` bound of their prior."""
    near_top = samples[upper.index] > TOP_OF_RANGE * upper
    return upper.index[near_top.mean() > SHARE_AT_TOP]


def how_determined(samples: pd.DataFrame, upper: pd.Series) -> dict[str, str]:
    """Say, for each quantity, whether the data determine it or it depends on the prior's bounds."""
    bounded = at_upper_bound(samples, upper)
    correlations = samples.corr("spearman")[bounded].abs()
    status = {}
    for name, values in samples.items():
        bounds = list(bounded[correlations.loc[name] > STRONG_CORRELATION])
        known_anyway = values.std() <= KNOWN_ANYWAY * values.mean()
        if name in bounded or (bounds and not known_anyway):
            status[name] = f"depends on the prior's upper bound on {' and '.join(bounds)}"
        elif values.quantile(LOW_QUANTILE) < NEAR_ZERO * values.median():
            status[name] = "upper limit only: it may be zero"
        elif values.std() < DETERMINED * values.mean():
            status[name] = "determined"
        else:
            status[name] = "weakly determined"
    return status
