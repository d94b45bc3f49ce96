"""Time each feature beside its peer: `uv run --group benchmark tests/benchmarks/run.py [TOPIC]`."""

import importlib
import math
import sys
from pathlib import Path


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[2] / "validation"))
    found = sorted(file.stem[6:] for file in Path(__file__).parent.glob("bench_*.py"))
    for topic in sys.argv[1:] or found:
        print(f"\n### {topic}\n\n| work | time | against | ratio | target |\n|---|---|---|---|---|")
        for row in importlib.import_module(f"bench_{topic}").rows():
            ratio = "" if math.isnan(row.ratio) else f"{float(f'{row.ratio:.3g}'):g}"
            cells = [row.work, duration(row.seconds), row.against, ratio, row.target]
            print(f"| {' | '.join(cells)} |", flush=True)
