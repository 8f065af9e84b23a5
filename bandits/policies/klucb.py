import math
from dataclasses import dataclass

from bandits.policies.bases.divergences import kl_upper
from bandits.policies.bases.index_policy import IndexPolicy
from sims import NonNegative


@dataclass(frozen=True)
class KLUCB(IndexPolicy):
    """Optimism from the Bernoulli divergence: the highest mean that the rewards leave plausible.

    The index is the largest q with ``pulls KL(mean, q) <= ln t + c ln ln t``. The proof that it
    meets the Lai-Robbins bound takes c = 3; the paper advises c = 0.

    >>> round(KLUCB().index(pulls=10, mean=0.5, variance=0.25, t=100), 4)
    0.8879

    Garivier and Cappé (2011), Conference on Learning Theory.
    """

    c: NonNegative = 0.0

    needs_rewards = "unit"
    rises_with_t = is_monotone = has_costly_index = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        level = math.log(t)
        if self.c and level > 1:
            level += self.c * math.log(level)
        return kl_upper(mean, level / pulls)
