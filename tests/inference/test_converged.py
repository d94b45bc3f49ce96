"""The converged method on toys whose exact likelihood can be summed on a grid."""

import numpy as np
import pytest
from scipy import special, stats

from cellmotility.inference.emulator.converged import Accuracy, ConvergenceError, converge
from cellmotility.inference.emulator.likelihood import (
    EmulatedLikelihood,
    jackknife,
    simulate_gaussians,
)
from cellmotility.inference.emulator.polynomial import Polynomial, design_points
from cellmotility.inference.prior import Box
from cellmotility.inference.synthetic import SampleMoments


class Toy:
    """Summaries are e^s × N((3, f(a)), diag(1, e^a)), for a uniform prior on (s, a)."""

    box = Box(np.array([-3.0, 0.0]), np.array([3.0, 4.0]))
    floor = np.array([-np.inf, 0])
    draw = box.draw
    log_density = box.log_density

    def __init__(self, f, a, count):
        self.f = f
        self.data = 1.5 * np.random.default_rng(1).normal([3, f(a)], [1, np.exp(a / 2)], (count, 2))
        self.observed = [SampleMoments.of(self.data)]

    def moments(self, shapes, seeds, count, refine):
        means = []
        covariances = []
        for (a,), seed in zip(shapes, seeds.repeat(len(shapes) // len(seeds)), strict=True):
            rng = np.random.default_rng(seed)
            sd = np.array([1, np.exp(a / 2)])
            means.append([3, self.f(a)] + sd * rng.standard_normal(2) / np.sqrt(count))
            covariances.append(
                np.outer(sd, sd) * stats.wishart.rvs(count - 1, np.eye(2), random_state=rng) / count
            )
        return [(np.array(means), np.array(covariances))]

    def exact(self):
        s, a = np.meshgrid(np.linspace(0.1, 0.7, 300), np.linspace(0, 4, 2000))
        log = sum(
            stats.norm.logpdf(x, 3 * np.exp(s), np.exp(s))
            + stats.norm.logpdf(y, self.f(a) * np.exp(s), np.exp(s + a / 2))
            for x, y in self.data
        )
        cdf = special.softmax(log).sum(axis=1).cumsum()
        log_evidence = special.logsumexp(log) + np.log(0.6 / 299 * 4 / 1999 / 24)
        return lambda x: np.interp(x, a[:, 0] + 0.001, cdf), log_evidence


@pytest.mark.parametrize(
    "f", [np.sqrt, lambda a: 8 * np.sin(3 * a), lambda a: 6 * np.tanh(8 * (a - 1))]
)
def test_posterior_and_evidence_match_the_exact_ones(f):
    toy = Toy(f, a=1.05, count=40)
    result = converge(toy, Accuracy(tolerance=0.1), np.random.default_rng(0))
    cdf, log_evidence = toy.exact()
    # A shift of 0.1 sd moves a Gaussian's distribution function by 0.04.
    assert stats.kstest(result.points[:, 1], cdf).statistic < 0.04 + 2 / np.sqrt(len(result.points))
    assert abs(result.log_evidence - log_evidence) < 4 * result.standard_error + 0.1**2


def test_a_simulator_too_rough_to_emulate_is_an_error():
    toy = Toy(lambda a: 0.5 * np.sin(1e7 * a), a=1, count=200)
    with pytest.raises(ConvergenceError):
        converge(toy, Accuracy(), np.random.default_rng(0))


@pytest.mark.parametrize("setting", ["tolerance", "evidence_error", "particles", "max_effort"])
def test_an_impossible_accuracy_is_refused_by_name(setting):
    with pytest.raises(ValueError, match=setting):
        Accuracy(**{setting: 0})


def test_an_emulator_knows_how_many_simulations_it_took():
    class Counting(Toy):
        spent = 0

        def moments(self, shapes, seeds, count, refine):
            self.spent += len(shapes) * count
            return super().moments(shapes, seeds, count, refine)

    toy = Counting(np.sqrt, a=1, count=5)
    box = Box(np.array([0, 0.5]), np.array([1, 2.0]))
    assert (
        EmulatedLikelihood.fit(toy, box, 1000, 1, np.random.default_rng(0)).simulations == toy.spent
    )


def test_the_emulator_keeps_real_terms_and_drops_noise():
    rng = np.random.default_rng(0)
    box = Box(np.zeros(3), np.array([1.0, 2, 3]))

    def truth(x):
        return np.outer(x[:, 0] ** 3 + x[:, 1] * x[:, 2], np.arange(1, 13))

    points = design_points(box, rng)
    fresh = box.draw(500, rng)
    fitted = Polynomial.fit(box, points, truth(points) + rng.normal(0, 0.1, (len(points), 12)))
    assert len(fitted.powers) <= 10
    assert np.std(fitted(fresh) - truth(fresh)) < 2 * 0.1 * np.sqrt(10 / len(points))


class BiasedWhenCoarse(Toy):
    """Its coarse simulator is 2% too wide, which only the final check of the evidence can see."""

    def moments(self, shapes, seeds, count, refine):
        ((means, covariances),) = super().moments(shapes, seeds, count, refine)
        return [(means, covariances * [[1.02, 1], [1, 1]] if refine < 2 else covariances)]


def test_the_evidence_is_corrected_by_the_finer_simulator():
    toy = BiasedWhenCoarse(np.sqrt, a=1, count=400)
    toy.data[:, 0] = 4.5 + 1.4 * (toy.data[:, 0] - 4.5)  # a misfit makes the 2% count
    toy.observed = [SampleMoments.of(toy.data)]
    result = converge(toy, Accuracy(evidence_error=0.05), np.random.default_rng(0))
    assert abs(result.log_evidence - toy.exact()[1]) < 4 * result.standard_error + 0.3**2


def test_few_simulations_give_an_unbiased_log_variance():
    toy = Toy(np.sqrt, a=1, count=5)
    shapes = np.ones((20_000, 1))
    rows = jackknife(simulate_gaussians(toy, shapes, np.arange(20_000, dtype=np.uint64), 256, 1))
    assert abs(rows[:, 3].mean() - 1) < 4 * rows[:, 3].std() / np.sqrt(len(rows))
