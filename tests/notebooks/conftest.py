"""A real JupyterLab on loopback, which serves copies of the notebooks."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from cellmotility import paths
from cellmotility.reproduce.pairs import copy_out

START_SECONDS = 120
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    # Without these, JupyterLab asks the internet for news, updates and extensions.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@dataclass
class Server:
    root: Path
    url: str
    token: str

    def contents(self, file, model=None):
        """Open a notebook as JupyterLab does or, given a model, save it."""
        address = f"{self.url}api/contents/{file.relative_to(self.root).as_posix()}"
        if model is None:
            request = Request(f"{address}?type=notebook&content=1&hash=1")
        else:
            request = Request(address, json.dumps(model).encode(), method="PUT")
        request.add_header("Authorization", f"token {self.token}")
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Its folder holds a `clone`, and the `copies` that `cellmotility notebooks` writes."""
    root = tmp_path_factory.mktemp("served")
    home = tmp_path_factory.mktemp("jupyter")
    shutil.copytree(paths.NOTEBOOKS, root / "clone/notebooks", ignore=shutil.ignore_patterns(".*"))
    shutil.copy(paths.CHECKOUT / "pyproject.toml", root / "clone")
    copy_out(root / "copies")

    token = secrets.token_hex()
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | dict.fromkeys(folders, str(home)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", *OPTIONS]
    log = home / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=root, env=environment, stderr=output)
    try:
        yield Server(root, wait_for_address(process, home, log), token)
    finally:
        process.terminate()
        process.wait()


def wait_for_address(process, home, log):
    deadline = time.monotonic() + START_SECONDS
    while not list(home.glob("jpserver-*-open.html")):  # it is written after the address
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)
    return json.loads(next(home.glob("jpserver-*.json")).read_bytes())["url"]
