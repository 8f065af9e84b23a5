from dataclasses import dataclass

from bandits.policies.bases.divergences import beta_upper_quantile
from bandits.policies.bases.index_policy import IndexPolicy


@dataclass(frozen=True)
class BayesUCB(IndexPolicy):
    """Optimism from the posterior: in round t, its quantile of order ``1 - 1/t``.

    The posterior is ``Beta(1 + total, 1 + pulls - total)``. Each arm is pulled once first.

    Kaufmann, Cappé and Garivier (2012), Artificial Intelligence and Statistics; with c = 0.
    """

    needs_rewards = "unit"
    rises_with_t = is_monotone = has_costly_index = True

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        total = pulls * min(max(mean, 0.0), 1.0)
        return beta_upper_quantile(1 + total, 1 + pulls - total, 1 / (t + 1))

    def least_index(
        self, pulls: float, mean: float, variance: float, t: float, more: float, worst: float
    ) -> float:
        # The prior lets a quantile rise with pulls at a fixed mean, but failures still are worst.
        return IndexPolicy.least_index(self, pulls, mean, variance, t, more, 0.0)
