"""`Report`: what the sections of a report say, show and save.

A report is a subclass whose sections are methods. A command runs them all in order, and a notebook
under `your_data/` calls the same methods, one per cell. A section looks like this:

    @section("How fast are they?")
    def speed(self) -> None:
        self.explain("The prose under the heading, in Markdown.")
        with self.analysis("The fit"):  # skipped, with the reason, if the data cannot support it
            self.figure(figure, "fit", numbers, "A caption.")
            self.table(table, "parameters", "A caption.")
            self.say("A sentence, here.")
            self.answer("The answer to the heading, which the page puts right below it.")
            self.conclude("A sentence here, and in the summary at the top of the page.")
            self.method("What was done, with its settings.", "A citation.")
"""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from cellmotility import live, paths
from cellmotility.plots.narrow import for_phone
from cellmotility.plots.scripts import can_draw
from cellmotility.plots.style import theme
from cellmotility.reports import blocks, choices
from cellmotility.reports.folder import free_folder, replace_report
from cellmotility.reports.parts import FILTERS, OPENING, Collector
from cellmotility.results import InsufficientDataError, Result
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.csv_text import write_csv

MOST_ROWS = 200
"""A longer table is cut on the page, and is whole in its file."""

Kind = TypeVar("Kind", bound="Report")


def section(heading: str) -> Callable[[Callable[[Kind], None]], Callable[[Kind], None]]:
    """Make a method a section of its report. Running it again replaces what it wrote."""

    def decorate(write: Callable[[Kind], None]) -> Callable[[Kind], None]:
        @wraps(write)
        def run(report: Kind) -> None:
            report._show_filters()
            with report._writing(write.__name__), theme():
                report._add(blocks.heading(heading))
                write(report)

        run.heading = heading  # type: ignore[attr-defined]
        return run

    return decorate


