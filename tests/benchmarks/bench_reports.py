"""The analyses of a reader's own tracks beside plain versions."""

import numpy as np
import pandas as pd
from harness import race
from scipy import optimize, stats
from scipy.spatial.distance import pdist

import cellmotility as cm


def cells(count, frames=60, seed=0):
    """Simulated persistent walks with localisation noise, scattered over a field."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(count, frames, 3)) * rng.lognormal(0, 0.3, (count, 1, 1))
    for t in range(1, frames):
        steps[:, t] += 0.7 * steps[:, t - 1]
    start = rng.uniform(0, 500, (count, 1, 3))
    return start + steps.cumsum(axis=1) + rng.normal(0, 0.3, steps.shape)


def plain_metrics(paths):
    rows, lags = [], np.arange(1, 11)
    for r in paths:
        steps, net = np.diff(r, axis=0), r[-1] - r[0]
        lengths, reach = np.linalg.norm(steps, axis=1), np.linalg.norm(net)
        path, units = lengths.sum(), steps / lengths[:, None]
        turn = np.arccos((units[1:] * units[:-1]).sum(axis=1)).mean()
        msd = [((r[k:] - r[:-k]) ** 2).sum(axis=1).mean() for k in lags]
        alpha = np.polyfit(np.log(lags), np.log(msd), 1)[0]
        ratios = path / len(steps), reach / path, *net[:2] / path, net[0] / reach
        rows.append((path, reach, turn, (lengths < 2).mean(), alpha, *ratios))
    return pd.DataFrame(rows)


def plain_walk(paths, bootstraps):
    v = np.diff(paths, axis=1)
    v, lags, steps = v - v.mean(axis=(0, 1)), np.arange(30), v.shape[1]
    per_track = np.array([(v[:, k:] * v[:, : steps - k]).sum(axis=2).mean(axis=1) for k in lags])

    def model(k, x, squared_speed, blur):
        later = np.expm1(-x) ** 2 * np.exp(-x * (k - 1))
        walk = np.where(k == 0, 2 * (x + np.expm1(-x)), later) / x**2
        return squared_speed * walk + blur * (2.0 * (k == 0) - (k == 1))

    draws = np.random.default_rng(0).integers(len(v), size=(1 + bootstraps, len(v)))
    curves = (per_track[:, each].mean(axis=1) for each in draws)
    sigma = (steps - lags) ** -0.5
    return [optimize.curve_fit(model, lags, curve, (0.3, 5, 0.3), sigma)[0] for curve in curves]


def plain_duplicates(paths):
    reach = np.median(np.linalg.norm(np.diff(paths, axis=1), axis=2)) / 2
    close = sum(pdist(frame) < reach for frame in paths.transpose(1, 0, 2))
    return np.flatnonzero(close >= 0.8 * paths.shape[1])


def plain_drift_removal(table):
    steps = table.groupby("track")[["x", "y", "z"]].diff()
    drift = steps.groupby(table.frame).mean().fillna(0).cumsum()
    return table[["x", "y", "z"]] - drift.loc[table.frame].to_numpy()


def plain_comparison(table):
    a, b = (rows.iloc[:, 2:] for _, rows in table.groupby("condition"))
    tests = [stats.ttest_ind(b[name], a[name], equal_var=False) for name in a]
    return pd.DataFrame([(test.pvalue, *test.confidence_interval()) for test in tests])


def plain_direction(table):
    ends = table.groupby("track")[["t", "x", "y", "z"]]
    net = (ends.last() - ends.first()).to_numpy()
    mean, count = net[:, 1:].mean(axis=0), len(net)
    t2 = count * mean @ np.linalg.solve(np.cov(net[:, 1:].T), mean)
    return mean / net[:, 0].mean(), stats.f.sf(t2 * (count - 3) / (3 * count - 3), 3, count - 3)


def plain_quality(paths):
    """Duplicates, jumps, immobile objects and unsteady drift: four of our eight checks."""
    steps, rng = np.diff(paths, axis=1), np.random.default_rng(0)
    lengths, some = np.linalg.norm(steps, axis=2), steps[:300] - steps[:300].mean(axis=(0, 1))
    limit = np.maximum(2 * np.quantile(lengths, 0.98), 2 * np.sort(lengths)[:, -3:-2])
    still = paths.var(axis=1).sum(axis=1) < 0.75 * (lengths**2).mean(axis=1)
    flipped = np.tensordot(rng.choice([-1.0, 1.0], (999, 300)), some, 1)
    return plain_duplicates(paths), lengths > limit, still, (flipped**2).sum(axis=(1, 2))


def rows():
    paths, twice = cells(2000), "at least 2"
    tracks = cm.Tracks.from_array(paths, 1)
    table = tracks.to_frame()
    means = pd.DataFrame({"condition": np.repeat(["a", "b"], 5), "replicate": range(10)})
    means = means.join(pd.DataFrame(np.random.default_rng(0).normal(size=(10, 14))))
    for work, ours, peer_name, peer in [
        ("track metrics", lambda: cm.track_metrics(tracks), "numpy", lambda: plain_metrics(paths)),
        (
            "persistent walk with 500 resamples",
            lambda: cm.persistent_walk(tracks, bootstraps=500),
            "numpy and curve_fit",
            lambda: plain_walk(paths, 500),
        ),
        ("quality checks", lambda: cm.check_quality(tracks), "numpy", lambda: plain_quality(paths)),
        ("direction", lambda: cm.common_motion(tracks), "pandas", lambda: plain_direction(table)),
        (
            "drift removal",
            lambda: cm.remove_drift(tracks),
            "pandas",
            lambda: plain_drift_removal(table),
        ),
    ]:
        yield race(f"{work}, 2000 × 60", ours, peer_name, peer, twice)
    ours, peer = lambda: cm.compare_conditions(means), lambda: plain_comparison(means)
    yield race("Welch tests of 14 measures", ours, "scipy.stats", peer, twice)
