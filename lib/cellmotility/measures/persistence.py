"""The velocity autocorrelation, and the persistent random walk that fits it.

The walk's velocity has the root mean square S, and forgets itself in a time P. The cell also
jitters as a Brownian particle does, with the diffusivity J, and each coordinate is recorded with
an error σ. In d dimensions, with frames τ apart, the steps' velocities have the autocorrelation

    C(0) = 2 S² (x − 1 + e⁻ˣ) / x² + 2 d J / τ + 2 d σ² / τ²,        x = τ / P,
    C(k) = S² (1 − e⁻ˣ)² e^(−(k − 1) x) / x² − [k = 1] d σ² / τ².

That is Fürth's formula, differenced twice. Unlike the TAMSD's, these values have nearly
independent errors, so least squares suits them (Pedersen et al. 2016). Brownian motion is S = 0.
C is linear in S², J and σ², so cells that differ in those still give their means.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.measures.autocorrelation import autocorrelations
from cellmotility.measures.walk_fit import WALK, WalkFit, fit_walk
from cellmotility.results import Result
from cellmotility.statistics.bootstrap import (
    LEVEL,
    SKEW,
    Estimate,
    effective_tracks,
    estimate,
    interval_table,
    largest_gap,
    mean_over_cells,
    simultaneous_band,
    track_weights,
)
from cellmotility.statistics.verdicts import Verdict, exceeds
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.units import Time, time_text

MEMORY_LAGS = slice(2, 4)
"""The first lags, in frames, at which localisation noise adds nothing to the autocorrelation."""
RETURN_LAGS = slice(2, 9)
TURNING_BACK = 0.1
"""Noise undoes a step in the next frame only, while a confined cell goes on turning back.

