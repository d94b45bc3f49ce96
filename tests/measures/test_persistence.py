import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls

import cellmotility as cm
from cellmotility.measures.walk_fit import fit_walk
from cellmotility.models.processes import gaussian_walk

LAGS = np.arange(1, 81)


def furth(speed, time):
    return 2 * speed**2 * time * (LAGS + time * np.expm1(-LAGS / time))


def observed(msd, dims, noise, count=400):
    """Every 30 s, with errors, a drift, and a tenth of the points lost."""
    rng = np.random.default_rng(1)
    table = gaussian_walk(msd, count, dims).to_frame()
    table[list("xyz"[:dims])] += rng.normal(0, noise, (len(table), dims))
    table["x"] += 2 * table.frame
    return cm.Tracks.from_frame(table.sample(frac=0.9, random_state=0), "30 s")


@pytest.mark.parametrize("dims", [2, 3])
def test_a_known_walk_is_recovered(dims):
    walk = cm.persistent_walk(observed(furth(3, 4), dims, 1.0, 1500), bootstraps=200)
    truths = {"persistence_time": 2, "speed": 6, "noise": 1, "diffusivity": 72 / dims}
    for name, truth in truths.items():
        found = getattr(walk, name)
        assert abs(found.value - truth) < found.high - found.low < 0.3 * truth  # 4 standard errors
    step = furth(3, 4)[0] + 2 * dims
    assert walk.noise_share == pytest.approx(2 * dims / step, rel=0.05)
    assert walk.misfit.verdict == "no" and walk.noisy and walk.persistent and walk.resolved


def test_the_autocorrelation_matches_a_slow_twin():
    tracks = observed(furth(3, 4), 3, 1.0, 8)
    points = tracks.to_frame().set_index(["track", "frame"])[["x", "y", "z"]]
    at = dict(zip(points.index, points.to_numpy(), strict=True))
    v = {(i, t): (at[i, t + 1] - r) / 0.5 for (i, t), r in at.items() if (i, t + 1) in at}
    mean = np.mean(list(v.values()), axis=0)
    own = pd.DataFrame(
        (i, k, (u - mean) @ (v[i, t + k] - mean))
        for (i, t), u in v.items()
        for k in range(7)
        if (i, t + k) in v
    )
    totals = [sum(u - mean for (i, _), u in v.items() if i == track) for track in range(8)]
    variance_of_mean = np.sum(np.square(totals)) / len(v) ** 2 * 8 / 7
    twin = own.groupby([0, 1])[2].mean().groupby(1).mean() + variance_of_mean
    table = cm.persistent_walk(tracks, 3, bootstraps=0).to_frame()
    np.testing.assert_allclose(table.autocorrelation, twin)
    np.testing.assert_allclose(table.lag, np.arange(7) / 2)


def test_brownian_motion_has_a_diffusivity_but_no_persistence_time():
    walk = cm.persistent_walk(gaussian_walk(4 * LAGS, 1000, 2), bootstraps=100)
    assert not walk.resolved and "not resolved" in repr(walk)
    assert abs(walk.diffusivity.value - 1) < walk.diffusivity.high - walk.diffusivity.low


def test_two_time_scales_are_called_a_bad_fit():
    tracks = observed(furth(6, 2) + furth(3, 40), 2, 0)
    walk = cm.persistent_walk(tracks, bootstraps=100)
    assert walk.misfit and walk.noisy.verdict == "undecided" and np.isnan(walk.noise.low)


def test_short_tracks_are_refused():
    with pytest.raises(ValueError, match="three lags"):
        cm.persistent_walk(gaussian_walk(LAGS[:4], 100))


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_is_scipys_least_squares_with_no_negative_size(seed):
    rng = np.random.default_rng(seed)
    lags = np.arange(12)
    curve = np.exp(-lags / 3) + rng.normal(0, 0.15, 12)
    weights = rng.uniform(0.5, 1, 12)
    fit = fit_walk(curve[None], weights)
    msd = 2 * fit.time[0] * (np.arange(14) + fit.time[0] * np.expm1(-np.arange(14) / fit.time[0]))
    walk = (msd[lags + 1] - 2 * msd[lags] + msd[abs(lags - 1)]) / 2
    shapes = np.array([walk, lags == 0, 2 * (lags == 0) - 1 * (lags == 1)])
    sizes, _ = nnls((shapes * weights**0.5).T, curve * weights**0.5)
    np.testing.assert_allclose(fit.sizes[0], sizes, atol=1e-9)
