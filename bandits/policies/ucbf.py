from dataclasses import dataclass

from bandits.policies.bases.exploration import Exploration
from bandits.policies.first_arms import FirstArms
from bandits.policies.ucbv import UCBV
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import Count, Positive


@dataclass(frozen=True)
class UCBF(Policy):
    """UCB-V on a fixed sample of arms: ``FirstArms(UCBV(exploration), arms, beta)``.

    The paper allows any exploration level from 2 ln(10 ln t), our default, to ln t. Regret is then
    at most of order ``n^(β/(β+1)) ln² n`` for β > 1, and ``√n ln² n`` otherwise.

    Wang, Audibert and Munos (2008), Advances in Neural Information Processing Systems 21.
    """

    exploration: Exploration = "log-log"
    arms: Count | None = None
    beta: Positive | None = None

    works_on = "infinite"
    needs_rewards = "unit"

    def bind(self, setting: Setting) -> Policy:
        return FirstArms(UCBV(self.exploration), self.arms, self.beta).bind(setting)
