import pandas as pd
import pytest

from cellmotility import Posterior
from cellmotility.models.electrotaxis import examples
from cellmotility.models.electrotaxis.assessment import PredictiveCheck
from cellmotility.models.electrotaxis.recordings import design
from cellmotility.reports import electrotaxis_findings as findings

BEST = Posterior(pd.DataFrame(), 0, 0, pd.DataFrame(), {"model": "g4"})


@pytest.mark.parametrize(
    ("summary", "statistic", "z", "p_value", "words"),
    [
        ("Y4", "mean", -5, 0.002, "does not fit.*dish, 0–60 min.*kept a steadier speed.*2 µm"),
        ("Y3", "sd", 5, 0.002, "differed more from one another"),
        ("C", "mean", 4, 0.02, "fits.*stands out.*held their course.*is 2, where 3 is"),
        ("Y1", "mean", 2, 0.5, r"fits: [^.]*\(p = 0.5\)\.$"),
    ],
)
def test_a_misfit_is_put_in_words(summary, statistic, z, p_value, words):
    row = {"assay": "dish", "window": "0–60 min", "summary": summary, "statistic": statistic}
    table = pd.DataFrame([row | {"observed": 2.0, "predicted": 3.0, "z": z}])
    text = findings.fit({"g4": PredictiveCheck(table, p_value)}, BEST)
    assert pd.Series([text]).str.contains(words).item(), text


def test_one_dish_in_a_steady_field_is_warned_of():
    plan = design([examples.simulated_recording()])
    drift, speed = findings.warnings(plan, examples.simulated_ranking())
    assert "drifting stage" in drift
    assert "simply faster" in speed
