"""What the filter says about single cells: each one's likelihood, speed and polarity over time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax

from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.whole_track.dishes import Dish, usable
from cellmotility.models.electrotaxis.whole_track.fitting import draws_for
from cellmotility.models.electrotaxis.whole_track.likelihood import NODES, Filter, steps_per_frame
from cellmotility.models.electrotaxis.whole_track.population import (
    Population,
    as_columns,
    check_population,
    immobile_cells,
    mobile_cells,
)
from cellmotility.results import stack


def log_likelihoods(
    recording: Recording, population: Population, settled: bool = True, steps: int | None = None
) -> np.ndarray:
    """Give the Gaussian filter's log likelihood of each track, given its first point.

    It is an approximation, whose maximum is biased. `fit` removes that bias.

    Parameters
    ----------
    recording : Recording
        The tracks and their field. Tracks of one point are left out.
    population : Population
        Each track's own speed and noise level are integrated over it.
    settled : bool
        Whether the cells were already crawling at the start, as for `Protocol`.
    steps : int, optional
        The filter's steps in a frame. By default they suit the parameters.

    Returns
    -------
    numpy.ndarray
        One log density per track, for positions in µm.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> log_likelihoods(examples.simulated_recording(), Population(1, 0.1, 0.05)).shape
    (30,)
    """
    check_population(population)
    recording = usable(recording)
    dish = Dish.of(recording.tracks, recording.protocol(settled))
    steps = steps or steps_per_frame(population, recording.tracks.frame_interval)
    return Filter(dish, steps).log_likelihoods(population)[:, 0]


def cell_estimates(recordings: Sequence[Recording], posterior: Posterior) -> pd.DataFrame:
    """Estimate each cell's own speed, and follow its polarity, at the posterior's median.

    Parameters
    ----------
    recordings : sequence of Recording
        The dishes, such as `study.recordings`.
    posterior : Posterior
        A whole-track fit.

    Returns
    -------
    pandas.DataFrame
        One row per point after a track's first, with its `recording`, `track` and time `t` (min).
        `px` and `py` are the mean polarity, given the track so far. `immobile` is the probability
        that the cell does not crawl. `speed` is its own v if it does, in µm/min, with `speed_sd`.
        `pace` multiplies that speed at this time, and is 1 unless the fit found it to change.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> list(cell_estimates(study.recordings, examples.simulated_posterior()).columns)
    ['recording', 'track', 't', 'px', 'py', 'pace', 'speed', 'speed_sd', 'immobile']
    """
    tables = {}
    for recording in recordings:
        population = Population(**draws_for(posterior, recording.name).median())
        tables[recording.name] = _estimates(usable(recording), population, posterior)
    return stack("recording", tables)


def _estimates(recording: Recording, population: Population, posterior: Posterior) -> pd.DataFrame:
    tracks = recording.tracks
    dish = Dish.of(tracks, recording.protocol(posterior.settings["settled"]))
    columns = as_columns(population)
    placed = Filter(dish, steps_per_frame(population, tracks.frame_interval)).placed(population)
    rule = placed.earlier[mobile_cells]
    weights = softmax(rule.log_weights + rule.log_likelihoods, axis=1)
    speeds = mobile_cells(population, rule.nodes[..., 0], rule.nodes[..., 1]).speed
    speed = (weights * speeds).sum(axis=1)
    speed_sd = np.sqrt((weights * (speeds - speed[:, None]) ** 2).sum(axis=1))

    immobile = np.zeros(len(dish))
    if population.immobile_share:
        still = placed.earlier[immobile_cells].log_marginal + np.log(population.immobile_share)
        crawling = rule.log_marginal + np.log1p(-population.immobile_share)
        immobile = softmax([still, crawling], axis=0)[0]

    at_nodes = np.zeros((len(tracks.frames), len(NODES), 3), np.float32)
    placed.at_nodes(mobile_cells, columns, np.arange(len(dish)), rule.nodes, at_nodes)
    cell = dish.cell_of_point
    px, py, pace = np.einsum("pn,pna->ap", weights[cell], at_nodes)
    table = pd.DataFrame({"track": tracks.ids[cell], "t": tracks.times})
    table = table.assign(px=px, py=py, pace=pace)
    table = table.assign(speed=speed[cell], speed_sd=speed_sd[cell], immobile=immobile[cell])
    return table[dish.durations > 0]
