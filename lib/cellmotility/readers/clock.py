"""Frames, and the interval between them, from time stamps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cellmotility.tracks.units import time_scale
from cellmotility.tracks.validation import MAX_FRAME

JITTER = 0.25
"""How far a step may stray from a whole number of frames."""

WANDER = 0.05
"""Small slips add up like a random walk: by this many frames per square root of a track's age."""

SINGLE_STEP_RANGE = 1.5
"""Steps within this factor of a short one are single frames. Longer ones span gaps."""

NOTICEABLE_JITTER = 1e-3
"""Less than this fraction of a frame is only the rounding of the stamps."""

MAX_TIME = 1e19
"""No clock counts further, not even one in nanoseconds since 1970."""

DATE_FRAMES = MAX_FRAME / 10
"""A first stamp that lies this many frames from zero is a date, and frames count from it."""


class Stated(NamedTuple):
    """The frame interval that a file states and where, or None and why it does not count."""

    minutes: float | None
    why: str


NO_TIMES = Stated(None, "the file has no times with a unit")


def stated_interval(value: float, unit: str) -> Stated:
    """The interval that a file means by this number and unit."""
    scale = time_scale(unit)
    if not scale or not 0 < value < np.inf:
        return Stated(None, f"the file's times advance by {value:g} {unit or 'with no unit'}")
    if np.isclose(value * scale * 60, 1, rtol=1e-9, atol=0):
        return Stated(None, "the file says exactly 1 s, as uncalibrated images do")
    return Stated(value * scale, "as the file states")


def sort_order(track: np.ndarray, when: np.ndarray) -> np.ndarray:
    """The rows by track, and then by `when`."""
    if when.dtype.kind == "f":
        when = pd.factorize(when, sort=True)[0]
    keys = [key - key.min(initial=0) for key in (when, track)]
    # numpy sorts short integers several times as fast as long ones.
    return np.lexsort([key.astype(np.min_scalar_type(key.max(initial=0))) for key in keys])


def interval_between(track: np.ndarray, frames: np.ndarray, times: np.ndarray, unit: str) -> Stated:
    """The interval of points that have both frames and times. Irregular times state none."""
    order = sort_order(track, frames)
    track = track[order]
    steps = np.diff(frames[order]) * (np.diff(track) == 0)
    try:
        interval, jitter = _fit(track, times[order].astype(float), steps)
    except ValueError as error:
        return Stated(None, str(error))
    return _roundest(interval, unit, jitter, int(np.ptp(frames)))


def frames_from_times(track: np.ndarray, times: np.ndarray, unit: str) -> tuple[np.ndarray, Stated]:
    """Each point's frame, and the interval. Stamps may jitter, but irregular ones are an error."""
    codes, stamps = pd.factorize(times, sort=True)
    ticks = np.diff(stamps)
    if len(ticks) and np.allclose(ticks, ticks[0], rtol=NOTICEABLE_JITTER, atol=0):
        # One even clock serves all tracks, so its stamps can be numbered as if they were one.
        frames, interval = _frames_along_tracks(np.zeros(len(stamps), int), stamps, unit)
        return frames[codes], interval
    return _frames_along_tracks(track, times, unit)


def _frames_along_tracks(
    track: np.ndarray, times: np.ndarray, unit: str
) -> tuple[np.ndarray, Stated]:
    order = sort_order(track, times)
    track = track[order]
    times = times[order].astype(float)
    elapsed = _elapsed(track, times)
    moving = elapsed[elapsed > 0]
    short = np.quantile(moving, 0.25, method="lower")
    is_single = (moving > short / SINGLE_STEP_RANGE) & (moving < short * SINGLE_STEP_RANGE)
    steps = np.rint(elapsed / moving[is_single].mean())
    interval, jitter = _fit(track, times, steps)

    first_rows = _first_rows(track)
    earliest = times.min() / interval
    births = np.rint(times[first_rows] / interval - earliest)
    if abs(earliest) < DATE_FRAMES:
        births += np.rint(earliest)
    sorted_frames = births + _ages(steps, first_rows)
    if sorted_frames.max() > MAX_FRAME:
        raise ValueError(f"the time stamps span more than the limit of {MAX_FRAME:,} frames")
    frames = np.empty(len(times), np.int64)
    frames[order] = sorted_frames
    return frames, _roundest(interval, unit, jitter, int(np.ptp(frames)))


def _elapsed(track: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The time from each of the sorted points to the next, or 0 where a new track starts."""
    if np.abs(times).max() > MAX_TIME:
        raise ValueError(f"the time {np.abs(times).max():g} is beyond any limit")
    elapsed = np.diff(times) * (np.diff(track) == 0)
    if not (elapsed > 0).any():
        raise ValueError("time never advances within a track")
    return elapsed


def _first_rows(track: np.ndarray) -> np.ndarray:
    """For each of the sorted points, the row at which its track starts."""
    counts = np.bincount(track)
    return np.repeat(counts.cumsum() - counts, counts)


def _ages(steps: np.ndarray, first_rows: np.ndarray) -> np.ndarray:
    """How many frames each point lies after the first of its track."""
    total = np.concatenate([[0], np.cumsum(steps)])
    return total - total[first_rows]


def _fit(track: np.ndarray, times: np.ndarray, steps: np.ndarray) -> tuple[float, float]:
    """The interval in the file's unit, and the worst slip of a step, in frames."""
    elapsed = _elapsed(track, times)
    interval = elapsed[elapsed > 0].sum() / max(steps.sum(), 1)
    slips = np.abs(elapsed / interval - steps)
    worst = slips.argmax()
    if slips[worst] > JITTER or (slips.sum() > JITTER and _changes(track, times / interval, steps)):
        raise ValueError(
            f"the time stamps are irregular: frames are about {interval:.4g} apart, but "
            f"{times[worst]:.10g} is followed by {times[worst + 1]:.10g}"
        )
    return interval, slips[worst]


def _changes(track: np.ndarray, times_in_frames: np.ndarray, steps: np.ndarray) -> bool:
    """Whether small slips add up too fast to be jitter, as when the interval was changed."""
    first_rows = _first_rows(track)
    ages = _ages(steps, first_rows)
    total_slip = np.abs(times_in_frames - times_in_frames[first_rows] - ages)
    return bool((total_slip > JITTER + WANDER * np.sqrt(ages)).any())


def _roundest(interval: float, unit: str, jitter: float, span: int) -> Stated:
    """The roundest number of seconds that the jitter allows, so that round lags fit."""
    scale = time_scale(unit)
    if not scale:
        return stated_interval(interval, unit)
    seconds = interval * scale * 60
    # The stamps at both ends of the span may be off. We round by at most 1%.
    relative_error = np.clip(2 * jitter / max(span, 1), 1e-12, 0.01)
    digits = 1
    while abs(float(f"{seconds:.{digits}g}") - seconds) > relative_error * seconds:
        digits += 1
    stated = stated_interval(float(f"{seconds:.{digits}g}"), "s")
    if stated.minutes and jitter > NOTICEABLE_JITTER:
        return Stated(stated.minutes, f"from time stamps that jitter by up to {jitter:.1%}")
    return stated
