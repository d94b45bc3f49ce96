"""The converged fit, which replaces the noisy synthetic likelihood by a smooth emulator of it.

`converged` states the method and runs its stages. `polynomial` fits a polynomial to noisy values,
`likelihood` makes a likelihood of it and measures its error, and `boxes` chooses where to fit next.
"""
