import os
import shutil

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
settings.load_profile("seeded")

BROWSERS = ["chromium", "google-chrome", "chromium-browser"]
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def measured():
    """`measured(name)` loads a data set, or skips the test where the file cannot be had."""
    from cellmotility.tracks.datasets import DataUnavailableError, load_dataset

    def load(name):
        try:
            return load_dataset(name)
        except DataUnavailableError:
            if os.environ.get("CELLMOTILITY_DATA"):
                raise
            pytest.skip(f"{name} is absent: set CELLMOTILITY_DATA or go online")

    return load


@pytest.fixture
def save(tmp_path):
    """`save(text)` writes a file, byte for byte, and gives its path."""

    def write(content, name="tracks.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("There is no Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)
