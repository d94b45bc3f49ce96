"""The whole-track fit. The comparison with `particles` builds an environment of its own, by uv."""

import json
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, cores, peak_memory, seconds

from cellmotility.models.electrotaxis import Field, Protocol, compare_models
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.recordings import design
from cellmotility.models.electrotaxis.whole_track import log_likelihoods, simulate_population
from whole_track_experiments import CORNEAL_LIKE, PARTS

IDENTICAL = CORNEAL_LIKE._replace(speed_spread=0, noise_spread=0, bursts=0)
CELLS = 109  # as in the corneal experiment
PEER_TRACKS = 5  # the peer filters these, and its time is scaled up to all


def against_particles():
    protocol = Protocol(frames=60, settled=True)
    tracks = simulate_population(IDENTICAL, protocol, CELLS)
    ours = partial(log_likelihoods, Recording("simulated", tracks, Field()), IDENTICAL)
    with cores(1):
        our_time = seconds(ours)

    few = tracks.positions.reshape(CELLS, -1, 2)[:PEER_TRACKS]
    given = json.dumps([IDENTICAL._asdict(), protocol.frame_interval, few.tolist()])
    command = ["uv", "run", "-q", "--no-project", "--isolated", "-p", "3.11", "--with=particles"]
    command += [Path(__file__).with_name("particles_peer.py")]
    run = subprocess.run(command, input=given, text=True, check=True, stdout=subprocess.PIPE)
    peer = json.loads(run.stdout)
    gap = np.mean(ours()[:PEER_TRACKS] - peer["log_likelihoods"])
    return Row(
        f"one likelihood of {CELLS} identical cells",
        our_time,
        f"`particles`, with {peer['particles']:.0f} for an sd of 1; we differ by {gap:.1f} a track",
        CELLS * peer["seconds"] / our_time,
        "300",
    )


def cost(part):
    """Seconds and bytes for all 16 models."""
    experiment, _ = PARTS[part]
    study = design(experiment.film(np.random.default_rng(0))).study
    memory = peak_memory(partial(compare_models, study))
    start = time.perf_counter()
    compare_models(study)
    return time.perf_counter() - start, memory


def rows():
    yield against_particles()
    small_time, small_memory = cost("corneal-like")
    large_time, large_memory = cost("ten times")
    work = f"all 16 models, {10 * CELLS} cells"
    yield Row(work, large_time, "our time for a tenth", large_time / small_time, "at most 12")
    yield Row(work, large_time, "our memory for a tenth", large_memory / small_memory, "at most 12")
