"""The section [select] of a TOML file, whose keys are the filters of `Tracks.select`."""

from dataclasses import fields

from cellmotility.measures.preparation import Preparation
from cellmotility.reports.choices import nothing_left
from cellmotility.reports.toml_tables import Table
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.filters import Filters

KEYS = [each.name for each in fields(Filters) if each.name != "ids"]
"""IDs belong to one file, and the section applies to all."""


def filters_in(top: Table) -> Preparation:
    """The filters that a file asks for. A mistake is named with its line."""
    section = top.section("select", top.values.get("select", {}))
    section.allow(*KEYS)
    for key, value in section.values.items():
        with section.at(key):
            Preparation({key: value})
    return Preparation(section.values)


def filtered(tracks: Tracks, filters: Preparation) -> Tracks:
    """The tracks that the filters leave, which must have a step among them."""
    chosen = filters.apply(tracks)
    if chosen.removed and not chosen.spans.any():
        raise nothing_left(tracks.name, [chosen])
    return chosen
