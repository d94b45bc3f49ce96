"""Pooled movies give the true tracks or a refusal, and harmless columns change nothing."""

import numpy as np
import pandas as pd
import pytest

import cellmotility as cm
from cellmotility.readers.errors import ReadError


def movie(rng, cells, frames, field, stagger=True, gaps=0.0, first_id=0):
    """Persistent walks with speeds of their own, which start anywhere in the field."""
    parts = []
    for cell in range(cells):
        start = rng.integers(frames - 3) if stagger else 0
        end = rng.integers(start + 3, frames + 1) if stagger else frames
        steps = rng.normal(size=(end - start, 2)) + rng.normal(size=2) * rng.choice([0, 1])
        x, y = (rng.uniform(0, field, 2) + rng.lognormal(0, 0.4) * steps.cumsum(axis=0)).T.round(3)
        part = pd.DataFrame({"track": first_id + cell, "frame": range(start, end), "x": x, "y": y})
        seen = rng.random(len(part)) >= gaps
        seen[:2] = True
        parts.append(part[seen])
    return pd.concat(parts, ignore_index=True)


def random_name(rng):
    return "".join(rng.choice(list("bcdfghjklm"), 7))


def pooled(seed, field=500):
    """Random movies in one table, and the name of their column."""
    rng = np.random.default_rng(seed)
    name = random_name(rng)
    frames = rng.integers(6, 40)
    counter_runs_on = rng.random() < 0.5
    style = {"stagger": rng.random() < 0.8, "gaps": rng.choice([0, 0, 0.15])}
    values = rng.choice(["movie {}", "{}", "0.{}5"])
    parts = []
    for number in range(rng.integers(2, 6)):
        part = movie(rng, rng.integers(1, 12), frames, field, **style)
        part["frame"] += number * frames * counter_runs_on
        parts.append(part.assign(**{name: values.format(number)}))
    table = pd.concat(parts, ignore_index=True)
    if rng.random() < 0.5:
        table = with_harmless_columns(rng, table, table.groupby([name, "track"]).ngroup())
    return table.sample(frac=1, random_state=seed) if rng.random() < 0.3 else table, name


def with_harmless_columns(rng, table, cell):
    count = len(table)
    switch = rng.integers(table.frame.min(), table.frame.max() + 1, cell.max() + 1)
    step = np.hypot(table.x.groupby(cell).diff(), table.y.groupby(cell).diff())
    kinds = [
        np.where(table.frame < switch[0], "pre", "post"),
        np.where(table.frame < switch[cell], "G1", "S"),
        rng.choice(["a", "b"], cell.max() + 1)[cell],
        rng.normal(size=cell.max() + 1)[cell],
        rng.integers(2, size=count),
        rng.integers(20, size=count),
        rng.normal(size=count),
        rng.random(count) < 0.03,
        np.where(rng.random(count) < 0.05, "check", ""),
        [f"image_{frame}.tif" for frame in table.frame],
        table.frame // 5,
        np.where(step > step.median(), "run", "pause"),
        np.where(table.x > table.x.median(), "right", "left"),
        "the same",
    ]
    chosen = rng.choice(len(kinds), rng.integers(1, 5), replace=False)
    return table.assign(**{random_name(rng): kinds[kind] for kind in chosen})


def paths(table, by):
    rows = table.sort_values("frame").groupby(by)
    return sorted(tuple(zip(each.frame, each.x, each.y, strict=True)) for _, each in rows)


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        table.to_csv(tmp_path / "table.csv", index=False)
        return cm.read_tracks(tmp_path / "table.csv", 1, 1, **options)

    return read


@pytest.mark.parametrize("shifted_to_origin", [False, True])
def test_pooled_movies_give_the_true_tracks_or_a_refusal_that_names_the_column(
    read, shifted_to_origin
):
    refusals = 0
    for seed in range(60):
        table, name = pooled(seed)
        if shifted_to_origin:
            cells = table.sort_values("frame").groupby([name, "track"])
            table[["x", "y"]] = (table[["x", "y"]] - cells[["x", "y"]].transform("first")).round(3)
        try:
            tracks = read(table)
        except ReadError as error:
            assert name in str(error), seed
            refusals += 1
            tracks = read(table, columns={"movie": name})
        assert paths(tracks.to_frame(), "track") == paths(table, [name, "track"]), seed
    assert refusals < 15 or shifted_to_origin


def test_columns_that_separate_nothing_never_change_the_tracks(read):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        table = movie(
            rng, rng.integers(1, 15), rng.integers(6, 40), 500, gaps=rng.choice([0, 0.15])
        )
        tracks = read(with_harmless_columns(rng, table, table.track))
        assert tracks.checksum == cm.Tracks.from_frame(table, 1).checksum, seed
        assert tracks.ids.tolist() == sorted(set(table.track))


def movies(column, values, cells=6, runs_on=False, new_ids=False):
    rng = np.random.default_rng(0)
    parts = []
    for number, value in enumerate(values):
        part = movie(rng, cells, 10, 500, stagger=False, first_id=number * cells * new_ids)
        parts.append(part.assign(frame=part.frame + 10 * number * runs_on, **{column: value}))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("runs_on", [False, True])
