"""The `Tracks` type, with its units, its own CSV and the measured data sets."""
