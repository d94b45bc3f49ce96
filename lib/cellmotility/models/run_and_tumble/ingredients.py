"""Does the model need cells that differ, and does R matter? The paper states both without a test.

Each resample of the tracks rebuilds every model and simulates them all with the same random
numbers, so the differences between models are far more precise than the models themselves.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.models.run_and_tumble.model import FEWEST_STRETCHES, run_and_tumble
from cellmotility.parallel import map_threads
from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import Estimate, effective_tracks, estimate, track_weights
from cellmotility.statistics.lags import lag_count
from cellmotility.statistics.tamsd import ALPHA_MARGIN, tamsd
from cellmotility.statistics.verdicts import Verdict, outcome
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time

STRETCHES = 2000
"""Of the longest lag, in each simulation. Its own noise in α is then about 0.005."""
MODEL_ALLOWANCE = 1.25
"""A model built from a few dozen cells is slightly biased, so intervals are this much wider."""
RADIUS_FACTOR = 1.25
SLIGHT_CHANGE = ALPHA_MARGIN / 2
NO_OTHER_RADIUS = "too few turns are left to build the model at a neighbouring R"


@dataclass(frozen=True, eq=False, repr=False)
class Ingredients(Result):
    """What the run-and-tumble model's super-diffusion rests on.

    Attributes
    ----------
    alphas : dict of Estimate
        α of the data, the full model, its homogeneous twin, and the model at a smaller and a
        larger R.
    needs_heterogeneity, depends_on_radius : Verdict
    """

    alphas: dict[str, Estimate]
    needs_heterogeneity: Verdict
    depends_on_radius: Verdict

    def to_frame(self) -> pd.DataFrame:
        """One row per verdict."""
        verdicts = self.needs_heterogeneity, self.depends_on_radius
        return pd.concat([each.to_frame() for each in verdicts], ignore_index=True)

    def describe(self) -> dict[str, str]:
        facts = {f"α of {name}": f"{alpha:.3f}" for name, alpha in self.alphas.items()}
        for each in self.needs_heterogeneity, self.depends_on_radius:
            facts[each.question] = each.describe()["verdict"]
        return facts


def check_ingredients(
    tracks: Tracks,
    radius: float,
    max_lag: Time | None = None,
    bootstraps: int = 59,
    seed: int = 0,
) -> Ingredients:
    """Test whether the model's super-diffusion needs cells that differ, and depends on R.

    Parameters
    ----------
    tracks : Tracks
        Only those that last `max_lag` are used.
    radius : float
        The coarse-graining radius R, in µm. The homogeneous twin has the same one.
    max_lag : float or str, optional
        In minutes, or as text. The default is half the median track.
    bootstraps, seed : int
        The number of resamples of whole tracks, and the seed of all that is random.

    Returns
    -------
    Ingredients
        If a neighbouring R leaves too few turns for a model, `depends_on_radius` is undecided.

    Examples
    --------
    >>> from cellmotility.models.processes import autoregressive_walk
    >>> alike = autoregressive_walk(np.full(60, 0.8), activity=1, count=40)
    >>> check_ingredients(alike, radius=3, max_lag=10, bootstraps=40).needs_heterogeneity.verdict
    'no'
    """
    lags = lag_count(tracks, max_lag)
    longest = lags * tracks.frame_interval
    tracks = tracks.select(longest)
    frames = lags * max(STRETCHES // max(len(tracks), 1), FEWEST_STRETCHES)
    models = {
        "the full model": (radius, True),
        "the homogeneous twin": (radius, False),
        "the model at a smaller R": (radius / RADIUS_FACTOR, True),
        "the model at a larger R": (radius * RADIUS_FACTOR, True),
    }
    weights = track_weights(len(tracks), bootstraps, seed)

    run_and_tumble(tracks, radius)  # refuses tracks that cannot support the model itself

    def exponents(row: int) -> list[float]:
        drawn = tracks[np.repeat(np.arange(len(tracks)), weights[row].astype(int))]
        found = [tamsd(drawn, longest).alpha]
        for settings in models.values():
            try:
                simulated = run_and_tumble(drawn, *settings).simulate(frames, seed + row)
                found.append(tamsd(simulated, longest).alpha)
            except InsufficientDataError:  # too few turns are left
                found.append(np.nan)
        return found

    draws = np.array(map_threads(exponents, range(len(weights)), "models"))
    cells = effective_tracks(tamsd(tracks, tracks.frame_interval).per_track[:, 0])

    def interval(values: np.ndarray) -> Estimate:
        return estimate(values, cells).stretch(MODEL_ALLOWANCE, MODEL_ALLOWANCE)

    alphas = list(map(interval, draws.T))
    data, full, twin, _, _ = alphas
    change = interval(draws[:, -1] - draws[:, -2])
    return Ingredients(
        alphas=dict(zip(["the data", *models], alphas, strict=True)),
        needs_heterogeneity=_needs_heterogeneity(data, full, twin),
        depends_on_radius=_depends_on_radius(change),
    )


def _needs_heterogeneity(data: Estimate, full: Estimate, twin: Estimate) -> Verdict:
    edge = 1 + ALPHA_MARGIN
    needed = min(data.low, full.low) > edge > twin.high
    return Verdict(
        "Does the model need cells that differ in order to be super-diffusive?",
        outcome(needed, twin.low > edge),
        "α of its homogeneous twin",
        twin,
        f"Yes needs the twin's whole interval below {edge:g}, and those of the data and the full "
        f"model above it. No needs the twin's whole interval above {edge:g}.",
    )


def _depends_on_radius(change: Estimate) -> Verdict:
    beyond = change.low > SLIGHT_CHANGE or change.high < -SLIGHT_CHANGE
    within = change.low > -SLIGHT_CHANGE and change.high < SLIGHT_CHANGE
    return Verdict(
        "Does the model's α depend on R?",
        outcome(beyond, within),
        f"its change from R / {RADIUS_FACTOR:g} to R × {RADIUS_FACTOR:g}",
        change,
        f"Yes needs the whole interval beyond ±{SLIGHT_CHANGE:g}, and no needs it within that.",
        obstacle=NO_OTHER_RADIUS if np.isnan(change.value) else "",
    )
