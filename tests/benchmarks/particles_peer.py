"""A bootstrap filter from `particles`, for `bench_whole_track.py`. It needs numpy 1.

It reads the cells' parameters and some tracks without a field. It doubles the number of particles
until the log likelihood of one track has an sd of about 1, and prints what a track then costs.
"""

import json
import sys
import time

import numpy as np
import particles
from scipy import stats

REPEATS = 12
SUBSTEPS = 2  # Heun steps in a frame
cells, interval, tracks = json.load(sys.stdin)
rng = np.random.default_rng(0)


def complex_normal(count):
    return rng.standard_normal(2 * count).view(complex)


def drift(p):
    return -4 * cells["D"] * cells["delta_w"] * (p.real**2 + p.imag**2 - 1) * p


class Cell(particles.FeynmanKac):
    """A particle is a polarity and a position, as two complex numbers."""

    def __init__(self, track):
        super().__init__(len(track))
        self.points = np.array(track) @ [1, 1j]

    def M0(self, N):
        sd = (2 * cells["delta_w"]) ** -0.5
        squares = stats.truncnorm.rvs(-1 / sd, np.inf, 1, sd, N, random_state=rng)
        p = np.sqrt(squares) * np.exp(2j * np.pi * rng.random(N))
        return np.column_stack([p, self.points[0] + cells["localisation"] * complex_normal(N)])

    def M(self, t, xp):
        p, x = xp.T
        dt = interval / SUBSTEPS
        for _ in range(SUBSTEPS):
            kick = np.sqrt(2 * cells["D"] * dt) * complex_normal(len(p))
            slope = drift(p)
            moved = p + (slope + drift(p + slope * dt + kick)) * dt / 2 + kick
            x = x + cells["v"] * (p + moved) * dt / 2
            p = moved
        x = x + np.sqrt(2 * cells["jitter"] * interval) * complex_normal(len(p))
        return np.column_stack([p, x])

    def logG(self, t, xp, x):
        if t == 0:  # the likelihood is given the first point
            return np.zeros(len(x))
        variance = cells["localisation"] ** 2
        return -(abs(x[:, 1] - self.points[t]) ** 2) / (2 * variance) - np.log(2 * np.pi * variance)


def log_likelihood(track, count):
    run = particles.SMC(fk=Cell(track), N=count, collect="off")
    run.run()
    return run.logLt


log_likelihood(tracks[0], 100)  # compiles the resampling
count = 1000
sd = np.inf
while sd > 2**0.5:
    count *= 2
    start = time.perf_counter()
    values = np.array([[log_likelihood(track, count) for _ in range(REPEATS)] for track in tracks])
    seconds = (time.perf_counter() - start) / values.size
    sd = np.median(values.std(axis=1, ddof=1))

# The variance falls as one over the number of particles, and the time grows with it.
result = {"particles": count * sd**2, "seconds": seconds * sd**2}
print(json.dumps(result | {"log_likelihoods": values.mean(axis=1).tolist()}))
