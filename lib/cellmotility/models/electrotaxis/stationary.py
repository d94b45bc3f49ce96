"""How polarised a cell is with no field, and how long it takes to change, by quadrature.

The length r = |p| is a diffusion of its own, with noise variance σ² and the stationary density
ρ(r) ∝ r exp(−2D W(r) / σ²). A cell counts as polarised while r² > 1/3.
"""

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.special import erfcx

from cellmotility.models.electrotaxis.model import (
    Convention,
    Parameters,
    as_rows,
    convention_values,
)

THRESHOLD = 3**-0.5
_POINTS = 1000


def _width(delta_w: np.ndarray | float, convention: Convention) -> np.ndarray:
    """w, such that r² is a Gaussian of mean 1 and standard deviation w, cut at zero."""
    if np.any(np.less_equal(delta_w, 0)):
        raise ValueError("delta_w must be positive: without a well there is no stationary law.")
    return np.sqrt(convention_values(convention)[0] / (4 * np.asarray(delta_w)))


def _weight(r: np.ndarray, width: np.ndarray) -> np.ndarray:
    return r * np.exp(-0.5 * ((r * r - 1) / width) ** 2)


def _grid(start: float, width: np.ndarray) -> np.ndarray:
    return np.linspace(start, np.sqrt(1 + 8 * width), 4 * _POINTS)


def stationary_density(
    r: np.ndarray, delta_w: float, convention: Convention = "printed"
) -> np.ndarray:
    """ρ(r), normalised over r > 0."""
    width = _width(delta_w, convention)
    grid = _grid(0, width)
    return _weight(np.asarray(r), width) / trapezoid(_weight(grid, width), grid)


def typical_polarity(delta_w: np.ndarray, convention: Convention) -> np.ndarray:
    """The stationary root mean square of |p|."""
    width = _width(delta_w, convention)
    return np.sqrt(1 + width * np.sqrt(2 / np.pi) / erfcx(-(0.5**0.5) / width))


def polarisation(
    parameters: Parameters | pd.DataFrame, convention: Convention = "printed"
) -> pd.DataFrame:
    """For each set of parameters: the probability of being polarised, and two mean times (min).

    They are the first passages to the threshold a from r = 0 and from r = 1:

        (2/σ²) ∫₀ᵃ dr/ρ(r) ∫₀ʳ ρ        and        (2/σ²) ∫ₐ¹ dr/ρ(r) ∫ᵣ^∞ ρ.
    """
    rows = []
    inner = np.linspace(1e-9, THRESHOLD, _POINTS)
    slope = np.linspace(THRESHOLD, 1, _POINTS)
    for _, delta_w, D, *_ in as_rows(parameters):
        if D == 0:
            raise ValueError("D must be positive: without noise the polarity never changes.")
        width, scale = _width(delta_w, convention), 2 / (convention_values(convention)[0] * D)
        outer = _grid(1, width)
        low, high = _weight(inner, width), _weight(slope, width)
        below = cumulative_trapezoid(low, inner, initial=0)
        above = -cumulative_trapezoid(high[::-1], slope[::-1], initial=0)[::-1]
        above += trapezoid(_weight(outer, width), outer)
        rows.append(
            {
                "probability_polarised": above[0] / (above[0] + below[-1]),
                "time_to_polarise": scale * trapezoid(below / low, inner),
                "time_to_depolarise": scale * trapezoid(above / high, slope),
            }
        )
    return pd.DataFrame(rows)
