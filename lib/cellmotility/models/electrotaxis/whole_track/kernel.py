"""The compiled Gaussian filter, which gives the likelihood of one cell's whole track.

The polarity p and the position x are taken as jointly Gaussian. Between two points of a track their
means (m, x) and covariances (P of p, C of x with p, X of x) follow their moment equations. At each
point a Kalman update takes in what was seen. The drift is cubic, so its mean and its mean slope are
exact for a Gaussian. With k = 4DΔW and e = |m|² + tr P − 1, they are

    f = −k (e m + 2 P m) + D γ4 u,        A = −k (e I + 2 m mᵀ + 2 P).

These equations are stiff, so a step of length h is a linearly implicit midpoint step, through
M = (I − hA/2)⁻¹. It keeps every covariance positive, however long it is.

The pace s, which multiplies the velocity, is a fifth variable of that Gaussian. It has the mean μ,
the variance q, and the covariances c with p and d with x. It is held still during a step, and then
relaxes towards its own distribution.

Bursts of jitter give the steps heavy tails. So an innovation with the covariance S and the squared
Mahalanobis length d has the density of Student's t, which is Gaussian as a goes to zero:

    (1 + 2a) (1 + a d)^−(2 + 1/2a) / (2π √det S).

One track is filtered under many sets of parameters at once, in float32 and in blocks of `LANES`, so
that LLVM turns the inner loops into vector instructions. The slow twin is the particle filter in
`validation/whole_track_twin.py`.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy import float32 as f32

LANES = 16

# A block has one row of `LANES` numbers per quantity, at these offsets. Being fixed, they prove to
# LLVM that the rows do not overlap. First come the rows that all cells share.
WELL = 0 * LANES  # k = 4DΔW
DIFFUSION = 1 * LANES  # D
GAMMA1 = 2 * LANES
GAMMA2 = 3 * LANES
GAMMA3 = 4 * LANES
GAMMA4 = 5 * LANES
DRIFT = 6 * LANES  # a vector takes two rows, and a matrix four
START = 8 * LANES  # the first variance of each component of the polarity
TAIL = 9 * LANES  # a = 1 / (ν − 2), for innovations that follow Student's t
PACE_VARIANCE = 10 * LANES
PACE_RATE = 11 * LANES  # per minute
SPEED = 12 * LANES  # then come the cell's own rows
JITTER = 13 * LANES
ERROR = 14 * LANES  # the variance of the localisation error
MEAN_P = 15 * LANES  # and then the state
MEAN_X = 17 * LANES  # measured from the last point seen
MEAN_S = 19 * LANES
COV_P = 20 * LANES
COV_XP = 24 * LANES
COV_X = 28 * LANES
COV_S = 32 * LANES
COV_PS = 33 * LANES
COV_XS = 35 * LANES
DETERMINANT = 37 * LANES  # of the latest innovation's covariance
SURPRISE = 38 * LANES  # a × that innovation's squared Mahalanobis length
BLOCK = 39 * LANES

POINTS_PER_LOG = 20  # a float64 holds the product of this many factors from 1e-15 to 1e15
TINY_SQUARE = 1e-20  # it keeps a division finite where the polarity is exactly zero
ROUNDING = 1e-9  # a step count that passes a whole number by this is that number

Vector = tuple[f32, f32]
Matrix = tuple[f32, f32, f32, f32]  # row by row

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
_inlined = njit(error_model="numpy", fastmath=True, forceinline=True)


class Points(NamedTuple):
    """The tracks of one dish, as the filter reads them."""

    steps: np.ndarray  # for each point, the displacement from the one before it in its track
    reached: np.ndarray  # for each point, how many segments have passed
    offsets: np.ndarray  # the row at which each track starts, and then the number of points
    lead_in: np.ndarray  # for each track, the segment at which its filter starts
    segments: np.ndarray  # the stretches of constant field: their duration, u_x and u_y


# The algebra of 2 × 2 matrices, on tuples, which stay in registers.


@_inlined
def _vector(state: np.ndarray, b: int, at: int) -> Vector:
    return state[b, at], state[b, at + LANES]


@_inlined
def _matrix(state: np.ndarray, b: int, at: int) -> Matrix:
    return _vector(state, b, at) + _vector(state, b, at + 2 * LANES)


@_inlined
def _set_vector(state: np.ndarray, b: int, at: int, a: Vector) -> None:
    state[b, at] = a[0]
    state[b, at + LANES] = a[1]


@_inlined
def _set_matrix(state: np.ndarray, b: int, at: int, A: Matrix) -> None:
    _set_vector(state, b, at, (A[0], A[1]))
    _set_vector(state, b, at + 2 * LANES, (A[2], A[3]))


@_inlined
def _symmetric(A: Matrix) -> Matrix:
    """Copy one corner to the other, so that rounding cannot part them."""
    return A[0], A[1], A[1], A[3]


@_inlined
def _dot(a: Vector, b: Vector) -> f32:
    return a[0] * b[0] + a[1] * b[1]


@_inlined
def _stretched(factor: f32, a: Vector) -> Vector:
    return factor * a[0], factor * a[1]


@_inlined
def _move(a: Vector, factor: f32, b: Vector) -> Vector:
    return a[0] + factor * b[0], a[1] + factor * b[1]


@_inlined
def _outer(a: Vector, b: Vector) -> Matrix:
    return a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]


@_inlined
def _apply(A: Matrix, a: Vector) -> Vector:
    return A[0] * a[0] + A[1] * a[1], A[2] * a[0] + A[3] * a[1]


@_inlined
def _times(A: Matrix, B: Matrix) -> Matrix:
    return _apply(_transposed(B), (A[0], A[1])) + _apply(_transposed(B), (A[2], A[3]))


@_inlined
def _transposed(A: Matrix) -> Matrix:
    return A[0], A[2], A[1], A[3]


@_inlined
def _scaled(factor: f32, A: Matrix) -> Matrix:
    return factor * A[0], factor * A[1], factor * A[2], factor * A[3]


@_inlined
def _plus(A: Matrix, B: Matrix) -> Matrix:
    return A[0] + B[0], A[1] + B[1], A[2] + B[2], A[3] + B[3]


@_inlined
def _minus(A: Matrix, B: Matrix) -> Matrix:
    return A[0] - B[0], A[1] - B[1], A[2] - B[2], A[3] - B[3]


@_inlined
def _plus_identity(A: Matrix, factor: f32) -> Matrix:
    return A[0] + factor, A[1], A[2], A[3] + factor


@_inlined
def _determinant(A: Matrix) -> f32:
    return A[0] * A[3] - A[1] * A[2]


@_inlined
def _inverse(A: Matrix) -> Matrix:
    return _scaled(f32(1) / _determinant(A), (A[3], -A[1], -A[2], A[0]))


@_inlined
def _sandwich(A: Matrix, B: Matrix) -> Matrix:
    """Return A B Aᵀ, for a symmetric B."""
    return _symmetric(_times(_times(A, B), _transposed(A)))


# The filter.


@_inlined
def _velocity(
    state: np.ndarray, b: int, i: int, m: Vector, P: Matrix, u: Vector, strength: f32
) -> tuple[Vector, Matrix]:
    """Return the mean of Eqs. 3a to 3c at unit speed, and its slope in the polarity.

    In γ3's term, the length of the polarity is taken to be its root mean square.
    """
    per_length = f32(1) / math.sqrt(_dot(m, m) + P[0] + P[3] + f32(TINY_SQUARE))
    alignment = state[b, GAMMA3 + i] * per_length
    along = _dot(u, m)
    gain = f32(1) + state[b, GAMMA2 + i] * strength + alignment * along
    mean = _move(_stretched(gain, m), alignment, _apply(P, u))
    mean = _move(mean, state[b, GAMMA1 + i], u)
    across = _move(u, -along * per_length * per_length, m)
    return mean, _plus_identity(_scaled(alignment, _outer(m, across)), gain)


@_inlined
def _predict(state: np.ndarray, b: int, h: f32, u: Vector, strength: f32) -> None:
    """Carry a block's moments forward by h minutes, in the field u."""
    half = f32(0.5) * h
    for i in range(LANES):
        k = state[b, WELL + i]
        D = state[b, DIFFUSION + i]
        m = _vector(state, b, MEAN_P + i)
        P = _symmetric(_matrix(state, b, COV_P + i))
        C = _matrix(state, b, COV_XP + i)
        X = _symmetric(_matrix(state, b, COV_X + i))
        mu = state[b, MEAN_S + i]
        q = state[b, COV_S + i]
        c = _vector(state, b, COV_PS + i)
        d = _vector(state, b, COV_XS + i)

        # The well's hump pushes outwards. Limiting that push keeps M finite for any h.
        pull = max(k * (_dot(m, m) + P[0] + P[3] - f32(1)), f32(-1) / h)
        f = _apply(_plus_identity(_scaled(f32(-2) * k, P), -pull), m)
        f = _move(f, D * state[b, GAMMA4 + i], u)
        minus_A = _plus_identity(_scaled(f32(2) * k, _plus(_outer(m, m), P)), pull)
        M = _symmetric(_inverse(_plus_identity(_scaled(half, minus_A), f32(1))))
        F = _plus_identity(_scaled(f32(2), M), f32(-1))
        rate = _apply(M, f)
        noise = _scaled(D * half, _symmetric(_times(M, M)))  # its part in the midpoint's variance
        middle = _plus(_sandwich(M, P), noise)
        _set_vector(state, b, MEAN_P + i, _move(m, h, rate))
        _set_matrix(state, b, COV_P + i, _plus(_sandwich(F, P), _scaled(f32(4), noise)))

        # The position moves at the midpoint's velocity, by G δp + a δs about its mean.
        velocity, slope = _velocity(state, b, i, _move(m, half, rate), middle, u, strength)
        reach = h * state[b, SPEED + i]
        a = _stretched(reach, velocity)
        G_at_unit_pace = _scaled(reach, slope)
        G = _scaled(mu, G_at_unit_pace)
        together = _apply(G_at_unit_pace, _apply(M, c))  # the mean of the term in δp δs
        x = _move(_move(_vector(state, b, MEAN_X + i), mu, a), f32(1), together)
        _set_vector(state, b, MEAN_X + i, _move(x, h, _vector(state, b, DRIFT + i)))
        c = _apply(F, c)
        d = _move(d, mu, together)
        middle_with_end = _minus(_scaled(f32(2), middle), _times(M, P))
        from_polarity = _plus(_times(C, F), _times(G, middle_with_end))
        _set_matrix(state, b, COV_XP + i, _plus(from_polarity, _outer(a, c)))
        cross = _times(_times(C, M), _transposed(G))
        cross = _plus(cross, _outer(a, _move(d, f32(0.5) * q, a)))
        bridge = _scaled(f32(1 / 3), noise)  # the polarity's wandering within the step
        own = _scaled(mu * mu + q, _sandwich(G_at_unit_pace, _plus(middle, bridge)))
        X = _plus(_plus(X, own), _plus(cross, _transposed(cross)))
        _set_matrix(state, b, COV_X + i, _plus_identity(X, f32(2) * state[b, JITTER + i] * h))

        # The pace relaxes.
        elapsed = h * state[b, PACE_RATE + i]
        kept = f32(1) / (f32(1) + elapsed + f32(0.5) * elapsed * elapsed)  # about exp(−elapsed)
        variance = state[b, PACE_VARIANCE + i]
        state[b, MEAN_S + i] = f32(1) + kept * (mu - f32(1))
        state[b, COV_S + i] = variance + kept * kept * (q - variance)
        _set_vector(state, b, COV_PS + i, _stretched(kept, c))
        _set_vector(state, b, COV_XS + i, _stretched(kept, _move(d, q, a)))


