"""The sentences of the electrotaxis report."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis import Field, Parameters, Ranking
from cellmotility.models.electrotaxis.assessment import (
    REJECT_BELOW,
    PredictiveCheck,
    gammas_at_bound,
)
from cellmotility.models.electrotaxis.model import MECHANISMS
from cellmotility.models.electrotaxis.recordings import Design, Recording
from cellmotility.models.electrotaxis.summaries import SUMMARIES

CITATIONS = (
    "Prescott TP, Zhu K, Zhao M, Baker RE (2021). Quantifying the impact of electric fields on "
    "single-cell motility. Biophysical Journal; preprint doi:10.1101/2021.01.22.427762.",
)


def _field(field: Field) -> str:
    parts = [
        f"{200 * math.hypot(x, y):.4g} mV/mm at {math.degrees(math.atan2(y, x)) % 360:.4g}° "
        f"from {time:g} min"
        if x or y
        else f"off from {time:g} min"
        for time, x, y in field.switches
    ]
    return "; ".join(parts) or "none"


def _model(posterior: Posterior) -> str:
    names = [name for digit, name in MECHANISMS.items() if digit in posterior.settings["model"]]
    return " + ".join(names) or "no effect of the field"


def recording(each: Recording) -> dict[str, str]:
    return each.tracks.describe() | {"field": _field(each.field)}


def drift(plan: Design) -> str:
    score = f"{abs(plan.alignment_score):.1f} standard errors between cells"
    if plan.reversed:
        return (
            f"The cells move against the direction that you gave for the field ({score}). "
            "The models describe motion in that opposite direction, and so do the figures."
        )
    if plan.alignment_score > 3:
        return f"The cells move along the field ({score})."
    return f"The cells show no clear drift along the field ({score})."


def fit(checks: Mapping[str, PredictiveCheck], best: Posterior) -> str:
    check = checks[best.settings["model"]]
    if check.fits:
        return (
            f"The best model, {_model(best)}, fits: the data look like its simulations "
            f"(p = {check.p_value:.2g})."
        )
    worst, fitting = check.worst, [model for model, each in checks.items() if each.fits]
    opening = (
        f"The best-ranked model does not fit, though {', '.join(fitting)} may."
        if fitting
        else f"None of these models fits (p < {REJECT_BELOW:g} for each)."
    )
    return (
        f"{opening} The best one is furthest off in the {worst.statistic} of the "
        f"{SUMMARIES[worst.summary]} in {worst.assay}: {worst.observed:.3g} µm observed, and "
        f"{worst.predicted:.3g} µm predicted."
    )


def mechanisms(ranking: Ranking, fits: bool) -> str:
    chances = ", ".join(
        f"{name} {'over 99%' if p > 0.99 else 'under 1%' if p < 0.01 else f'{p:.0%}'}"
        for name, p in ranking.mechanisms().items()
    )
    if fits:
        return f"The probability of each mechanism is: {chances}."
    return (
        f"The least bad model is {_model(ranking.best)}. Within these models the probabilities "
        f"are: {chances}. Since the model does not fit, they may well mislead."
    )


def warnings(plan: Design, ranking: Ranking) -> Iterator[str]:
    if ranking.failed:
        yield (
            f"The fit of {', '.join(ranking.failed)} did not converge. "
            "The ranking and the probabilities leave that out, so they are incomplete."
        )
    if names := gammas_at_bound(ranking):
        yield (
            f"{' and '.join(names)} still press on the prior's bound, so other mechanisms may be "
            "standing in. Check the field's strength, or raise prior_width."
        )
    if plan.kept_in_field < 0.7:
        yield (
            f"The windows hold only {plan.kept_in_field:.0%} of the steps in the field, as the "
            "tracks are short or gapped. The fit describes the cells that were tracked longest."
        )


def rounded(models: pd.DataFrame) -> pd.DataFrame:
    formats = {
        "log_evidence": "{:.1f}",
        "standard_error": "{:.1f}",
        "probability": "{:.3f}",
        "fit_p_value": "{:.3f}",
    }
    return models.assign(**{name: models[name].map(form.format) for name, form in formats.items()})


def protocol(field: Field, fits: bool) -> str:
    caution = "" if fits else " The model does not fit, so take this as a rough guide at best."
    return f"The field is {_field(field)}. The models count by their probability.{caution}"


def methods(plan: Design, prior: Parameters, settled: bool, seed: int, tolerance: float) -> str:
    kept = plan.steps.query("which == 'kept'")
    gammas = ", ".join(f"{getattr(prior, f'gamma{digit}'):.3g}" for digit in MECHANISMS)
    start = "in the field-free stationary state" if settled else "almost unpolarised"
    return (
        "The 16 electrotaxis models of Prescott et al. (2021), with noise variance 2D and cells "
        f"that start {start}, were fitted to the x and y coordinates by synthetic likelihood. "
        "Tracks were cut into windows, which kept "
        f"{kept.steps.sum() / (kept.steps / kept.share).sum():.0%} of the steps. Windows of one "
        "cell were modelled jointly or, for incomplete tracks, discounted by their measured "
        f"redundancy. Priors were uniform from zero to v = {prior.v:.3g} µm/min, "
        f"ΔW = {prior.delta_w:g}, D = {prior.D:.3g} per min and γ1 to γ4 = {gammas} per "
        "200 mV/mm, and the models were equally probable. Posteriors were sampled by tempered "
        "sequential Monte Carlo on an emulator, checked against direct simulation to "
        f"{tolerance:g} posterior standard deviations (seed {seed}). Fit was judged by the largest "
        "standardised gap in the summaries' means and standard deviations, against 500 simulated "
        "repeats of the experiment. Cells, not dishes, are the units of replication."
    )
