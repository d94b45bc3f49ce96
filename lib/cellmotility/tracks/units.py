"""Times as people write them, in minutes."""

import math
import re

Time = float | str
"""Minutes, or a string with its unit such as `"20 s"`."""

_MINUTES = {
    **dict.fromkeys(["ms", "msec", "millisecond"], 1 / 60_000),
    **dict.fromkeys(["s", "sec", "second"], 1 / 60),
    **dict.fromkeys(["min", "minute"], 1.0),
    **dict.fromkeys(["h", "hr", "hour"], 60.0),
    **dict.fromkeys(["d", "day"], 1440.0),
}


def minutes(time: Time) -> float:
    """A time in minutes. A bare number is minutes already."""
    if isinstance(time, str):
        match = re.fullmatch(r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([a-z]*)\s*", time.lower())
        unit = (match[2] or "min") if match else ""
        scale = _MINUTES.get(unit) or _MINUTES.get(unit.removesuffix("s"))
        if not (match and scale):
            raise ValueError(f'Cannot read {time!r} as a time: write it as "20 s" or "3 min".')
        time = float(match[1]) * scale
    if not math.isfinite(time):
        raise ValueError(f"A time must be finite, not {time}.")
    return float(time)
