"""The compiled run-and-tumble simulator."""

import math

import numpy as np
from numba import njit, uint64


@njit(cache=True, nogil=True)
def walk(
    seeds: np.ndarray, means: np.ndarray, pools: tuple[np.ndarray, ...], tracks: np.ndarray
) -> None:
    """Fill in `tracks`, shaped (cell, frame, axis), from each cell's seed and means.

    The seeds are the states of the generators, so they are changed.
    """
    for cell in range(len(tracks)):
        _walk(seeds[cell : cell + 1], means[cell], pools, tracks[cell])


@njit(forceinline=True)
def _uniform(state: np.ndarray) -> float:
    """SplitMix64. Making a numpy generator for each cell would take longer than its walk."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ (state[0] >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return ((z ^ (z >> uint64(31))) >> uint64(11)) * 2.0**-53


@njit(error_model="numpy")
def _walk(
    state: np.ndarray, means: np.ndarray, pools: tuple[np.ndarray, ...], track: np.ndarray
) -> None:
    """Fill one cell's `track`, with times in frames (Eq. 11).

    The heading and two vectors across it turn together, so no Gram–Schmidt step can degenerate.
    """
    lengths, times, turns = pools
    dims = track.shape[1]
    # Each of numpy's ways to make an array takes a while to compile, so only one is used.
    pose = np.zeros((4, 3))
    position = pose[3]
    basis = pose[:3]  # the heading, and two vectors across it
    basis[0, 0] = basis[1, 1] = basis[2, 2] = 1
    draw = _uniform(state)  # the first turn makes the first heading isotropic
    turn = math.acos(1 - 2 * draw) if dims == 3 else math.pi * draw
    now = 0.0
    frame = 0
    while frame < len(track):
        # A point in the unit disc gives a uniform azimuth, at twice its angle, with no sine.
        x = y = 1.0
        while not 0 < x * x + y * y < 1:
            x = 2 * _uniform(state) - 1
            y = _uniform(state)
        cos_phi = (x * x - y * y) / (x * x + y * y)
        sin_phi = 2 * x * y / (x * x + y * y)
        if dims == 2:
            cos_phi = math.copysign(1.0, x)
            sin_phi = 0.0
        cos_turn = math.cos(turn)
        sin_turn = math.sin(turn)
        for axis in range(3):
            heading = basis[0, axis]
            e1 = basis[1, axis]
            e2 = basis[2, axis]
            across = cos_phi * e1 + sin_phi * e2
            basis[0, axis] = cos_turn * heading + sin_turn * across
            basis[1, axis] = cos_turn * across - sin_turn * heading
            basis[2, axis] = cos_phi * e2 - sin_phi * e1
        length = means[0] * lengths[int(_uniform(state) * len(lengths))]
        time = means[1] * times[int(_uniform(state) * len(times))]
        turn = means[2] * turns[int(_uniform(state) * len(turns))]
        speed = length / time
        while frame < len(track) and frame < now + time:
            for axis in range(dims):
                track[frame, axis] = position[axis] + speed * (frame - now) * basis[0, axis]
            frame += 1
        for axis in range(3):
            position[axis] += length * basis[0, axis]
        now += time
