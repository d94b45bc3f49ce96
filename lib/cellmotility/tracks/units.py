"""Times and lengths as people and trackers write them, in minutes and µm."""

import math
import re
import unicodedata
from collections.abc import Iterable

Time = float | str
"""Minutes, or a string with its unit such as `"20 s"`."""

# Each unit's spellings, once accents are gone: English, French, German, Spanish, Italian, Dutch.
_SECOND = r"(s|secs?|sek|seg|se[ckg][ou]nd(e|o|i|en|es|os|s)?)"
_METRE = r"met(er|re|ro|ri)s?"
_MINUTES = {
    rf"(m|mill?i){_SECOND}": 1 / 60_000,
    _SECOND: 1 / 60,
    r"mn|mins?|minu+t(e|o|i|en|es|os)?": 1.0,
    r"h|hrs?|hours?|heures?|std|stunden?|horas?": 60.0,
    r"d|days?|jours?|tage?": 1440.0,
}
_MICROMETRES = {
    rf"nm|nano{_METRE}": 1e-3,
    rf"(u|μ|mu)(m|{_METRE})|μ|мкм|mi[ck]ro(ns?|m|{_METRE})": 1.0,
    rf"mm|mill?i{_METRE}": 1e3,
    rf"cm|centi{_METRE}": 1e4,
}
_LONGEST_IN_SECONDS = 5
"""In minutes. Nobody gives a longer frame interval in seconds."""


def _look_up(unit: str, scales: dict[str, float]) -> float | None:
    # A µ may arrive as "?", as ImageJ's escape, or as whatever another encoding made of it.
    unit = re.sub(r"(?i)([^ -~]+|\?+|\\u00b5)(?=m)", "u", unit)
    letters = unicodedata.normalize("NFKD", unit).casefold()
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    plain = re.sub(r"[ .()\[\]-]", "", unaccented)
    return next((scale for form, scale in scales.items() if re.fullmatch(form, plain)), None)


def time_scale(unit: str) -> float | None:
    """Minutes in one `unit`; None for a frame, or anything else that is no unit of time."""
    return _look_up(unit, _MINUTES)


def length_scale(unit: str) -> float | None:
    """µm in one `unit`; None for a pixel, Fiji's default inch, or an "m" that may lack its µ."""
    return _look_up(unit, _MICROMETRES)


def minutes(time: Time) -> float:
    """A time in minutes. A bare number is minutes already.

    Examples
    --------
    >>> minutes("30 s"), minutes(2)
    (0.5, 2.0)
    """
    if isinstance(time, str):
        match = re.fullmatch(
            r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z]*)\s*", time.lower()
        )
        scale = time_scale(match[2] or "min") if match else None
        if not (match and scale):
            raise ValueError(f'Cannot read {time!r} as a time: write it as "20 s" or "3 min".')
        time = float(match[1]) * scale
    if not math.isfinite(time):
        raise ValueError(f"A time must be finite, not {time}.")
    return float(time)


def time_texts(times: Iterable[float]) -> list[str]:
    """Times in minutes that stand side by side, all in one unit.

    That is seconds if `time_text` would give any of them so, and none is an hour or longer.

    Examples
    --------
    >>> time_texts([1 / 3, 1, 20 / 3]), time_texts([1.5, 60])
    (['20 s', '60 s', '400 s'], ['1.5 min', '60 min'])
    """
    times = list(times)
    if any(time_text(time).endswith(" s") for time in times) and max(times) < minutes("1 h"):
        return [_in_seconds(time) for time in times]
    return [_in_minutes(time) for time in times]


def time_text(time: float) -> str:
    """A time in minutes as people would say it: a short one that is no whole minute, in seconds.

    Examples
    --------
    >>> time_text(1 / 3), time_text(1.5), time_text(2), time_text(8 + 1 / 3)
    ('20 s', '90 s', '2 min', '8.333 min')
    """
    if abs(time) < _LONGEST_IN_SECONDS and not math.isclose(time, round(time)):
        return _in_seconds(time)
    return _in_minutes(time)


def _in_seconds(time: float) -> str:
    return f"{60 * time:.6g} s"


def _in_minutes(time: float) -> str:
    return f"{time:.4g} min" if abs(time) < 1000 else f"{time:.0f} min"
