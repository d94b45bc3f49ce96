"""Tables of no known tracker, by the names that people usually give their columns."""

from cellmotility.readers.columns import Format, axis_names

USUAL_COLUMNS = {
    "track": [
        *("track_id", "tracklet_id", "tracking_id", "track", "track no", "track nr"),
        *("track number", "particle", "particle_id", "trajectory", "trajectory_id"),
        *("cell_id", "cell", "cell no", "cell number", "ID"),
    ],
    "frame": [
        *("frame", "frame_id", "frame no", "frame nr", "frame number", "frame index"),
        *("time index", "timepoint"),
    ],
    "time": ["t", "time", "timestamp", "elapsed time", "position_t", "timepoint"],
    "unit": ["unit", "units"],
    **axis_names(
        *("{x}", "position {x}", "{x} position", "pos {x}", "{x} pos", "centroid {x}"),
        *("{x} centroid", "center {x}", "{x} coordinate", "{x} coord", "location {x}"),
    ),
}

PLAIN = Format("plain", [["track", "frame", "x", "y"]], USUAL_COLUMNS | {"track": ["track"]})
GENERIC = Format("generic", [[]], USUAL_COLUMNS)
