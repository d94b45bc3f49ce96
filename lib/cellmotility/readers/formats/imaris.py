"""Imaris's statistic Position, whose column `Time` is the frame number from 1.

The seconds are in another statistic, also called Time: a file beside it, or another sheet.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cellmotility.readers.cells import key
from cellmotility.readers.clock import Stated, interval_between
from cellmotility.readers.columns import Format, axis_names, candidates, name_and_unit
from cellmotility.readers.errors import located
from cellmotility.readers.sheets import Sheet, is_workbook, sheets
from cellmotility.readers.tables import Header, headers

NAME = "Imaris"
FORMAT = Format(
    name=NAME,
    signs=[
        ["Position X", "Collection"],
        ["Position X", "Category", "Unit"],
        ["Unit", "Category", "TrackID"],
        ["Category", "Collection"],
    ],
    columns={
        "track": ["TrackID", "Parent"],
        "frame": ["Time Index", "Time", "TimePointID"],
        "time": ["Time", "Birth"],
        "unit": ["Unit"],
        **axis_names("Position {X}", "Position {X} Reference Frame", "Cell Position {X}"),
    },
    advice="In Imaris, track the objects, then export the statistic Position.",
    first_frame=1,
)
TRIMMED = replace(
    FORMAT, signs=[["Position X", "Time", "TrackID"], ["Position X", "Time", "Parent"]]
)
"""The same with columns deleted. TrackMate's header could match it, so it is tried later."""


def time_file(position_file: Path) -> Path | None:
    """Where Imaris puts the statistic Time, given the file of Position."""
    before, found, after = position_file.name.rpartition("Position")
    return position_file.with_name(f"{before}Time{after}") if found else None


def interval_beside(file: Path, others: Collection[Path]) -> Stated | None:
    """The interval from the statistic Time, if it is in the workbook or among the `others`."""
    if is_workbook(file):
        first_sheet = next(sheets(file, prefer=["time"]))
        return (
            _interval([first_sheet], "the sheet Time") if key(first_sheet.name) == "time" else None
        )
    times = time_file(file)
    if times is None or times not in others:
        return None
    with located(times.name):
        return _interval(sheets(times), times.name)


def _interval(possible: Iterable[Sheet], where: str) -> Stated | None:
    for sheet in possible:
        for header in headers(sheet):
            # The time comes first, and then the frame, which has the same name.
            columns = candidates(header.cells, ["Value", "Time", "Time Index"])
            if len(columns) > 1:
                stated = _read_interval(header, columns[0], columns[1])
                why = f"from {where}" if stated.minutes else f"in {where}, {stated.why}"
                return Stated(stated.minutes, why)
    return None


def _read_interval(header: Header, time: int, frame: int) -> Stated:
    table = header.read()
    unit = name_and_unit(header.cells[time])[1]
    for position in candidates(header.cells, ["Unit"]):
        unit = unit or " or ".join(table[position].dropna().astype(str).unique())
    stamps = pd.DataFrame(
        {"frame": header.numbers(table[frame]), "time": header.numbers(table[time])}
    )
    stamps = stamps[np.isfinite(stamps).all(axis=1)].drop_duplicates("frame")
    if len(stamps) < 2:
        return Stated(None, "fewer than two frames have a time")
    one_track = np.zeros(len(stamps), int)
    return interval_between(one_track, stamps["frame"].to_numpy(), stamps["time"].to_numpy(), unit)
