"""The TOML file that describes an electrotaxis experiment."""

import math
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from cellmotility.measures.preparation import Preparation
from cellmotility.models.electrotaxis import PAPER_FIELD, Field, Protocol
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.whole_track import Population, simulate_population
from cellmotility.readers.copies import same_movies
from cellmotility.readers.errors import ReadError
from cellmotility.readers.folders import named_path
from cellmotility.readers.formats import first_frame_of
from cellmotility.readers.reading import checked_options, read_tracks
from cellmotility.readers.sampling import renumbered
from cellmotility.reports.filter_keys import filtered, filters_in
from cellmotility.reports.toml_tables import Table, read_toml
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import minutes

READING = {
    "frame_interval": 'frame_interval = "20 s"',
    "pixel_size": "pixel_size = 0.65 or pixel_size = [0.65, 0.65, 2]",
    "frame_step": "frame_step = 2",
    "sheet": 'sheet = "Position"',
    "columns": 'columns = { track = "Cell", x = 3 }, with "" for None',
}
"""The arguments of `read_tracks` that are keys too, and how TOML spells each."""

UNIT_FIELD = 200
"""The model's unit of field strength, in mV/mm."""

MILLIVOLTS_PER_MM = {"mv/mm": 1, "v/m": 1, "v/cm": 100, "v/mm": 1000, "mv/cm": 0.1}
DEGREES = {"+x": 0, "x": 0, "+y": 90, "y": 90, "-x": 180, "-y": 270}
DECIMALS = 12
"""A field's components are rounded, so that the cosine of 90° is exactly 0."""

NARROWEST_PRIOR = 0.01
WIDEST_PRIOR = 10
PREDICTED_FRAMES = 120
"""A prediction is drawn at this many times, whatever its duration."""


@dataclass(frozen=True)
class Experiment:
    """The recordings, the settings of their fit, and the protocol to predict."""

    recordings: tuple[Recording, ...]
    settled: bool
    prior_width: float
    new_protocol: Protocol


def read_experiment(path: str | Path) -> Experiment:
    """Read the file and all the tracks that it names, whose paths start at its folder."""
    path = Path(path)
    top = read_toml(path)
    top.allow("tracks", "predict", "start", "prior_width", "select", *READING)
    settled = _is_settled(top)
    prior_width = _prior_width(top)
    sections = _track_sections(top)
    filters = filters_in(top)
    fields = [_field(section) for section in sections]
    protocol = None
    if "predict" in top.values:
        protocol = _protocol(top.section("predict", top.values["predict"]))

    # Only now are the files read, since that takes time.
    parts = [_tracks(section, top, path, filters) for section in sections]
    for _, later in same_movies(parts):
        with sections[later].at("file"):
            raise ValueError("These tracks are listed twice, and would count twice.")
    recordings = [_recording(*each) for each in zip(sections, parts, fields, strict=True)]
    recordings = [each._replace(tracks=filtered(each.tracks, filters)) for each in recordings]
    protocol = replace(protocol or _reversal(recordings), settled=settled)
    return Experiment(tuple(recordings), settled, prior_width, protocol)


def simulated_experiment() -> Experiment:
    """Cells with a polarity bias alone: a control, and two doses of an oblique field."""
    truth = Population(2, 0.5, 0.08, gamma4=1, jitter=0.3, localisation=0.4, speed_spread=0.25)
    recordings = []
    for seed, dose in enumerate([0, 0.5, 1]):
        field = Field.of({20: (0.6 * dose, 0.8 * dose)} if dose else {})
        protocol = Protocol(field, frames=40, frame_interval=2, settled=True)
        tracks = simulate_population(truth, protocol, cells=60, seed=seed)
        name = f"simulated cells at {UNIT_FIELD * dose:g} mV/mm"
        recordings.append(Recording(name, replace(tracks, name=name), field))
    return Experiment(tuple(recordings), True, 1, Protocol(PAPER_FIELD, settled=True))


def _is_settled(top: Table) -> bool:
    start = str(top.values.get("start", "settled")).lower()
    with top.at("start"):
        if start not in ("settled", "unpolarised"):
            raise ValueError('start is "settled" or "unpolarised".')
    return start == "settled"


def _prior_width(top: Table) -> float:
    with top.at("prior_width"):
        width = float(top.values.get("prior_width", 1))
        if not NARROWEST_PRIOR <= width <= WIDEST_PRIOR:
            raise ValueError(f"prior_width is a number from {NARROWEST_PRIOR} to {WIDEST_PRIOR}.")
    return width


def _track_sections(top: Table) -> list[Table]:
    """The sections [[tracks]], with their keys and the options for reading checked."""
    entries = top.values.get("tracks")
    with top.at("tracks"):
        if not isinstance(entries, list) or not entries:
            raise ValueError("Give each file of tracks a section that starts with [[tracks]].")
    sections = [top.section("tracks", values, number) for number, values in enumerate(entries)]
    for section in sections:
        section.allow("field", "first_frame", *READING, required=("file",))
    for table in (top, *sections):
        for key, value in _reading_options(table).items():
            with table.at(key):
                if key == "columns" and not isinstance(value, dict):
                    raise ValueError(f"Write {READING[key]}.")
                checked_options(**{key: value})

    # A key at the foot of the file is often meant for all, but belongs to the last section.
    *others, last = sections
    for key in ("frame_interval", "pixel_size"):
        elsewhere = any(key in table.values for table in (top, *others))
        with last.at(key):
            if others and key in last.values and not elsewhere:
                raise ValueError(
                    f"Here {key} applies to the last file alone. Move it above the first "
                    "[[tracks]] for every file, or give each file its own."
                )
    return sections


