"""Fail if a figure or table is missing from a folder, or a notebook differs from its script."""

import json
import sys
from pathlib import Path

import jupytext

FIGURES = [
    *(f"electrotaxis/fig_{number}" for number in range(1, 6)),
    *(f"electrotaxis/fig_s{number}" for number in range(1, 9)),
    *(f"progenitors/fig_{number:02}" for number in range(1, 17) if number != 5),
]
TABLES = [
    "reproduction",
    *(f"electrotaxis/{name}" for name in ("table_s1", "table_s2", "posteriors", "evidence")),
]


def cells(path):
    return [(cell.cell_type, cell.source) for cell in jupytext.read(path).cells]


def problems(folder):
    outputs = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))["outputs"]
    yield from (
        f"{name} is not in the manifest" for name in FIGURES + TABLES if name not in outputs
    )
    files = {file for entry in outputs.values() for file in entry["files"]}
    files |= {f"{name}.{kind}" for name in FIGURES for kind in ("png", "pdf", "csv")}
    yield from (
        f"{folder / file} is missing" for file in sorted(files) if not (folder / file).exists()
    )
    for script in [*Path("notebooks").glob("*.py"), *Path("notebooks").glob("[!.]*/*.py")]:
        notebook = script.with_suffix(".ipynb")
        if not notebook.exists() or cells(notebook) != cells(script):
            yield f"{notebook} is missing, or differs from its script"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
