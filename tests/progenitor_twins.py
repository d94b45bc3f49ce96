"""Slow, obvious twins of the progenitor analyses, for the tests and the benchmarks."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import ndimage, stats

import cellmotility as cm

Q = np.linspace(-1, 1, 202)[1:-1]


def ragged(seed, dims=3, count=12, longest=70, missing=0.15, interval=0.5):
    """Persistent tracks of unequal length and speed, half with gaps, from shuffled rows."""
    rng = np.random.default_rng(seed)
    tables = []
    for track in range(count):
        size = rng.integers(1, longest + 1)
        steps = (rng.normal(size=(size, dims)) + rng.normal(size=dims)) * rng.uniform(0.5, 2)
        table = pd.DataFrame(500 + steps.cumsum(axis=0), columns=list("xyz"[:dims]))
        table = table.assign(track=f"cell {track:02}", frame=rng.integers(20) + np.arange(size))
        keep = rng.random(size) > missing * (track % 2)
        keep[0] = True
        tables.append(table[keep])
    table = pd.concat(tables, ignore_index=True).sample(frac=1, random_state=seed)
    return cm.Tracks.from_frame(table, interval)


def on_every_frame(track):
    """One track's positions with a row of NaN for each missing frame."""
    positions = np.full((track.spans[0] + 1, track.dims), np.nan)
    positions[track.frames - track.frames[0]] = track.positions
    return positions


def power_sums(tracks, lags):
    """The number of pairs, Σ|δr|² and Σ|δr|⁴, each (track, lag)."""
    sums = np.zeros((3, len(tracks), lags))
    for i in range(len(tracks)):
        r = on_every_frame(tracks[i])
        for lag in range(1, min(lags + 1, len(r))):
            squares = ((r[lag:] - r[:-lag]) ** 2).sum(axis=1)
            squares = squares[~np.isnan(squares)]
            sums[:, i, lag - 1] = len(squares), squares.sum(), squares @ squares
    return sums


def collapse_distances(tracks, frames, betas):
    """The greatest distance between lags and the size of η, by scipy, along x."""
    samples = {lag * tracks.frame_interval: tracks.displacements(lag)[0][:, 0] for lag in frames}
    rows = []
    for beta in betas:
        etas = [values / lag**beta for lag, values in samples.items()]
        distance = max(stats.wasserstein_distance(u, v) for u, v in combinations(etas, 2))
        rows.append((distance, stats.gmean([np.abs(eta).mean() for eta in etas])))
    return np.transpose(rows)


def corners(positions, radius):
    kept = [0]
    for row in range(1, len(positions)):
        if np.linalg.norm(positions[row] - positions[kept[-1]]) > radius:
            kept.append(row)
    return kept


def run_and_tumble(model, frames, seed):
    """The paper's scheme in 3D, all cells at once: Gram–Schmidt, then linear interpolation."""
    rng = np.random.default_rng(seed)
    cells, interval = len(model.means), model.runs.corners.frame_interval
    heading = stats.uniform_direction(3).rvs(cells, random_state=rng)
    places, times = [np.zeros((cells, 3))], [np.zeros(cells)]
    while times[-1].min() < frames * interval:
        r, wait, theta = model.means.T * [rng.choice(law, cells) for law in model.laws]
        across = rng.normal(size=(cells, 3))
        across -= heading * (across * heading).sum(axis=1, keepdims=True)
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        heading = np.cos(theta)[:, None] * heading + np.sin(theta)[:, None] * across
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        places.append(places[-1] + r[:, None] * heading)
        times.append(times[-1] + wait)
    places, times, clock = np.array(places), np.array(times), np.arange(frames + 1) * interval
    seen = [[np.interp(clock, times[:, i], x) for x in places[:, i].T] for i in range(cells)]
    return cm.Tracks.from_array(np.swapaxes(seen, 1, 2), interval)


def smooth(track, p_min, radius, a_max):
    """Every observed step's posterior (step, q, a), and the log evidence, in double precision."""
    v = np.diff(on_every_frame(track), axis=0) / track.frame_interval
    a = np.linspace(0, a_max, 202)[1:-1]
    squares = ((v[1:, None] - Q[:, None] * v[:-1, None]) ** 2).sum(axis=2)
    seen = ~np.isnan(squares[:, 0])
    first, last = np.flatnonzero(seen)[[0, -1]]
    squares, seen = squares[first : last + 1], seen[first : last + 1]
    logs = np.nan_to_num(
        -squares[..., None] / (2 * a**2) - track.dims / 2 * np.log(2 * np.pi * a**2)
    )
    peaks = logs.max(axis=(1, 2), keepdims=True)
    likelihoods = np.exp(logs - peaks)

    def sweep(likelihoods):
        priors, log_evidence, box = [np.full((200, 200), 1 / 200**2)], 0, np.ones(2 * radius + 1)
        for likelihood in likelihoods:
            grid = priors[-1] * likelihood
            log_evidence += np.log(grid.sum())
            grid = np.maximum(grid / grid.sum(), p_min)
            grid = ndimage.convolve1d(ndimage.convolve1d(grid, box, 0), box, 1)
            priors.append(grid / grid.sum())
        return np.array(priors[:-1]), log_evidence

    before, log_evidence = sweep(likelihoods)
    posteriors = (before * likelihoods * sweep(likelihoods[::-1])[0][::-1])[seen]
    return posteriors / posteriors.sum(axis=(1, 2), keepdims=True), log_evidence + peaks.sum()


def bayesloop_study(track, p_min, a_max, *more_transitions):
    """bayesloop's AR-1 study on our grid. Its p_min is a density, and ours is for a grid cell."""
    import bayesloop as bl

    study = bl.Study(silent=True)
    study.load_data(np.diff(track.positions, axis=0) / track.frame_interval, silent=True)
    grid = "q", bl.oint(-1, 1, 200), "a", bl.oint(0, a_max, 200)
    study.set(bl.om.AR1(*grid, prior=lambda q, a: np.ones_like(q)), silent=True)
    jumps = bl.tm.RegimeSwitch("p", np.log10(p_min / (2 / 201 * a_max / 201)))
    study.set(bl.tm.CombinedTransitionModel(jumps, *more_transitions), silent=True)
    return study
