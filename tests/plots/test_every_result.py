"""Every result draws itself, and leaves the user's settings alone."""

import importlib
import pkgutil
import re
import subprocess
import sys
from functools import cache

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes
from matplotlib.text import Text

import cellmotility as cm
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.plots.dispatch import PLOTS, plot_for
from cellmotility.results import Result

SCIENCE = ["tracks", "readers", "statistics", "inference", "models", "measures"]


def science_results():
    """Return every subclass of Result that the science folders define."""
    for folder in SCIENCE:
        package = importlib.import_module(f"cellmotility.{folder}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    found = [Result]
    for kind in found:
        found.extend(kind.__subclasses__())
    folders = tuple(f"cellmotility.{folder}." for folder in SCIENCE)
    return {kind for kind in found if kind.__module__.startswith(folders)}


@cache
def walks():
    return cm.autoregressive_walk([0.7] * 40, 1.0, count=30)


def made_up_posterior(model="g4", log_evidence=0.0):
    means = {"v": 1, "delta_w": 0.1, "D": 0.05, "gamma4": 1}
    samples = pd.DataFrame(means, range(50)) * np.random.default_rng(0).uniform(0.9, 1.1, (50, 4))
    settings = {"model": model, "convention": "printed"}
    return cm.Posterior(samples, log_evidence, 0.5, pd.DataFrame(), settings)


@cache
def simulation():
    protocol = cm.electrotaxis.Protocol(cm.electrotaxis.Field.of({20: (1, 0)}), frames=16)
    return cm.electrotaxis.simulate(cm.electrotaxis.Parameters(1, 0.1, 0.05), protocol, cells=30)


@cache
def design():
    field = cm.electrotaxis.Field.of({20: (1, 0)})
    return cm.electrotaxis.recordings.design([Recording("dish", simulation().tracks, field)])


EXAMPLES = {
    "Tracks": walks,
    "Trajectories": simulation,
    "Tamsd": lambda: cm.tamsd(walks()),
    "PowerLaw": lambda: cm.tamsd(walks()).fit(),
    "Verdict": lambda: cm.tamsd(walks()).fit().super_diffusive,
    "Crossover": lambda: cm.fickian_crossover(cm.tamsd(walks())),
    "PersistentWalk": lambda: cm.persistent_walk(walks()),
    "CurveCollapse": lambda: cm.curve_collapse(walks(), [1, 4]),
    "DisplacementLaw": lambda: cm.displacement_laws(walks(), [1]).laws[0],
    "DisplacementLaws": lambda: cm.displacement_laws(walks(), [1, 4]),
    "NonGaussianity": lambda: cm.non_gaussianity(walks()),
    "Tail": lambda: cm.compare_tails(np.geomspace(1, 50, 400), np.arange(400) % 20),
    "LevyTest": lambda: cm.is_levy_walk(cm.autoregressive_walk([0.7] * 100, 1.0, count=100)),
    "Ingredients": lambda: cm.check_ingredients(walks(), 3, max_lag=4, bootstraps=5),
    "SettingsCheck": lambda: cm.check_filter_settings(walks()[:5], 1e-7, 2, a_max=5),
    "CommonMotion": lambda: cm.common_motion(walks()),
    "Quality": lambda: cm.check_quality(walks()),
    "Runs": lambda: cm.coarse_grain(walks(), 3),
    "RunAndTumble": lambda: cm.run_and_tumble(walks(), 3),
    "RadiusScan": lambda: cm.choose_radius(walks(), max_lag=4),
    "Prediction": lambda: cm.predict_run_and_tumble(walks(), 3, max_lag=4, lags=[1]),
    "Superstatistics": lambda: cm.superstatistics(walks()[0], p_min=1e-7, radius=2),
    "Posterior": made_up_posterior,
    "Ranking": lambda: cm.electrotaxis.Ranking.of(
        [made_up_posterior(), made_up_posterior("g1", -3)]
    ),
    "Design": design,
    "Study": lambda: design().study,
    "PredictiveCheck": lambda: cm.electrotaxis.assessment.predictive_check(
        design().study, made_up_posterior(), replicas=20
    ),
}


def test_every_kind_of_result_has_a_plot_and_an_example_here():
    kinds = science_results()
    assert all(callable(plot_for(kind)) for kind in kinds)
    assert set(PLOTS) <= {kind.__name__ for kind in kinds}
    assert set(PLOTS) == set(EXAMPLES)


def test_a_result_with_no_plot_says_so():
    class Unknown(Result):
        def describe(self):
            return {}

    with pytest.raises(TypeError, match="Unknown has no figure"):
        Unknown().plot()


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_result_draws_labelled_axes_where_it_is_told(name):
    result = EXAMPLES[name]()
    assert type(result).__name__ == name
    figure, (given, other) = plt.subplots(1, 2)
    settings = dict(mpl.rcParams)

    axes = np.ravel(result.plot(given))

    assert dict(mpl.rcParams) == settings
    assert plt.get_fignums() == [figure.number]
    assert not other.has_data()
    for ax in axes:
        assert isinstance(ax, Axes)
        assert ax.figure is figure
        assert ax.has_data()
        assert ax.get_xlabel()
    figure.draw_without_rendering()
    for text in figure.findobj(Text):
        outside_maths = re.sub(r"\$.*?\$", "", text.get_text())
        assert not re.search(r"\^|\de[-+]\d|\bnan\b|_", outside_maths)


def test_a_new_figure_has_the_theme_and_lettered_panels():
    axes = cm.displacement_laws(walks(), [1, 2, 4, 8]).plot()
    assert [ax.get_title(loc="left") for ax in axes] == ["(a)", "(b)", "(c)", "(d)"]
    assert len(axes[0].figure.axes) == 4
    assert not axes[0].spines.top.get_visible()


def test_the_wrong_number_of_axes_is_refused():
    _, axes = cm.plots.panels(1, 2)
    with pytest.raises(ValueError, match="3 panels, but it was given 2"):
        cm.coarse_grain(walks(), 3).plot(axes)
    with pytest.raises(TypeError, match="one panel"):
        walks().plot(axes)


def test_seaborn_is_not_imported_until_something_is_drawn():
    program = (
        "import sys, cellmotility as cm; cm.plots; cm.Tracks; cm.densities\n"
        "assert not {'seaborn', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
