from functools import partial

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import logsumexp
from scipy.stats import binomtest

import experts
from experts.rules.squint import integrate
from tests.experts import samples
from tests.experts.rules import twins

ON_FORECASTS = [
    (experts.EWA(0.05), partial(twins.play, twins.ewa)),
    (experts.Hedge(0.05), partial(twins.play, twins.ewa)),
    (experts.FixedShare(0.05, 0), partial(twins.play, twins.ewa)),
    (experts.Hedge(), partial(twins.play, twins.hedge)),
    (experts.FixedShare(0.05, 0.02), partial(twins.play, twins.fixed_share)),
    (experts.BOA(), partial(twins.play, twins.boa)),
    (experts.MLPoly(), partial(twins.play, twins.ml_poly)),
    (experts.MLEWA(), partial(twins.play, twins.ml_ewa)),
    (experts.MLProd(), partial(twins.play, twins.ml_prod)),
    (experts.Squint(), partial(twins.play, twins.squint)),
    (experts.AdaHedge(), partial(twins.play, twins.ada_hedge)),
    (experts.EWA(), twins.tuned_ewa),
    (experts.FixedShare(0.05), twins.tuned_share),
    (experts.Ridge(), twins.tuned_ridge),
    (experts.OGD(), twins.ogd),
    (experts.Ridge(2.0), twins.ridge),
    (experts.VovkAzouryWarmuth(2.0), partial(twins.ridge, counts_today=True)),
    (experts.AggregatingAlgorithm(0, 20), twins.aggregating),
    (experts.FollowTheLeader(), twins.follow_the_leader),
    (experts.Uniform(), lambda x, y: x.mean(1)),
]


@pytest.mark.parametrize(("rule", "twin"), ON_FORECASTS, ids=[r.label for r, _ in ON_FORECASTS])
@pytest.mark.parametrize("compiled", [True, False])
def test_a_rule_follows_its_formula(rule, twin, compiled):
    for width in (3, 11, 43) if compiled else (3,):  # under, over and far over one vector
        x, y = samples.forecasts(25, width)
        fit = experts.blend(x, y, rule, compiled=compiled)
        np.testing.assert_allclose(fit.predictions, twin(x, y), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("delay", [0, 2])
def test_ada_hedge_takes_each_gap_among_those_who_were_awake(delay):
    x, y = samples.forecasts(80, 5, absence=0.1)
    regrets, gap, issued = np.zeros(5), 0.0, np.zeros(80)

    def weights(awake):
        behind = regrets[awake] - regrets[awake].max()
        found = np.exp(np.log(5) / gap * behind) if gap else behind == 0
        return found / found.sum()

    for t, awake in enumerate(~np.isnan(x)):
        issued[t] = weights(awake) @ x[t, awake]
        if (due := t - delay) >= 0:
            awake = ~np.isnan(x[due])
            steps = 2 * (issued[due] - y[due]) * (issued[due] - x[due, awake])
            shares, rate = weights(awake), np.log(5) / (gap or 1)
            gap += (
                logsumexp(rate * steps, b=shares) / rate if gap else steps.max()
            ) - shares @ steps
            regrets[awake] += steps
    fit = experts.blend(x, y, experts.AdaHedge(), delay=delay, compiled=False)
    np.testing.assert_allclose(fit.predictions, issued)


def vote(rule, x, y, seed=0):
    return experts.blend(x, y, rule, seed=seed, compiled=False).predictions


@pytest.mark.parametrize(
    ("rule", "factor"), [(experts.Halving(), 0.0), (experts.WeightedMajority(0.7), 0.7)]
)
def test_a_majority_follows_the_weights(rule, factor):
    x, y = samples.votes(experts=31)
    shares = twins.majority(x, y, factor)
    decided = abs(shares - 0.5) > 1e-9
    assert (vote(rule, x, y)[decided] == (shares > 0.5)[decided]).all()


def test_ties_are_broken_at_random():
    votes = vote(experts.WeightedMajority(), np.tile([0.0, 1], (2000, 1)), np.full(2000, np.nan))
    assert binomtest(int(votes.sum()), 2000, 0.5).pvalue > 1e-3


def test_randomised_majority_draws_by_weight():
    x, y = np.tile([1.0, 0, 0, 0], (2001, 1)), np.append(1, np.full(2000, np.nan))
    votes = vote(experts.RandomisedWeightedMajority(0.5), x, y)[1:]
    assert binomtest(int(votes.sum()), 2000, 1 / (1 + 3 * 0.5)).pvalue > 1e-3


def test_the_perturbed_leader_has_laplace_odds():
    x, y = np.tile([1.0, 0.0], (3000, 1)), np.append(0, np.full(2999, np.nan))
    behind = vote(experts.FollowThePerturbedLeader(0.7), x, y)[1:].mean()
    assert behind == pytest.approx(np.exp(-0.7) / 2, abs=0.025)


@pytest.mark.parametrize("gap", [3.5, 4.5, 6])
def test_the_perturbed_leader_gives_those_far_behind_their_chance(gap):
    x, y = np.tile([1.0] * 30 + [0.0] + [1.0] * 30, (6000, 1)), np.append(0, np.full(5999, np.nan))
    behind, chance = vote(experts.FollowThePerturbedLeader(gap), x, y)[1:], np.exp(-gap)
    leader_wins = (1 - (1 - chance) ** 61) / (61 * chance)  # the mean of (1 - chance U)^60
    assert binomtest(int(behind.sum()), len(behind), 1 - leader_wins).pvalue > 1e-3


def test_the_perturbed_leader_is_awake():
    x = np.tile([0.0] + [1.0] * 19, (500, 1))
    x[1:, :-1] = np.nan  # the leader sleeps, and so do all but one of those behind
    x[1:, -2] = 2.0
    for rate in (0.1, 4.5):
        rule, y = experts.FollowThePerturbedLeader(rate), np.append(0, np.full(499, np.nan))
        assert set(vote(rule, x, y)[1:]) == {1.0, 2.0}  # their mean would stand in for a sleeper


@pytest.mark.parametrize("factor", [2.0, 1.25])
def test_winnow(factor):
    x, _ = samples.votes(200, 15)
    y = x[:, :2].max(axis=1)
    assert vote(experts.Winnow(factor), x, y).tolist() == twins.winnow(x, y, factor)


def test_perceptron():
    x, y = samples.votes(100, 15)
    margins = twins.perceptron_margins(x, y)
    assert (vote(experts.Perceptron(), x, y) == (margins > 0))[margins != 0].all()


@pytest.mark.parametrize(
    ("regret", "squares"),
    [
        *[(0, 0), (9e-7, 9e-13), (1e-5, 1e-9)],
        *[(3, 20), (-3, 20), (40, 10), (-900, 100), (1200, 300), (300, 4000)],
    ],
)
def test_squints_integral(regret, squares):
    rates = np.linspace(0, 0.5, 1001)
    top = (rates * regret - rates**2 * squares).max()
    area = quad(lambda h: np.exp(h * regret - h * h * squares - top), 0, 0.5, epsabs=0)[0]
    factor, score = np.empty(1), np.empty(1)
    integrate(factor, score, np.array([2.0 * regret]), np.array([4.0 * squares]), 0.5)
    assert np.log(factor[0]) + score[0] == pytest.approx(top + np.log(area), abs=1e-8)


def test_the_aggregating_algorithm_under_log_loss_is_the_bayesian_mixture():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0.1, 0.9, (30, 3)), rng.integers(2, size=30)
    p = experts.blend(x, y, experts.AggregatingAlgorithm(), "log", compiled=False).predictions
    evidence = np.where(y[:, None], x, 1 - x).prod(axis=0).mean()
    assert np.where(y, p, 1 - p).prod() == pytest.approx(evidence, rel=1e-10, abs=0)


