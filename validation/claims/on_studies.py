"""The claim that two conditions differ, on simulated studies of five mice a condition.

The cells of both conditions are alike, and differ only in how they were followed. The one exception
is the clear case for a "yes".
"""

from dataclasses import dataclass, replace

import numpy as np

import cellmotility as cm
from cellmotility.measures.replicates import (
    MARGINS,
    MEASURES,
    OF_TRACKS,
    OF_WALK,
    measure_replicates,
)
from claims.on_tracks import IS_NOT_SO, IS_SO
from claims.panel import Setting

MICE = 5
MOUSE_SPREAD = 0.03
"""The standard deviation of log speed between mice."""


@dataclass(frozen=True)
class Study:
    """How the second condition differs from the first, whose tracks span 20 frames."""

    cells: Setting
    span: int = 20
    gaps: float = 0
    stubs: bool = False
    speed: float = 1
    models: bool = False

    def __str__(self) -> str:
        words = [f"{self.cells} a mouse", f"spans of 20 and {self.span}"]
        words += [name for name in ("gaps", "stubs", "models") if getattr(self, name)]
        return ", ".join([*words, f"speed × {self.speed:g}"])

    @property
    def tracks(self) -> int:
        return 2 * MICE * self.cells.tracks

    def simulate(self, seed: int) -> cm.Tracks:
        rng = np.random.default_rng([seed, *str(self).encode()])
        tracks = self.cells.simulate(int(rng.integers(2**32)), self.tracks)
        mouse = np.arange(len(tracks)) % (2 * MICE)
        treated = mouse >= MICE
        speeds = rng.lognormal(0, MOUSE_SPREAD, 2 * MICE)[mouse] * np.where(treated, self.speed, 1)
        spans = np.where(treated, self.span, 20)
        if self.stubs:
            spans[treated & (rng.random(len(tracks)) < 0.4)] = 1
        owner = tracks.track_index
        lost = treated[owner] & (rng.random(len(owner)) < self.gaps) & (tracks.frames > 0)
        labels = {"condition": np.where(treated, "b", "a"), "replicate": mouse.astype(str)}
        tracks = replace(tracks, positions=tracks.positions * speeds[owner, None], labels=labels)
        return tracks.only_points((tracks.frames <= spans[owner]) & ~lost)


WALKERS = Setting("persistent", 30, 3, noise=0.2, unlike=0.3)
PANEL = [
    Study(WALKERS),
    Study(WALKERS, span=9),
    Study(Setting("Brownian", 30), span=9),
    Study(Setting("Brownian", 30), gaps=0.09),
    Study(WALKERS, gaps=0.09),
    Study(WALKERS, stubs=True),
    Study(Setting("Brownian", 10, drift=0.5), span=40),
]
WITH_MODELS = [replace(study, models=True) for study in PANEL[1:4]]
CLEAR_CASES = {
    "like cells": Study(replace(WALKERS, tracks=86, unlike=0.1)),
    "cells that are 30% faster": Study(replace(WALKERS, tracks=86), speed=1.3),
}
POWER = {"conditions differ in speed": ("cells that are 30% faster", "like cells")}


def ask(study: Study, seed: int) -> dict:
    """The verdicts, and each measure's interval, on one simulated study."""
    measures = list(MEASURES if study.models else OF_TRACKS | OF_WALK)
    measured = measure_replicates(study.simulate(seed), measures, arrest_speed=1, seed=seed)
    table = cm.compare_conditions(measured.replicates, margins=MARGINS).set_index("measure")
    found = {
        "conditions differ in speed": table.verdict["mean_speed"],
        "conditions differ in any measure": "yes" if "yes" in set(table.verdict) else "quiet",
    }
    for name, row in table.iterrows():
        found[f"difference in {name}"] = cm.Estimate(row.difference, row.low, row.high)
    return found


def truths(study: Study) -> dict:
    """The true answers in one study."""
    if study.speed != 1:
        return {"conditions differ in speed": IS_SO}
    verdicts = ["conditions differ in speed", "conditions differ in any measure"]
    return dict.fromkeys(verdicts, IS_NOT_SO) | {f"difference in {name}": 0 for name in MEASURES}
