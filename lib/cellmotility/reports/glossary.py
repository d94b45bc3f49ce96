"""The one name, the unit and the definition of everything that a page measures."""

from collections.abc import Iterable

import pandas as pd

from cellmotility.measures.replicates import MEASURES

LABELS = MEASURES | {
    "points": "number of points",
    "missing_frames": "number of missing frames",
    "duration": "duration (min)",
    "path_length": "path length (µm)",
    "displacement": "net displacement (µm)",
    "path_speed": "path length per time (µm/min)",
    "sideways_migration_index": "sideways migration index",
    "tamsd": "TAMSD (µm²)",
    "autocorrelation": "velocity autocorrelation (µm²/min²)",
    "relative_autocorrelation": "relative velocity autocorrelation",
    "rms_speed": "root mean square speed S (µm/min)",
    "noise": "localisation noise σ (µm)",
    "shape": "shape γ",
    "G": "non-Gaussianity G",
    "beta": "exponent β",
    "mu": "exponent μ",
}

DEFINITIONS = {
    "mean_speed": "The mean length of a cell's steps from one frame to the next, over the time "
    "between frames. A move across a gap is not a step.",
    "straightness": "The distance from start to end over the length of the path: 1 for a straight "
    "line, and 0 for a loop. It falls as a cell is followed for longer.",
    "arrest_coefficient": "The share of a cell's steps that are slower than the arrest speed.",
    "diffusivity": "How fast the cells spread in the long run, which is also called the "
    "diffusivity D. The mean square displacement along each axis then grows by 2D a minute.",
    "mean_turn": "The mean angle between one step and the next: 0 is straight on, 1.57 is what "
    "chance gives, and 3.14 is straight back.",
    "directedness": "The cosine of the angle between a cell's net displacement and the cue: 1 is "
    "towards it, −1 is away from it, and chance gives a mean of 0.",
    "forward_migration_index": "The net displacement towards the cue, over the length of the path.",
    "sideways_migration_index": "The net displacement at a right angle to the cue, over the length "
    "of the path.",
    "persistence_time": "The time in which a cell forgets the direction that it had.",
    "alpha": "The power of the lag with which the TAMSD grows: 1 for a random walk, and 2 for a "
    "straight line.",
    "run_length": "The mean length of a cell's straight runs. Moves shorter than a radius R are "
    "ignored.",
    "run_time": "The mean time that one of those runs takes.",
    "run_turn": "The mean angle between one run and the next.",
    "persistence": "How much of its last step a cell repeats: 1 keeps straight on, and −1 turns "
    "back.",
    "activity": "The size of the random part of a cell's velocity, which its last step does not "
    "explain.",
    "points": "The frames in which a cell was seen.",
    "missing_frames": "The frames between its first and its last in which it was not seen.",
    "duration": "The time from a track's first point to its last.",
    "path_length": "The sum of the distances between successive points.",
    "displacement": "The distance from a track's first point to its last.",
    "path_speed": "The path length over the duration. Gaps make it lower than the speed.",
    "tamsd": "The time-averaged mean square displacement: the mean of the squared distance that a "
    "cell covers in a given time, which is called the lag.",
    "autocorrelation": "The mean product of a cell's velocity and its velocity one lag later. "
    "It is 0 once the cell has forgotten its course.",
    "relative_autocorrelation": "How much a cell's velocity resembles its velocity one lag later: "
    "1 is the same, and 0 is unrelated. The cells' mean velocity is taken out first.",
    "rms_speed": "The typical speed of the persistent part of the motion, free of noise.",
    "noise": "The error in each recorded coordinate, with any wobble of the cell's centre.",
    "shape": "The shape of the distribution of displacements: 2 for a Gaussian, and less if very "
    "long and very short ones are more common.",
    "G": "How far the displacements are from a Gaussian, for which it is 0.",
    "beta": "The power of the lag with which a typical displacement grows: 0.5 for a random walk.",
    "mu": "The power with which long straight flights become rare. A Lévy walk has less than 3.",
}
"""In the order in which a page gives them: the plainest first, and exponents after those."""


def name(measure: str) -> str:
    """A measure's name, without its unit."""
    return LABELS[measure].partition(" (")[0]


def unit(measure: str) -> str:
    """A measure's unit, which is empty for a pure number."""
    return LABELS[measure].partition(" (")[2].removesuffix(")")


def amount(value: float, measure: str) -> str:
    """A value to three digits, with its unit."""
    return f"{float(f'{value:.3g}'):g} {unit(measure)}".strip()


def in_order(measures: Iterable[str]) -> list[str]:
    """Those of the names that are measures, in the order in which a page gives them."""
    wanted = set(measures)
    return [measure for measure in DEFINITIONS if measure in wanted]


def table(measures: Iterable[str]) -> pd.DataFrame:
    """One row per measure, with its unit and its definition."""
    rows = [(name(each), unit(each) or "none", DEFINITIONS[each]) for each in in_order(measures)]
    return pd.DataFrame(rows, columns=["measure", "unit", "definition"])
