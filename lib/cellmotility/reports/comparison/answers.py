"""The comparison's first sections: the tests, and the cells and replicates behind them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from cellmotility.measures.replicates import MEASURES, OF_TRACKS, UNIT
from cellmotility.plots.conditions import estimation_figure
from cellmotility.reports import findings, glossary
from cellmotility.reports.comparison import wording
from cellmotility.reports.comparison.names import groups_of
from cellmotility.reports.findings import DESCRIBED
from cellmotility.reports.report import section
from cellmotility.reports.study import group_name

if TYPE_CHECKING:
    from cellmotility.reports.comparison import ComparisonReport

USUALLY_DRAWN = ["directedness", "mean_speed", "straightness"]
MOST_IN_SUMMARY = 3
"""If there are more comparisons of conditions than this, they are left to their section."""
MOST_PANELS = 6
FEW_COMPARISONS = 2
"""With more, a panel is so tall that only one row of them fits on a printed page."""
CAPTION = (
    "Dots are cells, large marks are replicates, and a bar is the mean of the replicates. Each "
    "difference has its 95% interval, and is coloured if the answer is yes. Its grey band holds "
    "the differences that are too small to matter."
)


@section("Do the conditions differ?")
def differences(report: ComparisonReport) -> None:
    """Test each condition against the control, and draw the main measures."""
    result = report.results["comparison"] = report.comparison
    for sentence in wording.headlines(result, report.study.factor):
        report.lead(sentence)
    report.lead(_means(report))
    _draw(report, _main_measures(result), "answer", leads=True)

    comparisons = list(wording.comparisons(result))
    of_conditions = [rows.iloc[0].get("effect", "condition") == "condition" for rows in comparisons]
    for rows, is_main in zip(comparisons, of_conditions, strict=True):
        report.answer(
            wording.sentence(rows), summary=is_main and sum(of_conditions) <= MOST_IN_SUMMARY
        )
    for sentence in _on_pairing(report):
        report.conclude(sentence, alarm=True)
    report.explain(
        "The cells of one mouse or dish resemble each other, so a test on cells finds differences "
        "that the next experiment will not. Here each replicate gives one value, and the tests "
        "are on those. The answer is yes if the corrected p, which allows for every test in the "
        "table, is below 0.05. It is no if the whole interval is too close to zero to matter."
    )
    if report.study.factor:
        report.explain(
            "The effect of a condition is its difference from the control. Whether that effect "
            "changes with the second factor, which is called their interaction, has a test of its "
            "own. A yes at one level and no yes at another does not show it."
        )
    caption = "Each difference is the first of the two less the second."
    report.table(result, "comparison", caption, wording.readable(result))
    _say_what_is_left_out(report)
    report.method(_method(report, result), findings.LORD)


@section("How much do cells and replicates vary?")
def superplots(report: ComparisonReport) -> None:
    """Draw the other measures, and save the tables of replicates and of tracks."""
    result = report.comparison
    main = _main_measures(result)
    report.answer(_variation(report, main[0]))
    others = [name for name in glossary.in_order(result.measure) if name not in main]
    of_tracks = [name for name in others if name in OF_TRACKS]
    of_models = [name for name in others if name not in OF_TRACKS]
    few = len(list(wording.comparisons(result))) <= FEW_COMPARISONS
    most = MOST_PANELS if few else MOST_PANELS // 2
    for name, measures in ("superplots", of_tracks), ("superplots_models", of_models):
        count = -(-len(measures) // most)  # figures, which share the measures evenly
        for number in range(count):
            own = measures[number * len(measures) // count : (number + 1) * len(measures) // count]
            _draw(report, own, f"{name}_{number + 1}" if number else name)

    shown = report.measured.replicates.filter([*UNIT, *dict.fromkeys(main + DESCRIBED)])
    shown = report.with_factor_name(shown.rename(columns=MEASURES))
    caption = "One row per replicate. The file has every measure that was taken."
    report.table(report.replicates, "replicates", caption, shown)
    caption = "This file has one row per track, with its measures and its flags."
    report.table(report.cells, "tracks", caption, report.cells[:0])


def _main_measures(result: pd.DataFrame) -> list[str]:
    """Up to three of the tested measures: those that differ, and then the usual ones."""
    tested = glossary.in_order(result.measure)
    found = glossary.in_order(result.measure[result.verdict == "yes"])
    usual = [name for name in USUALLY_DRAWN if name in tested]
    return glossary.in_order(list(dict.fromkeys(found + usual + tested))[: wording.MOST_NAMED])


def _means(report: ComparisonReport) -> pd.DataFrame:
    """Each group's mean over its replicates, in the measures that describe any cell."""
    replicates = report.measured.replicates
    measures = DESCRIBED + ["directedness"] * report.knows_direction
    means = replicates.filter(measures).groupby(groups_of(replicates)).mean()
    shown = means.reindex(index=list(report.names.groups), columns=measures)
    shown = shown.map(findings.three_digits).replace("", "not measured")
    return shown.rename(columns=MEASURES).reset_index(names="mean of the replicates")


