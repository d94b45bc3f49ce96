"""Cells that were marked in every nth frame, or in one channel of a stack.

Frames 1, 3, 5 may be consecutive times of a movie with two channels, or every second time of a
movie with one. The speeds differ twofold, so the file's times or the user must say which it is.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from cellmotility.readers.errors import ReadError
from cellmotility.readers.formats import first_frame_of
from cellmotility.readers.points import Options, Points
from cellmotility.tracks.core import TIME_TOLERANCE, Tracks

FEWEST_STEPS = 3
"""Fewer steps than this may share their length by chance, and are taken for gaps."""

Frames = TypeVar("Frames", int, np.ndarray)


def renumbered(frames: Frames, step: int, first_frame: int) -> Frames:
    """Frame numbers that advance by 1 in place of `step`. The movie's first keeps its number.

    Examples
    --------
    >>> renumbered(np.array([1, 3, 5]), step=2, first_frame=1).tolist()
    [1, 2, 3]
    """
    return (frames - first_frame) // step + first_frame


def without_shared_step(tracks: Tracks, points: Points, options: Options) -> Tracks:
    """The tracks with consecutive frames, if all their steps span a multiple of n frames."""
    steps = np.delete(np.diff(tracks.frames), tracks.offsets[1:-1] - 1)
    step = 1 if (steps == 1).any() else int(np.gcd.reduce(steps))
    frame_step = options.frame_step
    if frame_step and step % frame_step:
        raise ReadError(
            f"frame_step is {frame_step}, but a track has points "
            f"{steps[steps % frame_step > 0].min()} frames apart. Give frame_step={step}.",
            "frame_step",
        )
    may_be_gaps = points.exact_frames or len(steps) < FEWEST_STEPS
    if step <= 1 or (may_be_gaps and not frame_step):
        return tracks

    interval = _interval_between_rows(tracks, step, points.interval.minutes, options)
    note = (
        f"the file's frames advance by {step}, so they were renumbered: "
        f"points are {interval:g} min apart"
    )
    return replace(
        tracks,
        frames=renumbered(tracks.frames, step, first_frame_of(points.format)),
        frame_interval=interval,
        frame_step=step,
        notes=(*tracks.notes, note),
    )


def _interval_between_rows(
    tracks: Tracks, step: int, stated: float | None, options: Options
) -> float:
    given = options.frame_interval
    if given is None:
        return tracks.frame_interval * step
    if options.frame_step:
        return given * step / options.frame_step
    if stated and np.isclose(given, [stated, stated * step], rtol=TIME_TOLERANCE).any():
        return stated * step

    displacements, _ = tracks.displacements(step)
    speed = np.linalg.norm(displacements, axis=1).sum() / max(len(displacements), 1) / given
    duration = tracks.spans.max() * given
    raise ReadError(
        f"The frames advance by {step}, so the interval of {given:g} min could lie between rows or "
        f"between frames. If it lies between rows, as in a stack with {step} channels, pass "
        f"frame_step={step}: cells then move at {speed:.3g} µm/min for up to "
        f"{duration / step:g} min. If it lies between frames, of which some were skipped, pass "
        f"frame_step=1: cells then move at {speed / step:.3g} µm/min for up to {duration:g} min.",
        "frame_step",
    )
