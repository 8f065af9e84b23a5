from dataclasses import dataclass

from bandits.policies.bases.index_policy import IndexPolicy
from bandits.policies.moss import moss_index
from sims import Count


@dataclass(frozen=True)
class AnytimeMOSS(IndexPolicy):
    """MOSS with the pulls so far in place of the horizon.

    Plays the highest ``mean + sqrt(max(ln(t / (arms pulls)), 0) / pulls)``, which is the paper's
    rule with α = 1.

    Degenne and Perchet (2016), International Conference on Machine Learning.
    """

    arms: Count | None = None

    needs_rewards = "sub-gaussian"
    rises_with_t = is_monotone = has_costly_index = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        return moss_index(pulls, mean, t / self.arms)  # type: ignore[operator]
