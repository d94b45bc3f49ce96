from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellmotility as cm
from cellmotility.measures.drift import drift_table, unsteady_drift


def cells(seed=0, count=60, frames=40, dims=3, spread=0.0, q=0.6, lost=0.0):
    """Persistent walks scattered over a field, whose speeds differ by a log-normal `spread`."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(count, frames, dims)) * rng.lognormal(0, spread, (count, 1, 1))
    for t in range(1, frames):
        steps[:, t] += q * steps[:, t - 1]
    paths = steps.cumsum(axis=1) + rng.uniform(0, 300, (count, 1, dims))
    return cm.Tracks.from_array(paths, 1).to_frame().sample(frac=1 - lost, random_state=seed)


def tracks(table):
    return cm.Tracks.from_frame(table, 2)


def check(table):
    return cm.check_quality(tracks(table))


@pytest.mark.parametrize(
    "design",
    [{}, {"dims": 2, "q": 0}, {"spread": 0.5, "lost": 0.05}, {"count": 6}, {"frames": 12}],
    ids=str,
)
def test_clean_tracks_raise_no_alarm(design):
    assert [alarm for seed in range(10) for alarm in check(cells(seed, **design)).alarms] == []


def test_a_swapped_link_is_found():
    table = cells()
    late = table.frame > 20
    table.loc[late, "track"] = table.track[late].replace({3: 7, 7: 3})
    quality = check(table)
    assert quality.alarms == ["jumps"]
    assert "track 3 after frame 20; track 7 after frame 20." in quality.describe()["jumps"]
    assert list(np.flatnonzero(quality.flags == "jump")) == [3, 7]


def test_a_leap_and_back_is_a_jump_but_a_long_gap_or_a_fast_cell_is_not():
    table = cells(count=200)
    table.loc[(table.track == 1) & (table.frame == 9), "x"] += 20
    table.loc[table.track.isin([2, 4]), "x"] += table.frame * table.track.map({2: 3, 4: 20})
    table = table[(table.track != 2) | ~table.frame.between(10, 25)]
    assert list(np.flatnonzero(check(table).flags == "jump")) == [1]


@pytest.mark.parametrize("broken", [False, True])
def test_a_missing_frame_is_found_whether_or_not_tracks_bridge_it(broken):
    table = cells().query("frame != 17")
    quality = check(table.assign(track=table.track + 100 * broken * (table.frame > 17)))
    assert quality.alarms == ["missing frames"]
    assert quality.describe()["missing frames"].endswith(": frame 17.")


def test_duplicates_and_immobile_objects_are_found():
    table, rng = cells(), np.random.default_rng(1)
    twin = table.query("track == 5 and frame > 20").assign(track=60, x=lambda t: t.x + 0.3)
    speck = table.query("track == 0").assign(track=61)
    speck[["x", "y", "z"]] = rng.normal(50, 0.2, (40, 3))
    quality = check(pd.concat([table, twin, speck]))
    flagged = {i: flag for i, flag in enumerate(quality.flags) if flag}
    assert flagged == {5: "duplicate", 60: "duplicate", 61: "immobile"}
    assert quality.alarms == ["duplicate tracks", "immobile objects"]


def test_following_another_cells_path_later_is_no_duplicate():
    table = cells()
    follower = table.query("track == 5").assign(track=60, frame=lambda t: t.frame + 3)
    assert check(pd.concat([table, follower])).alarms == []


def test_confinement_short_tracks_and_gaps_are_found():
    table = cells()
    assert check(table.assign(z=abs(table.z % 12 - 6))).alarms == ["confinement in z"]
    assert check(cells(frames=4)).alarms == ["short tracks"]
    assert check(cells(lost=0.2)).alarms == ["gaps"]


def test_steady_drift_is_found_and_measured():
    table = cells(count=200)
    quality = check(table.assign(y=table.y + table.frame))
    assert quality.alarms == ["drift"] and not quality.unsteady
    assert "a steady 0.5" in quality.describe()["drift"].replace("0.49", "0.5")


def test_a_shaking_stage_is_found_and_measured():
    table, shake = cells(q=0, count=200, dims=2), np.arange(40) % 2
    shaken = table.assign(x=table.x + shake[table.frame])
    assert check(shaken).alarms == ["drift"]
    assert unsteady_drift(tracks(shaken))[0] == pytest.approx(1 / 3, abs=0.03)


def test_files_are_checked_apart():
    table = cells()
    both = tracks(pd.concat([table, table.query("frame != 5").assign(track=table.track + 60)]))
    quality = cm.check_quality(replace(both, movies=np.repeat(["a", "b"], 60).astype(object)))
    assert quality.alarms == ["missing frames"] and "frame 5 in b" in repr(quality)


def test_references_remove_drift_and_keep_taxis():
    table, drift = cells(lost=0.05), np.random.default_rng(2).normal(1, 2, 40).cumsum()
    table["x"] += table.frame
    beads = pd.DataFrame({"track": 99, "frame": range(40), "x": 5.0, "y": 5.0, "z": 5.0})
    filmed = pd.concat([table, beads])
    filmed = tracks(filmed.assign(x=filmed.x + drift[filmed.frame] - drift[0]))
    np.testing.assert_allclose(cm.remove_drift(filmed, ["99"]).positions, tracks(table).positions)


def test_with_no_references_the_mean_motion_is_removed():
    table = cells()
    mean = table.groupby("frame").x.mean().to_numpy()
    np.testing.assert_allclose(drift_table(tracks(table)).x, mean - mean[0], atol=1e-9)
    np.testing.assert_allclose(drift_table(cm.remove_drift(tracks(table))).x, 0, atol=1e-9)


def test_a_references_gap_is_shared_between_its_frames():
    points = {"track": [*"bbccc"], "frame": [0, 3, 0, 1, 3], "x": [0, 6, 0, 0, 0], "y": 0}
    corrected = cm.remove_drift(tracks(pd.DataFrame(points)), ["b"])
    assert list(corrected.positions[:, 0]) == [0, -2, -6]


def test_references_that_cannot_serve_are_refused():
    filmed = tracks(cells().query("track > 0 or frame <= 30"))
    with pytest.raises(ValueError, match="from frame 30"):
        cm.remove_drift(filmed, [0])
    with pytest.raises(ValueError, match="No track has the ID 'bead'"):
        cm.remove_drift(filmed, ["bead"])


def test_each_file_has_its_own_drift():
    table = cells(count=4)
    both = tracks(table.assign(x=table.frame * np.where(table.track < 2, 1, -3)))
    both = replace(both, movies=np.array([*"aabb"], object))
    np.testing.assert_allclose(cm.remove_drift(both, [0, 2]).positions[:, 0], 0, atol=1e-9)


def test_a_frame_that_few_gappy_tracks_all_lack_is_chance():
    table = cells(count=4).query("frame != 17 and (frame > 15 or (frame + track) % 3 > 0)")
    assert check(table).alarms == ["gaps"]


def test_a_certain_but_slight_drift_is_no_alarm():
    table = cells(count=4000, frames=11, q=0, dims=2)
    quality = check(table.assign(x=table.x + 0.04 * table.frame))
    assert "drift" not in quality.alarms and "Too slight" in quality.describe()["drift"]


def test_two_movies_in_one_table_each_lose_their_own_drift():
    walks = cm.gaussian_walk(np.arange(1, 41), 200, dims=2)
    first = np.arange(200) < 100
    drift = np.outer(walks.frames * np.where(first, 2, -2)[walks.track_index], [1, 0])
    movies = np.where(first, "a", "b").astype(object)
    filmed = replace(walks, positions=walks.positions + drift, movies=movies)
    alpha = cm.tamsd(cm.remove_drift(filmed)).fit().alpha
    assert abs(alpha.value - 1) < alpha.high - alpha.low


def test_one_reference_given_as_text_is_one_id():
    steady = cm.remove_drift(tracks(cells(count=15)), "12")
    assert list(steady.ids) == [*range(12), 13, 14]


@pytest.mark.parametrize("frames", [10, 40])
def test_a_movie_of_nothing_but_immobile_objects_is_found(frames):
    rng = np.random.default_rng(0)
    specks = rng.uniform(0, 300, (30, 1, 3)) + rng.normal(0, [0.2, 0.2, 2], (30, frames, 3))
    assert cm.check_quality(cm.Tracks.from_array(specks, 1)).alarms == ["immobile objects"]


def test_jitter_in_z_hides_no_immobile_object():
    table = cells()
    speck = table.query("track == 0").assign(track=60)
    speck[["x", "y", "z"]] = np.random.default_rng(1).normal(50, [0.2, 0.2, 2], (40, 3))
    assert list(np.flatnonzero(check(pd.concat([table, speck])).flags == "immobile")) == [60]


def test_points_that_pile_up_on_the_last_plane_are_found():
    table = cells(count=100)
    assert "border" in check(table.assign(z=table.z.clip(40, 260))).alarms
