"""What a user waits for: imports, first calls, notebooks and commands, each in a new process."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Row

from cellmotility import paths

COMMAND = Path(sys.executable).with_name("cellmotility")
TRACKS = "t = cm.load_dataset('t_cells/positive_attraction').select(20); "
FIRST_CALLS = {
    "read_tracks": TRACKS,
    "tamsd": f"{TRACKS}cm.tamsd(t)",
    "curve_collapse": f"{TRACKS}cm.curve_collapse(t)",
    "choose_radius": f"{TRACKS}cm.choose_radius(t)",
    "superstatistics": f"{TRACKS}cm.superstatistics(t[:20])",
    "fit": "cm.electrotaxis.fit(cm.electrotaxis.corneal_study('replicate_2'))",
}


def timed(*command, compiled):
    """Seconds and output, with numba's cache in the folder `compiled`."""
    start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": str(compiled)}
    done = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        warm = {"compiled": folder / "numba"}
        for work, command, budget in [
            ("`import cellmotility`", [sys.executable, "-c", "import cellmotility"], "1 s"),
            ("`cellmotility --help`", [COMMAND, "--help"], "0.5 s"),
        ]:
            yield Row(work, min(timed(*command, **warm)[0] for _ in range(3)), target=budget)

        run = [COMMAND, "reproduce", "--data", "measured", "--out", folder / "build"]
        seconds, output = timed(*run, **warm)
        yield Row("the quick run from cold, compilation included", seconds, target="180 s")
        notebooks = re.findall(r"(\S+)\n +done in ([\d.]+) s", output)
        for name, own in sorted(notebooks, key=lambda each: -float(each[1]))[:3]:
            yield Row(f"… of which `{name}`", float(own))
        yield Row(
            "the quick run again, with nothing changed", timed(*run, **warm)[0], target="20 s"
        )

        for name, code in FIRST_CALLS.items():
            call = [sys.executable, "-c", f"import cellmotility as cm; {code}"]
            ever, later = (timed(*call, compiled=folder / name)[0] for _ in range(2))
            yield Row(f"first `{name}` in a new process", later, f"{ever:.1f} s if it must compile")

        timed(COMMAND, "fetch", folder / "data", **warm)
        for name in ("corneal", "hl60"):
            experiment = folder / "examples" / f"{name}.toml"
            experiment.parent.mkdir(exist_ok=True)
            experiment.write_bytes((paths.CHECKOUT / "examples" / experiment.name).read_bytes())
            seconds, _ = timed(COMMAND, "electrotaxis", experiment, "--out", folder / name, **warm)
            yield Row(f"`cellmotility electrotaxis`, {name}", seconds, target="180 s")
