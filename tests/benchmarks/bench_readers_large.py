"""Ten million simulated rows, and a 500 MB model XML. Each is read in a process of its own."""

import subprocess
import sys
import tempfile
from pathlib import Path

from bench_readers import walks
from harness import Row

# VmHWM, unlike ru_maxrss, does not start from the parent's size. It needs Linux.
MEASURE = """
import re, sys, time
from cellmotility import read_tracks
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
idle, start = peak(), time.perf_counter()
read_tracks(sys.argv[1], "20 s", 1)
print(time.perf_counter() - start, peak(), peak() - idle)
"""


def measure(file):
    """Seconds, the peak MiB, and how much of that the reading added."""
    return map(float, subprocess.check_output([sys.executable, "-c", MEASURE, file]).split())


def write_model(path, tracks=9000, length=100):
    features = " ".join(f'FEATURE_{number}="1234.5678901234"' for number in range(12))
    with path.open("w", encoding="utf-8") as file:
        file.write('<TrackMate><Model spatialunits="µm" timeunits="sec"><AllSpots>\n')
        for spot in walks(tracks * length, length).itertuples():
            file.write(
                f'<Spot ID="{spot.Index}" FRAME="{spot.frame}" POSITION_T="{spot.frame * 20}" '
                f'POSITION_X="{spot.x}" POSITION_Y="{spot.y}" POSITION_Z="{spot.z}" {features}/>\n'
            )
        file.write("</AllSpots><AllTracks>\n")
        for track in range(tracks):
            file.write(f'<Track TRACK_ID="{track}">\n')
            file.writelines(
                f'<Edge SPOT_SOURCE_ID="{spot}" SPOT_TARGET_ID="{spot + tracks}" '
                'LINK_COST="24.942654506651152" SPEED="2.4971310791912362"/>\n'
                for spot in range(track, tracks * (length - 1), tracks)
            )
            file.write("</Track>\n")
        file.write("</AllTracks></Model></TrackMate>\n")


def rows():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "tracks"
        walks(10**6).to_csv(file, index=False)
        small_time, _, small_memory = measure(file)
        walks(10**7).to_csv(file, index=False)
        time, _, memory = measure(file)
        work = f"read ten million rows ({memory:.0f} MiB)"
        yield Row(work, time, "time over a million's", time / small_time, "about 10")
        yield Row(work, time, "memory over a million's", memory / small_memory, "about 10")
        write_model(file)
        time, peak, _ = measure(file)
        work = f"read a model XML of {file.stat().st_size / 1e6:.0f} MB"
        yield Row(work, time, "peak memory in GiB", peak / 1024, "at most 1")
