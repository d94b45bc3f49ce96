"""Install a wheel away from the checkout, and run it: a notebook, and every example in docs/.

Each `python` and `bash` block of a page runs in a folder that holds examples/ and the data.
"""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

CODE_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
START = time.monotonic()


def run(*command, **options):
    first_line = shlex.join(map(str, command)).splitlines()[0]
    print(f"[{time.monotonic() - START:.0f} s] {first_line:.110}", flush=True)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


def install(folder):
    """Install the wheel with the locked dependencies, and return the folder of its programs."""
    run("uv", "build", "--quiet", "--wheel", "--out-dir", folder)
    export = ["uv", "export", "--quiet", "--no-dev", "--all-extras", "--no-extra=test"]
    run(*export, "--no-emit-project", "--output-file", folder / "pins.txt")
    run("uv", "venv", "--quiet", "env", cwd=folder)
    pip_install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", "env"]
    run(*pip_install, "-r", "pins.txt", cwd=folder)
    run(*pip_install, next(folder.glob("*.whl")).name, cwd=folder)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin")


def run_examples(page, **options):
    """Run a page's Python blocks as one program, and each of its bash blocks."""
    blocks = CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
    python = [code for language, code in blocks if language == "python"]
    if python:
        run("python", "-c", "\n".join([f"# {page}", *python]), **options)
    for language, code in blocks:
        if language == "bash":
            run("bash", "-ec", code, **options)


with tempfile.TemporaryDirectory(prefix="données et cellules ") as scratch:
    folder = Path(scratch)
    programs = install(folder)
    shutil.copytree("examples", folder / "examples")
    search_path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    away = {"cwd": folder, "env": os.environ | {"PATH": search_path}}

    run("cellmotility", "fetch", "data", **away)
    run("cellmotility", "notebooks", "copies", **away)
    assert (folder / "copies/jupytext.toml").exists()
    run("cellmotility", "reproduce", "--only", "01_data", "--out", "paper", **away)
    assert (folder / "paper/figures/electrotaxis/fig_s1.png").exists()
    for page in sorted(Path("docs").glob("*.md")):
        run_examples(page, **away)
