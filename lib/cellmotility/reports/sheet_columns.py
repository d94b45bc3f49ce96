"""What the columns of a sample sheet mean. One that may be a calibration is never passed over."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import pandas as pd

from cellmotility.measures.cues import Cue
from cellmotility.readers.cells import key
from cellmotility.readers.columns import name_and_unit
from cellmotility.tracks.csv_text import is_number
from cellmotility.tracks.units import length_scale, time_scale

REQUIRED = ("file", "condition", "replicate")
OPTIONS = ("frame_interval", "pixel_size", "frame_step", "sheet")
"""The arguments of `read_tracks` that a column may give."""
CUES = ("direction", "towards")

LIKENESS = 0.7
"""A name that is this similar to an option's is taken for a misspelling of it."""

_CALIBRATION = re.compile(
    r"pixel|^pix|px|voxel|calib|scale|resolution|spacing|interval|fps|timelapse|timestep|zstep"
    r"|zsize|perframe|frame(rate|time|duration|length)|framesper|(sec|min|^m?s)frame$"
    r"|^(d[txyz]|deltat|units?|microns?|um|μm)$"
)
_OPTICS = re.compile(r"magnif|^mag$|objective|zoom|binning")
_REMARK = re.compile(r"note|comment|remark")


def option_of(column: str) -> str | None:
    """The option that a column gives, with or without a unit that suits it."""
    name, unit = name_and_unit(column)
    option = next((option for option in OPTIONS if key(option) == key(name)), None)
    suits = {"frame_interval": bool(time_scale(unit)), "pixel_size": length_scale(unit) == 1}
    if option and (not unit or suits.get(option)):
        return option
    return None


def unknown_columns(table: pd.DataFrame) -> list[str]:
    """The names of the columns that are not used. One that looks like a calibration is an error."""
    unknown = [name for name in table if name and name not in REQUIRED and not option_of(name)]
    unknown = [name for name in unknown if key(name) not in CUES]
    has_pixel_size = "pixel_size" in map(option_of, table)
    for position, name in enumerate(table):
        if name not in unknown or _REMARK.match(key(name)):
            continue
        is_misspelt = get_close_matches(key(name), map(key, OPTIONS), cutoff=LIKENESS)
        optics_differ = _OPTICS.search(key(name)) and table.iloc[:, position].nunique() > 1
        if is_misspelt or _CALIBRATION.search(key(name)) or (optics_differ and not has_pixel_size):
            raise ValueError(
                f"The column {name!r} looks like a calibration, but it would not be used. The "
                "columns that are used are pixel_size, in µm, frame_interval, frame_step and "
                f"sheet. If it is only a remark, call it {f'note {name}'!r}."
            )
    return unknown


def options_in(row: pd.Series) -> dict[str, str]:
    """The arguments of `read_tracks` that a row gives."""
    options = {}
    for column, cell in row.items():
        option = option_of(column)
        if not option or cell in ("", "NA"):  # R writes an empty cell as NA
            continue
        if option in options:
            raise ValueError(f"Two columns give the {option}. Leave one of them empty.")
        if option != "sheet":
            cell = _with_decimal_point(cell)
        if option == "frame_interval" and is_number(cell):
            cell += _unit_in_english(name_and_unit(column)[1])
        options[option] = cell
    return options


def same_column(name: str, other: str) -> bool:
    """Whether two names are one, apart from their case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) == re.sub(r"[\W_]", "", other.casefold())


def cue_in(row: pd.Series) -> Cue | None:
    """The cue that a row gives, if it gives one."""
    cells = {key(column): cell for column, cell in row.items() if cell not in ("", "NA")}
    direction = cells.get("direction")
    return cue_from(direction and _with_decimal_point(direction), cells.get("towards"))


def cue_from(direction: float | str | None, towards: Sequence[float] | str | None) -> Cue | None:
    """The cue that has a `direction` in degrees, or that lies at the point `towards`."""
    if direction is not None and towards is not None:
        raise ValueError("A cue has a direction or lies towards a point. Give one of the two.")
    try:
        if towards is not None:
            x, y = (
                re.split(r"[,; ]+", towards.strip("() ")) if isinstance(towards, str) else towards
            )
            return Cue(point=(float(x), float(y)))
        return None if direction is None else Cue(float(str(direction).removesuffix("°")))
    except ValueError:
        given = direction if towards is None else towards
        raise ValueError(
            f"Cannot read the cue {given!r}. A direction is a number of degrees from +x towards "
            "+y, and towards is a point in µm, as in 120,340."
        ) from None


def _unit_in_english(unit: str) -> str:
    """A spelling of a column's unit of time that a cell may have too."""
    spellings = ("ms", "s", "min", "h", "d")
    return next((each for each in spellings if time_scale(each) == time_scale(unit)), "")


def _with_decimal_point(cell: str) -> str:
    """One comma is a decimal comma, unless it may part thousands. Two part x, y and z."""
    return re.sub(r"^(?![1-9]\d*,\d{3}\b)(\d+),(\d+\s*[a-z]*)$", r"\1.\2", cell)
