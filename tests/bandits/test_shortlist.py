"""Shortcuts that must make the very pulls of a full scan."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import bandits
import sims
from bandits.policies.bases import index_policy
from bandits.problems.arms import Arms
from bandits.protocol import UNTIL_FAILURE
from bandits.shortcuts.descent import Descent, new_descent, reward_at


@dataclass(frozen=True)
class Scanned(bandits.IndexPolicy):
    """UCB-V, rounded down to a grid if ``grain`` is above 0, so that unlike arms tie too."""

    exploration: float = 1.2
    grain: float = 0.0

    def index(self, pulls, mean, variance, t):
        level = self.exploration * math.log(t) / pulls
        index = mean + math.sqrt(2 * variance * level) + 3 * level
        return math.floor(index / self.grain) * self.grain if self.grain else index


@dataclass(frozen=True)
class Shortlisted(Scanned):
    rises_with_t = True


@dataclass(frozen=True)
class Timeless(Scanned):
    ignores_t = True


def curves(problem, policy, horizon, runs=3, **options):
    result = sims.run(problem, policy, horizon, runs=runs, seed=3, jobs=1, **options)
    return result.curves["mean"].to_numpy()


@pytest.mark.parametrize("arms", [1, 2, 17, 33, 300, 3000])
@pytest.mark.parametrize(("exploration", "grain"), [(1.2, 0), (0.05, 0), (0.3, 0.05), (0, 0)])
@pytest.mark.parametrize("beta", [0.5, 3])
def test_shortlist_makes_the_pulls_of_a_full_scan(arms, exploration, grain, beta):
    problem = bandits.InfiniteArms(beta)
    scanned = curves(problem, bandits.FirstArms(Scanned(exploration, grain), arms), 20_000, runs=2)
    for fast in [Shortlisted] if exploration else [Shortlisted, Timeless]:
        policy = bandits.FirstArms(fast(exploration, grain), arms)
        np.testing.assert_array_equal(curves(problem, policy, 20_000, runs=2), scanned)


@pytest.mark.parametrize("beta", [1, 3])
def test_shortlist_follows_arms_that_are_added(beta):
    problem = bandits.InfiniteArms(beta)
    np.testing.assert_array_equal(
        curves(problem, bandits.GrowingArms(Shortlisted(0.2)), 30_000),
        curves(problem, bandits.GrowingArms(Scanned(0.2)), 30_000),
    )


def test_shortlist_makes_the_pulls_of_a_naive_loop_on_the_same_streams():
    arms, horizon, index = 150, 3000, Scanned(0.1).index
    instance, feedback, rng = sims.run_streams(seed=3, run=0)
    means = 1 - instance.random(arms)
    pulls, wins, untried, regret = np.zeros(arms), np.zeros(arms), list(range(arms)), []
    for t in range(horizon):
        if untried:
            place = int(rng.random() * len(untried)) if len(untried) > 1 else 0
            arm, untried[place] = untried[place], untried[-1]
            untried.pop()
        else:
            rates = wins / pulls
            indices = np.array(
                [index(n, m, m - m * m, t) for n, m in zip(pulls, rates, strict=True)]
            )
            tied = np.flatnonzero(indices == indices.max())
            arm = tied[int(rng.random() * len(tied)) if len(tied) > 1 else 0]
        pulls[arm] += 1
        wins[arm] += feedback.random() < means[arm]
        regret.append(1 - means[arm])
    ours = curves(
        bandits.InfiniteArms(), bandits.FirstArms(Shortlisted(0.1), arms), horizon, runs=1
    )
    np.testing.assert_allclose(ours, np.cumsum(regret)[sims.checkpoints(horizon) - 1], rtol=1e-12)


@np.errstate(over="ignore")  # the stacks' hash wraps round
@pytest.mark.parametrize("budget", [10**6, 40])
@pytest.mark.parametrize("seed", range(3))
def test_a_descent_stops_where_pulling_in_order_does_or_changes_nothing(seed, budget):
    arms, rng = 60, np.random.default_rng(seed)
    means = rng.random(arms)
    policy = bandits.BernoulliArms(means).bind(bandits.UCB1(), 10**6).policy
    pulls, wins = np.full(arms, 3.0), rng.binomial(3, means).astype(float)
    state, descent = (
        policy.start(arms),
        new_descent(None, Arms(means, pulls.astype(int), arms, None), rng),
    )
    for arm in range(arms):
        policy.learn(state, arm, 3, wins[arm], wins[arm], rng)

    def indices():
        return wins / pulls + np.sqrt(2 * math.log(pulls.sum()) / pulls)

    level = indices().max() - 1.4
    made = descent.try_out(policy, state, 0, 3 * arms, 1.4, budget)
    descent.settle(policy, state, 0, made > 0, rng)
    while budget > 40 and indices().max() >= level:
        arm = indices().argmax()
        wins[arm] += reward_at((descent.keys[arm], descent.means[arm], 0), int(pulls[arm]))
        pulls[arm] += 1
    assert made == (pulls.sum() - 3 * arms if budget > 40 else -1)
    assert made > 300 or (descent.seen > 3).any()
    np.testing.assert_array_equal(state.tallies.pulls, pulls)
    np.testing.assert_array_equal(state.tallies.totals, wins)


@np.errstate(over="ignore")
def test_a_reward_that_a_descent_has_looked_at_is_never_drawn_again(monkeypatch):
    """Descents are given up for their rewards, so fresh ones would be biased, too little to see."""
    means, descents, looked, redrawn = np.linspace(0.01, 0.99, 50), [], set(), []
    try_out, draw_many, looks = Descent.try_out, bandits.Bernoulli.draw_many, []

    def begin(self, *arguments):
        descents.append(self)
        return try_out(self, *arguments)

    def look(stack, ahead):
        looks.append((means.searchsorted(stack[1]), stack[2] + ahead))
        looked.add(looks[-1])
        return reward_at(stack, ahead)

    def draw(self, mean, pulls, rng):
        arm = means.searchsorted(mean)
        redrawn.append(bool(descents) and (arm, descents[0].positions[arm]) in looked)
        return draw_many(self, mean, pulls, rng)

    monkeypatch.setattr(Descent, "try_out", begin)
    monkeypatch.setattr(index_policy, "reward_at", look)
    monkeypatch.setattr(bandits.Bernoulli, "draw_many", draw)
    curves(bandits.BernoulliArms(means), bandits.UCB1(), 6000, runs=1, compiled=False)
    assert len(looks) > len(looked) > 0  # some were given up, and read again
    assert not any(redrawn)


@pytest.mark.parametrize("exploration", [0, 2])
def test_a_skipped_arm_would_lead_throughout_with_the_worst_luck(exploration):
    """Luck so bad is too rare for a comparison of laws to meet."""
    means, horizon, rng = np.array([0.2, 0.45, 0.55]), 20_000, np.random.default_rng(0)
    policy = bandits.UCB1() if exploration else bandits.Greedy()
    policy = bandits.BernoulliArms(means).bind(policy, horizon).policy
    state, pulls, wins, skips = policy.start(3), np.full(3, 20.0), 20 * means, 0
    for arm in range(3):
        policy.learn(state, arm, 20, wins[arm], wins[arm], rng)
    while (t := int(pulls.sum())) < horizon:
        arm, run, flags = policy.plan(state, t, horizon - t, rng)
        more = np.outer(np.arange(run), np.eye(3)[arm])
        worst, levels = wins + more * bool(flags & UNTIL_FAILURE), np.log(t + more.sum(axis=1))
        indices = worst / (pulls + more) + np.sqrt(exploration * levels[:, None] / (pulls + more))
        assert (indices[:, arm] == indices.max(axis=1)).all()
        rewards = rng.random(run) < means[arm]
        if flags & UNTIL_FAILURE and not rewards.all():
            rewards = rewards[: rewards.argmin() + 1]
        policy.learn(state, arm, len(rewards), rewards.sum(), rewards.sum(), rng)
        pulls[arm], wins[arm] = pulls[arm] + len(rewards), wins[arm] + rewards.sum()
        skips += run > 1
    assert skips > 10
