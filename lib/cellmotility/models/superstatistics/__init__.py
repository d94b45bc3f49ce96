"""Superstatistics: a persistent walk whose persistence and activity change (Eqs. 13 to 23).

    v_t = q_t v_{t−1} + a_t n_t

The persistence q and the activity a are hidden states on a 200 × 200 grid. Between frames they may
jump anywhere, since each cell of the grid keeps at least the probability p_min, or change a little,
which is a blur by a box of some radius.

`steps` prepares the tracks, `kernel` is the compiled filter, `passes` runs it over many tracks, and
`fitting` holds the public calls.
"""

from cellmotility.models.superstatistics.fitting import Superstatistics, one_step, superstatistics

__all__ = ["Superstatistics", "one_step", "superstatistics"]
