"""`Run`: a notebook's settings, its data, its cache, and the saving of what it makes."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from cellmotility import paths
from cellmotility.files import write_bytes
from cellmotility.models.standins import stand_in
from cellmotility.plots.style import PANEL_SIZE, SINGLE_SIZE, panels, use_style
from cellmotility.reproduce import captions, moving_figures, outputs
from cellmotility.reproduce.cache import Cache, versions
from cellmotility.reproduce.data import choose_data
from cellmotility.reproduce.profiles import PROFILES
from cellmotility.reproduce.recorder import Recorder
from cellmotility.results import Result
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import load_dataset, registry

STAND_IN = "SIMULATED STAND-IN"


class Run(Recorder, Result):
    """One execution of one notebook. Making it removes the figures that the notebook wrote before.

    Parameters
    ----------
    notebook : str
        A name such as `"electrotaxis/04_smc"`.
    profile : {"quick", "paper"}
        Where a setting that is None takes its value from.
    seed : int
        The seed of everything random in the notebook.
    data : {"auto", "measured", "simulated"}
        With "auto", simulated stand-ins take the place of measured files that cannot be had.
    out : str or None
        The folder for the figures and the cache. None is `build/`.
    **settings
        The notebook's own settings, which `run[name]` gives back.

    Attributes
    ----------
    cached : Cache
        `run.cached(function, *args)` computes a long result once, and keeps it.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as out:
    ...     run = Run("electrotaxis/04_smc", "paper", 0, "auto", out, particles=None)
    >>> run["particles"]
    1000
    """

    def __init__(
        self, notebook: str, profile: str, seed: int, data: str, out: str | None, **settings: Any
    ) -> None:
        if profile not in PROFILES:
            raise ValueError(f"profile must be {' or '.join(PROFILES)}, not {profile!r}.")
        super().__init__()
        self.notebook = notebook
        self.profile = profile
        self.seed = seed
        self.paper = notebook.split("/")[0]
        self.settings = {
            name: PROFILES[profile].get(name) if value is None else value
            for name, value in settings.items()
        }
        self.out = Path(out).expanduser() if out else paths.default_out()
        self.cached = Cache(self.out / "cache", os.environ.get("CELLMOTILITY_SCHEDULER"))
        self._data = data
        self._outputs: dict[str, Any] = {}
        self._rows: dict[str, list[dict[str, Any]]] = {}
        outputs.forget(self.out, notebook)
        use_style()  # for what the notebook draws itself

    def __getitem__(self, setting: str) -> Any:
        return self.settings[setting]

    def dataset(self, name: str) -> Tracks:
        """Return the measured tracks called `name`, or their stand-in if the run uses those."""
        if self._data != "simulated":
            self._data = choose_data(self.paper, self._data)
        if self._data == "simulated":
            return self.use(stand_in(name))
        return self.use(load_dataset(name), registry()[name]["sha256"])

    def save_figure(
        self, figure: Figure, name: str, numbers: pd.DataFrame, caption: str, data: str
    ) -> None:
        """Show a figure above its caption, and save it as a PNG, a PDF and a CSV.

        Parameters
        ----------
        figure : matplotlib.figure.Figure
            It is closed afterwards.
        name : str
            The name of its files, without a suffix.
        numbers : pandas.DataFrame
            The statistics that it shows, and never measured coordinates.
        caption : str
            Its plain text, in the notebook and the gallery. The figure's number is put before it.
        data : str
            The name of the data, which is written at its foot.
        """
        pictures = self._render(figure, self._label(data))
        files = []
        for suffix, content in pictures.items():
            files.append(self._file(name, suffix))
            write_bytes(files[-1], content)
        display(Image(data=pictures["png"], alt=caption))
        captions.show_caption(caption, captions.title_of(name))
        self._save(name, numbers, caption, data, files)

    def save_table(self, table: pd.DataFrame, name: str, caption: str, data: str) -> pd.DataFrame:
        """Save a table as a CSV, as `save_figure` does its numbers, and return it for display."""
        captions.show_caption(caption, captions.title_of(name))
        return self._save(name, table, caption, data, [])

    def show_figure(self, figure: Figure, caption: str, data: str) -> None:
        """Show a figure above its caption, and save nothing. It suits a tiny case or a solution."""
        self._name_data(figure, self._label(data))
        plt.close(figure)
        display(moving_figures.still(figure, caption))
        captions.show_caption(caption)

    def slider(
        self,
        draw: Callable[..., object],
        choices: Mapping[str, Sequence[float]],
        caption: str,
        data: str,
        start: Sequence[float] | None = None,
        columns: int = 1,
    ) -> None:
        """Show a figure that follows sliders. Where no reader runs it, show a still picture.

        Parameters
        ----------
        draw : function
            It takes each panel's `Axes` and then each slider's value, and draws. What it drew
            before is removed for it. For an answer within 0.2 s, it should compute for less than
            0.05 s, use plain Matplotlib, and fix the limits of its axes.
        choices : dict
            The values that each slider can take, by its label.
        caption, data : str
            As for `save_figure`.
        start : sequence of float, optional
            Each slider starts at its value nearest to this. The default is its middle.
        columns : int
            The number of panels.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as out:
        ...     run = Run("electrotaxis/02_model", "quick", 0, "auto", out)
        >>> def line(ax, slope):
        ...     ax.plot([0, 1], [0, slope])
        >>> run.slider(line, {"slope": [1, 2, 3]}, "A line.", "made up")
        Run this cell in JupyterLab for sliders. Here slope = 2.
        <IPython.core.display.Image object>
        """
        figure = self._moving_figure(columns, data)
        moving_figures.follow_sliders(figure, draw, choices, start, caption)
        captions.show_caption(caption)

    def animate(
        self,
        draw: Callable[..., object],
        frames: Iterable[Any],
        caption: str,
        data: str,
        columns: int = 1,
    ) -> None:
        """Show an animation. As for `slider`, `draw` takes each panel and then one of `frames`."""
        png = moving_figures.animated_png(self._moving_figure(columns, data), draw, frames)
        display(Image(data=png, alt=caption))
        captions.show_caption(caption)

    def findings(self, findings: Mapping[str, tuple[str, str]]) -> None:
        """Show the closing table: for each question, the paper's answer and ours, as plain text."""
        ours = f"This run, on {STAND_IN} data" if self.simulated else "This run"
        captions.show_findings(findings, f"{ours} ({self.profile} profile)")

    def add_rows(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """Set this notebook's rows of `figures/NAME.csv`, a table that notebooks share."""
        table = self._mark(table)
        self._rows[name] = json.loads(table.to_json(orient="records"))
        self._record()
        return table

    def compare(self, ours: dict[str, float]) -> pd.DataFrame:
        """Set our numbers beside those of `data/published.csv`, as rows of `reproduction.csv`.

        A row with no tolerance states its own verdict and the reason.
        """
        table = _published().loc[list(ours)].reset_index()
        table.insert(table.columns.get_loc("published") + 1, "ours", list(ours.values()))
        close = (table.ours - table.published).abs() <= table.tolerance
        table["verdict"] = table.verdict.fillna(close.map({True: "agrees", False: "differs"}))
        if self.simulated:
            table["verdict"] = "not checked"
        earlier = [row for row in self._rows.get("reproduction", []) if row["quantity"] not in ours]
        self.add_rows(pd.DataFrame(earlier + table.to_dict("records")), "reproduction")
        return self._mark(table).drop(columns="paper").replace(math.nan, "")

    def published(self, quantity: str) -> float:
        """Return one number of `data/published.csv`."""
        return float(_published().published[quantity])

    def describe(self) -> dict[str, str]:
        chosen = {name: str(value) for name, value in self.settings.items() if value is not None}
        return {"profile": self.profile, "seed": str(self.seed)} | chosen

    def _moving_figure(self, columns: int, data: str) -> Figure:
        figure, _ = panels(1, columns, SINGLE_SIZE if columns == 1 else PANEL_SIZE)
        self._name_data(figure, self._label(data))
        plt.close(figure)  # or Jupyter would show it once more, at the end of the cell
        return figure

    def _file(self, name: str, suffix: str) -> Path:
        return self.out / "figures" / self.paper / f"{name}.{suffix}"

    def _label(self, data: str) -> str:
        return f"{STAND_IN} for {data}" if self.simulated and STAND_IN not in data else data

    def _mark(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(source=STAND_IN) if self.simulated else table

    def _save(
        self, name: str, table: pd.DataFrame, caption: str, data: str, files: list[Path]
    ) -> pd.DataFrame:
        table = self._mark(table)
        csv = outputs.save_table(table, self._file(name, "csv"))
        self._outputs[f"{self.paper}/{name}"] = {
            "caption": caption,
            "data": self._label(data),
            "files": [f"{self.paper}/{file.name}" for file in [*files, csv]],
        }
        self._record()
        return table

    def _record(self) -> None:
        origin = {
            "notebook": self.notebook,
            "profile": self.profile,
            "seed": self.seed,
            "settings": self.settings,
            "simulated": self.simulated,
            "checksums": self._checksums,
            "versions": versions(),
        }
        record = {"origin": origin, "outputs": self._outputs, "rows": self._rows}
        outputs.put_on_record(self.out, self.notebook, record)


def _published() -> pd.DataFrame:
    return pd.read_csv(paths.DATA / "published.csv", index_col="quantity")
