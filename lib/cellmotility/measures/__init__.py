"""Measures for your own tracks: speeds, quality checks, drift and comparisons."""
