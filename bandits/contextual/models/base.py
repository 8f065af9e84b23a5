"""What predicts each arm's reward from a context."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from bandits.contextual.protocol import Context
from bandits.setting import Setting
from sims import Component, Floats, Ints, PluginError


@dataclass(frozen=True)
class RewardModel(Component):
    """Base of reward models: write ``start``, ``predict`` and ``learn``."""

    needs_rewards: ClassVar[Literal["any", "unit", "bernoulli"]] = "any"

    def bind(self, setting: Setting) -> "RewardModel":
        return self

    def start(self, arms: int, features: int) -> Any:
        raise NotImplementedError

    def predict(self, state: Any, context: Context) -> Floats:
        """Each arm's expected reward. Only those of the arms on offer are read."""
        raise NotImplementedError

    def learn(self, state: Any, context: Context, arm: int, reward: float, weight: float) -> None:
        """Take in a reward, as if it had been seen ``weight`` times."""
        raise NotImplementedError

    def carry_over(self, old: Any, new: Any, arms: Ints) -> None:
        """As a policy's."""
        raise NotImplementedError


def check_sizes(context: Context, arms: int, features: int, arm_features: int, arm: int) -> None:
    """A wrapper may pass anything, and the models' loops check no index."""
    fits = len(context.features) == features and len(context.offered) == arms and 0 <= arm < arms
    if not (fits and context.arm_features.shape == (arms, arm_features)):
        raise PluginError("a model was given an arm or a context that does not fit its sizes")
