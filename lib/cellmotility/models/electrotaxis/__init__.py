"""Electrotaxis, after Prescott et al. 2021: simulate the model, fit it, and choose among 16."""

from cellmotility.models.electrotaxis import assessment, prediction, recordings
from cellmotility.models.electrotaxis.corneal import PAPER_FIELD, corneal_study
from cellmotility.models.electrotaxis.fitting import MODELS, Ranking, compare_models, fit
from cellmotility.models.electrotaxis.model import Field, Parameters, Protocol, simulate
from cellmotility.models.electrotaxis.stationary import polarisation
from cellmotility.models.electrotaxis.study import Assay, Likelihood, Study
from cellmotility.models.electrotaxis.summaries import Window, summarise

__all__ = [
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
    "fit",
    "polarisation",
    "prediction",
    "recordings",
    "simulate",
    "summarise",
]
