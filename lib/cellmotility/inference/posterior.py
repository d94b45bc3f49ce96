"""A posterior sample with its evidence and provenance, and the netCDF file that holds it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cellmotility.files import atomic
from cellmotility.results import Result

FORMAT = 1
LEVEL = 0.9
QUANTILES = (0.05, 0.95)  # the ends of the central interval at that level


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """A fitted model: a sample of its posterior, its evidence, and how they were made.

    Attributes
    ----------
    samples : pandas.DataFrame
        Equally weighted draws, with one column per quantity.
    log_evidence, standard_error : float
        The log of the model's evidence, and the Monte Carlo error of that estimate.
    rounds : pandas.DataFrame
        The sampler's record, with one row per round or stage.
    settings : dict
        The model, method, seed, prior and the checksums of the data.
    status : dict
        For each quantity, how far the data determine it.
    evidence_batches : tuple of float
        The log evidence from each batch of simulated cells, if all models share those batches.
    extras : pandas.DataFrame
        Draws of quantities that predictions need but tables leave out, row for row with `samples`.

    Examples
    --------
    >>> Posterior(pd.DataFrame({"v": [0.9, 1.0, 1.1]}), -12.5, 0.2, pd.DataFrame(), {})
    Posterior
      v: 1 ± 0.1
      log evidence: -12.5 ± 0.2
      ±: one posterior sd, or one standard error of the log evidence
    """

    samples: pd.DataFrame
    log_evidence: float
    standard_error: float
    rounds: pd.DataFrame
    settings: dict[str, Any]
    status: dict[str, str] = field(default_factory=dict)
    evidence_batches: tuple[float, ...] = ()
    extras: pd.DataFrame = field(default_factory=pd.DataFrame)

    def to_frame(self) -> pd.DataFrame:
        """Summarise the posterior of each quantity.

        Returns
        -------
        pandas.DataFrame
            The columns are `parameter`, `mean`, `sd`, `low`, `high`, the `status` if there is one,
            and `level`. `low` and `high` bound the central 90% interval, so `level` is 0.9.

        Examples
        --------
        >>> Posterior(pd.DataFrame({"v": [0.9, 1.0, 1.1]}), -12.5, 0.2, None, {}).to_frame()
          parameter  mean   sd   low  high  level
        0         v   1.0  0.1  0.91  1.09    0.9
        """
        table = self.samples.agg(["mean", "std"]).T.rename(columns={"std": "sd"})
        table["low"] = self.samples.quantile(QUANTILES[0])
        table["high"] = self.samples.quantile(QUANTILES[1])
        if self.status:
            table["status"] = self.status
        table["level"] = LEVEL
        return table.rename_axis("parameter").reset_index()

    def describe(self) -> dict[str, str]:
        """Return each quantity's mean and sd, and the evidence, as text.

        Returns
        -------
        dict of str

        Examples
        --------
        >>> Posterior(pd.DataFrame({"v": [0.9, 1.0, 1.1]}), -12.5, 0.2, None, {}).describe()["v"]
        '1 ± 0.1'
        """
        facts: dict[str, str] = {
            name: str(self.settings[name]) for name in ("model", "method") if name in self.settings
        }
        for name, values in self.samples.items():
            facts[name] = f"{values.mean():.4g} ± {values.std():.2g}"
            if name in self.status:
                facts[name] += f" ({self.status[name]})"
        facts["log evidence"] = f"{self.log_evidence:.1f} ± {self.standard_error:.1f}"
        facts["±"] = "one posterior sd, or one standard error of the log evidence"
        return facts

    def save(self, path: str | Path) -> None:
        """Write a netCDF file in ArviZ's layout, which `arviz.from_netcdf` opens as one chain.

        Parameters
        ----------
        path : str or pathlib.Path
            The file to write. It is replaced if it exists.

        Examples
        --------
        >>> import tempfile
        >>> posterior = Posterior(pd.DataFrame({"v": [0.9, 1.1]}), -12.5, 0.2, pd.DataFrame(), {})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     posterior.save(f"{folder}/posterior.nc")
        """
        import xarray as xr  # slow to import, and needed only for files

        attributes = {
            "cellmotility_format": FORMAT,
            "log_evidence": self.log_evidence,
            "standard_error": self.standard_error,
            "settings": json.dumps(self.settings),
            "status": json.dumps(self.status),
            "evidence_batches": json.dumps(self.evidence_batches),
        }
        draws = self.samples.rename_axis("draw").to_xarray().expand_dims(chain=[0])
        groups = {
            "posterior": draws.assign_attrs(attributes),
            "rounds": self.rounds.rename_axis("round").to_xarray(),
        }
        if not self.extras.empty:
            groups["extras"] = self.extras.rename_axis("draw").to_xarray()
        with atomic(Path(path)) as scratch:
            xr.DataTree.from_dict(groups).to_netcdf(scratch, engine="h5netcdf")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` wrote.

        Parameters
        ----------
        path : str or pathlib.Path
            The netCDF file.

        Returns
        -------
        Posterior

        Examples
        --------
        >>> import tempfile
        >>> posterior = Posterior(pd.DataFrame({"v": [0.9, 1.1]}), -12.5, 0.2, pd.DataFrame(), {})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     posterior.save(f"{folder}/posterior.nc")
        ...     Posterior.load(f"{folder}/posterior.nc").log_evidence
        -12.5
        """
        import xarray as xr

        with xr.open_datatree(path, engine="h5netcdf") as tree:
            attributes = tree["posterior"].attrs if "posterior" in tree else {}
            if "cellmotility_format" not in attributes:
                raise ValueError(f"{path} is not a posterior that cellmotility saved.")
            if attributes["cellmotility_format"] > FORMAT:
                raise ValueError(f"{path} was saved by a newer cellmotility: upgrade to open it.")
            draws = tree["posterior"].to_dataset().isel(chain=0, drop=True)
            extras = pd.DataFrame()
            if "extras" in tree:
                extras = tree["extras"].to_dataset().to_dataframe().reset_index(drop=True)
            return cls(
                samples=draws.to_dataframe().reset_index(drop=True),
                log_evidence=float(attributes["log_evidence"]),
                standard_error=float(attributes["standard_error"]),
                rounds=tree["rounds"].to_dataset().to_dataframe().reset_index(drop=True),
                settings=json.loads(attributes["settings"]),
                status=json.loads(attributes["status"]),
                evidence_batches=tuple(json.loads(attributes.get("evidence_batches", "[]"))),
                extras=extras,
            )
