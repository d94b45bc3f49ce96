"""Coverage, false mechanisms and bias of the whole-track fit, on tracks from the fine-step twin.

    python validation/whole_track_fit.py [--share 0.2] [--report] [PART ...]

Each experiment's result is a file under build/whole_track_fit/, so a run that is stopped resumes,
and several runs can share the parts out. Delete that folder after a change to the fit.
"""

import argparse
import json
import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from cellmotility.files import atomic
from cellmotility.inference import ConvergenceError
from cellmotility.models.electrotaxis import compare_models, with_scaled
from cellmotility.models.electrotaxis.assessment import REJECT_BELOW, predictive_check
from cellmotility.models.electrotaxis.model import NAMES
from cellmotility.models.electrotaxis.recordings import design
from whole_track_experiments import PARTS

FOLDER = Path(__file__).parents[1] / "build" / "whole_track_fit"
CONFIDENT = 0.9
PAPERS = [*NAMES, "V", "tau", "g"]


def one_experiment(part, repeat):
    experiment, _ = PARTS[part]
    rng = np.random.default_rng([repeat, zlib.crc32(part.encode())])
    recordings = experiment.film(rng)
    study = design(recordings).study
    start = time.process_time()
    try:
        ranking = compare_models(study, seed=rng.integers(2**32))
    except ConvergenceError as error:
        return {"part": part, "refused": str(error)}
    seconds = time.process_time() - start
    posterior = ranking.posteriors[experiment.model]
    truth = with_scaled(pd.DataFrame([experiment.cells])).iloc[0]
    table = posterior.to_frame().set_index("parameter")[["mean", "sd", "low", "high"]]
    return {
        "part": part,
        "seconds": seconds,
        "p_value": predictive_check(study, ranking.best, replicas=200).p_value,
        "self_check": posterior.settings["self_check"],
        "mechanisms": ranking.mechanisms().tolist(),
        "parameters": table.assign(truth=truth).reset_index().to_dict("records"),
    }


def run(parts, share):
    """Take the parts in turn, so that all are equally far along whenever this is stopped."""
    queue = [
        (repeat / PARTS[part][1], part, repeat)
        for part in parts
        for repeat in range(round(share * PARTS[part][1]))
    ]
    FOLDER.mkdir(parents=True, exist_ok=True)
    for _, part, repeat in sorted(queue):
        path = FOLDER / f"{part} {repeat}.json"
        if not path.exists():
            result = one_experiment(part, repeat)
            with atomic(path) as scratch:
                scratch.write_text(json.dumps(result))


def report(part):
    experiment, _ = PARTS[part]
    results = [json.loads(path.read_text()) for path in FOLDER.glob(f"{part} *.json")]
    fitted = [each for each in results if "refused" not in each]
    print(f"\n{part}: {len(results)} experiments, {len(results) - len(fitted)} refused")
    if not fitted:
        return
    print(f"  CPU seconds for a fit: {np.median([each['seconds'] for each in fitted]):.1f}")
    print(f"  worst self-check: {max(each['self_check'] for each in fitted):.2f}")
    is_confident = np.array([each["mechanisms"] for each in fitted]) > CONFIDENT
    is_planted = np.array([digit in experiment.model for digit in "1234"])
    print(f"  γ1 to γ4 got over 90% in {is_confident.sum(axis=0)}")
    is_misled = is_confident[:, ~is_planted].any(axis=1)
    passes = np.array([each["p_value"] >= REJECT_BELOW for each in fitted])
    print(f"  a false mechanism did in {is_misled.sum()}")
    print(f"  the check passed in {passes.sum()}, {(passes & is_misled).sum()} of them with one")
    if experiment.resting or experiment.wild:
        return  # the parameters have no true values

    rows = pd.DataFrame([row for each in fitted for row in each["parameters"]])
    rows = rows[rows.truth > 0]  # no central interval reaches a bound
    if not experiment.cells.pace_spread:
        rows = rows[rows.parameter != "pace_time"]
    rows["covers"] = rows.truth.between(rows.low, rows.high)
    rows["bias in sds"] = (rows["mean"] - rows.truth) / rows.sd
    papers = rows.parameter.isin(PAPERS)
    print(f"  coverage: {rows.covers.mean():.3f}; of the paper's: {rows.covers[papers].mean():.3f}")
    table = rows.groupby("parameter", sort=False)[["covers", "bias in sds"]].mean()
    print(table.T.round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--share", type=float, default=1.0, help="of each part's repeats")
    parser.add_argument("--report", action="store_true", help="run nothing new")
    arguments = parser.parse_args()
    if not arguments.report:
        run(arguments.parts, arguments.share)
    for name in arguments.parts:
        report(name)
