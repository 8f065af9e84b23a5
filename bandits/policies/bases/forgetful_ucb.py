"""UCB on statistics that forget old rewards, for arms that change."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.policies.bases.chances import (
    on_the_highest,
)
from sims import Flags, Floats, State
from sims.numerics.maxima import random_argmax, with_padding


@dataclass
class Recent(State):
    """Each arm's remembered pulls and total reward."""

    pulls: Floats
    totals: Floats
    indices: Floats
    arms: int  # those in play

    def most_promising(self, level: float, rng: Generator) -> int:
        self._rate(level)
        return random_argmax(self.indices, self.arms, rng)

    def chances(self, level: float, offered: Flags) -> Floats:
        self._rate(level)
        return on_the_highest(self.indices, offered)

    def _rate(self, level: float) -> None:
        """Each index is ``mean + sqrt(level / pulls)``; an arm with no pulls comes first."""
        pulls, totals, indices = self.pulls, self.totals, self.indices
        for arm in range(self.arms):
            weight = 1 / max(pulls[arm], 1e-100)
            index = totals[arm] * weight + math.sqrt(level * weight)
            indices[arm] = index if pulls[arm] > 1e-100 else math.inf


def new_recent(arms: int) -> Recent:
    return Recent(np.zeros(arms), np.zeros(arms), np.zeros(with_padding(arms)), arms)
