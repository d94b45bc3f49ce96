"""`compare` on studies as they really are, and its page in a real browser."""

from base64 import b64decode
from io import BytesIO

import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from cellmotility.cli import app
from cellmotility.reports.comparison import ComparisonReport
from cellmotility.reports.examples import example_samples
from claims.on_designs import MIXED, Design, Group

FOLDER = "2024_intravital_imaging_of_the_bone_marrow_exported_tracks_after_manual_correction"
DRUG = "薬剤"


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    """Four mice, filmed every 20 to 27 min. One lacks the drug, and one track has a jump."""
    folder = tmp_path_factory.mktemp("study")
    (folder / FOLDER).mkdir()
    groups = (
        Group("control", "abcd", intervals=MIXED),
        Group(DRUG, "abc", intervals=(25,), taxis=0.4),
    )
    lines = ["file,condition,replicate,Sex,direction"]
    for number, row in enumerate(Design("", "", groups, cells=15, paired=True).simulate(0)):
        table = row.tracks.to_frame().rename(columns={"x": "x_um", "y": "y_um", "t": "t_min"})
        table.loc[(number == 0) & (table.track == 3) & (table.frame > 9), "x_um"] += 900
        turned = row.replicate == "b"  # this mouse lay the other way round
        table.loc[:, ["x_um", "y_um"]] *= -1 if turned else 1
        table.to_csv(folder / FOLDER / f"{number}.csv", index=False)
        sex = "f" if row.replicate < "c" else "m"
        lines.append(f"{FOLDER}/{number}.csv,{row.condition},{row.replicate},{sex},{180 * turned}")
    (folder / "sheet.csv").write_text("\n".join(lines), encoding="utf-8")
    plain = [line.rpartition(",")[0] for line in lines]
    (folder / "no_cue.csv").write_text("\n".join(plain), encoding="utf-8")
    return folder / "sheet.csv"


@pytest.fixture(scope="module")
def out(sheet):
    words = ["--paired", "--measure=directedness", "--time-window=:9 h", "--min-points=5"]
    out = sheet.with_name("out")
    result = CliRunner().invoke(app, ["compare", str(sheet), "--out", str(out), *words])
    assert result.exit_code == 0, result.output
    return out


def test_the_summary_and_the_tables(out):
    summary = (out / "summary.txt").read_text(encoding="utf-8")
    assert summary.startswith("Do the conditions differ? Yes, in directedness.")
    assert f"“d” lacks “{DRUG}”" in summary and "given for 27 min" in summary
    assert f"“jumps” raises an alarm in {FOLDER}/0.csv. Leave them out with --drop-fl" in summary
    assert pd.read_csv(out / "comparison.csv").pairs.tolist() == [3]
    assert pd.read_csv(out / "replicates.csv").directedness[4:].min() > 0.7
    assert pd.read_csv(out / "tracks.csv")["flags"].dropna().to_dict() == {3: "jump"}
    removed = pd.read_csv(out / "filters.csv").set_index(["group", "filter"])
    assert removed.points[DRUG, "points after 540 min"] == 3 * 15 * 2


def test_the_option_that_an_alarm_names_deals_with_it(sheet):
    report = ComparisonReport(sheet, select={"drop_flagged": "jump"})
    report.quality()
    assert "“jumps”" not in report.summary and "98% of the tracks (“control”)" in report.summary


def test_direction_is_tested_only_with_a_cue(sheet):
    report = ComparisonReport(sheet.with_name("no_cue.csv"))
    assert "directedness" not in set(report.comparison.measure)
    assert "directedness" in report.replicates and "directedness" in report.cells
    assert "--direction" in report.left_out["directedness"]
    assert (
        "erases real taxis" in ComparisonReport(sheet, remove_drift=True).left_out["directedness"]
    )


def test_any_column_is_a_factor_or_a_filter(sheet):
    report = ComparisonReport(sheet, factor="sex", measures=["mean_speed"])
    assert report.comparison.query("effect == 'interaction'").within.tolist() == ["m"]
    assert set(report.replicates.Sex) == {"f", "m"}
    females = ComparisonReport(sheet, select={"where": {"sex": "f"}})
    assert set(females.replicates.replicate) == {"a", "b"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "z"}, "No condition is called 'z'"),
        ({"factor": "day"}, "There are: Sex"),
        ({"select": {"min_point": 3}}, "Did you mean: min_points"),
        ({"select": {"min_points": 99}}, "leave “control” no track"),
        ({"towards": "left"}, "Cannot read the cue"),
        ({"remove_drift": True, "references": ["3"]}, "FILE:ID"),
        ({"remove_drift": True, "references": ["immobile"]}, "fewer than 3 immobile"),
    ],
)
def test_a_mistake_is_explained(sheet, options, message):
    with pytest.raises(ValueError, match=message):
        ComparisonReport(sheet, **options)


def test_the_page_on_a_desk_a_phone_and_paper(out, browser):
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    page.goto((out / "report.html").as_uri())
    assert page.locator("img").first.bounding_box()["y"] < 400
    assert f"condition 2 is “{DRUG}”" in page.locator(".caption").first.inner_text()
    assert page.locator("nav a").all_inner_texts() == page.locator("h2").all_inner_texts()
    page.get_by_role("link", name="Where do they go?").click()
    assert page.locator("h2:target").inner_text() == "Where do they go?"

    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for picture in page.locator("img").all():
        source = picture.evaluate("picture => picture.currentSrc").partition(",")[2]
        shrinking = picture.bounding_box()["width"] / Image.open(BytesIO(b64decode(source))).width
        assert shrinking * 8 * 130 / 72 > 8.5  # the size in px of text of 8 points

    printed_width = 680  # 180 mm
    page.emulate_media(media="print")
    page.set_viewport_size({"width": printed_width, "height": 1000})
    boxes = [each.bounding_box() for each in page.locator("table, img").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= printed_width + 1


def test_the_example_is_the_sheet_in_the_manual(request, monkeypatch):
    monkeypatch.setattr("cellmotility.reports.examples.is_at_hand", lambda name: False)
    sheet = pd.read_csv(request.config.rootpath / "examples/hl60_study.csv")
    sheet["file"] = sheet.file.str.removeprefix("../data/hl60_study/")
    rows = pd.DataFrame(sample.cells for sample in example_samples())
    pd.testing.assert_frame_equal(rows, sheet[list(rows)])
