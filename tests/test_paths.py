import pytest

from cellmotility import paths


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project with an example, seen from the folder in which one of its notebooks runs."""
    (tmp_path / "notebooks/your_data").mkdir(parents=True)
    (tmp_path / "notebooks" / paths.PAIRING).touch()
    (tmp_path / "sheet.csv").touch()
    monkeypatch.chdir(tmp_path / "notebooks/your_data")
    return tmp_path


def test_a_path_starts_at_the_notebook_or_at_the_project(project):
    (project / "notebooks/your_data/mine.csv").touch()
    assert paths.locate_all("sheet.csv") == [project / "sheet.csv"]
    assert paths.locate_all(["mine.csv"]) == [project / "notebooks/your_data/mine.csv"]
    assert paths.locate("../../sheet.csv").samefile(project / "sheet.csv")


def test_a_missing_file_says_where_paths_start(project):
    with pytest.raises(FileNotFoundError) as error:
        paths.locate("absent.csv")
    assert f"start at {project / 'notebooks/your_data'} or at {project}." in str(error.value)


def test_a_name_that_could_be_two_files_is_refused(project):
    (project / "notebooks/your_data/sheet.csv").touch()
    with pytest.raises(ValueError, match="could be"):
        paths.locate("sheet.csv")
