import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellmotility import Tracks
from cellmotility.statistics.density import kernel_density
from cellmotility.statistics.steps import (
    direction_autocorrelation,
    refuse_rounded,
    step_length_densities,
    step_table,
)


def test_autocorrelation_equals_a_loop_that_respects_gaps():
    whole = Tracks.from_array(np.random.default_rng(0).normal(size=(1, 30, 2)).cumsum(axis=1), 2)
    tracks = Tracks.from_frame(whole.to_frame().drop([7, 19]), 2)
    steps = tracks.to_frame().set_index("frame")[["x", "y"]].reindex(range(30)).diff()
    sines = steps.y / np.hypot(steps.x, steps.y)
    sines -= sines.mean()
    expected = [(sines * sines.shift(lag)).sum() / (sines**2).sum() for lag in range(5)]
    result = direction_autocorrelation(tracks, max_lag=8)
    np.testing.assert_allclose(result[["lag", "autocorrelation"]].T, [[0, 2, 4, 6, 8], expected])


def test_a_gap_is_not_a_step():
    table = pd.DataFrame(
        {"track": 0, "frame": [0, 1, 2, 9, 10], "x": [0, 1, 2.1, 50, 50.9], "y": 0}
    )
    assert step_length_densities(Tracks.from_frame(table, 1)).value.max() < 2


def test_density_keeps_its_mass_at_a_boundary():
    for law in (stats.halfnorm(), stats.norm()):
        table = kernel_density(law.ppf(np.linspace(0.0005, 0.9995, 1000)))
        np.testing.assert_allclose(table.density, law.pdf(table.value), atol=0.015)


def test_each_step_has_its_track_and_the_time_at_which_it_ends():
    points = {
        "track": list("aaabb"),
        "frame": [0, 1, 3, 4, 5],
        "x": [0, 3, 9, 0, 0],
        "y": [0, 4, 9, 0, 2],
    }
    tracks = Tracks.from_frame(pd.DataFrame(points), 2)
    assert step_table(tracks)[["track", "t", "length"]].to_numpy().tolist() == [
        ["a", 2, 5],
        ["b", 10, 2],
    ]
    refuse_rounded(tracks[0], "x")
    with pytest.raises(ValueError, match="1 of 2 steps are exactly 0"):
        refuse_rounded(tracks, "x")