@_inlined
def _update(state: np.ndarray, b: int, step: Vector) -> None:
    """Take in a point that was seen at `step` from the last one, by Kalman's equations."""
    for i in range(LANES):
        error = state[b, ERROR + i]
        C = _matrix(state, b, COV_XP + i)
        X = _symmetric(_matrix(state, b, COV_X + i))
        S = _plus_identity(X, error)
        precision = _inverse(S)
        innovation = _move(step, f32(-1), _vector(state, b, MEAN_X + i))
        weighted = _apply(precision, innovation)
        state[b, DETERMINANT + i] = _determinant(S)
        tail = state[b, TAIL + i]
        surprise = tail * _dot(innovation, weighted)
        state[b, SURPRISE + i] = surprise

        trust = (f32(1) + f32(4) * tail) / (f32(1) + surprise)  # a wild step says little about p
        m = _move(_vector(state, b, MEAN_P + i), trust, _apply(_transposed(C), weighted))
        P = _minus(_matrix(state, b, COV_P + i), _sandwich(_transposed(C), precision))
        _set_vector(state, b, MEAN_P + i, m)
        _set_matrix(state, b, COV_P + i, _symmetric(P))
        _set_vector(state, b, MEAN_X + i, _stretched(-error, weighted))
        _set_matrix(state, b, COV_XP + i, _scaled(error, _times(precision, C)))
        _set_matrix(state, b, COV_X + i, _scaled(error, _symmetric(_times(precision, X))))

        d = _vector(state, b, COV_XS + i)
        gain = _apply(precision, d)
        c = _move(_vector(state, b, COV_PS + i), f32(-1), _apply(_transposed(C), gain))
        state[b, MEAN_S + i] = max(state[b, MEAN_S + i] + trust * _dot(d, weighted), f32(0))
        state[b, COV_S + i] -= _dot(d, gain)
        _set_vector(state, b, COV_PS + i, c)
        _set_vector(state, b, COV_XS + i, _stretched(error, gain))


