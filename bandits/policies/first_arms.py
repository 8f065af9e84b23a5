from dataclasses import dataclass

from bandits.binding import bound, sampling
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import Count, Positive
from sims.numerics.powers import ceil_power


@dataclass(frozen=True)
class FirstArms(Policy):
    """Run a finite ``policy`` on the first few arms of a reservoir.

    For n pulls it draws ``⌈n^(β/(β+1))⌉`` arms, or ``⌈n^(β/2)⌉`` where β < 1 and the best mean
    is under 1: enough to hold a good arm, and few enough to find it. ``arms`` fixes the number
    instead; ``beta`` is the problem's unless given.

    Wang, Audibert and Munos (2008), Advances in Neural Information Processing Systems 21.
    """

    policy: Policy
    arms: Count | None = None
    beta: Positive | None = None

    works_on = "infinite"

    def bind(self, setting: Setting) -> Policy:
        arms = self.arms or ceil_power(setting.tell("horizon"), arm_exponent(setting, self.beta))
        return on_sample(self.policy, arms, setting)


def arm_exponent(setting: Setting, given_beta: float | None) -> float:
    beta: float = setting.tell("beta", given_beta)
    return beta / 2 if beta < 1 and setting.tell("best_mean") < 1 else beta / (beta + 1)


def on_sample(policy: Policy, arms: int, setting: Setting) -> Policy:
    """Bind a finite policy to ``arms`` arms, drawn from the reservoir before the first pull."""
    return sampling(bound(policy, setting.with_arms(arms)), arms, draws_arms=False)
