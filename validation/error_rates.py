"""Measure the error rate of every verdict, alarm and interval, and write docs/error-rates.md.

    uv run validation/error_rates.py

Each setting's rows are kept under build/error_rates/, so a stopped run resumes. Delete that folder
after a change to the library.
"""

import re
import sys
from pathlib import Path

import joblib
import pandas as pd

from claims import on_designs, on_electrotaxis, on_models, on_studies, on_tracks, panel, scoring

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/error-rates.md"
KEPT = ROOT / "build/error_rates"
REPEATS = 200
SLOW_REPEATS = 40


def jobs() -> list[tuple]:
    """Each group of claims with a setting, the name of its clear case if it is one, and repeats."""
    groups = [
        (on_models, on_models.PANEL, on_models.CLEAR_CASES, SLOW_REPEATS),
        (on_studies, on_studies.WITH_MODELS, {}, SLOW_REPEATS),
        (on_tracks, panel.PANEL, panel.CLEAR_CASES, REPEATS),
        (on_studies, on_studies.PANEL, on_studies.CLEAR_CASES, REPEATS),
        (on_designs, on_designs.PANEL, on_designs.CLEAR_CASES, REPEATS),
        (on_electrotaxis, on_electrotaxis.PANEL, on_electrotaxis.CLEAR_CASES, REPEATS),
    ]
    found = []
    for group, settings, cases, repeats in groups:
        found += [(group, setting, case, repeats) for case, setting in cases.items()]
        found += [(group, setting, "", repeats) for setting in settings]
    return found


def run(group, setting, case: str, repeats: int) -> pd.DataFrame:
    """One row for each claim in each repeat."""
    truths = group.truths(setting)
    rows = [
        row for seed in range(repeats) for row in scoring.score(group.ask(setting, seed), truths)
    ]
    return pd.DataFrame(rows).assign(setting=str(setting), tracks=setting.tracks, case=case)


def run_once(group, setting, case: str, repeats: int) -> pd.DataFrame:
    file = KEPT / f"{group.__name__} {setting}.pickle"
    if not file.exists():
        run(group, setting, case, repeats).to_pickle(file.with_suffix(".part"), compression=None)
        file.with_suffix(".part").replace(file)
        print(file.stem, file=sys.stderr)
    return pd.read_pickle(file)


def markdown(table: pd.DataFrame) -> str:
    def cell(value) -> str:
        if isinstance(value, bool):
            return "yes" if value else "**no**"
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.1%}"
        return str(value)

    rows = [["claim", *table.columns], ["---"] * (1 + table.shape[1])]
    rows += [[name, *map(cell, row.values())] for name, row in table.to_dict("index").items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    KEPT.mkdir(parents=True, exist_ok=True)
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
        parts = joblib.Parallel(n_jobs=-1, batch_size=1)(
            joblib.delayed(run_once)(*job) for job in jobs()
        )
    rows = pd.concat(parts, ignore_index=True)
    power = on_tracks.POWER | on_models.POWER | on_studies.POWER | on_electrotaxis.POWER
    power |= on_designs.POWER
    tables = {
        "verdicts": scoring.verdict_table(rows, power),
        "intervals": scoring.interval_table(rows),
    }
    page = PAGE.read_text(encoding="utf-8")
    for name, table in tables.items():
        block = f"<!-- {name} -->\n{markdown(table)}\n<!-- end -->"
        page = re.sub(rf"<!-- {name} -->.*?<!-- end -->", block, page, count=1, flags=re.S)
        print(f"{table.met.sum()} of {len(table)} {name} meet their targets.")
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
