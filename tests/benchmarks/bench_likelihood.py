"""One joint synthetic likelihood at n = 500, on simulated data of the paper's design."""

import os
import re
import sys
import types
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
from harness import Row, cores, in_turns, race, seconds
from numba import njit
from scipy.integrate import quad

from cellmotility.inference.synthetic import SampleMoments, synthetic_log_likelihood
from cellmotility.models.electrotaxis import (
    Likelihood,
    Parameters,
    Window,
    kernel,
    polarisation,
    simulate,
    study,
    summarise,
)
from cellmotility.models.electrotaxis.model import as_table
from electrotaxis_validation import simulated_study

THETA = Parameters(1.113, 0.0202, 0.0695, gamma4=0.598)
STUDY = simulated_study(THETA, 0, convention="computed")
PEER_THETA = (THETA.v, THETA.delta_w, THETA.D, THETA.gamma4)
MANY = as_table(THETA).loc[[0] * 1000]
AMONG_MANY = "one joint likelihood, among 1000"
FIELDS = [np.zeros(60), 1.0 * (np.arange(36) >= 12)]
WINDOWS = [[(0, 60)], [(0, 12), (12, 36)]]
SAMPLES = [assay.observed for assay in STUDY.assays]


def summaries(xp, steps, windows):
    """From steps shaped (frame, axis, cell), with numpy or jax.numpy."""
    columns = []
    for first, last in windows:
        net = steps[first:last].sum(0)
        lengths = xp.sqrt((steps[first:last] ** 2).sum(1))
        columns += [net[0], xp.sqrt((net**2).sum(0)), lengths.sum(0), lengths.std(0, ddof=1)]
    return xp.stack(columns, axis=1)


@jax.jit
def jax_likelihood(key, v, delta_w, D, gamma4):
    """Heun in float32 at dt = 2.5 min, the longest accurate step, with all noise drawn at once."""
    total = 0.0
    dt = 2.5
    for field, windows, sample, own in zip(
        FIELDS, WINDOWS, SAMPLES, jax.random.split(key), strict=True
    ):

        def drift(p, u):
            return D * (
                gamma4 * u * jnp.array([[1.0], [0]]) - 4 * delta_w * ((p * p).sum(0) - 1) * p
            )

        def frame(p, inputs):
            u, noise = inputs
            step = jnp.sqrt(D * dt**2 * 5 / 12) * noise[2]
            for kick in jnp.sqrt(D * dt) * noise[:2]:
                slope = drift(p, u)
                new = p + (slope + drift(p + slope * dt + kick, u)) * dt / 2 + kick
                step = step + (p + new) * dt / 2
                p = new
            return p, v * step

        noise = jax.random.normal(own, (len(field) + 1, 3, 2, 500))
        _, steps = jax.lax.scan(frame, 0.1 * noise[0, 0], (jnp.asarray(field), noise[1:]))
        y = summaries(jnp, steps, windows)
        covariance = jnp.cov(y.T, ddof=0)
        gap = sample.mean - y.mean(0)
        fit = jnp.trace(jnp.linalg.solve(covariance, sample.covariance + jnp.outer(gap, gap)))
        total -= sample.size / 2 * (jnp.linalg.slogdet(2 * jnp.pi * covariance)[1] + fit)
    return total


@njit(fastmath=True)
def euler_steps(v, delta_w, D, gamma4, field, rng):
    steps = np.zeros((len(field), 2, 500))
    dt = 0.25
    kick = np.sqrt(D * dt)
    for cell in range(500):
        x = 0.1 * rng.standard_normal()
        y = 0.1 * rng.standard_normal()
        for frame in range(len(field)):
            for _ in range(20):
                steps[frame, 0, cell] += v * x * dt
                steps[frame, 1, cell] += v * y * dt
                pull = 4 * D * delta_w * (x * x + y * y - 1) * dt
                x += D * gamma4 * field[frame] * dt - pull * x + kick * rng.standard_normal()
                y += -pull * y + kick * rng.standard_normal()
    return steps


def euler_likelihood(rng, *theta):
    total = 0
    for field, windows, sample in zip(FIELDS, WINDOWS, SAMPLES, strict=True):
        _, mean, covariance = SampleMoments.of(
            summaries(np, euler_steps(*theta, field, rng), windows)
        )
        total += synthetic_log_likelihood(sample, mean[None], covariance[None])[0]
    return total


def kernel_without_random_numbers():
    """The kernel's own source, with the draws of each step taken out."""
    source = Path(kernel.__file__).read_text(encoding="utf-8").replace("cache=True", "cache=False")
    source, draws = re.subn(r"normals\(bits_[xy], i\)", "f32(0.5), f32(0.5)", source)
    assert draws, "the kernel has changed"
    module = sys.modules["quiet_kernel"] = types.ModuleType("quiet_kernel")
    exec(source, module.__dict__)
    return module


