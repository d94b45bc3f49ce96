"""One module for each tracker. A new table is one more `Format` in `TABLE_FORMATS`."""

from cellmotility.readers.formats import (
    btrack,
    cellprofiler,
    generic,
    icy,
    imaris,
    manual_tracking,
    motile,
    mtrackj,
    napari,
    own_csv,
    trackmate,
    trackpy,
)

TABLE_FORMATS = (
    own_csv.FORMAT,
    imaris.FORMAT,
    trackmate.FORMAT,
    imaris.TRIMMED,
    mtrackj.FORMAT,
    manual_tracking.FORMAT,
    trackpy.FORMAT,
    cellprofiler.FORMAT,
    icy.FORMAT,
    motile.FORMAT,
    btrack.FORMAT,
    napari.POINTS_3D,
    napari.POINTS_2D,
    generic.PLAIN,
    napari.TRACKS,
    generic.GENERIC,
)
"""A table is of the first of these that its header matches. The last matches any."""


def first_frame_of(name: str) -> int:
    """The number of a movie's first frame in the format of this name: 1 if it is known to be."""
    return next((form.first_frame for form in TABLE_FORMATS if form.name == name), 0)
