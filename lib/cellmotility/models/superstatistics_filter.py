"""The forward and backward passes over the grid of persistence q and activity a (Eqs. 21, 22).

Grids are (q, a) in single precision, which doubles the speed and costs about 1e-6 of each value.
Their rows are padded to whole cache lines. A prior is scaled to a mean of 1 and a likelihood to a
peak of 1, so no step, however wild, can underflow a pass.

A step is the row (|v_t|², v_t·v_{t−1}, |v_{t−1}|²), with velocities in units of a_max.
"""

# In a kernel, float32 and uint64 stand for float and int.
# mypy: disable-error-code="assignment, return-value"

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy import float32, int32, uint64

SIZE, PADDED = 200, 208
CELLS = SIZE * SIZE
MAX_RADIUS = 16
SMALLEST_P_MIN = 1e-10
"""Below this, the product of two priors and a likelihood could leave single precision."""
Q = np.linspace(-1, 1, SIZE + 2)[1:-1]
A = np.linspace(0, 1, SIZE + 2)[1:-1]
_LOG2_A, _HALF_PRECISION = np.log2(A), math.log2(math.e) / (2 * A**2)
_VECTORISE = {"reassoc", "contract", "nnan", "nsz"}


class Settings(NamedTuple):
    dims: int
    p_min: float
    radius: int


