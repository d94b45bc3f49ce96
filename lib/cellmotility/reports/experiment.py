"""The TOML file that describes an electrotaxis experiment. A mistake is named with its line."""

import math
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from cellmotility.models.electrotaxis import PAPER_FIELD, Field, Parameters, Protocol, simulate
from cellmotility.models.electrotaxis.windows import Recording
from cellmotility.readers.reading import read_tracks
from cellmotility.tracks.units import minutes

_READING = ("frame_interval", "pixel_size", "sheet", "columns", "frame_step")
_STRENGTHS = {
    "mv/mm": 1 / 200,
    "v/m": 1 / 200,
    "v/cm": 100 / 200,
    "v/mm": 1000 / 200,
    "mv/cm": 0.1 / 200,
}
_COUNT_FROM_ONE = ("Imaris", "Manual Tracking")
_DIRECTIONS = {"+x": 0, "x": 0, "+y": 90, "y": 90, "-x": 180, "-y": 270}


@dataclass(frozen=True)
class Experiment:
    recordings: tuple[Recording, ...]
    settled: bool
    prior_width: float
    new_protocol: Protocol


def read_experiment(path: str | Path) -> Experiment:
    """Read the file and all the tracks that it names, which lie relative to it."""
    path = Path(path)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path.name}: {error}") from None
    top = _Table(document, path.name, text.splitlines(), 0)
    top.allow("tracks", "predict", "start", "prior_width", *_READING)
    with top.at("start"):
        start = str(document.get("start", "settled")).lower()
        if start not in ("settled", "unpolarised"):
            raise ValueError('start is "settled" or "unpolarised".')
    with top.at("prior_width"):
        if not 0.01 <= (width := float(top.values.get("prior_width", 1))) <= 10:
            raise ValueError("prior_width is a number from 0.01 to 10.")
    with top.at("tracks"):
        if not isinstance(document.get("tracks"), list) or not document["tracks"]:
            raise ValueError("Give each file of tracks a section that starts with [[tracks]].")
    sections = [
        top.section("tracks", values, number) for number, values in enumerate(document["tracks"])
    ]
    for table in (top, *sections):
        with table.at("frame_interval"):
            minutes(table.values.get("frame_interval", 1))
    for key in ("frame_interval", "pixel_size"):
        given = [key in table.values for table in (top, *sections)]
        with sections[-1].at(key):
            if len(sections) > 1 and given[-1] and not any(given[:-1]):
                raise ValueError(
                    f"Here {key} applies to the last file alone. Move it above the first "
                    "[[tracks]] for every file, or give each file its own."
                )
    fields = [section.field() for section in sections]  # every cheap check comes before any reading
    wanted = top.section("predict", document["predict"]) if "predict" in document else None
    new_protocol = wanted and _protocol(wanted)

    recordings, seen = [], set()
    for section, field in zip(sections, fields, strict=True):
        recordings.append(_recording(section, field, document, path.parent))
        with section.at("file"):
            if (checksum := recordings[-1].tracks.checksum) in seen:
                raise ValueError("These tracks are listed twice, and would count twice.")
            seen.add(checksum)
    settled = start == "settled"
    return Experiment(
        tuple(recordings),
        settled,
        width,
        replace(new_protocol or _reversal(recordings), settled=settled),
    )


def simulated_experiment() -> Experiment:
    """Cells with a polarity bias alone: a control, and two doses of an oblique field."""
    truth, recordings = Parameters(v=2, delta_w=0.5, D=0.08, gamma4=1), []
    for seed, dose in enumerate([0, 0.5, 1]):
        field = Field.of({20: (0.6 * dose, 0.8 * dose)} if dose else {})
        tracks = simulate(truth, Protocol(field, 40, 2, settled=True), 60, seed=seed).tracks
        name = f"simulated cells at {200 * dose:g} mV/mm"
        recordings.append(Recording(name, replace(tracks, name=name), field))
    return Experiment(tuple(recordings), True, 1, Protocol(PAPER_FIELD, settled=True))


