"""Time averages of |r(t + Δ) − r(t)|² and its square, for every track and lag, in three ways.

Visiting each pair of points suits any track. Writing |a − b|² = |a|² + |b|² − 2 a·b leaves an
autocorrelation, which is ten times as fast: summed in registers for a track with no gaps, or by
FFT for a very long one.
"""

import numpy as np
from numba import njit, uint64

from cellmotility.parallel import map_threads, shares
from cellmotility.tracks.core import Tracks

LONGEST_BLOCKED = 10_001
"""The autocorrelation loses digits as (points / lag)², so longer tracks do without it."""
EXACT_LAGS = 16
"""For the same reason, these first lags of a track that goes by FFT go pair by pair."""
BY_PAIRS = 0
BY_BLOCKS = 1
BY_FFT = 2
# Rough costs in nanoseconds, which choose the method and share the tracks among threads.
PAIR_COST = 1
BLOCKED_PAIR_COST = 0.1
FFT_FRAME_COST = 200
FFT_FIXED_COST = 100_000
PADDING = 80
"""Room for the zeros on both sides of a track in `_block_sums`."""
LAGS_AT_ONCE = 12
LEADING_POINTS = 2  # of zeros, before the track
VECTOR = 4  # the float64 numbers in one register
Three = tuple[float, float, float]


def mean_squares(tracks: Tracks, lags: int) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 4 at lags of 1 to `lags` frames, (track, lag), and its totals over tracks.

    The totals are the sum of the values, the number of tracks and the number of pairs.
    """
    points = tracks.point_counts
    spans = tracks.spans
    blocked = (points == spans + 1) & (points <= LONGEST_BLOCKED)
    nanoseconds = (
        points * np.minimum(points, lags) * np.where(blocked, BLOCKED_PAIR_COST, PAIR_COST)
    )
    by_fft = nanoseconds > FFT_FRAME_COST * spans + FFT_FIXED_COST
    method = np.where(by_fft, BY_FFT, np.where(blocked, BY_BLOCKS, BY_PAIRS))
    means = np.empty((len(tracks), lags))

    def work(part: slice) -> np.ndarray:
        totals = np.zeros((3, lags))
        offsets = tracks.offsets[part.start : part.stop + 1]
        _mean_squares(tracks.positions, tracks.frames, offsets, method[part], means[part], totals)
        for track in part.start + np.flatnonzero(by_fft[part]):
            rows = slice(tracks.offsets[track], tracks.offsets[track + 1])
            sums = _fft_sums(tracks.positions[rows], tracks.frames[rows], lags)
            _average(*sums, means[track], totals)
        return totals

    return means, sum(map_threads(work, shares(nanoseconds)), np.zeros((3, lags)))


def power_sums(tracks: Tracks, lags: int) -> np.ndarray:
    """The number of pairs, Σ|δr|² and Σ|δr|⁴, shaped (track, lag, 3)."""
    sums = np.zeros((len(tracks), lags, 3))

    def work(part: slice) -> None:
        for track in range(part.start, part.stop):
            rows = slice(tracks.offsets[track], tracks.offsets[track + 1])
            _pair_sums(tracks.positions[rows], tracks.frames[rows], sums[track])

    map_threads(work, shares(tracks.point_counts * np.minimum(tracks.point_counts, lags)))
    return sums


def _fft_sums(
    positions: np.ndarray, frames: np.ndarray, lags: int
) -> tuple[np.ndarray, np.ndarray]:
    """Σ|δr|² and the number of pairs for one track. A mask of the frames present handles gaps."""
    from scipy.fft import irfft, next_fast_len, rfft

    frames = frames - frames[0]
    reach = min(lags, frames[-1])
    size = next_fast_len(frames[-1] + 1 + reach, real=True)
    centred = positions - np.einsum("ij->j", positions) / len(frames)

    def spectrum(values: np.ndarray | float) -> np.ndarray:
        spread = np.zeros(size)
        spread[frames] = values
        return rfft(spread, overwrite_x=True)

    def correlation(power: np.ndarray) -> np.ndarray:
        return irfft(power, size)[1 : reach + 1]

    squares = np.einsum("ij,ij->i", centred, centred)
    power = np.zeros(size // 2 + 1)
    for axis in map(spectrum, centred.T):
        power += axis.real**2 + axis.imag**2
    sums = np.zeros(lags)
    pairs = np.zeros(lags)
    if len(frames) <= frames[-1]:
        present = spectrum(1.0)
        sums[:reach] = 2 * correlation((spectrum(squares) * present.conj()).real - power)
        pairs[:reach] = correlation(np.abs(present) ** 2).round()
    else:
        ends = 2 * squares.sum() - np.cumsum(squares[:reach] + squares[::-1][:reach])
        sums[:reach] = ends - 2 * correlation(power)
        pairs[:reach] = len(frames) - np.arange(1, reach + 1)
    exact = np.zeros((min(lags, EXACT_LAGS), 3))
    _pair_sums(positions, frames, exact)
    sums[: len(exact)] = exact[:, 1]
    return sums, pairs


@njit(cache=True, nogil=True)
def _mean_squares(
    positions: np.ndarray,
    frames: np.ndarray,
    offsets: np.ndarray,
    method: np.ndarray,
    means: np.ndarray,
    totals: np.ndarray,
) -> None:
    lags = means.shape[1]
    sums = np.empty(lags)
    pairs = np.empty(lags)
    by_pairs = np.empty((lags, 3))
    space = np.zeros((3, 3 * min(offsets[-1] - offsets[0], LONGEST_BLOCKED) + PADDING))
    for track in range(len(method)):
        rows = slice(offsets[track], offsets[track + 1])
        if method[track] == BY_BLOCKS:
            _block_sums(positions[rows], space, sums, pairs)
        elif method[track] == BY_PAIRS:
            by_pairs[:] = 0
            _pair_sums(positions[rows], frames[rows], by_pairs)
            for lag in range(lags):
                pairs[lag] = by_pairs[lag, 0]
                sums[lag] = by_pairs[lag, 1]
        else:
            continue
        _average(sums, pairs, means[track], totals)


@njit(cache=True, nogil=True, error_model="numpy")
def _average(sums: np.ndarray, pairs: np.ndarray, means: np.ndarray, totals: np.ndarray) -> None:
    for lag in range(len(means)):
        seen = pairs[lag] > 0
        mean = max(sums[lag], 0.0) / pairs[lag]
        means[lag] = mean if seen else np.nan
        totals[0, lag] += mean if seen else 0.0
        totals[1, lag] += 1.0 if seen else 0.0
        totals[2, lag] += pairs[lag]


@njit(cache=True, nogil=True)
def _pair_sums(positions: np.ndarray, frames: np.ndarray, sums: np.ndarray) -> None:
    """Add each pair of one track's points to the row of `sums` for its lag."""
    dims = positions.shape[1]
    for i in range(len(frames)):
        for j in range(uint64(i + 1), uint64(len(frames))):
            row = uint64(frames[j] - frames[i] - 1)
            if row >= uint64(len(sums)):
                break
            square = (positions[j, 0] - positions[i, 0]) ** 2
            if dims > 1:
                square += (positions[j, 1] - positions[i, 1]) ** 2
            if dims > 2:
                square += (positions[j, 2] - positions[i, 2]) ** 2
            sums[row, 0] += 1
            sums[row, 1] += square
            sums[row, 2] += square * square


