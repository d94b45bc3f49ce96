"""The reports on a reader's own tracks: their input, their wording and their page."""
