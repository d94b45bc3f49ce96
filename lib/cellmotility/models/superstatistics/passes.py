"""Running the filter over many tracks: for their evidence, and for every step's posterior."""

import math
from functools import partial

import numpy as np

from cellmotility.models.superstatistics import kernel
from cellmotility.models.superstatistics.steps import Steps
from cellmotility.parallel import map_threads

P_MINS = tuple(10.0**power for power in range(-10, -2))
RADII = (0, 1, 2, 3, 4, 6, 8, 12, 16)
FIRST_P_MIN = 1e-7  # the search starts at the defaults of Metzner et al.
FIRST_RADIUS = 2
SEARCH_STEPS = 30_000  # with more steps, the settings are chosen on an even sample of this many

BLOCK = 2048
"""The number of forward priors that a job stores. To save memory on a longer track, it stores one
grid per block of steps and recomputes the others."""
BLOCKS_IN_MEMORY = 4  # over all the jobs
STEPS_PER_JOB = 2000  # less work would not repay a job's own grids
MAX_JOBS = 16


def search_settings(
    steps: Steps, p_mins: tuple[float, ...], radii: tuple[int, ...], sample: bool = True
) -> dict[tuple[float, int], float]:
    """Climb the log evidence (Eq. 23) to a peak. Return it for each (p_min, radius) tried."""
    most = SEARCH_STEPS if sample else len(steps)
    every = math.ceil(len(steps) / most)
    jobs = _share_out([stretch[:most] for stretch in steps.stretches[::every]])
    found: dict[tuple[float, int], float] = {}

    def log_evidence(place: tuple[int, int]) -> float:
        i, j = place
        if not (0 <= i < len(p_mins) and 0 <= j < len(radii)):
            return -math.inf
        setting = (p_mins[i], radii[j])
        if setting not in found:
            found[setting] = sum(map_threads(partial(_log_evidence, steps, *setting), jobs))
        return found[setting]

    i = p_mins.index(FIRST_P_MIN) if FIRST_P_MIN in p_mins else 0
    j = radii.index(FIRST_RADIUS) if FIRST_RADIUS in radii else 0
    while True:
        best = max([(i, j), (i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)], key=log_evidence)
        if best == (i, j):
            return found
        i, j = best


def smooth(steps: Steps, p_min: float, radius: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Find the posterior of every step, given its whole stretch (Eqs. 21 and 22).

    It returns three things: the mean and the two quartiles of q and of a / a_max, with the shape
    (step, 2, 3); the average of the posteriors, as (q, a); and the log evidence.
    """
    summaries = np.empty((len(steps), 2, 3))
    job = partial(_smooth_stretches, steps, p_min, radius, summaries)
    sums, log_evidences = zip(
        *map_threads(job, _share_out(steps.stretches), "filtering"), strict=True
    )
    average = kernel.on_grid(np.sum(sums, axis=0)) / len(steps)
    return summaries, average, sum(log_evidences) + len(steps) * steps.log_unit


def _share_out(stretches: list[range]) -> list[list[range]]:
    """Deal stretches out to jobs. The result must not depend on the number of threads."""
    lengths = [len(stretch) for stretch in stretches]
    worthwhile = 1 + sum(lengths) // STEPS_PER_JOB
    fit_in_memory = BLOCKS_IN_MEMORY * BLOCK // min(max(lengths), BLOCK)
    most = min(worthwhile, fit_in_memory, len(stretches), MAX_JOBS)
    jobs = 2 ** int(math.log2(most))  # a power of two divides among most machines' cores
    return [stretches[job::jobs] for job in range(jobs)]


def _log_evidence(steps: Steps, p_min: float, radius: int, stretches: list[range]) -> float:
    f = kernel.Filter.of(steps.dims, p_min, radius)
    prior = kernel.padded()
    total = 0.0
    for stretch in stretches:
        prior[:] = 1
        waits = steps.waits_after[stretch]
        total += kernel.forward(f, steps.products[stretch], waits, prior, kernel.NO_STORE)
    return total + sum(map(len, stretches)) * steps.log_unit


def _smooth_stretches(
    steps: Steps, p_min: float, radius: int, summaries: np.ndarray, stretches: list[range]
) -> tuple[np.ndarray, float]:
    """Fill in the summaries of some stretches. Return their summed posterior and log evidence."""
    f = kernel.Filter.of(steps.dims, p_min, radius)
    store = kernel.Store.of(min(BLOCK, max(map(len, stretches))))
    forward_prior = kernel.padded()
    backward_prior = kernel.padded()
    block_sum = kernel.padded(kernel.SIZE + kernel.NODES)
    total = np.zeros(block_sum.shape)  # single precision would not hold a sum over many tracks
    log_evidence = 0.0

    def forward(block: slice, store: kernel.Store) -> float:
        waits = steps.waits_after[block]
        return kernel.forward(f, steps.products[block], waits, forward_prior, store)

    for stretch in stretches:
        blocks = [slice(start, min(start + BLOCK, stretch.stop)) for start in stretch[::BLOCK]]
        forward_prior[:] = 1
        backward_prior[:] = 1
        checkpoints = []  # the forward prior at the start of every block but the last
        for block in blocks[:-1]:
            checkpoints.append(forward_prior.copy())
            forward(block, kernel.NO_STORE)
        for block in reversed(blocks):
            log_evidence += forward(block, store)
            products = steps.products[block]
            waits = steps.waits[block]
            kernel.backward(f, products, waits, backward_prior, store, block_sum, summaries[block])
            total += block_sum
            block_sum[:] = 0
            if checkpoints:
                forward_prior[:] = checkpoints.pop()
    return total, log_evidence
