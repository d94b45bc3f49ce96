import pandas as pd
from matplotlib.figure import Figure

from cellmotility.reproduce.outputs import save_table
from cellmotility.reproduce.recorder import Recorder


def test_a_long_name_with_dollars_is_wrapped_and_stays_text():
    figure, name = Figure((3, 2)), r"a$\oops_$b.csv"
    Recorder()._render(figure, ", ".join([name] * 12))
    (foot,) = figure.texts
    assert foot.get_text().count(name) == 12
    assert foot.get_window_extent().x1 < figure.bbox.x1


def test_a_saved_table_keeps_a_formula_as_text(tmp_path):
    path = save_table(pd.DataFrame({"track": ["=1+1"], "x": [-1 / 3]}), tmp_path / "table.csv")
    assert path.read_bytes() == b"track,x\n'=1+1,-0.3333333\n"
