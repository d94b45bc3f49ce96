"""Judging a ranking: whether a model fits, how much the prior matters, and what is predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.identifiability import at_upper_bound
from cellmotility.models.electrotaxis.model import as_rows, gamma_names, simulate
from cellmotility.models.electrotaxis.prediction import MEAN_CELLS
from cellmotility.models.electrotaxis.protocol import Protocol
from cellmotility.models.electrotaxis.ranking import Ranking, compare_models
from cellmotility.models.electrotaxis.study import Likelihood, Study
from cellmotility.models.electrotaxis.whole_track.fitting import METHOD as WHOLE_TRACK
from cellmotility.models.electrotaxis.whole_track.population import mean_cell
from cellmotility.models.electrotaxis.whole_track.replicas import (
    AUTOCORRELATION,
    observed_and_replicated,
)
from cellmotility.parallel import draw_seeds
from cellmotility.results import Result, stack

REJECT_BELOW = 0.01  # a model does not fit if the predictive check's p value is below this
LENGTHS = ("Y2", "Y3", "Y4")  # the summaries that cannot be negative
PROBABLE = 0.01  # a less probable model has no say in whether a prior is too narrow
WIDENING = 4  # a prior that is too narrow is widened by this factor
MAX_WIDENINGS = 2  # each means fitting every model again
PRIOR_SDS_AT_BOUND = 2  # a half-normal prior holds down a γ whose median lies beyond this
MIN_SHARE_INSIDE = 0.05  # with fewer samples inside a narrower prior, its evidence is too noisy

FORECAST_LEVEL = 0.95
FORECAST_QUANTILES = (0.025, 0.975)


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck(Result):
    """The observed summaries beside those of simulated replicas of the experiment.

    Attributes
    ----------
    table : pandas.DataFrame
        One row for the mean and one for the sd of each summary. It has the `observed` value, and
        the replicas' mean (`predicted`) and sd (`spread`), all in µm. `z` is the gap in those sds.
        A whole-track fit also has rows for the velocity autocorrelation, `C`, which has no unit.
    p_value : float
        The share of replicas whose own largest |z| is at least as large as the data's. That is also
        worked out with the logarithms of the positive statistics, and the smaller share is given.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> posterior = examples.simulated_posterior()
    >>> predictive_check(study, posterior).table.shape
    (24, 8)
    """

    table: pd.DataFrame
    p_value: float

    @property
    def fits(self) -> bool:
        """Whether the check fails to reject the model, at the 1% level."""
        return self.p_value >= REJECT_BELOW

    @property
    def worst(self) -> pd.Series:
        """The row of the table with the largest |z|."""
        return self.table.loc[self.table.z.abs().idxmax()]

    def to_frame(self) -> pd.DataFrame:
        """Return the `table`.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> check = predictive_check(examples.simulated_study(), examples.simulated_posterior())
        >>> check.to_frame().statistic.unique().tolist()
        ['mean', 'sd']
        """
        return self.table

    def describe(self) -> dict[str, str]:
        """Return the outcome and the largest gap, as text.

        Returns
        -------
        dict of str

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> check = predictive_check(examples.simulated_study(), examples.simulated_posterior())
        >>> list(check.describe())
        ['verdict', 'largest gap']
        """
        worst = self.worst
        unit = "" if worst.summary == AUTOCORRELATION else " µm"
        return {
            "verdict": f"{'fits' if self.fits else 'does not fit'} (p = {self.p_value:.2g})",
            "largest gap": f"the {worst.statistic} of {worst.summary} in {worst.assay}: "
            f"{worst.observed:.3g}{unit} observed, {worst.predicted:.3g}{unit} predicted",
        }


def predictive_check(
    study: Study, posterior: Posterior, seed: int = 0, replicas: int = 500
) -> PredictiveCheck:
    """Repeat the experiment by simulation, and see whether the data look like the replicas.

    Parameters
    ----------
    study : Study
        The data.
    posterior : Posterior
        Each replica is simulated from one of its samples. For a whole-track fit, the replicas have
        the frames of the study's own tracks, and the windows are those of `recordings.design`.
    seed : int
        The same seed gives the same result.
    replicas : int
        The number of simulated experiments.

    Returns
    -------
    PredictiveCheck

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> posterior = examples.simulated_posterior()
    >>> predictive_check(study, posterior).fits
    True
    """
    if posterior.settings.get("method") == WHOLE_TRACK:
        table, replicated = observed_and_replicated(study.recordings, posterior, replicas, seed)
    else:
        table, replicated = _summaries_and_replicas(study, posterior, replicas, seed)
    table["predicted"] = replicated.mean(axis=0)
    table["spread"] = replicated.std(axis=0)
    table["z"] = (table.observed - table.predicted) / table.spread

    # A few very fast cells give some statistics a long upper tail, which would hide other gaps.
    values = np.vstack([table.observed, replicated])
    is_positive = (values > 0).all(axis=0)
    is_positive &= ((table.statistic == "sd") | table.summary.isin(LENGTHS)).to_numpy()
    logarithms = np.log(values, where=is_positive, out=values.copy())
    p_value = min(_share_as_extreme(values), _share_as_extreme(logarithms))
    columns = ["assay", "window", "summary", "statistic", "observed", "predicted", "spread", "z"]
    return PredictiveCheck(table[columns], p_value)


def _share_as_extreme(values: np.ndarray) -> float:
    """Return the share of rows whose largest |z| is at least that of the first, the data's."""
    replicated = values[1:]
    largest = np.abs((values - replicated.mean(axis=0)) / replicated.std(axis=0)).max(axis=1)
    return float(np.mean(largest >= largest[0]))


