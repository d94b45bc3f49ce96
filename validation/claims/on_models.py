"""The claims that simulate a model or run the filter, which are slow and so repeated less often.

They are claims about a model that is built from the tracks. So the truth is what the same model
gives when it is built from very many tracks.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

import cellmotility as cm
from cellmotility.models.run_and_tumble.ingredients import SLIGHT_CHANGE as SLIGHT_ALPHA
from cellmotility.models.run_and_tumble.prediction import TOLERANCE
from cellmotility.models.superstatistics.settings import SLIGHT_CHANGE, judge_change
from claims.on_tracks import BOOTSTRAPS, IS_NOT_SO, IS_SO, wrong_answers
from claims.panel import BROWNIAN, PERSISTENT, Setting

MAX_LAG = 10
REFERENCE_TRACKS = 3000
LONG_TRACKS = 310
"""The notebooks build the model from this many of the T cells."""
FILTER_TRACKS = 60
FILTER_REFERENCE_TRACKS = 1000

CLEAR_CASES = {
    "Brownian, R = 0": BROWNIAN,
    "Brownian, R = 3": replace(BROWNIAN, dims=2),
    "persistent, R = 1": PERSISTENT,
    "few travellers, R = 0": replace(BROWNIAN, process="few travellers"),
    "unlike and noisy, R = 1": replace(PERSISTENT, unlike=0.8, noise=0.5),
}
RADII = dict(zip(CLEAR_CASES.values(), [0, 3, 1, 0, 1], strict=True))
HIGH_FLOOR = CLEAR_CASES["Brownian, R = 3"]
"""In this case the floor p_min holds most of the probability."""
CLOSE_CALLS = HIGH_FLOOR, CLEAR_CASES["unlike and noisy, R = 1"]
"""Here the filter takes all the long tracks, as the notebook does. Elsewhere a few will do."""
PANEL = [
    Setting("Brownian", 30),
    Setting("Brownian", 30, noise=0.5, gaps=0.05),
    Setting("persistent", 3, 4),
    Setting("persistent", 10, 4),
    Setting("persistent", 30, 4),
    Setting("persistent", 30, 4, unlike=0.8),
    Setting("persistent", 300, 2, 3, noise=0.3, unlike=0.4, leaving=True),
    Setting("fractional", 30, 1.5, dims=3),
    Setting("Lévy", 30, 2.2, dims=3),
    Setting("confined", 30, 10),
    Setting("stop and go", 30, 5),
]
POWER = {
    "run and tumble misses the TAMSD": ("Brownian, R = 3", "Brownian, R = 0"),
    "heterogeneity is needed": ("few travellers, R = 0", "persistent, R = 1"),
    "the model's α depends on R": ("Brownian, R = 3", "persistent, R = 1"),
    "the filter depends on p_min": ("Brownian, R = 3", "few travellers, R = 0"),
    "the filter depends on the radius": ("Brownian, R = 0", "unlike and noisy, R = 1"),
}


def ask(setting: Setting, seed: int, count: int | None = None) -> dict:
    """Every claim's `Estimate` or answer on one simulated experiment."""
    tracks = setting.simulate(seed, count or min(setting.tracks, LONG_TRACKS))
    radius = RADII.get(setting, 1)
    found = {}
    with suppress(cm.InsufficientDataError):
        resampling = {"bootstraps": 0 if count else BOOTSTRAPS, "seed": seed}
        misfit = cm.predict_run_and_tumble(tracks, radius, MAX_LAG, [MAX_LAG], **resampling).misfit
        found["run and tumble misses the TAMSD"] = misfit.verdict
        found["the model's largest error"] = misfit.estimate
    with suppress(cm.InsufficientDataError):
        options = {"bootstraps": 0} if count else {}
        needs = cm.check_ingredients(tracks, radius, MAX_LAG, seed=seed, **options)
        found["heterogeneity is needed"] = needs.needs_heterogeneity.verdict
        found["the model's α depends on R"] = needs.depends_on_radius.verdict
        found["α of the model"] = needs.alphas["the full model"]
        found["α of the homogeneous twin"] = needs.needs_heterogeneity.estimate
        found["change of α with R"] = needs.depends_on_radius.estimate
    if not count:
        filtered = tracks if setting in CLOSE_CALLS else tracks[:FILTER_TRACKS]
        found |= _filter(setting, filtered, seed)
    return found


def _filter(setting: Setting, tracks: cm.Tracks, seed: int) -> dict:
    """The truth depends on which rival the tracks pick, so these come with their own."""
    check = cm.check_filter_settings(
        tracks, **_filter_settings(setting), bootstraps=BOOTSTRAPS, seed=seed
    )
    found = {}
    for name, words in ("p_min", "p_min"), ("radius", "the radius"):
        verdict = getattr(check, f"depends_on_{name}")
        truth = _true_change(setting, name, check.rivals[name])
        wrong = wrong_answers(truth, SLIGHT_CHANGE, SLIGHT_CHANGE)
        found[f"the filter depends on {words}"] = verdict.verdict, wrong
        found[f"the filter's change with {words}"] = verdict.estimate, truth
    return found


def _filter_settings(setting: Setting) -> dict:
    return {"p_min": 2e-5 if setting == HIGH_FLOOR else 1e-7, "radius": 1, "a_max": 20}


@cache
def _true_change(setting: Setting, name: str, rival: float) -> float:
    many = setting.simulate(10**6, FILTER_REFERENCE_TRACKS)
    settings = _filter_settings(setting)
    fits = [cm.superstatistics(many, **each) for each in (settings, settings | {name: rival})]
    return judge_change(name, *fits, bootstraps=0, seed=0).estimate.value


def truths(setting: Setting) -> dict:
    """The true answers in one setting."""
    reference = ask(setting, seed=10**6, count=REFERENCE_TRACKS)
    known = {name: each.value for name, each in reference.items() if not isinstance(each, str)}
    error = known["the model's largest error"]
    change = np.abs(known["change of α with R"])
    needed = known["α of the model"] > 1.1 > known["α of the homogeneous twin"]
    return known | {
        "run and tumble misses the TAMSD": wrong_answers(error, TOLERANCE, TOLERANCE),
        "the model's α depends on R": wrong_answers(change, SLIGHT_ALPHA, SLIGHT_ALPHA),
        "heterogeneity is needed": IS_SO if needed else IS_NOT_SO,
    }
