"""Every analysis on ragged tracks with gaps: how it grows, and what its first call costs."""

import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cores, duration, launch, peak_memory, seconds

import cellmotility as cm

COLUMNS = [
    "function",
    "200 × 100",
    "× 10 tracks: time, memory",
    "× 10 frames: time, memory",
    "first call",
    "if it must compile",
]
LAGS = [1, 2, 5, 10, 20]
FIRST_CALL = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))()"


def ragged(count, frames):
    """Simulated cells that stop and go, seen for half to 1.5 times `frames`, with 2% missed."""
    rng = np.random.default_rng(7)
    going = np.sin(rng.normal(0, 0.3, (count, 2 * frames, 1)).cumsum(axis=1)) > -0.3
    steps = rng.standard_t(5, (count, 2 * frames, 3)) * rng.lognormal(0, 0.3, (count, 1, 1))
    for t in range(1, 2 * frames):
        steps[:, t] += going[:, t] * (0.6 * steps[:, t - 1] + steps[:, t])
    start = rng.uniform(0, 1000, (count, 1, 3))
    table = cm.Tracks.from_array(start + steps.cumsum(axis=1), 1).to_frame()
    ends = rng.uniform(0.5, 1.5, count)[table.track] * frames
    return cm.Tracks.from_frame(table[(table.frame < ends) & (rng.random(len(table)) > 0.02)], 1)


def calls(count, frames, folder):
    """What takes another function's result is timed without that function."""
    tracks, model, file = ragged(count, frames), cm.electrotaxis, folder / f"{count}_{frames}.csv"
    tracks.to_csv(file)
    runs, cell = cm.coarse_grain(tracks, 7), model.Parameters(1.5, 0.3, 0.06, gamma4=0.8)
    protocol = model.Protocol(model.Field.of({20: (1, 0)}), frames, 2)
    means = pd.DataFrame(np.random.default_rng(0).normal(size=(count // 20, frames // 10)))
    means = means.assign(condition=means.index % 2, replicate=means.index)
    windows = [model.Window(0, 10), model.Window(10, frames)]
    resampled = {"bootstraps": 100}
    return [
        partial(cm.read_tracks, file),
        partial(cm.tamsd, tracks, 25),
        partial(cm.curve_collapse, tracks, LAGS),
        partial(cm.displacement_laws, tracks, LAGS, **resampled),
        partial(cm.non_gaussianity, tracks, 25, **resampled),
        partial(cm.fickian_crossover, cm.tamsd(tracks, frames // 4), **resampled),
        partial(cm.gaussian_crossover, cm.non_gaussianity(tracks, frames // 4, **resampled)),
        partial(cm.is_slower_in_z, tracks, 0, 25),
        partial(cm.is_levy_walk, tracks),
        partial(cm.coarse_grain, tracks, 7),
        partial(cm.split_by_turn, tracks, 7),
        partial(cm.compare_tails, runs.length, runs.owner),
        partial(cm.run_and_tumble, tracks, 7),
        partial(cm.choose_radius, tracks, 25),
        partial(cm.predict_run_and_tumble, tracks, 7, 25, LAGS),
        partial(cm.check_ingredients, tracks, 7, 25),
        partial(cm.superstatistics, tracks),
        partial(cm.check_filter_settings, tracks, 1e-7, 2, 20),
        partial(cm.check_quality, tracks),
        partial(cm.track_metrics, tracks),
        partial(cm.common_motion, tracks),
        partial(cm.remove_drift, tracks),
        partial(cm.persistent_walk, tracks, 25),
        partial(cm.compare_conditions, means),
        partial(model.simulate, cell, protocol, count),
        partial(model.summarise, model.simulate(cell, protocol, count).tracks, windows),
    ]


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sizes = [calls(*size, folder) for size in [(200, 100), (2000, 100), (200, 1000)]]
        command = [sys.executable, "-c", FIRST_CALL, folder / "call"]
        (folder / "call").write_bytes(pickle.dumps(sizes[0][-2]))
        launch(*command, compiled=folder / "unused")  # Python's own bytecode is not counted
        for small, *large in zip(*sizes, strict=True):
            name = small.func.__name__
            with cores(1):
                time, memory = seconds(small, 0.2), peak_memory(small)
                growth = [
                    f"{seconds(call, 0.2) / time:.1f}, {peak_memory(call) / memory:.1f}"
                    for call in large
                ]
            (folder / "call").write_bytes(pickle.dumps(small))
            ever, later = (launch(*command, compiled=folder / name)[0] for _ in range(2))
            yield f"`{name}`", duration(time), *growth, duration(later), duration(ever)
