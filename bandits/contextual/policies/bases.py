"""What the policies that rest on a reward model share."""

from dataclasses import dataclass, field
from typing import Any

from bandits.contextual.models.base import RewardModel
from bandits.contextual.models.estimator import AnyModel
from bandits.contextual.models.linear import LinearModel
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.setting import Setting
from sims import Ints


@dataclass(frozen=True)
class OnAnyModel(ContextualPolicy):
    """``model`` is a ``LinearModel``, a ``LogisticModel`` or any scikit-learn estimator."""

    model: AnyModel = field(default=LinearModel(), kw_only=True, repr=False)

    @property
    def label(self) -> str:
        return super().label + f" on {self.model.label}" * (self.model != LinearModel())

    @property
    def needs_rewards(self) -> Any:  # type: ignore[override]
        return self.model.needs_rewards

    def bind(self, setting: Setting) -> ContextualPolicy:
        return self.having(model=self.model.bind(setting))

    def start(self, arms: int, features: int) -> Any:
        return self.model.start(arms, features)

    def update(self, state: Any, context: Context, arm: int, reward: float) -> None:
        self.model.learn(state, context, arm, reward, 1.0)

    def carry_over(self, old: Any, new: Any, arms: Ints) -> None:
        self.model.carry_over(old, new, arms)

    def _offers(self, method: str) -> bool:
        is_lacking = (
            method == "carry_over" and type(self.model).carry_over is RewardModel.carry_over
        )
        return super()._offers(method) and not is_lacking
