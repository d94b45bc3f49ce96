"""Tracks that were recorded in every nth frame, or in one channel of a stack."""

from dataclasses import replace

import numpy as np

from cellmotility.tracks.core import Tracks


def shared_step(tracks: Tracks) -> int:
    steps = np.diff(tracks.frames)[np.diff(tracks.track_index) == 0]
    return int(np.gcd.reduce(steps)) or 1


def without_step(tracks: Tracks, frame_step: int) -> Tracks:
    step = shared_step(tracks)
    if step % frame_step:
        raise ValueError(f"The frames do not advance in steps of {frame_step}.")
    interval = tracks.frame_interval * step / frame_step
    return replace(tracks, frames=tracks.frames // step, frame_interval=interval)
