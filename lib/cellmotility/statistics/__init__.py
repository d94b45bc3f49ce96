"""Statistics of tracks that assume no model."""
