"""Simulated stand-ins for a clone with no network: each experiment's design, none of its data."""

import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from cellmotility.models import electrotaxis as model
from cellmotility.models.processes import autoregressive_walk
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import registry


def stand_in(name: str) -> Tracks:
    """Seeded tracks in place of the data set `name`."""
    seed = zlib.crc32(name.encode())
    if name.startswith("t_cells/"):
        tracks = _t_cells(seed)
    elif name.startswith("corneal/"):
        truth = model.Parameters(v=1.0, delta_w=0.05, D=0.05, gamma4=1.0)  # fitted to nothing
        protocol = model.Protocol(model.Field() if "Ctrl" in name else model.PAPER_FIELD)
        tracks = model.simulate(truth, protocol, 27, seed=seed, convention="computed").tracks
    else:
        raise ValueError(f"There is no stand-in for {name}.")
    return replace(tracks, name=f"SIMULATED STAND-IN for {registry()[name]['title']}")


def _t_cells(seed: int) -> Tracks:
    """Cells that switch between rest and travel in a slab, in the paper's design of experiment.

    Frames are 3 min apart and tracks last 18 to 525 min. The other numbers are fitted to nothing.
    """
    rng = np.random.default_rng(seed)
    tables = []
    for track, span in enumerate(np.geomspace(6, 175, 150).round().astype(int)):
        switches = np.cumsum(rng.random(span) < 0.05)
        travels = rng.random(span + 1)[switches] < rng.random()
        activity = rng.lognormal(0, 0.3) * np.where(travels, 1.5, 0.5)
        walk = autoregressive_walk(
            np.where(travels, 0.7, -0.3), activity, seed=int(rng.integers(2**32))
        )
        table = walk.to_frame().assign(track=track)
        tables.append(table.assign(z=abs((table.z + 60 * rng.random()) % 60 - 30)))
    return Tracks.from_frame(pd.concat(tables), "3 min", simulated=True)
