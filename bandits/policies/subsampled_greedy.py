from dataclasses import dataclass

from bandits.policies.first_arms import on_sample
from bandits.policies.greedy import Greedy
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import Count, Positive
from sims.numerics.powers import ceil_power


@dataclass(frozen=True)
class SubsampledGreedy(Policy):
    """Pull each of a sample of arms once, then be greedy.

    For n pulls the sample has ``⌈n^(β/2)⌉`` arms, as in the authors' code for Bernoulli rewards.
    That is every pull at β = 2, so above β = 1 it has ``⌈n^(β/(β+1))⌉``.

    Bayati, Hamidi, Johari and Khosravi (2020), Advances in Neural Information Processing
    Systems 33.
    """

    arms: Count | None = None
    beta: Positive | None = None

    works_on = "infinite"

    def bind(self, setting: Setting) -> Policy:
        arms = self.arms
        if arms is None:
            horizon, beta = setting.tell("horizon"), setting.tell("beta", self.beta)
            arms = ceil_power(horizon, min(beta / 2, beta / (beta + 1)))
        return on_sample(Greedy(), arms, setting)
