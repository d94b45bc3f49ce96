"""Every verdict, alarm and interval, run on simulated tracks whose truth is known.

`panel` simulates the tracks. The modules `on_...` put the questions and know the answers, and
`scoring` counts the errors. `validation/error_rates.py` runs it all.
"""
