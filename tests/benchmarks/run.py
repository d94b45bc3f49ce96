"""Time each feature beside its peer: `uv run --group benchmark tests/benchmarks/run.py [TOPIC]`."""

import importlib
import sys
from pathlib import Path

import avx2

if __name__ == "__main__":
    avx2.switch_avx512_off()
    print(avx2.confirmation())
    from harness import Row  # it imports numba, which must come after the switch

    sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[2] / "validation")]
    found = sorted(file.stem[6:] for file in Path(__file__).parent.glob("bench_*.py"))
    for topic in sys.argv[1:] or found:
        module = importlib.import_module(f"bench_{topic}")
        columns = getattr(module, "COLUMNS", ["work", "time", "against", "ratio", "target"])
        print(f"\n### {topic}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for row in module.rows():
            print(f"| {' | '.join(row.cells() if isinstance(row, Row) else row)} |", flush=True)
