import math
from dataclasses import dataclass

from bandits.policies.bases.exploration import Exploration, Exploring


@dataclass(frozen=True)
class UCBV(Exploring):
    """Optimism scaled by each arm's observed variance.

    Plays the highest ``mean + sqrt(2 variance E / pulls) + 3 E / pulls``. ``exploration`` gives E:
    a multiple of ln t, "sqrt-log" or "log-log". Above 1 ln t, regret is logarithmic; much smaller
    multiples have no guarantee and usually far less regret.

    >>> round(UCBV().index(pulls=100, mean=0.5, variance=0.25, t=1000), 3)
    0.952

    Audibert, Munos and Szepesvári (2009), Theoretical Computer Science 410(19).
    """

    exploration: Exploration = 1.2

    needs_rewards = "unit"
    rises_with_t = is_monotone = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        level = self.level(t) / pulls
        return mean + math.sqrt(2 * variance * level) + 3 * level
