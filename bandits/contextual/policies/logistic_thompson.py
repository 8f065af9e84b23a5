import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.contextual.models.linear import Penalty
from bandits.contextual.models.logistic import LogisticModel, Weights
from bandits.contextual.policies.choices import highest_arm
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.setting import Setting
from bandits.shortcuts.quadrature import chances_of_highest, new_normals
from sims import Floats, Ints, Positive, derived
from sims.numerics.normals import fill_normal


@dataclass(frozen=True)
class LogisticThompson(ContextualPolicy):
    """Draw the weights of a ``LogisticModel`` from its beliefs, and pull the likeliest arm.

    ``scale`` multiplies each belief's deviation. Rewards lie in [0, 1].

    Chapelle and Li (2011), Advances in Neural Information Processing Systems 24.
    """

    scale: Positive = 1.0
    penalty: Penalty = 1.0
    model: LogisticModel = derived()

    needs_rewards = "unit"

    def bind(self, setting: Setting) -> ContextualPolicy:
        return self.having(model=LogisticModel(self.penalty).bind(setting))

    def start(self, arms: int, features: int) -> Weights:
        return self.model.start(arms, features)

    def choose(self, state: Weights, context: Context, t: int, rng: Generator) -> int:
        self.model.check(state, context, 0)
        arms, shared, scores = len(context.offered), state.shared, state.predictions
        fill_normal(scores, rng)
        for arm in range(arms):
            mean, variance = state.own.moments(arm, context.features)
            scores[arm] = mean + self.scale * math.sqrt(variance) * scores[arm]
        for k in range(self.model.arm_features):
            spread = self.scale * math.sqrt(shared.variances[0, k])
            weight = shared.means[0, k] + spread * rng.standard_normal()
            for arm in range(arms):
                scores[arm] += weight * context.arm_features[arm, k]
        return highest_arm(scores, context.offered, rng)

    def update(self, state: Weights, context: Context, arm: int, reward: float) -> None:
        self.model.learn(state, context, arm, reward, 1.0)

    def choice_probabilities(self, state: Weights, context: Context, t: int) -> Floats:
        self.model.check(state, context, 0)
        laws = new_normals(len(context.offered))
        for arm in range(len(context.offered)):
            mean, variance = state.own.moments(arm, context.features)
            laws.put(arm, mean, self.scale * math.sqrt(variance))
        return chances_of_highest(laws, context.offered)

    def carry_over(self, old: Weights, new: Weights, arms: Ints) -> None:
        self.model.carry_over(old, new, arms)

    def _offers(self, method: str) -> bool:
        is_unknown = method == "choice_probabilities" and self.model.has_shared
        return super()._offers(method) and not is_unknown
