"""Opening and saving the notebooks through a real Jupyter server."""

import os
import time
from urllib.error import HTTPError

import nbformat
import pytest

from cellmotility.reproduce.pairs import cell_sources, copy_out, write_notebook

HOUR = 3600


def make_newer(script, suffix):
    for file in (script, script.with_suffix(".ipynb")):
        age = HOUR if file.suffix == suffix else 2 * HOUR
        os.utime(file, (time.time() - age,) * 2)


def outputs(notebook):
    return [cell.get("outputs") for cell in notebook["cells"]]


@pytest.fixture
def script(server, request):
    """A script and its notebook that a test may edit."""
    folder = server.root / request.node.name
    copy_out(folder)
    return folder / "electrotaxis/04_smc.py"


@pytest.mark.parametrize("newer", [".py", ".ipynb"])
@pytest.mark.parametrize("folder", ["clone/notebooks", "copies"])
def test_every_notebook_opens_and_saving_it_changes_no_script(server, folder, newer):
    scripts = sorted((server.root / folder).glob("*.py"))
    scripts += sorted((server.root / folder).glob("[!.]*/*.py"))
    assert len(scripts) >= 18
    for script in scripts:
        notebook = script.with_suffix(".ipynb")
        if cell_sources(notebook) != cell_sources(script):
            # The script was edited since the last refresh. CI refuses that in check_outputs.py.
            make_newer(script, ".py")
            server.contents(notebook, server.contents(notebook))
        text = script.read_bytes()
        stored = outputs(nbformat.read(notebook, 4))
        make_newer(script, newer)
        model = server.contents(notebook)
        assert outputs(model["content"]) == stored, script.name
        server.contents(notebook, model)
        assert script.read_bytes() == text, script.name
        assert time.time() - script.stat().st_mtime < HOUR / 2, "the pair is not saved together"


def test_an_edit_to_either_file_reaches_the_other(server, script):
    notebook = script.with_suffix(".ipynb")
    script.write_bytes(script.read_bytes() + b"\n# %%\nfrom_the_editor = 1\n")
    make_newer(script, ".py")
    model = server.contents(notebook)
    model["content"]["cells"].append(nbformat.v4.new_code_cell("from_jupyterlab = 2"))
    server.contents(notebook, model)
    edits = [("code", "from_the_editor = 1"), ("code", "from_jupyterlab = 2")]
    assert cell_sources(script)[-2:] == cell_sources(notebook)[-2:] == edits


def test_an_edit_that_bypassed_the_pairing_is_shown_and_not_dropped(server, script):
    file = script.with_suffix(".ipynb")
    notebook = nbformat.read(file, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("from_another_program = 3"))
    write_notebook(notebook, file)
    make_newer(script, ".ipynb")
    with pytest.raises(HTTPError) as refusal:
        server.contents(file)
    assert b"from_another_program" in refusal.value.read()


def test_copies_never_overwrite_a_file(tmp_path):
    (tmp_path / "00_start_here.ipynb").write_text("mine")
    with pytest.raises(ValueError, match="exists already"):
        copy_out(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
