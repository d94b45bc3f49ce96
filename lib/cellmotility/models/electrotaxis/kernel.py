"""The compiled simulator: the one statement of Eqs. 3 and S1, and of the summaries of Eq. S5.

Each step is a Strang splitting: half a step of relaxation in the well, whose flow is known exactly
and so cannot explode; a kick by the noise and the field; and the other half. The position follows
by the trapezoid rule, plus a random term for the area under the Brownian bridge across the step.

Cells run `LANES` at a time in float32, with the loop over cells innermost, so that LLVM turns
every loop into vector instructions. That is why the random numbers are written out here too.

The file has four parts: random numbers, the dynamics, the summaries, and the two entry points. They
share a file because numba's cache does not notice a change to a callee in another one. The plain
version of the same equations is `validation/electrotaxis_twin.py`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy import float32 as f32
from numpy import int32, uint32, uint64

LANES = 128
CACHE_LINE = 64  # bytes

# One flat buffer holds the state of a block of cells, with one row of `LANES` numbers per quantity.
# These are the rows' offsets. Being fixed, they prove to LLVM that the rows do not overlap.
PX = 0 * LANES  # the polarity
PY = 1 * LANES
DX = 2 * LANES  # the displacement since the last frame
DY = 3 * LANES
NX = 4 * LANES  # the latest normal numbers
NY = 5 * LANES
UX = 6 * LANES  # the latest uniform numbers
UY = 7 * LANES
SUM_X = 8 * LANES  # the displacement since the window opened
SUM_Y = 9 * LANES
FIRST = 10 * LANES  # the length of the window's first step
PATH = 11 * LANES  # the sum of the step lengths' excess over that
SQUARES = 12 * LANES  # and the sum of its square
STATE = 13 * LANES  # the size of the buffer

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
_inlined = njit(error_model="numpy", fastmath=True, forceinline=True)


class Setup(NamedTuple):
    """All that a simulation needs besides the parameters θ = (v, ΔW, D, γ1, γ2, γ3, γ4)."""

    segments: np.ndarray  # one row per stretch of constant field, with the columns below
    windows: np.ndarray  # one row per window, in order, with the columns below
    frame_interval: float
    variance_over_D: float  # σ² / D
    initial_sd: float  # of each component of the polarity, or `SETTLED`
    refine: float  # multiplies the number of steps
    least_rate: float = 0.0  # steps per minute: runs that share it can share their random numbers


DURATION, FIELD_X, FIELD_Y, ENDS_FRAME = range(4)  # the columns of `segments`
FIRST_FRAME, LAST_FRAME, AXIS_X, AXIS_Y = range(4)  # the columns of `windows`
SETTLED = -1.0  # in place of an sd, it asks for the stationary distribution


# Random numbers.

GOLDEN_64 = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio
GOLDEN_32 = 0x9E3779B9
SQRT_HALF_BITS = 0x3F3504F3  # √½ as a float32
MANTISSA_BITS = 23


def _polynomial(function: Callable, low: float, high: float, degree: int) -> tuple:
    """Approximate a function on an interval. The highest power's coefficient comes first."""
    fit = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    return tuple(fit.convert(kind=np.polynomial.Polynomial).coef[::-1].astype(np.float32))


# −2 log(1 + x) / x; and cos πx and (sin πx) / x as polynomials in x². Each is good to 1e-4.
_LOG = _polynomial(lambda x: -2 * np.log1p(x) / x, 0.5**0.5 - 1, 2**0.5 - 1, degree=4)
_COS = _polynomial(lambda y: np.cos(np.pi * y**0.5), 0, 1, degree=4)
_SIN = _polynomial(lambda y: np.sin(np.pi * y**0.5) / y**0.5, 0, 1, degree=4)


@_inlined
def _horner(coefficients: tuple, x: f32) -> f32:
    total = coefficients[0]
    for power in range(1, len(coefficients)):
        total = total * x + coefficients[power]
    return total


@_inlined
def _rotate(word: uint32, bits: int) -> uint32:
    return uint32(uint32(word << bits) | uint32(word >> (32 - bits)))


