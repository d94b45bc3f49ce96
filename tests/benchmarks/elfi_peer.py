"""ELFI's synthetic-likelihood MCMC on our kernel, for `bench_fits.py`. It needs numpy 1."""

import json
import sys
import time

import elfi
import numpy as np
import pandas as pd
from elfi.methods.mcmc import eff_sample_size
from scipy import stats

from cellmotility.models.electrotaxis import Likelihood, corneal_study, with_scaled

BOUNDS = {"v": 5, "delta_w": 5, "D": 0.5, "gamma4": 2}
# The chain sticks unless the log likelihood's noise is near 1, which takes this many cells.
LIKELIHOOD = Likelihood(corneal_study(convention="computed"), 50_000)


class LogOfUniform(elfi.Distribution):
    """The chain runs on logarithms, where the ridge is straight."""

    @staticmethod
    def rvs(bound, size=1, random_state=None):
        return np.log(bound) - stats.expon.rvs(size=size, random_state=random_state)

    @staticmethod
    def logpdf(x, bound):
        return np.where(x < np.log(bound), x - np.log(bound), -np.inf)


def simulator(*logs, batch_size=1, random_state=None):
    """The summaries are reduced inside the kernel, so ELFI pays nothing for handling them."""
    table = pd.DataFrame(np.exp(np.column_stack(logs)), columns=list(BOUNDS))
    return LIKELIHOOD(table, random_state.randint(2**31))[:, None]


model = elfi.ElfiModel()
priors = [elfi.Prior(LogOfUniform, bound, model=model, name=name) for name, bound in BOUNDS.items()]
elfi.Summary(
    lambda y: y, elfi.Simulator(simulator, *priors, observed=np.zeros((1, 1))), name="score"
)
sampler = elfi.BSL(model, 1, "score", likelihood=lambda simulated, _: simulated.item(), seed=0)
centre, covariance = map(np.array, json.loads(sys.argv[1]))
simulator(*centre, random_state=np.random.RandomState(0))
start = time.perf_counter()
chain = sampler.sample(6000, covariance, centre, list(BOUNDS), bar=False).samples
seconds = time.perf_counter() - start
samples = with_scaled(np.exp(pd.DataFrame(chain)))
size = min(eff_sample_size(values.to_numpy()) for _, values in samples.items())
print(json.dumps({"seconds": seconds, "size": size, "means": samples.mean().to_dict()}))
