"""Electrotaxis, after Prescott et al. 2021: simulate the model, fit it, and choose among 16.

Read `model`, `summaries`, `study`, `fitting` and `ranking` in that order. `kernel` is the compiled
simulator behind them. `whole_track` goes beyond the paper.
"""

from cellmotility.models.electrotaxis import (
    assessment,
    diagnostics,
    examples,
    prediction,
    recordings,
    whole_track,
)
from cellmotility.models.electrotaxis.corneal import PAPER_FIELD, corneal_study
from cellmotility.models.electrotaxis.fitting import fit
from cellmotility.models.electrotaxis.identifiability import ridge_position, with_scaled
from cellmotility.models.electrotaxis.model import (
    MECHANISMS,
    MODELS,
    Parameters,
    simulate,
)
from cellmotility.models.electrotaxis.protocol import Field, Protocol
from cellmotility.models.electrotaxis.ranking import Ranking, compare_models
from cellmotility.models.electrotaxis.stationary import polarisation, stationary_density
from cellmotility.models.electrotaxis.study import Assay, Likelihood, Study
from cellmotility.models.electrotaxis.summaries import Window, summarise, within

__all__ = [
    "MECHANISMS",
    "MODELS",
    "PAPER_FIELD",
    "Assay",
    "Field",
    "Likelihood",
    "Parameters",
    "Protocol",
    "Ranking",
    "Study",
    "Window",
    "assessment",
    "compare_models",
    "corneal_study",
    "diagnostics",
    "examples",
    "fit",
    "polarisation",
    "prediction",
    "recordings",
    "ridge_position",
    "simulate",
    "stationary_density",
    "summarise",
    "whole_track",
    "with_scaled",
    "within",
]
