"""From anyone's recordings to a `Study`: pooled, oriented, and with priors to scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.model import Field, Parameters, Protocol
from cellmotility.models.electrotaxis.study import Study
from cellmotility.models.electrotaxis.windows import MIN_CELLS, MIN_STEPS, Recording, cut
from cellmotility.results import Result, stack
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks

MAX_ASSAYS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Design(Result):
    """A study, the recordings behind it, and how their steps were kept or left out.

    `drift_score` is the displacement along the stated field, in standard errors between tracks. If
    it is clearly negative the design is `reversed`: every field here is the stated one's opposite.
    """

    study: Study
    recordings: tuple[Recording, ...]
    steps: pd.DataFrame
    kept_in_field: float  # the share of the steps in a field that the study holds
    drift_score: float
    reversed: bool

    def oriented(self, protocol: Protocol) -> Protocol:
        """A protocol as the fitted models must be given it."""
        return replace(protocol, field=protocol.field.opposite()) if self.reversed else protocol

    def to_frame(self) -> pd.DataFrame:
        return self.steps

    def describe(self) -> dict[str, str]:
        return self.study.describe()


def design(
    recordings: Sequence[Recording], settled: bool = True, prior_width: float = 1.0
) -> Design:
    """Cut recordings into windows. Those that share a field and a frame interval are pooled.

    The priors are v < 3 × the mean speed, ΔW < 5, D < 2.5 / the shortest frame interval, and
    γ < 2 × `prior_width` / the strongest field. On the corneal cells that is about the paper's.
    """
    strongest = max(each.field.strongest for each in recordings)
    if not strongest:
        raise ValueError("No recording has a field, so there is nothing to tell the models apart.")
    pooled = _pool(recordings)
    # No γ is negative, so the model's field must point where the cells go.
    score = _drift_score(pooled)
    if backwards := score < -3:
        pooled = [each._replace(field=each.field.opposite()) for each in pooled]

    assays, tables = [], {}
    for each in pooled:
        steps = _steps(each)
        own, steps["kept"] = cut(each, settled)
        if len({cell for assay in own for cell in assay.summaries.index}) < MIN_CELLS:
            raise ValueError(
                f"{each.name}: the fit needs {MIN_CELLS} tracks with {MIN_STEPS} steps in a row."
            )
        assays += own
        tables[each.name] = steps
    if len(assays) > MAX_ASSAYS:
        raise ValueError(
            f"The protocols need {len(assays)} kinds of window; the limit is {MAX_ASSAYS}."
        )

    steps = stack("recording", tables)
    shortest = min(each.tracks.frame_interval for each in pooled)
    in_field = steps[steps.drift.notna()]
    if in_field[in_field.kept].groupby(["recording", "track"]).ngroups < MIN_CELLS:
        raise ValueError(f"The fit needs {MIN_CELLS} tracks with {MIN_STEPS} steps in the field.")
    if not steps.speed.any():
        raise ValueError("No cell moves.")
    prior = Parameters(
        3 * steps.speed.mean(), 5, 2.5 / shortest, *[2 * prior_width / strongest] * 4
    )
    return Design(
        Study(tuple(assays), "printed", prior),
        tuple(pooled),
        _selection(steps),
        in_field.kept.mean(),
        score,
        backwards,
    )


def _pool(recordings: Sequence[Recording]) -> list[Recording]:
    groups: dict[tuple[Field, float], list[Recording]] = {}
    for each in recordings:
        groups.setdefault((each.field, round(each.tracks.frame_interval, 9)), []).append(each)
    pooled: list[Recording] = []
    for (field, _), members in groups.items():
        name = " + ".join(each.name for each in members)
        name += f" ({len(pooled) + 1})" * any(name == each.name for each in pooled)
        pooled.append(
            Recording(name, Tracks.join([each.tracks.in_plane() for each in members]), field)
        )
    return pooled


def _steps(recording: Recording) -> pd.DataFrame:
    """A row a step: its speed, and its velocity along the field if that is on."""
    tracks = recording.tracks
    rows, vectors = single_steps(tracks)
    owner, frames = tracks.track_index[rows], tracks.frames[rows]
    velocities = vectors / tracks.frame_interval
    field = recording.field.at((frames + 0.5) * tracks.frame_interval)
    strength = np.hypot(*field.T)
    return pd.DataFrame(
        {
            "track": owner,
            "speed": np.hypot(*velocities.T),
            "drift": (velocities * field).sum(axis=1) / np.where(strength > 0, strength, np.nan),
            "whole": (tracks.point_counts == np.ptp(tracks.frames) + 1)[owner],
        }
    )


def _drift_score(recordings: Sequence[Recording]) -> float:
    """The mean displacement along the field, in standard errors between tracks."""
    totals = pd.concat(_steps(each).dropna().groupby("track").drift.sum() for each in recordings)
    return float(totals.mean() / totals.sem()) if totals.sem() > 0 else 0.0


def _selection(steps: pd.DataFrame) -> pd.DataFrame:
    """Kept steps beside those left out, and beside what keeping only whole tracks would give."""
    parts = {"kept": steps.kept, "left out": ~steps.kept, "whole tracks only": steps.whole}
    table = stack("which", {name: steps[chosen] for name, chosen in parts.items()})
    table = table.groupby(["recording", "which"], as_index=False).agg(
        steps=("speed", "size"), speed=("speed", "mean"), velocity_along_field=("drift", "mean")
    )
    table.insert(3, "share", table.steps / table.recording.map(steps.recording.value_counts()))
    return table
