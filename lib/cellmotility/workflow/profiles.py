"""The two profiles: the settings that a notebook takes where its parameter is `None`."""

from typing import Any

DEFAULT_SEED = 0

PROFILES: dict[str, dict[str, Any]] = {
    "quick": {
        # Prescott et al.
        "particles": 200,
        "simulations": 250,
        "final_steps": 10,
        # Partridge et al.
        "bootstraps": 100,
    },
    "paper": {
        # Prescott et al.
        "particles": 1000,
        "simulations": 500,
        "final_steps": 100,
        # Partridge et al.
        "bootstraps": 1000,
    },
}
