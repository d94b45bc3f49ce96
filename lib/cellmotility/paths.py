"""Where everything lives, in a checkout and in an installed wheel."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_BUNDLED = PACKAGE / "bundled"  # the wheel carries notebooks/ and data/ here

CHECKOUT = None if _BUNDLED.is_dir() else PACKAGE.parents[1]
NOTEBOOKS = (CHECKOUT or _BUNDLED) / "notebooks"
DATA = (CHECKOUT or _BUNDLED) / "data"


def default_out() -> Path:
    """The folder that a run writes to, unless it is told another."""
    return (CHECKOUT or Path.cwd()) / "build"


def local_data() -> Path | None:
    """The user's own copy of the measured files, if `CELLMOTILITY_DATA` names one."""
    folder = os.environ.get("CELLMOTILITY_DATA")
    return Path(folder).expanduser().resolve() if folder else None
