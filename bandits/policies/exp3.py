import math
from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from bandits.policies.bases.chances import by_exponentials, with_exploration
from bandits.protocol import Policy
from bandits.setting import Setting
from bandits.shortcuts.sum_tree import ExponentialTree, new_exponential_tree
from sims import Flags, Floats, Ints, derived
from sims.numerics.draws import draw_below


@dataclass(frozen=True)
class Exp3(Policy):
    """Exponential weights on importance-weighted rewards, mixed with uniform exploration.

    With K arms, one is drawn with probability ``p = (1 - γ) w / Σw + γ / K``, and its weight is
    multiplied by ``exp(γ reward / (p K))``. For n pulls, ``gamma`` is ``√(K ln K / ((e - 1) n))``
    unless given, and regret against any rewards is at most ``2.63 √(n K ln K)``.

    Auer, Cesa-Bianchi, Freund and Schapire (2002), SIAM Journal on Computing 32(1).
    """

    gamma: Annotated[float, Field(gt=0, le=1)] | None = None
    mixing: float = derived()

    needs_rewards = "unit"
    follows_its_own_choices = True

    def bind(self, setting: Setting) -> Policy:
        if self.gamma is not None:
            return self.having(mixing=self.gamma)
        arms, horizon = setting.tell("arms"), setting.tell("horizon")
        return self.having(
            mixing=min(math.sqrt(arms * math.log(arms) / (math.e - 1) / horizon), 1.0)
        )

    def start(self, arms: int) -> ExponentialTree:
        return new_exponential_tree(arms, 0.0)

    def choose(self, state: ExponentialTree, t: int, rng: Generator) -> int:
        if rng.random() < self.mixing:
            return draw_below(len(state.scores), rng)
        return state.find(rng.random())

    def update(self, state: ExponentialTree, arm: int, reward: float) -> None:
        if reward > 0:
            chance = (1 - self.mixing) * state.chance(arm) + self.mixing / len(state.scores)
            self.update_weighted(state, arm, reward, chance)

    def update_weighted(
        self, state: ExponentialTree, arm: int, reward: float, probability: float
    ) -> None:
        state.set(arm, state.scores[arm] + self.mixing * reward / (probability * len(state.scores)))

    def choice_probabilities(self, state: ExponentialTree, t: int, offered: Flags) -> Floats:
        return with_exploration(by_exponentials(state.scores, offered), self.mixing, offered)

    def carry_over(self, old: ExponentialTree, new: ExponentialTree, arms: Ints) -> None:
        new.take_over(old.scores[arms])
