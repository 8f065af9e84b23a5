"""Shortcuts that must make the very pulls of a full scan."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import bandits
import sims
from bandits.problems.arms import Arms
from bandits.protocol import UNTIL_FAILURE
from bandits.shortcuts.descent import Descent, new_descent
from bandits.shortcuts.lead import Lead
from bandits.shortcuts.stacks import read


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


def rewards_of(stack, count):
    """The first rewards of a stack, one by one."""
    key, mean, _, failure = stack
    for position in range(count):
        _, reward, failure = read((key, mean, position, failure), 1)
        yield reward


@np.errstate(over="ignore")  # the stacks' hash wraps round
@pytest.mark.parametrize("mean", [0.3, 0.8, 0.97, 1.0])
def test_a_stack_has_independent_rewards_of_its_mean(mean):
    rewards = np.array([*rewards_of((np.uint64(12345), mean, 0, -1), 30_000)])
    assert stats.binomtest(int(rewards.sum()), 30_000, mean).pvalue > 1e-3
    if len(after_failures := rewards[1:][rewards[:-1] == 0]):
        assert stats.binomtest(int(after_failures.sum()), len(after_failures), mean).pvalue > 1e-3


@np.errstate(over="ignore")
@pytest.mark.parametrize("budget", [10**6, 40])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("policy", [bandits.UCB1(), bandits.UCBV(0.2)], ids=["UCB1", "UCBV"])
def test_a_descent_stops_where_pulling_in_order_does_or_changes_nothing(policy, seed, budget):
    arms, rng = 60, np.random.default_rng(seed)
    means = rng.random(arms) ** 0.3
    policy = bandits.BernoulliArms(means).bind(policy, 10**6).policy
    pulls, wins = np.full(arms, 3.0), rng.binomial(3, means).astype(float)
    state = policy.start(arms)
    descent = new_descent(None, Arms(means, np.zeros(arms, int), arms, None), rng)
    stacks = [rewards_of((descent.keys[arm], means[arm], 0, -1), 10**6) for arm in range(arms)]
    for arm in range(arms):
        policy.learn(state, arm, 3, wins[arm], wins[arm], rng)

    def indices():
        share, log = wins / pulls, math.log(pulls.sum()) / pulls
        if isinstance(policy, bandits.UCB1):
            return share + np.sqrt(2 * log)
        return share + np.sqrt(0.4 * share * (1 - share) * log) + 0.6 * log

    level = 1.2 if isinstance(policy, bandits.UCB1) else 1.01
    made = descent.try_out(policy, state, 0, 3 * arms, indices().max() - level, budget)
    descent.settle(policy, state, 0, made > 0, rng)
    while budget > 40 and indices().max() >= level:
        arm = indices().argmax()
        wins[arm] += next(stacks[arm])
        pulls[arm] += 1
    assert made == (pulls.sum() - 3 * arms if budget > 40 else -1)
    assert made > 1000 or descent.seen.any()
    np.testing.assert_array_equal(state.tallies.pulls, pulls)
    np.testing.assert_array_equal(state.tallies.totals, wins)


@np.errstate(over="ignore")
def test_a_reward_that_a_descent_has_looked_at_is_the_one_that_is_paid(monkeypatch):
    """Descents are given up for their rewards, so fresh ones would be biased, too little to see."""
    means, settle, looked, given_up = np.linspace(0.5, 0.99, 50), Descent.settle, [], []

    def note(self, policy, state, first, is_kept, rng):
        for place, arm in enumerate(self.near[: self.count]):
            if self.rows[4, place]:
                looked.append((arm, int(self.rows[0, place]), self.rows[1, place]))
        given_up.append(not is_kept)
        settle(self, policy, state, first, is_kept, rng)

    monkeypatch.setattr(Descent, "settle", note)
    monkeypatch.setattr(Lead, "_skip", lambda self, *_: (self.arm, 1, 0))
    trace = sims.trace(bandits.BernoulliArms(means), bandits.UCB1(0.3), 20_000, compiled=False)
    totals = {arm: rows["reward"].cumsum().tolist() for arm, rows in trace.groupby("arm")}
    reached = [(arm, pulls, total) for arm, pulls, total in looked if pulls <= len(totals[arm])]
    assert any(given_up)
    assert len(reached) > 100
    assert [total for *_, total in reached] == [totals[arm][pulls - 1] for arm, pulls, _ in reached]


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


@pytest.mark.parametrize(
    "policy", [Shortlisted(0.05), Timeless(0.0)], ids=["rises with t", "ignores t"]
)
@pytest.mark.parametrize("arms", [7, 40, 300])
def test_the_highest_arms_are_found_whichever_arms_have_been_pulled(policy, arms):
    rng, means = np.random.default_rng(0), np.linspace(0.3, 0.7, arms)
    state, chosen = policy.start(arms), np.zeros(3, np.int64)
    pulls, totals, squares = np.zeros((3, arms))
    waiting = list(range(arms))
    for _ in range(600):
        for arm in waiting:
            reward = rng.normal(means[arm], 0.3)
            policy.learn(state, arm, 1, reward, reward**2, rng)
            pulls[arm], totals[arm] = pulls[arm] + 1, totals[arm] + reward
            squares[arm] += reward**2
        t, rates = int(pulls.sum()), totals / pulls
        level = policy.exploration * math.log(t) / pulls
        indices = rates + np.sqrt(2 * abs(squares / pulls - rates**2) * level) + 3 * level
        policy.choose_several(state, t, chosen, rng)
        assert chosen.tolist() == np.argsort(-indices)[:3].tolist()
        assert policy.plan(state, t, 1, rng)[0] == chosen[0]
        waiting = [*chosen[rng.random(3) < 0.7], rng.integers(arms)]


@pytest.mark.parametrize("arms", [5, 40, 300])
@pytest.mark.parametrize("digits", [0, 3])  # whole rewards give large ties
def test_the_leader_is_kept_only_while_pulls_of_other_arms_leave_it_ahead(arms, digits):
    policy, rng = Timeless(0.0), np.random.default_rng(0)
    state, (pulls, totals) = policy.start(arms), np.zeros((2, arms))
    for t in range(arms + 1500):
        arm = policy.plan(state, t, 1, rng)[0]
        if t >= arms:
            assert totals[arm] / pulls[arm] == (totals / pulls).max()
            arm = rng.integers(arms) if rng.random() < 0.5 else arm
        reward = round(rng.random(), digits)
        policy.learn(state, arm, 1, reward, reward**2, rng)
        pulls[arm], totals[arm] = pulls[arm] + 1, totals[arm] + reward
