"""Which mechanisms an experiment's design cannot tell from a difference between its dishes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cellmotility.models.electrotaxis.protocol import Recording

DECIMALS = 6  # strengths that agree this far differ only by rounding


def confounded(recordings: Sequence[Recording]) -> list[str]:
    """Name the γ that look just like a drifting stage (γ1), or like a faster dish (γ2).

    A drift is told from a drag by a field that changes while a dish is filmed, or by dishes in
    different fields, of which a control is one. A dish's own speed is told from a speed increase by
    a strength that changes while it is filmed, or by two dishes at each of two strengths.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> confounded([examples.simulated_recording()])
    ['gamma1', 'gamma2']
    """
    fields = [_fields_met(each) for each in recordings]
    strengths = [np.unique(np.hypot(*each.T).round(DECIMALS)) for each in fields]
    dishes_at = Counter(each[0] for each in strengths)
    is_replicated = sum(count > 1 for count in dishes_at.values()) > 1
    names = []
    if len(np.unique(np.vstack(fields), axis=0)) == 1:
        names.append("gamma1")
    if not is_replicated and all(len(each) == 1 for each in strengths):
        names.append("gamma2")
    return names


def _fields_met(recording: Recording) -> np.ndarray:
    """Return the field in the middle of each interval between the first frame and the last."""
    frames = recording.tracks.frames
    middles = np.arange(frames.min(), max(frames.max(), frames.min() + 1)) + 0.5
    return recording.field.at(middles * recording.tracks.frame_interval)
