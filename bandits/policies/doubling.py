from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.policy import Policy
from bandits.setting import Setting
from sims import Count, InputError, Ints, Match, derived


@dataclass(frozen=True)
class Doubling(Policy):
    """Run a ``policy`` that needs a horizon without one: start it afresh on doubling horizons.

    The stages last ``first_horizon``, then twice that, and so on. A bound of order √n keeps its
    order, times at most 3.4; a logarithmic one is squared.

    Besson and Kaufmann (2018), arXiv:1803.06971.
    """

    policy: Policy
    first_horizon: Count = 100
    stages: tuple[Policy, ...] = derived()
    stage_ends: Ints = derived()

    works_on = "both"
    restarts = True

    def bind(self, setting: Setting) -> Policy:
        stages: list[Policy] = []
        ends = [0]
        while ends[-1] < setting.room:
            length = self.first_horizon * 2 ** len(stages)
            stages.append(setting.with_horizon(length).bind(self.policy))
            ends.append(ends[-1] + length)
        if stages[0].restarts:
            raise InputError("Doubling cannot hold a policy that itself restarts")
        if setting.arms is not None:  # they may be a sample of a reservoir
            stages = [stage.having(draws_arms=False) for stage in stages]
        return self.having(stages=padded_stages(stages), stage_ends=np.array(ends[1:]))

    def check_declarations(self, match: Match, rng: Generator) -> list[str]:
        return self.stages[0].check_declarations(match, rng)


def padded_stages(stages: Sequence[Policy]) -> tuple[Policy, ...]:
    """A tuple's length is part of its compiled type, so round it up to save on compiling."""
    return (*stages, *[stages[-1]] * (-len(stages) % 16))
