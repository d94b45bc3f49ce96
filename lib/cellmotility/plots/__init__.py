"""Figures, built on seaborn. They draw results, and compute no science.

Every result draws itself with `.plot()`. The functions here compare several results, and draw
tables. Each takes an optional `ax`, labels it, and returns it. None changes your own Matplotlib
settings, and none leaves out data without saying so on the figure.
"""

import lazy_loader

# The public names stand in __init__.pyi. They load on first use, and so does seaborn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
