"""A small simulated experiment for trying the functions out. The docstrings' examples use it.

Thirty cells are filmed for an hour in a unit field along +x, and thirty more without a field. The
field acts on them by polarity bias alone.

Examples
--------
>>> simulated_study()
Study
  control: 30 cells, over 0–60 min
  field: 30 cells, over 0–60 min
  convention: printed
"""

from dataclasses import replace
from functools import cache

from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.model import Parameters, simulate
from cellmotility.models.electrotaxis.protocol import Field, Protocol, Recording
from cellmotility.models.electrotaxis.ranking import Ranking, compare_models
from cellmotility.models.electrotaxis.study import Assay, Study
from cellmotility.models.electrotaxis.summaries import Window

TRUTH = Parameters(v=1, delta_w=0.1, D=0.05, gamma4=1)
FIELD = Field.of({0: (1, 0)})
CELLS = 30
FRAMES = 12


def simulated_recording() -> Recording:
    """Return the cells in the field.

    Returns
    -------
    Recording

    Examples
    --------
    >>> len(simulated_recording().tracks)
    30
    """
    tracks = simulate(TRUTH, Protocol(FIELD, FRAMES), CELLS, seed=0).tracks
    return Recording("dish", replace(tracks, name="dish"), FIELD)


def simulated_study() -> Study:
    """Return both sets of cells, as the assays "control" and "field".

    Returns
    -------
    Study

    Examples
    --------
    >>> [assay.name for assay in simulated_study().assays]
    ['control', 'field']
    """
    windows = [Window(0, FRAMES)]
    control_tracks = simulate(TRUTH, Protocol(frames=FRAMES), CELLS, seed=1).tracks
    control = Assay.of("control", control_tracks, Field(), windows)
    field = Assay.of("field", simulated_recording().tracks, FIELD, windows)
    return Study((control, field))


@cache
def simulated_ranking() -> Ranking:
    """Return whole-track fits of the models "none" and "g4" to that study. It takes a few seconds.

    Returns
    -------
    Ranking

    Examples
    --------
    >>> simulated_ranking().to_frame().model.tolist()
    ['g4', 'none']
    """
    return compare_models(simulated_study(), ["none", "g4"])


def simulated_posterior() -> Posterior:
    """Return the fit of "g4", the true model.

    Returns
    -------
    Posterior

    Examples
    --------
    >>> simulated_posterior().settings["model"]
    'g4'
    """
    return simulated_ranking().posteriors["g4"]