def _draw(report: ComparisonReport, measures: list[str], name: str, leads: bool = False) -> None:
    names = report.names
    replicates = report.measured.replicates.filter([*UNIT, *measures])
    cells = names.for_figure(report.measured.cells)
    table = report.comparison.assign(name=report.comparison.apply(names.of_difference, axis=1))
    labels = {measure: MEASURES[measure] for measure in measures}
    figure = estimation_figure(cells, names.for_figure(replicates), table, labels, report.paired)
    numbers = report.with_factor_name(replicates)
    report.figure(figure, name, numbers, CAPTION + names.key, leads)


def _variation(report: ComparisonReport, measure: str) -> str:
    """How the spread between replicates compares with that between the cells of one."""
    replicates = report.measured.replicates
    cells = report.measured.cells
    between = replicates.groupby(groups_of(replicates))[measure].var().mean() ** 0.5
    parts = []
    if measure in cells:
        within = cells.groupby(list(cells.filter(UNIT)))[measure].var().mean() ** 0.5
        parts.append(f"{glossary.amount(within, measure)} between the cells of one replicate")
    if pd.notna(between):
        parts.append(f"{glossary.amount(between, measure)} between the replicates of one group")
    if not parts:
        return "With one replicate in each group, that is unknown."
    return f"The {glossary.name(measure)} has a standard deviation of {', and '.join(parts)}."


def _on_pairing(report: ComparisonReport) -> list[str]:
    """Which replicates have no partner or, without pairing, that they look like partners."""
    replicates = report.measured.replicates
    present = pd.crosstab(replicates.replicate, groups_of(replicates)).astype(bool)
    if not report.paired:
        if (present.sum(axis=1) > 1).sum() < 2:
            return []
        return [
            "Replicates were taken as independent. If those of one name are the same mouse, donor "
            "or day, use --paired."
        ]
    sentences = []
    lone = _lone_replicates(report, present)
    if lone:
        sentences.append(
            f"Some pairs are incomplete: {'; '.join(lone)}. A paired test uses the pairs that "
            "there are."
        )
    comparisons = list(wording.comparisons(report.comparison))
    unpaired = sum(rows.p.notna().any() and not rows.pairs.any() for rows in comparisons)
    if unpaired:
        sentences.append(
            f"In {unpaired} of the {len(comparisons)} comparisons, too few replicates have a "
            "partner. There they are all taken as independent."
        )
    return sentences


def _lone_replicates(report: ComparisonReport, present: pd.DataFrame) -> list[str]:
    """What each replicate lacks that a paired test has to leave out."""
    lacking: dict[str, list[str]] = {}
    for _, row in report.comparison[report.comparison.pairs > 0].iterrows():
        if row.get("effect") == "factor":
            pair = [group_name(row.within, level) for level in (row.condition, row.control)]
        else:
            pair = [
                group_name(name, row.get("within", "")) for name in (row.condition, row.control)
            ]
        for replicate, has in present[pair].iterrows():
            if has.sum() == 1:
                lacking.setdefault(str(replicate), []).append(has.idxmin())
    return [
        f"“{replicate}” lacks {findings.joined(f'“{group}”' for group in dict.fromkeys(groups))}"
        for replicate, groups in lacking.items()
    ]


def _say_what_is_left_out(report: ComparisonReport) -> None:
    """A measure that was asked for by name is missed in the summary too."""
    for reason in dict.fromkeys(report.left_out.values()):
        measures = [name for name, why in report.left_out.items() if why == reason]
        subject = f"The test of {findings.joined(map(glossary.name, glossary.in_order(measures)))}"
        if report.named_measures:
            report.conclude(f"{subject} was skipped. {reason}", alarm=True)
        else:
            report.skip(subject, reason)


def _method(report: ComparisonReport, result: pd.DataFrame) -> str:
    tested = result.dropna(subset="p")
    if tested.empty:
        return "No test was made, for want of replicates."
    kinds = sorted({"paired" if pairs else "Welch" for pairs in tested.pairs})
    against = "between all conditions" if report.all_pairs else f"with those of “{report.control}”"
    text = (
        "The replicate was the unit of analysis (Lord et al. 2020). Replicate means were compared "
        f"{against} by two-sided {' or '.join(kinds)} t-tests, with Holm's correction for "
        f"{len(tested)} tests."
    )
    if report.study.factor:
        text += (
            f" The second factor was “{report.study.factor}”, and the interaction was tested as "
            "the difference between two differences."
        )
    return text
