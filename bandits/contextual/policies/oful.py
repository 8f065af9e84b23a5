import math
from dataclasses import dataclass

from bandits.contextual.models.linear import Form, LinearModel, Penalty, Regressions
from bandits.contextual.policies.optimistic import Optimistic
from bandits.contextual.protocol import ContextualPolicy
from bandits.setting import Setting
from sims import InputError, NonNegative, OpenProbability, derived


@dataclass(frozen=True)
class OFUL(Optimistic):
    """LinUCB with the optimism that makes all its bounds hold at once, with chance 1 - ``delta``.

    That is ``noise √(ln det(A / λ) + 2 ln(1 / delta)) + norm √λ``, where λ is the ``penalty`` and
    ``norm`` bounds the length of the true weights. Disjoint arms share ``delta`` equally. ``noise``
    is the problem's unless given. Regret is of order ``d √n ln n`` for d weights.

    Abbasi-Yadkori, Pál and Szepesvári (2011), Advances in Neural Information Processing Systems 24.
    """

    delta: OpenProbability = 0.05
    norm: NonNegative = 1.0
    penalty: Penalty = 1.0
    noise: NonNegative | None = None
    form: Form | None = None
    deviation: float = derived()
    level: float = derived()

    def bind(self, setting: Setting) -> ContextualPolicy:
        model, law = LinearModel(self.penalty, self.form).bind(setting), setting.rewards
        known = (law.high - law.low) / 2 if law.noise is None else law.noise
        if math.isinf(deviation := known if self.noise is None else self.noise):
            raise InputError(f"OFUL needs the noise of {law.label}: give noise=")
        if self.noise is None:
            setting.told["noise"] = f"σ = {deviation:g}"
        level = 2 * math.log((1 if model.has_shared else setting.tell("arms")) / self.delta)
        model = model.having(keeps_growths=True)
        return self.having(model=model, deviation=deviation, level=level)

    def optimism(self, fit: Regressions, arm: int) -> float:
        growth = fit.shared.log_growths[0] if self.model.has_shared else fit.own.log_growths[arm]
        return self.deviation * math.sqrt(growth + self.level) + self.norm * math.sqrt(self.penalty)
