"""How much of the reproduction depends on the seed? `uv run validation/reproduction_seeds.py`.

For each of three seeds, Algorithm 1 fits the control model and model {4} to each replicate and to
both, at the paper's settings. That gives Tables S1 and S2, and the posteriors' 42 means and sds.
They are written to `data/reproduction_seeds.csv`, which notebooks 5 and 7 show beside their own.
The fits take some minutes. With `--stored`, the script only summarises that file again.
"""

import sys
from functools import partial

import pandas as pd

from cellmotility import paths
from cellmotility.models.electrotaxis import corneal_study, fit
from cellmotility.models.electrotaxis.prediction import cross_validate, predict
from cellmotility.parallel import run_jobs
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce.table_patterns import SEEDS_FILE, table_patterns

SEEDS = (0, 1, 7)
DATA = ("replicate_1", "replicate_2", "combined")
TABLES = {"Table S1": ("control", ("control",)), "Table S2": ("g4", ("control", "field"))}


def quantities(seed):
    """What notebooks 5 and 7 compare with the paper, under its name in `data/published.csv`."""
    ours = {}
    for name, (model, assays) in TABLES.items():
        studies = [corneal_study(data, "computed") for data in DATA]
        jobs = [partial(fit, study, model, "algorithm1", seed) for study in studies]
        fitted = {(DATA[k], model): posterior for k, posterior in sorted(run_jobs(jobs))}
        replicates = {data: corneal_study(data, "computed", assays) for data in DATA[:2]}
        predicted = {
            data: predict(posterior.samples, replicates["replicate_1"], seed)
            for (data, _), posterior in fitted.items()
        }
        ours |= paper.table_quantities(cross_validate(predicted, replicates), name)
        ours |= paper.posterior_quantities(fitted)
    return ours


def agreement(by_seed):
    """For each seed, the largest gap in each table, and how many means and sds agree."""
    published = pd.read_csv(paths.DATA / "published.csv", index_col="quantity").loc[by_seed.index]
    gaps = by_seed.sub(published.published, axis=0).abs()
    agrees = gaps.le(published.tolerance, axis=0)
    rows = {f"{name}, largest gap": gaps.filter(like=name, axis=0).max() for name in TABLES}
    moments = agrees.filter(regex="^posterior", axis=0)
    rows[f"of the {len(moments)} means and sds, agree"] = moments.sum()
    return pd.DataFrame(rows).T


def best_posteriors(name, by_seed):
    """For each seed, the posterior that predicts each replicate best."""
    entries = by_seed.filter(like=name, axis=0)
    labels = entries.index.str.extract(r", (?P<posterior>\w+) posterior on (?P<data>\w+)")
    return entries.set_axis(labels.posterior).groupby(labels.data.to_numpy()).idxmax()


if __name__ == "__main__":
    if "--stored" not in sys.argv:
        table = pd.DataFrame({f"seed_{seed}": quantities(seed) for seed in SEEDS})
        table.to_csv(SEEDS_FILE, index_label="quantity", float_format="%.7g")
    by_seed = pd.read_csv(SEEDS_FILE, index_col="quantity")
    print(agreement(by_seed).round(1))
    for name in TABLES:
        print(f"\n{name}: the best posterior for each replicate, and the leads between posteriors")
        print(best_posteriors(name, by_seed))
        patterns = table_patterns(name, by_seed.seed_0).drop(columns="lead_in_this_run")
        print(patterns.round(1).to_string(index=False))
