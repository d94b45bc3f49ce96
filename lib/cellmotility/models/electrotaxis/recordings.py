"""From anyone's recordings to a `Study`: pooled, oriented, and with priors that suit the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis.model import Parameters
from cellmotility.models.electrotaxis.protocol import Field, Protocol, Recording
from cellmotility.models.electrotaxis.study import INTERVAL_DECIMALS, PAPER_PRIOR, Study
from cellmotility.models.electrotaxis.windows import MIN_CELLS, MIN_STEPS, cut
from cellmotility.results import InsufficientDataError, Result, stack
from cellmotility.statistics.steps import single_steps
from cellmotility.tracks.core import Tracks

MAX_ASSAYS = 60  # the time that a fit takes grows with their number
CLEAR_ALIGNMENT = 3  # standard errors: chance alone goes this far one way once in 700 times

# These upper bounds give about the paper's priors on the paper's cells.
MAX_V_IN_MEAN_SPEEDS = 3
MAX_D_PER_FRAME = 2.5


@dataclass(frozen=True, eq=False, repr=False)
class Design(Result):
    """A study made from recordings, and an account of the steps that it keeps.

    Attributes
    ----------
    study : Study
        The data and the priors, for `fit` or `compare_models`.
    recordings : tuple of Recording
        The recordings after pooling, with their fields as the models are given them.
    steps : pandas.DataFrame
        For each recording, the steps that are kept, those left out, and those of whole tracks:
        their number and share, and their mean speed and velocity along the field, in µm/min.
    kept_in_field : float
        The share of the steps in a field that the study holds.
    alignment_score : float
        The mean displacement along the stated field, in standard errors between tracks.
    reversed : bool
        Whether that score is clearly negative. Every field here is then the stated one's opposite.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> print(design([examples.simulated_recording()]).kept_in_field)
    1.0
    """

    study: Study
    recordings: tuple[Recording, ...]
    steps: pd.DataFrame
    kept_in_field: float
    alignment_score: float
    reversed: bool

    def oriented(self, protocol: Protocol) -> Protocol:
        """Orient a protocol as the fitted models must be given it.

        Parameters
        ----------
        protocol : Protocol
            Its field is in the directions in which the recordings' fields were stated.

        Returns
        -------
        Protocol
            The same protocol, with the opposite field if the design is `reversed`.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> recording = examples.simulated_recording()
        >>> design([recording]).oriented(Protocol(Field.of({0: (1, 0)}))).field.axis
        (1.0, 0.0)
        """
        if self.reversed:
            return replace(protocol, field=protocol.field.opposite())
        return protocol

    def to_frame(self) -> pd.DataFrame:
        """Return the table `steps`.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> design([examples.simulated_recording()]).to_frame().steps.tolist()
        [360, 360]
        """
        return self.steps

    def describe(self) -> dict[str, str]:
        """Return the study's own description.

        Returns
        -------
        dict of str

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> design([examples.simulated_recording()]).describe()["dish"]
        '30 cells, over 0–60 min'
        """
        return self.study.describe()


def design(
    recordings: Sequence[Recording], settled: bool = True, prior_width: float = 1.0
) -> Design:
    """Cut ragged tracks into windows, and choose priors that suit them.

    The study also holds the recordings, one for each dish, which is what the whole-track fit reads.
    For the other methods the priors are v < 3 × the mean speed, ΔW < 5, D < 2.5 / the shortest
    frame interval, and γ < 2 / the strongest field. docs/methods-electrotaxis.md gives the rules
    for the windows.

    Parameters
    ----------
    recordings : sequence of Recording
        At least one must have a field. Those that share a field and a frame interval are pooled.
    settled : bool
        Whether the cells were already crawling at the start, as for `Protocol`.
    prior_width : float
        It multiplies the width of every γ's prior.

    Returns
    -------
    Design
        Its `study` is in the printed convention.

    Raises
    ------
    InsufficientDataError
        If there is no field, no movement, or too few tracks of enough steps.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> design([examples.simulated_recording()])
    Design
      dish: 30 cells, over 0–60 min
      convention: printed
    """
    strongest = max(each.field.strongest for each in recordings)
    if not strongest:
        raise InsufficientDataError(
            "No recording has a field, so there is nothing to tell the models apart."
        )
    score = _alignment_score([each for each, _ in pool(recordings)])
    against_field = score < -CLEAR_ALIGNMENT
    if against_field:  # no γ is negative, so the model's field must point where the cells go
        recordings = [each._replace(field=each.field.opposite()) for each in recordings]
    groups = pool(recordings)
    pooled = [each for each, _ in groups]

    assays = []
    tables = {}
    for each, dishes in groups:
        own_assays, kept = cut(each, settled)
        cells = {cell for assay in own_assays for cell in assay.summaries.index}
        if len(cells) < MIN_CELLS:
            raise InsufficientDataError(
                f"{each.name}: the fit needs {MIN_CELLS} tracks with {MIN_STEPS} steps in a row."
            )
        assays += [replace(assay, recordings=dishes) for assay in own_assays]
        tables[each.name] = _steps(each).assign(kept=kept)
    if len(assays) > MAX_ASSAYS:
        raise ValueError(
            f"The protocols need {len(assays)} kinds of window; the limit is {MAX_ASSAYS}."
        )

    steps = stack("recording", tables)
    in_field = steps[steps.along_field.notna()]
    if in_field[in_field.kept].groupby(["recording", "track"]).ngroups < MIN_CELLS:
        raise InsufficientDataError(
            f"The fit needs {MIN_CELLS} tracks with {MIN_STEPS} steps in the field."
        )
    if not steps.speed.any():
        raise InsufficientDataError("No cell moves.")

    max_gamma = PAPER_PRIOR.gamma1 * prior_width / strongest
    prior = Parameters(
        v=MAX_V_IN_MEAN_SPEEDS * steps.speed.mean(),
        delta_w=PAPER_PRIOR.delta_w,
        D=MAX_D_PER_FRAME / min(each.tracks.frame_interval for each in pooled),
        gamma1=max_gamma,
        gamma2=max_gamma,
        gamma3=max_gamma,
        gamma4=max_gamma,
    )
    return Design(
        study=Study(tuple(assays), "printed", prior, prior_width),
        recordings=tuple(pooled),
        steps=_selection(steps),
        kept_in_field=in_field.kept.mean(),
        alignment_score=score,
        reversed=against_field,
    )


def pool(recordings: Sequence[Recording]) -> list[tuple[Recording, tuple[Recording, ...]]]:
    """Join the recordings that share a field and a frame interval, under unique names.

    Each joined recording comes with its members.
    """
    groups: dict[tuple[Field, float], list[Recording]] = {}
    for each in recordings:
        interval = round(each.tracks.frame_interval, INTERVAL_DECIMALS)
        groups.setdefault((each.field, interval), []).append(each)
    pooled: list[tuple[Recording, tuple[Recording, ...]]] = []
    for (field, _), members in groups.items():
        name = " + ".join(each.name for each in members)
        if any(name == each.name for each, _ in pooled):
            name += f" ({len(pooled) + 1})"
        tracks = Tracks.join([each.tracks.in_plane() for each in members])
        pooled.append((Recording(name, tracks, field), tuple(members)))
    return pooled


def steps_used(recordings: Sequence[Recording]) -> pd.DataFrame:
    """Count what the whole-track fit uses, which is every step, in the form of `Design.steps`."""
    tables = {each.name: _steps(each, across_gaps=True).assign(kept=True) for each in recordings}
    return _selection(stack("recording", tables))


def _steps(recording: Recording, across_gaps: bool = False) -> pd.DataFrame:
    """Tabulate each step's speed, and its velocity along the field if the field is on."""
    tracks = recording.tracks
    rows, _ = single_steps(tracks)
    if across_gaps:
        rows = np.flatnonzero(np.diff(tracks.track_index) == 0)
    track = tracks.track_index[rows]
    frames = tracks.frames[rows + 1] - tracks.frames[rows]
    vectors = tracks.positions[rows + 1] - tracks.positions[rows]
    velocities = vectors / (frames * tracks.frame_interval)[:, None]
    midpoints = (tracks.frames[rows] + frames / 2) * tracks.frame_interval
    field = recording.field.at(midpoints)
    strength = np.hypot(*field.T)
    strength[strength == 0] = np.nan
    has_every_frame = tracks.point_counts == np.ptp(tracks.frames) + 1
    return pd.DataFrame(
        {
            "track": track,
            "speed": np.hypot(*velocities.T),
            "along_field": (velocities * field).sum(axis=1) / strength,
            "whole": has_every_frame[track],
        }
    )


def _alignment_score(recordings: Sequence[Recording]) -> float:
    """Return the mean displacement along the field, in standard errors between tracks."""
    in_field = [_steps(each).dropna() for each in recordings]
    totals = pd.concat(steps.groupby("track").along_field.sum() for steps in in_field)
    return float(totals.mean() / totals.sem()) if totals.sem() > 0 else 0.0


def _selection(steps: pd.DataFrame) -> pd.DataFrame:
    """Compare the kept steps with those left out, and with those of whole tracks alone."""
    parts = {
        "kept": steps[steps.kept],
        "left out": steps[~steps.kept],
        "whole tracks only": steps[steps.whole],
    }
    groups = stack("which", parts).groupby(["recording", "which"], as_index=False)
    table = groups.agg(
        steps=("speed", "size"),
        speed=("speed", "mean"),
        velocity_along_field=("along_field", "mean"),
    )
    table["share"] = table.steps / table.recording.map(steps.recording.value_counts())
    return table[["recording", "which", "steps", "share", "speed", "velocity_along_field"]]
