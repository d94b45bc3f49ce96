"""A million simulated rows in each layout, beside a bare `pandas.read_csv` of the same file."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, in_turns

import cellmotility as cm


def walks(rows, length=100):
    """Random walks, frame by frame, which is the order that most trackers write."""
    count = rows // length
    steps = np.random.default_rng(0).normal(size=(length, count, 3))
    x, y, z = (500 + steps.cumsum(axis=0)).round(3).reshape(-1, 3).T
    track, frame = np.tile(np.arange(count), length), np.repeat(np.arange(length), count)
    return pd.DataFrame({"track": track, "frame": frame, "x": x, "y": y, "z": z})


def layouts(table):
    yield "plain, by track", table.sort_values(["track", "frame"])
    yield "plain, by frame", table
    yield "plain, shuffled", table.sample(frac=1, random_state=0)
    stamps = table.assign(frame=table.frame * 20.0)
    yield "time stamps", stamps.rename(columns={"frame": "t [s]"})
    imaris = {f"Position {axis.upper()}": table[axis] for axis in "xyz"}
    imaris |= {"Unit": "µm", "Category": "Spot", "Collection": "Position", "Time": table.frame + 1}
    yield "Imaris", pd.DataFrame(imaris | {"TrackID": table.track + 10**9, "ID": table.index})
    dish, track = np.divmod(table.track, table.track.max() // 20 + 1)
    pooled = table.assign(track=track, dish=dish).sort_values(["dish", "frame"])
    yield "20 movies under one column", pooled


def rows():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "tracks.csv"
        for name, table in layouts(walks(10**6)):
            table.to_csv(file, index=False)
            for count, where in [(1, "one core"), (2, "two cores")]:
                with pd.option_context("mode.max_threads", count):  # pandas 3.1 parses in threads
                    ours, bare = in_turns(
                        lambda: cm.read_tracks(file, "20 s", 1), lambda: pd.read_csv(file)
                    )
                work = f"read a million rows ({name}), {where}"
                yield Row(work, ours, "our time over pandas.read_csv's", ours / bare, "at most 2.5")
