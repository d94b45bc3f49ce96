"""The persistence and the activity at every step of some tracks, and the grids behind one step."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellmotility.models.superstatistics import kernel
from cellmotility.models.superstatistics.passes import P_MINS, RADII, search_settings, smooth
from cellmotility.models.superstatistics.steps import Steps
from cellmotility.results import Result
from cellmotility.tracks.core import Tracks

LEVEL = 0.5  # each step's interval lies between its quartiles
HISTOGRAM_BINS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Superstatistics(Result):
    """The persistence q and the activity a at every step, as `superstatistics` returns them.

    Attributes
    ----------
    steps : pandas.DataFrame
        One row per step: its `track`, the time `t` (min) at which it ends, and the posterior means
        of `persistence` and `activity` (µm/min). The columns that end in `_low` and `_high` bound
        the central 50% intervals, so `level` is 0.5.
    average : numpy.ndarray
        The posterior averaged over all steps, on the grid of (persistence, activity).
    p_min, radius, a_max : float, int, float
        The settings that were used.
    log_evidence : float
        The log density of all the steps under those settings (Eq. 23).
    search : pandas.DataFrame
        The log evidence of each `p_min` and `radius` that was tried, on a sample of a large set.
    too_short : int
        The number of tracks that lack three frames in a row, and so are left out.
    clipped : int
        The number of steps that may need an activity above `a_max`.

    Examples
    --------
    >>> import cellmotility as cm
    >>> result = cm.superstatistics(cm.autoregressive_walk(np.full(50, 0.8), 1.0))
    >>> result.average.shape
    (200, 200)
    """

    steps: pd.DataFrame
    average: np.ndarray
    p_min: float
    radius: int
    a_max: float
    log_evidence: float
    search: pd.DataFrame
    too_short: int
    clipped: int

    @property
    def settings(self) -> dict[str, float]:
        """The settings, to use again as in `superstatistics(other_tracks, **settings)`."""
        return {"p_min": self.p_min, "radius": self.radius, "a_max": self.a_max}

    def histogram(self) -> pd.DataFrame:
        """Count the steps by their posterior means, in 40 × 40 bins.

        Returns
        -------
        pandas.DataFrame
            The `persistence` and `activity` (µm/min) at each bin's centre, and its `steps`.

        Examples
        --------
        >>> import cellmotility as cm
        >>> result = cm.superstatistics(cm.autoregressive_walk(np.full(50, 0.8), 1.0))
        >>> int(result.histogram().steps.sum()) == len(result.steps)
        True
        """
        limits = [(-1, 1), (0, self.steps.activity.max())]
        counts, q_edges, a_edges = np.histogram2d(
            self.steps.persistence, self.steps.activity, HISTOGRAM_BINS, limits
        )
        q_centres = (q_edges[1:] + q_edges[:-1]) / 2
        a_centres = (a_edges[1:] + a_edges[:-1]) / 2
        q, a = np.meshgrid(q_centres, a_centres, indexing="ij")
        return pd.DataFrame({"persistence": q.flat, "activity": a.flat, "steps": counts.flat})

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of the table `steps`.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> import cellmotility as cm
        >>> result = cm.superstatistics(cm.autoregressive_walk(np.full(50, 0.8), 1.0), radius=2)
        >>> result.to_frame().level.unique()
        array([0.5])
        """
        return self.steps.copy()

    def describe(self) -> dict[str, str]:
        """Return the counts, the settings and the means over all steps, as text.

        Returns
        -------
        dict of str

        Examples
        --------
        >>> import cellmotility as cm
        >>> result = cm.superstatistics(cm.autoregressive_walk(np.full(50, 0.8), 1.0), radius=2)
        >>> result.describe()["box radius"]
        '2 grid cells'
        """
        tracks = f"{self.steps.track.nunique():,} tracks; {self.too_short:,} more are too short"
        return {
            "steps": f"{len(self.steps):,} in {tracks}",
            "p_min": f"{self.p_min:g} per grid cell",
            "box radius": f"{self.radius} grid cells",
            "a_max": f"{self.a_max:.3g} µm/min; {self.clipped:,} steps lie beyond it",
            "log evidence": f"{self.log_evidence:.1f}",
            "mean persistence": f"{self.steps.persistence.mean():.3f}",
            "mean activity": f"{self.steps.activity.mean():.3g} µm/min",
            "low and high": f"the central {LEVEL:.0%} of each step's posterior",
        }