def _summaries_and_replicas(
    study: Study, posterior: Posterior, replicas: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return a table of the `observed` statistics, and those of identical cells' replicas."""
    rng = np.random.default_rng(seed)
    rows = as_rows(posterior.samples.sample(replicas, replace=True, random_state=seed))
    tables = []
    replicated = []
    for assay in study.assays:
        cells = max(2, round(assay.observed.size))  # an sd needs two
        likelihood = Likelihood(replace(study, assays=(assay,)))
        means, covariances = likelihood.moments(rows, draw_seeds(replicas, rng), cells)[0]
        sds = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2) * cells / (cells - 1))
        observed = {"mean": assay.summaries.mean(), "sd": assay.summaries.std()}
        for statistic, values in observed.items():
            table = values.reset_index(name="observed")
            tables.append(table.assign(assay=assay.name, statistic=statistic))
        replicated += [means, sds]
    return pd.concat(tables, ignore_index=True), np.hstack(replicated)


def gammas_at_bound(ranking: Ranking) -> list[str]:
    """Find the γ whose prior is too narrow.

    Parameters
    ----------
    ranking : Ranking
        A result of `compare_models`.

    Returns
    -------
    list of str
        The γ that lie at their prior's upper bound, or two sds out in a half-normal prior, in any
        model with a probability over 1%.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> set(gammas_at_bound(examples.simulated_ranking())) <= {"gamma4"}
    True
    """
    table = ranking.to_frame()
    found = set()
    for model in table.model[table.probability > PROBABLE]:
        posterior = ranking.posteriors[model]
        if posterior.settings.get("method") == WHOLE_TRACK:
            medians = _in_prior_sds(posterior).median()
            found |= set(medians.index[medians > PRIOR_SDS_AT_BOUND])
        else:
            upper = pd.Series(posterior.settings["prior"])[gamma_names(model)]
            found |= set(at_upper_bound(posterior.samples, upper))
    return sorted(found)


def _in_prior_sds(posterior: Posterior) -> pd.DataFrame:
    """Return a whole-track fit's draws of each γ, in sds of its half-normal prior."""
    gammas = gamma_names(posterior.settings["model"])
    return posterior.extras[[f"{name}_in_prior_sds" for name in gammas]].set_axis(gammas, axis=1)


def _prior_ratios(posterior: Posterior, width: float) -> pd.Series:
    """Return the density of a prior of another width over that of the one used, at each draw."""
    gammas = gamma_names(posterior.settings["model"])
    if posterior.settings.get("method") == WHOLE_TRACK:
        squares = (_in_prior_sds(posterior) ** 2).sum(axis=1).astype(float)
        return np.exp(squares * (1 - width**-2) / 2) / width ** len(gammas)
    bounds = [width * posterior.settings["prior"][name] for name in gammas]
    return (posterior.samples[gammas] < bounds).all(axis=1) / width ** len(gammas)


