import json
import time

import pandas as pd

from cellmotility.plots.style import panels
from cellmotility.reproduce.run import Run

ENTRY = "Table S1, combined posterior on replicate_1"


def test_verdicts_are_computed_from_the_tolerance(tmp_path):
    run = Run("electrotaxis/test", "quick", 0, "auto", tmp_path)
    for offset, verdict in [(3.9, "agrees"), (-4.1, "differs")]:
        run.compare({ENTRY: run.published(ENTRY) + offset, "mean time to polarise (min)": 5.7})
        assert list(pd.read_csv(tmp_path / "figures/reproduction.csv").verdict) == [
            verdict,
            "not comparable",
        ]


def test_a_figure_comes_with_its_numbers_and_provenance_and_goes_with_a_rerun(tmp_path):
    run = Run("electrotaxis/test", "paper", 5, "simulated", tmp_path, particles=None, simulations=7)
    tracks, (figure, _) = run.dataset("corneal/Ctrl-1"), panels()
    run.save_figure(figure, "fig", pd.DataFrame({"a": [1]}), "A caption.", "corneal cells")
    entry = json.loads((tmp_path / "figures/manifest.json").read_text())["outputs"][
        "electrotaxis/fig"
    ]
    assert (entry["seed"], entry["settings"]) == (5, {"particles": 1000, "simulations": 7})
    assert list(entry["checksums"].values()) == [tracks.checksum]
    assert "SIMULATED STAND-IN" in figure.get_supxlabel()
    assert {file.suffix for file in tmp_path.glob("figures/electrotaxis/*")} == {
        ".png",
        ".pdf",
        ".csv",
    }
    Run("electrotaxis/test", "paper", 5, "simulated", tmp_path)
    assert not list(tmp_path.glob("figures/electrotaxis/*"))


def test_a_shared_table_never_mixes_seeds(tmp_path):
    for notebook, seed in [("a", 0), ("b", 1), ("c", 1)]:
        run = Run(f"electrotaxis/{notebook}", "quick", seed, "auto", tmp_path)
        run.add_rows(pd.DataFrame({"notebook": [notebook]}), "shared")
        time.sleep(0.02)  # so that the records' times differ on any file system
    assert list(pd.read_csv(tmp_path / "figures/shared.csv").notebook) == ["b", "c"]
