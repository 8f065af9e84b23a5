import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.chances import by_exponentials, untried_first
from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.policies.bases.untried import Untried, new_untried
from bandits.protocol import Policy
from bandits.shortcuts.sum_tree import ExponentialTree, new_exponential_tree
from sims import Flags, Floats, Ints, Positive, State

_SLACK = 0.02  # the most by which a cap's logarithm exceeds its weight's


@dataclass
class Preferences(State):
    tallies: Tallies
    untried: Untried
    weights: ExponentialTree  # caps on them, which most rewards leave as they are


@dataclass(frozen=True)
class Boltzmann(Policy):
    """Pull each arm once, then draw an arm with weight ``exp(mean / temperature)``.

    The temperature is in the rewards' own units. It stays fixed, so regret is linear.

    Sutton and Barto (1998), Reinforcement Learning: An Introduction, section 2.3.
    """

    temperature: Positive = 0.1

    takes_new_arms = True

    def start(self, arms: int) -> Preferences:
        return Preferences(
            new_tallies(arms), new_untried(arms), new_exponential_tree(arms, -math.inf)
        )

    def open_arms(self, state: Preferences, arms: int) -> None:
        state.untried.open(arms)

    def choose(self, state: Preferences, t: int, rng: Generator) -> int:
        if state.untried.left:
            return state.untried.pick(rng)
        while True:  # rejection sampling: an arm is kept with its weight's share of its cap
            arm, level = state.weights.find(rng.random()), rng.random()
            if level < 1 - _SLACK:
                return arm
            if not level > math.exp(self._score(state, arm) - state.weights.scores[arm]):
                return arm

    def update(self, state: Preferences, arm: int, reward: float) -> None:
        self._add(state, arm, 1, reward)

    def choice_probabilities(self, state: Preferences, t: int, offered: Flags) -> Floats:
        chances, has_untried = untried_first(state.tallies.pulls, offered)
        if has_untried:
            return chances
        for arm in range(len(offered)):
            chances[arm] = self._score(state, arm)
        return by_exponentials(chances, offered)

    def carry_over(self, old: Preferences, new: Preferences, arms: Ints) -> None:
        for place, arm in reversed(list(enumerate(arms))):
            if pulls := int(old.tallies.pulls[arm]):
                self._add(new, place, pulls, old.tallies.totals[arm])

    def _add(self, state: Preferences, arm: int, pulls: int, total: float) -> None:
        if state.tallies.pulls[arm] == 0:
            state.untried.remove(arm)
        state.tallies.add(arm, pulls, total)
        score = self._score(state, arm)
        if not score <= state.weights.scores[arm] <= score + _SLACK:
            state.weights.set(arm, score + _SLACK / 2)

    def _score(self, state: Preferences, arm: int) -> float:
        return state.tallies.mean(arm) / self.temperature
