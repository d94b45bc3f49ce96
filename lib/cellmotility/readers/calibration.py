"""The size of a unit of length and of a frame. What nobody states is never guessed."""

import numpy as np

from cellmotility.readers.errors import ReadError
from cellmotility.readers.points import Options, Points
from cellmotility.tracks.units import length_scale, time_text


def calibrate(points: Points, options: Options) -> tuple[np.ndarray, float]:
    """The µm in one unit of each axis, and the minutes in a frame. Options override the file."""
    needs = {}
    if problem := _length_problem(points, options.pixel_size):
        needs["pixel_size"] = problem
    if options.frame_interval is None and points.interval.minutes is None:
        needs["frame_interval"] = (
            f"The frame interval is not stated ({points.interval.why}). "
            'Give it, as in frame_interval="20 s".'
        )
    if needs:
        raise ReadError(" ".join(needs.values()), *needs)
    return _scales(points, options.pixel_size), _interval(points, options.frame_interval)


def _written(points: Points) -> str:
    """The file's units of length, for a message."""
    names = []
    for unit, multiple in zip(points.units, points.unit_multiples, strict=False):
        name = "µm" if length_scale(unit) == 1 else unit.strip("()[] ") or "not given"
        names.append(name if multiple == 1 else f"{multiple:g} {name}")
    return ", ".join(dict.fromkeys(names))


def _is_stated(points: Points) -> bool:
    return all(length_scale(unit) for unit in points.units)


def _length_problem(points: Points, pixel_size: np.ndarray | None) -> str:
    """Why the lengths cannot be had in µm, or "" if they can."""
    is_3d = len(points.axes) == 3
    if pixel_size is None:
        if _is_stated(points):
            return ""
        example = "(x, y, z), such as (0.65, 0.65, 2)" if is_3d else "0.65"
        ones = "(1, 1, 1)" if is_3d else "1"
        return (
            f"The file does not state its scale (its unit is {_written(points)}). Give the µm in "
            f"one unit of its coordinates as pixel_size={example}, or {ones} if they are µm "
            "already."
        )
    if not is_3d or len(pixel_size) == 3:
        return ""
    if len(pixel_size) == 2:
        return "The tracks are 3D: give pixel_size=(x, y, z)."
    if _z_has_its_own_unit(points, pixel_size[0]):
        size = f"{pixel_size[0]:g}"
        return (
            "z is in slices, whose spacing is not the size of a pixel. Give all three in µm as "
            f"pixel_size=(x, y, z), such as ({size}, {size}, 2) for slices 2 µm apart."
        )
    return ""


def _z_has_its_own_unit(points: Points, pixel_size: float) -> bool:
    x_unit, _, z_unit = points.units
    if length_scale(z_unit):
        return False
    if points.z_in_slices or (z_unit and z_unit != x_unit):
        return True
    # A size of 1 says that the coordinates are µm already, even if they are whole numbers.
    return pixel_size != 1 and not (points.axes[2] % 1).any()


def _scales(points: Points, pixel_size: np.ndarray | None) -> np.ndarray:
    dims = len(points.axes)
    written = _written(points)
    if pixel_size is None:
        converted = "" if written == "µm" else ", converted to µm"
        points.notes.append(f"lengths: {written}, as the file states{converted}")
        units = np.array([length_scale(unit) for unit in points.units], float)
        return units * points.unit_multiples[:dims]
    sizes = ", ".join(f"{size:g}" for size in pixel_size[:dims])
    overridden = f", which overrides {written} as the file states" if _is_stated(points) else ""
    points.notes.append(f"lengths: {sizes} µm a unit, from pixel_size{overridden}")
    return np.broadcast_to(pixel_size[:dims], dims)


def _interval(points: Points, given: float | None) -> float:
    stated, why = points.interval
    if given is None:
        assert stated is not None
        points.notes.append(f"frame interval: {time_text(stated)}, {why}")
        return stated
    overridden = f", which overrides the file's {time_text(stated)}" if stated else f" ({why})"
    points.notes.append(f"frame interval: {time_text(given)}, from frame_interval{overridden}")
    return given
