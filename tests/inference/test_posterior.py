import numpy as np
import pandas as pd
import pytest
import xarray as xr

from cellmotility.inference import posterior as module
from cellmotility.inference.posterior import Posterior


@pytest.fixture
def posterior():
    samples = pd.DataFrame({"v": np.arange(101.0), "D": np.ones(101)})
    rounds = pd.DataFrame({"temperature": [0.1, 1], "resampled": [False, True]})
    settings = {"seed": 3, "checksums": {"contrôle": "ab"}}
    return Posterior(
        samples, -12.5, 0.25, rounds, settings, {"v": "determined", "D": "weak"}, (-12.0, -np.inf)
    )


def test_the_table_has_the_central_90_percent_interval(posterior):
    assert list(posterior.to_frame().iloc[0][["parameter", "mean", "low", "high", "status"]]) == [
        "v",
        50,
        5,
        95,
        "determined",
    ]


def test_netcdf_reads_back_and_has_the_arviz_layout(posterior, tmp_path):
    posterior.save(tmp_path / "fit.nc")
    loaded = Posterior.load(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(loaded.samples, posterior.samples)
    pd.testing.assert_frame_equal(loaded.rounds, posterior.rounds)
    for name in ("log_evidence", "standard_error", "settings", "status", "evidence_batches"):
        assert getattr(loaded, name) == getattr(posterior, name)
    with xr.open_dataset(tmp_path / "fit.nc", group="posterior") as group:
        assert group.v.dims == ("chain", "draw")


def test_a_newer_format_is_refused(posterior, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(module, "FORMAT", module.FORMAT + 1)
        posterior.save(tmp_path / "fit.nc")
    with pytest.raises(ValueError, match="newer"):
        Posterior.load(tmp_path / "fit.nc")
