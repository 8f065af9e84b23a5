from dataclasses import dataclass

from bandits.policies.bases.index_policy import IndexPolicy


@dataclass(frozen=True)
class Greedy(IndexPolicy):
    """Pull each arm once, then always the arm with the highest mean so far.

    One unlucky reward can hide the best arm for good, so regret is linear on a few arms. With
    many good arms that hardly matters: see ``SubsampledGreedy``.
    """

    ignores_t = is_monotone = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        return mean
