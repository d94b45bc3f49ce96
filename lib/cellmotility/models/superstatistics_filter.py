"""The forward and backward passes over the grid of activity a and persistence q (Eqs. 21, 22).

Grids are (a, q) in single precision, which doubles the speed and costs about 1e-6 of each value.
Their rows are padded to whole cache lines. A prior is scaled to a mean near 1 and a likelihood to a
peak near 1, so no step, however wild, can underflow a pass.

The data soon rule out high activities: from some row, the `top`, a prior lies flat on its floor.
Up there the likelihood is also so smooth in q that 16 nodes give it to single precision. So only
the rows below the top, about a third of them, are computed in full, floored, blurred and stored.

A step is the row (|v_t|², v_t·v_{t−1}, |v_{t−1}|²), with velocities in units of a_max.
"""

# In a kernel, float32 and uint64 stand for float and int.
# mypy: disable-error-code="assignment, return-value"

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy import float32, int32, uint64
from numpy.polynomial.chebyshev import chebpts1, chebvander

SIZE, PADDED, NODES = 200, 208, 16
CELLS = SIZE * SIZE
MAX_RADIUS = 16
SMALLEST_P_MIN = 1e-10
"""Below this, the product of two priors and a likelihood could leave single precision."""
SMOOTH = 0.6
"""Where a exceeds this share of both speeds, the nodes miss a likelihood by under 1e-6 of it."""
Q = np.linspace(-1, 1, SIZE + 2)[1:-1]
A = np.linspace(0, 1, SIZE + 2)[1:-1]
_NODE_Q = chebpts1(NODES)
_FROM_NODES = np.linalg.solve(*(chebvander(q, NODES - 1).T for q in (_NODE_Q, Q))).astype(float32)
"""A row's values at the nodes, times this, are its values on the grid."""
_NODE_WEIGHTS = _FROM_NODES.sum(axis=1)
_LOG2_A, _HALF_PRECISION = np.log2(A), math.log2(math.e) / (2 * A**2)

_OPTIONS: dict = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nnan", "nsz"}}
_compiled = njit(cache=True, nogil=True, **_OPTIONS)
_inlined = njit(forceinline=True, **_OPTIONS)