@pytest.mark.parametrize("new_ids", [False, True])
@pytest.mark.parametrize("column", ["well", "Schale"])
def test_each_track_knows_its_movie(read, column, new_ids, runs_on):
    tracks = read(movies(column, "AB", runs_on=runs_on, new_ids=new_ids))
    assert tracks.movies.tolist() == tracks.labels[column].tolist() == ["A"] * 6 + ["B"] * 6
    assert tracks.point_counts.tolist() == [10] * 12


@pytest.mark.parametrize("runs_on", [False, True])
def test_two_columns_may_name_the_movies_together(read, runs_on):
    table = movies("both", ["wt 1", "wt 2", "ko 1", "ko 2"], runs_on=runs_on)
    table[["Linie", "Tag"]] = table.pop("both").str.split(expand=True)
    tracks = read(table.assign(length=table.groupby(["Linie", "Tag", "track"]).x.transform("std")))
    assert (len(tracks), set(tracks.movies)) == (24, {"wt:1", "wt:2", "ko:1", "ko:2"})


def test_cell_types_filmed_together_are_one_movie_unless_the_user_says_otherwise(read):
    table = movies("genotype", ["wt"], cells=20)
    table.loc[table.track % 2 == 0, "genotype"] = "ko"
    assert set(read(table).movies) == {"table.csv"}
    assert set(read(table, columns={"movie": "genotype"}).movies) == {"wt", "ko"}


@pytest.mark.parametrize("pause", [0, 6])
@pytest.mark.parametrize("column", ["treatment", "condition"])
def test_a_treatment_that_starts_during_the_movie_cuts_no_track(read, column, pause):
    table = movie(np.random.default_rng(1), 10, 30, 500, stagger=False)
    table = table[~table.frame.between(15, 14 + pause)]
    tracks = read(table.assign(**{column: np.where(table.frame < 15, "pre", "post")}))
    assert tracks.checksum == cm.Tracks.from_frame(table, 1).checksum
    assert column not in tracks.labels
    assert f"{column} changes within tracks" in repr(tracks)


def test_a_knock_to_the_dish_is_refused_and_both_answers_work(read):
    table = movie(np.random.default_rng(1), 10, 30, 500, stagger=False)
    after = table.frame >= 15
    table = table.assign(x=table.x + 80 * after, drug=after)
    with pytest.raises(ReadError, match=r'"movie": "drug".*"movie": None') as refusal:
        read(table)
    assert refusal.value.arguments == ("columns",)
    assert len(read(table, columns={"movie": "drug"})) == 20
    assert len(read(table, columns={"movie": None})) == 10


def test_a_column_that_names_two_movies_alike_is_refused(read):
    with pytest.raises(ReadError, match="'Linie'"):
        read(movies("Linie", "ABA", runs_on=True))


@pytest.mark.parametrize("runs_on", [False, True])
def test_a_movie_that_is_typed_once_is_refused(read, runs_on):
    table = movies("Schale", "AB", runs_on=runs_on)
    with pytest.raises(ReadError, match="'Schale', but some rows have none"):
        read(table.assign(Schale=table.Schale.mask(table.Schale.duplicated())))


def test_repeated_ids_with_no_column_are_refused(read):
    with pytest.raises(ReadError, match="add a column that names the movie"):
        read(movies("gone", "AB").drop(columns="gone"))


def test_pooled_movies_with_jittering_clocks(tmp_path):
    table = movies("Schale", "AB")
    jitter = np.random.default_rng(0).uniform(-1, 1, (2, 10))[
        (table.Schale == "B") * 1, table.frame
    ]
    table = table.assign(frame=60 + 30 * table.frame + jitter).rename(columns={"frame": "t [s]"})
    table.to_csv(tmp_path / "a.csv", index=False)
    tracks = cm.read_tracks(tmp_path / "a.csv", pixel_size=1)
    assert (tracks.point_counts.tolist(), tracks.frame_interval) == ([10] * 12, 0.5)


def test_mtrackj_clusters_tell_ids_apart_within_one_movie(read):
    table = movies("CID", [1, 2]).rename(columns={"track": "TID", "frame": "PID"})
    tracks = read(table)
    assert (len(tracks), tracks.ids[0], set(tracks.movies)) == (12, "1:0", {"table.csv"})


def test_movies_survive_pooling_selection_and_saving(tmp_path):
    movies("Schale", "AB").to_csv(tmp_path / "day1.csv", index=False)
    movies("Schale", "A").eval("x = x + 50").to_csv(tmp_path / "day2.csv", index=False)
    tracks = cm.read_tracks(tmp_path, 1, 1)[::3]
    expected = ["day1.csv:A"] * 2 + ["day1.csv:B"] * 2 + ["day2.csv"] * 2
    assert tracks.select(min_duration=1).movies.tolist() == expected
    tracks.to_csv(tmp_path / "saved")
    back = cm.read_tracks(tmp_path / "saved")
    assert (back.movies.tolist(), back.labels.keys()) == (expected, tracks.labels.keys())
