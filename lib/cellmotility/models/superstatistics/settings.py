"""Do the filter's results depend on p_min and on the box radius?

Any result changes under a setting that is wrong enough. So each setting is moved one small step
either way, and is judged at the step with the greater evidence: its closest rival.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.models.superstatistics.fitting import Superstatistics, superstatistics
from cellmotility.models.superstatistics.kernel import MAX_RADIUS, SMALLEST_P_MIN
from cellmotility.results import Result
from cellmotility.statistics.bootstrap import SKEW, effective_tracks, estimate, track_weights
from cellmotility.statistics.verdicts import Verdict, exceeds
from cellmotility.tracks.core import Tracks

P_MIN_FACTOR = 2
SLIGHT_CHANGE = 0.25
"""Of the posterior means, as a share of their spread. It leaves their correlation above 0.96."""
RARE_JUMPS = 0.02
"""Rare jumps in q or a, which a small sample may lack, add up to this much to the change."""
RARE_SPREAD = 1.5
"""They add to the spread too, which lowers the share. So the interval reaches further down."""
PARAMETERS = ["persistence", "activity"]


@dataclass(frozen=True, eq=False, repr=False)
class SettingsCheck(Result):
    """Whether the filter's results depend on its two settings.

    Attributes
    ----------
    depends_on_p_min, depends_on_radius : Verdict
        Each estimate is the root mean square change in the posterior means, over their spread.
    rivals, evidence_lost : dict
        For each setting, the value that it was judged at, and the log evidence that this gives up.
    """

    depends_on_p_min: Verdict
    depends_on_radius: Verdict
    rivals: dict[str, float]
    evidence_lost: dict[str, float]

    def to_frame(self) -> pd.DataFrame:
        """One row per setting."""
        verdicts = self.depends_on_p_min, self.depends_on_radius
        table = pd.concat([each.to_frame() for each in verdicts], ignore_index=True)
        return table.assign(
            rival=[*self.rivals.values()], evidence_lost=[*self.evidence_lost.values()]
        )

    def describe(self) -> dict[str, str]:
        facts = {}
        verdicts = self.depends_on_p_min, self.depends_on_radius
        for verdict, (name, rival) in zip(verdicts, self.rivals.items(), strict=True):
            gain = -self.evidence_lost[name]
            facts[f"closest rival {name}"] = (
                f"{rival:g}, which changes the log evidence by {gain:+.1f}"
            )
            facts[verdict.question] = verdict.describe()["verdict"]
        return facts


def check_filter_settings(
    tracks: Tracks, p_min: float, radius: int, a_max: float, bootstraps: int = 1000, seed: int = 0
) -> SettingsCheck:
    """Test whether superstatistics' results change at the closest rival of each setting.

    Parameters
    ----------
    tracks : Tracks
    p_min, radius, a_max
        The settings to check, as `Superstatistics.settings` gives them.
    bootstraps, seed : int
        The number of resamples of whole tracks behind the intervals, and their seed.

    Returns
    -------
    SettingsCheck

    Examples
    --------
    >>> from cellmotility.models.processes import autoregressive_walk
    >>> walks = autoregressive_walk(np.repeat([-0.5, 0.8], 20), np.repeat([0.3, 2], 20), count=20)
    >>> check_filter_settings(walks, p_min=1e-7, radius=2, a_max=10).depends_on_p_min.verdict
    'no'
    """
    best = superstatistics(tracks, p_min, radius, a_max)
    p_mins = [p for p in (p_min / P_MIN_FACTOR, p_min * P_MIN_FACTOR) if SMALLEST_P_MIN <= p <= 1]
    radii = [each for each in (radius - 1, radius + 1) if 0 <= each <= MAX_RADIUS]
    neighbours = {
        "p_min": [superstatistics(tracks, each, radius, a_max) for each in p_mins],
        "radius": [superstatistics(tracks, p_min, each, a_max) for each in radii],
    }
    rivals = {
        name: max(fits, key=lambda fit: fit.log_evidence) for name, fits in neighbours.items()
    }
    return SettingsCheck(
        depends_on_p_min=judge_change("p_min", best, rivals["p_min"], bootstraps, seed),
        depends_on_radius=judge_change("the box radius", best, rivals["radius"], bootstraps, seed),
        rivals={name: fit.settings[name] for name, fit in rivals.items()},
        evidence_lost={name: best.log_evidence - fit.log_evidence for name, fit in rivals.items()},
    )


def judge_change(
    setting: str, best: Superstatistics, rival: Superstatistics, bootstraps: int, seed: int
) -> Verdict:
    """Whether two fits to the same tracks differ by more than a slight share of their spread."""
    track = best.steps.track
    values = best.steps[PARAMETERS]
    weights = track_weights(track.nunique(), bootstraps, seed)
    counts = values.groupby(track).size().to_numpy()

    def mean(terms: pd.DataFrame) -> np.ndarray:
        return weights @ terms.groupby(track).sum().to_numpy() / (weights @ counts)[:, None]

    with np.errstate(invalid="ignore", divide="ignore"):
        variance = mean(values**2) - mean(values) ** 2
        change = np.sqrt(np.mean(mean((rival.steps[PARAMETERS] - values) ** 2) / variance, axis=1))
    found = estimate(change, effective_tracks(counts)).stretch(RARE_SPREAD, SKEW).clip(0)
    return exceeds(
        f"Do the results depend on {setting}?",
        "the change in the posterior means, as a share of their spread,",
        replace(found, high=found.high + RARE_JUMPS),
        null=SLIGHT_CHANGE,
        margin=SLIGHT_CHANGE,
    )
