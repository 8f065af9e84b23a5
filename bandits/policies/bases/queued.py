"""Late rewards for a policy that must have each reward before its next choice.

Rewards wait in a queue for each arm. The policy is fed from these for as long as it asks for an arm
that has one, and the arm that it is left waiting for is the one pulled. So on arms that do not
change, it sees exactly the stream that it would with no delay.

Joulani, György and Szepesvári (2013), International Conference on Machine Learning: QPM-D.
"""

from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.protocol import NEW_ARM, Policy
from sims import PluginError, State


@dataclass
class Queues(State):
    inner: Any
    rewards: list[list[float]]  # for each of the policy's arms
    numbers: list[int]  # the problem's number for each; a dropped arm's is never used again
    places: list[int]  # the policy's number for each of the problem's arms, or -1
    wanted: int = -1
    fed: int = 0


@dataclass(frozen=True)
class Queued(Policy):
    policy: Policy
    draws_arms: bool

    def start(self, arms: int) -> Queues:
        rewards = [[0.0 for _ in range(0)] for _ in range(arms)]
        return Queues(self.policy.start(arms), rewards, list(range(arms)), list(range(arms)))

    def choose(self, state: Queues, t: int, rng: Generator) -> int:
        while True:
            if state.wanted < 0:
                state.wanted = self._next_wish(state, rng)
            if not self._feed(state, rng):
                return state.numbers[state.wanted]

    def update(self, state: Queues, arm: int, reward: float) -> None:
        if state.places[arm] >= 0:
            state.rewards[state.places[arm]].append(reward)

    def recommend(self, state: Queues, rng: Generator) -> int:
        if state.wanted >= 0:
            self._feed(state, rng)
        named = self.policy.recommend(state.inner, rng)
        return state.numbers[named] if 0 <= named < len(state.numbers) else named

    def _feed(self, state: Queues, rng: Generator) -> bool:
        if not state.rewards[state.wanted]:
            return False
        reward = state.rewards[state.wanted].pop()
        self.policy.learn(state.inner, state.wanted, 1, reward, reward * reward, rng)
        state.wanted, state.fed = -1, state.fed + 1
        return True

    def _next_wish(self, state: Queues, rng: Generator) -> int:
        arm, _, flags = self.policy.plan(state.inner, state.fed, 1, rng)
        if not 0 <= arm < len(state.numbers) + self.draws_arms:
            raise PluginError("the policy chose arm {}; it has {} arms", arm, len(state.numbers))
        if arm == len(state.numbers):
            state.rewards.append([0.0 for _ in range(0)])
            state.numbers.append(len(state.places))
            state.places.append(arm)
        elif self.draws_arms and flags & NEW_ARM:
            state.rewards[arm].clear()
            state.places[state.numbers[arm]], state.numbers[arm] = -1, len(state.places)
            state.places.append(arm)
        return arm
