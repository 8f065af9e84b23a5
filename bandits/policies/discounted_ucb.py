import math
from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from bandits.policies.bases.forgetful_ucb import Recent, new_recent
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import Flags, Floats, Ints, Positive, State, derived

_LARGEST_UNIT = 1e10


@dataclass
class Fading(State):
    recent: Recent
    pulls: float = 0.0
    unit: float = 1.0  # the newest reward's weight in ``recent``: it grows, so no other need shrink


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
        recent = state.recent
        if state.unit > _LARGEST_UNIT * self.kept:
            for other in range(recent.arms):
                recent.pulls[other] *= self.kept / state.unit
                recent.totals[other] *= self.kept / state.unit
                recent.refresh(other)
            state.unit = 1.0
        else:
            state.unit /= self.kept
        recent.add(arm, state.unit, state.unit * reward)
        state.pulls = state.pulls * self.kept + 1

    def choice_probabilities(self, state: Fading, t: int, offered: Flags) -> Floats:
        return state.recent.chances(self._level(state), offered)

    def carry_over(self, old: Fading, new: Fading, arms: Ints) -> None:
        new.pulls, new.unit = old.pulls, old.unit
        for place, arm in enumerate(arms):
            new.recent.add(place, old.recent.pulls[arm], old.recent.totals[arm])

    def _level(self, state: Fading) -> float:
        return 4 * self.xi * math.log(max(state.pulls, 1.0)) * state.unit
