"""Plots. Each takes results and an `Axes`, returns the `Axes`, and computes nothing."""
