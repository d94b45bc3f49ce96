"""Bayesian inference for any prior and any likelihood. Nothing here knows about cells.

Read `prior`, `synthetic`, `moves`, `smc` and `evidence` in that order: they are the method of
Prescott et al. The folder `emulator` goes beyond the paper, and removes that method's noise.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["smc"],
    submod_attrs={
        "emulator.likelihood": ["ConvergenceError"],
        "moves": ["Target"],
        "posterior": ["Posterior"],
        "prior": ["Box"],
        "smc": ["Schedule"],
    },
)