def grids(*count: int, width: int = PADDED) -> np.ndarray:
    """Grids of zeros that start on a cache line."""
    size = math.prod(count) * SIZE * width
    memory = np.zeros(size + 16, float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(*count, SIZE, width)


def blur_space() -> np.ndarray:
    return grids(width=PADDED + 2 * MAX_RADIUS)


@njit(cache=True, nogil=True)
def forward(
    steps: np.ndarray,
    waits: np.ndarray,
    settings: Settings,
    prior: np.ndarray,
    filtered: np.ndarray,
    space: np.ndarray,
) -> float:
    """Carry `prior` through `steps`, each followed by its wait in frames; return the log evidence.

    `filtered` takes likelihood × prior for each step, or only for the last if it holds one grid.
    """
    log_evidence = 0.0
    for t in range(len(steps)):
        product = filtered[t % len(filtered)]
        total, log_peak = _times_likelihood(steps[t], settings.dims, prior, product)
        log_evidence += math.log(total / CELLS) + log_peak
        _wait(product, total, waits[t], settings, space, prior)
    return log_evidence


@njit(cache=True, nogil=True)
def backward(
    steps: np.ndarray,
    waits: np.ndarray,
    settings: Settings,
    prior: np.ndarray,
    filtered: np.ndarray,
    space: np.ndarray,
    summed: np.ndarray,
    summaries: np.ndarray,
) -> None:
    """Carry the backward `prior` from the last step to the first; a step's wait precedes it.

    Each posterior is added to `summed`, and its means and quartiles go to `summaries`.
    """
    marginals = np.empty((2, SIZE), float32)
    for t in range(len(steps) - 1, -1, -1):
        _add_posterior(filtered[t], prior, summed, marginals)
        _summarise(marginals[0], Q, summaries[t, 0])
        _summarise(marginals[1], A, summaries[t, 1])
        total, _ = _times_likelihood(steps[t], settings.dims, prior, filtered[t])
        _wait(filtered[t], total, waits[t], settings, space, prior)


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def _times_likelihood(
    step: np.ndarray, dims: int, prior: np.ndarray, product: np.ndarray
) -> tuple[float, float]:
    """L = (2πa²)^(−d/2) exp(−|v_t − q v_{t−1}|² / 2a²), over its peak, times the prior.

    Returns the product's sum and the log of the peak.
    """
    squares, at_best_q = np.empty(SIZE), np.empty(SIZE)
    least, peak = 1e300, -1e300
    for i in range(SIZE):
        squares[i] = step[0] - 2 * Q[i] * step[1] + Q[i] ** 2 * step[2]
        least = min(least, squares[i])
    for j in range(SIZE):
        at_best_q[j] = -dims * _LOG2_A[j] - least * _HALF_PRECISION[j]
        peak = max(peak, at_best_q[j])
    line = np.empty((2, SIZE), float32)
    for j in range(SIZE):
        line[0, j], line[1, j] = at_best_q[j] - peak, _HALF_PRECISION[j]
    total = 0.0
    for i in range(SIZE):
        excess, row = float32(squares[i] - least), float32(0)
        for j in range(SIZE):
            value = prior[i, j] * _exp2(line[0, j] - excess * line[1, j])
            product[i, j] = value
            row += value
        total += row
    return total, peak * math.log(2) - dims / 2 * math.log(2 * math.pi)


@njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"})
def _exp2(x: float) -> float:
    """2^x for x ≤ 0, to 2e-7 and never below 2^−80. The library's own does not vectorise."""
    x = max(x, float32(-80))
    shifted = float32(x + float32(12583039))  # 1.5 × 2²³ + 127: its low bits become the exponent
    f = x - (shifted - float32(12583039))
    power = float32(1.3276472e-3) * f + float32(9.6755413e-3)
    power = (power * f + float32(5.5507133e-2)) * f + float32(0.24022120)
    power = (power * f + float32(0.69314697)) * f + float32(1.00000007)
    return power * int32(float32(shifted).view(int32) << 23).view(float32)


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def _wait(
    source: np.ndarray,
    total: float,
    frames: int,
    settings: Settings,
    space: np.ndarray,
    prior: np.ndarray,
) -> None:
    """The transform K, once a frame: normalise, floor at p_min, blur by a mirrored box, normalise.

    The box is summed five cells at a time, along q and then along a. A running sum would lose
    the floor to rounding.
    """
    radius = settings.radius
    for _ in range(frames):
        floor, total = float32(settings.p_min * total), 0.0
        for first in range(-radius, radius + 1, 5):
            w1, w2, w3, w4 = _in_box(first, radius)
            carry, total = float32(first > -radius), 0.0
            for i in range(SIZE):
                i0, i1, i2 = _mirror(i + first), _mirror(i + first + 1), _mirror(i + first + 2)
                i3, i4, row = _mirror(i + first + 3), _mirror(i + first + 4), float32(0)
                for j in range(SIZE):
                    value = carry * space[i, j + MAX_RADIUS] + max(source[i0, j], floor)
                    value += w1 * max(source[i1, j], floor) + w2 * max(source[i2, j], floor)
                    value += w3 * max(source[i3, j], floor) + w4 * max(source[i4, j], floor)
                    space[i, j + MAX_RADIUS] = value
                    row += value
                total += row
        for k in range(radius):
            for i in range(SIZE):
                space[i, uint64(MAX_RADIUS - 1 - k)] = space[i, MAX_RADIUS + k]
                space[i, MAX_RADIUS + SIZE + k] = space[i, uint64(MAX_RADIUS + SIZE - 1 - k)]
        scale = float32(CELLS / (total * (2 * radius + 1)))
        for first in range(-radius, radius + 1, 5):
            w1, w2, w3, w4 = _in_box(first, radius)
            carry, at = float32(first > -radius), MAX_RADIUS + first
            for i in range(SIZE):
                for j in range(SIZE):
                    value = space[i, uint64(at + j)] + w1 * space[i, uint64(at + j + 1)]
                    value += w2 * space[i, uint64(at + j + 2)] + w3 * space[i, uint64(at + j + 3)]
                    value += w4 * space[i, uint64(at + j + 4)]
                    prior[i, j] = carry * prior[i, j] + scale * value
        source, total = prior, float(CELLS)


@njit(cache=True, nogil=True)
def _in_box(first: int, radius: int) -> tuple[float, float, float, float]:
    left = radius - first
    return float32(left >= 1), float32(left >= 2), float32(left >= 3), float32(left >= 4)


@njit(cache=True, nogil=True)
def _mirror(i: int) -> int:
    return uint64(min(max(i, -1 - i), 2 * SIZE - 1 - i))


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def _add_posterior(
    filtered: np.ndarray, prior: np.ndarray, summed: np.ndarray, marginals: np.ndarray
) -> None:
    total = 0.0
    marginals[1] = 0
    for i in range(SIZE):
        row = float32(0)
        for j in range(SIZE):
            value = filtered[i, j] * prior[i, j]
            marginals[1, j] += value
            row += value
        marginals[0, i] = row
        total += row
    scale = float32(1 / total)
    for i in range(SIZE):
        for j in range(SIZE):
            summed[i, j] += filtered[i, j] * prior[i, j] * scale


@njit(cache=True, nogil=True, error_model="numpy")
def _summarise(marginal: np.ndarray, values: np.ndarray, summary: np.ndarray) -> None:
    """The mean and the two quartiles, with each cell's probability spread evenly across it."""
    total = moment = 0.0
    for i in range(SIZE):
        total += marginal[i]
        moment += marginal[i] * values[i]
    summary[0] = moment / total
    i, below = 0, 0.0
    for place, level in ((1, 0.25 * total), (2, 0.75 * total)):
        while i < SIZE - 1 and below + marginal[i] < level:
            below += marginal[i]
            i += 1
        summary[place] = values[i] + ((level - below) / marginal[i] - 0.5) * (values[1] - values[0])
