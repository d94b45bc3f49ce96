"""Install a wheel away from the checkout, and run it: a notebook, and every example in docs/.

Each `python` and `bash` block of a page runs in a folder that holds examples/ and the data.
"""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path


def run(*command, **options):
    print("$", shlex.join(map(str, command))[:110].splitlines()[0], flush=True)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


with tempfile.TemporaryDirectory(prefix="données et cellules ") as scratch:
    folder = Path(scratch)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    run("uv", "build", "--quiet", "--wheel", "--out-dir", folder)
    run(
        "uv",
        "export",
        "--quiet",
        "--no-dev",
        "--extra=cluster",
        "--no-emit-project",
        "--output-file",
        folder / "pins.txt",
    )
    run("uv", "venv", "--quiet", "env", cwd=folder)
    run("uv", "pip", "install", "--quiet", "--python", "env", "-r", "pins.txt", cwd=folder)
    run(
        "uv",
        "pip",
        "install",
        "--quiet",
        "--python",
        "env",
        next(folder.glob("*.whl")).name,
        cwd=folder,
    )
    shutil.copytree("examples", folder / "examples")
    away = {
        "cwd": folder,
        "env": os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
    }

    run("cellmotility", "fetch", "data", **away)
    run("cellmotility", "notebooks", "copies", **away)
    run("cellmotility", "reproduce", "--only", "01_data", "--out", "paper", **away)
    assert (folder / "paper/figures/electrotaxis/fig_s1.png").exists()
    for page in sorted(Path("docs").glob("*.md")):
        blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
        if python := "\n".join(code for language, code in blocks if language == "python"):
            run("python", "-c", f"# {page}\n{python}", **away)
        for code in (code for language, code in blocks if language == "bash"):
            run("bash", "-ec", code, **away)
