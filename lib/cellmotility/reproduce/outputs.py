"""The figures folder: each notebook's record, and the files that all the records make together."""

import json
import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cellmotility.files import atomic, write_text
from cellmotility.plots.style import GREY, RED
from cellmotility.tracks.csv_text import write_csv

MANIFEST_FORMAT = 1
LETTERS_AN_INCH = 17


def save_figure(figure: Figure, stem: Path, data: str, simulated: bool) -> list[Path]:
    """Write a PNG and an editable PDF, with the name of the data at the foot."""
    # Matplotlib's own wrapping would parse a pair of $ in a file's name as mathematics.
    figure.supxlabel(
        textwrap.fill(f"Data: {data}", int(LETTERS_AN_INCH * figure.get_figwidth())),
        x=0.005,
        ha="left",
        fontsize=7,
        color=RED if simulated else GREY,
        parse_math=False,
    )
    png, pdf = stem.with_suffix(".png"), stem.with_suffix(".pdf")
    with atomic(png) as scratch:
        figure.savefig(scratch, dpi=130)
    figure.set_layout_engine("none")  # the layout is half the cost of drawing: solve it once
    with atomic(pdf) as scratch:
        figure.savefig(scratch, dpi=200, metadata={"CreationDate": None})
    return [png, pdf]


def save_table(table: pd.DataFrame, path: Path) -> Path:
    with atomic(path) as scratch:
        write_csv(table, scratch, encoding="utf-8", float_format="%.7g")
    return path


def record_path(out: Path, notebook: str) -> Path:
    return out / "records" / f"{notebook}.json"


def files_of(out: Path, notebook: str) -> list[Path]:
    """The figures and tables that a notebook's last run wrote."""
    entries = _read(record_path(out, notebook)).get("outputs", {}).values()
    return [out / "figures" / file for entry in entries for file in entry["files"]]


def forget(out: Path, notebook: str) -> None:
    """Remove what a notebook wrote before, so that an old figure never passes for a new one."""
    for file in [*files_of(out, notebook), record_path(out, notebook)]:
        file.unlink(missing_ok=True)


def _read(record: Path) -> dict[str, Any]:
    """A missing or damaged record is an empty one: its notebook will run again."""
    try:
        return json.loads(record.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def assemble(out: Path) -> None:
    """Write the manifest, the gallery and the tables to which several notebooks add rows."""
    folder = out / "figures"
    manifest: dict[str, Any] = {}
    shared: dict[str, list[dict[str, Any]]] = {}
    gallery = []
    files = sorted((out / "records").rglob("[!.]*.json"))
    records = {file: record for file in files if (record := _read(file))}
    latest = max(records, key=lambda file: file.stat().st_mtime_ns, default=None)
    for record in records.values():
        origin = record["origin"]
        for name, entry in record["outputs"].items():
            manifest[name] = entry | origin
            title = f"## {name}\n\n{entry['caption']}\n\nData: {entry['data']}.\n"
            links = " · ".join(f"[{file.rsplit('.', 1)[1]}]({file})" for file in entry["files"])
            picture = f"![{name}]({name}.png)\n\n" * (f"{name}.png" in entry["files"])
            gallery.append(f"{title}\n{picture}{links}\n")
        # A shared table holds one run's rows: those with the latest profile and seed.
        current = latest and all(
            origin[k] == records[latest]["origin"][k] for k in ("profile", "seed")
        )
        for name, rows in record["rows"].items() if current else ():
            shared.setdefault(name, []).extend(rows)
            manifest.setdefault(name, {"files": [f"{name}.csv"], "parts": []})
            manifest[name]["parts"].append(origin)
    for name in {name for record in records.values() for name in record["rows"]} - set(shared):
        (folder / f"{name}.csv").unlink(missing_ok=True)
    for name, rows in shared.items():
        save_table(pd.DataFrame(rows), folder / f"{name}.csv")
    tables = "".join(f"- [{name}.csv]({name}.csv)\n" for name in sorted(shared))
    head = "# Figures and tables\n\n[manifest.json](manifest.json) says how each was made.\n"
    write_text(folder / "README.md", "\n".join([head, tables, *gallery]))
    document = {"format": MANIFEST_FORMAT, "outputs": manifest}
    write_text(folder / "manifest.json", json.dumps(document, indent=1, ensure_ascii=False) + "\n")
