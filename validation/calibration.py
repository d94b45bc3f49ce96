"""Do 90% intervals cover the truth nine times in ten? `uv run validation/calibration.py [COUNT]`.

Each data set has 55 control and 55 field tracks of 20 frames, simulated from parameters drawn from
the prior of model {4}. It is done twice: with real tracks, and with summaries drawn from the
Gaussian that the synthetic likelihood assumes. The second tests the method alone, so a gap between
the two is the cost of that assumption.
"""

import sys

import pandas as pd
from scipy import stats

from cellmotility import paths
from electrotaxis_validation import calibrate

QUANTITIES = ["v", "delta_w", "D", "gamma4", "V", "tau", "g"]

if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    low, high = stats.binom.interval(0.95, count, 0.9)
    print(f"Nominal coverage, with its 95% binomial range: 0.9 ({low / count} to {high / count})")
    paths.default_out().mkdir(exist_ok=True)
    for name, gaussian in [("gaussian", True), ("tracks", False)]:
        ranks = calibrate(count, "g4", gaussian, frames=20)
        ranks.to_csv(paths.default_out() / f"calibration_{name}.csv", index=False)
        covered = (ranks[QUANTITIES] > 0.05) & (ranks[QUANTITIES] < 0.95)
        print(f"\n{name}: {ranks.v.isna().sum()} of {count} fits did not converge")
        print(covered.mean().round(3).to_frame("all").T.to_string())
        for column, edges in [("true_delta_w", [0, 1, 3, 5]), ("true_D", [0, 0.05, 0.2, 0.5])]:
            groups = covered.groupby(pd.cut(ranks[column], edges), observed=True)
            print(groups.mean().round(2).assign(sets=groups.size()).to_string())
