"""The sentences that open a report, each no stronger than the result behind it."""

import math

import pandas as pd

from cellmotility.measures.drift import remove_drift
from cellmotility.measures.metrics import CommonMotion, about_common_motion
from cellmotility.measures.persistence import PersistentWalk
from cellmotility.measures.quality import ALARM_P, SLIGHT, Quality
from cellmotility.reports.measures import MEASURES
from cellmotility.statistics.bootstrap import FEWEST_TRACKS, Estimate
from cellmotility.statistics.displacements import DisplacementLaws
from cellmotility.statistics.tamsd import PowerLaw, tamsd
from cellmotility.tracks.core import Tracks

SUPER = 1.05
"""An α nearer to 1 than this is a random walk's for every purpose."""
TOO_FEW = f"fewer than {FEWEST_TRACKS} tracks give no interval"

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
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def quality(result: Quality) -> str:
    if not result.alarms:
        return "The quality checks raise no alarm."
    return f"Before you trust the rest, see the quality checks on: {', '.join(result.alarms)}."


def spreading(
    tracks: Tracks,
    fit: PowerLaw,
    motion: CommonMotion,
    checks: Quality,
    walk: PersistentWalk | None,
    seed: int = 0,
) -> str:
    """Common motion raises α and localisation noise lowers it, so each is allowed for."""
    alpha, longest = fit.alpha, fit.lags[-1]
    result = f"α = {alpha:.2f} at lags of {fit.lags[0]:.3g} to {longest:.3g} min"
    if math.isnan(alpha.low):
        return f"Whether the motion is super-diffusive cannot be told: {result}, but {TOO_FEW}."
    if alpha.low > SUPER:
        text = f"The motion is super-diffusive: {result}, where a random walk has 1."
        if motion.p < 0.05 or checks.unsteady:
            steady = remove_drift(tracks) if checks.unsteady else about_common_motion(tracks)
            own = tamsd(steady, longest).fit(seed=seed).alpha
            cause = "is not the only cause" if own.low > SUPER else "may be the whole cause"
            text += f" The shared motion {cause}: without it, α = {own:.2f}."
        return text
    if walk and walk.noise_share > 0.1:
        return (
            f"The motion is not shown to be super-diffusive: {result}. Localisation noise or "
            f"jiggling in place makes about {walk.noise_share:.0%} of a squared step, and lowers α."
        )
    if alpha.high < 2 - SUPER:
        return f"The motion is not super-diffusive: {result}, below a random walk's 1."
    return f"The motion is not shown to be super-diffusive: {result}, and a random walk has 1."


def gaussianity(laws: DisplacementLaws) -> str:
    """At the first and last lags. A shape within 0.1 of 2 is Gaussian for every purpose."""
    fitted = [law for law in laws.laws if not math.isnan(law.shape.value)]
    verdicts: dict[str, list[str]] = {}
    for law in fitted[:1] + fitted[1:][-1:]:
        shape = law.shape
        if math.isnan(shape.low):
            return f"Whether displacements are Gaussian cannot be told: {TOO_FEW}."
        if shape.high < 1.9 or shape.low > 2.1:
            verdict = f"not Gaussian, with {'heavier' if shape.value < 2 else 'lighter'} tails"
        elif shape.low > 1.6 and shape.high < 2.5:
            verdict = "close to Gaussian"
        else:
            verdict = "not clearly different from Gaussian"
        verdicts.setdefault(verdict, []).append(f"γ = {shape:.2f} over {law.lag:.3g} min")
    parts = "; and ".join(f"{verdict}: {' and '.join(at)}" for verdict, at in verdicts.items())
    return f"Displacements along {laws.axis} are {parts}. A Gaussian's γ is 2."


def direction(motion: CommonMotion, checks: Quality) -> str:
    if math.isnan(motion.p):
        return f"Whether the motion is directed cannot be told: {TOO_FEW}."
    if motion.p >= 0.05:
        verdict = "No steady direction is found"
    elif motion.p > ALARM_P:
        verdict = "There is weak evidence of a direction"
    else:
        verdict = f"The motion is {'directed' if motion.share > SLIGHT else 'very slightly biased'}"
    rounded = (float(f"{each:.2g}") for each in motion.vector)
    velocity = ", ".join(f"{v:+g} along {axis}" for axis, v in zip("xyz", rounded, strict=False))
    text = (
        f"{verdict} ({p_value(motion.p)}): the mean velocity, in µm/min, is {velocity}. It makes "
        f"{motion.share:.0%} of the squared displacement."
    )
    if checks.unsteady:
        text += (
            f" Cells share motion that changes with time, which makes {checks.unsteady:.0%} of "
            "the steps' variance."
        )
    if motion.p < 0.05 or checks.unsteady:
        text += " Tracks alone cannot tell taxis from drift of the stage or the gel."
    return text


def differences(table: pd.DataFrame) -> list[str]:
    """A sentence for each condition of `compare_conditions`' table."""
    sentences = []
    for (condition, control), rows in table.groupby(["condition", "control"], sort=False):
        tested, found = rows.dropna(subset="p"), rows[rows.p_holm < 0.05]
        first = rows.sort_values("p", kind="stable").iloc[0]
        pair = f"“{condition}” and “{control}”"
        counts = f"{rows.n.max()} and {rows.control_n.max()}"
        if not len(tested):
            rows = rows.dropna(subset="difference")
            main = rows[rows.measure.isin(["mean_speed", "mean_turn", "directedness"])]
            means = "; ".join(
                f"{MEASURES[row.measure]}, {row.mean:.3g} against {row.control_mean:.3g}"
                for row in (main if len(main) else rows).itertuples()
            )
            sentences.append(
                f"{pair} can be described but not tested: with {counts} replicates, the variation "
                f"between replicates is unknown. They have: {means or 'no measure in common'}."
            )
        elif len(found):
            effects = "; ".join(_effect(row) for _, row in found.sort_values("p").iterrows())
            sentences.append(
                f"{pair} differ in {len(found)} of {len(tested)} measures, on {counts} replicates. "
                f"The first less the second: {effects}."
            )
        else:
            sentences.append(
                f"{pair} are not shown to differ on {counts} replicates (measures tested: "
                f"{len(tested)}). That does not show them to be alike: see how wide the "
                f"intervals are. The nearest is {_effect(first)}."
            )
    return sentences


def cautions(sheet: pd.DataFrame, cells: pd.DataFrame, frame: float, paired: bool) -> list[str]:
    """What else could make conditions differ, or hide that they do."""
    said = []
    if (sheet.frame_interval < 0.9 * frame).any():
        said.append(
            f"The files' frame intervals differ, so points were dropped to bring all to "
            f"{frame:.4g} min."
        )
    durations = cells.groupby("condition").duration.median()
    if durations.max() > 1.25 * durations.min():
        said.append(
            f"The median track lasts {durations.min():.3g} min in “{durations.idxmin()}” and "
            f"{durations.max():.3g} min in “{durations.idxmax()}”. That alone changes "
            "straightness, the forward migration index and directedness."
        )
    if alarmed := (sheet.alarms != "").sum():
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
        "replicates": table.n.astype(str) + " v " + table.control_n.astype(str),
        "mean": table["mean"],
        "control's": table.control_mean,
        "difference": [format(each, "+.3g") * math.isfinite(each.value) for each in effects],
        "p": table.p.map("{:.2g}".format, na_action="ignore"),
        "corrected p": table.p_holm.map("{:.2g}".format, na_action="ignore"),
    }
    return pd.DataFrame(columns).dropna(axis=1, how="all")
