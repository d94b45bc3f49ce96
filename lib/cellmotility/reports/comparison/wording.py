"""The table of `compare_conditions` in words, each no stronger than the result behind it."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from cellmotility.reports import glossary
from cellmotility.reports.findings import joined, p_value, three_digits
from cellmotility.statistics.bootstrap import LEVEL

MOST_NAMED = 3
"""A sentence gives so many measures, and leaves the rest to the table."""


def headlines(table: pd.DataFrame, factor: str | None) -> list[str]:
    """The main answer. With a second factor, that is whether it changes the difference too."""
    if not factor:
        return [_answer("Do the conditions differ?", table)]
    sentences = [_answer("Do the conditions differ?", table[table.effect == "condition"])]
    question = f"Does the difference between them depend on “{factor}”?"
    interactions = table[table.effect == "interaction"]
    if interactions.empty:
        return [*sentences, f"{question} That needs two conditions at each of two levels."]
    return [*sentences, _answer(question, interactions)]


def _answer(question: str, rows: pd.DataFrame) -> str:
    if rows.p.isna().all():
        return (
            f"{question} That cannot be tested: it needs two replicates on each side, whose values "
            "are not all the same."
        )
    found = rows[rows.verdict == "yes"]
    if len(found):
        text = f"{question} Yes, in {_listed(found.measure)}."
        if 1 < _count(rows) > _count(found):
            text += f" That is shown for {_count(found)} of the {_count(rows)} comparisons."
    elif (rows.verdict == "no").all():
        text = f"{question} No: any difference is too small to matter."
    else:
        open_ones = _listed(rows.measure[rows.verdict == "undecided"])
        text = f"{question} Undecided: a difference in {open_ones} is neither shown nor ruled out."
        hints = rows.p[rows.verdict == "undecided"].lt(1 - LEVEL).sum()
        if hints:
            text += (
                f" The 95% interval leaves out zero in {hints} of {rows.p.count()} tests, but that "
                "is not enough once the number of tests is allowed for."
            )
    if len(rows) == 1:
        text += f" {_effect(rows.iloc[0])}"
    return text


def comparisons(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows of each comparison, with the measures in the order of the page."""
    places = {name: place for place, name in enumerate(glossary.DEFINITIONS)}
    keys = list(table.filter(["effect", "condition", "control", "within", "against"]))
    for _, rows in table.groupby(keys, sort=False):
        yield rows.sort_values("measure", key=lambda names: names.map(places))


def title(row: pd.Series) -> str:
    """What a row compares."""
    pair = f"“{row.condition}” against “{row.control}”"
    if row.get("effect") == "interaction":
        effect = f"The effect of “{row.condition}” over “{row.control}”"
        return f"{effect} in “{row.within}”, against that in “{row.against}”"
    return f"{pair}, in “{row.within}”" if "effect" in row else pair


def sentence(rows: pd.DataFrame) -> str:
    """What one comparison found."""
    first = rows.loc[(rows.n + rows.control_n).idxmax()]
    opening = f"{title(first)} ({replicates(first)})"
    tested = rows.dropna(subset="p")
    if tested.empty:
        means = [
            f"the {glossary.name(row.measure)} is {row.mean:.3g} against "
            f"{glossary.amount(row.control_mean, row.measure)}"
            for row in _main(rows.dropna(subset="difference")).itertuples()
        ]
        described = f"On average, {joined(means)}." if means else "They have no measure in common."
        return f"{opening} can be described, but not tested. {described}"
    if len(tested) == 1:
        answers = {"yes": "they differ", "no": "any difference is too small to matter"}
        only = tested.iloc[0]
        return f"{opening}: {answers.get(only.verdict, 'undecided')}. {_effect(only)}"

    found = tested[tested.verdict == "yes"]
    alike = tested[tested.verdict == "no"]
    undecided = tested[tested.verdict == "undecided"]
    if len(found):
        parts = [f"{opening}: they differ in {len(found)} of {len(tested)} measures."]
        parts += [_effect(row) for _, row in found.head(MOST_NAMED).iterrows()]
    elif (alike.p_holm < 1 - LEVEL).any():
        parts = [f"{opening}: they are not shown to differ by enough to matter."]
    else:
        parts = [f"{opening}: they are not shown to differ in any measure."]
    if len(alike):
        parts.append(f"Any difference is too small to matter in {_listed(alike.measure)}.")
    if len(undecided):
        parts.append(f"The data cannot decide on {len(undecided)} of the {len(tested)} measures.")
    return " ".join(parts)


def replicates(row: pd.Series) -> str:
    """How many replicates stand behind a row."""
    return f"{row.pairs} pairs" if row.pairs else f"{row.n} and {row.control_n} replicates"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The table for the page, without the columns that it leaves empty."""
    several = _count(table) > 1
    rows = []
    for _, row in pd.concat(comparisons(table)).iterrows():
        sides = (
            ("the first", "the second") if several else (f"“{row.condition}”", f"“{row.control}”")
        )
        cells = {
            "comparison": title(row) if several else None,
            "measure": glossary.LABELS[row.measure],
            "do they differ?": row.verdict,
            "difference": None if math.isnan(row.difference) else f"{row.difference:+.3g}",
            "95% interval": None if math.isnan(row.p) else f"{row.low:+.3g} to {row.high:+.3g}",
            f"mean of {sides[0]}": three_digits(row["mean"]),
            f"mean of {sides[1]}": three_digits(row.control_mean),
            "based on": replicates(row),
            "p": None if math.isnan(row.p) else f"{row.p:.2g}",
            "corrected p": None if math.isnan(row.p) else f"{row.p_holm:.2g}",
        }
        rows.append(cells)
    return pd.DataFrame(rows).dropna(axis=1, how="all").fillna("")


def _effect(row: pd.Series) -> str:
    subject = f"The {glossary.name(row.measure)}"
    if row.get("effect") == "interaction":
        subject = f"The effect on the {glossary.name(row.measure)}"
    change = f"{'higher' if row.difference > 0 else 'lower'} by "
    change += glossary.amount(abs(row.difference), row.measure)
    return (
        f"{subject} is {change} (95% interval of the difference: {row.low:+.3g} to "
        f"{row.high:+.3g}; corrected {p_value(row.p_holm)})."
    )


def _main(rows: pd.DataFrame) -> pd.DataFrame:
    main = rows[rows.measure.isin(["mean_speed", "straightness", "directedness"])]
    return main if len(main) else rows.head(MOST_NAMED)


def _count(table: pd.DataFrame) -> int:
    return len(list(comparisons(table)))


def _listed(measures: Iterable[str]) -> str:
    names = [glossary.name(measure) for measure in glossary.in_order(measures)]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} more measures"]
    return joined(names)
