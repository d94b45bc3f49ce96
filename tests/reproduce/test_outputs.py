import pandas as pd
from matplotlib.figure import Figure

from cellmotility.reproduce.outputs import save_figure, save_table


def test_a_long_name_with_dollars_is_wrapped_and_stays_text(tmp_path):
    figure, name = Figure((3, 2)), r"a$\oops_$b.csv"
    save_figure(figure, tmp_path / "figure", ", ".join([name] * 12), simulated=False)
    (foot,) = figure.texts
    assert foot.get_text().count(name) == 12
    assert foot.get_window_extent().x1 < figure.bbox.x1


def test_a_saved_table_keeps_a_formula_as_text(tmp_path):
    path = save_table(pd.DataFrame({"track": ["=1+1"], "x": [-1 / 3]}), tmp_path / "table.csv")
    assert path.read_bytes() == b"track,x\n'=1+1,-0.3333333\n"
