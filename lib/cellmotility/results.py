"""What every result shares: a table, and a display that reads well in a notebook and a console."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd


class InsufficientDataError(ValueError):
    """These data cannot support the analysis that was asked for. The message says why.

    A report skips such an analysis and gives the reason. Any other error stops the report.
    """


class Result(ABC):
    """Subclasses are declared `@dataclass(frozen=True, eq=False, repr=False)`."""

    def to_frame(self) -> pd.DataFrame:
        """The result as a tidy table: by default, its description."""
        return pd.DataFrame(self.describe().items(), columns=["setting", "value"])

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """The few facts that a reader wants first, as label and text."""

    def __repr__(self) -> str:
        lines = [f"  {label}: {text}" for label, text in self.describe().items()]
        return "\n".join([type(self).__name__, *lines])

    def _repr_html_(self) -> str:
        return facts_html(self.describe(), type(self).__name__)


def facts_html(facts: Mapping[str, str], caption: str = "") -> str:
    left = 'style="text-align: left"'
    rows = [f"<caption {left}>{escape(caption)}</caption>"] if caption else []
    for label, text in facts.items():
        rows.append(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>")
    return f"<table>{''.join(rows)}</table>"


def stack(label: str, parts: Mapping[Any, Result | pd.DataFrame]) -> pd.DataFrame:
    """Several results or tables as one table, with their keys in the column `label`."""
    tables = {
        key: part.to_frame() if isinstance(part, Result) else part for key, part in parts.items()
    }
    return pd.concat(tables, names=[label]).reset_index(label).reset_index(drop=True)
