"""The compiled simulator: the one statement of Eqs. 3 and S1, and of the summaries of Eq. S5.

Each step is a Strang splitting: half a step of the radial drift, whose flow is known exactly and
so cannot explode; a kick by the noise and the field; and the other half. The position follows by
the trapezoid rule, plus one Gaussian for the area under the Brownian bridges between steps.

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
PX, PY, DX, DY, NX, NY, SUM_X, SUM_Y, FIRST, PATH, SQUARES, STATE = range(0, 12 * LANES, LANES)
_S0, _S1, _S2, _S3, WORDS = range(0, 5 * LANES, LANES)

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)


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


# −2 log(1 + x) / x; and cos πx and (sin πx) / x as polynomials in x². Each is good to 3e-6.
_LOG = _polynomial(lambda x: -2 * np.log1p(x) / x, 0.5**0.5 - 1, 2**0.5 - 1, 6)
_COS = _polynomial(lambda y: np.cos(np.pi * y**0.5), 0, 1, 5)
_SIN = _polynomial(lambda y: np.sin(np.pi * y**0.5) / y**0.5, 0, 1, 5)


@_compiled
def _horner(coefficients: tuple, x: f32) -> f32:
    total = coefficients[0]
    for power in range(1, len(coefficients)):
        total = total * x + coefficients[power]
    return total


@_compiled
def _rotate(word: uint32, bits: int) -> uint32:
    return uint32(uint32(word << bits) | uint32(word >> (32 - bits)))


@_compiled
def _mix(z: uint64) -> uint64:
    """SplitMix64's output function, which turns a counter into 64 independent bits."""
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@_compiled
def seed_lanes(words: np.ndarray, seed: int, first_cell: int) -> None:
    """Give each cell a generator of its own, which depends on the seed and its number alone."""
    origin, stride = _mix(uint64(seed)), uint64(0x9E3779B97F4A7C15)
    for i in range(LANES):
        counter = origin + uint64(2 * (first_cell + i) + 1) * stride
        low, high = _mix(counter), _mix(counter + stride)
        words[_S0 + i], words[_S1 + i] = uint32(low), uint32(low >> uint64(32))
        words[_S2 + i], words[_S3 + i] = uint32(high), uint32(high >> uint64(32))


@_compiled
def draw_normals(words: np.ndarray, state: np.ndarray) -> None:
    """Two standard normals a cell, by Box and Muller's method on xoshiro128++.

    One word gives the radius, and its multiple by the golden ratio gives the angle. The pairs form
    an even lattice of 2³¹ points, which reaches 6.6 standard deviations.
    """
    for i in range(LANES):
        a, b, c, d = words[_S0 + i], words[_S1 + i], words[_S2 + i], words[_S3 + i]
        word = uint32(_rotate(uint32(a + d), 7) + a)
        c, d = uint32(c ^ a), uint32(d ^ b)
        words[_S0 + i], words[_S1 + i] = a ^ d, b ^ c
        words[_S2 + i], words[_S3 + i] = c ^ uint32(b << 9), _rotate(d, 11)

        # A uniform number is mantissa × 2^exponent, with the mantissa between √½ and √2.
        bits = np.float32(f32(int32(word >> 1)) * f32(2.0**-31) + f32(2.0**-32)).view(np.int32)
        exponent = int32(int32(bits - 0x3F3504F3) >> 23)
        x = np.int32(bits - int32(exponent << 23)).view(np.float32) - f32(1)
        radius = math.sqrt(abs(x * _horner(_LOG, x) - f32(2 * math.log(2)) * f32(exponent)))
        angle = f32(int32(word * uint32(0x9E3779B9))) * f32(2.0**-31)
        state[NX + i] = radius * _horner(_COS, angle * angle)
        state[NY + i] = radius * angle * _horner(_SIN, angle * angle)


