"""What a fitted model predicts, and how well it predicts data that it has not seen (§4)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtri

from cellmotility.inference.posterior import Posterior
from cellmotility.inference.synthetic import SampleMoments, synthetic_log_likelihood
from cellmotility.models.electrotaxis.model import Convention, Parameters, as_rows, simulate
from cellmotility.models.electrotaxis.protocol import X_AXIS, Field, Protocol
from cellmotility.models.electrotaxis.study import Likelihood, Study
from cellmotility.models.electrotaxis.summaries import summarise
from cellmotility.models.electrotaxis.whole_track.population import mean_cell, simulate_population
from cellmotility.parallel import draw_seeds
from cellmotility.statistics.bootstrap import LEVEL, UPPER_TAIL, Estimate, widening
from cellmotility.statistics.steps import single_steps
from cellmotility.statistics.verdicts import Verdict, differs
from cellmotility.tracks.core import Tracks

MEAN_CELLS = 2048  # simulated for a predicted mean, whose noise is then 2% of the cells' sd
SMALL_GAP = 0.5  # a gap between means is small if it is below this many sds between cells

SETTLING_TIMES = 5  # the field comes on this many times 1/D before a velocity is measured
INSTANT = 0.02  # minutes: a step this short measures the velocity
VELOCITY_RANGE = 3.2  # the histogram reaches this many times v in each direction
VELOCITY_BINS = 40


def predict(
    samples: pd.DataFrame | Parameters, study: Study, seed: int = 0, cells: int = 10
) -> dict[str, pd.DataFrame]:
    """Draw summaries from the posterior predictive distribution.

    Parameters
    ----------
    samples : pandas.DataFrame or Parameters
        A posterior's samples, or one set of parameters.
    study : Study
        It gives the protocols and the windows. Its observed summaries are not used.
    seed : int
        The same seed gives the same prediction.
    cells : int
        The number of simulated cells per sample. The default is the paper's.

    Returns
    -------
    dict of pandas.DataFrame
        For each assay's name, the summaries of the simulated cells, in µm.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> predict(Parameters(1, 0.1, 0.05), examples.simulated_study(), cells=100)["control"].shape
    (100, 4)
    """
    rng = np.random.default_rng(seed)
    predicted = {}
    for assay in study.assays:
        protocol = _as_fitted(assay.protocol, samples, study)
        tracks = _tracks(samples, protocol, cells, rng, study.convention)
        predicted[assay.name] = summarise(tracks, assay.windows)
    return predicted


def _cells_differ(samples: pd.DataFrame | Parameters) -> bool:
    """Say whether samples are those of a whole-track fit."""
    return isinstance(samples, pd.DataFrame) and "speed_spread" in samples


def _as_fitted(protocol: Protocol, samples: pd.DataFrame | Parameters, study: Study) -> Protocol:
    """Start the cells as the fit behind these samples did."""
    if _cells_differ(samples) and study.settled is not None:
        return replace(protocol, settled=study.settled)
    return protocol


def _tracks(
    samples: pd.DataFrame | Parameters,
    protocol: Protocol,
    cells: int,
    seed: int | np.random.Generator,
    convention: Convention,
) -> Tracks:
    if _cells_differ(samples):
        return simulate_population(samples, protocol, cells, seed=seed)
    return simulate(samples, protocol, cells, seed=seed, convention=convention).tracks


def predictive_log_likelihood(predicted: Mapping[str, pd.DataFrame], study: Study) -> float:
    """Score a prediction, by fitting one Gaussian to it for each assay.

    Parameters
    ----------
    predicted : dict of pandas.DataFrame
        A result of `predict`.
    study : Study
        The observed summaries.

    Returns
    -------
    float
        The log density of all the observed summaries, which are in µm. Higher is better.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> posterior = examples.simulated_posterior()
    >>> predicted = predict(posterior.samples, study)
    >>> predictive_log_likelihood(predicted, study) < 0
    True
    """
    total = 0.0
    for assay in study.assays:
        _, mean, covariance = SampleMoments.of(predicted[assay.name].to_numpy())
        total += synthetic_log_likelihood(assay.observed, mean[None], covariance[None])[0]
    return float(total)


def cross_validate(
    predictions: Mapping[str, Mapping[str, pd.DataFrame]], studies: Mapping[str, Study]
) -> pd.DataFrame:
    """Score every prediction on every study, as in Tables S1 and S2.

    Parameters
    ----------
    predictions : dict
        A result of `predict` for each posterior's name.
    studies : dict
        A `Study` for each data set's name.

    Returns
    -------
    pandas.DataFrame
        One row per `posterior`, and a column of `predictive_log_likelihood` for each study.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> posterior = examples.simulated_posterior()
    >>> predicted = predict(posterior.samples, study)
    >>> list(cross_validate({"g4": predicted}, {"dish 1": study}).columns)
    ['posterior', 'dish 1']
    """
    rows = []
    for name, predicted in predictions.items():
        scores = {data: predictive_log_likelihood(predicted, studies[data]) for data in studies}
        rows.append({"posterior": name} | scores)
    return pd.DataFrame(rows)


def displacement_gap(samples: pd.DataFrame | Parameters, study: Study, seed: int = 0) -> Verdict:
    """Test whether the cells' mean displacement along the axis, Y1, differs from the prediction.

    The 95% interval of the gap covers both the scatter between cells and the posterior's
    uncertainty about the mean. It takes the two as independent, as they are for held-out data.

    Parameters
    ----------
    samples : pandas.DataFrame or Parameters
        A posterior's samples, or one set of parameters.
    study : Study
        The data to test on. It must be one assay with one window.
    seed : int
        The seed of the simulations.

    Returns
    -------
    Verdict
        Its estimate is the observed mean less the predicted one, in µm. It is "no" if that gap is
        certainly below half of the standard deviation between cells.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> dragged = Parameters(1, 0.1, 0.05, gamma1=2)
    >>> displacement_gap(dragged, examples.simulated_study().only("field")).verdict
    'yes'
    """
    if len(study.assays) != 1 or len(study.assays[0].windows) != 1:
        raise ValueError("The study must have exactly one assay, with one window.")
    observed = study.assays[0].summaries.iloc[:, 0]
    if _cells_differ(samples):
        (assay,) = study.assays
        protocol = _as_fitted(assay.protocol, samples, study)
        study = Study((replace(assay, protocol=protocol),))
        samples = mean_cell(samples)
    rows = as_rows(samples)
    means, _ = Likelihood(study).moments(rows, draw_seeds(len(rows), seed), MEAN_CELLS)[0]
    predicted = means[:, 0]

    gap = observed.mean() - predicted.mean()
    t = stats.t.ppf((1 + LEVEL) / 2, len(observed) - 1)
    reach = t * np.hypot(observed.sem(), predicted.std())
    margin = float(f"{SMALL_GAP * observed.std():.2g}")  # rounded, since the rule quotes it
    return differs(
        f"Does the observed mean displacement, {observed.mean():.0f} ± {observed.sem():.0f} µm, "
        f"differ from the predicted {predicted.mean():.0f} µm?",
        "observed minus predicted (µm)",
        Estimate(gap, gap - reach, gap + reach),
        null=0,
        margin=(-margin, margin),
    )


def predict_tracks(posterior: Posterior, protocol: Protocol, cells: int, seed: int = 0) -> Tracks:
    """Simulate tracks, each from a posterior sample of its own.

    Parameters
    ----------
    posterior : Posterior
        A result of `fit`.
    protocol : Protocol
        What the cells go through.
    cells : int
        The number of tracks.
    seed : int
        The same seed gives the same tracks.

    Returns
    -------
    Tracks

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> len(predict_tracks(examples.simulated_posterior(), Protocol(), cells=27))
    27
    """
    samples = posterior.samples.sample(cells, replace=True, random_state=seed)
    return _tracks(samples, protocol, 1, seed, posterior.settings["convention"])


def mean_path(tracks: Tracks, axis: tuple[float, float] = X_AXIS) -> pd.DataFrame:
    """Follow the mean displacement along an axis, as the running sum of each frame's mean step.

    Parameters
    ----------
    tracks : Tracks
        They may start and end at different frames, and may have gaps.
    axis : tuple of float
        A unit vector in the x–y plane.

    Returns
    -------
    pandas.DataFrame
        The time `t` (min), the `mean` (µm), and `low` and `high`. These bound a 95% interval that
        takes the track as the unit of replication, so `level` is 0.95.

    Examples
    --------
    >>> tracks = Tracks.from_array([[(0, 0), (1, 0), (2, 0)], [(0, 0), (3, 0), (6, 0)]], 5)
    >>> mean_path(tracks)["mean"].tolist()
    [0.0, 2.0, 4.0]
    """
    rows, steps = single_steps(tracks)
    track_and_frame = [tracks.track_index[rows], tracks.frames[rows] + 1]
    along = pd.Series(steps[:, :2] @ axis, track_and_frame).unstack()  # one row per track
    mean = along.mean().cumsum()

    # Each track moves the mean path by its own deviations. Their squares add up to the variance.
    deviations = (along - along.mean()) / along.count()
    influence = deviations.fillna(0).cumsum(axis=1)
    margin = ndtri(UPPER_TAIL) * widening(len(along)) * np.sqrt((influence**2).sum())

    path = pd.DataFrame({"mean": mean, "low": mean - margin, "high": mean + margin})
    path.loc[path.index[0] - 1] = 0.0  # the frame at which the first step starts
    path = path.sort_index()
    path.insert(0, "t", path.index * tracks.frame_interval)
    return path.assign(level=LEVEL)


def velocity_law(parameters: Parameters, seed: int = 0, cells: int = 100_000) -> pd.DataFrame:
    """Simulate the distribution of the velocity, long after a unit field along x came on (Fig. 1).

    Parameters
    ----------
    parameters : Parameters
        In the printed convention.
    seed : int
        The same seed gives the same table.
    cells : int
        The number of simulated cells.

    Returns
    -------
    pandas.DataFrame
        The centres `vx` and `vy` (µm/min) of 40 × 40 bins, and the `density` (min²/µm²) in each.

    Examples
    --------
    >>> velocity_law(Parameters(v=1, delta_w=2, D=0.5), cells=1000).shape
    (1600, 3)
    """
    field = Field.of({-SETTLING_TIMES / parameters.D: X_AXIS})
    protocol = Protocol(field, frames=1, frame_interval=INSTANT)
    _, steps = single_steps(simulate(parameters, protocol, cells, seed=seed).tracks)
    edges = np.linspace(-VELOCITY_RANGE, VELOCITY_RANGE, VELOCITY_BINS + 1) * parameters.v
    density, _ = np.histogramdd(steps / INSTANT, [edges, edges], density=True)
    centres = (edges[1:] + edges[:-1]) / 2
    index = pd.MultiIndex.from_product([centres, centres], names=["vx", "vy"])
    return pd.DataFrame({"density": density.ravel()}, index).reset_index()
