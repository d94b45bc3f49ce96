"""The claims that need nothing but the tracks, and their true answers.

An interval's truth is a number. A verdict's or an alarm's truth is the set of answers that would be
wrong. A claim that is absent from the truths is not scored in that setting.
"""

from contextlib import suppress

import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.measures.shared_motion import own_spreading
from cellmotility.models.electrotaxis.prediction import mean_path
from claims.panel import GAUSSIAN, LAGS, MAX_LAG, Setting

BOOTSTRAPS = 200
REFERENCE_TRACKS = 10_000
"""Where there is no closed form, the truth is what so many tracks give."""
FICKIAN_SLOPE = 1.3
"""A threshold that the panel's persistent walks cross within its lags."""
IS_SO = frozenset({"no"})
IS_NOT_SO = frozenset({"yes"})

POWER = {
    "super-diffusive": ("persistent", "Brownian"),
    "super-diffusive without the shared motion": ("persistent", "noisy and drifting"),
    "slower in z": ("unlike cells in a slab", "persistent"),
    "directed": ("noisy and drifting", "persistent"),
    "not Gaussian, first lag": ("unlike cells in a slab", "persistent"),
    "not Gaussian, last lag": ("unlike cells in a slab", "persistent"),
    "keeps its course": ("persistent", "Brownian"),
    "localisation noise": ("noisy and drifting", "persistent"),
    "one persistence time does not fit": ("fractional", "persistent"),
    "Lévy walk": ("Lévy", "persistent"),
    "alarm: gaps": ("planted faults", None),
    "alarm: missing frames": ("planted faults", None),
    "alarm: jumps": ("planted faults", None),
    "alarm: duplicate tracks": ("planted faults", None),
    "alarm: immobile objects": ("planted faults", None),
    "alarm: border": ("planted faults", None),
    "alarm: confinement in z": ("unlike cells in a slab", None),
    "alarm: drift": ("noisy and drifting", None),
}
"""For each verdict, the clear case that should get a "yes" and the one that should get a "no"."""


def ask(setting: Setting, seed: int, count: int | None = None) -> dict:
    """Every claim's `Estimate` or answer on one simulated experiment."""
    tracks = setting.simulate(seed, count)
    resampling = {"bootstraps": 0 if count else BOOTSTRAPS, "seed": seed}
    questions = [_spreading, _walk, _shapes, _levy]
    if not count:
        questions += [_direction, _alarms]
    if not setting.t_cell_sized:  # these give no verdict, and so have no power to measure
        questions += [_collapse, _g]
    found = {}
    for question in questions:
        with suppress(cm.InsufficientDataError):
            found |= question(tracks, resampling)
    return found


def _interval(row: pd.Series, value: str, prefix: str = "") -> cm.Estimate:
    return cm.Estimate(row[value], row[f"{prefix}low"], row[f"{prefix}high"])


def _spreading(tracks, resampling):
    msd = cm.tamsd(tracks, MAX_LAG)
    fit = msd.fit(**resampling)
    table = msd.to_frame()
    own = own_spreading(tracks, MAX_LAG, False, **resampling)
    found = {
        "α": fit.alpha,
        "super-diffusive": fit.super_diffusive.verdict,
        "super-diffusive without the shared motion": own.super_diffusive.verdict,
        "mean TAMSD, first lag": _interval(table.iloc[0], "tamsd"),
        "mean TAMSD, last lag": _interval(table.iloc[-1], "tamsd"),
        "crossover to Fickian": cm.fickian_crossover(msd, FICKIAN_SLOPE, **resampling).time,
    }
    if tracks.dims == 3:
        slower = cm.is_slower_in_z(tracks, max_lag=MAX_LAG, **resampling)
        found |= {"slower in z": slower.verdict, "α in the plane less α along z": slower.estimate}
    return found


def _direction(tracks, resampling):
    motion = cm.common_motion(tracks)
    path = mean_path(tracks).set_index("t").reindex([MAX_LAG])
    return {
        "directed": motion.directed.verdict,
        "mean displacement in standard deviations": motion.directed.estimate,
        "mean velocity": motion.velocity[0],
        "mean path": _interval(path.loc[MAX_LAG], "mean"),
    }


