"""Every verdict, alarm and interval, run on simulated tracks whose truth is known.

`panel` simulates the tracks, `on_tracks`, `on_models` and `on_studies` put the questions and know
the answers, and `scoring` counts the errors. `validation/error_rates.py` runs it all.
"""
