"""What the notebooks under `your_data/` work through when they are given no file."""

from pathlib import PurePosixPath

from cellmotility.reports.samples import Sample
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import DataUnavailableError, is_at_hand, load_dataset, registry

STUDY = "hl60_study/"
STUDY_FACTOR = "line"


def example_tracks(name: str) -> Tracks:
    """Return a measured data set or, where it cannot be had, simulated tracks that say so."""
    try:
        return load_dataset(name)
    except DataUnavailableError:
        return _stand_in(name)


def example_samples() -> list[Sample]:
    """Return the HL-60 study. Without that optional download, the tracks are simulated."""
    names = [name for name in registry() if name.startswith(STUDY)]
    load = load_dataset if all(map(is_at_hand, names)) else _stand_in
    samples = []
    for name in names:
        file = PurePosixPath(name).name
        day, line, field = file.split("_")
        cells = {
            "file": f"{file}.csv",
            "condition": field.replace("Vcm", " V/cm"),
            "replicate": f"{day[:4]}-{day[4:6]}-{day[6:]}",
            STUDY_FACTOR: line.replace("knockdown", "knock-down"),
        }
        unit = cells["file"], cells["condition"], cells["replicate"]
        samples.append(Sample(*unit, load(name), cells=cells))
    return samples


def _stand_in(name: str) -> Tracks:
    from cellmotility.models.standins import stand_in  # It brings all of electrotaxis with it.

    return stand_in(name)
