"""Tracks: the type, the readers and the data sets."""
