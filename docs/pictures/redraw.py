"""Redraw the pictures of docs/plots.md, by running that page's own code."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PICTURES = Path(__file__).resolve().parent
CHECKOUT = PICTURES.parents[1]

page = (CHECKOUT / "docs/plots.md").read_text(encoding="utf-8")
code = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
with tempfile.TemporaryDirectory() as scratch:
    shutil.copytree(CHECKOUT / "examples", Path(scratch, "examples"))
    subprocess.run(["cellmotility", "fetch", "data"], cwd=scratch, check=True)
    subprocess.run([sys.executable, "-c", code], cwd=scratch, check=True)
    for picture in Path(scratch).glob("*.png"):
        shutil.copy(picture, PICTURES)