@dataclass(frozen=True)
class _Table:
    """A TOML table that can point at its own lines."""

    values: dict[str, Any]
    file: str
    lines: list[str]
    first_line: int

    def find(self, pattern: str, occurrence: int = 0) -> int:
        lines = enumerate(self.lines[self.first_line :], self.first_line)
        found = [k for k, line in lines for _ in re.findall(pattern, line.partition("#")[0])]
        return found[occurrence] if occurrence < len(found) else self.first_line

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Name the line of `key` in any error."""
        try:
            yield
        except (ValueError, TypeError, OSError) as error:
            line = self.find(rf"\b{re.escape(key)}[\"']?\s*[=\]]")
            raise ValueError(f"{self.file}, line {line + 1}: {error}") from None

    def section(self, name: str, values: Any, number: int = 0) -> "_Table":
        with self.at(name):
            if not isinstance(values, dict):
                raise ValueError(f"{name} must be a section of its own, with keys and values.")
        return replace(self, values=values, first_line=self.find(rf"\[\s*{name}\s*\]", number))

    def allow(self, *keys: str, required: tuple[str, ...] = ()) -> None:
        for key in self.values:
            with self.at(key):
                if key not in keys + required:
                    hint = get_close_matches(key.lower(), keys + required) or keys + required
                    raise ValueError(f"{key!r} is not a key here. Did you mean: {', '.join(hint)}?")
        for key in required:
            if key not in self.values:
                raise ValueError(f"{self.file}, line {self.first_line + 1}: {key} is missing.")

    def field(self) -> Field:
        entries = self.values.get("field", [])
        entries, last = [entries] if isinstance(entries, dict) else entries, -math.inf
        switches: dict[float, tuple[float, float]] = {}
        with self.at("field"):
            if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
                raise ValueError(
                    'Write [{ from = "0 min", strength = "3 V/cm", direction = "+x" }].'
                )
        for number, values in enumerate(entries):
            below = replace(self, first_line=self.find(r"\bfield\s*[=\]]"))
            entry = replace(self, values=values, first_line=below.find(r"\{|\[\[", number))
            entry.allow("direction", required=("from", "strength"))
            with entry.at("from"):
                if (time := minutes(str(values["from"]))) <= last:
                    raise ValueError("Each switch must come after the one before it.")
            with entry.at("strength"):
                strength, last = _strength(values["strength"]), time
            with entry.at("direction" if "direction" in values else "strength"):
                angle = math.radians(_degrees(values.get("direction"))) if strength else 0
            vector = (round(strength * math.cos(angle), 12), round(strength * math.sin(angle), 12))
            if vector != next(reversed(switches.values()), (0, 0)):
                switches[time] = vector
        return Field.of(switches)


def _strength(value: Any) -> float:
    """In the model's unit of 200 mV/mm."""
    text = str(value).lower().replace(" ", "")
    if text in ("0", "0.0", "off"):
        return 0.0
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)([a-z/]+)", text)
    if not match or match[2] not in _STRENGTHS:
        raise ValueError(
            f'Cannot read the strength {value!r}: write "200 mV/mm", "2 V/cm" or "off".'
        )
    return float(match[1]) * _STRENGTHS[match[2]]


def _degrees(value: Any) -> float:
    text = str(value).lower().replace(" ", "").replace("−", "-")
    if match := re.fullmatch(r"([-+]?\d+\.?\d*)(°|deg|degrees)?", text):
        return float(match[1])
    if text not in _DIRECTIONS:
        raise ValueError('direction is "+x", "-x", "+y", "-y", or degrees from +x towards +y.')
    return _DIRECTIONS[text]


def _recording(section: _Table, field: Field, defaults: dict[str, Any], folder: Path) -> Recording:
    section.allow("field", "first_frame", *_READING, required=("file",))
    options = {key: value for key, value in (defaults | section.values).items() if key in _READING}
    with section.at("columns"):
        if not isinstance(options.get("columns", {}), dict):
            raise ValueError('Write columns as { track = "Cell", frame = "Slice" }.')
    with section.at("file"):
        if not isinstance(section.values["file"], str):
            raise ValueError("file is one name, in quotes. Give each file a [[tracks]] of its own.")
        tracks = read_tracks(folder / section.values["file"], **options)
        earliest = int(tracks.frames.min())
        from_one = earliest > 0 and any(name in tracks.notes[0] for name in _COUNT_FROM_ONE)
        first = section.values.get("first_frame", 1 if from_one else earliest)
        clear = from_one or earliest == 0 or "first_frame" in section.values
        if not clear and any(time > 0 for time, *_ in field.switches):
            raise ValueError(
                f"The tracks start in frame {earliest}, so time 0 is unclear. Add first_frame, the "
                "number of the frame at time 0: it is 0 if the field follows the file's own times."
            )
    with section.at("first_frame"):
        if not isinstance(first, int):
            raise ValueError("first_frame is a whole number.")
    end = (tracks.frames.max() - first) * tracks.frame_interval
    with section.at("field"):
        if late := [time for time, x, y in field.switches if time >= end and (x or y)]:
            raise ValueError(
                f"The field comes on at {late[0]:g} min, but the tracks end at {end:g} min. "
                "Check the time's unit and frame_interval."
            )
    # The analysis has no frames before 0, so a baseline before time 0 moves the whole clock.
    zero = min(first, earliest)
    delay = (first - zero) * tracks.frame_interval
    field = Field(tuple((time + delay, x, y) for time, x, y in field.switches))
    note = f"times in this report count from frame {zero}"
    tracks = replace(tracks, frames=tracks.frames - zero, notes=(*tracks.notes, note))
    return Recording(tracks.name, tracks, field)


def _protocol(section: _Table) -> Protocol:
    section.allow(required=("duration", "field"))
    field = section.field()
    with section.at("duration"):
        duration = minutes(str(section.values["duration"]))
        if any(time >= duration for time, x, y in field.switches if x or y):
            raise ValueError("The field comes on after the duration has ended.")
        return Protocol(field, 120, duration / 120)


def _reversal(recordings: list[Recording]) -> Protocol:
    """The strongest field for half the longest recording, then reversed, and then off."""
    half = max(each.tracks.times.max() for each in recordings) / 2
    u = max(each.field.strongest for each in recordings)
    return Protocol(Field.of({0: (u, 0), half: (-u, 0), 2 * half: (0, 0)}), 120, half / 40)
