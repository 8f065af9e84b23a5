from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.one_arm_at_a_time import CountsFailures, Trial
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Count, Positive, derived
from sims.numerics.powers import floor_power


@dataclass(frozen=True)
class NonRecallingMRun(CountsFailures):
    """Drop each arm at its first failure, until one gives ``m`` successes in a row; keep that one.

    ``m`` is ``⌊n^(1/(β+1))⌋`` for n pulls, unless given. On the uniform reservoir, regret is
    about ``2 √n``.

    Berry, Chen, Zame, Heath and Shepp (1997), Annals of Statistics 25(5).
    """

    m: Count | None = None
    beta: Positive | None = None
    streak: int = derived()

    def tuned(self, setting: Setting) -> Policy:
        if self.m is not None:
            return self.having(streak=self.m)
        horizon, beta = setting.tell("horizon"), setting.tell("beta", self.beta)
        return self.having(streak=floor_power(horizon, 1 / (beta + 1)))

    def plan(self, state: Trial, t: int, limit: int, rng: Generator) -> Plan:
        if state.successes >= self.streak:
            return state.arm, limit, 0
        if state.failures:
            return state.replace(min(limit, self.streak))
        return state.stay(min(limit, self.streak - state.successes))
