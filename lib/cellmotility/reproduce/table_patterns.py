"""Which patterns within Tables S1 and S2 of Prescott et al. reproduce.

Every entry can be within its tolerance while a column ranks the posteriors in another order. So
each pair of posteriors is compared too, beside the scatter of that comparison between seeds.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from cellmotility import paths
from cellmotility.models.electrotaxis.corneal import REPLICATES
from cellmotility.statistics.bootstrap import LEVEL, Estimate
from cellmotility.statistics.verdicts import Verdict, exceeds

SEEDS_FILE = paths.DATA / "reproduction_seeds.csv"
"""Our numbers at the paper's settings, by seed. `validation/reproduction_seeds.py` writes it."""


def keeps_order(leads: np.ndarray) -> Verdict:
    """Test whether the posterior that the paper ranks higher leads here too, on average over seeds.

    `leads` holds its lead in log likelihood for each seed. "No" means that the order is reversed.
    """
    mean = leads.mean()
    reach = stats.t.ppf((1 + LEVEL) / 2, len(leads) - 1) * stats.sem(leads)
    lead = Estimate(mean, mean - reach, mean + reach)
    return exceeds("Is the order the paper's?", "the mean lead", lead, null=0, margin=0)


def table_patterns(name: str, ours: Mapping[str, float]) -> pd.DataFrame:
    """Compare every two posteriors on each replicate of "Table S1" or "Table S2".

    `ours` holds this run's entries, under their names in `data/published.csv`. Each row gives the
    lead of the posterior that the paper ranks higher: in the paper, in this run, and at its lowest
    and highest over the seeds of `SEEDS_FILE`. The verdict rests on those seeds alone.
    """
    published = pd.read_csv(paths.DATA / "published.csv", index_col="quantity").published
    by_seed = pd.read_csv(SEEDS_FILE, index_col="quantity")
    rows = []
    for data in ("replicate_1", "replicate_2"):
        entry = {posterior: f"{name}, {posterior} posterior on {data}" for posterior in REPLICATES}
        paper_scores = pd.Series({posterior: published[key] for posterior, key in entry.items()})
        for better, worse in combinations(paper_scores.sort_values(ascending=False).index, 2):
            leads = by_seed.loc[entry[better]] - by_seed.loc[entry[worse]]
            rows.append(
                {
                    "data": data,
                    "better_in_paper": better,
                    "worse_in_paper": worse,
                    "lead_in_paper": paper_scores[better] - paper_scores[worse],
                    "lead_in_this_run": ours[entry[better]] - ours[entry[worse]],
                    "lowest_over_seeds": leads.min(),
                    "highest_over_seeds": leads.max(),
                    "same_order": keeps_order(leads.to_numpy()).verdict,
                }
            )
    return pd.DataFrame(rows)
