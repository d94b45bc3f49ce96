"""Choosing between a paper's measured tracks and their simulated stand-ins, out loud."""

import sys

from cellmotility.tracks.datasets import DataUnavailableError, fetch

MEASURED = {
    "electrotaxis": [
        "corneal/Ctrl-1",
        "corneal/Ctrl-2",
        "corneal/200mV-1",
        "corneal/200mV-2",
        "corneal_posteriors/replicate_1_post",
        "corneal_posteriors/replicate_2_post",
        "corneal_posteriors/merged_data_post",
    ],
    "progenitors": ["t_cells/no_attraction", "t_cells/positive_attraction"],
}


def choose_data(paper: str, data: str) -> str:
    """Return "measured" or "simulated". For "auto", it is the first if every file can be had."""
    if data not in ("auto", "measured", "simulated"):
        raise ValueError(f"data must be auto, measured or simulated, not {data!r}.")
    if data != "simulated":
        try:
            for name in MEASURED[paper]:
                fetch(name)
            return "measured"
        except DataUnavailableError as error:
            if data == "measured":
                raise
            print(error, file=sys.stderr)
    print(f"{paper}: using SIMULATED STAND-INS. This is not a reproduction.", file=sys.stderr)
    return "simulated"
