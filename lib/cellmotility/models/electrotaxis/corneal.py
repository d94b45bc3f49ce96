"""The experiment of Prescott et al.: corneal epithelial cells, without and with 200 mV/mm."""

from collections.abc import Callable

from cellmotility.models.electrotaxis.model import Convention
from cellmotility.models.electrotaxis.protocol import Field
from cellmotility.models.electrotaxis.study import Assay, Study
from cellmotility.models.electrotaxis.summaries import Window
from cellmotility.tracks.core import Tracks
from cellmotility.tracks.datasets import load_dataset

PAPER_FIELD = Field.of({60: (1, 0), 180: (-1, 0)})
"""The paper's field: off for an hour, along +x for two hours, and then reversed."""

REPLICATES = {"replicate_1": [1], "replicate_2": [2], "combined": [1, 2]}
_ASSAYS = {  # the start of the files' names, the field, and the windows in frames of 5 min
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
    """Summarise the paper's measured tracks, as the paper does.

    Parameters
    ----------
    data : {"combined", "replicate_1", "replicate_2"}
        Both replicates of each experiment, or one of them.
    convention : {"printed", "computed"}
        The noise of the paper's printed equations, or that behind its published numbers.
    assays : tuple of str
        Any of "control" (0 to 300 min), "field" (0 to 60 and 60 to 180 min) and "held out"
        (180 to 300 min, after the field reverses). The default is the paper's training data.
    load : callable
        It returns the tracks for a name such as "corneal/Ctrl-1". The default may download them.

    Returns
    -------
    Study
        It has the paper's priors, and its unpolarised start, for the synthetic likelihood.

    Examples
    --------
    Simulated tracks stand in for the measured ones here, so that nothing is downloaded.

    >>> from cellmotility.models.standins import stand_in
    >>> corneal_study("replicate_1", load=stand_in)
    Study
      control: 27 cells, over 0–300 min
      field: 27 cells, over 0–60 min and 60–180 min
      convention: printed
    """
    if data not in REPLICATES:
        raise ValueError(f"data must be one of {', '.join(REPLICATES)}; not {data!r}.")
    if not set(assays) <= set(_ASSAYS):
        raise ValueError(f"assays must be some of {', '.join(_ASSAYS)}; not {assays!r}.")
    chosen = []
    for name in assays:
        stem, field, windows = _ASSAYS[name]
        tracks = [load(f"corneal/{stem}-{replicate}") for replicate in REPLICATES[data]]
        chosen.append(Assay.of(name, tracks, field, windows))
    return Study(tuple(chosen), convention, settled=True)  # as the first frames show them to be
