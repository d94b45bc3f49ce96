"""Counting the errors, and holding them against the targets."""

import math

import numpy as np
import pandas as pd
from scipy.stats import binom

from cellmotility import Estimate

MOST_ERRORS = 0.05
CERTAIN = 0.001
"""A setting fails if its count of errors would be this unlikely at `MOST_ERRORS`."""
LEAST_COVERAGE = 0.93
LEAST_SETTING_COVERAGE = 0.87
LEAST_POWER = 0.8
MANY_TRACKS = 30
FEWEST_GIVEN = 40
"""A setting that gave fewer intervals than this counts towards the panel, but not on its own."""
ROUNDING = 1e-9


def score(found: dict, truths: dict) -> list[dict]:
    """One row for each claim: a verdict's `answer`, or "interval", and whether it is `wrong`."""
    rows = []
    for claim, result in found.items():
        truth = truths.get(claim)
        if isinstance(result, tuple):  # it comes with its own truth
            result, truth = result
        if not isinstance(result, Estimate):
            wrong = math.nan if truth is None else float(result in truth)
            rows.append({"claim": claim, "answer": result, "wrong": wrong})
        elif truth is not None and not math.isnan(truth):
            held = result.low - ROUNDING <= truth <= result.high + ROUNDING
            wrong = math.nan if math.isnan(result.low) else float(not held)
            rows.append({"claim": claim, "answer": "interval", "wrong": wrong})
    return rows


def verdict_table(rows: pd.DataFrame, power: dict[str, tuple[str | None, ...]]) -> pd.DataFrame:
    """Each verdict's and alarm's errors over the panel and in its worst setting, and its power."""
    table = {}
    for claim, own in rows[rows.answer != "interval"].groupby("claim", sort=False):
        counts = own.dropna(subset="wrong").groupby("setting").wrong.agg(["sum", "count"])
        chances = binom.sf(counts["sum"] - 1, counts["count"], MOST_ERRORS)
        rates = counts["sum"] / counts["count"]
        row = {
            "settings": len(counts),
            "wrong": own.wrong.mean(),
            "worst": rates.max(),
            "worst setting": rates.idxmax() if rates.max() else "",
        }
        for answer, case in zip(("yes", "no"), power.get(claim, (None, None)), strict=True):
            row[f"case for {answer}"] = case or ""
            row[f"power for {answer}"] = (own.answer[own.case == case] == answer).mean()
        weak = row["power for yes"] < LEAST_POWER or row["power for no"] < LEAST_POWER
        row["met"] = row["wrong"] <= MOST_ERRORS and chances.min() >= CERTAIN and not weak
        table[claim] = row
    return pd.DataFrame.from_dict(table, orient="index")


def interval_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Each interval's coverage with many tracks and with few, and in its worst setting."""
    table = {}
    for claim, own in rows[rows.answer == "interval"].groupby("claim", sort=False):
        many = own.tracks >= MANY_TRACKS
        counts = own.groupby("setting").wrong.agg(["mean", "count"])
        coverage = 1 - counts["mean"][counts["count"] >= min(FEWEST_GIVEN, counts["count"].max())]
        row = {
            "settings": np.count_nonzero(counts["count"]),
            "many": 1 - own.wrong[many].mean(),
            "few": 1 - own.wrong[~many].mean(),
            "given": own.wrong[many].notna().mean(),
            "worst": coverage.min(),
            "worst setting": coverage.idxmin() if coverage.notna().any() else "",
        }
        too_low = row["many"] < LEAST_COVERAGE or row["few"] < LEAST_COVERAGE
        row["met"] = not too_low and row["worst"] >= LEAST_SETTING_COVERAGE
        table[claim] = row
    return pd.DataFrame.from_dict(table, orient="index")
