"""What every result shares: a table, a figure, and a display for notebooks and consoles."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd


class InsufficientDataError(ValueError):
    """These data cannot support the analysis that was asked for. The message says why.

    A report skips such an analysis and gives the reason. Any other error stops the report.

    Examples
    --------
    >>> issubclass(InsufficientDataError, ValueError)
    True
    """


class Result(ABC):
    """A result displays its main facts, and gives a table and a figure of itself.

    Declare a subclass with `@dataclass(frozen=True, eq=False, repr=False)`, so that it keeps this
    display. Name the function that draws it in `plots/dispatch.py`.
    """

    def to_frame(self) -> pd.DataFrame:
        """Return the result as a tidy table. By default that is its description."""
        return pd.DataFrame(self.describe().items(), columns=["setting", "value"])

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the result as a labelled figure.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure. A result that needs several panels takes
            that many axes, or divides the one that it is given.
        **options
            Those of the function that draws this kind of result. The manual's page on plots
            names it, such as `cm.plots.tamsd` for a TAMSD.

        Returns
        -------
        matplotlib.axes.Axes
            The axes, or an array of them if there are several panels. `ax.figure` is the figure.

        Examples
        --------
        >>> import cellmotility as cm
        >>> tracks = cm.gaussian_walk(range(1, 21), count=10)
        >>> cm.tamsd(tracks).plot().get_ylabel()
        'TAMSD (µm²)'
        """
        from cellmotility.plots.dispatch import plot_for  # Nothing is imported until it is drawn.

        return plot_for(type(self))(self, ax, **options)

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """Return the few facts that a reader wants first, each as a label and its text."""

    def __repr__(self) -> str:
        lines = [f"  {label}: {text}" for label, text in self.describe().items()]
        return "\n".join([type(self).__name__, *lines])

    def _repr_html_(self) -> str:
        return facts_html(self.describe(), type(self).__name__)


def facts_html(facts: Mapping[str, str], caption: str = "") -> str:
    """Return labels and their text as an HTML table, in which all of it stays plain text."""
    left = 'style="text-align: left"'
    rows = [f"<caption {left}>{escape(caption)}</caption>"] if caption else []
    for label, text in facts.items():
        rows.append(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>")
    return f"<table>{''.join(rows)}</table>"


def stack(label: str, parts: Mapping[Any, Result | pd.DataFrame]) -> pd.DataFrame:
    """Put several results or tables into one table, with a column that says which is which.

    Parameters
    ----------
    label : str
        The name of the new column.
    parts : dict
        Results or tables. Their keys fill the new column.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> stack("dish", {"A": pd.DataFrame({"speed": [2]}), "B": pd.DataFrame({"speed": [3]})})
      dish  speed
    0    A      2
    1    B      3
    """
    tables = {
        key: part.to_frame() if isinstance(part, Result) else part for key, part in parts.items()
    }
    return pd.concat(tables, names=[label]).reset_index(label).reset_index(drop=True)
