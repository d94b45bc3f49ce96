"""Tracks written in each format, and saved in each way, read back the same."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import cellmotility as cm

PIXEL, SECONDS = 0.5, 20
BOTH = {"frame_interval": "20 s", "pixel_size": PIXEL}
TIME = {"frame_interval": "20 s"}

# Each column as `name=expression`, the rows under the header, and the arguments that it needs.
LAYOUTS = {
    "plain": ("track=track,frame=frame,x=x,y=y,z=z", [], TIME | {"pixel_size": 1}),
    "Imaris": (
        "Position X=x,Position Y=y,Position Z=z,Unit='µm',Category='Spot',Collection='Position',"
        "Time=frame,TrackID=track,ID=row",
        [],
        TIME,
    ),
    "Imaris, old": (
        "Position X=x*1000,Position Y=y*1000,Position Z=z*1000,Unit='nm',Time=frame,Parent=track",
        [],
        TIME,
    ),
    "Imaris, Birth": (
        "Position X=x,Position Y=y,Position Z=z,Unit='um',Collection='Position',Birth [s]=t,"
        "Death [s]=t+20,TrackID=track,ID=row",
        [],
        {},
    ),
    "Imaris, Time Index": (
        "Position X [µm]=x,Position Y [µm]=y,Position Z [µm]=z,Time [s]=t,Time Index=frame,"
        "TrackID=track",
        [],
        {},
    ),
    "TrackMate 6": (
        "ID=row,TRACK_ID=track,POSITION_X=px,POSITION_Y=py,POSITION_Z=pz,POSITION_T=t,FRAME=frame",
        [],
        BOTH,
    ),
    "TrackMate 7": (
        "ID=row,TRACK_ID=track,POSITION_X=x,POSITION_Y=y,POSITION_Z=z,POSITION_T=t,FRAME=frame",
        [["Spot ID", "Track ID", *"XYZT", "Frame"]] * 2
        + [["", "", *["(micron)"] * 3, "(sec)", ""]],
        {},
    ),
    "MTrackJ": ("Nr=row,TID=track,PID=row*3,x [µm]=x,y [µm]=y,z [µm]=z,t [min]=t/60", [], {}),
    "Manual Tracking": ("Track n°=track,Slice n°=frame,X=px,Y=py,Distance=-1", [], BOTH),
    "trackpy": ("=row,y=py,x=px,mass=9,frame=frame,particle=track", [], BOTH),
    "btrack": ("ID=track,t=frame,x=px,y=py,z=pz,parent=track,root=track", [], BOTH),
    "motile": ("t=frame,y=py,x=px,id=row,parent_id=-1,track_id=track", [], BOTH),
    "napari": ("track_id=track,t=frame,z=pz,y=py,x=px", [], BOTH),
    "napari, axes": ("index=row,axis-0=frame,axis-1=py,axis-2=px,track_id=track", [], BOTH),
    "generic": ("Cell=track,time_h=t/3600,X (mm)=x/1000,Y (mm)=y/1000", [], {}),
}


def walks(seed):
    random = np.random.default_rng(seed)
    rows = [
        (track, frame, *random.uniform(-200, 900, 3).round(3))
        for track in random.choice(500, 3, replace=False)
        for frame in np.delete(np.arange(9), random.integers(1, 8)) + random.integers(5)
    ]
    return pd.DataFrame(rows, columns=["track", "frame", *"xyz"])


def export(table, layout):
    """The header rows, and the rows of points."""
    columns, more, _ = LAYOUTS[layout]
    names, formulas = zip(*(column.split("=") for column in columns.split(",")), strict=True)
    known = dict(table.items()) | {"t": table.frame * SECONDS, "row": table.index + 1}
    known |= {f"p{axis}": table[axis] / PIXEL for axis in "xyz"}
    body = pd.DataFrame({place: eval(formula, known) for place, formula in enumerate(formulas)})
    return [list(names), *more], body.astype(object).to_numpy().tolist()


def check(tracks, table, layout):
    flat = "z" not in LAYOUTS[layout][0].replace("size", "")
    points = cm.Tracks.from_frame(table.drop(columns="z") if flat else table, "20 s").to_frame()
    assert tracks.dims == (2 if flat else 3)
    pd.testing.assert_frame_equal(tracks.to_frame()[list(points)], points, rtol=1e-9)
    assert layout.split(",")[0].rstrip(" 67") in tracks.format


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12, phases=[Phase.generate])
@given(
    seed=st.integers(0, 99),
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    case=st.sampled_from([str, str.upper, str.lower, " {} ".format]),
    habits=st.sets(
        st.sampled_from(["title", "gaps", "trailing", "shuffle", "floats", "commas", "notes"])
    ),
)
def test_text_as_people_save_it(
    tmp_path_factory, layout, seed, separator, ending, encoding, case, habits
):
    table = walks(seed)
    head, body = export(table, layout)
    head[0] = [case(name).replace("Μ", "µ") for name in head[0]]
    if "shuffle" in habits:
        np.random.default_rng(seed).shuffle(body)
    if "floats" in habits:
        body = [[cell if isinstance(cell, str) else float(cell) for cell in row] for row in body]
    if "commas" in habits:
        body = [[str(cell).replace(".", ",") for cell in row] for row in body]
    if "notes" in habits:
        head[0] += ["", "x (shifted)", "Position X old", "my notes"]
        body[2] += ["", 1.5, 7, 'dies, "I think"\nor leaves']
        body = [row + [""] * (len(head[0]) - len(row)) for row in body] + [["checked twice"]]
    if "gaps" in habits:
        body[5:5] = [[], [""] * len(head[0])]
    rows = [[], ["Mouse 3, day 2"], [" ===== "]] * ("title" in habits) + head + body
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n")
    writer.writerows(row + [""] * ("trailing" in habits) for row in rows)
    file = tmp_path_factory.getbasetemp() / "saved.csv"
    file.write_bytes(text.getvalue().replace("\r\n", ending).encode(encoding))
    check(cm.read_tracks(file, **LAYOUTS[layout][2]), table, layout)


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, rows in sheets.items():
            pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
                writer, sheet_name=name, header=False, index=False
            )
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workbooks(tmp_path, layout):
    head, body = export(walks(0), layout)
    sheets = {"Notes": [["day", "mouse"], [1, 2]], "Data": [["Title"], [], *head, *body]}
    file = workbook(tmp_path / "book.xlsx", **sheets)
    check(cm.read_tracks(file, **LAYOUTS[layout][2]), walks(0), layout)


def test_the_trackers_own_sheet_wins_and_others_must_be_chosen(tmp_path):
    first, second = ([*head, *body] for head, body in (export(walks(n), "Imaris") for n in (1, 2)))
    file = workbook(tmp_path / "a.xlsx", Copy=first, Position=second)
    check(cm.read_tracks(file, "20 s"), walks(2), "Imaris")
    check(cm.read_tracks(file, "20 s", sheet="copy"), walks(1), "Imaris")
    with pytest.raises(ValueError, match=r"No sheet is called 'Speed'.*Copy"):
        cm.read_tracks(file, 1, sheet="Speed")
    with pytest.raises(ValueError, match=r"One, Two.*sheet="):
        cm.read_tracks(workbook(tmp_path / "b.xlsx", One=first, Two=second), 1)
    file.write_bytes(file.read_bytes()[:2000])
    with pytest.raises(ValueError, match="truncated"):
        cm.read_tracks(file, 1)


def test_btrack_separates_by_spaces_and_names_parents(save):
    rows = ["ID t x y z parent root", "1 0 0 0 0 1 1", "1 2 1 0 0 1 1", "2 4 2 0 0 1 1"]
    tracks = cm.read_tracks(save("\n".join(rows)), 1, 1)
    assert tracks.frames.tolist() == [0, 2, 4]
    assert tracks.labels["parent"].tolist() == ["", "1"]


def test_motile_names_parents_by_their_last_point(save):
    text = "t,y,x,id,parent_id,track_id\n0,0,0,10,,5\n1,0,1,11,10,5\n2,0,2,12,11,6\n2,1,2,13,11,7\n"
    assert cm.read_tracks(save(text), 1, 1).labels["parent"].tolist() == ["", "5", "5"]


EXPORTS = Path(os.environ.get("CELLMOTILITY_DATA", "absent")).parent / "exports"
NO_HEADER = {"frame": 1, "track": 2, "x": 4, "y": 5, "z": 6}
REFUSED = {"untracked": "In Imaris, track", "cellprofiler": "CellProfiler.*Location"}


@pytest.mark.skipif(not (EXPORTS / "ANSWERS.tsv").exists(), reason="the real exports are absent")
def test_real_exports():
    for answer in pd.read_csv(EXPORTS / "ANSWERS.tsv", sep="\t").itertuples():
        if refusal := next((text for word, text in REFUSED.items() if word in answer.file), None):
            with pytest.raises(ValueError, match=refusal):
                cm.read_tracks(EXPORTS / answer.file, 1, 1)
            continue
        columns = NO_HEADER if answer.file.startswith("celltrackr") else None
        tracks = cm.read_tracks(EXPORTS / answer.file, 1, 1, columns=columns)
        steps = np.linalg.norm(tracks.displacements()[0], axis=1)
        count = len(set(tracks.labels.get("lineage", tracks.ids)))
        found = (count, len(tracks.frames), tracks.dims, len(steps))
        assert found == (answer.n_tracks, answer.n_points, answer.dims, answer.n_steps), answer.file
        assert steps.mean() == pytest.approx(answer.mean_step, abs=1e-6), answer.file


@pytest.mark.parametrize("flags", [("0", "1"), ("False", "True"), ("0.0", "1.0")])
def test_btracks_dummy_points_are_gaps(save, flags):
    rows = [f"1,{t},{t},0,1,1,{flags[t == 2]}" for t in range(5)]
    tracks = cm.read_tracks(save("\n".join(["ID,t,x,y,parent,root,dummy", *rows])), 1, 1)
    assert tracks.frames.tolist() == [0, 1, 3, 4]


def test_icys_groups_and_virtual_points_in_a_workbook(tmp_path):
    block = [["track #", 0], ["", "", "t", "x", "y", "z", "virtual"]]
    block += [["", "", t, t, 1, 0, int(t == 2)] for t in range(4)]
    tracks = cm.read_tracks(workbook(tmp_path / "a.xlsx", Tracks=[*block, [], *block]), 1, 1)
    assert (tracks.ids.tolist(), tracks.frames.tolist()) == (["0", "2:0"], [0, 1, 3] * 2)


def test_imaris_gives_the_interval_in_its_statistic_time(save, tmp_path):
    head, body = export(walks(0), "Imaris")
    times = [["Time", "Unit", "Category", "Time", "TrackID"]]
    times += [[round(row[6] / 180, 6), "h", "Spot", row[6], row[7]] for row in body]
    for name, rows in {"Position": head + body, "Time": times}.items():
        lines = [",".join(map(str, row)) for row in [[], [name], [" ==== "], *rows]]
        save("\n".join(lines), f"movie/cells_{name}.csv")
    book = workbook(tmp_path / "a.xlsx", Position=head + body, Time=times)
    for path in (tmp_path / "movie", sorted((tmp_path / "movie").iterdir()), book):
        tracks = cm.read_tracks(path)
        assert (len(tracks), tracks.interval_from) == (3, "file")
        assert tracks.frame_interval == pytest.approx(1 / 3, rel=1e-4)
