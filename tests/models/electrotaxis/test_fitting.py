import os
import pickle
import signal
import threading
import time
from functools import partial

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellmotility.inference import ConvergenceError
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis import (
    MODELS,
    Parameters,
    compare_models,
    corneal_study,
    fit,
)
from cellmotility.models.electrotaxis.coordinates import RescaledProblem
from cellmotility.models.electrotaxis.fitting import model_prior
from cellmotility.models.electrotaxis.identifiability import (
    from_scaled,
    how_determined,
    with_scaled,
)
from cellmotility.models.electrotaxis.model import parameter_names
from cellmotility.parallel import run_jobs
from electrotaxis_validation import calibrate, importance_check, simulated_study

TRUTH = Parameters(1, 0.1, 0.05, gamma4=1)
SMALL = {"frames": 12, "cells": 30}


@pytest.fixture(scope="module")
def study():
    return simulated_study(TRUTH, seed=1, **SMALL)


def test_there_are_16_models_named_for_their_gammas():
    assert len(set(MODELS)) == 16
    assert parameter_names("g24") == ["v", "delta_w", "D", "gamma2", "gamma4"]
    assert parameter_names("control") == parameter_names("none") == ["v", "delta_w", "D"]


def test_the_prior_in_rescaled_coordinates_is_the_uniform_prior(study):
    columns, prior = model_prior(study, "g1234")
    problem = RescaledProblem(study, columns, prior)
    parameters = prior.draw(5, np.random.default_rng(0))
    points = problem.coordinates(parameters)
    np.testing.assert_allclose(problem.parameters(points), parameters)
    for point, log_density in zip(points, problem.log_density(points), strict=True):
        nudges = 1e-6 * np.eye(7)
        jacobian = (problem.parameters(point + nudges) - problem.parameters(point - nudges)) / 2e-6
        assert log_density == pytest.approx(
            np.linalg.slogdet(jacobian)[1] - prior.log_volume, abs=1e-5
        )


def test_scaled_quantities():
    row = with_scaled(from_scaled(0.5, np.array([2.0]), np.array([0.02]), np.array([1.2]))).iloc[0]
    np.testing.assert_allclose(row, [1, 1 / 64, 0.08, 0.6, 2, 0.02, 1.2])


def test_status_tells_the_data_from_the_prior():
    rng = np.random.default_rng(0)
    D = rng.uniform(0.2, 0.5, 2000)
    samples = pd.DataFrame(
        {"D": D, "v": 0.3 / D, "gamma1": rng.exponential(0.01, 2000), "V": rng.normal(2, 0.1, 2000)}
    )
    status = how_determined(samples, pd.Series({"v": 5, "D": 0.5, "gamma1": 2}))
    assert status["D"] == status["v"] == "depends on the prior's upper bound on D"
    assert status["gamma1"].startswith("upper limit only")
    assert status["V"] == "determined"


def test_the_converged_fit_agrees_with_direct_importance_sampling(study):
    posterior = fit(study, "g4", "converged")
    check = importance_check(study, posterior, draws=1500, simulations=8000, seed=2)
    gap = check["log_evidence"] - posterior.log_evidence
    assert abs(gap) < 4 * np.hypot(check["standard_error"], posterior.standard_error)
    assert check["largest_shift"] < posterior.settings["tolerance"] + 4 / np.sqrt(check["ess"])


def test_the_true_model_ranks_first(study):
    ranking = compare_models(study, ["none", "g2", "g4"], method="converged")
    assert ranking.best.settings["model"] == "g4"
    assert ranking.mechanisms()["polarity bias (γ4)"] > 0.9
    penalised = ranking.to_frame(penalty=2).set_index("model")
    assert penalised.J["g4"] == ranking.best.log_evidence - 8


def test_algorithm_1_finds_the_truth_and_repeats(study):
    """With half as many particles, one or two runs in 100 collapse onto a single point."""
    settings = {"particles": 300, "simulations": 256, "final_steps": 20}
    first, again = (fit(study, "g4", "algorithm1", **settings) for _ in range(2))
    pd.testing.assert_frame_equal(first.samples, again.samples)
    truth = pd.Series(vars(TRUTH))[first.samples.columns]
    assert ((first.samples.mean() - truth).abs() < 3 * first.samples.std()).all()


def test_intervals_cover_the_truth():
    """A small `validation/calibration.py`, from a prior that is quick to simulate."""
    ranks = calibrate(16, "g4", prior=Parameters(5, 0.5, 0.2, 2, 2, 2, 2), **SMALL)
    covered = (ranks[parameter_names("g4")] - 0.5).abs() < 0.45
    assert covered.sum().min() >= stats.binom.ppf(0.001, 16, 0.9)


def test_an_unreachable_tolerance_is_an_error(study):
    with pytest.raises(ConvergenceError, match="does not agree with the simulator"):
        fit(study, "none", tolerance=1e-4, max_effort=100_000)


def test_converged_corneal_posterior(measured):
    posterior = fit(corneal_study(convention="computed", load=measured), "g4")
    for name, mean, sd in [("V", 2.177, 0.025), ("tau", 0.0185, 0.0008), ("g", 1.29, 0.09)]:
        assert abs(posterior.samples[name].mean() - mean) < sd
        assert posterior.status[name] == "determined"
    assert abs(posterior.log_evidence - -3036.0) < 1.5


def test_a_dask_cluster_gives_the_local_result_though_a_worker_is_killed(study):
    distributed = pytest.importorskip("distributed")
    models = ["none", "g1", "g2", "g3", "g4", "g14"]
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        pids = client.run(os.getpid)

        def kill_a_busy_worker():
            for _ in range(3000):
                if busy := [worker for worker, tasks in client.processing().items() if tasks]:
                    return os.kill(pids[busy[0]], signal.SIGTERM)
                time.sleep(0.01)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        remote = compare_models(study, models, client=client, method="converged")
        killer.join()
        assert set(client.run(os.getpid).values()) != set(pids.values())
        assert dict(run_jobs([partial(numba.get_num_threads)] * 2, client)) == {0: 1, 1: 1}
    local = compare_models(study, models, method="converged")
    pd.testing.assert_frame_equal(remote.to_frame(), local.to_frame(), check_exact=True)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_mode_that_the_first_emulator_underrates_is_not_lost(measured, seed):
    """Model {2,3} has a minor mode at γ3 = 1.5, some 25 below the major one near zero."""
    study = corneal_study(convention="computed", load=measured)
    assert fit(study, "g23", seed=seed, tolerance=1, evidence_error=1).samples.gamma3.mean() < 0.5


@pytest.mark.parametrize(("best", "matters"), [(-50.0, False), (-5.0, True)])
def test_an_unconverged_model_stops_the_ranking_only_if_it_could_matter(monkeypatch, best, matters):
    def fake_fit(study, model, method):
        if model == "g1":
            raise pickle.loads(pickle.dumps(ConvergenceError("too rough", best)))
        return Posterior(pd.DataFrame(), 0.0, 0.1, pd.DataFrame(), {"model": model})

    monkeypatch.setattr("cellmotility.models.electrotaxis.ranking.fit", fake_fit)
    monkeypatch.setattr(numba, "get_num_threads", lambda: 1)
    ranking = compare_models(None, ["none", "g1"], allow_failures=True, method="converged")
    assert (ranking.failed, ranking.ruled_out) == ((("g1",), ()) if matters else ((), ("g1",)))
    if matters:
        with pytest.raises(ConvergenceError, match="Model g1: too rough"):
            compare_models(None, ["none", "g1"], method="converged")
