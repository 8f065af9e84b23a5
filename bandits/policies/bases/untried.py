"""The arms that a policy has yet to pull once, handed out in random order."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from sims import Ints, State
from sims.numerics.draws import draw_below


@dataclass
class Untried(State):
    arms: Ints
    left: int
    opened: int  # arms from this number on are not in play yet

    def open(self, arms: int) -> None:
        """Follow ``Policy.open_arms``."""
        if arms < self.opened:
            self.left = arms
        for arm in range(self.opened, arms):
            self.arms[self.left] = arm
            self.left += 1
        self.opened = arms

    def pick(self, rng: Generator) -> int:
        last = self.left - 1
        place = draw_below(self.left, rng) if last else 0
        self.arms[place], self.arms[last] = self.arms[last], self.arms[place]
        return int(self.arms[last])

    def remove(self, arm: int) -> None:
        """Note the first pull of ``arm``. It is found at once if it was the last one picked."""
        self.left -= 1
        for place in range(self.left, -1, -1):
            if self.arms[place] == arm:
                self.arms[place] = self.arms[self.left]
                break


def new_untried(arms: int) -> Untried:
    untried = Untried(np.zeros(arms, np.int64), 0, 0)
    untried.open(arms)
    return untried
