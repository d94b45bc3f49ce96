"""Which function draws each kind of result."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

# Classes and functions are given by name. So drawing a TAMSD imports neither the electrotaxis
# model nor its plots.
PLOTS = {
    "Tracks": "tracks.from_origin",
    "Trajectories": "tracks.trajectories",
    "Tamsd": "spreading.tamsd",
    "PowerLaw": "spreading.power_law",
    "Crossover": "spreading.crossover",
    "PersistentWalk": "spreading.autocorrelation",
    "CurveCollapse": "displacements.collapse",
    "DisplacementLaw": "displacements.displacement_law",
    "DisplacementLaws": "displacements.displacement_laws",
    "NonGaussianity": "displacements.non_gaussianity",
    "Tail": "displacements.tail",
    "Verdict": "verdicts.verdict",
    "LevyTest": "verdicts.levy_test",
    "Ingredients": "verdicts.ingredients",
    "SettingsCheck": "verdicts.filter_settings",
    "CommonMotion": "directions.rose",
    "Quality": "directions.quality",
    "Runs": "run_and_tumble.runs",
    "RunAndTumble": "run_and_tumble.scaled_laws",
    "RadiusScan": "run_and_tumble.radius_scan",
    "Prediction": "run_and_tumble.prediction",
    "Superstatistics": "superstatistics.persistence_and_activity",
    "Posterior": "posteriors.posterior",
    "Ranking": "posteriors.ranking",
    "Study": "electrotaxis.summaries",
    "Design": "electrotaxis.steps_kept",
    "PredictiveCheck": "electrotaxis.discrepancies",
}


def plot_for(kind: type) -> Callable[..., Any]:
    """Return the function that draws this class of result, or else its nearest ancestor's."""
    for ancestor in kind.__mro__:
        if ancestor.__name__ in PLOTS:
            module, function = PLOTS[ancestor.__name__].split(".")
            return getattr(import_module(f"cellmotility.plots.{module}"), function)
    raise TypeError(f"A {kind.__name__} has no figure. Its to_frame() gives it as a table.")