@_compiled
def step_rate(theta: np.ndarray, setup: Setup) -> float:
    """Steps a minute. The error of a step h goes as the sum of (rate × h)² over three processes:
    the pull of the well, the noise within it, and the field's push.

    The factors hold the summaries within 0.05 standard deviations of a fine-step twin.
    """
    field = 0.0
    for segment in setup.segments:
        field = max(field, math.hypot(segment[1], segment[2]))
    well, variance, push = (
        4 * theta[2] * theta[1],
        setup.noise * theta[2],
        theta[2] * theta[6] * field,
    )
    pushed = (well * push**2) ** (1 / 3)  # the relaxation rate of a polarity that the field holds
    peclet = math.sqrt(push**2 / (variance * pushed + 1e-30))
    return setup.refine * math.sqrt(
        (4.5 * well) ** 2 + 45 * well * variance + 170 * peclet * pushed**2
    )


@_compiled
def _start(words: np.ndarray, state: np.ndarray, theta: np.ndarray, setup: Setup) -> None:
    """Draw the initial polarity."""
    draw_normals(words, state)
    for i in range(LANES):
        state[PX + i] = f32(setup.initial_sd) * state[NX + i]
        state[PY + i] = f32(setup.initial_sd) * state[NY + i]
        state[DX + i] = state[DY + i] = state[SQUARES + i] = 0
    if setup.initial_sd >= 0:
        return
    # At stationarity |p|² is a Gaussian about 1, cut at zero: half or more of the tries succeed.
    spread = f32(math.sqrt(setup.noise / (4 * theta[1])))
    for _ in range(10):
        draw_normals(words, state)
        for i in range(LANES):
            square = state[SQUARES + i]
            square = square if square > 0 else f32(1) + spread * state[NX + i]
            state[SQUARES + i] = square if square > 0 else f32(1) + spread * state[NY + i]
    for i in range(LANES):
        x, y = state[PX + i], state[PY + i]
        scale = math.sqrt(abs(state[SQUARES + i]) / (x * x + y * y + f32(1e-20)))
        state[PX + i], state[PY + i] = scale * x, scale * y


@_compiled
def _plan(theta: np.ndarray, setup: Setup, rate: float) -> np.ndarray:
    """For each segment, the constants that `_advance` unpacks."""
    v, delta_w, D, gamma1, gamma2, gamma3, gamma4 = theta
    plan = np.empty((len(setup.segments), 13), np.float32)
    for j in range(len(plan)):
        minutes, ux, uy, _ = setup.segments[j]
        steps = math.ceil(minutes * max(rate, 2 * setup.refine / setup.frame_interval) - 1e-9)
        h = minutes / max(steps, 1)
        grown = -math.expm1(-4 * D * delta_w * h)
        kick = math.sqrt(setup.noise * D * h)
        row = plan[j]
        row[0], row[1], row[2], row[3] = steps, 1 - grown, grown, kick
        row[4], row[5] = D * gamma4 * ux * h, D * gamma4 * uy * h
        row[6] = v * h * (1 + gamma2 * math.sqrt(ux * ux + uy * uy))
        row[7], row[8] = v * h * gamma3 * ux, v * h * gamma3 * uy
        row[9], row[10] = v * gamma1 * ux * minutes, v * gamma1 * uy * minutes
        row[11], row[12] = kick * math.sqrt(steps / 12), gamma3 * (ux * ux + uy * uy)
    return plan


@_compiled
def _relax(x: f32, y: f32, kept: f32, grown: f32) -> tuple[f32, f32]:
    """The exact flow of dp/dt = −D∇W = −4DΔW (|p|² − 1) p, over half a step."""
    scale = f32(1) / math.sqrt(kept + grown * (x * x + y * y))
    return scale * x, scale * y


@_compiled
def _speed_bias(x: f32, y: f32, ux: f32, uy: f32) -> f32:
    """u · p̂."""
    return (ux * x + uy * y) / math.sqrt(x * x + y * y + f32(1e-20))


