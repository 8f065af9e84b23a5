"""A user's wrapper around a policy, and the policies' plain three methods."""

from dataclasses import dataclass

import numpy as np
import pytest

import bandits
import sims
from tests.bandits import naive
from tests.bandits.test_policies import POLICIES, name

ARMS = bandits.BernoulliArms([0.2, 0.5, 0.7, 0.4])


@dataclass(frozen=True)
class Forward(bandits.Policy):
    policy: bandits.Policy

    def start(self, arms):
        return self.policy.start(arms)

    def choose(self, state, t, rng):
        return self.policy.choose(state, t, rng)

    def update(self, state, arm, reward):
        self.policy.update(state, arm, reward)


@pytest.mark.parametrize(
    "policy",
    [*POLICIES, bandits.Doubling(bandits.TwoTarget(), 30), bandits.Doubling(bandits.UCBF(), 30)],
    ids=name,
)
def test_a_forwarding_wrapper_scores_as_the_policy_inside(policy):
    inner = getattr(policy, "policy", policy) if name(policy) == "Doubling" else policy
    problem = bandits.InfiniteArms() if inner.works_on == "infinite" else ARMS
    wrapped = naive.finals(problem, Forward(policy), 300, 3000, compiled=True)
    assert naive.chance_of_same_law(wrapped, naive.finals(problem, policy, 300, 3000, 2)) > 1e-5
    assert problem.bind(Forward(policy), 300).told == problem.bind(policy, 300).told
    plain = naive.finals(problem, Forward(policy), 300, 2, compiled=False)
    np.testing.assert_allclose(plain, wrapped[:2])


class ForwardUntilSure(Forward):
    def is_sure(self, state):
        return self.policy.is_sure(state)

    def recommend(self, state, rng):
        return self.policy.recommend(state, rng)


def test_a_wrapped_lucb_stops_as_soon_and_breaks_ties_at_random():
    problem, policy = bandits.FixedConfidence(bandits.BernoulliArms([0, 1, 0])), bandits.LUCB()
    alone, wrapped = (
        sims.trace(problem, each, compiled=False) for each in (policy, ForwardUntilSure(policy))
    )
    assert wrapped["step"].max() == alone["step"].max()
    tied = bandits.BernoulliArms([1, 1, 1])
    traces = [sims.trace(tied, Forward(policy), 5, run=run, compiled=False) for run in range(30)]
    assert {trace["arm"].iloc[3] for trace in traces} == {0, 1, 2}


@dataclass(frozen=True)
class Pair(bandits.Policy):
    """Plays one of its policies, and checks the scale of its own rewards."""

    policies: list[bandits.Policy]
    which: int

    def start(self, arms):
        return self.policies[self.which].start(arms)

    def choose(self, state, t, rng):
        return self.policies[self.which].choose(state, t, rng)

    def update(self, state, arm, reward):
        assert 10 <= reward <= 20
        self.policies[self.which].update(state, arm, reward)


@pytest.mark.parametrize("which", range(3))
def test_each_held_policy_gets_rewards_on_its_own_scale(which):
    problem = bandits.BoundedArms([12, 15, 17], low=10, high=20)
    policies = [bandits.Exp3(), bandits.Boltzmann(2.0), bandits.Thompson()]
    held, alone = (
        naive.finals(problem, each, 200, 3, compiled=False)
        for each in (Pair(policies, which), policies[which])
    )
    np.testing.assert_allclose(held, alone)


class Textbook(Forward):
    def __init__(self, policy):
        vars(self)["policy"] = policy


def test_a_policy_held_without_a_dataclass_is_bound_too():
    wrapped = naive.finals(ARMS, Textbook(bandits.Exp3()), 200, 3)
    np.testing.assert_allclose(wrapped, naive.finals(ARMS, bandits.Exp3(), 200, 3))


def test_an_unbound_policy_works_or_says_why_not():
    rng, policy = np.random.default_rng(0), bandits.Exp3(0.1)
    state = policy.start(2)
    for t in range(400):
        policy.update(state, arm := policy.choose(state, t, rng), arm)
    assert np.mean([policy.choose(state, 400, rng) for _ in range(400)]) > 0.9
    for policy in bandits.Exp3(), bandits.UCBF():
        with pytest.raises(sims.RegretlabError, match="must be bound"):
            policy.choose(policy.start(2), 0, rng)


@dataclass(frozen=True)
class Twice(Forward):
    def choose(self, state, t, rng):
        self.policy.choose(state, t, rng)
        return self.policy.choose(state, t, rng)


def test_a_policy_with_a_schedule_refuses_calls_out_of_turn():
    with pytest.raises(sims.PluginError, match="must be told each reward"):
        sims.run(ARMS, Twice(bandits.SuccessiveHalving()), 100, compiled=False)


@dataclass(frozen=True)
class Astray(Forward):
    def update(self, state, arm, reward):
        self.policy.update(state, arm + 10**9, reward)


def test_a_bad_arm_passed_to_a_built_in_policy_is_an_error_at_the_users_line():
    with pytest.raises(sims.PluginError, match=r"test_wrappers.py, line \d+: IndexError"):
        sims.run(ARMS, Astray(bandits.Boltzmann()), 100, compiled=True)


def test_a_subclass_whose_methods_would_be_lost_is_refused():
    mine = type("Mine", (bandits.UCBF,), {"recommend": lambda self, state, rng: 0})
    with pytest.raises(sims.PluginError, match=r"Mine\.recommend would never run"):
        sims.run(bandits.InfiniteArms(), mine(), 100)


def test_doubling_nests():
    inner = bandits.Doubling(bandits.Greedy(), 4)
    regrets = naive.finals(bandits.BernoulliArms([0, 1]), bandits.Doubling(inner, 12), 36, 1)
    assert regrets == [5]  # stages of 4 and 8, then of 4, 8 and 12, each trying the bad arm once
