"""Whole fits. The comparison with ELFI builds an environment of its own, through uv."""

import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, cores

from cellmotility import paths
from cellmotility.models.electrotaxis import Parameters, compare_models, corneal_study, fit
from electrotaxis_validation import simulated_study

SCALED = ["V", "tau", "g"]


def timed(count, function, *args, **kwargs):
    with cores(count):
        start = time.perf_counter()
        function(*args, **kwargs)
        return time.perf_counter() - start


def against_elfi(study):
    """Time per effective sample, and the worst error of the mean of V, τ or g.

    Our effective size comes from the scatter of the means between seeds, so it is charged for the
    emulator's error too. ELFI is given our kernel, and starts in the posterior with its covariance.
    """
    reference = fit(study, "g4", "converged", seed=99, tolerance=0.1).samples
    with cores(1):
        start = time.perf_counter()
        means = pd.DataFrame(
            [fit(study, "g4", "converged", seed=seed).samples.mean() for seed in range(12)]
        )
        each = (time.perf_counter() - start) / len(means)
    size = (reference.var() / means.var()).min()
    errors = ((means - reference.mean()) / reference.std())[SCALED].abs().max(axis=1)

    logs = np.log(reference[["v", "delta_w", "D", "gamma4"]])
    needs = "elfi numba pandas pooch lazy-loader threadpoolctl tqdm defusedxml python-calamine"
    command = ["uv", "run", "-q", "--no-project", "--isolated", "-p", "3.11"]
    command += [f"--with={name}" for name in needs.split()]
    proposal = json.dumps([list(logs.mean()), logs.cov().to_numpy().tolist()])
    command += [Path(__file__).with_name("elfi_peer.py"), proposal]
    environment = os.environ | {"PYTHONPATH": str(paths.PACKAGE.parent), "NUMBA_NUM_THREADS": "1"}
    output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    peer = json.loads(output.splitlines()[-1])
    peer_error = (
        ((pd.Series(peer["means"]) - reference.mean()) / reference.std())[SCALED].abs().max()
    )
    return Row(
        f"a posterior of {{4}}: effective size {size:.0f}, error {errors.mean():.2f} sd",
        each,
        f"ELFI, per effective sample: size {peer['size']:.0f} in {peer['seconds']:.0f} s, "
        f"error {peer_error:.2f} sd",
        (peer["seconds"] / peer["size"]) / (each / size),
        "10",
    )


def rows():
    corneal = corneal_study(convention="computed")
    fit(corneal, "control", "converged")
    yield against_elfi(corneal)
    simulated = simulated_study(Parameters(2.2, 0.3, 0.04, gamma1=0.2, gamma3=0.3), seed=7)
    for name, study in [("corneal", corneal), ("simulated {1,3}", simulated)]:
        ours = timed(1, partial(compare_models, method="converged"), study)
        paper = timed(1, fit, study, "g4", "algorithm1")
        yield Row(
            f"all 16 models, {name} data", ours, "{4} alone by Algorithm 1", paper / ours, "1"
        )
        if study is corneal:
            both = timed(2, partial(compare_models, method="converged"), study)
            yield Row("the same on two cores", both, "one core", ours / both, "1.8")
            both = timed(2, fit, study, "g4", "algorithm1")
            yield Row("{4} by Algorithm 1, two cores", both, "one core", paper / both, "1.8")
