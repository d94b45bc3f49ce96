"""The two profiles: the settings that a notebook takes where its parameter is `None`."""

from typing import Any

DEFAULT_SEED = 0

PROFILES: dict[str, dict[str, Any]] = {
    "quick": {
        # Prescott et al.
        "particles": 150,
        "simulations": 256,
        "final_steps": 10,
        "tolerance": 0.6,
        "effort": 0.1,
        # Partridge et al.
        "bootstraps": 100,
    },
    "paper": {
        # Prescott et al.
        "particles": 1000,
        "simulations": 500,
        "final_steps": 100,
        "tolerance": 0.3,
        "effort": 1.0,
        # Partridge et al.
        "bootstraps": 1000,
    },
}
