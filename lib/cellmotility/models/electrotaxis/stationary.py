"""How polarised a cell is with no field, and how long it takes to change, by quadrature.

The length r = |p| is a diffusion of its own, with noise variance σ² and the stationary density
ρ(r) ∝ r exp(−2D W(r) / σ²). A cell counts as polarised while r² > 1/3.
"""

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.special import erfcx

from cellmotility.models.electrotaxis.model import Convention, Parameters, as_rows, noise_of

THRESHOLD = 3**-0.5
POINTS = 1000  # of the trapezoid rule, on each side of the threshold up to r = 1
TAIL_POINTS = 4000  # a range that includes the tail is longer
TAIL_SDS = 8  # beyond this many sds of r², no probability is left
ALMOST_ZERO = 1e-9  # ρ(0) = 0, and the integrals divide by ρ


def _width(delta_w: np.ndarray | float, convention: Convention) -> np.ndarray:
    """Return w, such that r² is a Gaussian of mean 1 and standard deviation w, cut at zero."""
    if np.any(np.less_equal(delta_w, 0)):
        raise ValueError(
            "delta_w must be positive: without a well there is no stationary distribution."
        )
    return np.sqrt(noise_of(convention).variance_over_D / (4 * np.asarray(delta_w)))


def _weight(r: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Return ρ(r), without its normalisation."""
    return r * np.exp(-0.5 * ((r * r - 1) / width) ** 2)


def _weight_beyond(start: float, width: np.ndarray) -> float:
    r = np.linspace(start, np.sqrt(1 + TAIL_SDS * width), TAIL_POINTS)
    return trapezoid(_weight(r, width), r)


def stationary_density(
    r: np.ndarray, delta_w: float, convention: Convention = "printed"
) -> np.ndarray:
    """Give the density ρ(r) of the polarity's length, in the long run and without a field.

    Parameters
    ----------
    r : numpy.ndarray
        Lengths of the polarity, which have no unit.
    delta_w : float
        The barrier ΔW.
    convention : {"printed", "computed"}
        The form of the noise, as for `simulate`.

    Returns
    -------
    numpy.ndarray
        ρ at each r, normalised over r > 0.

    Examples
    --------
    >>> stationary_density(np.array([0, 1, 2]), delta_w=2).round(2)
    array([0.  , 1.63, 0.  ])
    """
    width = _width(delta_w, convention)
    return _weight(np.asarray(r), width) / _weight_beyond(0, width)


def typical_polarity(delta_w: np.ndarray, convention: Convention) -> np.ndarray:
    """Return the stationary root mean square of |p|, from the mean of a truncated Gaussian."""
    width = _width(delta_w, convention)
    return np.sqrt(1 + width * np.sqrt(2 / np.pi) / erfcx(-(0.5**0.5) / width))


def polarisation(
    parameters: Parameters | pd.DataFrame, convention: Convention = "printed"
) -> pd.DataFrame:
    """Give the probability that a cell is polarised, and the mean times that it takes to change.

    The times are those of the first passage to the threshold a = 1/√3, from r = 0 and from r = 1:

        (2/σ²) ∫₀ᵃ dr/ρ(r) ∫₀ʳ ρ        and        (2/σ²) ∫ₐ¹ dr/ρ(r) ∫ᵣ^∞ ρ.

    Parameters
    ----------
    parameters : Parameters or pandas.DataFrame
        One set of parameters, or a table with one set per row. Only ΔW and D matter.
    convention : {"printed", "computed"}
        The form of the noise, as for `simulate`.

    Returns
    -------
    pandas.DataFrame
        One row per set, with `probability_polarised`, and with `time_to_polarise` and
        `time_to_depolarise` in minutes.

    Examples
    --------
    >>> polarisation(Parameters(v=1, delta_w=2, D=0.5)).probability_polarised.round(2).item()
    0.93
    """
    inner = np.linspace(ALMOST_ZERO, THRESHOLD, POINTS)
    outer = np.linspace(THRESHOLD, 1, POINTS)
    rows = []
    for _, delta_w, D, *_ in as_rows(parameters):
        if D == 0:
            raise ValueError("D must be positive: without noise the polarity never changes.")
        width = _width(delta_w, convention)
        variance = noise_of(convention).variance_over_D * D
        inner_weight = _weight(inner, width)
        outer_weight = _weight(outer, width)
        below = cumulative_trapezoid(inner_weight, inner, initial=0)  # from 0 to r
        above = -cumulative_trapezoid(outer_weight[::-1], outer[::-1], initial=0)[::-1]  # r to 1
        above += _weight_beyond(1, width)
        rows.append(
            {
                "probability_polarised": above[0] / (above[0] + below[-1]),
                "time_to_polarise": 2 / variance * trapezoid(below / inner_weight, inner),
                "time_to_depolarise": 2 / variance * trapezoid(above / outer_weight, outer),
            }
        )
    return pd.DataFrame(rows)