So noise is not shown if the `RETURN_LAGS` sum to minus this share of the supposed noise, or less.
"""
TIME_SKEW = 1.5
"""Short tracks lower the fitted P, so its interval reaches this much further up than down."""
SLIGHT_MEMORY = 0.05
SLIGHT_NOISE = 0.15
SLIGHT_MISFIT = 0.05
"""The three margins for a "no", each as a share of the mean square step."""


@dataclass(frozen=True, eq=False, repr=False)
class PersistentWalk(Result):
    """The fitted walk. Where cells differ, S², σ² and D are means over the cells.

    Attributes
    ----------
    persistence_time, speed : Estimate
        P (min) and S (µm/min). They are NaN for Brownian motion, and have an interval only if
        the cells are shown to be `persistent`.
    noise : Estimate
        σ (µm), which includes any wobble of the cell's centre that is undone in the next frame.
        It has no interval if the model is shown not to fit.
    diffusivity : Estimate
        D = S² P / d + J (µm²/min), the motility coefficient.
    persistent, noisy, misfit : Verdict
        Whether cells keep their course, whether there is localisation noise, and whether the
        fitted curve misses the measured one.
    lags, autocorrelation, fitted
        The lags (min), and C as measured and as fitted (µm²/min²).
    """

    persistence_time: Estimate
    speed: Estimate
    noise: Estimate
    diffusivity: Estimate
    persistent: Verdict
    noisy: Verdict
    misfit: Verdict
    lags: np.ndarray
    autocorrelation: tuple[Estimate, ...]
    fitted: np.ndarray

    @property
    def resolved(self) -> bool:
        """Whether the tracks determine a persistence time."""
        return not math.isnan(self.persistence_time.low)

    @property
    def noise_share(self) -> float:
        """The part of the mean square step that the fit puts down to σ."""
        return self.noisy.estimate.value

    def to_frame(self) -> pd.DataFrame:
        """One row per lag: the autocorrelation with its 95% interval, and the fitted curve."""
        table = interval_table(list(self.autocorrelation), "autocorrelation")
        table.insert(0, "lag", self.lags)
        return table.assign(level=LEVEL, fitted=self.fitted)

    @property
    def parameters(self) -> dict[str, str]:
        """The four parameters in words."""
        return {
            "persistence time P (min)": self._if_resolved(self.persistence_time),
            "root mean square speed S (µm/min)": self._if_resolved(self.speed),
            "localisation noise σ (µm)": str(self.noise),
            "motility coefficient D (µm²/min)": str(self.diffusivity),
        }

    def describe(self) -> dict[str, str]:
        verdicts = self.persistent, self.noisy, self.misfit
        return self.parameters | {each.question: each.verdict for each in verdicts}

    def _if_resolved(self, found: Estimate) -> str:
        if self.resolved:
            return str(found)
        if math.isnan(found.value):
            return (
                f"not resolved by lags of {time_text(self.lags[1])} to {time_text(self.lags[-1])}"
            )
        return f"about {found:.2g}, but these tracks do not establish it"


def persistent_walk(
    tracks: Tracks, max_lag: Time | None = None, bootstraps: int = 1000, seed: int = 0
) -> PersistentWalk:
    """Fit a persistent random walk, with jitter and localisation noise, to the tracks.

    The shape of the autocorrelation comes from the tracks that outlast `max_lag`, so that every
    lag describes the same cells. Its size comes from all the tracks, each counted once.

    Parameters
    ----------
    tracks : Tracks
    max_lag : float or str, optional
        In minutes, or as text. The default is half the median track, up to 100 frames.
    bootstraps, seed : int
        The number of resamples of whole tracks behind the intervals, and their seed.

    Returns
    -------
    PersistentWalk

    Examples
    --------
    >>> from cellmotility.models.processes import gaussian_walk
    >>> lags = np.arange(1, 101)
    >>> walk = persistent_walk(gaussian_walk(lags - 4 * (1 - np.exp(-lags / 4)), count=500))
    >>> round(walk.persistence_time.value), walk.persistent.verdict, walk.noisy.verdict
    (4, 'yes', 'no')
    """
    tracks = tracks.without_flat_z()
    frame = tracks.frame_interval
    data = autocorrelations(tracks, max_lag)
    curves = data.curves(track_weights(len(data.long), bootstraps, seed))
    cells = effective_tracks(data.long[:, 0])

    persistent = _persistent(curves, cells)
    full = fit_walk(curves, data.weights)
    misfit = _misfit(curves, full, cells)
    # With no sign of persistence, the simpler model gives the values. The intervals still allow
    # for a persistence too weak to be seen.
    brownian = persistent.estimate < SLIGHT_MEMORY and not persistent
    best = fit_walk(curves, data.weights, persistent=False) if brownian else full

    def from_both(quantity: Callable[[WalkFit], np.ndarray]) -> Estimate:
        found = estimate(quantity(best), cells)
        other = estimate(quantity(full), cells)
        return Estimate(found.value, min(found.low, other.low), max(found.high, other.high))

    share = from_both(lambda fit: fit.noise / fit.curves[:, 0]).clip(0, 1)
    if misfit:
        share = Estimate(share.value)
    elif curves[0, RETURN_LAGS].sum() < -TURNING_BACK * best.noise[0]:
        share = replace(share, low=0 * share.low)
    size = mean_over_cells(data.long[:, 0])
    noise = _product(share, size)

    # Every track tells how fast its cell is, even one too short to tell how it turns.
    total = mean_over_cells(data.mean_squares)
    motion = _less(total, _scaled(share, size.value))
    reach = from_both(_log_reach).stretch(up=SKEW).transform(np.exp)
    time = speed = Estimate(math.nan)
    if not brownian and full.time[0] < math.inf:
        log_time = estimate(np.log(full.time * frame), cells)
        time = log_time.stretch(up=TIME_SKEW).transform(np.exp)
        with np.errstate(invalid="ignore", divide="ignore"):
            steady_share = estimate(full.sizes[:, WALK] / full.motion, cells).clip(0)
        speed = _product(motion, steady_share).transform(np.sqrt).stretch(up=SKEW)
    if not persistent:
        time = Estimate(time.value)
        speed = Estimate(speed.value)

    return PersistentWalk(
        persistence_time=time,
        speed=speed,
        noise=_scaled(noise, frame**2 / (2 * tracks.dims)).transform(np.sqrt),
        diffusivity=_scaled(_product(motion, reach), frame / tracks.dims),
        persistent=persistent,
        noisy=_noisy(share, misfit),
        misfit=misfit,
        lags=np.arange(curves.shape[1]) * frame,
        autocorrelation=_measured(size, curves, cells),
        fitted=best.curves[0],
    )


def _persistent(curves: np.ndarray, cells: float) -> Verdict:
    return exceeds(
        "Do the cells keep their course from frame to frame?",
        "the correlation between steps that are two or three frames apart",
        estimate(curves[:, MEMORY_LAGS].mean(axis=1) / curves[:, 0], cells),
        null=0,
        margin=SLIGHT_MEMORY,
    )


def _noisy(share: Estimate, misfit: Verdict) -> Verdict:
    question = "Is there localisation noise?"
    quantity = "its share of the mean square step"
    if not misfit:
        return exceeds(question, quantity, share, null=0, margin=SLIGHT_NOISE)
    unknown = exceeds(question, quantity, Estimate(math.nan), null=0, margin=SLIGHT_NOISE)
    return replace(unknown, obstacle="the model that would measure it does not fit")


def _log_reach(fit: WalkFit) -> np.ndarray:
    """The log of d D / τ over the motion's part of C(0). For Brownian motion the ratio is 1/2."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.log(np.fmax(fit.long_run / fit.motion, 1 / 2))


