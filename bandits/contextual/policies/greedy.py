from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.contextual.policies.bases import OnAnyModel
from bandits.contextual.policies.choices import highest_arm
from bandits.contextual.protocol import Context
from bandits.policies.bases.chances import on_the_highest
from sims import Floats


@dataclass(frozen=True)
class ContextualGreedy(OnAnyModel):
    """Pull the arm with the highest prediction of ``model``; ties fall at random.

    Varied contexts do the exploring, so this is a strong baseline. It has no general guarantee.

    Bastani, Bayati and Khosravi (2021), Management Science 67(3).
    """

    def _draw(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        return highest_arm(self.model.predict(state, context), context.offered, rng)

    def choice_probabilities(self, state: Any, context: Context, t: int) -> Floats:
        return on_the_highest(self.model.predict(state, context), context.offered)
