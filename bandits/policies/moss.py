import math
from dataclasses import dataclass

from bandits.policies.bases.index_policy import IndexPolicy
from sims import Count


@dataclass(frozen=True)
class MOSS(IndexPolicy):
    """Optimism that ends once an arm has had its equal share of the horizon.

    Plays the highest ``mean + sqrt(max(ln(horizon / (arms pulls)), 0) / pulls)``. Regret is at
    most ``49 √(arms horizon)`` on any problem, which is the best possible order.

    >>> round(MOSS(horizon=1000, arms=10).index(pulls=4, mean=0.5, variance=0.25, t=50), 3)
    1.397

    Audibert and Bubeck (2009), Conference on Learning Theory.
    """

    horizon: Count | None = None
    arms: Count | None = None

    needs_rewards = "sub-gaussian"
    ignores_t = is_monotone = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        return moss_index(pulls, mean, self.horizon / self.arms)  # type: ignore[operator]


def moss_index(pulls: float, mean: float, share: float) -> float:
    return mean + math.sqrt(math.log(share / pulls) / pulls) if pulls < share else mean
