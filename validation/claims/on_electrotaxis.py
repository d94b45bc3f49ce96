"""The claims that the electrotaxis notebooks print about the reproduction.

They are about a fitted model, a sampler and seeds, so each has its own simulated data.
"""

from dataclasses import dataclass, replace

import numpy as np

from cellmotility.inference import Posterior
from cellmotility.inference.evidence import BATCHES, log_mean_weight
from cellmotility.models import electrotaxis as model
from cellmotility.reproduce.table_patterns import keeps_order
from claims.on_tracks import IS_NOT_SO, IS_SO

CELL = model.Parameters(1, 0.1, 0.05, gamma4=1)
GAP = "the held-out displacement is mispredicted"
LEAD = "a model leads in evidence"
ORDER = "an order within Table S1 or S2 reproduces"


@dataclass(frozen=True)
class Effect:
    """How large each claim's effect truly is: none, clearly there, or clearly reversed."""

    sign: int
    tracks: int = 56

    def __str__(self) -> str:
        return {0: "no effect", 1: "a clear effect", -1: "a reversed effect"}[self.sign]


PANEL = []
CLEAR_CASES = {str(each): each for each in map(Effect, (0, 1, -1))}
POWER = {
    GAP: ("a clear effect", "no effect"),
    LEAD: ("a clear effect", "a reversed effect"),
    ORDER: ("a clear effect", "a reversed effect"),
}


def noisy_ranking(true_lead: float, rng: np.random.Generator) -> model.Ranking:
    """Batches that share a noise of sd 13, as at n = 500, and have an sd of 3 of their own."""
    shared = rng.normal(0, 13, BATCHES)
    posteriors = {}
    for name, level in {"g4": true_lead, "g14": 0}.items():
        batches = level + shared + rng.normal(0, 3, BATCHES)
        estimate, error = log_mean_weight(batches)
        posteriors[name] = Posterior(None, estimate, error, None, {}, {}, tuple(batches))
    return model.Ranking(posteriors)


def held_out_study(truth: model.Parameters, cells: int, seed: int) -> model.Study:
    """Simulated cells after the paper's field has reversed."""
    tracks = model.simulate(truth, model.Protocol(model.PAPER_FIELD), cells, seed=seed).tracks
    held_out = model.Assay.of("held out", tracks, model.PAPER_FIELD, [model.Window(36, 60)])
    return model.Study((held_out,))


def ask(effect: Effect, seed: int) -> dict:
    """γ4 is doubled or halved, the lead is 20, and the order is 5 standard deviations wide."""
    rng = np.random.default_rng(seed)
    study = held_out_study(replace(CELL, gamma4=2.0**effect.sign), effect.tracks, 1000 + seed)
    gap = model.prediction.displacement_gap(CELL, study, seed)
    lead = noisy_ranking(20 * effect.sign, rng).lead("g4")
    return {
        GAP: gap.verdict,
        LEAD: lead.verdict,
        ORDER: keeps_order(rng.normal(5 * effect.sign, 1, 3)).verdict,
        "gap in the held-out displacement": gap.estimate,
        "lead in evidence": lead.estimate,
    }


def truths(effect: Effect) -> dict:
    """The true answers."""
    ahead = IS_SO if effect.sign > 0 else IS_NOT_SO
    known = {GAP: IS_SO if effect.sign else IS_NOT_SO, LEAD: ahead, ORDER: ahead}
    known["lead in evidence"] = 20 * effect.sign
    if not effect.sign:
        known["gap in the held-out displacement"] = 0
    return known