@njit(forceinline=True, fastmath={"reassoc", "contract"})
def _block_sums(
    positions: np.ndarray, space: np.ndarray, sums: np.ndarray, pairs: np.ndarray
) -> None:
    """Σ|δr|² and the number of pairs for one track with no gaps.

    Three earlier points against four later ones, three frames apart, give twelve lags for seven
    loads, and just fill the sixteen registers of AVX2. Zeros on both sides of the track let every
    loop run over whole vectors.
    """
    points, d = positions.shape
    reach = min(len(sums), points - 1)
    r = space[0]  # the coordinates, point after point
    squares = space[1]  # |r|²
    products = space[2]  # Σ r(t) · r(t + Δ) at each lag
    end = (points + LEADING_POINTS) * d
    r[end : end + LAGS_AT_ONCE * d + VECTOR] = 0
    middle = positions[points // 2]  # the origin, which keeps the products small
    x = middle[0]
    y = middle[min(1, d - 1)]
    z = middle[d - 1]
    for i in range(points):
        at = uint64((i + LEADING_POINTS) * d)
        r[at] = value = positions[i, 0] - x
        square = value * value
        if d > 1:
            r[at + uint64(1)] = value = positions[i, 1] - y
            square += value * value
        if d > 2:
            r[at + uint64(2)] = value = positions[i, 2] - z
            square += value * value
        squares[i] = square

    for first in range(0, reach, LAGS_AT_ONCE):
        s0 = s1 = s2 = s3 = (0.0, 0.0, 0.0)
        later = (LEADING_POINTS + first + 1) * d
        for k in range((end - later + VECTOR - 1) // VECTOR * VECTOR):
            a = r[uint64(k + 2 * d)], r[uint64(k + d)], r[k]
            s0 = _add_products(s0, a, r[uint64(k + later)])
            s1 = _add_products(s1, a, r[uint64(k + later + 3 * d)])
            s2 = _add_products(s2, a, r[uint64(k + later + 6 * d)])
            s3 = _add_products(s3, a, r[uint64(k + later + 9 * d)])
        for lag, product in enumerate(s0 + s1 + s2 + s3):
            products[uint64(first + lag)] = product

    ends = 0.0  # Σ |r(t)|² + |r(t + Δ)|², which gains two points at each shorter lag
    for i in range(points - 1 - reach):
        ends += squares[i] + squares[uint64(points - 1 - i)]
    for count in range(points - reach, points):
        row = uint64(points - 1 - count)
        ends += squares[uint64(count - 1)] + squares[uint64(points - count)]
        sums[row] = ends - 2 * products[row]
        pairs[row] = count
    pairs[reach:] = 0


@njit(forceinline=True, fastmath={"reassoc", "contract"})
def _add_products(sums: Three, a: Three, b: float) -> Three:
    return sums[0] + a[0] * b, sums[1] + a[1] * b, sums[2] + a[2] * b
