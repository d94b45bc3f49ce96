"""What the notebooks under `your_data/` work through when they are given no file."""

from cellmotility.models.standins import stand_in
from cellmotility.reports.samples import Sample
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import DataUnavailableError, load_dataset


def example_tracks(name: str) -> Tracks:
    """Return a measured data set or, where it cannot be had, simulated tracks that say so."""
    try:
        return load_dataset(name)
    except DataUnavailableError:
        return stand_in(name)


def example_samples() -> list[Sample]:
    """Return the corneal cells, in two dishes without a field and two with one."""
    return [
        Sample(f"{stem}-{dish}.csv", condition, dish, example_tracks(f"corneal/{stem}-{dish}"))
        for stem, condition in [("Ctrl", "no field"), ("200mV", "200 mV/mm")]
        for dish in "12"
    ]