def superstatistics(
    tracks: Tracks,
    p_min: float | None = None,
    radius: int | None = None,
    a_max: float | None = None,
    sample: bool = True,
) -> Superstatistics:
    """Infer how the persistence q and the activity a change along each track (Eqs. 13 to 23).

    The model is v_t = q_t v_{t−1} + a_t n_t, where n_t is standard Gaussian noise. Every step that
    directly follows another gets a posterior, given the whole of its track.

    Parameters
    ----------
    tracks : Tracks
        In two or three dimensions. They may have gaps.
    p_min : float, optional
        The least probability that a grid cell keeps, which lets q and a jump. It lies between
        1e-10 and 1. The default is the power of ten with the greatest evidence.
    radius : int, optional
        The radius of the blur that lets q and a change gradually, from 0 to 16 grid cells. The
        default is the one with the greatest evidence.
    a_max : float, optional
        The top of the grid of activities, in µm/min. The default is more than any step needs, apart
        from tracking errors.
    sample : bool
        Whether to choose `p_min` and `radius` on an even sample, if there are over 30,000 steps.

    Returns
    -------
    Superstatistics

    Raises
    ------
    InsufficientDataError
        If no track has three frames in a row, or if nothing moves.

    Examples
    --------
    This simulated cell zigzags for 50 steps, and then holds its course.

    >>> import cellmotility as cm
    >>> track = cm.autoregressive_walk(np.repeat([-0.5, 0.8], 50), 1.0)
    >>> persistence = cm.superstatistics(track).steps.persistence
    >>> print(persistence[25] < 0 < persistence[75])
    True
    """
    _check_settings(p_min, radius)
    steps = Steps(tracks, a_max)
    tried = {}
    if p_min is None or radius is None:
        p_mins = P_MINS if p_min is None else (float(p_min),)
        radii = RADII if radius is None else (int(radius),)
        tried = search_settings(steps, p_mins, radii, sample)
        p_min, radius = max(tried, key=lambda setting: tried[setting])
    summaries, average, log_evidence = smooth(steps, p_min, radius)

    track = tracks.track_index[steps.rows]
    table = {"track": tracks.ids[track], "t": tracks.times[steps.rows]}
    for statistic, suffix in enumerate(["", "_low", "_high"]):
        table[f"persistence{suffix}"] = summaries[:, kernel.PERSISTENCE, statistic]
        table[f"activity{suffix}"] = summaries[:, kernel.ACTIVITY, statistic] * steps.a_max
    search = [(*setting, tried[setting]) for setting in sorted(tried)]
    squared_speeds = steps.products[:, 0]  # in units of a_max
    return Superstatistics(
        steps=pd.DataFrame({**table, "level": LEVEL}),
        average=average,
        p_min=float(p_min),
        radius=int(radius),
        a_max=steps.a_max,
        log_evidence=log_evidence,
        search=pd.DataFrame(search, columns=["p_min", "radius", "log_evidence"]),
        too_short=len(tracks) - len(np.unique(track)),
        clipped=int(np.sum(squared_speeds > steps.dims)),
    )


def one_step(
    track: Tracks, step: int, p_min: float, radius: int, a_max: float
) -> dict[str, np.ndarray]:
    """Show how the posterior of one step is made, as in Fig. 14.

    Parameters
    ----------
    track : Tracks
        The track.
    step : int
        The step's row in the table of `superstatistics(track)`, counted from 0.
    p_min, radius, a_max : float, int, float
        The settings, as for `superstatistics`. `a_max` is in µm/min.

    Returns
    -------
    dict of numpy.ndarray
        The "forward prior", the "likelihood", the "backward prior" and their product, the
        "posterior". Each is a grid of (persistence, activity) that sums to 1.

    Examples
    --------
    >>> import cellmotility as cm
    >>> track = cm.autoregressive_walk(np.full(20, 0.8), 1.0)
    >>> list(one_step(track, 10, p_min=1e-7, radius=2, a_max=5))
    ['forward prior', 'likelihood', 'backward prior', 'posterior']
    """
    _check_settings(p_min, radius)
    steps = Steps(track, a_max)
    if not 0 <= step < len(steps):
        raise ValueError(f"There are {len(steps)} steps, counted from 0: no step {step}.")
    stretch = next(each for each in steps.stretches if step in each)
    f = kernel.Filter.of(steps.dims, p_min, radius)

    def prior_after(indices: np.ndarray, waits: np.ndarray) -> np.ndarray:
        prior = np.ones((kernel.SIZE, kernel.PADDED), np.float32)
        kernel.forward(f, steps.products[indices], waits[indices], prior, kernel.NO_STORE)
        return prior.T[: kernel.SIZE]

    forward_prior = prior_after(np.arange(stretch.start, step), steps.waits_after)
    backward_prior = prior_after(np.arange(stretch.stop - 1, step, -1), steps.waits)
    prior_after(np.array([step]), steps.waits)  # this leaves likelihood × a flat prior in `f`
    likelihood = f.product.T[: kernel.SIZE]
    grids = {
        "forward prior": forward_prior,
        "likelihood": likelihood,
        "backward prior": backward_prior,
        "posterior": forward_prior * likelihood * backward_prior,
    }
    return {name: grid / grid.sum() for name, grid in grids.items()}


def _check_settings(p_min: float | None, radius: int | None) -> None:
    if p_min is not None and not kernel.SMALLEST_P_MIN <= p_min <= 1:
        raise ValueError(f"p_min must lie between {kernel.SMALLEST_P_MIN:g} and 1, not {p_min}.")
    if radius is not None and radius not in range(kernel.MAX_RADIUS + 1):
        raise ValueError(f"radius must be 0 to {kernel.MAX_RADIUS} grid cells, not {radius}.")