def _walk(tracks, resampling):
    walk = cm.persistent_walk(tracks, MAX_LAG, **resampling)
    return {
        "keeps its course": walk.persistent.verdict,
        "correlation between steps": walk.persistent.estimate,
        "localisation noise": walk.noisy.verdict,
        "noise's share of a step": walk.noisy.estimate,
        "one persistence time does not fit": walk.misfit.verdict,
        "largest gap from the walk's curve": walk.misfit.estimate,
        "persistence time P": walk.persistence_time,
        "speed S": walk.speed,
        "localisation noise σ": walk.noise,
        "diffusivity D": walk.diffusivity,
        "velocity autocorrelation": walk.autocorrelation[2],
    }


def _shapes(tracks, resampling):
    ends = [LAGS[0], LAGS[-1]]
    first, last = cm.displacement_laws(cm.about_common_motion(tracks), ends, **resampling).laws
    return {
        "not Gaussian, first lag": first.non_gaussian.verdict,
        "not Gaussian, last lag": last.non_gaussian.verdict,
        "shape γ, first lag": first.shape,
        "shape γ, last lag": last.shape,
    }


def _collapse(tracks, resampling):
    return {"β": cm.curve_collapse(cm.about_common_motion(tracks), LAGS, **resampling).estimate}


def _g(tracks, resampling):
    g = cm.non_gaussianity(tracks, LAGS[-1], **resampling)
    row = g.to_frame().iloc[1]
    return {
        "per-track G": _interval(row, "mean", "mean_"),
        "G above its baseline": _interval(row, "excess", "excess_"),
        "crossover to Gaussian": cm.gaussian_crossover(g).time,
    }


def _levy(tracks, resampling):
    test = cm.is_levy_walk(tracks, **resampling)
    found = {"Lévy walk": test.verdict, "Lévy exponent μ": test.estimate}
    if test.tail is not None:
        found["log ratio of the tails"] = test.tail.log_ratio
    return found


def _alarms(tracks, resampling):
    checks = cm.check_quality(tracks, resampling["seed"]).checks
    return {f"alarm: {row.check}": "yes" if row.alarm else "quiet" for row in checks.itertuples()}


def wrong_answers(value: float, null: float, margin: float) -> frozenset:
    """Between the null and the margin, an effect is both real and too small to matter."""
    slack = 1e-9
    if value <= null + slack:
        return IS_NOT_SO
    return IS_SO if value >= margin else frozenset()


def truths(setting: Setting) -> dict:
    """The true answers in one setting: closed forms, or else the result on very many tracks."""
    if setting.faults:
        return {}
    known = {}
    if not setting.t_cell_sized:
        reference = ask(setting, seed=10**6, count=REFERENCE_TRACKS)
        names = ["α", "mean TAMSD, first lag", "mean TAMSD, last lag", "β", "per-track G"]
        names += ["shape γ, first lag", "shape γ, last lag", "correlation between steps"]
        names += ["G above its baseline", "crossover to Gaussian", "log ratio of the tails"]
        known = {name: reference[name].value for name in names if name in reference}
    if setting.process in GAUSSIAN:
        known |= _gaussian_truths(setting)
    else:
        known |= _other_truths(setting, known)
    known |= _direction_truths(setting) | _alarm_truths(setting)
    known["Lévy walk"] = IS_SO if setting.process == "Lévy" else IS_NOT_SO
    if setting.process == "Lévy":
        known["Lévy exponent μ"] = setting.size
    return known


def _slope(curve: np.ndarray) -> float:
    return np.polyfit(np.log(np.arange(1, MAX_LAG + 1)), np.log(curve), 1)[0]


