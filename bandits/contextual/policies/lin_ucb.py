from dataclasses import dataclass

from bandits.contextual.models.linear import Form, LinearModel, Penalty, Regressions
from bandits.contextual.policies.optimistic import Optimistic
from bandits.contextual.protocol import ContextualPolicy
from bandits.setting import Setting
from sims import NonNegative


@dataclass(frozen=True)
class LinUCB(Optimistic):
    """Pull the highest ``θ·x + alpha √(xᵀA⁻¹x)``, from ridge regression with this ``penalty``.

    ``form`` is that of ``LinearModel``: "disjoint", "shared" or "hybrid". ``alpha`` is in the
    rewards' own units; about the noise's deviation, or less, tends to do best.

    Li, Chu, Langford and Schapire (2010), International Conference on World Wide Web.
    """

    alpha: NonNegative = 1.0
    penalty: Penalty = 1.0
    form: Form | None = None

    def bind(self, setting: Setting) -> ContextualPolicy:
        return self.having(model=LinearModel(self.penalty, self.form).bind(setting))

    def optimism(self, fit: Regressions, arm: int) -> float:
        return self.alpha
