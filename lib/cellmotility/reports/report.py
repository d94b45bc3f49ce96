"""`Report`: what a notebook under `your_data/` says, shows and saves.

    report = Report("electrotaxis", out)                  # `out` is the notebook's parameter
    report.use(tracks)                                    # names the data under each figure
    with report.analysis("The fit"):                      # a ValueError skips it, with the reason
        report.figure(figure, "fit", numbers, "A caption.")
        report.table(table, "parameters", "A caption.")
        report.say("A sentence, here.")
        report.conclude("A sentence here, and in the summary at the top of the page.")
        report.method("What was done, with its settings.", "A citation.")
    report.finish()                                       # shows the methods, and writes `out`

All of it is plain text, never markup. `publishing.run_report` turns the notebook into a page.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from cellmotility import paths
from cellmotility.inference.posterior import Posterior
from cellmotility.plots.style import use_style
from cellmotility.reports.publishing import publish
from cellmotility.reproduce.outputs import save_figure
from cellmotility.results import Result, facts_html
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.csv_text import write_csv

MOST_ROWS = 200


class Report:
    """With no `out`, the files go to `build/your_data/NAME`."""

    def __init__(self, name: str, out: str | None) -> None:
        self.out = Path(out) if out else paths.default_out() / "your_data" / name
        self._scratch = tempfile.TemporaryDirectory()
        self._folder = Path(self._scratch.name)
        self._data: dict[str, bool] = {}
        self._summary: list[str] = []
        self._methods: list[str] = []
        self._citations: list[str] = []
        use_style()
        plt.rcParams["text.parse_math"] = False  # a $ in a user's label is a dollar

    def use(self, tracks: Tracks) -> Tracks:
        """Put `tracks` on record as data of this report."""
        name = tracks.name
        if tracks.simulated and not any(self._data.values()):
            self.conclude("These tracks are SIMULATED: nothing here is a measurement.", alarm=True)
        self._data[name] = self._data.get(name, False) or tracks.simulated
        return tracks

    def say(self, text: str, alarm: bool = False) -> None:
        _paragraph(text, "alarm" if alarm else "")

    def conclude(self, text: str, alarm: bool = False) -> None:
        self._summary.append(text)
        _paragraph(text, "alarm" if alarm else "finding", summary=True)

    def skip(self, analysis: str, reason: object) -> None:
        _paragraph(f"{analysis} was skipped. {reason}", "skipped")

    @contextmanager
    def analysis(self, name: str, summary: bool = False) -> Iterator[None]:
        """The library refuses data that cannot support an analysis with a ValueError.

        With `summary`, the reason stands at the top of the page too.
        """
        try:
            yield
        except ValueError as reason:
            plt.close("all")
            if summary:
                self.conclude(f"{name} was skipped. {reason}")
            else:
                self.skip(name, reason)

    def facts(self, result: Result | dict[str, str]) -> None:
        """Show labels and their text, such as a result's own description."""
        facts = result.describe() if isinstance(result, Result) else result
        plain = "\n".join(f"{label}: {text}" for label, text in facts.items())
        _show(facts_html(facts), plain, "facts")

    def figure(self, figure: Figure, name: str, numbers: pd.DataFrame, caption: str) -> None:
        """Show a figure, and save it as `figures/NAME` in PNG, PDF and CSV."""
        simulated = any(self._data.values())
        data = ", ".join(self._data)
        data = f"SIMULATED: {data}" if simulated and "SIMULATED" not in data else data
        png, _ = save_figure(figure, self._folder / "figures" / name, data, simulated)
        plt.close(figure)
        self._write(numbers, png.with_suffix(".csv"))
        display(Image(data=png.read_bytes(), alt=caption))
        _show(f"<p>{escape(caption)} <code>figures/{name}</code></p>", caption, "caption")

    def table(
        self, table: pd.DataFrame, name: str, caption: str, shown: pd.DataFrame | None = None
    ) -> None:
        """Save `NAME.csv`, and show its first rows or else `shown`, a version for reading."""
        self._write(table, self._folder / f"{name}.csv")
        shown = table if shown is None else shown
        if len(shown) > MOST_ROWS:
            caption += f" The first {MOST_ROWS} of {len(shown):,} rows are shown."
        shown = shown.head(MOST_ROWS)
        if len(shown):
            page = shown.to_html(index=False, border=0, na_rep="", float_format="{:.4g}".format)
            _show(page, shown.to_string(index=False), "table")
        _show(f"<p>{escape(caption)} <code>{name}.csv</code></p>", caption, "caption")

    def posterior(self, posterior: Posterior, name: str) -> None:
        posterior.save(self._folder / f"{name}.nc")

    def method(self, text: str, *citations: str) -> None:
        self._methods += [text] * (text not in self._methods)
        self._citations += [each for each in citations if each not in self._citations]

    def finish(self) -> None:
        opening = f"Tracks were analysed with cellmotility {version('cellmotility')}."
        parts = [" ".join([opening, *self._methods]), *sorted(self._citations)]
        self.say(parts[0])
        for citation in parts[1:]:
            _paragraph(citation, "caption")
        for name, lines in ("methods", parts), ("summary", self._summary):
            (self._folder / f"{name}.txt").write_text("\n\n".join(lines) + "\n", encoding="utf-8")
        publish(self._folder, self.out)

    def _write(self, table: pd.DataFrame, path: Path) -> None:
        write_csv(table.assign(simulated=True) if any(self._data.values()) else table, path)


def _paragraph(text: str, kind: str, summary: bool = False) -> None:
    _show(f"<p>{escape(text)}</p>", text, kind, summary)


def _show(html: str, plain: str, kind: str, summary: bool = False) -> None:
    # The last two classes keep JupyterLab from reading a label's $ as mathematics.
    block = f'<div class="{kind} tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": block, "text/plain": plain}, raw=True, metadata={"summary": summary})