def padded(rows: int = SIZE, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """Rows that each start on a cache line."""
    memory = allocate(rows * PADDED + 16, float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * PADDED].reshape(rows, PADDED)


class Filter(NamedTuple):
    """A pass's settings, and the memory that it works in."""

    dims: int
    floor: float  # p_min, for a prior whose mean is 1
    radius: int
    product: np.ndarray  # likelihood × prior, below the top
    nodes: np.ndarray  # the same from the top up, as (node, a)
    sums: np.ndarray  # the product's sum in each row
    terms: np.ndarray  # log₂ L = height[a] − precision[a] × excess[q]
    blur: np.ndarray  # two flat grids, with room for the widest border

    @classmethod
    def of(cls, dims: int, p_min: float, radius: int) -> Self:
        memory = padded(), padded(NODES), padded(1)[0], padded(3), padded(4 * SIZE).reshape(2, -1)
        return cls(dims, float(p_min) * CELLS, int(radius), *memory)


@_compiled
def forward(
    f: Filter,
    steps: np.ndarray,
    waits: np.ndarray,
    prior: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
) -> float:
    """Carry `prior` through `steps`, each followed by its wait in frames; return the log evidence.

    Given `rows`, step t's prior is kept up to its top, in `rows[starts[t] : starts[t + 1]]`.
    """
    log_evidence, mass, top = 0.0, 0.0, SIZE
    for i in range(SIZE):
        for j in range(SIZE):
            mass += prior[i, j]
    for t in range(len(steps)):
        if len(rows):
            start, starts[t + 1] = starts[t], starts[t] + top
            for i in range(top):
                for j in range(PADDED):
                    rows[uint64(start + i), j] = prior[i, j]
        total, log_peak, top = _times_likelihood(f, steps[t], prior, top)
        log_evidence += math.log(total / mass) + log_peak
        mass, top = _wait(f, total, waits[t], top, prior)
    return log_evidence


@_compiled
def backward(
    f: Filter,
    steps: np.ndarray,
    waits: np.ndarray,
    prior: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    summed: np.ndarray,
    summaries: np.ndarray,
) -> None:
    """Carry the backward `prior` from the last step to the first; a step's wait precedes it.

    The posterior's means and quartiles go to `summaries`. It is added to `summed`, which is a grid
    followed by a row for each node; `on_grid` joins the two.
    """
    of_a, of_q, product, top = np.empty(SIZE), np.empty(PADDED, float32), f.product, SIZE
    for t in range(len(steps) - 1, -1, -1):
        start, kept = starts[t], starts[t + 1] - starts[t]
        total, _, top = _times_likelihood(f, steps[t], prior, max(top, kept))
        for i in range(kept):
            mass = float32(0)
            for j in range(PADDED):
                mass += product[i, j] * rows[uint64(start + i), j]
            of_a[i] = mass
        for i in range(kept, SIZE):
            of_a[i] = f.floor * f.sums[i]
        scale = float32(1 / _summarise(of_a, A, summaries[t, 1]))
        flat, of_q[:] = float32(f.floor) * scale, 0
        for i in range(top):
            row, share, rest = (
                (start + i, scale, float32(0)) if i < kept else (start, float32(0), flat)
            )
            for j in range(PADDED):
                posterior = product[i, j] * (rows[uint64(row), j] * share + rest)
                summed[i, j] += posterior
                of_q[j] += posterior
        for k in range(NODES):
            column = float32(0)
            for i in range(PADDED):
                posterior = f.nodes[k, i] * flat
                summed[SIZE + k, i] += posterior
                column += posterior
            for j in range(SIZE):
                of_q[j] += column * _FROM_NODES[k, j]
        _summarise(of_q, Q, summaries[t, 0])
        _, top = _wait(f, total, waits[t], top, prior)


def on_grid(summed: np.ndarray) -> np.ndarray:
    """The sum of the posteriors, as (q, a)."""
    full, nodes = summed[:SIZE, :SIZE].T, summed[SIZE:, :SIZE]
    return full + np.einsum("kq,ka->qa", _FROM_NODES.astype(float), nodes)  # wakes no BLAS threads


@_inlined
def _times_likelihood(
    f: Filter, step: np.ndarray, prior: np.ndarray, top: int
) -> tuple[float, float, int]:
    """L = (2πa²)^(−d/2) exp(−|v_t − q v_{t−1}|² / 2a²), over its peak, times the prior.

    Returns the product's sum, the log of the peak, and a top above which the floor still rules.
    """
    v2, cross, before2 = step[0], step[1], step[2]
    best_q = Q[_nearest(cross / before2 if before2 else 0.0, Q)]
    least = v2 - 2 * best_q * cross + best_q**2 * before2
    best = _nearest(math.sqrt(max(least, 0) / f.dims), A)
    peak, terms = -f.dims * _LOG2_A[best] - least * _HALF_PRECISION[best], f.terms

    def excess(q: float) -> float:
        return (q - best_q) * ((q + best_q) * before2 - 2 * cross)

    for i in range(SIZE):
        terms[0, i] = -f.dims * _LOG2_A[i] - least * _HALF_PRECISION[i] - peak
        terms[1, i], terms[2, i] = _HALF_PRECISION[i], excess(Q[i])
    terms[2, SIZE:] = 1e30  # the padding holds no probability

    top = max(top, int(min(SMOOTH * math.sqrt(max(v2, before2)), 1) * SIZE))
    total = _in_full(f, prior, 0, top)
    level = math.log2(total / CELLS)
    for i in range(SIZE - 1, top - 1, -1):
        if terms[0, i] > level:  # the step may lift this row off the floor
            total, top = total + _in_full(f, prior, top, i + 1), i + 1
            break
    nodes, sums = f.nodes, f.sums
    terms[0, :top] = terms[0, SIZE:] = -1e30  # no row counts twice
    sums[top:] = 0
    for k in range(NODES):
        at_node = float32(excess(_NODE_Q[k]))
        for i in range(PADDED):
            value = float32(f.floor) * _exp2(terms[0, i] - terms[1, i] * at_node)
            nodes[k, i] = value
            sums[i] += _NODE_WEIGHTS[k] * value
    for i in range(top, SIZE):
        total += sums[i]
    return total, peak * math.log(2) - f.dims / 2 * math.log(2 * math.pi), top


@_inlined
def _nearest(value: float, points: np.ndarray) -> int:
    return round(min(max((value - points[0]) / (points[1] - points[0]), 0), SIZE - 1))


@_inlined
def _in_full(f: Filter, prior: np.ndarray, first: int, stop: int) -> float:
    """Some rows of the product, and their sum."""
    total, terms, product = 0.0, f.terms, f.product
    for i in range(uint64(first), uint64(stop)):
        height, precision, row = terms[0, i], terms[1, i], float32(0)
        for j in range(PADDED):
            value = prior[i, j] * _exp2(height - precision * terms[2, j])
            product[i, j] = value
            row += value
        f.sums[i] = row
        total += row
    return total


@njit(forceinline=True, fastmath={"contract", "nnan", "nsz"})
def _exp2(x: float) -> float:
    """2^x, to 2e-7 and never below 2^−80. The library's own does not vectorise."""
    x = max(x, float32(-80))
    shifted = float32(x + float32(12583039))  # 1.5 × 2²³ + 127: its low bits become the exponent
    f = x - (shifted - float32(12583039))
    power = float32(1.3276472e-3) * f + float32(9.6755413e-3)
    power = (power * f + float32(5.5507133e-2)) * f + float32(0.24022120)
    power = (power * f + float32(0.69314697)) * f + float32(1.00000007)
    return power * int32(float32(shifted).view(int32) << 23).view(float32)


@_inlined
def _wait(f: Filter, total: float, frames: int, top: int, prior: np.ndarray) -> tuple[float, int]:
    """The transform K, once a frame: normalise, floor, and blur. Returns the new sum and top.

    To blur, the floored grid is laid in `f.blur` inside a border that mirrors it.
    """
    radius, source, result = f.radius, f.product, prior.reshape(-1)
    width, area = (SIZE + 2 * radius + 15) // 16 * 16, (2 * radius + 1) ** 2
    floored, corner = (f.blur[0], radius * width + 16) if radius else (result, 0)
    floor = float32(f.floor / area)
    for _ in range(frames):
        scale, risen = float32(CELLS / total / area), 0
        total = f.floor * CELLS
        for i in range(top):  # a pass starts with every row, so those above hold the floor already
            excess, at = float32(0), corner + i * width
            for j in range(SIZE):
                value = source[i, j] * scale
                floored[uint64(at + j)] = max(value, floor)
                excess += max(value - floor, float32(0))
            total += excess * area
            risen = i + 1 if excess else risen
        if radius:
            _blur(f.blur, corner, width, radius, min(top + radius, SIZE), result)
        source, top = prior, min(risen + radius, SIZE)
    return total, top


@_inlined
def _blur(
    space: np.ndarray, corner: int, width: int, radius: int, count: int, out: np.ndarray
) -> None:
    """Box sums for `count` rows of the grid at `corner` in `space[0]`: along a, then along q."""
    grid, half, end = space[0], space[1], corner + SIZE * width
    for k in range(radius):
        _box(grid, corner + k * width, 0, 0, SIZE, grid, corner - (k + 1) * width)
        _box(grid, end - (k + 1) * width, 0, 0, SIZE, grid, end + k * width)
    _box(grid, corner, width, radius, count * width, half, 16)
    for at in range(16, 16 + count * width, width):
        for k in range(radius):
            half[uint64(at - 1 - k)] = half[uint64(at + k)]
            half[uint64(at + SIZE + k)] = half[uint64(at + SIZE - 1 - k)]
    rows = count if width == PADDED else 1  # one long loop is faster, where the rows line up
    for i in range(0, count, rows):
        _box(half, 16 + i * width, 1, radius, rows * PADDED, out, i * PADDED)


@_inlined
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


@_inlined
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