def _reading_options(table: Table) -> dict[str, Any]:
    return {key: value for key, value in table.values.items() if key in READING}


def _field(table: Table) -> Field:
    """A section's switches of the field. One that changes nothing is left out."""
    entries = table.values.get("field", [])
    if isinstance(entries, dict):
        entries = [entries]
    with table.at("field"):
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise ValueError('Write [{ from = "0 min", strength = "3 V/cm", direction = "+x" }].')
    below = replace(table, first_line=table.find(r"\bfield\s*[=\]]"))
    switches = {}
    last_time = -math.inf
    last_vector = (0.0, 0.0)
    for number, values in enumerate(entries):
        entry = replace(table, values=values, first_line=below.find(r"\{|\[\[", number))
        entry.allow("direction", required=("from", "strength"))
        with entry.at("from"):
            time = minutes(str(values["from"]))
            if time <= last_time:
                raise ValueError("Each switch must come after the one before it.")
        vector = _vector(entry)
        if vector != last_vector:
            switches[time] = vector
        last_time = time
        last_vector = vector
    return Field.of(switches)


def _vector(entry: Table) -> tuple[float, float]:
    """One switch's field, in the model's unit."""
    with entry.at("strength"):
        strength = _strength(entry.values["strength"])
    with entry.at("direction" if "direction" in entry.values else "strength"):
        angle = math.radians(_degrees(entry.values.get("direction"))) if strength else 0
    return round(strength * math.cos(angle), DECIMALS), round(strength * math.sin(angle), DECIMALS)


def _strength(value: Any) -> float:
    text = "".join(str(value).lower().split())
    if text in ("0", "0.0", "off"):
        return 0.0
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)([a-z/]+)", text)
    if not match or match[2] not in MILLIVOLTS_PER_MM:
        raise ValueError(
            f'Cannot read the strength {value!r}: write "200 mV/mm", "2 V/cm" or "off".'
        )
    return float(match[1]) * (MILLIVOLTS_PER_MM[match[2]] / UNIT_FIELD)


def _degrees(value: Any) -> float:
    text = "".join(str(value).lower().split()).replace("−", "-")
    if match := re.fullmatch(r"([-+]?\d+\.?\d*)(°|deg|degrees)?", text):
        return float(match[1])
    if text not in DEGREES:
        raise ValueError('direction is "+x", "-x", "+y", "-y", or degrees from +x towards +y.')
    return DEGREES[text]


def _tracks(section: Table, top: Table, toml_file: Path, filters: Preparation) -> Tracks:
    options = _reading_options(top) | _reading_options(section)
    with section.at("file"):
        try:
            file = named_path(toml_file, section.path("file"))
            return filters.read(partial(read_tracks, file, **options))
        except ReadError as error:
            spellings = [READING[name] for name in error.arguments if name in READING]
            if not spellings:
                raise
            hint = f"In this file, the key is written as in {', and '.join(spellings)}."
            raise ReadError(f"{error} {hint}", *error.arguments) from None


def _recording(section: Table, tracks: Tracks, field: Field) -> Recording:
    """The tracks and their field on one clock."""
    first = _frame_at_time_zero(section, tracks, field)
    end = (tracks.frames.max() - first) * tracks.frame_interval
    late = [time for time, x, y in field.switches if time >= end and (x or y)]
    with section.at("field"):
        if late:
            raise ValueError(
                f"The field comes on at {late[0]:g} min, but the tracks end at {end:g} min. "
                "Check the time's unit and frame_interval."
            )
    # The analysis has no frames before 0, so a baseline before time 0 moves the whole clock.
    zero = min(first, int(tracks.frames.min()))
    delay = (first - zero) * tracks.frame_interval
    field = Field(tuple((time + delay, x, y) for time, x, y in field.switches))
    note = f"times in this report count from frame {zero}"
    tracks = replace(tracks, frames=tracks.frames - zero, notes=(*tracks.notes, note))
    return Recording(tracks.name, tracks, field)


def _frame_at_time_zero(section: Table, tracks: Tracks, field: Field) -> int:
    trackers_first = first_frame_of(tracks.format)
    if "first_frame" in section.values:
        first = section.values["first_frame"]
        with section.at("first_frame"):
            if type(first) is not int:
                raise ValueError("first_frame is a whole number.")
        return renumbered(first, tracks.frame_step, trackers_first)
    earliest = int(tracks.frames.min())
    if earliest == 0 or (trackers_first and earliest > 0):
        return min(trackers_first, earliest)
    with section.at("file"):
        if any(time > 0 for time, _, _ in field.switches):
            raise ValueError(
                "The tracks do not start in frame 0, so time 0 is unclear. Add first_frame, the "
                "number of the frame at time 0: it is 0 if the field follows the file's own times."
            )
    return earliest


def _protocol(section: Table) -> Protocol:
    section.allow(required=("duration", "field"))
    field = _field(section)
    with section.at("duration"):
        duration = minutes(str(section.values["duration"]))
        if any(time >= duration for time, x, y in field.switches if x or y):
            raise ValueError("The field comes on after the duration has ended.")
        return Protocol(field, PREDICTED_FRAMES, duration / PREDICTED_FRAMES)


def _reversal(recordings: list[Recording]) -> Protocol:
    """The strongest field for half the longest recording, then reversed, and then off as long."""
    half = max(each.tracks.times.max() for each in recordings) / 2
    strength = max(each.field.strongest for each in recordings)
    stages = {0: (strength, 0), half: (-strength, 0), 2 * half: (0, 0)}
    return Protocol(Field.of(stages), PREDICTED_FRAMES, half / (PREDICTED_FRAMES / len(stages)))
