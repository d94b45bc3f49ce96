"""The forward and backward passes over the grid of persistence q and activity a (Eqs. 21, 22).

Grids are (q, a) in single precision, which doubles the speed and costs about 1e-6 of each value.
Their rows are padded to whole cache lines. A prior is scaled to a mean near 1 and a likelihood to a
peak of 1, so no step, however wild, can underflow a pass.

A step is the row (|v_t|², v_t·v_{t−1}, |v_{t−1}|²), with velocities in units of a_max.
"""

# In a kernel, float32 and uint64 stand for float and int.
# mypy: disable-error-code="assignment, return-value"

import math
from collections.abc import Callable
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


def grids(*count: int, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """Grids that start on a cache line."""
    size = math.prod(count) * SIZE * PADDED
    memory = allocate(size + 16, float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(*count, SIZE, PADDED)


def blur_space() -> np.ndarray:
    """Two flat grids with room for the widest border."""
    return grids(4).reshape(2, -1)


@njit(cache=True, nogil=True, fastmath=_VECTORISE)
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
    log_evidence = mass = 0.0
    for i in range(SIZE):
        for j in range(SIZE):
            mass += prior[i, j]
    for t in range(len(steps)):
        product = filtered[t % len(filtered)]
        total, log_peak = _times_likelihood(steps[t], settings.dims, prior, product, None)
        log_evidence += math.log(total / mass) + log_peak
        mass = _wait(product, total, waits[t], settings, space, prior)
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
    marginals = np.empty((2, PADDED), float32)
    product = space[1, : SIZE * PADDED].reshape(SIZE, PADDED)  # free until the blur, and in cache
    for t in range(len(steps) - 1, -1, -1):
        total, _ = _times_likelihood(
            steps[t], settings.dims, prior, product, (filtered[t], marginals)
        )
        _summarise(marginals[0], Q, summaries[t, 0])
        mass = _summarise(marginals[1], A, summaries[t, 1])
        _add_product(filtered[t], prior, float32(1 / mass), summed)
        _wait(product, total, waits[t], settings, space, prior)


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def _times_likelihood(
    step: np.ndarray,
    dims: int,
    prior: np.ndarray,
    product: np.ndarray,
    smoothing: tuple[np.ndarray, np.ndarray] | None,
) -> tuple[float, float]:
    """L = (2πa²)^(−d/2) exp(−|v_t − q v_{t−1}|² / 2a²), over its peak, times the prior.

    Returns the product's sum and the log of the peak. Given the `smoothing` pair (filtered grid,
    marginals), it also sums the posterior along each axis, while that grid arrives from memory.
    """
    squares, at_best_q = np.empty(SIZE), np.empty(SIZE)
    least, peak = 1e300, -1e300
    for i in range(SIZE):
        squares[i] = step[0] - 2 * Q[i] * step[1] + Q[i] ** 2 * step[2]
        least = min(least, squares[i])
    for j in range(SIZE):
        at_best_q[j] = -dims * _LOG2_A[j] - least * _HALF_PRECISION[j]
        peak = max(peak, at_best_q[j])
    lines = np.zeros((5, PADDED), float32)
    for j in range(SIZE):
        lines[0, j], lines[1, j], lines[4, j] = at_best_q[j] - peak, _HALF_PRECISION[j], 1
    for i in range(SIZE):
        excess, row = float32(squares[i] - least), float32(0)
        for j in range(PADDED):
            value = prior[i, j] * _exp2(lines[0, j] - excess * lines[1, j])
            product[i, j] = value
            lines[2, j] += value
            if smoothing is not None:
                posterior = smoothing[0][i, j] * prior[i, j] * lines[4, j]
                lines[3, j] += posterior
                row += posterior
        if smoothing is not None:
            smoothing[1][0, i] = row
    total = 0.0
    for j in range(SIZE):
        total += lines[2, j]
        if smoothing is not None:
            smoothing[1][1, j] = lines[3, j]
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
) -> float:
    """The transform K, once a frame: normalise, floor at p_min, and blur. Returns the new sum.

    To blur, the floored grid is laid in `space` inside a border that mirrors it.
    """
    radius, result = settings.radius, prior.reshape(-1)
    width, area = (SIZE + 2 * radius + 15) // 16 * 16, (2 * radius + 1) ** 2
    floored, corner = (space[0], radius * width + 16) if radius else (result, 0)
    floor = float32(settings.p_min * CELLS / area)
    for _ in range(frames):
        scale, total = float32(CELLS / total / area), 0.0
        first, last = SIZE, 0  # the rows that rise above the floor
        for i in range(SIZE):
            row, above, at = float32(0), False, corner + i * width
            for j in range(SIZE):
                value = max(source[i, j] * scale, floor)
                floored[uint64(at + j)] = value
                row += value
                above |= value > floor
            total += row * area
            if above:
                first, last = min(first, i), i
        if radius:
            first, stop = max(min(first, last) - radius, 0), min(last + radius + 1, SIZE)
            _blur(space, corner, width, radius, first, stop, result)
            result[: first * PADDED] = result[stop * PADDED :] = floor * area  # flat stays flat
        source = prior
    return total


@njit(cache=True, nogil=True)
def _blur(
    space: np.ndarray, corner: int, width: int, radius: int, first: int, stop: int, out: np.ndarray
) -> None:
    """Box sums for the rows `first:stop` of the grid at `corner` in `space[0]`: along q, then a."""
    grid, half, end = space[0], space[1], corner + SIZE * width
    for k in range(radius):
        _box(grid, corner + k * width, 0, 0, SIZE, grid, corner - (k + 1) * width)
        _box(grid, end - (k + 1) * width, 0, 0, SIZE, grid, end + k * width)
    count = stop - first
    _box(grid, corner + first * width, width, radius, count * width, half, 16)
    for at in range(16, 16 + count * width, width):
        for k in range(radius):
            half[uint64(at - 1 - k)] = half[uint64(at + k)]
            half[uint64(at + SIZE + k)] = half[uint64(at + SIZE - 1 - k)]
    rows = count if width == PADDED else 1  # one long loop is faster, where the rows line up
    for i in range(0, count, rows):
        _box(half, 16 + i * width, 1, radius, rows * PADDED, out, (first + i) * PADDED)


@njit(cache=True, nogil=True, fastmath=_VECTORISE)
def _box(
    source: np.ndarray, start: int, step: int, radius: int, count: int, target: np.ndarray, to: int
) -> None:
    """target[to + j] = Σ source[start + j + k × step] over |k| ≤ radius, five terms at a time.

    A running sum would be quicker for a wide box, but would lose the floor to rounding.
    """
    for k in range(-radius, radius + 1, 5):
        w1, w2 = float32(k + 1 <= radius), float32(k + 2 <= radius)
        w3, w4 = float32(k + 3 <= radius), float32(k + 4 <= radius)
        carry, at = float32(k > -radius), start + k * step
        for j in range(count):
            value = carry * target[uint64(to + j)] + source[uint64(at + j)]
            value += w1 * source[uint64(at + j + step)] + w2 * source[uint64(at + j + 2 * step)]
            value += w3 * source[uint64(at + j + 3 * step)] + w4 * source[uint64(at + j + 4 * step)]
            target[uint64(to + j)] = value


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def _add_product(
    filtered: np.ndarray, prior: np.ndarray, scale: float32, summed: np.ndarray
) -> None:
    for i in range(SIZE):
        for j in range(PADDED):
            summed[i, j] += filtered[i, j] * prior[i, j] * scale


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def _summarise(marginal: np.ndarray, values: np.ndarray, summary: np.ndarray) -> float:
    """The mean and quartiles, with each cell's probability spread across it. Returns the sum."""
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
    return total
