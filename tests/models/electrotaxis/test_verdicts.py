"""The claims that the electrotaxis notebooks print, on simulated data where the answer is known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellmotility.models.electrotaxis import examples, fit
from cellmotility.models.electrotaxis.diagnostics import follow_chains
from cellmotility.models.electrotaxis.prediction import displacement_gap
from claims.on_electrotaxis import CELL, held_out_study, noisy_ranking


def gap_outcomes(truth, samples, repeats=100):
    """The verdicts on the reversal of 56 cells, as many as the paper has."""
    found = Counter()
    for seed in range(repeats):
        study = held_out_study(truth, 56, 1000 + seed)
        found[displacement_gap(samples, study, seed).verdict] += 1
    return found


def test_the_true_model_seldom_has_a_displacement_gap():
    found = gap_outcomes(CELL, CELL)
    assert found["yes"] <= stats.binom.ppf(0.999, 100, 0.05)
    assert found["no"] >= 80


def test_cells_that_turn_more_strongly_than_predicted_have_a_gap():
    assert gap_outcomes(replace(CELL, gamma4=2), CELL)["yes"] >= 80


def test_a_posterior_too_wide_to_predict_leaves_the_gap_undecided():
    samples = pd.DataFrame({"v": 1, "delta_w": 0.1, "D": 0.05, "gamma4": np.linspace(0, 2, 10)})
    assert gap_outcomes(CELL, samples, repeats=5) == {"undecided": 5}


@pytest.mark.parametrize(("true_lead", "right"), [(0, None), (20, "yes"), (-20, "no")])
def test_a_lead_in_evidence_is_found_where_it_is_and_nowhere_else(true_lead, right):
    rng = np.random.default_rng(0)
    found = Counter(noisy_ranking(true_lead, rng).lead("g4").verdict for _ in range(100))
    if right:
        assert found[right] >= 80
    else:
        assert found["yes"] <= stats.binom.ppf(0.999, 100, 0.025)


def test_the_error_of_a_difference_is_its_scatter_and_not_the_shared_noise():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(noisy_ranking(30, rng).differences().iloc[1] for _ in range(200))
    ratio = np.sqrt((rows.standard_error**2).mean()) / rows.difference.std()
    assert abs(ratio - 1) < 4 / np.sqrt(2 * 200)


def test_noise_moves_chains_out_of_the_posterior_and_the_control_leaves_them():
    study = examples.simulated_study()
    start = fit(study, "g4", "converged", tolerance=1, evidence_error=1)

    def shift(simulations, chains, noisy):
        table = follow_chains(study, start, simulations, chains, steps=100, noisy=noisy)
        first = table.iloc[0]
        last = table.iloc[-1]
        return abs(last["mean"] - first["mean"]) / np.hypot(first["sem"], last["sem"])

    assert shift(2000, 100, noisy=False) < 4 < shift(10, 400, noisy=True)
