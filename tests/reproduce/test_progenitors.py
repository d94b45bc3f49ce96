import math

import matplotlib.pyplot as plt
import numpy as np
import pytest

import cellmotility as cm
import progenitor_twins as twins
from cellmotility.models.standins import stand_in
from cellmotility.plots.tracks import from_origin
from cellmotility.reproduce.progenitors import load_study, when
from cellmotility.reproduce.run import Run
from cellmotility.statistics.crossovers import Crossover


@pytest.fixture
def run(tmp_path):
    return Run("progenitors/test", "quick", 0, "simulated", str(tmp_path))


def test_the_stand_in_has_the_papers_design_and_says_what_it_is():
    tracks = stand_in("t_cells/no_attraction")
    assert (tracks.frame_interval, tracks.durations.min(), tracks.durations.max()) == (3, 18, 525)
    assert tracks.simulated
    assert "SIMULATED" in tracks.name
    assert tracks.checksum == stand_in("t_cells/no_attraction").checksum
    assert tracks.checksum != stand_in("t_cells/positive_attraction").checksum


def test_three_minute_frames_give_the_papers_settings(run):
    study = load_study(run, None, None, None)
    assert (study.max_lag, study.lags) == (150, [3, 6, 15, 30, 60, 120])
    assert len(study.long) == np.sum(study.tracks.durations >= 180)


def test_settings_shrink_to_a_readers_short_tracks(run, tmp_path):
    tracks = twins.ragged(0, dims=2, count=30, longest=40)
    tracks.to_frame().drop(columns="t").to_csv(tmp_path / "own.csv", index=False)
    study = load_study(run, str(tmp_path / "own.csv"), "30 s", 1)
    assert study.lags[-1] < study.max_lag < study.long.durations.min()
    assert len(study.long) >= 15
    assert not run.simulated


def test_a_frame_interval_without_a_file_is_refused(run):
    with pytest.raises(ValueError, match="tracks_file"):
        load_study(run, None, "20 s", None)


@pytest.mark.parametrize(
    ("time", "text"),
    [
        ((30,), "At 10 frames, which is 30 min."),
        ((30, 21, 45), "At 10 frames, which is 30 (95%: 21 to 45) min."),
        ((30, 21, math.inf), "At 10 frames, which is 30 min (95%: 21 min or later)."),
        ((math.inf,), "Not within the lags of up to 150 min."),
        ((3,), "From the first lag on."),
    ],
)
def test_a_crossover_is_told_in_frames_and_minutes(run, time, text):
    lags = 3 * np.arange(1, 51)
    crossover = Crossover("local slope", cm.Estimate(*time), 1.1, lags, np.ones(50))
    assert when(crossover, load_study(run, None, None, None)) == text


def test_tracks_are_drawn_from_a_common_origin():
    tracks, (figure, ax) = twins.ragged(0), plt.subplots()
    lines = from_origin(tracks, ax).collections[0].get_segments()
    plt.close(figure)
    assert len(lines) == len(tracks)
    np.testing.assert_allclose(lines[3], (tracks[3].positions - tracks[3].positions[0])[:, :2])
