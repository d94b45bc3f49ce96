"""Beyond the paper: electrotaxis in cells and dishes that differ, fitted to every step of a track.

`fit` and `compare_models` use it by default. Read `population` and `pace` for the model, `kernel`
and `likelihood` for the filter, `coordinates` for the priors, and then `search`, `synthetic`,
`correction`, `posteriors` and `fitting` for the inference.
"""

from cellmotility.models.electrotaxis.whole_track.cells import cell_estimates, log_likelihoods
from cellmotility.models.electrotaxis.whole_track.ingredients import held_out_scores
from cellmotility.models.electrotaxis.whole_track.population import Population, simulate_population
from cellmotility.models.electrotaxis.whole_track.replicas import replicate

__all__ = [
    "Population",
    "cell_estimates",
    "held_out_scores",
    "log_likelihoods",
    "replicate",
    "simulate_population",
]
