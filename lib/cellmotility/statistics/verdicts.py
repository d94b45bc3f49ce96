"""The one kind of verdict: yes, no or undecided, from an estimate and its interval.

A claim says that some effect is there. It gets a "yes" if the whole interval shows the effect, and
a "no" if the whole interval lies within a stated margin of no effect. Failing to show either is
"undecided". docs/error-rates.md gives each claim's measured error rate.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from cellmotility.results import Result
from cellmotility.statistics.bootstrap import LEVEL, Estimate

Outcome = Literal["yes", "no", "undecided"]


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """The answer to one question about the tracks. It is true in an `if` only when it is "yes".

    Attributes
    ----------
    question : str
        What was asked.
    verdict : str
        "yes", "no" or "undecided".
    quantity : str
        What was measured to answer it, with its unit.
    estimate : Estimate
        That quantity, with its 95% interval.
    rule : str
        What a "yes" and a "no" need.
    obstacle : str
        Why there is no estimate, if the cause is not a lack of tracks.

    Examples
    --------
    >>> found = exceeds("Is it fast?", "the speed", Estimate(3, 2, 4), null=1, margin=1.5)
    >>> found.verdict
    'yes'
    >>> print(found.sentence)
    Is it fast? Yes: the speed is 3 (95%: 2 to 4).
    """

    question: str
    verdict: Outcome
    quantity: str
    estimate: Estimate
    rule: str
    obstacle: str = field(default="", kw_only=True)

    def __bool__(self) -> bool:
        return self.verdict == "yes"

    @property
    def finding(self) -> str:
        """What was measured, as a clause."""
        if self.obstacle:
            return self.obstacle
        if math.isnan(self.estimate.value):
            return f"these tracks are too few or too still to give {self.quantity.rstrip(',')}"
        measured = f"{self.quantity} is {self.estimate:.3g}"
        if math.isnan(self.estimate.low):
            return f"{measured}, but too few tracks stand behind it to give an interval"
        return measured

    @property
    def sentence(self) -> str:
        """The question, its answer and what was measured."""
        return f"{self.question} {self.verdict.capitalize()}: {self.finding}."

    def to_frame(self) -> pd.DataFrame:
        """One row, with the estimate and the level of its interval."""
        row = {
            "question": self.question,
            "verdict": self.verdict,
            "quantity": self.quantity,
            "estimate": self.estimate.value,
            "low": self.estimate.low,
            "high": self.estimate.high,
            "level": LEVEL,
        }
        return pd.DataFrame([row])

    def describe(self) -> dict[str, str]:
        answer = f"{self.verdict.capitalize()}: {self.finding}."
        return {"question": self.question, "verdict": answer, "rule": self.rule}


def outcome(shown: bool, within_margin: bool) -> Outcome:
    """An effect that is certain, but too small to matter, gets a "no"."""
    if within_margin:
        return "no"
    return "yes" if shown else "undecided"


def exceeds(question: str, quantity: str, found: Estimate, null: float, margin: float) -> Verdict:
    """Whether a quantity lies above `null`. It is "no" if the interval lies below `margin`."""
    rule = f"Yes needs the whole interval above {null:g}, and no needs it below {margin:g}."
    answer = outcome(found.low > null, found.high < margin)
    return Verdict(question, answer, quantity, found, rule)


def differs(
    question: str, quantity: str, found: Estimate, null: float, margin: tuple[float, float]
) -> Verdict:
    """Whether a quantity differs from `null`. It is "no" if the interval lies within `margin`."""
    lowest, highest = margin
    rule = (
        f"Yes needs the interval to leave out {null:g}, and no needs it to lie between "
        f"{lowest:g} and {highest:g}."
    )
    shown = found.low > null or found.high < null
    answer = outcome(shown, lowest < found.low and found.high < highest)
    return Verdict(question, answer, quantity, found, rule)
