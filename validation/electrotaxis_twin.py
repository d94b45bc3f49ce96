"""A slow, obvious twin of the electrotaxis kernel: Heun's method on Eq. 3, one cell at a time."""

import numpy as np
from numba import njit

from cellmotility import Tracks
from cellmotility.models.electrotaxis.model import as_rows

STEP_MULTIPLE = 20  # of the steps in a frame, so that a switch within a frame can fall on a step


@njit(cache=True)
def _rates(p, u, theta):
    """Return the SDE's drift term, dp/dt without noise, and dx/dt. Vectors are complex numbers."""
    v, delta_w, D, gamma1, gamma2, gamma3, gamma4 = theta
    square = p.real**2 + p.imag**2
    along = (u.real * p.real + u.imag * p.imag) / np.sqrt(square)
    drift = -D * (4 * delta_w * (square - 1) * p - gamma4 * u)
    gain = 1 + gamma2 * np.sqrt(u.real**2 + u.imag**2) + gamma3 * along
    return drift, gain * v * p + gamma1 * v * u


@njit(cache=True)
def _positions(theta, field, dt, every, variance, initial_sd, cells, rng):
    out = np.zeros((cells, len(field) // every + 1, 2))
    for cell in range(cells):
        p = initial_sd * complex(rng.standard_normal(), rng.standard_normal())
        x = 0j
        for step, u in enumerate(field):
            noise = np.sqrt(variance * dt) * complex(rng.standard_normal(), rng.standard_normal())
            drift, velocity = _rates(p, u, theta)
            drift_at_guess, _ = _rates(p + drift * dt + noise, u, theta)
            p += (drift + drift_at_guess) * dt / 2 + noise
            _, new_velocity = _rates(p, u, theta)
            x += (velocity + new_velocity) * dt / 2
            if (step + 1) % every == 0:
                out[cell, (step + 1) // every] = x.real, x.imag
    return out


def twin_tracks(parameters, protocol, cells, convention, seed=0):
    noise, initial_sd = {"printed": (2, np.sqrt(0.1)), "computed": (1, 0.1)}[convention]
    well = 4 * parameters.D * parameters.delta_w
    steps_per_minute = 10 + 15 * well + 30 * np.sqrt(well)  # several times what the kernel takes
    every = STEP_MULTIPLE * int(np.ceil(protocol.frame_interval * steps_per_minute / STEP_MULTIPLE))
    dt = protocol.frame_interval / every
    field = protocol.field.at((np.arange(protocol.frames * every) + 0.5) * dt) @ np.array([1, 1j])
    theta = tuple(as_rows(parameters)[0])
    rng = np.random.default_rng(seed)
    positions = _positions(theta, field, dt, every, noise * parameters.D, initial_sd, cells, rng)
    return Tracks.from_array(positions, protocol.frame_interval, simulated=True)
