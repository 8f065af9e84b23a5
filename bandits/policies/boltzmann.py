import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.chances import by_exponentials, untried_first
from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.policies.bases.untried import Untried, new_untried
from bandits.protocol import Policy
from bandits.shortcuts.sum_tree import ExponentialTree, new_exponential_tree
from sims import Flags, Floats, Ints, Positive, State


@dataclass
class Preferences(State):
    tallies: Tallies
    untried: Untried
    weights: ExponentialTree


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
        return state.untried.pick(rng) if state.untried.left else state.weights.find(rng.random())

    def update(self, state: Preferences, arm: int, reward: float) -> None:
        self._add(state, arm, 1, reward)

    def choice_probabilities(self, state: Preferences, t: int, offered: Flags) -> Floats:
        chances, has_untried = untried_first(state.tallies.pulls, offered)
        return chances if has_untried else by_exponentials(state.weights.scores, offered)

    def carry_over(self, old: Preferences, new: Preferences, arms: Ints) -> None:
        for place, arm in reversed(list(enumerate(arms))):
            if pulls := int(old.tallies.pulls[arm]):
                self._add(new, place, pulls, old.tallies.totals[arm])

    def _add(self, state: Preferences, arm: int, pulls: int, total: float) -> None:
        if state.tallies.pulls[arm] == 0:
            state.untried.remove(arm)
        state.tallies.add(arm, pulls, total)
        state.weights.set(arm, state.tallies.mean(arm) / self.temperature)
