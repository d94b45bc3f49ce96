"""The sentences of the electrotaxis report."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis import Field, Ranking
from cellmotility.models.electrotaxis.assessment import (
    PredictiveCheck,
    gammas_at_bound,
)
from cellmotility.models.electrotaxis.model import MECHANISMS
from cellmotility.models.electrotaxis.recordings import CLEAR_ALIGNMENT, Design, Recording
from cellmotility.models.electrotaxis.summaries import SUMMARIES
from cellmotility.models.electrotaxis.whole_track.confounding import confounded
from cellmotility.models.electrotaxis.whole_track.replicas import AUTOCORRELATION

FIELD_UNIT = 200
"""The models measure a field in units of this many mV/mm."""
SMALLEST_SHOWN = 0.01
"""The evidence is not precise enough to quote a smaller probability."""
NOTABLE_GAP = 3.5
"""In standard deviations. A larger gap is named even if the check passes."""

MISFITS = {
    ("mean", "Y1"): ("went further along the field", "went less far along the field"),
    ("mean", "Y2"): ("ended further from their start", "ended nearer to their start"),
    ("mean", "Y3"): ("were faster", "were slower"),
    ("mean", "Y4"): ("moved more in fits and starts", "kept a steadier speed"),
    ("mean", AUTOCORRELATION): ("held their course for longer", "turned sooner"),
}
"""What it means if a statistic lies above the model's, and if it lies below."""
SD_MISFITS = ("differed more from one another", "were more alike")

CONFOUNDED = {
    "gamma1": (
        "Every cell was filmed in one unchanging field, so this design cannot tell a velocity bias "
        "(γ1) from a drifting stage. Switch or reverse the field during a film, or add a control."
    ),
    "gamma2": (
        "The field's strength never changes within a dish, and too few dishes can be compared. "
        "So this design cannot tell a speed increase (γ2) from a dish that is simply faster, and "
        "γ2's probability rests on the priors. Film some time before the field comes on, or use "
        "two dishes or more for each strength."
    ),
}

OPTIONAL = {
    "speed_skew": "The log speeds were skewed.",
    "pace_spread": "Each cell's speed rose and fell over time.",
    "immobile_share": "A share of the cells was immobile.",
}
"""What the methods say of each ingredient that is there only if the tracks ask for it."""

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
        verdict = (
            f"The best model, {_model(best)}, fits: the data look like its simulations "
            f"(p = {check.p_value:.2g})."
        )
        if abs(check.worst.z) < NOTABLE_GAP:
            return verdict
        return f"{verdict} One statistic stands out, though. {_misfit(check.worst)}"
    fitting = [model for model, each in checks.items() if each.fits]
    opening = f"The best model, {_model(best)}, does not fit (p = {check.p_value:.2g})"
    if fitting:
        opening += f", though {', '.join(fitting)} may"
    return f"{opening}. {_misfit(check.worst)}"


def _misfit(row: pd.Series) -> str:
    """Put one row of a predictive check in words."""
    above, below = MISFITS.get((row.statistic, row.summary), SD_MISFITS)
    if row.summary == AUTOCORRELATION:
        quantity = "velocity autocorrelation"
        unit = ""
    else:
        quantity = f"{row.statistic} of the {SUMMARIES[row.summary]}"
        unit = " µm"
    return (
        f"The model is furthest off in {row.assay}, {row.window}, where the cells "
        f"{above if row.z > 0 else below} than it predicts. The {quantity} is "
        f"{row.observed:.3g}{unit}, where {row.predicted:.3g}{unit} is predicted. Check whether "
        "the cells, the focus or the tracking changed there."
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
    for name in confounded(plan.study.recordings):
        yield CONFOUNDED[name]
    if names := gammas_at_bound(ranking):
        yield (
            f"The posterior of {' and '.join(names)} still lies far out in its prior, so other "
            "mechanisms may be standing in. Check the field's strength, or raise prior_width."
        )


def rounded(models: pd.DataFrame) -> pd.DataFrame:
    """Return the table of models with as many digits as a reader needs."""
    formats = {
        "log_evidence": "{:.1f}",
        "standard_error": "{:.1f}",
        "probability": "{:.3f}",
        "fit_p_value": "{:.3f}",
    }
    texts = {name: models[name].map(form.format, "ignore") for name, form in formats.items()}
    return models.assign(**texts).fillna("not checked")


def protocol(field: Field, fits: bool) -> str:
    """Describe the field of the prediction."""
    caution = "" if fits else " The model does not fit, so take this as a rough guide at best."
    return f"The field is {_field(field)}. The models count by their probability.{caution}"


def methods(best: Posterior) -> str:
    """Return the methods paragraph."""
    settings = best.settings
    start = "in the field-free stationary state" if settings["settled"] else "almost unpolarised"
    asked_for = "".join(f" {text}" for name, text in OPTIONAL.items() if name in best.samples)
    return (
        "The 16 electrotaxis models of Prescott et al. (2021), with noise variance 2D and cells "
        f"that start {start}, were fitted to every step of the x and y coordinates. The models "
        "were extended by positional jitter with log-normal bursts, by localisation error, by a "
        "log-normal speed and noise level for each cell, and by a speed, a noise level and a drift "
        f"for each dish.{asked_for} The tracks were summarised by the score of a Gaussian "
        "assumed-density filter, and the distribution of that score was found by simulating the "
        f"experiment (indirect inference, seed {settings['seed']}). Priors were Gaussian in "
        "coordinates that scale with the data, and half-normal for each γ, at "
        f"{settings['prior_width']:g} times the default width. The models were equally probable. "
        "In fresh simulations from the posterior, the worst root mean square error was "
        f"{settings['self_check']:.2g} posterior standard deviations. Fit was judged by the "
        "largest standardised gap in the means and standard deviations of four summaries and in "
        "the velocity autocorrelation, against 500 simulated repeats of the experiment."
    )
