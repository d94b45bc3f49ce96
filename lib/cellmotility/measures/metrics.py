"""The measures of one track that other tools give too, and the motion that all tracks share."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from cellmotility.results import InsufficientDataError, Result
from cellmotility.statistics.bootstrap import FEWEST_TRACKS, Estimate
from cellmotility.statistics.steps import links, norms, track_means, turns
from cellmotility.statistics.tamsd import tamsd
from cellmotility.tracks.core import AXES, Tracks

ALPHA_LAGS = 10


def track_metrics(tracks: Tracks, direction: float = 0, arrest_speed: float = 2) -> pd.DataFrame:
    """A row a track, in µm, minutes and radians; what a track cannot give is NaN.

    `direction` is that of the cue, in degrees from +x towards +y. A cell is arrested while it is
    slower than `arrest_speed` µm/min. The path crosses a gap in a straight line, in the time that
    really passed. Turns and arrest use only the steps of one frame.
    """
    if not (math.isfinite(direction) and 0 < arrest_speed < math.inf):
        raise ValueError("The direction must be finite, and the arrest speed above 0.")
    rows, moves, waits = links(tracks)
    owner, lengths, single = tracks.track_index[rows], norms(moves), waits == 1
    net, angle = tracks.net_displacements, math.radians(direction)
    along = net[:, :2] @ [math.cos(angle), math.sin(angle)]
    across = net[:, :2] @ [-math.sin(angle), math.cos(angle)]
    path, reach = np.bincount(owner, lengths, len(tracks)), norms(net)
    turn = turns(rows[single], moves[single], lengths[single])
    arrested = lengths[single] < arrest_speed * tracks.frame_interval
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = {
            "track": tracks.ids,
            "points": tracks.point_counts,
            "missing_frames": tracks.missing_frames,
            "duration": tracks.durations,
            "path_length": path,
            "displacement": reach,
            "mean_speed": path / tracks.durations,
            "straightness": reach / path,
            "mean_turn": track_means(turn, owner[single], len(tracks)),
            "arrest_coefficient": track_means(arrested, owner[single], len(tracks)),
            "forward_migration_index": along / path,
            "sideways_migration_index": across / path,
            "directedness": along / reach,
            "alpha": _alphas(tracks) if len(rows) else math.nan,
        }
    return pd.DataFrame(columns)


def _alphas(tracks: Tracks) -> np.ndarray:
    """Over three to `ALPHA_LAGS` lags within half the track: beyond, a TAMSD is mostly chance."""
    msd = tamsd(tracks, ALPHA_LAGS * tracks.frame_interval)
    kept = np.where(2 * np.arange(1, ALPHA_LAGS + 1) <= tracks.spans[:, None], msd.per_track, 0)
    return np.where((kept > 0).sum(axis=1) >= 3, replace(msd, per_track=kept).track_alphas, np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class CommonMotion(Result):
    """The mean `velocity` on each axis (µm/min), and the `p` value of its being 0 on all.

    It accounts for a `share` of the squared net displacements. `headings` are their directions,
    in radians from +x towards +y.
    """

    velocity: tuple[Estimate, ...]
    p: float
    share: float
    headings: np.ndarray

    @property
    def vector(self) -> np.ndarray:
        return np.array([each.value for each in self.velocity])

    def to_frame(self) -> pd.DataFrame:
        """How many tracks head into each sector of 20°."""
        counts = np.bincount(np.round(np.degrees(self.headings) / 20).astype(int) % 18, None, 18)
        return pd.DataFrame({"degrees": 20 * np.arange(18), "tracks": counts})

    def describe(self) -> dict[str, str]:
        pairs = zip(AXES, self.velocity, strict=False)
        return {f"mean velocity along {axis} (µm/min)": str(each) for axis, each in pairs}


def common_motion(tracks: Tracks) -> CommonMotion:
    """Σ net displacement / Σ duration, with Hotelling's T² test on the net displacements.

    Each track is one observation, since a persistent cell's steps are not independent.
    """
    kept = tracks.spans > 0
    net, durations, count = tracks.net_displacements[kept], tracks.durations[kept], kept.sum()
    if not count:
        raise InsufficientDataError("No track has two points, so there are no displacements.")
    velocity = net.sum(axis=0) / durations.sum()
    margin, p = np.full(tracks.dims, np.nan), math.nan
    if count >= FEWEST_TRACKS:
        residuals = net - np.outer(durations, velocity)
        errors = residuals.std(axis=0, ddof=1) * math.sqrt(count) / durations.sum()
        margin = stdtrit(count - 1, 0.975) * errors
        # Regressing 1 on the displacements gives T² even where an axis never moves.
        weights, _, rank, _ = np.linalg.lstsq(net, np.ones(count))
        unexplained = max(np.mean((1 - net @ weights) ** 2), 1e-300)
        ratio = max(1 / unexplained - 1, 0) * (count - rank) / max(rank, 1)
        p = float(fdtrc(rank, count - rank, ratio)) if rank else 1.0
    estimates = tuple(map(Estimate, velocity, velocity - margin, velocity + margin))
    x, y = net[net[:, :2].any(axis=1), :2].T
    share = np.sum(np.outer(durations, velocity) ** 2) / (np.sum(net**2) or 1)
    return CommonMotion(estimates, p, min(float(share), 1), np.arctan2(y, x))


def about_common_motion(tracks: Tracks) -> Tracks:
    """The tracks as seen from a point that moves at their mean velocity."""
    shift = np.outer(tracks.times, common_motion(tracks).vector)
    return replace(tracks, positions=tracks.positions - shift)
