"""The box of parameters that the emulator covers, and how it changes from stage to stage.

`floor` is each coordinate's own lower limit, which no box crosses.
"""

import numpy as np

from cellmotility.inference.prior import Box
from cellmotility.inference.smc import Tempering

EXTENT_QUANTILES = (0.001, 0.999)  # a stray particle must not set the size of a box
MIN_WIDTH = 1e-9  # particles may have collapsed onto one value

# Margins around a sample, as shares of its extent.
NEEDED_MARGIN = 0.05  # with less than this, the box may be cutting off the posterior
AMPLE_MARGIN = 0.3  # a new box leaves this much, since the posterior will move a little

HARMLESS_ERROR = 4  # once tempered to this size, an error in the log likelihood hides no mode
ROUGH_ERROR = 40  # an emulator that may be this wrong somewhere in its box is called rough

# Narrowing a coordinate may lose a mode, so it is done only where it gains much: where it leaves at
# most the first share of the width. Failing that, the best one is narrowed if it leaves the second.
LARGE_CUT = 0.6
SMALLEST_CUT = 0.9


def box_around(points: np.ndarray, floor: np.ndarray, margin: float = NEEDED_MARGIN) -> Box:
    """Return the box that holds a sample, with a margin on every side."""
    low, high = _extent(points)
    padding = margin * (high - low)
    return Box(np.maximum(low - padding, floor), high + padding)


def well_inside(points: np.ndarray, box: Box, floor: np.ndarray) -> bool:
    """Say whether a sample stays clear of the faces of the box, apart from the floor."""
    needed = box_around(points, floor)
    return bool(np.all((needed.low >= box.low) & (needed.high <= box.high)))


def next_box(
    box: Box, run: Tempering, worst_error: float, curved: np.ndarray, floor: np.ndarray
) -> Box:
    """Keep all that the emulator has not ruled out, given its error, and room for its posterior."""
    low, high = _narrowed(box, run, worst_error, curved)
    if worst_error > ROUGH_ERROR:  # a simpler model, and often a narrow mode, lies at a floor
        low = np.where(box.low == floor, floor, low)

    # A posterior that is cut off by a face looks thin there, so its own width is no guide to how
    # far that face should move. It moves by a share of the box's width.
    needed = box_around(run.points, floor)
    reach = np.maximum(high - low, box.width / 2) / 2
    low = np.where(needed.low < box.low, box.low - reach, low)
    high = np.where(needed.high > box.high, box.high + reach, high)

    ample = box_around(run.points, floor, AMPLE_MARGIN)
    low = np.minimum(low, ample.low)
    high = np.maximum(high, ample.high)
    return Box(np.maximum(low, floor), high)


def _narrowed(
    box: Box, run: Tempering, worst_error: float, curved: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds of the posterior, tempered until the emulator's error is harmless."""
    safe_temperature = HARMLESS_ERROR / worst_error
    safe = [particles for particles in run.history if particles.temperature <= safe_temperature]
    if not safe:
        return box.low, box.high
    low, high = _extent(safe[-1].points)

    # Narrowing a coordinate that a quadratic already fits would only add noise.
    share_left = (high - low) / box.width
    share_left = np.where(curved, share_left[1:], np.inf)
    best_cut = min(share_left.min(), SMALLEST_CUT)
    narrow_shape = share_left <= max(LARGE_CUT, best_cut)
    narrow = np.append(True, narrow_shape)  # the scale is exact, so narrowing it risks nothing
    return np.where(narrow, low, box.low), np.where(narrow, high, box.high)


def _extent(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.quantile(points, EXTENT_QUANTILES, axis=0)
    return low, high + MIN_WIDTH
