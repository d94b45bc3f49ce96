"""The forward and backward passes over the grid of activity a and persistence q (Eqs. 21, 22).

This file is written for speed. Its plain twin is `smooth` in `tests/progenitor_twins.py`.

Grids are (a, q) in single precision, which doubles the speed and costs about 1e-5 of each value.
Their rows are padded to whole cache lines. A prior is scaled to a mean near 1 and a likelihood to a
peak near 1, so no step, however wild, can underflow a pass.

The data soon rule out high activities: from some row, the `top`, a prior lies flat on its floor.
Up there the likelihood is also so smooth in q that 16 nodes give it to single precision. So only
the rows below the top, about a third of them, are computed in full, floored, blurred and stored.

A step is the row (|v_t|², v_t·v_{t−1}, |v_{t−1}|²), with velocities in units of a_max. An index is
cast to uint64 where numba would otherwise test it for being negative, which stops vectorisation.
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

SIZE = 200
CELLS = SIZE * SIZE
LINE = 16  # the float32 numbers in one cache line
PADDED = 208  # SIZE, rounded up to whole lines
NODES = 16
MAX_RADIUS = 16  # the blur's border must fit in one line
SMALLEST_P_MIN = 1e-10
"""Below this, the product of two priors and a likelihood could leave single precision."""
SMOOTH = 0.6
"""Where a exceeds this share of both speeds, the nodes miss a likelihood by under 1e-6 of it."""
HUGE = 1e30  # it stands for infinity, and gives no NaN when it is multiplied by zero

PERSISTENCE, ACTIVITY = range(2)  # the rows of a step's summary
MEAN, LOWER_QUARTILE, UPPER_QUARTILE = range(3)  # and its columns
# The rows of `Filter.terms` start at these offsets. Being fixed, they show LLVM that none overlap.
HEIGHT, PRECISION, EXCESS, BEND, LIKELIHOOD = range(0, 5 * PADDED, PADDED)

Q = np.linspace(-1, 1, SIZE + 2)[1:-1]
A = np.linspace(0, 1, SIZE + 2)[1:-1]
_LOG2_A = np.log2(A)
_HALF_PRECISION = math.log2(math.e) / (2 * A**2)  # 1 / 2a², for logarithms to base 2
_NODE_Q = chebpts1(NODES)
_FROM_NODES = np.linalg.solve(chebvander(_NODE_Q, NODES - 1).T, chebvander(Q, NODES - 1).T)
_FROM_NODES = _FROM_NODES.astype(float32)
"""A row's values at the nodes, times this, are its values on the grid."""
_NODE_WEIGHTS = _FROM_NODES.sum(axis=1)

_OPTIONS: dict = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nnan", "nsz"}}
_compiled = njit(cache=True, nogil=True, **_OPTIONS)
_inlined = njit(forceinline=True, **_OPTIONS)


