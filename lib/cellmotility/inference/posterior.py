"""A posterior sample with its evidence and provenance, and the netCDF file that holds it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cellmotility.files import atomic
from cellmotility.results import Result

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """Equally weighted `samples`, a column a quantity, and the sampler's record in `rounds`.

    `settings` holds the method, seed and data checksums. `status` says, for each quantity, how far
    the data determine it.
    """

    samples: pd.DataFrame
    log_evidence: float
    standard_error: float
    rounds: pd.DataFrame
    settings: dict[str, Any]
    status: dict[str, str] = field(default_factory=dict)

    def to_frame(self) -> pd.DataFrame:
        """A row a quantity: mean, sd and central 90% interval."""
        low, high = self.samples.quantile(0.05), self.samples.quantile(0.95)
        table = self.samples.agg(["mean", "std"]).T.rename(columns={"std": "sd"})
        table = table.assign(low=low, high=high)
        if self.status:
            table["status"] = self.status
        return table.rename_axis("parameter").reset_index()

    def describe(self) -> dict[str, str]:
        facts = {
            name: str(self.settings[name]) for name in ("model", "method") if name in self.settings
        }
        for name, values in self.samples.items():
            status = f" ({self.status[name]})" if name in self.status else ""
            facts[name] = f"{values.mean():.4g} ± {values.std():.2g}{status}"
        return facts | {"log evidence": f"{self.log_evidence:.1f} ± {self.standard_error:.1f}"}

    def save(self, path: str | Path) -> None:
        """Write netCDF in ArviZ's layout, with one chain: `arviz.from_netcdf(path)` opens it."""
        import xarray as xr  # slow to import, and needed only here

        notes = {
            "cellmotility_format": FORMAT,
            "log_evidence": self.log_evidence,
            "standard_error": self.standard_error,
            "settings": json.dumps(self.settings),
            "status": json.dumps(self.status),
        }
        draws = self.samples.rename_axis("draw").to_xarray().expand_dims(chain=[0])
        groups = {
            "posterior": draws.assign_attrs(notes),
            "rounds": self.rounds.rename_axis("round").to_xarray(),
        }
        with atomic(Path(path)) as scratch:
            xr.DataTree.from_dict(groups).to_netcdf(scratch, engine="h5netcdf")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        import xarray as xr

        with xr.open_datatree(path, engine="h5netcdf") as tree:
            notes = tree["posterior"].attrs if "posterior" in tree else {}
            if "cellmotility_format" not in notes:
                raise ValueError(f"{path} is not a posterior that cellmotility saved.")
            if notes["cellmotility_format"] > FORMAT:
                raise ValueError(f"{path} was saved by a newer cellmotility: upgrade to open it.")
            draws = tree["posterior"].to_dataset().isel(chain=0, drop=True)
            return cls(
                draws.to_dataframe().reset_index(drop=True),
                float(notes["log_evidence"]),
                float(notes["standard_error"]),
                tree["rounds"].to_dataset().to_dataframe().reset_index(drop=True),
                json.loads(notes["settings"]),
                json.loads(notes["status"]),
            )
