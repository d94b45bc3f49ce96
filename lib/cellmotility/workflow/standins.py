"""Simulated stand-ins for a clone with no network: each experiment's design, none of its data."""

import zlib
from dataclasses import replace

from cellmotility.models.electrotaxis import PAPER_FIELD, Field, Parameters, Protocol, simulate
from cellmotility.models.electrotaxis.recordings import Recording
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import registry
from cellmotility.workflow.experiment import Experiment

CORNEAL_TRUTH = Parameters(
    v=1.0, delta_w=0.05, D=0.05, gamma4=1.0
)  # round numbers, fitted to nothing


def stand_in(name: str) -> Tracks:
    """Seeded tracks in place of the data set `name`."""
    if name.startswith("t_cells/"):
        from cellmotility.workflow.progenitors import stand_in

        return stand_in(name)
    if not name.startswith("corneal/"):
        raise ValueError(f"There is no stand-in for {name}.")
    protocol = Protocol(Field() if "Ctrl" in name else PAPER_FIELD)
    seed = zlib.crc32(name.encode())
    tracks = simulate(CORNEAL_TRUTH, protocol, 27, seed=seed, convention="computed").tracks
    return replace(tracks, name=f"SIMULATED STAND-IN for {registry()[name]['title']}")


def simulated_experiment() -> Experiment:
    """Cells with a polarity bias alone: a control, and two doses of an oblique field."""
    truth, recordings = Parameters(v=2, delta_w=0.5, D=0.08, gamma4=1), []
    for seed, dose in enumerate([0, 0.5, 1]):
        field = Field.of({20: (0.6 * dose, 0.8 * dose)} if dose else {})
        tracks = simulate(truth, Protocol(field, 40, 2, settled=True), 60, seed=seed).tracks
        name = f"simulated cells at {200 * dose:g} mV/mm"
        recordings.append(Recording(name, replace(tracks, name=name), field))
    return Experiment(tuple(recordings), True, 1, Protocol(PAPER_FIELD, settled=True))
