import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from bandits.policies.bases.forgetful_ucb import Recent, new_recent
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import Flags, Floats, Ints, Positive, State, derived

_LONGEST_WINDOW = 10**8


@dataclass
class Window(State):
    recent: Recent
    arms: Ints  # a ring of the last pulls
    rewards: Floats
    slot: int = 0
    is_full: bool = False


@dataclass(frozen=True)
class SlidingWindowUCB(Policy):
    """UCB on the last ``window`` pulls alone.

    Plays the highest ``mean + sqrt(xi ln(min(t, window)) / pulls)``. For n pulls, the window is
    ``4 √(n ln n)`` unless given, as in the paper's experiments. With few switches, regret is of
    order ``√(n ln n)``.

    Garivier and Moulines (2011), Algorithmic Learning Theory.
    """

    window: Annotated[int, Field(ge=1, le=_LONGEST_WINDOW)] | None = None
    xi: Positive = 0.5
    length: int = derived()

    needs_rewards = "sub-gaussian"
    takes_new_arms = True

    def bind(self, setting: Setting) -> Policy:
        if self.window is not None:
            return self.having(length=min(self.window, setting.longest))
        horizon = setting.tell("horizon")
        length = int(4 * math.sqrt(horizon * math.log(horizon)))
        return self.having(length=min(max(length, 1), _LONGEST_WINDOW))

    def start(self, arms: int) -> Window:
        return Window(new_recent(arms), np.zeros(self.length, np.int64), np.zeros(self.length))

    def open_arms(self, state: Window, arms: int) -> None:
        state.recent.arms = arms

    def choose(self, state: Window, t: int, rng: Generator) -> int:
        return state.recent.most_promising(self._level(t), rng)

    def update(self, state: Window, arm: int, reward: float) -> None:
        recent, slot = state.recent, state.slot
        if state.is_full:
            recent.add(state.arms[slot], -1.0, -state.rewards[slot])
        recent.add(arm, 1.0, reward)
        state.arms[slot], state.rewards[slot], state.slot = arm, reward, slot + 1
        if state.slot == self.length:
            state.slot, state.is_full = 0, True

    def choice_probabilities(self, state: Window, t: int, offered: Flags) -> Floats:
        return state.recent.chances(self._level(t), offered)

    def carry_over(self, old: Window, new: Window, arms: Ints) -> None:
        places = {arm: place for place, arm in enumerate(arms)}
        for slot in range(old.slot - self.length * old.is_full, old.slot):
            if old.arms[slot] in places:
                self.update(new, places[old.arms[slot]], old.rewards[slot])

    def _level(self, t: int) -> float:
        return self.xi * math.log(min(max(t, 1), self.length))
