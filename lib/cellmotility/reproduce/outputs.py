"""The figures folder: each notebook's record, and the files that all the records make together."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from cellmotility.files import atomic, write_text
from cellmotility.tracks.csv_text import write_csv

MANIFEST_FORMAT = 1
GALLERY_HEAD = "# Figures and tables\n\n[manifest.json](manifest.json) says how each was made.\n"

Record = dict[str, Any]
"""What one notebook last did: its `origin`, its own `outputs`, and its `rows` of shared tables."""


def save_table(table: pd.DataFrame, path: Path) -> Path:
    """Write a CSV to seven digits, so that rounding errors do not show as changes in git."""
    with atomic(path) as scratch:
        write_csv(table, scratch, encoding="utf-8", float_format="%.7g")
    return path


def record_path(out: Path, notebook: str) -> Path:
    """Return the file that holds a notebook's record."""
    return out / "records" / f"{notebook}.json"


def files_of(out: Path, notebook: str) -> list[Path]:
    """Return the figures and tables that a notebook's last run wrote."""
    entries = _read(record_path(out, notebook)).get("outputs", {}).values()
    return [out / "figures" / file for entry in entries for file in entry["files"]]


def files_in_manifest(folder: Path) -> set[str]:
    """Return every file that the manifest of a figures folder lists."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    return {file for entry in manifest["outputs"].values() for file in entry["files"]}


def forget(out: Path, notebook: str) -> None:
    """Remove what a notebook wrote before, so that an old figure never passes for a new one."""
    with _alone_in(out):
        for file in [*files_of(out, notebook), record_path(out, notebook)]:
            file.unlink(missing_ok=True)


def put_on_record(out: Path, notebook: str, record: Record) -> None:
    """Replace a notebook's record, and the files that it has a part in."""
    with _alone_in(out):
        write_text(record_path(out, notebook), json.dumps(record))
        _assemble(out)


def assemble(out: Path) -> None:
    """Write the manifest, the gallery and the tables to which several notebooks add rows."""
    with _alone_in(out):
        _assemble(out)


def _alone_in(out: Path) -> FileLock:
    """Several notebooks run at once, and each reads the records of all."""
    return FileLock(out / "records" / ".lock")


def _assemble(out: Path) -> None:
    folder = out / "figures"
    files = sorted((out / "records").rglob("[!.]*.json"))
    records = {file: record for file in files if (record := _read(file))}
    own = {}
    for record in records.values():
        for name, entry in record["outputs"].items():
            own[name] = entry | record["origin"]
    shared = _write_shared_tables(records, folder)

    tables = "".join(f"- [{name}.csv]({name}.csv)\n" for name in sorted(shared))
    gallery = [_gallery_entry(name, entry) for name, entry in own.items()]
    write_text(folder / "README.md", "\n".join([GALLERY_HEAD, tables, *gallery]))
    manifest = {"format": MANIFEST_FORMAT, "outputs": own | shared}
    write_text(folder / "manifest.json", json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")


def _read(record: Path) -> Record:
    """Return a record. A missing or damaged one is empty, so its notebook will run again."""
    try:
        return json.loads(record.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def _write_shared_tables(records: dict[Path, Record], folder: Path) -> dict[str, Any]:
    """Write the shared tables, and return their entries in the manifest.

    A shared table holds the rows of one run: those with the latest record's profile and seed.
    """
    if not records:
        return {}
    latest = records[max(records, key=lambda file: file.stat().st_mtime_ns)]
    current = [record for record in records.values() if _run_of(record) == _run_of(latest)]
    entries = {}
    for name in sorted({name for record in records.values() for name in record["rows"]}):
        file = folder / f"{name}.csv"
        parts = [record for record in current if name in record["rows"]]
        if parts:
            save_table(pd.DataFrame(row for part in parts for row in part["rows"][name]), file)
            entries[name] = {"files": [f"{name}.csv"], "parts": [part["origin"] for part in parts]}
        else:
            file.unlink(missing_ok=True)
    return entries


def _run_of(record: Record) -> tuple[str, int]:
    return record["origin"]["profile"], record["origin"]["seed"]


def _gallery_entry(name: str, entry: dict[str, Any]) -> str:
    paragraphs = [f"## {name}", entry["caption"], f"Data: {entry['data']}."]
    if f"{name}.png" in entry["files"]:
        paragraphs.append(f"![{name}]({name}.png)")
    links = [f"[{Path(file).suffix.removeprefix('.')}]({file})" for file in entry["files"]]
    paragraphs.append(" · ".join(links))
    return "\n\n".join(paragraphs) + "\n"