@_compiled
def _advance(state: np.ndarray, segments: np.ndarray, first: int, end: int, rate: float) -> None:
    """Carry every block through some segments, at `rate` steps a minute or more."""
    for j in range(first, end):
        u = (f32(segments[j, 1]), f32(segments[j, 2]))
        strength = f32(math.sqrt(_dot(u, u)))
        count = math.ceil(segments[j, 0] * rate - ROUNDING)
        for _ in range(count):
            for b in range(len(state)):
                _predict(state, b, f32(segments[j, 0] / count), u, strength)


@_compiled
def _load(state: np.ndarray, first_row: int, rows: np.ndarray) -> None:
    """Copy rows of parameters into the blocks. Spare lanes repeat the last set."""
    for row in range(len(rows)):
        for b in range(len(state)):
            for i in range(LANES):
                lane = min(b * LANES + i, rows.shape[1] - 1)
                state[b, first_row + row * LANES + i] = rows[row, lane]


@_compiled
def _start(state: np.ndarray, points: Points, cell: int, rate: float) -> None:
    """Bring the polarity up to a track's first point, which tells only where the cell is."""
    zero = f32(0)
    for b in range(len(state)):
        for at in range(MEAN_P, BLOCK):
            state[b, at] = zero
        for i in range(LANES):
            variance = state[b, START + i]
            _set_matrix(state, b, COV_P + i, (variance, zero, zero, variance))
            state[b, MEAN_S + i] = f32(1)
            state[b, COV_S + i] = state[b, PACE_VARIANCE + i]
    first_seen = points.reached[points.offsets[cell]]
    _advance(state, points.segments, points.lead_in[cell], first_seen, rate)
    for b in range(len(state)):
        for i in range(LANES):
            error = state[b, ERROR + i]
            _set_vector(state, b, MEAN_X + i, (zero, zero))
            _set_vector(state, b, COV_XS + i, (zero, zero))
            _set_matrix(state, b, COV_XP + i, (zero, zero, zero, zero))
            _set_matrix(state, b, COV_X + i, (error, zero, zero, error))


