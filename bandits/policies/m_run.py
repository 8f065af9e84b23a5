from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.one_arm_at_a_time import Trial
from bandits.policies.non_recalling_m_run import NonRecallingMRun
from bandits.protocol import Plan


@dataclass(frozen=True)
class MRun(NonRecallingMRun):
    """The non-recalling m-run rule, but after ``m`` arms have failed, keep the best of them.

    ``m`` is ``⌊n^(1/(β+1))⌋`` for n pulls, unless given.

    Berry, Chen, Zame, Heath and Shepp (1997), Annals of Statistics 25(5).
    """

    def plan(self, state: Trial, t: int, limit: int, rng: Generator) -> Plan:
        if state.arms_tried > self.streak:
            return state.best_arm, limit, 0
        if state.failures and state.successes < self.streak:
            state.remember()
            if state.arms_tried == self.streak:
                state.arms_tried += 1
                return state.best_arm, limit, 0
        return NonRecallingMRun.plan(self, state, t, limit, rng)
