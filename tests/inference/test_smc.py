import numpy as np
import pytest
from scipy import special, stats

from cellmotility.inference.evidence import importance_sample, log_mean_weight
from cellmotility.inference.moves import Particles, Target, mixing_moves, resimulating_walk
from cellmotility.inference.prior import Box
from cellmotility.inference.smc import Schedule, effective_size, smc


class GammaPrior:
    distribution = stats.gamma(2)

    def draw(self, count, rng):
        return self.distribution.rvs((count, 1), random_state=rng)

    def log_density(self, points):
        return self.distribution.logpdf(points[:, 0])


def gaussian(points, rng):
    return (
        stats.multivariate_normal([1, -2], [[0.04, 0.05], [0.05, 0.09]]).logpdf(points).reshape(-1)
    )


def one_count_in_fifty(points, rng):
    return np.log(points[:, 0]) - 50 * points[:, 0]


CASES = {
    "gaussian": (
        Target(Box(np.full(2, -10.0), np.full(2, 10.0)), gaussian),
        stats.norm(1, 0.2),
        -np.log(400),
    ),
    "skewed": (
        Target(GammaPrior(), one_count_in_fifty),
        stats.gamma(3, scale=1 / 51),
        special.gammaln(3) - 3 * np.log(51),
    ),
}


@pytest.mark.parametrize("move", [resimulating_walk, mixing_moves])
@pytest.mark.parametrize("case", CASES)
def test_posterior_and_evidence_match_the_closed_form(case, move):
    target, distribution, log_evidence = CASES[case]
    rng = np.random.default_rng(0)
    path = smc(target, Schedule(2000, 30, move=move), rng)
    assert stats.kstest(path.points[:, 0], distribution.cdf).pvalue > 1e-3
    estimate, error = log_mean_weight(importance_sample(target, path.points, 5000, rng)[1])
    assert abs(estimate - log_evidence) < 4.5 * error < 0.15
    running = [
        smc(target, Schedule(300, 0, move=move), rng).rounds.log_evidence.iloc[-1]
        for _ in range(12)
    ]
    assert stats.ttest_1samp(np.exp(np.subtract(running, log_evidence)), 1).pvalue > 1e-3


def test_the_record_follows_algorithm_1():
    rounds = smc(CASES["gaussian"][0], Schedule(500, 0), np.random.default_rng(0)).rounds
    assert rounds.temperature.is_monotonic_increasing
    assert rounds.temperature.iloc[-1] == 1
    before = rounds.ess.where(~rounds.resampled, 500).shift(fill_value=500)
    np.testing.assert_allclose(rounds.ess[:-1], 0.8 * before[:-1], rtol=1e-3)
    assert (rounds.resampled == (rounds.ess < 0.333 * 500)).all()
    assert rounds.acceptance.between(0, 1, "neither").all()


def test_algorithm_1_evaluates_the_current_particle_again():
    sizes = []

    def flat(points, rng):
        sizes.append(len(points))
        return np.zeros(len(points))

    smc(Target(Box(np.zeros(1), np.ones(1)), flat), Schedule(50, 3), np.random.default_rng(0))
    assert len(sizes) == 1 + 2 * (1 + 3)
    assert sizes[1::2] == sizes[2::2]  # at T = 1, once for each proposal inside the prior


def test_below_a_temperature_of_1_every_particle_is_evaluated_again():
    noise = Target(Box(np.zeros(1), np.ones(1)), lambda points, rng: rng.random(len(points)))
    particles = Particles(np.full((50, 1), 0.5), np.full(50, -1.0), np.zeros(50), 0.5, np.eye(1))
    moved, acceptance = resimulating_walk(particles, noise, np.random.default_rng(0))
    assert acceptance < 1
    assert (moved.log_likelihoods >= 0).all()


def test_mixing_moves_weigh_two_modes_rightly():
    def two_modes(points, rng):
        return np.log(
            0.2 * stats.norm.pdf(points[:, 0], -3, 0.3)
            + 0.8 * stats.norm.pdf(points[:, 0], 3, 0.1)
            + 1e-300
        )

    target = Target(Box(np.array([-9.0]), np.array([9.0])), two_modes)
    points = smc(target, Schedule(2000, 20, move=mixing_moves), np.random.default_rng(0)).points
    assert stats.binomtest(int((points < 0).sum()), 2000, 0.2).pvalue > 1e-3


@pytest.mark.parametrize("bad", [-np.inf, np.nan])
def test_a_likelihood_that_fails_in_places_gives_no_nan(bad):
    box = Box(np.zeros(1), np.ones(1))
    path = smc(
        Target(box, lambda points, rng: np.where(points[:, 0] < 0.7, bad, 0)),
        Schedule(500, 10),
        np.random.default_rng(0),
    )
    assert stats.kstest(path.points[:, 0], stats.uniform(0.7, 0.3).cdf).pvalue > 1e-3
    assert path.rounds.notna().all(axis=None)
    with pytest.raises(ValueError, match="zero at every particle"):
        smc(
            Target(box, lambda points, rng: np.full(len(points), bad)),
            Schedule(),
            np.random.default_rng(0),
        )


def test_effective_size():
    assert effective_size(np.log([1, 1, 2]) - 5000) == pytest.approx(16 / 6)


def test_the_evidence_reports_its_own_scatter():
    rng = np.random.default_rng(0)
    estimates, errors = np.transpose(
        [log_mean_weight(rng.normal(0, 0.5, 1000)) for _ in range(400)]
    )
    ratio = np.sqrt(np.mean(errors**2)) / estimates.std()
    assert abs(ratio - 1) < 4 / np.sqrt(2 * 400)