def padded(rows: int = SIZE, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """Allocate rows that each start on a cache line."""
    memory = allocate(rows * PADDED + LINE, float32)
    start = -(memory.ctypes.data // memory.itemsize) % LINE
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
    blur: np.ndarray  # two flat grids, each of twice the size to leave room for a border

    @classmethod
    def of(cls, dims: int, p_min: float, radius: int) -> Self:
        return cls(
            dims=dims,
            floor=float(p_min) * CELLS,
            radius=int(radius),
            product=padded(),
            nodes=padded(NODES),
            sums=padded(1)[0],
            terms=padded(5).reshape(-1),
            blur=padded(2 * 2 * SIZE).reshape(2, -1),
        )


class Store(NamedTuple):
    """The forward priors. Step t's is kept up to its top, in `rows[starts[t] : starts[t + 1]]`."""

    starts: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, steps: int) -> Self:
        return cls(np.zeros(steps + 1, int), padded(steps * SIZE, np.empty))


NO_STORE = Store.of(0)


@_compiled
def forward(
    f: Filter, steps: np.ndarray, waits: np.ndarray, prior: np.ndarray, store: Store
) -> float:
    """Carry `prior` through `steps`, each followed by its wait. Return the log evidence."""
    starts, rows = store
    log_evidence = 0.0
    top = SIZE
    mass = 0.0
    for i in range(SIZE):
        for j in range(SIZE):
            mass += prior[i, j]
    for t in range(len(steps)):
        if len(rows):
            start = starts[t]
            starts[t + 1] = start + top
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
    store: Store,
    summed: np.ndarray,
    summaries: np.ndarray,
) -> None:
    """Carry the backward `prior` from the last step to the first. A step's wait precedes it.

    The posterior's means and quartiles go to `summaries`. It is added to `summed`, which is a grid
    followed by a row for each node; `on_grid` joins the two.
    """
    starts, rows = store
    product = f.product
    marginal_a = np.empty(SIZE)
    marginal_q = np.empty(PADDED, float32)
    top = SIZE
    for t in range(len(steps) - 1, -1, -1):
        start = starts[t]
        stored = starts[t + 1] - start  # above these rows, the forward prior is on its floor
        total, _, top = _times_likelihood(f, steps[t], prior, max(top, stored))

        for i in range(stored):
            mass = float32(0)
            for j in range(PADDED):
                mass += product[i, j] * rows[uint64(start + i), j]
            marginal_a[i] = mass
        for i in range(stored, SIZE):
            marginal_a[i] = f.floor * f.sums[i]
        scale = float32(1 / _summarise(marginal_a, A, summaries[t, ACTIVITY]))

        scaled_floor = float32(f.floor) * scale
        marginal_q[:] = 0
        for i in range(top):
            # One loop serves both kinds of row: a stored one has no offset, and another no weight.
            row = start + i if i < stored else start
            weight = scale if i < stored else float32(0)
            offset = float32(0) if i < stored else scaled_floor
            for j in range(PADDED):
                posterior = product[i, j] * (rows[uint64(row), j] * weight + offset)
                summed[i, j] += posterior
                marginal_q[j] += posterior
        for k in range(NODES):
            column = float32(0)
            for i in _lines_from(top):
                posterior = f.nodes[k, i] * scaled_floor
                summed[SIZE + k, i] += posterior
                column += posterior
            for j in range(SIZE):
                marginal_q[j] += column * _FROM_NODES[k, j]
        _summarise(marginal_q, Q, summaries[t, PERSISTENCE])
        _, top = _wait(f, total, waits[t], top, prior)


def on_grid(summed: np.ndarray) -> np.ndarray:
    """Return the sum of the posteriors, as (q, a)."""
    full = summed[:SIZE, :SIZE].T
    nodes = summed[SIZE:, :SIZE]
    # Unlike @, einsum does not use BLAS, whose rounding depends on its number of threads.
    return full + np.einsum("kq,ka->qa", _FROM_NODES.astype(float), nodes)


@_inlined
def _times_likelihood(
    f: Filter, step: np.ndarray, prior: np.ndarray, top: int
) -> tuple[float, float, int]:
    """Multiply the prior by L = (2πa²)^(−d/2) exp(−|v_t − q v_{t−1}|² / 2a²), over its peak.

    It returns the product's sum, the log of the peak, and the row from which the floor still holds.
    """
    square = step[0]
    cross = step[1]
    previous_square = step[2]
    best_q = Q[_nearest(cross / previous_square if previous_square else 0.0, Q)]
    least = square - 2 * best_q * cross + best_q**2 * previous_square  # of |v_t − q v_{t−1}|²
    best_a = _nearest(math.sqrt(max(least, 0) / f.dims), A)
    peak = -f.dims * _LOG2_A[best_a] - least * _HALF_PRECISION[best_a]

    def excess(q: float) -> float:
        """How far |v_t − q v_{t−1}|² lies above its least value."""
        return (q - best_q) * ((q + best_q) * previous_square - 2 * cross)

    curvature = float32(excess(Q[0]) - 2 * excess(Q[LINE]) + excess(Q[2 * LINE]))
    terms = f.terms
    for i in range(SIZE):
        terms[HEIGHT + i] = -f.dims * _LOG2_A[i] - least * _HALF_PRECISION[i] - peak
        terms[PRECISION + i] = _HALF_PRECISION[i]
        terms[EXCESS + i] = excess(Q[i])
        terms[BEND + i] = _exp2(-terms[PRECISION + i] * curvature)

    # The rows below the top are computed in full.
    top = max(top, int(min(SMOOTH * math.sqrt(max(square, previous_square)), 1) * SIZE))
    total = _in_full(f, prior, 0, top)
    log2_mean = math.log2(total / CELLS)
    for i in range(SIZE - 1, top - 1, -1):
        if terms[HEIGHT + i] > log2_mean:  # the step may lift this row off the floor
            total = total + _in_full(f, prior, top, i + 1)
            top = i + 1
            break

    # The other rows are computed at the nodes alone.
    nodes = f.nodes
    sums = f.sums
    heights = terms[HEIGHT : HEIGHT + PADDED]
    precisions = terms[PRECISION:]
    heights[:top] = -HUGE  # so that no row counts twice
    heights[SIZE:] = -HUGE
    sums[top:] = 0
    for k in range(NODES):
        at_node = float32(excess(_NODE_Q[k]))
        for i in _lines_from(top):
            value = float32(f.floor) * _exp2(heights[i] - precisions[i] * at_node)
            nodes[k, i] = value
            sums[i] += _NODE_WEIGHTS[k] * value
    for i in range(top, SIZE):
        total += sums[i]
    return total, peak * math.log(2) - f.dims / 2 * math.log(2 * math.pi), top


