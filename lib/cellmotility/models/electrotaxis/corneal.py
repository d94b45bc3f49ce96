"""The experiment of Prescott et al.: corneal epithelial cells, without and with 200 mV/mm."""

from collections.abc import Callable

from cellmotility.models.electrotaxis.model import Convention, Field
from cellmotility.models.electrotaxis.study import Assay, Study
from cellmotility.models.electrotaxis.summaries import Window
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import load_dataset

PAPER_FIELD = Field.of({60: (1, 0), 180: (-1, 0)})
REPLICATES = {"replicate_1": [1], "replicate_2": [2], "combined": [1, 2]}
_ASSAYS = {
    "control": ("Ctrl", Field(), [Window(0, 60)]),
    "field": ("200mV", PAPER_FIELD, [Window(0, 12), Window(12, 36)]),
    "held out": ("200mV", PAPER_FIELD, [Window(36, 60)]),
}


def corneal_study(
    data: str = "combined",
    convention: Convention = "printed",
    assays: tuple[str, ...] = ("control", "field"),
    load: Callable[[str], Tracks] = load_dataset,
) -> Study:
    """The training data of `replicate_1`, `replicate_2` or both. A third assay is `"held out"`."""
    if data not in REPLICATES or not set(assays) <= set(_ASSAYS):
        raise ValueError(f"data is one of {list(REPLICATES)}, and assays some of {list(_ASSAYS)}.")
    chosen = []
    for name in assays:
        stem, field, windows = _ASSAYS[name]
        tracks = [load(f"corneal/{stem}-{replicate}") for replicate in REPLICATES[data]]
        chosen.append(Assay.of(name, tracks, field, windows))
    return Study(tuple(chosen), convention)
