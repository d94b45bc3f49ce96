from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellmotility import paths
from cellmotility.reproduce.table_patterns import SEEDS_FILE, keeps_order, table_patterns


def outcomes(true_lead, repeats=200):
    leads = np.random.default_rng(0).normal(true_lead, 1, (repeats, 3))
    return Counter(keeps_order(three_seeds).verdict for three_seeds in leads)


def test_a_tie_is_seldom_given_an_order():
    found = outcomes(0)
    assert found["yes"] + found["no"] <= stats.binom.ppf(0.999, 200, 0.05)


@pytest.mark.parametrize(("true_lead", "right"), [(5, "yes"), (-5, "no")])
def test_a_clear_order_is_found(true_lead, right):
    assert outcomes(true_lead)[right] >= 0.8 * 200


def test_the_published_table_has_its_own_leads():
    published = pd.read_csv(paths.DATA / "published.csv", index_col="quantity").published
    table = table_patterns("Table S2", published)
    assert table.lead_in_this_run.tolist() == table.lead_in_paper.tolist() == [11, 29, 18, 4, 7, 3]


def test_the_stored_default_seed_is_the_committed_reproduction():
    """If this fails after a change to the sampler, run `validation/reproduction_seeds.py` again."""
    stored = pd.read_csv(SEEDS_FILE, index_col="quantity").seed_0
    committed = pd.read_csv(paths.CHECKOUT / "figures" / "reproduction.csv", index_col="quantity")
    np.testing.assert_allclose(stored, committed.ours[stored.index], rtol=1e-5)
