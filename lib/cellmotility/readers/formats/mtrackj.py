"""MTrackJ's table of points, and its own data file, `.mdf`.

The table's `PID` orders a track's points, but skips the numbers of deleted ones: it is no frame.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from cellmotility.readers.cells import finite_number, frame_number
from cellmotility.readers.clock import Stated
from cellmotility.readers.columns import AXES, Format, axis_names
from cellmotility.readers.errors import located
from cellmotility.readers.points import Points
from cellmotility.readers.text import read_text

FORMAT = Format(
    name="MTrackJ",
    signs=[["TID", "PID"], ["TID", "Points"]],
    columns={"track": ["TID"], "time": ["t"], "order": ["PID"], **axis_names("{x}")},
    advice="In MTrackJ, press Measure and save the Points table.",
    bracketed=("time", *AXES),
)


def read_data_file(path: Path) -> Points:
    """Read the lines `Point id x y z t channel`, under `Track id colour visible` and `Cluster id`.

    x and y are in pixels, z is the slice and t is the frame.
    """
    lines = [line.split() for line in read_text(path).splitlines()]
    kinds = [words[0] for words in lines if words]
    if "End" not in kinds:
        raise ValueError("The file is truncated: it lacks MTrackJ's last line.")
    has_clusters = kinds.count("Cluster") > 1
    cluster = "1"
    track_name = "1"
    hidden = set()
    names = []
    rows = []
    for number, words in enumerate(lines, 1):
        match words:
            case ["Cluster", id, *_]:
                cluster = id
            case ["Track", id, *properties]:
                track_name = f"{cluster}:{id}" if has_clusters else id
                if "false" in map(str.lower, properties):
                    hidden.add(track_name)
            case ["Point", *cells] if track_name not in hidden:
                with located(f"Line {number}"):
                    rows.append(_point(cells))
                names.append(track_name)
    if not rows:
        raise ValueError("The file holds no visible tracks. In MTrackJ, show some and save again.")

    notes = ["format: MTrackJ data"]
    if hidden:
        notes.append(f"left out {len(hidden):,} tracks that are hidden in MTrackJ")
    track, ids = pd.factorize(np.array(names, object))
    x, y, z, frames = np.array(rows).T
    return Points(
        format="MTrackJ data",
        track=track,
        ids=ids,
        frames=frames.astype(np.int64),
        axes=[x, y, z],
        units=["pixel", "pixel", "slice"],
        interval=Stated(None, "the file has frame numbers only"),
        notes=notes,
        z_in_slices=True,
    )


def _point(cells: list[str]) -> list[float]:
    if len(cells) < len(["id", *AXES, "t"]):
        raise ValueError("A point needs its ID, x, y, z and t.")
    position = [finite_number(axis, cell) for axis, cell in zip(AXES, cells[1:], strict=False)]
    return [*position, frame_number("t", cells[4])]
