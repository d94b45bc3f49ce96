"""The sentences that open a report, each no stronger than the result behind it."""

import math

import numpy as np
import pandas as pd

from cellmotility.measures.direction import CommonMotion
from cellmotility.measures.quality import Quality
from cellmotility.measures.replicates import MEASURES
from cellmotility.statistics.bootstrap import LEVEL, Estimate
from cellmotility.statistics.displacements import GAUSSIAN_SHAPE, DisplacementLaws
from cellmotility.statistics.tamsd import PowerLaw
from cellmotility.statistics.verdicts import Verdict

SMALLEST_P = 1e-4
"""Smaller p values rest on the far tail of an approximation, so they are not printed."""
MAIN_MEASURES = ["mean_speed", "mean_turn", "directedness"]
THINNED = 0.9
"""A file whose frame interval is below this share of the common one has lost points."""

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


def quality(result: Quality) -> str:
    if not result.alarms:
        return "The quality checks raise no alarm."
    return f"Before you trust the rest, see the quality checks on: {', '.join(result.alarms)}."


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
            f" Localisation noise makes about {noisy.estimate.value:.0%} of a squared step and "
            "lowers α, so the cells' own α may be higher."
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


def direction(motion: CommonMotion, checks: Quality) -> str:
    text = motion.directed.sentence
    if motion.directed:
        speeds = zip("xyz", motion.vector, strict=False)
        along = ", ".join(f"{float(f'{speed:.2g}'):+g} along {axis}" for axis, speed in speeds)
        text += f" The mean velocity, in µm/min, is {along}."
    elif motion.directed.estimate.low > 0:
        text += f" There is a slight bias, of {np.linalg.norm(motion.vector):.2g} µm/min."
    if checks.unsteady:
        text += (
            f" Cells share motion that changes with time, which makes {checks.unsteady:.0%} of "
            "the steps' variance."
        )
    if motion.directed or checks.unsteady:
        text += " Tracks alone cannot tell taxis from drift of the stage or the gel."
    return text


def arrest(speed: float | None) -> str:
    if speed is None:
        return (
            "Arrest was not measured, since these cells are too slow for the usual threshold of "
            "2 µm/min. Give one that suits them with --arrest-speed."
        )
    return f"Arrest is a speed below {speed:g} µm/min."


def differences(table: pd.DataFrame) -> list[str]:
    """Some sentences for each condition of `compare_conditions`' table."""
    pairs = table.groupby(["condition", "control"], sort=False)
    return [_difference(f"“{ours}” and “{theirs}”", rows) for (ours, theirs), rows in pairs]


def _difference(pair: str, rows: pd.DataFrame) -> str:
    counts = f"{rows.n.max()} and {rows.control_n.max()}"
    tested = rows.dropna(subset="p").sort_values("p", kind="stable")
    if not len(tested):
        rows = rows.dropna(subset="difference")
        main = rows[rows.measure.isin(MAIN_MEASURES)]
        means = "; ".join(
            f"{MEASURES[row.measure]}, {row.mean:.3g} against {row.control_mean:.3g}"
            for row in (main if len(main) else rows).itertuples()
        )
        return (
            f"{pair} can be described but not tested: with {counts} replicates, the variation "
            f"between replicates is unknown. They have: {means or 'no measure in common'}."
        )
    found = tested[tested.verdict == "yes"]
    alike = tested[tested.verdict == "no"]
    undecided = tested[tested.verdict == "undecided"]
    if len(found):
        effects = "; ".join(_effect(row) for _, row in found.iterrows())
        text = (
            f"{pair} differ in {len(found)} of {len(tested)} measures, on {counts} replicates. "
            f"The first less the second is: {effects}."
        )
    elif (alike.p_holm < 1 - LEVEL).any():
        text = f"{pair} are not shown to differ by enough to matter, on {counts} replicates."
    else:
        text = f"{pair} are not shown to differ in any measure, on {counts} replicates."
    if len(alike):
        names = ", ".join(MEASURES[name] for name in alike.measure)
        text += f" Any difference is too small to matter in: {names}."
    if len(undecided):
        text += f" The data cannot decide on {len(undecided)} of the {len(tested)} measures."
    if len(undecided) and not len(found):
        text += f" Of those, the one closest to a difference is {_effect(undecided.iloc[0])}."
    return text


def cautions(sheet: pd.DataFrame, frame: float, paired: bool) -> list[str]:
    """What else could make conditions differ, or hide that they do."""
    said = []
    if (sheet.frame_interval < THINNED * frame).any():
        said.append(
            f"The files' frame intervals differ, so points were dropped to bring all to "
            f"{frame:.4g} min."
        )
    alarmed = (sheet.alarms != "").sum()
    if alarmed:
        said.append(f"The quality checks raise alarms in {alarmed} of {len(sheet)} files.")
    names = sheet.groupby("condition").replicate.agg(frozenset)
    if not paired and names.nunique() == 1 and len(names.iloc[0]) > 1:
        said.append(
            "Replicates were taken as independent. If those of one name are the same mouse, donor "
            "or day, use --paired."
        )
    return said


def _effect(row: pd.Series) -> str:
    size = format(Estimate(row.difference, row.low, row.high), "+.3g")
    return f"{MEASURES[row.measure]}, {size}, corrected {p_value(row.p_holm)}"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`compare_conditions`' table for the page, without the columns that it leaves empty."""
    effects = map(Estimate, table.difference, table.low, table.high)
    columns = {
        "measure": table.measure.map(MEASURES),
        "condition": table.condition,
        "replicates": table.n.astype(str) + " and " + table.control_n.astype(str),
        "mean": table["mean"],
        "control's mean": table.control_mean,
        "difference": [f"{each:+.3g}" if math.isfinite(each.value) else "" for each in effects],
        "p": table.p.map("{:.2g}".format, na_action="ignore"),
        "corrected p": table.p_holm.map("{:.2g}".format, na_action="ignore"),
        "differs?": table.verdict,
    }
    return pd.DataFrame(columns).dropna(axis=1, how="all")