def _less(a: Estimate, b: Estimate) -> Estimate:
    """For a difference that cannot be negative, of two quantities with independent errors."""
    value = a.value - b.value
    down = math.hypot(a.value - a.low, np.nan_to_num(b.high - b.value))
    up = math.hypot(a.high - a.value, np.nan_to_num(b.value - b.low))
    return Estimate(value, value - down, value + up).clip(0)


def _product(a: Estimate, b: Estimate) -> Estimate:
    """For two positive quantities with independent errors, whose relative errors add in squares."""
    value = a.value * b.value
    if not value > 0:
        return Estimate(value, a.low * b.low, a.high * b.high)
    with np.errstate(divide="ignore"):
        down = math.hypot(np.log(a.low / a.value), np.log(b.low / b.value))
    up = np.hypot(np.log(a.high / a.value), np.log(b.high / b.value))
    return Estimate(value, float(value * np.exp(-down)), float(value * np.exp(up)))


def _scaled(found: Estimate, factor: float) -> Estimate:
    return Estimate(found.value * factor, found.low * factor, found.high * factor)


def _measured(size: Estimate, curves: np.ndarray, cells: float) -> tuple[Estimate, ...]:
    """C at each lag. Its interval joins that of C(0), a mean over cells, to that of C / C(0)."""
    found = []
    for draws in curves.T:
        ratio = estimate(draws / curves[:, 0], cells)
        shifts = [ratio.value * (end - size.value) for end in (size.low, size.high)]
        reach = (ratio.high - ratio.value) * size.value
        low = draws[0] - math.hypot(reach, SKEW * min(shifts))
        found.append(
            Estimate(float(draws[0]), low, draws[0] + math.hypot(SKEW * reach, max(shifts)))
        )
    return tuple(found)


def _misfit(curves: np.ndarray, fit: WalkFit, cells: float) -> Verdict:
    gaps = (curves - fit.curves) / curves[:, :1]
    # The gaps' own band vanishes where the fit is free to match, so the curve's is a floor for it.
    bands = [simultaneous_band(each, cells) for each in (gaps, curves / curves[:, :1])]
    band = np.maximum(*bands)
    return exceeds(
        "Does one persistence time fail to fit these cells?",
        "the largest gap between the curves, as a share of the mean square step,",
        largest_gap(gaps[0, 1:], band[1:]),
        null=0,
        margin=SLIGHT_MISFIT,
    )