@_compiled
def _advance(words: np.ndarray, state: np.ndarray, plan: np.ndarray) -> None:
    """Carry the polarity through one segment, and add the displacement (Eqs. 3a to 3c)."""
    steps, kept, grown, kick, push_x, push_y = plan[0], plan[1], plan[2], plan[3], plan[4], plan[5]
    gain, bias_x, bias_y, drift_x, drift_y, bridge = (
        plan[6],
        plan[7],
        plan[8],
        plan[9],
        plan[10],
        plan[11],
    )
    lopsided = plan[12] != 0  # LLVM compiles each loop twice, so γ3 = 0 costs nothing

    draw_normals(words, state)
    for i in range(LANES):
        # The bridges' area, and the trapezoid's half weight at the start.
        x, y = state[PX + i], state[PY + i]
        area_x, area_y = bridge * state[NX + i], bridge * state[NY + i]
        speed, turn = gain, f32(0)
        if lopsided:
            speed += _speed_bias(x, y, bias_x, bias_y)
            # γ3 also turns a sideways area into a change of speed.
            square = x * x + y * y + f32(1e-12)
            turn = _speed_bias(-y, x, bias_x, bias_y) * (x * area_y - y * area_x) / square
        state[DX + i] += drift_x + speed * (area_x + f32(0.5) * x) + turn * x
        state[DY + i] += drift_y + speed * (area_y + f32(0.5) * y) + turn * y
    for step in range(int(steps)):
        weight = f32(0.5) if step == int(steps) - 1 else f32(1)
        draw_normals(words, state)
        for i in range(LANES):
            x, y = _relax(state[PX + i], state[PY + i], kept, grown)
            x, y = x + push_x + kick * state[NX + i], y + push_y + kick * state[NY + i]
            x, y = _relax(x, y, kept, grown)
            speed = gain + _speed_bias(x, y, bias_x, bias_y) if lopsided else gain
            state[PX + i], state[PY + i] = x, y
            state[DX + i] += weight * speed * x
            state[DY + i] += weight * speed * y


@_compiled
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


@_compiled
def _close_window(state: np.ndarray, window: np.ndarray, out: np.ndarray) -> None:
    """Write Y1 to Y4 into four rows."""
    m, along_x, along_y = f32(window[1] - window[0]), f32(window[2]), f32(window[3])
    for i in range(LANES):
        x, y, excess = state[SUM_X + i], state[SUM_Y + i], state[PATH + i]
        out[i] = along_x * x + along_y * y
        out[LANES + i] = math.sqrt(x * x + y * y)
        out[2 * LANES + i] = excess + m * state[FIRST + i]
        out[3 * LANES + i] = math.sqrt(abs(state[SQUARES + i] - excess * excess / m) / (m - f32(1)))


@_compiled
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
    words, state = np.empty(WORDS, np.uint32), np.empty(STATE, np.float32)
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
                if plan[j, 0]:
                    _advance(words, state, plan[j])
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
                covariance[a, b] = covariance[b, a] = (
                    covariance[a, b] - mean[a] * mean[b] / cells
                ) / cells
        for a in range(size):
            mean[a] = origin[a] + mean[a] / cells
    return means, covariances


@_compiled
def trajectories(thetas: np.ndarray, seeds: np.ndarray, setup: Setup, out: np.ndarray) -> None:
    """Fill `out[row, cell, frame]` with the step that led to the frame, and the polarity there."""
    words, state = np.empty(WORDS, np.uint32), np.empty(STATE, np.float32)
    cells = out.shape[1]
    for k in range(len(thetas)):
        plan = _plan(thetas[k], setup, step_rate(thetas[k], setup))
        for first_cell in range(0, cells, LANES):
            seed_lanes(words, seeds[k], first_cell)
            _start(words, state, thetas[k], setup)
            frame = 0
            for j in range(len(plan)):
                if plan[j, 0]:
                    _advance(words, state, plan[j])
                if setup.segments[j, 3]:
                    for i in range(min(LANES, cells - first_cell)):
                        point = out[k, first_cell + i, frame]
                        point[0], point[1] = state[DX + i], state[DY + i]
                        point[2], point[3] = state[PX + i], state[PY + i]
                        state[DX + i] = state[DY + i] = 0
                    frame += 1
