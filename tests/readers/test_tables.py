import csv

import pandas as pd
import pytest

from cellmotility.readers.tables import read_table
from cellmotility.tracks.csv_text import write_csv


def test_a_typed_sheet_gives_text_and_row_numbers(save):
    text = "My mice\r\n\r\n File ;CONDITION;Frame interval\r\na.csv; None ;007\r\n;;\r\nb.csv;;\r\n"
    table, header_row = read_table(save(text), ["file", "condition"])
    assert (header_row, list(table)) == (3, ["file", "condition", "Frame interval"])
    assert table.index.tolist() == [4, 6]
    assert table.to_numpy().tolist() == [["a.csv", "None", "007"], ["b.csv", "", ""]]


def test_a_workbook_gives_the_same(tmp_path):
    typed = pd.DataFrame({"File": ["a.csv", "b.csv"], "Replicate": [1, None]})
    typed.to_excel(tmp_path / "s.xlsx", index=False, startrow=2)
    table, _ = read_table(tmp_path / "s.xlsx", ["file", "replicate"])
    assert table.replicate.to_dict() == {4: "1", 5: ""}


@pytest.mark.parametrize(
    ("text", "message"),
    [("file,mouse\na,1\n", "lacks the column condition"), ("file,File,condition\n", "twice")],
)
def test_a_bad_header_is_named(save, text, message):
    with pytest.raises(ValueError, match=rf"tracks\.csv: .*{message}"):
        read_table(save(text), ["file", "condition"])


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"=a": ["=1+1", "+x", "@x", "-x", "-2", "µ", None], "b": -1.5})
    write_csv(table, tmp_path / "out.csv")
    first, second = zip(
        *csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").split()), strict=True
    )
    assert first == ("'=a", "'=1+1", "'+x", "'@x", "'-x", "-2", "µ", "")
    assert set(second[1:]) == {"-1.5"}
