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
from cellmotility.models.electrotaxis.recordings import CLEAR_ALIGNMENT, Design, Recording
from cellmotility.models.electrotaxis.summaries import SUMMARIES

FIELD_UNIT = 200
"""The models measure a field in units of this many mV/mm."""
SMALLEST_SHOWN = 0.01
"""The evidence is not precise enough to quote a smaller probability."""
LEAST_SHARE_KEPT = 0.7
"""With fewer of the steps in the field than this, the fit may not speak for all the cells."""

CITATIONS = (
    "Prescott TP, Zhu K, Zhao M, Baker RE (2021). Quantifying the impact of electric fields on "
    "single-cell motility. Biophysical Journal; preprint doi:10.1101/2021.01.22.427762.",
)


def _field(field: Field) -> str:
    return "; ".join(_switch(*switch) for switch in field.switches) or "none"


def _switch(time: float, x: float, y: float) -> str:
    if x == y == 0:
        return f"off from {time:g} min"
    strength = FIELD_UNIT * math.hypot(x, y)
    degrees = math.degrees(math.atan2(y, x)) % 360
    return f"{strength:.4g} mV/mm at {degrees:.4g}° from {time:g} min"


def _percentage(probability: float) -> str:
    """Return a probability as text that never claims certainty."""
    if probability > 1 - SMALLEST_SHOWN:
        return f"over {1 - SMALLEST_SHOWN:.0%}"
    if probability < SMALLEST_SHOWN:
        return f"under {SMALLEST_SHOWN:.0%}"
    return f"{probability:.0%}"


def _model(posterior: Posterior) -> str:
    names = [name for digit, name in MECHANISMS.items() if digit in posterior.settings["model"]]
    return " + ".join(names) or "no effect of the field"


def recording(each: Recording) -> dict[str, str]:
    """Describe a recording's tracks and field."""
    return each.tracks.describe() | {"field": _field(each.field)}


def alignment(plan: Design) -> str:
    """Say whether the cells move along the field."""
    score = f"{abs(plan.alignment_score):.1f} standard errors between cells"
    if plan.reversed:
        return (
            f"The cells move against the direction that you gave for the field ({score}). "
            "The models describe motion in that opposite direction, and so do the figures."
        )
    if plan.alignment_score > CLEAR_ALIGNMENT:
        return f"The cells move along the field ({score})."
    return f"The cells show no clear motion along the field ({score})."


def fit(checks: Mapping[str, PredictiveCheck], best: Posterior) -> str:
    """Say whether the best model fits and, if not, where it is furthest off."""
    check = checks[best.settings["model"]]
    if check.fits:
        return (
            f"The best model, {_model(best)}, fits: the data look like its simulations "
            f"(p = {check.p_value:.2g})."
        )
    fitting = [model for model, each in checks.items() if each.fits]
    if fitting:
        opening = f"The best-ranked model does not fit, though {', '.join(fitting)} may."
    else:
        opening = f"None of these models fits (p < {REJECT_BELOW:g} for each)."
    worst = check.worst
    return (
        f"{opening} The best one is furthest off in the {worst.statistic} of the "
        f"{SUMMARIES[worst.summary]} in {worst.assay}: {worst.observed:.3g} µm observed, and "
        f"{worst.predicted:.3g} µm predicted."
    )


def mechanisms(ranking: Ranking, fits: bool) -> str:
    """Give the probability of each mechanism, with a caution if the best model does not fit."""
    chances = ", ".join(f"{name} {_percentage(p)}" for name, p in ranking.mechanisms().items())
    if fits:
        return f"The probability of each mechanism is: {chances}."
    return (
        f"The least bad model is {_model(ranking.best)}. Within these models the probabilities "
        f"are: {chances}. Since the model does not fit, they may well mislead."
    )


def warnings(plan: Design, ranking: Ranking) -> Iterator[str]:
    """Yield a sentence for each reason to distrust the ranking."""
    if ranking.failed:
        yield (
            f"The fit of {', '.join(ranking.failed)} did not converge. "
            "The ranking and the probabilities leave that out, so they are incomplete."
        )
    if names := gammas_at_bound(ranking):
        yield (
            f"The posterior of {' and '.join(names)} still lies at the prior's bound, so other "
            "mechanisms may be standing in. Check the field's strength, or raise prior_width."
        )
    if plan.kept_in_field < LEAST_SHARE_KEPT:
        yield (
            f"The windows hold only {plan.kept_in_field:.0%} of the steps in the field, as the "
            "tracks are short or gapped. The fit describes the cells that were tracked longest."
        )


def rounded(models: pd.DataFrame) -> pd.DataFrame:
    """Return the table of models with as many digits as a reader needs."""
    formats = {
        "log_evidence": "{:.1f}",
        "standard_error": "{:.1f}",
        "probability": "{:.3f}",
        "fit_p_value": "{:.3f}",
    }
    return models.assign(**{name: models[name].map(form.format) for name, form in formats.items()})


def protocol(field: Field, fits: bool) -> str:
    """Describe the field of the prediction."""
    caution = "" if fits else " The model does not fit, so take this as a rough guide at best."
    return f"The field is {_field(field)}. The models count by their probability.{caution}"


def methods(plan: Design, prior: Parameters, settled: bool, seed: int, tolerance: float) -> str:
    """Return the methods paragraph."""
    kept = plan.steps.query("which == 'kept'")
    all_steps = (kept.steps / kept.share).sum()
    gammas = ", ".join(f"{getattr(prior, f'gamma{digit}'):.3g}" for digit in MECHANISMS)
    start = "in the field-free stationary state" if settled else "almost unpolarised"
    return (
        "The 16 electrotaxis models of Prescott et al. (2021), with noise variance 2D and cells "
        f"that start {start}, were fitted to the x and y coordinates by synthetic likelihood. "
        "Tracks were cut into windows, which kept "
        f"{kept.steps.sum() / all_steps:.0%} of the steps. Windows of one "
        "cell were modelled jointly or, for incomplete tracks, discounted by their measured "
        f"redundancy. Priors were uniform from zero to v = {prior.v:.3g} µm/min, "
        f"ΔW = {prior.delta_w:g}, D = {prior.D:.3g} per min and γ1 to γ4 = {gammas} per "
        "200 mV/mm, and the models were equally probable. Posteriors were sampled by tempered "
        "sequential Monte Carlo on an emulator, checked against direct simulation to "
        f"{tolerance:g} posterior standard deviations (seed {seed}). Fit was judged by the largest "
        "standardised gap in the summaries' means and standard deviations, against 500 simulated "
        "repeats of the experiment. Cells, not dishes, are the units of replication."
    )