def _gaussian_truths(setting: Setting) -> dict:
    lags = np.arange(1.0, MAX_LAG + 1)
    own = setting.msd(lags, MAX_LAG)
    recorded = own + (setting.drift * lags) ** 2
    slopes = np.gradient(np.log(recorded), np.log(lags))
    crossover = np.r_[lags, np.inf][np.flatnonzero(np.r_[True, slopes >= FICKIAN_SLOPE]).max()]
    known = {
        "α": _slope(recorded),
        "super-diffusive": wrong_answers(_slope(recorded), 1, 1.1),
        "super-diffusive without the shared motion": wrong_answers(_slope(own), 1, 1.1),
        "mean TAMSD, first lag": setting.msd(lags, 1)[0] + setting.drift**2,
        "mean TAMSD, last lag": recorded[-1],
        "crossover to Fickian": crossover,
        "G above its baseline": 0,
        "crossover to Gaussian": 1,
    }
    if setting.dims == 3:
        plane = setting.msd(lags, MAX_LAG, range(2))
        gap = _slope(plane) - _slope(setting.msd(lags, MAX_LAG, range(2, 3)))
        known |= {"α in the plane less α along z": gap, "slower in z": wrong_answers(gap, 0, 0.1)}
    for end in "first", "last":
        known[f"not Gaussian, {end} lag"] = IS_SO if setting.unlike else IS_NOT_SO
        if not setting.unlike:
            known[f"shape γ, {end} lag"] = 2
    if setting.process in ("Brownian", "fractional") and not setting.noise:
        known["β"] = _slope(own) / 2
    return known | _walk_truths(setting)


def _walk_truths(setting: Setting) -> dict:
    msd = np.r_[0, setting.msd(np.arange(1.0, 5), MAX_LAG + 1)]
    correlation = np.r_[msd[1], np.diff(msd, 2) / 2]
    memory = correlation[2:4].mean() / correlation[0]
    share = 2 * setting.dims * setting.noise**2 / correlation[0]
    known = {
        "velocity autocorrelation": correlation[2],
        "correlation between steps": memory,
        "keeps its course": wrong_answers(memory, 0, 0.05),
        "localisation noise": wrong_answers(share, 0, 0.15),
    }
    if setting.process not in ("Brownian", "persistent", "immobile"):
        return known
    scale = setting.mean_square_scale(1)
    known |= {
        "one persistence time does not fit": IS_NOT_SO,
        "largest gap from the walk's curve": 0,
        "noise's share of a step": share,
        "localisation noise σ": setting.noise,
        "diffusivity D": {"Brownian": 0.5, "persistent": setting.size}.get(setting.process, 0)
        * scale,
    }
    if setting.process == "persistent":
        known |= {"persistence time P": setting.size, "speed S": (setting.dims * scale) ** 0.5}
    return known


def _other_truths(setting: Setting, reference: dict) -> dict:
    known = {"slower in z": IS_NOT_SO, "α in the plane less α along z": 0}
    if not setting.noise:
        known["localisation noise"] = IS_NOT_SO
    if "α" in reference:
        stop_and_go = setting.process == "stop and go"
        known["super-diffusive"] = IS_NOT_SO if stop_and_go else IS_SO
        known["super-diffusive without the shared motion"] = known["super-diffusive"]
        known["keeps its course"] = known["super-diffusive"]
    for end in "first", "last":
        if not 1.7 < reference.get(f"shape γ, {end} lag", 2) < 2.4:
            known[f"not Gaussian, {end} lag"] = IS_SO
    if setting.process == "stop and go":
        known["one persistence time does not fit"] = IS_NOT_SO
        known["diffusivity D"] = (0.2**2 + 1.2**2) / 4
    return known


def _direction_truths(setting: Setting) -> dict:
    many = setting.simulate(10**6, REFERENCE_TRACKS).net_displacements[:, 0]
    bias = many.mean() / many.std() if setting.drift else 0
    return {
        "directed": wrong_answers(bias, 0, 0.25),
        "mean displacement in standard deviations": bias,
        "mean velocity": setting.drift,
        "mean path": setting.drift * MAX_LAG,
    }


def _alarm_truths(setting: Setting) -> dict:
    quiet = ["short tracks", "gaps", "missing frames", "jumps", "duplicate tracks", "border"]
    if not setting.drift:
        quiet.append("drift")
    if setting.process != "slab":
        quiet.append("confinement in z")
    if setting.process != "immobile":
        quiet.append("immobile objects")
    return {f"alarm: {check}": IS_NOT_SO for check in quiet}
