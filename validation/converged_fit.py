"""Checks of the converged fit: `uv run validation/converged_fit.py [seeds|direct|recovery]`."""

import sys

import numpy as np
import pandas as pd

from cellmotility.models.electrotaxis import Parameters, compare_models, corneal_study, fit
from electrotaxis_validation import importance_check, simulated_study


def seeds():
    """The 16 evidences of the corneal data over five seeds, against their reported errors."""
    study = corneal_study(convention="computed")
    table = pd.concat(
        compare_models(study, seed=seed, method="converged").to_frame() for seed in range(5)
    )
    by_model = table.groupby("model", sort=False)
    summary = by_model.log_evidence.agg(["mean", "std"]).assign(
        reported=by_model.standard_error.mean()
    )
    ratio = np.sqrt(((summary["std"] / summary.reported) ** 2).mean())
    print(f"Root mean square of sd / reported error: {ratio:.2f}")
    return summary


def direct():
    """Importance sampling with 100,000 simulated cells an assay at every draw, and no emulator."""
    study = corneal_study(convention="computed")
    rows = {}
    for model, draws in [("g4", 1000), ("g14", 1500), ("g1234", 4000)]:
        posterior = fit(study, model, "converged")
        fitted = {"fit": posterior.log_evidence, "fit_error": posterior.standard_error}
        rows[model] = fitted | importance_check(study, posterior, draws, 100_000, seed=1)
    return pd.DataFrame(rows).T


def recovery():
    """Which model ranks first on data simulated from each single effect, and from none."""
    rows = {}
    for convention, base in [("computed", (1, 0.05, 0.05)), ("printed", (1.5, 3, 0.03))]:
        for number, model in enumerate(["none", "g1", "g2", "g3", "g4"]):
            effect = {} if model == "none" else {f"gamma{number}": 0.5}
            truth = Parameters(*base, **effect)
            study = simulated_study(truth, number, convention=convention)
            ranking = compare_models(study, method="converged")
            table = ranking.to_frame()
            chances = table.set_index("model").probability
            rows[convention, truth.delta_w, model] = (
                table.model[0],
                chances.iloc[0],
                chances[model],
                ranking.ruled_out,
            )
    columns = ["first", "its probability", "the truth's probability", "ruled out unconverged"]
    return pd.DataFrame(
        rows.values(), pd.MultiIndex.from_tuples(rows, names=["convention", "ΔW", "truth"]), columns
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["seeds", "direct", "recovery"]:
        check = {"seeds": seeds, "direct": direct, "recovery": recovery}[name]
        print(f"\n{check.__doc__}")
        print(check().round(2).to_string(), flush=True)
