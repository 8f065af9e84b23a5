import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bandits.binding import sampling
from bandits.policies.first_arms import arm_exponent, on_sample
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import InputError, Ints, Positive, State, derived
from sims.numerics.powers import ceil_power, floor_power


@dataclass
class Growth(State):
    inner: Any
    opened: int = 0


@dataclass(frozen=True)
class GrowingArms(Policy):
    """Run a finite ``policy`` on a growing set of arms, with no need to know the horizon.

    In round t an arm is added if there are fewer than ``t^(β/(β+1))``, or ``t^(β/2)`` where β < 1
    and the best mean is under 1. ``beta`` is the problem's unless given. A policy that asks for
    the number of arms gets the final number, and so counts as told the horizon.

    Wang, Audibert and Munos (2008), Advances in Neural Information Processing Systems 21.
    """

    policy: Policy
    beta: Positive | None = None
    arrivals: Ints = derived()  # the pulls before each arm is added

    works_on = "infinite"

    def bind(self, setting: Setting) -> Policy:
        if not self.policy.takes_new_arms:
            raise InputError(f"{self.policy.label} cannot take new arms in a run: use FirstArms")
        exponent = arm_exponent(setting, self.beta)
        arms = ceil_power(setting.longest, exponent)
        inner = on_sample(
            self.policy, arms, dataclasses.replace(setting, implies={"arms": "horizon"})
        )
        arrivals = np.append(floor_power(np.arange(arms), 1 / exponent), 2**62)
        return sampling(self.having(policy=inner, arrivals=arrivals), arms, draws_arms=False)

    def start(self, arms: int) -> Growth:
        return Growth(self.policy.start(arms))

    def choose(self, state: Growth, t: int, rng: Generator) -> int:
        self._open(state, t)
        return self.policy.choose(state.inner, t, rng)

    def update(self, state: Growth, arm: int, reward: float) -> None:
        self.policy.update(state.inner, arm, reward)

    def plan(self, state: Growth, t: int, limit: int, rng: Generator) -> Plan:
        self._open(state, t)
        wait = max(self.arrivals[state.opened] - t, 1)
        return self.policy.plan(state.inner, t, min(limit, wait), rng)

    def learn(
        self, state: Growth, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        self.policy.learn(state.inner, arm, pulls, total, squares, rng)

    def recommend(self, state: Growth, rng: Generator) -> int:
        return self.policy.recommend(state.inner, rng)

    def _open(self, state: Growth, t: int) -> None:
        while t >= self.arrivals[state.opened]:
            state.opened += 1
            self.policy.open_arms(state.inner, state.opened)
