"""Models of cell motion: electrotaxis, run and tumble, superstatistics."""

import lazy_loader

from cellmotility.machine_code import guard_cache

guard_cache()

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["electrotaxis"])
