"""The compiled simulator: the one statement of Eqs. 3 and S1, and of the summaries of Eq. S5.

Each step is a Strang splitting: half a step of relaxation in the well, whose flow is known exactly
and so cannot explode; a kick by the noise and the field; and the other half. The position follows
by the trapezoid rule, plus a random term for the area under the Brownian bridge across the step.

Cells run `LANES` at a time in float32, with the loop over cells innermost, so that LLVM turns
every loop into vector instructions. That is why the random numbers are made here too.

The file has four parts: random numbers, the dynamics, the summaries, and the two entry points. They
share a file because numba's cache does not notice a change to a callee in another one. The plain
version of the same equations is `validation/electrotaxis_twin.py`.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy import float32 as f32
from numpy import uint64
from scipy.special import ndtri

LANES = 128
CACHE_LINE = 64  # bytes

# One flat buffer holds the state of a block of cells, with one row of `LANES` numbers per quantity.
# These are the rows' offsets. Being fixed, they prove to LLVM that the rows do not overlap.
PX = 0 * LANES  # the polarity
PY = 1 * LANES
KICKED_X = 2 * LANES  # the polarity within a step, just after its kick
KICKED_Y = 3 * LANES
DX = 4 * LANES  # the displacement since the last frame
DY = 5 * LANES
SUM_X = 6 * LANES  # the displacement since the window opened
SUM_Y = 7 * LANES
FIRST = 8 * LANES  # the length of the window's first step
PATH = 9 * LANES  # the sum of the step lengths' excess over that
SQUARES = 10 * LANES  # and the sum of its square
STATE = 11 * LANES  # the size of the buffer

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
_inlined = njit(error_model="numpy", fastmath=True, forceinline=True)

NO_LIMIT = 1e300  # it stands for infinity, which `fastmath` does not allow


class Setup(NamedTuple):
    """All that a simulation needs besides the parameters θ = (v, ΔW, D, γ1, γ2, γ3, γ4)."""

    segments: np.ndarray  # one row per stretch of constant field, with the columns below
    windows: np.ndarray  # one row per window, in order, with the columns below
    frame_interval: float
    variance_over_D: float  # σ² / D
    initial_sd: float  # of each component of the polarity, or `SETTLED`
    refine: float  # multiplies the number of steps
    least_rate: float = 0.0  # steps per minute: runs that share it can share their random numbers
    most_rate: float = NO_LIMIT  # steps per minute: a limit gives up accuracy in a deep well


DURATION, FIELD_X, FIELD_Y, ENDS_FRAME = range(4)  # the columns of `segments`
FIRST_FRAME, LAST_FRAME, AXIS_X, AXIS_Y = range(4)  # the columns of `windows`
SETTLED = -1.0  # in place of an sd, it asks for the stationary distribution


# Random numbers.
#
# To compute a normal number costs more than the step that uses it, so they are looked up. A table
# holds 2¹⁶ quantiles of the normal distribution. Each draw picks fresh random places in it, and the
# cells of a block read the entries that follow those places. So one cell's draws are independent,
# and so are those of different blocks. Within a block, the table's order keeps the cells unrelated.

GOLDEN = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio
PLACE_BITS = 16
PLACES = 2**PLACE_BITS
MULTIPLIER = 56742
"""Its powers modulo the prime 2¹⁶ + 1 give the table's order. No other multiplier leaves less
correlation between the entries that one block reads, or between their squares: under 0.005."""


def _quantile_table() -> np.ndarray:
    """Order the quantiles, scale them to a variance of ½, and repeat the first few at the end."""
    ranks = [1]
    for _ in range(PLACES - 1):
        ranks.append(ranks[-1] * MULTIPLIER % (PLACES + 1))
    quantiles = ndtri((np.array(ranks) - 0.5) / PLACES)
    quantiles *= math.sqrt(0.5) / quantiles.std()
    return np.resize(quantiles, PLACES + LANES).astype(np.float32)


QUANTILES = _quantile_table()


@_compiled
def _mix(z: uint64) -> uint64:
    """Turn a counter into 64 independent bits. The shifts and factors are those of SplitMix64."""
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@_compiled
def first_counter(seed: int, first_cell: int) -> uint64:
    """Start a block's generator, from the seed and the block's first cell alone."""
    return _mix(_mix(uint64(seed)) + uint64(first_cell) * uint64(GOLDEN))


@_inlined
def draw(counter: uint64) -> tuple[uint64, uint64, uint64]:
    """Advance a generator. Return its counter, and 32 bits each for the x and y components."""
    counter += uint64(GOLDEN)
    bits = _mix(counter)
    return counter, bits >> uint64(32), bits & uint64(2**32 - 1)


@_inlined
def normals(bits: uint64, cell: int) -> tuple[f32, f32]:
    """Give a cell two independent standard normals: the sum and the difference of two entries.

    Each takes about 2³¹ values, which reach 6.1 standard deviations.
    """
    a = QUANTILES[(bits >> uint64(PLACE_BITS)) + uint64(cell)]
    b = QUANTILES[(bits & uint64(PLACES - 1)) + uint64(cell)]
    return a + b, a - b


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
    rate = setup.refine * math.sqrt(
        (WELL_FACTOR * well) ** 2
        + NOISE_FACTOR * well * variance
        + PUSH_FACTOR * peclet * relaxation**2
    )
    return setup.most_rate if rate > setup.most_rate else rate


@_compiled
def step_count(theta: np.ndarray, setup: Setup) -> float:
    """Return about how many steps one cell takes."""
    return step_rate(theta, setup) * np.sum(setup.segments[:, DURATION])


@_compiled
def _empty_state() -> np.ndarray:
    """Allocate a block's state. It starts on a cache line, where vector loads are quickest."""
    memory = np.empty(STATE + CACHE_LINE, np.float32)
    skipped_bytes = -np.int64(memory.ctypes.data) % CACHE_LINE
    return memory[skipped_bytes // memory.itemsize :]


@_inlined
def _start(counter: uint64, state: np.ndarray, theta: np.ndarray, setup: Setup) -> uint64:
    """Draw the initial polarity, and return the generator's counter."""
    counter, bits, _ = draw(counter)
    for i in range(LANES):
        x, y = normals(bits, i)
        state[PX + i] = f32(setup.initial_sd) * x
        state[PY + i] = f32(setup.initial_sd) * y
        state[DX + i] = 0
        state[DY + i] = 0
        state[SQUARES + i] = 0
    if setup.initial_sd != SETTLED:
        return counter

    # A settled cell keeps only that direction. Its |p|² is a Gaussian about 1, cut at zero, so
    # draws are repeated until one is positive. No window is open yet, so `SQUARES` can hold it.
    delta_w = theta[1]
    spread = f32(math.sqrt(setup.variance_over_D / (4 * delta_w)))
    for _ in range(SETTLING_TRIES):
        counter, bits, _ = draw(counter)
        for i in range(LANES):
            first, second = normals(bits, i)
            square = state[SQUARES + i]
            square = square if square > 0 else f32(1) + spread * first
            state[SQUARES + i] = square if square > 0 else f32(1) + spread * second
    for i in range(LANES):
        x = state[PX + i]
        y = state[PY + i]
        scale = math.sqrt(abs(state[SQUARES + i]) / (x * x + y * y + f32(TINY_SQUARE)))
        state[PX + i] = scale * x
        state[PY + i] = scale * y
    return counter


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
def _steps(counter: uint64, state: np.ndarray, plan: np.ndarray, j: int, gamma3: bool) -> uint64:
    """Carry the polarity through segment j (Eq. 3d), and add the displacement (Eqs. 3a to 3c)."""
    kept = plan[j, KEPT]
    grown = plan[j, GROWN]
    kick = plan[j, KICK]
    bridge = kick / f32(math.sqrt(3))  # twice the sd of the bridge's mean height, √(σ²h/12)
    push_x = plan[j, PUSH_X]
    push_y = plan[j, PUSH_Y]
    gain = plan[j, GAIN]
    alignment_x = plan[j, ALIGNMENT_X]
    alignment_y = plan[j, ALIGNMENT_Y]
    drag_x = plan[j, DRAG_X]
    drag_y = plan[j, DRAG_Y]
    for _ in range(int(plan[j, STEPS])):
        counter, bits_x, bits_y = draw(counter)
        # Two short loops are quicker than one long one, since the processor overlaps more cells.
        for i in range(LANES):
            noise_x, _ = normals(bits_x, i)
            noise_y, _ = normals(bits_y, i)
            x, y = _relax(state[PX + i], state[PY + i], kept, grown)
            state[KICKED_X + i] = x + push_x + kick * noise_x
            state[KICKED_Y + i] = y + push_y + kick * noise_y
        for i in range(LANES):
            x0 = state[PX + i]
            y0 = state[PY + i]
            x, y = _relax(state[KICKED_X + i], state[KICKED_Y + i], kept, grown)
            state[PX + i] = x
            state[PY + i] = y

            _, bridge_x = normals(bits_x, i)
            _, bridge_y = normals(bits_y, i)
            area_x = bridge * bridge_x
            area_y = bridge * bridge_y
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
    return counter


@_inlined
def _advance(counter: uint64, state: np.ndarray, plan: np.ndarray, j: int) -> uint64:
    """Choose between two compiled copies of the loop, so that γ3 costs nothing where it is zero."""
    if plan[j, ALIGNMENT_X] or plan[j, ALIGNMENT_Y]:
        return _steps(counter, state, plan, j, True)
    return _steps(counter, state, plan, j, False)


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
    state = _empty_state()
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
            counter = first_counter(seeds[k // rows_per_seed], first_cell)
            counter = _start(counter, state, thetas[k], setup)
            frame = -1  # the last frame that was reached
            w = 0  # the window that is open, or is next
            for j in range(len(plan)):
                counter = _advance(counter, state, plan, j)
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
    state = _empty_state()
    cells = len(r) // len(thetas)
    for k in range(len(thetas)):
        plan = _plan(thetas[k], setup, max(step_rate(thetas[k], setup), setup.least_rate))
        for first_cell in range(0, cells, LANES):
            counter = first_counter(seeds[k], first_cell)
            counter = _start(counter, state, thetas[k], setup)
            frame = 0
            for j in range(len(plan)):
                counter = _advance(counter, state, plan, j)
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
