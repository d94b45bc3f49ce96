"""The progenitor paper's analyses, beside trackpy, tidynamics, bayesloop, and numpy with scipy."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from harness import Row, cores, in_turns, race
from scipy import stats

import cellmotility as cm
import progenitor_twins as twins
from cellmotility.models.processes import autoregressive_walk

LAGS = [1, 2, 5, 10, 20, 40]


def walks(count, frames):
    """Persistent 3D tracks whose cells differ in speed."""
    tracks = autoregressive_walk(np.full(frames - 1, 0.7), 1, count)
    speeds = np.random.default_rng(0).lognormal(0, 0.4, count).repeat(frames)[:, None]
    return replace(tracks, positions=tracks.positions * speeds)


def by_trackpy(table):
    import trackpy

    with warnings.catch_warnings(action="ignore"):
        return trackpy.imsd(table, 1, 1, 149, pos_columns=list("xyz"))


def tamsd_rows():
    import tidynamics

    tracks = walks(2000, 150)
    table = tracks.to_frame().rename(columns={"track": "particle"})
    arrays = tracks.positions.reshape(2000, 150, 3)
    work, ours = "TAMSD, 2000 × 150, all lags", lambda: cm.tamsd(tracks, 149)
    yield race(work, ours, "trackpy", lambda: by_trackpy(table), "400")
    yield race(work, ours, "tidynamics", lambda: [tidynamics.msd(r) for r in arrays], "50")


def other_tamsd_rows():
    import tidynamics

    table = walks(200, 150).to_frame().rename(columns={"track": "particle"})
    holed = table.sample(frac=0.98, random_state=0).sort_index()
    gapped = cm.Tracks.from_frame(holed.rename(columns={"particle": "track"}), 1)
    work = "TAMSD, 200 × 150 with 2% of points missing"
    yield race(work, lambda: cm.tamsd(gapped, 149), "trackpy", lambda: by_trackpy(holed), "2")
    r = np.random.default_rng(0).normal(size=(10**6, 3)).cumsum(axis=0)
    one = cm.Tracks.from_array(r[None], 1)
    work, ours = "TAMSD, one track of 10⁶ frames, all lags", lambda: cm.tamsd(one, 10**6 - 1)
    yield race(work, ours, "tidynamics", lambda: tidynamics.msd(r), "2")


def filter_rows():
    import bayesloop as bl

    tracks = walks(4, 150)
    a_max = cm.superstatistics(tracks).a_max
    sd = np.sqrt(2) / 201  # that of a 5-cell box, as a share of the range; bayesloop has no box
    blur = (
        bl.tm.GaussianRandomWalk("sq", 2 * sd, target="q"),
        bl.tm.GaussianRandomWalk("sa", a_max * sd, target="a"),
    )
    for name, radius, transitions in ("floor and blur", 2, blur), ("floor only", 0, ()):
        studies = [twins.bayesloop_study(tracks[i], 1e-7, a_max, *transitions) for i in range(4)]
        yield race(
            f"the filter, 200 × 200, 4 tracks of 150, {name}",
            lambda radius=radius: cm.superstatistics(tracks, 1e-7, radius, a_max),
            "bayesloop",
            lambda studies=studies: [study.fit(silent=True) for study in studies],
            "50",
        )


def plain_rows():
    tracks, few = walks(300, 100), walks(30, 100)
    arrays, model = tracks.positions.reshape(300, 100, 3), cm.run_and_tumble(tracks, 7)

    def plain_g():
        squares = [((arrays[:, k:] - arrays[:, :-k]) ** 2).sum(axis=2) for k in range(1, 51)]
        return [0.6 * (s**2).mean(axis=1) / s.mean(axis=1) ** 2 - 1 for s in squares]

    def plain_laws():
        return [stats.gennorm.fit(tracks.displacements(k)[0][:, 0], floc=0) for k in LAGS]

    def plain_interval():
        values, rng = cm.tamsd(tracks, 50).per_track, np.random.default_rng(0)
        means = [values[rng.integers(300, size=300)].mean(axis=0) for _ in range(1000)]
        return np.polyfit(np.log(np.arange(1, 51)), np.log(means).T, 1)[0]

    def plain_tails():
        runs, rng = model.runs, np.random.default_rng(0)
        start = np.quantile(runs.length, 0.75)
        by_track = [x[x > start] / start for x in np.split(runs.length, runs.counts.cumsum()[:-1])]
        for _ in range(1000):
            x = np.concatenate([by_track[i] for i in rng.integers(300, size=300)])
            yield np.log((x - 1).mean() / np.log(x).mean()) - np.log(x).mean()

    def plain_crossover():
        values, rng = long_msd.per_track, np.random.default_rng(0)
        for _ in range(1000):
            mean = values[rng.integers(300, size=300)].mean(axis=0)
            yield np.flatnonzero(np.gradient(np.log(mean), np.log(long_msd.lags)) >= 1.1)[-1:]

    def plain_scan():
        for radius in radii:
            simulated = twins.run_and_tumble(cm.run_and_tumble(few, radius), 3330, 0)
            r = simulated.positions.reshape(30, -1, 3)
            yield [((r[:, k:] - r[:, :-k]) ** 2).sum(2).mean() for k in range(1, 11)]

    long_msd, radii = cm.tamsd(model.simulate(2000), 200), cm.choose_radius(few, 10).radii
    for work, ours, plain, target in [
        (
            "the Fickian crossover with 1000 resamples",
            lambda: cm.fickian_crossover(long_msd, bootstraps=1000),
            lambda: list(plain_crossover()),
            "2",
        ),
        (
            "choosing R, 30 tracks",
            lambda: cm.choose_radius(few, 10),
            lambda: list(plain_scan()),
            "2",
        ),
        (
            "β, 30 tracks: 1501 values against scipy's 51",
            lambda: cm.curve_collapse(few, LAGS),
            lambda: twins.collapse_distances(few, LAGS, np.linspace(0.5, 1, 51)),
            "10",
        ),
        ("generalised Gaussians", lambda: cm.displacement_laws(tracks, LAGS), plain_laws, "2"),
        ("G", lambda: cm.non_gaussianity(tracks, 50), plain_g, "2"),
        ("α with 1000 resamples", lambda: cm.tamsd(tracks, 50).fit(), plain_interval, "2"),
        (
            "tails with 1000 resamples",
            lambda: cm.compare_tails(model.runs.length, model.runs.owner),
            lambda: list(plain_tails()),
            "2",
        ),
        (
            "coarse-graining",
            lambda: cm.coarse_grain(tracks, 7),
            lambda: [twins.corners(r, 7) for r in arrays],
            "2",
        ),
        (
            "run and tumble, 300 × 10,000 frames",
            lambda: model.simulate(10_000),
            lambda: twins.run_and_tumble(model, 10_000, 0),
            "2",
        ),
    ]:
        yield race(work, ours, "numpy and scipy", plain, target)


def long_track_rows():
    """With its settings given, so that the search's fixed sample does not hide the growth."""
    for frames in 1500, 15_000:
        calls = (partial(cm.superstatistics, walks(4, n), 1e-7, 2) for n in (frames, frames // 10))
        with cores(1):
            time, tenth = in_turns(*calls)
        against = "our time over a tenth of the frames'"
        yield Row(f"the filter, 4 tracks of {frames:,}", time, against, time / tenth, "at most 12")


def two_core_rows():
    tracks = walks(300, 100)
    for work, job in [
        ("the filter, 300 × 100", lambda: cm.superstatistics(tracks, 1e-7, 2)),
        ("β with 200 resamples", lambda: cm.curve_collapse(tracks, LAGS, bootstraps=200)),
        ("choosing R", lambda: cm.choose_radius(tracks, 50)),
    ]:
        one, two = in_turns(cores(1)(job), cores(2)(job), budget=2)
        yield Row(f"{work}, two cores", two, "one core", one / two, "1.8")


def rows():
    for part in other_tamsd_rows, plain_rows, long_track_rows, two_core_rows:
        yield from part()
