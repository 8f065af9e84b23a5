import math
from dataclasses import dataclass

from bandits.policies.bases.index_policy import IndexPolicy


@dataclass(frozen=True)
class UCB1Tuned(IndexPolicy):
    """UCB1 with an optimistic estimate of each arm's variance in place of the worst case.

    Plays the highest ``mean + sqrt(L min(1/4, variance + sqrt(2 L)))``, with ``L = ln(t) / pulls``.
    It has no proven bound, and does well.

    Auer, Cesa-Bianchi and Fischer (2002), Machine Learning 47.
    """

    needs_rewards = "unit"
    rises_with_t = is_monotone = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        level = math.log(t) / pulls
        return mean + math.sqrt(level * min(0.25, variance + math.sqrt(2 * level)))
