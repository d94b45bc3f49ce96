"""`Format`, which says what a tracker calls its columns, and how a header is matched with one."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from cellmotility.readers.cells import key
from cellmotility.readers.points import Points
from cellmotility.readers.tables import Header
from cellmotility.tracks.units import length_scale, time_scale

Columns = Mapping[str, str | int | None]
"""The user's own column for some of the `ROLES`: its name, its number from 1, or None for none."""

Cells = Mapping[str, pd.Series]
"""The column of each role, in the rows that are points."""

AXES = ("x", "y", "z")
CLOCKS = ("frame", "time", "order")
"""The roles that can put points in order of time, best first."""

ROLES = ("track", "frame", "time", *AXES, "movie")
IMAGE_UNITS = ("px", "pixel", "pixels", "slice", "slices", "plane", "planes")
NAME_THE_COLUMNS = (
    'Give the names or numbers of its columns, as in columns={"track": "Cell", "frame": "Slice", '
    '"x": 3, "y": 4}.'
)


@dataclass(frozen=True)
class Format:
    """One tracker's table.

    Attributes
    ----------
    name : str
        What `Tracks.format` will say.
    signs : sequence of sequences of str
        A table is of this format if it has all the columns of any one sign.
    columns : mapping
        Each role's names, best first. A name that ends in * stands for all that start so.
        Beyond `ROLES` and the roles that `finish` uses, there are `unit`, which holds the unit of
        length; `order`, which sorts points but is no frame; `visible`, which is 0 for a hidden
        track; and `dummy`, which marks a point that the tracker made up.
    advice : str or callable
        What to do if a column is lacking, or a function that finds it from the header's cells.
    bracketed : sequence of str
        The roles whose unit the tracker writes into the column's own name.
    first_frame : int
        The number that the tracker gives to a movie's first frame.
    finish : callable, optional
        Adds what is particular to the tracker, such as its lineages, to the points.
    """

    name: str
    signs: Sequence[Sequence[str]]
    columns: Mapping[str, Sequence[str]]
    advice: str | Callable[[list[str]], str] = NAME_THE_COLUMNS
    bracketed: Sequence[str] = ("time",)
    first_frame: int = 0
    finish: Callable[[Header, Cells, Points], None] | None = None

    def matches(self, cells: list[str]) -> bool:
        """Whether a header has one of the signs."""
        keys = {key(name_and_unit(cell)[0]) for cell in cells}
        return any(all(key(name) in keys for name in sign) for sign in self.signs)

    def advise(self, cells: list[str]) -> str:
        """What to do about a header that lacks a column."""
        return self.advice if isinstance(self.advice, str) else self.advice(cells)

    def best_columns(self, cells: list[str], role: str) -> list[int]:
        """The columns for a role that look most like the tracker's own: one, unless ambiguous."""
        names = self.columns[role]
        # In a header that is spelt as it was exported, another spelling is somebody's addition.
        as_exported = any(name in cells for name in self.columns.get("track", ())[:1])
        ranks: dict[int, tuple[int, int, bool]] = {}
        for preference, wanted in enumerate(names):
            for position in candidates(cells, [wanted]):
                name, unit = name_and_unit(cells[position])
                if role == "frame" and time_scale(unit):
                    continue
                misspelt = as_exported and name not in names
                oddness = self._oddness(cells[position], role)
                ranks.setdefault(position, (preference, oddness, misspelt))
        return [position for position, rank in ranks.items() if rank == min(ranks.values())]

    def _oddness(self, cell: str, role: str) -> int:
        """How unlike the tracker's own the unit in a column's name is, from 0 to 2."""
        unit = name_and_unit(cell)[1]
        is_physical = length_scale(unit) if role in AXES else time_scale(unit)
        if role in self.bracketed:
            return sum([f"[{unit}]" not in cell, not is_physical])
        if not unit:
            return 0
        if self.advice == NAME_THE_COLUMNS and is_physical:
            return 0  # in a table of no known tracker, nobody can choose between x and x_um
        return 1 if is_physical else 2


def axis_names(*patterns: str) -> dict[str, list[str]]:
    """Each axis's names. In a pattern, {x} is its letter and {X} its capital.

    Examples
    --------
    >>> axis_names("Position {X}")["y"]
    ['Position Y']
    """
    return {axis: [pattern.format(x=axis, X=axis.upper()) for pattern in patterns] for axis in AXES}


@lru_cache(maxsize=4096)
def name_and_unit(cell: str) -> tuple[str, str]:
    """Part a column's name from its unit.

    Examples
    --------
    >>> name_and_unit("x [µm]"), name_and_unit("time_s"), name_and_unit("track_id")
    (('x', 'µm'), ('time', 's'), ('track_id', ''))
    """
    if match := re.fullmatch(r"(.+?)[\[(]([^\[(]*)[\])]", cell):
        return match[1].strip(), match[2].strip()
    if match := re.fullmatch(r"(.+?)(?: in |[ _/,.]+)([^ _/,.]+)\.?", cell):
        name, unit = match.groups()
        if length_scale(unit) or time_scale(unit) or key(unit) in IMAGE_UNITS:
            return name, unit
    return cell, ""


def candidates(cells: list[str], names: Sequence[str]) -> list[int]:
    """The columns that have one of the `names`, whatever their unit, best name first."""
    keys = [key(name_and_unit(cell)[0]) for cell in cells]
    found = []
    for name in names:
        wanted = key(name)
        for position, each in enumerate(keys):
            if each == wanted or (name.endswith("*") and each.startswith(wanted)):
                found.append(position)
    return found


def column_number(name: str | int | None) -> int | None:
    """The number from 1 that a user gave for a column, even as text, or None for a name."""
    text = str(name).strip()
    return int(text) if text.isdecimal() else None


def named(cells: list[str], name: str | int) -> list[int]:
    """The columns that a user's name or number most nearly means."""
    exact = [position for position, cell in enumerate(cells) if cell == name]
    if exact:
        return exact
    number = column_number(name)
    if number is not None:
        return [number - 1] if 1 <= number <= len(cells) else []
    alike = [position for position, cell in enumerate(cells) if key(cell) == key(str(name))]
    return alike or candidates(cells, [str(name)])