def rank_models(study: Study, **options: Any) -> tuple[Study, Ranking]:
    """Compare the models, and compare them again with a wider prior if a γ lies at its bound.

    A γ that its prior holds down makes the other mechanisms stand in for it, and so look real. Its
    prior is widened fourfold, and twice at most. The whole-track fit widens those of all four.

    Parameters
    ----------
    study : Study
        The data and the first priors.
    **options
        The arguments of `compare_models`.

    Returns
    -------
    study : Study
        The study with the priors that were used in the end.
    ranking : Ranking
        The ranking under those priors.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> quick = {"method": "algorithm1", "particles": 50, "final_steps": 2}
    >>> widened, ranking = rank_models(study, models=["none"], **quick)
    >>> widened.prior == study.prior
    True
    """
    ranking = compare_models(study, **options)
    for _ in range(MAX_WIDENINGS):
        wider = {name: WIDENING * getattr(study.prior, name) for name in gammas_at_bound(ranking)}
        if not wider:
            break
        if ranking.best.settings["method"] == WHOLE_TRACK:
            study = replace(study, prior_width=WIDENING * (study.prior_width or 1))
        else:
            study = replace(study, prior=replace(study.prior, **wider))
        ranking = compare_models(study, **options)
    return study, ranking


def prior_sensitivity(
    ranking: Ranking, widths: Sequence[float] = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
) -> pd.DataFrame:
    """Work out the models' probabilities if every γ had a narrower or a wider prior.

    The evidence is multiplied by the posterior mean of the new prior's density over the old one's.
    That is exact for a narrower prior, and for a wider one if no γ lies at its bound. Otherwise the
    wider ones are left out, as is a width that leaves the best model under 5% of its samples.

    Parameters
    ----------
    ranking : Ranking
        A result of `compare_models`.
    widths : sequence of float
        Multiples of the widths that were used.

    Returns
    -------
    pandas.DataFrame
        The columns are `width`, `model` and `probability`.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> prior_sensitivity(examples.simulated_ranking(), widths=[1]).model.tolist()
    ['g4', 'none']
    """
    best = ranking.best.settings["model"]
    can_widen = not gammas_at_bound(ranking)
    tables = {}
    for width in widths:
        shares = {}
        rescaled = {}
        for model, posterior in ranking.posteriors.items():
            ratios = _prior_ratios(posterior, width)
            if not ratios.any():  # no sample inside counts as half a sample
                ratios.iloc[0] = 0.5 / width ** len(gamma_names(model))
            ratio = ratios.mean()
            shares[model] = 1 / ((ratios / ratio) ** 2).mean()  # the effective share of the samples
            change = np.log(ratio)
            rescaled[model] = replace(posterior, log_evidence=posterior.log_evidence + change)
        if shares[best] >= MIN_SHARE_INSIDE and (width <= 1 or can_widen):
            tables[width] = Ranking(rescaled).to_frame()[["model", "probability"]]
    return stack("width", tables)


def forecast(ranking: Ranking, protocol: Protocol, seed: int = 0, draws: int = 100) -> pd.DataFrame:
    """Predict the mean displacement under a new protocol, averaged over the models.

    Parameters
    ----------
    ranking : Ranking
        Models are drawn by their probability, and parameters from their posteriors.
    protocol : Protocol
        The displacement is measured along its first field.
    seed : int
        Every draw simulates its cells with this seed, so that draws differ only by parameters.
    draws : int
        The number of posterior draws.

    Returns
    -------
    pandas.DataFrame
        The time `t` (min), the `mean` (µm), and `low` and `high`. These bound the central 95% of
        the draws, so `level` is 0.95.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> ranking = examples.simulated_ranking()
    >>> from cellmotility.models.electrotaxis import Field
    >>> path = forecast(ranking, Protocol(Field.of({0: (0, 1)}), frames=6), draws=5)
    >>> path["mean"].is_monotonic_increasing
    True
    """
    rng = np.random.default_rng(seed)
    table = ranking.to_frame()
    paths = []
    for model in rng.choice(table.model, draws, p=table.probability):
        posterior = ranking.posteriors[model]
        sample = mean_cell(posterior.samples.sample(random_state=rng))
        convention = posterior.settings["convention"]
        tracks = simulate(sample, protocol, MEAN_CELLS, seed=seed, convention=convention).tracks
        positions = tracks.positions.reshape(len(tracks), -1, 2)
        paths.append(positions.mean(axis=0) @ protocol.field.axis)
    low, high = np.quantile(paths, FORECAST_QUANTILES, axis=0)
    times = np.arange(protocol.frames + 1) * protocol.frame_interval
    path = pd.DataFrame({"t": times, "mean": np.mean(paths, axis=0), "low": low, "high": high})
    return path.assign(level=FORECAST_LEVEL)
