"""The skip, the descent and thinning draw differently from a plain loop, but with the same law."""

import functools
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import bandits
import sims
from tests.bandits import naive

SIGNIFICANT = 1e-4
ARMS = {
    "easy": ([0.2, 0.5, 0.9], 3000, 1200),
    "easy, many runs": ([0.2, 0.5, 0.9], 300, 20_000),
    "close": ([0.5, 0.52, 0.48], 2000, 1200),
    "tied": ([0.8, 0.8, 0.6], 2000, 1200),
    "zero and one": ([0.0, 1.0, 0.9, 0.0], 1500, 1000),
    "rare rewards": ([0.0, 0.02, 0.08], 2000, 1000),
    "many": (np.linspace(0, 1, 50).round(1), 6000, 100),
}
POLICIES = {
    naive.UCB1: bandits.UCB1(),
    naive.UCBV: bandits.UCBV(0.2),
    naive.MOSS: bandits.MOSS(),
    naive.KLUCB: bandits.KLUCB(),
    naive.GREEDY: bandits.Greedy(),
    naive.THOMPSON: bandits.Thompson(),
    naive.GAUSSIAN_THOMPSON: bandits.GaussianThompson(),
    naive.EPSILON: bandits.EpsilonGreedy(0.2, decay_after=50),
}


@functools.cache
def pull_by_pull(rule, arms):
    means, horizon, runs = ARMS[arms]
    runs //= 10 if rule == naive.KLUCB else 1
    return naive.final_regrets(rule, np.array(means), horizon, runs, np.random.default_rng(0), 0.0)


def agreement(policy, rule, arms):
    means, horizon, runs = ARMS[arms]
    ours = naive.finals(bandits.BernoulliArms(means), policy, horizon, 3 * runs)
    return naive.chance_of_same_law(ours, pull_by_pull(rule, arms))


@pytest.mark.parametrize("arms", ARMS)
@pytest.mark.parametrize("rule", POLICIES, ids=lambda rule: type(POLICIES[rule]).__name__)
def test_regret_has_the_law_of_a_plain_loop(rule, arms):
    assert agreement(POLICIES[rule], rule, arms) > SIGNIFICANT


@pytest.mark.parametrize("rule", [naive.UCB1, naive.GAUSSIAN_THOMPSON])
def test_gaussian_rewards_are_scaled_by_their_noise(rule):
    means = np.array([-3.0, -1.0, -2.0, -9.0])
    theirs = naive.final_regrets(rule, means, 500, 2000, np.random.default_rng(0), 3.0)
    ours = naive.finals(bandits.GaussianArms(means, sd=3), POLICIES[rule], 500, 4000)
    assert naive.chance_of_same_law(ours, theirs) > SIGNIFICANT


def count_wins(policy, pulls, totals, rounds, rng):
    """Play rounds without learning from them."""
    state, wins, t = policy.start(len(pulls)), np.zeros(len(pulls)), 0
    for arm in range(len(pulls)):
        policy.learn(state, arm, pulls[arm], totals[arm], totals[arm], rng)
    while t < rounds:
        arm, run, _ = policy.plan(state, t, rounds - t, rng)
        wins[arm] += run
        t += run
    return wins


@pytest.mark.parametrize(
    ("pulls", "totals"),
    [
        ([5000, 60, 12, 3, 200], [4000, 40, 6, 0, 145]),  # a clear leader
        ([900, 700, 4, 9, 30], [810, 627, 1, 6, 24]),  # two contenders
        ([3000, 3, 40, 90, 1], [2990, 3, 39, 90, 0]),  # densities that rise all the way to 1
    ],
)
def test_thinned_rounds_are_won_with_the_exact_probabilities(pulls, totals):
    pulls, totals, rounds = np.array(pulls), np.array(totals, float), 5_000_000
    grid = np.linspace(0, 1, 200_001)[:, None]
    below = stats.beta.cdf(grid, 1 + totals, 1 + pulls - totals)
    middles = (below[1:] + below[:-1]) / 2 + 1e-60
    chances = (np.diff(below, axis=0) * middles.prod(axis=1, keepdims=True) / middles).sum(axis=0)
    policy = bandits.BernoulliArms([0.5]).bind(bandits.Thompson(), 1).policy
    wins = sims.Kernel(count_wins, policy)(pulls, totals, rounds, np.random.default_rng(0))
    assert (abs(wins - rounds * chances) <= 4 * np.sqrt(rounds * chances * (1 - chances)) + 1).all()


@dataclass(frozen=True)
class HeavyTails(bandits.Thompson):
    """Thinning lets arms cross the bar a fifth too often."""

    def log_normaliser(self, pulls, total):
        return bandits.Thompson.log_normaliser(self, pulls, total) + 0.2


def test_the_comparison_catches_thinning_made_slightly_wrong():
    assert agreement(HeavyTails(), naive.THOMPSON, "easy, many runs") < SIGNIFICANT


def test_the_comparison_catches_a_skip_made_slightly_wrong(monkeypatch):
    """Each run of successes is one too long."""
    draw_streak = bandits.Bernoulli.draw_streak

    def overrun(self, mean, limit, rng):
        return min(draw_streak(self, mean, limit, rng) + 1, limit)

    monkeypatch.setattr(bandits.Bernoulli, "draw_streak", overrun)
    assert agreement(bandits.UCB1(), naive.UCB1, "easy") < SIGNIFICANT