class Report(Collector):
    """A page of findings, with its figures, tables and methods.

    Parameters
    ----------
    inputs : sequence of Path
        The files that the report is about. It is empty for a worked example.

    Attributes
    ----------
    results : dict
        The result of each analysis that has run, by name, for experiments of your own.
    folder : Path or None
        Where `finish` wrote the report.

    Examples
    --------
    >>> report = Report()
    >>> report.conclude("The cells move.")
    >>> report.summary
    'The cells move.'
    """

    COMMAND: ClassVar[str] = "report"
    TABLES: ClassVar[tuple[str, ...]] = ()
    """The CSVs that it writes, so that a file in their way is found before the work starts."""
    SLOWEST: ClassVar[tuple[str, ...]] = ()
    """The sections that a command's second process starts with."""

    def __init__(self, inputs: Sequence[Path] = ()) -> None:
        super().__init__()
        self.results: dict[str, Any] = {}
        self.folder: Path | None = None
        self._inputs = [path.resolve() for path in inputs]
        self._chosen: dict[str, list[Tracks]] = {}

    def use(self, tracks: Tracks, checksum: str | None = None) -> Tracks:
        """Put `tracks` on record as data of this report, and return them."""
        if tracks.simulated and not self.simulated:
            text = "These tracks are SIMULATED: nothing here is a measurement."
            with self._writing(OPENING):
                self.lead(text, alarm=True)
        self._chosen[tracks.name] = [tracks]
        return super().use(tracks, checksum)

    def prepare(self) -> None:
        """Do what nearly every section needs, so that two processes do not both do it."""
        self._show_filters()

    def explain(self, markdown: str) -> None:
        """Add prose. Every other method takes plain text, in which a label is never markup.

        Parameters
        ----------
        markdown : str
            Markdown with no LaTeX, since the page loads no scripts.

        Examples
        --------
        >>> Report().explain("The dishes were coated with **fibronectin**.")
        """
        self._add(blocks.prose(markdown))

    def say(self, text: str, alarm: bool = False) -> None:
        """Add a sentence.

        Parameters
        ----------
        text : str
            Plain text.
        alarm : bool
            Whether it stands out as a warning.

        Examples
        --------
        >>> Report().say("The dish was moved at 40 min.", alarm=True)
        """
        self._add(blocks.paragraph(text, "alarm" if alarm else ""))

    def conclude(self, text: str, alarm: bool = False) -> None:
        """Add a sentence, and put it in the summary at the top of the page too.

        Parameters
        ----------
        text, alarm
            As for `say`.

        Examples
        --------
        >>> Report().conclude("Half of the cells reach the wound.")
        """
        self._add(blocks.paragraph(text, "alarm" if alarm else "finding", in_summary=True))

    def answer(self, text: str, alarm: bool = False, summary: bool = False) -> None:
        """Answer the section's heading. With `summary`, the answer is in the summary too."""
        block = blocks.paragraph(text, "alarm" if alarm else "finding", in_summary=summary)
        self._add(replace(block, answers=True))

    def lead(self, content: str | pd.DataFrame, alarm: bool = False) -> None:
        """Give the report's main answer, as a sentence or a small table, at the top of the page."""
        if isinstance(content, str):
            block = blocks.paragraph(content, "alarm" if alarm else "finding")
        else:
            block = blocks.table(content)
        self._add(replace(block, in_summary=True, leads=True, answers=True))

    def listing(self, rows: pd.DataFrame) -> None:
        """Add a table that is only for reading, and has no file."""
        self._add(blocks.table(rows))

    def skip(self, analysis: str, reason: object) -> None:
        """Say that an analysis was left out, and why."""
        self._add(blocks.paragraph(f"{analysis} was skipped. {reason}", "skipped"))

    @contextmanager
    def analysis(self, name: str, summary: bool = False) -> Iterator[None]:
        """Skip the rest of the block if the data cannot support it. Any other error is raised.

        Parameters
        ----------
        name : str
            The analysis, as the subject of "... was skipped."
        summary : bool
            Whether the reason stands at the top of the page too.

        Examples
        --------
        >>> report = Report()
        >>> with report.analysis("The fit", summary=True):
        ...     raise InsufficientDataError("The tracks are too short.")
        >>> report.summary
        'The fit was skipped. The tracks are too short.'
        """
        try:
            yield
        except InsufficientDataError as reason:
            plt.close("all")
            if summary:
                self.conclude(f"{name} was skipped. {reason}")
            else:
                self.skip(name, reason)

    def facts(self, result: Result | Mapping[str, str]) -> None:
        """Add a table of labels and their text.

        Parameters
        ----------
        result : Result or dict
            Any result of the library, which describes itself, or the text under each label.

        Examples
        --------
        >>> Report().facts({"temperature": "37 °C"})
        """
        self._add(blocks.facts(result.describe() if isinstance(result, Result) else result))

    def figure(
        self, figure: Figure, name: str, numbers: pd.DataFrame, caption: str, leads: bool = False
    ) -> None:
        """Add a figure, which is saved as `figures/NAME` in PNG, PDF and CSV.

        Parameters
        ----------
        figure : matplotlib.figure.Figure
            The names of the data are written at its foot.
        name : str
            The name of its files, without a suffix.
        numbers : pandas.DataFrame
            What it shows.
        caption : str
            Plain text.
        leads : bool
            Whether it stands at the top of the page, below the main answer.

        Examples
        --------
        >>> speeds = pd.DataFrame({"speed": [4.0, 5.5, 6.1]})
        >>> Report().figure(speeds.plot.hist().figure, "speeds", speeds, "Speeds in µm/min.")
        """
        data = ", ".join(self._checksums)
        if not can_draw(data):
            data = "as named in report.html"
        if self.simulated:
            data = f"SIMULATED: {data}"
        pictures = self._render(figure, data)
        for suffix, content in pictures.items():
            self._add_file(f"figures/{name}.{suffix}", content)
        self._add_csv(numbers, f"figures/{name}.csv")
        picture = blocks.picture(pictures["png"], caption, for_phone(figure, pictures["png"]))
        self._add(replace(picture, leads=leads))
        self._add(replace(blocks.caption(caption, f"figures/{name}"), leads=leads))

    def table(
        self, table: pd.DataFrame, name: str, caption: str, shown: pd.DataFrame | None = None
    ) -> None:
        """Add a table, which is saved as `NAME.csv`.

        Parameters
        ----------
        table : pandas.DataFrame
            Its index is left out.
        name : str
            The name of its file, without a suffix.
        caption : str
            Plain text.
        shown : pandas.DataFrame, optional
            A version for reading, to stand on the page in its place.

        Examples
        --------
        >>> Report().table(pd.DataFrame({"speed": [4.0, 5.5]}), "speeds", "In µm/min.")
        """
        self._add_csv(table, f"{name}.csv")
        if shown is None:
            shown = table
        if len(shown) > MOST_ROWS:
            caption += f" The first {MOST_ROWS} of {len(shown):,} rows are shown."
        if len(shown):
            self._add(blocks.table(shown.head(MOST_ROWS)))
        self._add(blocks.caption(caption, f"{name}.csv"))

    def attach(self, name: str, save: Callable[[Path], object]) -> None:
        """Add the file that `save(path)` writes, under `name`."""
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, Path(name).name)
            save(file)
            self._add_file(name, file.read_bytes())

    def method(self, text: str, *citations: str) -> None:
        """Add a sentence to the methods paragraph.

        Parameters
        ----------
        text : str
            What was done, with its settings.
        *citations : str
            Whole references, for the list below the paragraph.

        Examples
        --------
        >>> Report().method("Cells were filmed at 37 °C.")
        """
        self._part().methods.append(text)
        self._part().citations.extend(citations)

    @section("Methods")
    def methods(self) -> None:
        """Show the methods of the sections that have run."""
        paragraph, *citations = self._methods()
        self.say(paragraph)
        for citation in citations:
            self._add(blocks.paragraph(citation, "caption"))

    def finish(self, out: str | Path | None = None) -> None:
        """Show the methods, write the page with its figures and tables, and say where they are.

        This replaces only what a notebook wrote for the same input. If `out` holds any other
        report, the files go into a folder inside it, which is named after the input.

        Parameters
        ----------
        out : str or Path, optional
            The folder. By default it is one for this input, under `build/your_data/`.

        Examples
        --------
        >>> with tempfile.TemporaryDirectory() as out:
        ...     Report().finish(out)
        ...     Path(out, "report.html").exists()
        True
        """
        self.methods()
        files = self.files()
        name = self._inputs[0].stem if self._inputs else "example"
        identity = repr((self.COMMAND, list(map(str, self._inputs)), self._checksums))
        checksum = hashlib.sha256(identity.encode()).hexdigest()
        default = paths.default_out() / "your_data" / self.COMMAND
        wanted = Path(out).expanduser() if out else default
        self.folder = free_folder(wanted, name, files, checksum, try_out_itself=bool(out))
        replace_report(files, self.folder, checksum)

        text = f"The page report.html, its figures and its tables are in {paths.shown(self.folder)}"
        if out and self.folder != wanted:
            text += f", since {paths.shown(wanted)} holds other results, which were kept"
        live.show(blocks.paragraph(f"{text}.", "finding").in_notebook())

    def _add_csv(self, table: pd.DataFrame, name: str) -> None:
        if self.simulated:
            table = table.assign(simulated=True)
        self.attach(name, partial(write_csv, table))

    def _show_filters(self) -> None:
        """Before the first section, show what each filter removed from each group of tracks."""
        if FILTERS in self.parts or not self._chosen:
            return
        with self._writing(FILTERS):
            removed = choices.removals(self._chosen)
            if removed.empty:
                self._add(blocks.paragraph("No filter was used.", "caption"))
                return
            caption = "The tracks that each filter removed, in the order in which they were used."
            self.table(removed, FILTERS, caption, choices.readable(removed))
            self.conclude(choices.kept(removed))
            self.method(f"The analysis left out {'; '.join(removed['filter'].unique())}.")
