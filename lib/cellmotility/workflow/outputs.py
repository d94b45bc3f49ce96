"""The figures folder: each notebook's record, and the files that all the records make together."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cellmotility.plots.style import GREY, RED
from cellmotility.workflow.files import atomic, write_text

MANIFEST_FORMAT = 1


def save_figure(figure: Figure, stem: Path, data: str, simulated: bool) -> list[Path]:
    """Write a PNG and an editable PDF, with the name of the data at the foot."""
    figure.supxlabel(
        f"Data: {data}",
        x=0.005,
        ha="left",
        fontsize=7,
        color=RED if simulated else GREY,
        parse_math=False,
        wrap=True,
    )
    png, pdf = stem.with_suffix(".png"), stem.with_suffix(".pdf")
    with atomic(png) as scratch:
        figure.savefig(scratch, dpi=130)
    figure.set_layout_engine("none")  # the layout is half the cost of drawing: solve it once
    with atomic(pdf) as scratch:
        figure.savefig(scratch, dpi=200, metadata={"CreationDate": None})
    return [png, pdf]


def save_table(table: pd.DataFrame, path: Path) -> Path:
    write_text(path, table.to_csv(index=False, float_format="%.7g", lineterminator="\n"))
    return path


def record_path(out: Path, notebook: str) -> Path:
    return out / "records" / f"{notebook}.json"


def read_records(out: Path) -> list[dict[str, Any]]:
    files = sorted((out / "records").rglob("[!.]*.json"))
    return [json.loads(file.read_text(encoding="utf-8")) for file in files]


def assemble(out: Path) -> None:
    """Write the manifest, the gallery and the tables to which several notebooks add rows."""
    folder = out / "figures"
    manifest: dict[str, Any] = {}
    shared: dict[str, list[dict[str, Any]]] = {}
    gallery = []
    for record in read_records(out):
        origin = record["origin"]
        for name, entry in record["outputs"].items():
            manifest[name] = entry | origin
            title = f"## {name}\n\n{entry['caption']}\n\nData: {entry['data']}.\n"
            links = " · ".join(f"[{file.rsplit('.', 1)[1]}]({file})" for file in entry["files"])
            picture = f"![{name}]({name}.png)\n\n" * (f"{name}.png" in entry["files"])
            gallery.append(f"{title}\n{picture}{links}\n")
        for name, rows in record["rows"].items():
            shared.setdefault(name, []).extend(rows)
            manifest.setdefault(name, {"files": [f"{name}.csv"], "parts": []})
            manifest[name]["parts"].append(origin)
    for name, rows in shared.items():
        save_table(pd.DataFrame(rows), folder / f"{name}.csv")
    tables = "".join(f"- [{name}.csv]({name}.csv)\n" for name in sorted(shared))
    head = f"# Figures and tables\n\n[manifest.json](manifest.json) says how each was made.\n\n{tables}"
    write_text(folder / "README.md", "\n".join([head, *gallery]))
    document = {"format": MANIFEST_FORMAT, "outputs": manifest}
    write_text(folder / "manifest.json", json.dumps(document, indent=1, ensure_ascii=False) + "\n")
