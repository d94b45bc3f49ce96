"""The table that `trackpy.link` returns, in pixels and frames."""

from cellmotility.readers.columns import Format, axis_names

FORMAT = Format(
    name="trackpy",
    signs=[["particle", "frame", "x", "y"], ["mass", "ecc", "raw_mass"]],
    columns={"track": ["particle"], "frame": ["frame"], **axis_names("{x}")},
    advice="Link the features with trackpy.link, and save its result.",
)
