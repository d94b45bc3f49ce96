import numba
import numpy as np

from cellmotility.parallel import run_jobs, shares


def test_jobs_share_the_cores_and_leave_the_setting_alone():
    cores = numba.get_num_threads()
    for count in 0, 1, 2, 2 * cores:
        found = dict(run_jobs([numba.get_num_threads] * count))
        assert found == {job: max(cores // count, 1) for job in range(count)}
    assert numba.get_num_threads() == cores


def test_shares_tile_the_items_in_runs_of_a_few_milliseconds():
    costs = np.random.default_rng(0).exponential(1e6, 200)
    parts = shares(costs)
    assert [item for part in parts for item in range(200)[part]] == list(range(200))
    assert max(costs[part][1:].sum() for part in parts) < 5e6
