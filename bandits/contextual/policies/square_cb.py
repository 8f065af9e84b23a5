import math
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from bandits.contextual.policies.bases import OnAnyModel
from bandits.contextual.policies.choices import highest_arm, random_arm
from bandits.contextual.protocol import Context
from bandits.policies.bases.chances import count_of, on_the_highest
from sims import Floats, NonNegative


@dataclass(frozen=True)
class SquareCB(OnAnyModel):
    """Give an arm the probability ``1 / (K + γ gap)``, and the best prediction the rest.

    K is the number of arms on offer, the gap is to the highest prediction of ``model``, and
    ``γ = scale √t``. Regret is of order ``√(K n)`` times the root of the model's own squared-error
    regret. Small rewards need a larger ``scale``.

    Foster and Rakhlin (2020), International Conference on Machine Learning.
    """

    scale: NonNegative = 10.0

    def _draw(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        """A rival is drawn with probability 1 / K, and kept with ``K / (K + γ gap)``."""
        predictions, offered = self.model.predict(state, context), context.offered
        best, rival = highest_arm(predictions, offered, rng), random_arm(offered, rng)
        arms, gap = count_of(offered), predictions[best] - predictions[rival]
        is_kept = rng.random() * (arms + self.scale * math.sqrt(t) * gap) < arms
        return rival if is_kept and gap > 0 else best

    def choice_probabilities(self, state: Any, context: Context, t: int) -> Floats:
        predictions, offered = self.model.predict(state, context), context.offered
        chances, best = on_the_highest(predictions, offered), -math.inf
        for arm in range(len(offered)):
            best = predictions[arm] if chances[arm] else best
        arms, gamma, rest = count_of(offered), self.scale * math.sqrt(t), 1.0
        for arm in range(len(offered)):
            if offered[arm] and predictions[arm] < best:
                chances[arm] = 1 / (arms + gamma * (best - predictions[arm]))
                rest -= chances[arm]
        for arm in range(len(offered)):
            chances[arm] *= rest if predictions[arm] == best else 1.0
        return chances
