"""From a tracker's file to `Tracks`.

`reading` is the way in. Each module of `formats` turns one tracker's file into `points.Points`;
those that are tables share `table_points`. Then `assembly` makes the points into tracks.
"""
