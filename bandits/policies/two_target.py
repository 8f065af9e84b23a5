from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from bandits.policies.bases.one_arm_at_a_time import CountsFailures, Trial
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Positive, Whole, derived
from sims.numerics.powers import floor_power


@dataclass(frozen=True)
class TwoTarget(CountsFailures):
    """Keep the first arm that meets two targets: one by its first failure, one by its m-th.

    With ``x = α n / (β + 1)`` for n pulls, the targets are ``⌊x^(1/(β+2))⌋`` and
    ``⌊m x^(1/(β+1))⌋`` successes, unless ``targets`` gives them. As m grows, regret tends to the
    lower bound: ``√(2n)`` on the uniform reservoir.

    Bonald and Proutière (2013), Advances in Neural Information Processing Systems 26.
    """

    m: Annotated[int, Field(ge=2, le=10**6)] = 3
    targets: tuple[Whole, Whole] | None = None
    beta: Positive | None = None
    alpha: Positive | None = None
    first_target: int = derived()
    second_target: int = derived()

    def tuned(self, setting: Setting) -> Policy:
        if self.targets is not None:
            return self.having(first_target=self.targets[0], second_target=self.targets[1])
        horizon, beta = setting.tell("horizon"), setting.tell("beta", self.beta)
        x = setting.tell("alpha", self.alpha) * horizon / (beta + 1)
        return self.having(
            first_target=min(floor_power(x, 1 / (beta + 2)), horizon),
            second_target=min(floor_power(x, 1 / (beta + 1), times=self.m), horizon),
        )

    def plan(self, state: Trial, t: int, limit: int, rng: Generator) -> Plan:
        if state.failures >= 1 and state.successes < self.first_target:
            return state.replace(limit)
        if state.successes >= max(self.first_target, self.second_target):
            return state.arm, limit, 0
        return state.replace(limit) if state.failures >= self.m else state.stay(limit)
