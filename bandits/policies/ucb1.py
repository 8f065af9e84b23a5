import math
from dataclasses import dataclass

from bandits.policies.bases.exploration import Exploration, Exploring


@dataclass(frozen=True)
class UCB1(Exploring):
    """Optimism from Hoeffding's inequality: the highest ``mean + sqrt(E / pulls)``.

    ``exploration`` gives E: a multiple of ln t, "sqrt-log" or "log-log". With 2 ln t, an arm with
    gap Δ is pulled at most ``8 ln(t) / Δ² + 4.3`` times on average.

    >>> round(UCB1().index(pulls=8, mean=0.5, variance=0.25, t=100), 3)
    1.573

    Auer, Cesa-Bianchi and Fischer (2002), Machine Learning 47.
    """

    exploration: Exploration = 2.0

    needs_rewards = "sub-gaussian"
    rises_with_t = is_monotone = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        return mean + math.sqrt(self.level(t) / pulls)