@_compiled
def _mix(z: uint64) -> uint64:
    """Turn a counter into 64 independent bits. The shifts and factors are those of SplitMix64."""
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@_compiled
def _aligned(array: np.ndarray) -> np.ndarray:
    """Skip to the first element that starts a cache line, where vector loads are quickest."""
    skipped_bytes = -np.int64(array.ctypes.data) % CACHE_LINE
    return array[skipped_bytes // array.itemsize :]


@_compiled
def _workspace() -> tuple[np.ndarray, np.ndarray]:
    """Allocate a block's generators, of two words each, and its state."""
    words = _aligned(np.empty(2 * LANES + CACHE_LINE, np.uint32))
    state = _aligned(np.empty(STATE + CACHE_LINE, np.float32))
    return words, state


@_compiled
def seed_lanes(words: np.ndarray, seed: int, first_cell: int) -> None:
    """Give each cell a generator of its own, which depends on the seed and its number alone."""
    origin = _mix(uint64(seed))
    for i in range(LANES):
        bits = _mix(origin + uint64(first_cell + i + 1) * uint64(GOLDEN_64))
        words[i] = uint32(bits)
        words[LANES + i] = uint32(bits >> uint64(32))


@_inlined
def _uniform(word: uint32) -> f32:
    """Turn 32 bits into a number in [−1, 1)."""
    return f32(int32(word)) * f32(2.0**-31)


@_inlined
def draw(words: np.ndarray, state: np.ndarray) -> None:
    """Draw each cell's next two standard normals and two uniforms, from one step of its generator.

    The normals come by Box and Muller's method. One word gives the radius, and its multiple by the
    golden ratio the angle: an even lattice of 2³² points, which reaches 6.5 standard deviations.
    """
    for i in range(LANES):
        # The generator is xoroshiro64*, and these shifts and this factor define it.
        a = words[i]
        b = uint32(words[i] ^ words[LANES + i])
        words[i] = _rotate(a, 26) ^ b ^ uint32(b << 9)
        words[LANES + i] = _rotate(b, 13)
        word = uint32(a * uint32(0x9E3779BB))

        # The radius is √(−2 log u), for u = an odd 31-bit number / 2³¹. To take the logarithm, u is
        # split into (1 + x) × 2^exponent, with 1 + x between √½ and √2.
        odd = int32(word >> 1) | int32(1)
        bits = np.float32(odd).view(np.int32) - int32(31 << MANTISSA_BITS)
        exponent = int32(int32(bits - SQRT_HALF_BITS) >> MANTISSA_BITS)
        x = np.int32(bits - int32(exponent << MANTISSA_BITS)).view(np.float32) - f32(1)
        radius = f32(math.sqrt(abs(x * _horner(_LOG, x) - f32(2 * math.log(2)) * f32(exponent))))

        angle = _uniform(uint32(word * uint32(GOLDEN_32)))  # in units of π
        cosine = _horner(_COS, angle * angle)
        sine = angle * _horner(_SIN, angle * angle)
        state[NX + i] = radius * cosine
        state[NY + i] = radius * sine
        state[UX + i] = _uniform(b)
        state[UY + i] = _uniform(uint32(b << 16))  # the other half of the same word


# The dynamics.

# How much the pull of the well, the noise within it and the field's push each shorten the step.
# They hold every summary within 0.05 sds of a twin with fine steps: see `validation/simulator.py`.
WELL_FACTOR = 4.5
NOISE_FACTOR = 45
PUSH_FACTOR = 170
MIN_STEPS_PER_FRAME = 2  # however slowly the polarity changes

SETTLING_TRIES = 10  # each is two draws, of which half or more succeed: 1 cell in 10⁶ is left
ROUNDING = 1e-9  # a step count that passes a whole number by this is that number
# These keep a division finite where a rate, or the polarity, is exactly zero.
TINY_RATE = 1e-30
TINY_SQUARE = 1e-20
TINY_TURN_SQUARE = 1e-12

# A plan has one row per segment, with the constants of one step of length h in these columns.
STEPS = 0  # how many steps the segment takes
KEPT = 1  # exp(−4 D ΔW h), and
GROWN = 2  # one minus that, for `_relax`
KICK = 3  # σ √h
PUSH_X = 4  # D γ4 u h
PUSH_Y = 5
GAIN = 6  # v (1 + γ2 |u|) h / 2
ALIGNMENT_X = 7  # v γ3 u h / 2
ALIGNMENT_Y = 8
DRAG_X = 9  # v γ1 u h
DRAG_Y = 10
PLAN_COLUMNS = 11


@_compiled
def step_rate(theta: np.ndarray, setup: Setup) -> float:
    """Choose the number of steps per minute.

    The error of a step h goes as the sum of (rate × h)² over three processes: the pull of the well,
    the noise within it, and the field's push.
    """
    field = 0.0
    for segment in setup.segments:
        field = max(field, math.hypot(segment[FIELD_X], segment[FIELD_Y]))
    _, delta_w, D, _, _, _, gamma4 = theta
    well = 4 * D * delta_w
    variance = setup.variance_over_D * D
    push = D * gamma4 * field
    relaxation = (well * push**2) ** (1 / 3)  # the rate for a polarity that the field holds
    peclet = math.sqrt(push**2 / (variance * relaxation + TINY_RATE))  # push against noise
    return setup.refine * math.sqrt(
        (WELL_FACTOR * well) ** 2
        + NOISE_FACTOR * well * variance
        + PUSH_FACTOR * peclet * relaxation**2
    )


@_compiled
def step_count(theta: np.ndarray, setup: Setup) -> float:
    """Return about how many steps one cell takes."""
    return step_rate(theta, setup) * np.sum(setup.segments[:, DURATION])


@_inlined
def _start(words: np.ndarray, state: np.ndarray, theta: np.ndarray, setup: Setup) -> None:
    """Draw the initial polarity."""
    draw(words, state)
    for i in range(LANES):
        state[PX + i] = f32(setup.initial_sd) * state[NX + i]
        state[PY + i] = f32(setup.initial_sd) * state[NY + i]
        state[DX + i] = 0
        state[DY + i] = 0
        state[SQUARES + i] = 0
    if setup.initial_sd != SETTLED:
        return

    # A settled cell keeps only that direction. Its |p|² is a Gaussian about 1, cut at zero, so
    # draws are repeated until one is positive. No window is open yet, so `SQUARES` can hold it.
    delta_w = theta[1]
    spread = f32(math.sqrt(setup.variance_over_D / (4 * delta_w)))
    for _ in range(SETTLING_TRIES):
        draw(words, state)
        for i in range(LANES):
            square = state[SQUARES + i]
            square = square if square > 0 else f32(1) + spread * state[NX + i]
            state[SQUARES + i] = square if square > 0 else f32(1) + spread * state[NY + i]
    for i in range(LANES):
        x = state[PX + i]
        y = state[PY + i]
        scale = math.sqrt(abs(state[SQUARES + i]) / (x * x + y * y + f32(TINY_SQUARE)))
        state[PX + i] = scale * x
        state[PY + i] = scale * y


@_inlined
def _plan(theta: np.ndarray, setup: Setup, rate: float) -> np.ndarray:
    """Work out each segment's number of steps, and the constants of one step."""
    v, delta_w, D, gamma1, gamma2, gamma3, gamma4 = theta
    plan = np.empty((len(setup.segments), PLAN_COLUMNS), np.float32)
    for j in range(len(plan)):
        minutes, ux, uy, _ = setup.segments[j]
        min_rate = MIN_STEPS_PER_FRAME * setup.refine / setup.frame_interval
        steps = math.ceil(minutes * max(rate, min_rate) - ROUNDING)
        h = minutes / max(steps, 1)
        grown = -math.expm1(-4 * D * delta_w * h)
        row = plan[j]
        row[STEPS] = steps
        row[KEPT] = 1 - grown
        row[GROWN] = grown
        row[KICK] = math.sqrt(setup.variance_over_D * D * h)
        row[PUSH_X] = D * gamma4 * ux * h
        row[PUSH_Y] = D * gamma4 * uy * h
        row[GAIN] = v * h / 2 * (1 + gamma2 * math.sqrt(ux * ux + uy * uy))
        row[ALIGNMENT_X] = v * h / 2 * gamma3 * ux
        row[ALIGNMENT_Y] = v * h / 2 * gamma3 * uy
        row[DRAG_X] = v * h * gamma1 * ux
        row[DRAG_Y] = v * h * gamma1 * uy
    return plan


@_inlined
def _relax(x: f32, y: f32, kept: f32, grown: f32) -> tuple[f32, f32]:
    """Follow the exact flow of dp/dt = −D∇W = −4DΔW (|p|² − 1) p for half a step."""
    scale = f32(1) / math.sqrt(kept + grown * (x * x + y * y))
    return scale * x, scale * y


@_inlined
def _along(x: f32, y: f32, ux: f32, uy: f32) -> f32:
    """Return u · p̂, for p = (x, y)."""
    return (ux * x + uy * y) / math.sqrt(x * x + y * y + f32(TINY_SQUARE))


@_inlined
def _steps(words: np.ndarray, state: np.ndarray, plan: np.ndarray, j: int, gamma3: bool) -> None:
    """Carry the polarity through segment j (Eq. 3d), and add the displacement (Eqs. 3a to 3c)."""
    kept = plan[j, KEPT]
    grown = plan[j, GROWN]
    kick = plan[j, KICK]
    push_x = plan[j, PUSH_X]
    push_y = plan[j, PUSH_Y]
    gain = plan[j, GAIN]
    alignment_x = plan[j, ALIGNMENT_X]
    alignment_y = plan[j, ALIGNMENT_Y]
    drag_x = plan[j, DRAG_X]
    drag_y = plan[j, DRAG_Y]
    for _ in range(int(plan[j, STEPS])):
        draw(words, state)
        for i in range(LANES):
            x0 = state[PX + i]
            y0 = state[PY + i]
            x, y = _relax(x0, y0, kept, grown)
            x = x + push_x + kick * state[NX + i]
            y = y + push_y + kick * state[NY + i]
            x, y = _relax(x, y, kept, grown)
            state[PX + i] = x
            state[PY + i] = y

            # The bridge's mean height has the variance σ²h/12. It is a small correction, so a
            # uniform number serves as well as a Gaussian.
            area_x = kick * state[UX + i]
            area_y = kick * state[UY + i]
            step_x = gain * (x0 + x + area_x)
            step_y = gain * (y0 + y + area_y)
            if gamma3:
                before = _along(x0, y0, alignment_x, alignment_y)
                after = _along(x, y, alignment_x, alignment_y)
                # A bridge across the polarity turns it, and so changes the speed too.
                turn = (x * area_y - y * area_x) / (x * x + y * y + f32(TINY_TURN_SQUARE))
                turn *= _along(-y, x, alignment_x, alignment_y)
                step_x += before * x0 + after * (x + area_x) + turn * x
                step_y += before * y0 + after * (y + area_y) + turn * y
            state[DX + i] += step_x + drag_x
            state[DY + i] += step_y + drag_y


@_inlined
def _advance(words: np.ndarray, state: np.ndarray, plan: np.ndarray, j: int) -> None:
    """Choose between two compiled copies of the loop, so that γ3 costs nothing where it is zero."""
    if plan[j, ALIGNMENT_X] or plan[j, ALIGNMENT_Y]:
        _steps(words, state, plan, j, True)
    else:
        _steps(words, state, plan, j, False)


# The summaries.

SUMMARIES_PER_WINDOW = 4


@_inlined
def _summarise_frame(state: np.ndarray, opens_window: bool) -> None:
    """Add a frame's step to its window's sums. Lengths count from the first, to keep precision."""
    if opens_window:
        for i in range(LANES):
            state[FIRST + i] = math.sqrt(state[DX + i] ** 2 + state[DY + i] ** 2)
            state[SUM_X + i] = 0
            state[SUM_Y + i] = 0
            state[PATH + i] = 0
            state[SQUARES + i] = 0
    for i in range(LANES):
        x = state[DX + i]
        y = state[DY + i]
        excess = math.sqrt(x * x + y * y) - state[FIRST + i]
        state[SUM_X + i] += x
        state[SUM_Y + i] += y
        state[PATH + i] += excess
        state[SQUARES + i] += excess * excess
        state[DX + i] = 0
        state[DY + i] = 0


@_inlined
def _close_window(state: np.ndarray, window: np.ndarray, out: np.ndarray) -> None:
    """Write Y1 to Y4 into four successive rows of `out`."""
    m = f32(window[LAST_FRAME] - window[FIRST_FRAME])
    axis_x = f32(window[AXIS_X])
    axis_y = f32(window[AXIS_Y])
    for i in range(LANES):
        x = state[SUM_X + i]
        y = state[SUM_Y + i]
        excess = state[PATH + i]
        out[i] = axis_x * x + axis_y * y
        out[LANES + i] = math.sqrt(x * x + y * y)
        out[2 * LANES + i] = excess + m * state[FIRST + i]
        out[3 * LANES + i] = math.sqrt(abs(state[SQUARES + i] - excess * excess / m) / (m - f32(1)))


@_inlined
def _accumulate(
    block: np.ndarray, count: int, origin: np.ndarray, sums: np.ndarray, products: np.ndarray
) -> None:
    """Add the first `count` cells of a block to the sums and products about `origin`."""
    for a in range(len(origin)):
        row = block[a * LANES :]
        total = 0.0
        for i in range(LANES):
            row[i] = row[i] - origin[a] if i < count else 0.0
            total += row[i]
        sums[a] += total
        for b in range(a + 1):
            other = block[b * LANES :]
            total = 0.0
            for i in range(LANES):
                total += row[i] * other[i]
            products[a, b] += total


# The entry points.


@_compiled
def moments(
    thetas: np.ndarray, seeds: np.ndarray, cells: int, setup: Setup
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `thetas`, give the mean and covariance of `cells` summaries (Eqs. S6b, S6c).

    With fewer seeds than rows, successive rows share a seed and a step, and so every random number.
    """
    size = SUMMARIES_PER_WINDOW * len(setup.windows)
    rows_per_seed = len(thetas) // len(seeds)
    means = np.zeros((len(thetas), size))
    covariances = np.zeros((len(thetas), size, size))
    words, state = _workspace()
    block = np.empty(size * LANES)  # the summaries of one block of cells
    origin = np.empty(size)  # the first cell's summaries: sums about them keep their precision
    for k in range(len(thetas)):
        if k % rows_per_seed == 0:
            rate = 0.0
            for sharer in range(k, k + rows_per_seed):
                rate = max(rate, step_rate(thetas[sharer], setup))
        plan = _plan(thetas[k], setup, rate)
        mean = means[k]
        covariance = covariances[k]
        for first_cell in range(0, cells, LANES):
            seed_lanes(words, seeds[k // rows_per_seed], first_cell)
            _start(words, state, thetas[k], setup)
            frame = -1  # the last frame that was reached
            w = 0  # the window that is open, or is next
            for j in range(len(plan)):
                _advance(words, state, plan, j)
                if setup.segments[j, ENDS_FRAME]:
                    _summarise_frame(state, frame == setup.windows[w, FIRST_FRAME])
                    frame += 1
                    if frame == setup.windows[w, LAST_FRAME]:
                        out = block[SUMMARIES_PER_WINDOW * w * LANES :]
                        _close_window(state, setup.windows[w], out)
                        w += 1
                        if w == len(setup.windows):
                            break
            if first_cell == 0:
                for a in range(size):
                    origin[a] = block[a * LANES]
            _accumulate(block, cells - first_cell, origin, mean, covariance)

        # So far these are sums about the origin.
        for a in range(size):
            for b in range(a + 1):
                centred = covariance[a, b] - mean[a] * mean[b] / cells
                covariance[a, b] = centred / cells
                covariance[b, a] = covariance[a, b]
        for a in range(size):
            mean[a] = origin[a] + mean[a] / cells
    return means, covariances


@_compiled
def trajectories(
    thetas: np.ndarray, seeds: np.ndarray, setup: Setup, r: np.ndarray, p: np.ndarray
) -> None:
    """Fill in the position `r` and polarity `p`, as (cell, frame, axis), for each row's cells."""
    words, state = _workspace()
    cells = len(r) // len(thetas)
    for k in range(len(thetas)):
        plan = _plan(thetas[k], setup, max(step_rate(thetas[k], setup), setup.least_rate))
        for first_cell in range(0, cells, LANES):
            seed_lanes(words, seeds[k], first_cell)
            _start(words, state, thetas[k], setup)
            frame = 0
            for j in range(len(plan)):
                _advance(words, state, plan, j)
                if setup.segments[j, ENDS_FRAME]:
                    for i in range(min(LANES, cells - first_cell)):
                        cell = k * cells + first_cell + i
                        r[cell, frame, 0] = r[cell, frame - 1, 0] + state[DX + i] if frame else 0
                        r[cell, frame, 1] = r[cell, frame - 1, 1] + state[DY + i] if frame else 0
                        p[cell, frame, 0] = state[PX + i]
                        p[cell, frame, 1] = state[PY + i]
                        state[DX + i] = 0
                        state[DY + i] = 0
                    frame += 1
