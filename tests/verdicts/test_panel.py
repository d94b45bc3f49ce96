"""A small, seeded version of validation/error_rates.py."""

import pandas as pd
import pytest
from scipy.stats import binom

import cellmotility as cm
import error_rates
from claims import on_designs, on_models, on_studies, on_tracks, panel, scoring
from claims.panel import Setting


def assert_few_errors(rows):
    """No claim is wrong more often than an error rate of 5% could give by chance."""
    counts = rows.dropna(subset="wrong").groupby("claim").wrong.agg(["sum", "count"])
    chances = binom.sf(counts["sum"] - 1, counts["count"], scoring.MOST_ERRORS)
    assert list(counts.index[chances < 0.01 / len(counts)]) == []


def test_claims_on_tracks_are_seldom_wrong(monkeypatch):
    monkeypatch.setattr(on_tracks, "REFERENCE_TRACKS", 2000)
    settings = [
        Setting("Brownian", 30, unlike=0.6, leaving=True),
        Setting("persistent", 30, 3, dims=3, noise=0.5, gaps=0.05),
        Setting("confined", 10, 10),
    ]
    rows = pd.concat(error_rates.run(on_tracks, setting, "", 12) for setting in settings)
    assert rows.claim.nunique() > 35
    assert_few_errors(rows)


@pytest.mark.parametrize("case", panel.CLEAR_CASES)
def test_clear_cases_get_the_right_verdict(case):
    found = on_tracks.ask(panel.CLEAR_CASES[case], seed=0)
    for claim, cases in on_tracks.POWER.items():
        if case in cases:
            assert found[claim] == ("yes", "no")[cases.index(case)], claim


@pytest.mark.parametrize("case", ["persistent, R = 1", "few travellers, R = 0"])
def test_clear_cases_get_the_right_verdict_on_heterogeneity(case):
    setting = on_models.CLEAR_CASES[case]
    found = cm.check_ingredients(setting.simulate(0, 200), on_models.RADII[setting], 10, 30)
    assert found.needs_heterogeneity.verdict == ("no" if "persistent" in case else "yes")


def test_like_conditions_seldom_differ():
    assert_few_errors(error_rates.run(on_studies, on_studies.PANEL[1], "", 10))


@pytest.mark.parametrize("case", on_designs.CLEAR_CASES)
def test_each_design_finds_its_clear_case(case):
    found = on_designs.ask(on_designs.CLEAR_CASES[case], seed=0)
    for claim, cases in on_designs.POWER.items():
        if case in cases:
            assert found[claim][0] == ("yes", "no")[cases.index(case)], claim


def test_the_scoring_finds_a_claim_that_is_often_wrong():
    answers = ["yes"] * 20 + ["undecided"] * 80
    rows = [
        row for each in answers for row in scoring.score({"a": each}, {"a": on_tracks.IS_NOT_SO})
    ]
    table = scoring.verdict_table(pd.DataFrame(rows).assign(setting="s", case=""), {})
    assert table.wrong["a"] == 0.2 and not table.met["a"]
