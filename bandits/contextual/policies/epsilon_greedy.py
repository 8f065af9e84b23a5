from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.contextual.policies.bases import OnAnyModel
from bandits.contextual.policies.choices import highest_arm, random_arm
from bandits.contextual.protocol import Context
from bandits.policies.bases.chances import on_the_highest, with_exploration
from sims import Floats, Probability


@dataclass(frozen=True)
class ContextualEpsilonGreedy(OnAnyModel):
    """A random arm with probability ``epsilon``, and else the highest prediction of ``model``.

    Regret is linear, but every arm keeps a probability of ``epsilon / arms``, so its logs can
    evaluate any other policy.

    Langford and Zhang (2007), Advances in Neural Information Processing Systems 20.
    """

    epsilon: Probability = 0.05

    def _draw(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        if rng.random() < self.epsilon:
            return random_arm(context.offered, rng)
        return highest_arm(self.model.predict(state, context), context.offered, rng)

    def choice_probabilities(self, state: Any, context: Context, t: int) -> Floats:
        chances = on_the_highest(self.model.predict(state, context), context.offered)
        return with_exploration(chances, self.epsilon, context.offered)
