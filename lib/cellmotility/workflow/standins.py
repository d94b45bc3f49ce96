"""Simulated stand-ins for a clone with no network: each experiment's design, none of its data."""

from cellmotility.tracks.core import Tracks


def stand_in(name: str) -> Tracks:
    """Seeded tracks in place of the data set `name`."""
    raise ValueError(f"There is no stand-in for {name}.")
