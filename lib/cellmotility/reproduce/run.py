"""`Run`: a notebook's settings, its data, its cache, and the saving of what it makes."""

import json
import math
import os
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from cellmotility import paths
from cellmotility.files import write_text
from cellmotility.models.standins import stand_in
from cellmotility.plots.style import use_style
from cellmotility.reproduce import outputs
from cellmotility.reproduce.cache import Cache, versions
from cellmotility.reproduce.data import choose_data
from cellmotility.reproduce.profiles import PROFILES
from cellmotility.results import Result
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import load_dataset, registry

STAND_IN = "SIMULATED STAND-IN"


class Run(Result):
    """One execution of one notebook. `run["particles"]` is a setting, or else the profile's."""

    def __init__(
        self, notebook: str, profile: str, seed: int, data: str, out: str | None, **settings: Any
    ) -> None:
        if profile not in PROFILES:
            raise ValueError(f"profile must be {' or '.join(PROFILES)}, not {profile!r}.")
        self.notebook, self.profile, self.seed = notebook, profile, seed
        self.paper = notebook.split("/")[0]
        self.settings = {
            name: PROFILES[profile].get(name) if value is None else value
            for name, value in settings.items()
        }
        self.out = Path(out) if out else paths.default_out()
        self.cached = Cache(self.out / "cache", os.environ.get("CELLMOTILITY_SCHEDULER"))
        self._data = data
        self._tracks: dict[str, Tracks] = {}
        self._checksums: dict[str, str] = {}
        self._outputs: dict[str, Any] = {}
        self._rows: dict[str, list[dict[str, Any]]] = {}
        outputs.forget(self.out, notebook)
        use_style()

    def __getitem__(self, setting: str) -> Any:
        return self.settings[setting]

    @property
    def simulated(self) -> bool:
        return any(tracks.simulated for tracks in self._tracks.values())

    def dataset(self, name: str) -> Tracks:
        """The measured tracks called `name` or, if this run may and must, their stand-in."""
        if self._data != "simulated":
            self._data = choose_data(self.paper, self._data)
        if self._data == "simulated":
            return self.use(stand_in(name))
        return self.use(load_dataset(name), registry()[name]["sha256"])

    def use(self, tracks: Tracks, checksum: str | None = None) -> Tracks:
        """Put `tracks` on record as data of this run."""
        self._tracks[tracks.name] = tracks
        self._checksums[tracks.name] = checksum or tracks.checksum
        return tracks

    def save_figure(
        self, figure: Figure, name: str, numbers: pd.DataFrame, caption: str, data: str
    ) -> None:
        """Save and show a figure. `numbers` are its statistics, never measured coordinates."""
        stem = self.out / "figures" / self.paper / name
        files = outputs.save_figure(figure, stem, self._label(data), self.simulated)
        plt.close(figure)
        display(Image(data=files[0].read_bytes(), alt=caption))
        self._save(name, numbers, caption, data, files)

    def save_table(self, table: pd.DataFrame, name: str, caption: str, data: str) -> pd.DataFrame:
        return self._save(name, table, caption, data, [])

    def add_rows(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """Set this notebook's rows of `figures/NAME.csv`, a table that notebooks share."""
        table = self._mark(table)
        self._rows[name] = json.loads(table.to_json(orient="records"))
        self._record()
        return table

    def compare(self, ours: dict[str, float]) -> pd.DataFrame:
        """Our numbers beside those of `data/published.csv`, as rows of `reproduction.csv`.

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
        return float(_published().published[quantity])

    def describe(self) -> dict[str, str]:
        chosen = {name: str(value) for name, value in self.settings.items() if value is not None}
        return {"profile": self.profile, "seed": str(self.seed)} | chosen

    def _label(self, data: str) -> str:
        return f"{STAND_IN} for {data}" if self.simulated and STAND_IN not in data else data

    def _mark(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(source=STAND_IN) if self.simulated else table

    def _save(
        self, name: str, table: pd.DataFrame, caption: str, data: str, files: list[Path]
    ) -> pd.DataFrame:
        table = self._mark(table)
        csv = outputs.save_table(table, self.out / "figures" / self.paper / f"{name}.csv")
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
        write_text(outputs.record_path(self.out, self.notebook), json.dumps(record))
        outputs.assemble(self.out)


def _published() -> pd.DataFrame:
    return pd.read_csv(paths.DATA / "published.csv", index_col="quantity")
