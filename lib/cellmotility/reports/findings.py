"""The sentences that open a report, each no stronger than the result behind it."""

import math
import textwrap
from collections.abc import Iterable

import numpy as np

from cellmotility.measures.direction import CommonMotion
from cellmotility.measures.persistence import PersistentWalk
from cellmotility.measures.quality import Quality
from cellmotility.models.superstatistics import Superstatistics
from cellmotility.plots.labels import plain
from cellmotility.statistics.displacements import GAUSSIAN_SHAPE, DisplacementLaws
from cellmotility.statistics.tamsd import PowerLaw
from cellmotility.statistics.verdicts import Verdict

SMALLEST_P = 1e-4
"""Smaller p values rest on the far tail of an approximation, so they are not printed."""
DESCRIBED = ["mean_speed", "straightness", "arrest_coefficient", "diffusivity"]
"""The measures that a summary gives first."""
TITLE_LETTERS = 28

CELLTRACKR = (
    "Wortel IMN et al. (2021). CelltrackR: an R package for fast and flexible analysis of immune "
    "cell migration data. ImmunoInformatics 1–2, 100003."
)
PARTRIDGE = (
    "Partridge B et al. (2022). Heterogeneous run-and-tumble motion accounts for transient "
    "non-Gaussian super-diffusion in haematopoietic multi-potent progenitor cells. PLoS ONE 17, "
    "e0272587."
)
METZNER = (
    "Metzner C et al. (2015). Superstatistical analysis and modelling of heterogeneous random "
    "walks. Nature Communications 6, 7516."
)
PEDERSEN = (
    "Pedersen JN et al. (2016). How to connect time-lapse recorded trajectories of motile "
    "microorganisms with dynamical models in continuous time. Physical Review E 94, 062401."
)
LORD = (
    "Lord SJ et al. (2020). SuperPlots: communicating reproducibility and variability in cell "
    "biology. Journal of Cell Biology 219, e202001064."
)


def p_value(p: float) -> str:
    return f"p < {SMALLEST_P:g}" if p < SMALLEST_P else f"p = {p:.2g}"


def persistence(walk: PersistentWalk) -> str:
    """How long the cells keep their course, or why that is not known."""
    if walk.resolved:
        text = f"Their persistence time, in minutes, is {walk.persistence_time:.3g}."
        if walk.misfit:
            text += " That is only a summary, since one persistence time does not fit these cells."
        return text
    return f"These tracks establish no persistence time. {walk.persistent.sentence}"


def spreading(fit: PowerLaw, own: PowerLaw | None, noisy: Verdict | None) -> str:
    """Shared motion raises α and localisation noise lowers it, so each is allowed for.

    `own` is the fit without the shared motion, if there is any.
    """
    verdict = fit.super_diffusive
    text = f"{verdict.sentence} A random walk has 1."
    if verdict and own is not None:
        cause = {
            "yes": "is not the only cause",
            "no": "is the cause",
            "undecided": "may be the whole cause",
        }[own.super_diffusive.verdict]
        text += f" The shared motion {cause}: without it, α is {own.alpha:.3g}."
    if not verdict and noisy and noisy.estimate.high < 1:  # unless the noise may be all there is
        text += (
            " Localisation noise makes the first steps look longer, which lowers α. So the cells' "
            "own α may be higher."
        )
    return text


def gaussianity(laws: DisplacementLaws) -> str:
    """The verdicts at the first and last lags that have a fit."""
    fitted = [law for law in laws.laws if not math.isnan(law.shape.value)]
    ends = fitted[:1] + fitted[1:][-1:]
    sentences = [law.non_gaussian.sentence for law in ends]
    return (
        f"{' '.join(sentences)} That is along {laws.axis}. A Gaussian has γ = {GAUSSIAN_SHAPE:g}, "
        "and a smaller γ means heavier tails."
    )


def direction(motion: CommonMotion, checks: Quality, drift_removed: bool = False) -> str:
    text = motion.directed.sentence
    if motion.directed:
        speeds = zip("xyz", motion.vector, strict=False)
        along = ", ".join(f"{float(f'{speed:.2g}'):+g} along {axis}" for axis, speed in speeds)
        text += f" The mean velocity, in µm/min, is {along}."
    elif motion.directed.estimate.low > 0:
        text += f" There is a slight bias, of {np.linalg.norm(motion.vector):.2g} µm/min."
    if checks.unsteady:
        text += " The cells also move together in a way that changes from frame to frame."
    if (motion.directed or checks.unsteady) and not drift_removed:
        text += " Tracks alone cannot tell taxis from drift of the stage or the gel."
    return text


def arrest(speed: float | None) -> str:
    if speed is None:
        return (
            "Arrest was not measured, since these cells are too slow for the usual threshold of "
            "2 µm/min. Give one that suits them with --arrest-speed."
        )
    return f"Arrest is a speed below {speed:g} µm/min."


def filter_settings(fit: Superstatistics) -> str:
    """The settings of the superstatistics, in words."""
    return (
        "Persistence q and activity a were inferred at each step (Metzner et al. 2015), on a grid "
        f"of values. From one step to the next they could slide by {fit.radius} grid cells, or "
        f"jump to any cell, each of which kept a probability of {fit.p_min:g} or more. These two "
        "settings made the measured steps the most probable."
    )


def sampled(seed: int) -> str:
    return (
        f"To save time, the models' settings were chosen on a sample of the tracks (seed {seed}), "
        "and then used for every track. The option --use-all-tracks chooses them on all."
    )


def three_digits(value: float) -> str:
    """A number for a table, which is empty if it is unknown."""
    return "" if math.isnan(value) else f"{float(f'{value:.3g}'):g}"


def joined(words: Iterable[str]) -> str:
    """A list as a sentence has it: "a, b and c"."""
    *others, final = words
    return f"{', '.join(others)} and {final}" if others else final


def panel_title(name: str) -> str:
    """A user's name above a small panel."""
    return plain(textwrap.fill(name, TITLE_LETTERS))