@contextmanager
def pinned():
    """XLA starts threads of its own, so the whole process is held to one core where that can be."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    try:
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setaffinity(int(thread.name), {min(allowed)})
        yield
    finally:
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setaffinity(int(thread.name), allowed)


def plain_tracks(rng, cells, frames=60, dt=2.5):
    """Heun in numpy, over all cells at once."""
    p = 0.1 * rng.standard_normal((2, cells))
    steps = np.zeros((frames, 2, cells))

    def drift(p):
        return -4 * THETA.D * THETA.delta_w * ((p * p).sum(0) - 1) * p

    for step in steps:
        for _ in range(2):
            kick = np.sqrt(THETA.D * dt) * rng.standard_normal(p.shape)
            slope = drift(p)
            new = p + (slope + drift(p + slope * dt + kick)) * dt / 2 + kick
            step += THETA.v * (p + new) * dt / 2
            p = new
    return steps.cumsum(axis=0)


def plain_polarisation(delta_w, D):
    def rho(r):
        return r * np.exp(-delta_w * (r * r - 1) ** 2)

    a = 3**-0.5
    below = quad(rho, 0, a)[0]
    above = quad(rho, a, np.inf)[0]
    up = quad(lambda r: quad(rho, 0, r)[0] / rho(r), 0, a)[0] / D
    down = quad(lambda r: quad(rho, r, np.inf)[0] / rho(r), a, 1)[0] / D
    return above / (above + below), up, down


def model_rows():
    rng = np.random.default_rng(0)
    ours = partial(simulate, THETA, cells=5000, convention="computed")
    yield race(
        "simulating 5000 tracks", ours, "Heun in numpy", lambda: plain_tracks(rng, 5000), "2"
    )
    tracks = ours().tracks
    paths = tracks.positions.reshape(5000, 61, 2).transpose(1, 2, 0)
    ours = partial(summarise, tracks, [Window(0, 60)])

    def plain_summaries():
        return summaries(np, np.diff(paths, axis=0), [(0, 60)])

    yield race("summarising them", ours, "numpy", plain_summaries, "2")
    samples = as_table(THETA).loc[[0] * 100].assign(delta_w=rng.uniform(0.01, 2, 100))

    def plain():
        return [plain_polarisation(each, THETA.D) for each in samples.delta_w]

    assert np.allclose(polarisation(samples), plain(), rtol=1e-4)
    yield race(
        "polarisation of 100 samples", lambda: polarisation(samples), "scipy's quad", plain, "2"
    )


def rows():
    yield from likelihood_rows()
    yield from model_rows()


def jax_rows():
    likelihood = Likelihood(STUDY)
    key = jax.random.key(0)
    rng = np.random.default_rng(0)
    theirs = [jax_likelihood(each, *PEER_THETA) for each in jax.random.split(key, 200)]
    gap = likelihood(MANY).mean() - np.mean(theirs)
    assert abs(gap) < 1, "the peers must compute the same thing"

    with cores(1), pinned():
        together, alone, with_jax = in_turns(
            lambda: likelihood(MANY),
            lambda: likelihood(THETA, rng),
            lambda: jax_likelihood(key, *PEER_THETA).block_until_ready(),
            budget=2,
        )
    each = together / len(MANY)
    yield Row(AMONG_MANY, each, "JAX `lax.scan`", with_jax / each, "20")
    yield Row("one joint likelihood, called alone", alone, "JAX `lax.scan`", with_jax / alone, "20")


def likelihood_rows():
    ours = partial(Likelihood(STUDY), MANY)
    rng = np.random.default_rng(0)
    with cores(1):
        values = ours()
        each = seconds(ours, 2) / len(MANY)
        with_euler = seconds(lambda: euler_likelihood(rng, *PEER_THETA))
        with patch.object(study, "kernel", kernel_without_random_numbers()):
            floor = seconds(ours, 2) / len(MANY)
    yield Row(AMONG_MANY, each, "scalar numba Euler, dt = 0.25 min", with_euler / each, "100")
    against = "our time over that without random numbers"
    yield Row(AMONG_MANY, each, against, each / floor, "at most 2.5")
    one, two = in_turns(cores(1)(ours), cores(2)(ours), budget=3)
    assert np.array_equal(cores(2)(ours)(), values)
    yield Row(f"{AMONG_MANY}, two cores", two / len(MANY), "one core", one / two, "1.8")
