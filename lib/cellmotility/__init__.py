"""Statistics and models of cell motility. Lengths are in µm and times in minutes everywhere."""

import lazy_loader

# The public names stand in __init__.pyi and load on first use, so that importing is instant.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _load(name)
