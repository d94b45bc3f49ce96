"""Algorithm 1 with and without its early limit on steps: `uv run validation/step_limit.py [CASE]`.

Few particles and final steps are used, since such a run remembers its early rounds best.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from cellmotility.inference import Schedule
from cellmotility.models.electrotaxis import Parameters, corneal_study
from cellmotility.models.electrotaxis.fitting import EARLY_MAX_STEPS, temper
from cellmotility.models.electrotaxis.model import parameter_names
from cellmotility.parallel import run_jobs
from electrotaxis_validation import simulated_study

SIMULATIONS = 256
SCHEDULE = Schedule(particles=150, final_steps=10)
STEADY = Parameters(v=1, delta_w=3, D=0.1, gamma4=1)  # it needs twice the limit's steps
CASES = {  # the study, the model, and the number of seeds each way
    "corneal_g4": (partial(corneal_study, "combined", "computed"), "g4", 40),
    "steady_g4": (partial(simulated_study, STEADY, seed=0, frames=10), "g4", 20),
}


def outcome(study, model, seed, limit):
    run = temper(study, model, SIMULATIONS, SCHEDULE, seed, limit)
    samples = pd.DataFrame(run.points, columns=parameter_names(model))
    means = samples.mean().add_prefix("mean of ")
    sds = samples.std().add_prefix("sd of ")
    log_likelihood = np.median(run.history[-1].log_likelihoods)
    return {**means, **sds, "log likelihood": log_likelihood, "rounds": len(run.rounds)}


def outcomes(study, model, seeds, limit):
    jobs = [partial(outcome, study, model, seed, limit) for seed in seeds]
    return pd.DataFrame([row for _, row in run_jobs(jobs, label="runs")])


def comparison(study, model, seeds):
    limited = outcomes(study, model, range(seeds), EARLY_MAX_STEPS)
    full = outcomes(study, model, range(seeds, 2 * seeds), None)
    columns = {
        "median with the limit": limited.median(),
        "median without": full.median(),
        "sd between seeds with": limited.std(),
        "sd between seeds without": full.std(),
        "p of no difference": stats.mannwhitneyu(limited, full).pvalue,
    }
    return pd.DataFrame(columns)


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        make_study, model, seeds = CASES[case]
        table = comparison(make_study(), model, seeds)
        print(f"\n{case}\n{table.round(3).to_string()}", flush=True)
