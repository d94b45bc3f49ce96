"""Models of cell motion: electrotaxis, run and tumble, superstatistics."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["electrotaxis"])
