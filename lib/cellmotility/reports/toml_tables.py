"""A TOML file that somebody typed. A mistake in it is named with its line and its cause."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from cellmotility.readers.errors import located
from cellmotility.readers.text import read_text

_BACKSLASH = re.compile(r'=\s*"[^"\\]*(\\\\[^"\\]*)*\\[^\\"]')
_BACKSLASH_ADVICE = (
    "A backslash between double quotes starts an escape. Write the path with forward slashes, "
    'as in "data/cells.csv".'
)
_SLIPS = {
    re.compile(
        "[“”„‘’«»]"
    ): 'These quotes are curly, as a word processor makes them. Type straight ones: ".',
    _BACKSLASH: _BACKSLASH_ADVICE,
    re.compile(r"=\s*\d+,\d+\s*$"): "A number has a decimal point, as in 0.65, and not a comma.",
    re.compile(r"=\s*\("): "A list stands in square brackets, as in [0.65, 0.65, 2].",
    re.compile("\xa0"): "A space here is a no-break space. Type it again.",
}
"""What people type that TOML refuses, and what to do about each."""


@dataclass(frozen=True)
class Table:
    """A TOML table that can point at its own lines, which count from 0 here."""

    values: dict[str, Any]
    file: str
    lines: list[str]
    first_line: int = 0

    def find(self, pattern: str, occurrence: int = 0) -> int:
        """The line of a pattern at or below the table's start, or else that start."""
        found = []
        for number, line in enumerate(self.lines[self.first_line :], self.first_line):
            found += [number] * len(re.findall(pattern, line.partition("#")[0]))
        return found[occurrence] if occurrence < len(found) else self.first_line

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Name the line of `key` in any error."""
        line = self.find(rf"\b{re.escape(key)}[\"']?\s*[=\]]")
        with located(f"{self.file}, line {line + 1}", TypeError, OSError):
            yield

    def section(self, name: str, values: Any, number: int = 0) -> Self:
        """One of the sections with this name."""
        with self.at(name):
            if not isinstance(values, dict):
                raise ValueError(f"{name} must be a section of its own, with keys and values.")
        return replace(self, values=values, first_line=self.find(rf"\[\s*{name}\s*\]", number))

    def allow(self, *optional: str, required: tuple[str, ...] = ()) -> None:
        """Refuse any other key, and the lack of a required one."""
        known = optional + required
        for key in self.values:
            with self.at(key):
                if key not in known:
                    hint = get_close_matches(key.lower(), known) or known
                    raise ValueError(f"{key!r} is not a key here. Did you mean: {', '.join(hint)}?")
        for key in required:
            if key not in self.values:
                raise ValueError(f"{self.file}, line {self.first_line + 1}: {key} is missing.")

    def path(self, key: str) -> str:
        r"""A path, in which the \n of "data\new.csv" has not become a line break."""
        path = self.values[key]
        if not isinstance(path, str):
            raise ValueError(f"{key} is one name, in quotes. Give each a section of its own.")
        if re.search(r"[\b\t\n\f\r]", path):
            raise ValueError(_BACKSLASH_ADVICE)
        return path


def read_toml(path: Path) -> Table:
    """The file's top table."""
    with located(path.name):
        text = read_text(path)
    lines = text.split("\n")
    try:
        return Table(tomllib.loads(text), path.name, lines)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(_explained(error, path.name, lines)) from None


def _explained(error: tomllib.TOMLDecodeError, file: str, lines: list[str]) -> str:
    """The parser's message, after the first line that has one of the usual slips."""
    for number, line in enumerate(lines, 1):
        code = line.partition("#")[0]
        if _is_valid(line):
            continue
        for slip, advice in _SLIPS.items():
            if slip.search(code):
                return f"{file}, line {number}: {advice} TOML's own message is: {error}."
    return f"{file}: {error}."


def _is_valid(line: str) -> bool:
    try:
        tomllib.loads(line)
    except tomllib.TOMLDecodeError:
        return False
    return True
