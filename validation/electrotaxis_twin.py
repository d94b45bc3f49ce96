"""A slow, obvious twin of the electrotaxis kernel: Heun's method on Eq. 3, one cell at a time."""

import numpy as np
from numba import njit

from cellmotility import Tracks
from cellmotility.models.electrotaxis.model import as_rows


@njit(cache=True)
def _rates(p, u, theta):
    """dp/dt without noise, and dx/dt. Vectors are complex numbers."""
    v, delta_w, D, gamma1, gamma2, gamma3, gamma4 = theta
    square = p.real**2 + p.imag**2
    along = (u.real * p.real + u.imag * p.imag) / np.sqrt(square)
    drift = -D * (4 * delta_w * (square - 1) * p - gamma4 * u)
    return drift, (
        1 + gamma2 * np.sqrt(u.real**2 + u.imag**2) + gamma3 * along
    ) * v * p + gamma1 * v * u


@njit(cache=True)
def _positions(theta, field, dt, every, variance, initial_sd, cells, rng):
    out = np.zeros((cells, len(field) // every + 1, 2))
    for cell in range(cells):
        p, x = initial_sd * complex(rng.standard_normal(), rng.standard_normal()), 0j
        for step, u in enumerate(field):
            noise = np.sqrt(variance * dt) * complex(rng.standard_normal(), rng.standard_normal())
            drift, velocity = _rates(p, u, theta)
            p += (drift + _rates(p + drift * dt + noise, u, theta)[0]) * dt / 2 + noise
            x += (velocity + _rates(p, u, theta)[1]) * dt / 2
            if (step + 1) % every == 0:
                out[cell, (step + 1) // every] = x.real, x.imag
    return out


def twin_tracks(parameters, protocol, cells, convention, seed=0):
    noise, initial_sd = {"printed": (2, np.sqrt(0.1)), "computed": (1, 0.1)}[convention]
    well = 4 * parameters.D * parameters.delta_w
    every = 20 * int(np.ceil(protocol.frame_interval * (10 + 15 * well + 30 * np.sqrt(well)) / 20))
    dt = protocol.frame_interval / every
    field = protocol.field.at((np.arange(protocol.frames * every) + 0.5) * dt) @ np.array([1, 1j])
    theta, rng = tuple(as_rows(parameters)[0]), np.random.default_rng(seed)
    positions = _positions(theta, field, dt, every, noise * parameters.D, initial_sd, cells, rng)
    return Tracks.from_array(positions, protocol.frame_interval, simulated=True)
