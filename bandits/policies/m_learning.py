import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.one_arm_at_a_time import CountsFailures, Trial
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Count, derived

_DONE = -1


@dataclass(frozen=True)
class MLearning(CountsFailures):
    """Drop each arm at its first failure for ``m`` pulls, finish that run, and keep the best arm.

    ``m`` is ``⌊√n ln n⌋`` for n pulls, unless given. The best arm is the one with the longest run.

    Berry, Chen, Zame, Heath and Shepp (1997), Annals of Statistics 25(5).
    """

    m: Count | None = None
    learning_pulls: int = derived()

    def tuned(self, setting: Setting) -> Policy:
        if self.m is not None:
            return self.having(learning_pulls=self.m)
        horizon = setting.tell("horizon")
        return self.having(learning_pulls=int(math.sqrt(horizon) * math.log(horizon)))

    def plan(self, state: Trial, t: int, limit: int, rng: Generator) -> Plan:
        if state.arms_tried != _DONE:
            if not state.failures:
                return state.stay(limit)
            state.remember()
            if t < self.learning_pulls:
                return state.replace(limit)
            state.arms_tried = _DONE
        return state.best_arm, limit, 0
