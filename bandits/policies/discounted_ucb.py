import math
from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from bandits.policies.bases.forgetful_ucb import Recent, new_recent
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import Flags, Floats, Ints, Positive, State, derived


@dataclass
class Fading(State):
    recent: Recent
    pulls: float = 0.0


@dataclass(frozen=True)
class DiscountedUCB(Policy):
    """UCB in which a reward's weight is multiplied by ``discount`` with every later pull.

    Plays the highest ``mean + 2 sqrt(xi ln(all pulls) / pulls)``, all discounted. For n pulls,
    the discount is ``1 - 1 / (4 √n)`` unless given, as in the paper's experiments. With few
    switches, regret is of order ``√n ln n``.

    Garivier and Moulines (2011), Algorithmic Learning Theory.
    """

    discount: Annotated[float, Field(gt=0, le=1)] | None = None
    xi: Positive = 0.5
    kept: float = derived()

    needs_rewards = "sub-gaussian"
    takes_new_arms = True

    def bind(self, setting: Setting) -> Policy:
        return self.having(kept=self.discount or 1 - 1 / (4 * math.sqrt(setting.tell("horizon"))))

    def start(self, arms: int) -> Fading:
        return Fading(new_recent(arms))

    def open_arms(self, state: Fading, arms: int) -> None:
        state.recent.arms = arms

    def choose(self, state: Fading, t: int, rng: Generator) -> int:
        return state.recent.most_promising(self._level(state), rng)

    def update(self, state: Fading, arm: int, reward: float) -> None:
        pulls, totals = state.recent.pulls, state.recent.totals
        for other in range(state.recent.arms):
            pulls[other] *= self.kept
            totals[other] *= self.kept
        pulls[arm] += 1
        totals[arm] += reward
        state.pulls = state.pulls * self.kept + 1

    def choice_probabilities(self, state: Fading, t: int, offered: Flags) -> Floats:
        return state.recent.chances(self._level(state), offered)

    def carry_over(self, old: Fading, new: Fading, arms: Ints) -> None:
        new.pulls, new.recent.pulls[: len(arms)] = old.pulls, old.recent.pulls[arms]
        new.recent.totals[: len(arms)] = old.recent.totals[arms]

    def _level(self, state: Fading) -> float:
        return 4 * self.xi * math.log(max(state.pulls, 1.0))
