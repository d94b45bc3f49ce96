import os

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
settings.load_profile("seeded")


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
