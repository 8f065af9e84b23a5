from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.one_arm_at_a_time import CountsFailures, Trial
from bandits.protocol import Plan
from sims import Count


@dataclass(frozen=True)
class KFailure(CountsFailures):
    """Take a new arm once the present one has failed ``k`` times.

    It needs to know nothing, and never keeps an arm: on the uniform reservoir, regret is of
    order ``n / ln n``.

    Berry, Chen, Zame, Heath and Shepp (1997), Annals of Statistics 25(5).
    """

    k: Count = 1

    def plan(self, state: Trial, t: int, limit: int, rng: Generator) -> Plan:
        return state.replace(limit) if state.failures >= self.k else state.stay(limit)
