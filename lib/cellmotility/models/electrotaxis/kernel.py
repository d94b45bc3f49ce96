"""The compiled simulator: the one statement of Eqs. 3 and S1, and of the summaries of Eq. S5.

Each step is a Strang splitting: half a step of the radial drift, whose flow is known exactly and
so cannot explode; a kick by the noise and the field; and the other half. The position follows by
the trapezoid rule, plus a random term for the area under the Brownian bridge across the step.

Cells run `LANES` at a time in float32, with the loop over cells innermost, so that LLVM turns
every loop into vector instructions. That is why the random numbers are written out here too.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy import float32 as f32
from numpy import int32, uint32, uint64

LANES = 128
# One flat buffer holds a block's state. Fixed offsets prove to LLVM that its rows do not overlap.
PX, PY, DX, DY = range(0, 4 * LANES, LANES)  # the polarity, and the frame's step so far
NX, NY, UX, UY = range(4 * LANES, 8 * LANES, LANES)  # the latest normals and uniforms
SUM_X, SUM_Y, FIRST, PATH, SQUARES, STATE = range(8 * LANES, 14 * LANES, LANES)  # a window's sums

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
_inlined = njit(error_model="numpy", fastmath=True, forceinline=True)


class Setup(NamedTuple):
    """All that a simulation needs besides the parameters (v, ΔW, D, γ1, γ2, γ3, γ4)."""

    segments: np.ndarray  # a row a stretch of constant field: minutes, u_x, u_y, 1 if a frame ends
    windows: np.ndarray  # a row a window, in order: first frame, last frame, direction of Y1
    frame_interval: float
    noise: float  # σ² / D
    initial_sd: float  # of each polarity component; negative draws from the stationary law
    refine: float  # multiplies the number of steps


def _polynomial(function: Callable, low: float, high: float, degree: int) -> tuple:
    fit = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    return tuple(fit.convert(kind=np.polynomial.Polynomial).coef[::-1].astype(np.float32))


# −2 log(1 + x) / x; and cos πx and (sin πx) / x as polynomials in x². Each is good to 1e-4.
_LOG = _polynomial(lambda x: -2 * np.log1p(x) / x, 0.5**0.5 - 1, 2**0.5 - 1, 4)
_COS = _polynomial(lambda y: np.cos(np.pi * y**0.5), 0, 1, 4)
_SIN = _polynomial(lambda y: np.sin(np.pi * y**0.5) / y**0.5, 0, 1, 4)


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
    """SplitMix64's output function, which turns a counter into 64 independent bits."""
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@_compiled
def _workspace() -> tuple[np.ndarray, np.ndarray]:
    """A block's generator words and its state, each starting on a cache line."""
    words, state = np.empty(2 * LANES + 16, np.uint32), np.empty(STATE + 16, np.float32)
    skip_words, skip_state = -np.int64(words.ctypes.data) % 64, -np.int64(state.ctypes.data) % 64
    return words[skip_words // 4 :], state[skip_state // 4 :]


@_compiled
def seed_lanes(words: np.ndarray, seed: int, first_cell: int) -> None:
    """Give each cell a generator of its own, which depends on the seed and its number alone."""
    origin, stride = _mix(uint64(seed)), uint64(0x9E3779B97F4A7C15)
    for i in range(LANES):
        bits = _mix(origin + uint64(first_cell + i + 1) * stride)
        words[i], words[LANES + i] = uint32(bits), uint32(bits >> uint64(32))


@_inlined
def _uniform(word: uint32) -> f32:
    """A number in [−1, 1)."""
    return f32(int32(word)) * f32(2.0**-31)


@_inlined
def draw(words: np.ndarray, state: np.ndarray) -> None:
    """Each cell's next two standard normals and two uniforms, all from one step of xoroshiro64*.

    The normals come by Box and Muller's method. One word gives the radius, and its multiple by the
    golden ratio the angle: an even lattice of 2³² points, which reaches 6.5 standard deviations.
    """
    for i in range(LANES):
        a, b = words[i], uint32(words[i] ^ words[LANES + i])
        words[i], words[LANES + i] = _rotate(a, 26) ^ b ^ uint32(b << 9), _rotate(b, 13)
        word = uint32(a * uint32(0x9E3779BB))

        # A uniform number is mantissa × 2^exponent, with the mantissa between √½ and √2.
        bits = np.float32(int32(word >> 1) | int32(1)).view(np.int32) - int32(31 << 23)
        exponent = int32(int32(bits - 0x3F3504F3) >> 23)
        x = np.int32(bits - int32(exponent << 23)).view(np.float32) - f32(1)
        radius = f32(math.sqrt(abs(x * _horner(_LOG, x) - f32(2 * math.log(2)) * f32(exponent))))
        angle = _uniform(uint32(word * uint32(0x9E3779B9)))
        cosine, sine = _horner(_COS, angle * angle), angle * _horner(_SIN, angle * angle)
        state[NX + i], state[NY + i] = radius * cosine, radius * sine
        state[UX + i], state[UY + i] = _uniform(b), _uniform(uint32(b << 16))


@_compiled
def step_rate(theta: np.ndarray, setup: Setup) -> float:
    """Steps a minute. The error of a step h goes as the sum of (rate × h)² over three processes:
    the pull of the well, the noise within it, and the field's push.

    The factors hold the summaries within 0.05 standard deviations of a fine-step twin.
    """
    field = 0.0
    for segment in setup.segments:
        field = max(field, math.hypot(segment[1], segment[2]))
    _, delta_w, D, _, _, _, gamma4 = theta
    well, variance, push = 4 * D * delta_w, setup.noise * D, D * gamma4 * field
    pushed = (well * push**2) ** (1 / 3)  # the relaxation rate of a polarity that the field holds
    peclet = math.sqrt(push**2 / (variance * pushed + 1e-30))
    return setup.refine * math.sqrt(
        (4.5 * well) ** 2 + 45 * well * variance + 170 * peclet * pushed**2
    )


@_compiled
def step_count(theta: np.ndarray, setup: Setup) -> float:
    return step_rate(theta, setup) * np.sum(setup.segments[:, 0])


@_inlined
def _start(words: np.ndarray, state: np.ndarray, theta: np.ndarray, setup: Setup) -> None:
    """Draw the initial polarity."""
    draw(words, state)
    for i in range(LANES):
        x, y = state[NX + i], state[NY + i]
        state[PX + i], state[PY + i] = f32(setup.initial_sd) * x, f32(setup.initial_sd) * y
        state[DX + i] = state[DY + i] = state[SQUARES + i] = 0
    if setup.initial_sd >= 0:
        return
    # At stationarity |p|² is a Gaussian about 1, cut at zero: half or more of the tries succeed.
    spread = f32(math.sqrt(setup.noise / (4 * theta[1])))
    for _ in range(10):
        draw(words, state)
        for i in range(LANES):
            square = state[SQUARES + i]
            square = square if square > 0 else f32(1) + spread * state[NX + i]
            state[SQUARES + i] = square if square > 0 else f32(1) + spread * state[NY + i]
    for i in range(LANES):
        x, y = state[PX + i], state[PY + i]
        scale = math.sqrt(abs(state[SQUARES + i]) / (x * x + y * y + f32(1e-20)))
        state[PX + i], state[PY + i] = scale * x, scale * y


@_inlined
def _plan(theta: np.ndarray, setup: Setup, rate: float) -> np.ndarray:
    """For each segment, its number of steps and the constants of one, as `_steps` names them."""
    v, delta_w, D, gamma1, gamma2, gamma3, gamma4 = theta
    plan = np.empty((len(setup.segments), 11), np.float32)
    for j in range(len(plan)):
        minutes, ux, uy, _ = setup.segments[j]
        steps = math.ceil(minutes * max(rate, 2 * setup.refine / setup.frame_interval) - 1e-9)
        h = minutes / max(steps, 1)
        grown = -math.expm1(-4 * D * delta_w * h)
        row = plan[j]
        row[0], row[1], row[2], row[3] = steps, 1 - grown, grown, math.sqrt(setup.noise * D * h)
        row[4], row[5] = D * gamma4 * ux * h, D * gamma4 * uy * h
        row[6] = v * h / 2 * (1 + gamma2 * math.sqrt(ux * ux + uy * uy))
        row[7], row[8] = v * h / 2 * gamma3 * ux, v * h / 2 * gamma3 * uy
        row[9], row[10] = v * h * gamma1 * ux, v * h * gamma1 * uy
    return plan


@_inlined
def _relax(x: f32, y: f32, kept: f32, grown: f32) -> tuple[f32, f32]:
    """The exact flow of dp/dt = −D∇W = −4DΔW (|p|² − 1) p, over half a step."""
    scale = f32(1) / math.sqrt(kept + grown * (x * x + y * y))
    return scale * x, scale * y


@_inlined
def _speed_bias(x: f32, y: f32, ux: f32, uy: f32) -> f32:
    """u · p̂."""
    return (ux * x + uy * y) / math.sqrt(x * x + y * y + f32(1e-20))


@_inlined
def _steps(words: np.ndarray, state: np.ndarray, plan: np.ndarray, j: int, lopsided: bool) -> None:
    """Carry the polarity through segment j (Eq. 3d), and add the displacement (Eqs. 3a to 3c)."""
    kept, grown, kick, push_x, push_y = plan[j, 1], plan[j, 2], plan[j, 3], plan[j, 4], plan[j, 5]
    gain, bias_x, bias_y = plan[j, 6], plan[j, 7], plan[j, 8]
    drift_x, drift_y = plan[j, 9], plan[j, 10]
    for _ in range(int(plan[j, 0])):
        draw(words, state)
        for i in range(LANES):
            x0, y0 = state[PX + i], state[PY + i]
            x, y = _relax(x0, y0, kept, grown)
            x, y = x + push_x + kick * state[NX + i], y + push_y + kick * state[NY + i]
            x, y = _relax(x, y, kept, grown)
            state[PX + i], state[PY + i] = x, y

            # The bridge's mean height has the variance σ²h/12. It is a small correction, so a
            # uniform number serves as well as a Gaussian.
            area_x, area_y = kick * state[UX + i], kick * state[UY + i]
            step_x, step_y = gain * (x0 + x + area_x), gain * (y0 + y + area_y)
            if lopsided:
                before = _speed_bias(x0, y0, bias_x, bias_y)
                after = _speed_bias(x, y, bias_x, bias_y)
                # A bridge across the polarity turns it, and so changes the speed too.
                turn = (x * area_y - y * area_x) / (x * x + y * y + f32(1e-12))
                turn *= _speed_bias(-y, x, bias_x, bias_y)
                step_x += before * x0 + after * (x + area_x) + turn * x
                step_y += before * y0 + after * (y + area_y) + turn * y
            state[DX + i] += step_x + drift_x
            state[DY + i] += step_y + drift_y


@_inlined
def _advance(words: np.ndarray, state: np.ndarray, plan: np.ndarray, j: int) -> None:
    """Two compiled copies of the loop, so that γ3 costs nothing where it is zero."""
    if plan[j, 7] or plan[j, 8]:
        _steps(words, state, plan, j, True)
    else:
        _steps(words, state, plan, j, False)


@_inlined
def _summarise_frame(state: np.ndarray, opens_window: bool) -> None:
    """Add a frame's step to its window's sums. Lengths count from the first, to keep precision."""
    if opens_window:
        for i in range(LANES):
            state[FIRST + i] = math.sqrt(state[DX + i] ** 2 + state[DY + i] ** 2)
            state[SUM_X + i] = state[SUM_Y + i] = state[PATH + i] = state[SQUARES + i] = 0
    for i in range(LANES):
        x, y = state[DX + i], state[DY + i]
        excess = math.sqrt(x * x + y * y) - state[FIRST + i]
        state[SUM_X + i] += x
        state[SUM_Y + i] += y
        state[PATH + i] += excess
        state[SQUARES + i] += excess * excess
        state[DX + i] = state[DY + i] = 0


@_inlined
def _close_window(state: np.ndarray, window: np.ndarray, out: np.ndarray) -> None:
    """Write Y1 to Y4 into four rows."""
    m, along_x, along_y = f32(window[1] - window[0]), f32(window[2]), f32(window[3])
    for i in range(LANES):
        x, y, excess = state[SUM_X + i], state[SUM_Y + i], state[PATH + i]
        out[i] = along_x * x + along_y * y
        out[LANES + i] = math.sqrt(x * x + y * y)
        out[2 * LANES + i] = excess + m * state[FIRST + i]
        out[3 * LANES + i] = math.sqrt(abs(state[SQUARES + i] - excess * excess / m) / (m - f32(1)))


@_inlined
def _accumulate(
    block: np.ndarray, count: int, origin: np.ndarray, sums: np.ndarray, products: np.ndarray
) -> None:
    """Add the first `count` cells of a block to the sums and products about `origin`."""
    for a in range(len(origin)):
        row, total = block[a * LANES :], 0.0
        for i in range(LANES):
            row[i] = row[i] - origin[a] if i < count else 0.0
            total += row[i]
        sums[a] += total
        for b in range(a + 1):
            other, total = block[b * LANES :], 0.0
            for i in range(LANES):
                total += row[i] * other[i]
            products[a, b] += total


@_compiled
def moments(
    thetas: np.ndarray, seeds: np.ndarray, cells: int, setup: Setup
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `thetas`, the mean and covariance (Eqs. S6b, S6c) of `cells` summaries.

    With fewer seeds than rows, successive rows share a seed and a step, and so every random number.
    """
    size, together = 4 * len(setup.windows), len(thetas) // len(seeds)
    means, covariances = np.zeros((len(thetas), size)), np.zeros((len(thetas), size, size))
    words, state = _workspace()
    block, origin = np.empty(size * LANES), np.empty(size)
    for k in range(len(thetas)):
        if k % together == 0:
            rate = 0.0
            for twin in range(k, k + together):
                rate = max(rate, step_rate(thetas[twin], setup))
        plan = _plan(thetas[k], setup, rate)
        mean, covariance = means[k], covariances[k]
        for first_cell in range(0, cells, LANES):
            seed_lanes(words, seeds[k // together], first_cell)
            _start(words, state, thetas[k], setup)
            frame, w = -1, 0
            for j in range(len(plan)):
                _advance(words, state, plan, j)
                if setup.segments[j, 3]:
                    _summarise_frame(state, frame == setup.windows[w, 0])
                    frame += 1
                    if frame == setup.windows[w, 1]:
                        _close_window(state, setup.windows[w], block[4 * w * LANES :])
                        w += 1
                        if w == len(setup.windows):
                            break
            if first_cell == 0:
                for a in range(size):
                    origin[a] = block[a * LANES]
            _accumulate(block, cells - first_cell, origin, mean, covariance)
        for a in range(size):
            for b in range(a + 1):
                centred = covariance[a, b] - mean[a] * mean[b] / cells
                covariance[a, b] = covariance[b, a] = centred / cells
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
        plan = _plan(thetas[k], setup, step_rate(thetas[k], setup))
        for first_cell in range(0, cells, LANES):
            seed_lanes(words, seeds[k], first_cell)
            _start(words, state, thetas[k], setup)
            frame = 0
            for j in range(len(plan)):
                _advance(words, state, plan, j)
                if setup.segments[j, 3]:
                    for i in range(min(LANES, cells - first_cell)):
                        cell = k * cells + first_cell + i
                        r[cell, frame, 0] = r[cell, frame - 1, 0] + state[DX + i] if frame else 0
                        r[cell, frame, 1] = r[cell, frame - 1, 1] + state[DY + i] if frame else 0
                        p[cell, frame, 0], p[cell, frame, 1] = state[PX + i], state[PY + i]
                        state[DX + i] = state[DY + i] = 0
                    frame += 1
