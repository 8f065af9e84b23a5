"""Base of the strategies that look only at a row's class probabilities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.learners.learner import Learner
from active.protocol import Strategy, StrategySetting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated


@dataclass(frozen=True)
class Uncertainty(Strategy):
    """Asks about the row with the highest ``uncertainty``, the one method a subclass writes."""

    def uncertainty(self, probabilities: Floats) -> float:
        """The score of a row with these class probabilities."""
        raise NotImplementedError

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        return self.uncertainties(view.estimate(candidates))

    @accelerated
    def uncertainties(self, probabilities: Floats) -> Floats:
        probabilities = sims.borrowed(probabilities)
        scores = np.empty(len(probabilities))
        if probabilities.shape[1] == 2:  # the same loop, which the compiler can now unroll
            for i in range(len(scores)):
                scores[i] = self.uncertainty(probabilities[i])
            return scores
        for i in range(len(scores)):
            scores[i] = self.uncertainty(probabilities[i])
        return scores

    def bind(self, setting: StrategySetting) -> Self:
        learner = setting.learner
        self.require(learner.is_classifier, "a classifier", learner, "use VarianceReduction")
        need = "a learner with predict_proba or decision_function"
        self.require(learner.grades_confidence, need, learner, "use Bagging")
        return self


def require_probabilities(strategy: Strategy, learner: Learner) -> None:
    """For the strategies on embeddings, whose alternative needs no model."""
    is_fit = learner.is_classifier and learner.grades_confidence
    strategy.require(is_fit, "a classifier with probabilities", learner, "use MaxHerding")
