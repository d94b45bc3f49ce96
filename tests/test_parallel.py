import time
from threading import Event

import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_info

from cellmotility.parallel import map_threads, run_jobs, shares


def test_jobs_share_the_cores_and_leave_the_setting_alone():
    cores = numba.get_num_threads()
    for count in 0, 1, 2, 2 * cores:
        found = dict(run_jobs([numba.get_num_threads] * count))
        assert found == {job: max(cores // count, 1) for job in range(count)}
    assert numba.get_num_threads() == cores


def test_an_error_in_one_job_stops_those_that_are_running():
    started, rounds = Event(), []

    def endless():
        started.set()
        for number in range(3000):
            rounds.append(number)
            map_threads(time.sleep, [0.01])

    def failing():
        started.wait(5)
        raise ValueError("no")

    before = threadpool_info()
    with pytest.raises(ValueError, match="no"):
        list(run_jobs([failing, endless]))
    assert len(rounds) < 3000
    assert threadpool_info() == before


def test_shares_tile_the_items_in_runs_of_a_few_milliseconds():
    costs = np.random.default_rng(0).exponential(1e6, 200)
    parts = shares(costs)
    assert [item for part in parts for item in range(200)[part]] == list(range(200))
    assert max(costs[part][1:].sum() for part in parts) < 5e6
