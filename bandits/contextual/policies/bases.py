"""What the policies that rest on a reward model share."""

from dataclasses import dataclass, field
from typing import Any

from numpy.random import Generator

from bandits.contextual.models.base import RewardModel
from bandits.contextual.models.estimator import AnyModel
from bandits.contextual.models.linear import LinearModel
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.setting import Setting
from sims import Ints
from sims.numerics.draws import draw_weighted
from sims.plugins.wrappers import overrides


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

    def choose(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        if self._has_own_probabilities:
            return draw_weighted(self.choice_probabilities(state, context, t), rng)
        return self._draw(state, context, t, rng)

    @property
    def _has_own_probabilities(self) -> bool:
        """A subclass that writes its own is played by them."""
        return overrides(self, "choice_probabilities")

    def _draw(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        """An arm with the law of ``choice_probabilities``, found without working them out."""
        raise NotImplementedError

    def update(self, state: Any, context: Context, arm: int, reward: float) -> None:
        self.model.learn(state, context, arm, reward, 1.0)

    def carry_over(self, old: Any, new: Any, arms: Ints) -> None:
        self.model.carry_over(old, new, arms)

    def _offers(self, method: str) -> bool:
        is_lacking = (
            method == "carry_over" and type(self.model).carry_over is RewardModel.carry_over
        )
        return super()._offers(method) and not is_lacking