@_compiled
def log_likelihoods(
    points: Points,
    cells: np.ndarray,
    shared: np.ndarray,
    own: np.ndarray,
    rate: float,
    history: np.ndarray,
) -> np.ndarray:
    """Filter some cells' tracks under several sets of parameters, and return (cell, set).

    `shared` is (row, set) and `own` is (cell, row, set). Unless `history` is empty, it is filled
    with the means of p_x, p_y and s after each point but a track's first, as (point, set, 3).
    """
    sets = shared.shape[1]
    blocks = -(-sets // LANES)
    state = np.empty((blocks, BLOCK), np.float32)
    # A logarithm is slow, so the factors of the density are multiplied up between logarithms.
    determinants = np.ones((blocks, LANES))
    surprises = np.ones((blocks, LANES))
    out = np.zeros((len(cells), sets))
    _load(state, WELL, shared)
    tails = shared[TAIL // LANES].astype(np.float64)
    constants = np.log((1 + 2 * tails) / (2 * math.pi))
    for row, cell in enumerate(cells):
        _load(state, SPEED, own[row])
        _start(state, points, cell, rate)
        first = points.offsets[cell]
        last = points.offsets[cell + 1] - 1
        for point in range(first + 1, last + 1):
            _advance(state, points.segments, points.reached[point - 1], points.reached[point], rate)
            step = (f32(points.steps[point, 0]), f32(points.steps[point, 1]))
            for b in range(blocks):
                _update(state, b, step)
                for i in range(LANES):
                    determinants[b, i] *= state[b, DETERMINANT + i]
                    surprises[b, i] *= 1.0 + state[b, SURPRISE + i]
            if (point - first) % POINTS_PER_LOG == 0 or point == last:
                for lane in range(sets):
                    b, i = divmod(lane, LANES)
                    out[row, lane] -= math.log(determinants[b, i]) / 2
                    out[row, lane] -= math.log(surprises[b, i]) * (2 + 0.5 / tails[lane])
                determinants[:] = 1
                surprises[:] = 1
            if len(history):
                for lane in range(sets):
                    b, i = divmod(lane, LANES)
                    history[point, lane, :2] = _vector(state, b, MEAN_P + i)
                    history[point, lane, 2] = state[b, MEAN_S + i]
        for lane in range(sets):
            out[row, lane] += (last - first) * constants[lane]
    return out