@pytest.mark.parametrize("kind", [experts.EWA, experts.FixedShare])
@pytest.mark.parametrize("loss", ["square", experts.Pinball(0.8)])
def test_a_grid_with_shared_work_equals_its_candidates_played_apart(kind, loss):
    """A subclass is tuned the plain way. Experts sleep, and at first they all agree."""
    rng = np.random.default_rng(3)
    x, y = 1000 + rng.normal(0, 1, (40, 5)), 1000 + rng.normal(0, 1, 40)
    x[:3], x[rng.random(x.shape) < 0.2] = 1000.1, np.nan
    fast, plain = (
        experts.blend(x, y, rule, loss, delay=1, compiled=compiled).predictions
        for rule, compiled in [(kind(), True), (type("Plain", (kind,), {})(), False)]
    )
    np.testing.assert_allclose(fast, plain, atol=1e-7, rtol=0)


def test_vovk_azoury_warmuth_follows_its_best_penalty_and_needs_one_run():
    rng = np.random.default_rng(4)
    x, y = rng.normal(1, 1, (60, 5)), rng.normal(1, 1, 60)
    candidates = []
    for power in [*range(1, 7), -3, -2, -1, 0]:
        rule = experts.VovkAzouryWarmuth(np.mean((x[0] - y[0]) ** 2) * 10.0**power)
        candidates.append(experts.blend(x, y, rule, compiled=False).predictions)
    tuned = experts.blend(x, y, experts.VovkAzouryWarmuth(), compiled=False).predictions
    np.testing.assert_allclose(tuned, twins.best_so_far(candidates, y), atol=1e-10)
    assert not experts.VovkAzouryWarmuth().is_randomised()
