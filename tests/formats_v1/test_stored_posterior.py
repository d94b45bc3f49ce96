"""`posterior.nc` is a fit to 30 simulated cells, saved by release 0.1.0."""

from pathlib import Path

import pytest

import cellmotility as cm


def test_a_posterior_saved_by_the_first_release_opens_whole():
    posterior = cm.Posterior.load(Path(__file__).with_name("posterior.nc"))
    assert list(posterior.samples) == ["v", "delta_w", "D", "gamma4", "V", "tau", "g"]
    assert len(posterior.samples) == 50
    assert posterior.samples.v.mean() == pytest.approx(1.0092371845739145)
    assert posterior.log_evidence == -418.3791612110855
    assert posterior.standard_error == 0.1160586637797832
    assert posterior.rounds.shape == (2, 4)
    assert posterior.settings["prior"] == {"v": 5, "delta_w": 5, "D": 0.5, "gamma4": 2}
    assert posterior.to_frame().status[1] == "weakly determined"
    assert cm.electrotaxis.Ranking.of([posterior]).differences().model.tolist() == ["g4"]
