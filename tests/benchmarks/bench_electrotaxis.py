"""The command `electrotaxis` beside the earlier release's, which `bench_release.py` describes."""

import tempfile
from pathlib import Path

import numpy as np
from bench_release import installations
from harness import Row, duration

from cellmotility.tracks.datasets import fetch
from whole_track_experiments import PARTS

PATIENCE = 7  # the earlier release is stopped once it has taken this many times as long
REVERSED = {60: (200, "+x"), 180: (200, "-x")}  # minutes: mV/mm, and the direction


def experiment_file(path, interval, fields):
    lines = [f'frame_interval = "{interval}"', "pixel_size = 1"]
    for file, field in fields.items():
        switches = [
            f'{{ from = "{start} min", strength = "{strength} mV/mm", direction = "{direction}" }}'
            for start, (strength, direction) in field.items()
        ]
        lines += ["[[tracks]]", f'file = "{Path(file).as_posix()}"']
        if switches:
            lines.append(f"field = [{', '.join(switches)}]")
    path.write_text("\n".join(lines))
    return path


def experiments(folder):
    """Each experiment's name, its file, and the ratio that is aimed at."""
    fields = {"Ctrl-1": {}, "Ctrl-2": {}, "200mV-1": REVERSED, "200mV-2": REVERSED}
    fields = {fetch(f"corneal/{name}"): field for name, field in fields.items()}
    yield "corneal cells", experiment_file(folder / "corneal.toml", "5 min", fields), 2

    fields = {fetch("hl60/0Vcm"): {}, fetch("hl60/3Vcm"): {0: (300, "+x")}}
    yield "HL-60 cells", experiment_file(folder / "hl60.toml", "60 s", fields), 5

    fields = {}
    for name, tracks, field in PARTS["steady"][0].film(np.random.default_rng(0)):
        tracks.to_frame()[["track", "frame", "x", "y"]].to_csv(folder / f"{name}.csv", index=False)
        fields[folder / f"{name}.csv"] = {60: (200, "+x")} if field.strongest else {}
    yield "simulated steady cells", experiment_file(folder / "steady.toml", "5 min", fields), 5


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        now, *earlier = installations(scratch)
        for name, file, target in experiments(Path(scratch)):
            for new in (each for each in (now, *earlier) if each.is_new):
                seconds = new.run("electrotaxis", file)
                if new is now:
                    yield Row(f"a new installation's first `electrotaxis`, {name}", seconds)
            seconds = now.run("electrotaxis", file)
            row = Row(f"`electrotaxis`, {name}, in {now.memory:.0f} MiB", seconds)
            for release in earlier:
                release.patience = PATIENCE * seconds
                before = release.run("electrotaxis", file)
                outcome = "stopped after" if before == release.patience else "in"
                against = f"the earlier release, {outcome} {duration(before)}"
                row = row._replace(against=against, ratio=before / seconds, target=str(target))
            yield row
