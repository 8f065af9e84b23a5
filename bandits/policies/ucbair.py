from dataclasses import dataclass

from bandits.policies.bases.exploration import Exploration
from bandits.policies.growing_arms import GrowingArms
from bandits.policies.ucbv import UCBV
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import Positive


@dataclass(frozen=True)
class UCBAIR(Policy):
    """UCB-V with the arm-increasing rule: ``GrowingArms(UCBV(exploration), beta)``.

    It has UCB-F's guarantee at every horizon at once, and is told none.

    Wang, Audibert and Munos (2008), Advances in Neural Information Processing Systems 21.
    """

    exploration: Exploration = "log-log"
    beta: Positive | None = None

    works_on = "infinite"
    needs_rewards = "unit"

    def bind(self, setting: Setting) -> Policy:
        return GrowingArms(UCBV(self.exploration), self.beta).bind(setting)
