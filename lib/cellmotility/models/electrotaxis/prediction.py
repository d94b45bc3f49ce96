"""What a fitted model predicts, and how well it predicts data that it has not seen (§4)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cellmotility.inference.posterior import Posterior
from cellmotility.inference.synthetic import Sample, synthetic_log_likelihood
from cellmotility.models.electrotaxis.model import Field, Parameters, Protocol, simulate
from cellmotility.models.electrotaxis.study import Study
from cellmotility.models.electrotaxis.summaries import summarise
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks


def predict(
    samples: pd.DataFrame | Parameters, study: Study, seed: int = 0, cells: int = 10
) -> dict[str, pd.DataFrame]:
    """For each assay, the summaries of `cells` simulated tracks for every posterior sample."""
    rng = np.random.default_rng(seed)
    predicted = {}
    for assay in study.assays:
        run = simulate(samples, assay.protocol, cells, seed=rng, convention=study.convention)
        predicted[assay.name] = summarise(run.tracks, assay.windows)
    return predicted


def predictive_log_likelihood(predicted: Mapping[str, pd.DataFrame], study: Study) -> float:
    """The observed summaries' log density, under one Gaussian fitted to each assay's prediction."""
    total = 0.0
    for assay in study.assays:
        _, mean, covariance = Sample.of(predicted[assay.name].to_numpy())
        total += synthetic_log_likelihood(assay.sample, mean[None], covariance[None])[0]
    return float(total)


def cross_validate(
    predictions: Mapping[str, Mapping[str, pd.DataFrame]], studies: Mapping[str, Study]
) -> pd.DataFrame:
    """Tables S1 and S2: a row for each posterior's prediction, a column for each study's data."""
    rows = [
        {"posterior": name}
        | {data: predictive_log_likelihood(predicted, study) for data, study in studies.items()}
        for name, predicted in predictions.items()
    ]
    return pd.DataFrame(rows)


def predict_tracks(posterior: Posterior, protocol: Protocol, cells: int, seed: int = 0) -> Tracks:
    """Simulated tracks, each from a posterior sample of its own."""
    samples = posterior.samples.sample(cells, replace=True, random_state=seed)
    convention = posterior.settings["convention"]
    return simulate(samples, protocol, seed=seed, convention=convention).tracks


def mean_path(tracks: Tracks, axis: tuple[float, float] = (1.0, 0.0)) -> pd.DataFrame:
    """The mean displacement along `axis` (µm) against time, as the sum of each frame's mean step.

    `low` and `high` are 1.96 standard errors either side, with the track as the unit.
    """
    rows, steps = single_steps(tracks)
    index = [tracks.track_index[rows], tracks.frames[rows] + 1]
    along = pd.Series(steps[:, :2] @ axis, index).unstack()
    shares = ((along - along.mean()) / along.count()).fillna(0).cumsum(axis=1)
    mean, margin = along.mean().cumsum(), 1.96 * np.sqrt((shares**2).sum())
    path = pd.DataFrame({"mean": mean, "low": mean - margin, "high": mean + margin})
    path.loc[path.index[0] - 1] = 0.0
    return path.sort_index().assign(t=lambda rows: rows.index * tracks.frame_interval)[["t", *path]]


def velocity_law(parameters: Parameters, seed: int = 0, cells: int = 100_000) -> pd.DataFrame:
    """The simulated density of the velocity (µm/min), long after a unit field along x came on."""
    protocol = Protocol(Field.of({-5 / parameters.D: (1, 0)}), frames=1, frame_interval=0.02)
    tracks = simulate(parameters, protocol, cells, seed=seed).tracks
    velocities = tracks.displacements()[0] / protocol.frame_interval
    edges = np.linspace(-3.2, 3.2, 41) * parameters.v
    values, _ = np.histogramdd(velocities, [edges, edges], density=True)
    centres = (edges[1:] + edges[:-1]) / 2
    index = pd.MultiIndex.from_product([centres, centres], names=["vx", "vy"])
    return pd.DataFrame({"density": values.ravel()}, index).reset_index()
