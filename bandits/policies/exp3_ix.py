import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.chances import by_exponentials
from bandits.protocol import Policy
from bandits.setting import Setting
from bandits.shortcuts.sum_tree import ExponentialTree, new_exponential_tree
from sims import Flags, Floats, Ints, Positive, derived


@dataclass(frozen=True)
class Exp3IX(Policy):
    """Exponential weights on losses, with implicit exploration in the estimates.

    An arm drawn with probability p has its weight multiplied by
    ``exp(-η (1 - reward) / (p + η / 2))``. For K arms and n pulls, the ``learning_rate`` η is
    ``√(2 ln K / (K n))`` unless given, and regret is of order ``√(n K ln K)`` with high
    probability, not only on average.

    Neu (2015), Advances in Neural Information Processing Systems 28.
    """

    learning_rate: Positive | None = None
    rate: float = derived()

    needs_rewards = "unit"
    follows_its_own_choices = True

    def bind(self, setting: Setting) -> Policy:
        if self.learning_rate is not None:
            return self.having(rate=self.learning_rate)
        arms = setting.tell("arms")
        return self.having(rate=math.sqrt(2 * math.log(arms) / (arms * setting.tell("horizon"))))

    def start(self, arms: int) -> ExponentialTree:
        return new_exponential_tree(arms, 0.0)

    def choose(self, state: ExponentialTree, t: int, rng: Generator) -> int:
        return state.find(rng.random())

    def update(self, state: ExponentialTree, arm: int, reward: float) -> None:
        if reward < 1:
            self.update_weighted(state, arm, reward, state.chance(arm))

    def update_weighted(
        self, state: ExponentialTree, arm: int, reward: float, probability: float
    ) -> None:
        estimate = (1 - reward) / (probability + self.rate / 2)
        state.set(arm, state.scores[arm] - self.rate * estimate)

    def choice_probabilities(self, state: ExponentialTree, t: int, offered: Flags) -> Floats:
        return by_exponentials(state.scores, offered)

    def carry_over(self, old: ExponentialTree, new: ExponentialTree, arms: Ints) -> None:
        new.take_over(old.scores[arms])
