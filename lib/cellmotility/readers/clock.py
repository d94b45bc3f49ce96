"""Frames, and the interval between them, from time stamps."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellmotility.tracks.core import MAX_FRAME
from cellmotility.tracks.units import time_scale

JITTER = 0.25
"""How far a step may stray from a whole number of frames."""


class Stated(NamedTuple):
    """The frame interval that a file states and where, or None and why it does not count."""

    minutes: float | None
    why: str


def stated_interval(value: float, unit: str) -> Stated:
    scale = time_scale(unit)
    if not scale or not 0 < value < np.inf:
        return Stated(None, f"the file's times advance by {value:g} {unit or 'with no unit'}")
    if abs(value * scale * 60 - 1) < 1e-9:
        return Stated(None, "the file says exactly 1 s, as uncalibrated images do")
    return Stated(value * scale, "as the file states")


def sort_order(track: np.ndarray, when: np.ndarray) -> np.ndarray | slice:
    """The rows by track, then by `when`."""
    if when.dtype.kind == "f" or int(when.max()) - int(when.min()) > 2 * MAX_FRAME:
        when = pd.factorize(when, sort=True)[0]
    keys = track * (np.ptp(when) + 1)
    keys += when
    keys -= when.min()
    if (keys[1:] >= keys[:-1]).all():
        return slice(None)
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 62:
        return np.argsort(keys, kind="stable")
    keys <<= bits  # sorting keys that carry their row is several times as fast as argsort
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys


def read_clock(
    track: np.ndarray, times: np.ndarray, unit: str, frames: np.ndarray | None = None
) -> tuple[np.ndarray, Stated]:
    """Each point's frame, and the interval. Stamps may jitter, but irregular ones are an error.

    With `frames` known, they only leave the interval unstated, for the user to give.
    """
    times = times.astype(float, copy=False)
    if track.max() > 100:  # most clocks are exact, and then a few tracks tell about the rest
        few = np.flatnonzero(track < 100)
        with suppress(ValueError):
            known = None if frames is None else frames[few]
            some, interval, _ = _fit(track[few], times[few], unit, known)
            exact = (times - (times[few[0]] - some[0] * interval)) / interval
            whole = np.rint(exact) if frames is None else frames
            exact -= whole
            if np.ptp(exact) < 1e-6 and 0 <= whole.min() <= whole.max() <= MAX_FRAME:
                return whole.astype(np.int64, copy=False), _state(interval, unit, 0.0, 1)
    try:
        found, interval, jitter = _fit(track, times, unit, frames)
    except ValueError as error:
        if frames is None:
            raise
        return frames, Stated(None, str(error))
    return found, _state(interval, unit, jitter, np.ptp(found))


def _fit(
    track: np.ndarray, times: np.ndarray, unit: str, frames: np.ndarray | None
) -> tuple[np.ndarray, float, float]:
    """The frames, the interval in the file's unit, and the worst slip of a step, in frames."""
    if np.abs(times).max() > 1e19:
        raise ValueError(f"the time {np.abs(times).max():g} is beyond any limit")
    order = sort_order(track, times if frames is None else frames)
    times, within = times[order], np.diff(track[order]) == 0
    elapsed = np.diff(times) * within
    moving = elapsed[elapsed > 0]
    if not len(moving):
        raise ValueError("time never advances within a track")
    if frames is not None:
        steps = np.diff(frames[order]) * within
    elif not time_scale(unit) and (moving.min() == 1 or "frame" in unit) and not (times % 1).any():
        steps = elapsed  # the times are frame numbers
    else:
        short = np.quantile(moving, 0.25, method="lower")  # short steps are frames, long ones gaps
        single = moving[(moving > short / 1.5) & (moving < short * 1.5)]
        steps = np.rint(elapsed / single.mean())
    interval = moving.sum() / max(steps.sum(), 1)
    starts = np.flatnonzero(np.r_[True, ~within])
    counts = np.diff(starts, append=len(times))
    age = np.r_[0, np.cumsum(steps)]
    age -= np.repeat(age[starts], counts)
    slip = np.abs(elapsed / interval - steps)
    # Small slips may add up like a random walk, but not like a change of interval.
    drift = np.abs((times - np.repeat(times[starts], counts)) / interval - age)
    if slip.max() > JITTER or (drift > JITTER + 0.05 * np.sqrt(age)).any():
        raise ValueError(
            f"the time stamps are irregular: frames are about {interval:.4g} apart, but "
            f"{times[slip.argmax()]:.10g} is followed by {times[slip.argmax() + 1]:.10g}"
        )
    if frames is None:
        first = times.min() / interval
        born = np.rint((times[starts] - times.min()) / interval)
        born += np.rint(first) if abs(first) < MAX_FRAME / 10 else 0  # a date is no frame
        if born.max() + age.max() > MAX_FRAME:
            raise ValueError(f"the time stamps span more than the limit of {MAX_FRAME:,} frames")
        frames = np.empty(len(times), np.int64)
        frames[order] = np.repeat(born, counts) + age
    return frames, interval, slip.max()


def _state(interval: float, unit: str, jitter: float, span: int) -> Stated:
    """The roundest number of seconds that the jitter allows, so that round lags fit."""
    if not (scale := time_scale(unit)):
        return stated_interval(interval, unit)
    seconds = interval * scale * 60
    doubt = np.clip(2 * jitter / max(span, 1), 1e-12, 0.01) * seconds
    rounded = (float(f"{seconds:.{digits}g}") for digits in range(1, 18))
    stated = stated_interval(next(s for s in rounded if abs(s - seconds) <= doubt), "s")
    if stated.minutes and jitter > 1e-3:
        return Stated(stated.minutes, f"from time stamps that jitter by up to {jitter:.1%}")
    return stated
