"""The kernel against its fine-step twin, all over the prior: `uv run validation/simulator.py`.

A third of the points are uniform in the prior. The rest have ΔW spread over its orders of
magnitude.
"""

from functools import partial

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis import (
    Field,
    Parameters,
    Protocol,
    Window,
    simulate,
    summarise,
)
from cellmotility.models.electrotaxis.model import as_rows
from cellmotility.models.electrotaxis.study import PAPER_PRIOR
from cellmotility.parallel import run_jobs
from electrotaxis_twin import twin_tracks

CELLS = 20_000
PROTOCOL = Protocol(Field.of({20: (1, 0)}), 12)
WINDOWS = [Window(0, 4), Window(4, 12)]


def errors(number):
    rng = np.random.default_rng(number)
    convention = "computed" if number % 2 else "printed"
    row = rng.random(7) * as_rows(PAPER_PRIOR)[0]
    row[3:] *= rng.random(4) < 0.5  # each γ is present in half of the points
    if number % 3:
        row[1] = 10 ** rng.uniform(-3.5, 0)  # ΔW
    twin = summarise(twin_tracks(Parameters(*row), PROTOCOL, CELLS, convention, number), WINDOWS)
    run = simulate(Parameters(*row), PROTOCOL, 10 * CELLS, seed=number, convention=convention)
    ours = summarise(run.tracks, WINDOWS)
    means = (ours.mean() - twin.mean()) / twin.std()
    sds = ours.std() / twin.std() - 1
    return {"of a mean, in sds": means.abs().max(), "of an sd, relative": sds.abs().max()}


if __name__ == "__main__":
    table = pd.DataFrame(dict(run_jobs([partial(errors, k) for k in range(60)], label="points"))).T
    print(f"The largest error among 8 summaries. Noise alone gives about {1.8 / CELLS**0.5:.3f}.")
    print(table.agg(["median", "max"]).round(3))
