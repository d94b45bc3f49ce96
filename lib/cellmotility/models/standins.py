"""Simulated stand-ins for a clone with no network: each experiment's design, none of its data."""

import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from cellmotility.models import electrotaxis as model
from cellmotility.models.processes import autoregressive_walk
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import registry

# These numbers follow the two papers' designs of experiment.
CORNEAL_CELLS = 27
T_CELL_FRAME_INTERVAL = "3 min"
SHORTEST_SPAN = 6  # frames
LONGEST_SPAN = 175

# These are fitted to nothing. They only give each notebook something to find.
CORNEAL_TRUTH = model.Parameters(v=1.0, delta_w=0.05, D=0.05, gamma4=1.0)
T_CELLS = 150
SWITCH_CHANCE = 0.05  # per frame, that a cell chooses again between travel and rest
TRAVEL_PERSISTENCE = 0.7
REST_PERSISTENCE = -0.3
TRAVEL_ACTIVITY = 1.5
REST_ACTIVITY = 0.5
LOG_ACTIVITY_SD = 0.3  # between cells
SLAB_DEPTH = 30  # µm
STUDY_CELLS = 100
STUDY_STUCK = 10
STUDY_FRAMES = 30
STUDY_WIDTH = 600  # µm, as are the next four
STUDY_STEP = 2
STUDY_TAXIS = 1
STUDY_DRIFT = 0.3
STUDY_NOISE = 0.2


def stand_in(name: str) -> Tracks:
    """Simulate tracks to take the place of the data set `name`. They are always the same."""
    seed = zlib.crc32(name.encode())
    if name.startswith("t_cells/"):
        tracks = _t_cells(seed)
    elif name.startswith("corneal/"):
        field = model.Field() if "Ctrl" in name else model.PAPER_FIELD
        tracks = model.simulate(
            CORNEAL_TRUTH, model.Protocol(field), CORNEAL_CELLS, seed=seed, convention="computed"
        ).tracks
    elif name.startswith("hl60_study/"):
        tracks = _study_movie(name, seed)
    else:
        raise ValueError(f"There is no stand-in for {name}.")
    return replace(tracks, name=f"SIMULATED STAND-IN for {registry()[name]['title']}")


def _study_movie(name: str, seed: int) -> Tracks:
    """Simulate walkers that follow a field, beside stuck cells, on a stage that drifts."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, STUDY_STEP, (STUDY_CELLS, STUDY_FRAMES, 2))
    if "3Vcm" in name:
        steps[..., 0] += STUDY_TAXIS / 2 if "knockdown" in name else STUDY_TAXIS
    steps[:STUDY_STUCK] = 0
    steps += rng.normal(0, STUDY_DRIFT, 2)
    starts = rng.uniform(0, STUDY_WIDTH, (STUDY_CELLS, 1, 2))
    paths = starts + steps.cumsum(axis=1) + rng.normal(0, STUDY_NOISE, steps.shape)
    return Tracks.from_array(paths, registry()[name]["frame_interval"], simulated=True)


def _t_cells(seed: int) -> Tracks:
    """Simulate cells that switch between rest and travel, inside a slab."""
    rng = np.random.default_rng(seed)
    spans = np.geomspace(SHORTEST_SPAN, LONGEST_SPAN, T_CELLS).round().astype(int)
    tables = []
    for track, span in enumerate(spans):
        episode = np.cumsum(rng.random(span) < SWITCH_CHANCE)
        choices = rng.random(span + 1)  # one for each episode that there could be
        share_travelling = rng.random()
        travels = choices[episode] < share_travelling
        persistence = np.where(travels, TRAVEL_PERSISTENCE, REST_PERSISTENCE)
        own_activity = rng.lognormal(0, LOG_ACTIVITY_SD)
        activity = own_activity * np.where(travels, TRAVEL_ACTIVITY, REST_ACTIVITY)
        walk = autoregressive_walk(persistence, activity, seed=int(rng.integers(2**32)))
        table = walk.to_frame().assign(track=track)

        # Folding z back and forth reflects the cell at both faces of the slab.
        period = 2 * SLAB_DEPTH
        unfolded = table.z + period * rng.random()
        tables.append(table.assign(z=abs(unfolded % period - SLAB_DEPTH)))
    return Tracks.from_frame(pd.concat(tables), T_CELL_FRAME_INTERVAL, simulated=True)
