"""State kept as people keep it. Each policy's pulls depend on every value that it keeps."""

import collections
from dataclasses import dataclass

import numpy as np
import pytest

import bandits
import sims

ARMS = bandits.BernoulliArms([0.2, 0.5, 0.55, 0.8])


class OnSelf(bandits.Policy):
    def __init__(self, noise=0.3):
        self.noise, self.last = noise, None

    def start(self, arms):
        self.values, self.steps = np.zeros(arms), 0

    def choose(self, state, t, rng):
        if self.last is not None and self.steps % 3 == 0:
            return self.last
        return np.argmax(self.values.round(2) + rng.normal(0, self.noise, len(self.values)))

    def update(self, state, arm, reward):
        self.values[arm] += (reward - self.values[arm]) / 4
        self.steps, self.last, self.noise = self.steps + 1, arm, self.noise * 0.99


class Inheriting(OnSelf):
    def __init__(self):
        super().__init__(noise=0.5)
        self.bonus = 0

    def update(self, state, arm, reward):
        self.bonus += 0.001
        super().update(state, arm, reward - self.bonus * arm)


@dataclass(frozen=True)
class InADict(bandits.Policy):
    def start(self, arms):
        return {"wins": np.ones(arms), "losses": np.ones(arms), "scale": 1}

    def choose(self, state, t, rng):
        return rng.beta(state["wins"] * state["scale"], state["losses"]).argmax()

    def update(self, state, arm, reward):
        state["losses"] = state["losses"] * 0.99 + 0.01
        state["losses"][arm] += 1 - reward
        state["wins"][arm] += reward
        state["scale"] *= 1.001


@dataclass(frozen=True)
class InListsOfLists(bandits.Policy):
    def start(self, arms):
        return [[] for _ in range(arms)]

    def choose(self, state, t, rng):
        if t < len(state):
            return t
        return np.argmax([np.mean(each[-5:]) + rng.random() / len(each) for each in state])

    def update(self, state, arm, reward):
        state[arm].append(reward)


class Window:
    def __init__(self, size):
        self.rewards = collections.deque(maxlen=size)

    def mean(self):
        return (1 + sum(x for x in self.rewards)) / (1 + len(self.rewards))


class InHelpers(bandits.Policy):
    def start(self, arms):
        self.windows = [Window(3 + arm) for arm in range(arms)]

    def choose(self, state, t, rng):
        return max(range(len(self.windows)), key=lambda arm: self.windows[arm].mean())

    def update(self, state, arm, reward):
        self.windows[arm].rewards.append(reward)


@dataclass
class Weights(sims.State):
    weights: np.ndarray


@dataclass(frozen=True)
class AssigningArrays(bandits.Policy):
    def start(self, arms):
        return Weights(np.ones(arms) / arms)

    def choose(self, state, t, rng):
        return rng.choice(len(state.weights), p=state.weights)

    def update(self, state, arm, reward):
        before = state.weights
        state.weights = state.weights * 0.9
        state.weights[arm] += reward * before[arm]
        state.weights = state.weights / state.weights.sum()


@dataclass(frozen=True)
class Wrapping(bandits.Policy):
    policy: bandits.Policy

    def start(self, arms):
        return self.policy.start(arms)

    def choose(self, state, t, rng):
        return self.policy.choose(state, t, rng)

    def update(self, state, arm, reward):
        self.policy.update(state, arm, reward / 2)


POLICIES = [OnSelf(), Inheriting(), InADict(), InListsOfLists(), InHelpers(), AssigningArrays()]
POLICIES += [Wrapping(OnSelf())]


def regrets(policy, **options):
    return sims.run(ARMS, policy, 300, runs=6, **options).finals["value"].tolist()


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: type(policy).__name__)
def test_it_compiles_and_makes_pythons_pulls(policy):
    compiled = regrets(policy, compiled=True)
    assert len(set(compiled)) > 2
    assert compiled == pytest.approx(regrets(policy, compiled=False), rel=1e-12)


def test_the_users_own_object_is_left_as_it_was():
    regrets(policy := OnSelf(), compiled=True)
    assert (policy.noise, policy.last, hasattr(policy, "values")) == (0.3, None, False)


def test_an_ordinary_class_can_be_swept():
    swept = sims.run(ARMS, sims.sweep(OnSelf(), {"noise": [0.1, 2.0]}), 300, runs=6).finals
    assert swept["value"].tolist() == regrets(OnSelf(0.1)) + regrets(OnSelf(2.0))
