"""The ledger of a report and the manifest of a run, as release 0.1.0 wrote them."""

import json
import shutil
from pathlib import Path

from cellmotility.reports.folder import read_ledger, replace_report
from cellmotility.reproduce import outputs

HERE = Path(__file__).parent


def test_an_old_report_is_recognised_and_replaced(tmp_path):
    out = shutil.copytree(HERE / "report", tmp_path / "report")
    assert set(read_ledger(out).files) == {"methods.txt", "old.csv", "summary.txt"}
    replace_report({"summary.txt": b"New."}, out)
    assert {file.name: file.read_bytes() for file in out.glob("[!.]*")} == {"summary.txt": b"New."}


def test_an_old_manifest_is_read_and_its_records_still_make_it(tmp_path):
    assert outputs.files_in_manifest(HERE / "run") == {"electrotaxis/table.csv", "shared.csv"}
    shutil.copytree(HERE / "run/records", tmp_path / "records")
    outputs.assemble(tmp_path)
    made = json.loads((tmp_path / "figures/manifest.json").read_bytes())
    assert made == json.loads((HERE / "run/manifest.json").read_bytes())
