import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.binding import sampling
from bandits.policies.bases.index_policy import IndexPolicy, IndexState
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import OpenProbability, Positive, derived


@dataclass(frozen=True)
class SiRI(IndexPolicy):
    """Find a good arm in a reservoir: keep doubling the pulls of the most promising of a sample.

    With ``b = min(β, 2)`` and n pulls, it draws ``M = ⌈A n^(b/2)⌉`` arms, where A is ``breadth``,
    divided by ln² n at β = 2 and by ln n above. The index is ``mean + 2 sqrt(C l / s) + 2 C l / s``
    for s pulls, with ``l = ln(2^(2 ⌊log₂ M⌋ / b) / (s delta))``, or 0 if that is less. It names its
    most pulled arm. Simple regret is of order ``n^(-1 / max(β, 2))``, up to logarithms.

    Carpentier and Valko (2015), International Conference on Machine Learning.
    """

    breadth: Positive = 0.3
    C: Positive = 1.0
    delta: OpenProbability = 0.01
    beta: Positive | None = None
    log_ceiling: float = derived()

    works_on = "infinite"
    needs_rewards = "unit"
    ignores_t = follows_its_own_choices = True
    takes_new_arms = False

    def bind(self, setting: Setting) -> Policy:
        horizon, beta = setting.tell("horizon"), setting.tell("beta", self.beta)
        b, log_horizon = min(beta, 2), max(math.log(horizon), 1)
        share = self.breadth / (1 if beta < 2 else log_horizon**2 if beta == 2 else log_horizon)
        arms = math.ceil(share * horizon ** (b / 2) - 1e-9) or 1
        setting.reserve(arms)
        log_ceiling = 2 * (arms.bit_length() - 1) / b * math.log(2) - math.log(self.delta)
        return sampling(self.having(log_ceiling=log_ceiling), arms)

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        level = self.C * max(self.log_ceiling - math.log(pulls), 0.0) / pulls
        return mean + 2 * math.sqrt(level) + 2 * level

    def plan(self, state: IndexState, t: int, limit: int, rng: Generator) -> Plan:
        if state.untried.left:
            return state.untried.pick(rng), 1, 0
        arm = state.lead.arm
        if arm < 0 or _is_power_of_two(int(state.tallies.pulls[arm])):
            arm, _, _ = state.lead.plan(self, t, limit, rng)
        pulls, goal = int(state.tallies.pulls[arm]), 2
        while goal <= pulls:
            goal *= 2
        return arm, min(goal - pulls, limit), 0


def _is_power_of_two(count: int) -> bool:
    return count & (count - 1) == 0
