"""Fail if a figure or table is missing from a folder, or a notebook differs from its script."""

import json
import sys
from pathlib import Path

from cellmotility.reproduce.outputs import files_in_manifest
from cellmotility.reproduce.pairs import cell_sources

FIGURES = [
    *(f"electrotaxis/fig_{number}" for number in range(1, 6)),
    *(f"electrotaxis/fig_s{number}" for number in range(1, 9)),
    *(f"progenitors/fig_{number:02}" for number in range(1, 17) if number != 5),
]
TABLES = [
    "reproduction",
    *(f"electrotaxis/{name}" for name in ("table_s1", "table_s2", "posteriors", "evidence")),
]


def problems(folder):
    outputs = json.loads((folder / "manifest.json").read_bytes())["outputs"]
    for name in FIGURES + TABLES:
        if name not in outputs:
            yield f"{name} is not in the manifest"
    files = files_in_manifest(folder)
    files |= {f"{name}.{kind}" for name in FIGURES for kind in ("png", "pdf", "csv")}
    for file in sorted(files):
        if not (folder / file).exists():
            yield f"{folder / file} is missing"
    for script in [*Path("notebooks").glob("*.py"), *Path("notebooks").glob("[!.]*/*.py")]:
        notebook = script.with_suffix(".ipynb")
        if not notebook.exists() or cell_sources(notebook) != cell_sources(script):
            yield f"{notebook} is missing, or differs from its script"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
