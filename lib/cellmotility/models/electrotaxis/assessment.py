"""What a ranking is worth: whether any model fits, how the prior moves it, and what it foresees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.fitting import Ranking, compare_models, parameter_names
from cellmotility.models.electrotaxis.model import Protocol, as_rows, simulate
from cellmotility.models.electrotaxis.natural import pressed
from cellmotility.models.electrotaxis.study import Likelihood, Study
from cellmotility.parallel import draw_seeds
from cellmotility.results import Result, stack

REJECT_BELOW = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck(Result):
    """Each summary's observed mean and sd, beside those of replicas of the experiment.

    `z` is the gap in standard deviations of the replicas. `p_value` is the share of replicas whose
    own largest |z| is larger still.
    """

    table: pd.DataFrame
    p_value: float

    @property
    def fits(self) -> bool:
        return self.p_value >= REJECT_BELOW

    @property
    def worst(self) -> pd.Series:
        return self.table.loc[self.table.z.abs().idxmax()]

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def describe(self) -> dict[str, str]:
        worst = self.worst
        return {
            "verdict": f"{'fits' if self.fits else 'does not fit'} (p = {self.p_value:.2g})",
            "largest gap": f"the {worst.statistic} of {worst.summary} in {worst.assay}: "
            f"{worst.observed:.3g} µm observed, {worst.predicted:.3g} µm predicted",
        }


def predictive_check(
    study: Study, posterior: Posterior, seed: int = 0, replicas: int = 500
) -> PredictiveCheck:
    """Repeat the experiment by simulation, once for each of some posterior samples."""
    rng = np.random.default_rng(seed)
    rows = as_rows(posterior.samples.sample(replicas, replace=True, random_state=seed))
    tables, scores = [], []
    for assay in study.assays:
        cells = max(2, round(assay.sample.size))
        alone = Likelihood(replace(study, assays=(assay,)))
        ((means, covariances),) = alone.moments(rows, draw_seeds(replicas, rng), cells)
        sds = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2) * cells / (cells - 1))
        for name, observed, copies in [
            ("mean", assay.summaries.mean(), means),
            ("sd", assay.summaries.std(), sds),
        ]:
            centre, spread = copies.mean(axis=0), copies.std(axis=0)
            table = observed.reset_index(name="observed").assign(assay=assay.name, statistic=name)
            tables.append(table.assign(predicted=centre, spread=spread))
            scores.append(np.abs(copies - centre) / spread)
    table = pd.concat(tables, ignore_index=True)
    table["z"] = (table.observed - table.predicted) / table.spread
    larger = np.count_nonzero(np.hstack(scores).max(axis=1) >= table.z.abs().max())
    columns = ["assay", "window", "summary", "statistic", "observed", "predicted", "spread", "z"]
    return PredictiveCheck(table[columns], (larger + 1) / (replicas + 1))


def pressing(ranking: Ranking) -> list[str]:
    """The γ that press on their prior's upper bound in any model with a probability over 1%."""
    table, found = ranking.to_frame(), set()
    for model in table.model[table.probability > 0.01]:
        posterior = ranking.posteriors[model]
        upper = pd.Series(posterior.settings["prior"])[parameter_names(model)[3:]]
        found |= set(pressed(posterior.samples, upper))
    return sorted(found)


def rank_models(study: Study, **options: Any) -> tuple[Study, Ranking]:
    """`compare_models`, with the study's prior widened fourfold, twice at most, for a pressing γ.

    A γ held down by its prior makes the other mechanisms stand in for it, and so look real.
    """
    ranking = compare_models(study, **options)
    for _ in range(2):
        if wider := {name: 4 * getattr(study.prior, name) for name in pressing(ranking)}:
            study = replace(study, prior=replace(study.prior, **wider))
            ranking = compare_models(study, **options)
    return study, ranking


def prior_sensitivity(
    ranking: Ranking, widths: Sequence[float] = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
) -> pd.DataFrame:
    """`width, model, probability`, if every γ's prior were `width` times as wide.

    With k of them, the evidence is multiplied by P(every γ within the new bound | data) / width^k.
    That is exact for a narrower prior, and for a wider one if no γ presses on its bound. Other
    widths are left out, as is one that leaves the best model under 5% of its samples.
    """
    tables = {}
    for width in widths:
        shares, rescaled = {}, {}
        for model, posterior in ranking.posteriors.items():
            gammas = parameter_names(model)[3:]
            bounds = [width * posterior.settings["prior"][name] for name in gammas]
            inside = (posterior.samples[gammas] < bounds).all(axis=1)
            shares[model] = max(inside.mean(), 0.5 / len(inside))
            change = np.log(shares[model] / width ** len(gammas))
            rescaled[model] = replace(posterior, log_evidence=posterior.log_evidence + change)
        if shares[ranking.best.settings["model"]] >= 0.05 and (width <= 1 or not pressing(ranking)):
            tables[width] = Ranking(rescaled).to_frame()[["model", "probability"]]
    return stack("width", tables)


def forecast(ranking: Ranking, protocol: Protocol, seed: int = 0, draws: int = 100) -> pd.DataFrame:
    """The mean displacement (µm) along the protocol's first field, averaged over the models.

    `low` and `high` bound the central 95% over posterior draws. Every draw simulates the same
    cells.
    """
    rng, table, paths = np.random.default_rng(seed), ranking.to_frame(), []
    for model in rng.choice(table.model, draws, p=table.probability):
        posterior = ranking.posteriors[model]
        sample = posterior.samples.sample(random_state=rng)
        convention = posterior.settings["convention"]
        tracks = simulate(sample, protocol, 2048, seed=seed, convention=convention).tracks
        positions = tracks.positions.reshape(len(tracks), -1, 2)
        paths.append(positions.mean(axis=0) @ protocol.field.axis)
    low, high = np.quantile(paths, [0.025, 0.975], axis=0)
    times = np.arange(protocol.frames + 1) * protocol.frame_interval
    return pd.DataFrame({"t": times, "mean": np.mean(paths, axis=0), "low": low, "high": high})
