import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from cellmotility.tracks import datasets

CONTENT = "track,frame,x_um,y_um\n1,0,0,0\n1,1,3,4\n"


@pytest.fixture
def source(monkeypatch, tmp_path):
    """The registry's only row, whose URL is a server of the folder `served` on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        row = {
            "file": "toy/walk.csv",
            "title": "a toy",
            "frame_interval": "30 s",
            "sha256": hashlib.sha256(CONTENT.encode()).hexdigest(),
            "url": f"http://127.0.0.1:{server.server_port}/walk.csv",
        }
        monkeypatch.setattr(datasets, "registry", lambda: {"toy/walk": row})
        monkeypatch.setenv("CELLMOTILITY_DATA", str(tmp_path / "local"))
        monkeypatch.setenv("CELLMOTILITY_DOWNLOADS", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
        yield row
        server.shutdown()


def test_a_download_is_read_and_kept(source, save):
    served = save(CONTENT, "served/walk.csv")
    tracks = datasets.load_dataset("toy/walk")
    assert (tracks.name, tracks.frame_interval) == ("a toy", 0.5)
    assert tracks.positions.tolist() == [[0, 0], [3, 4]]
    served.unlink()
    assert datasets.fetch("toy/walk").read_text() == CONTENT


def test_a_corrupt_download_is_an_error_and_is_not_kept(source, save, tmp_path):
    save(CONTENT[:-3], "served/walk.csv")
    with pytest.raises(ValueError, match=r"toy/walk\.csv has the wrong checksum"):
        datasets.fetch("toy/walk")
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_the_local_folder_comes_first(source, save):
    save(CONTENT, "served/walk.csv")
    local = save(CONTENT, "local/toy/walk.csv")
    assert datasets.fetch("toy/walk") == local.resolve()


def test_a_wrong_local_file_is_never_swapped_for_the_download(source, save):
    save(CONTENT, "served/walk.csv")
    save(CONTENT + "1,2,0,0\n", "local/toy/walk.csv")
    with pytest.raises(ValueError, match="wrong checksum"):
        datasets.fetch("toy/walk")


def test_a_missing_file_says_what_to_do(source):
    with pytest.raises(datasets.DataUnavailableError, match="CELLMOTILITY_DATA"):
        datasets.fetch("toy/walk")
    with pytest.raises(ValueError, match="There are: toy/walk"):
        datasets.fetch("toy/run")


def test_a_login_page_is_named_as_one(source, save):
    save("\n<!DOCTYPE html><title>Sign in</title>", "served/walk.csv")
    with pytest.raises(datasets.DataUnavailableError, match="log in"):
        datasets.fetch("toy/walk")


def test_a_download_that_stalls_once_is_tried_again(source, save, monkeypatch):
    save(CONTENT, "served/walk.csv")
    monkeypatch.setattr(datasets, "TIMEOUT_SECONDS", 0.3)
    serve = SimpleHTTPRequestHandler.do_GET
    answers = iter([lambda request: request.rfile.read(), serve])  # the first waits in silence
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", lambda request: next(answers)(request))
    assert datasets.fetch("toy/walk").read_text() == CONTENT


def test_a_missing_example_says_to_fetch_it(tmp_path):
    with pytest.raises(FileNotFoundError, match="cellmotility fetch data"):
        datasets.read_tracks(tmp_path / "data/t_cells/no_attraction.csv")


def test_a_server_that_never_answers_is_given_up(source, monkeypatch):
    monkeypatch.setattr(datasets, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source["url"] = f"http://127.0.0.1:{silent.getsockname()[1]}/walk.csv"
        with pytest.raises(datasets.DataUnavailableError, match="Timeout"):
            datasets.fetch("toy/walk")


@pytest.mark.parametrize(
    ("name", "count", "dims", "interval"),
    [
        ("corneal/Ctrl-2", 26, 2, 5),
        ("t_cells/no_attraction", 857, 3, 1 / 3),
        ("hl60/0Vcm", 361, 3, 1),
        ("hl60/3Vcm", 435, 3, 1),
    ],
)
def test_the_measured_sets(measured, name, count, dims, interval):
    tracks = measured(name)
    assert (len(tracks), tracks.dims) == (count, dims)
    assert tracks.frame_interval == pytest.approx(interval)
    if name.startswith("corneal"):  # whose PID skips numbers
        assert set(tracks.spans) == {60}


def test_an_optional_file_is_copied_only_on_request(source, save, tmp_path):
    source["download"] = "optional"
    save(CONTENT, "served/walk.csv")
    datasets.copy_all(tmp_path / "copy")
    assert not (tmp_path / "copy").exists() and not datasets.is_at_hand("toy/walk")
    datasets.copy_all(tmp_path / "copy", optional=True)
    assert (tmp_path / "copy/toy/walk.csv").read_text() == CONTENT
    assert datasets.is_at_hand("toy/walk")
