"""Slow, obvious twins of the whole-track model: a fine-step simulator, and a particle filter.

They share the paper's equations with `electrotaxis_twin`, and nothing with the library's kernels.
Vectors are complex numbers.
"""

import numpy as np
from numba import njit
from scipy.special import logsumexp, ndtri, softmax

from cellmotility import Tracks
from electrotaxis_twin import _rates

NORMAL_QUANTILES = ndtri((np.arange(2000) + 0.5) / 2000)


def complex_normal(rng, *shape):
    return rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


def settled_polarity(delta_w, count, rng):
    """Draw from exp(−W), under which |p|² is a Gaussian about 1 that is cut at zero."""
    squares = rng.normal(1, (2 * delta_w) ** -0.5, 4 * count + 100)
    return np.sqrt(squares[squares > 0][:count]) * np.exp(2j * np.pi * rng.random(count))


@njit(cache=True)
def _crawl(p, theta, field, dt, rng):
    """Move each polarity in place by Heun's method, and return each displacement."""
    moved = np.zeros_like(p)
    for cell in range(len(p)):
        for u in field:
            noise = np.sqrt(2 * theta[2] * dt) * complex(rng.normal(), rng.normal())
            drift, velocity = _rates(p[cell], u, theta)
            drift_at_guess, _ = _rates(p[cell] + drift * dt + noise, u, theta)
            p[cell] += (drift + drift_at_guess) * dt / 2 + noise
            moved[cell] += (velocity + _rates(p[cell], u, theta)[1]) * dt / 2
    return moved


def crawl(p, population, protocol, frame, rng):
    """Go from one frame to the next, at the median speed."""
    well = 4 * population.D * population.delta_w
    steps = 10 * int(np.ceil(2 + protocol.frame_interval * (2 * well + 2 * well**0.5)))
    dt = protocol.frame_interval / steps
    field = protocol.field.at((frame * steps + np.arange(steps) + 0.5) * dt) @ [1, 1j]
    return _crawl(p, tuple(map(float, population[:7])), field, dt, rng)


def burst(population, count, rng):
    return rng.lognormal(-(population.bursts**2) / 2, population.bursts, count)


def wander(w, population, interval, rng):
    kept = np.exp(-interval / population.pace_time)
    return rng.normal(kept * w, np.sqrt(1 - kept**2))


def pace(w, population):
    quantiles = 1 + population.pace_spread * NORMAL_QUANTILES
    return (1 + population.pace_spread * w).clip(0) / quantiles.clip(0).mean()


def twin_cells(population, protocol, cells, rng, running=None):
    """Return settled cells' positions and polarities, as (cell, frame), and their speeds.

    `running`, as (cell, step), multiplies the speed. It makes cells that the model does not have.
    """
    each = population
    z = rng.standard_normal(cells)
    factor = np.exp(each.speed_spread * (z - each.speed_skew * (np.sqrt(1 + z**2) - 1)))
    level = factor**each.coupling * rng.lognormal(0, each.noise_spread, cells)
    jitter = each.jitter * level**2
    error = each.localisation * level
    immobile = rng.random(cells) < each.immobile_share
    level = rng.lognormal(0, each.immobile_spread, cells)
    factor[immobile] = 0
    jitter[immobile] = each.immobile_jitter * level[immobile] ** 2
    error[immobile] = each.immobile_localisation * level[immobile]

    p = settled_polarity(each.delta_w, cells, rng)
    positions = np.zeros((cells, protocol.frames + 1), complex)
    polarity = [p.copy()]
    interval = protocol.frame_interval
    w = rng.standard_normal(cells)
    for frame in range(protocol.frames):
        w = wander(w, each, interval, rng)
        step = factor * pace(w, each) * crawl(p, each, protocol, frame, rng)
        if running is not None:
            step *= running[:, frame]
        variance = 2 * jitter * interval * burst(each, cells, rng)
        step += np.sqrt(variance) * complex_normal(rng, cells)
        step += complex(each.drift_x, each.drift_y) * interval
        positions[:, frame + 1] = positions[:, frame] + step
        polarity.append(p.copy())
    positions += error[:, None] * complex_normal(rng, *positions.shape)
    return positions, np.transpose(polarity), each.v * factor


def as_tracks(positions, protocol):
    coordinates = np.stack([positions.real, positions.imag], axis=-1)
    return Tracks.from_array(coordinates, protocol.frame_interval, simulated=True)


def particle_log_likelihood(track, population, protocol, particles, rng):
    """Filter one settled cell of the median speed and noise.

    The particles carry the polarity and the pace. Given their paths, the position is Gaussian, so
    each particle also carries that Gaussian's mean and variance.
    """
    seen = dict(zip(track.frames, track.positions @ [1, 1j], strict=True))
    error = population.localisation**2
    drift = complex(population.drift_x, population.drift_y)
    p = settled_polarity(population.delta_w, particles, rng)
    w = rng.standard_normal(particles)
    mean = np.zeros(particles, complex)
    variance = np.zeros(particles)
    total = 0.0
    last = 0
    for frame in range(track.frames[-1] + 1):
        if frame:
            w = wander(w, population, protocol.frame_interval, rng)
            mean += pace(w, population) * crawl(p, population, protocol, frame - 1, rng)
        if frame == track.frames[0]:
            mean[:] = seen[frame]
            variance[:] = error
            last = frame
        elif frame in seen:
            elapsed = (frame - last) * protocol.frame_interval
            variance += 2 * population.jitter * elapsed * burst(population, particles, rng)
            miss = seen[frame] - mean - drift * elapsed
            spread = variance + error
            log_weights = -(abs(miss) ** 2) / (2 * spread) - np.log(2 * np.pi * spread)
            total += logsumexp(log_weights) - np.log(particles)
            chosen = rng.choice(particles, particles, p=softmax(log_weights))
            p = p[chosen]
            w = w[chosen]
            mean = (seen[frame] - miss * error / spread)[chosen]
            variance = (variance * error / spread)[chosen]
            last = frame
    return total