@_inlined
def _lines_from(top: int) -> range:
    """Give the padded rows from `top` up, and the few below it that fill a cache line."""
    return range(uint64(top // LINE * LINE), uint64(PADDED))


@_inlined
def _nearest(value: float, points: np.ndarray) -> int:
    return round(min(max((value - points[0]) / (points[1] - points[0]), 0), SIZE - 1))


@_inlined
def _in_full(f: Filter, prior: np.ndarray, first: int, stop: int) -> float:
    """Compute some rows of the product, and return their sum."""
    terms = f.terms
    product = f.product
    worst_excess = max(terms[EXCESS], terms[EXCESS + SIZE - 1])
    total = 0.0
    for i in range(first, stop):
        height = terms[HEIGHT + i]
        precision = terms[PRECISION + i]
        if height - precision * worst_excess > LOWEST_POWER / 2:  # no ratio can overflow
            _by_ratios(terms, height, precision, terms[BEND + i])
        else:
            for j in range(SIZE):
                terms[LIKELIHOOD + j] = _exp2(height - precision * terms[EXCESS + j])
        row_sum = float32(0)
        for j in range(SIZE):
            value = prior[i, j] * terms[LIKELIHOOD + j]
            product[i, j] = value
            row_sum += value
        f.sums[i] = row_sum
        total += row_sum
    return total


MIDDLE = PADDED // LINE // 2 * LINE  # where a row's middle line starts


@_inlined
def _by_ratios(terms: np.ndarray, height: float, precision: float, bend: float) -> None:
    """Fill in one row's likelihood with 3 powers for every 13 cells, from the middle outwards.

    It is a Gaussian in q. So the ratio between cells that are one line apart changes by the same
    factor, `bend`, from each line to the next.
    """
    for j in range(MIDDLE, MIDDLE + LINE):
        excess = terms[EXCESS + j]
        left = _exp2(height - precision * excess)
        right = left
        left_ratio = _exp2(precision * (excess - terms[EXCESS + j - LINE]))
        right_ratio = _exp2(precision * (excess - terms[EXCESS + j + LINE]))
        terms[LIKELIHOOD + j] = left
        for distance in range(LINE, MIDDLE + 1, LINE):
            left *= left_ratio
            right *= right_ratio
            terms[LIKELIHOOD + j - distance] = left
            terms[LIKELIHOOD + j + distance] = right
            left_ratio *= bend
            right_ratio *= bend


LOWEST_POWER = -80  # lower powers of 2, times a prior, would be subnormal numbers, which are slow
MANTISSA_BITS = 23
ROUNDER = 1.5 * 2**MANTISSA_BITS + 127
"""Adding this to a float32 rounds it to a whole number n, and leaves the exponent bits of 2ⁿ in the
sum's lowest bits."""


@njit(forceinline=True, fastmath={"contract", "nnan", "nsz"})
def _exp2(x: float) -> float:
    """Return 2^x to within 3e-7 of it. The library's own function does not vectorise."""
    x = max(x, float32(LOWEST_POWER))
    shifted = float32(x + float32(ROUNDER))
    fraction = x - (shifted - float32(ROUNDER))
    # This polynomial is fitted to 2^fraction between −½ and ½, and is exact at 0.
    power = float32(0.0013264947) * fraction + float32(0.009667332)
    power = power * fraction + float32(0.05550689)
    power = power * fraction + float32(0.24022328)
    power = power * fraction + float32(0.69314706)
    power = power * fraction + float32(1)
    return power * int32(float32(shifted).view(int32) << MANTISSA_BITS).view(float32)


@_inlined
def _wait(f: Filter, total: float, frames: int, top: int, prior: np.ndarray) -> tuple[float, int]:
    """Apply the transform K once per frame: normalise, floor and blur. Return the new sum and top.

    For a blur, the floored grid is laid in `f.blur`, inside a border that mirrors it. It is divided
    by the box's area beforehand, so that the blur only has to add.
    """
    radius = f.radius
    source = f.product
    result = prior.reshape(-1)
    width = (SIZE + 2 * radius + LINE - 1) // LINE * LINE  # with the border, in whole lines
    area = (2 * radius + 1) ** 2
    floored = f.blur[0] if radius else result
    corner = radius * width + LINE if radius else 0
    floor = float32(f.floor / area)
    for _ in range(frames):
        scale = float32(CELLS / total / area)
        above_floor = 0  # the number of rows up to the last one that is off the floor
        total = f.floor * CELLS
        for i in range(top):  # a pass starts with every row, so those above hold the floor already
            excess = float32(0)
            at = corner + i * width
            for j in range(SIZE):
                above = max(source[i, j] * scale - floor, float32(0))
                floored[uint64(at + j)] = floor + above
                excess += above
            total += excess * area
            above_floor = i + 1 if excess else above_floor
        if radius:
            _blur(f.blur, corner, width, radius, min(top + radius, SIZE), result)
        source = prior
        top = min(above_floor + radius, SIZE)
    return total, top


@_inlined
def _blur(
    space: np.ndarray, corner: int, width: int, radius: int, count: int, out: np.ndarray
) -> None:
    """Take box sums for `count` rows of the grid at `corner` in `space[0]`: along a, then q."""
    grid = space[0]
    half_done = space[1]
    end = corner + SIZE * width
    for k in range(radius):  # mirror the first and the last rows: a box of radius 0 is a copy
        _box(grid, corner + k * width, 0, 0, SIZE, grid, corner - (k + 1) * width)
        _box(grid, end - (k + 1) * width, 0, 0, SIZE, grid, end + k * width)
    _box(grid, corner, width, radius, count * width, half_done, LINE)

    for at in range(LINE, LINE + count * width, width):  # mirror both ends of each row
        for k in range(radius):
            half_done[uint64(at - 1 - k)] = half_done[uint64(at + k)]
            half_done[uint64(at + SIZE + k)] = half_done[uint64(at + SIZE - 1 - k)]
    rows = count if width == PADDED else 1  # one long loop is faster, where the rows line up
    for i in range(0, count, rows):
        _box(half_done, LINE + i * width, 1, radius, rows * PADDED, out, i * PADDED)


TERMS_AT_ONCE = 5


@_inlined
def _box(
    source: np.ndarray, start: int, step: int, radius: int, count: int, target: np.ndarray, to: int
) -> None:
    """Set target[to + j] = Σ source[start + j + k × step] over |k| ≤ radius, for j below `count`.

    A running sum would be quicker for a wide box, but would lose the floor to rounding.
    """
    if 2 * radius + 1 == TERMS_AT_ONCE:  # the usual box needs no weights
        for j in range(count):
            value = source[uint64(start + j)]
            for k in range(1, 3):
                value += source[uint64(start + j - k * step)] + source[uint64(start + j + k * step)]
            target[uint64(to + j)] = value
        return
    for k in range(-radius, radius + 1, TERMS_AT_ONCE):
        # Weights of 0 and 1 take the place of branches, so that the loop vectorises.
        w1 = float32(k + 1 <= radius)
        w2 = float32(k + 2 <= radius)
        w3 = float32(k + 3 <= radius)
        w4 = float32(k + 4 <= radius)
        carry = float32(k > -radius)
        at = start + k * step
        for j in range(count):
            value = carry * target[uint64(to + j)] + source[uint64(at + j)]
            value += w1 * source[uint64(at + j + step)] + w2 * source[uint64(at + j + 2 * step)]
            value += w3 * source[uint64(at + j + 3 * step)] + w4 * source[uint64(at + j + 4 * step)]
            target[uint64(to + j)] = value


@_inlined
def _summarise(marginal: np.ndarray, values: np.ndarray, summary: np.ndarray) -> float:
    """Write a marginal's mean and quartiles into `summary`, and return its sum.

    For the quartiles, each grid cell's probability is spread evenly across that cell.
    """
    total = 0.0
    moment = 0.0
    for i in range(SIZE):
        total += marginal[i]
        moment += marginal[i] * values[i]
    summary[MEAN] = moment / total
    i = 0
    below = 0.0
    for column, goal in ((LOWER_QUARTILE, 0.25 * total), (UPPER_QUARTILE, 0.75 * total)):
        while i < SIZE - 1 and below + marginal[i] < goal:
            below += marginal[i]
            i += 1
        across_cell = (goal - below) / marginal[i] - 0.5
        summary[column] = values[i] + across_cell * (values[1] - values[0])
    return total
