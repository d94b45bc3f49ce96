"""Statistics of tracks that assume no model."""

from cellmotility.machine_code import guard_cache

guard_cache()
