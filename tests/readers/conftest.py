import pytest


@pytest.fixture
def save(tmp_path):
    """`save(text)` writes a file, byte for byte, and gives its path."""

    def write(content, name="tracks.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
